package sim

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

// A pool is the running state of a Pool.
type pool struct {
	*Pool
	net  *Network
	hash hash
	// owner is the host whose proxy has the pool, or nil for the cloud's.
	owner *Host
	// targets are sorted by address, and include those that are leaving.
	targets []*target
	// eligible caches the candidates of each zone until a target changes.
	eligible map[string]candidates
	sticky   map[netip.Addr]stuck
	// draws counts the choices of the Random algorithm.
	draws uint64
}

// A stage is how far a target is through its membership.
type stage uint8

const (
	joining stage = iota // registered, and not yet known to the data plane
	serving
	leaving // deregistered, and still known to the data plane
	draining
	gone
)

type target struct {
	Target
	pool   *pool
	hash   hash
	stage  stage
	health Health
	// transition moves it to its next stage.
	transition loop.Timer
	leases     map[*lease]bool
	// idle holds proxies' connections to it, the oldest first.
	idle map[reuseKey][]*upstream
	// credit is its standing in the rotation.
	credit int
	// healthyAt is when it last turned healthy, and warmAt when its slow start ends.
	healthyAt, warmAt time.Duration
	prober
}

// A lease is one flow's or connection's use of a target.
type lease struct {
	target *target
	number uint64
	// end resets the flow, for the reason in the hop.
	end func(Hop)
}

func (t *target) lease(end func(Hop)) *lease {
	t.pool.net.leases++
	l := &lease{t, t.pool.net.leases, end}
	if t.leases == nil {
		t.leases = map[*lease]bool{}
	}
	t.leases[l] = true
	return l
}

func (l *lease) release() { delete(l.target.leases, l) }

func (t *target) endLeases(cause Cause, format string) {
	for _, l := range slices.SortedFunc(maps.Keys(t.leases), func(a, b *lease) int { return cmp.Compare(a.number, b.number) }) {
		l.release()
		l.end(Hop{Cause: cause, Subject: t.pool.Name, detail: t.name(), format: format})
	}
}

func (t *target) key() netip.AddrPort { return netip.AddrPortFrom(t.Address, t.Port) }

func (t *target) addressFor(clientPort uint16) netip.AddrPort {
	return netip.AddrPortFrom(t.Address, cmp.Or(t.Port, clientPort))
}

// name prefers what the cluster calls the target, so that traces read in one vocabulary.
func (t *target) name() string {
	if c := t.pool.net.nics.get(t.Address); c != nil && c.node != nil {
		if pod := c.node.pods.get(t.Address); pod != nil {
			return pod.name
		}
		return cmp.Or(c.node.departed[t.Address], c.name)
	}
	return cmp.Or(t.Name, t.Address.String())
}

func (p *pool) configure(spec *Pool) {
	checkChanged := p.Pool != nil && !reflect.DeepEqual(p.Check, spec.Check)
	p.Pool = spec
	p.reconsider()
	old := make(map[netip.AddrPort]*target, len(p.targets))
	for _, t := range p.targets {
		old[t.key()] = t
	}
	wanted := make(map[*target]bool, len(spec.Targets))
	for _, s := range spec.Targets {
		key := netip.AddrPortFrom(s.Address, s.Port)
		t := old[key]
		if t == nil {
			t = &target{pool: p, hash: p.hash.address(s.Address).number(uint64(s.Port)), stage: gone}
			t.transition.Task, t.prober.timer.Task = loop.Func(t.advance), loop.Func(t.startProbe)
			old[key], p.targets = t, append(p.targets, t)
		}
		modeChanged := t.Mode != s.Mode
		t.Target, wanted[t] = s, true
		switch {
		case t.stage == leaving:
			t.enter(serving, 0)
		case t.stage > leaving:
			t.health = Initial
			t.enter(joining, p.lag(Registration, p.AddLag))
		case checkChanged || modeChanged:
			t.restartProbes()
		}
	}
	slices.SortFunc(p.targets, func(a, b *target) int { return a.key().Compare(b.key()) })
	for _, t := range p.targets {
		switch {
		case wanted[t]:
		case t.stage == joining:
			t.enter(draining, p.Drain)
		case t.stage == serving:
			t.enter(leaving, p.lag(Deregistration, p.RemoveLag))
		}
	}
}

// lag lets [Network.SetLag] replace only a cloud's.
func (p *pool) lag(lag Lag, planned time.Duration) time.Duration {
	if p.owner != nil {
		return planned
	}
	return p.net.Lag(lag, planned)
}

// enter moves the target to a stage that, unless it is serving or gone, lasts for d.
func (t *target) enter(s stage, d time.Duration) {
	p, n := t.pool, t.pool.net
	wasProbed, wasPending, before := t.probed(), t.pending(), t.reported()
	t.stage = s
	p.reconsider()
	if s == serving || s == gone {
		n.loop.Stop(&t.transition)
	} else {
		n.loop.Set(&t.transition, n.scaled(d))
	}
	if wasPending {
		n.probing.pending--
	}
	if t.pending() {
		n.probing.pending++
	}
	if wasProbed != t.probed() || s == serving && t.health == Initial {
		t.restartProbes()
	}
	if s != gone && t.reported() != before {
		t.announce()
	}
	if tell := n.config.OnLeave; s == gone && tell != nil && p.owner == nil {
		tell(p.Name, t.name())
	}
}

// pending is true while the data plane has yet to learn of a change.
func (t *target) pending() bool { return t.stage == joining || t.stage == leaving }

func (t *target) advance() {
	p := t.pool
	switch t.stage {
	case joining:
		t.enter(serving, 0)
	case leaving:
		t.enter(draining, p.Drain)
	case draining:
		t.enter(gone, 0)
		p.targets = slices.DeleteFunc(p.targets, func(other *target) bool { return other == t })
		if p.ResetDrained {
			t.endLeases(TargetRemoved, "reset the connection: %t has left the pool")
		}
	}
}

// dissolve ends a pool that the plan no longer has.
func (p *pool) dissolve() {
	for _, t := range p.targets {
		t.enter(gone, 0)
		if p.ResetDrained {
			t.endLeases(TargetRemoved, "reset the connection: the pool of %t is gone")
		}
	}
	p.targets = nil
}

func (t *target) setHealth(h Health) {
	if t.health == h {
		return
	}
	p := t.pool
	if t.warmAt = 0; h == Healthy && p.SlowStart > 0 && slices.ContainsFunc(p.targets, (*target).longHealthy) {
		t.warmAt = p.net.Now() + p.net.scaled(p.SlowStart)
	}
	t.health = h
	p.reconsider()
	if h == Healthy {
		t.healthyAt = p.net.Now()
	}
	t.announce()
	if h == Unhealthy && p.ResetUnhealthy && len(t.leases) > 0 && !p.candidates(t.Zone).failingOpen {
		t.endLeases(TargetUnhealthy, "reset the connection: %t is unhealthy")
	}
}

// longHealthy leaves out a target in slow start, and one that joined together with those that are only now probed.
func (t *target) longHealthy() bool {
	n := t.pool.net
	return t.stage == serving && t.health == Healthy && n.Now() >= max(t.warmAt, t.healthyAt+n.scaled(firstProbeSpread))
}

func (t *target) reported() Health {
	if t.stage >= leaving {
		return Draining
	}
	return t.health
}

func (t *target) state() TargetHealth {
	state := TargetHealth{t.Target, t.reported(), t.last}
	state.Name = t.name()
	return state
}

func (t *target) announce() {
	if tell := t.pool.net.config.OnHealth; tell != nil && t.pool.owner == nil {
		tell(t.pool.Name, t.state())
	}
}

// Health returns the targets of a pool, draining ones included. A target that
// the network has not yet been told of is missing. It is safe from any goroutine.
func (n *Network) Health(pool string) []TargetHealth {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.pools[pool]
	if p == nil {
		return nil
	}
	states := make([]TargetHealth, len(p.targets))
	for i, t := range p.targets {
		states[i] = t.state()
	}
	return states
}
