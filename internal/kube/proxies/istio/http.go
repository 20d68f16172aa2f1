package istio

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// A virtualHost is Envoy's: the routes for one domain. A request that it takes never falls back on another.
type virtualHost struct {
	routes, catchAll []sim.Route
	requireTLS       bool
}

// serveHTTP follows buildGatewayHTTPRouteConfig.
func (c *controller) serveHTTP(p *port) *sim.HTTP {
	hosts := map[string]*virtualHost{}
	hostOf := func(domain string) *virtualHost {
		hosts[domain] = cmp.Or(hosts[domain], &virtualHost{})
		return hosts[domain]
	}
	for _, s := range p.servers {
		if s.mode() != plainHTTP && s.mode() != secureHTTP {
			continue
		}
		redirects := s.TLS != nil && s.TLS.HTTPSRedirect
		for _, vs := range c.boundTo(s) {
			for _, domain := range s.shared(vs, vs.Hosts) {
				if routes, catchAll := c.routes(vs, s, domain); len(routes)+len(catchAll) > 0 {
					h := hostOf(domain)
					h.routes, h.catchAll, h.requireTLS = append(h.routes, routes...), append(h.catchAll, catchAll...), h.requireTLS || redirects
				}
			}
		}
		for _, domain := range s.hostsFor("") {
			if redirects {
				hostOf(domain).requireTLS = true
			}
		}
	}
	h := &sim.HTTP{
		Paths: sim.CleanThroughout, WebSockets: sim.WhileActive, Limits: sim.Limits{RequestHead: 60 << 10, ResponseHead: 60 << 10},
		NoTargetStatus: http.StatusServiceUnavailable, BadTargetStatus: http.StatusServiceUnavailable, TimeoutStatus: http.StatusGatewayTimeout,
		RequestHeaders: []sim.Header{{Name: "X-Envoy-External-Address", Value: "{real_ip}"},
			{Name: "X-Request-Id", Value: "{unix_time}{request_id}"}},
	}
	if hops := c.settings.Topology.TrustedProxies; hops > 0 {
		h.Trust = sim.Trust{Peers: proxies.Everyone(), Hops: hops}
	}
	for _, domain := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(hosts))), narrowerFirst) {
		var routes []sim.Route
		if hosts[domain].requireTLS {
			to := &sim.Redirect{Status: http.StatusMovedPermanently, Scheme: "https"}
			routes = append(routes, sim.Route{Name: "httpsRedirect", Match: sim.Match{Scheme: "http"}, Action: sim.Action{Redirect: to}})
		}
		for _, r := range slices.Concat(routes, hosts[domain].routes, hosts[domain].catchAll, []sim.Route{proxies.NotFound()}) {
			if r.Match.Hosts == nil {
				r.Match.Hosts = hostPatterns(domain)
			}
			h.Routes = append(h.Routes, r)
		}
	}
	h.Routes = append(h.Routes, proxies.NotFound())
	return h
}

// routes follows BuildHTTPRoutesForVirtualService, which stops at a rule that takes everything. The door has those after it too.
func (c *controller) routes(vs *virtualService, s *boundServer, domain string) (routes, catchAll []sim.Route) {
	for i, rule := range vs.HTTP {
		matches := rule.Match
		if len(matches) == 0 {
			matches = []httpMatch{{}}
		}
		for j, m := range matches {
			match, possible := m.translate(domain)
			if !possible || !c.inScope(m.scope, vs, s) {
				continue
			}
			field := []string{"spec", "http", strconv.Itoa(i)}
			if len(rule.Match) > 0 {
				field = append(field, "match", strconv.Itoa(j))
			}
			meant := m.meant(domain, field, s)
			meant.Name = fmt.Sprintf("rule %d of VirtualService %s", i+1, keyOf(vs))
			route := sim.Route{Name: meant.Name, Match: match, Action: c.action(vs, s, rule, &meant)}
			c.addRoute(vs, meant, catchAll != nil)
			if catchAll == nil && m.takesAll() {
				catchAll = []sim.Route{route}
			} else if catchAll == nil {
				routes = append(routes, route)
			}
		}
	}
	return routes, catchAll
}

func (m stringMatch) pattern() sim.Pattern {
	switch {
	case m.Exact != nil:
		return sim.Pattern{Text: *m.Exact}
	case m.Regex != nil:
		return sim.Pattern{Kind: sim.Regexp, Text: *m.Regex}
	case m.Prefix != nil:
		return sim.Pattern{Kind: sim.Prefix, Text: *m.Prefix}
	}
	return sim.Pattern{Kind: sim.Prefix}
}

func (m stringMatch) fits(text string) bool {
	switch p := m.pattern(); p.Kind {
	case sim.Prefix:
		return strings.HasPrefix(text, p.Text)
	case sim.Regexp:
		matched, _ := regexp.MatchString("^(?:"+p.Text+")$", text)
		return matched
	default:
		return text == p.Text
	}
}

func (m httpMatch) path() sim.Pattern {
	if m.URI == nil {
		return sim.Pattern{Kind: sim.Prefix, Text: "/"}
	}
	p := m.URI.pattern()
	p.IgnoreCase = m.IgnoreURICase && p.Kind != sim.Regexp
	return p
}

// takesAll follows IsCatchAllRoute.
func (m httpMatch) takesAll() bool {
	p := m.path()
	return (p.Kind == sim.Prefix && p.Text == "/" || p.Kind == sim.Regexp && p.Text == ".*") &&
		len(m.Headers)+len(m.WithoutHeaders)+len(m.QueryParams) == 0 && m.Method == nil && m.Authority == nil && m.Scheme == nil
}

// translate reports false for a match that no request for the domain can meet.
func (m httpMatch) translate(domain string) (match sim.Match, possible bool) {
	fields := func(all map[string]stringMatch, absent bool) (fields []sim.FieldMatch) {
		for _, key := range slices.Sorted(maps.Keys(all)) {
			fields = append(fields, sim.FieldMatch{Name: key, Values: []sim.Pattern{all[key].pattern()}, Absent: absent})
		}
		return fields
	}
	match = sim.Match{Paths: []sim.Pattern{m.path()}, Query: fields(m.QueryParams, false)}
	match.Headers = append(fields(m.Headers, false), fields(m.WithoutHeaders, true)...)
	if m.Method != nil {
		match.Methods = slices.DeleteFunc([]string{"GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"}, func(method string) bool {
			return !m.Method.fits(method)
		})
		match.Methods = append(match.Methods, "NONE") // an empty list would hold for all
	}
	if m.Scheme != nil && m.Scheme.fits("http") != m.Scheme.fits("https") {
		match.Scheme = map[bool]string{true: "http", false: "https"}[m.Scheme.fits("http")]
	}
	switch authority := m.Authority; {
	case authority == nil:
	case !strings.HasPrefix(domain, "*"):
		return match, authority.fits(domain)
	default:
		match.Hosts = []sim.Pattern{authority.pattern()}
	}
	return match, true
}

// action follows TranslateRoute. It also says in meant what the rule's author means it to do.
func (c *controller) action(vs *virtualService, s *boundServer, rule httpRoute, meant *proxies.Route) (a sim.Action) {
	a.RequestHeaders, a.DropRequestHeaders = rule.Headers.Request.set(), rule.Headers.Request.Remove
	a.ResponseHeaders, a.DropResponseHeaders = rule.Headers.Response.set(), rule.Headers.Response.Remove
	if rule.Fault != nil {
		c.leaveOut(vs, meant, "A rule injects faults, which lbsim leaves out.")
	}
	switch to := rule.Redirect; {
	case rule.Delegate != nil:
		meant.Untried, a.Respond = true, &sim.Response{Status: http.StatusNotFound}
	case rule.DirectResponse != nil:
		meant.Answer, a.Respond = rule.DirectResponse.Status, &sim.Response{Status: rule.DirectResponse.Status}
	case to != nil:
		host := cmp.Or(to.Authority, "#{host}")
		if to.Port != 0 && to.Port != 80 && to.Port != 443 {
			host += fmt.Sprintf(":%d", to.Port)
		}
		location := cmp.Or(to.Scheme, "#{protocol}") + "://" + host + cmp.Or(to.URI, "/#{path}")
		if !strings.Contains(to.URI, "?") {
			location += "?#{query}"
		}
		a.Redirect = &sim.Redirect{Status: cmp.Or(to.Code, http.StatusMovedPermanently), Location: location}
		// Only a redirect that may lead to itself is followed: another's target may be in other files.
		meant.Answer = a.Redirect.Status
		meant.Leaves = cmp.Or(to.Authority, meant.Rule.Host) != meant.Rule.Host ||
			!strings.HasPrefix(cmp.Or(to.URI, meant.Rule.Path), meant.Rule.Path) ||
			to.Scheme != "" && to.URI == ""
	default:
		a.Forward = c.backends(vs, s, rule, meant)
	}
	if r := rule.Rewrite; r != nil {
		if a.Rewrite = (sim.Rewrite{Host: r.Authority, Path: r.URI}); r.Regex != nil {
			with := backReference.ReplaceAllString(strings.ReplaceAll(r.Regex.Rewrite, "$", "$$"), "$${$1}")
			a.EditPath = []sim.Substitution{{Regexp: r.Regex.Match, With: with, All: true}}
		}
	}
	return a
}

var backReference = regexp.MustCompile(`\\(\d)`)

func (e headerEdits) set() (headers []sim.Header) {
	for _, all := range []map[string]string{e.Add, e.Set} {
		for _, key := range slices.Sorted(maps.Keys(all)) {
			headers = append(headers, sim.Header{Name: key, Value: all[key]})
		}
	}
	return headers
}
