package istio

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// forwardBytes returns the pool of the first tcp rule for a server, as buildGatewayNetworkFiltersFromTCPRoutes does, or "".
func (c *controller) forwardBytes(s *boundServer) string {
	for _, vs := range c.boundTo(s) {
		for i, rule := range vs.TCP {
			matches := len(rule.Match) == 0 || slices.ContainsFunc(rule.Match, func(m byteMatch) bool { return c.inScope(m.scope, vs, s) })
			if !matches || len(s.shared(vs, vs.Hosts)) == 0 {
				continue
			}
			meant := proxies.Route{Route: frontdoor.Route{Port: s.port.number, Field: []string{"spec", "tcp", strconv.Itoa(i)}}}
			pool := c.merged(c.backends(vs, s, httpRoute{Route: rule.Route}, &meant))
			c.addRoute(vs, meant, false)
			return pool
		}
	}
	return ""
}

// passTLS returns where each name's handshakes go, by the tls rules for a server.
func (c *controller) passTLS(s *boundServer) (names []serverName) {
	for _, vs := range c.boundTo(s) {
		for i, rule := range vs.TLS {
			for _, m := range rule.Match {
				for _, host := range s.shared(vs, m.SNIHosts) {
					if !c.inScope(m.scope, vs, s) {
						continue
					}
					meant := proxies.Route{Path: sim.Pattern{Text: "/"}, Route: frontdoor.Route{
						Port: s.port.number, TLS: true, Rule: &frontdoor.Rule{Host: ruleHost(host), Path: "/"},
						Field: []string{"spec", "tls", strconv.Itoa(i)},
					}}
					pool := c.merged(c.backends(vs, s, httpRoute{Route: rule.Route}, &meant))
					meant.Speaks.TLS, names = true, append(names, serverName{host, sim.ServerName{Pool: pool}})
					c.addRoute(vs, meant, false)
				}
			}
		}
	}
	return names
}

// merged returns one pool for connections, in which the targets of each backend have its weight between them.
func (c *controller) merged(backends []sim.Backend) string {
	whole := sim.Pool{Algorithm: sim.Random, AddLag: pushLag, RemoveLag: pushLag}
	var names []string
	for _, b := range backends {
		targets := c.Pool(b.Pool).Targets
		for _, t := range targets {
			t.Weight = max(b.Weight*100/len(targets), 1)
			whole.Targets = append(whole.Targets, t)
		}
		names = append(names, b.Pool)
	}
	whole.Name = "connections to " + strings.Join(names, ", ")
	return c.use(whole)
}
