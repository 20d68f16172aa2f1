package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/fleet/endpoints"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/sim"
)

type pod struct {
	obj *corev1.Pod
	// name is the one that steps use: family's name and a number.
	name   string
	family key
	order  int

	// owner is nil for a bare Pod.
	owner    *workload
	revision string
	// slot is its place in a workload that has one pod in each.
	slot string

	node *node
	// rules are read once, since a pod's specification cannot change.
	rules podspec.Rules
	// startsIn is how long its application takes to listen.
	startsIn time.Duration
	// startAt is when its containers start, once a kubelet has taken it.
	startAt time.Time
	address netip.Addr
	// app is nil until it starts.
	app  *app
	real realPod
	// run is nil unless it has started and a container runs a proxy.
	run *programRun

	// probed is what the probes last reported, and passed is whether they ever passed.
	probed, passed bool
	// flipAt is when the probes will next report otherwise, if they will.
	flipAt time.Time
	// probedAt and readyAt are when it last passed its probes, and became Ready.
	probedAt, readyAt time.Time
	// lastReady is readyAt, kept when it stops being Ready.
	lastReady time.Time
	// available is Ready for minReadySeconds.
	available bool
	// why says what keeps it from being ready.
	why string

	// exitedAt is when its last container exited.
	toldToStop, exitedAt time.Time
	// signalled names the containers that have had SIGTERM.
	signalled []string
	// exits is by container. It is shared with the directory, so it is replaced, never changed.
	exits map[string]time.Time
	gone  bool
	busy  hold
}

func comparePods(a, b *pod) int { return cmp.Compare(a.order, b.order) }

func (p *pod) ready() bool       { return endpoints.Ready(p.obj) }
func (p *pod) terminating() bool { return p.obj.DeletionTimestamp != nil }
func (p *pod) id() string        { return "pod/" + p.obj.Namespace + "/" + p.obj.Name }

// ObservedAnnotation holds what a dump of a running cluster says of an object. A pod that has it keeps its own name.
const ObservedAnnotation = "lbsim.io/observed"

// nextName returns the name for a family's next pod, without taking it.
func (f *Fleet) nextName(family key) string {
	for ; ; f.numbered[family]++ {
		name := fmt.Sprintf("%s-%d", family.Name, f.numbered[family]+1)
		if f.pods[key{Namespace: family.Namespace, Name: name}] == nil {
			return name
		}
	}
}

func (f *Fleet) meetPod(obj *corev1.Pod, family key) *pod {
	f.podsMet++
	p := &pod{obj: obj, name: f.nextName(family), family: family, order: f.podsMet, rules: podspec.RulesOf(obj)}
	if _, dumped := obj.Annotations[ObservedAnnotation]; dumped && f.pods[key{Namespace: obj.Namespace, Name: obj.Name}] == nil {
		p.name = obj.Name
	}
	f.numbered[family]++
	f.pods[keyOf(obj)] = p
	f.podsByLabel.Set(p, obj.Namespace, obj.Labels)
	f.stalePods.add(p)
	f.publishPod(p)
	return p
}

func (f *Fleet) sawPod(obj *corev1.Pod, gone bool) {
	p := f.pods[keyOf(obj)]
	if p != nil && (gone || p.obj.UID != obj.UID) {
		f.forgetPod(p)
		p = nil
	}
	switch {
	case gone:
	case p == nil:
		f.meetPod(obj, keyOf(obj))
	case p.terminating() && obj.DeletionTimestamp == nil:
		// The news is older than the fleet's own deletion.
	case newer(obj, p.obj):
		f.touchServices(p.obj)
		if !maps.Equal(obj.Labels, p.obj.Labels) {
			f.retryUnplaced()
			f.policies.changed = true
		}
		p.obj = obj
		f.podChanged(p)
		f.stalePods.add(p)
	}
}

// podChanged tells the controllers that watch pods.
func (f *Fleet) podChanged(p *pod) {
	if p.gone {
		f.podsByLabel.Set(p, p.obj.Namespace, nil)
	} else {
		f.podsByLabel.Set(p, p.obj.Namespace, p.obj.Labels)
	}
	f.touchServices(p.obj)
	if p.owner != nil {
		f.staleWorkloads.add(p.owner)
	}
}

// wakePod has the pod looked at again at a time.
func (f *Fleet) wakePod(p *pod, at time.Time) {
	f.alarms.set(string(p.obj.UID), at, func() { f.stalePods.add(p) })
}

// due reports whether a time has come. If not, the pod is looked at again then.
func (f *Fleet) due(p *pod, at time.Time) bool {
	if at.After(f.now) {
		f.wakePod(p, at)
		return false
	}
	return true
}

// deletePod asks for a graceful deletion.
func (f *Fleet) deletePod(p *pod) error {
	if p.gone || p.terminating() {
		return nil
	}
	if err := f.config.Client.CoreV1().Pods(p.obj.Namespace).Delete(f.ctx, p.obj.Name, exactly(p.obj)); unlessGone(err) != nil {
		return fmt.Errorf("deleting pod %s: %w", p.name, err)
	}
	// Delete returns no object, and the controllers must not count this pod again.
	marked := *p.obj
	marked.DeletionTimestamp = ptr.To(metav1.NewTime(f.now.Add(podspec.Grace(&marked.Spec))))
	p.obj, f.wrote = &marked, true
	f.podChanged(p)
	f.stalePods.add(p)
	return nil
}

// removePod deletes the object at once.
func (f *Fleet) removePod(p *pod) error {
	options := exactly(p.obj)
	options.GracePeriodSeconds = ptr.To[int64](0)
	if err := f.config.Client.CoreV1().Pods(p.obj.Namespace).Delete(f.ctx, p.obj.Name, options); unlessGone(err) != nil {
		return fmt.Errorf("deleting pod %s: %w", p.name, err)
	}
	f.buried[p.obj.UID], f.wrote = true, true
	f.forgetPod(p)
	return nil
}

// forgetPod ends whatever is left of a pod whose object has gone.
func (f *Fleet) forgetPod(p *pod) {
	p.gone, p.why = true, "it has gone"
	if p.app != nil {
		f.exit(p)
		f.tellProxy(p, (*sim.HostProxy).Stop)
		f.unplug(p)
	}
	itself := func(other *pod) bool { return other == p }
	if p.node != nil {
		p.node.pods = slices.DeleteFunc(p.node.pods, itself)
	}
	if p.owner != nil {
		p.owner.pods = slices.DeleteFunc(p.owner.pods, itself)
	}
	delete(f.pods, keyOf(p.obj))
	delete(f.unplaced, p)
	delete(f.repelling, p)
	f.retryUnplaced()
	f.podChanged(p)
	f.wait(&p.busy, "")
	f.setFailure(p.id(), nil)
	f.publishPod(p)
	f.event(p.name, "is gone")
}

func (f *Fleet) publishPod(p *pod) {
	info := PodInfo{
		Name: p.name, Namespace: p.obj.Namespace, Workload: p.family.Name, Object: p.obj,
		Address: p.address, Ready: p.ready() && !p.gone, Terminating: p.terminating(), Gone: p.gone, Why: p.why,
		ToldToStop: p.toldToStop, Exited: p.exitedAt, Exits: p.exits, ReadyAt: p.lastReady, order: p.order,
	}
	info.Ownerless = p.owner == nil && len(p.obj.OwnerReferences) == 0 && p.obj.Annotations[ObservedAnnotation] == ""
	if p.node != nil {
		info.Node = p.node.name
	}
	if p.run != nil {
		info.Program = p.run.container
	}
	if p.app != nil {
		info.Ports, info.AssumedPorts = p.app.ports, p.app.assumed
		info.Behaviour = p.app.behaviour.Load()
		if p.startsIn > 0 {
			info.Started, info.Listens = p.startAt, p.startAt.Add(p.startsIn)
		}
		if !p.gone {
			info.Host = p.app.host
		}
	}
	f.listPod(info)
}
