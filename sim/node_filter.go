package sim

import "net/netip"

// A Crossing is a flow on its way out of one of a node's pods, or into one.
type Crossing struct {
	Egress   bool
	Protocol Protocol
	// Src and Dst are its ends after kube-proxy has chosen an endpoint, and before this node masquerades it.
	Src, Dst netip.AddrPort
	// Masqueraded is true if this node then gives it a source address of its own.
	Masqueraded bool
	// OwnNode is true if its other end is the node's own stack.
	OwnNode bool
	// Forwarded is true if it came by a node port or an external address of a Service with the Cluster policy, on any node.
	Forwarded bool
}

// A PodFilter is a network plugin's. It names the policies that refuse a flow, or returns "".
type PodFilter func(Crossing) (refusedBy string)

// SetPodFilter puts a filter on the interfaces of the node's pods; nil takes it off.
// It is asked once about each flow, open ones too, and never about replies.
func (nd *Node) SetPodFilter(filter PodFilter) {
	nd.filter = filter
	nd.filterGeneration++
	nd.net.changedAt(nd.host)
}

// Protocol returns that of the flow which a [PodFilter] refused at this hop.
func (h Hop) Protocol() Protocol {
	if h.detail == UDP.String() {
		return UDP
	}
	return TCP
}

// permits drops p, which has been translated and is no reply, if the filter refuses its flow.
func (nd *Node) permits(t *tracked, p *packet) bool {
	if nd.filter == nil || t.permitted == nd.filterGeneration {
		return true
	}
	src, dst := t.original.src, t.translated.dst
	c := Crossing{Protocol: p.protocol, Src: src, Dst: dst, Masqueraded: src.Addr() != t.translated.src.Addr(), Forwarded: t.forwarded}
	refuses := func(pod *Host, cause Cause, format string) bool {
		by := nd.filter(c)
		if by != "" {
			p.flow = flow{src, dst, p.protocol}
			nd.net.drop(p, Hop{Where: pod.name, Cause: cause, Subject: by, detail: p.protocol.String(), format: format})
		}
		return by != ""
	}
	if pod := nd.pods.get(src.Addr()); pod != nil && p.origin == fromPod {
		c.Egress, c.OwnNode = true, nd.owns(dst.Addr())
		if refuses(pod, PolicyEgress, "dropped: no egress rule of NetworkPolicy %s allows it") {
			return false
		}
	}
	if pod := nd.pods.get(dst.Addr()); pod != nil {
		c.Egress, c.OwnNode = false, p.origin == fromNode
		if refuses(pod, PolicyIngress, "dropped: no ingress rule of NetworkPolicy %s allows it") {
			return false
		}
	}
	t.permitted = nd.filterGeneration
	return true
}
