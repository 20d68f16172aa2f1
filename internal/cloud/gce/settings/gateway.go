package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// GatewayController names GKE's own, whose source is not public. It is modelled from "Deploying Gateways" and users' published events.
const GatewayController = "gke-gateway-controller"

// The GatewayClasses that are modelled.
const (
	GlobalClass   = "gke-l7-global-external-managed"
	RegionalClass = "gke-l7-regional-external-managed"
	InternalClass = "gke-l7-rilb"
	ClassicClass  = "gke-l7-gxlb"
)

// A Balancer is the kind that a GatewayClass makes.
type Balancer struct {
	// Scheme is the load balancing scheme.
	Scheme   string
	Regional bool
}

// Internal reports whether it has a private address.
func (b Balancer) Internal() bool { return b.Scheme == "INTERNAL_MANAGED" }

// BalancerOf reports false for a Gateway of a class that is not modelled.
func BalancerOf(g *gateway.Gateway) (Balancer, bool) {
	switch g.Class.Name {
	case GlobalClass:
		return Balancer{Scheme: "EXTERNAL_MANAGED"}, true
	case RegionalClass:
		return Balancer{Scheme: "EXTERNAL_MANAGED", Regional: true}, true
	case InternalClass:
		return Balancer{Scheme: "INTERNAL_MANAGED", Regional: true}, true
	case ClassicClass:
		return Balancer{Scheme: "EXTERNAL"}, true
	}
	return Balancer{}, false
}

// Gateways returns how GKE's controller differs from the rest.
func Gateways() *gateway.Implementation {
	return &gateway.Implementation{
		Title: "GKE's Gateway controller", Controller: "networking.gke.io/gateway", Classes: []string{GlobalClass, "gke-*"},
		Installed: []string{
			GlobalClass, RegionalClass, InternalClass, ClassicClass,
			GlobalClass + "-mc", RegionalClass + "-mc", InternalClass + "-mc", ClassicClass + "-mc", "gke-l7-cross-regional-internal-managed-mc",
			"gke-td", "gke-passthrough-lb-external-managed", "gke-passthrough-lb-internal-managed",
			"gke-persistent-regional-external-managed", "gke-persistent-regional-internal-managed",
			"gke-persistent-fast-regional-external-managed", "gke-persistent-fast-regional-internal-managed",
		},
		Groups: []string{PolicyGroup}, Policies: PolicyKinds(), Parameters: []string{}, NoSets: true,
		Protocols:    map[v1.ProtocolType][]string{v1.HTTPProtocolType: {gateway.HTTPRoute}, v1.HTTPSProtocolType: {gateway.HTTPRoute}},
		Backends:     []string{"ServiceImport", "InferencePool"},
		CheckGateway: checkGateway, CheckRoute: checkRoute,
	}
}

// CertificateMap is an annotation of Gateways.
const CertificateMap Key = "networking.gke.io/certmap"

// The options of a listener's TLS that name certificates in the project.
const (
	preSharedOption = "networking.gke.io/pre-shared-certs"
	managerOption   = "networking.gke.io/cert-manager-certs"
)

func gatewayAnnotations() []annotation.Row {
	rows := []annotation.Row{
		row("gateway", CertificateMap, annotation.Modelled, "The name of a certificate map, for the global classes", "", nil),
	}
	for _, key := range strings.Fields(`addresses backend-services firewalls forwarding-rules health-checks last-reconcile-time
		ssl-certificates target-http-proxies target-https-proxies url-maps`) {
		rows = append(rows, row("gateway", Key("networking.gke.io/"+key), annotation.Status, "lbsim does not write it", "", nil))
	}
	return rows
}

// CloudCertificates returns the names of those in the project that a listener serves.
func CloudCertificates(l *gateway.Listener) []string {
	options := ptr.Deref(l.TLS, v1.ListenerTLSConfig{}).Options
	return strings.FieldsFunc(string(options[preSharedOption]+","+options[managerOption]), func(r rune) bool { return r == ',' || r == ' ' })
}

// NamedAddress returns the name of the first reserved address that a Gateway asks for, or "".
func NamedAddress(g *gateway.Gateway) string {
	for _, a := range g.Spec.Addresses {
		if ptr.Deref(a.Type, "") == v1.NamedAddressType {
			return a.Value
		}
	}
	return ""
}

func remark(g *gateway.Gateway, field []string, message string) {
	g.Remarks = append(g.Remarks, finding.Warn(finding.NotModelled, field, message, "try it on a real cluster; these results leave it out."))
}

func checkGateway(g *gateway.Gateway) {
	b, modelled := BalancerOf(g)
	if !modelled {
		remark(g, []string{"spec", "gatewayClassName"},
			fmt.Sprintf("lbsim does not model the class %q, so it makes no load balancer for the Gateway.", g.Class.Name))
		g.Refused = nil
		for _, l := range g.Listeners {
			l.Refused, l.Kinds = nil, gateway.RouteKinds()
		}
		return
	}
	if slices.ContainsFunc(g.Resolution.Sets, func(s *v1.ListenerSet) bool { return gateway.SetParent(s) == g.ID }) {
		remark(g, nil, "A ListenerSet names the Gateway. GKE does not claim to support those, and lbsim passes over it.")
	}
	checkAddresses(g)
	if field := finding.AnnotationField(string(CertificateMap)); CertificateMap.On(g) != "" && b.Regional {
		g.Refused = gateway.NewFault(v1.GatewayReasonInvalid, field, "A regional load balancer cannot use a certificate map.",
			"remove the annotation, and name regional certificates in the listener's tls.options under "+managerOption+".")
	}
	for _, l := range g.Listeners {
		if l.Protocol == v1.HTTPSProtocolType {
			checkCertificates(l)
		}
	}
}

func checkAddresses(g *gateway.Gateway) {
	for i, a := range g.Spec.Addresses {
		field, is := gateway.Under([]string{"spec", "addresses"}, i), ptr.Deref(a.Type, v1.IPAddressType)
		switch own := strings.HasPrefix(string(is), PolicyGroup+"/"); {
		case is != v1.NamedAddressType && !own:
			g.Refused = gateway.NewFault(v1.GatewayReasonUnsupportedAddress, field,
				fmt.Sprintf("GKE takes no address of the type %s (GWCER106).", is),
				"reserve the address, and give its name with type: NamedAddress.")
		case i > 0 || own && !strings.HasSuffix(string(is), "ephemeral-ipv4-address"):
			remark(g, field, fmt.Sprintf("lbsim gives a Gateway one IPv4 address, and leaves out spec.addresses[%d].", i))
		}
	}
}

func checkCertificates(l *gateway.Listener) {
	g, field := l.Gateway, gateway.Under(l.Field, "tls")
	own, mapped := len(l.CertificateRefs)+len(CloudCertificates(l)) > 0, CertificateMap.On(g) != ""
	for _, key := range slices.Sorted(maps.Keys(ptr.Deref(l.TLS, v1.ListenerTLSConfig{}).Options)) {
		if key == v1.AnnotationKey(CertificateMap) {
			l.Unresolved = gateway.NewFault(v1.ListenerReasonInvalidCertificateRef, field,
				fmt.Sprintf("%s is no TLS option of a listener (GWCER105).", key),
				"make it an annotation of the Gateway, and leave the listener's tls out.")
			return
		} else if key != preSharedOption && key != managerOption {
			remark(g, field, fmt.Sprintf("lbsim does not know the TLS option %s of listener %q.", key, l.Name))
		}
	}
	if own && mapped {
		remark(g, field, fmt.Sprintf("Listener %q names certificates beside the Gateway's certificate map. "+
			"lbsim serves the map; GKE may refuse the two.", l.Name))
	} else if !own && !mapped {
		l.Unresolved = gateway.NewFault(v1.ListenerReasonInvalidCertificateRef, l.Field,
			fmt.Sprintf("Listener %q is for HTTPS and names no certificate. GKE issues none by itself.", l.Name),
			fmt.Sprintf("name a Secret in tls.certificateRefs, a certificate in the TLS option %s, or a map in the annotation %s.",
				preSharedOption, CertificateMap))
	}
}

// Untranslatable returns what stops every change to a Gateway's load balancer, or nil. The API asks only that the one
// listener or route fail.
func Untranslatable(g *gateway.Gateway) error {
	for _, l := range g.Listeners {
		if f := l.Unresolved; f != nil && l.Refused == nil && f.Reason != string(v1.ListenerReasonInvalidRouteKinds) {
			return fmt.Errorf("Error GWCER102: listener %q has no certificate: %s", l.Name, f.Message)
		}
	}
	for _, r := range g.Resolution.Taken {
		for _, p := range r.Parents {
			if p.Gateway == g && p.Refused != nil && p.Refused.Reason == string(v1.RouteReasonUnsupportedValue) {
				return fmt.Errorf("Error GWCER104: HTTPRoute \"%s/%s\" is misconfigured, err: %s", r.Namespace, r.Name, p.Refused.Message)
			}
		}
	}
	return nil
}

// RoutesOf returns those on a Gateway's working listeners, each once.
func RoutesOf(g *gateway.Gateway) (routes []*gateway.Route) {
	seen := map[*gateway.Route]bool{}
	for _, l := range g.Working() {
		for _, r := range l.Routes {
			if !seen[r] {
				seen[r], routes = true, append(routes, r)
			}
		}
	}
	return routes
}

// Usable reports whether a backend gets a backend service. The share of one that does not is answered with 500.
func Usable(b gateway.Backend) bool {
	return b.Service != nil && (b.TLS == nil || b.TLS.Unresolved == nil)
}

// GatewayPrefix begins the names of what the controller makes for a cluster.
func GatewayPrefix(clusterID string) string { return "gkegw1-" + Hash(4, clusterID) + "-" }

// BackendName names the backend service and the health check of a backend. Gateways of one class share them, unless they
// show a certificate.
func BackendName(clusterID string, g *gateway.Gateway, b gateway.Backend) string {
	port, user := strconv.Itoa(int(b.Number)), ""
	if b.TLS != nil && g.ClientCertificate != nil {
		user = g.ID.String()
	}
	return GatewayPrefix(clusterID) + Fit(34, b.Namespace, b.Name, port) + "-" + Hash(12, g.Class.Name, b.Namespace, b.Name, port, user)
}
