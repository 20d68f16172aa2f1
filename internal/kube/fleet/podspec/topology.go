package podspec

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A domain is the nodes that have one value of a label.
type domain struct{ key, value string }

// A Topology is where the other pods are, as the scheduler's InterPodAffinity and PodTopologySpread filters count them for a new one.
type Topology struct {
	pod      *corev1.Pod
	rules    Rules
	labelsOf NamespaceLabels

	// wanted holds the domains with a pod that meets all of the affinity terms.
	wanted map[domain]bool
	// shunned holds those that the pod's anti-affinity rules out, and barred those that another pod's does.
	shunned, barred map[domain]bool
	barredKeys      []string
	// counts holds, for each spread constraint, the pods in each domain that it takes into account.
	counts []map[string]int
	// least holds the lowest of each of those, once all nodes have been added.
	least []int
}

// NewTopology returns one with no nodes.
func NewTopology(pod *corev1.Pod, rules Rules, labelsOf NamespaceLabels) *Topology {
	t := &Topology{pod: pod, rules: rules, labelsOf: labelsOf}
	t.wanted, t.shunned, t.barred = map[domain]bool{}, map[domain]bool{}, map[domain]bool{}
	for range rules.Spread {
		t.counts = append(t.counts, map[string]int{})
	}
	return t
}

// AddNode comes before the node's pods. It returns the function that adds each of those.
func (t *Topology) AddNode(node *corev1.Node) (addPod func(*corev1.Pod, Rules)) {
	var counting []int
	for i, s := range t.rules.Spread {
		if t.spreadsOver(s, node) {
			t.counts[i][node.Labels[s.Key]] += 0
			counting = append(counting, i)
		}
	}
	mark := func(in map[domain]bool, term Term) {
		if value, labelled := node.Labels[term.Key]; labelled {
			in[domain{term.Key, value}] = true
		}
	}
	return func(other *corev1.Pod, its Rules) {
		if t.wants(other) {
			for _, term := range t.rules.Affinity {
				mark(t.wanted, term)
			}
		}
		for _, term := range t.rules.AntiAffinity {
			if term.Picks(other, t.labelsOf) {
				mark(t.shunned, term)
			}
		}
		for _, term := range its.AntiAffinity {
			if term.Picks(t.pod, t.labelsOf) {
				if mark(t.barred, term); !slices.Contains(t.barredKeys, term.Key) {
					t.barredKeys = append(t.barredKeys, term.Key)
				}
			}
		}
		// A terminating pod counts for affinity and anti-affinity until it has gone, and for spread no longer.
		for _, i := range counting {
			if s := t.rules.Spread[i]; other.DeletionTimestamp == nil && !s.pods.Empty() && s.Picks(other, t.labelsOf) {
				t.counts[i][node.Labels[s.Key]]++
			}
		}
	}
}

func (t *Topology) wants(other *corev1.Pod) bool {
	return !slices.ContainsFunc(t.rules.Affinity, func(term Term) bool { return !term.Picks(other, t.labelsOf) })
}

func (t *Topology) spreadsOver(s Spread, node *corev1.Node) bool {
	for _, each := range t.rules.Spread {
		if _, labelled := node.Labels[each.Key]; !labelled {
			return false
		}
	}
	return (!s.heedsAffinity || Mismatch(&t.pod.Spec, node) == "") && (!s.heedsTaints || Repelled(&t.pod.Spec, node) == "")
}

// Refuses says why the pod may not go to a node, as the end of "2 nodes …", or "". No node may be added after it.
func (t *Topology) Refuses(node *corev1.Node) string {
	in := func(domains map[domain]bool, key string) bool {
		value, labelled := node.Labels[key]
		return labelled && domains[domain{key, value}]
	}
	for _, term := range t.rules.Affinity {
		// The first of some pods that want each other may go to any node with the label.
		_, labelled := node.Labels[term.Key]
		if first := len(t.wanted) == 0 && t.wants(t.pod); !in(t.wanted, term.Key) && (!first || !labelled) {
			return "did not match the required pod affinity on " + term.Key
		}
	}
	for _, term := range t.rules.AntiAffinity {
		if in(t.shunned, term.Key) {
			return "did not match the required pod anti-affinity on " + term.Key
		}
	}
	for _, key := range t.barredKeys {
		if in(t.barred, key) {
			return "did not match another pod's required anti-affinity on " + key
		}
	}
	return t.skewed(node)
}

func (t *Topology) skewed(node *corev1.Node) string {
	for i, s := range t.rules.Spread {
		if len(t.least) == i {
			// With fewer domains than minDomains, the lowest count is taken to be zero.
			if t.least = append(t.least, 0); len(t.counts[i]) >= max(s.MinDomains, 1) {
				t.least[i] = slices.Min(slices.Collect(maps.Values(t.counts[i])))
			}
		}
		value, labelled := node.Labels[s.Key]
		if !labelled {
			return fmt.Sprintf("lacked the label %s of a topology spread constraint", s.Key)
		}
		after := t.counts[i][value]
		if s.Picks(t.pod, t.labelsOf) {
			after++
		}
		if after-t.least[i] > s.MaxSkew {
			return fmt.Sprintf("would exceed the maxSkew of %d in the topology spread over %s", s.MaxSkew, s.Key)
		}
	}
	return ""
}
