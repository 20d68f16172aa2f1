package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/cluster/envtest"
	"github.com/lbsim/lbsim/internal/conformance"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

type conformanceFlags struct {
	cloud, preset, tags, report, logs string
	source, gatewayAPI                string
	formats                           []string
	retries                           int
	patience                          time.Duration
	clusters                          clusterFlags
	options                           runner.Options

	paths, command []string
	controller     *conformance.Controller
	destinations
}

func newConformance(t *testing.T) *cobra.Command {
	var f conformanceFlags
	cmd := &cobra.Command{
		Use:   "conformance --cloud CLOUD [PATH...] [-- COMMAND...]",
		Short: "Test a load-balancer controller against a fake cloud",
		Long: "Run the built-in features against a controller: COMMAND, a preset, or else lbsim's own provider.\n" +
			"PATH picks some of them, as in portable/nodes.feature:9, or names features of your own.\n\n" +
			"COMMAND is started for each scenario, on envtest, with no environment but the fake cloud's settings,\n" +
			"KUBECONFIG and an empty HOME. In its arguments {kubeconfig}, {cloud-config} and {endpoint} are replaced.\n\n" +
			"The exit status is 0 if it conforms, 1 if not, and 2 if the call is wrong. Upstream's quirks are\n" +
			"required only of a preset and of lbsim's own provider.",
		Example: "  lbsim conformance --cloud aws\n  lbsim conformance --cloud aws --preset cloud-provider-aws --report report.yaml\n" +
			"  lbsim conformance --cloud aws portable -- ./manager --kubeconfig={kubeconfig} --cloud-config={cloud-config}",
		RunE: func(cmd *cobra.Command, args []string) error {
			f.paths = args
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				if f.paths, f.command = args[:dash], args[dash:]; len(f.command) == 0 {
					return errors.New("no command follows --")
				}
			}
			return f.run(cmd, t)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.cloud, "cloud", "", "the `cloud`: aws, azure, gce or linode")
	flags.StringVar(&f.preset, "preset", "", "the `name` of an upstream controller, for its program and flags: "+
		strings.Join(conformance.Presets(all.Clouds()), ", "))
	flags.StringVar(&f.source, "source", "", "the `folder` of the AWS Load Balancer Controller's source, for its CRDs and webhooks")
	flags.StringVar(&f.gatewayAPI, "gateway-api", "",
		"the `folder` of the Gateway API's source, for the CRDs that this controller's Gateways need")
	flags.StringVarP(&f.tags, "tags", "t", "", "run only scenarios with these `tags`; \"~@quirk\" is the core profile")
	flags.StringVar(&f.report, "report", "", "write the report to this `file`, as YAML")
	flags.StringVar(&f.logs, "logs", "", "write the controller's log of each scenario that fails to this `folder`")
	flags.StringSliceVarP(&f.formats, "format", "f", []string{"progress"},
		"`NAME[:FILE]` of the scenarios' results: pretty, progress, junit or cucumber")
	flags.IntVar(&f.retries, "retries", 0, "on the real clock, how many more `times` to run a scenario that fails, each at half the speed")
	flags.DurationVar(&f.patience, "patience", 20*time.Second, "how long the controller may be silent while it has work")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "the seed of every random choice")
	f.clusters.define(flags)
	flags.Lookup("cluster").Usage = "the `kind` of cluster, from " + clusterNames() + "; a command or a preset runs on envtest"
	return cmd
}

// plan finds whatever is wrong with the call before anything starts.
func (f *conformanceFlags) plan(cmd *cobra.Command) (cluster.Definition, []suite.Job, error) {
	fail := func(err error) (cluster.Definition, []suite.Job, error) { return cluster.Definition{}, nil, err }
	if f.cloud == "" || f.cloud == "all" {
		return fail(errors.New("conformance needs one cloud, as in --cloud aws"))
	}
	if f.retries < 0 || f.patience < time.Second {
		return fail(errors.New("--retries must be at least 0, and --patience at least 1s"))
	}
	clouds, err := all.Select(f.cloud)
	if err != nil {
		return fail(err)
	}
	if f.preset != "" || f.command != nil {
		if cmd.Flags().Changed("cluster") && !slices.Equal(f.clusters.names, []string{envtest.Name}) {
			return fail(errors.New("a controller in another process runs only on --cluster envtest"))
		}
		f.clusters.names = []string{envtest.Name}
		if f.controller, err = conformance.NewController(all.Clouds(), clouds[0], f.preset, f.command, f.patience); err != nil {
			return fail(err)
		}
		if err := f.controller.ReadSource(f.source); err != nil {
			return fail(err)
		}
		if err := f.controller.ReadGatewayAPI(f.gatewayAPI); err != nil {
			return fail(err)
		}
	}
	chosen, err := f.clusters.chosen()
	if err == nil && len(chosen) > 1 {
		err = errors.New("conformance runs on one cluster at a time")
	}
	if err != nil {
		return fail(err)
	}
	f.options.Clouds, f.options.Concurrency = all.Clouds(), runtime.GOMAXPROCS(0)
	f.options.Library = steps.NewLibrary(f.options.Clouds)
	var read suite.Contents
	jobs, err := conformance.Plan(clouds[0], f.options.Library, f.paths, f.tags, &read)
	warnOfTags(cmd, f.tags, &read)
	f.protectAll(read.Files)
	if f.controller != nil {
		f.protectAll(f.controller.Command)
	}
	return chosen[0], jobs, err
}

// open finds out before the run whether its results can be written.
func (f *conformanceFlags) open(cmd *cobra.Command) (outputs, error) {
	if f.logs != "" {
		if err := f.claimFolder("logs", f.logs, ".log"); err != nil {
			return nil, err
		}
	}
	if f.report != "" {
		if err := f.claim("--report "+f.report, f.report); err != nil {
			return nil, err
		}
	}
	return openOutputs(f.formats, cmd.OutOrStdout(), &f.destinations)
}

func (f *conformanceFlags) warnOfIdle(cmd *cobra.Command) {
	f.clusters.warnOfIdle(cmd)
	if f.clusters.onlyEmbedded() {
		warnIfGiven(cmd, onVirtualTime, "speed", "retries")
	}
	if f.controller == nil {
		warnIfGiven(cmd, "it is for a controller in another process; give --preset or a command", "patience", "logs", "source", "gateway-api")
	} else {
		warnIfEmpty(cmd, "logs")
	}
	warnIfEmpty(cmd, "report", "preset")
}

func (f *conformanceFlags) run(cmd *cobra.Command, t *testing.T) (err error) {
	kind, jobs, err := f.plan(cmd)
	if err != nil {
		return err
	}
	f.warnOfIdle(cmd)
	outputs, err := f.open(cmd)
	if err != nil {
		return err
	}
	ctx, began := cmd.Context(), time.Now()
	defer func() {
		if ctx.Err() != nil {
			err = errInterrupted
		}
	}()
	stop, err := f.clusters.start(ctx, kind, cmd.ErrOrStderr(), &f.options)
	if err != nil {
		return err
	}
	f.options.OnResult = func(r *report.Result) error {
		r.Rerun = f.commandLine(cmd.Flags(), conformance.Place(r.Scenario))
		return outputs.add(r)
	}
	outcome, err := conformance.Run(ctx, t, jobs, f.options, f.controller, f.retries)
	if err := errors.Join(err, stop(), outputs.finish(outcome.Results, time.Since(began))); err != nil || ctx.Err() != nil {
		return err
	}
	result := f.describe(outcome.Report(), cmd.Flags(), kind.Name)
	if err := f.write(cmd, result, outcome.Logs); err != nil {
		return err
	}
	if !result.Conforms(f.preset != "" || f.controller == nil) {
		return exitFailed
	}
	return nil
}

func (f *conformanceFlags) describe(r conformance.Report, flags *pflag.FlagSet, kind string) conformance.Report {
	if c, ok := f.options.Cluster.(interface{ Version() string }); ok {
		kind += " " + c.Version()
	}
	r.Date, r.Reproduce = time.Now().UTC().Format(time.RFC3339), f.commandLine(flags, f.paths...)
	r.Suite = conformance.Suite{
		Version: release(), Cloud: f.cloud, Cluster: kind, Speed: f.options.Speed,
		Seed: f.options.Seed, Partial: len(f.paths) > 0 || f.tags != "",
	}
	r.Implementation = conformance.Implementation{Project: "lbsim", Version: release()}
	if c := f.controller; c != nil {
		r.Implementation = conformance.Implementation{Project: c.Name, Version: c.Version}
	}
	return r
}

// commandLine runs the scenarios under paths again, with the flags that bear on their outcome.
func (f *conformanceFlags) commandLine(flags *pflag.FlagSet, paths ...string) string {
	words := []string{"lbsim", "conformance"}
	for _, name := range []string{"cloud", "preset", "source", "gateway-api", "tags", "seed", "speed", "retries", "patience"} {
		if flags.Changed(name) {
			words = append(words, "--"+name, flags.Lookup(name).Value.String())
		}
	}
	if flags.Changed("cluster") {
		words = append(words, "--cluster", f.clusters.names[0])
	}
	if words = append(words, paths...); f.command != nil {
		words = append(append(words, "--"), f.command...)
	}
	return shellescape.QuoteCommand(words)
}

func (f *conformanceFlags) write(cmd *cobra.Command, r conformance.Report, logs map[string]string) error {
	w := cmd.OutOrStdout()
	if slices.Contains(f.formats, "junit") || slices.Contains(f.formats, "cucumber") {
		w = cmd.ErrOrStderr()
	}
	_, err := fmt.Fprint(w, "\n"+r.Summary())
	if f.report != "" {
		text, encoding := r.YAML()
		err = errors.Join(err, encoding, safefile.Write(f.report, text))
	}
	if f.logs != "" {
		for place, log := range logs {
			name := strings.NewReplacer("/", "-", ".feature:", "-").Replace(place) + ".log"
			err = errors.Join(err, safefile.Write(filepath.Join(f.logs, name), []byte(log)))
		}
	}
	return err
}
