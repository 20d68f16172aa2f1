// Package cluster is the seam between a world and a Kubernetes cluster that
// lives outside the process. Such a cluster starts once for a run, serves one
// world at a time, and runs on the real clock.
package cluster

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
)

// Embedded names the cluster that each world makes for itself, in memory.
const Embedded = "embedded"

// A Definition is one choice of --cluster.
type Definition struct {
	Name string
	// Speed is the default of --speed.
	Speed float64
	// Lacks gives, for each Need that this kind of cluster cannot meet, the reason.
	Lacks map[cloud.Need]string
	// Flags defines the kind's own flags, and returns what starts a cluster by their values.
	Flags func(*pflag.FlagSet) Starter
}

// A Starter starts a cluster and writes its progress to log. If it fails, or ctx ends first, it leaves nothing behind.
type Starter func(ctx context.Context, log io.Writer) (Cluster, error)

// A Cluster is lent to one world after another.
type Cluster interface {
	// Lend removes whatever an earlier world left, Nodes included. ctx ends when the
	// new world closes. What the cluster cannot do is a [cloud.Unsupported].
	Lend(ctx context.Context, want Want) (Loan, error)
	// Close stops the cluster.
	Close() error
}

// Worlds returns how many worlds c can be lent to at once: one, unless it has a method that says more.
func Worlds(c Cluster) int {
	if pool, ok := c.(interface{ Worlds() int }); ok {
		return pool.Worlds()
	}
	return 1
}

// Want is what a world asks of a cluster.
type Want struct {
	Nodes int
	// Speed divides the durations that a scenario names. It is at least 1.
	Speed float64
	// Fail ends the scenario, from any goroutine, because the cluster has broken.
	Fail func(error)
}

// A Loan is a cluster as one world uses it.
type Loan struct {
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Kubeconfig, if not nil, lets another process use the cluster.
	Kubeconfig []byte
	// Quiet is how long nothing must happen before the world counts as settled.
	Quiet time.Duration
	// Calling, if not nil, reports whether the server has yet to answer a call from these clients.
	Calling func() bool
	// Equip, if not nil, may change how the nodes and pods are run.
	Equip func(*fleet.Config)
	// Return, if not nil, is called once the world's context has ended.
	Return func() error
}

// Lacking returns why the cluster cannot meet one of the needs that tags state, or "".
// Only the embedded cluster meets "@needs-virtual-time".
func (d Definition) Lacking(tags []string) string {
	for _, tag := range tags {
		need, ok := strings.CutPrefix(tag, "@needs-")
		switch {
		case !ok || d.Flags == nil:
		case cloud.Need(need) == cloud.VirtualTime:
			return "it needs virtual time, and " + d.Name + " runs on the real clock"
		case d.Lacks[cloud.Need(need)] != "":
			return d.Lacks[cloud.Need(need)]
		}
	}
	return ""
}
