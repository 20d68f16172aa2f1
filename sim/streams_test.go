package sim_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// serveStreams answers each HTTP/2 request with its path and its body, and writes the request into the stream's trace.
func serveStreams(r **rig) func(*sim.Conn) {
	return func(c *sim.Conn) {
		h2.Serve(c, c, (*r).HTTP2Config(), func(_ *h2.Conn, stream uint32, req *http.Request, body []byte) *http.Response {
			c.StreamTrace(stream).Arrive(&sim.Arrival{Request: req})
			(*r).Sleep(time.Duration(len(body)%7) * time.Millisecond)
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(req.URL.Path + string(body)))}
		})
	}
}

func TestEachStreamKeepsItsAnswerAndItsTrace(t *testing.T) {
	listeners := []sim.Listener{
		{Protocol: sim.TCP, PassThrough: &sim.PassThrough{RewriteSource: true}},
		{Proxy: &sim.Proxy{}},
		{Proxy: &sim.Proxy{HTTP: &sim.HTTP{PlainHTTP2: true}}},
	}
	rapid.Check(t, func(t *rapid.T) {
		var r *rig
		r = newRig(t, rapid.Uint64().Draw(t, "seed"), false, serveStreams(&r))
		r.configure(listeners[rapid.IntRange(0, 2).Draw(t, "listener")], sim.Pool{Version: sim.HTTP2, Reuse: sim.Reuse{Idle: time.Minute}})
		conn, _, err := r.dial()
		if err != nil {
			t.Fatalf("dial: %v", err)
		}
		lossy := rapid.Bool().Draw(t, "lossy")
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1400, 16385, 70001}), 1, 6).Draw(t, "sizes")
		traces, answers, left := make([]*sim.Trace, len(sizes)), make([]string, len(sizes)), len(sizes)
		r.run(func() {
			if lossy {
				r.Impair(sim.Impairment{Loss: 0.05, Duplication: 0.05, Jitter: 5 * time.Millisecond})
			}
			client := conn.StartHTTP2(conn)
			for i, size := range sizes {
				traces[i] = &sim.Trace{}
				r.Go(func() {
					defer func() { left-- }()
					req, _ := http.NewRequest(http.MethodPost, fmt.Sprint("http://a.example.com/", i), nil)
					if resp, err := client.RoundTrip(req, []byte(strings.Repeat("x", size)), traces[i], r.Time().Add(time.Hour)); err == nil {
						body, _ := io.ReadAll(resp.Body)
						answers[i] = string(body)
					}
				})
			}
			for left > 0 && r.Sleep(time.Second) {
			}
		})
		for i, size := range sizes {
			path := fmt.Sprint("/", i)
			if answers[i] != path+strings.Repeat("x", size) {
				t.Fatalf("stream %d of %d bytes got %d back", i, size, len(answers[i]))
			}
			if a := traces[i].Arrival; a == nil || a.Request.URL.Path != path {
				t.Fatalf("the trace of stream %d has the arrival %+v", i, a)
			}
			if !lossy && len(sizes) == 1 && traces[i].Target == "" {
				t.Fatalf("the trace of stream %d has no way: %+v", i, traces[i].Hops)
			}
		}
	})
}

func TestProxyUsesConnectionsAgainUntilSomethingChanges(t *testing.T) {
	opened, closed := 0, 0
	r := newRig(t, 1, false, func(c *sim.Conn) {
		opened++
		whoIsThere(c)
		closed++
	})
	r.configure(sim.Listener{Proxy: &sim.Proxy{HTTP: &sim.HTTP{}}},
		sim.Pool{Algorithm: sim.RoundRobin, Reuse: sim.Reuse{Idle: time.Minute, Width: 2}})
	conn, _, _ := r.dial()
	after := func(what string, requests, wantOpened, wantClosed int) {
		t.Helper()
		for range requests {
			if status, _, err := r.get(conn, "/"); status != http.StatusOK {
				t.Fatalf("%s: got %d, %v", what, status, err)
			}
		}
		if opened != wantOpened || closed != wantClosed {
			t.Errorf("%s: %d connections were opened and %d closed, want %d and %d", what, opened, closed, wantOpened, wantClosed)
		}
	}
	after("two for each target", 20, 4, 0)
	r.Do(r.Changed)
	after("after a change", 20, 8, 4)
	r.Advance(61 * time.Second)
	after("after the idle time", 0, 8, 8)
}

func TestOpenConnectionFollowsNewRoutes(t *testing.T) {
	r := newRig(t, 1, false, whoIsThere)
	answering := func(status int) sim.Listener {
		return sim.Listener{
			Proxy: &sim.Proxy{HTTP: &sim.HTTP{Routes: []sim.Route{{Action: sim.Action{Respond: &sim.Response{Status: status}}}}}},
		}
	}
	r.configure(answering(http.StatusCreated), sim.Pool{})
	conn, _, _ := r.dial()
	before, _, _ := r.get(conn, "/")
	r.configure(answering(http.StatusAccepted), sim.Pool{})
	if after, _, err := r.get(conn, "/"); before != http.StatusCreated || after != http.StatusAccepted {
		t.Errorf("got %d and then %d, %v", before, after, err)
	}
}

func TestProxyGivesUpOnHalfARequest(t *testing.T) {
	r := newRig(t, 1, false, whoIsThere)
	r.configure(sim.Listener{Proxy: &sim.Proxy{Idle: time.Minute, HTTP: &sim.HTTP{}}}, sim.Pool{})
	conn, trace, _ := r.dial()
	var line string
	r.run(func() {
		_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx")
		line, _ = bufio.NewReader(conn).ReadString('\n')
	})
	if !strings.Contains(line, " 408 ") || causeOf(trace) != sim.IdleTimeout {
		t.Errorf("got %q because of %q", line, causeOf(trace))
	}
}
