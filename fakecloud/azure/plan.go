package azure

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// membershipLag is how long a change of a pool takes to reach the data plane. It is assumed.
const membershipLag = operationTime

// A site is a frontend that is on the network, with the rules that use it.
type site struct {
	balancer *resource[balancer]
	frontend *child[frontend]
	address  netip.Addr
	hostname string
	rules    []*child[rule]
	// probes holds the balancer's by their IDs.
	probes map[string]*probe
}

func (s site) name() string { return s.balancer.Name + "@" + s.address.String() }

// poolName names the pool of a rule. Every rule has its own, because health belongs to the rule's probe.
func (s site) poolName(r rule) string {
	return s.name() + ":" + strconv.Itoa(r.FrontendPort) + "/" + strings.ToUpper(r.Protocol)
}

func (s site) probe(r rule) *probe {
	if r.Probe == nil {
		return nil
	}
	return s.probes[r.Probe.ID]
}

// sites lists the public frontends and those in the cluster's virtual network.
func (c *Cloud) sites() []site {
	var sites []site
	cluster := keyOf(clusterNetworkID())
	for _, lb := range c.balancers.sorted() {
		if lb.state() == deleting {
			continue
		}
		rules := map[string][]*child[rule]{}
		for i := range lb.Properties.Rules {
			r := &lb.Properties.Rules[i]
			rules[r.Properties.Frontend.ID] = append(rules[r.Properties.Frontend.ID], r)
		}
		probes := make(map[string]*probe, len(lb.Properties.Probes))
		for i := range lb.Properties.Probes {
			probes[lb.Properties.Probes[i].ID] = &lb.Properties.Probes[i].Properties
		}
		for i := range lb.Properties.Frontends {
			f := &lb.Properties.Frontends[i]
			s := site{balancer: lb, frontend: f, address: f.Properties.at.address, rules: rules[f.ID], probes: probes}
			if public := c.addresses.items[f.Properties.PublicIP.key()]; public != nil {
				s.address = public.Properties.address
				if dns := public.Properties.DNS; dns != nil {
					s.hostname = dns.FQDN
				}
			} else if f.Properties.at.network != cluster {
				continue
			}
			sites = append(sites, s)
		}
	}
	return sites
}

// backends returns the addresses behind a rule, sorted, and which of them an operator has taken down.
func (c *Cloud) backends(s site, r rule) (all []netip.Addr, down map[netip.Addr]bool) {
	if r.Pool == nil {
		return nil, nil
	}
	all, down = slices.Collect(maps.Values(c.members[r.Pool.key()])), map[netip.Addr]bool{}
	for _, a := range childAt(s.balancer.Properties.Pools, r.Pool.ID).Properties.Addresses {
		all = append(all, a.address)
		down[a.address] = a.Properties.AdminState == "Down"
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all), down
}

func (c *Cloud) plan() sim.Plan {
	c.lock()
	defer c.mu.Unlock()
	plan := sim.Plan{Firewalls: c.planFirewalls()}
	for _, s := range c.sites() {
		if !s.address.Is4() {
			continue
		}
		b := sim.Balancer{Name: s.name(), Hostname: s.hostname, Frontends: []sim.Frontend{{Address: s.address}}}
		if s.balancer.Properties.internal() {
			// A Standard internal frontend can be reached over global peering.
			b.Frontends[0].Reach = sim.AnyRegion
		}
		for _, r := range s.rules {
			b.Listeners = append(b.Listeners, planListener(s, r.Properties))
			plan.Pools = append(plan.Pools, c.planPool(s, r.Properties))
		}
		plan.Balancers = append(plan.Balancers, b)
	}
	c.planGateways(&plan)
	return plan
}

// planListener follows "Azure Load Balancer Floating IP configuration" and "Load Balancer TCP Reset and Idle Timeout".
func planListener(s site, r rule) sim.Listener {
	l := sim.Listener{
		Protocol:    protocolNumber(r.Protocol),
		Ports:       sim.Port(uint16(r.FrontendPort)),
		Pool:        s.poolName(r),
		PassThrough: &sim.PassThrough{KeepDestination: r.FloatingIP, Idle: time.Duration(r.IdleMinutes) * time.Minute},
	}
	if r.allPorts() {
		l.Ports = sim.PortRange{From: 1, To: 65535}
	}
	if r.Protocol == "Udp" { // the rule's timeout is for TCP only
		l.PassThrough.Idle = defaultIdleMinutes * time.Minute
	} else if r.TCPReset {
		l.PassThrough.OnIdle = sim.ResetNow
	}
	return l
}

func protocolNumber(name string) sim.Protocol {
	switch name {
	case "Tcp":
		return sim.TCP
	case "Udp":
		return sim.UDP
	case "Icmp":
		return sim.ICMP
	case "Esp":
		return 50
	case "Ah":
		return 51
	}
	return sim.AnyProtocol
}

func (c *Cloud) planPool(s site, r rule) sim.Pool {
	p := sim.Pool{Name: s.poolName(r), AddLag: membershipLag, RemoveLag: membershipLag}
	// "Azure Load Balancer distribution modes".
	switch r.Distribution {
	case "SourceIP":
		p.Algorithm = sim.HashAddresses
	case "SourceIPProtocol":
		p.Algorithm = sim.HashAddressesAndProtocol
	}
	if check := s.probe(r); check != nil {
		p.Check, p.FailOpen = planCheck(*check), check.AllDown == "AllProbedUp"
	}
	all, down := c.backends(s, r)
	p.Targets = make([]sim.Target, len(all))
	for i, a := range all {
		p.Targets[i] = sim.Target{Address: a, Port: uint16(r.BackendPort)}
		if down[a] {
			p.Targets[i].Mode = sim.Reject
		}
	}
	return p
}

// planCheck follows "Azure Load Balancer health probes".
func planCheck(p probe) *sim.HealthCheck {
	interval := time.Duration(p.Interval) * time.Second
	check := &sim.HealthCheck{
		Port:     uint16(p.Port),
		Probers:  []sim.Prober{{Address: probeSource()}},
		Interval: interval, Timeout: interval,
		HealthyAfter: p.Threshold, UnhealthyAfter: p.Threshold, FirstPassAdmits: true,
	}
	if p.Protocol != "Tcp" {
		check.HTTP, check.TLS, check.AnswerDecides = true, p.Protocol == "Https", true
		check.Path, check.Timeout = "/"+strings.TrimPrefix(p.Path, "/"), min(interval, 30*time.Second)
	}
	return check
}

// An attachment is a security group where it is attached: to subnets or to interfaces.
// The zero value stands for the interfaces that no group guards.
type attachment struct {
	group    string
	toSubnet bool
}

// attachments returns the addresses in the cluster's network that each attachment guards.
func (c *Cloud) attachments() map[attachment][]netip.Prefix {
	guarded := map[attachment][]netip.Prefix{}
	n := c.networks.find(clusterNetworkID())
	if n == nil {
		return nil
	}
	subnets := map[string]string{}
	for _, s := range n.Properties.Subnets {
		subnets[s.ID] = s.Properties.Firewall.key()
	}
	for _, r := range c.interfaces.items {
		for _, config := range r.Properties.Configs {
			ofSubnet, inCluster := subnets[config.Properties.Subnet.ID]
			ofInterface := r.Properties.Firewall.key()
			for _, at := range []attachment{{ofSubnet, true}, {ofInterface, false}} {
				if inCluster && (at.group != "" || !at.toSubnet && ofSubnet == "") {
					guarded[at] = append(guarded[at], host(config.Properties.at.address))
				}
			}
		}
	}
	for group, addresses := range c.gatewayGuards() {
		for _, a := range addresses {
			guarded[attachment{group, true}] = append(guarded[attachment{group, true}], host(a))
		}
	}
	return guarded
}

// planFirewalls puts subnets' groups ahead of interfaces'. Both are enforced at the
// interface, also within a subnet ("How network security groups filter network traffic").
func (c *Cloud) planFirewalls() []sim.Firewall {
	var firewalls []sim.Firewall
	guarded, expanded := c.attachments(), map[string][]netip.Prefix{}
	ranges := func(e end) []netip.Prefix {
		if e.tag == "" {
			return e.ranges
		}
		if expanded[e.tag] == nil {
			expanded[e.tag] = c.tagRanges(e.tag)
		}
		return expanded[e.tag]
	}
	for _, place := range []string{"subnet", "NIC"} {
		for _, g := range c.firewalls.sorted() {
			guards := guarded[attachment{keyOf(g.ID), place == "subnet"}]
			if len(guards) == 0 {
				continue
			}
			slices.SortFunc(guards, netip.Prefix.Compare)
			f := sim.Firewall{Name: fmt.Sprintf("NSG %s (%s)", g.Name, place), Guards: guards, FilterOutbound: true}
			rules := slices.Concat(g.Properties.Rules, g.Properties.Defaults)
			slices.SortStableFunc(rules, func(a, b child[securityRule]) int { return cmp.Compare(a.Properties.Priority, b.Properties.Priority) })
			for _, r := range rules {
				p := r.Properties
				planned := sim.Rule{
					Name: fmt.Sprintf("%s (priority %d)", r.Name, p.Priority), Deny: p.Access == deny,
					Default: p.Priority > lastPriority, Protocol: protocolNumber(p.Protocol),
					Sources: ranges(p.from), SourcePorts: p.from.ports, Destinations: ranges(p.to), Ports: p.to.ports,
				}
				if p.Direction == inbound {
					f.Inbound = append(f.Inbound, planned)
				} else {
					f.Outbound = append(f.Outbound, planned)
				}
			}
			firewalls = append(firewalls, f)
		}
	}
	// Standard frontends are closed to the internet until a group opens them ("What is Azure Load Balancer?").
	if bare := guarded[attachment{}]; len(bare) > 0 {
		slices.SortFunc(bare, netip.Prefix.Compare)
		firewalls = append(firewalls, sim.Firewall{Name: "Azure, in the absence of an NSG", Guards: bare, Inbound: []sim.Rule{
			{Name: "the Standard SKU's default", Deny: true, Default: true, Sources: c.tagRanges(tagInternet)},
			{Name: "default"},
		}})
	}
	return firewalls
}
