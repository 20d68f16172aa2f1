// Package gcpace paces the garbage collector. A world's live heap is a few
// megabytes, so at the default pace it would collect without pause.
package gcpace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	roomForOne = 24 << 20
	mostWorlds = 8
	// wantedPeak is the heap that a large cluster's is held to, while that leaves room for a third as much as is live.
	wantedPeak = 350 << 20
)

var (
	leastRoom atomic.Uint64
	start     sync.Once
)

// Pace lets the heap grow between collections by at least 24 MiB for each world that runs at once, up to eight.
// It is for a whole program, and leaves one that has GOGC or GOMEMLIMIT alone.
func Pace(worlds int) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		leastRoom.Store(uint64(min(max(worlds, 1), mostWorlds)) * roomForOne)
		start.Do(pace)
	}
}

func pace() {
	const smallestHeap = 4 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), smallestHeap)
	room := max(leastRoom.Load(), live/3, min(2*live, wantedPeak-min(live, wantedPeak)))
	debug.SetGCPercent(int(100 * room / live))
	// The next collection frees this, and so sets the pace again.
	runtime.AddCleanup(new([64]byte), func(struct{}) { pace() }, struct{}{})
}
