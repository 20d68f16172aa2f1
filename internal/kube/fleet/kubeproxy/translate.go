// Package kubeproxy reads Services, EndpointSlices and Nodes as kube-proxy does
// (pkg/proxy in Kubernetes), and gives the result to the node model.
package kubeproxy

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/sim"
)

const (
	// otherProxyLabel hands a Service to some other implementation.
	otherProxyLabel = "service.kubernetes.io/service-proxy-name"
	autoscalerTaint = "ToBeDeletedByClusterAutoscaler"
)

// Draining reports whether kube-proxy fails /healthz to have load balancers drain a node (KEP-3836).
func Draining(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil ||
		slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == autoscalerTaint })
}

// Translate returns what an IPv4 kube-proxy makes of a Service and its slices.
// It reports false for a Service that gets no rules.
func Translate(svc *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) (sim.Service, bool) {
	spec := &svc.Spec
	clusterIP := addresses(append([]string{spec.ClusterIP}, spec.ClusterIPs...)...)
	if _, other := svc.Labels[otherProxyLabel]; other || len(clusterIP) == 0 || spec.Type == corev1.ServiceTypeExternalName {
		return sim.Service{}, false
	}
	s := sim.Service{
		Name:          svc.Namespace + "/" + svc.Name,
		ClusterIP:     clusterIP[0],
		ExternalIPs:   addresses(spec.ExternalIPs...),
		ExternalLocal: spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
		InternalLocal: ptr.Deref(spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal,
	}
	for _, ingress := range svc.Status.LoadBalancer.Ingress {
		if ptr.Deref(ingress.IPMode, corev1.LoadBalancerIPModeVIP) == corev1.LoadBalancerIPModeVIP {
			s.LoadBalancerIPs = append(s.LoadBalancerIPs, addresses(ingress.IP)...)
		}
	}
	// The annotation form is for clouds only, and another family's ranges restrict nothing.
	for _, text := range spec.LoadBalancerSourceRanges {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil && prefix.Addr().Is4() {
			s.SourceRanges = append(s.SourceRanges, prefix.Masked())
		}
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer && s.ExternalLocal {
		s.HealthCheckNodePort = uint16(spec.HealthCheckNodePort)
	}
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		seconds := corev1.DefaultClientIPServiceAffinitySeconds
		if c := spec.SessionAffinityConfig; c != nil && c.ClientIP != nil {
			seconds = ptr.Deref(c.ClientIP.TimeoutSeconds, seconds)
		}
		s.Affinity = time.Duration(seconds) * time.Second
	}
	for _, port := range spec.Ports {
		if protocol, ok := Protocol(port.Protocol); ok {
			s.Ports = append(s.Ports, sim.ServicePort{
				Protocol: protocol, Port: uint16(port.Port), NodePort: uint16(port.NodePort),
				Endpoints: endpoints(port.Name, protocol, endpointSlices),
			})
		}
	}
	return s, true
}

// NotModelled returns a sentence for each setting of a Service that a real
// cluster's nodes would act on and the model's do not.
func NotModelled(svc *corev1.Service) (all []string) {
	for _, key := range []string{corev1.AnnotationTopologyMode, corev1.DeprecatedAnnotationTopologyAwareHints} {
		if strings.EqualFold(svc.Annotations[key], "auto") {
			all = append(all, "The annotation "+key+" gives no zone hints here; spec.trafficDistribution does.")
		}
	}
	if slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.Protocol == corev1.ProtocolSCTP }) {
		all = append(all, "SCTP ports carry no traffic here.")
	}
	return all
}

// Protocol reports false for SCTP, which the network does not carry.
func Protocol(p corev1.Protocol) (sim.Protocol, bool) {
	switch p {
	case "", corev1.ProtocolTCP:
		return sim.TCP, true
	case corev1.ProtocolUDP:
		return sim.UDP, true
	}
	return 0, false
}

// addresses keeps the IPv4 ones.
func addresses(texts ...string) (all []netip.Addr) {
	for _, text := range texts {
		if a, err := netip.ParseAddr(text); err == nil && a.Is4() {
			all = append(all, a)
		}
	}
	return all
}

// endpoints finds a Service port in the slices by its name and protocol, never by its number.
func endpoints(name string, protocol sim.Protocol, endpointSlices []*discoveryv1.EndpointSlice) (all []sim.Endpoint) {
	seen := map[netip.AddrPort]bool{}
	for _, slice := range endpointSlices {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			has, _ := Protocol(ptr.Deref(p.Protocol, ""))
			return p.Port != nil && ptr.Deref(p.Name, "") == name && has == protocol
		})
		if i < 0 || slice.AddressType != discoveryv1.AddressTypeIPv4 {
			continue
		}
		for _, e := range slice.Endpoints {
			for _, a := range addresses(e.Addresses[:min(len(e.Addresses), 1)]...) {
				if at := netip.AddrPortFrom(a, uint16(*slice.Ports[i].Port)); !seen[at] {
					seen[at] = true
					all = append(all, endpoint(at, e))
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b sim.Endpoint) int { return a.Address.Compare(b.Address) })
	return all
}

func endpoint(at netip.AddrPort, e discoveryv1.Endpoint) sim.Endpoint {
	out := sim.Endpoint{
		Address:     at,
		Pod:         e.Addresses[0],
		Node:        ptr.Deref(e.NodeName, ""),
		Ready:       ptr.Deref(e.Conditions.Ready, true),
		Serving:     ptr.Deref(e.Conditions.Serving, true),
		Terminating: ptr.Deref(e.Conditions.Terminating, false),
	}
	if e.TargetRef != nil {
		out.Pod = e.TargetRef.Name
	}
	if e.Hints != nil {
		for _, zone := range e.Hints.ForZones {
			out.ForZones = append(out.ForZones, zone.Name)
		}
		for _, node := range e.Hints.ForNodes {
			out.ForNodes = append(out.ForNodes, node.Name)
		}
	}
	return out
}
