package linode

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
)

func (a *account) hasUDP(svc *corev1.Service) bool {
	return slices.ContainsFunc(settings.Ports(svc, a.legacy), func(p settings.Port) bool { return p.Protocol == "udp" })
}

func (a *account) Review(o metav1.Object, _ []runtime.Object) []finding.Finding {
	svc, ok := cloud.DefaultBalanced(o)
	if !ok {
		return nil
	}
	findings := a.reviewSpec(svc)
	if a.legacy {
		return findings
	}
	ports := settings.Ports(svc, false)
	for _, key := range slices.Sorted(maps.Keys(svc.Annotations)) {
		if strings.HasPrefix(key, portKey) {
			findings = append(findings, reviewPortAnnotation(key, svc.Annotations[key], ports)...)
		}
	}
	for i, port := range ports {
		if (svc.Spec.Ports[i].Protocol == corev1.ProtocolUDP) != (port.Protocol == "udp") &&
			slices.Contains([]string{"tcp", "udp", "http", "https"}, port.Protocol) {
			findings = append(findings, finding.Warn(finding.AnnotationIgnored, []string{"spec", "ports"},
				fmt.Sprintf("An annotation makes port %d %s on the NodeBalancer, so its own protocol, %s, is ignored there.",
					port.Number, port.Protocol, svc.Spec.Ports[i].Protocol),
				fmt.Sprintf(`set %s%d: '{"protocol": %q}'.`, portKey, port.Number, strings.ToLower(string(svc.Spec.Ports[i].Protocol)))))
		}
	}
	return append(findings, a.reviewUnmodelled(svc)...)
}

// reviewSpec reports the fields of a Service that no version of the controller reads.
func (a *account) reviewSpec(svc *corev1.Service) []finding.Finding {
	var findings []finding.Finding
	if ip := svc.Spec.LoadBalancerIP; ip != "" && ip != svc.Annotations[reservedKey] {
		findings = append(findings, finding.Warn(finding.AnnotationIgnored, []string{"spec", "loadBalancerIP"},
			"Linode's controller does not read spec.loadBalancerIP, so the NodeBalancer gets another address.",
			fmt.Sprintf("reserve the address, and set %s: %q before the Service is created.", reservedKey, ip)))
	}
	if svc.Spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		findings = append(findings, finding.Finding{
			Severity: finding.Note, Code: finding.AnnotationIgnored, Field: []string{"spec", "sessionAffinity"},
			Message: "The NodeBalancer does not act on sessionAffinity. Each node keeps its own affinity, and takes all clients for one, " +
				"because they arrive from the NodeBalancer's address.",
			Fix: "to hold a client to one node, set " + settings.Prefix + "default-algorithm to source.",
		})
	}
	return findings
}

func reviewPortAnnotation(key, value string, ports []settings.Port) []finding.Finding {
	ignored := func(message, fix string) finding.Finding {
		return finding.Warn(finding.AnnotationIgnored, finding.AnnotationField(key), message, fix)
	}
	at := slices.IndexFunc(ports, func(p settings.Port) bool { return key == portKey+strconv.Itoa(int(p.Number)) })
	if at < 0 {
		return []finding.Finding{ignored(key+" is not read: the Service has no such port.",
			"end the key with the number in spec.ports[].port, not with a name or a targetPort.")}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(value), &fields) != nil {
		return nil // the controller refuses it
	}
	known := []string{"protocol", "tls-secret-name", "proxy-protocol", "algorithm", "stickiness", "udp-check-port"}
	var findings []finding.Finding
	port := ports[at]
	for _, written := range slices.Sorted(maps.Keys(fields)) {
		unread := fmt.Sprintf("%q in %s is not read, because the port's protocol is %s.", written, key, port.Protocol)
		switch name := strings.ToLower(written); {
		case !slices.Contains(known, name):
			findings = append(findings, finding.Warn(finding.AnnotationUnknown, finding.AnnotationField(key),
				fmt.Sprintf("%s has the key %q, which the controller passes over.", key, written), "use one of "+strings.Join(known, ", ")+"."))
		case name == "tls-secret-name" && port.Secret != "" && (port.Protocol == "tcp" || port.Protocol == "http"):
			findings = append(findings, ignored(unread, `add "protocol": "https" beside it.`))
		case name == "stickiness" && port.Protocol == "tcp":
			findings = append(findings, ignored(unread, `add "protocol": "http", or use "algorithm": "source".`))
		case name == "udp-check-port" && port.Protocol != "udp":
			findings = append(findings, ignored(unread, "remove the key."))
		}
	}
	return findings
}

// reviewUnmodelled reports what the real cloud may treat otherwise than the fake does.
func (a *account) reviewUnmodelled(svc *corev1.Service) []finding.Finding {
	var findings []finding.Finding
	premium := settings.PlanOf(svc, a.ccm.DefaultType) != "common"
	_, adopted := svc.Annotations[balancerIDKey]
	switch {
	case premium && environment.On(a.ccm.VPC):
		findings = append(findings, finding.Finding{
			Severity: finding.Note, Code: finding.NotModelled, Field: finding.AnnotationField(planKey),
			Message: "A premium NodeBalancer connects from a range of the VPC. lbsim's connects from 192.168.255.0/24.",
			Fix:     "check that the nodes' firewall and the application's trusted proxies cover the real range.",
		})
	case environment.On(a.ccm.TypeLimits):
		// The API refuses what the type cannot do.
	case premium:
		findings = append(findings, finding.Finding{
			Severity: finding.Note, Code: finding.NotModelled, Field: finding.AnnotationField(planKey),
			Message: "Linode documents that a premium NodeBalancer reaches its backends through a VPC or over IPv6. " +
				"lbsim uses the private network.",
			Fix: "check that the real cluster is in a VPC, or set " + settings.Prefix + "enable-ipv6-backends.",
		})
	case a.hasUDP(svc) && !adopted:
		findings = append(findings, finding.Warn(finding.NotModelled, []string{"spec", "ports"},
			"Since September 2026 a common NodeBalancer has no UDP. This cluster accepts it, as the API did in August 2025; "+
				"the preset lke does not.",
			udpFix))
	}
	for _, feature := range []struct{ key, message string }{
		{settings.Prefix + "enable-ipv6-ingress",
			"The status holds the NodeBalancer's IPv6 address, but lbsim sends traffic only to its IPv4 address."},
		{settings.Prefix + "enable-ipv6-backends", "The nodes are registered by their IPv6 addresses, but lbsim reaches them over IPv4."},
	} {
		if on, _ := strconv.ParseBool(svc.Annotations[feature.key]); on {
			findings = append(findings, finding.Warn(finding.NotModelled, finding.AnnotationField(feature.key), feature.message,
				"test IPv6 on a real cluster."))
		}
	}
	return findings
}

const udpFix = "set " + planKey + " to premium before the Service is created, in a cluster that has a VPC; without one, use a NodePort."
