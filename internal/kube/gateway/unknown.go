package gateway

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// Unknown returns the warning for something that is not modelled, and could change what some of a route's rules do. None means all.
func (r *Route) Unknown(field []string, message string, rules ...*Rule) finding.Finding {
	f := unknown(field, message)
	for _, p := range r.Parents {
		for _, l := range p.Listeners {
			for _, e := range l.entries(r) {
				if slices.Contains(rules, e.Rule) {
					f.Rules = append(f.Rules, e.Unknown(message).Rules...)
				}
			}
		}
	}
	return f
}

// Unknown returns such a warning for one entry.
func (e Entry) Unknown(message string) finding.Finding {
	f := unknown(nil, message)
	if _, path := e.Path(); e.Route.IsHTTP() {
		f.Rules = []string{e.Host + path}
	}
	return f
}

func unknown(field []string, message string) finding.Finding {
	f := finding.Warn(finding.NotModelled, field, message, "try it on a real cluster; these results leave it out.")
	f.Explains = []finding.Code{finding.ErrorResponse, finding.RedirectLoop, finding.TLSMismatch, finding.ProtocolMismatch}
	return f
}

// harmless holds the kinds of policy and filter, of any vendor, that concern only logs, metrics, DNS records or certificates.
var harmless = []string{"Telemetry", "ObservabilityPolicy", "AccessLogPolicy",
	"TracingPolicy", "TelemetryPolicy", "DNSPolicy", "TLSPolicy"}

// unfollowed reports the filters of a rule that no packet meets.
func (r *Route) unfollowed(rule *Rule) (found []finding.Finding) {
	say := func(field []string, what string) {
		found = append(found, r.Unknown(field, fmt.Sprintf("Rule %d has %s, which lbsim does not model.", rule.Index, what), rule))
	}
	for i, f := range rule.Filters {
		field := Under(Under(rule.Field, "filters"), i)
		if ref := f.ExtensionRef; ref != nil && !rule.Followed && rule.Broken == nil && !slices.Contains(harmless, string(ref.Kind)) {
			say(field, fmt.Sprintf("the filter %s %q", ref.Kind, ref.Name))
		} else if f.Type == v1.HTTPRouteFilterExternalAuth {
			say(field, "an ExternalAuth filter")
		}
	}
	for _, b := range rule.Backends {
		for _, f := range b.Filters {
			if f.RequestHeaderModifier == nil && f.ResponseHeaderModifier == nil && f.RequestMirror == nil && f.CORS == nil && b.Fault == nil {
				say(Under(b.Field, "filters"), fmt.Sprintf("a %s filter on a backend", f.Type))
			}
		}
	}
	return found
}

// Unread reports each policy among some objects that bears on a route, and whose effect lbsim does not know.
// Those of the groups in others belong to other implementations, and have none.
func (r *Resolution) Unread(objects []*unstructured.Unstructured, others []string) []Finding {
	var all findings
	for _, u := range objects {
		kind := u.GroupVersionKind()
		own := slices.Contains(r.Groups, kind.Group)
		if Is(u) || slices.Contains(harmless, kind.Kind) || own && slices.Contains(r.Policies, kind.Kind) ||
			!own && r.Others == nil && slices.Contains(others, kind.Group) {
			continue
		}
		targets := TargetsOf(u)
		for i := 0; i < len(r.Taken) && len(targets) > 0; i++ {
			route := r.Taken[i]
			if rules := slices.DeleteFunc(slices.Clone(route.Rules),
				func(rule *Rule) bool { return !route.isUnder(targets, rule) }); len(rules) > 0 {
				name := strings.TrimPrefix(u.GetNamespace()+"/"+u.GetName(), "/")
				all.remark(route.ID, []finding.Finding{
					route.Unknown(nil, fmt.Sprintf("%s %s applies to it, and lbsim does not model that.", kind.Kind, name), rules...),
				})
			}
		}
	}
	return all
}

func (r *Route) isUnder(targets []Target, rule *Rule) bool {
	return slices.ContainsFunc(targets, func(t Target) bool {
		for _, p := range r.Parents {
			for _, l := range p.Listeners {
				named := t.SectionName == "" || t.SectionName == string(l.Name)
				if named && (t.Hits(GatewayKind, p.Gateway) || t.Kind == SetKind && t.Name == l.Owner.Name) || t.Hits(ClassKind, p.Gateway.Class) {
					return true
				}
			}
		}
		if t.Hits(r.Kind, r) && (t.SectionName == "" || rule.Name != nil && t.SectionName == string(*rule.Name)) {
			return true
		}
		return slices.ContainsFunc(rule.Backends, func(b Backend) bool { return b.Service != nil && t.Hits("Service", b.Service) })
	})
}

// Extensions returns the objects that a rule's ExtensionRefs name, if all are of one of its implementation's kinds and are the user's own.
// It marks the rule as Broken if one of that kind is missing.
func (g *Gateway) Extensions(r *Route, rule *Rule, group, kind string) (found []*unstructured.Unstructured, all bool) {
	all = true
	for i, f := range rule.Filters {
		ref := f.ExtensionRef
		if ref == nil {
			continue
		}
		u := g.Resolution.Find(group, kind, r.Namespace, string(ref.Name))
		switch {
		case string(ref.Group) != group || string(ref.Kind) != kind, u != nil && IsMade(u):
			all = false
		case u == nil:
			rule.Broken = NewFault(v1.RouteReasonBackendNotFound, Under(Under(rule.Field, "filters"), i),
				fmt.Sprintf("There is no %s %s/%s, so the rule answers 500.", kind, r.Namespace, ref.Name), "create it, or correct the name.")
		default:
			found = append(found, u)
		}
	}
	return found, all
}
