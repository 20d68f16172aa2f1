package check_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

func parse(t *testing.T, data []byte) []manifest.Object {
	t.Helper()
	objects, err := manifest.Options{Strict: true}.Parse("case.yaml", data)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// run checks a manifest. Adjust, if not nil, sets the flags.
func run(t *testing.T, data []byte, adjust func(*check.Options), clouds ...string) *check.Report {
	t.Helper()
	var err error
	options := check.Options{Known: all.Clouds(), Nodes: check.DefaultNodes, Zones: check.DefaultZones, Seed: 1}
	if options.Clouds, err = all.Select(clouds...); err != nil {
		t.Fatal(err)
	}
	if adjust != nil {
		adjust(&options)
	}
	r, err := check.Run(t.Context(), t, parse(t, data), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// directives returns the values of a case's "# key: value" lines.
func directives(data []byte, key string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^# `+key+`: (.*)$`).FindAllSubmatch(data, -1) {
		values = append(values, string(match[1]))
	}
	return values
}

// TestCases checks each manifest in testdata on the clouds that its "# cloud:" names.
// Each "# finding:" is a pattern for "severity code message fix", and together they
// must cover every error and warning. Each "# result:" is a pattern for a result's JSON.
// Unless the case has an error, every request must succeed.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	library := steps.NewLibrary(all.Clouds())
	for _, file := range files {
		t.Run(strings.TrimPrefix(file, "testdata/"), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			r := run(t, data, nil, strings.Split(directives(data, "cloud")[0], ",")...)
			for _, o := range r.Clouds {
				expectFindings(t, o, directives(data, "finding"))
				expectResults(t, o, directives(data, "result"), r.Failed())
			}
			expectSameUnderRun(t, r, library)
		})
	}
}

func expectFindings(t *testing.T, o *check.Outcome, patterns []string) {
	t.Helper()
	var texts []string
	for _, f := range o.Findings {
		text := fmt.Sprint(f.Severity, " ", f.Code, " ", f.Message, " ", f.Fix)
		texts = append(texts, text)
		expected := slices.ContainsFunc(patterns, func(p string) bool { return regexp.MustCompile(p).MatchString(text) })
		if !expected && f.Severity != finding.Note || f.File == "" || f.Line == 0 || f.Fix == "" {
			t.Errorf("%s: unexpected or incomplete: %+v", o.Cloud, f)
		}
	}
	expectEach(t, o.Cloud, patterns, texts)
}

func expectResults(t *testing.T, o *check.Outcome, patterns []string, failed bool) {
	t.Helper()
	var texts []string
	for _, r := range o.Results {
		text, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		if texts = append(texts, string(text)); !failed && r.Succeeded != 100 && (!r.Inconclusive || r.Sent > 0) {
			t.Errorf("%s: the check passes with %s", o.Cloud, text)
		}
	}
	expectEach(t, o.Cloud, patterns, texts)
}

func expectEach(t *testing.T, cloud string, patterns, texts []string) {
	t.Helper()
	for _, p := range patterns {
		if !slices.ContainsFunc(texts, regexp.MustCompile(p).MatchString) {
			t.Errorf("%s: nothing matches %s in:\n%s", cloud, p, strings.Join(texts, "\n"))
		}
	}
}

func expectSameUnderRun(t *testing.T, r *check.Report, library *steps.Library) {
	t.Helper()
	feature, err := r.Feature()
	if err != nil || bytes.Contains(feature, []byte("hunter2")) || bytes.Contains(feature, []byte("aHVudGVyMg")) {
		t.Fatalf("the scenario cannot be written, or holds a secret: %v\n%s", err, feature)
	}
	path := filepath.Join(t.TempDir(), "check.feature")
	if err := os.WriteFile(path, feature, 0o600); err != nil {
		t.Fatal(err)
	}
	jobs, err := suite.Plan(suite.Selection{Paths: []string{path}, Clouds: all.Clouds(), Library: library})
	if err != nil {
		t.Fatalf("%v\n%s", err, feature)
	}
	results, err := runner.Run(t.Context(), t, jobs, runner.Options{Clouds: all.Clouds(), Library: library, Seed: r.Seed, Concurrency: 1})
	if err != nil || len(results) != len(r.Clouds) {
		t.Fatalf("%d results: %v", len(results), err)
	}
	for i, result := range results {
		want := report.Passed
		if (&check.Report{Clouds: r.Clouds[i : i+1]}).Failed() {
			want = report.Failed
		}
		if result.Status != want || want == report.Failed && result.Failure.Step != len(result.Steps)-1 {
			t.Errorf("under run it is %s, want %s at the last step: %s %+v\n%s", result.Status, want, result.Reason, result.Failure, feature)
		}
	}
}
