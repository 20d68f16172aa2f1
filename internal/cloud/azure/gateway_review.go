package azure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// A gatewayReview collects what the controller does with an Ingress that its author is unlikely to expect.
type gatewayReview struct {
	*networkingv1.Ingress
	flags    agic.Flags
	findings []finding.Finding
}

func (r *gatewayReview) say(severity finding.Severity, code finding.Code, field []string, message, fix string, edits ...finding.Edit) {
	r.findings = append(r.findings, finding.Finding{Severity: severity, Code: code, Field: field, Message: message, Fix: fix, Edits: edits})
}

func (a *account) reviewIngress(ing *networkingv1.Ingress, all []runtime.Object) []finding.Finding {
	r := &gatewayReview{Ingress: ing, flags: a.flags()}
	r.reviewDefaultBackend(all)
	r.reviewTLS()
	r.reviewPaths()
	if strings.EqualFold(agic.BackendProtocol.Get(ing), "https") {
		r.say(finding.Note, finding.Assumed, finding.AnnotationField(string(agic.BackendProtocol)),
			"The gateway is taken to trust the pods' certificates. It answers 502 unless they are for the host, "+
				"and from a public authority or a root that it trusts.",
			fmt.Sprintf("nothing, if they are. Otherwise set %s and %s.", agic.Roots, agic.BackendHost.Short()))
	}
	return r.findings
}

func (r *gatewayReview) reviewDefaultBackend(all []runtime.Object) {
	field := []string{"spec", "defaultBackend"}
	if r.Spec.DefaultBackend == nil || r.Spec.DefaultBackend.Service == nil {
		return
	}
	if len(r.Spec.Rules) > 0 {
		if !slices.ContainsFunc(r.Spec.Rules, func(rule networkingv1.IngressRule) bool { return leavesPaths(r.Ingress, rule.Host) }) {
			r.say(finding.Note, finding.AnnotationIgnored, field,
				"The default backend gets no requests. This controller uses it only for the paths that the rules leave on their own hosts.",
				"nothing, or add a rule without a host for the requests to other hosts.")
		}
		return
	}
	const fix = "write it as a rule without a host, for the path /."
	b := r.Spec.DefaultBackend.Service
	for _, o := range all {
		svc, ok := o.(*corev1.Service)
		if !ok || svc.Namespace != r.Namespace || svc.Name != b.Name {
			continue
		}
		for _, p := range agic.ServicePorts(svc, agic.PortText(b)) {
			if target := p.TargetPort.IntVal; target != 0 && target != 80 {
				r.say(finding.Warning, finding.AnnotationIgnored, field,
					fmt.Sprintf("For an Ingress without rules the controller uses its default settings, which call the pods on port 80 and not on %d.",
						target), fix)
				return
			}
		}
	}
	if len(r.Spec.TLS) > 0 || hasGatewayAnnotation(r.Ingress) {
		r.say(finding.Warning, finding.AnnotationIgnored, field,
			"For an Ingress without rules the controller reads neither spec.tls nor its annotations.", fix)
	}
}

func (r *gatewayReview) reviewTLS() {
	var secure []string
	for i, rule := range r.Spec.Rules {
		switch listeners := r.flags.Listeners(r.Ingress, rule.Host, anySecret); {
		case rule.HTTP == nil || len(listeners) > 1:
		case listeners[0].Certificate != "":
			secure = append(secure, rule.Host)
		case agic.SecretFor(r.Ingress, rule.Host, anySecret) != "" || agic.Certificate.Get(r.Ingress) != "":
			r.say(finding.Error, finding.TLSMismatch, finding.AnnotationField(string(agic.FrontendPort)),
				"With "+agic.Redirect.Short()+", HTTP and HTTPS both get this port, and the controller keeps only the plain HTTP listener.",
				"remove one of the two annotations.")
			return
		default:
			r.reviewPlainHost(i, rule.Host)
		}
	}
	if len(secure) > 0 && agic.FrontendPort.Get(r.Ingress) == "" {
		r.say(finding.Note, finding.NoListener, []string{"spec", "tls"},
			"A certificate takes the HTTP listener away, so port 80 does not serve these rules.",
			fmt.Sprintf(`nothing, or set %s to "true" to redirect HTTP to HTTPS.`, agic.Redirect))
	}
}

// reviewPlainHost reports a rule that gets no HTTPS although spec.tls seems to be meant for it.
func (r *gatewayReview) reviewPlainHost(index int, host string) {
	_, parent, _ := strings.Cut(host, ".")
	for i, tls := range r.Spec.TLS {
		field := []string{"spec", "tls", strconv.Itoa(i)}
		ruled := func(name string) bool {
			return slices.ContainsFunc(r.Spec.Rules, func(rule networkingv1.IngressRule) bool { return rule.Host == name })
		}
		switch {
		case tls.SecretName == "" && (len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, host)):
			r.say(finding.Error, finding.TLSMismatch, field,
				"The gateway has no default certificate, so an entry of spec.tls without a Secret gives no HTTPS.",
				fmt.Sprintf("add secretName, or name a certificate of the gateway in %s.", agic.Certificate))
		case slices.Contains(tls.Hosts, "*."+parent):
			r.say(finding.Error, finding.TLSMismatch, field,
				fmt.Sprintf("The controller compares the hosts in spec.tls as text, so *.%s does not cover %s, "+
					"which is served over plain HTTP alone.", parent, host),
				fmt.Sprintf("list %s there too, or leave the hosts out.",
					host), finding.Set(append(field, "hosts", strconv.Itoa(len(tls.Hosts))), host))
		case len(tls.Hosts) > 0 && !slices.ContainsFunc(tls.Hosts, ruled):
			r.say(finding.Warning, finding.TLSMismatch, []string{"spec", "rules", strconv.Itoa(index)},
				fmt.Sprintf("spec.tls is for %s, and no rule has that host. This rule is served over plain HTTP alone.", prose.List(tls.Hosts)),
				"give the rule and spec.tls the same host.")
		default:
			continue
		}
		return
	}
}

func (r *gatewayReview) reviewPaths() {
	noted := false
	for i, rule := range r.Spec.Rules {
		for j := 0; rule.HTTP != nil && j < len(rule.HTTP.Paths); j++ {
			path, field := rule.HTTP.Paths[j], []string{"spec", "rules", strconv.Itoa(i), "http", "paths", strconv.Itoa(j)}
			pattern := agic.Pattern(path)
			stem, wild := strings.CutSuffix(pattern, "*")
			switch {
			case agic.IsCatchAll(path):
			case strings.Contains(stem, "*") || wild && strings.HasSuffix(stem, "/."):
				r.say(finding.Error, finding.RouteShadowed, field,
					fmt.Sprintf("The gateway knows no regular expressions, and only a final * is a wildcard. It takes %s as it is written.", path.Path),
					fmt.Sprintf("write a plain path with pathType: Prefix. To strip it from requests, set %s.", agic.PathPrefix))
			case !wild && !noted && *path.PathType == networkingv1.PathTypeImplementationSpecific:
				noted = true
				r.say(finding.Note, finding.RouteShadowed, field,
					fmt.Sprintf("With pathType: ImplementationSpecific this controller matches %s exactly, and nothing under it.", path.Path),
					"nothing, or use pathType: Prefix.")
			}
		}
	}
}
