package sim

import (
	"time"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// How long a device remembers a flow, after Linux's nf_conntrack defaults.
const (
	endedFor      = 10 * time.Second
	unansweredFor = 120 * time.Second
	udpFor        = 120 * time.Second
	tcpFor        = 5 * 24 * time.Hour
)

// A life follows a flow far enough to know when it may be forgotten.
type life struct {
	seen         time.Duration
	udp          bool
	answered     bool
	fins         [2]bool // by direction
	reset, ended bool
}

// observe notes a packet of the flow.
func (l *life) observe(p *packet, reply bool, now time.Duration) {
	l.seen, l.udp = now, p.protocol == UDP
	side := 0
	if reply {
		side, l.answered = 1, true
	}
	l.fins[side] = l.fins[side] || p.Flags.Has(tcp.FIN)
	l.reset = l.reset || p.Flags.Has(tcp.RST)
	l.ended = l.reset || l.fins[0] && l.fins[1]
}

func (l *life) expired(now time.Duration) bool {
	keep := tcpFor
	switch {
	case l.ended:
		keep = endedFor
	case l.udp:
		keep = udpFor
	case !l.answered:
		keep = unansweredFor
	}
	return now-l.seen > keep
}

// replacedBy reports whether p opens a new connection on the ports of one that is over.
func (l *life) replacedBy(p *packet) bool { return l.ended && p.Opens() }

type expiring interface {
	comparable
	expired(now time.Duration) bool
}

// A flowTable holds state by flow. It clears out what has expired whenever it
// has doubled, so it needs no timers and stays in proportion to live flows.
type flowTable[T expiring] struct {
	flowMap[T]
	sweepAt int
}

func (t *flowTable[T]) get(k flowKey, now time.Duration) (entry T, ok bool) {
	if found := t.flowMap.get(k); found != entry && !found.expired(now) {
		return found, true
	}
	return entry, false
}

func (t *flowTable[T]) put(k flowKey, entry T, now time.Duration) {
	const smallest = 32
	if t.len >= max(t.sweepAt, smallest) {
		t.removeFunc(func(e T) bool { return e.expired(now) })
		t.sweepAt = 2 * t.len
	}
	t.flowMap.put(k, entry)
}
