package sim

import (
	"net/netip"
	"slices"
	"time"
)

// firstProbeSpread is the time within which a new target gets its first probe.
const firstProbeSpread = time.Second

// lateness is the state of [Network.SetLateProbes].
type lateness struct {
	on bool
	// touched holds the addresses at which something has changed in this instant.
	touched map[netip.Addr]bool
}

// SetLateProbes makes every health check as slow as its settings allow: whenever a target
// starts or stops passing, the last probe has only just been sent. Otherwise probes fall by the seed.
func (n *Network) SetLateProbes(on bool) { n.late.on = on }

// changedAt is Changed for a change on one host, or on the node that holds it.
func (n *Network) changedAt(h *Host) {
	n.Changed()
	if !n.late.on {
		return
	}
	if n.late.touched == nil {
		n.late.touched = map[netip.Addr]bool{}
		n.After(0, n.scoutTouched)
	}
	n.late.touched[h.address], n.late.touched[h.nic.address] = true, true
}

func (n *Network) scoutTouched() {
	touched := n.late.touched
	n.late.touched = nil
	for _, p := range n.allPools() {
		for _, t := range p.targets {
			if touched[t.Address] && t.steady() {
				t.scout()
			}
		}
	}
}

// steady is true while a target's probes agree with its health, and no change has put off the next one.
func (t *target) steady() bool {
	return t.counted && !t.postponed && t.health != Initial && t.last != nil && t.last.Passed == (t.health == Healthy)
}

// scout sends a probe that does not count. If its result is new, the next real one waits a whole interval.
func (t *target) scout() {
	n, check := t.pool.net, t.pool.Check
	round, began := t.round, n.Now()
	n.Go(func() {
		if result := t.probe(check); round == t.round && t.steady() && result.Passed != t.last.Passed {
			t.round++
			t.postponed = true
			t.scheduleProbe(check, began)
		}
	})
}

// preferred returns the target that a trace's Prefer leads to, or nil: the pod itself, or else its node.
func (n *Network) preferred(targets []*target, trace *Trace) *target {
	if trace == nil || n.nics.get(trace.Prefer) == nil {
		return nil
	}
	for _, a := range []netip.Addr{trace.Prefer, n.nics.get(trace.Prefer).address} {
		if i := slices.IndexFunc(targets, func(t *target) bool { return t.Address == a }); i >= 0 {
			return targets[i]
		}
	}
	return nil
}
