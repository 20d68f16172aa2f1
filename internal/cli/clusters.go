package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lbsim/lbsim/internal/cluster"
	clusters "github.com/lbsim/lbsim/internal/cluster/all"
	"github.com/lbsim/lbsim/internal/scenario/runner"
)

// clusterFlags are --cluster, --speed and the flags of each kind of cluster.
type clusterFlags struct {
	names    []string
	speed    float64
	starters map[string]cluster.Starter
	// owners gives the kind of cluster that each of their flags is for.
	owners map[string]string
}

func (f *clusterFlags) define(flags *pflag.FlagSet) {
	f.starters, f.owners = map[string]cluster.Starter{}, map[string]string{}
	for _, d := range clusters.Clusters() {
		if d.Flags != nil {
			own := pflag.NewFlagSet(d.Name, pflag.ContinueOnError)
			f.starters[d.Name] = d.Flags(own)
			own.VisitAll(func(flag *pflag.Flag) { f.owners[flag.Name] = d.Name })
			flags.AddFlagSet(own)
		}
	}
	flags.StringSliceVar(&f.names, "cluster", []string{cluster.Embedded},
		"the `kinds` of cluster, from "+clusterNames()+"; several are compared")
	flags.Float64Var(&f.speed, "speed", 0,
		"on the real clock, divide the cloud's intervals and the scenario's durations by this `factor` (default: the cluster's own)")
}

// onVirtualTime is why flags about the real clock do nothing on the embedded cluster.
const onVirtualTime = "the embedded cluster runs on virtual time"

func (f *clusterFlags) onlyEmbedded() bool {
	return !slices.ContainsFunc(f.names, func(name string) bool { return name != cluster.Embedded })
}

// warnOfIdle names the flags of kinds of cluster that were not chosen.
func (f *clusterFlags) warnOfIdle(cmd *cobra.Command) {
	for _, flag := range slices.Sorted(maps.Keys(f.owners)) {
		if owner := f.owners[flag]; !slices.Contains(f.names, owner) {
			warnIfGiven(cmd, "it is for --cluster "+owner, flag)
		}
	}
}

func clusterNames() string {
	var names []string
	for _, d := range clusters.Clusters() {
		names = append(names, d.Name)
	}
	return strings.Join(names, ", ")
}

// chosen checks the flags and returns the clusters that they name.
func (f *clusterFlags) chosen() ([]cluster.Definition, error) {
	if f.speed != 0 && !(f.speed >= 1) || math.IsInf(f.speed, 0) {
		return nil, errors.New("--speed must be a number, at least 1")
	}
	if len(f.names) == 0 {
		return nil, fmt.Errorf("--cluster names no cluster: choose from %s", clusterNames())
	}
	all := clusters.Clusters()
	var chosen []cluster.Definition
	for i, name := range f.names {
		at := slices.IndexFunc(all, func(d cluster.Definition) bool { return d.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no cluster %q: choose from %s", name, clusterNames())
		}
		if slices.Index(f.names, name) == i {
			chosen = append(chosen, all[at])
		}
	}
	return chosen, nil
}

// start starts a cluster and sets o to run on it. The caller must call stop.
func (f *clusterFlags) start(ctx context.Context, d cluster.Definition, log io.Writer, o *runner.Options) (stop func() error, err error) {
	if d.Flags == nil {
		return func() error { return nil }, nil
	}
	c, err := f.starters[d.Name](ctx, log)
	if err != nil {
		return nil, err
	}
	o.Cluster, o.ClusterName, o.Lacking, o.Speed = c, d.Name, d.Lacking, d.Speed
	if f.speed != 0 {
		o.Speed = f.speed
	}
	return c.Close, nil
}
