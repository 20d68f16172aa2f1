// Package frontdoor reads each kind of object that asks for traffic from outside into one value.
// Steps, findings and reports know only that value, so a new kind needs only its reader.
package frontdoor

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/provider"
)

// A FrontDoor is an object as it was when it was read. The zero value is no object.
type FrontDoor struct {
	// ID and Group name it, and Kind is as manifests write it.
	ID          provider.Object
	Group, Kind string
	Object      metav1.Object
	// Exposed is false for one that does not ask for outside traffic as it stands, such as a ClusterIP Service.
	Exposed bool
	// Class picks its controller, and ClassField is where it is written. Both are empty if it has none.
	Class      string
	ClassField []string
	// Addresses are the IP addresses and hostnames in its status.
	Addresses []string
	Routes    []Route
	// Unsampled holds the fields of the rules that have no route, because no sample request would show whether they work.
	Unsampled [][]string
	// Pools, if not nil, names its own among those of a load balancer that it may share.
	Pools []string
	// Unmodelled names its API if lbsim knows the kind only by name. It then has no routes.
	Unmodelled string
	// Via names the proxy in the cluster that takes it, if one does. Entry is then the front door that
	// leads to that proxy, if there is any. Its addresses and its routes' ports are that one's.
	Via   string
	Entry provider.Object
	// Gateway names the one of the cloud's own through which it is called, if any. That may be itself.
	Gateway provider.Object
}

// A Route is one port, or one HTTP rule on one port.
type Route struct {
	Port     uint16
	Protocol corev1.Protocol
	// Rule is nil for a whole port. Sample is then zero, and otherwise a request that the rule matches.
	Rule   *Rule
	Sample Rule
	// Header, as "Name: value", and Post are what else a request needs to match it.
	Header string
	Post   bool
	// Answer is the status with which the proxy itself answers, or 0. Leaves is true if that redirects to another site.
	Answer int
	Leaves bool
	// Unguarded quotes the setting that asks for a login which the controller leaves out on this port.
	Unguarded string
	// TLS is true if the object says that clients speak it here.
	TLS bool
	// Optional is true if the controller may leave the port out without breaking a promise.
	Optional bool
	// Field is where the object declares it.
	Field    []string
	Backends []Backend
	// Sharers are the Services of other objects that rightly get some of its requests, or all, as a canary's does.
	Sharers []provider.Object
	// Allow and Deny are the lists of clients that it asks a proxy to enforce.
	Allow, Deny []netip.Prefix
	// Speaks is what that proxy is to speak to its backends.
	Speaks Speaks
}

// Speaks is how a proxy calls a backend.
type Speaks struct{ TLS, GRPC bool }

// Services returns its Backends' and its Sharers.
func (r Route) Services() (services []provider.Object) {
	for _, b := range r.Backends {
		services = append(services, b.Service)
	}
	return append(services, r.Sharers...)
}

// A Rule is a host and a path.
type Rule struct {
	Host string `json:"host"`
	Path string `json:"path"`
}

// A Backend is a port of a Service, and its share of a route's traffic.
type Backend struct {
	Service provider.Object
	// Port is the number or the name of an entry in the Service's ports.
	Port   intstr.IntOrString
	Weight int
}

// String is as findings write it.
func (r Rule) String() string { return r.Host + r.Path }

// Address returns the first, or "".
func (d FrontDoor) Address() string {
	if len(d.Addresses) == 0 {
		return ""
	}
	return d.Addresses[0]
}

// Service returns the object if it is a Service, and else nil. It is for what only a Service has, such as node ports.
func (d FrontDoor) Service() *corev1.Service {
	svc, _ := d.Object.(*corev1.Service)
	return svc
}

// Backends names the Services that it sends to, each once. A Service sends to itself.
func (d FrontDoor) Backends() (services []provider.Object) {
	seen := map[provider.Object]bool{}
	for _, r := range d.Routes {
		for _, b := range r.Backends {
			if !seen[b.Service] {
				seen[b.Service], services = true, append(services, b.Service)
			}
		}
	}
	return services
}

// Uses reports whether it sends to a port of a Service.
func (d FrontDoor) Uses(service provider.Object, port corev1.ServicePort) bool {
	return slices.ContainsFunc(d.Routes, func(r Route) bool {
		return slices.ContainsFunc(r.Backends, func(b Backend) bool {
			return b.Service == service && (b.Port == intstr.FromInt32(port.Port) || b.Port == intstr.FromString(port.Name))
		})
	})
}

// Same reports whether two routes take the same requests.
func (r Route) Same(other Route) bool {
	return r.Port == other.Port && r.Protocol == other.Protocol && r.Sample == other.Sample &&
		r.Header == other.Header && r.Post == other.Post &&
		(r.Rule == nil) == (other.Rule == nil) && (r.Rule == nil || *r.Rule == *other.Rule)
}

// IsDefault reports whether it is for what no other route of an Ingress takes.
func (r Route) IsDefault() bool { return slices.Equal(r.Field, []string{"spec", "defaultBackend"}) }
