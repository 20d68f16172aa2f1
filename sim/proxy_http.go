package sim

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lbsim/lbsim/sim/h2"
	"github.com/lbsim/lbsim/sim/internal/loop"
)

// serveHTTP forwards each of the client's requests to a target of its own.
func (s *session) serveHTTP() {
	c, opened := s.client.conn, s.net.Now()
	r := borrowReader(s.client.stream)
	defer returnReader(r)
	for {
		c.readBy = s.idleDeadline()
		if _, err := r.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
			s.recordIdle()
			return
		}
		s.resting = false
		if start, _ := r.Peek(r.Buffered()); s.protocol == h2.ALPN || s.listener.Proxy.HTTP.PlainHTTP2 && startsHTTP2(start) {
			s.serveHTTP2(r, opened)
			return
		}
		req, ok := readRequest(c, s.client.stream, r)
		if !ok {
			return
		}
		body, err := readBody(req.Body, req.ContentLength)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			s.recordIdle()
			writeStatus(s.client.stream, http.StatusRequestTimeout, "Connection: close\r\n")
		}
		if err != nil {
			return
		}
		closes := req.Close
		resp := s.handle(req, body)
		resp.Close, resp.Request = s.upgraded == nil && (closes || s.isLast(opened)), req
		resp.ProtoMajor, resp.ProtoMinor = 1, 1
		err = writeWhole(s.client.stream, resp.Write)
		if u := s.upgraded; u != nil {
			early, _ := r.Peek(r.Buffered())
			_, _ = u.stream.Write(early)
			_, _ = s.client.stream.Write(u.early)
			s.splice(u.target, u.side, s.webSocketLimit(u.target.pool))
			return
		}
		if s.resting = true; err != nil || resp.Close {
			return
		}
	}
}

func (s *session) serveHTTP2(in io.Reader, opened time.Duration) {
	c, config := s.client.conn, s.net.HTTP2Config()
	c.readBy = loop.Never
	config.Idle, config.OnIdle, config.MaxStreams = s.net.scaled(s.listener.Proxy.Idle), s.recordIdle, s.listener.Proxy.HTTP.MaxStreams
	h2.Serve(in, plainClose{s.client.stream, c}, config, func(conn *h2.Conn, stream uint32, req *http.Request, body []byte) *http.Response {
		s.multiplexed = conn
		own := *s
		own.stream = c.StreamTrace(stream)
		if own.isLast(opened) {
			conn.Retire()
		}
		return own.handle(req, body)
	})
}

// isLast reports whether a connection that was opened then is to close with the response in hand.
func (s *session) isLast(opened time.Duration) bool {
	settings := s.listener.Proxy.HTTP
	return s.draining || settings.NoKeepAlive || settings.ClientLife > 0 && s.net.Now()-opened >= s.net.scaled(settings.ClientLife)
}

func (s *session) handle(req *http.Request, body []byte) *http.Response {
	s.followPlan()
	var arrival *Arrival
	if s.host != nil {
		// Forwarding changes the request.
		arrival = s.arrived(req.Clone(req.Context()))
	}
	s.inquire(req)
	return s.answer(s.router(s.listener.Proxy.HTTP), arrival, req, body)
}

// followPlan gives an open connection the routes that its port has now.
func (s *session) followPlan() {
	listeners := s.listeners
	if s.frontend != nil {
		listeners = s.frontend.balancer.Listeners
	}
	for i := range listeners {
		if l := &listeners[i]; l.Ports == s.listener.Ports && l.Proxy != nil && l.Proxy.HTTP != nil {
			s.listener = l
		}
	}
}

// writeWhole sends a message in one write, so that it fills as few TLS records as it can.
func writeWhole(w io.Writer, write func(io.Writer) error) error {
	message := messages.Get().(*bytes.Buffer)
	defer messages.Put(message)
	message.Reset()
	if err := write(message); err != nil {
		return err
	}
	_, err := w.Write(message.Bytes())
	return err
}

var messages = sync.Pool{New: func() any { return &bytes.Buffer{} }}

func ownResponse(status int) *http.Response {
	return &http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}}
}

func (s *session) scheme() string {
	if s.secure {
		return "https"
	}
	return "http"
}

// answer does what the first route that matches says. The arrival is nil at a cloud's balancer.
func (s *session) answer(routes *router, arrival *Arrival, req *http.Request, body []byte) *http.Response {
	if !s.listener.Proxy.HTTP.Limits.admit(req) {
		s.record(Hop{Cause: BadRequest, format: "400: the request's line or headers are too long"})
		return ownResponse(http.StatusBadRequest)
	}
	by := routes.find(&s.asked, s.matchedHost(req), s.matchedPath(req), s.secure)
	if by.Route == nil {
		by.Route = &Route{}
	}
	if arrival != nil {
		arrival.Route = by.Name
	}
	resp := s.refusal(&by.Action, body)
	switch action := &by.Action; {
	case resp != nil:
	case action.CORS != nil && isPreflight(req):
		resp = ownResponse(http.StatusOK)
		s.record(Hop{format: "answers a CORS preflight by itself"})
	case action.Redirect != nil:
		resp = ownResponse(cmp.Or(action.Redirect.Status, http.StatusFound))
		resp.Header.Set("Location",
			routes.substitute(routes.location(req, s.asked.scheme, s.scheme() == "https", s.client.conn.Local().Port(), by), action.Redirect.Edit))
		s.record(Hop{Subject: resp.Header.Get("Location"), format: "redirects to %s"})
	case action.Respond != nil:
		resp = ownResponse(cmp.Or(action.Respond.Status, http.StatusOK))
		resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(action.Respond.Body)), int64(len(action.Respond.Body))
		if action.Respond.ContentType != "" {
			resp.Header.Set("Content-Type", action.Respond.ContentType)
		}
		hop := fixedHop(resp.StatusCode, by.Name)
		if action.Respond.Unrouted {
			hop = Hop{Cause: Unrouted, Subject: hostOf(req) + req.URL.Path, detail: hop.Subject, format: "%t: no route takes %s"}
			s.trace().Arrive(arrival)
		}
		s.record(hop)
	default:
		resp = s.forward(routes, by, req, body)
	}
	s.setHeaders(resp.Header, s.listener.Proxy.HTTP.ResponseHeaders)
	s.setHeaders(resp.Header, by.Action.ResponseHeaders)
	s.setMissingHeaders(resp.Header, s.listener.Proxy.HTTP.DefaultResponseHeaders)
	dropHeaders(resp.Header, by.Action.DropResponseHeaders)
	by.Action.Edits.Response.apply(resp.Header)
	if cors := by.Action.CORS; cors != nil {
		cors.allow(routes, req, resp.Header)
	}
	return resp
}

func fixedHop(status int, route string) Hop {
	hop := Hop{Subject: strconv.Itoa(status), detail: route, format: "answers with %s by itself"}
	if route != "" {
		hop.format += ", as %t says"
	}
	if status >= http.StatusBadRequest {
		hop.Cause = FixedResponse
	}
	return hop
}
