package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/check"
	checkoutput "github.com/lbsim/lbsim/internal/check/output"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

type checkFlags struct {
	clouds, ignore, from []string
	allowEmpty, noVerify bool
	refer                bool
	options              check.Options
	checkOutputs
	envFlag
	chartFlags
}

func newCheck(t *testing.T) *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check --cloud CLOUD|--env NAME|FILE PATH...",
		Short: "Provision plain manifests, send traffic, and say what is wrong",
		Long: "Provision plain manifests on a simulated cloud, send traffic to all that they expose, and say what is wrong.\n" +
			"A PATH is a file, a folder, a Helm chart, a kustomization, or - for standard input.\n\n" +
			"The exit status is 0 if there is no error, 1 if there is, and 2 if the input or the call is wrong.",
		Example: "  lbsim check --cloud aws ./chart -f prod.yaml\n  lbsim check --cloud all service.yaml\n" +
			"  lbsim check --cloud aws --from old.yaml new.yaml\n  lbsim check --cloud gce --rollout manifests/",
		RunE: func(cmd *cobra.Command, paths []string) error { return f.run(cmd, t, paths) },
	}
	f.defineShared(cmd)
	flags, o := cmd.Flags(), &f.options
	flags.BoolVar(&o.Strict, "strict", false, "exit 1 on warnings too, and on what is untested or inconclusive")
	flags.StringArrayVar(&f.from, "from", nil, "start from the manifests at this `PATH`, and apply the new ones under traffic")
	flags.BoolVar(&o.Prune, "prune", false, "with --from, delete the objects that the new manifests lack")
	flags.BoolVar(&o.Snapshot, "snapshot", false, "keep the Nodes, placement and readiness of a kubectl get -o yaml dump")
	flags.BoolVar(&o.Rollout, "rollout", false, "also roll the workloads out under traffic")
	flags.BoolVar(&o.Drain, "drain", false, "also drain nodes under traffic, until each workload has lost a pod")
	flags.BoolVar(&f.noVerify, "no-verify", false, "do not check again with each fix")
	flags.StringSliceVar(&f.formats, "format", []string{"text"},
		"`NAME[:FILE]` of a report: text, json, junit, sarif, markdown, github or patch")
	flags.StringVar(&f.artifacts, "artifacts", "", "write report.html and each cloud's packet capture to this `folder`")
	flags.StringVar(&f.feature, "emit-feature", "", "write the check as a scenario to this new `FILE`")
	flags.BoolVar(&f.refer, "refer", false, "have that scenario refer to the manifests, and not copy them")
	return cmd
}

// defineShared defines the flags that diff has too.
func (f *checkFlags) defineShared(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringSliceVar(&f.clouds, "cloud", nil, "the `clouds` to check on: aws, azure, gce, linode or all")
	f.defineEnv(cmd)
	f.defineCharts(cmd)
	flags.IntVar(&o.Nodes, "nodes", check.DefaultNodes, "how many nodes the cluster has")
	flags.IntVar(&o.Zones, "zones", check.DefaultZones, "how many zones they are in, where the cloud has zones")
	flags.StringVarP(&o.Namespace, "namespace", "n", "default", "the `namespace` of objects that name none")
	flags.StringSliceVar(&f.ignore, "ignore", nil, "accept the findings with this `CODE[:OBJECT]`")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "pass input that asks for no load balancer")
	flags.BoolVar(&o.Complete, "complete", false, "the files are everything: assume no Service that a route names")
	flags.Uint64Var(&o.Seed, "seed", 1, "the seed of every random choice")
}

func (f *checkFlags) run(cmd *cobra.Command, t *testing.T, paths []string) error {
	progress := f.startProgress(cmd, paths)
	defer progress.stop()
	objects, err := f.prepare(cmd, paths)
	if err != nil {
		return err
	}
	if f.options.Verify = !f.noVerify; f.refer {
		if f.options.Refer, err = f.references(cmd, paths); err != nil {
			return err
		}
	}
	report, err := check.Run(cmd.Context(), t, objects, f.options)
	progress.stop()
	switch {
	case cmd.Context().Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	case report.Empty() && !f.allowEmpty:
		return errNothingIn("check", len(objects))
	}
	f.warnOfIdle(cmd, objects, report)
	if err := f.write(cmd, report); err != nil {
		return err
	}
	if report.Failed() {
		return exitFailed
	}
	return nil
}

// startProgress shows none while the user may be typing manifests.
func (f *checkFlags) startProgress(cmd *cobra.Command, paths []string) *progress {
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(stdin) && slices.Contains(slices.Concat(paths, f.from), "-") {
		return nil
	}
	p := startProgress(cmd, "reading the manifests")
	f.options.Progress = p.say
	return p
}

// prepare settles the flags, reads the manifests and opens the outputs, so that a wrong call fails before a run starts.
func (f *checkFlags) prepare(cmd *cobra.Command, paths []string) ([]manifest.Object, error) {
	if err := f.settle(cmd, paths); err != nil {
		return nil, err
	}
	objects, err := f.load(cmd, paths)
	if err != nil {
		return nil, err
	}
	if err := f.settleClouds(cmd); err != nil {
		return nil, err
	}
	return objects, f.open()
}

func errNothingIn(verb string, objects int) error {
	return fmt.Errorf("nothing to %s: the input has %s, and no Service of type LoadBalancer, Ingress or route among them\n"+
		"  fix: check the chart's values and the command that renders it, or pass --allow-empty", verb, prose.Count(objects, "object"))
}

// settle turns the flags into options, and refuses those that make no sense.
func (f *checkFlags) settle(cmd *cobra.Command, paths []string) (err error) {
	o, given := &f.options, cmd.Flags().Changed
	switch {
	case len(f.clouds) == 0 && (given("cloud") || len(paths) == 0 && !given("env")):
		return errNoCloud()
	case len(paths) == 0:
		return errors.New("name the manifests to check: files, folders, or - for standard input")
	case slices.Contains(paths, "-") && slices.Contains(f.from, "-"):
		return errors.New("standard input can hold the old manifests or the new ones, not both")
	case o.Nodes < 1 || o.Nodes > world.MaxNodes:
		return fmt.Errorf("--nodes must be from 1 to the limit of %d, not %d", world.MaxNodes, o.Nodes)
	case o.Zones < 1 || given("zones") && o.Zones > o.Nodes:
		return fmt.Errorf("--zones must be from 1 to the number of nodes, %d, not %d", o.Nodes, o.Zones)
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("--namespace %q is not a namespace's name: use lower-case letters, digits and hyphens", o.Namespace)
	case o.Prune && len(f.from) == 0:
		return errors.New("--prune deletes what the old manifests have and the new ones lack: name the old ones with --from")
	case o.Snapshot && (o.Rollout || o.Drain):
		return errors.New("--snapshot pins each pod to its node, so --rollout and --drain could not replace them: leave --snapshot out")
	}
	if err := f.readEnv(cmd, &f.destinations); err != nil {
		return err
	}
	if _, err := f.cloudsFor(cmd, f.clouds); err != nil {
		return err
	}
	for _, text := range f.ignore {
		exemption, err := finding.ParseExemption(text)
		if err != nil {
			return fmt.Errorf("--ignore: %w", err)
		}
		o.Ignore = append(o.Ignore, exemption)
	}
	// A wrong name is refused before standard input is waited for.
	for _, spec := range f.formats {
		name, _, _ := strings.Cut(spec, ":")
		if _, err := checkoutput.Named(name); err != nil {
			return err
		}
	}
	o.Known, o.Artifacts = all.Clouds(), f.artifacts != ""
	o.NodesGiven, o.ZonesGiven = given("nodes"), given("zones")
	return nil
}

func errNoCloud() error {
	return fmt.Errorf("say which cloud with --cloud: %s, or all; or give an Environment with --env", strings.Join(all.Names(), ", "))
}

// settleClouds comes after the manifests are read, since the Environment may be among them.
func (f *checkFlags) settleClouds(cmd *cobra.Command) (err error) {
	o := &f.options
	if f.env != nil {
		o.Environment = f.env.Spec
	} else if len(f.clouds) == 0 {
		return errNoCloud()
	}
	if o.Clouds, err = f.cloudsFor(cmd, f.clouds); err != nil {
		return err
	}
	for _, c := range o.Clouds {
		most := world.Setup{Environment: o.Environment}.MaxZones(c)
		if o.ZonesGiven && len(o.Environment.NodePools) == 0 && c.MaxZones > 1 && o.Zones > most {
			return fmt.Errorf("--zones is %d, and the region on %s has %d", o.Zones, c.Title, most)
		}
	}
	return nil
}

// load reads the old manifests and the new, and reports the problems of both together.
func (f *checkFlags) load(cmd *cobra.Command, paths []string) ([]manifest.Object, error) {
	reader := manifest.Options{Strict: true, Namespace: f.options.Namespace, Custom: cloud.CustomKinds(f.options.Known)}
	// The new ones go first, since an Environment among them also holds for the old ones' charts.
	reader.Render = f.renderer(f.values)
	objects, err := loadManifests(cmd, reader, &f.destinations, paths)
	if errors.Is(err, errInterrupted) {
		return nil, err
	} else if err == nil {
		objects, err = f.takeEnv(objects)
	}
	if _, placed := errors.AsType[manifest.Problems](err); err != nil && !placed {
		return nil, err
	}
	if cmd.Flags().Changed("old-values") {
		reader.Render = f.renderer(f.oldValues)
	}
	from, fromErr := loadManifests(cmd, reader, &f.destinations, f.from)
	if errors.Is(fromErr, errInterrupted) {
		return nil, fromErr
	}
	if fromErr != nil || err != nil {
		before, _ := errors.AsType[manifest.Problems](fromErr)
		after, _ := errors.AsType[manifest.Problems](err)
		return nil, slices.Concat(before, after)
	}
	if !f.metChart {
		warnIfGiven(cmd, "no path is a Helm chart", chartFlagNames...)
	} else if len(f.from) == 0 {
		warnIfGiven(cmd, "there are no old manifests", "old-values")
	}
	f.options.From = withoutOwn(from)
	return objects, nil
}
