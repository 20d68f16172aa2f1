package policy

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Scope is the part of a policy's spec that says what it applies to. The kinds name it in different ways.
type Scope struct {
	// EndpointSelector is Cilium's, PodSelector AWS's, and Selector Calico's expression.
	EndpointSelector *metav1.LabelSelector `json:"endpointSelector,omitempty"`
	PodSelector      *metav1.LabelSelector `json:"podSelector,omitempty"`
	Selector         string                `json:"selector,omitempty"`
	// Types are Calico's directions, and PolicyTypes those of the kinds that follow NetworkPolicy.
	Types       []string `json:"types,omitempty"`
	PolicyTypes []string `json:"policyTypes,omitempty"`
}

// ScopeOf returns a policy's scope. A policy with rules only for egress gets the type Egress.
func ScopeOf(u *unstructured.Unstructured) (scope Scope) {
	spec, _ := u.Object["spec"].(map[string]any)
	if selector, isIstios := spec["selector"].(map[string]any); isIstios {
		spec = map[string]any{"podSelector": selector}
	}
	if _, several := u.Object["specs"]; several || runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &scope) != nil {
		return Scope{}
	}
	has := func(fields ...string) bool {
		return slices.ContainsFunc(fields, func(f string) bool { return spec[f] != nil })
	}
	// A NetworkPolicy with no policyTypes isolates for ingress whatever its rules (Kubernetes, "Network Policies").
	if scope.Types == nil && scope.PodSelector == nil && has("egress", "egressDeny") && !has("ingress", "ingressDeny", "enableDefaultDeny") {
		scope.Types = []string{"Egress"}
	}
	return scope
}

// MayGuard is false only if a policy plainly leaves a pod's inbound traffic alone.
func MayGuard(u *unstructured.Unstructured, pod *corev1.Pod) bool {
	scope := ScopeOf(u)
	directions := slices.Concat(scope.Types, scope.PolicyTypes)
	return (len(directions) == 0 || slices.Contains(directions, "Ingress")) && MaySelect(u, pod)
}

// MaySelect is false only if a policy plainly is not for a pod.
func MaySelect(u *unstructured.Unstructured, pod *corev1.Pod) bool {
	scope := ScopeOf(u)
	return (u.GetNamespace() == "" || u.GetNamespace() == pod.Namespace) &&
		maySelect(scope.EndpointSelector, pod) && maySelect(scope.PodSelector, pod) && maySelect(parseEqualities(scope.Selector), pod)
}

// MayAdmit is false only if a policy plainly lets through no packet that a NetworkPolicy refuses. Istio's judge requests, after those.
func MayAdmit(u *unstructured.Unstructured, d Direction) bool {
	scope := ScopeOf(u)
	directions := slices.Concat(scope.Types, scope.PolicyTypes)
	return u.GroupVersionKind().Group != "security.istio.io" &&
		(d == Egress || len(directions) == 0 || slices.Contains(directions, "Ingress"))
}

// maySelect goes by the labels that are the pod's own. Plugins add others, such as its namespace.
func maySelect(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	if selector == nil {
		return true
	}
	own := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for key, value := range selector.MatchLabels {
		if key, ok := ownLabel(key); ok {
			own.MatchLabels[key] = value
		}
	}
	for _, e := range selector.MatchExpressions {
		if key, ok := ownLabel(e.Key); ok {
			e.Key = key
			own.MatchExpressions = append(own.MatchExpressions, e)
		}
	}
	parsed, err := metav1.LabelSelectorAsSelector(own)
	return err != nil || parsed.Matches(labels.Set(pod.Labels))
}

// ownLabel takes off the source that Cilium lets a key begin with, and reports false for a label that a plugin adds.
func ownLabel(key string) (string, bool) {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "k8s:"), "any:")
	added := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return key, !strings.Contains(key, ":") &&
		!slices.ContainsFunc([]string{"io.kubernetes.", "io.cilium.", "projectcalico.org/", "pcns.", "pcsa."}, added)
}

var equality = regexp.MustCompile(`^\s*([\w./-]+)\s*==\s*['"]([^'"]*)['"]\s*$`)

// parseEqualities reads a Calico selector such as "app == 'web' && tier == 'front'". It returns nil for any other.
func parseEqualities(expression string) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for term := range strings.SplitSeq(expression, "&&") {
		parts := equality.FindStringSubmatch(term)
		if parts == nil {
			return nil
		}
		selector.MatchLabels[parts[1]] = parts[2]
	}
	return selector
}
