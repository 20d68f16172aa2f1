package sim

import (
	"net/netip"
	"slices"
)

type direction uint8

const (
	inbound direction = iota
	outbound
)

// firewallSet is the plan's firewalls, indexed by what they guard.
type firewallSet struct {
	generation int
	byAddress  map[netip.Addr][]*firewall
	wide       []*firewall // those that guard a range
}

type firewall struct {
	*Firewall
	position int
	guarded  addressSet
	rules    [2][]rule // by direction
}

type rule struct {
	*Rule
	sources, destinations, peers addressSet
}

// An addressSet answers in constant time however many single addresses it holds.
type addressSet struct {
	single map[netip.Addr]bool
	ranges []netip.Prefix
}

func newAddressSet(prefixes []netip.Prefix, addresses ...netip.Addr) addressSet {
	var s addressSet
	addresses = slices.Clip(addresses) // the caller's stay as they are
	for _, p := range prefixes {
		if p.IsSingleIP() {
			addresses = append(addresses, p.Addr())
		} else {
			s.ranges = append(s.ranges, p)
		}
	}
	if len(addresses) > 0 {
		s.single = make(map[netip.Addr]bool, len(addresses))
	}
	for _, a := range addresses {
		s.single[a] = true
	}
	return s
}

func (s addressSet) contains(a netip.Addr) bool {
	return len(s.ranges) > 0 && covers(s.ranges, a) || s.single[a]
}

// matches is contains, except that an empty set matches everything.
func (s addressSet) matches(a netip.Addr) bool {
	return len(s.single)+len(s.ranges) == 0 || s.contains(a)
}

func (s *firewallSet) configure(specs []Firewall) {
	*s = firewallSet{generation: s.generation + 1, byAddress: map[netip.Addr][]*firewall{}}
	for i := range specs {
		f := &firewall{Firewall: &specs[i], position: i, guarded: newAddressSet(specs[i].Guards)}
		for d, rules := range [][]Rule{inbound: f.Inbound, outbound: f.Outbound} {
			for j := range rules {
				r := &rules[j]
				f.rules[d] = append(f.rules[d], rule{r, newAddressSet(r.Sources), newAddressSet(r.Destinations), newAddressSet(nil, r.Peers...)})
			}
		}
		if len(f.guarded.ranges) > 0 {
			s.wide = append(s.wide, f)
			continue
		}
		for a := range f.guarded.single {
			s.byAddress[a] = append(s.byAddress[a], f)
		}
	}
}

// firewalls returns those in front of c, outermost first.
func (c *nic) firewalls() []*firewall {
	set := &c.net.firewalls
	if c.guardsGeneration != set.generation {
		c.guards, c.guardsGeneration = slices.Clone(set.byAddress[c.address]), set.generation
		for _, f := range set.wide {
			if f.guarded.contains(c.address) {
				c.guards = append(c.guards, f)
			}
		}
		slices.SortFunc(c.guards, func(a, b *firewall) int { return a.position - b.position })
	}
	return c.guards
}

// filter passes p through c's firewalls, and drops it if one refuses.
func (c *nic) filter(p *packet, peer *nic, d direction) bool {
	guards := c.firewalls()
	if len(guards) == 0 {
		return true
	}
	known := c.follow(p)
	remember := !known && p.icmp == nil
	for i, f := range guards {
		if d == outbound {
			f = guards[len(guards)-1-i]
		}
		if known && !f.Stateless || f.Perimeter && f.guarded.contains(peer.address) {
			continue
		}
		r := f.match(p, peer, d)
		switch {
		case r == nil && d == outbound && !f.FilterOutbound:
		case r == nil:
			c.net.drop(p, Hop{Where: f.Name, Cause: NoRule, detail: d.String(), format: "dropped: no %t rule allows it"})
			return false
		case r.Deny && r.Default:
			c.net.drop(p, Hop{
				Where: f.Name, Cause: NoRule, Subject: r.Name, detail: d.String(), format: "dropped: no %t rule allows it, so %s applies",
			})
			return false
		case r.Deny:
			c.net.drop(p, Hop{Where: f.Name, Cause: Denied, Subject: r.Name, detail: d.String(), format: "dropped: denied by %t rule %s"})
			return false
		case d == inbound:
			c.net.passed(p, Hop{Where: f.Name, Subject: r.Name, format: "allowed by %s"})
			remember = remember && !r.Untracked
		}
	}
	// A flow is remembered from its first packet only, so that the answers of an untracked one do not open it.
	if remember && p.starts() {
		l := &life{}
		l.observe(p, false, c.net.Now())
		c.admitted.put(p.key(), l, c.net.Now())
	}
	return true
}

// follow reports whether p belongs to a flow that c's stateful firewalls have admitted.
func (c *nic) follow(p *packet) bool {
	now := c.net.Now()
	l, forward := c.admitted.get(p.key(), now)
	if !forward {
		var ok bool
		if l, ok = c.admitted.get(p.replyKey(), now); !ok {
			return false
		}
	}
	if l.replacedBy(p) {
		return false
	}
	l.observe(p, !forward, now)
	return true
}

func (f *firewall) match(p *packet, peer *nic, d direction) *Rule {
	protocol := p.protocol
	if p.icmp != nil {
		protocol = ICMP
	}
	for i := range f.rules[d] {
		r := &f.rules[d][i]
		if r.Protocol != AnyProtocol && r.Protocol != protocol {
			continue
		}
		if protocol == ICMP && r.Protocol != ICMP && len(r.Ports)+len(r.SourcePorts) > 0 {
			continue
		}
		portsMatch := protocol == ICMP || inRanges(r.Ports, p.dst.Port()) && inRanges(r.SourcePorts, p.src.Port())
		if portsMatch && r.sources.matches(p.src.Addr()) && r.destinations.matches(p.dst.Addr()) && r.peers.matches(peer.address) {
			return r.Rule
		}
	}
	return nil
}

func inRanges(ranges []PortRange, port uint16) bool {
	return len(ranges) == 0 || slices.ContainsFunc(ranges, func(r PortRange) bool { return r.Contains(port) })
}

func (d direction) String() string {
	if d == inbound {
		return "inbound"
	}
	return "outbound"
}
