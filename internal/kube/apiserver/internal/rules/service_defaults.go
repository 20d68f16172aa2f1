package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func isBalancer(s *corev1.Service) bool     { return s.Spec.Type == corev1.ServiceTypeLoadBalancer }
func isExternalName(s *corev1.Service) bool { return s.Spec.Type == corev1.ServiceTypeExternalName }

func isHeadless(s *corev1.Service) bool {
	return slices.Equal(s.Spec.ClusterIPs, []string{corev1.ClusterIPNone})
}

func reachableFromOutside(s *corev1.Service) bool {
	return HasNodePorts(s) || s.Spec.Type == corev1.ServiceTypeClusterIP && len(s.Spec.ExternalIPs) > 0
}

// HasNodePorts reports whether the Service's type has node ports.
func HasNodePorts(s *corev1.Service) bool {
	return isBalancer(s) || s.Spec.Type == corev1.ServiceTypeNodePort
}

// AllocatesNodePorts reports whether a port that names no node port gets one.
func AllocatesNodePorts(s *corev1.Service) bool {
	return s.Spec.Type == corev1.ServiceTypeNodePort || isBalancer(s) && ptr.Deref(s.Spec.AllocateLoadBalancerNodePorts, true)
}

// HasHealthCheck reports whether the Service needs a healthCheckNodePort.
func HasHealthCheck(s *corev1.Service) bool {
	return isBalancer(s) && s.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

// NodePorts lists the node ports that are set.
func NodePorts(s *corev1.Service) []int32 {
	var ports []int32
	for _, port := range s.Spec.Ports {
		if port.NodePort != 0 {
			ports = append(ports, port.NodePort)
		}
	}
	return ports
}

func defaultService(s *corev1.Service) {
	defaultZero(&s.Spec.Type, corev1.ServiceTypeClusterIP)
	defaultZero(&s.Spec.SessionAffinity, corev1.ServiceAffinityNone)
	switch s.Spec.SessionAffinity {
	case corev1.ServiceAffinityNone:
		s.Spec.SessionAffinityConfig = nil
	case corev1.ServiceAffinityClientIP:
		defaultTo(&s.Spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		defaultTo(&s.Spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		defaultTo(&s.Spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for i := range s.Spec.Ports {
		port := &s.Spec.Ports[i]
		defaultZero(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if reachableFromOutside(s) {
		defaultZero(&s.Spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	defaultTo(&s.Spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	if isExternalName(s) && slices.Contains(internalPolicies(), *s.Spec.InternalTrafficPolicy) {
		s.Spec.InternalTrafficPolicy = nil // the server never shows one for this type
	}
	if !isBalancer(s) {
		return
	}
	defaultTo(&s.Spec.AllocateLoadBalancerNodePorts, true)
	for i := range s.Status.LoadBalancer.Ingress {
		if address := &s.Status.LoadBalancer.Ingress[i]; address.IP != "" {
			defaultTo(&address.IPMode, corev1.LoadBalancerIPModeVIP)
		}
	}
}

// keepAllocations lets an update leave out what the server allocated. Node
// ports follow their port's name.
func keepAllocations(s, old *corev1.Service) {
	if !isExternalName(s) && !isExternalName(old) {
		defaultZero(&s.Spec.ClusterIP, old.Spec.ClusterIP)
		if len(s.Spec.ClusterIPs) == 0 {
			s.Spec.ClusterIPs = slices.Clone(old.Spec.ClusterIPs)
		}
	}
	if AllocatesNodePorts(s) && AllocatesNodePorts(old) {
		named, byName := NodePorts(s), map[string]int32{}
		for _, port := range old.Spec.Ports {
			if !slices.Contains(named, port.NodePort) {
				byName[port.Name] = port.NodePort
			}
		}
		for i, port := range s.Spec.Ports {
			defaultZero(&s.Spec.Ports[i].NodePort, byName[port.Name])
		}
	}
	if HasHealthCheck(s) && HasHealthCheck(old) {
		defaultZero(&s.Spec.HealthCheckNodePort, old.Spec.HealthCheckNodePort)
	}
}

// dropFieldsOfOldType clears what the new type has no use for, unless the same
// update changes it, which validation then refuses.
func dropFieldsOfOldType(s, old *corev1.Service) {
	now, was := &s.Spec, &old.Spec
	if isExternalName(s) && !isExternalName(old) {
		if now.ClusterIP == was.ClusterIP && slices.Equal(now.ClusterIPs, was.ClusterIPs) {
			now.ClusterIP, now.ClusterIPs = "", nil
		}
		if slices.Equal(now.IPFamilies, was.IPFamilies) {
			now.IPFamilies = nil
		}
		dropUnchanged(&now.IPFamilyPolicy, was.IPFamilyPolicy)
	}
	held := NodePorts(old)
	isNew := func(port int32) bool { return !slices.Contains(held, port) }
	if HasNodePorts(old) && !HasNodePorts(s) && !slices.ContainsFunc(NodePorts(s), isNew) {
		for i := range now.Ports {
			now.Ports[i].NodePort = 0
		}
	}
	if !HasHealthCheck(s) && now.HealthCheckNodePort == was.HealthCheckNodePort {
		now.HealthCheckNodePort = 0
	}
	if !reachableFromOutside(s) && now.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		now.ExternalTrafficPolicy = ""
	}
	if !isBalancer(s) {
		dropUnchanged(&now.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts)
		dropUnchanged(&now.LoadBalancerClass, was.LoadBalancerClass)
		s.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

func dropUnchanged[T comparable](optional **T, old *T) {
	if ptr.Equal(*optional, old) {
		*optional = nil
	}
}
