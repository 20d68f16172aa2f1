package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// comparisonSteps are how lbsim check --from finds what a change alters.
func comparisonSteps() []*Definition {
	return []*Definition{{
		Group: Traffic, Argument: Table,
		Usage: "these requests are sent, and their answers kept:",
		Meaning: "A row for each, with the columns to (front doors, such as ingress/default/web) and any of port, protocol, for (host/path), " +
			"from (internet or VPC), address, range, method, header, body (bytes), delay, count and edge. Only the step below looks at them.",
		Example: "these requests are sent, and their answers kept:",
		pattern: `these requests are sent, and their answers kept:`,
		check: func(c Call) error {
			_, err := behaviour.ReadTable(c.Table)
			return cmp.Or(columnsAmong(behaviour.Columns...)(c), err)
		},
		direct: func(s *Scenario, c Call) (err error) {
			w := must(s.World())
			s.asked, s.sources, s.unmodelled = must(behaviour.ReadTable(c.Table)), w.Sources(), unmodelledIn(w)
			s.Answers, err = behaviour.Send(w, s.asked)
			return err
		},
	}, {
		Group:   Traffic,
		Usage:   "the same requests are sent again",
		Meaning: "What ends differently becomes exposure-widened, access-narrowed or behaviour-changed in the diagnosis.",
		Example: "the same requests are sent again",
		pattern: `the same requests are sent again`,
		direct: func(s *Scenario, _ Call) error {
			if s.Answers == nil {
				return errors.New("no answers have been kept: put `these requests are sent, and their answers kept:` before the change")
			}
			w := must(s.World())
			sources, still := slices.Concat(w.Sources(), s.sources), unmodelledIn(w)
			for _, d := range behaviour.Compare(s.Answers, must(behaviour.Send(w, s.asked))) {
				if r := remarkOn(d, sources); r.About.Unstructured != nil {
					w.Remark(r)
				}
			}
			for _, f := range s.unmodelled {
				i := slices.IndexFunc(sources, func(o manifest.Object) bool { return world.ID(o).String() == f.Object })
				if i >= 0 && !slices.ContainsFunc(still, func(now finding.Finding) bool { return now.Message == f.Message }) {
					gone := finding.Warn(finding.NotModelled, nil, "The change takes away something that no request can show. Before it: "+f.Message,
						"check by hand that it is not needed.")
					w.Remark(world.Remark{About: sources[i], Finding: gone})
				}
			}
			return nil
		},
	}}
}

func unmodelledIn(w *world.World) []finding.Finding {
	return slices.DeleteFunc(must(diagnosis.Of(w, nil)).Findings, func(f finding.Finding) bool { return f.Code != finding.NotModelled })
}

// remarkOn puts a difference at its front door, and at the setting responsible if that is one of the door's own.
func remarkOn(d behaviour.Difference, sources []manifest.Object) (r world.Remark) {
	r.Finding = finding.Finding{Severity: finding.Warning, Code: d.Code, Topic: string(d.Topic), Object: d.Object().String()}
	r.About = d.Source
	if i := slices.IndexFunc(sources, func(o manifest.Object) bool { return world.ID(o) == d.Object() }); i >= 0 {
		r.About = sources[i]
	}
	if d.Source.Unstructured != nil && world.ID(d.Source) == d.Object() {
		r.Field = d.Field
	}
	r.Message, r.Example = d.Cause, &finding.Example{Client: d.Client, Request: d.Request, Before: d.Before, After: d.After}
	r.Fix = fmt.Sprintf("undo that, or accept it with --ignore %s:%s.", d.Code, d.Object())
	switch {
	case d.Mended:
		r.Severity, r.Fix = finding.Note, finding.NothingToFix
	case d.Topic == behaviour.Public && d.Code == finding.ExposureWidened:
		r.Severity = finding.Error
	}
	// What else changes is most often meant to.
	if d.Code == finding.ExposureWidened || d.Topic == behaviour.Failure && !d.Mended {
		r.Edits = d.Undo
	}
	return r
}
