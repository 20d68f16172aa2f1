package rules

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

const balancersOnly = "may only be used when `type` is 'LoadBalancer'"

func annotation(key string) *field.Path { return field.NewPath("metadata", "annotations").Key(key) }

func internalPolicies() []corev1.ServiceInternalTrafficPolicy {
	return []corev1.ServiceInternalTrafficPolicy{corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal}
}

// service follows ValidateServiceCreate and ValidateServiceUpdate in
// pkg/apis/core/validation. SettleAddresses has checked the cluster IPs.
func (r *report) service(s, old *corev1.Service) {
	if old != nil {
		r.addressChange(s, old)
		r.invalidIf(isBalancer(s) && isBalancer(old) && !ptr.Equal(s.Spec.LoadBalancerClass, old.Spec.LoadBalancerClass),
			spec("loadBalancerClass"), s.Spec.LoadBalancerClass, unchanging)
		r.forbiddenIf(HasHealthCheck(s) && HasHealthCheck(old) && s.Spec.HealthCheckNodePort != old.Spec.HealthCheckNodePort,
			spec("healthCheckNodePort"), "field is immutable")
	}
	hints, hasHints := s.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]
	mode, hasMode := s.Annotations[corev1.AnnotationTopologyMode]
	r.invalidIf(hasHints && hasMode && hints != mode, annotation(corev1.AnnotationTopologyMode), mode,
		fmt.Sprintf("must match annotations[%s] when both are specified", corev1.DeprecatedAnnotationTopologyAwareHints))

	r.serviceType(s)
	r.servicePorts(s)
	r.add(metavalidation.ValidateLabels(s.Spec.Selector, spec("selector"))...)
	oneOf(r, spec("sessionAffinity"), s.Spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	if s.Spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		seconds := *s.Spec.SessionAffinityConfig.ClientIP.TimeoutSeconds
		r.invalidIf(seconds <= 0 || seconds > 86400, spec("sessionAffinityConfig", "clientIP", "timeoutSeconds"), seconds,
			"must be greater than 0 and less than 86400")
	}
	for i, ip := range s.Spec.ExternalIPs {
		r.routableIP(spec("externalIPs").Index(i), ip)
	}
	r.sourceRanges(s, old)
	r.forbiddenIf(!isBalancer(s) && s.Spec.AllocateLoadBalancerNodePorts != nil, spec("allocateLoadBalancerNodePorts"), balancersOnly)
	if class := s.Spec.LoadBalancerClass; class != nil && isBalancer(s) {
		r.invalid(spec("loadBalancerClass"), *class, validation.IsQualifiedName(*class)...)
	} else {
		r.forbiddenIf(class != nil, spec("loadBalancerClass"), balancersOnly)
	}
	r.trafficPolicies(s)
}

func (r *report) serviceType(s *corev1.Service) {
	oneOf(r, spec("type"), s.Spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName,
		corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	r.invalidIf(HasNodePorts(s) && isHeadless(s), spec("clusterIPs").Index(0), corev1.ClusterIPNone,
		fmt.Sprintf("may not be set to 'None' for %s services", s.Spec.Type))
	if isExternalName(s) {
		const reason = "may not be set for ExternalName services"
		r.forbiddenIf(len(s.Spec.ClusterIPs) > 0, spec("clusterIPs"), reason)
		r.forbiddenIf(len(s.Spec.IPFamilies) > 0, spec("ipFamilies"), reason)
		r.forbiddenIf(s.Spec.IPFamilyPolicy != nil, spec("ipFamilyPolicy"), reason)
		r.name(spec("externalName"), strings.TrimSuffix(s.Spec.ExternalName, "."), validation.IsDNS1123Subdomain)
	}
}

func (r *report) servicePorts(s *corev1.Service) {
	type use struct {
		Protocol corev1.Protocol
		Port     int32
	}
	r.requiredIf(len(s.Spec.Ports) == 0 && !isHeadless(s) && !isExternalName(s), spec("ports"), "")
	names, ports, nodePorts := map[string]bool{}, map[use]bool{}, map[use]bool{}
	for i, port := range s.Spec.Ports {
		at := spec("ports").Index(i)
		if port.Name != "" || len(s.Spec.Ports) > 1 {
			r.name(at.Child("name"), port.Name, validation.IsDNS1123Label)
		}
		if port.Name != "" {
			unique(r, at.Child("name"), port.Name, names)
		}
		r.portNumber(at.Child("port"), port.Port)
		r.protocol(at.Child("protocol"), port.Protocol)
		r.portNumberOrName(at.Child("targetPort"), port.TargetPort)
		if port.AppProtocol != nil {
			r.invalid(at.Child("appProtocol"), *port.AppProtocol, validation.IsQualifiedName(*port.AppProtocol)...)
		}
		if port.NodePort != 0 {
			r.forbiddenIf(s.Spec.Type == corev1.ServiceTypeClusterIP, at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
			if nodePorts[use{port.Protocol, port.NodePort}] {
				r.add(field.Duplicate(at.Child("nodePort"), port.NodePort))
			}
			nodePorts[use{port.Protocol, port.NodePort}] = true
		}
		unique(r, at, use{port.Protocol, port.Port}, ports)
	}
}

// sourceRanges reads the annotation only when the field is empty.
func (r *report) sourceRanges(s, old *corev1.Service) {
	const key = corev1.AnnotationLoadBalancerSourceRangesKey
	check := func(at *field.Path, cidr string) {
		r.add(validation.IsValidCIDRForLegacyField(at, strings.TrimSpace(cidr), r.version.strictAddresses(), nil)...)
	}
	if ranges := s.Spec.LoadBalancerSourceRanges; len(ranges) > 0 {
		at := spec("LoadBalancerSourceRanges")
		r.forbiddenIf(!isBalancer(s), at, balancersOnly)
		for i, cidr := range ranges {
			check(at.Index(i), cidr)
		}
		return
	}
	list, annotated := s.Annotations[key]
	r.forbiddenIf(annotated && !isBalancer(s), annotation(key), balancersOnly)
	if strings.TrimSpace(list) != "" && (old == nil || old.Annotations[key] != list) {
		for cidr := range strings.SplitSeq(list, ",") {
			check(annotation(key), cidr)
		}
	}
}

func (r *report) trafficPolicies(s *corev1.Service) {
	if policy := s.Spec.ExternalTrafficPolicy; reachableFromOutside(s) {
		oneOf(r, spec("externalTrafficPolicy"), policy, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	} else {
		r.invalidIf(policy != "", spec("externalTrafficPolicy"), policy, "may only be set for externally-accessible services")
	}
	if port := s.Spec.HealthCheckNodePort; HasHealthCheck(s) {
		r.portNumber(spec("healthCheckNodePort"), port)
	} else {
		r.invalidIf(port != 0, spec("healthCheckNodePort"), port,
			"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	}
	if policy := s.Spec.InternalTrafficPolicy; policy != nil {
		oneOf(r, spec("internalTrafficPolicy"), *policy, internalPolicies()...)
	}
	if distribution := s.Spec.TrafficDistribution; distribution != nil {
		oneOf(r, spec("trafficDistribution"), *distribution, "PreferClose", "PreferSameZone", "PreferSameNode")
	}
}

func statusIngress() *field.Path { return field.NewPath("status", "loadBalancer", "ingress") }

func (r *report) serviceStatus(s *corev1.Service) {
	addresses := s.Status.LoadBalancer.Ingress
	if !isBalancer(s) {
		r.forbiddenIf(len(addresses) > 0, statusIngress(), "may only be used when `spec.type` is 'LoadBalancer'")
		return
	}
	for i, address := range addresses {
		at := statusIngress().Index(i)
		r.statusAddress(at, address.IP, address.Hostname)
		if address.IP != "" {
			oneOf(r, at.Child("ipMode"), *address.IPMode, corev1.LoadBalancerIPModeProxy, corev1.LoadBalancerIPModeVIP)
		} else {
			r.forbiddenIf(address.IPMode != nil, at.Child("ipMode"), "may not be specified when `ip` is not set")
		}
	}
}

func (r *report) statusAddress(at *field.Path, ip, hostname string) {
	if ip != "" {
		r.ip(at.Child("ip"), ip)
	}
	if hostname != "" {
		r.invalid(at.Child("hostname"), hostname, validation.IsDNS1123Subdomain(hostname)...)
		r.notAnIP(at.Child("hostname"), hostname)
	}
}

func (r *report) notAnIP(at *field.Path, host string) {
	r.invalidIf(netutils.ParseIPSloppy(host) != nil, at, host, "must be a DNS name, not an IP address")
}
