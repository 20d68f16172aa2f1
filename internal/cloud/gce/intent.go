package gce

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

// standaloneClass gets only endpoint groups, for a forwarding rule of the user's own.
const standaloneClass = "networking.gke.io/standalone-passthrough-lb-neg"

func (a *account) Intent(o metav1.Object) cloud.Intent {
	intent := a.intent(o)
	if f := a.whyUnserved(o); f.Message != "" {
		intent.Claimed, intent.Unclaimed = false, f
	}
	return intent
}

func (a *account) intent(o metav1.Object) cloud.Intent {
	switch o := o.(type) {
	case *corev1.Service:
		return serviceIntent(o)
	case *networkingv1.Ingress:
		intent := ingressIntent(o)
		intent.NeedsBackends = true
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

// privacy takes a load-balancer-type annotation that says internal in any spelling, and the internal classes.
func privacy(o metav1.Object) (private string, stated bool) {
	if ing, ok := o.(*networkingv1.Ingress); ok {
		if class, field := frontdoor.IngressClass(ing); class == settings.ClassInternal {
			return field[len(field)-1] + ": " + class, true
		}
	}
	if settings.HasClass(o, settings.L4Internal) {
		return "loadBalancerClass: " + settings.L4Internal, true
	}
	stated = settings.HasClass(o, settings.L4External)
	for _, key := range []string{typeKey, "cloud.google.com/load-balancer-type"} {
		value := o.GetAnnotations()[key]
		if strings.EqualFold(strings.TrimSpace(value), "internal") {
			return key + ": " + value, true
		}
		stated = stated || value != ""
	}
	return "", stated
}

func rangesIn(lists ...string) []netip.Prefix {
	return cloud.Networks(strings.Split(strings.Join(lists, ","), ","))
}

func serviceIntent(svc *corev1.Service) cloud.Intent {
	intent := cloud.Intent{
		Claimed: settings.RequestOf(svc).Claimed, Sources: cloud.Networks(cloud.RangesOf(svc)),
		// kube-proxy answers the probes, never the pods.
		ProbePaths:   []string{"/healthz"},
		ConnectsFrom: [][]netip.Prefix{rangesIn(fake.ProbeRanges()...)},
	}
	intent.Private, _ = privacy(svc)
	intent.Advise(cloud.MakePrivate, fmt.Sprintf("set the annotation %s: Internal.", typeKey), finding.Annotate(typeKey, "Internal"))
	if settings.HasClass(svc, settings.L4External) {
		intent.Advise(cloud.MakePrivate, "create the Service anew with spec.loadBalancerClass: "+settings.L4Internal+".")
	}
	intent.Advise(cloud.EnforceSources,
		"list the ranges in spec.loadBalancerSourceRanges, and remove any other firewall rule that opens the port on the nodes.")
	intent.Advise(cloud.SendProxyHeader,
		"turn the PROXY protocol off in the application: this load balancer passes packets through, and sends no such header.")
	if class := svc.Spec.LoadBalancerClass; class != nil && !intent.Claimed && strings.HasPrefix(*class, "networking.gke.io/") {
		intent.Unclaimed = finding.Finding{
			Severity: finding.Error, Code: finding.NoController, Field: []string{"spec", "loadBalancerClass"},
			Message: fmt.Sprintf("GKE has no load balancer class %q, so no controller takes this Service.", *class),
			Fix:     "remove spec.loadBalancerClass, or use networking.gke.io/l4-regional-internal or networking.gke.io/l4-regional-external.",
		}
		if kind := strings.TrimSuffix(*class, "-legacy"); kind == settings.L4Internal || kind == settings.L4External || kind == standaloneClass {
			intent.Unclaimed.Severity, intent.Unclaimed.Code = finding.Warning, finding.NotModelled
			intent.Unclaimed.Message = fmt.Sprintf("GKE serves the class %q, and lbsim does not.", *class)
			intent.Unclaimed.Fix = fmt.Sprintf("to check the nearest equivalent, remove spec.loadBalancerClass; "+
				"for an internal one, set the annotation %s: Internal.", typeKey)
		}
	}
	return intent
}

func ingressIntent(ing *networkingv1.Ingress) cloud.Intent {
	intent := cloud.Intent{
		Claimed: settings.RequestOf(ing).Claimed,
		Sources: rangesIn(ing.Annotations[nginxPrefix+"whitelist-source-range"],
			ing.Annotations[nginxPrefix+"allowlist-source-range"], ing.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]),
		ConnectsFrom: [][]netip.Prefix{rangesIn(fake.FrontEndRanges()...)},
	}
	intent.Private, _ = privacy(ing)
	intent.Advise(cloud.MakePrivate, fmt.Sprintf("set the annotation %s: gce-internal.", classKey),
		finding.Annotate(classKey, settings.ClassInternal))
	intent.Advise(cloud.EnforceSources,
		"GKE's Ingress filters no clients itself: name a Cloud Armor policy in a BackendConfig's spec.securityPolicy.")
	intent.Advise(cloud.ChangeProbePath,
		"make the path answer 200, or name one that does in a BackendConfig's spec.healthCheck.requestPath and point the Service's annotation "+
			backendConfigKey+" at it. A readiness probe gives the path only if it is on a declared "+
			"containerPort that is the Service's targetPort, "+
			"and its pods exist when the Ingress is created.")
	intent.Advise(cloud.WaitLonger, fmt.Sprintf(
		"raise spec.timeoutSec in a BackendConfig that the Service names in %s, or make the application answer sooner.", backendConfigKey))
	intent.Advise(cloud.SpeakGRPC,
		`call the Ingress by HTTPS, set the Service's cloud.google.com/app-protocols to '{"PORT-NAME": "HTTP2"}', `+
			"and have the pods serve TLS on that port.")
	intent.Advise(cloud.SpeakHTTP1, "take HTTP2 out of the Service's cloud.google.com/app-protocols, or have the pods speak it.")
	intent.Advise(cloud.ChangeIdleTimeout,
		"send something at least every ten minutes, or have clients connect again: an Ingress has no setting for this timeout.")
	intent.Advise(cloud.SendProxyHeader,
		"turn the PROXY protocol off in the application, and read X-Forwarded-For: GKE's Ingress sends no PROXY header.")
	class, field := frontdoor.IngressClass(ing)
	if intent.Claimed {
		return intent
	}
	unclaimed := finding.Finding{Severity: finding.Error, Code: finding.NoController, Field: field}
	known := class == "gce" || class == "gce-internal" || class == "gce-regional-external" || class == "gce-multi-cluster"
	switch {
	case known && field[0] == "spec":
		unclaimed.Message = fmt.Sprintf("GKE's Ingress controller does not support IngressClass. "+
			"It passes over an Ingress that has spec.ingressClassName "+
			"and no %s annotation, without an event.", classKey)
		unclaimed.Fix = fmt.Sprintf("remove spec.ingressClassName and set the annotation %s: %s.", classKey, class)
		unclaimed.Edits = []finding.Edit{finding.Remove(field), finding.Annotate(classKey, class)}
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
