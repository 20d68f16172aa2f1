// Package report holds the results of a run and writes them for people and for programs.
package report

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/sim"
)

// A Status is how a scenario or a step ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Result is one run of one scenario.
type Result struct {
	suite.Scenario
	Cloud string
	// Cluster is the kind of cluster, or "" for the embedded one.
	Cluster string
	Seed    uint64
	// OneOfSeeds is true if the run tries the scenario on other seeds too.
	OneOfSeeds bool
	Status     Status
	// Outcomes has one for each step.
	Outcomes []Outcome
	// Reason says why it was skipped.
	Reason string
	// Failure is set if it failed.
	Failure *Failure
	// Unmodelled holds the not-modelled findings of a scenario that passed.
	Unmodelled []finding.Finding
	// Rerun, if not empty, is the command that runs it again where lbsim run would not.
	Rerun string
	// Capture is the name of its pcapng file among the artifacts, if it has one.
	Capture string
	// Recording is what the HTML report shows of its world. It is nil unless artifacts were asked for.
	Recording *recording.Recording
}

// An Outcome is how a step ended, and the real time that it took.
type Outcome struct {
	Status Status
	Took   time.Duration
}

// A Failure is what a failed step saw, and why.
type Failure struct {
	// Step is the index of the step.
	Step     int
	Seen     string
	Findings []finding.Finding
	// Path is that of one packet that shows it, or nil.
	Path *sim.Trace
}

// Took is the real time of all the steps.
func (r *Result) Took() time.Duration {
	var total time.Duration
	for _, o := range r.Outcomes {
		total += o.Took
	}
	return total
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./][\w@%+=:,./-]*$`)

// Replay is the command that runs the scenario again, just so.
func (r *Result) Replay() string {
	if r.Rerun != "" {
		return r.Rerun
	}
	place := fmt.Sprintf("%s:%d", r.File, r.Line)
	if strings.HasPrefix(place, "-") {
		place = "./" + place
	}
	if !plainWord.MatchString(place) {
		place = "'" + strings.ReplaceAll(place, "'", `'\''`) + "'"
	}
	if r.Cluster != "" {
		place += " --cluster " + r.Cluster
	}
	return fmt.Sprintf("lbsim run %s --cloud %s --seed %d", place, r.Cloud, r.Seed)
}

// Title tells the result from the others of its scenario.
func (r *Result) Title() string {
	where := strings.TrimSuffix(r.Cloud+", "+r.Cluster, ", ")
	if r.OneOfSeeds {
		where += fmt.Sprintf(", seed %d", r.Seed)
	}
	return fmt.Sprintf("%s [%s]", r.Name, where)
}

// A Tally counts results by status.
type Tally map[Status]int

// Count tallies results.
func Count(results []*Result) Tally {
	tally := Tally{}
	for _, r := range results {
		tally[r.Status]++
	}
	return tally
}
