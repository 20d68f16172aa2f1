package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lbsim/lbsim/provider"
)

// A changeTimer times the latest change. One that begins before another has ended counts as part of it.
type changeTimer struct {
	began, ended time.Duration
	// started is true once there has been a change, and open until it is known to be over.
	started, open bool
	// still is true if the world was settled at the last look.
	still bool
}

func (t *changeTimer) begin(now time.Duration) {
	if !t.open {
		t.began = now
	}
	t.resume()
}

func (t *changeTimer) resume() { t.started, t.open, t.still = true, true, false }

// timeChange looks whether the change is over. On the real clock a lull may be only that, so Settle decides.
func (w *World) timeChange() {
	t := &w.timer
	if !t.open {
		return
	}
	was := t.still
	if t.still = w.settled(); t.still && !was {
		t.ended = w.Now()
	}
	t.open = !t.still || w.Config.onRealClock()
}

// ChangeDuration waits for the latest change, and returns how long the world took to settle.
// What clients remember of DNS does not count.
func (w *World) ChangeDuration() (time.Duration, error) {
	if !w.timer.started {
		return 0, errors.New("No change has been made.")
	}
	if w.timer.open {
		if err := w.Settle(); err != nil {
			return 0, err
		}
	}
	if failures := w.Failures(); len(failures) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Keys(failures)), func(a, b provider.Object) int {
			return cmp.Compare(a.String(), b.String())
		})
		return 0, fmt.Errorf("It has not finished, because %s is failing: %s", first, failures[first])
	}
	return w.timer.ended - w.timer.began, nil
}
