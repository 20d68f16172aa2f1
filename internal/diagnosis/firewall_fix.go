package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// withRuleThatHelps replaces the fix where admitting the packet's source to its port would not work.
func (s *subject) withRuleThatHelps(c *clue, fault sim.Hop, trace *sim.Trace) *clue {
	var firewalls []sim.Firewall
	s.world.Network.Do(func() { firewalls = s.world.Network.Plan().Firewalls })
	i := slices.IndexFunc(firewalls, func(f sim.Firewall) bool { return f.Name == fault.Where })
	if i < 0 {
		return c
	}
	isReply := trace != nil && slices.ContainsFunc(trace.Hops, func(h sim.Hop) bool { return h.Src == fault.Dst })
	direction, ahead := "inbound", ""
	if fault.Outbound() {
		direction = "outbound"
	}
	if fault.Cause == sim.Denied {
		ahead = ", ahead of " + fault.Subject
	}
	switch f := firewalls[i]; {
	case f.Fix != "":
		c.fix = f.Fix
	case f.Stateless && isReply:
		c.fix = fmt.Sprintf("replies need a rule of their own, as %s keeps no state: allow %s traffic from %s to %s on ports 1024-65535%s.",
			f.Name, direction, fault.Src.Addr(), fault.Dst.Addr(), ahead)
	case fault.Outbound():
		c.fix = fmt.Sprintf("add an outbound rule for %s on port %d to %s%s.", fault.Dst.Addr(), fault.Dst.Port(), f.Name, ahead)
	}
	return c
}

// toAdmit names what a rule must allow for src: the address, or all the ranges that it is one of.
func (s *subject) toAdmit(src netip.Addr) string {
	for _, ranges := range s.intent.ConnectsFrom {
		if slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(src) }) {
			return prose.List(prose.Strings(ranges))
		}
	}
	return src.String()
}

// lacksListener reports whether dst is the balancer's address and a port that it does not serve.
func (s *subject) lacksListener(dst netip.AddrPort) bool {
	device := s.balancer.Device
	return slices.ContainsFunc(device.Frontends, func(f sim.Frontend) bool { return f.Address == dst.Addr() }) &&
		!slices.ContainsFunc(device.Listeners, func(l sim.Listener) bool { return l.Ports.Contains(dst.Port()) })
}
