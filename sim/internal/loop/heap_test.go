package loop

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTimersRunInOrderOfTimeAndThenOfSetting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l Loop
		var ran, want []int
		timers, at := make([]Timer, 40), map[int]time.Duration{}
		for range rapid.IntRange(1, 150).Draw(t, "changes") {
			i := rapid.IntRange(0, len(timers)-1).Draw(t, "timer")
			want = slices.DeleteFunc(want, func(other int) bool { return other == i })
			if at[i] = time.Duration(rapid.IntRange(0, 9).Draw(t, "after")); at[i] == 9 {
				l.Stop(&timers[i])
				continue
			}
			timers[i].Task, want = Func(func() { ran = append(ran, i) }), append(want, i)
			l.Set(&timers[i], at[i])
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
		if l.RunUntil(time.Second); !slices.Equal(ran, want) {
			t.Fatalf("%v ran, not %v", ran, want)
		}
	})
}
