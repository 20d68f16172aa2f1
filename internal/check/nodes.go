package check

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

// snapshotSetup gives a snapshot's zones those of the simulated region, in order of appearance, unless the Environment names them all.
func snapshotSetup(nodes []*corev1.Node, stated []string, maxZones int) world.Setup {
	setup := world.Setup{Nodes: len(nodes)}
	var zones []string
	if !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return !slices.Contains(stated, n.Labels[corev1.LabelTopologyZone]) }) {
		zones = stated
	}
	for _, node := range nodes {
		name := node.Labels[corev1.LabelTopologyZone]
		if !slices.Contains(zones, name) {
			zones = append(zones, name)
		}
		zone := slices.Index(zones, name) % maxZones
		setup.Named, setup.Zones = append(setup.Named, world.NamedNode{Name: node.Name, Zone: zone}), max(setup.Zones, zone+1)
	}
	return setup
}

func nodeTable(nodes []world.NamedNode) [][]string {
	rows := [][]string{{"name", "zone"}}
	for _, node := range nodes {
		rows = append(rows, []string{node.Name, strconv.Itoa(node.Zone + 1)})
	}
	return rows
}

// A nodePatch is a JSON merge patch of a Node.
type nodePatch struct {
	Metadata struct {
		Labels map[string]string `json:"labels,omitempty"`
	} `json:"metadata,omitzero"`
	Spec corev1.NodeSpec `json:"spec,omitzero"`
}

// steps returns none for an empty patch. Nothing settles between nodes.
func (p nodePatch) steps(node string) []step {
	text, _ := yaml.Marshal(p) // it is plain data
	if string(text) == "{}\n" {
		return nil
	}
	line := given("I patch node %q without waiting with:", node)
	line.doc = string(text)
	return []step{line}
}

// snapshotSteps give the nodes and pods the state that they were dumped in.
func (s *session) snapshotSteps() (lines []step) {
	notReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	}
	for _, node := range s.in.Nodes {
		patch := nodePatch{Spec: corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable}}
		patch.Metadata.Labels = maps.Clone(node.Labels)
		maps.DeleteFunc(patch.Metadata.Labels, func(key, _ string) bool {
			return strings.HasPrefix(key, "topology.") || strings.HasPrefix(key, "failure-domain.")
		})
		if len(patch.Metadata.Labels) == 0 {
			patch.Metadata.Labels = nil
		}
		// Pods stay where the snapshot has them.
		for _, taint := range node.Spec.Taints {
			if taint.Effect != corev1.TaintEffectNoExecute {
				patch.Spec.Taints = append(patch.Spec.Taints, taint)
			}
		}
		lines = append(lines, patch.steps(node.Name)...)
		if node.Spec.ProviderID == "" {
			lines = append(lines, given("%q has no provider ID without waiting", node.Name))
		}
		if slices.ContainsFunc(node.Status.Conditions, notReady) {
			lines = append(lines, given("%q is not Ready without waiting", node.Name))
		}
	}
	if len(s.in.Unready) == 0 {
		return lines
	}
	hasPods := map[string]bool{}
	for _, t := range s.tenants() {
		hasPods[t.pod.Namespace+"/"+t.GetName()] = true
	}
	for _, name := range s.in.Unready {
		// A step about pods that never come would fail the scenario.
		if hasPods[name] {
			lines = append(lines, given("pods %q fail their readiness check without waiting", name))
		}
	}
	return lines
}

// fit takes from each workload the demands that no node meets, which is to assume that every node does.
func (s *session) fit(objects []manifest.Object, nodes []corev1.Node) []manifest.Object {
	objects = slices.Clone(objects)
	placeable := func(spec corev1.PodSpec) bool {
		return slices.ContainsFunc(nodes, func(n corev1.Node) bool { return podspec.Mismatch(&spec, &n) == "" })
	}
	for i, o := range objects {
		if !input.IsWorkload(o) || s.nodesStated() {
			continue
		}
		want := input.Template(o).Spec
		if placeable(want) {
			continue
		}
		o.Unstructured = o.DeepCopy()
		objects[i] = o
		var unmet []string
		waive := func(what string, field ...string) {
			unstructured.RemoveNestedField(o.Object, input.PodField(o, append([]string{"spec"}, field...)...)...)
			unmet = append(unmet, what)
		}
		kept := corev1.PodSpec{NodeName: want.NodeName, NodeSelector: map[string]string{}}
		if !placeable(kept) {
			kept.NodeName = ""
			waive("the name in nodeName", "nodeName")
		}
		for _, key := range slices.Sorted(maps.Keys(want.NodeSelector)) {
			if kept.NodeSelector[key] = want.NodeSelector[key]; !placeable(kept) {
				delete(kept.NodeSelector, key)
				waive(fmt.Sprintf("the label %s=%s", key, want.NodeSelector[key]), "nodeSelector", key)
			}
		}
		if kept.Affinity = want.Affinity; !placeable(kept) {
			waive("the labels that the node affinity requires", "affinity", "nodeAffinity")
		}
		s.noteAlike(o, "For "+them+", every node has "+prose.List(unmet)+".",
			"state your node pools in an Environment, or use --snapshot.", input.PodField(o, "spec", "nodeSelector")...)
	}
	return objects
}
