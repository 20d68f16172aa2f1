package fleet

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

// podsPerNode is what a /24 holds beside its network, gateway and broadcast addresses.
const podsPerNode = 253

// choose finds the next node, round-robin, that can take a pod, or says why none can.
// If only is not "", no other node is considered.
func (f *Fleet) choose(obj *corev1.Pod, only string, cursor *int) (*node, string) {
	if obj.Spec.NodeName != "" {
		only = obj.Spec.NodeName
	}
	topology := f.topologyFor(obj)
	refuses := func(n *node) string {
		if why := n.refuses(&obj.Spec); why != "" || topology == nil {
			return why
		}
		return topology.Refuses(n.obj)
	}
	if only != "" {
		n := f.nodeByName[only]
		if n == nil || n.deleted {
			return nil, fmt.Sprintf("there is no node %q", only)
		}
		if why := refuses(n); why != "" {
			return nil, fmt.Sprintf("%s %s", only, why)
		}
		return n, ""
	}
	refusals := map[string]int{}
	for i := range f.nodes {
		at := (*cursor + i) % len(f.nodes)
		if n := f.nodes[at]; !n.deleted {
			why := refuses(n)
			if why == "" {
				*cursor = at + 1
				return n, ""
			}
			refusals[why]++
		}
	}
	if len(refusals) == 0 {
		return nil, "the cluster has no nodes"
	}
	var reasons []string
	for _, why := range slices.Sorted(maps.Keys(refusals)) {
		reasons = append(reasons, count(refusals[why], "node")+" "+why)
	}
	return nil, strings.Join(reasons, ", ")
}

// topologyFor returns nil if no other pod's place bears on a pod's. One with a nodeName bypasses the scheduler.
func (f *Fleet) topologyFor(obj *corev1.Pod) *podspec.Topology {
	rules := podspec.RulesOf(obj)
	if obj.Spec.NodeName != "" || rules.Empty() && len(f.repelling) == 0 {
		return nil
	}
	namespaces := map[string]labels.Set{}
	topology := podspec.NewTopology(obj, rules, func(name string) labels.Set {
		if namespaces[name] == nil {
			namespaces[name] = labels.Set{corev1.LabelMetadataName: name}
			if ns, err := f.config.Client.CoreV1().Namespaces().Get(f.ctx, name, metav1.GetOptions{}); err == nil {
				maps.Copy(namespaces[name], ns.Labels)
			}
		}
		return namespaces[name]
	})
	for _, n := range f.nodes {
		if !n.deleted {
			addPod := topology.AddNode(n.obj)
			for _, p := range n.pods {
				addPod(p.obj, p.rules)
			}
		}
	}
	return topology
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// refuses says why the node cannot take a pod, or "".
func (n *node) refuses(spec *corev1.PodSpec) string {
	if why := podspec.Mismatch(spec, n.obj); why != "" {
		return why
	}
	// A pod with a nodeName bypasses the scheduler, which is what heeds cordons and NoSchedule.
	if spec.NodeName == "" {
		if why := podspec.Repelled(spec, n.obj); why != "" {
			return why
		}
	} else if n.lost {
		return "had failed"
	} else if stay, evicted := podspec.EvictedAfter(spec, n.obj); evicted && stay == 0 {
		return "had an untolerated NoExecute taint"
	}
	if len(n.pods) >= podsPerNode {
		return "had no pod address left"
	}
	for _, want := range podspec.HostPorts(spec) {
		for _, p := range n.pods {
			if slices.ContainsFunc(podspec.HostPorts(&p.obj.Spec), func(taken podspec.HostPort) bool { return taken.Port == want.Port }) {
				return fmt.Sprintf("had the host port %v in use", want.Port)
			}
		}
	}
	return ""
}

// schedule places a pod that has no node yet, if any will take it.
func (f *Fleet) schedule(p *pod) error {
	only, cursor := "", &f.bareCursor
	if p.owner != nil {
		cursor = &p.owner.cursor
		if p.owner.kind == daemonSet {
			only = p.slot
		}
	}
	n, why := f.choose(p.obj, only, cursor)
	if n == nil {
		f.unplaced[p] = true
		p.why = "it cannot be scheduled: " + why
		return f.setConditions(p, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: why,
		})
	}
	if p.obj.Spec.NodeName == "" {
		pods := f.config.Client.CoreV1().Pods(p.obj.Namespace)
		err := pods.Bind(f.ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: p.obj.Name, Namespace: p.obj.Namespace, UID: p.obj.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: n.name},
		}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		bound := *p.obj
		bound.Spec.NodeName = n.name
		p.obj, f.wrote = &bound, true
	}
	f.place(p, n)
	return nil
}

func (f *Fleet) place(p *pod, n *node) {
	delete(f.unplaced, p)
	p.node, n.pods = n, append(n.pods, p)
	if len(p.rules.AntiAffinity) > 0 {
		f.repelling[p] = true
	}
	f.retryConstrained()
	f.event(p.name, "is scheduled on "+n.name)
}

// retryConstrained is for when a pod has come or begun to go, which may be what another's affinity or spread waits for.
func (f *Fleet) retryConstrained() {
	for p := range f.unplaced {
		if len(p.rules.Affinity)+len(p.rules.Spread) > 0 {
			f.stalePods.add(p)
		}
	}
}

// retryUnplaced is for when a node may have gained room.
func (f *Fleet) retryUnplaced() {
	for p := range f.unplaced {
		f.stalePods.add(p)
	}
}

// freeAddress goes round the node's range as the host-local IPAM plugin does,
// so an address is not reused while balancers may still hold it.
func (n *node) freeAddress() netip.Addr {
	for bytes := n.podRange.Addr().As4(); ; {
		n.lastPod = (n.lastPod-1)%podsPerNode + 2
		bytes[3] = n.lastPod
		if addr := netip.AddrFrom4(bytes); !slices.ContainsFunc(n.pods, func(p *pod) bool { return p.address == addr }) {
			return addr
		}
	}
}
