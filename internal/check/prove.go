package check

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

const (
	// mostRuns and mostRequests bound the checks that are run again, so that a large input gets few.
	mostRuns, mostRequests = 24, 150_000
	// mostRounds is how often a fix may be added to, when mending one fault shows the next.
	mostRounds = 5
	// timingMargin is added to the least figure that lost nothing.
	timingMargin = 5 * time.Second
)

// A prover tries fixes one after another. Each that holds stays, so that those it verifies also hold together.
type prover struct {
	ctx     context.Context
	t       *testing.T
	options Options
	// first is the report on the user's own manifests, and now the state with all that has been verified.
	first *Report
	now   attempt
	runs  int
}

// An attempt is a copy of the manifests with some edits made, and the check of it.
type attempt struct {
	draft
	report *Report
	// testsLess is true if a front door that had a sure verdict has none.
	testsLess bool
}

func isMendable(f finding.Finding) bool { return isFault(f) && len(fixesOf(f)) > 0 }

// fixesOf returns what there is to try, the finding's own fix first.
func fixesOf(f finding.Finding) []finding.Fix {
	if len(f.Edits) == 0 {
		return f.Candidates
	}
	fixes := append([]finding.Fix{{Text: f.Fix, Edits: f.Edits, Timing: f.Timing}}, f.Candidates...)
	if f.Timing != nil && f.Timing.Further != nil {
		fixes = append(fixes, *f.Timing.Further)
	}
	return fixes
}

func isFault(f finding.Finding) bool { return !f.Ignored && f.Severity != finding.Note }

func newProver(ctx context.Context, t *testing.T, r *Report, objects []manifest.Object, o Options) *prover {
	o.Artifacts, o.proving = false, true
	sent := 1
	for _, outcome := range r.Clouds {
		for _, result := range outcome.Results {
			sent += max(result.Sent, requests)
		}
		for _, change := range outcome.Changes {
			sent += change.Sent
		}
	}
	return &prover{
		ctx: ctx, t: t, options: o, first: r, now: attempt{draft: newDraft(objects, o), report: r},
		runs: min(max(mostRequests/sent, 2), mostRuns),
	}
}

// faults returns pointers into the report, errors first.
func (r *Report) faults() (all []*finding.Finding) {
	for _, o := range r.Clouds {
		for i, f := range o.Findings {
			if isFault(f) {
				all = append(all, &o.Findings[i])
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *finding.Finding) int { return a.Severity.Rank() - b.Severity.Rank() })
	return all
}

func (r *Report) like(f *finding.Finding) []*finding.Finding {
	return slices.DeleteFunc(r.faults(), func(other *finding.Finding) bool { return other.Cloud != f.Cloud || other.Key() != f.Key() })
}

// find returns what a finding of the first report is in a later one, or nil if it is gone.
func (p *prover) find(f *finding.Finding, in *Report) *finding.Finding {
	left := in.like(f)
	if i := slices.IndexFunc(left, func(other *finding.Finding) bool { return other.Message == f.Message }); i >= 0 {
		return left[i]
	}
	fewer := len(left) < len(p.first.like(f))
	if i := slices.IndexFunc(left, func(other *finding.Finding) bool { return other.Line == f.Line || !fewer }); i >= 0 {
		return left[i]
	}
	return nil
}

func (p *prover) prove() error {
	open := slices.DeleteFunc(p.first.faults(), func(f *finding.Finding) bool { return !isMendable(*f) })
	if len(open) > p.runs/2 {
		if err := p.proveTogether(open); err != nil {
			return err
		}
	}
	for _, f := range open {
		present := p.find(f, p.now.report)
		for i := 0; present != nil && i < len(fixesOf(*present)) && !f.Verified; i++ {
			if err := p.proveOne(f, fixesOf(*present)[i]); err != nil {
				return err
			}
		}
	}
	p.first.Mends = p.now.mends()
	return nil
}

// proveTogether spares a run for each of many fixes.
func (p *prover) proveTogether(all []*finding.Finding) error {
	var edits []finding.Edit
	all = slices.DeleteFunc(slices.Clone(all), func(f *finding.Finding) bool {
		_, err := p.now.with(joinEdits(edits, fixesOf(*f)[0].Edits))
		if err == nil {
			edits = joinEdits(edits, fixesOf(*f)[0].Edits)
		}
		return err != nil
	})
	next, err := p.try(edits)
	if !p.cures(next, all...) {
		return err
	}
	p.now = *next
	for _, f := range all {
		fix := fixesOf(*f)[0]
		f.Fix, f.Edits, f.Verified, f.Rendered = fix.Text, fix.Edits, true, next.rendered(fix.Edits)
	}
	return nil
}

func (p *prover) proveOne(f *finding.Finding, fix finding.Fix) error {
	for range mostRounds {
		next, err := p.try(fix.Edits)
		if next == nil {
			return err
		}
		left := p.fresh(next.report)
		if again := p.find(f, next.report); again != nil {
			left = append(left, again)
		}
		if p.cures(next, f) {
			if fix.Timing != nil {
				fix, next, err = p.tighten(f, fix, next)
			}
			p.accept(f, fix, next)
			return err
		}
		if fix.Timing != nil && fix.Timing.Further != nil {
			break
		}
		known := len(fix.Edits)
		for _, other := range left {
			for _, more := range fixesOf(*other) {
				joined := joinEdits(fix.Edits, more.Edits)
				if _, err := p.now.with(joined); err == nil && len(joined) > len(fix.Edits) {
					fix.Text, fix.Edits = fix.Text+" That shows "+string(other.Code)+" next: "+more.Text, joined
					break
				}
			}
		}
		if fix.Timing = nil; len(fix.Edits) == known {
			break
		}
	}
	return nil
}

func joinEdits(edits, more []finding.Edit) []finding.Edit {
	for _, e := range more {
		if !slices.ContainsFunc(edits, func(known finding.Edit) bool { return reflect.DeepEqual(known, e) }) {
			edits = append(slices.Clip(edits), e)
		}
	}
	return edits
}

// accept keeps a fix. What else has gone with it had the same edits, or was a consequence.
func (p *prover) accept(f *finding.Finding, fix finding.Fix, next *attempt) {
	own := f.Edits
	for _, other := range p.first.faults() {
		switch {
		case other != f && (other.Verified || p.find(other, p.now.report) == nil || p.find(other, next.report) != nil):
		case other == f || own != nil && reflect.DeepEqual(other.Edits, own) && other.Follows == "" || other.Key() == f.Key():
			other.Fix, other.Edits, other.Verified, other.Rendered = fix.Text, fix.Edits, true, next.rendered(fix.Edits)
		case other.Cloud == f.Cloud && other.Severity.Rank() >= f.Severity.Rank() && f.Follows == "":
			other.Follows = f.Key()
		}
	}
	p.now = *next
}

// try checks the manifests with some more edits. It returns nil if they cannot be made, are refused or widen exposure.
func (p *prover) try(edits []finding.Edit) (*attempt, error) {
	d, err := p.now.with(edits)
	if err != nil || p.runs == 0 || len(edits) == 0 {
		return nil, nil
	}
	p.runs--
	r, err := runOnce(p.ctx, p.t, d.objects, p.options)
	if _, refused := errors.AsType[manifest.Problems](err); refused {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	next := &attempt{draft: d, report: r}
	for i, after := range r.Clouds {
		before := p.first.Clouds[i]
		untested := slices.ContainsFunc(after.Open, func(object string) bool { return !slices.Contains(before.Open, object) })
		lost := slices.ContainsFunc(before.Results, func(old Result) bool {
			return !slices.ContainsFunc(after.Results, func(now Result) bool { return now.Object == old.Object })
		})
		if next.testsLess = next.testsLess || untested || lost; after.surface.Widens(before.surface) {
			return nil, nil
		}
	}
	return next, nil
}

// cures reports whether some findings are gone in an attempt, which may be nil, with nothing new in their place.
func (p *prover) cures(next *attempt, all ...*finding.Finding) bool {
	stays := func(f *finding.Finding) bool { return p.find(f, next.report) != nil }
	return next != nil && !next.testsLess && len(p.fresh(next.report)) == 0 && !slices.ContainsFunc(all, stays)
}

// fresh returns the faults in a report that the present one lacks, or has as lesser ones.
func (p *prover) fresh(r *Report) []*finding.Finding {
	return slices.DeleteFunc(r.faults(), func(f *finding.Finding) bool {
		known := p.now.report.like(f)
		return len(known) >= len(r.like(f)) && known[0].Severity.Rank() <= f.Severity.Rank()
	})
}

// tighten looks for the least figures that lose nothing, to the second, and adds the margin.
// It keeps the fix that it is given if the runs give out.
func (p *prover) tighten(f *finding.Finding, fix finding.Fix, proven *attempt) (finding.Fix, *attempt, error) {
	var failure error
	figures := []time.Duration{fix.Timing.Linger, fix.Timing.WarmUp}
	holds := func(figures []time.Duration) *attempt {
		next, err := p.try(fix.Timing.With(figures[0], figures[1]).Edits)
		if failure = errors.Join(failure, err); !p.cures(next, f) {
			return nil
		}
		return next
	}
	var found []string
	for i, name := range []string{"a preStop sleep of %.0f seconds", "a minReadySeconds of %.0f"} {
		if figures[i] == 0 {
			continue
		}
		// The estimate has a margin of its own, so the least is most often just below it.
		bad, guess := -time.Second, max(figures[i]-3*timingMargin, 0)
		for figures[i]-bad > time.Second {
			if p.runs < 2 || failure != nil {
				return fix, proven, failure
			}
			tried := slices.Clone(figures)
			if tried[i] = guess; holds(tried) != nil {
				figures = tried
			} else {
				bad = guess
			}
			guess = ((bad + figures[i]) / 2).Truncate(time.Second)
		}
		if figures[i] > 0 {
			found = append(found, fmt.Sprintf(name, figures[i].Seconds()))
		}
	}
	for i := range figures {
		if figures[i] > 0 {
			figures[i] += timingMargin
		}
	}
	next := holds(figures)
	if next == nil {
		return fix, proven, failure
	}
	tight := fix.Timing.With(figures[0], figures[1])
	if found != nil {
		tight.Text += fmt.Sprintf(" The least that lost nothing was %s; the fix adds a margin of %.0f seconds.",
			prose.List(found), timingMargin.Seconds())
	}
	return tight, next, nil
}
