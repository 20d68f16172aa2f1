package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

const standInReplicas = 2

// supplyPods makes up pods for the Services whose own the files cannot show.
// They are there before a change, so that they add no outage to it.
func (p *preparer) supplyPods(written []manifest.Object) {
	workloads, hasPods, taken := workloadsAmong(p.all()), map[string]bool{}, map[string]bool{}
	var services []manifest.Object
	for _, o := range p.all() {
		if IsWorkload(o) {
			hasPods[o.GetNamespace()], taken[o.GetNamespace()+"/"+o.GetName()] = true, true
		} else if is(o, "Service") && text(o, "spec", "type") != string(corev1.ServiceTypeExternalName) {
			services = append(services, o)
		}
	}
	// In a snapshot, pods that have ended are evidence too.
	noWorkload := !slices.ContainsFunc(slices.Concat(p.all(), written), isApplication)
	operated := slices.DeleteFunc(slices.Clone(written), func(o manifest.Object) bool { return !isOperated(o) })
	var needy []manifest.Object
	for _, svc := range services {
		alone := noWorkload && !hasPods[svc.GetNamespace()]
		if len(workloads.selectedBy(svc)) == 0 && p.needsStandIn(svc, alone, written, operated) {
			needy = append(needy, svc)
		}
	}

	into := &p.Objects
	if len(p.Before) > 0 {
		into = &p.Before
	}
	made := map[string]bool{}
	for _, svc := range needy {
		key := svc.GetNamespace() + " " + selectorOf(svc).String()
		if made[key] {
			continue
		}
		name := svc.GetName()
		for n := 2; taken[svc.GetNamespace()+"/"+name]; n++ {
			name = fmt.Sprintf("%s-v%d", svc.GetName(), n)
		}
		made[key], taken[svc.GetNamespace()+"/"+name] = true, true
		workload := deployment(svc, name, standInReplicas, standIn(svc, services))
		*into, p.StandIns[world.ID(workload)] = append(*into, workload), true
	}
}

// isApplication is false for a proxy, whose chart says nothing of where the applications' pods are described.
func isApplication(o manifest.Object) bool {
	_, proxy := instanceOf(o)
	return IsWorkload(o) && !proxy
}

// needsStandIn reports whether a Service that selects no pod in the files gets some, and says why.
func (p *preparer) needsStandIn(svc manifest.Object, noWorkload bool, written, operated []manifest.Object) bool {
	selector := selectorOf(svc)
	if len(selector) == 0 {
		return p.selectorlessNeedsStandIn(svc, noWorkload, written)
	}
	if noWorkload {
		p.assume(svc, "The files hold no workload, so each Service gets two ready pods.",
			"add the workload to the files to check the selector and the ports too.")
		return true
	}
	for _, o := range operated {
		if o.GetNamespace() == svc.GetNamespace() && refersTo(selector, o) {
			p.assume(svc, fmt.Sprintf("The operator of %s %q runs two ready pods that match %s.", o.GetKind(), o.GetName(), selector),
				"compare the selector with the labels that the operator gives its pods.", "spec", "selector")
			return true
		}
	}
	return false
}

func (p *preparer) selectorlessNeedsStandIn(svc manifest.Object, noWorkload bool, written []manifest.Object) bool {
	switch {
	case slices.ContainsFunc(written, func(o manifest.Object) bool { return listsEndpoints(o, svc) }):
		p.assume(svc, fmt.Sprintf("The endpoints listed for Service %q answer. Two pods stand in for them.", svc.GetName()),
			"check that the nodes can reach those addresses.")
	case noWorkload:
		markReplaced(svc, diagnosis.ReplacedSelector)
	default:
		return false
	}
	_ = unstructured.SetNestedStringMap(svc.Object, map[string]string{standInLabel: svc.GetName()}, "spec", "selector")
	return true
}

// isOperated reports whether o looks like something that an operator makes pods for.
func isOperated(o manifest.Object) bool {
	sized := func(field string) bool { return has(o, "spec", field) }
	return isCustom(o) && (has(o, "spec", "template", "spec", "containers") && !makesPods(o) ||
		slices.ContainsFunc([]string{"replicas", "instances", "size", "count", "members", "nodeSets",
			"image", "version", "podTemplate", "kafka", "pools"}, sized))
}

// refersTo reports whether a selector names o, or uses a label of its API group.
func refersTo(selector labels.Set, o manifest.Object) bool {
	for key, value := range selector {
		domain, _, qualified := strings.Cut(key, "/")
		if strings.Contains("-"+value+"-", "-"+o.GetName()+"-") || qualified && strings.HasSuffix("."+o.GroupVersionKind().Group, "."+domain) {
			return true
		}
	}
	return false
}

// standIn returns pods that svc selects, with the ports of every Service that selects them.
func standIn(svc manifest.Object, services []manifest.Object) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{}
	template.Labels = selectorOf(svc)
	// A port's name is unique in a container, and may be wanted for two protocols.
	byProtocol := map[corev1.Protocol][]corev1.ContainerPort{}
	unnamed := int32(8080)
	for _, other := range services {
		if other.GetNamespace() != svc.GetNamespace() || !selects(selectorOf(other), template.Labels) {
			continue
		}
		for _, port := range as[corev1.Service](other).Spec.Ports {
			declared := corev1.ContainerPort{
				Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), ContainerPort: cmp.Or(port.TargetPort.IntVal, port.Port),
			}
			ports := byProtocol[declared.Protocol]
			if port.TargetPort.Type == intstr.String && port.TargetPort.StrVal != "" {
				if slices.ContainsFunc(ports, func(p corev1.ContainerPort) bool { return p.Name == port.TargetPort.StrVal }) {
					continue
				}
				declared.Name, declared.ContainerPort = port.TargetPort.StrVal, unnamed
				unnamed++
			}
			if !slices.Contains(ports, declared) {
				byProtocol[declared.Protocol] = append(ports, declared)
			}
		}
	}
	for _, protocol := range []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP} {
		if ports := byProtocol[protocol]; len(ports) > 0 || protocol == corev1.ProtocolTCP {
			template.Spec.Containers = append(template.Spec.Containers,
				corev1.Container{Name: strings.ToLower(string(protocol)), Image: diagnosis.StandInImage, Ports: ports})
		}
	}
	return template
}
