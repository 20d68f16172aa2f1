package traefik

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// chain returns all the middlewares of a router on an entry point. What is wrong with the entry point's own is said of Traefik itself.
func (c *controller) chain(r *router, e *entryPoint) []middleware {
	if named := e.flags.list("http.middlewares"); e.chain == nil && len(named) > 0 {
		e.chain = &ingress{Ingress: &networkingv1.Ingress{}}
		e.chain.shared.own = c.resolve(e.chain, named, nil)
		for _, f := range e.chain.Findings {
			f.Field, f.Message = c.ContainerField("args"), strings.Replace(f.Message, "the Ingress", "every router of entry point "+e.name, 1)
			c.Findings = append(c.Findings, proxies.Finding{About: c.ID, Finding: f})
		}
	}
	if e.chain == nil {
		return r.own
	}
	return slices.Concat(e.chain.shared.own, r.own)
}

// routes returns a router on an entry point: one route for each redirect in its chain, and then the one that forwards.
func (c *controller) routes(r *router, e *entryPoint) (routes []sim.Route) {
	chain, pool, route := c.chain(r, e), r.pool, sim.Route{Name: r.name, Match: r.match}
	if e.chain != nil && e.chain.dropped {
		return nil
	}
	route.Match.Secure = r.secure || e.secure()
	route.Match.Plain = !route.Match.Secure
	action, forcedScheme := &route.Action, ""
	if r.action != nil {
		*action = *r.action
	}
	for _, m := range chain {
		action.EditPath = append(action.EditPath, m.pathEdits()...)
		switch {
		case m.RedirectScheme != nil && forcedScheme != m.RedirectScheme.Scheme:
			routes = append(routes, m.RedirectScheme.routes(route)...)
		case m.RedirectRegex != nil:
			routes = append(routes, m.RedirectRegex.routes(route)...)
		case m.allowList() != nil:
			action.Guards = append(slices.Clip(action.Guards), sim.Guard{Allow: m.allowList().ranges(), Hops: m.allowList().IPStrategy.Depth})
		case m.Buffering != nil:
			action.MaxBody = cmp.Or(action.MaxBody, max(m.Buffering.MaxRequestBodyBytes, 0))
		case m.Retry != nil:
			pool.Tries = sim.Tries{Count: min(m.Retry.Attempts, mostTries)}
		case m.Headers != nil:
			m.Headers.apply(action)
			forcedScheme = cmp.Or(m.Headers.Request["X-Forwarded-Proto"], forcedScheme)
		}
	}
	if action.EditPath != nil {
		action.EditPath = append(action.EditPath, emptyIsRoot)
	}
	if r.action != nil {
		return append(routes, route)
	}
	if action.Respond = r.answer; r.answer == nil {
		action.Forward = []sim.Backend{{Pool: c.use(pool)}}
	}
	return append(routes, route)
}

const mostTries = 10

var (
	leadingSlash = sim.Substitution{Regexp: `^([^/])`, With: "/$1"}
	emptyIsRoot  = sim.Substitution{Regexp: `^$`, With: "/"}
)

// pathEdits follows stripprefix, stripprefixregex, addprefix, replacepath and replacepathregex in pkg/middlewares.
func (s spec) pathEdits() []sim.Substitution {
	literal := strings.NewReplacer("$", "$$").Replace
	strip := func(expressions []string) []sim.Substitution {
		return []sim.Substitution{{Regexp: "^(?:" + strings.Join(expressions, "|") + ")", Note: "X-Forwarded-Prefix", Tidy: true}, leadingSlash}
	}
	switch {
	case s.StripPrefix != nil && len(s.StripPrefix.Prefixes) > 0:
		var quoted []string
		for _, prefix := range s.StripPrefix.Prefixes {
			quoted = append(quoted, regexp.QuoteMeta(prefix))
		}
		if s.StripPrefix.ForceSlash {
			return append(strip(quoted), emptyIsRoot)
		}
		return strip(quoted)
	case s.StripPrefixRegex != nil && len(s.StripPrefixRegex.Regex) > 0:
		return strip(s.StripPrefixRegex.Regex)
	case s.AddPrefix != nil:
		return []sim.Substitution{{Regexp: "^", With: literal(s.AddPrefix.Prefix), All: true}, leadingSlash}
	case s.ReplacePath != nil:
		return []sim.Substitution{{Regexp: "(?s)^.*$", With: literal(s.ReplacePath.Path), All: true, Note: "X-Replaced-Path"}}
	case s.ReplacePathRegex != nil:
		return []sim.Substitution{
			{Regexp: strings.TrimSpace(s.ReplacePathRegex.Regex), With: strings.TrimSpace(s.ReplacePathRegex.Replacement), All: true},
		}
	}
	return nil
}

// redirects returns the routes for GET, and for the methods that a client must not change (pkg/middlewares/redirect).
func redirects(from sim.Route, to sim.Redirect, permanent bool) []sim.Route {
	get, others, same := from, from, to
	if to.Status, same.Status = http.StatusFound, http.StatusTemporaryRedirect; permanent {
		to.Status, same.Status = http.StatusMovedPermanently, http.StatusPermanentRedirect
	}
	get.Match.Methods = []string{http.MethodGet}
	get.Action = sim.Action{Redirect: &to, Guards: from.Action.Guards, MaxBody: from.Action.MaxBody}
	others.Action = sim.Action{Redirect: &same, Guards: from.Action.Guards, MaxBody: from.Action.MaxBody}
	return []sim.Route{get, others}
}

// routes redirects a request with another scheme, and one with this scheme and another port.
func (r schemeRedirect) routes(from sim.Route) []sim.Route {
	usual, other := ":443", "http"
	if r.Scheme == "http" {
		usual, other = ":80", "https"
	}
	port, kept := ":"+strconv.Itoa(r.Port.IntValue()), ""
	if port == usual || port == ":0" {
		port, kept = "", "${2}"
	}
	to := sim.Redirect{
		Location: "#{url}", Edit: sim.Substitution{Regexp: `^https?://([^/:]*)(:\d+)?`, With: r.Scheme + "://${1}" + port, All: true},
	}
	byScheme, byPort := from, from
	byScheme.Match.Scheme = other
	byPort.Match.Changed = sim.Substitution{
		Regexp: `^(https?://[^/:]*)(?:(` + usual + `)|:\d+)?/`, With: "${1}" + kept + port + "/", All: true,
	}
	return slices.Concat(redirects(byScheme, to, r.Permanent), redirects(byPort, to, r.Permanent))
}

func (r replacement) routes(from sim.Route) []sim.Route {
	edit := sim.Substitution{Regexp: r.Regex, With: r.Replacement, All: true}
	from.Match.Changed = edit
	// The URL has the connection's own scheme, whatever X-Forwarded-Proto says.
	return redirects(from, sim.Redirect{Location: "#{url}", Edit: edit}, r.Permanent)
}

func (l allowList) ranges() []netip.Prefix {
	ranges, _ := proxies.Ranges(strings.Join(l.SourceRange, ",")) // validate has read them
	return ranges
}

// apply sets headers. An empty value takes one out.
func (h headers) apply(action *sim.Action) {
	for _, name := range slices.Sorted(maps.Keys(h.Request)) {
		switch value := h.Request[name]; {
		case value == "":
			action.DropRequestHeaders = append(action.DropRequestHeaders, name)
		case strings.EqualFold(name, "Host"):
			action.Rewrite.Host = value
		default:
			action.RequestHeaders = append(action.RequestHeaders, sim.Header{Name: name, Value: value})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.Response)) {
		if value := h.Response[name]; value == "" {
			action.DropResponseHeaders = append(action.DropResponseHeaders, name)
		} else {
			action.ResponseHeaders = append(action.ResponseHeaders, sim.Header{Name: name, Value: value})
		}
	}
}

// describe tells the door what a route's middlewares are meant to do: keep clients out, or send them to another site.
func describe(route *proxies.Route, chain []middleware) {
	for _, m := range chain {
		if m.allowList() != nil && route.Allow == nil {
			route.Allow = m.allowList().ranges()
		}
		samples := proxies.Samples(route.Path)
		if m.RedirectRegex == nil || len(samples) == 0 {
			continue
		}
		scheme, host := "http://", strings.Replace(route.Rule.Host, "*", "lbsim", 1)
		if route.TLS {
			scheme = "https://"
		}
		made := regexp.MustCompile(m.RedirectRegex.Regex).ReplaceAllString(scheme+host+samples[0], m.RedirectRegex.Replacement)
		_, rest, absolute := strings.Cut(made, "://")
		if absolute && !strings.HasPrefix(rest, host+samples[0]) || !absolute && !strings.HasPrefix(made, samples[0]) {
			route.Answer, route.Leaves = redirects(sim.Route{}, sim.Redirect{}, m.RedirectRegex.Permanent)[0].Action.Redirect.Status, true
			return
		}
	}
}
