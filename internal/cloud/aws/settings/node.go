package settings

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Candidacy is how a Service's controller judges a Node before it asks EC2 anything.
type Candidacy struct {
	// PodTargets is true if the controller registers pods and no node at all.
	PodTargets bool
	// Lacks is a label, from target-node-labels, that the node does not have.
	Lacks string
	// Excluded names a label or taint for which the AWS Load Balancer Controller leaves it out.
	Excluded string
	// Instance is the ID that its providerID names, or "".
	Instance string
}

// CandidacyOf judges a node as a target of the Service's balancer.
func (c Cluster) CandidacyOf(svc *corev1.Service, node *corev1.Node) Candidacy {
	found := Candidacy{Lacks: UnmetLabel(NodeLabels.Pairs(svc), node)}
	if c.OwnerOf(svc) == LBC {
		found = Candidacy{PodTargets: c.IPTargets(svc), Lacks: unequalLabel(svc, node), Excluded: Exclusion(node)}
	}
	if id, ok := InstanceID(node.Spec.ProviderID); ok {
		found.Instance = id
	}
	return found
}

// unequalLabel is UnmetLabel for the AWS Load Balancer Controller, to which an empty value is a value.
func unequalLabel(svc *corev1.Service, node *corev1.Node) string {
	wanted, _ := NodeLabels.StrictPairs(svc)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, has := node.Labels[key]; !has || value != wanted[key] {
			return key + "=" + wanted[key]
		}
	}
	return ""
}

// InstanceID returns the instance that a Node's providerID, such as
// aws:///us-east-1a/i-0abc, names.
func InstanceID(providerID string) (id string, ok bool) {
	path := strings.TrimRight(providerID, "/")
	id = path[strings.LastIndex(path, "/")+1:]
	return id, strings.HasPrefix(id, "i-")
}

// UnmetLabel returns one of the wanted labels that the node lacks, as cloud-provider-aws
// judges, or "". A key without a value asks only that the label exists.
func UnmetLabel(wanted map[string]string, node *corev1.Node) string {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, has := node.Labels[key]; !has || wanted[key] != "" && value != wanted[key] {
			return strings.TrimSuffix(key+"="+wanted[key], "=")
		}
	}
	return ""
}

// Exclusion names the label or taint that keeps a node out of the AWS Load
// Balancer Controller's target groups, or is "".
func Exclusion(node *corev1.Node) string {
	// Any value excludes, even "false".
	for _, label := range []string{"node-role.kubernetes.io/master", corev1.LabelNodeExcludeBalancers,
		"alpha.service-controller.kubernetes.io/exclude-balancer"} {
		if _, has := node.Labels[label]; has {
			return "the label " + label
		}
	}
	if node.Labels["eks.amazonaws.com/compute-type"] == "fargate" {
		return "the label eks.amazonaws.com/compute-type=fargate"
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == "ToBeDeletedByClusterAutoscaler" ||
			taint.Key == "karpenter.sh/disrupted" && taint.Effect == corev1.TaintEffectNoSchedule {
			return "the taint " + taint.Key
		}
	}
	return ""
}
