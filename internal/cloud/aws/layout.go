package aws

import (
	"cmp"
	"net/netip"
	"slices"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
)

// An addressPlan divides a VPC. In a /16 the nodes' subnets are /21s from its start, those
// that scenarios add are /24s from a quarter of the way in, and the clients are in the 200th /24.
type addressPlan struct {
	cloud.Layout
	// space is the part of the VPC that is divided.
	space netip.Prefix
	taken []netip.Prefix
}

func newAddressPlan(spec environment.Spec) addressPlan {
	n := spec.Network
	p := addressPlan{
		Layout: cloud.Layout{Region: spec.Region, Private: n.CIDR}, space: netip.PrefixFrom(n.CIDR.Addr(), max(n.CIDR.Bits(), 16)),
	}
	for _, s := range n.Subnets {
		p.taken = append(p.taken, s.CIDR)
	}
	for zone := 0; zone < fake.Zones && len(n.Subnets) == 0; zone++ {
		p.taken = append(p.taken, p.nodeRange(zone))
	}
	var found bool
	if p.Clients, found = p.carve(28, 200); !found {
		// The subnets fill the VPC. Their addresses are given out from the bottom.
		p.Clients = environment.Block(p.space, 28, 1<<(28-p.space.Bits())-1)
	}
	for _, private := range []string{"10.0.0.0/8", "192.168.0.0/16"} {
		remote, _ := environment.FreeBlock(netip.MustParsePrefix(private), 24, 256, append(n.Ranges(), n.Pods))
		p.RemoteClients = cmp.Or(p.RemoteClients, remote)
	}
	return p
}

// nodeRange is that of a zone's nodes, unless the subnets are stated. An Application Load Balancer needs a /27.
func (p addressPlan) nodeRange(zone int) netip.Prefix {
	return environment.Block(p.space, min(p.space.Bits()+5, 27), zone)
}

// carve takes a 256th of the space, or a range of so many bits if that is larger, from so many 256ths of the way in.
func (p *addressPlan) carve(bits, from int) (netip.Prefix, bool) {
	bits = min(p.space.Bits()+8, bits)
	block, found := environment.FreeBlock(p.space, bits, from<<(bits-p.space.Bits())/256, p.taken)
	if found {
		p.taken = append(p.taken, block)
	}
	return block, found
}

// probeRanges hold every subnet, and so every address that a probe can come from.
func (a *account) probeRanges() []netip.Prefix {
	a.mu.Lock()
	defer a.mu.Unlock()
	ranges := slices.DeleteFunc(slices.Clone(a.plan.taken), func(p netip.Prefix) bool { return p == a.plan.Clients })
	if half := environment.Block(a.plan.space, a.plan.space.Bits()+1, 0); environment.Holds(half, environment.Covering(32, ranges...)) {
		return []netip.Prefix{half}
	}
	return ranges
}
