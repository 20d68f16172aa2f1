package steps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

func diagnosisOutcomes() []*Definition {
	return []*Definition{{
		Group:   Outcomes,
		Usage:   `the diagnosis includes "code" [saying "text"]`,
		Meaning: "A finding of any severity, with the text in its message or its fix.",
		Example: `the diagnosis includes "firewall-blocks-health-check"`,
		pattern: `the diagnosis includes Q(codes)(?: saying TEXT(text))?`,
		run: func(w *world.World, c Call) error {
			findings := diagnose(w)
			for _, code := range c.codes() {
				if !slices.ContainsFunc(findings, func(f finding.Finding) bool {
					return f.Code == code && strings.Contains(f.Message+" "+f.Fix, c.text("text"))
				}) {
					return errors.New("the diagnosis has " + listCodes(findings))
				}
			}
			return nil
		},
	}, {
		Group:   Outcomes,
		Usage:   `the diagnosis does not include "code"`,
		Meaning: "At any severity.",
		Example: `the diagnosis does not include "hairpin"`,
		pattern: `the diagnosis does not include Q(codes)`,
		run: func(w *world.World, c Call) error {
			codes := c.codes()
			if found := slices.DeleteFunc(diagnose(w), func(f finding.Finding) bool { return !slices.Contains(codes, f.Code) }); len(found) > 0 {
				return errors.New("the diagnosis has " + listCodes(found))
			}
			return nil
		},
	}, {
		Group:   Outcomes,
		Usage:   `the diagnosis is clean [apart from "codes"]`,
		Meaning: "No error and no warning.",
		Example: "the diagnosis is clean",
		pattern: `the diagnosis is clean(?: apart from TEXT(codes))?`,
		run: func(w *world.World, c Call) error {
			var allowed []finding.Code
			if c.has("codes") {
				allowed = c.codes()
			}
			found := slices.DeleteFunc(diagnose(w), func(f finding.Finding) bool {
				return f.Severity == finding.Note || f.Ignored || slices.Contains(allowed, f.Code)
			})
			if len(found) > 0 {
				return errors.New("the diagnosis has " + listCodes(found))
			}
			return nil
		},
	}, {
		Group:   Outcomes,
		Usage:   "the cloud holds nothing that the cluster created",
		Meaning: "No balancer, address or rule is left behind.",
		Example: "the cloud holds nothing that the cluster created",
		pattern: `the cloud holds nothing that the cluster created`,
		run: func(w *world.World, _ Call) error {
			if left := prose.Strings(w.Cloud.Created()); len(left) > 0 {
				return errors.New("The cloud still holds:\n  " + strings.Join(left, "\n  "))
			}
			return nil
		},
	}, {
		Group:   Outcomes,
		Usage:   `the cloud still holds "text"`,
		Meaning: "Something that the cluster created has the text in its kind or name.",
		Example: `the cloud still holds "forwarding rule"`,
		pattern: `the cloud still holds Q(text)`,
		run: func(w *world.World, c Call) error {
			left := prose.Strings(w.Cloud.Created())
			switch {
			case slices.ContainsFunc(left, func(r string) bool { return strings.Contains(r, c.text("text")) }):
				return nil
			case len(left) == 0:
				return errors.New("the cloud holds nothing that the cluster created")
			}
			return errors.New("The cloud holds only:\n  " + strings.Join(left, "\n  "))
		},
	}}
}

func diagnose(w *world.World) []finding.Finding {
	return must(diagnosis.Of(w, w.RecentTraffic())).Findings
}

// codes reads "a, b", and also "a", "b" and "c".
func (c Call) codes() (codes []finding.Code) {
	for _, word := range strings.FieldsFunc(c.text("codes"), func(r rune) bool { return strings.ContainsRune(`", `, r) }) {
		if word != "and" {
			codes = append(codes, must(finding.ParseCode(word)))
		}
	}
	if len(codes) == 0 {
		reject(`name a finding, such as "no-endpoints"`)
	}
	return codes
}

func listCodes(findings []finding.Finding) string {
	var codes []string
	for _, f := range findings {
		if code := fmt.Sprintf("%q", f.Code); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	if len(codes) == 0 {
		return "no findings"
	}
	return prose.List(codes)
}
