package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

// A Listener is a Gateway's own, or one of a ListenerSet's.
type Listener struct {
	v1.Listener
	Gateway *Gateway
	// Owner declares it, at Field.
	Owner provider.Object
	Field []string
	// Kinds are those of the routes that it takes, and Routes those that are attached, even if it does not work.
	Kinds  []string
	Routes []*Route
	// Certificates are those that CertificateRefs name. Clients, if not nil, asks for theirs.
	CertificateRefs []Reference
	Certificates    []*corev1.Secret
	Clients         *ClientCheck
	// Refused makes Accepted false, and Unresolved ResolvedRefs. Conflict makes Conflicted true.
	Refused, Unresolved, Conflict *Fault
}

// A ClientCheck is a listener's validation of its clients' certificates.
type ClientCheck struct {
	Refs []Reference
	// Roots is in PEM. It is empty if they are hidden.
	Roots    string
	Optional bool
}

// Host is its hostname, or "" for all.
func (l *Listener) Host() string { return string(ptr.Deref(l.Hostname, "")) }

// EndsTLS is false for a plain listener, and one that passes TLS through.
func (l *Listener) EndsTLS() bool {
	return l.Protocol == v1.HTTPSProtocolType || l.TLS != nil && ptr.Deref(l.TLS.Mode, v1.TLSModeTerminate) == v1.TLSModeTerminate
}

// IsHTTP is true of HTTPS too.
func (l *Listener) IsHTTP() bool {
	return l.Protocol == v1.HTTPProtocolType || l.Protocol == v1.HTTPSProtocolType
}

// Fault says why it is not programmed, or is nil. A kind of route that it cannot take leaves it the others.
func (l *Listener) Fault() *Fault {
	if f := l.Unresolved; f != nil && f.Reason == string(v1.ListenerReasonInvalidRouteKinds) && len(l.Kinds) > 0 {
		return cmp.Or(l.Conflict, l.Refused)
	}
	return cmp.Or(l.Conflict, l.Refused, l.Unresolved)
}

func (g *Gateway) addListeners(owner provider.Object, kind string, declared []v1.Listener) (added []*Listener) {
	for i, spec := range declared {
		l := &Listener{Listener: spec, Gateway: g, Owner: owner, Field: item("listeners", i)}
		l.readKinds()
		l.readCertificates(kind)
		l.readClientCheck()
		added = append(added, l)
	}
	// An earlier object's listeners win. Among those that are left of one object's, none does.
	for _, group := range [][]*Listener{g.Listeners, added} {
		rivals := keep(group, func(l *Listener) bool { return l.Conflict == nil })
		for _, l := range added {
			for _, other := range rivals {
				l.Conflict = cmp.Or(l.Conflict, l.ConflictWith(other))
			}
		}
	}
	g.Listeners = append(g.Listeners, added...)
	return added
}

// ConflictWith returns nil if a request can be for only one of the two.
func (l *Listener) ConflictWith(other *Listener) *Fault {
	family := func(l *Listener) v1.ProtocolType {
		if l.Protocol == v1.HTTPSProtocolType {
			return v1.TLSProtocolType
		}
		return l.Protocol
	}
	if l == other || l.Port != other.Port || l.Refused != nil || other.Refused != nil ||
		(l.Protocol == v1.UDPProtocolType) != (other.Protocol == v1.UDPProtocolType) {
		return nil
	}
	both := fmt.Sprintf("Listener %q and listener %q of %s both have port %d", l.Name, other.Name, other.Owner, l.Port)
	if family(l) != family(other) {
		return NewFault(v1.ListenerReasonProtocolConflict, l.Field,
			fmt.Sprintf("%s, one for %s and one for %s.", both, l.Protocol, other.Protocol),
			"give one of them another port.")
	} else if l.Host() == other.Host() {
		return NewFault(v1.ListenerReasonHostnameConflict, l.Field, both+" and the same hostname.", "give one of them another hostname or port.")
	}
	return nil
}

func (l *Listener) readKinds() {
	r := l.Gateway.Resolution
	supported, known := r.Protocols[l.Protocol]
	if !known {
		var protocols []string
		for _, p := range slices.Sorted(maps.Keys(r.Protocols)) {
			protocols = append(protocols, string(p))
		}
		l.Refused = NewFault(v1.ListenerReasonUnsupportedProtocol, Under(l.Field, "protocol"),
			fmt.Sprintf("%s does not take the protocol %q of listener %q.", r.Title, l.Protocol, l.Name), "use one of "+prose.List(protocols)+".")
		return
	}
	if l.AllowedRoutes == nil || len(l.AllowedRoutes.Kinds) == 0 {
		l.Kinds = supported
		return
	}
	for _, k := range l.AllowedRoutes.Kinds {
		if ptr.Deref(k.Group, v1.GroupName) != v1.GroupName || !slices.Contains(supported, string(k.Kind)) {
			l.Unresolved = NewFault(v1.ListenerReasonInvalidRouteKinds, Under(l.Field, "allowedRoutes", "kinds"),
				fmt.Sprintf("Listener %q allows the kind %s, which %s does not take for %s.", l.Name, k.Kind, r.Title, l.Protocol),
				"allow only "+prose.List(supported)+".")
		} else if !slices.Contains(l.Kinds, string(k.Kind)) {
			l.Kinds = append(l.Kinds, string(k.Kind))
		}
	}
}

func (l *Listener) readCertificates(ownerKind string) {
	for i := 0; l.EndsTLS() && l.TLS != nil && i < len(l.TLS.CertificateRefs); i++ {
		ref := l.TLS.CertificateRefs[i]
		r := referTo(ref.Group, ref.Kind, ref.Namespace, ref.Name, ownerKind, l.Owner.Namespace,
			Under(Under(l.Field, "tls", "certificateRefs"), i))
		l.CertificateRefs = append(l.CertificateRefs, r)
		if secret, fault := l.Gateway.Resolution.keyPair(r, string(v1.ListenerReasonInvalidCertificateRef)); fault != nil {
			l.Unresolved = fault
		} else {
			l.Certificates = append(l.Certificates, secret)
		}
	}
}

// NeedSecrets is for an implementation that takes certificates from nothing else.
func (g *Gateway) NeedSecrets() {
	for _, l := range g.Listeners {
		if l.EndsTLS() && len(l.CertificateRefs) == 0 {
			l.Unresolved = NewFault(v1.ListenerReasonInvalidCertificateRef, l.Field,
				fmt.Sprintf("Listener %q ends TLS and names no certificate.", l.Name),
				"name a Secret in tls.certificateRefs.")
		}
	}
}

func (l *Listener) readClientCheck() {
	g := l.Gateway
	if g.Spec.TLS == nil || g.Spec.TLS.Frontend == nil || l.Protocol != v1.HTTPSProtocolType {
		return
	}
	wanted := g.Spec.TLS.Frontend.Default.Validation
	for _, own := range g.Spec.TLS.Frontend.PerPort {
		if own.Port == l.Port {
			wanted = own.TLS.Validation
		}
	}
	if wanted == nil {
		return
	}
	l.Clients = &ClientCheck{Optional: wanted.Mode == v1.AllowInsecureFallback}
	for _, ref := range wanted.CACertificateRefs {
		l.Clients.Refs = append(l.Clients.Refs,
			referTo(&ref.Group, &ref.Kind, ref.Namespace, ref.Name, GatewayKind, g.Namespace, []string{"spec", "tls", "frontend"}))
	}
	var fault *Fault
	if l.Clients.Roots, fault = g.Resolution.roots(l.Clients.Refs, string(v1.ListenerReasonInvalidCACertificateKind)); fault != nil {
		l.Unresolved, l.Refused = fault, new(*fault)
		l.Refused.Reason = string(v1.ListenerReasonNoValidCACertificate)
	}
}

// Covers reports whether a host, or all that a wildcard stands for, is within a pattern. An empty pattern is all hosts.
func Covers(pattern, host string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == "" || pattern == host || wild && strings.HasSuffix(host, suffix)
}

// NarrowerFirst orders hosts: exact ones, wildcards by their length, and then none.
func NarrowerFirst(a, b string) int {
	exact := func(host string) int {
		if strings.HasPrefix(host, "*") {
			return 0
		}
		return len(host)
	}
	return cmp.Or(exact(b)-exact(a), len(b)-len(a), strings.Compare(a, b))
}

// HostsOf returns those that it has in common with a route. "" is all.
func (l *Listener) HostsOf(r *Route) (hosts []string) {
	if len(r.Spec.Hostnames) == 0 {
		return []string{l.Host()}
	}
	for _, name := range r.Spec.Hostnames {
		host := string(name)
		if !Covers(l.Host(), host) && Covers(host, l.Host()) {
			host = l.Host()
		}
		if Covers(l.Host(), host) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
