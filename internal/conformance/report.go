package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// A Report records a run in the manner of Gateway API's ConformanceReport
// (https://gateway-api.sigs.k8s.io/geps/gep-1709/).
type Report struct {
	APIVersion     string         `json:"apiVersion"`
	Kind           string         `json:"kind"`
	Date           string         `json:"date"`
	Implementation Implementation `json:"implementation"`
	Suite          Suite          `json:"suite"`
	// Fault is why the run was given up, with the end of the controller's log.
	Fault     string    `json:"fault,omitempty"`
	Profiles  []Profile `json:"profiles"`
	Reproduce string    `json:"reproduce"`
}

// Implementation is the controller that was tested.
type Implementation struct {
	Project string `json:"project"`
	Version string `json:"version"`
}

// Suite is what it was tested with.
type Suite struct {
	Version string  `json:"version"`
	Cloud   string  `json:"cloud"`
	Cluster string  `json:"cluster"`
	Speed   float64 `json:"speed,omitempty"`
	Seed    uint64  `json:"seed"`
	// Partial is true if only some of the cloud's scenarios were asked for.
	Partial bool `json:"partial,omitempty"`
}

// A Profile is the results of one set of scenarios.
type Profile struct {
	Name string `json:"name"`
	// Result is "success", "failure", or "untested" if no scenario applied.
	Result     string     `json:"result"`
	Statistics Statistics `json:"statistics"`
	Failed     []Test     `json:"failedTests,omitempty"`
	Skipped    []Skip     `json:"skippedTests,omitempty"`
	// Retried are those that passed, but not at the first attempt.
	Retried []Test `json:"passedOnRetry,omitempty"`
}

// Statistics counts scenarios. One that is skipped does not apply, or was not reached.
type Statistics struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// A Test is one scenario, and for one that failed, the step and what it saw.
type Test struct {
	Place string `json:"place"`
	Name  string `json:"name"`
	Step  string `json:"step,omitempty"`
	Seen  string `json:"seen,omitempty"`
}

// A Skip is the scenarios that were skipped for one reason.
type Skip struct {
	Reason string   `json:"reason"`
	Places []string `json:"places"`
}

// Report sums the outcome up. The caller says what was run, and when.
func (outcome Outcome) Report() Report {
	r := Report{APIVersion: "lbsim/v1", Kind: "ConformanceReport", Profiles: []Profile{outcome.profile(Core), outcome.profile(Quirks)}}
	if outcome.Fault != nil {
		r.Fault = outcome.Fault.Error()
	}
	return r
}

func (outcome Outcome) profile(name string) Profile {
	p := Profile{Name: name, Result: "untested"}
	reasons := map[string]int{}
	for _, r := range outcome.Results {
		if ProfileOf(r.Scenario) != name {
			continue
		}
		test := Test{Place: Place(r.Scenario), Name: r.Name}
		switch r.Status {
		case report.Passed:
			p.Statistics.Passed++
			if outcome.Retried[test.Place] {
				p.Retried = append(p.Retried, test)
			}
		case report.Failed:
			p.Statistics.Failed++
			test.Step, test.Seen = r.Steps[r.Failure.Step].Text, r.Failure.Seen
			p.Failed = append(p.Failed, test)
		case report.Skipped:
			p.Statistics.Skipped++
			if _, known := reasons[r.Reason]; !known {
				reasons[r.Reason], p.Skipped = len(p.Skipped), append(p.Skipped, Skip{Reason: r.Reason})
			}
			skip := &p.Skipped[reasons[r.Reason]]
			skip.Places = append(skip.Places, test.Place)
		}
	}
	if p.Statistics.Failed > 0 || name == Core && outcome.Fault != nil {
		p.Result = "failure"
	} else if p.Statistics.Passed > 0 {
		p.Result = "success"
	}
	return p
}

// Conforms reports whether some scenario passed and none failed, leaving quirks aside unless they are required.
func (r Report) Conforms(requireQuirks bool) bool {
	passed := false
	for _, p := range r.Profiles {
		if p.Result == "failure" && (p.Name == Core || requireQuirks) {
			return false
		}
		passed = passed || p.Statistics.Passed > 0
	}
	return passed
}

// YAML is the report as a file holds it.
func (r Report) YAML() ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	// Numbers stay as they are written: a seed may not fit a float.
	var content map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		return nil, err
	}
	text, err := manifest.Marshal(content)
	return []byte(text), err
}

// Summary is the report in a few lines.
func (r Report) Summary() string {
	rows := [][]string{{"PROFILE", "RESULT", "PASSED", "FAILED", "SKIPPED"}}
	var notes []string
	for _, p := range r.Profiles {
		s := p.Statistics
		rows = append(rows, []string{p.Name, p.Result, strconv.Itoa(s.Passed), strconv.Itoa(s.Failed), strconv.Itoa(s.Skipped)})
		for _, skip := range p.Skipped {
			notes = append(notes, fmt.Sprintf("%s: %d skipped: %s", p.Name, len(skip.Places), skip.Reason))
		}
		for _, test := range p.Retried {
			notes = append(notes, fmt.Sprintf("%s: %s passed only on a retry", p.Name, test.Place))
		}
	}
	for i := range notes {
		notes[i] = prose.Line(notes[i])
	}
	if r.Fault != "" {
		notes = append(notes, prose.Block("The run was given up: "+r.Fault)...)
	}
	title := fmt.Sprintf("%s %s on %s (%s cluster)", r.Implementation.Project, r.Implementation.Version, r.Suite.Cloud, r.Suite.Cluster)
	return prose.Guard(title) + "\n" + report.Indent("  ", prose.Table(rows)) + report.Indent("", notes)
}
