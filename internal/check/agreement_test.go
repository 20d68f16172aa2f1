package check_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

var seeds = flag.Int("seeds", 0, "check every case under every flag on so many seeds, and not under one flag on one seed")

// TestTheVerdictIsTheScenariosAndTheSameOnEverySeed changes each case from the one before it, for --from.
func TestTheVerdictIsTheScenariosAndTheSameOnEverySeed(t *testing.T) {
	files, library := caseFiles(t), steps.NewLibrary(all.Clouds())
	for i, file := range files {
		modes := []string{"--strict", "--from " + files[(i+len(files)-1)%len(files)], "--rollout",
			"--drain", "--strict --rollout --drain --from " + file}
		if *seeds == 0 {
			modes = modes[i%len(modes):][:1]
		}
		for _, mode := range modes {
			t.Run(filepath.Base(file)+" "+strings.ReplaceAll(mode, "/", " "), func(t *testing.T) {
				t.Parallel()
				var first []string
				for seed := range uint64(max(*seeds, 1)) {
					options := optionsFor(t, file, mode)
					options.Seed = seed + 1
					r, err := check.Run(t.Context(), t, load(t, file), options)
					if errors.As(err, new(manifest.Problems)) || errors.Is(err, check.ErrNoWorkloads) {
						return // it is bad input under these flags, and has no scenario
					} else if err != nil {
						t.Fatal(err)
					}
					expectSameUnderRun(t, r, library)
					if seed == 0 {
						first = verdictOf(r)
					} else if got := verdictOf(r); !slices.Equal(got, first) {
						t.Errorf("seed 1 gives %q, and seed %d %q", first, options.Seed, got)
					}
				}
			})
		}
	}
}

func verdictOf(r *check.Report) (lines []string) {
	for _, o := range r.Clouds {
		lines = append(lines, fmt.Sprint(o.Cloud, " failed: ", o.Failed))
		for _, f := range o.Findings {
			if f.Fails(r.Strict) {
				lines = append(lines, fmt.Sprint(o.Cloud, " ", f.Code, " ", f.Object))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// expectSameUnderRun requires the same verdict, at the last step, with the same findings word for word.
func expectSameUnderRun(t *testing.T, r *check.Report, library *steps.Library) {
	t.Helper()
	feature, err := r.Feature()
	if err != nil || bytes.Contains(feature, []byte("hunter2")) || bytes.Contains(feature, []byte("aHVudGVyMg")) {
		t.Fatalf("the scenario cannot be written, or holds a secret: %v\n%s", err, feature)
	}
	files := fstest.MapFS{"check.feature": {Data: feature}}
	jobs, err := suite.Plan(suite.Selection{Paths: []string{"check.feature"}, FS: files, Clouds: all.Clouds(), Library: library})
	if err != nil {
		t.Fatalf("%v\n%s", err, feature)
	}
	results, err := runner.Run(t.Context(), t, jobs, runner.Options{Clouds: all.Clouds(), Library: library, Seed: r.Seed, Concurrency: 1})
	if err != nil || len(results) != len(r.Clouds) {
		t.Fatalf("%d results: %v", len(results), err)
	}
	failing := func(findings []finding.Finding) (texts []string) {
		for _, f := range findings {
			if f.Fails(r.Strict) {
				texts = append(texts, fmt.Sprint(f.Code, " ", f.Object, " ", f.Message))
			}
		}
		return texts
	}
	for i, result := range results {
		switch o := r.Clouds[i]; {
		case !o.Failed && result.Status == report.Passed:
		case !o.Failed || result.Status != report.Failed || result.Failure.Step != len(result.Steps)-1:
			t.Errorf("the check fails: %t. Under run it is %s: %s %+v\n%s", o.Failed, result.Status, result.Reason, result.Failure, feature)
		case !slices.Equal(failing(o.Findings), failing(result.Failure.Findings)):
			t.Errorf("seed %d: the check finds\n%q\nand the scenario\n%q", r.Seed, failing(o.Findings), failing(result.Failure.Findings))
		}
	}
}
