package rules

import (
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// IngressClassAnnotation is the forerunner of spec.ingressClassName.
const IngressClassAnnotation = "kubernetes.io/ingress.class"

// ingress follows pkg/apis/networking/validation.
func (r *report) ingress(ingress *networkingv1.Ingress, creating bool) {
	s := ingress.Spec
	r.invalidIf(len(s.Rules) == 0 && s.DefaultBackend == nil, spec(), s.Rules, "either `defaultBackend` or `rules` must be specified")
	if s.DefaultBackend != nil {
		r.backend(spec("defaultBackend"), *s.DefaultBackend)
	}
	for i, rule := range s.Rules {
		at := spec("rules").Index(i)
		if rule.Host != "" {
			r.notAnIP(at.Child("host"), rule.Host)
			r.host(at.Child("host"), rule.Host)
		}
		if rule.HTTP == nil {
			continue
		}
		r.requiredIf(len(rule.HTTP.Paths) == 0, at.Child("http", "paths"), "")
		for j, path := range rule.HTTP.Paths {
			r.ingressPath(at.Child("http", "paths").Index(j), path)
		}
	}
	for i, tls := range s.TLS {
		at := spec("tls").Index(i)
		for j, host := range tls.Hosts {
			r.host(at.Child("hosts").Index(j), host)
		}
		if tls.SecretName != "" {
			r.name(at.Child("secretName"), tls.SecretName, validation.IsDNS1123Subdomain)
		}
	}
	if class := s.IngressClassName; class != nil {
		r.invalid(spec("ingressClassName"), *class, validation.IsDNS1123Subdomain(*class)...)
		value, annotated := ingress.Annotations[IngressClassAnnotation]
		r.invalidIf(creating && annotated && value != *class, field.NewPath("annotations", IngressClassAnnotation), value,
			"must match `ingressClassName` when both are specified")
	}
}

func (r *report) host(at *field.Path, host string) {
	check := validation.IsDNS1123Subdomain
	if strings.Contains(host, "*") {
		check = validation.IsWildcardDNS1123Subdomain
	}
	r.invalid(at, host, check(host)...)
}

func (r *report) ingressPath(at *field.Path, p networkingv1.HTTPIngressPath) {
	if p.PathType == nil {
		r.add(field.Required(at.Child("pathType"), "pathType must be specified"))
		return
	}
	oneOf(r, at.Child("pathType"), *p.PathType, networkingv1.PathTypeExact,
		networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	portable := *p.PathType == networkingv1.PathTypeExact || *p.PathType == networkingv1.PathTypePrefix
	if portable || *p.PathType == networkingv1.PathTypeImplementationSpecific && p.Path != "" {
		r.invalidIf(!strings.HasPrefix(p.Path, "/"), at.Child("path"), p.Path, "must be an absolute path")
	}
	for _, sequence := range []string{"//", "/./", "/../", "%2f", "%2F"} {
		r.invalidIf(portable && strings.Contains(p.Path, sequence), at.Child("path"), p.Path, fmt.Sprintf("must not contain '%s'", sequence))
	}
	for _, suffix := range []string{"/..", "/."} {
		r.invalidIf(portable && strings.HasSuffix(p.Path, suffix), at.Child("path"), p.Path, fmt.Sprintf("cannot end with '%s'", suffix))
	}
	r.backend(at.Child("backend"), p.Backend)
}

func (r *report) backend(at *field.Path, b networkingv1.IngressBackend) {
	switch {
	case b.Resource != nil && b.Service != nil:
		r.invalid(at, "", "cannot set both resource and service backends")
	case b.Resource != nil:
		r.reference(at.Child("resource"), b.Resource.APIGroup, b.Resource.Kind, b.Resource.Name)
	case b.Service != nil:
		r.name(at.Child("service", "name"), b.Service.Name, r.version.serviceName)
		r.backendPort(at, b.Service.Port)
	default:
		r.invalid(at, "", "resource or service backend is required")
	}
}

func (r *report) backendPort(at *field.Path, port networkingv1.ServiceBackendPort) {
	switch {
	case port.Name != "" && port.Number != 0:
		r.invalid(at, "", "cannot set both port name & port number")
	case port.Name != "":
		r.name(at.Child("service", "port", "name"), port.Name, validation.IsValidPortName)
	case port.Number != 0:
		r.portNumber(at.Child("service", "port", "number"), port.Number)
	default:
		r.add(field.Required(at, "port name or number is required"))
	}
}

func (r *report) reference(at *field.Path, group *string, kind, name string) {
	if group != nil {
		r.invalid(at.Child("apiGroup"), *group, validation.IsDNS1123Subdomain(*group)...)
	}
	r.name(at.Child("kind"), kind, pathSegment)
	r.name(at.Child("name"), name, pathSegment)
}

func defaultIngressClass(class *networkingv1.IngressClass) {
	if p := class.Spec.Parameters; p != nil {
		defaultTo(&p.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
	}
}

func (r *report) ingressClass(class, old *networkingv1.IngressClass) {
	const longestController = 250
	if old != nil {
		r.immutable(spec("controller"), class.Spec.Controller, old.Spec.Controller)
	}
	if len(class.Spec.Controller) > longestController {
		r.add(field.TooLong(spec("controller"), "", longestController))
	}
	r.add(validation.IsDomainPrefixedPath(spec("controller"), class.Spec.Controller)...)
	p, at := class.Spec.Parameters, spec("parameters")
	if p == nil {
		return
	}
	r.reference(at, p.APIGroup, p.Kind, p.Name)
	oneOf(r, at.Child("scope"), *p.Scope, "Cluster", "Namespace")
	r.forbiddenIf(*p.Scope == "Cluster" && p.Namespace != nil, at.Child("namespace"), "`parameters.scope` is set to 'Cluster'")
	r.requiredIf(*p.Scope == "Namespace" && p.Namespace == nil, at.Child("namespace"), "`parameters.scope` is set to 'Namespace'")
	if *p.Scope == "Namespace" && p.Namespace != nil {
		r.invalid(at.Child("namespace"), *p.Namespace, validation.IsDNS1123Label(*p.Namespace)...)
	}
}
