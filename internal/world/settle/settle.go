// Package settle keeps the record of what is still moving in a world, so that
// a step can wait for exactly that and no scenario needs a sleep.
package settle

import (
	"maps"
	"slices"
	"sync"
)

// Activity is the work in progress outside the network. It is safe for concurrent use.
type Activity struct {
	mu     sync.Mutex
	next   int
	busy   map[int]string
	writes uint64
}

// Begin records work that the world must wait for, until done is called. What
// completes the sentence "still waiting because …". Done may be called twice.
func (a *Activity) Begin(what string) (done func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.busy == nil {
		a.busy = map[int]string{}
	}
	id := a.next
	a.next++
	a.busy[id] = what
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.busy, id)
	}
}

// Idle reports whether no work is in progress.
func (a *Activity) Idle() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.busy) == 0
}

// Busy lists the work in progress, sorted.
func (a *Activity) Busy() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(a.busy)))
}

// Wrote records a change that could make a failing reconcile succeed.
func (a *Activity) Wrote() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writes++
}

// Writes counts the calls of Wrote.
func (a *Activity) Writes() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.writes
}
