package gce

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/sim"
)

const (
	// How long pass-through balancers track a silent connection
	// (BackendServiceConnectionTrackingPolicy.idleTimeoutSec).
	internalTracking = 600 * time.Second
	externalTracking = 60 * time.Second
	// clientKeepAlive is the default of TargetHttpProxy.httpKeepAliveTimeoutSec.
	clientKeepAlive = 610
	// connectTimeout is assumed.
	connectTimeout = 5 * time.Second
)

// A planner turns resources into the devices of a plan.
type planner struct {
	c     *Cloud
	pools map[string]sim.Pool
	// notModelled are the settings met on the way that packets do not follow.
	notModelled []string
}

func (c *Cloud) planner() *planner { return &planner{c: c, pools: map[string]sim.Pool{}} }

func (p *planner) skipIf(set bool, o *object, setting string) {
	if set {
		p.notModelled = append(p.notModelled, fmt.Sprintf("%s of %s %s", setting, p.c.kinds[o.collection].title, o.name))
	}
}

func (p *planner) sortedPools() []sim.Pool {
	return slices.SortedFunc(maps.Values(p.pools), func(a, b sim.Pool) int { return cmp.Compare(a.Name, b.Name) })
}

// plan holds only what a forwarding rule leads to: nothing else is probed.
func (c *Cloud) plan() sim.Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	byAddress := map[netip.Addr][]*object{}
	for _, rule := range c.all("forwardingRules") {
		byAddress[frontendOf(rule)] = append(byAddress[frontendOf(rule)], rule)
	}
	p := c.planner()
	plan := sim.Plan{Firewalls: c.firewalls()}
	for _, addr := range slices.SortedFunc(maps.Keys(byAddress), netip.Addr.Compare) {
		plan.Balancers = append(plan.Balancers, p.balancer(byAddress[addr]))
	}
	plan.Pools = p.sortedPools()
	return plan
}

// balancer joins the forwarding rules of one address.
func (p *planner) balancer(rules []*object) sim.Balancer {
	b := sim.Balancer{Name: rules[0].name}
	if rules[0].scope.isRegion() && p.c.find(ref{Global, "forwardingRules", b.Name}) != nil {
		b.Name = p.c.config.Region + "/" + b.Name
	}
	front := sim.Frontend{Address: frontendOf(rules[0]), Reach: reachOf(rules[0])}
	var everything []sim.Listener // L3_DEFAULT takes only what no other rule does
	for _, o := range rules {
		rule := bodyOf[compute.ForwardingRule](o)
		p.skipIf(reachOf(o) != front.Reach, o, "global access that differs between rules at one address, allowGlobalAccess")
		p.skipIf(len(rule.SourceIpRanges) > 0, o, "sourceIpRanges")
		var listener sim.Listener
		switch target := p.c.follow(cmp.Or(rule.Target, rule.BackendService)); target.collection {
		case "targetPools", "backendServices":
			listener = p.passThrough(rule, target)
		default:
			listener, front.Sources = p.proxy(o, target), p.proxySources(o)
		}
		for _, listener.Ports = range portsOf(rule) {
			if listener.Protocol == sim.AnyProtocol {
				everything = append(everything, listener)
			} else {
				b.Listeners = append(b.Listeners, listener)
			}
		}
	}
	b.Frontends, b.Listeners = []sim.Frontend{front}, append(b.Listeners, everything...)
	return b
}

func reachOf(o *object) sim.Reach {
	switch rule := bodyOf[compute.ForwardingRule](o); {
	case !isInternal(rule.LoadBalancingScheme):
		return sim.Internet
	case rule.AllowGlobalAccess:
		return sim.AnyRegion
	}
	return sim.SameRegion
}

// passThrough delivers packets unchanged, and the instance answers the client directly.
func (p *planner) passThrough(rule *compute.ForwardingRule, target *object) sim.Listener {
	protocol, _ := protocolNumber(strings.ToLower(rule.IPProtocol))
	idle := externalTracking
	if isInternal(rule.LoadBalancingScheme) {
		idle = internalTracking
	}
	if s, ok := target.body.(*compute.BackendService); ok && s.ConnectionTrackingPolicy != nil {
		idle = cmp.Or(seconds(s.ConnectionTrackingPolicy.IdleTimeoutSec), idle)
	}
	return sim.Listener{
		Protocol: protocol, Pool: p.pool(target),
		PassThrough: &sim.PassThrough{KeepDestination: true, Idle: idle, OnIdle: sim.HashAgain},
	}
}

// proxySources are Envoys in the proxy-only subnet, or Google's front ends,
// which share their ranges with the health checks.
func (p *planner) proxySources(rule *object) []netip.Addr {
	if !needsProxySubnet(rule) {
		return []netip.Addr{netip.AddrFrom4([4]byte{35, 191, 10, 1}), netip.AddrFrom4([4]byte{130, 211, 0, 1})}
	}
	first := rangeOf(p.c.proxySubnet()).Addr().Next().Next()
	return []netip.Addr{first, first.Next()}
}

func (p *planner) proxy(rule, target *object) sim.Listener {
	via := []sim.Header{{Name: "Via", Value: "1.1 google"}}
	web := &sim.HTTP{
		ForwardedForFrontend: true, RequestHeaders: via, ResponseHeaders: via, Retry: true,
		// The classic load balancer has one answer to every failure.
		NoTargetStatus: http.StatusBadGateway, BadTargetStatus: http.StatusBadGateway, TimeoutStatus: http.StatusBadGateway,
		// "Request distribution for external Application Load Balancers", under "Backend service timeout".
		WebSockets: sim.AsOneResponse,
	}
	if isManaged(bodyOf[compute.ForwardingRule](rule).LoadBalancingScheme) {
		web.NoTargetStatus, web.BadTargetStatus, web.TimeoutStatus = http.StatusServiceUnavailable,
			http.StatusServiceUnavailable, http.StatusGatewayTimeout
		web.WebSockets, web.PlainHTTP2 = sim.WhileActive, true
	}
	proxy := &sim.Proxy{HTTP: web, ConnectTimeout: connectTimeout}
	var keepAlive int64
	switch t := target.body.(type) {
	case *compute.TargetHttpProxy:
		keepAlive = t.HttpKeepAliveTimeoutSec
	case *compute.TargetHttpsProxy:
		keepAlive, proxy.ALPN = t.HttpKeepAliveTimeoutSec, []string{"h2", "http/1.1"}
		for _, link := range t.SslCertificates {
			proxy.Certificates = append(proxy.Certificates, p.c.follow(link).private.(tls.Certificate))
		}
		p.skipIf(t.SslPolicy != "", target, "the SSL policy")
		if m := p.c.named(t.CertificateMap); m != nil {
			proxy.Certificates = []tls.Certificate{m.private.(tls.Certificate)}
		}
		proxy.Clients = p.clientCheck(t.ServerTlsPolicy)
		p.skipIf(t.AuthorizationPolicy != "", target, "the authorization policy")
	}
	proxy.Idle = seconds(cmp.Or(keepAlive, clientKeepAlive))
	return sim.Listener{Protocol: sim.TCP, Proxy: proxy, Pool: p.routes(p.c.follow(stringField(target.body, "UrlMap")), web)}
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
