package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// eachServer visits each Service behind the front door, with one pod that it selects.
func (s *subject) eachServer(visit func(svc *corev1.Service, pod fleet.PodInfo)) {
	pods := s.world.Fleet.Pods()
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		if i := slices.IndexFunc(pods, func(p fleet.PodInfo) bool { return world.Selects(svc, p.Object) }); i >= 0 {
			visit(svc, pods[i])
		}
	}
}

// meantPort returns the declared port that a wrong name or number is likeliest to stand for. It reports false for one that is declared.
func meantPort(spec *corev1.PodSpec, wrong intstr.IntOrString, hint corev1.ServicePort) (intstr.IntOrString, bool) {
	var ports []corev1.ContainerPort
	var names []string
	for _, c := range spec.Containers {
		for _, p := range c.Ports {
			if wrong == intstr.FromString(p.Name) || wrong == intstr.FromInt32(p.ContainerPort) {
				return wrong, false
			}
			ports, names = append(ports, p), append(names, p.Name)
		}
	}
	if nearest, near := suggest.Nearest(wrong.StrVal, names); near && wrong.StrVal != "" {
		return intstr.FromString(nearest), true
	}
	for _, p := range ports {
		if len(ports) == 1 || p.ContainerPort == hint.Port || p.Name != "" && p.Name == hint.Name {
			return intstr.FromInt32(p.ContainerPort), true
		}
	}
	return wrong, false
}

func (s *subject) otherTargetPort(finding.Finding) []finding.Fix {
	var fix finding.Fix
	s.eachServer(func(svc *corev1.Service, pod fleet.PodInfo) {
		for i, port := range svc.Spec.Ports {
			if meant, found := meantPort(&pod.Object.Spec, port.TargetPort, port); found {
				fix.Text = fmt.Sprintf("set that targetPort of Service %q to %s, which its pods declare.", svc.Name, meant.String())
				fix.Edits = append(fix.Edits,
					setIn(provider.ObjectOf("service", svc), finding.Path{"spec", "ports", strconv.Itoa(i), "targetPort"}, meant))
			}
		}
	})
	return []finding.Fix{fix}
}

// eachProbe visits the handlers of the probes behind the front door.
func (s *subject) eachProbe(visit func(pod fleet.PodInfo, path finding.Path, handler map[string]any)) {
	s.eachServer(func(_ *corev1.Service, pod fleet.PodInfo) {
		eachMap(s.written(world.WorkloadOf(pod)), func(path finding.Path, m map[string]any) {
			if len(path) > 1 && strings.HasSuffix(path[len(path)-2], "Probe") {
				visit(pod, path, m)
			}
		})
	})
}

func (s *subject) otherProbePort(finding.Finding) []finding.Fix {
	var fix finding.Fix
	s.eachProbe(func(pod fleet.PodInfo, path finding.Path, handler map[string]any) {
		name, isName := handler["port"].(string)
		if meant, found := meantPort(&pod.Object.Spec, intstr.FromString(name), corev1.ServicePort{}); isName && found {
			fix.Text, fix.Edits = "have the probe name the port "+meant.String()+
				".", append(fix.Edits, setIn(world.WorkloadOf(pod), under(path, "port"), meant))
		}
	})
	return []finding.Fix{fix}
}

// slashedProbes is for controllers that copy a probe's path, where the kubelet does without the slash.
func (s *subject) slashedProbes(finding.Finding) []finding.Fix {
	fix := finding.Fix{Text: "start the path of the pods' probe with a slash."}
	s.eachProbe(func(pod fleet.PodInfo, path finding.Path, handler map[string]any) {
		if text := textAt(handler, "path"); text != "" && text[0] != '/' {
			fix.Edits = append(fix.Edits, setIn(world.WorkloadOf(pod), under(path, "path"), "/"+text))
		}
	})
	return []finding.Fix{fix}
}

// shorterSelector leaves out the labels that no pod has at all, if the rest picks one workload.
func (s *subject) shorterSelector(finding.Finding) (fixes []finding.Fix) {
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		var fix finding.Fix
		pods, shorter, picked := s.world.Fleet.Pods(), svc.DeepCopy(), map[provider.Object]bool{}
		for _, key := range slices.Sorted(maps.Keys(svc.Spec.Selector)) {
			if !slices.ContainsFunc(pods, func(p fleet.PodInfo) bool { return p.Namespace == svc.Namespace && p.Object.Labels[key] != "" }) {
				delete(shorter.Spec.Selector, key)
				fix.Text = fmt.Sprintf("take %s, which no pod has, out of the selector of Service %q.", key, svc.Name)
				fix.Edits = append(fix.Edits, removeIn(provider.ObjectOf("service", svc), finding.Path{"spec", "selector", key}))
			}
		}
		for _, p := range pods {
			if world.Selects(shorter, p.Object) {
				picked[world.WorkloadOf(p)] = true
			}
		}
		if len(picked) == 1 {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

// roomToRoll lets a Deployment whose new pod has no place stop an old one first.
func (d *diagnoser) roomToRoll(id provider.Object) []finding.Fix {
	if replicas, _ := patch.At(d.written(id), finding.Path{"spec", "replicas"}).(int64); id.Kind != "deployment" || replicas < 2 {
		return nil
	}
	edit := setIn(id, finding.Path{"spec", "strategy", "rollingUpdate", "maxUnavailable"}, 1)
	return []finding.Fix{{Text: "set the update strategy's maxUnavailable to 1, so that an old pod makes room.", Edits: []finding.Edit{edit}}}
}

// throughGateway moves a fix from the Service that an operator makes to the Gateway that it is made for.
func (s *subject) throughGateway(f finding.Finding) []finding.Fix {
	fix, parents := finding.Fix{Text: strings.TrimSuffix(f.Fix, ".") + ", in the Gateway's spec.infrastructure.annotations."}, s.parents()
	for _, e := range f.Edits {
		if len(parents) != 1 || len(e.Path) != 3 || e.Path[1] != "annotations" {
			return nil
		}
		e.Object, e.Path = parents[0].String(), finding.Path{"spec", "infrastructure", "annotations", e.Path[2]}
		fix.Edits = append(fix.Edits, e)
	}
	if fix.Edits == nil {
		return nil
	}
	return []finding.Fix{fix}
}

// oneReplica is for a workload that is scaled to zero.
func (s *subject) oneReplica(finding.Finding) (fixes []finding.Fix) {
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		id := provider.Object{
			Kind: "deployment", Namespace: svc.Namespace, Name: s.emptyWorkload(svc.Namespace, labels.SelectorFromSet(svc.Spec.Selector)),
		}
		if field := (finding.Path{"spec", "replicas"}); patch.At(s.written(id), field) == int64(0) {
			fixes = append(fixes, finding.Fix{Text: fmt.Sprintf("give %s a replica.", id), Edits: []finding.Edit{setIn(id, field, 1)}})
		}
	}
	return fixes
}

// openTargetPort is for a front door whose own firewall rules name its Service's port, and not the pods'.
func (s *subject) openTargetPort(finding.Finding) []finding.Fix {
	var fix finding.Fix
	s.eachServer(func(svc *corev1.Service, _ fleet.PodInfo) {
		eachMap(s.written(s.ID), func(path finding.Path, m map[string]any) {
			for _, port := range svc.Spec.Ports {
				if slices.Contains(path, "networking") && m["port"] == int64(port.Port) && port.TargetPort.IntVal != port.Port {
					fix.Text = fmt.Sprintf("open the pods' port, %s, in place of the Service's.", port.TargetPort.String())
					fix.Edits = append(fix.Edits, setIn(s.ID, under(path, "port"), port.TargetPort))
				}
			}
		})
	})
	return []finding.Fix{fix}
}

// plainListener sends what a load balancer has decrypted to the proxy's port for plain HTTP.
func (s *subject) plainListener(finding.Finding) []finding.Fix {
	id, svc := s.entryService()
	if svc == nil || s.Proxy == nil {
		return nil
	}
	plain := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == 80 })
	secure := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == 443 })
	if l := s.Balancer.Listener(443, corev1.ProtocolTCP); plain < 0 || secure < 0 || l.Proxy == nil || len(l.Proxy.Certificates) == 0 {
		return nil
	}
	target := svc.Spec.Ports[plain].TargetPort
	edit := setIn(id, finding.Path{"spec", "ports", strconv.Itoa(secure), "targetPort"}, target)
	return []finding.Fix{
		{Text: fmt.Sprintf("give port 443 of %s the targetPort %s, since the load balancer ends TLS.", id, target.String()),
			Edits: []finding.Edit{edit}},
	}
}
