package check

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

// policies returns the NetworkPolicies in the files, with the manifest of each.
func (s *session) policies() (set policy.Set, sources []manifest.Object) {
	for _, o := range slices.Concat(s.before, s.objects) {
		if o.GroupVersionKind() == networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy") {
			set, sources = append(set, policy.Among(typed([]manifest.Object{o}))...), append(sources, o)
		}
	}
	return set, sources
}

// assumePlugin has policies enforced where the Environment does not say by what.
func (s *session) assumePlugin(c cloud.Definition) {
	policies, sources := s.policies()
	if len(policies) == 0 {
		return
	}
	s.implyRange(c, policies, sources)
	if s.Environment.Network.Plugin != "" {
		return
	}
	s.setup.Environment.Cloud, s.setup.Environment.Network.Plugin = c.Name, c.Environment.Plugins[0]
	s.plugins = c.Environment.Plugins
	var titles []string
	for _, name := range s.plugins {
		titles = append(titles, policy.PluginNamed(name).Title)
	}
	s.notes = append(s.notes, input.Assumed(sources[0],
		fmt.Sprintf("NetworkPolicies are enforced. They were tried with %s.", prose.List(titles)),
		"state network.plugin in an Environment; with none, they have no effect."))
}

// implyRange takes a wide private range that the policies admit for the network's own, unless one of them holds lbsim's.
func (s *session) implyRange(c cloud.Definition, policies policy.Set, sources []manifest.Object) {
	const usualBits, mostBits = 16, 20
	stated, usual := s.setup.Environment.Network, c.Environment.Defaults.Network.CIDR
	if stated.CIDR.IsValid() || len(stated.Subnets) > 0 {
		return
	}
	var widest netip.Prefix
	var by manifest.Object
	for _, r := range policies.Rules(policy.Ingress) {
		for _, peer := range r.Peers {
			switch block := peer.Block; {
			case !policy.IsPrivate(block):
			case block.Overlaps(usual):
				return
			case block.Addr().IsPrivate() && block.Bits() <= mostBits && (!widest.IsValid() || block.Bits() < widest.Bits()):
				widest, by = block, sources[slices.Index(policies, r.Policy)]
			}
		}
	}
	if !widest.IsValid() {
		return
	}
	spec := s.setup.Environment
	spec.Cloud, spec.Network.CIDR = c.Name, netip.PrefixFrom(widest.Addr(), max(widest.Bits(), usualBits))
	// Not every cloud's network can have every range.
	if text, err := load.Marshal(environment.New("", spec)); err == nil {
		if _, err := load.Parse("", []byte(text), 1, s.Known); err == nil {
			s.setup.Environment = spec
			s.notes = append(s.notes, input.Assumed(by,
				fmt.Sprintf("The nodes and the load balancers are in %s, which NetworkPolicy %q admits.", spec.Network.CIDR, by.GetName()),
				"state network.cidr and network.subnets in an Environment."))
		}
	}
}

// pluginAlternatives returns the same cluster with each other common plugin.
func (s *session) pluginAlternatives() (all []*alternative) {
	for _, name := range s.plugins[min(1, len(s.plugins)):] {
		spec := s.Environment
		spec.Cloud, spec.Network.Plugin = s.outcome.Cloud, name
		all = append(all, &alternative{title: "a cluster with " + policy.PluginNamed(name).Title, spec: spec, setting: pluginSetting(name)})
	}
	return all
}

func pluginSetting(name environment.Plugin) string {
	return load.Line(environment.Spec{Network: environment.Network{Plugin: name}})
}

// admitted returns the clients for a route. They are the welcome ones, unless its pods' policies name others and none of those.
func (s *session) admitted(door world.Provision, r frontdoor.Route, welcome []*traffic.Client) []*traffic.Client {
	filter := s.world.Fleet.Filter()
	if filter == nil {
		return welcome
	}
	flow, found := s.firstFlow(r)
	if !found {
		return welcome
	}
	refused := func(c *traffic.Client) bool {
		flow.Peer.Addresses = []netip.Addr{c.Host.Address()}
		return len(filter.For(flow.Pod).Refusing(flow)) > 0
	}
	if kept := slices.DeleteFunc(slices.Clone(welcome), refused); len(kept) > 0 {
		return kept
	}
	own := append(slices.Concat(door.Intent.ConnectsFrom...), s.world.Config.Environment.Network.PodRange())
	for _, block := range filter.Policies.Blocks(flow) {
		if block.Bits() == 0 || policy.IsPrivate(block) != door.Balancer.Internal || slices.ContainsFunc(own, block.Overlaps) ||
			door.Balancer.Internal && !door.Balancer.KeepsSource() {
			continue
		}
		// It must be in the front door's own ranges too.
		for _, within := range append([]netip.Prefix{block}, door.Intent.Sources...) {
			if c := s.clientIn(within, placeOf(door)); c != nil && !door.KeptOut(c) && !refused(c) {
				return []*traffic.Client{c}
			}
		}
	}
	return welcome
}

// firstFlow returns a route's flow into the first pod that it reaches, without its peer.
func (s *session) firstFlow(r frontdoor.Route) (policy.Flow, bool) {
	only := frontdoor.FrontDoor{Routes: []frontdoor.Route{r}}
	for _, pod := range s.world.PodsBehind(only) {
		for _, svc := range s.world.BackendServices(only) {
			i := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool {
				return p.Protocol == r.Protocol && only.Uses(provider.ObjectOf("service", svc), p)
			})
			if i < 0 || !world.Selects(svc, pod.Object) {
				continue
			}
			if port, ok := podspec.Target(&pod.Object.Spec, svc.Spec.Ports[i]); ok {
				return policy.Flow{Pod: pod.Object, Port: port}, true
			}
		}
	}
	return policy.Flow{}, false
}
