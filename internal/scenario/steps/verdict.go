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
		Usage: `the check finds no errors [or warnings] [and leaves nothing untested] [apart from "code[:object], …"]`,
		Meaning: "The diagnosis of all the requests and tries so far, as lbsim check makes it: a client that the manifests mean to keep out must fail. " +
			"Untested is a front door that got no request, or whose result is inconclusive.",
		Example: "the check finds no errors",
		pattern: `the check finds no errors(?P<strict> or warnings)?(?P<whole> and leaves nothing untested)?(?: apart from Q(codes))?`,
		direct:  judgeAll,
	}}
}

func judgeAll(s *Scenario, c Call) error {
	var exemptions []finding.Exemption
	for _, text := range c.names("codes") {
		exemptions = append(exemptions, must(finding.ParseExemption(text)))
	}
	w := must(s.World())
	if err := w.FinishTraffic(); err != nil {
		return err
	}
	s.Verdict, s.unjudged = must(diagnosis.Judge(w, exemptions)), false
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
