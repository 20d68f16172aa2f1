package envoy

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/sim"
)

type controller struct {
	gateways.Builder
	proxy    *proxies.Proxy
	settings proxySettings
}

func translate(p *proxies.Proxy, in proxies.Instance, cluster *proxies.Cluster) proxies.Config {
	config := proxies.Config{
		Listeners: []sim.Listener{proxies.HealthListener(readyPort, readyPath)},
		Echo:      []podspec.Port{{Protocol: corev1.ProtocolTCP, Number: metricsPort}},
		Fixes:     fixes(),
	}
	c, all := &controller{proxy: p}, served(in, cluster)
	if len(all) > 0 {
		c.settings = settingsOf(all[0])
	}
	// Its preStop hook waits for the connections to end, and Envoy takes new ones meanwhile.
	config.Linger = gateways.Duration(c.settings.Shutdown.MinDrain, 10*time.Second) % proxies.Never
	config.Drain = max(gateways.Duration(c.settings.Shutdown.Drain, time.Minute)%proxies.Never-config.Linger, 0)
	c.Builder = gateways.Builder{Cluster: cluster, Config: &config, Dialect: gateways.Dialect{
		Port: c.settings.port, Isolated: true, VirtualHosts: true, Proxy: c.listen, Pool: c.pool, Route: c.route,
	}}
	c.Serve(all...)
	gateways.Publish(in, cluster, &config)
	return config
}

func (c *controller) listen(first *gateway.Listener, p *sim.Proxy) {
	policy := gateway.SpecOf[clientPolicy](ofListener(first, clientKind))
	if p.Idle = gateways.Duration(policy.Timeout.HTTP.Idle, time.Hour); policy.ProxyProtocol != nil || policy.EnableProxyProtocol {
		p.AcceptProxy = &sim.AcceptProxy{Optional: policy.ProxyProtocol != nil && policy.ProxyProtocol.Optional}
	}
	h := p.HTTP
	if h == nil {
		return
	}
	h.BadTargetStatus = http.StatusServiceUnavailable
	switch forwarded, header := policy.Detection.ForwardedFor, policy.Detection.Header; {
	case header != nil:
		h.Trust = sim.Trust{Header: header.Name, Hops: 1}
	case forwarded != nil && len(forwarded.Ranges) > 0:
		ranges, _ := proxies.Ranges(strings.Join(forwarded.Ranges, ","))
		h.Trust = sim.Trust{Peers: ranges, Proxies: ranges}
	case forwarded != nil && forwarded.Hops > 0:
		h.Trust = sim.Trust{Peers: proxies.Everyone(), Hops: forwarded.Hops}
	}
	if path := policy.HealthCheck.Path; path != "" {
		c.Config.HealthPath = path
		h.Routes = slices.Insert(h.Routes, 0, sim.Route{
			Match: sim.Match{Paths: []sim.Pattern{{Text: path}}}, Action: sim.Action{Respond: &sim.Response{}},
		})
	}
}

func (c *controller) pool(e gateway.Entry, to gateway.Backend, p *sim.Pool) {
	policy := gateway.SpecOf[backendPolicy](ofEntry(e, backendKind)...)
	timeout, hash := policy.Timeout, policy.Balancer.Hash
	p.ConnectTimeout, p.Reuse.Idle = gateways.Duration(timeout.TCP.Connect, 10*time.Second), gateways.Duration(timeout.HTTP.Idle, time.Hour)
	if e.Route.IsHTTP() {
		p.ResponseTimeout = gateways.Duration(timeout.HTTP.Request, 15*time.Second)
	}
	if r := policy.Retry; r != nil {
		if p.Tries = gateways.Tries(ptr.Deref(r.Retries, 2)); len(r.On.Statuses) == 0 {
			r.On.Statuses = []int{http.StatusServiceUnavailable}
		}
		p.Tries.Statuses = r.On.Statuses
	}
	gateways.HeedRule(e.Rule, p)
	switch policy.Balancer.Type {
	case "", "LeastRequest":
		p.Algorithm = sim.LeastConnections
	case "Random":
		p.Algorithm = sim.Random
	case "ConsistentHash":
		if p.Affinity.Name = cmp.Or(hash.Cookie.Name, p.Affinity.Name); hash.Type == "SourceIP" {
			p.Algorithm = sim.HashAddresses
		}
	}
	if v := policy.ProxyProtocol; v != nil {
		p.ProxyProtocol = map[bool]int{true: 1, false: 2}[v.Version == "V1"]
	}
	if to.AppProtocol() == "grpc" || policy.ClientProtocol && proxies.IsGRPC(to.Port) {
		p.Version = sim.HTTP2
	}
	if own := proxies.ClusterIP(to.Service, uint16(to.Number)); c.settings.Routing == "Service" && own != nil {
		p.Targets = own
	}
	if !e.Route.IsHTTP() {
		c.review(e)
	}
}

func (c *controller) review(e gateway.Entry) {
	for _, u := range slices.Concat(ofEntry(e, backendKind), ofEntry(e, securityKind), c.settings.from) {
		c.Review(c.proxy, e, u)
	}
	c.Review(c.proxy, e, ofListener(e.Listener, clientKind))
}

var backReference = regexp.MustCompile(`\\(\d)`)

func (c *controller) route(e gateway.Entry, route *sim.Route, tried *proxies.Route) {
	c.review(e)
	action := &route.Action
	action.MaxBody = new(gateway.SpecOf[backendPolicy](ofEntry(e, backendKind)...).Buffer.Limit).Value()
	filters, _ := e.Listener.Gateway.Extensions(e.Route, e.Rule, group, filterKind)
	for _, u := range filters {
		c.Review(c.proxy, e, u)
		f := gateway.SpecOf[routeFilter](u)
		if with := f.Rewrite.Path.Regexp; with.Pattern != "" {
			action.EditPath = []sim.Substitution{{Regexp: with.Pattern, With: backReference.ReplaceAllString(with.With, "$${$1}"), All: true}}
		}
		if f.Response != nil {
			tried.Answer, tried.Backends = cmp.Or(f.Response.Status, http.StatusOK), nil
			action.Respond = &sim.Response{Status: tried.Answer}
		}
	}
	c.authorize(e, action, tried)
}

// authorize follows rules that go by the client's address alone, where those that deny come before those that allow.
func (c *controller) authorize(e gateway.Entry, action *sim.Action, tried *proxies.Route) {
	a := gateway.SpecOf[securityPolicy](ofEntry(e, securityKind)...).Authorization
	if a == nil {
		return
	}
	var allow, deny []netip.Prefix
	for _, rule := range a.Rules {
		who := rule.Principal
		ranges, err := proxies.Ranges(strings.Join(who.Ranges, ","))
		if err != nil || who.Token != nil || len(who.Headers)+len(who.Locations) > 0 || rule.Operation != nil || rule.Expression != nil ||
			rule.Action != "Allow" && slices.ContainsFunc(allow, func(a netip.Prefix) bool { return slices.ContainsFunc(ranges, a.Overlaps) }) {
			c.Say(e, e.Unknown("A SecurityPolicy authorizes by more than lists of addresses, which lbsim does not model."))
			return
		} else if rule.Action == "Allow" {
			allow = append(allow, ranges...)
		} else {
			deny = append(deny, ranges...)
		}
	}
	if a.Default == "Allow" {
		allow = nil
	} else if allow == nil {
		action.Redirect, action.Respond, tried.Answer = nil, &sim.Response{Status: http.StatusForbidden}, http.StatusForbidden
		c.Say(e, finding.Warn(finding.SourceRangeBlocksClient, nil, "A SecurityPolicy denies every client, so the route answers 403.",
			"give its authorization a rule that allows some, or defaultAction: Allow, unless that is meant."))
		return
	}
	action.Guards, tried.Allow, tried.Deny = []sim.Guard{{Allow: allow, Deny: deny}}, allow, deny
}

func fixes() proxies.Fixes {
	const policy = "a ClientTrafficPolicy for the Gateway"
	trust := "set clientIPDetection.xForwardedFor.numTrustedHops in " + policy
	all := gateways.Fixes()
	for topic, text := range map[proxies.Topic]string{
		proxies.ExpectProxyHeader: "set proxyProtocol: {} in " + policy + ", or turn the PROXY protocol off on the load balancer.",
		proxies.ExpectNoProxyHeader: "set proxyProtocol.optional: true in the ClientTrafficPolicy, " +
			"or turn the PROXY protocol on in the load balancer.",
		proxies.TrustScheme:      trust + ", so that it believes X-Forwarded-Proto.",
		proxies.TrustClient:      trust + ".",
		proxies.AdmitClient:      "add it to clientCIDRs in the SecurityPolicy, if it should get in.",
		proxies.TakeLargerBodies: "raise requestBuffer.limit in the BackendTrafficPolicy.",
		proxies.WaitLonger:       "set timeouts.request in the rule. Envoy waits 15 seconds by default.",
		proxies.ServeLonger:      "raise shutdown.minDrainDuration in the EnvoyProxy.",
	} {
		all[topic] = finding.Fix{Text: text}
	}
	return all
}
