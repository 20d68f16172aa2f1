package world

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/world/bubble"
)

const (
	// SettleLimit is how long a change may take.
	SettleLimit = 30 * time.Minute
	// shortestSettleLimit holds at any speed, which controllers' back-off does not follow.
	shortestSettleLimit = 3 * time.Minute
	// pollInterval is how often a wait looks at what the network is not told of.
	pollInterval = 100 * time.Millisecond
)

var errTimeUp = errors.New("time is up")

// Unsettled is the error of a change that is still going on at SettleLimit.
type Unsettled struct {
	After time.Duration
	// Waiting describes what has not finished.
	Waiting []string
}

func (u *Unsettled) Error() string {
	return fmt.Sprintf("the world has not settled after %.0f minutes:\n  %s", u.After.Minutes(), strings.Join(u.Waiting, "\n  "))
}

// Quiesce returns once the controllers have done all that they can in this instant.
func (w *World) Quiesce() {
	if w.Config.onRealClock() {
		w.awaitLull()
		return
	}
	bubble.Quiesce()
}

// await lets time pass until done, for at most limit. The network moves only
// while every controller waits, so one seed gives one order of events.
func (w *World) await(limit, poll time.Duration, done func() bool) error {
	deadline := w.Now() + limit
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		// On the real clock the network runs by itself.
		sleep, wake := realPoll, (<-chan struct{})(nil)
		if !w.Config.onRealClock() {
			w.Quiesce()
			sleep, wake = w.Network.Step(w.lookahead()), w.Network.Wake()
		}
		w.openProbedPorts()
		if w.life.due.Swap(false) {
			if err := w.RestartControllers(); err != nil {
				return err
			}
			continue
		}
		if err := w.crash.get(); err != nil {
			return err
		}
		if w.Config.Pulse != nil {
			if err := w.Config.Pulse(); err != nil {
				return err
			}
		}
		if w.timeChange(); done() {
			return nil
		}
		left := deadline - w.Now()
		if left <= 0 {
			return errTimeUp
		}
		timer.Reset(min(sleep, poll, left))
		select {
		case <-timer.C:
		case <-wake:
		}
	}
}

// lookahead is how far the network may run ahead of the controllers: far less
// than any interval that matters to them, unless they have nothing to do.
func (w *World) lookahead() time.Duration {
	const shortest, short, long = 10 * time.Millisecond, 50 * time.Millisecond, 2 * time.Second
	switch {
	case w.horizon-w.Now() > long && w.attempts.none() && w.settled():
		return long
	case w.worst.on:
		// A request aimed at a pod as it stops must arrive before kube-proxy's least lag is over.
		return shortest
	}
	return short
}

func (w *World) settled() bool {
	return len(w.externalWork()) == 0 && w.activity.Idle() && w.Network.Settled() &&
		len(w.attempts.stale(w.activity.Writes())) == 0 && len(w.Cloud.Pending()) == 0
}

// Pass lets d go by, at the world's speed.
func (w *World) Pass(d time.Duration) error {
	if w.Scaled(d) < d {
		return w.passAtSpeed(d)
	}
	return w.pass(d)
}

func (w *World) pass(d time.Duration) error {
	w.horizon = w.Now() + d
	if err := w.await(d, d, func() bool { return false }); !errors.Is(err, errTimeUp) {
		return err
	}
	return nil
}

// Settle waits until nothing is in flight, everything that fails has failed
// since the last change, pods have started or stopped, and probes agree with
// their targets' states. Past SettleLimit it says what is still moving.
func (w *World) Settle() error {
	limit := max(w.Scaled(SettleLimit), shortestSettleLimit)
	err := w.await(limit, pollInterval, w.steadily(func() bool { return w.settled() && !w.dnsIsStale() }))
	if !errors.Is(err, errTimeUp) {
		w.timer.open = w.timer.open && err != nil
		return err
	}
	const most = 10
	moving := slices.Concat(w.activity.Busy(), w.externalWork(), w.Cloud.Pending())
	for _, o := range w.attempts.stale(w.activity.Writes()) {
		moving = append(moving, o.String()+" has failed and waits to be tried again")
	}
	if kind := w.laggingKind(); kind != "" {
		moving = append(moving, "the watches of kind "+kind+" are behind the API server")
	}
	if moving = append(moving, w.Network.Unsettled()...); len(moving) > most {
		moving = append(moving[:most], fmt.Sprintf("and %d more", len(moving)-most))
	}
	return &Unsettled{limit, moving}
}

// Idle reports whether the controllers are running, and neither they nor the cloud have work under way.
func (w *World) Idle() bool {
	return w.stopControllers != nil && w.activity.Idle() && len(w.Cloud.Pending()) == 0
}

// Change makes a change, and unless told not to, waits for the world to settle.
func (w *World) Change(wait bool, change func() error) error {
	return w.act(wait, func() error {
		w.timer.begin(w.Now())
		// A change of several parts settles between them.
		defer w.timer.resume()
		return change()
	})
}

// Wait lets d go by, and unless told not to, waits for the world to settle.
func (w *World) Wait(wait bool, d time.Duration) error {
	return w.act(wait, func() error { return w.Pass(d) })
}

func (w *World) act(wait bool, change func() error) error {
	w.before = w.snapshot()
	w.activity.Wrote()
	if err := change(); err != nil {
		return err
	}
	if w.Config.Cluster != nil {
		// Nothing tells of a write to some of the kinds that proxies read.
		w.proxies.Load().Wake()
	}
	if wait {
		return w.Settle()
	}
	return w.Pass(0)
}
