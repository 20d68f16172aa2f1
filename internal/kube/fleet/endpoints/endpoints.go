// Package endpoints works out a Service's EndpointSlices as the controllers of
// k8s.io/endpointslice and pkg/controller/endpointslicemirroring do. It calls no API.
package endpoints

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

// The values of the label endpointslice.kubernetes.io/managed-by.
const (
	selectorManager = "endpointslice-controller.k8s.io"
	mirrorManager   = "endpointslicemirroring-controller.k8s.io"
)

// Managed reports whether a slice is the controllers' and not a user's own.
func Managed(slice *discoveryv1.EndpointSlice) bool {
	by := slice.Labels[discoveryv1.LabelManagedBy]
	return by == selectorManager || by == mirrorManager
}

// HasSelector reports whether the Service's endpoints come from pods.
func HasSelector(svc *corev1.Service) bool {
	return len(svc.Spec.Selector) > 0 && svc.Spec.Type != corev1.ServiceTypeExternalName
}

// Selects reports whether a pod of the Service's namespace is one of its pods.
func Selects(svc *corev1.Service, pod *corev1.Pod) bool {
	for key, want := range svc.Spec.Selector {
		if got, ok := pod.Labels[key]; !ok || got != want {
			return false
		}
	}
	return HasSelector(svc)
}

// A Backend is a selected pod with the zone of its node.
type Backend struct {
	Pod  *corev1.Pod
	Zone string
}

// A member is one endpoint with the ports that it serves.
type member struct {
	endpoint discoveryv1.Endpoint
	ports    []discoveryv1.EndpointPort
}

// FromPods returns the slices that a Service with a selector should have, given those that it has.
func FromPods(svc *corev1.Service, backends []Backend, existing []*discoveryv1.EndpointSlice) []*discoveryv1.EndpointSlice {
	var members []member
	for _, b := range backends {
		if status := b.Pod.Status; status.PodIP != "" && status.Phase != corev1.PodSucceeded && status.Phase != corev1.PodFailed {
			members = append(members, member{endpoint(svc, b), ports(svc, b.Pod)})
		}
	}
	all := pack(svc, selectorManager, members, existing)
	if len(all) == 0 {
		// A placeholder tells "no endpoints" from "not yet reconciled".
		all = append(all, newSlice(svc, selectorManager, sliceName(svc, 0)))
	}
	return all
}

func endpoint(svc *corev1.Service, b Backend) discoveryv1.Endpoint {
	pod := b.Pod
	serving, terminating := Ready(pod), pod.DeletionTimestamp != nil
	e := discoveryv1.Endpoint{
		Addresses: []string{pod.Status.PodIP},
		Conditions: discoveryv1.EndpointConditions{
			Ready:       ptr.To(svc.Spec.PublishNotReadyAddresses || serving && !terminating),
			Serving:     &serving,
			Terminating: &terminating,
		},
		NodeName:  optional(pod.Spec.NodeName),
		Zone:      optional(b.Zone),
		TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
	}
	if pod.Spec.Subdomain == svc.Name {
		e.Hostname = optional(pod.Spec.Hostname)
	}
	if *e.Conditions.Ready {
		e.Hints = hints(svc, b)
	}
	return e
}

// Ready reports the pod's Ready condition.
func Ready(pod *corev1.Pod) bool { return Holds(pod, corev1.PodReady) }

// Holds reports whether the pod has a condition and it is true.
func Holds(pod *corev1.Pod, condition corev1.PodConditionType) bool {
	for _, c := range pod.Status.Conditions {
		if c.Type == condition {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

func hints(svc *corev1.Service, b Backend) *discoveryv1.EndpointHints {
	var h discoveryv1.EndpointHints
	switch ptr.Deref(svc.Spec.TrafficDistribution, "") {
	case corev1.ServiceTrafficDistributionPreferSameNode:
		h.ForNodes = []discoveryv1.ForNode{{Name: b.Pod.Spec.NodeName}}
	case corev1.ServiceTrafficDistributionPreferSameZone, "PreferClose":
		if b.Zone == "" {
			return nil
		}
	default:
		return nil
	}
	if b.Zone != "" {
		h.ForZones = []discoveryv1.ForZone{{Name: b.Zone}}
	}
	return &h
}

// ports leaves out a named target port that the pod does not declare.
func ports(svc *corev1.Service, pod *corev1.Pod) (all []discoveryv1.EndpointPort) {
	for _, p := range svc.Spec.Ports {
		if target, ok := podspec.Target(&pod.Spec, p); ok {
			all = append(all, port(p.Name, target.Protocol, int32(target.Number), p.AppProtocol))
		}
	}
	return all
}

func port(name string, protocol corev1.Protocol, number int32, app *string) discoveryv1.EndpointPort {
	return discoveryv1.EndpointPort{Name: &name, Protocol: ptr.To(cmp.Or(protocol, corev1.ProtocolTCP)), Port: &number, AppProtocol: app}
}

// Mirror returns the slices for the Endpoints object of a Service without a selector.
//
//nolint:staticcheck // Users still write Endpoints.
func Mirror(svc *corev1.Service, subsets []corev1.EndpointSubset, existing []*discoveryv1.EndpointSlice) []*discoveryv1.EndpointSlice {
	var members []member
	for _, subset := range subsets {
		var served []discoveryv1.EndpointPort
		for _, p := range subset.Ports {
			served = append(served, port(p.Name, p.Protocol, p.Port, p.AppProtocol))
		}
		for i, a := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
			if ip, err := netip.ParseAddr(a.IP); err == nil && ip.Is4() {
				members = append(members, member{ports: served, endpoint: discoveryv1.Endpoint{
					Addresses:  []string{a.IP},
					Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(i < len(subset.Addresses))},
					Hostname:   optional(a.Hostname),
					NodeName:   a.NodeName,
					TargetRef:  a.TargetRef,
				}})
			}
		}
	}
	return pack(svc, mirrorManager, members, existing)
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
