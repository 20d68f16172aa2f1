package aws

import (
	"cmp"
	"crypto/tls"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// How long a change of targets takes to reach the data plane. The NLB user guide
// says "a few minutes" for both. Removal has been measured at two
// (https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2366); the others are assumed.
const (
	nlbAddLag    = 90 * time.Second
	nlbRemoveLag = 120 * time.Second
	classicLag   = 2 * time.Second
)

// workers is how many connections a balancer's node opens to a target before it uses one again. It is assumed.
const workers = 8

// dnsTTL is from "How Elastic Load Balancing works", under "Request routing".
const dnsTTL = 60 * time.Second

// The NLB user guide, "Connection idle timeout".
const (
	tcpIdleSeconds = 350
	udpIdleSeconds = 120
)

// plan is the account as the network sees it.
func (c *Cloud) plan() sim.Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := sim.Plan{Firewalls: c.firewalls()}
	for _, b := range c.classics.all() {
		c.planClassic(&p, b)
	}
	for _, b := range c.v2Balancers.all() {
		switch {
		case !b.active:
		case b.isALB():
			c.planALB(&p, b)
		default:
			c.planNLB(&p, b)
		}
	}
	return p
}

// front returns the balancer without listeners. All kinds have one node in each
// enabled zone, and take a zone without a healthy target out of DNS.
func (b *balancer) front() sim.Balancer {
	return sim.Balancer{
		Name:        b.label(),
		Hostname:    b.hostname,
		DNSFailover: true,
		TTL:         dnsTTL,
		Frontends: mapSlice(b.nodes, func(n *iface) sim.Frontend {
			f := sim.Frontend{Address: n.public, Reach: sim.Internet, Zone: n.subnet.zone.Name, Sources: []netip.Addr{n.address}}
			if b.internal {
				f.Address, f.Reach = n.address, sim.AnyRegion
			}
			return f
		}),
	}
}

func (b *balancer) probers() []sim.Prober {
	return mapSlice(b.nodes, func(n *iface) sim.Prober { return sim.Prober{Address: n.address, Zone: n.subnet.zone.Name} })
}

func (c *Cloud) certificatesOf(arns ...string) []tls.Certificate {
	return mapSlice(arns, func(arn string) tls.Certificate { return c.certificates[arn] })
}

// listenerCertificates has the default first.
func (c *Cloud) listenerCertificates(l *listener) []tls.Certificate {
	return c.certificatesOf(append(one(l.certificate), l.extraCertificates...)...)
}

// alpnOf follows the NLB user guide's "ALPN policies".
func alpnOf(policy string) []string {
	const http1, http2 = "http/1.1", "h2"
	return map[string][]string{
		"HTTP1Only": {http1}, "HTTP2Only": {http2}, "HTTP2Optional": {http1, http2}, "HTTP2Preferred": {http2, http1},
	}[policy]
}

func (b *classic) poolName(l classicListener) string {
	return b.label() + "/" + strings.ToLower(l.InstanceProtocol) + ":" + strconv.Itoa(l.InstancePort)
}

// planClassic follows the Classic user guide: two connections for each client, and none to an instance that is not in service.
func (c *Cloud) planClassic(p *sim.Plan, b *classic) {
	front := b.front()
	planned := map[string]bool{}
	for _, l := range b.listeners {
		proxy := &sim.Proxy{Idle: seconds(b.attributes.ConnectionSettings.IdleTimeout)}
		if isSecure(l.Protocol) {
			proxy.Certificates = c.certificatesOf(l.SSLCertificateId)
		}
		if isHTTP(l.Protocol) {
			proxy.HTTP = &sim.HTTP{
				RequestHeaders: []sim.Header{{Name: "X-Forwarded-Port", Value: strconv.Itoa(l.LoadBalancerPort)}},
				NoTargetStatus: http.StatusServiceUnavailable, BadTargetStatus: http.StatusBadGateway, TimeoutStatus: http.StatusGatewayTimeout,
				// The Classic user guide's "Troubleshoot a Classic Load Balancer: HTTP errors".
				StaleStatus: http.StatusGatewayTimeout,
			}
		}
		pool := b.poolName(l)
		front.Listeners = append(front.Listeners, sim.Listener{
			Protocol: sim.TCP, Ports: sim.Port(uint16(l.LoadBalancerPort)), Pool: pool, Proxy: proxy,
		})
		if !planned[pool] {
			planned[pool] = true
			p.Pools = append(p.Pools, b.pool(l))
		}
	}
	p.Balancers = append(p.Balancers, front)
}

func (b *classic) pool(l classicListener) sim.Pool {
	check, _ := b.check.parse()
	draining := b.attributes.ConnectionDraining
	pool := sim.Pool{
		Name: b.poolName(l),
		Targets: b.planTargets(mapSlice(slices.Collect(maps.Values(b.members)), func(i *instance) member {
			return instanceMember(i, l.InstancePort)
		})),
		Check: &sim.HealthCheck{
			TLS: isSecure(check.Protocol), HTTP: isHTTP(check.Protocol), Port: check.Port, Path: check.Path,
			// The policy belongs to the instance port, so a probe of another port is plain.
			ProxyProtocol: b.proxyProtocol(int(check.Port)),
			Probers:       b.probers(), Interval: seconds(b.check.Interval), Timeout: seconds(b.check.Timeout),
			HealthyAfter: b.check.HealthyThreshold, UnhealthyAfter: b.check.UnhealthyThreshold,
		},
		Algorithm: sim.RoundRobin, Zonal: !b.attributes.CrossZoneLoadBalancing.Enabled,
		ProxyProtocol: b.proxyProtocol(l.InstancePort), TLS: isSecure(l.InstanceProtocol),
		ResetUnhealthy: !draining.Enabled, ResetDrained: true, AddLag: classicLag, RemoveLag: classicLag,
	}
	if isHTTP(l.InstanceProtocol) {
		pool.Algorithm = sim.LeastConnections
		pool.Reuse = sim.Reuse{Idle: seconds(b.attributes.ConnectionSettings.IdleTimeout), Width: workers}
	}
	if draining.Enabled {
		pool.Drain = seconds(*draining.Timeout)
	}
	return pool
}

func (g *targetGroup) poolName() string { return "targetgroup/" + g.name }

// planNLB follows the NLB user guide: flows pass through, except that a TLS listener ends them.
func (c *Cloud) planNLB(p *sim.Plan, b *v2Balancer) {
	front := b.front()
	for _, l := range b.listeners {
		g := l.group()
		preserve := g.attributes.on(attrPreserveClient)
		idle := seconds(cmp.Or(l.attributes.number(attrIdle), tcpIdleSeconds))
		tcp := sim.Listener{Protocol: sim.TCP, Ports: sim.Port(uint16(l.port)), Pool: g.poolName()}
		udp := tcp
		udp.Protocol, udp.PassThrough = sim.UDP, &sim.PassThrough{Idle: seconds(udpIdleSeconds), OnIdle: sim.HashAgain}
		if l.protocol == "TLS" {
			tcp.Proxy = &sim.Proxy{Certificates: c.listenerCertificates(l), ALPN: alpnOf(l.alpn), KeepSource: preserve, Idle: idle}
		} else {
			tcp.PassThrough = &sim.PassThrough{RewriteSource: !preserve, Idle: idle, OnIdle: sim.ResetLater}
		}
		if l.protocol != "UDP" {
			front.Listeners = append(front.Listeners, tcp)
		}
		if strings.HasSuffix(l.protocol, "UDP") {
			front.Listeners = append(front.Listeners, udp)
		}
	}
	p.Balancers = append(p.Balancers, front)
	p.Pools = append(p.Pools, mapSlice(b.targetGroups(), (*targetGroup).pool)...)
}

func (g *targetGroup) pool() sim.Pool {
	h := g.check
	pool := sim.Pool{
		Name: g.poolName(), Targets: g.owner.planTargets(g.members()),
		Check: &sim.HealthCheck{
			TLS: isSecure(h.protocol), HTTP: isHTTP(h.protocol), Port: uint16(h.portFor(0)), Path: h.path,
			Probers: g.owner.probers(), Interval: seconds(h.interval), Timeout: seconds(h.timeout),
			HealthyAfter: h.healthy, UnhealthyAfter: h.unhealthy, FirstPassAdmits: true,
		},
		Algorithm: sim.HashFlowAndSequence, FailOpen: true, Zonal: !g.crossZone(g.owner) && !g.reachesOutside(), TLS: g.protocol == "TLS",
		ResetUnhealthy: g.attributes.on(attrResetUnhealthy), AddLag: nlbAddLag, RemoveLag: nlbRemoveLag,
		Drain: seconds(g.attributes.number(attrDrain)), ResetDrained: g.attributes.on(attrResetDrained),
	}
	if isHTTP(h.protocol) {
		pool.Check.Statuses, _ = parseStatuses(h.statuses, g.version)
	}
	if g.attributes.on(attrProxyProtocol) {
		// The header also opens every probe, whatever port it goes to.
		pool.ProxyProtocol, pool.Check.ProxyProtocol = 2, 2
	}
	if g.attributes.on(attrSticky) {
		pool.Algorithm = sim.HashAddresses
	}
	return pool
}

// reachesOutside reports whether some target is registered for every zone.
func (g *targetGroup) reachesOutside() bool {
	return slices.ContainsFunc(g.members(), func(m member) bool { return m.zone == anyZone })
}
