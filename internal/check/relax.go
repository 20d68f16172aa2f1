package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// relaxRules takes from each workload the rules about other pods that only the made-up cluster keeps it from meeting.
func (s *session) relaxRules() error {
	nodes, err := s.world.Nodes()
	all, ruled := s.tenants(), map[*unstructured.Unstructured]tenant{}
	for _, t := range all {
		if !t.rules.Empty() {
			ruled[t.Unstructured] = t
		}
	}
	for _, objects := range [][]manifest.Object{s.before, s.objects} {
		for i, o := range objects {
			if t, ok := ruled[o.Unstructured]; ok {
				objects[i] = s.relax(t, all, nodes)
			}
		}
	}
	return err
}

func (s *session) relax(t tenant, all []tenant, nodes []corev1.Node) manifest.Object {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	o := t.Object
	o.Unstructured = o.DeepCopy()
	// Each list is read backwards, so that to leave one rule out moves none that is still to come.
	leaveOut := func(rule, key, why string, index int, list ...string) {
		if why == "" {
			return
		}
		field := input.PodField(o, append([]string{"spec"}, list...)...)
		rules, _, _ := unstructured.NestedSlice(o.Object, field...)
		_ = unstructured.SetNestedSlice(o.Object, slices.Delete(rules, index, index+1), field...) // it has just been read from there
		s.noteAlike(o, fmt.Sprintf("The %s of %s on %s is taken to be met: %s.", rule, them, key, why),
			"check that your cluster can meet it.", field...)
	}
	for i, term := range slices.Backward(t.rules.Affinity) {
		why := s.tooFewDomains(t, term.Key, 1, nodes)
		if !slices.ContainsFunc(all, func(other tenant) bool { return term.Picks(other.pod, s.in.NamespaceLabels) }) {
			why = "the check runs none of the pods that it names"
		}
		leaveOut("required pod affinity", term.Key, why, i, "affinity", "podAffinity", required)
	}
	for i, term := range slices.Backward(t.rules.AntiAffinity) {
		why := s.tooFewDomains(t, term.Key, s.domainsFor(t, term.Key, all), nodes)
		leaveOut("required pod anti-affinity", term.Key, why, i, "affinity", "podAntiAffinity", required)
	}
	for _, spread := range slices.Backward(t.rules.Spread) {
		need := spread.MinDomains
		if s.Drain && spread.Key == corev1.LabelHostname && !t.onEveryNode() {
			need = max(need, t.peak+1)
		}
		leaveOut("topology spread", spread.Key, s.tooFewDomains(t, spread.Key, need, nodes), spread.Index, "topologySpreadConstraints")
	}
	return o
}

// tooFewDomains says why the simulated nodes are no fair test of a rule that needs some values of a label, or "".
func (s *session) tooFewDomains(t tenant, key string, need int, nodes []corev1.Node) string {
	values := map[string]bool{}
	for i := range nodes {
		if value, labelled := nodes[i].Labels[key]; labelled && podspec.Mismatch(&t.pod.Spec, &nodes[i]) == "" {
			values[value] = true
		}
	}
	// The user's word covers the nodes, and their zones where the cloud has any.
	stated := (s.NodesGiven || len(s.in.Nodes) > 0) && (key == corev1.LabelHostname || key == corev1.LabelTopologyZone)
	switch {
	case len(s.Environment.NodePools) > 0 && (key != corev1.LabelTopologyZone || len(values) > 0):
	case len(values) == 0:
		return "the simulated nodes lack that label"
	case need >= world.MaxNodes && len(s.in.Nodes) == 0:
		return "it takes separate pools of nodes, and the simulated cluster has one"
	case len(values) < need && !stated:
		return fmt.Sprintf("the simulated nodes have too few values of that label (%d)", len(values))
	}
	return ""
}
