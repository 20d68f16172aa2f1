package crd

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	label     = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	subdomain = label + `(\.` + label + `)*`
	pathLike  = `[A-Za-z0-9\/\-._~%!$&'()*+,;=:]+`
	hostLike  = `^(\*\.)?` + subdomain + `$`
	ownGroup  = `"` + v1.GroupName + `"`
)

var (
	group       = text(0, 253, `^$|^`+subdomain+`$`)
	kind        = text(1, 63, `^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`)
	name        = text(1, 253, "")
	namespace   = text(1, 63, `^`+label+`$`)
	preciseName = text(1, 253, `^`+subdomain+`$`)
	hostname    = text(1, 253, hostLike)
	port        = number(1, 65535)
	options     = mapOf(text(0, 4096, ""), 16)

	localRef  = object(fields{"group": group, "kind": kind, "name": name}, "group", "kind", "name")
	objectRef = localRef.with(fields{"namespace": namespace})
)

// refTo is a reference that needs only a name.
func refTo(usualGroup, usualKind string) node {
	return object(fields{"group": group.or(usualGroup), "kind": kind.or(`"` + usualKind + `"`), "name": name, "namespace": namespace}, "name")
}

var specs = sync.OnceValue(func() map[string]node {
	return map[string]node{
		"GatewayClass": object(fields{
			"controllerName": text(1, 253, `^`+subdomain+`\/`+pathLike+`$`), "description": text(0, 64, ""), "parametersRef": objectRef,
		}, "controllerName"),
		"Gateway":          gateway(),
		"ListenerSet":      object(fields{"parentRef": refTo(ownGroup, "Gateway"), "listeners": listeners()}, "listeners", "parentRef"),
		"HTTPRoute":        httpRoute(),
		"GRPCRoute":        grpcRoute(),
		"TLSRoute":         tlsRoute(),
		"TCPRoute":         streamRoute(),
		"UDPRoute":         streamRoute(),
		"BackendTLSPolicy": backendTLSPolicy(),
		"ReferenceGrant": object(fields{
			"from": list(object(fields{"group": group, "kind": kind, "namespace": namespace}, "group", "kind", "namespace"), 1, 16),
			"to":   list(object(localRef.fields, "group", "kind"), 1, 16),
		}, "from", "to"),
	}
})

// anyPair reports whether two different items of a list are related.
func anyPair[T any](items []T, related func(a, b T) bool) bool {
	for i, a := range items {
		if slices.ContainsFunc(items[i+1:], func(b T) bool { return related(a, b) }) {
			return true
		}
	}
	return false
}

// checkSections is for the references in a list, called plural, to objects called singular.
func checkSections(refs []v1.ParentReference, f *faults, plural, singular string) {
	same := func(a, b v1.ParentReference) bool {
		return ptr.Equal(a.Group, b.Group) && ptr.Equal(a.Kind, b.Kind) && a.Name == b.Name &&
			ptr.Deref(a.Namespace, "") == ptr.Deref(b.Namespace, "")
	}
	section := func(r v1.ParentReference) v1.SectionName { return ptr.Deref(r.SectionName, "") }
	when := " when " + plural + " includes 2 or more references to the same " + singular
	f.when(anyPair(refs, func(a, b v1.ParentReference) bool { return same(a, b) && (section(a) == "") != (section(b) == "") }),
		"sectionName must be specified"+when)
	// The experimental channel, which many clusters have, tells references apart by their ports too.
	f.when(anyPair(refs, func(a, b v1.ParentReference) bool {
		return same(a, b) && section(a) == section(b) && (a.Port == nil || b.Port == nil || *a.Port == *b.Port)
	}), "sectionName must be unique"+when)
}

func backendTLSPolicy() node {
	targets := ruled(list(localRef.with(fields{"sectionName": preciseName}), 1, 16), func(refs []v1.ParentReference, f *faults) {
		checkSections(refs, f, "targetRefs", "target")
	})
	uri := text(1, 253, `^(([^:/?#]+):)(//([^/?#]*))([^?#]*)(\?([^#]*))?(#(.*))?`)
	alternative := ruled(object(fields{"type": oneOf("Hostname URI"), "hostname": hostname, "uri": uri}, "type"),
		func(n v1.SubjectAltName, f *faults) {
			for is, given := range inOrder(map[string]bool{"Hostname": n.Hostname != "", "URI": n.URI != ""}) {
				f.when(string(n.Type) == is && !given, "SubjectAltName element must contain "+is+", if Type is set to "+is)
				f.when(string(n.Type) != is && given, "SubjectAltName element must not contain "+is+", if Type is not set to "+is)
			}
		})
	validation := ruled(object(fields{
		"hostname": preciseName, "caCertificateRefs": list(localRef, 0, 8), "subjectAltNames": list(alternative, 0, 5),
		"wellKnownCACertificates": text(1, 253, `^(System|(`+subdomain+`/`+keyName+`))$`),
	}, "hostname"), func(v v1.BackendTLSPolicyValidation, f *faults) {
		own, wellKnown := len(v.CACertificateRefs) > 0, ptr.Deref(v.WellKnownCACertificates, "") != ""
		f.when(own && wellKnown, "must not contain both CACertificateRefs and WellKnownCACertificates")
		f.when(!own && !wellKnown, "must specify either CACertificateRefs or WellKnownCACertificates")
	})
	return object(fields{"targetRefs": targets, "validation": validation, "options": options}, "targetRefs", "validation")
}

// inOrder goes through a map by its keys.
func inOrder[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
