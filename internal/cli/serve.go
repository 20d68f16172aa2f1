package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/serve"
	"github.com/lbsim/lbsim/internal/serve/endpoint"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

type serveFlags struct {
	cloud    string
	files    []string
	quiet    bool
	clusters clusterFlags
	zones    int
	options  serve.Options
	envFlag
	// notes say what was assumed about the manifests.
	notes []input.Note
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve --cloud CLOUD",
		Short: "Serve a simulated cloud to real clients, with a proxy into its network",
		Long: "Serve a cloud's API, with a cluster in it, on the real clock until interrupted.\n" +
			"The environment for the cloud's clients goes to standard output, and what happens to standard error.\n" +
			"An HTTP proxy leads into the simulated network and nowhere else. All state is in memory.",
		Example: "  lbsim serve --cloud aws --speed 10 > lbsim.env\n  lbsim serve --cloud azure -f service.yaml\n" +
			"  lbsim serve --cloud aws --cluster envtest --no-controllers",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&f.cloud, "cloud", "", "the `cloud` to serve: aws, azure, gce or linode")
	f.defineEnv(cmd)
	flags.IntVar(&f.zones, "zones", 1, "how many zones the nodes are in, unless the Environment says")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:0", "the `address` of the cloud's API; port 0 is any that is free")
	flags.StringVar(&o.Proxy, "proxy", "127.0.0.1:0", "the `address` of the proxy into the simulated network")
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "apply the manifests at this `PATH`: a file, a folder, or - for standard input")
	flags.StringVar(&o.Dir, "dir", "", "write the clients' files to this `folder` (default: a temporary one)")
	flags.BoolVar(&o.NoControllers, "no-controllers", false, "leave Services and Ingresses to a controller in another process")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not log API calls and changes of health")
	flags.Uint64Var(&o.Seed, "seed", 1, "the seed of identifiers and addresses")
	f.clusters.define(flags)
	flags.Lookup("cluster").Usage = "the `kind` of cluster, from " + clusterNames()
	flags.Lookup("speed").Usage = "divide the cloud's intervals by this `factor` (default 1)"
	return cmd
}

func oneCloud(name string) (cloud.Definition, error) {
	if name == "" || strings.EqualFold(strings.TrimSpace(name), "all") || strings.Contains(name, ",") {
		return cloud.Definition{}, fmt.Errorf("name one cloud with --cloud: %s", strings.Join(all.Names(), ", "))
	}
	clouds, err := all.Select(name)
	if err != nil {
		return cloud.Definition{}, errors.New(strings.TrimSuffix(err.Error(), ", or all"))
	}
	return clouds[0], nil
}

func (f *serveFlags) run(cmd *cobra.Command) error {
	kind, err := f.settle(cmd)
	if err != nil {
		return err
	}
	var started runner.Options
	stop, err := f.clusters.start(cmd.Context(), kind, cmd.ErrOrStderr(), &started)
	if err != nil && cmd.Context().Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	f.options.Cluster, f.options.Speed = started.Cluster, f.clusters.speed
	server, err := serve.Start(f.options)
	if err != nil {
		return errors.Join(err, stop())
	}
	if os.Getenv("GOMAXPROCS") == "" {
		// The cloud and the network each do one thing at a time, and waking a second thread costs a call a quarter more CPU.
		runtime.GOMAXPROCS(1)
	}
	log := cmd.ErrOrStderr()
	if f.quiet {
		log = io.Discard
	}
	if cmd.Context().Err() != nil {
		err = errInterrupted
	} else if err = f.announce(cmd, server); err == nil {
		err = server.Run(cmd.Context(), log)
	}
	return errors.Join(err, server.Close(), stop())
}

// settle checks all that can be checked before anything starts, and returns the kind of cluster.
func (f *serveFlags) settle(cmd *cobra.Command) (kind cluster.Definition, err error) {
	o := &f.options
	if err := f.readEnv(cmd, &destinations{}); err != nil {
		return kind, err
	}
	if f.cloud != "" || f.env == nil && len(f.files) == 0 {
		if _, err = oneCloud(f.cloud); err != nil {
			return kind, err
		}
	}
	kinds, err := f.clusters.chosen()
	switch {
	case err != nil:
		return kind, err
	case len(kinds) > 1:
		return kind, errors.New("serve takes one --cluster")
	case o.NoControllers && kinds[0].Name == cluster.Embedded:
		return kind, errors.New("no other process can reach the embedded cluster: add --cluster envtest to --no-controllers")
	}
	for _, flag := range []string{"listen", "proxy"} {
		address, err := endpoint.ParseAddress(cmd.Flag(flag).Value.String())
		if err != nil {
			return kind, fmt.Errorf("--%s: %w", flag, err)
		}
		if !address.Addr().IsLoopback() {
			cmd.PrintErrf("warning: --%s is not on loopback, and lbsim lets in whoever can reach it\n", flag)
		}
	}
	f.clusters.warnOfIdle(cmd)
	for _, flag := range []string{"envtest-servers", "kind-clusters"} {
		if f.clusters.owners[flag] == kinds[0].Name {
			warnIfGiven(cmd, "serve uses one cluster", flag)
		}
	}
	warnIfEmpty(cmd, "dir")
	objects, err := loadManifests(cmd, manifest.Options{Strict: true, Namespace: "default"}, &destinations{}, f.files)
	if err != nil {
		return kind, err
	}
	if objects, err = f.takeEnv(objects); err != nil {
		return kind, err
	}
	if err := f.settleWorld(cmd); err != nil || len(f.files) == 0 {
		return kinds[0], err
	}
	in, err := input.Prepare(objects, nil, input.Options{
		Nodes: o.Setup.Nodes, Minor: o.Setup.Environment.Kubernetes.Minor, Clouds: all.Clouds(),
	})
	if err != nil {
		return kind, err
	}
	if o.Objects = in.Objects; len(o.Objects) == 0 {
		return kind, fmt.Errorf("-f gives %s, and none that bears on traffic", prose.Count(len(objects), "object"))
	}
	f.notes = in.Notes
	for _, object := range in.Objects {
		for _, replaced := range diagnosis.Replaced(object) {
			f.notes = append(f.notes, input.Note{About: object, Finding: replaced})
		}
	}
	return kinds[0], nil
}

// settleWorld picks the cloud and its nodes.
func (f *serveFlags) settleWorld(cmd *cobra.Command) (err error) {
	o := &f.options
	o.Setup = world.Setup{Nodes: environment.DefaultNodes, Zones: 1}
	if f.env == nil || f.cloud != "" {
		if o.Cloud, err = oneCloud(f.cloud); err != nil {
			return err
		}
	}
	if f.env != nil {
		if f.cloud != "" {
			err = f.env.Contradicts([]cloud.Definition{o.Cloud})
		}
		o.Cloud, o.Setup = f.env.Cloud, world.SetupOf(f.env.Cloud, f.env.Spec)
	}
	switch most := o.Setup.MaxZones(o.Cloud); {
	case err != nil || !cmd.Flags().Changed("zones"):
	case o.Setup.Named != nil:
		warnIfGiven(cmd, "the Environment has node pools", "zones")
	case f.zones < 1 || f.zones > most:
		return fmt.Errorf("--zones must be from 1 to %d here, not %d", most, f.zones)
	default:
		o.Setup.Nodes, o.Setup.Zones = max(environment.DefaultNodes, f.zones), f.zones
	}
	return err
}

// announce prints the environment in one write, so that a script that sees any of it may take the server as ready.
// "Serving" comes last, so that whoever waits for that finds the environment too.
func (f *serveFlags) announce(cmd *cobra.Command, server *serve.Server) error {
	var script strings.Builder
	for _, pair := range server.Env {
		key, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&script, "export %s='%s'\n", key, strings.ReplaceAll(value, "'", `'\''`))
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), script.String()); err != nil {
		return fmt.Errorf("printing the environment: %w", err)
	}
	for _, note := range f.notes {
		cmd.PrintErrln(prose.Line(fmt.Sprintf("%s: %s: %s", note.Code, world.ID(note.About), note.Message)))
	}
	cmd.PrintErrf("Serving %s with %s. State is in memory, and is lost at exit.\n  API    %s (any credentials)\n  proxy  %s\n",
		f.options.Cloud.Title, prose.Count(f.options.Setup.Nodes, "node"), server.API, server.Proxy)
	if len(f.files) == 0 {
		cmd.PrintErrf("  Pods %q answer HTTP on port %d of every node.\n", serve.HelloName, serve.HelloPort)
	}
	return nil
}
