package check

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// mostClients is how many of an entrance's source ranges get a client.
const mostClients = 4

// isPrivate includes the shared address space of RFC 6598, which VPCs use too.
func isPrivate(a netip.Addr) bool {
	return a.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(a)
}

func (e *entrance) place() sim.Place {
	if e.balancer.Internal {
		return sim.InRegion
	}
	return sim.OnInternet
}

// welcome returns clients that the manifest allows, one from each of some of its source ranges.
func (s *session) welcome(e *entrance) ([]*traffic.Client, error) {
	usual, err := s.world.OutsideClient(e.place(), netip.Addr{})
	if err != nil {
		return nil, err
	}
	sources := e.intent.Sources
	if len(sources) == 0 {
		return s.firstClient(e, false), nil
	}
	// Lists often mix offices with VPCs. Those on the other side count only if there are no others.
	var near, far []*traffic.Client
	for _, source := range spread(sources) {
		c := usual
		if !source.Contains(usual.Host.Address()) {
			c = s.clientIn(source, e.place())
		}
		switch {
		case c == nil || slices.Contains(near, c) || e.keepsOut(c):
		case isPrivate(c.Host.Address()) != e.balancer.Internal:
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

// welcomeThroughout puts first a client that the new manifest of an entrance allows too, if there is any.
func (s *session) welcomeThroughout(e *entrance) ([]*traffic.Client, error) {
	clients, err := s.welcome(e)
	i := slices.IndexFunc(s.objects, func(o manifest.Object) bool { return input.ID(o) == e.ID() })
	if err != nil || i < 0 || len(clients) == 0 {
		return clients, err
	}
	// What cannot be read is refused when it is applied.
	typed, _ := s.objects[i].Typed()
	object, ok := typed.(metav1.Object)
	if !ok {
		return clients, nil
	}
	next := *e
	if next.intent = s.world.Cloud.Intent(object); !next.keepsOut(clients[0]) {
		return clients, nil
	}
	others, err := s.welcome(&next)
	both := slices.DeleteFunc(slices.Concat(clients, others), func(c *traffic.Client) bool { return e.keepsOut(c) || next.keepsOut(c) })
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

// unwelcome returns clients that the manifest means to keep out.
func (s *session) unwelcome(e *entrance) (clients []*traffic.Client) {
	if e.balancer.Internal && e.intent.Private != "" {
		if c, err := s.world.OutsideClient(sim.OnInternet, netip.Addr{}); err == nil {
			clients = append(clients, c)
		}
	}
	if len(e.intent.Sources) > 0 {
		return append(clients, s.firstClient(e, true)...)
	}
	for _, denied := range e.intent.Denied {
		if c := s.clientIn(denied, e.place()); c != nil && c.Place == e.place() {
			return append(clients, c)
		}
	}
	return clients
}

// keepsOut reports whether the manifest's lists of addresses turn a client away.
func (e *entrance) keepsOut(c *traffic.Client) bool {
	lists := e.intent
	lists.Private = ""
	return diagnosis.Unwelcome(lists, c)
}

// firstClient returns at most one client, on the load balancer's side, that the manifest keeps out or does not.
func (s *session) firstClient(e *entrance, keptOut bool) []*traffic.Client {
	// The first is the place's usual client. The public ones are from RFC 5737.
	candidates := []string{"", "198.51.100.200", "192.0.2.200", "203.0.113.200"}
	if e.balancer.Internal {
		candidates = []string{"", s.world.Cloud.Layout().RemoteClients.Addr().Next().String(), "172.31.200.5", "192.168.100.5"}
	}
	for _, text := range candidates {
		address, _ := netip.ParseAddr(text)
		if c, err := s.world.OutsideClient(e.place(), address); err == nil && e.keepsOut(c) == keptOut {
			return []*traffic.Client{c}
		}
	}
	return nil
}

// spell is a client as a step writes it.
func spell(c *traffic.Client) string { return fmt.Sprintf("%s at %q", c.Name, c.Host.Address()) }
