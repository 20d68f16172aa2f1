package sim

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
)

// Reconfigure tells the network that its plan is out of date. It calls plan
// before it next moves a packet, holding no lock, so a burst of changes costs
// one call and the caller may hold its own lock now and take it in plan.
func (n *Network) Reconfigure(plan func() Plan) {
	n.stale.Store(&plan)
	n.nudge()
}

// Plan returns the plan in force, which must not be changed.
func (n *Network) Plan() Plan { return n.plan }

func (n *Network) refresh() {
	source := n.stale.Swap(nil)
	if source == nil {
		return
	}
	plan := (*source)()
	n.mu.Lock()
	defer n.mu.Unlock()
	// A controller that keeps retrying must not keep the targets from settling.
	if reflect.DeepEqual(plan, n.plan) {
		return
	}
	n.catchUp()
	n.plan = plan
	n.firewalls.configure(plan.Firewalls)
	n.configurePools(plan.Pools)
	for _, r := range n.relays {
		r.ownLocalAddresses()
	}
	n.configureBalancers(plan.Balancers)
	n.Changed()
}

// A localAddress is one that a machine takes as its own, beside its first.
type localAddress struct{ machine, address netip.Addr }

func (n *Network) configurePools(specs []Pool) {
	n.pools, n.local = n.updatePools(n.pools, specs, nil), map[localAddress]bool{}
	for _, spec := range specs {
		for _, a := range spec.LocalAddresses {
			for _, t := range spec.Targets {
				n.local[localAddress{t.Address, a}] = true
			}
		}
	}
}

func (n *Network) configureBalancers(specs []Balancer) {
	old := n.balancers
	var before []*frontend
	for _, name := range slices.Sorted(maps.Keys(old)) {
		before = append(before, old[name].frontends...)
	}
	n.balancers, n.hostnames = make(map[string]*balancer, len(specs)), map[string]*balancer{}
	kept := map[*frontend]bool{}
	for i := range specs {
		b := old[specs[i].Name]
		if b == nil {
			b = &balancer{site: site{net: n, name: specs[i].Name}}
		}
		b.configure(&specs[i])
		n.balancers[b.Name] = b
		if b.Hostname != "" {
			n.hostnames[strings.ToLower(b.Hostname)] = b
		}
		for _, f := range b.frontends {
			kept[f] = true
		}
	}
	for _, f := range before {
		if !kept[f] {
			f.withdraw()
		}
	}
}

// cloudNIC returns the cloud's own interface with an address, making it on first use.
func (n *Network) cloudNIC(name string, address netip.Addr) *nic {
	c := n.nics.get(address)
	if c == nil || c.place != inCloud {
		c = n.attach(name, address, inCloud)
		c.host = newHost(name, address, c, fromWire)
	}
	return c
}
