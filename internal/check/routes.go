package check

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// madeUp takes the place of a wildcard.
const madeUp = "lbsim"

// An entrance is a Service or an Ingress that this cloud serves, or is meant to.
type entrance struct {
	world.Exposed
	intent      cloud.Intent
	balancer    world.Balancer
	provisioned bool
	routes      []route
}

// A route is one port of an entrance, and for an Ingress one path on it.
type route struct {
	port     uint16
	protocol corev1.Protocol
	rule     *Rule
	// backend is the Service that it leads to.
	backend string
	// request has no Kind if the network cannot carry it.
	request traffic.Request
}

func (r route) same(other route) bool {
	return r.port == other.port && r.protocol == other.protocol && ptr.Equal(r.rule, other.rule)
}

// entrances reads them as they are now.
func (s *session) entrances() (all []*entrance, err error) {
	exposed, err := s.world.AllExposed()
	for _, object := range exposed {
		e := &entrance{Exposed: object, intent: s.world.Cloud.Intent(object.Meta())}
		s.outcome.Asked = s.outcome.Asked || e.WantsBalancer() || e.intent.Claimed
		if !e.intent.Claimed && (!e.WantsBalancer() || e.intent.Unclaimed.Code == "") {
			continue
		}
		if e.balancer, e.provisioned = s.world.Balancer(e.Address()); e.Service != nil {
			e.routes = e.serviceRoutes()
		} else {
			e.routes = e.ingressRoutes()
		}
		all = append(all, e)
	}
	return all, err
}

// listener returns the zero Listener if the port has none.
func (e *entrance) listener(port uint16, protocol corev1.Protocol) sim.Listener {
	for _, l := range e.balancer.Device.Listeners {
		if l.Ports.Contains(port) && (l.Protocol == sim.AnyProtocol || l.Protocol.String() == string(protocol)) {
			return l
		}
	}
	return sim.Listener{}
}

func (e *entrance) pool(name string) sim.Pool {
	if i := slices.IndexFunc(e.balancer.Pools, func(p sim.Pool) bool { return p.Name == name }); i >= 0 {
		return e.balancer.Pools[i]
	}
	return sim.Pool{}
}

func (e *entrance) serviceRoutes() (routes []route) {
	for _, port := range e.Service.Spec.Ports {
		if e.intent.Unserved[uint16(port.Port)] != "" && e.listener(uint16(port.Port), port.Protocol).Pool == "" {
			continue
		}
		r := route{port: uint16(port.Port), protocol: port.Protocol, backend: e.Service.Name}
		r.request = traffic.Request{Kind: e.kindFor(port), Address: e.Address(), Port: r.port}
		routes = append(routes, r)
	}
	return routes
}

// kindFor lets the listener decide. A port's name counts only where the load balancer leaves the bytes alone.
func (e *entrance) kindFor(port corev1.ServicePort) traffic.Kind {
	switch port.Protocol {
	case corev1.ProtocolUDP:
		return traffic.UDP
	case corev1.ProtocolSCTP:
		return ""
	}
	l := e.listener(uint16(port.Port), port.Protocol)
	switch {
	case l.Proxy != nil && len(l.Proxy.Certificates) > 0:
		return traffic.HTTPS
	case l.Proxy != nil && (l.Proxy.HTTP != nil || e.pool(l.Pool).TLS):
		return traffic.HTTP
	case port.Port == 443, strings.HasPrefix(port.Name, "https"), strings.EqualFold(ptr.Deref(port.AppProtocol, ""), "https"):
		return traffic.HTTPS
	}
	return traffic.HTTP
}

func (e *entrance) ingressRoutes() (routes []route) {
	ports := map[uint16]traffic.Kind{80: traffic.HTTP, 443: traffic.HTTPS}
	for _, port := range []uint16{80, 443} {
		listens := e.listener(port, corev1.ProtocolTCP).Proxy != nil
		promised := port == 443 && len(e.Ingress.Spec.TLS) > 0 || port == 80 && len(e.balancer.Device.Listeners) == 0
		if !listens && !promised {
			continue
		}
		for _, r := range pathsOf(e.Ingress.Spec) {
			r.port, r.protocol = port, corev1.ProtocolTCP
			r.request.Kind, r.request.Address, r.request.Port, r.request.FollowRedirects = ports[port], e.Address(), port, true
			if !slices.ContainsFunc(routes, r.same) {
				routes = append(routes, r)
			}
		}
	}
	return routes
}

// pathsOf returns a route without a port for each path, and for the default backend.
func pathsOf(spec networkingv1.IngressSpec) (routes []route) {
	add := func(host, path string, backend networkingv1.IngressBackend) {
		asked := url.URL{Path: strings.ReplaceAll(cmp.Or(path, "/"), "*", madeUp)}
		routes = append(routes, route{
			rule: &Rule{host, cmp.Or(path, "/")}, backend: ptr.Deref(backend.Service, networkingv1.IngressServiceBackend{}).Name,
			request: traffic.Request{Host: strings.Replace(host, "*", madeUp, 1), Path: asked.EscapedPath()},
		})
	}
	for _, rule := range spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(rule.Host, path.Path, path.Backend)
			}
		} else if spec.DefaultBackend != nil {
			add(rule.Host, "/", *spec.DefaultBackend)
		}
	}
	if spec.DefaultBackend == nil {
		return routes
	}
	// The default backend gets what no rule matches, if there is any such thing.
	for _, path := range []string{"/", "/*"} {
		if !slices.ContainsFunc(routes, func(r route) bool { return *r.rule == Rule{"", path} }) {
			add("", path, *spec.DefaultBackend)
			break
		}
	}
	return routes
}
