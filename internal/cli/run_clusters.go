package cli

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

// runOnEach starts every cluster, so that none is found wanting halfway, and runs the jobs on one after another.
func (f *runFlags) runOnEach(
	cmd *cobra.Command, t *testing.T, chosen []cluster.Definition, jobs []suite.Job,
) (runs [][]*report.Result, took time.Duration, err error) {
	options := slices.Repeat([]runner.Options{f.options}, len(chosen))
	for i, d := range chosen {
		stop, failure := f.clusters.start(cmd.Context(), d, cmd.ErrOrStderr(), &options[i])
		if failure != nil {
			return nil, 0, failure
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	began := time.Now()
	for i := 0; i < len(options) && err == nil; i++ {
		var results []*report.Result
		results, err = runner.Run(cmd.Context(), t, jobs, options[i])
		runs = append(runs, results)
	}
	return runs, time.Since(began), err
}

// compare keeps its table off a standard output that a program is to read.
func (f *runFlags) compare(cmd *cobra.Command, chosen []cluster.Definition, runs [][]*report.Result) error {
	w := cmd.OutOrStdout()
	if slices.Contains(f.formats, "junit") || slices.Contains(f.formats, "cucumber") {
		w = cmd.ErrOrStderr()
	}
	var names []string
	for _, d := range chosen {
		names = append(names, d.Name)
	}
	return report.Compare(w, names, runs)
}
