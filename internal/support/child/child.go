// Package child runs another program with only the environment that it is
// given, keeps the end of its output, and sees that it does not outlive lbsim.
package child

import (
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A Process is a program that has been started.
type Process struct {
	cmd    *exec.Cmd
	output tail
	done   chan struct{}
}

// Start runs a program in dir. Nothing of lbsim's own environment reaches it.
func Start(dir string, env []string, program string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(program, args...), done: make(chan struct{})}
	// A nil Env would be inherited.
	p.cmd.Dir, p.cmd.Env = dir, append([]string{}, env...)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.output, &p.output, time.Second
	p.cmd.SysProcAttr = attributes()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // Status has it
		kill(p.cmd.Process)
		close(p.done)
	}()
	return p, nil
}

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status says how the program ended, such as "exit status 1", or is "" while it runs.
func (p *Process) Status() string {
	select {
	case <-p.done:
		return p.cmd.ProcessState.String()
	default:
		return ""
	}
}

// Kill ends the program and those that it has started, and waits for that.
func (p *Process) Kill() {
	if p.Status() == "" {
		kill(p.cmd.Process)
	}
	<-p.done
}

// Runnable reports whether the program is using a processor or waiting for one. Only Linux tells.
func (p *Process) Runnable() bool { return p.Status() == "" && runnable(p.cmd.Process.Pid) }

// Output returns what the program has written, or the last megabyte or so of it.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return string(p.output.data)
}

// LastLines returns up to n lines from the end of the output, each on a new line and indented.
func (p *Process) LastLines(n int) string {
	const widest = 300
	output := strings.TrimSpace(p.Output())
	if output == "" {
		return "\n  (it wrote nothing)"
	}
	lines := strings.Split(output, "\n")
	var text strings.Builder
	for _, line := range lines[max(0, len(lines)-n):] {
		text.WriteString("\n  " + strings.ToValidUTF8(line[:min(len(line), widest)], ""))
	}
	return text.String()
}

// Follow calls read with each whole line that the program has written, and then with each as it comes.
func (p *Process) Follow(read func(line string)) {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	p.output.read = read
	p.output.tell(p.output.data)
}

type tail struct {
	mu   sync.Mutex
	data []byte
	read func(string)
	// unread is the start of a line.
	unread string
}

func (t *tail) tell(data []byte) {
	const longest = 1 << 16
	lines := strings.Split(t.unread+string(data), "\n")
	last := len(lines) - 1
	for _, line := range lines[:last] {
		t.read(line)
	}
	t.unread = lines[last][:min(len(lines[last]), longest)]
}

func (t *tail) Write(data []byte) (int, error) {
	const kept = 1 << 20
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.read != nil {
		t.tell(data)
	}
	if t.data = append(t.data, data...); len(t.data) > 2*kept {
		t.data = append(t.data[:0], t.data[len(t.data)-kept:]...)
	}
	return len(data), nil
}
