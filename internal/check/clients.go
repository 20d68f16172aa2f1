package check

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// mostClients is how many of a front door's source ranges get a client.
const mostClients = 4

func isPrivate(a netip.Addr) bool { return policy.IsPrivate(netip.PrefixFrom(a, a.BitLen())) }

func placeOf(e world.Provision) sim.Place {
	if e.Balancer.Internal {
		return sim.InRegion
	}
	return sim.OnInternet
}

// welcome returns clients that the manifest allows, one from each of some of its source ranges.
func (s *session) welcome(e world.Provision) ([]*traffic.Client, error) {
	usual, err := s.world.OutsideClient(placeOf(e), netip.Addr{})
	if err != nil {
		return nil, err
	}
	sources := e.Intent.Sources
	if len(sources) == 0 {
		return s.firstClient(e, false), nil
	}
	// Lists often mix offices with VPCs. Those on the other side count only if there are no others.
	var near, far []*traffic.Client
	for _, source := range spread(sources) {
		c := usual
		if !source.Contains(usual.Host.Address()) {
			c = s.clientIn(source, placeOf(e))
		}
		switch {
		case c == nil || slices.Contains(near, c) || e.KeptOut(c):
		case isPrivate(c.Host.Address()) != e.Balancer.Internal:
			far = append(far, c)
		default:
			if near = append(near, c); len(near) == mostClients {
				return near, nil
			}
		}
	}
	if len(near) > 0 {
		return near, nil
	}
	return far[:min(len(far), 1)], nil
}

// welcomeThroughout puts first a client that the new manifest of a front door allows too, if there is any.
func (s *session) welcomeThroughout(e world.Provision, r frontdoor.Route) ([]*traffic.Client, error) {
	e = e.On(r)
	clients, err := s.welcome(e)
	i := slices.IndexFunc(s.objects, func(o manifest.Object) bool { return world.ID(o) == cmp.Or(e.Entry, e.ID) })
	if err != nil || i < 0 || len(clients) == 0 {
		return clients, err
	}
	// What cannot be read is refused when it is applied.
	typed, _ := s.objects[i].Typed()
	object, ok := typed.(metav1.Object)
	if !ok {
		return clients, nil
	}
	next := e
	next.Intent = s.world.Intent(object)
	if next = next.On(r); !next.KeptOut(clients[0]) {
		return clients, nil
	}
	others, err := s.welcome(next)
	both := slices.DeleteFunc(slices.Concat(clients, others), func(c *traffic.Client) bool { return e.KeptOut(c) || next.KeptOut(c) })
	return append(both, clients...), err
}

// spread puts the last range second: it tends to come from another setting than the first.
func spread(sources []netip.Prefix) []netip.Prefix {
	last := len(sources) - 1
	if last < 2 {
		return sources
	}
	return slices.Concat(sources[:1], sources[last:], sources[1:last])
}

// clientIn returns a client in a range, or nil if none can be there. It starts
// from the top, because clouds give out addresses from the bottom.
func (s *session) clientIn(source netip.Prefix, place sim.Place) *traffic.Client {
	const tries = 16
	if !source.Addr().Is4() {
		return nil
	}
	first := source.Masked().Addr().As4()
	a := netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, binary.BigEndian.Uint32(first[:])|^uint32(0)>>source.Bits())))
	if source.Bits() < 31 {
		a = a.Prev() // below the broadcast address
	}
	if !a.IsGlobalUnicast() {
		a = source.Addr().Next() // the top of 128.0.0.0/1 is reserved
	}
	for range tries {
		if isPrivate(a) {
			place = sim.InRegion
		}
		if source.Contains(a) && !s.world.IsBalancers(a) {
			if c, err := s.world.OutsideClient(place, a); err == nil {
				return c
			}
		}
		a = a.Prev()
	}
	return nil
}

// intruders returns clients that the manifest means to keep out.
func (s *session) intruders(e world.Provision) (clients []*traffic.Client) {
	if e.Balancer.Internal && e.Intent.Private != "" {
		if c, err := s.world.OutsideClient(sim.OnInternet, netip.Addr{}); err == nil {
			clients = append(clients, c)
		}
	}
	if len(e.Intent.Sources) > 0 {
		return append(clients, s.firstClient(e, true)...)
	}
	for _, denied := range e.Intent.Denied {
		if c := s.clientIn(denied, placeOf(e)); c != nil && c.Place == placeOf(e) {
			return append(clients, c)
		}
	}
	return clients
}

// firstClient returns at most one client, on the load balancer's side, that the manifest keeps out or does not.
func (s *session) firstClient(e world.Provision, keptOut bool) []*traffic.Client {
	// The first is the place's usual client. The public ones are from RFC 5737.
	candidates := []string{"", "198.51.100.200", "192.0.2.200", "203.0.113.200"}
	if e.Balancer.Internal {
		candidates = []string{"", s.world.Cloud.Layout().RemoteClients.Addr().Next().String(), "172.31.200.5", "192.168.100.5"}
	}
	for _, text := range candidates {
		address, _ := netip.ParseAddr(text)
		if c, err := s.world.OutsideClient(placeOf(e), address); err == nil && e.KeptOut(c) == keptOut {
			return []*traffic.Client{c}
		}
	}
	return nil
}
