package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

const (
	// progressAfter is how long a command runs before it shows what it is doing.
	progressAfter = 2 * time.Second
	progressEvery = 200 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// A progress is one line on a terminal that says what a slow command is doing. A nil one shows nothing.
type progress struct {
	doing atomic.Pointer[string]
	ended chan struct{}

	mu       sync.Mutex
	terminal io.Writer
	shown    bool
	stopped  bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// startProgress shows one if the command's standard error is a terminal. What the command writes there erases it first.
func startProgress(cmd *cobra.Command, doing string) *progress {
	if !isTerminal(cmd.ErrOrStderr()) {
		return nil
	}
	p := newProgress(cmd.ErrOrStderr(), doing)
	cmd.SetErr(p)
	return p
}

func newProgress(terminal io.Writer, doing string) *progress {
	p := &progress{terminal: terminal, ended: make(chan struct{})}
	p.say(doing)
	go func() {
		began := time.Now()
		for wait := progressAfter; ; wait = progressEvery {
			select {
			case <-p.ended:
				return
			case <-time.After(wait):
				p.draw(time.Since(began))
			}
		}
	}()
	return p
}

// say never blocks, so it may be called on virtual time.
func (p *progress) say(doing string) {
	if p != nil {
		p.doing.Store(&doing)
	}
}

func (p *progress) draw(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		// A line that wrapped could not be erased.
		_, _ = fmt.Fprintf(p.terminal, "%s%.60s (%d s)", eraseLine, *p.doing.Load(), int(took.Seconds()))
		p.shown = true
	}
}

// erased runs write with the line off the terminal.
func (p *progress) erased(write func() error) error {
	if p == nil {
		return write()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		_, _ = io.WriteString(p.terminal, eraseLine)
		p.shown = false
	}
	return write()
}

func (p *progress) Write(text []byte) (n int, err error) {
	err = p.erased(func() error {
		n, err = p.terminal.Write(text)
		return err
	})
	return n, err
}

// stop erases the line for good.
func (p *progress) stop() {
	_ = p.erased(func() error {
		if p != nil && !p.stopped {
			p.stopped = true
			close(p.ended)
		}
		return nil
	})
}
