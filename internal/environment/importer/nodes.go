package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
)

// findCloud goes by the scheme of the provider IDs, which is the cloud's name.
func (im *Import) findCloud() error {
	name := im.Cloud
	said := func(other, by string) error {
		if name = cmp.Or(name, other); name != other {
			return fmt.Errorf("%s is on %s, and the rest on %s: import one cluster at a time", by, other, name)
		}
		return nil
	}
	for _, node := range im.nodes {
		scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://")
		if _, known := load.Named(scheme, im.Clouds); known {
			if err := said(scheme, fmt.Sprintf("node %q", node.Name)); err != nil {
				return err
			}
		}
	}
	if im.account.given {
		if err := said("aws", "the network"); err != nil {
			return err
		}
	}
	e, found := load.Named(name, im.Clouds)
	if !found {
		return errors.New("no Node has the provider ID of a cloud that lbsim knows: say which with --cloud")
	}
	im.cloud, im.spec = e.Cloud, environment.Spec{Cloud: name}
	for _, mark := range presetMarks {
		if _, offered := im.cloud.Environment.Preset(mark.preset); offered && slices.ContainsFunc(im.nodes, mark.on) {
			im.spec = environment.Spec{Preset: mark.preset}
			break
		}
	}
	return nil
}

func labelled(key string) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool { return labels.Set(n.Labels).Has(key) }
}

// presetMarks tell a managed cluster by its nodes. The first that fits counts.
var presetMarks = []struct {
	preset string
	on     func(*corev1.Node) bool
}{
	{"eks-auto", func(n *corev1.Node) bool { return n.Labels["eks.amazonaws.com/compute-type"] == "auto" }},
	{"eks", func(n *corev1.Node) bool { return strings.Contains(n.Status.NodeInfo.KubeletVersion, "-eks-") }},
	{"gke-autopilot", func(n *corev1.Node) bool { return strings.HasPrefix(n.Name, "gk3-") }},
	{"gke", labelled("cloud.google.com/gke-nodepool")},
	{"aks", labelled("kubernetes.azure.com/cluster")},
	{"lke", labelled("lke.linode.com/pool-id")},
}

func (im *Import) readNodes() {
	own := im.cloud.Environment
	for _, node := range im.nodes {
		// No kubelet is newer than the API server, whose version is the one that counts.
		var v environment.Version
		if v.UnmarshalText([]byte(node.Status.NodeInfo.KubeletVersion)) == nil && v.Patch != nil &&
			(im.spec.Kubernetes.Minor == 0 || im.spec.Kubernetes.Below(v.Minor, *v.Patch)) {
			im.spec.Kubernetes = v
		}
		if region := node.Labels[corev1.LabelTopologyRegion]; len(own.Zones(region)) > 0 {
			im.spec.Region = region
		}
		im.spec.Region = cmp.Or(im.spec.Region, own.RegionOf(node.Labels[corev1.LabelTopologyZone]))
	}
	byPool := map[string][]*corev1.Node{}
	for _, node := range im.nodes {
		name := ""
		for _, key := range append(slices.Clone(own.PoolLabels), "karpenter.sh/nodepool", "alpha.eksctl.io/nodegroup-name",
			"kops.k8s.io/instancegroup") {
			name = cmp.Or(name, node.Labels[key])
		}
		name = cmp.Or(name, "default")
		byPool[name] = append(byPool[name], node)
	}
	for _, name := range slices.Sorted(maps.Keys(byPool)) {
		im.addPools(name, byPool[name])
	}
}

// addPools makes a pool for each kind of node in a real one, since pods may select any of their labels.
func (im *Import) addPools(name string, nodes []*corev1.Node) {
	values := map[string]map[string]bool{}
	for _, node := range nodes {
		for key, value := range node.Labels {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][value] = true
		}
	}
	zones := im.cloud.Environment.Zones(im.spec.Region)
	var pools []environment.NodePool
	for _, node := range nodes {
		like := environment.NodePool{Name: name, Count: new(0), Labels: maps.Clone(node.Labels), Taints: lastingTaints(node)}
		maps.DeleteFunc(like.Labels, func(key, value string) bool {
			placed := strings.HasPrefix(key, "topology.") || strings.HasPrefix(key, "failure-domain.")
			return placed || key == corev1.LabelHostname || value == node.Name || len(nodes) > 3 && len(values[key]) == len(nodes)
		})
		i := slices.IndexFunc(pools, func(p environment.NodePool) bool {
			return maps.Equal(p.Labels, like.Labels) && slices.Equal(p.Taints, like.Taints)
		})
		if i < 0 {
			if i = len(pools); i > 0 {
				like.Name = fmt.Sprintf("%.55s.%d", name, i+1)
			}
			pools = append(pools, like)
		}
		*pools[i].Count++
		if zone := node.Labels[corev1.LabelTopologyZone]; slices.Contains(zones, zone) {
			pools[i].Zones = append(pools[i].Zones, zone)
		} else if len(zones) > 0 {
			pools[i].Zones = append(pools[i].Zones, zones[0])
			im.note("Nodes that are in no zone that lbsim knows are put in %s.", zones[0])
		}
	}
	for _, pool := range pools {
		pool.Zones = inTurn(pool.Zones)
		im.spec.NodePools = append(im.spec.NodePools, pool)
	}
}

// inTurn returns the zones once each if taking them in turn puts as many nodes in each, and otherwise one for each node.
func inTurn(ofNodes []string) []string {
	slices.Sort(ofNodes)
	counts := map[string]int{}
	for _, zone := range ofNodes {
		counts[zone]++
	}
	zones := slices.Compact(slices.Clone(ofNodes))
	slices.SortStableFunc(zones, func(a, b string) int { return counts[b] - counts[a] })
	if len(zones) > 0 && counts[zones[0]]-counts[zones[len(zones)-1]] > 1 {
		return ofNodes
	}
	return zones
}

// lastingTaints leaves out those that a controller puts on one node for a while.
func lastingTaints(node *corev1.Node) (taints []environment.Taint) {
	passing := []string{"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "ToBeDeleted", "DeletionCandidate"}
	for _, t := range node.Spec.Taints {
		if !slices.ContainsFunc(passing, func(prefix string) bool { return strings.HasPrefix(t.Key, prefix) }) {
			taints = append(taints, environment.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
		}
	}
	return taints
}

// readPodRange states the range only where it lies apart from the network, and has room for the nodes.
func (im *Import) readPodRange() {
	var ranges []netip.Prefix
	for _, node := range im.nodes {
		if p, err := netip.ParsePrefix(node.Spec.PodCIDR); err == nil && p.Addr().Is4() {
			ranges = append(ranges, p)
		}
	}
	if len(ranges) == 0 {
		return
	}
	pods, network := environment.Covering(16, ranges...), im.cloud.Environment.Filled(im.spec).Network
	if pods.Bits() >= 8 && environment.RoomForNodes(pods) >= len(im.nodes) && !slices.ContainsFunc(network.Ranges(), pods.Overlaps) {
		im.spec.Network.Pods = pods
	}
}

func (im *Import) nodeAddresses() (addresses []netip.Addr) {
	for _, node := range im.nodes {
		for _, a := range node.Status.Addresses {
			if address, err := netip.ParseAddr(a.Address); err == nil && a.Type == corev1.NodeInternalIP && address.Is4() {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
