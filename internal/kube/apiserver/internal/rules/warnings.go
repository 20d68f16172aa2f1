package rules

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// Warnings are what the server says about an object that it accepts.
func Warnings(obj, old kinds.Object) []string {
	switch o := obj.(type) {
	case *corev1.Service:
		return serviceWarnings(o)
	case *networkingv1.NetworkPolicy:
		return policyWarnings(o)
	case *networkingv1.Ingress:
		if _, annotated := o.Annotations[IngressClassAnnotation]; annotated && old == nil && o.Spec.IngressClassName == nil {
			return []string{fmt.Sprintf("annotation %q is deprecated, please use 'spec.ingressClassName' instead", IngressClassAnnotation)}
		}
	}
	return nil
}

// StatusWarnings is Warnings for a write to the status subresource.
func StatusWarnings(obj kinds.Object) (warnings []string) {
	switch o := obj.(type) {
	case *corev1.Service:
		for i, address := range o.Status.LoadBalancer.Ingress {
			warnings = append(warnings, ipWarnings(statusIngress().Index(i), address.IP)...)
		}
	case *networkingv1.Ingress:
		for i, address := range o.Status.LoadBalancer.Ingress {
			warnings = append(warnings, ipWarnings(statusIngress().Index(i), address.IP)...)
		}
	}
	return warnings
}

func serviceWarnings(s *corev1.Service) (warnings []string) {
	warnIf := func(condition bool, text string) {
		if condition {
			warnings = append(warnings, text)
		}
	}
	_, hasHints := s.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]
	warnIf(hasHints, "annotation "+corev1.DeprecatedAnnotationTopologyAwareHints+
		" is deprecated, please use "+corev1.AnnotationTopologyMode+" instead")
	if isHeadless(s) {
		warnIf(s.Spec.LoadBalancerIP != "", "spec.loadBalancerIP is ignored for headless services")
		warnIf(len(s.Spec.ExternalIPs) > 0, "spec.externalIPs is ignored for headless services")
		warnIf(s.Spec.SessionAffinity != corev1.ServiceAffinityNone, "spec.SessionAffinity is ignored for headless services")
	}
	warnings = append(warnings, ipWarnings(spec("clusterIPs").Index(0), s.Spec.ClusterIP)...)
	for i, ip := range s.Spec.ExternalIPs {
		warnings = append(warnings, ipWarnings(spec("externalIPs").Index(i), ip)...)
	}
	warnings = append(warnings, ipWarnings(spec("loadBalancerIP"), s.Spec.LoadBalancerIP)...)
	for i, cidr := range s.Spec.LoadBalancerSourceRanges {
		if _, _, err := netutils.ParseCIDRSloppy(cidr); err == nil {
			warnings = append(warnings, asYetValid(validation.GetWarningsForCIDR(spec("loadBalancerSourceRanges").Index(i), cidr))...)
		}
	}
	warnIf(isExternalName(s) && len(s.Spec.ExternalIPs) > 0, `spec.externalIPs is ignored when spec.type is "ExternalName"`)
	warnIf(!isExternalName(s) && s.Spec.ExternalName != "", `spec.externalName is ignored when spec.type is not "ExternalName"`)
	return warnings
}

// ipWarnings passes over what is no address at all, which apimachinery would log.
func ipWarnings(at *field.Path, ip string) []string {
	if netutils.ParseIPSloppy(ip) == nil {
		return nil
	}
	return asYetValid(validation.GetWarningsForIP(at, ip))
}

// asYetValid words the warnings as 1.34 does. Later releases refuse such values.
func asYetValid(warnings []string) []string {
	for i, text := range warnings {
		warnings[i] = strings.Replace(text, " is invalid: ", " will be considered invalid in a future Kubernetes release: ", 1)
	}
	return warnings
}
