package istio

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	api "github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/sim"
)

// This file follows Istio's "Kubernetes Gateway API" task, and pilot/pkg/config/kube/gateway.

// ServiceTypeAnnotation sets the type of a Gateway's Service.
const ServiceTypeAnnotation = "networking.istio.io/service-type"

var implementation = &api.Implementation{
	Title: name, Controller: "istio.io/gateway-controller", Classes: []string{"istio", "*istio*"}, Parameters: []string{"ConfigMap"},
	Protocols: withoutUDP(), Backends: []string{"InferencePool", "ServiceImport", "Hostname"}, NoSets: true,
	CheckGateway: (*api.Gateway).NeedSecrets, CheckRoute: func(_ *api.Gateway, r *api.Route) *api.Fault { return gateways.BadRegexp(r) },
}

func withoutUDP() map[v1.ProtocolType][]string {
	all := api.AllProtocols()
	delete(all, v1.UDPProtocolType)
	return all
}

// manualService returns the one that a Gateway names as its address, to have no pods made for it. It is nil if there is none.
func manualService(g *api.Gateway) *corev1.Service {
	for _, address := range g.Spec.Addresses {
		if ptr.Deref(address.Type, "") == v1.HostnameAddressType {
			name, namespace, _ := strings.Cut(strings.TrimSuffix(qualified(address.Value, g.Namespace), clusterDomain), ".")
			return g.Resolution.Service(namespace, name)
		}
	}
	return nil
}

// operate follows the template kube-gateway.yaml.
func operate(c *proxies.Cluster) (objects []runtime.Object) {
	for _, g := range c.Resolve(implementation).Served {
		if manualService(g) != nil {
			continue
		}
		p := gateways.Plane{Gateways: []*api.Gateway{g}, Chart: proxies.Chart{
			Namespace: g.Namespace, Name: gateways.PlaneName(g),
			Labels: map[string]string{v1.GatewayNameLabelKey: gateways.NameLabel(g)}, Grace: 30,
			Container: corev1.Container{Name: "istio-proxy", Image: "auto", ReadinessProbe: gateways.Ready(readyPath, statusPort)},
			Ports:     []corev1.ServicePort{{Name: "status-port", Port: statusPort, AppProtocol: new("tcp")}},
		}}
		p.NamePort = func(l *api.Listener, port *corev1.ServicePort) {
			port.AppProtocol = new(strings.ToLower(string(l.Protocol)))
		}
		// Without infrastructure, the Gateway's own annotations go on all that is made.
		if p.Shape.Type = corev1.ServiceType(g.Annotations[ServiceTypeAnnotation]); g.Infrastructure().Annotations == nil {
			p.Annotations = maps.Clone(g.Annotations)
			maps.DeleteFunc(p.Annotations, func(key, _ string) bool {
				return strings.HasPrefix(key, "kubectl.") || strings.HasPrefix(key, "lbsim.io/")
			})
			p.Shape.Annotations = p.Annotations
		}
		for _, address := range g.Spec.Addresses {
			if p.Guessed = ptr.Deref(address.Type, "") == v1.HostnameAddressType; !p.Guessed {
				p.Shape.IP = address.Value
			}
		}
		if ref := g.Infrastructure().ParametersRef; ref != nil && g.Refused == nil {
			m := c.ConfigMap(g.Namespace, ref.Name)
			if patch, err := yaml.YAMLToJSON([]byte(m.Data["service"])); err == nil && m.Data["service"] != "" {
				p.Shape.Patches = []gateways.Patch{{Value: patch}}
			}
			p.Guessed = p.Guessed || api.IsMade(m)
		}
		objects = append(objects, p.Objects(c)...)
	}
	return objects
}

// serveGateways adds those that the workload was made for, or whose Service selects it.
func (c *controller) serveGateways() {
	r := c.cluster.Resolve(implementation)
	all, targets := gateways.Own(c.Instance, r), map[v1.PortNumber]uint16{}
	for _, g := range r.Served {
		if svc := manualService(g); svc != nil && c.SelectedBy(svc) && !slices.Contains(all, g) {
			all = append(all, g)
			for _, p := range svc.Spec.Ports {
				target, _ := podspec.Target(&c.Template.Spec, p)
				targets[p.Port] = target.Number
			}
		}
	}
	if len(all) == 0 {
		return
	}
	b := gateways.Builder{Cluster: c.cluster, Config: &c.Config, Dialect: gateways.Dialect{
		Isolated: true, VirtualHosts: true, Proxy: c.listenForGateway, Pool: c.poolForGateway,
		Port: func(listener v1.PortNumber) uint16 { return cmp.Or(targets[listener], uint16(listener)) },
	}}
	before := len(c.Doors)
	b.Serve(all...)
	for i := before; i < len(c.Doors); i++ {
		c.Doors[i].Fixes = gateways.Fixes()
	}
	gateways.Publish(c.Instance, c.cluster, &c.Config)
}

func (c *controller) listenForGateway(_ *api.Listener, p *sim.Proxy) {
	if p.Idle = time.Hour; c.settings.Topology.ProxyProtocol != nil {
		p.AcceptProxy = &sim.AcceptProxy{}
	}
	if h := p.HTTP; h != nil {
		h.BadTargetStatus = http.StatusServiceUnavailable
		if hops := c.settings.Topology.TrustedProxies; hops > 0 {
			h.Trust = sim.Trust{Peers: proxies.Everyone(), Hops: hops}
		}
	}
}

func (c *controller) poolForGateway(e api.Entry, to api.Backend, p *sim.Pool) {
	if p.Algorithm, p.Tries = sim.LeastConnections, (httpRoute{}).tries(); speaksHTTP2(to.Port) {
		p.Version = sim.HTTP2
	}
	if rules := c.rulesFor(to.Name+"."+to.Namespace+clusterDomain, to.Namespace); len(rules) > 0 {
		rules[0].TrafficPolicy.apply(p, to.Number)
	}
	gateways.HeedRule(e.Rule, p)
}
