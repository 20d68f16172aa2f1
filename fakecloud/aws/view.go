package aws

import (
	"maps"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

// Balancer describes the load balancer that has a hostname, or an address on one of its nodes.
func (c *Cloud) Balancer(address string) (fakecloud.Balancer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, view, ok := c.balancerAt(address)
	return view, ok
}

func (c *Cloud) balancerAt(address string) (*balancer, fakecloud.Balancer, bool) {
	if b, ok := c.classics.first(func(b *classic) bool { return b.isAt(address) }); ok {
		return &b.balancer, c.viewClassic(b), true
	}
	if b, ok := c.v2Balancers.first(func(b *v2Balancer) bool { return b.isAt(address) }); ok {
		return &b.balancer, c.viewV2(b), true
	}
	return nil, fakecloud.Balancer{}, false
}

func (b *balancer) isAt(address string) bool {
	return strings.EqualFold(b.hostname, address) ||
		slices.ContainsFunc(b.front().Frontends, func(f sim.Frontend) bool { return f.Address.String() == address })
}

func (c *Cloud) view(b *balancer) fakecloud.Balancer {
	v := fakecloud.Balancer{Name: b.label(), Kind: b.product.name, Internal: b.internal}
	for _, g := range b.groups {
		for _, r := range g.rules {
			if _, known := c.prefixLists.get(r.prefixList); r.prefixList != "" && !known {
				v.NotModelled = append(v.NotModelled, "the prefix list "+r.prefixList+" in security group "+g.String())
			}
		}
	}
	return v
}

func (m member) view(pool, reason string) fakecloud.Target {
	return fakecloud.Target{Address: m.address, Port: uint16(m.port), Pool: pool, Health: m.health, Reason: reason}
}

func (c *Cloud) viewClassic(b *classic) fakecloud.Balancer {
	v := c.view(&b.balancer)
	check, _ := b.check.parse()
	seen := map[string]bool{}
	for _, l := range b.listeners {
		v.Listeners = append(v.Listeners, fakecloud.Listener{
			Port: uint16(l.LoadBalancerPort), Protocol: l.Protocol, BackendPort: uint16(l.InstancePort), Check: &check,
		})
		pool := b.poolName(l)
		if seen[pool] {
			continue
		}
		seen[pool] = true
		for _, m := range c.classicHealth(b, l) {
			reason := ""
			if m.health != sim.Healthy {
				reason = classicState(m).Description
			}
			v.Targets = append(v.Targets, m.view(pool, reason))
		}
		for _, name := range b.backendPolicies[l.InstancePort] {
			if b.policies[name].PolicyTypeName == backendAuthPolicy {
				v.NotModelled = append(v.NotModelled, "the back-end authentication policy "+name)
			}
		}
	}
	return tidy(v)
}

func (c *Cloud) viewV2(b *v2Balancer) fakecloud.Balancer {
	v := c.view(&b.balancer)
	v.NotModelled = append(v.NotModelled, b.settings().notModelled(b.attributes)...)
	if b.addressType != "ipv4" {
		v.NotModelled = append(v.NotModelled, "IPv6 (the address type "+b.addressType+")")
	}
	for _, acl := range []string{b.webACL, b.classicWebACL} {
		if acl != "" {
			v.NotModelled = append(v.NotModelled, "the web ACL "+acl+" (it blocks nothing)")
		}
	}
	for _, l := range b.listeners {
		v.Listeners = append(v.Listeners, l.view())
		if b.isALB() {
			v.Rules = append(v.Rules, mapSlice(l.allRules(), (*listenerRule).view)...)
			v.NotModelled = append(v.NotModelled, l.notModelled()...)
		} else if len(l.forwards) > 1 {
			v.NotModelled = append(v.NotModelled, "weighted target groups (all traffic goes to the heaviest)")
		}
	}
	for _, g := range b.targetGroups() {
		v.NotModelled = append(v.NotModelled, g.settings().notModelled(g.attributes)...)
		if g.protocol == "UDP" && g.attributes.on(attrProxyProtocol) {
			v.NotModelled = append(v.NotModelled, "the PROXY header on UDP datagrams")
		}
		if g.controlPort != nil {
			v.NotModelled = append(v.NotModelled, "the target optimizer (the target control port)")
		}
		for _, m := range c.groupHealth(g) {
			v.Targets = append(v.Targets, m.view(g.poolName(), g.explain(m).Reason))
		}
	}
	return tidy(v)
}

// backendPort is where traffic goes. The group's own port is only a default,
// and a placeholder where a Service names its target port.
func (g *targetGroup) backendPort() int {
	port := 0
	for key := range g.targets {
		if key.port == g.port {
			return g.port
		}
		port = max(port, key.port)
	}
	if port == 0 {
		return g.port
	}
	return port
}

func tidy(v fakecloud.Balancer) fakecloud.Balancer {
	slices.Sort(v.NotModelled)
	v.NotModelled = slices.Compact(v.NotModelled)
	return v
}

// Created lists what was made through the API and still exists, including single
// rules in security groups that were not. Listeners and interfaces, which go with their owner, are left out.
func (c *Cloud) Created() []fakecloud.Resource {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []fakecloud.Resource
	add := func(r *resource, kind, name string) {
		if r.viaAPI {
			list = append(list, fakecloud.Resource{Kind: kind, Name: name})
		}
	}
	for _, b := range c.classics.all() {
		add(b.base(), "Classic Load Balancer", b.name)
	}
	for _, b := range c.v2Balancers.all() {
		add(b.base(), b.product.name, b.name)
	}
	for _, g := range c.targetGroups.all() {
		add(g.base(), "target group", g.name)
	}
	for _, g := range c.groups.all() {
		add(g.base(), "security group", g.String())
		for _, r := range g.rules {
			if !g.viaAPI {
				add(r.base(), "security group rule", r.String()+" in "+g.String())
			}
		}
	}
	c.eachEC2Resource(func(resourceType string, r *resource) {
		i, isInstance := c.instances.get(r.id)
		if resourceType != "security-group" && resourceType != "network-interface" && (!isInstance || !i.terminated) {
			add(r, strings.ReplaceAll(resourceType, "-", " "), r.id)
		}
	})
	return list
}

// Pending describes the operations that have not finished.
func (c *Cloud) Pending() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(c.pending)))
}
