package sim

import (
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// candidates are the targets that may take a new connection through one frontend.
type candidates struct {
	targets     []*target
	failingOpen bool
	// registered counts those that would, if they were healthy.
	registered int
}

func (t *target) inDataPlane() bool { return t.stage == serving || t.stage == leaving }

func (t *target) works() bool {
	return t.health == Healthy || t.health == Initial && (t.pool.Check == nil || t.pool.Check.ServeInitial)
}

// keepsUDP reports whether a UDP flow stays with the target.
func (t *target) keepsUDP() bool {
	return t.inDataPlane() && (t.works() || t.pool.candidates(t.Zone).failingOpen)
}

// reconsider drops what was worked out from the targets' states.
func (p *pool) reconsider() {
	p.eligible = nil
	p.net.choices++
}

func (p *pool) candidates(zone string) candidates {
	if !p.Zonal {
		zone = ""
	}
	if c, ok := p.eligible[zone]; ok {
		return c
	}
	var all, healthy, backups []*target
	for _, t := range p.targets {
		if !t.inDataPlane() || zone != "" && t.Zone != zone || t.Mode == Reject || t.Mode == StickyOnly {
			continue
		}
		all = append(all, t)
		switch {
		case !t.works():
		case t.Mode == Backup:
			backups = append(backups, t)
		default:
			healthy = append(healthy, t)
		}
	}
	c := candidates{targets: healthy, registered: len(all)}
	switch {
	case len(healthy) > 0:
	case len(backups) > 0:
		c.targets = backups
	case p.FailOpen && len(all) > 0:
		c.targets, c.failingOpen = all, true
	}
	if p.eligible == nil {
		p.eligible = map[string]candidates{}
	}
	p.eligible[zone] = c
	return c
}

// A request is what a balancer chooses by.
type request struct {
	flow
	seq tcp.Seq
	// cookie is the value of the pool's sticky cookie, if the client sent one.
	cookie string
	// avoid holds the targets that have just failed this request.
	avoid []*target
}

func (r request) avoids(t *target) bool { return slices.Contains(r.avoid, t) }

type choice struct {
	target      *target
	failingOpen bool
}

func (c choice) hop(s *site) Hop {
	hop := Hop{Where: s.name, Subject: c.target.name(), format: "chooses %s"}
	if c.failingOpen {
		hop.format = "no healthy target, fails open to %s"
	}
	return hop
}

// choose picks a target from a pool for a frontend in a zone, or returns the hop that says why there is none.
func (s *site) choose(poolName, zone string, r request, trace *Trace) (picked choice, refusal Hop) {
	refusal = Hop{Where: s.name, Cause: NoTargets, Subject: poolName, detail: zone, format: "has no targets"}
	if p := s.pool(poolName); p != nil {
		c := p.candidates(zone)
		preferred, stuck := s.net.preferred(c.targets, trace), p.stuckTo(r)
		switch {
		case preferred != nil && !r.avoids(preferred):
			picked = choice{preferred, c.failingOpen}
		case stuck != nil:
			picked = choice{target: stuck}
		case len(c.targets) > 0:
			picked = choice{p.pick(c.targets, r), c.failingOpen}
			p.stick(r.src.Addr(), picked.target)
		case c.registered > 0:
			refusal.Cause, refusal.format = NoHealthyTarget, "has no healthy target"
		case p.Zonal && zone != "" && len(p.targets) > 0:
			refusal.format = "has no targets in zone %t"
		}
	}
	trace.chose(s, poolName, picked)
	return picked, refusal
}

func (p *pool) pick(targets []*target, r request) *target {
	if len(r.avoid) > 0 {
		if others := slices.DeleteFunc(slices.Clone(targets), r.avoids); len(others) > 0 {
			targets = others
		}
	}
	var h hash
	switch p.Algorithm {
	case RoundRobin:
		return p.rotate(targets)
	case Random:
		return p.draw(targets)
	case LeastConnections:
		load := func(t *target) float64 { return float64(len(t.leases)) / float64(t.weight()) }
		least := load(targets[0])
		for _, t := range targets {
			least = min(least, load(t))
		}
		return p.rotate(slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return load(t) > least }))
	case HashFlow:
		h = h.flow(r.flow)
	case HashFlowAndSequence:
		h = h.flow(r.flow).number(uint64(r.seq))
	case HashAddresses:
		h = h.address(r.src.Addr()).address(r.dst.Addr())
	case HashAddressesAndProtocol:
		h = h.address(r.src.Addr()).address(r.dst.Addr()).number(uint64(r.protocol))
	}
	// Rendezvous hashing. Weights do not count: no modelled cloud weighs a hash.
	best, top := targets[0], hash(0)
	for _, t := range targets {
		if score := t.hash.number(uint64(h)); score > top {
			best, top = t, score
		}
	}
	return best
}

// weight is in hundredths, so that a slow start can rise by small steps.
func (t *target) weight() int {
	full, n := 100*max(t.Weight, 1), t.pool.net
	left, whole := t.warmAt-n.Now(), n.scaled(t.pool.SlowStart)
	if left <= 0 || whole <= 0 {
		return full
	}
	return max(1, int(float64(full)*(1-float64(left)/float64(whole))))
}

func (p *pool) draw(targets []*target) *target {
	total := 0
	for _, t := range targets {
		total += t.weight()
	}
	p.draws++
	at := p.hash.number(p.draws).below(total)
	for _, t := range targets {
		if at -= t.weight(); at < 0 {
			return t
		}
	}
	return targets[0]
}

// rotate is smooth weighted round robin: heavier targets come up more often, and never in one run.
func (p *pool) rotate(targets []*target) *target {
	best, total := targets[0], 0
	for _, t := range targets {
		t.credit += t.weight()
		total += t.weight()
		if t.credit > best.credit {
			best = t
		}
	}
	best.credit -= total
	return best
}

type stuck struct {
	target *target
	until  time.Duration
}

func (t *target) cookie() string { return strconv.FormatUint(uint64(t.hash), 16) }

func (p *pool) stuckTo(r request) *target {
	var t *target
	if s := p.sticky[r.src.Addr()]; p.StickyFor > 0 && p.net.Now() < s.until {
		t = s.target
	}
	if r.cookie != "" {
		if i := slices.IndexFunc(p.targets, func(t *target) bool { return t.cookie() == r.cookie }); i >= 0 {
			t = p.targets[i]
		}
	}
	if t == nil || r.avoids(t) || !t.inDataPlane() || !t.works() || t.Mode == Reject {
		return nil
	}
	return t
}

func (p *pool) stick(client netip.Addr, t *target) {
	if p.StickyFor == 0 {
		return
	}
	if p.sticky == nil {
		p.sticky = map[netip.Addr]stuck{}
	}
	p.sticky[client] = stuck{t, p.net.Now() + p.net.scaled(p.StickyFor)}
}
