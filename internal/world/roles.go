package world

import (
	"net/netip"
	"slices"

	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A Role is whose address something is.
type Role string

// The roles, as the JSON of lbsim check writes them.
const (
	ClientRole   Role = "client"
	NodeRole     Role = "node"
	BalancerRole Role = "load-balancer"
)

// Is reports whether an address that a pod saw has a role, for a client's requests.
func (w *World) Is(role Role, c *traffic.Client, a netip.Addr) bool {
	switch role {
	case ClientRole:
		return c.Owns(a)
	case NodeRole:
		return w.Fleet.IsNode(a)
	}
	return w.IsBalancers(a)
}

// RoleOf returns the role of an address that a pod saw, or "".
func (w *World) RoleOf(c *traffic.Client, a netip.Addr) Role {
	for _, role := range []Role{ClientRole, NodeRole, BalancerRole} {
		if w.Is(role, c, a) {
			return role
		}
	}
	return ""
}

// PodsSee returns whose address the pods saw in a batch, or "" if no request
// arrived. Where they saw several, it is the one furthest from the client's.
func (w *World) PodsSee(b Batch) (seen Role) {
	order := []Role{"", ClientRole, BalancerRole, NodeRole}
	for peer := range b.Peers {
		if role := w.RoleOf(b.Client, peer); slices.Index(order, role) > slices.Index(order, seen) {
			seen = role
		}
	}
	return seen
}

// KeptOut reports whether the front door's lists of addresses turn a client away.
func (p Provision) KeptOut(c *traffic.Client) bool {
	holds := func(r netip.Prefix) bool { return slices.ContainsFunc(c.Host.Addresses(), r.Contains) }
	return len(p.Intent.Sources) > 0 && !slices.ContainsFunc(p.Intent.Sources, holds) || slices.ContainsFunc(p.Intent.Denied, holds)
}

// ShouldBlock reports whether the front door means to keep a client out, by its lists or by being private.
func (p Provision) ShouldBlock(c *traffic.Client) bool {
	return p.KeptOut(c) || p.Intent.Private != "" && c.Place == sim.OnInternet
}
