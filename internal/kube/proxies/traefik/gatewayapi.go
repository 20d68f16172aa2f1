package traefik

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// This file follows pkg/provider/kubernetes/gateway.

const gatewayProvider, gatewayController = "providers.kubernetesgateway", "traefik.io/gateway-controller"

// implementation goes by the entry points of the first Traefik in a cluster that has the provider.
func implementation(cluster *proxies.Cluster) *gateway.Implementation {
	var running *controller
	for _, in := range cluster.Instances {
		if in.Proxy.Name == name && (running == nil || !running.flags.enables(gatewayProvider)) {
			running = &controller{Instance: in, cluster: cluster, flags: in.Flags()}
			running.readEntryPoints()
		}
	}
	protocols := gateway.AllProtocols()
	delete(protocols, v1.UDPProtocolType)
	return &gateway.Implementation{
		Title: name, Controller: gatewayController, Classes: []string{defaultClass, "*traefik*"}, Protocols: protocols, NoSets: true,
		Groups: []string{group}, Backends: []string{"TraefikService"}, CheckGateway: running.checkGateway, CheckRoute: checkRoute,
	}
}

// checkGateway takes a nil controller, for a cluster without one.
func (c *controller) checkGateway(g *gateway.Gateway) {
	if g.NeedSecrets(); c == nil {
		g.Remarks = append(g.Remarks, finding.Warn(finding.NoController, nil,
			"No Traefik that lbsim recognises runs in the cluster, so nothing serves it.",
			"install Traefik, with its settings as flags."))
		return
	} else if !c.watches(gatewayProvider, g.Namespace) {
		g.Refused = gateway.NewFault(v1.GatewayReasonPending, nil, "Traefik does not read the Gateways of its namespace.",
			"give Traefik --providers.kubernetesGateway (in its chart, providers.kubernetesGateway.enabled: true), for that namespace too.")
		return
	}
	for _, l := range g.Listeners {
		if c.entryPointFor(l) != nil || l.Refused != nil {
			continue
		}
		var ports []string
		meant := uint16(0)
		for _, e := range c.entryPoints {
			if ports = append(ports, fmt.Sprintf("%d (%s)", e.port, e.name)); slices.Contains(c.calledOn(e), l.Port) && int32(e.port) != l.Port {
				meant = e.port
			}
		}
		field := gateway.Under(l.Field, "port")
		l.Refused = gateway.NewFault(v1.ListenerReasonPortUnavailable, field,
			fmt.Sprintf("Traefik has no entry point for %s on port %d, which listener %q asks for.", l.Protocol, l.Port, l.Name),
			"give the listener the port of an entry point, and not that of the Service: "+prose.List(ports)+".")
		if meant != 0 {
			l.Refused.With(l.Owner, finding.Set(field, meant))
		}
	}
}

// entryPointFor follows entryPointName.
func (c *controller) entryPointFor(l *gateway.Listener) *entryPoint {
	for _, e := range c.entryPoints {
		if int32(e.port) == l.Port && (l.Protocol != v1.HTTPProtocolType || !e.secure()) {
			return e
		}
	}
	return nil
}

func checkRoute(g *gateway.Gateway, r *gateway.Route) *gateway.Fault {
	for _, rule := range r.Rules {
		_, rule.Followed = g.Extensions(r, rule, group, middlewareKind)
		if len(rule.Mirrors) > 0 {
			rule.Broken = gateway.NewFault(v1.RouteReasonUnsupportedValue, gateway.Under(rule.Field, "filters"),
				"Traefik does not support RequestMirror, so the rule answers 500.", "remove the filter, or mirror through a TraefikService.")
		}
		if rule.Timeouts != nil || rule.Retry != nil {
			r.Remark(finding.Warn(finding.AnnotationIgnored, rule.Field,
				fmt.Sprintf("Traefik passes over the timeouts and retries of rule %d.", rule.Index),
				"remove them, and use a ServersTransport or a Middleware."))
		}
	}
	return nil
}

// priorityOf follows buildMatchRule. The longest of a route's hosts counts for all of them.
func priorityOf(e gateway.Entry) (priority int) {
	switch is, path := e.Path(); {
	case is == v1.PathMatchExact:
		priority = 100_000
	case path == "/" && is == v1.PathMatchPathPrefix:
		priority = 1
	default:
		priority = 10_000 + 100*len(path)
	}
	if e.Match.Method != nil {
		priority += 1000
	}
	longest := slices.MaxFunc(e.Listener.HostsOf(e.Route), func(a, b string) int { return len(a) - len(b) })
	return priority + 100*len(e.Match.Headers) + 10*len(e.Match.QueryParams) + len(longest) + len(e.Route.Rules) - e.Rule.Index
}

// A gatewayPort is what Gateways add to an entry point, beside routers.
type gatewayPort struct {
	certificates []tls.Certificate
	names        []sim.ServerName
	// pool, if not empty, takes all its connections.
	pool string
}

// readGateways adds their routers, and returns what takes their front doors once the listeners are made.
func (c *controller) readGateways() (finish func()) {
	b := &gateways.Builder{Cluster: c.cluster, Config: &c.Config, Dialect: gateways.Dialect{Regexp: sim.Search, Pool: c.poolForGateway}}
	var chain []middleware
	b.Route = func(e gateway.Entry, _ *sim.Route, tried *proxies.Route) { chain = c.middlewaresOf(b, e, tried) }
	all := slices.DeleteFunc(slices.Clone(c.cluster.Resolve(implementation(c.cluster)).Served), func(g *gateway.Gateway) bool {
		return !c.watches(gatewayProvider, g.Namespace)
	})
	for _, g := range all {
		for _, l := range g.Working() {
			e := c.entryPointFor(l)
			if e == nil {
				continue
			}
			for _, cert := range b.Certificates(l) {
				e.certificates = append(e.certificates, *cert)
			}
			for _, entry := range gateway.Rank(l) {
				switch l.Protocol {
				case v1.TCPProtocolType:
					e.pool = cmp.Or(e.pool, b.Stream(entry))
				case v1.TLSProtocolType:
					e.names = append(e.names, sim.ServerName{
						Hosts: gateways.HostPatterns(entry.Host), Pool: b.Stream(entry), Certificate: cmp.Or(b.Certificates(l)...),
					})
				default:
					for _, route := range withQuirks(entry, b.Translate(entry)) {
						c.routers = append(c.routers, &router{
							name: route.Name, priority: priorityOf(entry), match: route.Match, entryPoints: []*entryPoint{e}, secure: l.EndsTLS(),
							own: chain, action: &route.Action,
						})
					}
				}
			}
		}
	}
	return func() {
		before := len(c.Doors)
		b.Finish(all...)
		for i := before; i < len(c.Doors); i++ {
			c.Doors[i].Fixes = gateways.Fixes()
			delete(c.Doors[i].Fixes, proxies.WaitLonger)
		}
		if len(all) > 0 && c.cluster.Service(c.Published.Namespace, c.Published.Name) == nil {
			c.Published.Name = ""
			gateways.Publish(c.Instance, c.cluster, &c.Config)
		}
	}
}

// withQuirks follows pkg/middlewares/gateway. A redirect keeps the port that was called, and "/api" keeps its name under the
// prefix "/api/".
func withQuirks(e gateway.Entry, route sim.Route) []sim.Route {
	if to := route.Action.Redirect; to != nil && e.Rule.Filter(v1.HTTPRouteFilterRequestRedirect).RequestRedirect.Port == nil {
		to.Port = 0
	}
	if to := route.Action.Redirect; to != nil && to.Scheme == "" {
		// It is the connection's, whatever X-Forwarded-Proto says.
		to.Edit = sim.Substitution{Regexp: "^[a-z]+", With: strings.ToLower(string(e.Listener.Protocol))}
	}
	is, prefix := e.Path()
	stem, slashed := strings.CutSuffix(prefix, "/")
	if is != v1.PathMatchPathPrefix || !slashed || stem == "" {
		return []sim.Route{route}
	}
	bare := route
	bare.Match.Paths = []sim.Pattern{{Text: stem}}
	change := &bare.Action.Rewrite
	if to := route.Action.Redirect; to != nil {
		bare.Action.Redirect = new(*to)
		change = &bare.Action.Redirect.Rewrite
	}
	if change.Path != "" && !change.Whole {
		change.Path = path.Join(change.Path, stem)
	}
	return []sim.Route{bare, route}
}

func (c *controller) poolForGateway(_ gateway.Entry, to gateway.Backend, p *sim.Pool) {
	p.AddLag, p.RemoveLag, p.ConnectTimeout = c.throttle(), c.throttle(), 30*time.Second
	p.Reuse = sim.Reuse{Idle: 90 * time.Second, Width: 1, Resend: true}
	if protocol := to.AppProtocol(); protocol == "https" || protocol == "kubernetes.io/wss" ||
		protocol == "" && (to.Number == 443 || strings.HasPrefix(to.Port.Name, "https")) {
		p.TLS = true
	}
}

// middlewaresOf returns those that a rule's filters name.
func (c *controller) middlewaresOf(b *gateways.Builder, e gateway.Entry, tried *proxies.Route) []middleware {
	objects, _ := e.Listener.Gateway.Extensions(e.Route, e.Rule, group, middlewareKind)
	var references []string
	for _, u := range objects {
		references = append(references, reference(u.GetNamespace(), u.GetName()))
	}
	as := &ingress{Ingress: &networkingv1.Ingress{}}
	chain := c.resolve(as, references, nil)
	for _, f := range as.Findings {
		f.Field, f.Edits, f.Message = gateway.Under(e.Rule.Field, "filters"), nil, strings.Replace(f.Message, "the Ingress", "the rule", 1)
		if f.Code == finding.NotModelled {
			f.Rules = e.Unknown("").Rules
		}
		b.Say(e, f)
	}
	for _, m := range chain {
		if list := m.allowList(); list != nil && list.IPStrategy.Depth == 0 {
			tried.Allow = list.ranges()
		}
		if m.RedirectRegex != nil || m.RedirectScheme != nil && len(e.Rule.Backends) == 0 {
			tried.Answer, tried.Leaves = http.StatusFound, true
		}
	}
	return chain
}

// gatewaySettings returns the flags that give an assumed Traefik an entry point for each listener of its Gateways.
func gatewaySettings(all []*gateway.Gateway) map[string]string {
	usual := map[v1.PortNumber]string{80: "web", 443: "websecure"}
	settings := map[string]string{}
	for _, g := range all {
		for _, l := range g.Listeners {
			if port := strconv.Itoa(int(l.Port)); l.Port != 8000 && l.Port != 8443 && l.Port != 8080 && l.Refused == nil {
				settings["entryPoints."+cmp.Or(usual[l.Port], "port-"+port)+".address"] = ":" + port
			}
		}
	}
	return settings
}
