package servicecontroller

import (
	"context"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/service"
)

type queue = workqueue.TypedRateLimitingInterface[string]

// attach has the controller's workers enter the guard. Between its queue and the
// read, the node worker calls nothing that it was handed, so the queues themselves
// are wrapped. A version that has other fields runs unguarded, as it does in a cluster.
func (g *guard) attach(c *service.Controller) {
	nodes, services := queueOf(c, "nodeQueue"), queueOf(c, "serviceQueue")
	if nodes != nil && services != nil {
		*nodes = guardedQueue{*nodes, g.enterNodes, g.leaveNodes}
		*services = guardedQueue{*services, g.enterServiceLast, func(key string) { g.leaveService(key) }}
	}
}

// HeadStart is how long a new controller syncs only nodes. On virtual time, the scheduler would otherwise decide
// whether that first sync finds a Service, and updates its load balancer.
const HeadStart = time.Nanosecond

func (g *guard) enterServiceLast(key string) {
	time.Sleep(HeadStart - time.Since(g.made))
	g.enterService(key)
}

// queueOf returns the address of an unexported field, or nil if no queue has that name.
func queueOf(c *service.Controller, name string) *queue {
	field := reflect.ValueOf(c).Elem().FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[queue]() {
		return nil
	}
	return (*queue)(field.Addr().UnsafePointer())
}

type guardedQueue struct {
	queue
	enter, leave func(key string)
}

func (q guardedQueue) Get() (key string, shutdown bool) {
	if key, shutdown = q.queue.Get(); !shutdown {
		q.enter(key)
	}
	return key, shutdown
}

func (q guardedQueue) Done(key string) {
	q.leave(key)
	q.queue.Done(key)
}

type guardedInformer struct {
	coreinformers.NodeInformer
	guard *guard
}

func (i guardedInformer) Lister() corelisters.NodeLister {
	return guardedLister{i.NodeInformer.Lister(), i.guard}
}

type guardedLister struct {
	corelisters.NodeLister
	guard *guard
}

// List lets the node worker out. A Service's worker lists only from inside, so never while that one is.
func (l guardedLister) List(selector labels.Selector) ([]*corev1.Node, error) {
	l.guard.leaveNodes("")
	return l.NodeLister.List(selector)
}

type guardedCloud struct {
	cloudprovider.Interface
	guard *guard
}

func (c guardedCloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) {
	inner, ok := c.Interface.LoadBalancer()
	return guardedBalancer{inner, c.guard}, ok
}

type guardedBalancer struct {
	cloudprovider.LoadBalancer
	guard *guard
}

// workerKey marks the context that a Service's worker passes to the cloud. The node worker passes an empty one.
type workerKey struct{}

func keyOf(svc *corev1.Service) string { return cache.MetaObjectToName(svc).String() }

func (b guardedBalancer) GetLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service,
) (*corev1.LoadBalancerStatus, bool, error) {
	if ctx.Value(workerKey{}) != nil {
		b.guard.leaveService(keyOf(svc))
	}
	return b.LoadBalancer.GetLoadBalancer(ctx, cluster, svc)
}

func (b guardedBalancer) EnsureLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	b.guard.leaveService(keyOf(svc))
	return b.LoadBalancer.EnsureLoadBalancer(ctx, cluster, svc, nodes)
}

// EnsureLoadBalancerDeleted comes before the write when a Service has been replaced by one of the same name.
func (b guardedBalancer) EnsureLoadBalancerDeleted(ctx context.Context, cluster string, svc *corev1.Service) error {
	if b.guard.leaveService(keyOf(svc)) {
		defer b.guard.enterService(keyOf(svc))
	}
	return b.LoadBalancer.EnsureLoadBalancerDeleted(ctx, cluster, svc)
}
