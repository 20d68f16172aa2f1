package traffic

import (
	"net/netip"
	"slices"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// A dnsCache keeps one hostname's answer for its TTL (RFC 1035, 3.2.1). Nil keeps nothing.
type dnsCache struct {
	answer  []netip.Addr
	expires time.Duration
}

func (c *dnsCache) resolve(n *sim.Network, hostname string) []netip.Addr {
	if c == nil {
		return n.Resolve(hostname)
	}
	if n.Now() >= c.expires {
		c.answer, c.expires = n.Resolve(hostname), n.Now()+n.TTL(hostname)
	}
	return c.answer
}

// withdrawn reports whether an address from the cache is missing from a fresh answer.
func (c *dnsCache) withdrawn(n *sim.Network, hostname string, a netip.Addr) bool {
	return c != nil && len(c.answer) > 0 && !slices.Contains(n.Resolve(hostname), a)
}

// StaleDNS reports whether the stream still goes by a DNS answer that has changed.
func (s *Stream) StaleDNS() bool {
	r, n := &s.Batch.Request, s.client.net
	return r.cache != nil && n.Now() < r.cache.expires && !slices.Equal(r.cache.answer, n.Resolve(r.Address))
}
