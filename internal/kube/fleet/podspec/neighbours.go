package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Rules are what a pod requires of the places of other pods. Preferences are left out.
type Rules struct {
	// Affinity and AntiAffinity are in the order of the specification.
	Affinity, AntiAffinity []Term
	Spread                 []Spread
}

// Empty reports whether there are none.
func (r Rules) Empty() bool { return len(r.Affinity)+len(r.AntiAffinity)+len(r.Spread) == 0 }

// A Term picks some pods, and names the node label whose values are the domains that it counts them in.
type Term struct {
	Key        string
	pods       labels.Selector
	namespaces []string
	// namespaceSelector is nil if there is none.
	namespaceSelector labels.Selector
}

// A Spread is a topology spread constraint with DoNotSchedule.
type Spread struct {
	Term
	// Index is its place in topologySpreadConstraints.
	Index                      int
	MaxSkew, MinDomains        int
	heedsAffinity, heedsTaints bool
}

// NamespaceLabels returns the labels of a Namespace.
type NamespaceLabels func(name string) labels.Set

// Picks reports whether the term is about a pod.
func (t Term) Picks(pod *corev1.Pod, labelsOf NamespaceLabels) bool {
	return t.pods.Matches(labels.Set(pod.Labels)) && (slices.Contains(t.namespaces, pod.Namespace) ||
		t.namespaceSelector != nil && (t.namespaceSelector.Empty() || t.namespaceSelector.Matches(labelsOf(pod.Namespace))))
}

// RulesOf reads a pod's rules, as "Assigning Pods to Nodes" and "Pod Topology Spread Constraints" define them.
func RulesOf(pod *corev1.Pod) (r Rules) {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		r.Affinity = termsOf(pod, a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		r.AntiAffinity = termsOf(pod, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for i, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		s := Spread{
			Term:  Term{Key: c.TopologyKey, namespaces: []string{pod.Namespace}},
			Index: i, MaxSkew: int(c.MaxSkew), MinDomains: 1,
			heedsAffinity: c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor,
			heedsTaints:   c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
		}
		s.pods = withOwnLabels(selectorOf(c.LabelSelector), pod, c.MatchLabelKeys, selection.In)
		if c.MinDomains != nil {
			s.MinDomains = int(*c.MinDomains)
		}
		r.Spread = append(r.Spread, s)
	}
	return r
}

func termsOf(pod *corev1.Pod, written []corev1.PodAffinityTerm) (terms []Term) {
	for _, w := range written {
		t := Term{Key: w.TopologyKey, namespaces: w.Namespaces}
		t.pods = withOwnLabels(selectorOf(w.LabelSelector), pod, w.MatchLabelKeys, selection.In)
		t.pods = withOwnLabels(t.pods, pod, w.MismatchLabelKeys, selection.NotIn)
		if w.NamespaceSelector != nil {
			t.namespaceSelector = selectorOf(w.NamespaceSelector)
		} else if len(w.Namespaces) == 0 {
			t.namespaces = []string{pod.Namespace}
		}
		terms = append(terms, t)
	}
	return terms
}

// selectorOf takes a malformed selector, like an absent one, to match nothing.
func selectorOf(written *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// withOwnLabels narrows a selector by the pod's own values of some keys. A key that it lacks is ignored.
func withOwnLabels(selector labels.Selector, pod *corev1.Pod, keys []string, operator selection.Operator) labels.Selector {
	for _, key := range keys {
		value, has := pod.Labels[key]
		if r, err := labels.NewRequirement(key, operator, []string{value}); has && err == nil {
			selector = selector.Add(*r)
		}
	}
	return selector
}
