package azure

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// The annotations that findings and fixes name.
const (
	prefix        = "service.beta.kubernetes.io/"
	keyInternal   = prefix + "azure-load-balancer-internal"
	keySubnet     = prefix + "azure-load-balancer-internal-subnet"
	keyGroup      = prefix + "azure-load-balancer-resource-group"
	keyRanges     = prefix + "azure-allowed-ip-ranges"
	keyTags       = prefix + "azure-allowed-service-tags"
	keyDenyAll    = prefix + "azure-deny-all-except-load-balancer-source-ranges"
	keyNoSecurity = prefix + "azure-disable-load-balancer-nsg-rule"
)

func (a *account) Intent(o metav1.Object) cloud.Intent {
	if ing, ok := a.gatewayIngress(o); ok {
		return a.gatewayIntent(ing)
	}
	svc, ok := cloud.DefaultBalanced(o)
	if !ok {
		return cloud.Intent{Unclaimed: a.whyUnclaimed(o)}
	}
	request := settings.RequestOf(svc)
	intent := cloud.Intent{Claimed: true, Sources: a.intendedSources(request), ProbePaths: request.ProbePaths}
	intent.Unserved = request.Unserved
	intent.Private, _ = privacy(svc)
	intent.Advise(cloud.MakePrivate, fmt.Sprintf(`set the annotation %s: "true", spelt exactly so.`, keyInternal),
		finding.Annotate(keyInternal, "true"))
	intent.Advise(cloud.EnforceSources, sourcesFix(svc, request), sourcesEdits(svc, request)...)
	intent.Advise(cloud.AdmitSource, admitFix(svc, request), admitEdits(svc, request)...)
	intent.Advise(cloud.SendProxyHeader,
		"turn the PROXY protocol off in the application: Azure Load Balancer passes packets through, and sends no such header.")
	intent.ProbePathKey = prefix + "azure-load-balancer-health-probe-request-path"
	intent.Advise(cloud.ChangeProbePath,
		"name a path that the pods answer with exactly 200 in "+prefix+"azure-load-balancer-health-probe-request-path, or for one port in "+
			prefix+"port_N_health-probe_request-path.")
	intent.Advise(cloud.ChangeIdleTimeout,
		"send TCP keep-alives more often than that, or raise "+prefix+"azure-load-balancer-tcp-idle-timeout (in minutes, up to 100).")
	if len(svc.Spec.LoadBalancerSourceRanges) == 0 {
		intent.SourcesIn = keyRanges
	}
	return intent
}

func privacy(o metav1.Object) (private string, stated bool) {
	annotations := o.GetAnnotations()
	if key := privateKey(annotations); key != "" {
		return fmt.Sprintf("%s: %q", key, annotations[key]), true
	}
	if value := agic.PrivateAddress.Get(o); !denial(value) {
		return fmt.Sprintf("%s: %q", agic.PrivateAddress, value), true
	}
	return "", annotations[keyInternal] != ""
}

// privateKey returns the annotation that shows that a Service is meant to be internal, misspelt or not.
func privateKey(annotations map[string]string) string {
	if value, set := annotations[keyInternal]; set {
		if denial(value) {
			return ""
		}
		return keyInternal
	}
	_, name, _ := strings.Cut(keyInternal, "/")
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		written := key[strings.IndexByte(key, '/')+1:]
		_, alike := suggest.Nearest(written, []string{name})
		if (key == keySubnet || alike && strings.HasPrefix(strings.ToLower(written), "az")) && !denial(annotations[key]) {
			return key
		}
	}
	return ""
}

func denial(value string) bool {
	return slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(strings.TrimSpace(value)))
}

func (a *account) intendedSources(r settings.Request) []netip.Prefix {
	sources := slices.Clone(r.Ranges)
	for _, text := range r.InvalidRanges {
		if p, err := netip.ParsePrefix(text); err == nil {
			sources = append(sources, p.Masked())
		} else if address, err := netip.ParseAddr(text); err == nil {
			sources = append(sources, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	for _, tag := range r.ServiceTags {
		switch ranges, _ := a.ServiceTag(tag); {
		case strings.EqualFold(tag, "Internet"):
			return nil
		case !strings.EqualFold(tag, fake.TagProbes):
			// No client has the probes' address, which VirtualNetwork also covers.
			probes, _ := a.ServiceTag(fake.TagProbes)
			sources = append(sources, slices.DeleteFunc(ranges, func(p netip.Prefix) bool { return p == probes[0] })...)
		}
	}
	if slices.ContainsFunc(sources, func(p netip.Prefix) bool { return p.Bits() == 0 && p.Addr().Is4() }) {
		return nil
	}
	return sources
}

func sourcesFix(svc *corev1.Service, r settings.Request) string {
	switch {
	case strings.EqualFold(svc.Annotations[keyNoSecurity], "true"):
		return "remove " + keyNoSecurity + ", or enforce the ranges in your own security rules."
	case len(r.Ranges) == 0:
		return fmt.Sprintf(`list the allowed ranges in %s and add %s: "true": `+
			`service tags alone leave the default rule AllowVnetInBound in force.`, keyRanges, keyDenyAll)
	case r.Internal:
		return fmt.Sprintf(`add the annotation %s: "true", so that the default rule AllowVnetInBound `+
			`no longer admits the whole virtual network.`, keyDenyAll)
	}
	return "remove the wider rule from the network security group, or list the ranges in spec.loadBalancerSourceRanges, " +
		"which kube-proxy enforces too."
}

func sourcesEdits(svc *corev1.Service, r settings.Request) []finding.Edit {
	if strings.EqualFold(svc.Annotations[keyNoSecurity], "true") || len(r.Ranges) == 0 || !r.Internal {
		return nil
	}
	return []finding.Edit{finding.Annotate(keyDenyAll, "true")}
}

func admitEdits(svc *corev1.Service, r settings.Request) (edits []finding.Edit) {
	field, written := finding.Path{"spec", "loadBalancerSourceRanges"}, svc.Spec.LoadBalancerSourceRanges
	if len(r.InvalidRanges) == 0 && len(r.ServiceTags) > 0 && len(written) > 0 {
		return []finding.Edit{finding.Annotate(keyRanges, strings.Join(written, ",")), finding.Remove(field)}
	}
	listed := strings.Split(svc.Annotations[keyRanges], ",")
	for i, text := range listed {
		if p, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil && p != p.Masked() {
			listed[i] = p.Masked().String()
			edits = []finding.Edit{finding.Annotate(keyRanges, strings.Join(listed, ","))}
		}
	}
	for i, text := range written {
		if p, err := netip.ParsePrefix(text); err == nil && p != p.Masked() {
			edits = append(edits, finding.Set(append(field[:2:2], strconv.Itoa(i)), p.Masked()))
		}
	}
	return edits
}

func admitFix(svc *corev1.Service, r settings.Request) string {
	switch {
	case len(r.InvalidRanges) > 0:
		return fmt.Sprintf("write each source range as a CIDR without host bits: the controller drops %q.", r.InvalidRanges[0])
	case len(r.ServiceTags) > 0 && len(svc.Spec.LoadBalancerSourceRanges) > 0:
		return fmt.Sprintf("move the ranges from spec.loadBalancerSourceRanges to %s, because kube-proxy knows nothing of service tags.",
			keyRanges)
	}
	return ""
}

func (a *account) whyUnclaimed(o metav1.Object) finding.Finding {
	switch o := o.(type) {
	case *corev1.Service:
		class := ""
		if o.Spec.LoadBalancerClass != nil {
			class = *o.Spec.LoadBalancerClass
		}
		if strings.Contains(strings.ToLower(class), "azure") {
			return finding.Finding{
				Severity: finding.Error, Code: finding.NoController, Field: []string{"spec", "loadBalancerClass"},
				Message: fmt.Sprintf("Azure's controller takes only Services without a loadBalancerClass, and this one has %q.", class),
				Fix:     "remove spec.loadBalancerClass, which means creating the Service again.",
			}
		}
	case *networkingv1.Ingress:
		return a.unclaimedIngress(o)
	}
	return finding.Finding{}
}
