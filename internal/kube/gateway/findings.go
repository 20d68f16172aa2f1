package gateway

import (
	"cmp"
	"fmt"
	"slices"

	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/provider"
)

// A Finding is about one of the API's objects.
type Finding struct {
	About provider.Object
	finding.Finding
}

type findings []Finding

// add gives the condition as kubectl would show it, so that it can be searched for.
func (all *findings) add(about provider.Object, severity finding.Severity, code finding.Code, condition string, f *Fault) {
	if f == nil {
		return
	} else if f.Reason == NotPermitted {
		code = finding.RefNotPermitted
	}
	*all = append(*all, Finding{about, finding.Finding{
		Severity: severity, Code: code, Field: f.Field,
		Message: fmt.Sprintf("%s Its status has %s, with the reason %s.", f.Message, condition, f.Reason),
	}.With(f.Fix)})
}

func (all *findings) remark(about provider.Object, remarks []finding.Finding) {
	for _, f := range remarks {
		*all = append(*all, Finding{about, f})
	}
}

// Findings says what its false conditions come to. A Service or a port that is missing is left to the diagnosis, which knows the
// near names.
func (r *Resolution) Findings() []Finding {
	var all findings
	for _, g := range r.Served {
		all.add(g.ID, finding.Error, finding.ProvisioningFailed, "Accepted=False", g.Refused)
		all.add(g.ID, finding.Error, finding.ProvisioningFailed, "ResolvedRefs=False", g.Unresolved)
		all.remark(g.ID, g.Remarks)
		for _, set := range g.Sets {
			all.add(set.ID, finding.Error, finding.RouteNotAttached, "Accepted=False", set.Refused)
		}
		for _, l := range g.Listeners {
			all.ofListener(l)
		}
	}
	for _, route := range r.Taken {
		all.ofRoute(route)
	}
	for _, p := range r.policies {
		if len(r.users(p)) > 0 {
			all.add(p.ID, finding.Warning, finding.AnnotationIgnored, "Accepted=False", p.Conflict)
			all.add(p.ID, finding.Error, finding.TLSMismatch, "ResolvedRefs=False", p.Unresolved)
		}
	}
	return all
}

func (all *findings) ofListener(l *Listener) {
	severity := finding.Error
	if l.Fault() == nil {
		severity = finding.Warning
	}
	all.add(l.Owner, severity, finding.ProvisioningFailed, "Conflicted=True", l.Conflict)
	all.add(l.Owner, severity, finding.ProvisioningFailed, "ResolvedRefs=False", l.Unresolved)
	if l.Unresolved == nil {
		all.add(l.Owner, severity, finding.ProvisioningFailed, "Accepted=False", l.Refused)
	}
	if c := l.Clients; c != nil && l.Fault() == nil && c.Roots == "" && !c.Optional {
		all.remark(l.Owner, []finding.Finding{{Severity: finding.Note, Code: finding.Assumed, Field: l.Field, Fix: "check that they have one.",
			Message: fmt.Sprintf("The clients of listener %q show a certificate that it trusts.", l.Name)}})
	}
}

func (all *findings) ofRoute(route *Route) {
	for _, p := range route.Parents {
		all.add(route.ID, finding.Error, finding.RouteNotAttached, "Accepted=False", p.Refused)
	}
	for _, b := range route.References() {
		// A mirror, or a backend of weight 0, has no share of the answers.
		severity := finding.Error
		if b.Weight == 0 {
			severity = finding.Warning
		}
		if b.Fault != nil && (b.Fault.Reason != string(v1.RouteReasonBackendNotFound) || b.Weight == 0) {
			all.add(route.ID, severity, finding.BackendMissing, "ResolvedRefs=False", b.Fault)
		}
	}
	for _, rule := range route.Rules {
		all.add(route.ID, finding.Error, finding.ProvisioningFailed, "ResolvedRefs=False", rule.Broken)
		all.remark(route.ID, route.unfollowed(rule))
		if route.Blocks(rule) {
			all.remark(route.ID, []finding.Finding{finding.Warn(finding.ErrorResponse, rule.Field,
				fmt.Sprintf("Rule %d has no backend and no redirect, so it answers 500.",
					rule.Index), "add backendRefs, unless it is there to block those requests.")})
		}
	}
	all.remark(route.ID, route.Remarks)
}

// Blocks reports whether a rule is probably meant to answer 500: it has nothing else to do, and another rule has.
func (r *Route) Blocks(rule *Rule) bool {
	idle := func(rule *Rule) bool {
		return len(rule.Backends) == 0 &&
			cmp.Or(rule.Filter(v1.HTTPRouteFilterRequestRedirect).Type, rule.Filter(v1.HTTPRouteFilterExtensionRef).Type) == ""
	}
	return idle(rule) && slices.ContainsFunc(r.Rules, func(other *Rule) bool { return !idle(other) })
}
