// Package control is the controller in each proxy's pod, and the proxies' webhooks and operators. It
// watches the cluster, has each proxy translate it, and gives the pods what comes out. One worker does that in passes.
package control

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/world/settle"
	"github.com/lbsim/lbsim/provider"
)

// Config is what a Controller is made from.
type Config struct {
	Proxies []*proxies.Proxy
	// Kinds are the custom ones that the cloud's implementations of the Gateway API read.
	Kinds  []kinds.Custom
	Client kubernetes.Interface
	// Kubectl applies what operators make.
	Kubectl  *kubectl.Client
	Activity *settle.Activity
	// Told is true if Wrote is called for every write to the API.
	Told bool
}

// A Controller runs the proxies of one cluster. It is safe for concurrent use.
type Controller struct {
	config Config
	ctx    context.Context
	store  *store
	fleet  *fleet.Fleet
	// wanted is set once the cluster has had a proxy's pod or an operator's object. Until then there are no passes.
	wanted atomic.Bool

	mu      sync.Mutex
	owed    func()
	woken   chan struct{}
	isProxy map[metav1.Object]bool

	// The rest belongs to the worker.
	loaded   map[types.UID]*fleet.Program
	operated map[provider.Object]runtime.Object
	// addressed holds the Ingresses whose status it has written.
	addressed map[provider.Object]bool
}

// New returns one that hears of writes and does nothing until it is run.
func New(ctx context.Context, config Config) *Controller {
	return &Controller{
		config: config, ctx: ctx, store: newStore(ctx, config), woken: make(chan struct{}, 1), addressed: map[provider.Object]bool{},
	}
}

// Attach gives it the pods. It must come before Run and Cluster.
func (c *Controller) Attach(f *fleet.Fleet) { c.fleet = f }

// Wrote tells it of a write to the API.
func (c *Controller) Wrote(kind, namespace, name string) {
	if !c.store.wrote(kind, namespace, name) {
		return
	}
	if c.store.operated[kind] {
		c.wanted.Store(true)
	}
	c.Wake()
}

// Started tells it that a proxy's pod waits for its configuration.
func (c *Controller) Started() {
	c.wanted.Store(true)
	c.Wake()
}

// Wake asks for a pass. The world is unsettled until that has run.
func (c *Controller) Wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owed == nil && c.wanted.Load() {
		c.owed = c.config.Activity.Begin("the proxies in the cluster are acting on a change")
		c.woken <- struct{}{}
	}
}

// reaction lets all that happens at one instant come before a pass. Its odd length keeps it off other controllers' timers.
const reaction = 20*time.Millisecond + 137

// retryDelay is how long it waits after the API has refused something.
const retryDelay = 5 * time.Second

// Run makes passes until the context ends.
func (c *Controller) Run() {
	var again <-chan time.Time
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-again:
			c.Wake()
		case <-c.woken:
			time.Sleep(reaction)
			c.mu.Lock()
			done := c.owed
			c.owed = nil
			c.mu.Unlock()
			if again = nil; c.pass() != nil {
				again = time.After(retryDelay)
			}
			done()
		}
	}
}

// Cluster returns what the proxies see now. It is empty if there are none.
func (c *Controller) Cluster() (*proxies.Cluster, error) {
	workloads, err := c.workloads()
	if err != nil || !c.wanted.Load() && len(c.running(workloads)) == 0 {
		return &proxies.Cluster{}, err
	}
	rest, err := c.store.objects(c.store.rest)
	cluster := proxies.NewCluster(c.config.Proxies, append(workloads, rest...))
	cluster.PodLabels = map[netip.Addr]labels.Set{}
	for _, pod := range c.fleet.Pods() {
		if pod.Host != nil && pod.Object.Spec.Containers[0].Image != proxies.StandInImage {
			cluster.PodLabels[pod.Host.Address()] = pod.Object.Labels
		}
	}
	return cluster, err
}

// workloads returns those that may run a proxy.
func (c *Controller) workloads() ([]metav1.Object, error) {
	objects, err := c.store.objects(c.store.signs)
	if c.wanted.Load() {
		bare := func(p *fleet.PodInfo) bool { return p.Program != "" && !p.Gone && len(p.Object.OwnerReferences) == 0 }
		for _, pod := range c.fleet.PodsWhere(bare) {
			objects = append(objects, pod.Object)
		}
	}
	return objects, err
}

// running returns those of some workloads that run a proxy. It reads each version of an object once.
func (c *Controller) running(workloads []metav1.Object) (found []metav1.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isProxy == nil || len(c.isProxy) > 2*len(workloads) {
		c.isProxy = map[metav1.Object]bool{}
	}
	for _, o := range workloads {
		is, known := c.isProxy[o]
		if !known {
			if w, ok := proxies.WorkloadOf(o); ok {
				_, is = proxies.Recognise(c.config.Proxies, w)
			}
			c.isProxy[o] = is
		}
		if is {
			found = append(found, o)
		}
	}
	return found
}

// beforeWebhooks returns the part of the cluster that webhooks read. It is built for each write, so it leaves out what there is most of.
func (c *Controller) beforeWebhooks() (*proxies.Cluster, error) {
	workloads, err := c.workloads()
	if workloads = c.running(workloads); err != nil || len(workloads) == 0 {
		return &proxies.Cluster{}, err
	}
	shelves := map[string][]*shelf{}
	for _, kind := range []string{"Ingress", "IngressClass", "Namespace", "ConfigMap"} {
		shelves[kind] = c.store.rest[kind]
	}
	rest, err := c.store.objects(shelves)
	return proxies.NewCluster(c.config.Proxies, append(workloads, rest...)), err
}

// Admit runs the proxies' webhooks on an object that is about to be written.
func (c *Controller) Admit(o metav1.Object) error {
	for _, p := range c.config.Proxies {
		if u, custom := o.(*unstructured.Unstructured); custom && p.Validate != nil {
			if _, own := kinds.Find(p.Kinds, u.GroupVersionKind().GroupKind()); own {
				if err := p.Validate(u); err != nil {
					return err
				}
			}
		}
	}
	switch o.(type) {
	case *networkingv1.Ingress, *unstructured.Unstructured:
	default:
		return nil
	}
	cluster, err := c.beforeWebhooks()
	if err != nil {
		return err
	}
	for _, in := range cluster.Instances {
		if in.Proxy.Admit != nil {
			if err := in.Proxy.Admit(in, cluster, o); err != nil {
				return err
			}
		}
	}
	return nil
}
