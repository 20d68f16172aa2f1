package azure

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

// gatewayAt describes a gateway's frontend, without its targets' health.
func (c *Cloud) gatewayAt(address string) (fakecloud.Balancer, bool) {
	for _, s := range c.gatewaySites() {
		if s.address.String() == address || s.hostname != "" && strings.EqualFold(s.hostname, address) {
			return s.describe(), true
		}
	}
	return fakecloud.Balancer{}, false
}

func (s gatewaySite) describe() fakecloud.Balancer {
	b := fakecloud.Balancer{Name: s.balancerName(), Kind: "Application Gateway", Internal: s.private}
	pools := map[string]sim.Pool{}
	for _, backend := range s.backends() {
		p := s.planPool(backend)
		pools[p.Name], b.Targets = p, append(b.Targets, targetsOf(p)...)
		if slices.ContainsFunc(s.Pools[indexNamed(s.Pools, backend.pool)].Properties.Addresses,
			func(a gatewayAddress) bool { return a.Name != "" }) {
			b.NotModelled = append(b.NotModelled, "the DNS names in backend pool "+backend.pool)
		}
	}
	if s.SKU.Tier == "WAF_v2" {
		b.NotModelled = append(b.NotModelled, "the web application firewall")
	}
	for _, l := range s.planBalancer().Listeners {
		shown := fakecloud.Listener{Port: l.Ports.From, Protocol: webProtocol(len(l.Proxy.Certificates) > 0)}
		for _, route := range l.Proxy.HTTP.Routes {
			rule := describeRoute(shown.Port, route)
			b.Rules = append(b.Rules, rule)
			if len(rule.Pools) == 0 || shown.Check != nil {
				continue
			}
			if p := pools[rule.Pools[0]]; len(p.Targets) > 0 {
				shown.BackendPort = p.Targets[0].Port
				shown.Check = &fakecloud.Check{Protocol: webProtocol(p.Check.TLS), Port: cmp.Or(p.Check.Port, shown.BackendPort), Path: p.Check.Path}
			}
		}
		b.Listeners = append(b.Listeners, shown)
	}
	return b
}

func webProtocol(secure bool) string {
	if secure {
		return "HTTPS"
	}
	return "HTTP"
}

func targetsOf(p sim.Pool) (targets []fakecloud.Target) {
	for _, t := range p.Targets {
		targets = append(targets, fakecloud.Target{Address: t.Address, Port: t.Port, Pool: p.Name, Health: sim.Initial})
	}
	return targets
}

func describeRoute(port uint16, r sim.Route) fakecloud.Rule {
	rule := fakecloud.Rule{Port: port, Name: r.Name}
	var hosts []string
	for _, host := range r.Match.Hosts {
		hosts = append(hosts, host.Text)
	}
	if len(hosts) > 0 {
		rule.Conditions = []string{"host " + strings.Join(hosts, " or ")}
	}
	for _, path := range r.Match.Paths {
		if path.Kind == sim.Prefix {
			path.Text += "*"
		}
		rule.Conditions = append(rule.Conditions, "path "+path.Text)
	}
	switch a := r.Action; {
	case a.Redirect != nil:
		rule.Action = "redirect to " + cmp.Or(a.Redirect.Location, a.Redirect.Scheme+" on port "+strconv.Itoa(int(a.Redirect.Port)))
	case a.Respond != nil:
		rule.Action = "fixed-response " + strconv.Itoa(a.Respond.Status)
	default:
		rule.Action, rule.Pools = "forward", []string{a.Forward[0].Pool}
	}
	return rule
}

// A GatewayPool is a gateway's pool as one of its backend settings reaches it.
type GatewayPool struct {
	// Name is that of its [sim.Pool]. Settings names the backend settings, and Port is theirs.
	Name, Settings string
	Port           uint16
}

// GatewayPools lists those of a gateway that have addresses and that a rule sends to.
func (c *Cloud) GatewayPools(name string) (pools []GatewayPool) {
	c.lock()
	defer c.mu.Unlock()
	for _, s := range c.gatewaySites() {
		for _, b := range s.backends() {
			if p := s.planPool(b); s.name == name && len(p.Targets) > 0 {
				pools = append(pools, GatewayPool{p.Name, b.settings, p.Targets[0].Port})
			}
		}
	}
	return pools
}

type poolHealth struct {
	Pool     reference        `json:"backendAddressPool"`
	Settings []settingsHealth `json:"backendHttpSettingsCollection"`
}

type settingsHealth struct {
	Settings reference      `json:"backendHttpSettings"`
	Servers  []serverHealth `json:"servers"`
}

type serverHealth struct {
	Address string `json:"address"`
	Health  string `json:"health"`
}

// serveGatewayHealth answers "Application Gateways - Backend Health".
func (c *Cloud) serveGatewayHealth(q *request) (reply, *refusal) {
	r := c.gateways.named(q.group, q.name)
	switch {
	case q.Method != http.MethodPost:
		return reply{}, notAllowed(q.Method)
	case r == nil:
		return reply{}, c.gateways.notFound(q)
	}
	var body struct {
		Pools []poolHealth `json:"backendAddressPools"`
	}
	all := gatewaySite{gateway: &r.Properties, name: r.Name, rules: r.Properties.Rules}
	for _, b := range all.backends() {
		targets := targetsOf(all.planPool(b))
		c.mu.Unlock()
		c.addHealth(targets, nil)
		c.mu.Lock()
		health := settingsHealth{Settings: reference{r.ID + "/backendHttpSettingsCollection/" + b.settings}, Servers: []serverHealth{}}
		for _, t := range targets {
			state := map[sim.Health]string{sim.Healthy: "Healthy", sim.Unhealthy: "Unhealthy"}[t.Health]
			health.Servers = append(health.Servers, serverHealth{t.Address.String(), cmp.Or(state, "Unknown")})
		}
		body.Pools = append(body.Pools, poolHealth{reference{r.ID + "/backendAddressPools/" + b.pool}, []settingsHealth{health}})
	}
	return reply{status: http.StatusOK, body: body}, nil
}
