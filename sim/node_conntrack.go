package sim

import (
	"net/netip"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A tracked flow is translated once, on its first packet. It outlives the rules that did it.
type tracked struct {
	life
	// original is the first packet as it came, translated as it went on.
	original, translated flow
	// rules are those that last looked at a UDP flow.
	rules *ServiceRules
	// permitted is the generation of the filter that last passed it.
	permitted uint32
	forwarded bool
}

// translate applies connection tracking and kube-proxy's rules. It returns false if they drop p.
func (nd *Node) translate(p *packet) bool {
	now := nd.net.Now()
	t, ok := nd.conntrack.get(p.key(), now)
	if ok && (t.replacedBy(p) || p.flow == t.original && nd.staleUDP(t)) {
		nd.conntrack.remove(t.original.key(), t)
		nd.conntrack.remove(t.translated.replyKey(), t)
		ok = false
	}
	if !ok {
		return nd.track(p)
	}
	reply := p.flow != t.original
	t.observe(p, reply, now)
	if reply {
		p.rewrite(t.original.reversed())
		return true
	}
	p.rewrite(t.translated)
	p.forwarded = t.forwarded
	if p.lead {
		nd.net.moved(p, Hop{Where: nd.config.Name, format: "follows its conntrack entry"})
	}
	return nd.permits(t, p)
}

// track handles a packet of no known flow.
func (nd *Node) track(p *packet) bool {
	n, name := nd.net, nd.config.Name
	if p.icmp != nil {
		return true
	}
	// A bare ACK is picked up as a new flow (nf_conntrack_tcp_loose); these are invalid, and KUBE-FORWARD drops them.
	if p.protocol == TCP && !p.Opens() && p.Flags.Has(tcp.SYN|tcp.FIN|tcp.RST) {
		if p.origin == fromNode || nd.owns(p.dst.Addr()) {
			return true
		}
		if !p.Flags.Has(tcp.SYN) {
			p.trace = nil // the end of a connection that is over
		}
		n.drop(p, Hop{Where: name, Cause: NoConnection, format: "dropped: conntrack knows no such connection"})
		return false
	}

	v := nd.judge(p)
	if v.refusal.Cause != "" {
		n.drop(p, v.refusal)
		if v.reject {
			nd.sendUnreachable(p, PortUnreachable, 0)
		}
		return false
	}
	p.forwarded = p.forwarded || v.forwarded
	t := &tracked{original: p.flow, translated: p.flow, rules: nd.rules, forwarded: p.forwarded}
	hop := Hop{Where: name, format: "routes it"}
	if v.endpoint != nil {
		hop.Subject, hop.detail, hop.format = v.service.Name, v.endpoint.Pod, sentToEndpoint
	} else if v = nd.judgeHostPort(p); v.endpoint != nil {
		hop.detail, hop.format = v.endpoint.Pod, "its host port leads to %t"
	}
	if v.endpoint != nil {
		t.translated.dst = v.endpoint.Address
	}
	if v.masquerade || nd.leavesCluster(p.origin, t.translated.dst.Addr()) {
		nd.findPort(t, nd.addressTowards(t.translated.dst.Addr()))
		hop.format = masqueraded(hop.format)
	} else if _, taken := nd.conntrack.get(t.translated.replyKey(), n.Now()); taken && v.endpoint != nil {
		nd.findPort(t, p.src.Addr())
	}
	t.observe(p, false, n.Now())
	nd.conntrack.put(t.original.key(), t, n.Now())
	nd.conntrack.put(t.translated.replyKey(), t, n.Now())
	p.rewrite(t.translated)
	if t.translated != t.original {
		n.moved(p, hop)
	} else if !nd.owns(p.dst.Addr()) {
		n.passed(p, hop)
	}
	return nd.permits(t, p)
}

const sentToEndpoint = "kube-proxy sends service %s to %t"

// masqueraded makes no new string for the usual hop.
func masqueraded(format string) string {
	const suffix = ", masqueraded"
	if format == sentToEndpoint {
		return sentToEndpoint + suffix
	}
	return format + suffix
}

func (nd *Node) leavesCluster(o origin, dst netip.Addr) bool {
	if o != fromPod || !nd.config.Masquerade || nd.owns(dst) {
		return false
	}
	to := nd.net.lookup(dst)
	return to == nil || to.node == nil
}

// findPort gives the flow a random source port whose replies are unambiguous (MASQUERADE --random-fully).
func (nd *Node) findPort(t *tracked, source netip.Addr) {
	const lowest, attempts = 1024, 128
	h := nd.hash.flow(t.original)
	for range attempts {
		h = h.number(1)
		t.translated.src = netip.AddrPortFrom(source, uint16(lowest+h.below(1<<16-lowest)))
		_, taken := nd.conntrack.get(t.translated.replyKey(), nd.net.Now())
		if !taken && t.translated.src.Port() != t.original.src.Port() {
			return
		}
	}
}

// staleUDP reports whether kube-proxy has cleared a UDP flow since its last
// packet. It does so when the Service has serving endpoints and the flow's is not one.
func (nd *Node) staleUDP(t *tracked) bool {
	if t.original.protocol != UDP || t.rules == nd.rules {
		return false
	}
	t.rules = nd.rules
	port, _ := nd.match(t.original)
	return port != nil && len(port.serving) > 0 && !port.serving[t.translated.dst]
}
