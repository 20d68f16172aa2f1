package policy

import (
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/labelindex"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// A Plugin is how a network plugin departs from a filter in iptables' FORWARD chain, which
// sees a flow after kube-proxy has chosen its endpoint and before the node masquerades it.
// The zero value enforces nothing.
type Plugin struct {
	// Title is what sentences call it.
	Title string
	// TrustsMasqueraded filters on the pod's interface, where what the pod's node has masqueraded passes for the node's own.
	TrustsMasqueraded bool
	// TrustsForwarded lets in whatever came by a load balancer or a node port under the Cluster policy.
	TrustsForwarded bool
	// OpenToOwnNode lets every pod call its own node.
	OpenToOwnNode bool
	// SkipsOwnerless filters no pod that lacks a workload.
	SkipsOwnerless bool
	// PodsInSubnets gives pods addresses from the subnets of their nodes.
	PodsInSubnets bool
	// ByIdentity keeps every ipBlock from matching a pod or a node.
	ByIdentity bool
	// ReplacesKubeProxy serves Services itself, at the socket for callers in the cluster.
	ReplacesKubeProxy bool
}

// PluginNamed returns the one that an Environment names.
func PluginNamed(name environment.Plugin) Plugin {
	switch name {
	case environment.Calico:
		// Calico's "About Kubernetes Services".
		return Plugin{Title: "Calico"}
	case environment.VPCCNI:
		// The EKS guide's "Limit Pod traffic with Kubernetes network policies", and aws-network-policy-agent's fw_rule_processor.go.
		return Plugin{Title: "the VPC CNI", TrustsMasqueraded: true, OpenToOwnNode: true, SkipsOwnerless: true, PodsInSubnets: true}
	case environment.AzureNPM:
		// AKS's "Migrate from Network Policy Manager (NPM) to Cilium Network Policy".
		return Plugin{Title: "Azure NPM", TrustsForwarded: true, OpenToOwnNode: true}
	case environment.Cilium:
		// The same page, and Cilium's "Kubernetes Without kube-proxy".
		return Plugin{Title: "Cilium", ByIdentity: true, ReplacesKubeProxy: true}
	}
	return Plugin{}
}

// Enforces is false for no plugin.
func (p Plugin) Enforces() bool { return p.Title != "" }

// An End is what has an address in a cluster. It is zero for anything outside.
type End struct {
	// Pod is nil for a node. Node is the address of the node, or of the pod's.
	Pod       *corev1.Pod
	Node      netip.Addr
	Ownerless bool
}

// A Filter is a plugin with the policies and the namespaces of one moment. It never changes.
type Filter struct {
	Plugin     Plugin
	Policies   Set
	Namespaces map[string]labels.Set
	// At says what has an address now.
	At func(netip.Addr) End

	index sync.Once
	// byLabel and others hold positions in Policies: of those that require a label of their pods, and of the rest.
	byLabel labelindex.Selectors[int]
	others  []int
}

// For returns the policies that may select a pod, in order.
func (f *Filter) For(pod *corev1.Pod) (near Set) {
	f.index.Do(func() {
		for i, p := range f.Policies {
			if f.byLabel.Set(i, p.Namespace, p.Spec.PodSelector.MatchLabels); len(p.Spec.PodSelector.MatchLabels) == 0 {
				f.others = append(f.others, i)
			}
		}
	})
	positions := slices.AppendSeq(slices.Clone(f.others), f.byLabel.Candidates(pod.Namespace, pod.Labels))
	slices.Sort(positions)
	for _, i := range positions {
		near = append(near, f.Policies[i])
	}
	return near
}

// Judge is a [sim.PodFilter].
func (f *Filter) Judge(c sim.Crossing) (refusedBy string) {
	flow, plugin := f.Flow(c), f.Plugin
	own := c.Dst.Addr()
	if c.Egress {
		own = c.Src.Addr()
	}
	switch {
	case flow.Pod == nil, plugin.SkipsOwnerless && f.At(own).Ownerless:
	// A pod can shut out neither itself nor its node (Kubernetes, "Network Policies").
	case c.Src.Addr() == c.Dst.Addr(), c.OwnNode && (!c.Egress || plugin.OpenToOwnNode):
	case !c.Egress && (c.Masqueraded && plugin.TrustsMasqueraded || c.Forwarded && plugin.TrustsForwarded):
	default:
		if refusing := f.For(flow.Pod).Refusing(flow); len(refusing) > 0 {
			return prose.List(refusing.Names())
		}
	}
	return ""
}

// Flow returns a crossing as the plugin shows it to the policies. Its Pod is nil if no pod has the address.
func (f *Filter) Flow(c sim.Crossing) Flow {
	flow := Flow{Port: podspec.Port{Protocol: corev1.Protocol(c.Protocol.String()), Number: c.Dst.Port()}}
	own, other := c.Dst.Addr(), c.Src.Addr()
	if c.Egress {
		flow.Direction, own, other = Egress, other, own
	}
	end := f.At(other)
	flow.Pod, flow.Peer = f.At(own).Pod, Peer{Addresses: []netip.Addr{other}, Pod: end.Pod}
	if end.Pod != nil {
		flow.Peer.Namespace = f.Namespaces[end.Pod.Namespace]
	}
	switch {
	case f.Plugin.ByIdentity && end.Node.IsValid():
		// What a node forwards for a client is the world's (cilium/cilium issues 25650 and 23603).
		flow.Peer.Addresses, flow.Peer.World = nil, c.Forwarded && end.Pod == nil
	case f.Plugin.PodsInSubnets && end.Pod != nil:
		// lbsim's pods have a range of their own, so the node's address stands for one in its subnet.
		flow.Peer.Addresses = append(flow.Peer.Addresses, end.Node)
	}
	return flow
}
