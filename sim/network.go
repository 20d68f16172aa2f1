package sim

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

// Config is what a Network is made from.
type Config struct {
	// Seed fixes every random choice.
	Seed uint64
	// Clock returns the time since the network was made, for Step and Run to
	// follow. Without one, time passes only in Advance.
	Clock func() time.Duration
	// Speed divides the cloud's intervals: probes, idle and backend timeouts, lags and
	// drains. TCP's timers and probe timeouts are never shortened. Zero means 1.
	Speed float64
	// OnHealth, if not nil, is told from inside when a target changes state.
	OnHealth func(pool string, target TargetHealth)
	// OnLeave, if not nil, is told from inside when a target is out of its pool for good.
	OnLeave func(pool, target string)
}

// A Network carries packets between hosts, through whatever the current [Plan] puts in their way.
type Network struct {
	config Config
	epoch  time.Time
	wake   chan struct{}
	// stale holds the source of a plan that has yet to be applied.
	stale atomic.Pointer[func() Plan]

	mu   sync.Mutex
	loop loop.Loop

	nics        addressMap[*nic] // by every address that leads to one
	routes      []route
	impairments []Impairment
	lags        map[Lag]time.Duration
	chance      *rand.Rand
	capture     *capture
	counters    counters
	// spent holds empty packets for the next senders.
	spent []*packet

	plan      Plan
	balancers map[string]*balancer
	hostnames map[string]*balancer
	pools     map[string]*pool
	firewalls firewallSet
	local     map[localAddress]bool
	relays    []*edge
	// proxies are those that hosts run.
	proxies []*site
	late    lateness
	leases  uint64
	// choices moves on whenever a pool's candidates may have changed.
	choices uint64
	probing probing
}

// NewNetwork returns an empty network. Close it to end its processes.
func NewNetwork(config Config) *Network {
	return &Network{
		config:    config,
		epoch:     time.Now(),
		wake:      make(chan struct{}, 1),
		chance:    rand.New(rand.NewPCG(config.Seed, 0)),
		counters:  counters{Dropped: map[Cause]int{}},
		balancers: map[string]*balancer{},
		pools:     map[string]*pool{},
		probing:   probing{generation: 1},
	}
}

// Do runs f inside the network. It must not be called from inside.
func (n *Network) Do(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.catchUp()
	before, wasBusy := n.loop.Next()
	f()
	if after, busy := n.loop.Next(); busy && (!wasBusy || after < before) {
		n.nudge()
	}
}

// Go starts f as a process, which may block on connections and on Sleep.
func (n *Network) Go(f func()) { n.loop.Go(f) }

// Sleep blocks the calling process for d. It returns false if the network has closed.
func (n *Network) Sleep(d time.Duration) bool { return n.loop.Sleep(d) }

// After calls f inside the network once d has passed.
func (n *Network) After(d time.Duration, f func()) { n.loop.After(d, f) }

// Now is the network's time since it was made.
func (n *Network) Now() time.Duration { return n.loop.Now() }

// Time is Now as a date, for the deadlines of connections.
func (n *Network) Time() time.Time { return n.epoch.Add(n.Now()) }

// Step runs what is due by the clock, and returns how long the caller may sleep
// before the next call, unless Wake delivers first. It also runs what is due
// within lookahead, which spares a virtual clock a sleep between every two packets.
func (n *Network) Step(lookahead time.Duration) time.Duration {
	select {
	case <-n.wake:
	default:
	}
	n.refresh()
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.config.Clock()
	n.loop.RunUntil(now + lookahead)
	n.loop.Skip(now)
	if next, ok := n.loop.Next(); ok {
		return min(next-now, time.Hour)
	}
	return time.Hour
}

// Wake delivers when Step has work sooner than it said.
func (n *Network) Wake() <-chan struct{} { return n.wake }

// Run calls Step whenever there is work, until ctx ends.
func (n *Network) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-n.wake:
		}
		timer.Reset(n.Step(0))
	}
}

// Advance runs the network for d of its own time, without waiting for any clock.
func (n *Network) Advance(d time.Duration) {
	n.refresh()
	n.mu.Lock()
	defer n.mu.Unlock()
	until := n.Now() + d
	n.loop.RunUntil(until)
	n.loop.Skip(until)
}

// Close ends every process and stops the network for good.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loop.Close()
}

func (n *Network) catchUp() {
	if n.config.Clock != nil {
		n.loop.Skip(n.config.Clock())
	}
}

func (n *Network) nudge() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// scaled shortens one of the cloud's intervals by the configured speed.
func (n *Network) scaled(d time.Duration) time.Duration {
	if n.config.Speed <= 0 {
		return d
	}
	return time.Duration(float64(d) / n.config.Speed)
}
