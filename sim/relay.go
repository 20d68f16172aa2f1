package sim

import (
	"net/netip"
	"slices"

	"github.com/gopacket/gopacket"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A Relay leads to a real Linux machine, which takes the place of a node's modelled
// kernel. It is called from inside the network, and must not block.
type Relay interface {
	// Inject hands the machine an IPv4 packet, which is only valid during the call.
	// FromPod marks one from a [Host] that stands in for a pod as a client.
	Inject(packet []byte, fromPod bool)
	// Own gives all the addresses that the machine must take as its own, beside its first.
	Own(addresses []netip.Addr)
}

// An edge is where a real node meets the network. Packets lose their traces as they cross it, and get
// them back by their flow, or, where the kernel has translated that, by their IP identification.
type edge struct {
	Relay
	node   *Node
	buffer gopacket.SerializeBuffer
	owned  []netip.Addr

	lastID uint16
	inside [4096]*injected // by identification
	// visits is keyed by the flow that entered, and by the same as a pod saw it. Datagrams has the latter without its destination address.
	visits, datagrams flowTable[*visit]
}

// A visit is one flow in a real node.
type visit struct {
	life
	trace   *Trace
	entered flow
	// pod is where the kernel delivered it, if to one of its own pods.
	pod netip.AddrPort
	// opening is the start of what the peer sent.
	opening []byte
	// heard counts the packets that came of it. Passed is set if any went on to a pod or another machine.
	heard  int
	passed bool
}

type injected struct {
	id     uint16
	seq    tcp.Seq
	flow   flow
	origin origin
	lead   bool
	trace  *Trace
	visit  *visit
}

// SetRelay makes the node real. Its Service rules then only name the causes of what the machine is seen to do.
func (nd *Node) SetRelay(to Relay) {
	nd.relay = &edge{Relay: to, node: nd, buffer: gopacket.NewSerializeBuffer()}
	nd.net.relays = append(nd.net.relays, nd.relay)
	nd.relay.ownLocalAddresses()
}

func (r *edge) ownLocalAddresses() {
	var owned []netip.Addr
	for local := range r.node.net.local {
		if local.machine == r.node.config.Address {
			owned = append(owned, local.address)
		}
	}
	if slices.SortFunc(owned, netip.Addr.Compare); !slices.Equal(owned, r.owned) {
		r.owned = owned
		r.Own(owned)
	}
}

func (r *edge) inject(p *packet) {
	n := r.node.net
	if p.encode(r.buffer) != nil {
		n.drop(p, Hop{Where: r.node.config.Name, Cause: NoRoute, format: "dropped: a real node takes only IPv4"})
		return
	}
	n.counters.Delivered++
	n.moved(p, Hop{Where: r.node.config.Name, format: "enters the real node"})
	v := r.visitOf(p)
	r.lastID++
	in := &injected{r.lastID, p.Seq, p.flow, p.origin, p.lead, p.trace, v}
	r.inside[int(in.id)%len(r.inside)] = in
	if p.lead && p.trace != nil {
		r.awaitSign(*p, v)
	}
	identify(r.buffer.Bytes(), in.id)
	r.Inject(r.buffer.Bytes(), p.origin != fromWire)
}

func (r *edge) visitOf(p *packet) *visit {
	const openingBytes = 16
	now := r.node.net.Now()
	v, ok := r.visits.get(p.key(), now)
	if !ok || v.entered != p.flow || v.replacedBy(p) {
		v = &visit{entered: p.flow}
		r.visits.put(p.key(), v, now)
	}
	v.observe(p, false, now)
	if p.trace != nil && (v.trace == nil || p.lead || len(p.Payload) > 0) {
		v.trace = p.trace
	}
	if v.opening == nil && len(p.Payload) > 0 {
		v.opening = p.Payload[:min(len(p.Payload), openingBytes)]
	}
	return v
}

// recognise returns the injected packet that p is, translated or not, or nil if the machine made p itself.
func (r *edge) recognise(p *packet, id uint16) *injected {
	slot := &r.inside[int(id)%len(r.inside)]
	in := *slot
	if in == nil || in.id != id || in.flow.protocol != p.protocol || in.seq != p.Seq || in.flow == p.reversed() {
		return nil
	}
	*slot = nil
	in.visit.heard++
	p.trace, p.lead = in.trace, in.lead
	return in
}

// Emit takes a packet that has left a real node, for the network or, if toPod, for
// a Host that stands in for a pod. It keeps data. The error is for bytes that the network cannot carry.
func (nd *Node) Emit(data []byte, toPod bool) error {
	p, id, err := decode(data)
	if err != nil {
		return err
	}
	r, n := nd.relay, nd.net
	n.counters.Sent++
	if in := r.recognise(p, id); in != nil {
		if in.flow == p.flow && in.origin == fromWire && !toPod {
			n.drop(p, Hop{Where: nd.config.Name, Cause: NoRoute, format: "dropped: no rule on the node takes packets for this address"})
			return nil
		}
		r.passedOn(in, p, "")
	} else if v, ok := r.visits.get(p.replyKey(), n.Now()); ok {
		v.heard++
		v.observe(p, true, n.Now())
		p.trace = v.trace
		r.readAnswer(v, p)
	}
	if pod := nd.pods.get(p.dst.Addr()); toPod && pod != nil {
		pod.receive(p)
	} else {
		nd.nic.send(p)
	}
	return nil
}

// Delivered takes a copy of a packet that a real node has handed to one of its real pods.
func (nd *Node) Delivered(data []byte) error {
	p, id, err := decode(data)
	if err != nil {
		return err
	}
	r, now := nd.relay, nd.net.Now()
	in := r.recognise(p, id)
	if in == nil {
		return nil
	}
	in.visit.pod = p.dst
	r.visits.put(p.key(), in.visit, now)
	if p.protocol == UDP {
		r.datagrams.put(withoutDestination(p.flow), in.visit, now)
	}
	r.passedOn(in, p, nd.podName(p.dst.Addr()))
	return nil
}

func withoutDestination(f flow) flowKey {
	f.dst = netip.AddrPortFrom(netip.Addr{}, f.dst.Port())
	return f.key()
}

// TraceOf returns the trace of the request that a real pod of the node has from peer, or nil.
// A datagram needs only the port of local.
func (nd *Node) TraceOf(protocol Protocol, peer, local netip.AddrPort) *Trace {
	f, now := flow{peer, local, protocol}, nd.net.Now()
	v, ok := nd.relay.visits.get(f.key(), now)
	if !ok && protocol == UDP {
		v, ok = nd.relay.datagrams.get(withoutDestination(f), now)
	}
	if !ok {
		// A pod on the node's own network has no interface to watch.
		f.dst = netip.AddrPortFrom(nd.config.Address, local.Port())
		v, ok = nd.relay.visits.get(f.key(), now)
	}
	if !ok {
		return nil
	}
	return v.trace
}

// Fault records in t that a real pod turned a request away, and why.
func (nd *Node) Fault(t *Trace, pod string, cause Cause, why string) {
	nd.net.record(t, Hop{Where: pod, Cause: cause, detail: why, format: "%t"})
}
