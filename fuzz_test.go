package lbsim_test

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

// sampleStep is a step's example, with a doc string or table if it takes one.
func sampleStep(d *steps.Definition) string {
	switch {
	case d.Argument == steps.DocString:
		return d.Example + "\n\"\"\"" + webService + "\"\"\""
	case d.Argument != steps.Table:
		return d.Example
	case strings.Contains(d.Example, "targets"):
		return d.Example + "\n| target | health |\n| node-1 | healthy |"
	case strings.Contains(d.Example, "listeners"):
		return d.Example + "\n| port | health check |\n| 80 | none |"
	}
	return d.Example + "\n| name | zone |\n| a | 1 |"
}

// tryStep runs text amid traffic. It may be refused, with its file and line, or fail, with a reason; lbsim itself must not.
func tryStep(t *testing.T, library *steps.Library, on cloud.Definition, text string) {
	const requests = "\nAnd an internet client sends 2 requests to service \"web\" on port 80\n"
	feature := "Feature: fuzz\nScenario: fuzz\nGiven a cluster with 3 nodes\nAnd pods \"web\" on \"node-1, " +
		"node-2\" listening on port 8080\n" +
		"And I apply \"web.yaml\"" + requests + "And " + text + requests
	files := fstest.MapFS{"fuzz.feature": {Data: []byte(feature)}, "web.yaml": {Data: []byte(webService)}}
	jobs, err := suite.Plan(suite.Selection{Paths: []string{"fuzz.feature"}, FS: files, Clouds: []cloud.Definition{on}, Library: library})
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		for _, p := range problems {
			if p.File == "" || p.Line < 1 && !strings.Contains(p.Message, "UTF-8") || p.Message == "" {
				t.Errorf("%s: a problem with no place or no message: %+v", text, p)
			}
		}
		return
	} else if err != nil && !strings.Contains(err.Error(), "no scenario is selected") {
		t.Fatalf("%s: an error with no place: %v", text, err)
	}

	// A step may rightly ask for a month, or for a million requests.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	results, err := runner.Run(ctx, t, jobs, runner.Options{Clouds: all.Clouds(), Library: library, Seed: 1, Concurrency: 1})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for _, r := range results {
		if r.Status != report.Failed {
			continue
		}
		for _, sign := range []string{"panic: ", "%!", "invalid IP", "invalid Prefix", bubble.ErrFrozen.Error()} {
			if explanation := r.Explain(); strings.Contains(explanation, sign) && !strings.Contains(text, sign) {
				t.Errorf("%s, on %s:\n%s", text, on.Title, explanation)
			}
		}
	}
}

func FuzzStepText(f *testing.F) {
	clouds := all.Clouds()
	library := steps.NewLibrary(clouds)
	for i, d := range library.Definitions {
		if d.Argument != "" || i%10 == 0 {
			f.Add(uint8(i), sampleStep(d))
		}
	}
	f.Fuzz(func(t *testing.T, on uint8, text string) { tryStep(t, library, clouds[int(on)%len(clouds)], text) })
}

// FuzzStepValue changes one quoted text or number of a step, so that the step still matches and runs.
func FuzzStepValue(f *testing.F) {
	clouds := all.Clouds()
	library := steps.NewLibrary(clouds)
	values := regexp.MustCompile(`"[^"]*"|\b\d[\d,.]*`)
	for i, text := range []string{"", " ", "a/b/c", "::1", "::/0", "0.0.0.0", "node-1, node-1", "%s", "é\x00"} {
		f.Add(uint8(i), uint8(17*i), uint8(i), text, int64(i-1))
	}
	f.Fuzz(func(t *testing.T, on, step, which uint8, text string, number int64) {
		d, c := library.Definitions[int(step)%len(library.Definitions)], clouds[int(on)%len(clouds)]
		if own, _ := all.Select(d.Cloud); d.Cloud != "" {
			c = own[0]
		}
		sample, places := sampleStep(d), values.FindAllStringIndex(d.Example, -1)
		if len(places) > 0 {
			at, value := places[int(which)%len(places)], strconv.FormatInt(number, 10)
			if sample[at[0]] == '"' {
				value = `"` + text + `"`
			}
			sample = sample[:at[0]] + value + sample[at[1]:]
		}
		tryStep(t, library, c, sample)
	})
}
