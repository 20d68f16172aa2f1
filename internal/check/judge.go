package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

// judge joins the diagnosis to the session's own remarks.
func (s *session) judge() error {
	d, err := diagnosis.Verdict(s.world, s.batches)
	if err != nil {
		return err
	}
	entrances, err := s.entrances()
	if err != nil {
		return err
	}
	o := s.outcome
	o.Way = d.Way
	for _, f := range d.Findings {
		f.Ignored = f.Ignored || s.exempts(f)
		o.Findings = append(o.Findings, f)
	}
	for _, e := range entrances {
		s.requireAddress(e)
	}
	s.addRemarks(entrances)
	severities := []finding.Severity{finding.Error, finding.Warning, finding.Note}
	slices.SortStableFunc(o.Findings, func(a, b finding.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})

	unmodelled, failing := map[string]bool{}, map[string]bool{}
	for _, f := range o.Findings {
		unmodelled[f.Object] = unmodelled[f.Object] || f.Code == finding.NotModelled
		failing[f.Object] = failing[f.Object] || f.Severity == finding.Error
	}
	for _, e := range entrances {
		for _, name := range e.Backends() {
			unmodelled[e.ID().String()] = unmodelled[e.ID().String()] || unmodelled[backendID(e, name).String()]
		}
	}
	for i, r := range o.Results {
		o.Results[i].Inconclusive, o.Results[i].Refused = unmodelled[r.Object], !r.Provisioned && failing[r.Object]
	}
	for _, object := range s.objects {
		o.Asked = o.Asked || diagnosis.UnmodelledAPI(object.GroupVersionKind()) != ""
	}
	s.sayVerdict()
	return nil
}

func backendID(e *entrance, name string) provider.Object {
	return provider.Object{Kind: "service", Namespace: e.ID().Namespace, Name: name}
}

func (s *session) exempts(f finding.Finding) bool {
	return slices.ContainsFunc(s.Ignore, func(e diagnosis.Exemption) bool { return e.Covers(f) })
}

// requireAddress keeps a controller that gives up without a word from passing.
func (s *session) requireAddress(e *entrance) {
	explained := func(f finding.Finding) bool { return f.Object == e.ID().String() && f.Severity == finding.Error }
	if e.provisioned || !e.intent.Claimed || slices.ContainsFunc(s.outcome.Findings, explained) {
		return
	}
	s.say(then, "%s %q has an address", e.ID().Kind, e.ID().Namespace+"/"+e.ID().Name)
	s.remark(s.source(e.ID()), finding.Error, finding.ProvisioningFailed, "The controller takes it, reports no error, and gives it no load balancer.",
		"look at the warnings about it, and at its events in the report that --artifacts writes.")
}

// addRemarks leaves out those about Services and Ingresses that no checked traffic passes through.
func (s *session) addRemarks(entrances []*entrance) {
	matters := map[provider.Object]bool{}
	for _, e := range entrances {
		matters[e.ID()] = true
		for _, name := range e.Backends() {
			matters[backendID(e, name)] = true
		}
	}
	seen := map[string]bool{}
	for _, r := range s.remarks {
		id := input.ID(r.About)
		idle := len(entrances) == 0 || (id.Kind == "service" || id.Kind == "ingress") && !matters[id]
		key := fmt.Sprint(id, r.Message)
		if !seen[key] && (r.Severity == finding.Error || r.Code == finding.LeakedResource || !idle) {
			seen[key], s.outcome.Findings = true, append(s.outcome.Findings, s.place(r))
		}
	}
}

// place makes a finding of a remark.
func (s *session) place(r input.Remark) finding.Finding {
	f := r.Finding
	f.Cloud, f.Object, f.Message = s.outcome.Cloud, input.ID(r.About).String(), prose.Sentence(f.Message)
	if f.File = r.About.File; len(f.Field) > 0 {
		f.Line = r.About.LineOf(f.Field...)
	}
	f.Line = cmp.Or(f.Line, r.About.Line)
	f.Ignored = s.exempts(f) || diagnosis.Ignores(r.About.GetAnnotations()[diagnosis.IgnoreAnnotation], f.Code)
	return f
}

func (s *session) sayVerdict() {
	text := "the check finds no errors"
	if s.Strict {
		text += " or warnings"
	}
	if len(s.Ignore) > 0 {
		text += fmt.Sprintf(" apart from %q", strings.Join(prose.Strings(s.Ignore), ", "))
	}
	s.say(then, "%s", text)
}
