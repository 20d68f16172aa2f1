package sim

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Trace is the way that one request or probe took, written by each hop. A
// proxy continues it on its own connection. A nil Trace records nothing.
type Trace struct {
	// Prefer, if the sender sets it, is the address of a pod or a node. Wherever a balancer or kube-proxy
	// may choose among several, it takes the one that leads there. That makes the unluckiest
	// request of many clients, so it does not count against one client's throttle.
	Prefer netip.Addr

	// Hops holds the way of the request's first packet, and each distinct fault that any of its
	// packets met. The way round a loop is cut short.
	Hops []Hop
	// Legs divides them among the connections that the request crossed.
	Legs []Leg
	// Balancer, Pool and Target are the last choice that a cloud's balancer made, if any.
	Balancer, Pool, Target string
	// FailedOpen is true if that target was chosen although it is not healthy.
	FailedOpen bool
	// Ejected is true if the target's answer failed a passive health check.
	Ejected bool
	// Node is the first that the request entered from outside, addressed to NodeSaw.
	Node    string
	NodeSaw netip.AddrPort
	// Arrival is what the application received, or nil. The application sets it, with Arrive.
	Arrival *Arrival

	// idle marks the trace that a proxy's connection has between two requests.
	idle bool
}

// An Arrival is a request as a pod saw it.
type Arrival struct {
	Pod, Namespace string
	// Program is the Title of the proxy that the pod runs, if any, and Route the name of the one that took the request there.
	Program, Route string
	// Peer is the other end of the connection; ProxySource is the client in its PROXY header, if any.
	Peer, ProxySource netip.AddrPort
	// Port is the one that it came to. TLS is true if a proxy ended that there.
	Port uint16
	TLS  bool
	// Request is nil unless the request was HTTP. Its body has been read.
	Request *http.Request
}

// A Hop is one thing that one device did.
type Hop struct {
	At    time.Duration
	Where string
	// Src and Dst are the packet's addresses as the device passed it on or dropped it.
	// They are not valid when they are unchanged from the hop before.
	Src, Dst netip.AddrPort
	// Cause is empty unless the hop is a fault.
	Cause Cause
	// Subject is what the cause names: see each [Cause].
	Subject string
	// format is the account, with %s for Subject and %t for detail. Most hops
	// are never read, so their text is not built until then.
	format, detail string
}

// Outbound reports whether a firewall dropped the packet on its way out of what it guards.
func (h Hop) Outbound() bool {
	return (h.Cause == NoRule || h.Cause == Denied) && h.detail == outbound.String()
}

// What says what the device did.
func (h Hop) What() string {
	return strings.NewReplacer("%s", h.Subject, "%t", h.detail).Replace(h.format)
}

// Why is What without the word that says how the packet ended, such as "dropped".
func (h Hop) Why() string {
	if _, why, found := strings.Cut(h.format, ": "); found {
		h.format = why
	}
	return h.What()
}

// Fault returns the hop that best explains a failure: the first, passing over
// lost packets, which TCP sends again, if anything else went wrong.
func (t *Trace) Fault() (Hop, bool) {
	if t == nil {
		return Hop{}, false
	}
	i := slices.IndexFunc(t.Hops, func(h Hop) bool { return h.Cause != "" && h.Cause != Lost })
	if i < 0 {
		i = slices.IndexFunc(t.Hops, func(h Hop) bool { return h.Cause == Lost })
	}
	if i < 0 {
		return Hop{}, false
	}
	return t.Hops[i], true
}

// A trace keeps at most mostHops, of which the last roomForFaults can only be faults.
const mostHops, roomForFaults = 128, 32

func (t *Trace) add(h Hop) {
	if t == nil || len(t.Hops) >= mostHops || h.Cause == "" && len(t.Hops) >= mostHops-roomForFaults {
		return
	}
	repeated := func(old Hop) bool { return old.Cause == h.Cause && old.Where == h.Where }
	if h.Cause != "" && slices.ContainsFunc(t.Hops, repeated) {
		return
	}
	if t.Hops == nil {
		t.Hops = make([]Hop, 0, 7)
	}
	t.Hops = append(t.Hops, h)
}

// record adds a hop to t, now.
func (n *Network) record(t *Trace, h Hop) {
	h.At = n.Now()
	t.add(h)
}

// passed records a hop that leaves a lead packet's addresses alone.
func (n *Network) passed(p *packet, h Hop) {
	if p.lead {
		n.record(p.trace, h)
	}
}

// moved records a hop with the addresses that a lead packet now has.
func (n *Network) moved(p *packet, h Hop) {
	if p.lead {
		h.Src, h.Dst = p.src, p.dst
		n.record(p.trace, h)
	}
}

// drop is the end of a packet that no application gets.
func (n *Network) drop(p *packet, h Hop) {
	n.counters.Dropped[h.Cause]++
	h.Src, h.Dst = p.src, p.dst
	n.record(p.trace, h)
}

// counters account for every packet: each one sent is delivered, dropped, or still on its way.
type counters struct {
	Sent, Delivered int
	Dropped         map[Cause]int
}
