package kinds

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Custom kind is one that a CRD brings and that bears on traffic. Each cloud declares its own; [Portable] has the rest.
type Custom struct {
	schema.GroupKind
	// Versions has the current one first.
	Versions []string
	// Retired are those that today's CRD no longer serves.
	Retired []string
	// Type, if not nil, is the struct whose fields a manifest may have.
	Type reflect.Type
	Role Role
	// API is what findings call the family of kinds that it belongs to. Empty means the kind itself.
	API string
	// Installed is true if a cluster of the cloud has its CRD from the start.
	Installed bool
	// Generated, if not nil, reports whether a controller made the object for another.
	Generated func(metav1.Object) bool
	// Plain are the keys in its spec under which strings bear on traffic. Other strings may be secrets.
	Plain []string
	// Verbatim are more such keys, under which headers and queries are kept too, because routes go by them.
	Verbatim []string
}

// A Role is what a custom kind does to traffic.
type Role uint8

// The roles.
const (
	Setting   Role = iota // other objects name it
	FrontDoor             // it asks for traffic from outside
	Policy                // it says who may reach pods
	Record                // a controller defines it, and keeps its own state there
)

// NewCustom declares a kind.
func NewCustom(role Role, group, kind string, versions ...string) Custom {
	return Custom{GroupKind: schema.GroupKind{Group: group, Kind: kind}, Versions: versions, Role: role}
}

// Current describes the kind at its current version.
func (c Custom) Current() Kind { return Of(c.WithVersion(c.Versions[0])) }

// Find returns the declaration of a kind.
func Find(declared []Custom, kind schema.GroupKind) (Custom, bool) {
	i := slices.IndexFunc(declared, func(c Custom) bool { return c.GroupKind == kind })
	if i < 0 {
		return Custom{}, false
	}
	return declared[i], true
}

// Portable lists the custom kinds that belong to no cloud.
func Portable() (all []Custom) {
	declare := func(api string, role Role, group, version string, kinds ...string) {
		for _, kind := range kinds {
			c := NewCustom(role, group, kind, version)
			c.API = api
			all = append(all, c)
		}
	}
	declare("Istio", FrontDoor, "networking.istio.io", "v1", "VirtualService")
	for _, group := range []string{"traefik.io", "traefik.containo.us"} {
		declare("Traefik", FrontDoor, group, "v1alpha1", "IngressRoute", "IngressRouteTCP", "IngressRouteUDP")
	}
	declare("Contour", FrontDoor, "projectcontour.io", "v1", "HTTPProxy")
	declare("Emissary", FrontDoor, "getambassador.io", "v3alpha1", "Mapping", "TCPMapping")
	declare("F5's NGINX Ingress Controller", FrontDoor, "k8s.nginx.org", "v1", "VirtualServer", "TransportServer")
	declare("Kong", FrontDoor, "configuration.konghq.com", "v1beta1", "TCPIngress", "UDPIngress")
	declare("APISIX", FrontDoor, "apisix.apache.org", "v2", "ApisixRoute")
	declare("Gloo", FrontDoor, "gateway.solo.io", "v1", "VirtualService")
	declare("Skipper", FrontDoor, "zalando.org", "v1", "RouteGroup")
	declare("OpenShift's router", FrontDoor, "route.openshift.io", "v1", "Route")

	declare("Cilium's policies", Policy, "cilium.io", "v2", "CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy")
	declare("Calico's policies", Policy, "projectcalico.org", "v3", "NetworkPolicy", "GlobalNetworkPolicy")
	declare("Calico's policies", Policy, "crd.projectcalico.org", "v1", "NetworkPolicy", "GlobalNetworkPolicy")
	declare("Istio's policies", Policy, "security.istio.io", "v1", "AuthorizationPolicy")
	declare("Antrea's policies", Policy, "crd.antrea.io", "v1beta1", "NetworkPolicy", "ClusterNetworkPolicy")
	declare("cluster-wide network policies", Policy, "policy.networking.k8s.io",
		"v1alpha1", "AdminNetworkPolicy", "BaselineAdminNetworkPolicy")
	declare("cluster-wide network policies", Policy, "policy.networking.k8s.io", "v1alpha2", "ClusterNetworkPolicy")
	return all
}
