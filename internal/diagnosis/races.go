package diagnosis

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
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
	notListening // a new pod was Ready before it listened
	noPod        // for a while no pod was ready
	deadTarget   // a dead node was still a healthy target
	deadEndpoint // a dead node's pods were still endpoints
)

func (r race) atStoppedPod() bool { return r <= frozenProxy }

// A raceInstance is one time that a race was lost.
type raceInstance struct {
	race race
	// who is the pod or node that it was about, and gap by how much the records show it to have been lost.
	who string
	gap time.Duration
	// pod is the one that stopped too soon or was ready too soon, if there is one.
	pod  *fleet.PodInfo
	pool sim.Pool
	// proxy names the one in the cluster whose pool that is, if it is not the load balancer's.
	proxy string
}

// A history is the pods that have been behind an object, with those that have gone.
type history struct {
	*subject
	pods     []fleet.PodInfo
	services []*corev1.Service
	// called holds the routes whose traffic it is about.
	called frontdoor.FrontDoor
	// before is true if its pods run the proxy that takes the object.
	before bool
}

func (s *subject) history() history {
	services := s.world.BackendServices(s.FrontDoor)
	return history{s, s.world.Fleet.SelectedBy(services...), services, s.FrontDoor, false}
}

// identify returns the race that a run of failures was lost to, if the records show one.
func (h history) identify(run traffic.FailureRun) (raceInstance, bool) {
	var found raceInstance
	var ok bool
	found.pool = h.Balancer.Pool(run.Sample.Trace.Pool)
	switch past := pastProxy(run.Sample.Trace, run.Fault); {
	case h.before && past, h.Via != "" && !past:
		return found, false
	case h.Via != "":
		legs := run.Sample.Trace.Legs
		found.pool, found.proxy = h.Proxy.Pool(legs[len(legs)-1].Pool), h.Via
	}
	switch run.Fault.Cause {
	case sim.NoSuchPod, sim.ClosedPort, sim.PodStopped:
		ok = run.Fault.Cause == sim.ClosedPort && h.slowPod(run, &found) || h.stoppedPod(run, &found)
	case sim.MachineDown:
		ok = h.deadNode(run, &found)
	case sim.NoLocalEndpoints:
		ok = h.frozen(run, &found) || h.podlessNode(run, &found) || h.noTarget(run, &found)
	case sim.NoEndpoints:
		ok = h.frozen(run, &found) || h.noTarget(run, &found)
	case sim.NoTargets, sim.NoHealthyTarget:
		ok = h.noTarget(run, &found)
	}
	return found, ok
}

// clockSlack allows for the network running a little ahead of the pods' clock.
const clockSlack = 100 * time.Millisecond

// lastToExit returns the pod, of those that match, that had most lately exited at a time.
func (h history) lastToExit(at time.Duration, matches func(*fleet.PodInfo) bool) (last *fleet.PodInfo) {
	for i := range h.pods {
		pod := &h.pods[i]
		if !pod.Exited.IsZero() && h.world.At(pod.Exited) <= at+clockSlack && matches(pod) && (last == nil || pod.Exited.After(last.Exited)) {
			last = pod
		}
	}
	return last
}

func (h history) stoppedPod(run traffic.FailureRun, found *raceInstance) bool {
	fault := run.Fault
	pod := h.lastToExit(fault.At, func(p *fleet.PodInfo) bool {
		// On its node's network a pod shares an address with those that follow it.
		byAddress := p.Address == fault.Dst.Addr() && (!p.Object.Spec.HostNetwork || h.listened(p, fault.Dst.Port()))
		return p.Name == fault.Where || p.Name == fault.Subject || byAddress
	})
	if pod == nil {
		return false
	}
	exited := h.world.At(pod.Exited)
	found.pod, found.who, found.gap = pod, pod.Name, run.Last-exited
	switch {
	case fault.Cause == sim.PodStopped:
		found.race, found.gap = cutShort, exited-run.First
	case h.targetsPods(found.pool):
		found.race = lateBalancer
	case h.frozen(run, found):
	case h.local() && found.pool.Check != nil && !h.hadReadyPod(pod.Node, run.Last):
		// kube-proxy falls back on a terminating pod only because the balancer still sends to its node.
		found.race, found.who = lateCheck, pod.Node
		if run.Sample.StaleDNS {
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
	if h.Via != "" {
		// A target with a name is a Service's cluster IP.
		return !slices.ContainsFunc(pool.Targets, func(t sim.Target) bool { return t.Name != "" })
	}
	return pool.Name != "" && !slices.ContainsFunc(pool.Targets, func(t sim.Target) bool {
		return h.world.Fleet.IsNode(t.Address) && !slices.ContainsFunc(h.pods, func(p fleet.PodInfo) bool {
			return p.Address == t.Address && h.listened(&p, t.Port)
		})
	})
}

func (h history) frozen(run traffic.FailureRun, found *raceInstance) bool {
	node, err := h.world.Fleet.Node(run.Sample.Trace.Node)
	if err != nil || !node.ProxyFrozen && (node.ProxyThawed.IsZero() || h.world.At(node.ProxyThawed) < run.First) {
		return false
	}
	found.race, found.who, found.pod = frozenProxy, node.Name, nil
	return true
}

func (h history) deadNode(run traffic.FailureRun, found *raceInstance) bool {
	node, err := h.world.Fleet.Node(run.Fault.Where)
	if err != nil || node.FailedAt.IsZero() {
		return false
	}
	trace := run.Sample.Trace
	found.race, found.who, found.gap = deadTarget, node.Name, run.Last-h.world.At(node.FailedAt)
	switch {
	case run.Sample.StaleDNS:
		found.race, found.who = staleZone, ""
	case trace.Node != "" && trace.Node != node.Name:
		if !h.frozen(run, found) {
			found.race = deadEndpoint
		}
	case trace.FailedOpen || trace.Balancer == "":
		// Nothing was going to take the node out of the way.
		return false
	}
	return true
}

func (h history) podlessNode(run traffic.FailureRun, found *raceInstance) bool {
	node := run.Fault.Where
	pod := h.lastToExit(run.Fault.At, func(p *fleet.PodInfo) bool { return p.Node == node })
	if pod == nil || found.pool.Check == nil || run.Sample.Trace.FailedOpen && !run.Sample.StaleDNS {
		return false
	}
	// If it goes on for longer than the health check needs, the check does not see the fault at all, and this is no race.
	if found.gap = run.Last - h.world.At(pod.Exited); found.gap > h.timeToLetGo(found.pool)+h.ttl()+patience {
		return false
	}
	found.race, found.who, found.pod = lateCheck, node, pod
	if run.Sample.StaleDNS {
		found.race, found.who = staleZone, ""
	}
	return true
}

// patience is what a controller may add to a lag before the lag stops being the explanation.
const patience = 30 * time.Second

// noTarget covers a time in which the balancer, or one zone of it, had nowhere to send.
func (h history) noTarget(run traffic.FailureRun, found *raceInstance) bool {
	var oldest *fleet.PodInfo
	replaced, readyNow := false, false
	for i := range h.pods {
		pod := &h.pods[i]
		stopping := h.stopping(pod, run.Last)
		replaced, readyNow = replaced || stopping, readyNow || pod.Ready && !pod.Terminating
		if !stopping && !pod.ReadyAt.IsZero() && h.world.At(pod.ReadyAt) <= run.Last && (oldest == nil || pod.ReadyAt.Before(oldest.ReadyAt)) {
			oldest = pod
		}
	}
	switch {
	case !readyNow:
		return false
	case run.Sample.StaleDNS:
		found.race = staleZone
		return true
	case !replaced:
		return false
	case oldest == nil || run.Fault.Cause == sim.NoEndpoints && run.First < h.world.At(oldest.ReadyAt):
		found.race = noPod
		return true
	case readyTooSoon(oldest) && run.Fault.Cause != sim.NoEndpoints:
		found.blameSlowStart(oldest)
		return run.Last-h.world.At(oldest.Listens) <= h.timeToUse(found.pool)+patience
	}
	found.race, found.who, found.pod, found.gap = earlyReady, oldest.Name, oldest, run.Last-h.world.At(oldest.ReadyAt)
	if run.Fault.Cause == sim.NoEndpoints {
		found.race, found.who, found.pod = noPod, "", nil
	}
	return found.gap <= h.timeToUse(found.pool)+patience
}
