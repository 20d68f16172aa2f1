// Package bubble gives each scenario its own virtual clock, on which
// controllers, informers and SDKs run unmodified. It is the only user of
// testing/synctest, and keeps one scenario's panic or freeze from the others.
package bubble

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Main runs f with the *testing.T that bubbles need, and exits with its status.
// Only testing.Main hands one out, and it would print PASS if it got to return.
func Main(f func(*testing.T) int) {
	// An empty command line keeps the testing package from reading the program's flags.
	_ = flag.CommandLine.Parse(nil)
	run := testing.InternalTest{Name: "lbsim", F: func(t *testing.T) { os.Exit(f(t)) }}
	testing.Main(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{run}, nil, nil)
}

// ErrFrozen is returned once a bubble has stopped making progress.
var ErrFrozen = errors.New("the simulated world froze: its clock stopped and nothing is waiting for it. " +
	"This is a fault in lbsim or in a custom step")

// ErrFailed is returned when the testing package has failed a bubble, and has said why itself.
var ErrFailed = errors.New("the test failed inside the simulated world, as it does after a data race")

// A Bubble runs functions on virtual time, which stands still between them.
type Bubble struct {
	// Patience is the real time that a call may take without a Beat.
	Patience time.Duration

	// The channels are made outside the bubble, so that waiting on them does not let its time pass.
	calls   chan func() error
	results chan error
	ended   chan error
	beats   atomic.Uint64
	broken  error
	// inner is the test that runs inside, for use only there.
	inner *testing.T
}

// Open starts a bubble, which must be closed. With a nil t it runs calls on the real clock.
func Open(t *testing.T) *Bubble {
	b := &Bubble{Patience: time.Minute, calls: make(chan func() error), results: make(chan error, 1), ended: make(chan error, 1)}
	serve := func(inner *testing.T) {
		b.inner = inner
		for call := range b.calls {
			b.results <- Guard(call)
		}
	}
	go func() {
		// synctest.Test does not return if its test has failed, as after a data race: it ends the goroutine.
		err := ErrFailed
		defer func() { b.ended <- err }()
		err = Guard(func() error {
			if t == nil {
				serve(nil)
			} else {
				synctest.Test(t, serve)
			}
			return nil
		})
	}()
	return b
}

// Guard calls f and turns a panic into an error.
func Guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = Panic(r)
		}
	}()
	return f()
}

// Panic describes a recovered value, with the stack of the calling goroutine.
func Panic(recovered any) error { return fmt.Errorf("panic: %v\n%s", recovered, debug.Stack()) }

// Quiesce returns once everything else in the caller's bubble is waiting for time to pass.
func Quiesce() { synctest.Wait() }

// Beat shows that the bubble is making progress. It is safe from anywhere.
func (b *Bubble) Beat() { b.beats.Add(1) }

// Do runs f inside. A frozen bubble is abandoned, and refuses further calls.
func (b *Bubble) Do(f func() error) error {
	if b.broken != nil {
		return b.broken
	}
	b.calls <- f
	return b.await(b.results)
}

func (b *Bubble) await(result <-chan error) error {
	watchdog := time.NewTicker(b.Patience)
	defer watchdog.Stop()
	for beats := b.beats.Load(); ; {
		select {
		case err := <-result:
			return err
		case b.broken = <-b.ended:
			return b.broken
		case <-watchdog.C:
			if beats == b.beats.Load() {
				b.broken = ErrFrozen
				return b.broken
			}
			beats = b.beats.Load()
		}
	}
}

// Close ends the bubble. It fails if goroutines are left blocked inside.
func (b *Bubble) Close() error {
	close(b.calls)
	if b.broken != nil {
		return nil
	}
	return b.await(nil)
}
