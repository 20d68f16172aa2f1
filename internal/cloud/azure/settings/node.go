package settings

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Exclusion returns the label by which the controller keeps a node out of its
// pools, or "". The service controller has reasons of its own.
func Exclusion(node *corev1.Node, resourceGroup string) string {
	const managed, group, role = "kubernetes.azure.com/managed", "kubernetes.azure.com/resource-group", "kubernetes.io/role"
	// Any value of the first excludes, "false" too.
	for _, label := range []string{corev1.LabelNodeExcludeBalancers, "node-role.kubernetes.io/control-plane",
		"node-role.kubernetes.io/master"} {
		if _, found := node.Labels[label]; found {
			return label
		}
	}
	switch {
	case node.Labels[role] == "master":
		return role
	case strings.EqualFold(node.Labels[managed], "false"):
		return managed
	case node.Labels[group] != "" && !strings.EqualFold(node.Labels[group], resourceGroup):
		return group
	}
	return ""
}
