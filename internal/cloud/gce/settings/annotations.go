// Package settings reads what manifests ask of GKE's controllers: annotations, classes, the config resources and policies.
package settings

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

// A Key is the key of an annotation that has a row in [Annotations].
type Key string

// Annotations of Services.
const (
	BalancerType      Key = "networking.gke.io/load-balancer-type"
	OldBalancerType   Key = "cloud.google.com/load-balancer-type"
	GlobalAccess      Key = "networking.gke.io/internal-load-balancer-allow-global-access"
	InternalSubnet    Key = "networking.gke.io/internal-load-balancer-subnet"
	Subnet            Key = "networking.gke.io/load-balancer-subnet"
	RBS               Key = "cloud.google.com/l4-rbs"
	AddressNames      Key = "networking.gke.io/load-balancer-ip-addresses"
	NetworkTier       Key = "cloud.google.com/network-tier"
	NEG               Key = "cloud.google.com/neg"
	NEGStatus         Key = "cloud.google.com/neg-status"
	BackendConfigs    Key = "cloud.google.com/backend-config"
	OldBackendConfigs Key = "beta.cloud.google.com/backend-config"
	AppProtocols      Key = "cloud.google.com/app-protocols"
	OldAppProtocols   Key = "service.alpha.kubernetes.io/app-protocols"
)

// Annotations of Ingresses.
const (
	IngressClass        Key = "kubernetes.io/ingress.class"
	AllowHTTP           Key = "kubernetes.io/ingress.allow-http"
	GlobalAddress       Key = "kubernetes.io/ingress.global-static-ip-name"
	RegionalAddress     Key = "kubernetes.io/ingress.regional-static-ip-name"
	PreSharedCerts      Key = "ingress.gcp.kubernetes.io/pre-shared-cert"
	ManagedCertificates Key = "networking.gke.io/managed-certificates"
	FrontendConfigName  Key = "networking.gke.io/v1beta1.FrontendConfig"
	SuppressXPN         Key = "networking.gke.io/suppress-firewall-xpn-error"

	StatusBackends    Key = "ingress.kubernetes.io/backends"
	StatusURLMap      Key = "ingress.kubernetes.io/url-map"
	StatusRedirectMap Key = "ingress.kubernetes.io/redirect-url-map"
	StatusHTTPRule    Key = "ingress.kubernetes.io/forwarding-rule"
	StatusHTTPProxy   Key = "ingress.kubernetes.io/target-proxy"
	StatusHTTPSRule   Key = "ingress.kubernetes.io/https-forwarding-rule"
	StatusHTTPSProxy  Key = "ingress.kubernetes.io/https-target-proxy"
	StatusCerts       Key = "ingress.kubernetes.io/ssl-cert"
	StatusAddress     Key = "ingress.kubernetes.io/static-ip"
)

// On returns the annotation's value on o, or "".
func (k Key) On(o metav1.Object) string { return o.GetAnnotations()[string(k)] }

// First returns the value of the first of the keys that o has.
func First(o metav1.Object, keys ...Key) (value string, set bool) {
	for _, key := range keys {
		if value, set = o.GetAnnotations()[string(key)]; set {
			break
		}
	}
	return value, set
}

type unreadFunc = func(o metav1.Object, legacy bool) annotation.Unread

func row(kind string, key Key, effect annotation.Effect, meaning, byDefault string, unread unreadFunc) annotation.Row {
	return annotation.Row{Key: string(key), Kind: kind, Effect: effect, Meaning: meaning, Default: byDefault, Unread: unread}
}

// Annotations returns the table.
func Annotations() []annotation.Row {
	const (
		svc, ing                = "service", "ingress"
		modelled, noTraffic     = annotation.Modelled, annotation.NoTraffic
		partly, ignored         = annotation.Partly, annotation.Ignored
		notModelled, controller = annotation.NotModelled, annotation.Status
	)
	return append([]annotation.Row{
		row(svc, BalancerType, modelled, "`Internal` makes an internal pass-through load balancer", "external", unknownType(BalancerType)),
		row(svc, OldBalancerType, modelled, "The older key for the same", "", replacedBy(BalancerType, unknownType(OldBalancerType))),
		row(svc, GlobalAccess, modelled, "`true` lets clients in other regions reach an internal load balancer", "false", globalAccessUnread),
		row(svc, InternalSubnet, modelled, "The subnet that an internal load balancer's address comes from", "the nodes' subnet", internalOnly),
		row(svc, NetworkTier, modelled, "`Standard` or `Premium`; a reserved address must be of the same tier", "Premium", externalOnly),
		row(svc, corev1.AnnotationLoadBalancerSourceRangesKey, modelled, "Client ranges, when `spec.loadBalancerSourceRanges` is empty", "0.0.0.0/0", sourceRangesUnread),
		row(svc, NEG, modelled, "`{\"ingress\": true}` sends an Ingress straight to the pods; `exposed_ports` makes standalone NEGs", "added on creation, except in a Shared VPC", nil),
		row(svc, BackendConfigs, modelled, "The BackendConfig for each port (`ports`) or for all (`default`)", "", nil),
		row(svc, OldBackendConfigs, modelled, "The older key for the same", "", replacedBy(BackendConfigs, nil)),
		row(svc, AppProtocols, modelled, "`HTTP`, `HTTPS` or `HTTP2` from an Ingress to each named port", "HTTP", replacedBy(OldAppProtocols, nil)),
		row(svc, OldAppProtocols, modelled, "The older key for the same, which wins when both are set", "", nil),
		row(svc, "alpha.cloud.google.com/load-balancer-backend-share", notModelled, "Internal Services share one backend service", "false", nil),
		row(svc, "cloud.google.com/load-balancer-backend-share", notModelled, "The older key for the same", "", nil),
		row(svc, RBS, modelled, "`enabled` gives a new external Service a backend service in place of a target pool", "", rbsUnread),
		row(svc, AddressNames, modelled, "A reserved address by name, for ingress-gce's balancers. It outranks `spec.loadBalancerIP`", "", nil),
		row(svc, Subnet, partly, "The subnet of an internal address, for ingress-gce's balancers; also that of an IPv6 one, which is not modelled", "the nodes' subnet", nil),
		row(svc, "networking.gke.io/ip-collection-v6", notModelled, "The collection that an IPv6 address comes from", "", nil),
		row(svc, "networking.gke.io/weighted-load-balancing", notModelled, "`pods-per-node` weights nodes by their pods", "", nil),
		row(svc, "networking.gke.io/l4-strong-session-affinity", notModelled, "Affinity that outlasts changes of backends", "", nil),
		row(svc, "networking.gke.io/l4lb-config", notModelled, "Names an L4LBConfig", "", nil),
		row(svc, "networking.gke.io/custom-forwarding-rule", notModelled, "Forwarding rules that the user manages", "", nil),
		row(svc, "networking.gke.io/max-rate-per-endpoint", notModelled, "The capacity of each pod", "", nil),
		row(svc, "networking.gke.io/capacity-scaler", notModelled, "The share of that capacity to use", "", nil),
		row(svc, "networking.gke.io/transparent-health-checker", notModelled, "Probes ask the node about the pod", "", nil),
		row(svc, GlobalAddress, ignored, "Not read on a Service", "", addressByName),
		row(svc, RegionalAddress, ignored, "Not read on a Service", "", addressByName),
		row(svc, NEGStatus, controller, "The NEG of each port, and their zones", "", nil),
		row(svc, "networking.gke.io/target-pool", controller, "The target pool; lbsim does not write it", "", nil),
		row(svc, "networking.gke.io/backend-service", controller, "The backend service; lbsim does not write it", "", nil),

		row(ing, IngressClass, partly, "`gce` is external and `gce-internal` internal; `gce-regional-external` is not modelled", "`gce`, unless `spec.ingressClassName` is set", nil),
		row(ing, AllowHTTP, modelled, "`false` closes port 80", "true", allowHTTPUnread),
		row(ing, GlobalAddress, modelled, "The name of a reserved global address, for `gce`", "an ephemeral address", nil),
		row(ing, RegionalAddress, modelled, "The name of a reserved internal address, for `gce-internal`", "an ephemeral address", nil),
		row(ing, PreSharedCerts, modelled, "Names of certificates in the project, served ahead of those from Secrets", "", nil),
		row(ing, FrontendConfigName, modelled, "The name of a FrontendConfig", "", nil),
		row(ing, SuppressXPN, noTraffic, "`true` mutes the events that ask for firewall changes in a Shared VPC", "false", nil),
		row(ing, ManagedCertificates, partly, "Names of ManagedCertificates, which are taken to be issued at once", "", managedUnread),
		row(ing, GlobalAccess, ignored, "Not read on an Ingress", "", always(
			"GKE's Ingress controller never turns on global access, so only clients in the cluster's region reach an internal Ingress.",
			"call it from the same region, or use an internal LoadBalancer Service with this annotation, or a Gateway.")),
		row(ing, BalancerType, ignored, "Not read on an Ingress", "", always(
			"Only its class makes an Ingress internal.", fmt.Sprintf("remove it, and set the annotation %s: %s.", IngressClass, ClassInternal))),
		row(ing, StatusBackends, controller, "Each backend service's health at the last sync", "", nil),
		row(ing, StatusURLMap, controller, "The URL map", "", nil),
		row(ing, StatusRedirectMap, controller, "The URL map that redirects to HTTPS", "", nil),
		row(ing, StatusHTTPRule, controller, "The forwarding rule for port 80", "", nil),
		row(ing, StatusHTTPProxy, controller, "The proxy for port 80", "", nil),
		row(ing, StatusHTTPSRule, controller, "The forwarding rule for port 443", "", nil),
		row(ing, StatusHTTPSProxy, controller, "The proxy for port 443", "", nil),
		row(ing, StatusCerts, controller, "The certificates served", "", nil),
		row(ing, StatusAddress, controller, "The address that the controller reserved to serve both ports", "", nil),
	}, gatewayAnnotations()...)
}

func always(why, fix string) unreadFunc {
	return func(metav1.Object, bool) annotation.Unread { return annotation.Unread{Why: why, Fix: fix} }
}

func replacedBy(winner Key, otherwise unreadFunc) unreadFunc {
	return func(o metav1.Object, legacy bool) annotation.Unread {
		if _, set := First(o, winner); set {
			return annotation.Unread{Why: fmt.Sprintf("The controller reads %s instead when both are set.", winner), Fix: "keep one of the two."}
		}
		if otherwise == nil {
			return annotation.Unread{}
		}
		return otherwise(o, legacy)
	}
}

func unknownType(key Key) unreadFunc {
	return func(o metav1.Object, _ bool) annotation.Unread {
		if HasClass(o, L4External) && strings.EqualFold(key.On(o), "internal") {
			return annotation.Unread{Why: "spec.loadBalancerClass outranks it, and makes the load balancer external.", Fix: "use the class " + L4Internal + "."}
		}
		if Internal(o) || key.On(o) == "External" {
			return annotation.Unread{}
		}
		return annotation.Unread{
			Why: fmt.Sprintf("The controller knows only the value \"Internal\", so %q leaves the load balancer external.", key.On(o)),
			Fix: `set it to "Internal", or remove it.`,
		}
	}
}

func rbsUnread(o metav1.Object, _ bool) annotation.Unread {
	switch {
	case Internal(o):
		return annotation.Unread{Why: "It is read only for an external load balancer.", Fix: "remove the annotation."}
	case RBS.On(o) != "enabled" && !HasClass(o, L4External):
		return annotation.Unread{Why: fmt.Sprintf("Only \"enabled\" asks for a backend service, not %q.", RBS.On(o)), Fix: `set it to "enabled".`}
	}
	return annotation.Unread{}
}

func addressByName(metav1.Object, bool) annotation.Unread {
	return annotation.Unread{
		Why: "Only an Ingress takes an address by this name.",
		Fix: "move it to the Ingress; for the Service's own load balancer, put the IP of a regional address in spec.loadBalancerIP.",
	}
}

func internalOnly(o metav1.Object, _ bool) annotation.Unread {
	if Internal(o) {
		return annotation.Unread{}
	}
	return annotation.Unread{
		Why: "It is read only on an internal load balancer, and this Service does not ask for one.",
		Fix: fmt.Sprintf("add the annotation %s: Internal, or remove this one.", BalancerType),
	}
}

func externalOnly(o metav1.Object, _ bool) annotation.Unread {
	if !Internal(o) {
		return annotation.Unread{}
	}
	return annotation.Unread{Why: "An internal load balancer has no network tier.", Fix: "remove the annotation."}
}

func globalAccessUnread(o metav1.Object, legacy bool) annotation.Unread {
	if value := GlobalAccess.On(o); Internal(o) && value != "true" && value != "false" {
		return annotation.Unread{Why: fmt.Sprintf("Only \"true\" turns global access on, not %q.", value), Fix: `set it to "true".`}
	}
	return internalOnly(o, legacy)
}

func sourceRangesUnread(o metav1.Object, _ bool) annotation.Unread {
	if svc, ok := o.(*corev1.Service); ok && len(svc.Spec.LoadBalancerSourceRanges) > 0 {
		return annotation.Unread{Why: "spec.loadBalancerSourceRanges replaces it.", Fix: "move its ranges to that field."}
	}
	return annotation.Unread{}
}

func allowHTTPUnread(o metav1.Object, _ bool) annotation.Unread {
	if value := AllowHTTP.On(o); ServesHTTP(o) && !isTrue(value) {
		return annotation.Unread{Why: fmt.Sprintf("%q is not a boolean, so port 80 stays open.", value), Fix: `set it to "false".`}
	}
	return annotation.Unread{}
}

func managedUnread(o metav1.Object, _ bool) annotation.Unread {
	if ing, ok := o.(*networkingv1.Ingress); ok && ClassOf(ing) == ClassInternal {
		return annotation.Unread{
			Why: "An internal Ingress cannot use Google-managed certificates.",
			Fix: fmt.Sprintf("use a TLS Secret, or name a regional certificate in %s.", PreSharedCerts),
		}
	}
	return annotation.Unread{}
}
