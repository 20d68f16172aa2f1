package world

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/world/bubble"
	"github.com/lbsim/lbsim/provider"
)

// A watchedCloud stands between the service controller and a provider. It
// records what is in flight and how each attempt ended, and lets calls through
// one at a time in an order that a seed can repeat.
type watchedCloud struct {
	cloudprovider.Interface
	world *World
	// ctx replaces the controller's, which for some calls never ends.
	ctx         context.Context
	reconciling func(provider.Work) func(error)
	turnstile   turnstile
	// failedUpdates holds the objects whose node sync has just failed, which the
	// controller passes again for a look. The turnstile guards it.
	failedUpdates map[*corev1.Service]bool
}

type watchedBalancer struct {
	inner cloudprovider.LoadBalancer
	*watchedCloud
}

func (c *watchedCloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) {
	inner, ok := c.Interface.LoadBalancer()
	c.failedUpdates = map[*corev1.Service]bool{}
	return watchedBalancer{inner, c}, ok
}

func (c *watchedCloud) attempt(svc *corev1.Service, verb string, call func() error) error {
	o := provider.Work{Controller: c.world.Config.Cloud.Manager().Name, Object: provider.ObjectOf("service", svc)}
	defer c.world.activity.Begin(o.Object.String() + " waits for the controller")()
	defer c.turnstile.enter(o.Object.String() + " " + verb)()
	if err := c.ctx.Err(); err != nil {
		return err
	}
	// A sync of the nodes, and the look that follows one that fails, say nothing of whether the Service's own sync
	// has succeeded. That one does all that they do, so it replaces their record.
	nodeSync := o
	nodeSync.Task = "nodes"
	if verb == "update" || verb == "get" && c.failedUpdates[svc] {
		o = nodeSync
	} else {
		c.world.attempts.forget(func(failing provider.Work) bool { return failing == nodeSync })
	}
	done := c.reconciling(o)
	var err error
	if panicked := bubble.Guard(func() error { err = call(); return nil }); panicked != nil {
		c.world.crash.record(panicked)
		err = panicked
	}
	// A controller that has died writes no status and removes no finalizer.
	err = cmp.Or(c.ctx.Err(), err)
	outcome := err
	if errors.Is(err, cloudprovider.ImplementedElsewhere) {
		outcome = nil
	}
	if verb == "get" {
		delete(c.failedUpdates, svc)
	} else if verb == "update" && outcome != nil {
		c.failedUpdates[svc] = true
	}
	done(outcome)
	return err
}

func sortedNodes(nodes []*corev1.Node) []*corev1.Node {
	return slices.SortedFunc(slices.Values(nodes), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
}

func (b watchedBalancer) GetLoadBalancer(
	_ context.Context, cluster string, svc *corev1.Service,
) (status *corev1.LoadBalancerStatus, exists bool, err error) {
	err = b.attempt(svc, "get", func() (err error) {
		status, exists, err = b.inner.GetLoadBalancer(b.ctx, cluster, svc)
		return err
	})
	return status, exists, err
}

func (b watchedBalancer) GetLoadBalancerName(ctx context.Context, cluster string, svc *corev1.Service) string {
	return b.inner.GetLoadBalancerName(ctx, cluster, svc)
}

func (b watchedBalancer) EnsureLoadBalancer(
	_ context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (status *corev1.LoadBalancerStatus, err error) {
	err = b.attempt(svc, "ensure", func() (err error) {
		status, err = b.inner.EnsureLoadBalancer(b.ctx, cluster, svc, sortedNodes(nodes))
		return err
	})
	return status, err
}

func (b watchedBalancer) UpdateLoadBalancer(_ context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) error {
	return b.attempt(svc, "update", func() error { return b.inner.UpdateLoadBalancer(b.ctx, cluster, svc, sortedNodes(nodes)) })
}

func (b watchedBalancer) EnsureLoadBalancerDeleted(_ context.Context, cluster string, svc *corev1.Service) error {
	return b.attempt(svc, "delete", func() error { return b.inner.EnsureLoadBalancerDeleted(b.ctx, cluster, svc) })
}

// A turnstile admits one caller at a time, by time of arrival and then by name.
// Callers wait on channels, because waiting for a mutex stops virtual time.
type turnstile struct {
	mu      sync.Mutex
	waiting []waiter
	busy    bool
}

type waiter struct {
	arrived time.Time
	name    string
	turn    chan struct{}
}

func (t *turnstile) enter(name string) (leave func()) {
	me := waiter{time.Now(), name, make(chan struct{})}
	t.mu.Lock()
	t.waiting = append(t.waiting, me)
	idle := !t.busy
	t.busy = true
	t.mu.Unlock()
	if idle {
		t.admitSoon()
	}
	<-me.turn
	return t.admitSoon
}

// admitSoon waits a moment, so that all who come in this instant are in the queue.
func (t *turnstile) admitSoon() {
	time.AfterFunc(time.Millisecond, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.busy = len(t.waiting) > 0; !t.busy {
			return
		}
		slices.SortFunc(t.waiting, func(a, b waiter) int { return cmp.Or(a.arrived.Compare(b.arrived), cmp.Compare(a.name, b.name)) })
		close(t.waiting[0].turn)
		t.waiting = t.waiting[1:]
	})
}
