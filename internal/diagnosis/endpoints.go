package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// readEndpoints reports a Service behind the object that has no ready endpoint.
// Some health checks pass regardless, so probes alone would not show it.
func (s *subject) readEndpoints() {
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		if len(s.readyEndpoints(svc)) == 0 {
			c := s.explainNoEndpoints(svc.Namespace + "/" + svc.Name)
			c.severity = finding.Error
			s.note(c)
		}
	}
}

// service finds one by "namespace/name", as kube-proxy's hops name it, or returns nil.
func (d *diagnoser) service(key string) *corev1.Service {
	namespace, name, _ := strings.Cut(key, "/")
	return d.world.FrontDoor(provider.Object{Kind: "service", Namespace: namespace, Name: name}).Service()
}

// readyEndpoints returns those of a Service, which may be nil, that have a port.
func (d *diagnoser) readyEndpoints(svc *corev1.Service) []discoveryv1.Endpoint {
	if svc == nil {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + svc.Name}
	list, err := d.world.Client.DiscoveryV1().EndpointSlices(svc.Namespace).List(d.world.Context(), options)
	if err != nil {
		return nil
	}
	var ready []discoveryv1.Endpoint
	for _, slice := range list.Items {
		for _, e := range slice.Endpoints {
			if len(slice.Ports) > 0 && ptr.Deref(e.Conditions.Ready, true) {
				ready = append(ready, e)
			}
		}
	}
	return ready
}

func (d *diagnoser) readyPodsOn(service, node string) []string {
	var pods []string
	for _, e := range d.readyEndpoints(d.service(service)) {
		if ptr.Deref(e.NodeName, "") == node && e.TargetRef != nil {
			pods = append(pods, e.TargetRef.Name)
		}
	}
	return pods
}

func (s *subject) explainNoEndpoints(key string) *draft {
	c := &draft{code: finding.NoEndpoints, cause: fmt.Sprintf("Service %s has no ready endpoints.", key), fix: "give it ready pods."}
	svc := s.service(key)
	if svc == nil {
		return c
	}
	if len(svc.Spec.Selector) == 0 {
		c.cause, c.fix = c.cause+" It has no selector.", "give it a selector, or an EndpointSlice of your own."
		return c
	}
	selector := labels.SelectorFromSet(svc.Spec.Selector)
	var selected []fleet.PodInfo
	var labelsInUse []string
	for _, pod := range s.world.Fleet.Pods() {
		if pod.Namespace != svc.Namespace {
			continue
		}
		if selector.Matches(labels.Set(pod.Object.Labels)) {
			selected = append(selected, pod)
		}
		for k, v := range pod.Object.Labels {
			labelsInUse = append(labelsInUse, k+"="+v)
		}
	}
	ready := slices.IndexFunc(selected, func(p fleet.PodInfo) bool { return p.Ready })
	switch {
	case len(selected) == 0:
		if workload := s.emptyWorkload(svc.Namespace, selector); workload != "" {
			c.cause += fmt.Sprintf(" Its selector matches the workload %q, which has no pods.", workload)
			c.fix = "give the workload replicas, and nodes that they may run on."
			break
		}
		c.cause += fmt.Sprintf(" Its selector %s matches no pod in that namespace.", selector)
		c.with(selectorFix(svc, labelsInUse))
		if s.Service() != nil {
			c.field = []string{"spec", "selector"}
		}
	case ready < 0 && selected[0].Why != "":
		why, fix := whyUnready(selected[0])
		c.cause, c.fix = c.cause+" "+why, fix
	case ready >= 0:
		if missing := undeclaredPorts(svc, selected[ready].Object); len(missing) > 0 {
			c.cause = fmt.Sprintf("Service %s has no endpoints for targetPort %s: pod %s has no port of that name and protocol.",
				key, prose.List(missing), selected[ready].Name)
			c.fix = "name the containerPort as the Service does, or give targetPort as a number."
		}
	}
	return c
}

// emptyWorkload names a workload whose pods a selector would match, or did before they went. It returns "" if there is none.
func (d *diagnoser) emptyWorkload(namespace string, selector labels.Selector) string {
	for _, o := range d.applied {
		var template corev1.PodTemplateSpec
		switch o := o.(type) {
		case *appsv1.Deployment:
			template = o.Spec.Template
		case *appsv1.StatefulSet:
			template = o.Spec.Template
		case *appsv1.DaemonSet:
			template = o.Spec.Template
		default:
			continue
		}
		if meta := o.(metav1.Object); meta.GetNamespace() == namespace && selector.Matches(labels.Set(template.Labels)) {
			return meta.GetName()
		}
	}
	present := d.world.Fleet.Pods()
	for _, pod := range d.world.Fleet.AllPods() {
		replaced := func(other fleet.PodInfo) bool { return other.Namespace == namespace && other.Workload == pod.Workload }
		if pod.Gone && pod.Namespace == namespace && selector.Matches(labels.Set(pod.Object.Labels)) && !slices.ContainsFunc(present, replaced) {
			return pod.Workload
		}
	}
	return ""
}

func selectorFix(svc *corev1.Service, labelsInUse []string) finding.Fix {
	slices.Sort(labelsInUse)
	for _, key := range slices.Sorted(maps.Keys(svc.Spec.Selector)) {
		term := key + "=" + svc.Spec.Selector[key]
		nearest, ok := suggest.Nearest(term, labelsInUse)
		if !ok || nearest == term {
			continue
		}
		selector := maps.Clone(svc.Spec.Selector)
		delete(selector, key)
		key, value, _ := strings.Cut(nearest, "=")
		selector[key] = value
		edit := finding.Set(finding.Path{"spec", "selector"}, selector)
		edit.Object = provider.ObjectOf("service", svc).String()
		return finding.Fix{
			Text: fmt.Sprintf("the selector has %s where the pods have %s; make them agree.", term, nearest), Edits: []finding.Edit{edit},
		}
	}
	return finding.Fix{
		Text: "make the selector agree with the pods' labels, and check that the workload has replicas and is in the same namespace.",
	}
}

func undeclaredPorts(svc *corev1.Service, pod *corev1.Pod) []string {
	var missing []string
	for _, port := range svc.Spec.Ports {
		declares := func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool {
				return p.Name == port.TargetPort.StrVal && p.Protocol == port.Protocol
			})
		}
		if port.TargetPort.Type == intstr.String && !slices.ContainsFunc(pod.Spec.Containers, declares) {
			missing = append(missing, fmt.Sprintf("%q", port.TargetPort.StrVal))
		}
	}
	return missing
}
