package steps

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

func verdictOutcomes() []*Definition {
	return []*Definition{{
		Group: Outcomes,
		Usage: `the check finds no errors [or warnings] [and leaves nothing untested] [apart from "code[:object], …"] [across those clusters]`,
		Meaning: "The diagnosis of all the requests and tries so far, as lbsim check makes it: " +
			"a client that the manifests mean to keep out must fail. " +
			"Untested is a front door that got no request, or whose result is inconclusive. " +
			"Across clusters it weighs the outcomes that the step below has kept, and an error on only some of them is a warning.",
		Example: "the check finds no errors",
		pattern: `the check finds no errors(?P<strict> or warnings)?(?P<whole> and leaves nothing untested)?(?: ` +
			`apart from Q(codes))?(?P<across> across those clusters)?`,
		direct: judgeAll,
	}, {
		Group:   Outcomes,
		Usage:   `that is the outcome on "a cluster", which an Environment states as "line"`,
		Meaning: "Keeps the diagnosis so far as that of one cluster that you may have. A later step must judge across those clusters.",
		Example: `that is the outcome on "EKS", which an Environment states as "preset: eks"`,
		pattern: `that is the outcome on Q(title), which an Environment states as TEXT(setting)`,
		direct: func(s *Scenario, c Call) error {
			w := must(s.World())
			if err := w.FinishTraffic(); err != nil {
				return err
			}
			s.Possibilities, s.unjudged = append(s.Possibilities, must(diagnosis.Consider(w, c.text("title"), c.text("setting")))), false
			return nil
		},
	}}
}

func judgeAll(s *Scenario, c Call) error {
	var exemptions []finding.Exemption
	for _, text := range append(c.names("codes"), s.Config.Environment.Ignore...) {
		exemptions = append(exemptions, must(finding.ParseExemption(text)))
	}
	if c.has("across") {
		if len(s.Possibilities) == 0 {
			return errors.New("no outcome has been kept: end each cluster's steps with `that is the outcome on …`")
		}
		s.Verdict, s.Possibilities = diagnosis.Compare(s.Possibilities, exemptions), nil
	} else {
		w := must(s.World())
		if err := w.FinishTraffic(); err != nil {
			return err
		}
		s.Verdict, s.unjudged = must(diagnosis.Judge(w, exemptions)), false
	}
	found := slices.DeleteFunc(slices.Clone(s.Verdict.Findings), func(f finding.Finding) bool { return !f.Fails(c.has("strict")) })
	if len(found) > 0 {
		return &Failing{errors.New("the check finds " + listCodes(found)), diagnosis.Diagnosis{Findings: found, Path: s.Verdict.Path}}
	}
	if open := s.Verdict.Open(); c.has("whole") && len(open) > 0 {
		return &Failing{error: fmt.Errorf("%s has no verdict: %s", open[0].Object, open[0].Reason)}
	}
	return nil
}

// Failing is the error of a step that has made its own diagnosis.
type Failing struct {
	error
	diagnosis.Diagnosis
}
