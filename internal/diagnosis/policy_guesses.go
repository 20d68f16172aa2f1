package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// excuseBlockage keeps a drop from being an error where it may come from something that lbsim made up or does not model.
func (s *subject) excuseBlockage(b blockage) {
	guesses := []func(blockage) (what, fix string){s.customMayAdmit}
	if s.verdict != nil {
		guesses = append(guesses, s.madeUpAddress, s.madeUpNamespace, s.madeUpPod)
	}
	for _, guess := range guesses {
		if what, fix := guess(b); what != "" {
			f := finding.Warn(finding.NotModelled, nil, what, fix)
			f.Explains = []finding.Code{
				finding.PolicyBlocksClient, finding.PolicyBlocksHealthCheck, finding.NoHealthyTargets, finding.FailingOpen, finding.NoEndpoints,
			}
			s.report(s.ID, f)
			s.guessedAt[s.ID.String()] = true
			return
		}
	}
}

func (s *subject) customMayAdmit(b blockage) (what, fix string) {
	for _, c := range s.customPolicies(b.Pod) {
		if policy.MayAdmit(c.Unstructured, b.Direction) {
			return fmt.Sprintf("%s %q may admit what NetworkPolicy %s does not, and lbsim does not model %s.",
				c.GetKind(), c.GetName(), prose.List(b.refusing.Names()), c.api), admitsFix
		}
	}
	return "", ""
}

// madeUpAddress covers a private range that may be where the real nodes, pods or load balancer are.
func (s *subject) madeUpAddress(b blockage) (what, fix string) {
	stated := s.world.Config.Environment.Network
	subnetsKnown, field := len(stated.Subnets) > 0, "network.cidr and network.subnets"
	mayHold := func(block netip.Prefix) bool {
		// Where the network's range is known, a subnet is in it or, like GCE's for proxies, beside it.
		inside := slices.ContainsFunc(stated.Ranges(), func(r netip.Prefix) bool { return r.Contains(b.peer) })
		return !subnetsKnown && (!inside || slices.ContainsFunc(stated.Ranges(), block.Overlaps))
	}
	switch {
	case len(b.Peer.Addresses) == 0, !policy.IsPrivate(netip.PrefixFrom(b.peer, b.peer.BitLen())):
		return "", ""
	case b.Peer.Pod != nil && !b.plugin.PodsInSubnets:
		mayHold, field = func(netip.Prefix) bool { return !stated.Pods.IsValid() }, "network.pods"
	case b.Peer.Pod != nil:
		b.peer = b.Peer.Addresses[1]
	case b.client != nil && b.client.Owns(b.peer) && !b.forwarded() && !b.client.InCluster:
		return "", ""
	}
	blocks := slices.DeleteFunc(b.refusing.Blocks(b.Flow), func(block netip.Prefix) bool {
		return !policy.IsPrivate(block) || !mayHold(block) || block.Contains(b.peer)
	})
	if len(blocks) == 0 {
		return "", ""
	}
	return fmt.Sprintf("NetworkPolicy %s admits %s. Whether that holds the source is not known: "+
		"the addresses in this network are lbsim's own.",
		prose.List(b.refusing.Names()), prose.List(prose.Strings(blocks))), "state " + field + " in an Environment."
}

// madeUpNamespace covers a rule that asks for labels of a namespace that the files do not give.
func (s *subject) madeUpNamespace(b blockage) (what, fix string) {
	if b.Peer.Pod == nil || slices.ContainsFunc(s.applied, func(o runtime.Object) bool {
		n, ok := o.(*corev1.Namespace)
		return ok && n.Name == b.Peer.Pod.Namespace && !strings.Contains(n.Annotations[ReplacedAnnotation], ReplacedNamespace)
	}) {
		return "", ""
	}
	for _, r := range b.rules() {
		for _, p := range r.Peers {
			if r.CoversPort(b.Flow) && p.Namespaces != nil && p.Pods.Matches(labels.Set(b.Peer.Pod.Labels)) &&
				mayMatch(p.Namespaces, b.Peer.Namespace) {
				return fmt.Sprintf("NetworkPolicy %q admits namespaces with %s. The files do not say what labels namespace %q has.",
						r.Policy.Name, p.Namespaces, b.Peer.Pod.Namespace), "add the Namespace to the files, or select it by " +
						corev1.LabelMetadataName + "."
			}
		}
	}
	return "", ""
}

// mayMatch reports whether a selector could match an object of which only some labels are known.
func mayMatch(selector labels.Selector, known labels.Set) bool {
	requirements, _ := selector.Requirements()
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return known.Has(r.Key()) && !r.Matches(known) })
}

// madeUpPod covers a stand-in, which has only its Service's selector for labels, and whose ports are guessed from the Service's.
func (s *subject) madeUpPod(b blockage) (what, fix string) {
	to := b.Destination()
	if to == nil || to.Spec.Containers[0].Image != StandInImage {
		return "", ""
	}
	server, _ := podspec.Server(&to.Spec, b.Port)
	numberGuessed := slices.ContainsFunc(server.Ports, func(p corev1.ContainerPort) bool {
		return p.Name != "" && p.ContainerPort == int32(b.Port.Number)
	})
	mayCover := func(r policy.Rule) bool {
		return r.CoversPort(b.Flow) || slices.ContainsFunc(r.Ports, func(p networkingv1.NetworkPolicyPort) bool {
			return p.Port != nil && *p.Protocol == b.Port.Protocol && (p.Port.Type == intstr.String) != numberGuessed
		})
	}
	for _, r := range s.world.Fleet.Filter().Policies.Rules(b.Direction) {
		selects, reaches := slices.Contains(b.refusing, r.Policy), r.CoversPeer(b.Peer)
		if b.Direction == policy.Ingress {
			selects = selects || r.Policy.Namespace == to.Namespace && mayMatch(r.Policy.Selector, to.Labels)
		} else {
			reaches = reaches || slices.ContainsFunc(r.Peers, func(p policy.RulePeer) bool { return p.Pods != nil && mayMatch(p.Pods, to.Labels) })
		}
		if selects && reaches && mayCover(r) {
			return fmt.Sprintf("The pods are ones that lbsim made up. NetworkPolicy %q may admit the real ones, "+
					"by a label or a port that they have.", r.Policy.Name),
				"add the workload to the files."
		}
	}
	return "", ""
}
