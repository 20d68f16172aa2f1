// Package loop is the network's scheduler: timers on a virtual clock, and
// coroutines that let protocol code block. Nothing in it is safe for concurrent use.
package loop

import "time"

// A Task is work that the loop runs.
type Task interface{ Run() }

// Func makes a function a Task.
type Func func()

// Run calls f.
func (f Func) Run() { f() }

// A Loop runs tasks in order of time, and of scheduling within one instant.
// The zero value is ready to use.
type Loop struct {
	now    time.Duration
	timers timerHeap
	order  uint64
	soon   []Task

	current   *process
	processes []*process
	spare     []*process
	closed    bool
}

// Now is the time since the loop began.
func (l *Loop) Now() time.Duration { return l.now }

// Soon runs t in this instant, after the tasks already waiting.
func (l *Loop) Soon(t Task) { l.soon = append(l.soon, t) }

// A Timer runs its Task once each time it is set. The zero value is stopped.
type Timer struct {
	Task Task
	slot int // position in the heap plus one; 0 when stopped
}

// Pending reports whether the timer is set.
func (t *Timer) Pending() bool { return t.slot != 0 }

// Set makes t run after d, instead of whenever it would have.
func (l *Loop) Set(t *Timer, d time.Duration) {
	l.order++
	if !t.Pending() {
		l.timers = append(l.timers, entry{})
		t.slot = len(l.timers)
	}
	l.timers.place(entry{l.now + max(d, 0), l.order, t}, t.slot-1)
}

// Stop cancels t if it is set.
func (l *Loop) Stop(t *Timer) {
	if t.Pending() {
		l.timers.remove(t.slot - 1)
	}
}

// After runs f once, after d.
func (l *Loop) After(d time.Duration, f func()) { l.Set(&Timer{Task: Func(f)}, d) }

// Next returns when the next task is due.
func (l *Loop) Next() (at time.Duration, ok bool) {
	switch {
	case len(l.soon) > 0:
		return l.now, true
	case len(l.timers) > 0:
		return l.timers[0].at, true
	}
	return 0, false
}

// Skip moves the clock towards t, but not past a task that has yet to run.
func (l *Loop) Skip(t time.Duration) {
	if next, ok := l.Next(); ok {
		t = min(t, next)
	}
	l.now = max(l.now, t)
}

// RunUntil runs every task that is due by t. The clock stays at the last of them.
func (l *Loop) RunUntil(t time.Duration) {
	for !l.closed {
		for i := 0; i < len(l.soon); i++ {
			l.soon[i].Run()
		}
		clear(l.soon)
		l.soon = l.soon[:0]
		if len(l.timers) == 0 || l.timers[0].at > t {
			return
		}
		due := l.timers[0]
		l.timers.remove(0)
		l.now = max(l.now, due.at)
		due.timer.Task.Run()
	}
}
