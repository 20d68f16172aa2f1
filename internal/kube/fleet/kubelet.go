package fleet

import (
	"cmp"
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
	if p.run != nil && p.run.Program == nil {
		f.config.OnProgram()
	}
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
		f.retryConstrained()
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
	if stay, evicted := podspec.EvictedAfter(&p.obj.Spec, p.node.obj); evicted && !p.terminating() &&
		f.due(p, p.node.evictingSince.Add(f.scaled(stay))) {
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
	starting := f.listen(p)
	waiting, err = f.checkReadiness(p)
	return cmp.Or(waiting, starting), err
}

func (f *Fleet) start(p *pod) {
	spec := &p.obj.Spec
	if p.address = p.node.address; !spec.HostNetwork {
		p.address = p.node.freeAddress()
	}
	p.app = f.plug(p)
	if f.config.Program != nil && f.config.Program(p.obj) != "" {
		p.run = &programRun{container: f.config.Program(p.obj)}
	}
	f.applyHabits(p)
	p.startsIn = p.app.behaviour.Load().StartsIn
	for _, port := range append(podspec.Declared(spec), podspec.Probed(spec)...) {
		p.open(port)
	}
	f.event(p.name, "starts at "+p.address.String())
}

// openTargets opens the ports that Services target and balancers probe, if the pod is taken to listen on those.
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
	for _, port := range f.probedPorts[p.family] {
		if p.open(port) {
			p.app.assumed = with(p.app.assumed, port)
		}
	}
}

// listen opens the ports once the application has had its time to start, and until then says what a step should wait for.
func (f *Fleet) listen(p *pod) (waiting string) {
	switch {
	case !p.app.listeningAt.IsZero() || podspec.Restarted(&p.obj.Spec, p.startsIn) != "":
	case f.due(p, p.startAt.Add(p.startsIn)):
		p.app.startListening(f.now, p.isProgramsOwn)
		if p.startsIn > 0 {
			f.config.Network.Do(f.config.Network.Changed)
			f.event(p.name, "starts listening")
		}
	default:
		return fmt.Sprintf("takes %v to start listening", p.startsIn)
	}
	return ""
}
