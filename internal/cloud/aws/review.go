package aws

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// Review reports settings that the controller in charge takes otherwise than they read.
func (a *account) Review(o metav1.Object, _ []runtime.Object) []finding.Finding {
	switch o := o.(type) {
	case *networkingv1.Ingress:
		return a.reviewIngress(o)
	case *corev1.Service:
		switch a.cluster().OwnerOf(o) {
		case settings.Classic, settings.NLB:
			return slices.Concat(reviewForProvider(o), a.reviewAddresses(o), a.reviewAsBackend(o))
		case settings.LBC:
			return slices.Concat(a.reviewForController(o), a.reviewAsBackend(o), a.reviewAddresses(o),
				a.reviewPrefixLists(settings.PrefixLists.List(o), string(settings.PrefixLists)))
		}
	}
	if b := a.bindingIn(o); b != nil {
		return a.reviewBinding(b)
	}
	return nil
}

func annotationField(name string) []string {
	return finding.AnnotationField(keyPrefix + name)
}

func reviewForProvider(svc *corev1.Service) (found []finding.Finding) {
	if value := setting(svc, "internal"); value != "false" && meansNo(value) {
		found = append(found, finding.Warn(finding.AnnotationIgnored, annotationField("internal"),
			fmt.Sprintf(`cloud-provider-aws takes every value of aws-load-balancer-internal but "false" as yes, `+
				`so %q makes the load balancer internal.`, value),
			"remove the annotation and recreate the Service."))
	}
	for _, port := range svc.Spec.Ports {
		if allocate := svc.Spec.AllocateLoadBalancerNodePorts; port.NodePort == 0 && allocate != nil && !*allocate {
			found = append(found, finding.Warn(finding.NoListener, []string{"spec", "allocateLoadBalancerNodePorts"},
				fmt.Sprintf("Port %d has no node port, so cloud-provider-aws makes no listener for it.", port.Port),
				"remove allocateLoadBalancerNodePorts, or use the AWS Load Balancer Controller with aws-load-balancer-nlb-target-type: ip."))
		}
	}
	return found
}

func (a *account) reviewForController(svc *corev1.Service) (found []finding.Finding) {
	if setting(svc, "ip-address-type") == "dualstack" {
		found = append(found, finding.Warn(finding.NotModelled, annotationField("ip-address-type"),
			"IPv6 is not modelled: the load balancer was made for IPv4 alone. On AWS its subnets also need IPv6 ranges.",
			"test IPv6 clients on a real cluster."))
	}
	if svc.Spec.LoadBalancerIP != "" {
		found = append(found, finding.Warn(finding.AnnotationIgnored, []string{"spec", "loadBalancerIP"},
			"The AWS Load Balancer Controller does not read spec.loadBalancerIP.", fixedAddresses))
	}
	if svc.Spec.SessionAffinity == corev1.ServiceAffinityClientIP && a.cluster().CandidacyOf(svc, &corev1.Node{}).PodTargets {
		found = append(found, finding.Warn(finding.AnnotationIgnored, []string{"spec", "sessionAffinity"},
			"With IP targets traffic does not cross kube-proxy, so spec.sessionAffinity does not apply to it.",
			"set aws-load-balancer-target-group-attributes to stickiness.enabled=true,stickiness.type=source_ip."))
	}
	merged, _ := strconv.ParseBool(setting(svc, "enable-tcp-udp-listener"))
	for i, port := range svc.Spec.Ports {
		if !merged && slices.ContainsFunc(svc.Spec.Ports[:i], func(p corev1.ServicePort) bool { return p.Port == port.Port }) {
			found = append(found, finding.Warn(finding.NoListener, []string{"spec", "ports"},
				fmt.Sprintf("The AWS Load Balancer Controller makes one listener for each port number, so %s port %d gets none.",
					port.Protocol, port.Port),
				`set aws-load-balancer-enable-tcp-udp-listener to "true".`))
		}
	}
	return found
}

// reviewAddresses finds Elastic IPs that were named after the NLB was made. Both controllers
// send subnet mappings again only when the subnets change (pkg/deploy/elbv2/load_balancer_manager.go).
func (a *account) reviewAddresses(svc *corev1.Service) []finding.Finding {
	status := svc.Status.LoadBalancer.Ingress
	if len(status) == 0 || a.cluster().OwnerOf(svc) == settings.Classic {
		return nil
	}
	own, exists := a.Balancer(status[0].Hostname)
	missing := slices.DeleteFunc(settings.EIPAllocations.List(svc), func(id string) bool {
		address, _ := a.ReservedAddress(id)
		holder, attached := a.Balancer(address.String())
		return attached && holder.Name == own.Name
	})
	if !exists || len(missing) == 0 {
		return nil
	}
	return []finding.Finding{finding.Warn(finding.AnnotationIgnored, annotationField("eip-allocations"),
		fmt.Sprintf("The load balancer does not have %s: Elastic IPs are attached only when it is created.", prose.List(missing)),
		"delete the Service and create it again. The load balancer is replaced, under a new hostname.")}
}

// WhyUnregistered follows the controller's own order of checks.
func (a *account) WhyUnregistered(o metav1.Object, node *corev1.Node) cloud.Omission {
	svc, ok := o.(*corev1.Service)
	if !ok {
		return a.whyNoTarget(a.candidacyOf(o, node), node, true, "its target-node-labels or nodeSelector")
	}
	return a.whyNoTarget(a.cluster().CandidacyOf(svc, node), node, a.cluster().OwnerOf(svc) == settings.LBC,
		"aws-load-balancer-target-node-labels")
}

func (a *account) whyNoTarget(c settings.Candidacy, node *corev1.Node, controller bool, selector string) cloud.Omission {
	switch {
	case c.PodTargets:
		return cloud.Omission{Why: "the targets are pods.", Fix: finding.NothingToFix, Intended: true}
	case c.Lacks != "":
		return cloud.Omission{
			Why: fmt.Sprintf("it lacks the label %s, which %s asks for.", c.Lacks, selector),
			Fix: "label the node, or correct the annotation.", Intended: true,
		}
	case c.Excluded != "":
		return cloud.Omission{
			Why: fmt.Sprintf("it has %s.", c.Excluded), Fix: fmt.Sprintf("remove %s if the node should take traffic.", c.Excluded), Intended: true,
		}
	case controller && !isReady(node):
		return cloud.Omission{
			Why:      "it is not Ready, and the AWS Load Balancer Controller registers only Ready nodes.",
			Fix:      "repair or replace the node.",
			Intended: true,
		}
	case node.Spec.ProviderID == "":
		return cloud.Omission{Why: "it has no spec.providerID, so the controller cannot tell which instance it is.", Fix: setProviderID}
	case c.Instance == "":
		return cloud.Omission{Why: fmt.Sprintf("its spec.providerID, %q, names no EC2 instance.", node.Spec.ProviderID), Fix: setProviderID}
	case !controller:
		return a.whyUnlisted(c.Instance)
	}
	return cloud.Omission{}
}

// whyUnlisted says why cloud-provider-aws does not count an instance as the cluster's.
func (a *account) whyUnlisted(instance string) cloud.Omission {
	tags, exists := a.fake.Tags(instance)
	if !exists {
		return cloud.Omission{Why: fmt.Sprintf("its spec.providerID names instance %s, which does not exist.", instance), Fix: setProviderID}
	}
	if _, tagged := tags[a.clusterTag()]; tagged || tags["KubernetesCluster"] == a.clusterID {
		return cloud.Omission{}
	}
	return cloud.Omission{
		Why: fmt.Sprintf("its instance, %s, lacks the tag %s, and cloud-provider-aws sees only tagged instances.", instance, a.clusterTag()),
		Fix: fmt.Sprintf("tag the instance %s=owned. It is registered at the next change of nodes or of the Service.", a.clusterTag()),
	}
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func meansNo(value string) bool {
	return slices.Contains([]string{"false", "f", "0", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}
