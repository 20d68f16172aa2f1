package azure

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

func (a *account) Review(o metav1.Object, all []runtime.Object) []finding.Finding {
	if ing, ok := a.gatewayIngress(o); ok {
		return a.reviewIngress(ing, all)
	}
	svc, ok := cloud.DefaultBalanced(o)
	if !ok {
		return nil
	}
	var findings []finding.Finding
	warn := func(code finding.Code, field []string, fix, format string, args ...any) {
		findings = append(findings, finding.Finding{
			Severity: finding.Warning, Code: code, Field: field, Message: fmt.Sprintf(format, args...), Fix: fix,
		})
	}
	passed := settings.PassedOver(svc, a.sharedProbe.Load())
	for _, key := range slices.Sorted(maps.Keys(passed)) {
		warn(finding.AnnotationIgnored, finding.AnnotationField(key), passed[key].Fix, "%s has no effect. %s", key, passed[key].Why)
	}

	request := settings.RequestOf(svc)
	for _, text := range request.InvalidRanges {
		warn(finding.AnnotationIgnored, fieldHolding(svc, text), rangeFix(text),
			"The controller drops the source range %q, which is not a CIDR without host bits, and denies every source that is not listed.", text)
	}
	if len(request.ServiceTags) > 0 && len(svc.Spec.LoadBalancerSourceRanges) > 0 {
		warn(finding.AnnotationIgnored, finding.AnnotationField(keyTags), "move the ranges from spec.loadBalancerSourceRanges to "+keyRanges+".",
			"The security group admits the service tags, but kube-proxy enforces spec.loadBalancerSourceRanges "+
				"on each node and knows nothing of tags.")
	}
	if slices.ContainsFunc(request.ServiceTags, func(tag string) bool { return strings.EqualFold(tag, fake.TagProbes) }) {
		warn(finding.AnnotationIgnored, finding.AnnotationField(keyTags), "name the clients' own ranges or tags instead.",
			"The service tag %s admits no client: it stands only for the address that health probes come from.", fake.TagProbes)
	}
	if ip := svc.Spec.LoadBalancerIP; ip != "" && request.Address == "" {
		warn(finding.AnnotationIgnored, []string{"spec", "loadBalancerIP"}, "write an IPv4 address.",
			"spec.loadBalancerIP %q is not an IPv4 address, so the controller passes over it and the frontend gets another.", ip)
	}

	policy := svc.Spec.IPFamilyPolicy
	if slices.Contains(svc.Spec.IPFamilies, corev1.IPv6Protocol) || policy != nil && *policy == corev1.IPFamilyPolicyRequireDualStack {
		warn(finding.NotModelled, []string{"spec", "ipFamilies"}, "test the IPv6 half on a real cluster.",
			"On a dual-stack cluster Azure gives this Service an IPv6 frontend, which lbsim does not model.")
	}
	return findings
}

// fieldHolding returns the place of a source range.
func fieldHolding(svc *corev1.Service, text string) []string {
	for _, key := range []string{keyRanges, corev1.AnnotationLoadBalancerSourceRangesKey} {
		if list, set := svc.Annotations[key]; set && strings.Contains(list, text) {
			return finding.AnnotationField(key)
		}
	}
	return []string{"spec", "loadBalancerSourceRanges"}
}

func rangeFix(text string) string {
	if p, err := netip.ParsePrefix(text); err == nil {
		return fmt.Sprintf("write %s, or %s for that one address.", p.Masked(), netip.PrefixFrom(p.Addr(), p.Addr().BitLen()))
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return fmt.Sprintf("write %s.", netip.PrefixFrom(address, address.BitLen()))
	}
	return "write CIDRs such as 198.51.100.0/24, with a comma between them and none at the end."
}

func (*account) WhyUnregistered(_ metav1.Object, node *corev1.Node) cloud.Omission {
	label := settings.Exclusion(node, fake.ResourceGroup)
	if label == "" {
		return cloud.Omission{}
	}
	value := node.Labels[label]
	return cloud.Omission{
		Why:      fmt.Sprintf("Azure's controller leaves out a node with the label %s=%s", label, value),
		Fix:      "remove that label from the node.",
		Intended: label != corev1.LabelNodeExcludeBalancers || !strings.EqualFold(value, "false"),
	}
}
