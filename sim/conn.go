package sim

import (
	"net"
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A Conn is a TCP connection. It is a [net.Conn] whose calls block a process on
// the network's time; take its deadlines from [Network.Time]. One process may
// read while another writes.
type Conn struct {
	host *Host
	// name is the device's in traces. Proxies and probers may share a host.
	name      string
	out       flow
	via       *nic
	number    uint64
	endpoint  tcp.Endpoint
	softError error

	trace *Trace
	// streams is nil unless the connection carries HTTP/2.
	streams streamTraces
	// lead marks the next new packet as the first of the trace's request.
	lead bool
	// serve waits for the handshake of a connection that is being accepted.
	serve    func(*Conn)
	accepted bool
	// steering brings answers back when the source address is not the host's own.
	steering *forwarded

	readable, writable loop.Signal
	readBy, writeBy    time.Duration
}

var _ net.Conn = (*Conn)(nil)

func (h *Host) newConn(out flow, trace *Trace) *Conn {
	h.opened++
	c := &Conn{host: h, name: h.name, out: out, number: h.opened, trace: trace, readBy: loop.Never, writeBy: loop.Never}
	h.conns.put(out.replyKey(), c)
	return c
}

func (c *Conn) awaitHandshake(timeout time.Duration) error {
	l := &c.host.net.loop
	deadline := l.Now() + timeout
	for !c.endpoint.Established() {
		err := c.endpoint.Err()
		if err == nil {
			err = l.Wait(&c.writable, deadline)
		}
		if err != nil {
			c.endpoint.Abort()
			return err
		}
	}
	return nil
}

// Trace returns the trace of the request that the connection now carries, or nil.
func (c *Conn) Trace() *Trace { return c.trace }

// Begin records the next request on an open connection in t. If something has
// already ended the connection, t starts with that fault.
func (c *Conn) Begin(t *Trace) {
	if t != c.trace {
		t.begin(Leg{From: c.name, Src: c.out.src, Dst: c.out.dst})
	}
	c.carry(t)
}

func (c *Conn) carry(t *Trace) {
	if fault, ok := c.trace.Fault(); ok && c.endpoint.PeerClosed() {
		t.add(fault)
	}
	c.trace, c.lead = t, true
}

// Fault records that the application turned the connection's request away, and why.
func (c *Conn) Fault(cause Cause, why string) { c.FaultIn(c.trace, cause, why) }

// FaultIn is Fault for one of several requests that the connection carries.
func (c *Conn) FaultIn(t *Trace, cause Cause, why string) {
	c.host.net.record(t, Hop{Where: c.name, Cause: cause, detail: why, format: "%t"})
}

// PeerClosed reports whether the other end has closed or reset the connection.
func (c *Conn) PeerClosed() bool { return c.endpoint.PeerClosed() }

// SoftError returns the last ICMP error, which does not end an open connection (RFC 1122, 4.2.3.9).
func (c *Conn) SoftError() error { return c.softError }

// SetKeepAlive sends a TCP keep-alive after every d of silence.
func (c *Conn) SetKeepAlive(d time.Duration) { c.endpoint.SetKeepAlive(d) }

// Read implements [net.Conn].
func (c *Conn) Read(b []byte) (int, error) {
	for {
		if n, err := c.endpoint.Read(b); n > 0 || err != nil || len(b) == 0 {
			return n, err
		}
		if err := c.host.net.loop.Wait(&c.readable, c.readBy); err != nil {
			return 0, err
		}
	}
}

// Write implements [net.Conn].
func (c *Conn) Write(b []byte) (int, error) {
	written := 0
	for {
		n, err := c.endpoint.Write(b[written:])
		if written += n; err != nil || written == len(b) {
			return written, err
		}
		if err := c.host.net.loop.Wait(&c.writable, c.writeBy); err != nil {
			return written, err
		}
	}
}

// CloseWrite sends a FIN and goes on reading.
func (c *Conn) CloseWrite() error {
	c.endpoint.CloseWrite()
	return nil
}

// Close implements [net.Conn]. It never blocks.
func (c *Conn) Close() error {
	c.endpoint.Close()
	return nil
}

// Reset ends the connection with a RST.
func (c *Conn) Reset() { c.endpoint.Abort() }

// Local is this end's address.
func (c *Conn) Local() netip.AddrPort { return c.out.src }

// Remote is the peer's address as this end sees it.
func (c *Conn) Remote() netip.AddrPort { return c.out.dst }

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(c.out.src) }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.out.dst) }

// SetDeadline implements [net.Conn], for calls that have yet to begin.
func (c *Conn) SetDeadline(t time.Time) error {
	c.readBy, c.writeBy = c.deadline(t), c.deadline(t)
	return nil
}

// SetReadDeadline implements [net.Conn], for reads that have yet to begin.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.readBy = c.deadline(t)
	return nil
}

// SetWriteDeadline implements [net.Conn], for writes that have yet to begin.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.writeBy = c.deadline(t)
	return nil
}

func (c *Conn) deadline(t time.Time) time.Duration {
	if t.IsZero() {
		return loop.Never
	}
	return t.Sub(c.host.net.epoch)
}

func (c *Conn) receive(p *packet) {
	if p.icmp != nil {
		c.softError = p.icmp
		c.endpoint.Unreachable(p.icmp)
		return
	}
	if p.trace != nil && (len(p.Payload) > 0 || p.trace.idle) && c.accepted {
		c.trace = p.trace
	}
	if c.streams == nil {
		c.streams = p.streams
	}
	c.endpoint.Receive(&p.Segment)
}

// connOwner keeps the methods that TCP calls out of Conn's own.
type connOwner Conn

func (c *connOwner) Transmit(s tcp.Segment, again bool) {
	p := c.host.net.newPacket()
	p.flow, p.Segment, p.trace, p.streams = c.out, s, c.trace, c.streams
	if c.lead && !again && (s.Opens() || len(s.Payload) > 0) {
		p.lead, c.lead = true, false
		what := "data"
		if s.Opens() {
			what = "SYN"
		}
		c.host.net.moved(p, Hop{Where: c.name, format: what})
	}
	if c.steering != nil {
		c.steering.observe(p, false, c.host.net.Now())
	}
	c.host.send(p, c.via)
}

func (c *connOwner) Progressed() {
	l := &c.host.net.loop
	if serve := c.serve; serve != nil && c.endpoint.Established() {
		c.serve, c.accepted = nil, true
		l.Go(func() {
			serve((*Conn)(c))
			c.endpoint.Close()
		})
	}
	l.Notify(&c.readable)
	l.Notify(&c.writable)
}

func (c *connOwner) Ended() {
	c.host.conns.remove(c.out.replyKey(), (*Conn)(c))
}
