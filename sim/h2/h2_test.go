package h2_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"github.com/lbsim/lbsim/sim/h2"
)

func goroutines() h2.Config { return h2.Config{Go: func(f func()) { go f() }} }

func sendBack(_ *h2.Conn, _ uint32, req *http.Request, body []byte) *http.Response {
	return &http.Response{
		StatusCode: http.StatusOK, Header: req.Header, Body: io.NopCloser(bytes.NewReader(body)), Trailer: http.Header{"End": {"yes"}},
	}
}

func pair(t *testing.T, config h2.Config, handle h2.Handler) *h2.Conn {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	go h2.Serve(far, far, config, handle)
	return h2.NewClient(near, goroutines())
}

type result struct {
	*http.Response
	err error
}

func start(c *h2.Conn, header http.Header, body string) <-chan result {
	done := make(chan result, 1)
	req, _ := http.NewRequest(http.MethodPost, "http://a.example/", nil)
	req.Header = header
	c.Send(h2.Call{Request: req, Body: []byte(body), Done: func(resp *http.Response, err error) { done <- result{resp, err} }})
	return done
}

func TestLargeHeadersAndBodiesSpanFrames(t *testing.T) {
	long := strings.Repeat("~", 100_000)
	r := <-start(pair(t, goroutines(), sendBack), http.Header{"Long": {long}, "Connection": {"close"}}, long)
	if r.err != nil {
		t.Fatal(r.err)
	}
	if body, _ := io.ReadAll(r.Body); string(body) != long || r.Header.Get("Long") != long ||
		len(r.Header) != 1 || r.Trailer.Get("End") != "yes" {
		t.Errorf("got %d bytes, %d headers and the trailer %v", len(body), len(r.Header), r.Trailer)
	}
}

func TestRetiringServerFinishesWhatItHasTaken(t *testing.T) {
	taken, release := make(chan struct{}), make(chan struct{})
	c := pair(t, goroutines(), func(c *h2.Conn, stream uint32, req *http.Request, body []byte) *http.Response {
		c.Retire()
		close(taken)
		<-release
		return sendBack(c, stream, req, body)
	})
	first := start(c, nil, "")
	<-taken
	if second := <-start(c, nil, ""); !errors.Is(second.err, h2.ErrUnprocessed) {
		t.Errorf("a later request ended with %v", second.err)
	}
	close(release)
	if r := <-first; r.err != nil || c.Usable() {
		t.Errorf("the first ended with %v, and the connection is usable: %t", r.err, c.Usable())
	}
}

func TestClientKnowsAnAnswerInHTTP1(t *testing.T) {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	done := start(h2.NewClient(near, goroutines()), nil, "")
	_, _ = io.WriteString(far, "HTTP/1.1 400 Bad Request\r\n\r\n")
	if r := <-done; !errors.Is(r.err, h2.ErrProtocol) {
		t.Errorf("got %v", r.err)
	}
}

type discard struct{ io.Reader }

func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) Close() error                { return nil }

// Whatever a peer sends, both ends come to an end, and a client hears of its request exactly once.
func FuzzFrames(f *testing.F) {
	for _, block := range []string{"\x82\x86\x84", "\x88", "\xff"} {
		var frames bytes.Buffer
		framer := http2.NewFramer(&frames, nil)
		_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1})
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte(block), EndHeaders: true})
		_ = framer.WriteData(1, true, []byte("hello"))
		_ = framer.WriteWindowUpdate(1, 2)
		_ = framer.WriteGoAway(0, http2.ErrCodeNo, nil)
		f.Add(frames.Bytes())
	}
	f.Fuzz(func(t *testing.T, frames []byte) {
		var jobs []func()
		config := h2.Config{Go: func(job func()) { jobs = append(jobs, job) }}
		h2.Serve(io.MultiReader(strings.NewReader(h2.Preface), bytes.NewReader(frames)), discard{}, config, sendBack)
		done := start(h2.NewClient(discard{bytes.NewReader(frames)}, config), nil, strings.Repeat("x", 70_000))
		for i := 0; i < len(jobs); i++ {
			jobs[i]()
		}
		if len(done) != 1 {
			t.Error("the request never ended")
		}
	})
}
