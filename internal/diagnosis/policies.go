package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

const admitsFix = "check that it admits the address that the pods see, and the health check's."

// customPolicies returns those of network plugins and clouds that may be for a pod.
func (s *subject) customPolicies(pod *corev1.Pod) (found []customPolicy) {
	for _, o := range s.applied {
		if u, ok := o.(*unstructured.Unstructured); ok {
			if kind, _ := kinds.Find(s.world.Kubectl.Custom, u.GroupVersionKind().GroupKind()); kind.Role == kinds.Policy {
				found = append(found, customPolicy{u, cmp.Or(kind.API, "that kind")})
			}
		}
	}
	return slices.DeleteFunc(found, func(c customPolicy) bool { return !policy.MaySelect(c.Unstructured, pod) })
}

type customPolicy struct {
	*unstructured.Unstructured
	api string
}

// readCustomPolicies warns of the policies of network plugins and clouds that may guard a pod.
func (s *subject) readCustomPolicies(pod *corev1.Pod) {
	for _, c := range s.customPolicies(pod) {
		if policy.MayGuard(c.Unstructured, pod) {
			s.say(finding.Warning, finding.NotModelled,
				fmt.Sprintf("%s %q may limit who reaches the pods, and lbsim does not model %s.", c.GetKind(), c.GetName(), c.api), admitsFix)
		}
	}
}

// readPolicies speaks of the NetworkPolicies that limit a pod's port and that no packet has met.
func (s *subject) readPolicies(pod fleet.PodInfo, target podspec.Port) {
	plugin := s.world.Fleet.Plugin()
	if plugin.Enforces() && !(plugin.SkipsOwnerless && pod.Ownerless) {
		return
	}
	isolating := policy.Among(s.applied).Refusing(policy.Flow{Pod: pod.Object, Peer: policy.Peer{World: true}, Port: target})
	switch names := prose.List(isolating.Names()); {
	case len(isolating) == 0:
	case plugin.Enforces():
		s.say(finding.Note, finding.Assumed, fmt.Sprintf("NetworkPolicy %s has no effect on pod %s: %s filters no pod that lacks an owner.",
			names, pod.Object.Name, plugin.Title), "run the pod from a Deployment.")
	case s.world.Config.Environment.Network.Plugin == environment.NoPlugin:
		s.say(finding.Note, finding.Assumed, fmt.Sprintf("NetworkPolicy %s has no effect: the Environment's plugin is none.", names),
			"state network.plugin if your cluster enforces policies.")
	default:
		s.say(finding.Warning, finding.NotModelled,
			fmt.Sprintf("NetworkPolicy %s limits who may reach the pods on %s, and this cluster has no plugin to enforce it.", names, target),
			"state network.plugin in an Environment, or "+admitsFix)
	}
}

// readUnfiltered speaks of requests from outside that reached a pod only because of how the plugin takes what a node forwards.
func (s *subject) readUnfiltered(b world.Batch) {
	filter := s.world.Fleet.Filter()
	if filter == nil || b.Client.InCluster {
		return
	}
	for _, g := range b.Groups {
		legs := g.Sample.Trace.Legs
		i := slices.IndexFunc(legs, func(l sim.Leg) bool { return l.Arrival != nil })
		if i < 0 {
			continue
		}
		a := legs[i].Arrival
		pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod)
		peers := slices.SortedFunc(maps.Keys(b.Peers), netip.Addr.Compare)
		if node := slices.IndexFunc(peers, s.world.Fleet.IsNode); node >= 0 && i == len(legs)-1 {
			a = &sim.Arrival{Peer: netip.AddrPortFrom(peers[node], 0), Port: a.Port}
		}
		if err != nil || !s.world.Fleet.IsNode(a.Peer.Addr()) || filter.Plugin.SkipsOwnerless && pod.Ownerless {
			continue
		}
		crossing := sim.Crossing{Protocol: protocolOf(b), Src: a.Peer, Dst: netip.AddrPortFrom(pod.Address, a.Port)}
		if flow := filter.Flow(crossing); flow.Pod != nil {
			s.readForwarded(filter, flow)
		}
	}
}

func (s *subject) readForwarded(filter *policy.Filter, flow policy.Flow) {
	refusing, plugin := filter.Policies.Refusing(flow), filter.Plugin
	names, listed := prose.List(refusing.Names()), s.allowList(filter.Policies, flow)
	flow.Peer.World = true
	switch {
	case len(refusing) == 0:
	case plugin.TrustsForwarded && len(listed) > 0:
		s.note(&draft{code: finding.SourceRangeNotEnforced, severity: finding.Error,
			cause: fmt.Sprintf("NetworkPolicy %s admits only %s. %s filters nothing that comes under externalTrafficPolicy: "+
				"Cluster, so anybody gets in.",
				names, prose.List(prose.Strings(listed)), plugin.Title),
			fix: "use externalTrafficPolicy: Local, or put the ranges in loadBalancerSourceRanges."})
	case plugin.TrustsForwarded:
		s.say(finding.Note, finding.Assumed,
			fmt.Sprintf("NetworkPolicy %s has no rule for these requests. "+
				"They get in because %s filters nothing that comes under externalTrafficPolicy: Cluster.",
				names, plugin.Title), fmt.Sprintf("admit port %s before you move to another plugin.", flow.Port))
	case plugin.ByIdentity && len(filter.Policies.Refusing(flow)) == 0:
		s.say(finding.Note, finding.Assumed,
			fmt.Sprintf("%s takes what one node forwards to another for the world's, so the ipBlock of NetworkPolicy %s admits it. "+
				"Some set-ups take it for the node's.",
				plugin.Title, names), "take `from` out of the rule, which then admits everybody on every plugin.")
	}
}

// allowList returns the public ranges that the policies name for a flow's port, apart from the load balancer's own.
func (s *subject) allowList(policies policy.Set, flow policy.Flow) []netip.Prefix {
	own := slices.Concat(s.Intent.ConnectsFrom...)
	return slices.DeleteFunc(policies.Blocks(flow), func(block netip.Prefix) bool {
		return block.Bits() == 0 || policy.IsPrivate(block) || slices.ContainsFunc(own, block.Overlaps)
	})
}
