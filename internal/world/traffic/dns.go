package traffic

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// A dnsCache keeps one hostname's answer for its TTL (RFC 1035, 3.2.1). Nil keeps nothing.
type dnsCache struct {
	answer  []netip.Addr
	expires time.Duration
	// longest makes it stand for many clients, one of which always asked just before an address was withdrawn.
	longest bool
	// until is when each address then runs out.
	until map[netip.Addr]time.Duration
}

func (c *dnsCache) resolve(n *sim.Network, hostname string) []netip.Addr {
	if c == nil {
		return n.Resolve(hostname)
	}
	if c.longest {
		c.keepLongest(n, hostname)
	} else if n.Now() >= c.expires {
		c.answer, c.expires = n.Resolve(hostname), n.Now()+n.TTL(hostname)
	}
	return c.answer
}

func (c *dnsCache) keepLongest(n *sim.Network, hostname string) {
	if c.until == nil {
		c.until = map[netip.Addr]time.Duration{}
	}
	c.expires = n.Now() + n.TTL(hostname)
	for _, a := range n.Resolve(hostname) {
		if _, known := c.until[a]; !known {
			c.answer = append(c.answer, a)
		}
		c.until[a] = c.expires
	}
	maps.DeleteFunc(c.until, func(_ netip.Addr, until time.Duration) bool { return until < n.Now() })
	c.answer = slices.DeleteFunc(c.answer, func(a netip.Addr) bool { _, kept := c.until[a]; return !kept })
}

// withdrawn reports whether an address from the cache is missing from a fresh answer.
func (c *dnsCache) withdrawn(n *sim.Network, hostname string, a netip.Addr) bool {
	return c != nil && len(c.answer) > 0 && !slices.Contains(n.Resolve(hostname), a)
}

// StaleDNS reports whether the stream still goes by a DNS answer that has changed.
func (s *Stream) StaleDNS() bool {
	r, n := &s.Batch.Request, s.client.net
	if r.cache == nil || n.Now() >= r.cache.expires {
		return false
	}
	fresh := n.Resolve(r.Address)
	return len(fresh) != len(r.cache.answer) ||
		slices.ContainsFunc(fresh, func(a netip.Addr) bool { return !slices.Contains(r.cache.answer, a) })
}
