package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// A demand is the labels that one object asks of its nodes.
type demand struct {
	by manifest.Object
	// labels holds absent for one that they must not have.
	labels labels.Set
}

// absent is no label's value.
const absent = "!"

// demandOf reads a workload's selector and its first required term. Of several values it takes one that others ask for.
func demandOf(o manifest.Object, others []demand) demand {
	spec := input.Template(o).Spec
	d := demand{o, labels.Merge(spec.NodeSelector, nil)}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; len(terms) == 1 {
			for _, e := range terms[0].MatchExpressions {
				asked := slices.ContainsFunc(others, func(other demand) bool { return slices.Contains(e.Values, other.labels[e.Key]) })
				switch {
				case e.Operator == corev1.NodeSelectorOpIn && !asked && len(e.Values) > 0:
					d.labels[e.Key] = e.Values[0]
				case e.Operator == corev1.NodeSelectorOpNotIn && asked, e.Operator == corev1.NodeSelectorOpDoesNotExist:
					d.labels[e.Key] = absent
				}
			}
		}
	}
	maps.DeleteFunc(d.labels, func(key, _ string) bool { return slices.Contains(environment.OwnLabels(), key) })
	return d
}

// poolsFor returns sets of labels such that one meets each demand, and the object that first needed a second.
// Only labels that are wanted with different values tell them apart, and each set meets all the demands that it can.
func poolsFor(demands []demand) (pools []labels.Set, second manifest.Object) {
	first, conflicting := labels.Set{}, map[string]bool{}
	for _, d := range demands {
		for key, value := range d.labels {
			conflicting[key] = conflicting[key] || first.Has(key) && first[key] != value
			first[key] = value
		}
	}
	for _, d := range demands {
		own := maps.Clone(d.labels)
		maps.DeleteFunc(own, func(key, _ string) bool { return !conflicting[key] })
		met := len(own) == 0
		for i, pool := range pools {
			if !labels.Conflicts(pool, own) {
				pools[i], met = labels.Merge(pool, own), true
			}
		}
		if !met {
			if pools = append(pools, own); len(pools) == 2 {
				second = d.by
			}
		}
	}
	return pools, second
}

// labelNodes gives every node the labels that load balancers ask for. Where demands conflict, the nodes are in pools.
func (s *session) labelNodes(byBalancers []demand) error {
	if s.nodesStated() {
		return nil
	}
	everywhere, demands := labels.Set{}, slices.Clone(byBalancers)
	for _, t := range s.tenants() {
		demands = append(demands, demandOf(t.Object, demands))
	}
	pools, second := poolsFor(demands)
	for _, d := range byBalancers {
		for _, key := range slices.Sorted(maps.Keys(d.labels)) {
			if !slices.ContainsFunc(pools, func(pool labels.Set) bool { return pool.Has(key) }) {
				everywhere[key] = d.labels[key]
				s.notes = append(s.notes, input.Assumed(d.by, fmt.Sprintf("Every node has the label %s=%s.", key, d.labels[key]), checkFirst))
			}
		}
	}
	size := s.outcome.Nodes
	if len(pools) > 1 {
		if s.NodesGiven || size*len(pools) > mostAssumedNodes {
			size = max(size/len(pools), min(s.setup.Zones, mostAssumedNodes/len(pools)), 1)
		}
		if s.NodesGiven {
			size = max(s.Nodes/len(pools), 1)
		}
		for ; !s.NodesGiven && s.outcome.Nodes < min(size*len(pools), mostAssumedNodes); s.outcome.Nodes++ {
			if err := s.do(given("I add a node without waiting")); err != nil {
				return err
			}
		}
		s.notes = append(s.notes, input.Assumed(second,
			fmt.Sprintf("The nodes are in %d pools, since none can have two values of one label: %s.",
				len(pools), prose.List(describePools(pools))), "state your node pools in an Environment."))
	}
	var lines []step
	for i, node := range s.world.Fleet.Nodes() {
		var patch nodePatch
		if patch.Metadata.Labels = everywhere; len(pools) > 1 {
			patch.Metadata.Labels = labels.Merge(everywhere, pools[i/size%len(pools)])
			maps.DeleteFunc(patch.Metadata.Labels, func(_, value string) bool { return value == absent })
		}
		if len(patch.Metadata.Labels) > 0 {
			lines = append(lines, patch.steps(node.Name)...)
		}
	}
	return s.do(lines...)
}

func describePools(pools []labels.Set) (names []string) {
	for _, pool := range pools {
		var parts []string
		for _, key := range slices.Sorted(maps.Keys(pool)) {
			if parts = append(parts, key+"="+pool[key]); pool[key] == absent {
				parts[len(parts)-1] = "no " + key
			}
		}
		names = append(names, strings.Join(parts, " with "))
	}
	return names
}
