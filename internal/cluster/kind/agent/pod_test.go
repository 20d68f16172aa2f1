package agent

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/kube/echo"
)

func TestPodObeysAndReports(t *testing.T) {
	free, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr).AddrPort()
	_ = free.Close()

	reports := make(chan *Report, 16)
	h := newHub(func(m Message) { reports <- m.Report })
	podEnd, nodeEnd := net.Pipe()
	go h.servePod(nodeEnd)
	ended := make(chan error)
	go func() { ended <- runPod(context.Background(), NewStream(podEnd, podEnd), "uid", "127.0.0.1") }()
	next := func(kind ReportKind) *Report {
		for r := range reports {
			if r.Kind == kind {
				return r
			}
		}
		return nil
	}

	b := &echo.Behaviour{}
	b.SetStatus("/gone", http.StatusGone, new(""))
	app := &App{Pod: "uid", Name: "web-1", Version: 3, TCP: []uint16{address.Port()}}
	if err := app.SetBehaviour(b); err != nil {
		t.Fatal(err)
	}
	h.handle(Message{App: app})
	if r := next(Obeyed); r.Version != 3 {
		t.Fatalf("the pod obeys version %d", r.Version)
	}

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get("http://" + address.String() + "/gone")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusGone || len(body) > 0 {
		t.Errorf("got status %d and body %q", resp.StatusCode, body)
	}
	if r := next(Arrived); r.Name != "web-1" || r.Local.Port() != address.Port() || !strings.HasPrefix(string(r.Head), "GET /gone ") {
		t.Errorf("the pod reports %+v", r)
	}

	h.handle(Message{Dismiss: true})
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
