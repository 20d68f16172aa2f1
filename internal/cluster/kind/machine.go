package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/lbsim/lbsim/internal/cluster/kind/agent"
)

// A machine is a worker's container, with the agent running in it.
type machine struct {
	name string
	// number counts from 1, and picks its pods' range.
	number int
	hangUp io.Closer
	// out queues messages, since the network must not wait for the agent. Ended is closed, and err set, when the agent has gone.
	out   chan agent.Message
	ended chan struct{}
	err   error
	// node is the world's that has the machine now, if any.
	node atomic.Pointer[node]

	lastScript atomic.Uint64
	results    sync.Map // of chan string, by the script's ID
}

// equipment is what lbsim puts on a machine.
type equipment struct{ agent, echoImage, kubeconfig []byte }

func startMachine(ctx context.Context, container nodes.Node, number int, e equipment) (*machine, error) {
	const program, queued = "/usr/local/bin/" + agentName, 1 << 14
	if err := shell(ctx, container, "rm -f "+program+"; cat >"+program+"; chmod +x "+program, e.agent); err != nil {
		return nil, err
	}
	if err := shell(ctx, container, "umask 077; mkdir -p "+proxyFolder+"; cat >"+proxyFolder+"/kubeconfig", e.kubeconfig); err != nil {
		return nil, err
	}
	if err := nodeutils.LoadImageArchive(container, bytes.NewReader(e.echoImage)); err != nil {
		return nil, err
	}

	cmd := exec.Command("docker", "exec", "--interactive", container.String(), program, "node")
	detach(cmd)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	m := &machine{name: nodeName(number), number: number, hangUp: in, out: make(chan agent.Message, queued), ended: make(chan struct{})}
	stream := agent.NewStream(out, in)
	go m.write(stream)
	go func() {
		m.read(stream)
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		_ = cmd.Wait()
		m.err = fmt.Errorf("the relay in %s has ended: %s", m.name, lastLine(complaint.String()))
		close(m.ended)
		if n := m.node.Load(); n != nil {
			n.fail(m.err)
		}
	}()
	return m, m.run(ctx, prepareScript(number))
}

func (m *machine) write(stream *agent.Stream) {
	for {
		select {
		case <-m.ended:
			return
		case message := <-m.out:
			// The reader learns why, and says.
			_ = stream.Send(message)
		}
	}
}

func (m *machine) read(stream *agent.Stream) {
	for {
		message, err := stream.Receive()
		if err != nil {
			return
		}
		if r := message.Result; r != nil && r.ID != 0 {
			if waiter, ok := m.results.LoadAndDelete(r.ID); ok {
				waiter.(chan string) <- r.Failure
			}
		} else if n := m.node.Load(); n != nil {
			n.hear(message)
		}
	}
}

// send never waits. A full queue loses the message, as a congested link would, and reports false.
func (m *machine) send(message agent.Message) bool {
	select {
	case m.out <- message:
		return true
	default:
		return false
	}
}

// run has the machine's shell run a script.
func (m *machine) run(ctx context.Context, script string) error {
	id, result := m.lastScript.Add(1), make(chan string, 1)
	m.results.Store(id, result)
	defer m.results.Delete(id)
	if !m.send(agent.Message{Script: &agent.Script{ID: id, Text: script}}) {
		return fmt.Errorf("the relay in %s is stuck", m.name)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-m.ended:
		return m.err
	case failure := <-result:
		if failure != "" {
			return fmt.Errorf("on %s: %s", m.name, failure)
		}
		return nil
	}
}

// reset takes away what a world did to the machine.
func (m *machine) reset(ctx context.Context) error {
	m.send(agent.Message{Dismiss: true})
	return m.run(ctx, resetScript)
}

func (m *machine) close() {
	_ = m.hangUp.Close()
	<-m.ended
}
