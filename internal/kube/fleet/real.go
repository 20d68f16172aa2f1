package fleet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet/endpoints"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/sim"
)

// Machines are real nodes, whose kubelets, kube-proxy and kernels take the place of
// the modelled ones. The fleet still registers the Nodes and places the pods.
type Machines interface {
	// Describe completes a Node that is about to be registered, or says why there is no machine for it.
	Describe(*corev1.Node) error
	// Boot gives the machine of a registered Node its address, puts it behind its model, and starts kube-proxy.
	Boot(name string, address netip.Addr, model *sim.Node) error
	// Halt silences a node's kubelet.
	Halt(name string) error
	RestartProxy(name, hostname string) error
	// SyncProxies keeps the world from settling until each kube-proxy has acted on what the API now holds.
	SyncProxies()
	// Admit makes a Pod that is about to be created into one that the machines can run.
	Admit(context.Context, *corev1.Pod) error
	// Run gives a pod's application its orders, now or when it starts.
	Run(App)
}

// An App is the orders for the application in a real pod. What it points to must not be changed.
type App struct {
	UID                   types.UID
	Name, Namespace, Node string
	Ports                 []podspec.Port
	Behaviour             *echo.Behaviour
	// Obeyed is to be called once it follows them.
	Obeyed func()
}

// kubeletPatience is how long a step waits for a real kubelet to come to the verdict on a
// pod's readiness that the model expects. After that the kubelet's own stands.
const kubeletPatience = 30 * time.Second

// A realPod is what the fleet knows of a pod that a real kubelet runs.
type realPod struct {
	told   App
	obeyed *atomic.Bool
}

// scaled shortens a duration that a scenario names, or that Kubernetes fixes.
func (f *Fleet) scaled(d time.Duration) time.Duration {
	if f.config.Speed <= 1 {
		return d
	}
	return time.Duration(float64(d) / f.config.Speed)
}

// Admit readies an object that is about to be created for the machines that will run it, if they are real.
func (f *Fleet) Admit(ctx context.Context, o metav1.Object) error {
	if pod, ok := o.(*corev1.Pod); ok && f.config.Machines != nil {
		return f.config.Machines.Admit(ctx, pod)
	}
	return nil
}

// modelOnly refuses, on real machines, what only the model can do.
func (f *Fleet) modelOnly(what string) error {
	if f.config.Machines == nil {
		return nil
	}
	return cloud.Unsupported("lbsim cannot " + what + " on a real node")
}

// RealNodes reports whether the nodes are real machines.
func (f *Fleet) RealNodes() bool { return f.config.Machines != nil }

// follow is advance for a pod that a real kubelet runs: it reads the status that the model would write.
func (f *Fleet) follow(p *pod) (waiting string, err error) {
	if p.app == nil {
		p.app = &app{name: p.name, network: f.config.Network}
		f.applyHabits(p)
		for _, port := range append(podspec.Declared(&p.obj.Spec), podspec.Probed(&p.obj.Spec)...) {
			p.open(port)
		}
	}
	f.openTargets(p)
	f.giveOrders(p)
	f.followAddress(p)
	status := &p.obj.Status
	switch {
	case p.terminating():
		exited := func(c corev1.ContainerStatus) bool { return c.State.Terminated != nil }
		if p.why = "it is terminating"; slices.ContainsFunc(status.ContainerStatuses, exited) {
			f.exit(p)
		}
		return "is terminating", nil
	case status.Phase == corev1.PodFailed:
		p.why = "the kubelet has refused it: " + status.Message
		return "", nil
	case !p.address.IsValid() || status.Phase != corev1.PodRunning || !p.real.obeyed.Load():
		p.why = "it is starting"
		for _, c := range status.ContainerStatuses {
			if w := c.State.Waiting; w != nil {
				return fmt.Sprintf("is starting (%s %s)", w.Reason, w.Message), nil
			}
		}
		return "is starting", nil
	}
	return f.followReadiness(p), nil
}

func (f *Fleet) giveOrders(p *pod) {
	b := p.app.behaviour.Load()
	if p.real.told.Behaviour == b && len(p.real.told.Ports) == len(p.app.ports) {
		return
	}
	obeyed := &atomic.Bool{}
	p.real = realPod{
		obeyed: obeyed,
		told: App{UID: p.obj.UID, Name: p.name, Namespace: p.obj.Namespace, Node: p.node.name, Ports: p.app.ports, Behaviour: b, Obeyed: func() {
			obeyed.Store(true)
			f.inbox.post(func() { f.stalePods.add(p) })
		}},
	}
	f.config.Machines.Run(p.real.told)
}

func (f *Fleet) followAddress(p *pod) {
	address, err := netip.ParseAddr(p.obj.Status.PodIP)
	if err != nil || p.address.IsValid() {
		return
	}
	p.address = address
	if !p.obj.Spec.HostNetwork {
		// The host names the pod in traces, and stands in for it as a client.
		f.config.Network.Do(func() { p.app.host = p.node.machine.AddPod(p.name, address) })
	}
	f.podChanged(p)
	f.event(p.name, "starts at "+address.String())
}

func (f *Fleet) followReadiness(p *pod) (waiting string) {
	probed, gate := endpoints.Holds(p.obj, corev1.ContainersReady), closedGate(p.obj)
	if probed && !p.probed {
		p.probedAt, p.passed = f.now, true
	}
	p.probed = probed
	f.noteReady(p, p.ready())
	verdict := podspec.Judge(&p.obj.Spec, p.app.behaviour.Load(), p.passed)
	if p.why = verdict.Failure; !probed && p.why == "" {
		p.why = "the kubelet's probe of it does not pass"
	}
	if probed != (verdict.Failure == "") || p.ready() != (probed && gate == "") {
		if p.flipAt.IsZero() {
			p.flipAt = f.now.Add(kubeletPatience + verdict.After + podspec.ReadyAfter(&p.obj.Spec, 0))
		}
		if !f.due(p, p.flipAt) {
			return "waits for the kubelet to judge its readiness"
		}
	} else {
		p.flipAt = time.Time{}
	}
	return f.awaitAvailable(p, gate)
}
