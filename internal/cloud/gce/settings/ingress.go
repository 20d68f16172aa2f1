package settings

import (
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The classes that the controller takes.
const (
	ClassExternal = "gce"
	ClassInternal = "gce-internal"
)

// DefaultBackend is the Service in kube-system that answers what no rule matches.
const DefaultBackend = "default-http-backend"

// ClassOf returns the class under which the controller takes an Ingress, or "".
// It has no support for IngressClass: spec.ingressClassName only keeps it away.
func ClassOf(ing *networkingv1.Ingress) string {
	switch class := IngressClass.On(ing); {
	case class == ClassExternal, class == ClassInternal:
		return class
	case class == "" && ing.Spec.IngressClassName == nil:
		return ClassExternal
	}
	return ""
}

// Served reports whether an Ingress should have a load balancer.
func Served(ing *networkingv1.Ingress) bool {
	return ClassOf(ing) != "" && ing.DeletionTimestamp == nil
}

// ServesHTTP reports whether an Ingress leaves port 80 open, as any value but a false one does.
func ServesHTTP(ing metav1.Object) bool {
	allow, err := strconv.ParseBool(AllowHTTP.On(ing))
	return allow || err != nil
}

// MutesXPN reports whether an Ingress wants no events about a Shared VPC's firewall.
func MutesXPN(ing metav1.Object) bool { return isTrue(SuppressXPN.On(ing)) }

func isTrue(value string) bool {
	parsed, _ := strconv.ParseBool(value)
	return parsed
}

// NamesIn returns the comma-separated names in an annotation.
func NamesIn(o metav1.Object, key Key) []string {
	var names []string
	for name := range strings.SplitSeq(key.On(o), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// A Ref is a port of a Service, as an Ingress names it.
type Ref struct {
	Namespace, Name string
	Port            networkingv1.ServiceBackendPort
}

// Service returns "namespace/name".
func (r Ref) Service() string { return r.Namespace + "/" + r.Name }

// SystemDefault refers to the [DefaultBackend].
func SystemDefault() Ref {
	return Ref{metav1.NamespaceSystem, DefaultBackend, networkingv1.ServiceBackendPort{Name: "http"}}
}

// RefsOf returns every Service port that an Ingress sends to, the system's default backend included.
func RefsOf(ing *networkingv1.Ingress) []Ref {
	var refs []Ref
	add := func(b networkingv1.IngressBackend) {
		if b.Service != nil {
			refs = append(refs, Ref{ing.Namespace, b.Service.Name, b.Service.Port})
		}
	}
	for _, rule := range ing.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(path.Backend)
			}
		}
	}
	if ing.Spec.DefaultBackend == nil {
		return append(refs, SystemDefault())
	}
	add(*ing.Spec.DefaultBackend)
	return refs
}

// IngressController is the upstream project that serves Ingresses and network endpoint groups.
const IngressController = "ingress-gce"
