package aws

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/provider"
)

// bindingIn returns nil unless o is a TargetGroupBinding. It leaves zero the fields that cannot be read.
func (a *account) bindingIn(o metav1.Object) *settings.Binding {
	u, ok := o.(*unstructured.Unstructured)
	if !ok || !settings.IsKind(u, settings.BindingKind) {
		return nil
	}
	b, _ := settings.ReadBinding(u)
	return b
}

// bindingDoor makes a front door of a user's binding: its address is that of whatever forwards to its target group.
func (a *account) bindingDoor(door frontdoor.FrontDoor, s *survey) frontdoor.FrontDoor {
	for _, u := range s.bindings {
		if u.GroupVersionKind().Group == door.Group && u.GetNamespace() == door.ID.Namespace && u.GetName() == door.ID.Name {
			door.Object = u
		}
	}
	b := a.bindingIn(door.Object)
	front, _ := a.fake.FrontOf(b.TargetGroup())
	route := frontdoor.Route{
		Port: cmp.Or(front.Port, 80), Protocol: corev1.ProtocolTCP, Field: []string{"spec", "serviceRef"},
		Backends: []frontdoor.Backend{{
			Service: provider.Object{Kind: "service", Namespace: door.ID.Namespace, Name: b.Spec.Service.Name},
			Port:    b.Spec.Service.Port, Weight: 1,
		}},
	}
	if front.Protocol == "UDP" {
		route.Protocol = corev1.ProtocolUDP
	}
	door.Unmodelled, door.Routes, door.Pools = "", []frontdoor.Route{route}, []string{poolOf(b)}
	if door.Exposed = !s.behindIngress(b); door.Exposed && front.Hostname != "" {
		door.Addresses = []string{front.Hostname}
	}
	return door
}

func (a *account) bindingIntent(b *settings.Binding) cloud.Intent {
	field := []string{"apiVersion"}
	switch {
	case a.cluster().Runs(b.Auto()):
	case b.Auto():
		return cloud.Intent{Unclaimed: noAutoMode(field, "use the apiVersion "+settings.APIVersion(false).String())}
	default:
		return cloud.Intent{Unclaimed: noLBC(b.Kind, field, "use Auto Mode's apiVersion, "+settings.APIVersion(true).String())}
	}
	if a.survey().behindIngress(b) {
		return cloud.Intent{}
	}
	if front, _ := a.fake.FrontOf(b.TargetGroup()); front.Hostname == "" && b.UID != "" {
		return cloud.Intent{Unclaimed: finding.Warn(finding.NoListener, []string{"spec", "targetGroupARN"},
			"No load balancer forwards to its target group, so its targets get no traffic and no health checks.",
			"give a listener a rule that forwards to it.")}
	}
	// Its health check is set outside the cluster.
	intent := cloud.Intent{Claimed: true, ProbePaths: []string{"/"}}
	intent.Advise(cloud.AdmitBalancer, "list the load balancer's security group and the targets' ports in spec.networking.ingress, "+
		"or add the rule to the nodes' group yourself.")
	if b.Spec.TargetType == "ip" {
		intent.Advise(cloud.GateReadiness, gateFix(b.Auto()))
	}
	return intent
}

func (a *account) reviewBinding(b *settings.Binding) (found []finding.Finding) {
	if b.Spec.Role != "" {
		found = append(found, finding.Warn(finding.NotModelled, []string{"spec", "iamRoleArnToAssume"},
			"Other accounts are not modelled: the target group was taken to be in the cluster's own.",
			"try the role and the peering on the real cloud."))
	}
	if b.Spec.AddressType == "ipv6" {
		found = append(found, finding.Warn(finding.NotModelled, []string{"spec", "ipAddressType"},
			"IPv6 is not modelled: the pods were registered by their IPv4 addresses.", "try IPv6 on a real cluster."))
	}
	return found
}

func (a *account) bindingRemedies(b *settings.Binding) []remedy.Rule {
	port := finding.Fix{Text: "set spec.serviceRef.port to the number or the name of one of the Service's ports."}
	if svc := a.survey().Service(b.Namespace, b.Spec.Service.Name); svc != nil {
		if meant, is := portMeant(svc, b.Spec.Service.Port); is != "" {
			port.Text = fmt.Sprintf("set spec.serviceRef.port to %d. %s is the Service's %s, and only its own ports are looked up.",
				meant, b.Spec.Service.Port.String(), is)
			port.Edits = []finding.Edit{finding.Set(finding.Path{"spec", "serviceRef", "port"}, meant)}
		}
	}
	return []remedy.Rule{
		remedy.Says("unable to find port").And("on service").Fix(port.Text, port.Edits...),
		remedy.Says("already bound").Fix("give each binding a target group of its own, or set multiClusterTargetGroup on all that share one."),
		remedy.Says("cannot set NodeSelector").Fix("remove spec.nodeSelector.", finding.Remove(finding.Path{"spec", "nodeSelector"})),
		remedy.Says("immutable fields").Fix("create a binding under a new name, and delete this one."),
		remedy.Says("admission webhook").And("must provide either", "DescribeTargetGroups").
			Fix("set spec.targetGroupARN to the ARN of a target group that exists: " +
				"arn:aws:elasticloadbalancing:REGION:ACCOUNT:targetgroup/NAME/ID."),
		remedy.Says("backend not found").Fix("name in spec.serviceRef a Service in the binding's namespace."),
		remedy.Says("service type must be").Fix("make the Service a NodePort one, or bind a target group of the type ip."),
		remedy.Says("named ports can only", "on pod").Fix("give the ports in spec.networking as numbers."),
		remedy.Says("invalid CIDR", "either ipBlock").Fix(
			"give each peer in spec.networking one securityGroup, or one ipBlock such as 10.0.0.0/16."),
		remedy.Code("InvalidGroup*").Fix("name in spec.networking security groups of the cluster's VPC, by their IDs."),
		remedy.Code("TargetGroupNotFound").Fix("create the target group, or delete the binding and create it again with another ARN."),
		remedy.Code("InvalidTarget", "ValidationError").Fix("set spec.targetType to the target group's own type. That takes a new binding."),
	}
}

// portMeant finds the Service port whose node port or target port was given in its place, and says which of the two.
func portMeant(svc *corev1.Service, given intstr.IntOrString) (port int32, is string) {
	for _, p := range svc.Spec.Ports {
		switch given {
		case intstr.FromInt32(p.NodePort):
			return p.Port, "node port"
		case p.TargetPort:
			return p.Port, "target port"
		}
	}
	return 0, ""
}

// nodeRemedies are for failures to register targets or to open their security groups.
func nodeRemedies() []remedy.Rule {
	return []remedy.Rule{
		remedy.Says("expected exactly one securityGroup").Fix(oneTaggedGroup + staleTags),
		remedy.Says("providerID", "cannot resolve node ENI").Fix(setProviderID),
		remedy.Code("RulesPerSecurityGroupLimitExceeded").Fix("list fewer ranges or ports, or raise the quota of rules per security group."),
		remedy.Code("TooMany*", "*GroupLimitExceeded", "*GroupsPerInterface*").Fix(
			"delete what is no longer used, or raise that quota in Service Quotas."),
		remedy.Code("ResourceInUse", "DependencyViolation").Fix("detach it from whatever still uses it; the controller then deletes it."),
	}
}
