package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// conclude runs the step that gives the verdict, and makes the outcome of it.
func (s *session) conclude() error {
	s.progress("reading the results")
	if s.runFor != nil {
		return s.keepAlternative()
	}
	s.noteQuotas(s.world.Config.Cloud)
	line := step{keyword: "Then", text: "the check finds no errors"}
	if s.Strict {
		line.text += " or warnings and leaves nothing untested"
	}
	if len(s.Ignore) > 0 {
		line.text += ` apart from "` + strings.Join(prose.Strings(s.Ignore), ", ") + `"`
	}
	o, alone := s.outcome, append(slices.Clone(s.outcome.script), line)
	compared, err := s.keepOutcomes()
	if err != nil {
		return err
	} else if compared {
		line.text += " across those clusters"
	}
	err = s.do(line)
	if _, o.Failed = errors.AsType[*steps.Failing](err); err != nil && !o.Failed {
		return err
	}
	v := s.scenario.Verdict
	// Other clusters stay out of the scenario unless they bear on its verdict.
	if compared && !v.DependsOnCluster {
		o.script = alone
	}
	s.takeResults()
	// A fix must not widen it, be that a fix for another cloud.
	if s.Verify && (s.proving || slices.ContainsFunc(v.Findings, isMendable) || len(s.Clouds) > 1) {
		if o.surface, err = behaviour.Survey(s.world, s.kindFor); err != nil {
			return err
		}
	}
	notes, err := s.relevantNotes()
	o.Findings, o.Path = append(v.Findings, notes...), v.Path
	o.Asked = len(o.Results)+len(v.Untested)+len(s.world.Gateways().Gateways) > 0 ||
		slices.ContainsFunc(s.world.Trials(), func(t *world.Trial) bool { return len(t.Before) > 0 })
	s.addGaps(v)
	for _, cost := range v.Costs {
		route := s.changed[slices.IndexFunc(s.changed, func(p *probeRun) bool { return p.batch.Batch == cost.Batch.Batch })].route
		o.Changes = append(o.Changes, Change{
			Cloud: o.Cloud, Change: cost.Trial.Change, Object: cost.For.String(), Port: route.Port, Rule: route.Rule,
			Sent: cost.Sent, Failed: cost.Failed(), OutageSeconds: cost.Outage().Seconds(), AddressChanged: cost.Moved,
		})
	}
	return err
}

func (s *session) addGaps(v diagnosis.Verdict) {
	o := s.outcome
	for _, gap := range v.Untested {
		source := s.source(gap.Object)
		o.Untested = append(o.Untested, Untested{o.Cloud, gap.Object.String(), gap.Reason, source.File, source.Line})
	}
	unsure, failing := map[string]bool{}, map[string]bool{}
	for _, gap := range v.Inconclusive {
		unsure[gap.Object.String()] = gap.Rules == nil
		for _, rule := range gap.Rules {
			unsure[gap.Object.String()+" "+rule] = true
		}
	}
	for _, f := range o.Findings {
		unsure[f.Object] = unsure[f.Object] || f.Code == finding.NotModelled && f.Rules == nil
		failing[f.Object] = failing[f.Object] || f.Severity == finding.Error
	}
	for i, r := range o.Results {
		o.Results[i].Inconclusive, o.Results[i].Refused = unsure[r.Object] ||
			r.Rule != nil && unsure[r.Object+" "+r.Rule.String()], !r.Provisioned && failing[r.Object]
	}
	for _, gap := range v.Open() {
		o.Open = append(o.Open, gap.Object.String())
	}
}

// relevantNotes leaves out those about front doors and Services that no checked traffic passes through.
func (s *session) relevantNotes() (notes []finding.Finding, err error) {
	doors, err := s.world.Provisions()
	matters := map[provider.Object]bool{}
	for _, door := range doors {
		for _, id := range append(door.Backends(), door.ID) {
			matters[id] = true
		}
	}
	seen := map[string]bool{}
	for _, n := range s.notes {
		id := world.ID(n.About)
		if names := s.alike[n.Message]; names != nil {
			n.Message = strings.Replace(n.Message, them, prose.List(names), 1)
		}
		idle := len(doors) == 0 || slices.Contains(frontdoor.Kinds(), id.Kind) && !matters[id]
		if key := fmt.Sprint(id, n.Message); !seen[key] && !idle {
			seen[key], notes = true, append(notes, diagnosis.Place(n.Finding, s.outcome.Cloud, n.About))
		}
	}
	finding.Exempt(notes, s.Ignore)
	return notes, err
}
