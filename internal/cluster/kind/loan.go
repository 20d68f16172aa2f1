package kind

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/sim"
)

// A loan is the cluster as one world has it. It is the world's [fleet.Machines].
type loan struct {
	*realCluster
	cluster.Want
	ctx     context.Context
	config  fleet.Config
	release func()
	// working counts the goroutines that must end before the next world begins.
	working sync.WaitGroup

	mu    sync.Mutex
	nodes []*node
	// stale is true if kube-proxy may have missed a change since the wait under way, if there is one, began.
	stale, syncing bool
}

func (c *realCluster) tooSmall() error {
	return cloud.Unsupported(fmt.Sprintf("it needs more nodes than the kind cluster's %d: see --kind-nodes", len(c.machines)))
}

// lend calls release when the world has returned the cluster.
func (c *realCluster) lend(ctx context.Context, want cluster.Want, release func()) (cluster.Loan, error) {
	const quiet = 300 * time.Millisecond
	if want.Nodes > len(c.machines) {
		return cluster.Loan{}, c.tooSmall()
	}
	if err := c.clean(ctx); err != nil {
		return cluster.Loan{}, err
	}
	l := &loan{realCluster: c, Want: want, ctx: ctx, release: release}
	return cluster.Loan{
		Client: c.api.Client, Dynamic: c.api.Dynamic, Quiet: quiet, Calling: c.api.Calling, Equip: l.equip, Return: l.end,
	}, nil
}

func (l *loan) equip(config *fleet.Config) {
	config.Machines, config.Speed = l, l.Speed
	l.config = *config
}

func (l *loan) end() error {
	l.working.Wait()
	for _, m := range l.machines {
		m.node.Store(nil)
	}
	l.release()
	return nil
}

// fail passes over the errors that come of the world's own end.
func (l *loan) fail(err error) {
	if err != nil && l.ctx.Err() == nil {
		l.Fail(err)
	}
}

func (l *loan) node(name string) *node {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.nodes[slices.IndexFunc(l.nodes, func(n *node) bool { return n.name == name })]
}

// Describe implements [fleet.Machines]. The capacity is nominal, since the pods ask for nothing.
func (l *loan) Describe(obj *corev1.Node) error {
	i := slices.IndexFunc(l.machines, func(m *machine) bool { return m.name == obj.Name })
	if i < 0 {
		return l.tooSmall()
	}
	if have := podRange(l.machines[i].number).String(); obj.Spec.PodCIDR != have {
		return cloud.Unsupported(fmt.Sprintf("the pods of %s are in %s on kind", obj.Name, have))
	}
	obj.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("8Gi"),
		corev1.ResourcePods: resource.MustParse("110"),
	}
	obj.Status.Allocatable = obj.Status.Capacity
	return nil
}

// Boot implements [fleet.Machines].
func (l *loan) Boot(name string, address netip.Addr, model *sim.Node) error {
	m := l.machines[slices.IndexFunc(l.machines, func(m *machine) bool { return m.name == name })]
	n := &node{machine: m, loan: l, model: model, address: address, apps: map[string]*app{}}
	if err := m.run(l.ctx, bootScript(address)+proxyScript(name, l.config.Pods, l.Speed)); err != nil {
		return err
	}
	l.config.Network.Do(func() { model.SetRelay(n) })
	m.node.Store(n)
	l.mu.Lock()
	l.nodes = append(l.nodes, n)
	nodes := slices.Clone(l.nodes)
	l.mu.Unlock()
	var addresses []netip.Addr
	for _, n := range nodes {
		addresses = append(addresses, n.address)
	}
	for _, n := range nodes {
		n.runInTurn(masqueradeScript(l.config.Pods, addresses))
	}
	l.SyncProxies()
	return nil
}

// Halt implements [fleet.Machines].
func (l *loan) Halt(name string) error { return l.node(name).run(l.ctx, haltScript) }

// RestartProxy implements [fleet.Machines].
func (l *loan) RestartProxy(name, hostname string) error {
	defer l.SyncProxies()
	// Its old rules stay in the kernel, and only a new marker shows that it has begun.
	return l.node(name).run(l.ctx, proxyScript(hostname, l.config.Pods, l.Speed))
}
