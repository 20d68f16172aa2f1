// Package behaviour compares what two sets of manifests do. It makes up requests from the routes of
// both and from their edges, sends them across each world, and names the cause of each difference.
package behaviour

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A Surface is what a world offers to clients outside it. It only says which requests are worth sending.
type Surface struct {
	offers []offer
	// blocks are the ranges that its NetworkPolicies name.
	blocks []netip.Prefix
	// methods are those that any route matches by.
	methods []string
}

// An offer is one route of one front door.
type offer struct {
	frontdoor.Route
	door provider.Object
	kind traffic.Kind
	audience
	// workloads and services are those behind it, and selectors the Services' own.
	workloads, services []provider.Object
	selectors           []string
	// bodies and waits are the limits on its way.
	bodies []int64
	waits  []time.Duration
	// secondary is true if its limits are tried on another port.
	secondary bool
}

// An audience is the clients that a route is meant for.
type audience struct {
	internal        bool
	sources, denied []netip.Prefix
}

func (a audience) admits(c Client) bool {
	holds := func(r netip.Prefix) bool { return r.Contains(c.address()) }
	return (!a.internal || c.InVPC) && (len(a.sources) == 0 || slices.ContainsFunc(a.sources, holds)) && !slices.ContainsFunc(a.denied, holds)
}

// Survey reads a world's surface. KindFor says what a route's clients speak, or "" if the network cannot carry it.
func Survey(w *world.World, kindFor func(world.Provision, frontdoor.Route) traffic.Kind) (Surface, error) {
	var s Surface
	doors, err := w.Provisions()
	carrying := map[provider.Object]bool{}
	for _, door := range doors {
		carrying[door.Entry] = true
	}
	behind := map[frontdoor.Backend][]provider.Object{}
	for _, door := range doors {
		if carrying[door.ID] || w.StandsBehind(door.FrontDoor) {
			continue
		}
		for _, r := range door.Served() {
			intent := door.On(r).Intent
			o := offer{Route: r, door: door.ID, kind: kindFor(door, r), services: r.Services()}
			o.audience = audience{door.Balancer.Internal || !door.Provisioned && intent.Private != "", intent.Sources, intent.Denied}
			for _, b := range r.Backends {
				if _, known := behind[b]; !known {
					behind[b] = workloadsOf(w.Servers(b))
				}
				o.workloads = append(o.workloads, behind[b]...)
				if svc := w.FrontDoor(b.Service).Service(); svc != nil {
					o.selectors = append(o.selectors, selectorOf(svc))
				}
			}
			if o.kind == "" {
				continue
			}
			aliases := o.readRules(door, &s)
			s.offers = append(s.offers, o)
			for _, alias := range aliases {
				o.Rule, o.Sample.Host = &frontdoor.Rule{Host: alias, Path: r.Rule.Path}, alias
				s.offers = append(s.offers, o)
			}
		}
	}
	if filter := w.Fleet.Filter(); filter != nil {
		for _, rule := range filter.Policies.Rules(policy.Ingress) {
			for _, peer := range rule.Peers {
				if peer.Block.IsValid() {
					s.blocks = append(s.blocks, peer.Block)
				}
			}
		}
	}
	return s, err
}

func selectorOf(svc *corev1.Service) string {
	return svc.Namespace + " " + labels.Set(svc.Spec.Selector).String()
}

func workloadsOf(servers []world.Server) (ids []provider.Object) {
	for _, s := range servers {
		if id := world.WorkloadOf(s.Pod); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// readRules takes its limits, and the surface's methods, from what its load balancer and its proxy run.
// It returns the other hosts that it serves.
func (o *offer) readRules(door world.Provision, s *Surface) (aliases []string) {
	matchBy := func(r sim.Route) {
		for _, method := range r.Match.Methods {
			if !slices.Contains(s.methods, method) {
				s.methods = append(s.methods, method)
			}
		}
	}
	wait := func(d time.Duration) {
		if d > 0 && d < proxies.Never && !slices.Contains(o.waits, d) {
			o.waits = append(o.waits, d)
		}
	}
	if l := door.Balancer.Listener(o.Port, corev1.ProtocolTCP); l.Proxy != nil {
		wait(l.Proxy.Idle)
		for i := 0; l.Proxy.HTTP != nil && i < len(l.Proxy.HTTP.Routes); i++ {
			matchBy(l.Proxy.HTTP.Routes[i])
		}
	} else if l.PassThrough != nil {
		wait(l.PassThrough.Idle)
	}
	for _, pool := range door.Balancer.Pools {
		wait(pool.ResponseTimeout)
	}
	if door.Door == nil {
		return nil
	}
	for _, own := range door.Door.Routes {
		l := door.Proxy.Listener(own.Port)
		if !slices.Equal(own.Field, o.Field) || l == nil || l.HTTP == nil {
			continue
		}
		for _, r := range l.HTTP.Routes {
			if r.Name != own.Name {
				continue
			}
			matchBy(r)
			for _, name := range r.Match.Hosts {
				names := func(own frontdoor.Route) bool { return closeness(own, name.Text) >= 0 }
				if name.Kind == sim.Glob && !strings.ContainsAny(name.Text, "*?") && o.Rule != nil &&
					!slices.ContainsFunc(door.Routes, names) && !slices.Contains(aliases, name.Text) {
					aliases = append(aliases, name.Text)
				}
			}
			if limit := r.Action.MaxBody; limit > 0 && !slices.Contains(o.bodies, limit) {
				o.bodies = append(o.bodies, limit)
			}
			for _, b := range r.Action.Forward {
				if i := slices.IndexFunc(door.Proxy.Pools, func(p sim.Pool) bool { return p.Name == b.Pool }); i >= 0 {
					wait(door.Proxy.Pools[i].ResponseTimeout)
				}
			}
		}
	}
	return aliases
}

// host is "" for a route that takes every host.
func host(r frontdoor.Route) string {
	if r.Rule == nil || r.Rule.Host == "*" {
		return ""
	}
	return strings.ToLower(r.Rule.Host)
}

// closeness ranks how a route names a host: 2 exactly, 1 by a wildcard, 0 by naming none, and -1 not at all.
func closeness(r frontdoor.Route, name string) int {
	suffix, wild := strings.CutPrefix(host(r), "*")
	switch name = strings.ToLower(name); {
	case host(r) == "":
		return 0
	case host(r) == name || r.Sample.Host == name && !wild:
		return 2
	case wild && strings.HasSuffix(name, suffix):
		return 1
	}
	return -1
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// Widens reports whether any front door of s is meant for a client that it was not meant for before.
func (s Surface) Widens(before Surface) bool {
	earlier := map[provider.Object][]offer{}
	for _, o := range before.offers {
		earlier[o.door] = append(earlier[o.door], o)
	}
	for _, o := range s.offers {
		for _, old := range closest(o, earlier[o.door]) {
			for _, c := range candidates([]audience{o.audience, old.audience}, nil) {
				if o.admits(c.Client) && !old.admits(c.Client) {
					return true
				}
			}
		}
	}
	return false
}

// closest returns those of some offers that have the same rule or port as o, or else all of them.
func closest(o offer, among []offer) []offer {
	same := slices.DeleteFunc(slices.Clone(among), func(other offer) bool {
		if o.Rule == nil || other.Rule == nil {
			return o.Port != other.Port
		}
		return strings.TrimSuffix(o.Sample.Path, "/") != strings.TrimSuffix(other.Sample.Path, "/")
	})
	if len(same) > 0 {
		return same
	}
	return among
}
