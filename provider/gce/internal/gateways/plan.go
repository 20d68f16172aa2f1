package gateways

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// A balancer is the resources of one Gateway in one scope.
type balancer struct {
	*Controller
	settings.Balancer
	api.Scope
	// name is that of its own address, and begins those of its other resources. Shared begins those that Gateways share.
	name, shared string
	// location is "global" or the region, and place the same in a link.
	location, place string
	id              provider.Object
}

func (c *Controller) balancer(id provider.Object, kind settings.Balancer) *balancer {
	b := &balancer{Controller: c, Balancer: kind, Scope: c.cloud.Global, id: id, location: "global", place: "global"}
	if kind.Regional {
		b.Scope, b.location, b.place = c.cloud.Regional, c.cloud.Region, "regions/"+c.cloud.Region
	}
	b.shared = settings.GatewayPrefix(c.cloud.ClusterID)
	b.name = b.shared + settings.Fit(28, id.Namespace, id.Name) + "-" + settings.Hash(8, id.String())
	return b
}

// spare names the backend service without backends that a URL map has to name where it answers by itself.
func (b *balancer) spare() string { return b.name + "-serve404" }

// A plan is all that the cluster says about a load balancer. A sync does not change it.
type plan struct {
	uid          types.UID
	scheme       string
	address      string
	globalAccess bool
	ports        []port
	backends     []backend
}

type port struct {
	name   string
	number int32
	routes *compute.UrlMap
	secure bool
	// certificates has the default first.
	certificates              []keyPair
	certificateMap, sslPolicy string
	// clientRoots, if not empty, are what clients' certificates must lead to, unless those are optional.
	clientRoots string
	optional    bool
}

// A keyPair without a chain is one that the project already has.
type keyPair struct{ name, chain, key string }

// keyPairOf gives a name that follows the content, so that a renewed certificate is a new resource.
func keyPairOf(prefix string, secret *corev1.Secret) keyPair {
	chain := string(secret.Data[corev1.TLSCertKey])
	return keyPair{prefix + settings.Hash(8, chain), chain, string(secret.Data[corev1.TLSPrivateKeyKey])}
}

type backend struct {
	name string
	servicePort
	// annotations holds the Service's about NEGs. A change of them or of the zones needs a sync.
	annotations string
	zones       []string
	protocol    string
	check       *compute.HealthCheck
	policy      settings.BackendPolicy
	tls         *backendTLS
}

type servicePort struct {
	Namespace string `json:"namespace"`
	Service   string `json:"service"`
	Port      int32  `json:"port"`
}

type backendTLS struct {
	host, roots string
	names       []*compute.BackendServiceTlsSettingsSubjectAltName
	own         keyPair
}

func (b *balancer) plan(g *gateway.Gateway) plan {
	policy := settings.GatewayPolicyOf(g)
	p := plan{uid: g.UID, scheme: b.Scheme, address: settings.NamedAddress(g), globalAccess: policy.AllowGlobalAccess && b.Internal(),
		backends: b.backends(g)}
	on := map[int32][]*gateway.Listener{}
	for _, l := range g.Listeners {
		if l.Fault() == nil {
			on[l.Port] = append(on[l.Port], l)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(on)) {
		first := on[number][0]
		at := port{name: fmt.Sprintf("%s-%d", b.name, number), number: number, secure: first.EndsTLS()}
		if at.routes = b.urlMap(at.name, on[number]); at.secure {
			at.certificates, at.certificateMap, at.sslPolicy = b.certificates(on[number]), settings.CertificateMap.On(g), policy.SSLPolicy
		}
		if first.Clients != nil {
			at.clientRoots, at.optional = first.Clients.Roots, first.Clients.Optional
		}
		p.ports = append(p.ports, at)
	}
	return p
}

func (b *balancer) certificates(listeners []*gateway.Listener) (all []keyPair) {
	for _, l := range listeners {
		own := api.Map(settings.CloudCertificates(l), func(name string) keyPair { return keyPair{name: name} })
		for _, secret := range l.Certificates {
			own = append(own, keyPairOf(b.name+"-", secret))
		}
		for _, pair := range own {
			if !slices.Contains(all, pair) {
				all = append(all, pair)
			}
		}
	}
	return all
}

// backends includes those of weight 0, which are healthy by the time that they are given a share.
func (b *balancer) backends(g *gateway.Gateway) (all []backend) {
	seen, zones := map[string]bool{}, b.zones()
	for _, route := range settings.RoutesOf(g) {
		for _, to := range route.References() {
			name := settings.BackendName(b.cloud.ClusterID, g, to)
			if seen[name] || !settings.Usable(to) {
				continue
			}
			seen[name], all = true, append(all, backend{
				name: name, servicePort: servicePort{to.Namespace, to.Name, to.Number},
				annotations: settings.NEG.On(to.Service) + settings.NEGStatus.On(to.Service), zones: zones,
				protocol: settings.BackendProtocol(to), check: healthCheck(name, g, to), policy: settings.BackendPolicyOf(g, to),
				tls: b.tlsTo(g, to),
			})
		}
	}
	return all
}

func (b *balancer) tlsTo(g *gateway.Gateway, to gateway.Backend) *backendTLS {
	if to.TLS == nil {
		return nil
	}
	t := &backendTLS{host: string(to.TLS.Spec.Validation.Hostname), roots: to.TLS.Roots}
	for _, n := range to.TLS.Spec.Validation.SubjectAltNames {
		t.names = append(t.names, &compute.BackendServiceTlsSettingsSubjectAltName{DnsName: string(n.Hostname),
			UniformResourceIdentifier: string(n.URI)})
	}
	if g.ClientCertificate != nil {
		t.own = keyPairOf(b.shared, g.ClientCertificate)
	}
	return t
}

// healthCheck follows "Configure Gateway resources using Policies". Without a policy, all but the interval is assumed to be
// as for an Ingress.
func healthCheck(name string, g *gateway.Gateway, to gateway.Backend) *compute.HealthCheck {
	h := &compute.HealthCheck{Name: name, CheckIntervalSec: 15, TimeoutSec: 15, HealthyThreshold: 1, UnhealthyThreshold: 2}
	policy, object := settings.HealthOf(g, to)
	if object != nil {
		h.CheckIntervalSec, h.TimeoutSec = ptr.Deref(policy.CheckIntervalSec, 5), ptr.Deref(policy.TimeoutSec, 5)
		h.HealthyThreshold, h.UnhealthyThreshold = ptr.Deref(policy.HealthyThreshold, 2), ptr.Deref(policy.UnhealthyThreshold, 2)
	}
	var p *settings.Probe
	if h.Type, p = policy.Probe(); p == nil {
		h.Type, p = settings.BackendProtocol(to), &settings.Probe{}
	}
	which := "USE_SERVING_PORT"
	if p.Port != 0 {
		which = "USE_FIXED_PORT"
	} else if p.PortName != "" {
		which = "USE_NAMED_PORT"
	}
	which = cmp.Or(p.PortSpecification, which)
	web := &compute.HTTPHealthCheck{
		PortSpecification: which, Port: p.Port, Host: p.Host, RequestPath: p.RequestPath, Response: p.Response, ProxyHeader: p.ProxyHeader,
	}
	switch h.Type {
	case "HTTP":
		h.HttpHealthCheck = web
	case "HTTPS":
		h.HttpsHealthCheck = (*compute.HTTPSHealthCheck)(web)
	case "HTTP2":
		h.Http2HealthCheck = (*compute.HTTP2HealthCheck)(web)
	case "GRPC":
		h.GrpcHealthCheck = &compute.GRPCHealthCheck{PortSpecification: which, Port: p.Port, GrpcServiceName: p.GRPCServiceName}
	default:
		// No type of health check speaks H2C.
		h.Type = "TCP"
		h.TcpHealthCheck = &compute.TCPHealthCheck{PortSpecification: which, Port: p.Port, Request: p.Request, Response: p.Response,
			ProxyHeader: p.ProxyHeader}
	}
	return h
}
