// Package podspec reads what a pod's specification says about where it may run,
// what it listens on, when it is ready and how it stops.
package podspec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// defaultToleration is what the DefaultTolerationSeconds admission plugin gives
// a pod for a node that is not ready or unreachable.
const defaultToleration = 300 * time.Second

// Mismatch says why a pod's nodeName, nodeSelector or required node affinity
// rules a node out, as the end of "2 nodes …". It is "" if none does.
func Mismatch(spec *corev1.PodSpec, node *corev1.Node) string {
	if spec.NodeName != "" && spec.NodeName != node.Name {
		return fmt.Sprintf("did not match nodeName %q", spec.NodeName)
	}
	if !hasLabels(node, spec.NodeSelector) {
		for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
			if got, ok := node.Labels[key]; !ok || got != spec.NodeSelector[key] {
				return fmt.Sprintf("did not match the nodeSelector %s=%s", key, spec.NodeSelector[key])
			}
		}
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return ""
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || slices.ContainsFunc(required.NodeSelectorTerms,
		func(t corev1.NodeSelectorTerm) bool { return meetsTerm(node, t) }) {
		return ""
	}
	return "did not match the required node affinity"
}

func hasLabels(node *corev1.Node, want map[string]string) bool {
	for key, value := range want {
		if got, ok := node.Labels[key]; !ok || got != value {
			return false
		}
	}
	return true
}

func meetsTerm(node *corev1.Node, term corev1.NodeSelectorTerm) bool {
	for _, r := range term.MatchExpressions {
		if value, present := node.Labels[r.Key]; !meets(r, value, present) {
			return false
		}
	}
	for _, r := range term.MatchFields {
		if !meets(r, node.Name, r.Key == "metadata.name") {
			return false
		}
	}
	// An empty term matches no node.
	return len(term.MatchExpressions)+len(term.MatchFields) > 0
}

func meets(r corev1.NodeSelectorRequirement, value string, present bool) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return present && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !present || !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return present
	case corev1.NodeSelectorOpDoesNotExist:
		return !present
	}
	if len(r.Values) != 1 {
		return false
	}
	got, errGot := strconv.ParseInt(value, 10, 64)
	limit, errLimit := strconv.ParseInt(r.Values[0], 10, 64)
	return errGot == nil && errLimit == nil &&
		(r.Operator == corev1.NodeSelectorOpGt && got > limit || r.Operator == corev1.NodeSelectorOpLt && got < limit)
}

// Repelled says which cordon or taint keeps a new pod off a node, as the end of
// "2 nodes …". It is "" if none does.
func Repelled(spec *corev1.PodSpec, node *corev1.Node) string {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && toleration(spec, cordon) == nil {
		return "had been cordoned"
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && toleration(spec, taint) == nil {
			return "had the untolerated taint " + taint.ToString()
		}
	}
	return ""
}

// EvictedAfter returns how long a pod may stay on a node with NoExecute taints.
// It reports false if the pod may stay for ever.
func EvictedAfter(spec *corev1.PodSpec, node *corev1.Node) (stay time.Duration, evicted bool) {
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		var limit time.Duration
		switch t := toleration(spec, taint); {
		case t != nil && t.TolerationSeconds == nil:
			continue
		case t != nil:
			limit = Seconds(*t.TolerationSeconds)
		case taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeNotReady:
			limit = defaultToleration
		}
		if !evicted || limit < stay {
			stay, evicted = limit, true
		}
	}
	return stay, evicted
}

func toleration(spec *corev1.PodSpec, taint corev1.Taint) *corev1.Toleration {
	for i, t := range spec.Tolerations {
		if (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value) {
			return &spec.Tolerations[i]
		}
	}
	return nil
}

// TolerateAsDaemon adds the tolerations that the DaemonSet controller gives its pods.
func TolerateAsDaemon(spec *corev1.PodSpec) {
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = append(spec.Tolerations,
			corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	}
	for _, key := range []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable} {
		spec.Tolerations = append(spec.Tolerations,
			corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
}

// Seconds converts a count from a manifest, held between zero and a year so that sums cannot overflow.
func Seconds[N int32 | int64](n N) time.Duration {
	const year = 365 * 24 * 60 * 60
	return time.Duration(min(max(n, 0), year)) * time.Second
}
