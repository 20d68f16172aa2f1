package sim

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

const defaultConnectTimeout = 10 * time.Second

// shortestConnectWait leaves time, at any speed, to send a lost SYN again.
const shortestConnectWait = 2 * time.Second

// A side is one of a proxy's two connections; stream is its plain text.
type side struct {
	conn   *Conn
	stream net.Conn
}

// A session is one client's connection to a proxy.
type session struct {
	*site
	// frontend is the one that the client called, or nil on a host.
	frontend *frontend
	listener *Listener
	client   side
}

func (s *session) serve(c *Conn) {
	l := s.listener
	s.client = side{c, c}
	if limit := l.Proxy.Throttle; limit > 0 && (c.trace == nil || !c.trace.Prefer.IsValid()) && !s.admit(c.Remote().Addr(), limit) {
		s.record(Hop{Cause: Throttled, Subject: strconv.Itoa(limit), format: "reset: more than %s new connections a second from this client"})
		c.Reset()
		return
	}
	if len(l.Proxy.Certificates) > 0 && !s.acceptTLS() {
		return
	}
	if l.Proxy.HTTP != nil {
		s.serveHTTP()
	} else {
		s.serveStream()
	}
}

func (s *session) record(h Hop) {
	h.Where = s.name
	s.net.record(s.client.conn.trace, h)
}

func (s *session) acceptTLS() bool {
	c := s.client.conn
	secure := tls.Server(c, &tls.Config{Certificates: s.listener.Proxy.Certificates, SessionTicketsDisabled: true})
	c.readBy = s.idleDeadline()
	err := secure.Handshake()
	c.readBy = loop.Never
	var notTLS tls.RecordHeaderError
	switch {
	case err == nil:
		s.client.stream = secure
		s.record(Hop{format: "ends TLS"})
	case errors.As(err, &notTLS):
		s.record(Hop{Cause: MissingTLS, format: "closed: plain text came to a listener that speaks TLS"})
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.recordIdle()
	}
	return err == nil
}

func (s *session) idleDeadline() time.Duration {
	if s.listener.Proxy.Idle == 0 {
		return loop.Never
	}
	return s.net.Now() + s.net.scaled(s.listener.Proxy.Idle)
}

func (s *session) recordIdle() {
	s.record(Hop{Cause: IdleTimeout, Subject: s.listener.Proxy.Idle.String(), format: "closed the connection after %s without data"})
}

// arrived records what a proxy in a pod received. The request is nil unless it is HTTP.
func (s *session) arrived(req *http.Request) {
	if c := s.client.conn; s.host != nil {
		c.trace.leg().Arrival = &Arrival{Pod: s.name, Peer: c.Remote(), Request: req}
	}
}

// beginLeg picks a target for the proxy's own connection, and records the choice or why there is none.
func (s *session) beginLeg(route, pool string, r request) *target {
	trace, zone := s.client.conn.trace, ""
	if trace != nil && len(trace.Legs) >= mostLegs {
		s.record(Hop{Cause: HopLimit, format: "closed: proxies pass the request round in a loop"})
		return nil
	}
	if s.frontend != nil {
		zone = s.frontend.Zone
	}
	r.flow = s.client.conn.out.reversed()
	trace.begin(Leg{From: s.name, Proxied: true, Route: route})
	picked, refusal := s.choose(pool, zone, r, trace)
	if picked.target == nil {
		s.record(refusal)
		return nil
	}
	s.record(picked.hop(s.site))
	return picked.target
}

// dial opens the proxy's own connection to a target.
func (s *session) dial(t *target) (side, error) {
	n, client := s.net, s.client.conn
	from, exit := s.host, n.lookup(t.Address)
	if from == nil {
		from = s.frontend.source(client.out).host
	}
	out := flow{dst: t.addressFor(client.Local().Port()), protocol: TCP}
	var steering *forwarded
	if s.listener.Proxy.KeepSource && exit != nil && s.host == nil {
		out.src, steering = client.Remote(), &forwarded{source: from.nic, life: life{seen: n.Now()}}
		exit.returns.put(out.reversed(), steering, n.Now())
	} else {
		out.src = from.freePort(out.dst, TCP)
	}
	leg := client.trace.leg()
	leg.Src, leg.Dst = out.src, out.dst
	c := from.connect(out, exit, client.trace)
	c.name, c.steering = s.name, steering

	timeout := cmp.Or(s.listener.Proxy.ConnectTimeout, defaultConnectTimeout)
	wait := max(n.scaled(timeout), min(timeout, shortestConnectWait))
	err := c.awaitHandshake(wait)
	if err == nil {
		_, err = c.Write(proxyHeader(t.pool.ProxyProtocol, client.Remote(), client.Local()))
	}
	backend := side{c, c}
	if err == nil && t.pool.TLS {
		c.readBy = n.Now() + wait
		backend.stream, err = startTLS(c, "")
		c.readBy = loop.Never
	}
	if err != nil {
		c.Reset()
		s.recordFailure(t, err, timeout)
	}
	return backend, err
}

func (s *session) recordFailure(t *target, err error, timeout time.Duration) {
	t.failedPassively()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.record(Hop{Cause: TargetTimeout, Subject: timeout.String(), detail: t.name(), format: "gave up on %t after %s"})
		return
	}
	s.record(Hop{Cause: TargetFailed, Subject: t.pool.Name, detail: t.name() + ": " + err.Error(), format: "no answer from %t"})
}

// serveStream joins the client to one target, and copies bytes until both have finished.
func (s *session) serveStream() {
	s.arrived(nil)
	t := s.beginLeg("", s.listener.Pool, request{})
	if t == nil {
		return
	}
	backend, err := s.dial(t)
	if err != nil {
		return
	}
	closeBoth := func() {
		s.client.conn.endpoint.Close()
		backend.conn.endpoint.Close()
	}
	defer closeBoth()
	lease := t.lease(func(why Hop) {
		s.record(why)
		closeBoth()
	})
	defer lease.release()

	l := &s.net.loop
	idle := &loop.Timer{Task: loop.Func(func() {
		s.recordIdle()
		closeBoth()
	})}
	defer l.Stop(idle)
	active := func() {
		if deadline := s.idleDeadline(); deadline != loop.Never {
			l.Set(idle, deadline-l.Now())
		}
	}
	active()

	var answered loop.Signal
	finished := false
	l.Go(func() {
		relay(s.client, backend, active)
		finished = true
		l.Notify(&answered)
	})
	relay(backend, s.client, func() {
		if trace := s.client.conn.trace; trace != backend.conn.trace {
			s.arrived(nil)
			trace.begin(Leg{From: s.name, Proxied: true, Src: backend.conn.Local(), Dst: backend.conn.Remote()})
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
