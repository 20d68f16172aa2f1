package fleet

import (
	"container/heap"
	"maps"
	"slices"
	"time"
)

// A queue is the set of things that a controller must look at again.
type queue[T comparable] map[T]bool

func (q *queue[T]) add(item T) {
	if *q == nil {
		*q = queue[T]{}
	}
	(*q)[item] = true
}

// drain handles the items in order. Any added meanwhile wait for the next call.
func (q *queue[T]) drain(order func(a, b T) int, handle func(T)) {
	items := slices.SortedFunc(maps.Keys(*q), order)
	*q = nil
	for _, item := range items {
		handle(item)
	}
}

// alarms are the worker's timers, soonest first, then in the order of setting.
type alarms struct {
	heap alarmHeap
	sets int
	// pending keeps one owner from setting the same alarm over and over.
	pending map[string]time.Time
}

type alarm struct {
	owner string
	at    time.Time
	n     int
	ring  func()
}

// set has ring called in the first pass at or after a time, unless the owner
// has an alarm that rings no later: it must then set this one again.
func (a *alarms) set(owner string, at time.Time, ring func()) {
	if sooner, ok := a.pending[owner]; ok && !sooner.After(at) {
		return
	}
	if a.pending == nil {
		a.pending = map[string]time.Time{}
	}
	a.pending[owner] = at
	a.sets++
	heap.Push(&a.heap, alarm{owner, at, a.sets, ring})
}

func (a *alarms) ring(now time.Time) {
	for len(a.heap) > 0 && !a.heap[0].at.After(now) {
		due := heap.Pop(&a.heap).(alarm)
		if a.pending[due.owner].Equal(due.at) {
			delete(a.pending, due.owner)
		}
		due.ring()
	}
}

// next fires when the soonest alarm is due. It is nil if there is none.
func (a *alarms) next() <-chan time.Time {
	if len(a.heap) == 0 {
		return nil
	}
	return time.After(time.Until(a.heap[0].at))
}

type alarmHeap []alarm

func (h alarmHeap) Len() int      { return len(h) }
func (h alarmHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *alarmHeap) Push(a any)   { *h = append(*h, a.(alarm)) }

func (h alarmHeap) Less(i, j int) bool {
	return h[i].at.Before(h[j].at) || h[i].at.Equal(h[j].at) && h[i].n < h[j].n
}

func (h *alarmHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
