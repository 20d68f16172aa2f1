package steps

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/world"
)

// givenSteps build the world as lbsim check does.
func givenSteps(clouds []cloud.Definition) []*Definition {
	var titles []string
	for _, c := range clouds {
		titles = append(titles, regexp.QuoteMeta(c.Title))
	}
	return []*Definition{{
		Group: TheWorld, Argument: Table,
		Usage:   "a cluster [on CLOUD] with these nodes:",
		Meaning: "Starts the world with nodes of your own naming. The columns are name and zone; zones count from 1.",
		Example: "a cluster on AWS with these nodes:",
		pattern: `a cluster(?: on (?P<cloud>(?i:` + strings.Join(titles, "|") + `)))? with these nodes:`,
		direct: func(s *Scenario, c Call) error {
			if len(c.Table) < 2 || !slices.Equal(c.Table[0], []string{"name", "zone"}) {
				reject("the table needs the heading | name | zone | and a row for each node")
			}
			zones := 1
			defer func() { s.Config.Named = nil }()
			for _, row := range c.Table[1:] {
				zone, err := strconv.Atoi(row[1])
				if err != nil || zone < 1 {
					reject("the zone of %s must be a number from 1, not %q", row[0], row[1])
				}
				s.Config.Named, zones = append(s.Config.Named, world.NamedNode{Name: row[0], Zone: zone - 1}), max(zones, zone)
			}
			_, err := s.rebuild(len(s.Config.Named), zones, false)
			return err
		},
	}, {
		Group:   TheWorld,
		Usage:   `"nodes" is|are not Ready`,
		Meaning: "The Nodes say so, and their machines and pods go on working.",
		Example: `"node-2" is not Ready`,
		pattern: `Q(nodes) (?:is|are) not [Rr]eady`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.MarkNotReady(node) }),
	}, {
		Group:   TheWorld,
		Usage:   "all pods accept whatever they are sent",
		Meaning: "As lbsim check assumes: they take TLS and a PROXY header wherever those come, and listen on every numeric targetPort.",
		Example: "all pods accept whatever they are sent",
		pattern: `all pods accept whatever they are sent`,
		run:     func(w *world.World, _ Call) error { return w.Oblige() },
	}}
}

func verdictOutcomes() []*Definition {
	return []*Definition{{
		Group:   Outcomes,
		Usage:   `the check finds no errors [or warnings] [apart from "code[:object], …"]`,
		Meaning: "The diagnosis of all the requests so far, as lbsim check makes it: a client that the manifests mean to keep out must fail.",
		Example: "the check finds no errors",
		pattern: `the check finds no errors(?P<strict> or warnings)?(?: apart from Q(codes))?`,
		run: func(w *world.World, c Call) error {
			var exemptions []diagnosis.Exemption
			for _, text := range c.names("codes") {
				exemptions = append(exemptions, must(diagnosis.ParseExemption(text)))
			}
			must(w.FinishTraffic())
			d := must(diagnosis.Verdict(w, w.Batches()))
			found := slices.DeleteFunc(d.Findings, func(f finding.Finding) bool {
				return !diagnosis.Fails(f, c.has("strict")) || slices.ContainsFunc(exemptions, func(e diagnosis.Exemption) bool { return e.Covers(f) })
			})
			if len(found) == 0 {
				return nil
			}
			return &Verdict{errors.New("the check finds " + listCodes(found)), diagnosis.Diagnosis{Findings: found, Way: d.Way}}
		},
	}}
}

// A Verdict is the error of a step that has made its own diagnosis.
type Verdict struct {
	error
	diagnosis.Diagnosis
}
