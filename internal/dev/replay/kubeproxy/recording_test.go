package kubeproxy

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The recording's "method" explains each field.
type recording struct {
	Topology topology
	Cases    []recordedCase
}

type topology struct {
	PodCIDR, ServiceCIDR, LoadBalancerIPs netip.Prefix
	Nodes                                 []struct {
		Name, Zone string
		IP         netip.Addr
		PodCIDR    netip.Prefix
	}
	Pods []struct {
		Name, Node string
		IP         netip.Addr
	}
	OutsideClients []netip.Addr
	EntryNode      string
}

type recordedCase struct {
	ID             string
	Service        *service
	Endpoints      []endpoint
	EndpointsAfter *[]endpoint
	Entry          *entry
	// These are sentences.
	Change, Note, NodeState, NodeSetup, ProxyFlags string

	Outcome struct{ IPTables *outcome }
}

type service struct {
	Name, ClusterIP, LoadBalancerIP, StatusIngress  string
	Type                                            corev1.ServiceType
	Labels, Annotations                             map[string]string
	Port, TargetPort, NodePort, HealthCheckNodePort int32
	ExternalTrafficPolicy                           corev1.ServiceExternalTrafficPolicy
	InternalTrafficPolicy                           *corev1.ServiceInternalTrafficPolicy
	IPMode                                          *corev1.LoadBalancerIPMode
	SessionAffinity                                 corev1.ServiceAffinity
	AffinityTimeoutSeconds                          *int32
	AllocateLoadBalancerNodePorts                   *bool
	LoadBalancerSourceRanges, ExternalIPs           []string
}

type endpoint struct {
	Pod, IP, HintZone           string
	NodeName                    *string
	Ready, Serving, Terminating *bool
}

type entry struct {
	Kind, Method, Path string
	Protocol           corev1.Protocol
	SrcIP, DstIP       netip.Addr
	DstPort            uint16
}

func (e entry) target() netip.AddrPort { return netip.AddrPortFrom(e.DstIP, e.DstPort) }

type outcome struct {
	Result, By               string
	ICMPFrom, LeftWithSource netip.Addr
	AfterSeconds             float64
	// Pods and Counts are for many tries; Pod and SawIP for one.
	Pods   map[string]arrivals
	Counts map[string]int
	Pod    string
	SawIP  netip.Addr

	Status  int
	Headers map[string]string
	Body    string

	Before, SameFlowAfter, NewFlowsAfter *outcome

	Trials, SamePod, DistinctPodsAfter int
	StillOnOldPod                      *bool
	PodSequence                        []string
	IdleMs, BackToBackMs               []float64
}

type arrivals struct {
	Count          int
	SawIP          netip.Addr
	SourcePortKept bool
}

// objects are the Service and its slice as the recorder wrote them.
func (s *service) objects(endpoints []endpoint) (*corev1.Service, []*discoveryv1.EndpointSlice) {
	svc := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: s.Name, Labels: s.Labels, Annotations: s.Annotations},
		Spec: corev1.ServiceSpec{
			Type: s.Type, ClusterIP: s.ClusterIP, ExternalIPs: s.ExternalIPs, LoadBalancerSourceRanges: s.LoadBalancerSourceRanges,
			ExternalTrafficPolicy: s.ExternalTrafficPolicy, InternalTrafficPolicy: s.InternalTrafficPolicy,
			HealthCheckNodePort:   s.HealthCheckNodePort,
			SessionAffinity:       s.SessionAffinity,
			SessionAffinityConfig: &corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: s.AffinityTimeoutSeconds}},
		},
	}
	if s.StatusIngress != "empty" {
		svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: s.LoadBalancerIP, IPMode: s.IPMode}}
	}
	slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4}
	for _, protocol := range []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP} {
		port := corev1.ServicePort{Name: string(protocol), Protocol: protocol, Port: s.Port}
		if ptr.Deref(s.AllocateLoadBalancerNodePorts, true) {
			port.NodePort = s.NodePort
		}
		svc.Spec.Ports = append(svc.Spec.Ports, port)
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &protocol, Port: &s.TargetPort})
	}
	if endpoints == nil {
		return svc, nil
	}
	for _, e := range endpoints {
		listed := discoveryv1.Endpoint{
			Addresses: []string{e.IP}, NodeName: e.NodeName,
			Conditions: discoveryv1.EndpointConditions{Ready: e.Ready, Serving: e.Serving, Terminating: e.Terminating},
		}
		if e.HintZone != "" {
			listed.Hints = &discoveryv1.EndpointHints{ForZones: []discoveryv1.ForZone{{Name: e.HintZone}}}
		}
		slice.Endpoints = append(slice.Endpoints, listed)
	}
	return svc, []*discoveryv1.EndpointSlice{slice}
}
