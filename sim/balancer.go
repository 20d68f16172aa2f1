package sim

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A balancer is the running state of a Balancer.
type balancer struct {
	*Balancer
	site
	frontends []*frontend
	// needed names the pools of which each must have a healthy target in a zone for DNSFailover to give its address.
	needed []string
	// answer is what DNS gave when the network's count of choices was answeredAt, or nil.
	answer     []netip.Addr
	answeredAt uint64
}

type frontend struct {
	Frontend
	balancer *balancer
	nic      *nic
	flows    flowTable[*forwarded]
}

func (b *balancer) configure(spec *Balancer) {
	b.Balancer, b.frontends, b.routers, b.needed, b.answer = spec, nil, nil, nil, nil
	for _, l := range spec.Listeners {
		switch {
		case !spec.DNSFailover:
		case l.Proxy == nil || l.Proxy.HTTP == nil:
			b.needed = append(b.needed, l.Pool)
		default:
			b.needed = append(b.needed, l.Pools()...)
		}
	}
	for _, f := range spec.Frontends {
		c := b.net.cloudNIC(spec.Name, f.Address)
		if c.frontend == nil {
			c.frontend = &frontend{nic: c}
		}
		c.name, c.host.name = spec.Name, spec.Name
		c.frontend.Frontend, c.frontend.balancer = f, b
		b.frontends = append(b.frontends, c.frontend)
	}
}

// withdraw takes the frontend off the network. Its clients are not told.
func (f *frontend) withdraw() {
	f.nic.frontend = nil
	for _, c := range f.nic.host.sortedConns() {
		c.endpoint.Fail(ErrReset)
	}
}

// source returns the interface that the frontend uses to reach targets for a client.
func (f *frontend) source(client flow) *nic {
	if len(f.Sources) == 0 {
		return f.nic
	}
	n := f.balancer.net
	return n.cloudNIC(f.balancer.Name, f.Sources[f.nic.host.hash.flow(client).below(len(f.Sources))])
}

func (f *frontend) listener(p *packet) *Listener {
	for i := range f.balancer.Listeners {
		l := &f.balancer.Listeners[i]
		protocol := l.Protocol
		if l.Proxy != nil {
			protocol = TCP
		}
		if (protocol == AnyProtocol || protocol == p.protocol) && l.Ports.Contains(p.dst.Port()) {
			return l
		}
	}
	return nil
}

func (f *frontend) receive(p *packet) {
	b, n := f.balancer, f.balancer.net
	switch l := f.listener(p); {
	case l == nil:
		hop := Hop{
			Where:   b.Name,
			Cause:   NoListener,
			Subject: strconv.Itoa(int(p.dst.Port())),
			detail:  p.protocol.String(),
			format:  "dropped: no listener on %t port %s",
		}
		if b.RefuseClosedPorts {
			hop.format = "refused: no listener on %t port %s"
			f.nic.host.send(p.refusal(), nil)
		}
		n.drop(p, hop)
	case l.Proxy == nil:
		f.passThrough(l, p)
	case p.starts():
		f.nic.host.accept(p, func(c *Conn) { (&session{site: &b.site, frontend: f, listener: l}).serve(c) })
	default:
		f.nic.host.receiveNew(p)
	}
}

// Resolve returns the addresses that DNS now gives for a balancer's hostname.
func (n *Network) Resolve(hostname string) []netip.Addr {
	b := n.hostnames[hostname]
	if b == nil {
		b = n.hostnames[strings.ToLower(hostname)]
	}
	if b == nil {
		return nil
	}
	if b.answer == nil || b.answeredAt != n.choices {
		b.answer, b.answeredAt = b.addresses(), n.choices
	}
	return slices.Clone(b.answer)
}

func (b *balancer) addresses() []netip.Addr {
	var all, working []netip.Addr
	for _, f := range b.frontends {
		all = append(all, f.Address)
		if b.DNSFailover && !slices.ContainsFunc(b.needed, f.lacksHealthyTarget) {
			working = append(working, f.Address)
		}
	}
	if len(working) > 0 {
		return working
	}
	return all
}

func (f *frontend) lacksHealthyTarget(pool string) bool {
	p := f.balancer.pool(pool)
	if p == nil {
		return true
	}
	c := p.candidates(f.Zone)
	return len(c.targets) == 0 || c.failingOpen
}
