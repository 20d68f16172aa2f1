package nginx

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

func (c *controller) httpPort() uint16  { return c.flags.port("http-port", 80) }
func (c *controller) httpsPort() uint16 { return c.flags.port("https-port", 443) }

func (c *controller) listen() {
	c.Listeners = []sim.Listener{
		c.listener(c.httpPort(), false), c.listener(c.httpsPort(), true),
		proxies.HealthListener(c.flags.port("healthz-port", healthPort), c.HealthPath, "/metrics"),
	}
	if namespace, name := c.named("default-ssl-certificate"); name != "" {
		c.Secrets = append(c.Secrets, proxies.Secret{Namespace: namespace, Name: name, Hosts: []string{"example.com"}})
	}
	_, webhook, _ := strings.Cut(c.flags["validating-webhook"], ":")
	snippets := c.global["http-snippet"]+c.global["stream-snippet"]+c.global["main-snippet"] != ""
	for _, declared := range c.Container.Ports {
		// A snippet may open any port.
		port := podspec.NewPort(declared.Protocol, declared.ContainerPort)
		if c.Listener(port.Number) == nil && (snippets || strconv.Itoa(int(port.Number)) == webhook) {
			c.Echo = append(c.Echo, port)
		}
	}
}

func (c *controller) listener(port uint16, secure bool) sim.Listener {
	http2 := c.global.on("use-http2", true)
	h := &sim.HTTP{
		Paths: sim.CleanToMatch, WebSockets: sim.WhileActive, PlainHTTP2: http2 && !secure, MaxStreams: 128,
		NoKeepAlive: c.global.number("keep-alive", 75) == 0, Limits: sim.Limits{Line: c.longestLine()},
	}
	p := &sim.Proxy{HTTP: h, Idle: c.global.seconds("keep-alive", 75)}
	c.forwarding(p, secure)
	servers := c.serversInOrder()
	for _, s := range servers {
		h.Routes = append(h.Routes, c.routes(s, secure)...)
	}
	if secure {
		c.encrypt(p, servers)
		if http2 {
			p.ALPN = []string{h2.ALPN, "http/1.1"}
		}
	}
	return sim.Listener{Protocol: sim.TCP, Ports: sim.Port(port), Proxy: p}
}

func (c *controller) longestLine() int {
	_, each, _ := strings.Cut(c.global["large-client-header-buffers"], " ")
	return int(values{"": each}.size("", 8<<10))
}

// serversInOrder is as nginx picks a server_name: exact names, then wildcards, then the default.
func (c *controller) serversInOrder() []*server {
	rank := func(s *server) int {
		switch {
		case s.host == "":
			return 2
		case s.host[0] == '*':
			return 1
		}
		return 0
	}
	return slices.SortedFunc(maps.Values(c.servers), func(a, b *server) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.host, b.host))
	})
}

// hosts follows buildServerName: a host's wildcard is one label, and an alias's is nginx's own, which is any number.
func (c *controller) hosts(s *server) (patterns []sim.Pattern) {
	if domain, wild := strings.CutPrefix(s.host, "*"); wild {
		patterns = append(patterns, sim.Pattern{Kind: sim.Regexp, Text: `[\w-]+` + regexp.QuoteMeta(domain)})
	} else if s.host == "" {
		return nil
	} else {
		patterns = append(patterns, sim.Pattern{Text: s.host})
	}
	for _, alias := range s.aliases {
		if expression, ok := strings.CutPrefix(alias, "~"); ok {
			patterns = append(patterns, sim.Pattern{Kind: sim.Search, Text: expression})
		} else if c.servers[alias] == nil {
			patterns = append(patterns, sim.Pattern{Kind: sim.Glob, Text: alias})
		}
	}
	return patterns
}

// forwarding says whom it believes, and what it tells the application.
func (c *controller) forwarding(p *sim.Proxy, secure bool) {
	h, forwarded, proxied := p.HTTP, c.global.on("use-forwarded-headers", false), c.global.on("use-proxy-protocol", false)
	realIP := forwarded || !proxied && c.global.on("enable-real-ip", false)
	host, port := "{host}", "{server_port}"
	if secure && !proxied {
		port = "443"
	}
	if proxied {
		p.AcceptProxy, h.Trust.SchemeByPort = &sim.AcceptProxy{Trusted: c.ranges("proxy-real-ip-cidr", nil)}, true
	}
	if realIP {
		h.Trust.Proxies, h.Trust.Header = c.ranges("proxy-real-ip-cidr", proxies.Everyone()), c.global["forwarded-for-header"]
	}
	if forwarded {
		// proxy-real-ip-cidr limits only who may name the client.
		h.Trust.Peers, host, port = proxies.Everyone(), "{header:X-Forwarded-Host|host}", "{header:X-Forwarded-Port|server_port}"
	}
	h.RequestHeaders = []sim.Header{
		{Name: "X-Real-IP", Value: "{real_ip}"}, {Name: "X-Forwarded-Host", Value: host}, {Name: "X-Forwarded-Port", Value: port},
		{Name: "X-Forwarded-Scheme", Value: "{scheme}"}, {Name: "X-Scheme", Value: "{scheme}"},
	}
	h.DefaultRequestHeaders = []sim.Header{{Name: "X-Request-ID", Value: "{unix_time}{request_id}"}}
	if h.ForwardedFor.Space = true; !forwarded || !c.global.on("compute-full-forwarded-for", false) {
		h.ForwardedFor.Keep = true
		h.RequestHeaders = append(h.RequestHeaders,
			sim.Header{Name: "X-Original-Forwarded-For", Value: "{header:X-Forwarded-For}"},
			sim.Header{Name: "X-Forwarded-For", Value: "{real_ip}"})
	}
}

func (c *controller) passesThrough(s *server) bool {
	return s.passthrough && c.flags.on("enable-ssl-passthrough", false) && s.host != "" && s.root().backend != nil
}

func (c *controller) encrypt(p *sim.Proxy, servers []*server) {
	reject := c.global.on("ssl-reject-handshake", false)
	for _, s := range servers {
		switch {
		case c.passesThrough(s):
			pool := c.pool(upstream{service: c.backendOf(s.root().rule), clusterIP: true})
			p.ServerNames = append(p.ServerNames, sim.ServerName{Hosts: []sim.Pattern{{Text: s.host}}, Pool: pool})
		case s.certificate != nil, reject && s.host != "":
			p.ServerNames = append(p.ServerNames, sim.ServerName{Hosts: c.hosts(s), Certificate: cmp.Or(s.certificate, c.defaultCertificate())})
		}
	}
	if !reject {
		p.Certificates = []tls.Certificate{*c.defaultCertificate()}
	} else if len(p.ServerNames) == 0 {
		p.ServerNames = []sim.ServerName{{Hosts: []sim.Pattern{{Text: "_"}}, Certificate: fakeCertificate()}}
	}
	if c.global.on("hsts", true) {
		value := "max-age=" + strconv.Itoa(c.global.number("hsts-max-age", 31536000))
		if c.global.on("hsts-include-subdomains", true) {
			value += "; includeSubDomains"
		}
		if c.global.on("hsts-preload", false) {
			value += "; preload"
		}
		p.HTTP.ResponseHeaders = []sim.Header{{Name: "Strict-Transport-Security", Value: value}}
	}
}

// listenForStreams follows getStreamServices. An entry is "namespace/service:port[:PROXY[:PROXY]]".
func (c *controller) listenForStreams() {
	if udp := c.configMap("udp-services-configmap"); udp != nil && len(udp.Data) > 0 {
		for _, key := range slices.Sorted(maps.Keys(udp.Data)) {
			c.Echo = append(c.Echo, podspec.Port{Protocol: corev1.ProtocolUDP, Number: values{key: key}.port(key, 1)})
		}
		c.sayOf(udp, "", "lbsim does not pass UDP on through ingress-nginx. Its own pods answer on those ports.")
	}
	tcp := c.configMap("tcp-services-configmap")
	if tcp == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(tcp.Data)) {
		port, parts := values{key: key}.port(key, 0), append(strings.Split(tcp.Data[key], ":"), "", "", "")
		namespace, name, _ := strings.Cut(parts[0], "/")
		if port == 0 || c.Listener(port) != nil {
			continue
		}
		if c.cluster.Service(namespace, name) == nil {
			c.Echo = append(c.Echo, podspec.Port{Protocol: corev1.ProtocolTCP, Number: port})
			c.sayOf(tcp, key, fmt.Sprintf("Port %d leads to Service %s, which is not there. The pods of ingress-nginx answer in its place.",
				port, parts[0]))
			continue
		}
		to := upstream{service: frontdoor.Backend{Service: proxies.ServiceID(namespace, name), Port: intstr.Parse(parts[1])}}
		to.proxyHeader = strings.EqualFold(parts[3], "PROXY")
		l := sim.Listener{
			Protocol: sim.TCP,
			Ports:    sim.Port(port),
			Pool:     c.pool(to),
			Proxy:    &sim.Proxy{Idle: c.global.duration("proxy-stream-timeout", 10*time.Minute)},
		}
		if strings.EqualFold(parts[2], "PROXY") {
			l.Proxy.AcceptProxy = &sim.AcceptProxy{}
		}
		c.Echo = slices.DeleteFunc(c.Echo, func(p podspec.Port) bool { return p.Number == port && p.Protocol == corev1.ProtocolTCP })
		c.Listeners = append(c.Listeners, l)
	}
}

func (c *controller) sayOf(m *corev1.ConfigMap, key, message string) {
	f := finding.Warn(finding.NotModelled, []string{"data", key}, message, "try those ports on a real cluster; these results leave them out.")
	c.Findings = append(c.Findings, proxies.Finding{About: provider.ObjectOf("configmap", m), Finding: f})
}
