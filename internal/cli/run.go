package cli

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/report/html"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/support/gcpace"
	"github.com/lbsim/lbsim/internal/support/prose"
)

type runFlags struct {
	clouds, formats []string
	tags, shard     string
	seeds           int
	clusters        clusterFlags
	options         runner.Options
	envFlag
	destinations
}

func newRun(t *testing.T) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Run scenarios from .feature files or folders",
		Long: "Run scenarios from .feature files or folders, by default ./features. FILE:LINE picks one scenario.\n\n" +
			"The exit status is 0 if all passed, 1 if one failed, and 2 if the input or the call is wrong.",
		Example: "  lbsim run\n  lbsim run nlb.feature:12 --cloud aws --seed 7\n  lbsim run --format progress --format junit:report.xml",
		RunE:    func(cmd *cobra.Command, paths []string) error { return f.run(cmd, t, paths) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.clouds, "cloud", []string{"all"}, "the `clouds` to run on: aws, azure, gce, linode or all")
	f.defineEnv(cmd)
	flags.StringVarP(&f.tags, "tags", "t", "",
		"run only scenarios with these `tags`: \"@a,@b\" is either, \"@a && @b\" both, \"~@a\" not; && binds tighter")
	flags.StringSliceVarP(&f.formats, "format", "f", []string{"pretty"}, "`NAME[:FILE]` of a report: pretty, progress, junit or cucumber")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "the seed of every random choice")
	flags.IntVar(&f.seeds, "seeds", 1, "run each scenario on `N` seeds, from --seed on, and list those that fail")
	flags.StringVar(&f.shard, "shard", "1/1", "run only part `I/N` of the scenarios, such as 2/4")
	flags.IntVarP(&f.options.Concurrency, "concurrency", "c", runtime.GOMAXPROCS(0), "how many scenarios run at once")
	f.clusters.define(flags)
	flags.StringVar(&f.options.Artifacts, "artifacts", "", "write report.html and each scenario's packet capture to this `folder`")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, t *testing.T, paths []string) error {
	chosen, err := f.clusters.chosen()
	if err != nil {
		return err
	}
	jobs, err := untilInterrupted(cmd.Context(), func() ([]suite.Job, error) { return f.plan(cmd, paths) })
	if err != nil {
		return err
	}
	f.warnOfIdle(cmd)
	if err := f.claimArtifacts(f.options.Artifacts); err != nil {
		return err
	}
	outputs, err := openOutputs(f.formats, cmd.OutOrStdout(), &f.destinations)
	if err != nil {
		return err
	}
	if f.seeds > 1 {
		outputs.bySeed()
	}
	var progress *progress
	if !outputs.showDots() {
		progress = startProgress(cmd, "running "+prose.Count(len(jobs), "scenario"))
	}
	done := 0
	f.options.OnResult = func(r *report.Result) error {
		done++
		progress.say(fmt.Sprintf("%d of %d scenarios", done, len(jobs)*len(chosen)))
		return progress.erased(func() error { return outputs.add(r) })
	}
	gcpace.Pace(min(f.options.Concurrency, len(jobs)))
	runs, took, err := f.runOnEach(cmd, t, chosen, jobs)
	progress.stop()
	results := slices.Concat(runs...)
	if len(runs) > 0 {
		err = errors.Join(err, outputs.finish(results, took), f.writeHTML(cmd, results))
	}
	if err == nil && len(runs) > 1 {
		err = f.compare(cmd, chosen, runs)
	}
	switch {
	case cmd.Context().Err() != nil && (err == nil || len(runs) == 0):
		return errInterrupted
	case err != nil:
		return err
	case report.Count(results)[report.Failed] > 0:
		return exitFailed
	}
	return nil
}

func (f *runFlags) writeHTML(cmd *cobra.Command, results []*report.Result) error {
	if f.options.Artifacts == "" {
		return nil
	}
	page := html.Report{Command: "run", Seed: f.options.Seed, Interrupted: cmd.Context().Err() != nil, Entries: html.Entries(results)}
	return page.Write(f.options.Artifacts)
}

func (f *runFlags) plan(cmd *cobra.Command, paths []string) ([]suite.Job, error) {
	if err := f.readEnv(cmd, &f.destinations); err != nil {
		return nil, err
	} else if f.env != nil {
		f.options.Environment = f.env.Spec
	}
	clouds, err := f.cloudsFor(cmd, f.clouds)
	switch {
	case err != nil:
		return nil, err
	case f.options.Concurrency < 1:
		return nil, errors.New("--concurrency must be at least 1")
	case f.seeds < 1 || f.seeds > suite.MaxSeeds:
		return nil, fmt.Errorf("--seeds must be from 1 to %d; for more, run again from another --seed", suite.MaxSeeds)
	case f.options.Seed > math.MaxUint64-uint64(f.seeds-1):
		return nil, errors.New("--seeds would go past the largest seed: give a smaller --seed")
	case len(paths) == 0:
		paths = []string{"features"}
	}
	shard, err := suite.ParseShard(f.shard)
	if err != nil {
		return nil, err
	}
	f.options.Clouds = all.Clouds()
	f.options.Library = steps.NewLibrary(f.options.Clouds)
	var read suite.Contents
	jobs, err := suite.Plan(suite.Selection{Paths: paths, Tags: f.tags, Clouds: clouds, Library: f.options.Library, Contents: &read})
	warnOfTags(cmd, f.tags, &read)
	if err != nil {
		return nil, err
	}
	f.protectAll(read.Files)
	for _, c := range clouds {
		if slices.Contains(f.clouds, c.Name) && !slices.ContainsFunc(jobs, func(j suite.Job) bool { return j.Cloud.Name == c.Name }) {
			warn(cmd, fmt.Sprintf("--cloud %s has no effect: each scenario names another cloud", c.Name))
		}
	}
	return shard.Pick(jobs, f.seeds), nil
}

func (f *runFlags) warnOfIdle(cmd *cobra.Command) {
	f.clusters.warnOfIdle(cmd)
	if f.clusters.onlyEmbedded() {
		warnIfGiven(cmd, onVirtualTime, "speed")
	} else if !slices.Contains(f.clusters.names, cluster.Embedded) {
		warnIfGiven(cmd, "a real cluster runs one scenario at a time; see --envtest-servers and --kind-clusters", "concurrency")
	}
	warnIfEmpty(cmd, "artifacts")
}
