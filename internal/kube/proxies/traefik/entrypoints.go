package traefik

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// An entryPoint is a port. Each takes both TLS and plain text, and has routers of its own for each.
type entryPoint struct {
	name string
	port uint16
	// flags are its own, without the "entrypoints.NAME." before them.
	flags values
	// chain, once it is read, holds the middlewares that all its routers get.
	chain *ingress
	gatewayPort
}

// internal is the entry point for its ping and its dashboard, which gets no router that does not name it.
const internal = "traefik"

func (e *entryPoint) secure() bool { return e.flags.enables("http.tls") }

func (c *controller) readEntryPoints() {
	for _, name := range c.flags.under("entrypoints") {
		e := &entryPoint{name: name, flags: values{}}
		for key, value := range c.flags {
			if own, ours := strings.CutPrefix(key, "entrypoints."+name+"."); ours {
				e.flags[own] = value
			}
		}
		address, protocol, _ := strings.Cut(strings.ToLower(e.flags["address"]), "/")
		_, digits, _ := net.SplitHostPort(address)
		port, err := strconv.ParseUint(digits, 10, 16)
		switch e.port = uint16(port); {
		case err != nil || port == 0:
			c.fail(fmt.Sprintf("entry point %s has no address with a port", name), "give it one, such as --entryPoints."+name+".address=:8000.")
		case protocol == "udp":
			c.Echo = append(c.Echo, podspec.Port{Protocol: corev1.ProtocolUDP, Number: e.port})
		case slices.ContainsFunc(c.entryPoints, func(other *entryPoint) bool { return other.port == e.port }):
			c.fail(fmt.Sprintf("two entry points have port %d", port), "give each a port of its own.")
		default:
			c.entryPoints = append(c.entryPoints, e)
		}
		c.Linger = max(c.Linger, e.flags.duration("transport.lifecycle.requestacceptgracetimeout", 0))
		c.Drain = max(c.Drain, e.flags.duration("transport.lifecycle.gracetimeout", 10*time.Second))
	}
	const internalPort = 8080
	if !slices.ContainsFunc(c.entryPoints, func(e *entryPoint) bool { return e.name == internal || e.port == internalPort }) &&
		slices.ContainsFunc(c.ownPaths(), func(p ownPath) bool { return p.entryPoint == internal }) {
		c.entryPoints = append(c.entryPoints, &entryPoint{name: internal, port: internalPort})
	}
}

// fail records why Traefik does not start.
func (c *controller) fail(why, fix string) {
	c.Failure = cmp.Or(c.Failure, why)
	c.Findings = append(c.Findings, proxies.Finding{About: c.ID, Finding: finding.Finding{
		Severity: finding.Error, Code: finding.ProvisioningFailed, Field: c.ContainerField("args"),
		Message: "Traefik does not start: " + why + ".", Fix: fix,
	}})
}

// entryPoint compares in any case, since flags' names reach it in lower case.
func (c *controller) entryPoint(name string) *entryPoint {
	if i := slices.IndexFunc(c.entryPoints, func(e *entryPoint) bool { return strings.EqualFold(e.name, name) }); i >= 0 {
		return c.entryPoints[i]
	}
	return nil
}

// defaultEntryPoints are those of a router that names none.
func (c *controller) defaultEntryPoints() []*entryPoint {
	marked := slices.ContainsFunc(c.entryPoints, func(e *entryPoint) bool { return e.flags.on("asdefault") })
	return slices.DeleteFunc(slices.Clone(c.entryPoints), func(e *entryPoint) bool {
		return marked && !e.flags.on("asdefault") || !marked && e.name == internal
	})
}

// An ownPath is one that Traefik answers itself.
type ownPath struct{ entryPoint, path string }

func (c *controller) ownPaths() (paths []ownPath) {
	for _, own := range [][2]string{{"ping", "/ping"}, {"metrics.prometheus", "/metrics"}} {
		if c.flags.enables(own[0]) && !c.flags.on(own[0]+".manualrouting") {
			paths = append(paths, ownPath{strings.ToLower(cmp.Or(c.flags[own[0]+".entrypoint"], internal)), own[1]})
		}
	}
	if c.flags.on("api.insecure") {
		paths = append(paths, ownPath{internal, "/"})
	}
	return paths
}

// ownRouters follows pkg/provider/traefik.
func (c *controller) ownRouters(e *entryPoint) (routers []*router) {
	for i, own := range c.ownPaths() {
		if own.entryPoint == e.name {
			routers = append(routers, &router{
				priority: math.MaxInt - i, match: sim.Match{Paths: []sim.Pattern{{Kind: sim.Prefix, Text: own.path}}},
				answer: &sim.Response{Body: "OK"},
			})
		}
		if own.entryPoint == e.name && own.path == "/ping" && e.name != internal {
			c.HealthPath = own.path
		}
	}
	const key = "http.redirections.entrypoint."
	port, byNumber := strings.CutPrefix(e.flags[key+"to"], ":")
	if to := c.entryPoint(port); !byNumber && to != nil {
		port = strconv.Itoa(int(to.port))
		if called := c.calledOn(to); len(called) > 0 && !slices.Contains(called, int32(to.port)) {
			c.Findings = append(c.Findings, proxies.Finding{About: c.ID, Finding: finding.Warn(finding.NoListener, c.ContainerField("args"),
				fmt.Sprintf("Entry point %s redirects to %s by name, which sends clients to port %d. That is the pod's, and the Service has %d.",
					e.name, to.name, to.port, called[0]),
				fmt.Sprintf("set --entryPoints.%s.http.redirections.entryPoint.to=:%d.", e.name, called[0]))})
		}
	} else if !byNumber {
		return routers
	}
	priority, err := strconv.Atoi(e.flags[key+"priority"])
	if err != nil {
		priority = math.MaxInt - len(routers) - 1
	}
	redirect := &schemeRedirect{
		Scheme: cmp.Or(e.flags[key+"scheme"], "https"), Port: portText(port), Permanent: !e.flags.off(key + "permanent"),
	}
	// What is not redirected goes to noop@internal, which answers 418.
	return append(routers, &router{
		priority: priority, own: []middleware{{spec: spec{RedirectScheme: redirect}}}, answer: &sim.Response{Status: 418},
	})
}

func (c *controller) listen() {
	certificates := []tls.Certificate{*proxies.SelfSigned("TRAEFIK DEFAULT CERT")}
	for _, door := range c.Doors {
		for _, secret := range door.Secrets {
			if cert := c.cluster.Certificate(secret.Namespace, secret.Name); cert != nil {
				certificates = append(certificates, *cert)
			}
		}
	}
	for _, e := range c.entryPoints {
		certificates = append(certificates, e.certificates...)
	}
	for _, e := range c.entryPoints {
		p := &sim.Proxy{
			HTTP: c.serve(e), Certificates: certificates, ServerNames: e.names, PlainToo: true, ALPN: []string{h2.ALPN, "http/1.1"},
			Idle: e.flags.duration("transport.respondingtimeouts.idletimeout", 180*time.Second),
		}
		if e.pool != "" {
			p = &sim.Proxy{}
		}
		if e.flags.enables("proxyprotocol") {
			p.AcceptProxy = &sim.AcceptProxy{Optional: true, Trusted: c.trusted(e, "proxyprotocol")}
		}
		c.Listeners = append(c.Listeners, sim.Listener{Protocol: sim.TCP, Ports: sim.Port(e.port), Pool: e.pool, Proxy: p})
	}
}

// trusted is never empty, which would mean everyone.
func (c *controller) trusted(e *entryPoint, section string) []netip.Prefix {
	nobody := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 32)}
	written := e.flags.list(section + ".trustedips")
	if e.flags.on(section + ".insecure") {
		return proxies.Everyone()
	} else if len(written) == 0 {
		return nobody
	}
	ranges, err := proxies.Ranges(strings.Join(written, ","))
	if err != nil {
		c.fail(fmt.Sprintf("in trustedIPs of entry point %s, %v", e.name, err), "write ranges such as 10.0.0.0/16, with commas between them.")
		return nobody
	}
	return ranges
}

// serve follows pkg/middlewares/forwardedheaders, and tries routers by priority as pkg/muxer/http does.
func (c *controller) serve(e *entryPoint) *sim.HTTP {
	h := &sim.HTTP{
		Paths: sim.CleanThroughout, WebSockets: sim.WhileActive, PlainHTTP2: true, MaxStreams: 250,
		ForwardedFor: sim.ForwardedFor{Space: true, Keep: e.flags.on("forwardedheaders.notappendxforwardedfor")},
		Trust: sim.Trust{
			Peers: c.trusted(e, "forwardedheaders"),
			Strip: []string{"X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Prefix",
				"X-Forwarded-Uri", "X-Forwarded-Method", "X-Real-Ip"},
		},
		RequestHeaders: []sim.Header{{Name: "X-Forwarded-Server", Value: "{pod}"}},
		DefaultRequestHeaders: []sim.Header{
			{Name: "X-Real-Ip", Value: "{client_ip_address}"}, {Name: "X-Forwarded-Host", Value: "{host}"},
			{Name: "X-Forwarded-Port", Value: "{host_port}"},
		},
	}
	if e.flags.off("http.sanitizepath") {
		h.Paths = sim.RawPaths
	}
	routers := slices.DeleteFunc(slices.Clone(c.routers), func(r *router) bool { return !slices.Contains(r.entryPoints, e) })
	routers = append(routers, c.ownRouters(e)...)
	slices.SortStableFunc(routers, func(a, b *router) int { return cmp.Compare(b.priority, a.priority) })
	for _, r := range routers {
		h.Routes = append(h.Routes, c.routes(r, e)...)
	}
	h.Routes = append(h.Routes, proxies.NotFound())
	return h
}

// calledOn returns the ports of Services that lead to an entry point.
func (c *controller) calledOn(e *entryPoint) (ports []int32) {
	for _, svc := range c.cluster.Services {
		for _, port := range svc.Spec.Ports {
			if target, ok := podspec.Target(&c.Template.Spec, port); ok && target.Number == e.port && c.SelectedBy(svc) {
				ports = append(ports, port.Port)
			}
		}
	}
	return ports
}
