package agent

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// A hub joins lbsim to the pods and the shell of one node.
type hub struct {
	// up sends to lbsim.
	up func(Message)

	mu   sync.Mutex
	apps map[string]*App
	pods map[string]member
}

type member struct {
	*Stream
	io.Closer
}

func newHub(up func(Message)) *hub {
	return &hub{up: up, apps: map[string]*App{}, pods: map[string]member{}}
}

// handle acts on a message from lbsim that is not a packet.
func (h *hub) handle(m Message) {
	switch {
	case m.Script != nil && m.Script.ID == 0:
		h.run(*m.Script)
	case m.Script != nil:
		go h.run(*m.Script)
	case m.App != nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.apps[m.App.Pod] = m.App
		h.tell(m.App.Pod)
	case m.Dismiss:
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, p := range h.pods {
			_ = p.Close()
		}
		clear(h.pods)
		clear(h.apps)
	}
}

// tell gives a pod its orders, once there are both. A pod that has gone needs none.
func (h *hub) tell(uid string) {
	if p, app := h.pods[uid], h.apps[uid]; p.Stream != nil && app != nil {
		_ = p.Send(Message{App: app})
	}
}

func (h *hub) servePod(conn io.ReadWriteCloser) {
	defer func() { _ = conn.Close() }()
	p := member{NewStream(conn, conn), conn}
	for {
		m, err := p.Receive()
		if err != nil || m.Report == nil {
			return
		}
		if m.Report.Kind == Started {
			h.mu.Lock()
			h.pods[m.Report.Pod] = p
			h.tell(m.Report.Pod)
			h.mu.Unlock()
		}
		h.up(Message{Report: m.Report})
		if p.Send(Message{}) != nil {
			return
		}
	}
}

func (h *hub) run(s Script) {
	cmd := exec.Command("bash", "-euc", s.Text)
	cmd.WaitDelay = time.Second
	result := &Result{ID: s.ID}
	if output, err := cmd.CombinedOutput(); err != nil {
		result.Failure = fmt.Sprintf("%s (%v)", bytes.TrimSpace(output), err)
	}
	h.up(Message{Result: result})
}
