package linode

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

const (
	aclKey        = settings.Prefix + "firewall-acl"
	firewallIDKey = settings.Prefix + "firewall-id"
	balancerIDKey = settings.Prefix + "nodebalancer-id"
	reservedKey   = settings.Prefix + "reserved-ipv4"
	planKey       = settings.Prefix + "nodebalancer-type"
	portKey       = settings.Prefix + "port-"
)

func (a *account) Intent(o metav1.Object) cloud.Intent {
	svc, ok := cloud.DefaultBalanced(o)
	if !ok {
		return cloud.Intent{Unclaimed: whyUnclaimed(svc)}
	}
	allowed, denied := settings.ACL(svc)
	intent := cloud.Intent{
		Claimed: true, Sources: inBoth(cloud.Networks(allowed), cloud.Networks(cloud.RangesOf(svc))), Denied: cloud.Networks(denied),
	}
	if len(allowed)+len(denied) > 0 {
		intent.SourcesIn = aclKey
	}
	if !a.legacy {
		intent.Advise(cloud.UseBalancer,
			"set "+settings.Prefix+`hostname-only-ingress to "true", and call the Service by that hostname.`)
	}
	intent.Advise(cloud.ChangeIdleTimeout,
		"send something more often: a NodeBalancer's idle timeout cannot be set. "+
			"Linode does not document it either, so lbsim's figure is an assumption.")
	for _, topic := range []cloud.Topic{cloud.SpeakGRPC, cloud.PassWebSockets} {
		intent.Advise(topic,
			"give the port the protocol tcp, in linode-loadbalancer-default-protocol or in its own annotation, and end TLS in the pods.")
	}
	intent.ProbePathKey = settings.Prefix + "check-path"
	intent.Advise(cloud.ChangeProbePath,
		"set "+settings.Prefix+"check-path to a path that the application answers with 2xx or 3xx.")
	intent.ConnectsFrom = [][]netip.Prefix{{fake.ProxyRange()}}
	intent.Preserved, _ = strconv.ParseBool(svc.Annotations[settings.Prefix+"preserve"])
	intent.Advise(cloud.EnforceSources, a.sourcesFix(svc, intent.Sources), a.sourcesEdits(svc, intent.Sources)...)
	if path := svc.Annotations[settings.Prefix+"check-path"]; path != "" {
		intent.ProbePaths = []string{path}
	}
	intent.Private, _ = privacy(svc)
	intent.Advise(cloud.MakePrivate,
		"a NodeBalancer outside a VPC is always public: use type ClusterIP or NodePort, or keep clients out with "+aclKey+".")
	return intent
}

// privacy reads an annotation that Linode does not have, and that people write by analogy with other clouds.
func privacy(o metav1.Object) (private string, stated bool) {
	internal, err := strconv.ParseBool(o.GetAnnotations()[settings.Prefix+"internal"])
	if internal {
		return settings.Prefix + `internal: "true"`, true
	}
	return "", err == nil
}

func allowedByACL(o metav1.Object) (ranges []string, key string) {
	if svc, ok := o.(*corev1.Service); ok {
		ranges, _ = settings.ACL(svc)
	}
	return ranges, aclKey
}

func whyUnclaimed(svc *corev1.Service) finding.Finding {
	if svc == nil || svc.Spec.LoadBalancerClass == nil {
		return finding.Finding{}
	}
	class := *svc.Spec.LoadBalancerClass
	if name := strings.ToLower(class); !strings.Contains(name, "linode") && !strings.Contains(name, "nodebalancer") {
		return finding.Finding{}
	}
	return finding.Finding{
		Severity: finding.Error, Code: finding.NoController, Field: []string{"spec", "loadBalancerClass"},
		Message: fmt.Sprintf("Linode's controller takes only Services without a loadBalancerClass, and this one has %q.", class),
		Fix:     "remove spec.loadBalancerClass, which means creating the Service again.",
	}
}

// inBoth returns the clients that both the ACL and the source ranges admit. Where they share none, the ACL decides.
func inBoth(acl, ranges []netip.Prefix) []netip.Prefix {
	if len(acl) == 0 {
		return ranges
	}
	var both []netip.Prefix
	for _, x := range acl {
		for _, y := range ranges {
			switch {
			case !x.Overlaps(y):
			case x.Bits() > y.Bits():
				both = append(both, x)
			default:
				both = append(both, y)
			}
		}
	}
	if len(both) == 0 {
		return acl
	}
	return both
}

func (a *account) sourcesFix(svc *corev1.Service, sources []netip.Prefix) string {
	if len(sources) == 0 {
		return ""
	}
	if a.legacy {
		return "attach a Cloud Firewall to the NodeBalancer by hand, or upgrade the controller and set " + aclKey + "."
	}
	if id, set := svc.Annotations[firewallIDKey]; set {
		return fmt.Sprintf("put the ranges in the rules of Cloud Firewall %s, or replace %s with %s.", id, firewallIDKey, aclKey)
	}
	fix := fmt.Sprintf("set %s: '%s'.", aclKey, allowList(sources))
	if a.hasUDP(svc) {
		fix += " That covers only TCP: a UDP port must be guarded by the application."
	}
	return fix
}

// WhyUnregistered is always zero: the controller registers every node that it is given, or fails.
func (*account) WhyUnregistered(metav1.Object, *corev1.Node) cloud.Omission { return cloud.Omission{} }

func (a *account) sourcesEdits(svc *corev1.Service, sources []netip.Prefix) []finding.Edit {
	if _, hasFirewall := svc.Annotations[firewallIDKey]; len(sources) == 0 || a.legacy || hasFirewall {
		return nil
	}
	return []finding.Edit{finding.Annotate(aclKey, allowList(sources))}
}

func allowList(sources []netip.Prefix) string {
	list := map[string][]netip.Prefix{}
	for _, network := range sources {
		family := "ipv6"
		if network.Addr().Is4() {
			family = "ipv4"
		}
		list[family] = append(list[family], network)
	}
	acl, _ := json.Marshal(list) // prefixes always encode
	return fmt.Sprintf(`{"allowList":%s}`, acl)
}
