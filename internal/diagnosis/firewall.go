package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// withRuleThatHelps replaces the fix where admitting the packet's source to its port would not work.
func (s *subject) withRuleThatHelps(c *draft, fault sim.Hop, trace *sim.Trace) *draft {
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
	for _, ranges := range s.Intent.ConnectsFrom {
		if slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(src) }) {
			return prose.List(prose.Strings(ranges))
		}
	}
	return src.String()
}

// lacksListener reports whether dst is the balancer's address and a port that it does not serve.
func (s *subject) lacksListener(dst netip.AddrPort) bool {
	device := s.Balancer.Device
	return slices.ContainsFunc(device.Frontends, func(f sim.Frontend) bool { return f.Address == dst.Addr() }) &&
		!slices.ContainsFunc(device.Listeners, func(l sim.Listener) bool { return l.Ports.Contains(dst.Port()) })
}

func (s *subject) explainFirewall(fault sim.Hop, trace *sim.Trace, client *traffic.Client) *draft {
	src, port := fault.Src.Addr(), fault.Dst.Port()
	c := &draft{
		code:  finding.FirewallBlocksClient,
		cause: prose.Sentence(fmt.Sprintf("%s drops packets from %s to %s: %s", fault.Where, src, fault.Dst, fault.Why())),
		fix:   fmt.Sprintf("allow %s to port %d in %s.", s.toAdmit(src), port, fault.Where),
	}
	if fault.Cause == sim.Denied {
		c.fix = fmt.Sprintf("remove %s from %s, or allow %s to port %d ahead of it.", fault.Subject, fault.Where, s.toAdmit(src), port)
	}
	switch {
	case client == nil:
		c.code = finding.FirewallBlocksHealthCheck
		c.with(s.admitBalancer(fault, c.fix))
	case s.onBalancersConnection(fault, trace, client):
		c.code = finding.FirewallBlocksProxy
		c.with(s.admitBalancer(fault, c.fix))
		c.cause += " That is the load balancer's own connection, not the client's."
	case s.lacksListener(fault.Dst):
		c.cause += fmt.Sprintf(" The load balancer has no listener on port %d either.", port)
		c.fix = s.listenerFix(port)
	case s.admits(src) && s.Intent.Fix(cloud.AdmitSource, "").Text != "":
		c.with(s.Intent.Fix(cloud.AdmitSource, ""))
	case len(s.Intent.Sources) > 0 && !s.admits(src) && !client.Owns(fault.Dst.Addr()):
		c.code, c.fix = finding.SourceRangeBlocksClient, fmt.Sprintf("add %s to the source ranges if it should get in.", src)
		c.cause += fmt.Sprintf(" The manifest admits only %s.", prose.List(prose.Strings(s.Intent.Sources)))
		if s.Intent.SourcesIn != "" {
			c.fix = fmt.Sprintf("add %s to %s if it should get in.", src, s.Intent.SourcesIn)
		}
	case s.denies(src):
		c.fix = fmt.Sprintf("take %s out of %s if it should get in.", src, s.Intent.SourcesIn)
	case s.Intent.Private != "" && !s.Balancer.Internal:
		// Opening the firewall would expose what is meant to be internal.
		c.with(s.Intent.Fix(cloud.MakePrivate, c.fix))
	}
	return c
}

// onBalancersConnection reports whether a packet is between the balancer's own address and a target, and not the client's or for it.
func (s *subject) onBalancersConnection(fault sim.Hop, trace *sim.Trace, client *traffic.Client) bool {
	src, dst := fault.Src.Addr(), fault.Dst.Addr()
	// A pod's packets leave from its node's address.
	clients := len(trace.Legs) > 0 && fault.Dst == trace.Legs[0].Dst && slices.Contains(client.Host.Addresses(), src)
	return !clients && !client.Owns(src) && !client.Owns(dst) &&
		(s.world.IsBalancers(src) || s.world.Fleet.IsNode(src) && s.world.IsBalancers(dst))
}

// explainTranslation rewords a refusal of a client whose own address is in the source ranges.
func (s *subject) explainTranslation(c *draft, client *traffic.Client, fault sim.Hop) {
	own, seen := client.Host.Address(), fault.Src.Addr()
	if c.code == finding.SourceRangeBlocksClient && seen != own && client.Owns(seen) && s.admits(own) {
		c.cause += fmt.Sprintf(" The load balancer faces the internet, so the client at %s arrives from a public address.", own)
		c.with(finding.Fix{Text: "make the load balancer internal, or list the public addresses that its clients leave the VPC from."})
	}
}

// admitBalancer returns the cloud's way to open the targets' firewall, where a rule is all that is missing.
func (s *subject) admitBalancer(fault sim.Hop, otherwise string) finding.Fix {
	if fault.Cause == sim.Denied || fault.Outbound() {
		return finding.Fix{Text: otherwise}
	}
	return s.Intent.Fix(cloud.AdmitBalancer, otherwise)
}
