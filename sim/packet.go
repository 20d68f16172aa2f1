package sim

import (
	"net/netip"
	"strconv"

	"github.com/lbsim/lbsim/sim/internal/loop"
	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A Protocol is an IP protocol number.
type Protocol uint8

// The protocols that the network carries.
const (
	AnyProtocol Protocol = 0
	ICMP        Protocol = 1
	TCP         Protocol = 6
	UDP         Protocol = 17
)

func (p Protocol) String() string {
	switch p {
	case AnyProtocol:
		return "any"
	case ICMP:
		return "ICMP"
	case TCP:
		return "TCP"
	case UDP:
		return "UDP"
	}
	return strconv.Itoa(int(p))
}

// A flow is one direction of a conversation.
type flow struct {
	src, dst netip.AddrPort
	protocol Protocol
}

func (f flow) reversed() flow { return flow{f.dst, f.src, f.protocol} }

// A packet is changed in place as it crosses the network, and has one holder at a time.
type packet struct {
	flow
	// Segment holds the payload of a UDP datagram too.
	tcp.Segment
	// icmp, if not nil, makes this an ICMP error. Its flow is then that of a reply
	// to the offending packet, so that translation and firewall state carry it
	// back as they carry "related" packets in a kernel (RFC 5508, 4.2).
	icmp *ICMPError

	trace   *Trace
	streams streamTraces
	// lead is set on the one packet of a request whose every hop is recorded.
	lead bool

	// links counts those between machines that it has crossed.
	links uint8
	// forwarded is [Crossing.Forwarded], for the node that has the pod.
	forwarded bool

	// The link that it is on.
	timer    loop.Timer
	from, to *nic
	// returning is the balancer's flow that this packet answers, if any.
	returning *forwarded
	// origin is where it enters a node from.
	origin origin
}

func (n *Network) newPacket() *packet {
	last := len(n.spent) - 1
	if last < 0 {
		return &packet{}
	}
	p := n.spent[last]
	n.spent = n.spent[:last]
	return p
}

// reuse takes back a packet that is on no link. Only a UDP socket keeps what it receives.
func (n *Network) reuse(p *packet) {
	const most = 1024
	if p.protocol == TCP && !p.timer.Pending() && len(n.spent) < most {
		*p = packet{}
		n.spent = append(n.spent, p)
	}
}

// answer returns an empty packet that goes back the way p came.
func (p *packet) answer() *packet { return &packet{flow: p.reversed(), trace: p.trace} }

// refusal returns what a closed port answers to p, or nil for a packet that must not be answered.
func (p *packet) refusal() *packet {
	if p.protocol != TCP || p.icmp != nil {
		return p.unreachable(PortUnreachable, p.dst.Addr())
	}
	if p.Flags.Has(tcp.RST) {
		return nil
	}
	reset := p.answer()
	reset.Segment = tcp.ResetFor(&p.Segment)
	return reset
}

// unreachable returns an ICMP error about p, or nil if p is one itself (RFC 1122, 3.2.2).
func (p *packet) unreachable(code ICMPCode, from netip.Addr) *packet {
	if p.icmp != nil {
		return nil
	}
	reply := p.answer()
	reply.Seq = p.Seq
	reply.icmp = &ICMPError{Code: code, From: from}
	return reply
}

// rewrite translates the packet's addresses. An ICMP error then seems to come from the new source.
func (p *packet) rewrite(to flow) {
	if p.icmp != nil && to.src.Addr() != p.src.Addr() {
		p.icmp = &ICMPError{Code: p.icmp.Code, From: to.src.Addr()}
	}
	p.flow = to
}

// starts reports whether p can be the first packet of a flow.
func (p *packet) starts() bool { return p.icmp == nil && (p.protocol != TCP || p.Opens()) }

// An ICMPCode is a code of ICMP's destination unreachable message (RFC 792).
type ICMPCode uint8

// The codes that the network sends.
const (
	HostUnreachable ICMPCode = 1
	PortUnreachable ICMPCode = 3
)

// An ICMPError is the error of a connection that an ICMP message has ended.
type ICMPError struct {
	Code ICMPCode
	From netip.Addr
}

func (e *ICMPError) Error() string {
	if e.Code == PortUnreachable {
		return e.summary() + " (ICMP port unreachable from " + e.From.String() + ")"
	}
	return e.summary() + " (ICMP from " + e.From.String() + ")"
}

func (e *ICMPError) summary() string {
	if e.Code == PortUnreachable {
		return "connection refused"
	}
	return "no route to host"
}

// Is makes a port unreachable message count as [ErrRefused], as it does for a socket.
func (e *ICMPError) Is(target error) bool { return target == ErrRefused && e.Code == PortUnreachable }

// The errors of connections, beside [ICMPError], [io.EOF], [net.ErrClosed] and [os.ErrDeadlineExceeded].
var (
	ErrRefused  = tcp.ErrRefused
	ErrReset    = tcp.ErrReset
	ErrTimedOut = tcp.ErrTimedOut
)
