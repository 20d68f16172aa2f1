package agent

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbsim/lbsim/internal/kube/echo"
)

// FuzzStream sends orders, which must arrive as they were, and then damages the stream, which must end in an error.
func FuzzStream(f *testing.F) {
	f.Add("/healthz", "", true, 503, uint16(0), []byte{})
	f.Add("", "ok", false, 0, uint16(200), []byte{0xff, 0})
	f.Fuzz(func(t *testing.T, path, body string, hasBody bool, status int, at uint16, damage []byte) {
		answer := echo.Answer{Status: status, Delay: time.Duration(at)}
		if hasBody {
			answer.Body = &body
		}
		sent, app := &echo.Behaviour{Paths: map[string]echo.Answer{path: answer}, ProxyPorts: []uint16{at}}, &App{Pod: "web"}
		var wire bytes.Buffer
		if err := errors.Join(app.SetBehaviour(sent), NewStream(&wire, &wire).Send(Message{App: app})); err != nil {
			t.Fatal(err)
		}
		m, err := NewStream(bytes.NewReader(wire.Bytes()), io.Discard).Receive()
		if err != nil {
			t.Fatal(err)
		}
		got, err := m.App.behaviour()
		if diff := cmp.Diff(sent, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}

		copy(wire.Bytes()[int(at)%wire.Len():], damage)
		for left, stream := wire.Len(), NewStream(&wire, io.Discard); ; left-- {
			m, err := stream.Receive()
			if err != nil {
				break
			} else if left == 0 {
				t.Fatal("the stream has more messages than bytes")
			} else if m.App != nil {
				_, _ = m.App.behaviour()
			}
		}
	})
}
