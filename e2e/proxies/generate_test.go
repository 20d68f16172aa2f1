//go:build e2e

package proxies

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
)

// A set is one Traefik's flags and the objects in the namespace that it watches.
type set struct {
	namespace string
	flags     []string
	documents []string
	// ingresses are kept apart, so that their order can be turned round.
	ingresses []string
	// hasFallback is true once one has only a default backend. Of two, Traefik takes whichever it happens to read first.
	hasFallback bool
}

type dice struct{ *rand.Rand }

func (d dice) one(of ...string) string { return of[d.IntN(len(of))] }
func (d dice) oneIn(n int) bool        { return d.IntN(n) == 0 }

const (
	web, websecure = 8000, 8443
	podPort        = 9000
	// An Ingress for the host ready, on the entry point at own, answers once Traefik has read the Ingresses and the Middlewares.
	ready, own = "ready.test", 8080
	// An HTTPRoute for this host does the same for the Gateway API.
	readyRoute = "route.test"
)

var (
	proxyAddress = netip.MustParseAddr("10.240.9.9")
	pods         = map[string]netip.Addr{
		"one": netip.MustParseAddr("10.240.1.1"), "two": netip.MustParseAddr("10.240.1.2"), "three": netip.MustParseAddr("10.240.1.3"),
		// Nothing listens here.
		"shut": netip.MustParseAddr("10.240.1.4"),
	}
	clients = []string{"10.0.5.5", "10.0.5.5", "203.0.113.10", "203.0.113.200"}
)

var middlewares = map[string]string{
	"strip":     `stripPrefix: {prefixes: [/api/v1, /api, /shop/]}`,
	"strip-re":  `stripPrefixRegex: {regex: ["/[a-z]+/v[0-9]"]}`,
	"add":       `addPrefix: {prefix: /inner}`,
	"replace":   `replacePath: {path: /fixed}`,
	"swap":      `replacePathRegex: {regex: "^/api/(.*)", replacement: "/v2/$1"}`,
	"https":     `redirectScheme: {scheme: https, permanent: true}`,
	"https-302": `redirectScheme: {scheme: https, port: "443"}`,
	"moved":     `redirectRegex: {regex: "^https?://a\\.example\\.com/(api.*)", replacement: "https://new.example.org/${1}"}`,
	"office":    `ipAllowList: {sourceRange: [203.0.113.0/28, 198.51.100.7]}`,
	"behind":    `ipAllowList: {sourceRange: [198.51.100.0/24], ipStrategy: {depth: 1}}`,
	"small":     `buffering: {maxRequestBodyBytes: 100}`,
	"headers":   `headers: {customRequestHeaders: {X-Forwarded-Port: "", X-Forwarded-Host: set.example}}`,
	"both":      `chain: {middlewares: [{name: office}, {name: strip}]}`,
	"loop":      `chain: {middlewares: [{name: loop}]}`,
	"broken":    `replacePathRegex: {regex: "(", replacement: /}`,
	"zip":       `compress: {}`,
}

func generate(d dice, n int) set {
	s := newSet(d, n)
	for i := range 2 + d.IntN(4) {
		s.addIngress(d, i)
	}
	return s
}

// newSet has flags, backends and Middlewares.
func newSet(d dice, n int) set {
	s := set{namespace: fmt.Sprintf("set-%d", n)}
	s.flags = []string{
		fmt.Sprintf("--entryPoints.web.address=:%d", web), fmt.Sprintf("--entryPoints.websecure.address=:%d/tcp", websecure),
		fmt.Sprintf("--entryPoints.traefik.address=:%d", own),
		"--providers.kubernetesingress.namespaces=" + s.namespace, "--providers.kubernetescrd.namespaces=" + s.namespace,
		"--providers.providersThrottleDuration=20ms", "--global.checknewversion=false", "--global.sendanonymoususage=false",
	}
	for _, flag := range []string{
		"--entryPoints.websecure.http.tls=true", "--providers.kubernetesingress.allowEmptyServices=true",
		d.one("--providers.kubernetesingress.strictPrefixMatching=true", "--entryPoints.websecure.asDefault=true", "--ping.entryPoint=web"),
		"--entryPoints." + d.one("web", "websecure") + d.one(".forwardedHeaders.trustedIPs=10.0.0.0/16", ".forwardedHeaders.insecure=true"),
		"--entryPoints." + d.one("web", "websecure") + d.one(".proxyProtocol.trustedIPs=10.0.0.0/16", ".proxyProtocol.insecure=true"),
	} {
		if !d.oneIn(3) {
			s.flags = append(s.flags, flag)
		}
	}
	if d.oneIn(6) {
		s.flags = append(s.flags, d.one("--entryPoints.web.http.redirections.entryPoint.to="+d.one(":443", "websecure"),
			"--entryPoints.web.http.middlewares="+s.reference(d.one("add", "office")), "--entryPoints.web.http.sanitizePath=false"))
	}
	s.addBackends()
	s.add("traefik.io/v1alpha1", "Middleware", "ready", "spec: {replacePath: {path: /ready}}")
	s.ingresses = append(s.ingresses, s.document("networking.k8s.io/v1", "Ingress", "ready, annotations: {"+
		annotation("entrypoints", "traefik")+annotation("middlewares", s.reference("ready"))+"}",
		"spec: {rules: [{host: "+ready+", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: one, port: {number: 80}}}}]}}]}"))
	return s
}

func (s *set) document(version, kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s}\n%s\n", version, kind, s.namespace, name, rest)
}

func (s *set) add(version, kind, name, rest string) {
	s.documents = append(s.documents, s.document(version, kind, name, rest))
}

func (s *set) reference(middleware string) string {
	return s.namespace + "-" + middleware + "@kubernetescrd"
}

func annotation(key, value string) string {
	return fmt.Sprintf("traefik.ingress.kubernetes.io/router.%s: %q, ", key, value)
}

func (s *set) addBackends() {
	for _, name := range []string{"one", "two", "three", "shut", "empty"} {
		s.add("v1", "Service", name, fmt.Sprintf("spec: {clusterIP: None, ports: [{name: http, port: 80, targetPort: %d}]}", podPort))
		endpoints := "[{addresses: [10.240.1.1], conditions: {ready: false, serving: false}}]"
		if address, has := pods[name]; has {
			endpoints = fmt.Sprintf("[{addresses: [%s], conditions: {ready: true}}]", address)
		}
		s.add("discovery.k8s.io/v1", "EndpointSlice", name+", labels: {kubernetes.io/service-name: "+name+"}",
			fmt.Sprintf("addressType: IPv4\nports: [{name: http, port: %d}]\nendpoints: %s", podPort, endpoints))
	}
	for _, name := range slices.Sorted(maps.Keys(middlewares)) {
		s.add("traefik.io/v1alpha1", "Middleware", name, "spec: {"+middlewares[name]+"}")
	}
}

func (d dice) backend() string {
	name, port := d.one("one", "two", "three"), d.one("number: 80", "name: http")
	if d.oneIn(8) {
		name = d.one("shut", "empty", "absent")
	} else if d.oneIn(20) {
		port = "number: 9000"
	}
	return fmt.Sprintf("{service: {name: %s, port: {%s}}}", name, port)
}

func (s *set) addIngress(d dice, n int) {
	annotations, spec, matcher := "", "", ""
	switch d.IntN(12) {
	case 0:
		spec += "ingressClassName: " + d.one("other", "absent") + ", "
	case 1, 2:
		annotations += "kubernetes.io/ingress.class: " + d.one("traefik", "traefik", "nginx") + ", "
	case 3, 4, 5, 6:
		spec += "ingressClassName: traefik, "
	}
	if d.oneIn(5) {
		matcher = d.one("Path", "PathRegexp", "PathRegexp")
	}
	for _, a := range [][2]string{
		{"entrypoints", d.one("web", "websecure", "web,websecure", "web,absent", "absent")}, {"tls", d.one("true", "true", "false")},
		{"priority", d.one("1", "40", "1000")},
	} {
		if d.oneIn(5) {
			annotations += annotation(a[0], a[1])
		}
	}
	if d.oneIn(30) {
		annotations += annotation(d.one("middleware", "entrypoint"), "web")
	}
	if matcher != "" {
		annotations += annotation("pathmatcher", matcher)
	}
	if !d.oneIn(3) {
		annotations += annotation("middlewares", strings.Join(s.chain(d), ","))
	}
	if d.oneIn(3) {
		spec += "tls: [{secretName: " + d.one("exact", "wild", "absent") + "}], "
	}
	var rules []string
	hosts := d.IntN(3)
	if hosts == 0 && s.hasFallback {
		hosts = 1
	}
	s.hasFallback = s.hasFallback || hosts == 0
	for _, host := range d.Perm(4)[:hosts] {
		rules = append(rules, fmt.Sprintf("{host: %q, http: {paths: [%s]}}",
			[]string{"", "a.example.com", "b.example.com", "*.example.com"}[host], d.paths(matcher)))
	}
	if rules == nil || d.oneIn(8) {
		spec += "defaultBackend: " + d.backend() + ", "
	}
	s.ingresses = append(s.ingresses, s.document("networking.k8s.io/v1", "Ingress",
		fmt.Sprintf("ingress-%d, annotations: {%s}", n, annotations),
		fmt.Sprintf("spec: {%srules: [%s]}", spec, strings.Join(rules, ", "))))
}

// chain puts redirects ahead of changes to the path. lbsim reports the other order as not modelled.
func (s *set) chain(d dice) (references []string) {
	var names []string
	for _, choice := range []string{
		d.one("office", "behind", "small", "zip"), d.one("https", "https-302", "moved"),
		d.one("strip", "strip", "strip-re", "swap", "both"), d.one("add", "replace", "headers"),
	} {
		if d.oneIn(3) {
			names = append(names, choice)
		}
	}
	if names == nil {
		names = []string{d.one("strip", "strip", "add", "swap", "zip", "loop", "broken", "absent")}
	}
	for _, name := range names {
		references = append(references, s.reference(name))
	}
	return references
}

func (d dice) paths(matcher string) string {
	all := []string{"/", "/api", "/api/", "/api/v1", "/shop/", "/a"}
	var paths []string
	for _, i := range d.Perm(len(all))[:1+d.IntN(3)] {
		path, kind := all[i], d.one("Prefix", "Prefix", "Prefix", "Exact", "ImplementationSpecific")
		if matcher != "" {
			kind = "ImplementationSpecific"
		}
		if kind == "ImplementationSpecific" && d.oneIn(2) {
			path += d.one("*", ".*/x", "$")
		}
		paths = append(paths, fmt.Sprintf("{path: %q, pathType: %s, backend: %s}", path, kind, d.backend()))
	}
	return strings.Join(paths, ", ")
}

// A request is all that a client does on one connection.
type request struct {
	from              netip.Addr
	port              uint16
	proxyHeader, tls  bool
	method, host, uri string
	headers           []string
	body              int
}

func (d dice) request() request {
	r := request{
		from: netip.MustParseAddr(d.one(clients...)), port: web, proxyHeader: d.oneIn(8), tls: d.oneIn(12), method: d.one("GET", "GET", "POST"),
		host: d.one("a.example.com", "a.example.com", "b.example.com", "B.Example.COM", "c.example.com",
			"x.a.example.com", "example.com", "other.test"),
		uri: d.one("/", "/api", "/api/", "/apix", "/API", "/api/v1", "/api/v1/x", "/api/v2/x",
			"/shop", "/shop/", "/shop/cart/x", "/a", "/a/b", "/ping",
			"/api//v1", "/shop/../api/x", "/api/./x", "/api*", "/a%20b") + d.one("", "", "?q=1"),
	}
	if d.oneIn(2) {
		r.port, r.tls = websecure, !r.tls
	}
	if d.oneIn(10) && !r.tls {
		r.host += ":8080"
	}
	if r.method == "POST" {
		r.body = []int{0, 100, 101}[d.IntN(3)]
	}
	for _, header := range []string{
		"X-Forwarded-For: " + d.one("198.51.100.7", "192.0.2.1, 198.51.100.7", "192.0.2.1"), "X-Forwarded-Proto: " + d.one("https", "http"),
		d.one("X-Forwarded-Host: outer.example", "X-Forwarded-Port: 4433", "X-Real-Ip: 192.0.2.9"), "X-Canary: " + d.one("blue", "yellow"),
	} {
		if d.oneIn(3) {
			r.headers = append(r.headers, header)
		}
	}
	return r
}
