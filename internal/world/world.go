// Package world joins one cloud, one cluster and one network, and lets time
// pass in them. A World belongs to one goroutine, on virtual time the one that
// its bubble runs calls on.
package world

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/kube/proxies/control"
	"github.com/lbsim/lbsim/internal/world/bubble"
	"github.com/lbsim/lbsim/internal/world/settle"
	"github.com/lbsim/lbsim/sim"
)

// Config is what a World is made from.
type Config struct {
	Cloud cloud.Definition
	// Clouds are all that lbsim knows, so that another cloud's annotation can be told from a typo.
	Clouds []cloud.Definition
	Setup
	Seed uint64
	// Bare makes New return once the nodes exist, with no controllers started and nothing settled.
	Bare bool
	// Capture, if not nil, is sent the packets as pcapng.
	Capture io.Writer
	// Pulse, if not nil, is called often while time passes. An error from it ends the wait.
	Pulse func() error

	// Cluster is nil for the embedded one. Any other runs on the real clock, as the embedded one does with RealClock.
	Cluster   cluster.Cluster
	RealClock bool
	// Speed divides the cloud's intervals and the durations that steps name. Zero means 1.
	Speed float64

	// Provider, if not nil, is called in place of the cloud's.
	Provider Provider
}

// A World is a cluster in a cloud, with clients around it.
type World struct {
	Config  Config
	Network *sim.Network
	Cloud   cloud.Cloud
	Faults  *fakecloud.Faults
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	Kubectl kubectl.Client
	Fleet   *fleet.Fleet
	// Kubeconfig is nil unless another process can use the cluster.
	Kubeconfig []byte
	// Deleted is true once the cluster is gone and only the cloud is left.
	Deleted bool

	ctx      context.Context
	began    time.Time
	closers  []func() error
	activity settle.Activity
	attempts attempts
	timeline timeline
	crash    crash
	api      apiFaults
	life     controllerLife
	paths    []path
	real     realTime

	// horizon is the earliest that the step under way can end, where it knows.
	horizon time.Duration

	cloudReview     func(ctx context.Context, o, old metav1.Object) error
	stopControllers func()
	external        []Running
	// nodes counts those ever added, and zones those in use.
	nodes, zones int
	providerIDs  map[string]string
	sources      map[sourceKey]source
	doors        doorCache
	proxies      atomic.Pointer[control.Controller]
	trials       []*Trial
	remarks      []Remark
	worst        worstTiming
	probed       probedPorts
	quotas       quotas
	before       snapshot
	clients      clients
	timer        changeTimer
}

// New builds a world and lets it settle. On virtual time it must be called inside a bubble.
func New(config Config) (*World, error) {
	if err := config.check(config.Cloud); err != nil {
		return nil, err
	}
	w := &World{
		Config: config, Faults: &fakecloud.Faults{}, began: time.Now(), zones: config.Zones,
		providerIDs: map[string]string{}, sources: map[sourceKey]source{},
	}
	if err := bubble.Guard(w.start); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *World) start() error {
	quietKubernetes()
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), crashKey{}, &w.crash))
	w.ctx = ctx
	w.startNetwork()
	loan, err := w.connect(ctx)
	w.Kubeconfig, w.real.calling = loan.Kubeconfig, loan.Calling
	w.Client, w.Dynamic, w.real.quiet = loan.Client, loan.Dynamic, cmp.Or(loan.Quiet, defaultQuiet)
	w.closers = append(w.closers, func() (err error) {
		cancel()
		w.stopExternal()
		w.Quiesce()
		if loan.Return != nil {
			err = loan.Return()
		}
		if !w.Config.onRealClock() {
			// What sleeps without a context must wake before its bubble can end.
			time.Sleep(time.Hour)
		}
		return err
	})
	if err != nil {
		return err
	}

	pods := w.Config.Cloud.Environment.Filled(w.Config.Environment).Network.Pods
	w.Cloud, err = w.Config.Cloud.Open(cloud.Config{
		Config: fakecloud.Config{
			Network: w.Network, Seed: w.Config.Seed, Speed: w.Config.Speed, Faults: w.Faults, OnCall: w.sawCall,
			Raise: w.raiseQuota,
		},
		Zones: w.Config.Zones, Legacy: w.Config.Legacy, Pods: pods, Stated: w.Config.Environment,
	})
	if err != nil {
		return err
	}
	w.Kubectl = kubectl.Client{
		Dynamic: w.Dynamic, Admit: w.admit, Custom: cloud.CustomKinds(append([]cloud.Definition{w.Config.Cloud}, w.Config.Clouds...)),
	}
	if err := w.installWebhooks(); err != nil {
		return err
	}

	controller := w.watchProxies()
	watchers := informers.NewSharedInformerFactory(w.Client, 0)
	nodesAndPods := fleet.Config{
		Client: w.Client, Informers: watchers, Network: w.Network, Activity: &w.activity, Seed: w.Config.Seed, Pods: pods,
		Admit: w.admit, Go: w.spawn, OnExit: w.sawExit, Plugin: policy.PluginNamed(w.Config.Environment.Network.Plugin),
		Program: programOf, OnProgram: controller.Started,
		OnEvent: func(name, what string) { w.Log(ClusterEvent, name, what, false) },
	}
	if loan.Equip != nil {
		loan.Equip(&nodesAndPods)
	}
	if w.Fleet, err = fleet.Start(ctx, nodesAndPods); err != nil {
		return err
	}
	controller.Attach(w.Fleet)
	w.spawn(controller.Run)
	if err := w.followWrites(ctx, watchers, w.sawWrite); err != nil {
		return err
	}
	w.startInformers(ctx, watchers)
	if err := w.heedEnvironment(); err != nil {
		return err
	}
	for i := range w.Config.Nodes {
		if _, err := w.addNode(i % w.Config.Zones); err != nil {
			return err
		}
	}
	if err := w.Create(w.Cloud.SystemObjects()...); err != nil || w.Config.Bare {
		return err
	}
	if err := w.StartControllers(); err != nil {
		return err
	}
	return w.Settle()
}

func (w *World) startNetwork() {
	w.Network = sim.NewNetwork(sim.Config{
		Seed: w.Config.Seed, Clock: w.Now, Speed: w.Config.Speed, OnHealth: w.sawHealth, OnLeave: w.sawLeave,
	})
	if w.Config.onRealClock() {
		w.spawn(func() { w.Network.Run(w.ctx) })
	}
	finishCapture := func() error { return nil }
	if w.Config.Capture != nil {
		w.Network.Do(func() { finishCapture = w.Network.Capture(w.Config.Capture) })
	}
	w.closers = append(w.closers, func() (err error) {
		w.Network.Do(func() { err = finishCapture() })
		w.Network.Close()
		return err
	})
}

// Context ends when the world closes.
func (w *World) Context() context.Context { return w.ctx }

// Now is the time since the world began.
func (w *World) Now() time.Duration { return time.Since(w.began) }

// At returns the time since the world began of an instant.
func (w *World) At(t time.Time) time.Duration { return t.Sub(w.began) }

// Close stops everything in the world.
func (w *World) Close() error {
	var errs []error
	for _, closer := range w.closers {
		errs = append(errs, closer())
	}
	w.closers = nil
	return errors.Join(errs...)
}

// A crash is the first panic on any of a world's goroutines.
type crash struct {
	mu  sync.Mutex
	err error
}

type crashKey struct{}

func (c *crash) record(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
}

func (c *crash) get() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// spawn starts a goroutine whose panic fails this world only.
func (w *World) spawn(f func()) {
	go func() {
		w.crash.record(bubble.Guard(func() error { f(); return nil }))
	}()
}
