package sim

import (
	"net/netip"
	"time"
)

// Linux's defaults for ICMP errors to one peer: icmp_ratelimit, and XRLIM_BURST_FACTOR.
const (
	icmpInterval = time.Second
	icmpBurst    = 6
)

// sendUnreachable sends an ICMP error about p after a delay. It comes from the
// address that p was for if that is the node's, else from the interface towards
// the sender (icmp_errors_use_inbound_ifaddr in ip-sysctl).
func (nd *Node) sendUnreachable(p *packet, code ICMPCode, delay time.Duration) {
	from := nd.addressTowards(p.src.Addr())
	if nd.owns(p.dst.Addr()) {
		from = p.dst.Addr()
	}
	if reply := p.unreachable(code, from); reply != nil && (p.origin == fromNode || nd.mayTell(p.src.Addr())) {
		nd.net.After(delay, func() { nd.host.send(reply, nil) })
	}
}

// addressTowards is that of the interface by which the node reaches dst.
func (nd *Node) addressTowards(dst netip.Addr) netip.Addr {
	if nd.pods.get(dst) != nil || nd.config.Pods.Contains(dst) {
		return nd.gateway
	}
	return nd.config.Address
}

// mayTell spends one of a peer's ICMP errors, if it has any left.
func (nd *Node) mayTell(peer netip.Addr) bool {
	if !nd.config.LimitICMP {
		return true
	}
	now := nd.net.Now()
	refilled := max(nd.icmpRefilled[peer], now) + icmpInterval
	if refilled-now > icmpBurst*icmpInterval {
		return false
	}
	if nd.icmpRefilled == nil {
		nd.icmpRefilled = map[netip.Addr]time.Duration{}
	}
	nd.icmpRefilled[peer] = refilled
	return true
}
