package cli

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyAfterTwoSecondsAndLeavesNoLineBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		p := newProgress(&terminal, "reading")
		after := func(d time.Duration, want string) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			if terminal.String() != want {
				t.Errorf("the terminal got %q, not %q", terminal.String(), want)
			}
			terminal.Reset()
		}
		after(1900*time.Millisecond, "")
		p.say("sending")
		after(200*time.Millisecond, eraseLine+"sending (2 s)")
		fmt.Fprintln(p, "warning")
		after(0, eraseLine+"warning\n")
		after(200*time.Millisecond, eraseLine+"sending (2 s)")
		p.stop()
		p.stop()
		after(time.Minute, eraseLine)
	})
}
