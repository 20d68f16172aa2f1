package sim

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// Linux's ephemeral ports (ip_local_port_range).
const firstEphemeral, ephemeralPorts = 32768, 28232

// A Host has an address and sockets: a client, a pod, or a node's own stack.
type Host struct {
	net     *Network
	name    string
	address netip.Addr
	// nic is the host's own, or its node's.
	nic    *nic
	origin origin

	servers    map[uint16]func(*Conn)
	responders map[uint16]func(Datagram) []byte
	// proxy is nil until ServeProxy.
	proxy *HostProxy
	// conns and sockets are keyed by the flow of the packets that they receive.
	conns   flowMap[*Conn]
	sockets map[flow]*UDPConn
	hash    hash
	opened  uint64
	ports   int
	gone    bool
}

// AddHost attaches a host outside the cluster. It fails if the address is taken.
func (n *Network) AddHost(name string, address netip.Addr, place Place) (*Host, error) {
	if other := n.nics.get(address); other != nil {
		return nil, fmt.Errorf("%s is the address of %s", address, other.name)
	}
	c := n.attach(name, address, place)
	c.host = newHost(name, address, c, fromWire)
	return c.host, nil
}

func newHost(name string, address netip.Addr, c *nic, o origin) *Host {
	h := &Host{net: c.net, name: name, address: address, nic: c, origin: o}
	h.hash = c.net.hash("host").address(address)
	h.ports = h.hash.below(ephemeralPorts)
	return h
}

// Name is how traces call the host.
func (h *Host) Name() string { return h.name }

// Address is the host's own.
func (h *Host) Address() netip.Addr { return h.address }

// Addresses returns all that the host's packets may rightly come from: its own,
// its node's for a pod, and the public one that the gateway gives them.
func (h *Host) Addresses() []netip.Addr {
	all := slices.Compact([]netip.Addr{h.address, h.nic.address})
	if h.nic.public.IsValid() {
		all = append(all, h.nic.public)
	}
	return all
}

// Listen serves each TCP connection to port in a process of its own, and closes
// the connection when serve returns. A nil serve closes the port.
func (h *Host) Listen(port uint16, serve func(*Conn)) {
	if h.servers == nil {
		h.servers = map[uint16]func(*Conn){}
	}
	h.servers[port] = serve
	h.net.changedAt(h)
}

// Dial opens a TCP connection from a new port, and records its way in trace,
// which may be nil. It blocks for at most timeout.
func (h *Host) Dial(to netip.AddrPort, timeout time.Duration, trace *Trace) (*Conn, error) {
	out := flow{h.freePort(to, TCP), to, TCP}
	trace.begin(Leg{From: h.name, Src: out.src, Dst: to})
	c := h.connect(out, nil, trace)
	if err := c.awaitHandshake(timeout); err != nil {
		return nil, err
	}
	return c, nil
}

func (h *Host) connect(out flow, via *nic, trace *Trace) *Conn {
	c := h.newConn(out, trace)
	c.via, c.lead = via, true
	c.endpoint.Connect(&h.net.loop, (*connOwner)(c), h.firstSeq())
	return c
}

func (h *Host) accept(syn *packet, serve func(*Conn)) {
	h.net.counters.Delivered++
	c := h.newConn(syn.reversed(), syn.trace)
	c.serve = serve
	c.endpoint.Accept(&h.net.loop, (*connOwner)(c), h.firstSeq(), &syn.Segment)
}

func (h *Host) firstSeq() tcp.Seq { return tcp.Seq(h.hash.number(h.opened)) }

// freePort returns the next source for a flow to dst. When every port is in
// use it takes one all the same, and the older flow fails.
func (h *Host) freePort(dst netip.AddrPort, protocol Protocol) netip.AddrPort {
	var src netip.AddrPort
	for range ephemeralPorts {
		h.ports++
		src = netip.AddrPortFrom(h.address, uint16(firstEphemeral+h.ports%ephemeralPorts))
		if in := (flow{dst, src, protocol}); h.conns.get(in.key()) == nil && h.sockets[in] == nil {
			break
		}
	}
	return src
}

func (h *Host) sortedConns() []*Conn {
	return slices.SortedFunc(h.conns.values(), func(a, b *Conn) int { return cmp.Compare(a.number, b.number) })
}

// send starts a packet on its way. Via, if not nil, is the next hop whatever the destination.
func (h *Host) send(p *packet, via *nic) {
	if p == nil {
		return
	}
	n := h.net
	n.counters.Sent++
	switch {
	case h.gone:
		n.drop(p, Hop{Where: h.name, Cause: NoSuchPod, format: "dropped: the pod is gone"})
	case h.origin != fromWire:
		p.to, p.origin = h.nic, h.origin
		n.deliverAfter(p, localDelay)
	case via != nil:
		h.nic.sendTo(via, p)
	default:
		h.nic.send(p)
	}
}

func (h *Host) receive(p *packet) {
	if !h.receiveKnown(p) {
		h.receiveNew(p)
	}
}

// receiveKnown hands p to the socket that it belongs to, if there is one.
func (h *Host) receiveKnown(p *packet) bool {
	if p.protocol == UDP {
		socket := h.sockets[p.flow]
		if socket == nil {
			return false
		}
		socket.receive(p)
	} else {
		c := h.conns.get(p.key())
		if c == nil {
			return false
		}
		c.receive(p)
	}
	h.net.counters.Delivered++
	return true
}

func (h *Host) receiveNew(p *packet) {
	n, port := h.net, p.dst.Port()
	if !p.starts() {
		// The late packets of a connection that is over say nothing about its request.
		if !p.lead {
			p.trace = nil
		}
		n.drop(p, Hop{Where: h.name, Cause: NoConnection, format: "reset: it has no such connection"})
		h.send(p.refusal(), nil)
		return
	}
	serve := h.servers[port]
	if serve == nil && h.origin == fromNode {
		serve = h.nic.node.healthServer(port)
	}
	switch respond := h.responders[port]; {
	case p.protocol == TCP && serve != nil:
		n.passed(p, Hop{Where: h.name, format: "accepted"})
		h.accept(p, serve)
	case p.protocol == UDP && respond != nil:
		h.respond(p, respond)
	default:
		n.drop(p, Hop{Where: h.name, Cause: ClosedPort, Subject: strconv.Itoa(int(port)), format: "refused: nothing listens on port %s"})
		h.send(p.refusal(), nil)
	}
}
