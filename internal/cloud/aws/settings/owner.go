package settings

import corev1 "k8s.io/api/core/v1"

// Class is the loadBalancerClass of the AWS Load Balancer Controller.
const Class = "service.k8s.aws/nlb"

// An Owner is a controller together with the kind of balancer that it makes.
// Owners combine into sets.
type Owner uint8

// The owners.
const (
	Classic Owner = 1 << iota // cloud-provider-aws, with a Classic Load Balancer
	NLB                       // cloud-provider-aws, with a Network Load Balancer
	LBC                       // the AWS Load Balancer Controller

	Nobody Owner = 0
	anyone       = Classic | NLB | LBC
)

// OwnerOf says who gives the Service a balancer. The AWS Load Balancer Controller
// goes by annotations whatever the Service's type (its pkg/service/service_utils.go).
func OwnerOf(svc *corev1.Service) Owner {
	if class := svc.Spec.LoadBalancerClass; class != nil {
		if *class == Class {
			return LBC
		}
		return Nobody
	}
	switch kind, targets := Type.In(svc), TargetType.In(svc); {
	case kind == "nlb-ip", kind == "external" && (targets == "ip" || targets == "instance"):
		return LBC
	case kind == "external", svc.Spec.Type != corev1.ServiceTypeLoadBalancer:
		return Nobody
	case kind == "nlb":
		return NLB
	}
	return Classic
}

// IPTargets reports whether the AWS Load Balancer Controller would register pods, not nodes.
func IPTargets(svc *corev1.Service) bool {
	return Type.In(svc) == "nlb-ip" || TargetType.In(svc) == "ip"
}
