package fabric

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/sim"
)

func translate(in proxies.Instance, c *proxies.Cluster) proxies.Config {
	// nginx closes its listeners at once, and finishes the requests that it has.
	config := proxies.Config{Fixes: fixes(), Drain: proxies.Never}
	b := gateways.Builder{Cluster: c, Config: &config, Dialect: gateways.Dialect{
		Isolated: true, VirtualHosts: true, Regexp: sim.Search, Proxy: listen, Pool: pool, Route: route,
	}}
	if b.Serve(gateways.Own(in, c.Resolve(implementation))...); config.Listener(readyPort) == nil {
		config.Listeners = append(config.Listeners, proxies.HealthListener(readyPort, readyPath))
	}
	gateways.Publish(in, c, &config)
	return config
}

func listen(first *gateway.Listener, p *sim.Proxy) {
	s, _ := settingsOf(first.Gateway)
	// An empty list would mean everyone.
	trusted := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 32)}
	for _, address := range s.Client.Trusted {
		ranges, _ := proxies.Ranges(address.Value)
		trusted = append(trusted, ranges...)
	}
	if p.Idle = 10 * time.Minute; s.Client.Mode == "ProxyProtocol" {
		p.AcceptProxy = &sim.AcceptProxy{Trusted: trusted}
	}
	if p.HTTP == nil {
		return
	}
	p.Idle, p.HTTP.Paths, p.HTTP.ForwardedFor.Space = 75*time.Second, sim.CleanToMatch, true
	p.HTTP.RequestHeaders = []sim.Header{
		{Name: "X-Real-IP", Value: "{real_ip}"}, {Name: "X-Forwarded-Host", Value: "{host_name}"},
		{Name: "X-Forwarded-Port", Value: "{server_port}"},
	}
	if s.Client.Mode == "XForwardedFor" {
		p.HTTP.Trust.Proxies = trusted
	}
	if s.NoHTTP2 {
		p.ALPN, p.HTTP.PlainHTTP2 = nil, false
	}
}

// pool has nginx's own defaults: proxy_read_timeout, proxy_connect_timeout, proxy_next_upstream and keepalive_timeout.
func pool(e gateway.Entry, _ gateway.Backend, p *sim.Pool) {
	p.Algorithm, p.ConnectTimeout, p.Reuse = sim.LeastConnections, time.Minute, sim.Reuse{Idle: time.Minute, Width: 1, Resend: true}
	if e.Route.IsHTTP() {
		p.ResponseTimeout, p.Tries = time.Minute, sim.Tries{Count: min(max(len(p.Targets), 1), 10), Broken: true, Slow: true}
	}
}

func route(e gateway.Entry, r *sim.Route, _ *proxies.Route) {
	g := e.Listener.Gateway
	policy := gateway.SpecOf[struct{ Body struct{ MaxSize string } }](
		g.Resolution.Policy(group, clientKind, gateway.GatewayKind, g, ""), g.Resolution.Policy(group, clientKind, e.Route.Kind, e.Route, ""))
	size := cmp.Or(policy.Body.MaxSize, "1m")
	digits := strings.TrimRight(size, "kmg")
	bytes, _ := strconv.ParseInt(digits, 10, 32)
	r.Action.MaxBody = bytes << map[string]int{"k": 10, "m": 20, "g": 30}[size[len(digits):]]
}

func fixes() proxies.Fixes {
	const trusted = ", with the load balancer's and the nodes' ranges as trustedAddresses, in an NginxProxy"
	all := gateways.Fixes()
	for topic, text := range map[proxies.Topic]string{
		proxies.ExpectProxyHeader: "set rewriteClientIP.mode: ProxyProtocol" + trusted +
			"; or turn the PROXY protocol off on the load balancer.",
		proxies.ExpectNoProxyHeader: "remove rewriteClientIP.mode: ProxyProtocol from the NginxProxy, " +
			"or turn the PROXY protocol on in the load balancer.",
		proxies.TrustClient:      "set rewriteClientIP.mode: XForwardedFor" + trusted + ".",
		proxies.TakeLargerBodies: "raise body.maxSize in a ClientSettingsPolicy for the route or its Gateway.",
		proxies.WaitLonger:       "raise nginx's proxy_read_timeout in a ProxySettingsPolicy. It passes over a rule's timeouts.",
	} {
		all[topic] = finding.Fix{Text: text}
	}
	return all
}
