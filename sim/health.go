package sim

import (
	"fmt"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

// A prober is the schedule and the record of one target's health checks.
type prober struct {
	timer loop.Timer
	// round tells a probe that is under way that it has been called off.
	round   int
	counted bool
	// postponed is true while the next probe has been put off by [Network.SetLateProbes].
	postponed bool
	last      *Probe
	// streak counts the latest probes that disagree with the target's health.
	streak int
	// confirmed is the generation in which a probe last agreed with it.
	confirmed uint64
}

// probing counts what Settled needs, so that asking costs nothing in a large network.
type probing struct {
	// generation moves on with every change that a probe could notice.
	generation                 uint64
	probed, confirmed, pending int
}

// Changed tells the network of a change that it cannot see and a probe might,
// such as a new answer from an application. Targets are unsettled until probed again.
func (n *Network) Changed() {
	n.probing.generation++
	n.probing.confirmed = 0
}

// Settled reports whether the plan is in force, and each target that is probed
// has finished a probe, begun after the last change, that agrees with its state.
func (n *Network) Settled() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stale.Load() == nil && n.probing.pending == 0 && n.probing.confirmed == n.probing.probed
}

// Unsettled describes the targets that keep the network from being Settled.
func (n *Network) Unsettled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var reasons []string
	for _, p := range n.allPools() {
		for _, t := range p.targets {
			if t.pending() || t.counted && t.confirmed != n.probing.generation {
				reasons = append(reasons, fmt.Sprintf("the health of %s in %s is still changing (%s)", t.name(), p.Name, t.reported()))
			}
		}
	}
	return reasons
}

func (t *target) probed() bool { return t.stage == serving && t.pool.Check != nil && t.Mode != Reject }

// restartProbes begins or ends probing, as the target's stage and its pool's check now require.
func (t *target) restartProbes() {
	n := t.pool.net
	t.round++
	t.streak = 0
	t.setConfirmed(false)
	if t.counted {
		n.probing.probed--
	}
	if t.counted = t.probed(); !t.counted {
		n.loop.Stop(&t.timer)
		if t.stage == serving && t.pool.Check == nil {
			t.last = nil
			t.setHealth(Healthy)
		}
		return
	}
	n.probing.probed++
	wait := time.Duration(t.hash.below(int(firstProbeSpread)))
	if n.late.on {
		wait = firstProbeSpread
	}
	n.loop.Set(&t.timer, n.scaled(wait))
}

func (t *target) startProbe() {
	n, check := t.pool.net, t.pool.Check
	round, generation, began := t.round, n.probing.generation, n.Now()
	n.Go(func() {
		result := t.probe(check)
		if round != t.round {
			return
		}
		t.postponed = false
		t.judge(check, result)
		t.setConfirmed(generation == n.probing.generation && t.health != Initial && result.Passed == (t.health == Healthy))
		t.scheduleProbe(check, began)
	})
}

// scheduleProbe sets the next one for an interval after the last began.
func (t *target) scheduleProbe(check *HealthCheck, last time.Duration) {
	n := t.pool.net
	n.loop.Set(&t.timer, last+n.scaled(max(check.Interval, time.Second))-n.Now())
}

func (t *target) judge(check *HealthCheck, result *Probe) {
	if t.last != nil && t.last.Passed != result.Passed {
		t.streak = 0
	}
	t.last = result
	verdict, needed := Unhealthy, check.UnhealthyAfter
	if result.Passed {
		verdict, needed = Healthy, check.HealthyAfter
	}
	if verdict == t.health {
		return
	}
	t.streak++
	atOnce := check.AnswerDecides && result.Status != 0 || check.FirstPassAdmits && result.Passed && t.health == Initial
	if atOnce || t.streak >= needed {
		t.streak = 0
		t.setHealth(verdict)
	}
}

func (t *target) setConfirmed(confirmed bool) {
	p := &t.pool.net.probing
	if t.confirmed == p.generation {
		p.confirmed--
	}
	if t.confirmed = 0; confirmed {
		t.confirmed = p.generation
		p.confirmed++
	}
}
