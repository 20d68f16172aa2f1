package sim

import (
	"maps"
	"slices"
)

// ServeProxy makes the host run the proxy that cloud balancers run, with pools of its own.
// It connects to targets and probes them from its own address. Each listener needs a
// Proxy and one port. A later call replaces both lists, and keeps the health of the
// pools that keep their names; a call with none stops the proxy. The lists must not be changed afterwards.
func (h *Host) ServeProxy(listeners []Listener, pools []Pool) {
	if h.proxy == nil {
		h.proxy = &site{net: h.net, name: h.name, host: h}
		h.net.proxies = append(h.net.proxies, h.proxy)
	}
	s := h.proxy
	for _, l := range s.listeners {
		h.Listen(l.Ports.From, nil)
	}
	s.listeners = slices.DeleteFunc(slices.Clone(listeners), func(l Listener) bool { return l.Proxy == nil })
	s.routers, s.pools = nil, h.net.updatePools(s.pools, pools, h)
	for i := range s.listeners {
		l := &s.listeners[i]
		h.Listen(l.Ports.From, func(c *Conn) { (&session{site: s, listener: l}).serve(c) })
	}
}

// updatePools returns the running state of specs, taking over what old has under the same names.
// The owner is nil for the cloud's pools.
func (n *Network) updatePools(old map[string]*pool, specs []Pool, owner *Host) map[string]*pool {
	pools := make(map[string]*pool, len(specs))
	for i := range specs {
		spec := &specs[i]
		p := old[spec.Name]
		if p == nil {
			p = &pool{net: n, hash: n.hash(spec.Name), owner: owner}
		}
		delete(old, spec.Name)
		pools[spec.Name] = p
		p.configure(spec)
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		old[name].dissolve()
	}
	return pools
}

// allPools returns the cloud's, then those of hosts, in an order that repeats.
func (n *Network) allPools() []*pool {
	var all []*pool
	collect := func(pools map[string]*pool) {
		for _, name := range slices.Sorted(maps.Keys(pools)) {
			all = append(all, pools[name])
		}
	}
	collect(n.pools)
	for _, s := range n.proxies {
		collect(s.pools)
	}
	return all
}
