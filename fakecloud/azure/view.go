package azure

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

func (c *Cloud) siteAt(address string) (site, bool) {
	ip, _ := netip.ParseAddr(address)
	for _, s := range c.sites() {
		if ip.IsValid() && s.address == ip || s.hostname != "" && strings.EqualFold(s.hostname, address) {
			return s, true
		}
	}
	return site{}, false
}

// Balancer describes the frontend at an IP address or DNS name, and the rules that use it.
func (c *Cloud) Balancer(address string) (fakecloud.Balancer, bool) {
	c.lock()
	s, found := c.siteAt(address)
	if !found {
		b, found := c.gatewayAt(address)
		c.mu.Unlock()
		c.addHealth(b.Targets, nil)
		return b, found
	}
	b := fakecloud.Balancer{
		Name: s.name(), Kind: s.balancer.SKU.Name + " Load Balancer", Internal: s.balancer.Properties.internal(), NotModelled: c.notModelled(s),
	}
	for _, r := range s.rules {
		p := r.Properties
		l := fakecloud.Listener{Port: uint16(p.FrontendPort), Protocol: strings.ToUpper(p.Protocol), BackendPort: uint16(p.BackendPort)}
		if check := s.probe(p); check != nil {
			l.Check = &fakecloud.Check{Protocol: strings.ToUpper(check.Protocol), Port: uint16(check.Port), Path: check.Path}
		}
		b.Listeners, b.Targets = append(b.Listeners, l), append(b.Targets, c.targets(s, p)...)
	}
	c.mu.Unlock()
	c.addHealth(b.Targets, reason)
	return b, true
}

func (c *Cloud) targets(s site, r rule) []fakecloud.Target {
	all, down := c.backends(s, r)
	targets, pool := make([]fakecloud.Target, len(all)), s.poolName(r)
	for i, a := range all {
		targets[i] = fakecloud.Target{Address: a, Port: uint16(r.BackendPort), Pool: pool, Health: sim.Initial}
		if down[a] {
			targets[i].Health, targets[i].Reason = sim.Unused, "Down_Admin"
		}
	}
	return targets
}

// addHealth asks the network, which may ask for the plan, so the lock must not be held. Why may be nil.
func (c *Cloud) addHealth(targets []fakecloud.Target, why func(sim.TargetHealth) string) {
	var pool string
	var known map[netip.Addr]sim.TargetHealth
	for i := range targets {
		t := &targets[i]
		if t.Pool != pool {
			pool, known = t.Pool, map[netip.Addr]sim.TargetHealth{}
			for _, h := range c.config.Network.Health(pool) {
				if h.Port == t.Port {
					known[h.Address] = h
				}
			}
		}
		if h, ok := known[t.Address]; ok && t.Health == sim.Initial && h.Health != sim.Draining {
			if t.Health = h.Health; why != nil {
				t.Reason = why(h)
			}
		}
	}
}

// reason returns a reason code of "Manage Azure Load Balancer health status".
func reason(h sim.TargetHealth) string {
	switch {
	case h.Health != sim.Unhealthy || h.Probe == nil:
		return ""
	case h.Probe.Passed:
		return "Down_Probe_ApproachingHealthyThreshold"
	case h.Probe.Status != 0:
		return "Down_Probe_HttpStatusCodeError"
	case h.Probe.TimedOut:
		return "Down_Probe_TcpProbeTimeout"
	}
	return ""
}

func (c *Cloud) notModelled(s site) []string {
	var settings []string
	if s.balancer.SKU.Name == "Basic" {
		settings = append(settings, "the Basic SKU, which is simulated as Standard")
	}
	if !s.address.Is4() {
		settings = append(settings, "an IPv6 frontend")
	}
	for _, r := range s.rules {
		if p := r.Properties; p.FloatingIP && p.FrontendPort != p.BackendPort {
			settings = append(settings, fmt.Sprintf("floating IP with a backend port that is not the frontend port (rule %s)", r.Name))
		}
	}
	for _, r := range slices.Concat(s.balancer.Properties.NATRules, s.balancer.Properties.NATPools) {
		if r.Properties.Frontend.ID == s.frontend.ID {
			settings = append(settings, "inbound NAT rule "+r.Name)
		}
	}
	for _, link := range c.privateLinks.sorted() {
		if link.Properties.serves(s.frontend.ID) {
			settings = append(settings, "Private Link service "+link.Name)
		}
	}
	return settings
}

// serveHealth answers the health action of a load-balancing rule.
func (c *Cloud) serveHealth(q *request) (reply, *refusal) {
	if q.Method != http.MethodPost {
		return reply{}, notAllowed(q.Method)
	}
	lb := c.balancers.named(q.group, q.name)
	for _, s := range c.sites() {
		for _, r := range s.rules {
			if s.balancer != lb || !strings.EqualFold(r.Name, q.child) {
				continue
			}
			targets := c.targets(s, r.Properties)
			c.mu.Unlock()
			c.addHealth(targets, reason)
			c.mu.Lock()
			return reply{status: http.StatusOK, body: summarise(targets)}, nil
		}
	}
	return reply{}, refuse(http.StatusNotFound, "NotFound", "Resource %s not found.", q.URL.Path)
}

type ruleHealth struct {
	Up       int             `json:"up"`
	Down     int             `json:"down"`
	Backends []backendHealth `json:"loadBalancerBackendAddresses"`
}

type backendHealth struct {
	Address netip.Addr `json:"ipAddress"`
	State   string     `json:"state"`
	Reason  string     `json:"reason"`
}

func summarise(targets []fakecloud.Target) ruleHealth {
	health := ruleHealth{Backends: []backendHealth{}}
	for _, t := range targets {
		if t.Health == sim.Healthy {
			health.Up++
			health.Backends = append(health.Backends, backendHealth{t.Address, "Up", "Up_Probe_Success"})
		} else {
			health.Down++
			health.Backends = append(health.Backends, backendHealth{t.Address, "Down", cmp.Or(t.Reason, "Down_Unknown")})
		}
	}
	return health
}

// Created lists what was made through the API, down to the rules in an operator's security groups.
func (c *Cloud) Created() []fakecloud.Resource {
	c.lock()
	defer c.mu.Unlock()
	var made []fakecloud.Resource
	for _, found := range c.collections {
		made = append(made, found.created()...)
	}
	for _, g := range c.firewalls.items {
		for _, r := range g.Properties.Rules {
			if g.handMade && !c.handRules[keyOf(r.ID)] {
				made = append(made, fakecloud.Resource{Kind: r.Type, Name: g.Name + "/" + r.Name})
			}
		}
	}
	slices.SortFunc(made, func(a, b fakecloud.Resource) int { return cmp.Compare(a.String(), b.String()) })
	return made
}
