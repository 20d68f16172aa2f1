package bubble

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTimePassesOnlyInsideCalls(t *testing.T) {
	b := Open(t)
	var first, second time.Time
	_ = b.Do(func() error { time.Sleep(24 * time.Hour); first = time.Now(); return nil })
	_ = b.Do(func() error { second = time.Now(); return nil })
	if err := b.Close(); err != nil || !first.Equal(second) || first.Day() != 2 {
		t.Errorf("the clock read %s and then %s (%v)", first, second, err)
	}
}

func TestAPanicLeavesTheBubbleUsable(t *testing.T) {
	b := Open(t)
	if err := b.Do(func() error { panic("oops") }); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(b.Do(func() error { return nil }), b.Close()); err != nil {
		t.Error(err)
	}
}

func TestAFrozenBubbleIsAbandoned(t *testing.T) {
	b := Open(t)
	b.Patience = 20 * time.Millisecond
	// Waiting for a mutex is not idling, so the sleep that holds it never ends.
	err := b.Do(func() error {
		var mu sync.Mutex
		mu.Lock()
		go func() { time.Sleep(time.Second); mu.Unlock() }()
		mu.Lock()
		defer mu.Unlock()
		return nil
	})
	if !errors.Is(err, ErrFrozen) || !errors.Is(b.Do(func() error { return nil }), ErrFrozen) || b.Close() != nil {
		t.Errorf("got %v", err)
	}
}

func TestADeadlockIsAnError(t *testing.T) {
	b := Open(t)
	if err := b.Do(func() error { <-make(chan struct{}); return nil }); err == nil || !strings.Contains(err.Error(), "deadlock") {
		t.Errorf("got %v", err)
	}
	_ = b.Close()
}

// The test that fails runs in a process of its own.
func TestAFailedBubbleClosesAtOnce(t *testing.T) {
	if os.Getenv("LBSIM_FAIL_A_BUBBLE") != "" {
		b := Open(t)
		_ = b.Do(func() error { b.inner.Fail(); return nil })
		t.Log(b.Close())
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "LBSIM_FAIL_A_BUBBLE=1")
	if out, _ := child.CombinedOutput(); !strings.Contains(string(out), ErrFailed.Error()) {
		t.Errorf("got %s", out)
	}
}
