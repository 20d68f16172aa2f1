package rules

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

const (
	ipv4, ipv6  = corev1.IPv4Protocol, corev1.IPv6Protocol
	singleStack = corev1.IPFamilyPolicySingleStack
	unchanging  = "may not change once set"
)

// SettleAddresses makes clusterIP, clusterIPs, ipFamilies and ipFamilyPolicy
// agree, for a cluster that has IPv4 only. It comes before allocation.
func SettleAddresses(s, old *corev1.Service) field.ErrorList {
	if old != nil {
		keepAllocations(s, old)
	}
	followClusterIP(s, old)
	if isExternalName(s) {
		return nil
	}
	// Such a Service has no address and no endpoints of the cluster's making.
	anyFamily := s.Spec.ClusterIP == corev1.ClusterIPNone && len(s.Spec.Selector) == 0
	switch {
	case old != nil && old.Spec.IPFamilyPolicy != nil:
		defaultTo(&s.Spec.IPFamilyPolicy, *old.Spec.IPFamilyPolicy)
	case anyFamily:
		defaultTo(&s.Spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	default:
		defaultTo(&s.Spec.IPFamilyPolicy, singleStack)
	}
	var r report
	if r.addressSyntax(s); len(r.errs) > 0 {
		return r.errs
	}
	if r.familyPolicy(s, old); len(r.errs) > 0 {
		return r.errs
	}
	policy, families := s.Spec.IPFamilyPolicy, &s.Spec.IPFamilies
	if len(*families) == 0 {
		*families = []corev1.IPFamily{ipv4}
	}
	if anyFamily {
		for _, family := range []corev1.IPFamily{ipv4, ipv6} {
			if *policy != singleStack && !slices.Contains(*families, family) {
				*families = append(*families, family)
			}
		}
		return nil
	}
	r.invalidIf(*policy == corev1.IPFamilyPolicyRequireDualStack, spec("ipFamilyPolicy"), policy,
		"this cluster is not configured for dual-stack services")
	for i, family := range *families {
		r.invalidIf(family != ipv4, spec("ipFamilies").Index(i), family, "not configured on this cluster")
	}
	return r.errs
}

// followClusterIP keeps clusterIPs in step for clients that know only clusterIP.
func followClusterIP(s, old *corev1.Service) {
	var was corev1.ServiceSpec
	if old != nil {
		was = old.Spec
	}
	switch now := &s.Spec; {
	case now.ClusterIP == was.ClusterIP:
		if len(now.ClusterIPs) == 0 {
			now.ClusterIPs = slices.Clone(was.ClusterIPs)
		}
	case !slices.Equal(now.ClusterIPs, was.ClusterIPs):
	case now.ClusterIP == "":
		now.ClusterIPs = nil
	default:
		now.ClusterIPs = []string{now.ClusterIP}
	}
}

func familyOf(ip string) corev1.IPFamily {
	if netutils.IsIPv6String(ip) {
		return ipv6
	}
	return ipv4
}

func (r *report) addressSyntax(s *corev1.Service) {
	at, ips := spec("clusterIPs"), s.Spec.ClusterIPs
	switch {
	case s.Spec.ClusterIP == "":
		r.invalidIf(len(ips) > 0, at, ips, "must be empty when `clusterIP` is not specified")
	case len(ips) == 0:
		r.add(field.Required(at, ""))
	default:
		r.invalidIf(ips[0] != s.Spec.ClusterIP, at, ips, "first value must match `clusterIP`")
	}
	seen := map[corev1.IPFamily]bool{}
	for i, family := range s.Spec.IPFamilies {
		oneOf(r, spec("ipFamilies").Index(i), family, ipv4, ipv6)
		unique(r, spec("ipFamilies").Index(i), family, seen)
	}
	oneOf(r, spec("ipFamilyPolicy"), *s.Spec.IPFamilyPolicy, corev1.IPFamilyPolicyPreferDualStack,
		corev1.IPFamilyPolicyRequireDualStack, singleStack)

	before := len(r.errs)
	for i, ip := range ips {
		if i == 0 && ip == corev1.ClusterIPNone {
			r.invalidIf(len(ips) > 1, at, ips, "'None' must be the first and only value")
		} else {
			r.ip(at.Index(i), ip)
		}
	}
	malformed := len(r.errs) > before
	r.invalidIf(len(ips) > 2, at, ips, "may only hold up to 2 values")
	if malformed || isHeadless(s) {
		return
	}
	dual, _ := netutils.IsDualStackIPStrings(ips)
	r.invalidIf(len(ips) > 1 && !dual, at, ips, "may specify no more than one IP for each IP family")
	for i, family := range s.Spec.IPFamilies[:min(len(ips), len(s.Spec.IPFamilies))] {
		r.invalidIf((family == ipv4 || family == ipv6) && familyOf(ips[i]) != family, at.Index(i), ips[i],
			fmt.Sprintf("expected an %s value as indicated by `ipFamilies[%d]`", family, i))
	}
}

// familyPolicy checks the number of addresses against the policy, and gives each its family.
func (r *report) familyPolicy(s, old *corev1.Service) {
	now, at := &s.Spec, spec("ipFamilyPolicy")
	single := *now.IPFamilyPolicy == singleStack
	if old != nil && len(old.Spec.IPFamilies) == 2 {
		if single && slices.Equal(now.IPFamilies, old.Spec.IPFamilies) {
			now.IPFamilies = now.IPFamilies[:1]
		}
		r.invalidIf(!single && len(now.IPFamilies) == 1, at, now.IPFamilyPolicy, "must be 'SingleStack' to release the secondary IP family")
	}
	const needsDual = "must be 'RequireDualStack' or 'PreferDualStack' when multiple "
	r.invalidIf(single && len(now.ClusterIPs) == 2, at, now.IPFamilyPolicy, needsDual+"cluster IPs are specified")
	r.invalidIf(single && len(now.IPFamilies) == 2, at, now.IPFamilyPolicy, needsDual+"IP families are specified")
	for i, ip := range now.ClusterIPs {
		switch {
		case ip == corev1.ClusterIPNone || i < len(now.IPFamilies):
		case familyOf(ip) == ipv4:
			now.IPFamilies = append(now.IPFamilies, ipv4)
		default:
			r.invalid(spec("clusterIPs").Index(i), now.ClusterIPs, "IPv6 is not configured on this cluster")
		}
	}
}

// addressChange needs to look only at the first address: there is never a second.
func (r *report) addressChange(s, old *corev1.Service) {
	if !isExternalName(s) && !isExternalName(old) {
		r.invalidIf(cmp.Or(s.Spec.ClusterIPs...) != old.Spec.ClusterIP, spec("clusterIPs").Index(0), s.Spec.ClusterIPs, unchanging)
	}
}

// ip checks an address as the older fields do, which take leading zeros.
func (r *report) ip(at *field.Path, ip string) {
	r.add(validation.IsValidIPForLegacyField(at, ip, r.version.strictAddresses(), nil)...)
}

// routableIP checks an address that traffic is sent to.
func (r *report) routableIP(at *field.Path, text string) {
	ip := netutils.ParseIPSloppy(text)
	r.ip(at, text)
	r.invalidIf(ip.IsUnspecified(), at, text, fmt.Sprintf("may not be unspecified (%s)", text))
	r.invalidIf(ip.IsLoopback(), at, text, "may not be in the loopback range (127.0.0.0/8, ::1/128)")
	r.invalidIf(ip.IsLinkLocalUnicast(), at, text, "may not be in the link-local range (169.254.0.0/16, fe80::/10)")
	r.invalidIf(ip.IsLinkLocalMulticast(), at, text, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)")
}
