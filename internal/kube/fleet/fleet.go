// Package fleet is everything that a cluster does besides its API server and
// its cloud's controllers: the scheduler, the kubelets, kube-proxy, and the
// controllers of workloads, nodes and EndpointSlices.
//
// It is an ordinary client of the Kubernetes API, so it runs on the embedded
// one in virtual time and on a real one in real time. One worker does the work
// in passes, each in a fixed order, so names, placement and addresses never
// depend on how goroutines are scheduled.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/labelindex"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/internal/world/settle"
	"github.com/lbsim/lbsim/sim"
)

// Config is what a Fleet is made from. Admit and the fields after it are optional.
type Config struct {
	Client kubernetes.Interface
	// Informers is started by the caller, after Start.
	Informers informers.SharedInformerFactory
	Network   *sim.Network
	// Activity is told of all that a step must wait for.
	Activity *settle.Activity
	Seed     uint64
	// Pods is the IPv4 range of pod addresses. Each node gets a /24 of it.
	Pods netip.Prefix

	// Admit may change or refuse each Pod that the fleet is about to create.
	Admit func(context.Context, metav1.Object) error
	// Go starts the worker's goroutine.
	Go func(func())
	// OnEvent hears what happens to a pod or a node. It may use the fleet's
	// look-ups and none of its methods that change something.
	OnEvent func(name, what string)
	// OnExit hears of a modelled pod in each instant that some of its ports close, on the same terms.
	OnExit func(*corev1.Pod, netip.Addr)
	// Plugin is the network plugin, if one enforces NetworkPolicies.
	Plugin policy.Plugin
	// Program names the container of a pod that runs a proxy, or returns "". OnProgram hears that
	// such a pod waits for [Fleet.Load], on OnEvent's terms.
	Program   func(*corev1.Pod) string
	OnProgram func()
	// OpenTargetPorts makes a pod listen on a numeric targetPort that it does not declare.
	OpenTargetPorts bool
	// Machines, if not nil, are real nodes.
	Machines Machines
	// Speed divides minReadySeconds, tolerations, and the waits for a silent node and for a readiness gate. Zero means 1.
	Speed float64
}

type key = types.NamespacedName

func keyOf(o metav1.Object) key { return key{Namespace: o.GetNamespace(), Name: o.GetName()} }

// A Fleet is the nodes and pods of one cluster. It is safe for concurrent use.
type Fleet struct {
	config Config
	ctx    context.Context
	inbox  *inbox
	directory
	// parsed belongs to the network's loop.
	parsed readers.Memo[*http.Request]

	// turn locks all that follows. It is a channel because API calls are made
	// under it, and waiting for a mutex stops virtual time.
	turn   chan struct{}
	now    time.Time
	alarms alarms
	wrote  bool
	// buried holds the objects that the fleet has deleted and may yet hear stale news of.
	buried map[types.UID]bool

	nodes       []*node
	nodeByName  map[string]*node
	workloads   map[workloadID]*workload
	pods        map[key]*pod
	podsMet     int
	podsByLabel labelindex.Objects[*pod]
	// numbered counts the pods that each name has had.
	numbered map[key]int
	// bareCursor is the round-robin position for pods that no workload owns.
	bareCursor int
	unplaced   map[*pod]bool
	// repelling holds the placed pods that have required anti-affinity.
	repelling map[*pod]bool
	habits    []habit
	// probedPorts are those that balancers probe on a family's pods, and that they are taken to listen on.
	probedPorts        map[key][]podspec.Port
	services           map[key]*service
	servicesBySelector labelindex.Selectors[*service]
	sliceOwners        map[key]*service
	budgets            map[key]*budget
	drains             []*drain
	proxy              proxy
	policies           policies

	staleWorkloads queue[*workload]
	stalePods      queue[*pod]
	staleServices  queue[*service]
}

// Start registers the fleet's informers and starts its worker, which ends with ctx.
func Start(ctx context.Context, config Config) (*Fleet, error) {
	if !config.Pods.Addr().Is4() || config.Pods.Bits() >= nodeRangeBits {
		return nil, fmt.Errorf("the pod range %v must be IPv4 and larger than a /%d", config.Pods, nodeRangeBits)
	}
	if config.Go == nil {
		config.Go = func(run func()) { go run() }
	}
	f := &Fleet{
		config:      config,
		ctx:         ctx,
		inbox:       newInbox(config.Activity),
		directory:   newDirectory(),
		turn:        make(chan struct{}, 1),
		buried:      map[types.UID]bool{},
		nodeByName:  map[string]*node{},
		workloads:   map[workloadID]*workload{},
		pods:        map[key]*pod{},
		numbered:    map[key]int{},
		unplaced:    map[*pod]bool{},
		repelling:   map[*pod]bool{},
		probedPorts: map[key][]podspec.Port{},
		services:    map[key]*service{},
		sliceOwners: map[key]*service{},
		budgets:     map[key]*budget{},
		proxy:       newProxy(),
	}
	if f.RealNodes() {
		// The modelled rules only name what the real ones are seen to do, so they must not trail them.
		f.proxy.lag, f.proxy.spacing = 0, 0
	}
	core, apps := config.Informers.Core().V1(), config.Informers.Apps().V1()
	err := errors.Join(
		watch(f, core.Nodes().Informer(), f.sawNode),
		watch(f, apps.Deployments().Informer(), f.sawDeployment),
		watch(f, apps.StatefulSets().Informer(), f.sawStatefulSet),
		watch(f, apps.DaemonSets().Informer(), f.sawDaemonSet),
		watch(f, core.Services().Informer(), f.sawService),
		watch(f, core.Pods().Informer(), f.sawPod),
		watch(f, core.Endpoints().Informer(), f.sawEndpoints),
		watch(f, config.Informers.Discovery().V1().EndpointSlices().Informer(), f.sawSlice),
		watch(f, config.Informers.Policy().V1().PodDisruptionBudgets().Informer(), f.sawBudget),
		f.watchPolicies(),
	)
	if err != nil {
		return nil, fmt.Errorf("watching the cluster: %w", err)
	}
	config.Go(f.work)
	return f, nil
}

// reaction is how long a controller takes to act on news. In virtual time the
// pause lets every informer deliver all that happened at one instant.
const reaction = 5 * time.Millisecond

func (f *Fleet) work() {
	// An odd number of nanoseconds more keeps a pass off the instants at which
	// other controllers' timers fire, where either could run first.
	jitter := rand.New(rand.NewPCG(f.config.Seed, 0))
	var alarm <-chan time.Time
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-f.inbox.woken:
		case <-alarm:
		}
		time.Sleep(reaction + time.Duration(jitter.Int64N(int64(time.Millisecond))))
		err := f.locked(func() error {
			f.pass()
			alarm = f.alarms.next()
			return nil
		})
		if err != nil {
			return
		}
	}
}

// pass runs each controller once. One that comes earlier acts on a later one's
// work in the next pass, a reaction later, as it would through a watch.
func (f *Fleet) pass() {
	defer f.inbox.begin()()
	f.inbox.deliver()
	f.alarms.ring(f.now)

	f.syncDrains()
	f.staleWorkloads.drain(compareWorkloads, f.syncWorkload)
	f.stalePods.drain(comparePods, f.syncPod)
	f.staleServices.drain(compareServices, f.syncService)
	f.syncProxy()
	f.syncPolicies()

	if len(f.staleWorkloads)+len(f.stalePods) > 0 {
		f.inbox.wake()
	}
}

func (f *Fleet) locked(do func() error) error {
	if err := f.ctx.Err(); err != nil {
		return err
	}
	select {
	case <-f.ctx.Done():
		return f.ctx.Err()
	case f.turn <- struct{}{}:
	}
	defer func() { <-f.turn }()
	f.now, f.wrote = time.Now(), false
	err := do()
	if f.wrote {
		f.config.Activity.Wrote()
	}
	return err
}

// change runs a step's change on an up-to-date view, and has a pass follow it.
func (f *Fleet) change(do func() error) error {
	time.Sleep(time.Microsecond) // in virtual time, until the informers have caught up
	return f.locked(func() error {
		defer f.inbox.wake()
		f.inbox.deliver()
		return do()
	})
}

// retryDelay is how long a controller waits after the API has refused a write.
const retryDelay = 5 * time.Second

// attempt records how a controller's work on one object ended, and has a failure tried again.
func (f *Fleet) attempt(object string, err error, again func()) {
	f.setFailure(object, err)
	if err != nil {
		f.alarms.set(object, f.now.Add(retryDelay), again)
	}
}

func (f *Fleet) event(name, what string) {
	if f.config.OnEvent != nil {
		f.config.OnEvent(name, what)
	}
}

// A hold keeps the world from settling for one reason at a time.
type hold struct {
	why  string
	done func()
}

// wait gives a hold its reason; "" releases it.
func (f *Fleet) wait(h *hold, why string) {
	if why == h.why {
		return
	}
	if h.done != nil {
		defer h.done()
	}
	*h = hold{why: why}
	if why != "" {
		h.done = f.config.Activity.Begin(why)
	}
}
