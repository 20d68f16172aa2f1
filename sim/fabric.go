package sim

import (
	"net/netip"
	"slices"
	"time"
)

// A Place is where a host is attached.
type Place uint8

// The places.
const (
	InRegion    Place = iota // the cluster's private network
	OtherRegion              // a connected private network elsewhere
	OnInternet
	inCloud // the cloud's own: frontends, proxies and probers
)

// One-way delays. They only put events in a sensible order; bandwidth is not modelled.
const (
	localDelay    = 20 * time.Microsecond
	regionDelay   = 250 * time.Microsecond
	distanceDelay = 5 * time.Millisecond
)

const (
	// hopLimit is Linux's time to live (ip_default_ttl). A packet that has used it up is dropped (RFC 1812, 5.3.1).
	hopLimit = 64
	// tracedLinks is more than any way without a loop has, and shows a loop a few times round.
	tracedLinks = 6
)

// A nic is a point of attachment to the fabric. Firewalls stand in front of it.
type nic struct {
	net     *Network
	name    string
	address netip.Addr
	place   Place
	// public is what the gateway translates a private address to, one for one.
	public netip.Addr
	down   bool

	// Packets go to the node if there is one, else to the host's connections, else to the frontend.
	node     *Node
	host     *Host
	frontend *frontend

	guards           []*firewall
	guardsGeneration int
	admitted         flowTable[*life]
	// returns steers answers back through the balancer that brought the request,
	// as a cloud's fabric does when the balancer keeps the client's address.
	returns flowTable[*forwarded]
}

type route struct {
	prefix netip.Prefix
	to     *nic
}

// Route sends packets for addresses that nothing else has to a node, unchanged. A later route overrides an earlier one.
func (n *Network) Route(prefix netip.Prefix, to *Node) {
	n.routes = append(n.routes, route{prefix, to.nic})
}

func (n *Network) lookup(a netip.Addr) *nic {
	if to := n.nics.get(a); to != nil {
		return to
	}
	for _, r := range slices.Backward(n.routes) {
		if r.prefix.Contains(a) {
			return r.to
		}
	}
	return nil
}

// attach gives an address a nic. A private one also gets a public address in
// 198.19.0.0/16, from the benchmarking range of RFC 2544.
func (n *Network) attach(name string, address netip.Addr, place Place) *nic {
	c := &nic{net: n, name: name, address: address, place: place}
	n.nics.put(address, c)
	if place == InRegion || place == OtherRegion {
		for h := n.hash("gateway").address(address); !c.public.IsValid() || n.nics.get(c.public) != nil; h = h.number(1) {
			c.public = netip.AddrFrom4([4]byte{198, 19, byte(h >> 8), byte(1 + h.below(254))})
		}
		n.nics.put(c.public, c)
	}
	return c
}

func (c *nic) onInternet() bool {
	return c.place == OnInternet || c.frontend != nil && c.frontend.Reach == Internet
}

// send routes a packet that leaves c.
func (c *nic) send(p *packet) {
	n := c.net
	if f, ok := c.returns.get(p.key(), n.Now()); ok {
		p.returning = f
		c.sendTo(f.source, p)
		return
	}
	to := n.lookup(p.dst.Addr())
	switch {
	case to == nil || to == c && c.node != nil && p.dst.Addr() != c.public:
		n.drop(p, Hop{Where: "network", Cause: NoRoute, format: "dropped: nothing has this address"})
	case c.place == OnInternet && to.place == inCloud && to.frontend == nil && !p.dst.Addr().IsPrivate():
		n.drop(p, Hop{Where: "network", Cause: NoRoute, format: "dropped: no load balancer has this address now"})
	case c.place == OnInternet && !to.onInternet() && p.dst.Addr() != to.public:
		n.drop(p, Hop{Where: "internet", Cause: Unreachable, format: "dropped: a private address, with no route from the internet"})
	case c.place == OtherRegion && to.frontend != nil && to.frontend.Reach == SameRegion:
		n.drop(p, Hop{Where: "network", Cause: Unreachable, format: "dropped: the address serves only its own region"})
	default:
		c.sendTo(to, p)
	}
}

// sendTo carries a packet to a nic, whatever its destination address says.
func (c *nic) sendTo(to *nic, p *packet) {
	n := c.net
	if c.down {
		n.drop(p, c.downHop())
		return
	}
	if p.links++; p.links >= hopLimit {
		n.drop(p, Hop{Where: "network", Cause: HopLimit, format: "dropped: it went round in a loop until its time to live ran out"})
		return
	}
	p.lead = p.lead && p.links <= tracedLinks
	n.capture.write(c, p)
	if !c.filter(p, to, outbound) {
		return
	}
	if c.public.IsValid() && to.onInternet() && p.src.Addr() == c.address && p.returning == nil {
		p.rewrite(flow{netip.AddrPortFrom(c.public, p.src.Port()), p.dst, p.protocol})
		n.moved(p, Hop{Where: "gateway", format: "leaves for a public address"})
	}
	delay := regionDelay
	if c.place == OnInternet || c.place == OtherRegion || to.place == OnInternet || to.place == OtherRegion {
		delay = distanceDelay
	}
	p.from, p.to = c, to
	if extra, survives := n.impair(p); survives {
		p.origin = fromWire
		n.deliverAfter(p, delay+extra)
	}
}

func (n *Network) deliverAfter(p *packet, d time.Duration) {
	p.timer.Task = (*arrival)(p)
	n.loop.Set(&p.timer, d)
}

// An arrival is a packet at the end of a link.
type arrival packet

func (a *arrival) Run() {
	p, c := (*packet)(a), a.to
	c.arrive(p)
	c.net.reuse(p)
}

func (c *nic) arrive(p *packet) {
	if c.down {
		c.net.drop(p, c.downHop())
		return
	}
	if p.origin != fromWire {
		c.node.receive(p)
		return
	}
	if p.dst.Addr() == c.public {
		p.rewrite(flow{p.src, netip.AddrPortFrom(c.address, p.dst.Port()), p.protocol})
	}
	if c.filter(p, p.from, inbound) {
		c.receive(p)
	}
}

func (c *nic) receive(p *packet) {
	returning := p.returning
	p.returning = nil
	switch {
	case returning != nil:
		returning.answer(p)
	case c.node != nil:
		c.node.receive(p)
	case c.host.receiveKnown(p):
	case c.frontend != nil && p.dst.Addr() == c.address:
		c.frontend.receive(p)
	case c.place == inCloud:
		c.net.drop(p, Hop{Where: "network", Cause: NoRoute, format: "dropped: nothing has this address any more"})
	default:
		c.host.receiveNew(p)
	}
}

func (c *nic) downHop() Hop {
	return Hop{Where: c.name, Cause: MachineDown, format: "dropped: the machine is down"}
}
