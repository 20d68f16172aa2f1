// Package kind runs worlds on a real cluster in Docker (https://kind.sigs.k8s.io):
// a real API server, and on each node a real kubelet, kube-proxy, kernel and pods.
package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/cluster/realapi"
)

type options struct {
	image, name, agent string
	nodes, clusters    int
	keep               bool
}

// Definition describes `--cluster kind`.
func Definition() cluster.Definition {
	const speed, workers = 10, 4
	return cluster.Definition{Name: "kind", Speed: speed, Flags: func(flags *pflag.FlagSet) cluster.Starter {
		var o options
		flags.StringVar(&o.image, "kind-image", "", "the node `image` of a kind cluster (default: kind's own)")
		flags.StringVar(&o.name, "kind-name", "", "the `name` of the kind cluster: one that lbsim made and kept is used again")
		flags.IntVar(&o.nodes, "kind-nodes", workers, "how many nodes a new kind cluster has; a scenario that needs more is skipped")
		flags.IntVar(&o.clusters, "kind-clusters", 1, "how many kind clusters there are, and so how many scenarios run at once")
		flags.StringVar(&o.agent, "kind-agent", "",
			"the `file` of lbsim-agent, built for Linux (default: the one beside lbsim, or else Go builds it)")
		flags.BoolVar(&o.keep, "keep", false, "leave the kind cluster running, for --kind-name")
		return func(ctx context.Context, log io.Writer) (cluster.Cluster, error) { return startPool(ctx, o, log) }
	}}
}

// A realCluster is one kind cluster, for the length of a run.
type realCluster struct {
	options
	log      io.Writer
	began    time.Time
	provider *kindcluster.Provider
	// folder holds the kubeconfig, so that kind leaves the user's alone.
	folder string
	// made is true if this run has begun to create the cluster.
	made bool

	api       *realapi.API
	echoImage string
	machines  []*machine
	// generation numbers the latest marker that kube-proxy was given.
	generation uint64
}

func (c *realCluster) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.log, "kind: %3.0fs  %s\n", time.Since(c.began).Seconds(), fmt.Sprintf(format, args...))
}

func (o options) check() error {
	const mostNodes, mostClusters, longestName = 20, 32, 40
	if o.nodes < 1 || o.nodes > mostNodes {
		return fmt.Errorf("--kind-nodes must be from 1 to %d", mostNodes)
	}
	if o.clusters < 1 || o.clusters > mostClusters {
		return fmt.Errorf("--kind-clusters must be from 1 to %d", mostClusters)
	}
	if o.name != "" && (len(o.name) > longestName || len(validation.IsDNS1123Label(o.name)) > 0) {
		return fmt.Errorf("--kind-name takes up to %d lower-case letters, digits and hyphens, not %q", longestName, o.name)
	}
	return nil
}

func start(ctx context.Context, o options, log io.Writer) (_ *realCluster, err error) {
	c := &realCluster{options: o, log: log, began: time.Now(), generation: uint64(time.Now().Unix())}
	c.provider = kindcluster.NewProvider(kindcluster.ProviderWithDocker(), kindcluster.ProviderWithLogger(progress{c}))
	architecture, err := engineArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := c.provider.ListNodes(c.name)
	if err != nil {
		return nil, explained(err)
	}
	if len(existing) == 0 {
		if err := c.haveImage(ctx); err != nil {
			return nil, err
		}
	}
	program, err := c.agentProgram(ctx, architecture)
	if err != nil {
		return nil, err
	}
	if c.folder, err = os.MkdirTemp("", "lbsim-kind-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.keep = false
			err = errors.Join(err, c.Close())
		}
	}()
	if len(existing) == 0 {
		err = c.create(ctx)
	}
	if err == nil {
		err = c.adopt(ctx, program, architecture)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the kind cluster %s: %w", c.name, explained(err))
	}
	return c, nil
}

func (c *realCluster) kubeconfigFile() string { return filepath.Join(c.folder, "kubeconfig") }

// adopt readies a cluster that kind has made, now or in an earlier run.
func (c *realCluster) adopt(ctx context.Context, program []byte, architecture string) error {
	all, err := c.provider.ListNodes(c.name)
	if err != nil {
		return err
	}
	controlPlane, workers := sortNodes(c.name, all)
	if controlPlane == nil || !c.made && shell(ctx, controlPlane, "test -e "+madeByLbsim, nil) != nil {
		return errors.New("lbsim did not make it, or it has stopped: choose another --kind-name")
	}
	kubeconfig, err := c.provider.KubeConfig(c.name, false)
	if err != nil {
		return err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return err
	}
	proxyConfig, err := insideKubeconfig(kubeconfig, controlPlane)
	if err != nil {
		return err
	}
	image, err := echoImage(program, architecture)
	if err != nil {
		return err
	}
	c.say("loading the echo image and starting the relays")
	c.echoImage, c.machines = image.name, make([]*machine, len(workers))
	err = each(workers, func(i int, node nodes.Node) (err error) {
		c.machines[i], err = startMachine(ctx, node, i+1, equipment{program, image.archive, proxyConfig})
		return err
	})
	if err != nil {
		return err
	}
	if c.api, err = realapi.Connect(ctx, config); err != nil {
		return err
	}
	if c.made {
		if err := c.takeOver(ctx, controlPlane); err != nil {
			return err
		}
	}
	version, err := c.api.Client.Discovery().ServerVersion()
	if err == nil {
		c.say("Kubernetes %s is ready, with %d nodes", version.GitVersion, len(workers))
	}
	return err
}

// Close deletes a cluster that this run made, unless it is to be kept.
func (c *realCluster) Close() error {
	var errs []error
	if stays := c.keep || !c.made; stays && c.api != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		errs = append(errs, c.clean(ctx))
		c.say("kept: use it with --kind-name %s, and end it with `kind delete cluster --name %[1]s`", c.name)
	}
	for _, m := range c.machines {
		if m != nil {
			m.close()
		}
	}
	if c.made && !c.keep {
		c.say("deleting the cluster")
		errs = append(errs, explained(c.provider.Delete(c.name, c.kubeconfigFile())))
	}
	return errors.Join(append(errs, os.RemoveAll(c.folder))...)
}

func (c *realCluster) clean(ctx context.Context) error {
	if err := each(c.machines, func(_ int, m *machine) error { return m.reset(ctx) }); err != nil {
		return err
	}
	return c.api.Clean(ctx)
}

// each calls f on every item at once, and returns the first item's error of those that have one.
func each[T any](items []T, f func(int, T) error) error {
	errs := make([]error, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { errs[i] = f(i, item) })
	}
	all.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
