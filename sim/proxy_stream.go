package sim

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

// serveStream joins the client to one target.
func (s *session) serveStream(pool string) {
	s.arrived(nil)
	t := s.beginLeg("", pool, request{})
	if t == nil {
		return
	}
	if backend, err := s.dial(t); err == nil {
		s.splice(t, backend, s.idleLimit())
	}
}

// A limit is how long two connections stay joined. Zero is for ever.
type limit struct {
	length time.Duration
	// renewed starts it again with all data.
	renewed bool
	why     Hop
}

func (s *session) idleLimit() limit { return limit{s.listener.Proxy.Idle, true, s.idleHop()} }

func (s *session) webSocketLimit(p *pool) limit {
	why := Hop{Cause: WebSocketTimeout, Subject: p.ResponseTimeout.String(), format: "closed the WebSocket after %s without data"}
	switch {
	case p.ResponseTimeout == 0:
		return s.idleLimit()
	case s.listener.Proxy.HTTP.WebSockets == AsOneResponse:
		why.format = "closed the WebSocket %s after it was opened"
		return limit{p.ResponseTimeout, false, why}
	}
	return limit{p.ResponseTimeout, true, why}
}

// splice copies bytes between the client and a target until both have finished.
func (s *session) splice(t *target, backend side, until limit) {
	client, route := s.client.conn, s.trace().leg().Route
	end := func(why Hop) {
		s.record(why)
		client.endpoint.Close()
		backend.conn.endpoint.Close()
	}
	defer backend.conn.endpoint.Close()
	lease := t.lease(end)
	defer lease.release()

	l := &s.net.loop
	expiry := &loop.Timer{Task: loop.Func(func() { end(until.why) })}
	defer l.Stop(expiry)
	active := func() {
		if until.length > 0 && (until.renewed || !expiry.Pending()) {
			l.Set(expiry, s.net.scaled(until.length))
		}
	}
	active()
	client.readBy, backend.conn.readBy = loop.Never, loop.Never

	var answered loop.Signal
	finished := false
	l.Go(func() {
		relay(s.client, backend, active)
		finished = true
		l.Notify(&answered)
	})
	relay(backend, s.client, func() {
		backend.conn.streams = client.streams
		if trace := client.trace; trace != backend.conn.trace {
			s.arrived(nil)
			trace.begin(Leg{
				From: s.name, Proxied: true, Program: s.program.Title, Route: route, Src: backend.conn.Local(), Dst: backend.conn.Remote(),
			})
			trace.chose(s.site, t.pool.Name, choice{target: t})
			backend.conn.carry(trace)
		}
		active()
	})
	if !finished {
		_ = l.Wait(&answered, loop.Never)
	}
}

var relayBuffers = sync.Pool{New: func() any { return new([4096]byte) }}

// relay copies from src to dst, and passes on how src ends.
func relay(dst, src side, onData func()) {
	buffer := relayBuffers.Get().(*[4096]byte)
	defer relayBuffers.Put(buffer)
	for {
		n, err := src.stream.Read(buffer[:])
		if n > 0 {
			onData()
			if _, err := dst.stream.Write(buffer[:n]); err != nil {
				src.conn.endpoint.Close()
				return
			}
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			dst.conn.endpoint.CloseWrite()
		case !errors.Is(err, net.ErrClosed):
			dst.conn.Reset()
		}
		return
	}
}
