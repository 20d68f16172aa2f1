package diagnosis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/kubeproxy"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

const tryForReal = "try what it changes on a real cluster; these results leave it out."

// UnmodelledAPI names the API of a kind that asks for load balancing in a way that lbsim does not follow, or returns "".
func UnmodelledAPI(kind schema.GroupVersionKind) string {
	switch {
	case kind.Group == "gateway.networking.k8s.io" && (kind.Kind == "Gateway" || strings.HasSuffix(kind.Kind, "Route")):
		return "the Gateway API"
	case kind.Kind == "TargetGroupBinding", kind.Kind == "MultiClusterIngress":
		return kind.Kind
	}
	return ""
}

// readBackends reports what the model guesses or leaves out between the Services behind an object and their pods.
func (s *subject) readBackends() {
	for _, name := range s.Backends() {
		svc := s.service(s.id.Namespace + "/" + name)
		if svc == nil {
			continue
		}
		for _, sentence := range kubeproxy.NotModelled(svc) {
			s.say(finding.Warning, finding.NotModelled, sentence, tryForReal)
		}
		pod, found := s.podOf(svc)
		for i, port := range svc.Spec.Ports {
			if !found || !s.uses(svc, port) {
				continue
			}
			if target, ok := podspec.Target(&pod.Object.Spec, port); ok {
				s.readAssumedPort(svc, i, pod, target)
				s.readPolicies(pod.Object, target)
			}
		}
	}
}

func (d *diagnoser) podOf(svc *corev1.Service) (fleet.PodInfo, bool) {
	for _, e := range d.readyEndpoints(svc.Namespace + "/" + svc.Name) {
		if e.TargetRef != nil {
			pod, err := d.world.Fleet.Pod(svc.Namespace + "/" + e.TargetRef.Name)
			return pod, err == nil
		}
	}
	return fleet.PodInfo{}, false
}

// uses reports whether the object sends traffic to a port of one of its Services.
func (s *subject) uses(svc *corev1.Service, port corev1.ServicePort) bool {
	return s.Service != nil || slices.ContainsFunc(s.IngressBackends(), func(b networkingv1.IngressServiceBackend) bool {
		return b.Name == svc.Name && (b.Port.Number == port.Port || b.Port.Name != "" && b.Port.Name == port.Name)
	})
}

func (s *subject) readAssumedPort(svc *corev1.Service, index int, pod fleet.PodInfo, target podspec.Port) {
	which, until, fix := "pods", "", fmt.Sprintf("correct targetPort, or add containerPort %d if the application listens there.", target.Number)
	if !slices.Contains(pod.AssumedPorts, target) {
		all := s.world.Fleet.AllPods()
		i := slices.IndexFunc(all, func(old fleet.PodInfo) bool {
			return old.Namespace == pod.Namespace && old.Workload == pod.Workload && slices.Contains(old.AssumedPorts, target)
		})
		if i < 0 {
			return
		}
		pod, which, until, fix = all[i], "old pods", " until they have been replaced", replacedPortFix
	}
	s.report(provider.ObjectOf("service", svc), finding.Finding{
		Severity: finding.Warning, Code: finding.NothingListening, Field: []string{"spec", "ports", strconv.Itoa(index), "targetPort"}, Fix: fix,
		Message: fmt.Sprintf("Port %d leads to %s, and the %s of %s declare only %s. It was taken to be open; if it is not, they refuse every request%s.",
			svc.Spec.Ports[index].Port, target, which, pod.Workload, prose.List(prose.Strings(podspec.Declared(&pod.Object.Spec))), until),
	})
}

// readPolicies warns of NetworkPolicies that isolate a pod, unless one opens the port to everybody.
func (s *subject) readPolicies(pod *corev1.Pod, target podspec.Port) {
	var isolating []string
	for _, o := range s.applied {
		policy, ok := o.(*networkingv1.NetworkPolicy)
		if !ok || policy.Namespace != pod.Namespace || len(policy.Spec.PolicyTypes) > 0 && !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector); err != nil || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool { return opens(rule, pod, target) }) {
			return
		}
		isolating = append(isolating, strconv.Quote(policy.Name))
	}
	if len(isolating) > 0 {
		s.say(finding.Warning, finding.NotModelled,
			fmt.Sprintf("NetworkPolicy %s limits who may reach the pods on %s, and lbsim enforces no NetworkPolicy.", prose.List(isolating), target),
			"check that it admits the address that the pods see, and the health check's.")
	}
}

func opens(rule networkingv1.NetworkPolicyIngressRule, pod *corev1.Pod, target podspec.Port) bool {
	everybody := func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.IPBlock != nil && peer.IPBlock.CIDR == "0.0.0.0/0" && len(peer.IPBlock.Except) == 0
	}
	covers := func(p networkingv1.NetworkPolicyPort) bool {
		first, ok := podspec.Target(&pod.Spec, corev1.ServicePort{
			Protocol: ptr.Deref(p.Protocol, corev1.ProtocolTCP), TargetPort: ptr.Deref(p.Port, intstr.FromInt32(int32(target.Number))),
		})
		return ok && first.Protocol == target.Protocol && first.Number <= target.Number && int32(target.Number) <= ptr.Deref(p.EndPort, int32(first.Number))
	}
	return (len(rule.From) == 0 || slices.ContainsFunc(rule.From, everybody)) && (len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, covers))
}
