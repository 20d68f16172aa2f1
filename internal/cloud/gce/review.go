package gce

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// The annotations that findings and fixes speak of.
const (
	typeKey            = "networking.gke.io/load-balancer-type"
	subnetKey          = "networking.gke.io/internal-load-balancer-subnet"
	negKey             = "cloud.google.com/neg"
	backendConfigKey   = "cloud.google.com/backend-config"
	classKey           = "kubernetes.io/ingress.class"
	frontendConfigKey  = "networking.gke.io/v1beta1.FrontendConfig"
	allowHTTPKey       = "kubernetes.io/ingress.allow-http"
	regionalAddressKey = "kubernetes.io/ingress.regional-static-ip-name"
)

func (a *account) Intent(o metav1.Object) cloud.Intent {
	switch o := o.(type) {
	case *corev1.Service:
		return serviceIntent(o)
	case *networkingv1.Ingress:
		intent := ingressIntent(o)
		if proxies, ok := a.ProxyOnlySubnet(); ok {
			intent.ConnectsFrom = append(intent.ConnectsFrom, []netip.Prefix{proxies})
		}
		if p := a.cluster.provider.Load(); p != nil && intent.Claimed {
			intent.ProbePaths = (*p).ProbePaths(context.Background(), o)
		}
		return intent
	}
	return cloud.Intent{}
}

// asksInternal quotes a load-balancer-type annotation that says internal in any spelling.
func asksInternal(o metav1.Object) string {
	for _, key := range []string{typeKey, "cloud.google.com/load-balancer-type"} {
		if value := o.GetAnnotations()[key]; strings.EqualFold(strings.TrimSpace(value), "internal") {
			return key + ": " + value
		}
	}
	return ""
}

func rangesIn(lists ...string) []netip.Prefix {
	var ranges []netip.Prefix
	for text := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

func serviceIntent(svc *corev1.Service) cloud.Intent {
	intent := cloud.Intent{
		Claimed: settings.RequestOf(svc).Claimed,
		Private: asksInternal(svc), PrivateFix: fmt.Sprintf("set the annotation %s: Internal.", typeKey),
		Sources:    rangesIn(svc.Spec.LoadBalancerSourceRanges...),
		SourcesFix: "list the ranges in spec.loadBalancerSourceRanges, and remove any other firewall rule that opens the port on the nodes.",
		// kube-proxy answers the probes, never the pods.
		ProbePaths:   []string{"/healthz"},
		ConnectsFrom: [][]netip.Prefix{rangesIn(fake.ProbeRanges()...)},
	}
	if len(intent.Sources) == 0 {
		intent.Sources = rangesIn(svc.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey])
	}
	if class := svc.Spec.LoadBalancerClass; class != nil && strings.HasPrefix(*class, "networking.gke.io/") {
		intent.Unclaimed = finding.Finding{
			Severity: finding.Error, Code: finding.NoController, Field: []string{"spec", "loadBalancerClass"},
			Message: fmt.Sprintf("GKE has no load balancer class %q, so no controller takes this Service.", *class),
			Fix:     "remove spec.loadBalancerClass, or use networking.gke.io/l4-regional-internal or networking.gke.io/l4-regional-external.",
		}
		if kind := strings.TrimSuffix(*class, "-legacy"); kind == "networking.gke.io/l4-regional-internal" || kind == "networking.gke.io/l4-regional-external" {
			intent.Unclaimed.Severity, intent.Unclaimed.Code = finding.Warning, finding.NotModelled
			intent.Unclaimed.Message = fmt.Sprintf("GKE makes a load balancer for the class %q, and lbsim does not.", *class)
			intent.Unclaimed.Fix = fmt.Sprintf("to check the nearest equivalent, remove spec.loadBalancerClass; for an internal one, set the annotation %s: Internal.", typeKey)
		}
	}
	return intent
}

func ingressIntent(ing *networkingv1.Ingress) cloud.Intent {
	intent := cloud.Intent{
		Claimed: settings.RequestOf(ing).Claimed,
		Private: asksInternal(ing), PrivateFix: fmt.Sprintf("set the annotation %s: gce-internal.", classKey),
		Sources: rangesIn(ing.Annotations["nginx.ingress.kubernetes.io/whitelist-source-range"],
			ing.Annotations["nginx.ingress.kubernetes.io/allowlist-source-range"], ing.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]),
		SourcesFix: "GKE's Ingress filters no clients itself: name a Cloud Armor policy in a BackendConfig's spec.securityPolicy.",
		ProbePathFix: "make the path answer 200, or name one that does in a BackendConfig's spec.healthCheck.requestPath and point the Service's annotation " +
			backendConfigKey + " at it. A readiness probe gives the path only if it is on a declared containerPort that is the Service's targetPort, " +
			"and its pods exist when the Ingress is created.",
		ConnectsFrom: [][]netip.Prefix{rangesIn(fake.FrontEndRanges()...)},
		TimeoutFix:   fmt.Sprintf("raise spec.timeoutSec in a BackendConfig that the Service names in %s, or make the application answer sooner.", backendConfigKey),
		IdleFix:      "send something at least every ten minutes, or have clients connect again: an Ingress has no setting for this timeout.",
	}
	class, field := ing.Annotations[classKey], finding.AnnotationField(classKey)
	setting := classKey + ": " + class
	if class == "" && ing.Spec.IngressClassName != nil {
		class, field = *ing.Spec.IngressClassName, []string{"spec", "ingressClassName"}
		setting = "ingressClassName: " + class
	}
	if class == "gce-internal" {
		intent.Private = setting
	}
	if intent.Claimed {
		return intent
	}
	unclaimed := finding.Finding{Severity: finding.Error, Code: finding.NoController, Field: field}
	known := class == "gce" || class == "gce-internal" || class == "gce-regional-external" || class == "gce-multi-cluster"
	switch {
	case known && field[0] == "spec":
		unclaimed.Message = fmt.Sprintf("GKE's Ingress controller does not support IngressClass. It passes over an Ingress that has spec.ingressClassName "+
			"and no %s annotation, without an event.", classKey)
		unclaimed.Fix = fmt.Sprintf("remove spec.ingressClassName and set the annotation %s: %s.", classKey, class)
	case known:
		unclaimed.Severity, unclaimed.Code = finding.Warning, finding.NotModelled
		unclaimed.Message = fmt.Sprintf("The Ingress class %q is not modelled.", class)
		unclaimed.Fix = "to check its routes and backends, try it with the class gce."
	case strings.HasPrefix(strings.ToLower(class), "gce"), strings.HasPrefix(strings.ToLower(class), "gke"):
		unclaimed.Message = fmt.Sprintf("GKE has no Ingress class %q, so no controller takes this Ingress.", class)
		unclaimed.Fix = fmt.Sprintf("set the annotation %s to gce or gce-internal, and leave out spec.ingressClassName.", classKey)
	default:
		return intent
	}
	intent.Unclaimed = unclaimed
	return intent
}

func (a *account) Review(o metav1.Object, all []runtime.Object) []finding.Finding {
	if !settings.RequestOf(o).Claimed {
		return nil
	}
	if svc, ok := o.(*corev1.Service); ok {
		return reviewService(svc, all)
	}
	return reviewIngress(o.(*networkingv1.Ingress), all)
}

func reviewService(svc *corev1.Service, all []runtime.Object) []finding.Finding {
	var findings []finding.Finding
	if policy := svc.Spec.IPFamilyPolicy; slices.Contains(svc.Spec.IPFamilies, corev1.IPv6Protocol) || policy != nil && *policy != corev1.IPFamilyPolicySingleStack {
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
				Message: key + " is read only for an Ingress's backends. It does nothing for this Service's own load balancer, and no Ingress here sends to it.",
				Fix:     "put an Ingress in front of the Service, or remove the annotation.",
			})
		}
	}
	return findings
}

func (a *account) WhyUnregistered(o metav1.Object, node *corev1.Node) cloud.Omission {
	if _, isIngress := o.(*networkingv1.Ingress); !isIngress {
		return cloud.Omission{}
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return cloud.Omission{Why: "the Ingress controller keeps only Ready nodes in its instance groups", Fix: "repair or delete the node.", Intended: true}
		}
	}
	return cloud.Omission{}
}
