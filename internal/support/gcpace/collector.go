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
)

var (
	room  atomic.Uint64
	start sync.Once
)

// Pace lets the heap grow between collections by at least 24 MiB for each world that runs at
// once, up to eight. A large heap keeps the default pace, so that it never takes more than twice
// its size. It is for a whole program, and leaves one that has GOGC or GOMEMLIMIT alone.
func Pace(worlds int) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		room.Store(uint64(min(max(worlds, 1), mostWorlds)) * roomForOne)
		start.Do(pace)
	}
}

func pace() {
	const defaultPercent, smallestHeap = 100, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(defaultPercent, int(100*room.Load()/max(live[0].Value.Uint64(), smallestHeap))))
	// The next collection frees this, and so sets the pace again.
	runtime.AddCleanup(new([64]byte), func(struct{}) { pace() }, struct{}{})
}
