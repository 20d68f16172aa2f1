package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A race is a way in which two parts that learn of a change at different times lose requests.
type race uint8

const (
	lateBalancer race = iota // a pod stopped while it was still a target
	lateProxy                // a pod stopped while it was still in kube-proxy's rules
	cutShort                 // a pod stopped with requests under way
	frozenProxy
	lateCheck    // a Local node lost its last pod while it still counted as healthy
	staleZone    // a zone had left DNS, and the client did not know
	earlyReady   // Kubernetes went on with a rollout before the balancer used the new pods
	noPod        // for a while no pod was ready
	deadTarget   // a dead node was still a healthy target
	deadEndpoint // a dead node's pods were still endpoints
)

func (r race) atStoppedPod() bool { return r <= frozenProxy }

// A heat is one instance of a race.
type heat struct {
	race race
	// who is the pod or node that it was about, and gap by how much the records show it to have been lost.
	who string
	gap time.Duration
	// pod is the one that stopped too soon or was ready too soon, if there is one.
	pod  *fleet.PodInfo
	pool sim.Pool
}

// A history is the pods that have been behind an object, with those that have gone.
type history struct {
	*subject
	pods []fleet.PodInfo
}

func (s *subject) history() history {
	h := history{subject: s}
	var selectors []labels.Selector
	for _, name := range s.Backends() {
		if svc := s.service(s.id.Namespace + "/" + name); svc != nil && len(svc.Spec.Selector) > 0 {
			selectors = append(selectors, labels.SelectorFromSet(svc.Spec.Selector))
		}
	}
	for _, pod := range s.world.Fleet.AllPods() {
		selects := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Object.Labels)) }
		if pod.Namespace == s.id.Namespace && slices.ContainsFunc(selectors, selects) {
			h.pods = append(h.pods, pod)
		}
	}
	return h
}

// judge returns the race that a spell of failures was lost to, if the records show one.
func (h history) judge(spell traffic.Spell) (heat, bool) {
	var found heat
	trace, ok := spell.Sample.Trace, false
	if i := slices.IndexFunc(h.balancer.Pools, func(p sim.Pool) bool { return p.Name == trace.Pool }); i >= 0 {
		found.pool = h.balancer.Pools[i]
	}
	switch spell.Fault.Cause {
	case sim.NoSuchPod, sim.ClosedPort, sim.PodStopped:
		ok = h.stoppedPod(spell, &found)
	case sim.MachineDown:
		ok = h.deadNode(spell, &found)
	case sim.NoLocalEndpoints:
		ok = h.frozen(spell, &found) || h.podlessNode(spell, &found) || h.noTarget(spell, &found)
	case sim.NoEndpoints:
		ok = h.frozen(spell, &found) || h.noTarget(spell, &found)
	case sim.NoTargets, sim.NoHealthyTarget:
		ok = h.noTarget(spell, &found)
	}
	return found, ok
}

// lastToExit returns the pod, of those that match, that had most lately exited at a time.
func (h history) lastToExit(at time.Duration, matches func(*fleet.PodInfo) bool) (last *fleet.PodInfo) {
	// The network runs a little ahead of the pods' clock.
	const slack = 100 * time.Millisecond
	for i := range h.pods {
		pod := &h.pods[i]
		if !pod.Exited.IsZero() && h.world.At(pod.Exited) <= at+slack && matches(pod) && (last == nil || pod.Exited.After(last.Exited)) {
			last = pod
		}
	}
	return last
}

func (h history) stoppedPod(spell traffic.Spell, found *heat) bool {
	fault := spell.Fault
	pod := h.lastToExit(fault.At, func(p *fleet.PodInfo) bool {
		// On its node's network a pod shares an address with those that follow it.
		byAddress := p.Address == fault.Dst.Addr() && (!p.Object.Spec.HostNetwork || h.listened(p, fault.Dst.Port()))
		return p.Name == fault.Where || p.Name == fault.Subject || byAddress
	})
	if pod == nil {
		return false
	}
	exited := h.world.At(pod.Exited)
	found.pod, found.who, found.gap = pod, pod.Name, spell.Last-exited
	switch {
	case fault.Cause == sim.PodStopped:
		found.race, found.gap = cutShort, exited-spell.First
	case h.targetsPods(found.pool):
		found.race = lateBalancer
	case h.frozen(spell, found):
	case h.local() && found.pool.Check != nil && !h.hadReadyPod(pod.Node, spell.Last):
		// kube-proxy falls back on a terminating pod only because the balancer still sends to its node.
		found.race, found.who = lateCheck, pod.Node
		if spell.Sample.StaleDNS {
			found.race, found.who = staleZone, ""
		}
	default:
		found.race = lateProxy
	}
	return true
}

func (h history) hadReadyPod(node string, at time.Duration) bool {
	return slices.ContainsFunc(h.pods, func(p fleet.PodInfo) bool {
		return p.Node == node && !p.ReadyAt.IsZero() && h.world.At(p.ReadyAt) <= at && !h.stopping(&p, at)
	})
}

// stopping reports whether a pod had been told to stop, or had gone untold, by a time.
func (h history) stopping(pod *fleet.PodInfo, at time.Duration) bool {
	since := cmp.Or(pod.ToldToStop, pod.Exited)
	return !since.IsZero() && h.world.At(since) <= at
}

func (history) listened(pod *fleet.PodInfo, port uint16) bool {
	for _, p := range pod.Ports {
		if p.Number == port {
			return true
		}
	}
	return false
}

// targetsPods reports whether a pool passes kube-proxy by.
func (h history) targetsPods(pool sim.Pool) bool {
	return pool.Name != "" && !slices.ContainsFunc(pool.Targets, func(t sim.Target) bool {
		return h.world.Fleet.IsNode(t.Address) && !slices.ContainsFunc(h.pods, func(p fleet.PodInfo) bool { return p.Address == t.Address && h.listened(&p, t.Port) })
	})
}

func (h history) frozen(spell traffic.Spell, found *heat) bool {
	node, err := h.world.Fleet.Node(spell.Sample.Trace.Node)
	if err != nil || !node.ProxyFrozen && (node.ProxyThawed.IsZero() || h.world.At(node.ProxyThawed) < spell.First) {
		return false
	}
	found.race, found.who, found.pod = frozenProxy, node.Name, nil
	return true
}

func (h history) deadNode(spell traffic.Spell, found *heat) bool {
	node, err := h.world.Fleet.Node(spell.Fault.Where)
	if err != nil || node.FailedAt.IsZero() {
		return false
	}
	trace := spell.Sample.Trace
	found.race, found.who, found.gap = deadTarget, node.Name, spell.Last-h.world.At(node.FailedAt)
	switch {
	case spell.Sample.StaleDNS:
		found.race, found.who = staleZone, ""
	case trace.Node != "" && trace.Node != node.Name:
		if !h.frozen(spell, found) {
			found.race = deadEndpoint
		}
	case trace.FailedOpen || trace.Balancer == "":
		// Nothing was going to take the node out of the way.
		return false
	}
	return true
}

func (h history) podlessNode(spell traffic.Spell, found *heat) bool {
	node := spell.Fault.Where
	pod := h.lastToExit(spell.Fault.At, func(p *fleet.PodInfo) bool { return p.Node == node })
	if pod == nil || found.pool.Check == nil || spell.Sample.Trace.FailedOpen && !spell.Sample.StaleDNS {
		return false
	}
	// Past the time that the health check needs, it is not late but blind.
	if found.gap = spell.Last - h.world.At(pod.Exited); found.gap > h.timeToLetGo(found.pool)+h.ttl()+patience {
		return false
	}
	found.race, found.who, found.pod = lateCheck, node, pod
	if spell.Sample.StaleDNS {
		found.race, found.who = staleZone, ""
	}
	return true
}

// patience is what a controller may add to a lag before the lag stops being the explanation.
const patience = 30 * time.Second

// noTarget covers a time in which the balancer, or one zone of it, had nowhere to send.
func (h history) noTarget(spell traffic.Spell, found *heat) bool {
	var oldest *fleet.PodInfo
	replaced, readyNow := false, false
	for i := range h.pods {
		pod := &h.pods[i]
		stopping := h.stopping(pod, spell.Last)
		replaced, readyNow = replaced || stopping, readyNow || pod.Ready && !pod.Terminating
		if !stopping && !pod.ReadyAt.IsZero() && h.world.At(pod.ReadyAt) <= spell.Last && (oldest == nil || pod.ReadyAt.Before(oldest.ReadyAt)) {
			oldest = pod
		}
	}
	switch {
	case !readyNow:
		return false
	case spell.Sample.StaleDNS:
		found.race = staleZone
		return true
	case !replaced:
		return false
	case oldest == nil || spell.Fault.Cause == sim.NoEndpoints && spell.First < h.world.At(oldest.ReadyAt):
		found.race = noPod
		return true
	}
	found.race, found.who, found.pod, found.gap = earlyReady, oldest.Name, oldest, spell.Last-h.world.At(oldest.ReadyAt)
	if spell.Fault.Cause == sim.NoEndpoints {
		found.race, found.who, found.pod = noPod, "", nil
	}
	return found.gap <= h.timeToUse(found.pool)+patience
}
