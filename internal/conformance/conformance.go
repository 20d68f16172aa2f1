// Package conformance runs the embedded features against a controller: lbsim's
// own provider, or any program that can be pointed at a fake cloud.
package conformance

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/features"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

// The profiles.
const (
	// Core is what any correct controller must do.
	Core = "core"
	// Quirks is what the upstream controller does besides: the scenarios tagged @quirk.
	Quirks = "quirks"
)

// ProfileOf returns the profile that a scenario belongs to.
func ProfileOf(s suite.Scenario) string {
	if slices.Contains(s.Tags, "@quirk") {
		return Quirks
	}
	return Core
}

// Place names a scenario as Plan takes it.
func Place(s suite.Scenario) string { return fmt.Sprintf("%s:%d", s.File, s.Line) }

// Plan returns a cloud's scenarios: those under paths, such as "portable/nodes.feature:9", or else all.
// A path that is not built in may be one of the user's own files or folders. Contents may be nil.
func Plan(c cloud.Definition, library *steps.Library, paths []string, tags string, contents *suite.Contents) ([]suite.Job, error) {
	builtIn := suite.Selection{FS: features.FS, Tags: tags, Clouds: []cloud.Definition{c}, Library: library, Contents: contents}
	own := builtIn
	own.FS = nil
	if len(paths) == 0 {
		paths = []string{"portable", c.Name}
	}
	for _, path := range paths {
		inside := strings.TrimSuffix(strings.TrimPrefix(path, "features/"), "/")
		_, notInside := fs.Stat(features.FS, lineSuffix.ReplaceAllString(inside, ""))
		if _, notOutside := os.Stat(lineSuffix.ReplaceAllString(path, "")); notInside != nil && notOutside == nil {
			own.Paths = append(own.Paths, path)
		} else {
			builtIn.Paths = append(builtIn.Paths, inside)
		}
	}
	var jobs []suite.Job
	for _, selection := range []suite.Selection{builtIn, own} {
		if len(selection.Paths) > 0 {
			more, err := suite.Plan(selection)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, more...)
		}
	}
	return jobs, nil
}

var lineSuffix = regexp.MustCompile(`:\d+$`)

// An Outcome is how a run ended.
type Outcome struct {
	Results []*report.Result
	// Retried holds the places of the scenarios that were run more than once.
	Retried map[string]bool
	// Logs holds what an external controller wrote in each scenario that failed, by place.
	Logs map[string]string
	// Fault, if not nil, is why the run was given up: the controller never got to work.
	Fault error
}

// Run runs the jobs against c, or against lbsim's provider if c is nil. On the real
// clock a scenario that fails is run again, up to retries times, at half the speed each time.
func Run(ctx context.Context, t *testing.T, jobs []suite.Job, o runner.Options, c *Controller, retries int) (Outcome, error) {
	outcome := Outcome{Retried: map[string]bool{}, Logs: map[string]string{}}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	external := &launcher{giveUp: giveUp}
	var err error
	if c != nil {
		if jobs, err = markInapplicable(ctx, t, jobs, o, *c); err != nil {
			return outcome, err
		}
		external.Controller, o.Configure = *c, external.configure
	}
	outcome.Results, err = outcome.attempt(ctx, t, jobs, o, retries)
	for _, r := range outcome.Results {
		if r.Status == report.Failed && c != nil {
			outcome.Logs[Place(r.Scenario)] = external.logOf(r.Scenario)
		}
	}
	if fault := external.givenUp.Load(); fault != nil {
		outcome.Fault = *fault
	}
	return outcome, err
}

// attempt runs the jobs, and then those that failed. Only the last result of each goes to o.OnResult.
func (outcome Outcome) attempt(
	ctx context.Context, t *testing.T, jobs []suite.Job, o runner.Options, retries int,
) ([]*report.Result, error) {
	if retries == 0 || o.Cluster == nil {
		return runner.Run(ctx, t, jobs, o)
	}
	tell := func(r *report.Result) error {
		if o.OnResult == nil {
			return nil
		}
		return o.OnResult(r)
	}
	first := o
	first.OnResult = func(r *report.Result) error {
		if r.Status == report.Failed {
			return nil
		}
		return tell(r)
	}
	results, err := runner.Run(ctx, t, jobs, first)
	if err != nil {
		return results, err
	}
	var again []suite.Job
	var indexes []int
	for i, r := range results {
		if r.Status == report.Failed {
			again, indexes = append(again, jobs[i]), append(indexes, i)
		}
	}
	slower := o
	slower.Speed, slower.OnResult = max(1, o.Speed/2), nil
	later, err := outcome.attempt(ctx, t, again, slower, retries-1)
	for i, at := range indexes {
		// A run that has ended skips what is left, which does not undo a failure.
		if i < len(later) && later[i].Status != report.Skipped {
			results[at], outcome.Retried[Place(later[i].Scenario)] = later[i], true
		}
		if err == nil {
			err = tell(results[at])
		}
	}
	return results, err
}
