package gce

import (
	"cmp"
	"net/netip"
	"slices"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

// poolHealth is what the network thinks of one pool's targets.
type poolHealth map[netip.AddrPort]sim.Health

func (c *Cloud) health(pool *object) poolHealth { return c.healthOf(poolName(pool)) }

func (c *Cloud) healthOf(pool string) poolHealth {
	health := poolHealth{}
	for _, t := range c.config.Network.Health(pool) {
		// The API has no state between the two: a new backend that fails a probe is unhealthy at once.
		if t.Health == sim.Initial && t.Probe != nil && !t.Probe.Passed {
			t.Health = sim.Unhealthy
		}
		health[keyOf(t.Target)] = t.Health
	}
	return health
}

// of returns the state of a present member. One that is still draining from an earlier membership is new again.
func (h poolHealth) of(t sim.Target) sim.Health {
	if state := h[keyOf(t)]; state != sim.Draining {
		return cmp.Or(state, sim.Initial)
	}
	return sim.Initial
}

// Balancer describes the forwarding rules at an IP address and what they lead
// to. A range of ports is shown by its two ends, and all ports as port 0.
func (c *Cloud) Balancer(address string) (fakecloud.Balancer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	rules := c.rulesAt(address)
	if len(rules) == 0 {
		return fakecloud.Balancer{}, false
	}
	p := c.planner()
	planned := p.balancer(rules)
	b := fakecloud.Balancer{Name: planned.Name, Kind: productOf(rules[0]), Internal: planned.Frontends[0].Reach != sim.Internet}
	for _, listener := range planned.Listeners {
		b.Listeners = append(b.Listeners, describe(listener, p.pools[listener.Pool])...)
	}
	slices.SortStableFunc(b.Listeners, func(a, b fakecloud.Listener) int { return cmp.Compare(a.Port, b.Port) })
	for _, pool := range p.sortedPools() {
		b.Targets = append(b.Targets, c.targetsOf(pool)...)
	}
	slices.Sort(p.notModelled)
	b.NotModelled = slices.Compact(p.notModelled)
	return b, true
}

func productOf(rule *object) string {
	switch scheme := bodyOf[compute.ForwardingRule](rule).LoadBalancingScheme; {
	case scheme == "INTERNAL":
		return "internal passthrough Network Load Balancer"
	case scheme == "INTERNAL_MANAGED":
		return "internal Application Load Balancer"
	case scheme == "EXTERNAL_MANAGED":
		return "external Application Load Balancer"
	case rule.scope == Global:
		return "classic Application Load Balancer"
	}
	return "external passthrough Network Load Balancer"
}

func describe(listener sim.Listener, pool sim.Pool) []fakecloud.Listener {
	l := fakecloud.Listener{
		Protocol: map[sim.Protocol]string{sim.TCP: "TCP", sim.UDP: "UDP", sim.AnyProtocol: "L3_DEFAULT"}[listener.Protocol],
	}
	if listener.Proxy != nil {
		l.Protocol = spoken(len(listener.Proxy.Certificates) > 0, true)
	}
	if len(pool.Targets) > 0 {
		l.BackendPort = pool.Targets[0].Port
	}
	if check := pool.Check; check != nil {
		l.Check = &fakecloud.Check{Protocol: spoken(check.TLS, check.HTTP), Port: cmp.Or(check.Port, l.BackendPort), Path: check.Path}
	}
	if listener.Ports == allPorts() {
		return []fakecloud.Listener{l}
	}
	var listeners []fakecloud.Listener
	for _, l.Port = range slices.Compact([]uint16{listener.Ports.From, listener.Ports.To}) {
		if listener.PassThrough != nil {
			l.BackendPort = l.Port
		}
		listeners = append(listeners, l)
	}
	return listeners
}

func spoken(tls, http bool) string {
	switch {
	case tls && http:
		return "HTTPS"
	case http:
		return "HTTP"
	case tls:
		return "SSL"
	}
	return "TCP"
}

// targetsOf lists a pool's members, and those that have left it and are draining.
func (c *Cloud) targetsOf(pool sim.Pool) []fakecloud.Target {
	var targets []fakecloud.Target
	health := c.healthOf(pool.Name)
	for _, t := range pool.Targets {
		targets = append(targets, fakecloud.Target{Address: t.Address, Port: t.Port, Pool: pool.Name, Health: health.of(t)})
		delete(health, keyOf(t))
	}
	for key, state := range health {
		if state == sim.Draining {
			targets = append(targets, fakecloud.Target{Address: key.Addr(), Port: key.Port(), Pool: pool.Name, Health: state})
		}
	}
	slices.SortFunc(targets, func(a, b fakecloud.Target) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Port, b.Port))
	})
	return targets
}

// PoolName returns what the network calls a backend service.
func (c *Cloud) PoolName(scope Scope, backendService string) string {
	return poolName(&object{ref: ref{c.own(scope), "backendServices", backendService}})
}

// Created lists the resources that were made through the API and still exist.
func (c *Cloud) Created() []fakecloud.Resource {
	c.mu.Lock()
	defer c.mu.Unlock()
	var created []fakecloud.Resource
	for collection, objects := range c.objects {
		for _, o := range objects {
			if o.byHand {
				continue
			}
			name := o.name
			if zone := o.scope.zone(); zone != "" {
				name += " in " + zone
			}
			created = append(created, fakecloud.Resource{Kind: c.kinds[collection].title, Name: name})
		}
	}
	slices.SortFunc(created, func(a, b fakecloud.Resource) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return created
}
