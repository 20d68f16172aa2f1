package sim

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/lbsim/lbsim/sim/h2"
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
	// protocol is what the TLS handshake chose by ALPN, if anything.
	protocol string
	// stream is the trace of one HTTP/2 stream, for which the session is a copy.
	stream *Trace
	// upgraded is the connection on which a target has accepted a WebSocket.
	upgraded *upstream
	// peer and called are the connection's ends, or those in its PROXY header. Named is the client there, believed or not.
	peer, called, named netip.AddrPort
	secure              bool
	asked               inquiry
	// resting is true between two requests, and draining once the next answer is to be the last.
	resting, draining bool
	// multiplexed is nil until a request has come in HTTP/2.
	multiplexed *h2.Conn
}

// trace is that of the request in hand.
func (s *session) trace() *Trace { return cmp.Or(s.stream, s.client.conn.trace) }

func (s *session) serve(c *Conn) {
	l := s.listener
	s.client, s.peer, s.called = side{c, c}, c.Remote(), c.Local()
	if limit := l.Proxy.Throttle; limit > 0 && (c.trace == nil || !c.trace.Prefer.IsValid()) && !s.admit(c.Remote().Addr(), limit) {
		s.record(Hop{Cause: Throttled, Subject: strconv.Itoa(limit), format: "reset: more than %s new connections a second from this client"})
		c.Reset()
		return
	}
	if !s.greet() {
		return
	}
	if l.Proxy.HTTP != nil {
		s.serveHTTP()
	} else {
		s.serveStream(l.Pool)
	}
}

func (s *session) record(h Hop) {
	h.Where = s.name
	s.net.record(s.trace(), h)
}

func (s *session) acceptTLS(certificates []tls.Certificate) bool {
	c := s.client.conn
	config := &tls.Config{Certificates: certificates, SessionTicketsDisabled: true}
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		// With no protocol in common the handshake chooses none, and the client decides what to make of that.
		if ours := s.listener.Proxy.ALPN; slices.ContainsFunc(hello.SupportedProtos, func(p string) bool { return slices.Contains(ours, p) }) {
			config.NextProtos = ours
		}
		return config, nil
	}
	clients := s.listener.Proxy.Clients
	if clients != nil {
		clients.configure(config)
	}
	secure := tls.Server(s.client.stream, config)
	c.readBy = s.idleDeadline()
	err := secure.Handshake()
	c.readBy = loop.Never
	var notTLS tls.RecordHeaderError
	switch {
	case err == nil:
		s.client.stream, s.protocol, s.secure = secure, secure.ConnectionState().NegotiatedProtocol, true
		s.record(Hop{format: "ends TLS"})
	case errors.As(err, &notTLS):
		s.record(Hop{Cause: MissingTLS, format: "closed: plain text came to a listener that speaks TLS"})
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.recordIdle()
	case clients != nil && !clients.Optional:
		s.record(Hop{Cause: UntrustedClient, format: "closed: the client has no certificate that it trusts"})
	}
	return err == nil
}

func (s *session) idleDeadline() time.Duration {
	if s.listener.Proxy.Idle == 0 {
		return loop.Never
	}
	return s.net.Now() + s.net.scaled(s.listener.Proxy.Idle)
}

func (s *session) idleHop() Hop {
	return Hop{Cause: IdleTimeout, Subject: s.listener.Proxy.Idle.String(), format: "closed the connection after %s without data"}
}

func (s *session) recordIdle() { s.record(s.idleHop()) }

// arrived records what a proxy in a pod received. The request is nil unless it is HTTP.
func (s *session) arrived(req *http.Request) *Arrival {
	if s.host == nil {
		return nil
	}
	c := s.client.conn
	a := &Arrival{
		Pod: s.name, Namespace: s.program.Namespace, Program: s.program.Title, Peer: c.Remote(),
		ProxySource: s.named, Port: c.Local().Port(), Request: req,
		TLS: s.scheme() == "https",
	}
	s.trace().leg().Arrival = a
	return a
}

// beginLeg picks a target for the proxy's own connection, and records the choice or why there is none.
func (s *session) beginLeg(route, pool string, r request) *target {
	trace, zone := s.trace(), ""
	if trace != nil && len(trace.Legs) >= mostLegs {
		s.record(Hop{Cause: HopLimit, format: "closed: proxies pass the request round in a loop"})
		return nil
	}
	if s.frontend != nil {
		zone = s.frontend.Zone
	}
	r.flow = s.client.conn.out.reversed()
	trace.begin(Leg{From: s.name, Proxied: true, Program: s.program.Title, Route: route})
	picked, refusal := s.choose(pool, zone, r, trace)
	if picked.target == nil {
		s.record(refusal)
		return nil
	}
	s.record(picked.hop(s.site))
	return picked.target
}

// source is the host that the proxy connects from.
func (s *session) source() *Host {
	if s.host != nil {
		return s.host
	}
	return s.frontend.source(s.client.conn.out).host
}

// dial opens the proxy's own connection to a target.
func (s *session) dial(t *target) (side, error) {
	n, client := s.net, s.client.conn
	from, exit := s.source(), n.lookup(t.Address)
	out := flow{dst: t.addressFor(client.Local().Port()), protocol: TCP}
	var steering *forwarded
	if s.listener.Proxy.KeepSource && exit != nil && s.host == nil {
		out.src, steering = client.Remote(), &forwarded{source: from.nic, life: life{seen: n.Now()}}
		exit.returns.put(out.replyKey(), steering, n.Now())
	} else {
		out.src = from.freePort(out.dst, TCP)
	}
	leg := s.trace().leg()
	leg.Src, leg.Dst = out.src, out.dst
	c := from.connect(out, exit, s.trace())
	c.name, c.steering = s.name, steering

	timeout := cmp.Or(t.pool.ConnectTimeout, s.listener.Proxy.ConnectTimeout, defaultConnectTimeout)
	wait := max(n.scaled(timeout), min(timeout, shortestConnectWait))
	err := c.awaitHandshake(wait)
	if err == nil {
		_, err = c.Write(proxyHeader(t.pool.ProxyProtocol, s.peer, s.called))
	}
	backend := side{c, c}
	if err == nil && t.pool.TLS {
		c.readBy = n.Now() + wait
		protocol := s.protocol
		if s.listener.Proxy.HTTP != nil {
			protocol = t.pool.Version.alpn()
		}
		backend.stream, err = startTLS(c, "", protocol, t.pool.Verify)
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
	if errors.Is(err, errUntrusted) {
		s.record(Hop{Cause: UntrustedTarget, Subject: t.pool.Name, detail: t.name() + ": " + err.Error(), format: "gave up on %t"})
		return
	}
	s.record(Hop{Cause: TargetFailed, Subject: t.pool.Name, detail: t.name() + ": " + err.Error(), format: "no answer from %t"})
}
