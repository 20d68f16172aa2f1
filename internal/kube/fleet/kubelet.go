package fleet

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

const (
	// startDelay, from scheduling to running containers, and teardownDelay, from
	// their exit to the pod's removal, are one turn of the kubelet's relist loop.
	startDelay    = time.Second
	teardownDelay = time.Second
	// minimumGrace is what the kubelet leaves between SIGTERM and SIGKILL, however long preStop took.
	minimumGrace = 2 * time.Second
)

func (f *Fleet) syncPod(p *pod) {
	if p.gone {
		return
	}
	whyBefore := p.why
	waiting, err := f.advance(p)
	if p.gone {
		return
	}
	f.attempt(p.id(), unlessGone(err), func() { f.stalePods.add(p) })
	if waiting != "" {
		waiting = "pod " + p.name + " " + waiting
	}
	f.wait(&p.busy, waiting)
	f.publishPod(p)
	if p.owner != nil && p.why != whyBefore {
		f.staleWorkloads.add(p.owner)
	}
}

// advance takes a pod as far through its life as the time allows, and says
// what a step should wait for, as the end of "pod web-1 …".
func (f *Fleet) advance(p *pod) (waiting string, err error) {
	if p.terminating() && p.toldToStop.IsZero() {
		p.toldToStop = f.now
		f.event(p.name, "is terminating")
	}
	switch phase := p.obj.Status.Phase; {
	case p.node == nil && p.terminating(), p.node != nil && p.node.deleted:
		return "", f.removePod(p)
	case p.node == nil && (phase == corev1.PodSucceeded || phase == corev1.PodFailed):
		p.why = "it has finished"
		return "", nil
	case p.node == nil:
		if err := f.schedule(p); err != nil || p.node == nil {
			return "", err
		}
	}
	if stay, evicted := podspec.EvictedAfter(&p.obj.Spec, p.node.obj); evicted && !p.terminating() && f.due(p, p.node.evictingSince.Add(f.scaled(stay))) {
		f.event(p.name, "is evicted by a taint of "+p.node.name)
		return "", f.deletePod(p)
	}

	switch {
	case p.node.failed:
		// With no kubelet, it neither starts nor finishes terminating.
		p.why = "its node, " + p.node.name + ", has failed"
		if !p.node.lost {
			return "", nil
		}
		return "", f.setReady(p, false)
	case f.RealNodes():
		return f.follow(p)
	case p.terminating():
		return f.stop(p)
	case p.app == nil:
		if p.startAt.IsZero() {
			p.startAt = f.now.Add(startDelay)
		}
		if p.why = "it is starting"; !f.due(p, p.startAt) {
			return "is starting", nil
		}
		f.start(p)
	}
	f.openTargets(p)
	return f.checkReadiness(p)
}

func (f *Fleet) start(p *pod) {
	spec := &p.obj.Spec
	if p.address = p.node.address; !spec.HostNetwork {
		p.address = p.node.freeAddress()
	}
	p.app = f.plug(p)
	f.applyHabits(p)
	for _, port := range append(podspec.Declared(spec), podspec.Probed(spec)...) {
		p.open(port)
	}
	f.event(p.name, "starts at "+p.address.String())
}

// openTargets opens the ports that Services target, if the pod is taken to listen on those.
func (f *Fleet) openTargets(p *pod) {
	declares := len(podspec.Declared(&p.obj.Spec)) > 0
	if declares && !f.config.OpenTargetPorts {
		return
	}
	for _, s := range f.servicesOf(p.obj) {
		for _, port := range s.obj.Spec.Ports {
			if target, ok := podspec.Target(&p.obj.Spec, port); ok && p.open(target) && declares {
				p.app.assumed = with(p.app.assumed, target)
			}
		}
	}
}

// stop follows "Termination of Pods" in Kubernetes' "Pod Lifecycle": preStop,
// SIGTERM, and SIGKILL when the grace period, which counts both, runs out.
func (f *Fleet) stop(p *pod) (waiting string, err error) {
	if p.app == nil {
		return "", f.removePod(p)
	}
	grace := podspec.Grace(&p.obj.Spec)
	if asked := p.obj.DeletionGracePeriodSeconds; asked != nil {
		grace = podspec.Seconds(*asked)
	}
	term := min(podspec.PreStop(&p.obj.Spec), grace)
	wants, kill := term+p.app.behaviour.Load().KeepServing, max(grace, term+minimumGrace)

	if p.exitedAt.IsZero() {
		// The kubelet goes on probing, which decides whether the endpoint is serving.
		_, err = f.checkReadiness(p)
	}
	p.why = "it is terminating"
	if !f.due(p, p.toldToStop.Add(term)) {
		return fmt.Sprintf("is in its preStop hook, which takes %v", term), err
	}
	if !p.signalled {
		p.signalled = true
		f.event(p.name, "gets SIGTERM")
	}
	if p.exitedAt.IsZero() {
		if !f.due(p, p.toldToStop.Add(min(wants, kill))) {
			return "is still serving after SIGTERM", err
		}
		f.exit(p)
		if wants > kill {
			f.event(p.name, fmt.Sprintf("is killed at the end of its grace period of %v", grace))
		} else {
			f.event(p.name, "stops serving")
		}
	}
	if !f.due(p, p.exitedAt.Add(teardownDelay)) {
		return "is stopping", err
	}
	return "", f.removePod(p)
}

func (f *Fleet) exit(p *pod) {
	if p.exitedAt.IsZero() {
		p.exitedAt = f.now
		p.app.exit()
		if f.config.OnExit != nil && p.app.host != nil {
			f.config.OnExit(p.obj, p.app.host.Address())
		}
	}
}
