package loop

import "time"

// An entry holds its own time, so that ordering the heap follows no pointer.
type entry struct {
	at    time.Duration
	order uint64
	timer *Timer
}

func (e entry) before(other entry) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// A timerHeap has the soonest entry first. Every packet passes through it, and container/heap costs three times as much.
type timerHeap []entry

// fanOut is how many children an entry has.
const fanOut = 4

// place puts e in the vacant position i, and moves it up or down from there.
func (h timerHeap) place(e entry, i int) {
	for i > 0 && e.before(h[(i-1)/fanOut]) {
		i = h.move((i-1)/fanOut, i)
	}
	for first := i*fanOut + 1; first < len(h); first = i*fanOut + 1 {
		soonest := first
		for child := first + 1; child < min(first+fanOut, len(h)); child++ {
			if h[child].before(h[soonest]) {
				soonest = child
			}
		}
		if !h[soonest].before(e) {
			break
		}
		i = h.move(soonest, i)
	}
	h[i], e.timer.slot = e, i+1
}

// move fills a vacant position, and returns the one that it leaves.
func (h timerHeap) move(from, to int) int {
	h[to] = h[from]
	h[to].timer.slot = to + 1
	return from
}

func (h *timerHeap) remove(i int) {
	all, last := *h, len(*h)-1
	moved := all[last]
	all[i].timer.slot = 0
	all[last], *h = entry{}, all[:last]
	if i < last {
		h.place(moved, i)
	}
}
