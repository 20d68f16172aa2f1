package world

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/support/apicall"
)

// apiFaults are what can go wrong between a controller and any cloud's API.
type apiFaults struct {
	mu sync.Mutex
	// lost picks the calls whose replies are lost, as it would those to refuse.
	lost fakecloud.Faults
	// lostWrites is how many more writes lose theirs, whatever their action.
	lostWrites int
	staleness  time.Duration
	// answers holds the latest to each read, and current those that no write has followed.
	answers map[string]*answer
	current []*answer
	calls   int
}

type answer struct {
	status int
	header http.Header
	body   []byte
	// outdated is when the first write after it came, or zero.
	outdated time.Time
}

// LoseReplies has the cloud carry out the next calls of an action, or with "" the
// next writes, and the connection break before each reply.
func (w *World) LoseReplies(action string, times int) {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	if action == "" {
		w.api.lostWrites = times
		return
	}
	w.api.lost.Refuse(action, "lost", times)
}

// SetStaleness makes a read that has been made before repeat its answer until d after the next write.
func (w *World) SetStaleness(d time.Duration) {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	w.api.staleness, w.api.answers, w.api.current = w.Scaled(d), map[string]*answer{}, nil
}

// APICalls counts the calls that the controllers have made.
func (w *World) APICalls() int {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	return w.api.calls
}

// A faultyTransport carries the calls of one life of the controllers.
type faultyTransport struct {
	world *World
	alive context.Context
	kill  context.CancelFunc
}

func (t faultyTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	w := t.world
	var call fakecloud.Call
	req = req.WithContext(apicall.Observe(req.Context(), &call))
	question, err := w.api.question(req)
	if err = errors.Join(err, t.alive.Err()); err != nil {
		return nil, err
	}
	resp, err := fakecloud.Transport(w.Cloud).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	names := w.Faults.Names(call.Action)
	lost := w.api.count(call, names)
	switch {
	case t.alive.Err() != nil:
		return nil, t.alive.Err()
	case w.diesAfter(call, names):
		t.kill()
		// The event recorders end first: a dead process does not complain of the call.
		time.Sleep(time.Millisecond)
		return nil, context.Canceled
	case lost:
		w.Log(APIEvent, call.Action, strings.TrimSpace(call.Resource+" is carried out, and its reply is lost"), true)
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	case question == "" || call.Write || call.Code == w.Config.Cloud.Throttled || resp.StatusCode >= http.StatusTooManyRequests:
		return resp, nil
	}
	stale, err := w.api.recall(question, resp)
	if stale {
		w.Log(APIEvent, call.Action, strings.TrimSpace(call.Resource+" is answered as it was before a write"), false)
	}
	return resp, err
}

// question returns what tells a request from others, or "" while reads are not stale.
func (a *apiFaults) question(req *http.Request) (string, error) {
	a.mu.Lock()
	wanted := a.staleness > 0
	a.mu.Unlock()
	if !wanted {
		return "", nil
	}
	var body []byte
	var err error
	if req.Body != nil {
		body, err = reread(&req.Body)
	}
	// Some APIs take a list's filter in a header.
	return req.Method + " " + req.URL.String() + " " + req.Header.Get("X-Filter") + " " + string(body), err
}

// reread reads a body and leaves a copy in its place.
func reread(body *io.ReadCloser) ([]byte, error) {
	data, err := io.ReadAll(*body)
	err = errors.Join(err, (*body).Close())
	*body = io.NopCloser(bytes.NewReader(data))
	return data, err
}

// count records a call, and reports whether its reply is to be lost.
func (a *apiFaults) count(call fakecloud.Call, names []string) (lost bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls++
	if call.Write && call.Code == "" {
		for _, old := range a.current {
			old.outdated = time.Now()
		}
		if a.current = nil; a.lostWrites > 0 {
			a.lostWrites--
			return true
		}
	}
	_, lost = a.lost.Refusal(names...)
	return lost
}

// recall turns resp into the earlier answer to its question, if that was true recently enough. Otherwise it keeps resp for later.
func (a *apiFaults) recall(question string, resp *http.Response) (stale bool, err error) {
	body, err := reread(&resp.Body)
	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.answers[question]
	switch {
	case old != nil && old.outdated.IsZero():
	case old != nil && time.Since(old.outdated) < a.staleness:
		resp.StatusCode, resp.Status, resp.Header = old.status, http.StatusText(old.status), old.header.Clone()
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(old.body)), int64(len(old.body))
		return true, err
	default:
		old = &answer{}
		a.answers[question], a.current = old, append(a.current, old)
	}
	*old = answer{status: resp.StatusCode, header: resp.Header.Clone(), body: body}
	return false, err
}
