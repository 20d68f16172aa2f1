package gce

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// The annotations that findings and fixes speak of.
const (
	typeKey            = "networking.gke.io/load-balancer-type"
	subnetKey          = "networking.gke.io/internal-load-balancer-subnet"
	negKey             = "cloud.google.com/neg"
	backendConfigKey   = "cloud.google.com/backend-config"
	classKey           = frontdoor.ClassAnnotation
	nginxPrefix        = "nginx.ingress.kubernetes.io/"
	frontendConfigKey  = "networking.gke.io/v1beta1.FrontendConfig"
	allowHTTPKey       = "kubernetes.io/ingress.allow-http"
	regionalAddressKey = "kubernetes.io/ingress.regional-static-ip-name"
)

func (a *account) Review(o metav1.Object, all []runtime.Object) []finding.Finding {
	if gateway.Is(o, gateway.GatewayKind) {
		return a.reviewGateway(o, all)
	} else if !a.request(o).Claimed {
		return nil
	}
	switch o := o.(type) {
	case *corev1.Service:
		return append(reviewService(o, all), a.reviewL4(o)...)
	case *networkingv1.Ingress:
		return slices.Concat(reviewIngress(o, all), reviewNginxAnnotations(o), a.reviewManaged(o, all))
	}
	return nil
}

func reviewService(svc *corev1.Service, all []runtime.Object) []finding.Finding {
	var findings []finding.Finding
	if policy := svc.Spec.IPFamilyPolicy; slices.Contains(svc.Spec.IPFamilies, corev1.IPv6Protocol) ||
		policy != nil && *policy != corev1.IPFamilyPolicySingleStack {
		findings = append(findings, finding.Finding{
			Severity: finding.Warning, Code: finding.NotModelled, Field: []string{"spec", "ipFamilyPolicy"},
			Message: "On a dual-stack cluster GKE can give this Service an IPv6 address too. lbsim models only IPv4 on GCE.",
			Fix:     "check IPv6 on a real cluster.",
		})
	}
	behindIngress := slices.ContainsFunc(all, func(other runtime.Object) bool {
		ing, ok := other.(*networkingv1.Ingress)
		return ok && slices.Contains(settings.RequestOf(ing).Backends, svc.Namespace+"/"+svc.Name)
	})
	for _, key := range []string{backendConfigKey, "beta." + backendConfigKey, "cloud.google.com/app-protocols"} {
		if _, set := svc.Annotations[key]; set && !behindIngress {
			findings = append(findings, finding.Finding{
				Severity: finding.Warning, Code: finding.AnnotationIgnored, Field: finding.AnnotationField(key),
				Message: key + " is read only for an Ingress's backends. " +
					"It does nothing for this Service's own load balancer, and no Ingress here sends to it.",
				Fix: "put an Ingress in front of the Service, or remove the annotation.",
			})
		}
	}
	return findings
}

func (a *account) WhyUnregistered(o metav1.Object, node *corev1.Node) cloud.Omission {
	if svc, ok := o.(*corev1.Service); ok && a.isL4(svc) {
		return whyOutsideSubset(svc, node)
	}
	if _, isIngress := o.(*networkingv1.Ingress); !isIngress {
		return cloud.Omission{}
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return cloud.Omission{
				Why: "the Ingress controller keeps only Ready nodes in its instance groups", Fix: "repair or delete the node.", Intended: true,
			}
		}
	}
	return cloud.Omission{}
}
