package nginx

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// A block is one location in nginx.conf.
type block struct {
	pattern sim.Pattern
	// location is nil for the health check.
	*location
}

// name is that of the sim.Routes that serve a rule.
func (r *rule) name() string {
	if r.backend == nil {
		return ""
	}
	kind := "rule"
	if r.exact {
		kind = "exact rule"
	}
	return fmt.Sprintf("the %s for %s%s in ingress/%s/%s", kind, r.host, r.path, r.of.Namespace, r.of.Name)
}

// routes returns a server's in the order in which nginx comes to them.
func (c *controller) routes(s *server, secure bool) (routes []sim.Route) {
	for _, l := range s.locations {
		if root := l.of.own["app-root"]; strings.HasPrefix(root, "/") {
			routes = append(routes, sim.Route{
				Match: sim.Match{Paths: []sim.Pattern{{Text: "/"}}}, Action: redirect(http.StatusFound, "#{protocol}://#{host}"+root),
			})
			break
		}
	}
	for _, b := range c.blocks(s) {
		for _, r := range c.routesOf(s, b, secure) {
			r.Match.Paths = []sim.Pattern{b.pattern}
			routes = append(routes, r)
		}
	}
	hosts := c.hosts(s)
	for i := range routes {
		routes[i].Match.Hosts = hosts
	}
	from, cut := strings.CutPrefix(s.host, "www.")
	if !cut {
		from = "www." + s.host
	}
	if s.toWWW && c.servers[from] == nil {
		routes = append(routes, sim.Route{
			Match: sim.Match{Hosts: []sim.Pattern{{Text: from}}}, Action: redirect(c.redirectCode(), "#{protocol}://"+s.host+"/#{path}?#{query}"),
		})
	}
	return routes
}

func redirect(status int, location string) sim.Action {
	return sim.Action{Redirect: &sim.Redirect{Status: status, Location: location}}
}

func (c *controller) redirectCode() int {
	if code := c.global.number("http-redirect-code", 0); slices.Contains([]int{301, 302, 307}, code) {
		return code
	}
	return http.StatusPermanentRedirect
}

// blocks follows updateServerLocations and buildLocation.
func (c *controller) blocks(s *server) []block {
	var exact, prefixes []block
	if s.usesRegex() {
		// The root is an expression too, so it takes the health check's path.
		for _, l := range s.locations {
			if c.compiles(l.rule) {
				exact = append(exact, block{sim.Pattern{Kind: sim.Search, Text: "^" + l.path, IgnoreCase: true}, l})
			}
		}
		return exact
	}
	for _, l := range s.locations {
		if l.exact {
			exact = append(exact, block{sim.Pattern{Text: l.path}, l})
		}
	}
	for _, l := range s.locations {
		if !l.exact && l.path != "/" {
			exact = append(exact, block{sim.Pattern{Text: l.path}, l})
		}
		if !l.exact {
			prefixes = append(prefixes, block{sim.Pattern{Kind: sim.Prefix, Text: strings.TrimSuffix(l.path, "/") + "/"}, l})
		}
	}
	for _, l := range s.locations {
		// nginx's "location": a path that ends in a slash answers the same without it by a redirect.
		if bare, slashed := strings.CutSuffix(l.path, "/"); slashed && bare != "" {
			exact = append(exact, block{sim.Pattern{Text: bare}, &location{rule: &rule{path: l.path}}})
		}
	}
	if s.host == "" {
		prefixes = append(prefixes, block{pattern: sim.Pattern{Kind: sim.Prefix, Text: c.HealthPath}})
	}
	slices.SortStableFunc(prefixes, func(a, b block) int { return len(b.pattern.Text) - len(a.pattern.Text) })
	return append(exact, prefixes...)
}

// compiles reports whether lbsim can run a path as an expression. nginx has PCRE, which takes more than RE2 does.
func (c *controller) compiles(r *rule) bool {
	_, err := syntax.Parse("^"+r.path, syntax.Perl)
	problem, failed := errors.AsType[*syntax.Error](err)
	if !failed {
		return true
	}
	field := slices.Concat(r.field, []string{"path"})
	switch problem.Code {
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket:
		c.fail(fmt.Sprintf("the path %s in Ingress %s/%s is no regular expression", r.path, r.of.Namespace, r.of.Name))
		r.of.say(finding.Error, finding.ProvisioningFailed, field, fmt.Sprintf("The path %s is read as a regular expression, and is none: %s. "+
			"nginx refuses its whole configuration, so no change to any Ingress takes effect and "+
			"its new pods never become ready.", r.path, problem.Code),
			"mend the expression, or put a backslash before the bracket.")
	}
	return false
}

// routesOf is in the order of nginx's phases: the body's size, return, the redirect to HTTPS, the lists of clients, and the backend.
func (c *controller) routesOf(s *server, b block, secure bool) (routes []sim.Route) {
	switch {
	case b.location == nil:
		return []sim.Route{{Action: sim.Action{Respond: &sim.Response{}}}}
	case b.of == nil:
		return []sim.Route{{Action: redirect(http.StatusMovedPermanently, "#{protocol}://#{host}/#{path}/?#{query}")}}
	}
	ing, base := b.of, sim.Route{Name: b.name()}
	base.Action.MaxBody = ing.values.size("proxy-body-size", 1<<20)
	if ing.denied {
		base.Action.Respond = &sim.Response{Status: http.StatusServiceUnavailable}
		return []sim.Route{base}
	}
	if base.Action.Redirect = b.returns(); base.Action.Redirect != nil {
		return []sim.Route{base}
	}
	if c.redirectsToHTTPS(s, b.rule) {
		r := base
		r.Match.Scheme, r.Action.Redirect = "http", &sim.Redirect{Status: c.redirectCode(), Scheme: "https"}
		if !ing.values.on("preserve-trailing-slash", false) {
			r.Action.Redirect.Edit = sim.Substitution{Regexp: "/$"}
		}
		if ing.values.on("use-port-in-redirects", false) {
			r.Action.Redirect.Port = c.httpsPort()
		}
		routes = append(routes, r)
	}
	if len(ing.allow)+len(ing.deny) > 0 {
		base.Action.Guards = []sim.Guard{{Allow: ing.allow, Deny: ing.deny}}
	}
	if b.backend == nil {
		base.Action.Respond = proxies.NotFound().Action.Respond
		return append(routes, base)
	}
	b.rewrite(&base.Action)
	return append(routes, c.split(base, s, b.location, secure)...)
}

func (c *controller) redirectsToHTTPS(s *server, r *rule) bool {
	exempt, given := c.global["no-tls-redirect-locations"]
	if !given {
		exempt = "/.well-known/acme-challenge"
	}
	for path := range strings.SplitSeq(exempt, ",") {
		if path = strings.TrimSpace(path); path != "" && strings.HasPrefix(r.path, path) {
			return false
		}
	}
	return r.of.values.on("force-ssl-redirect", false) || r.of.values.on("ssl-redirect", true) && c.certified(s)
}

var (
	variables = strings.NewReplacer("$request_uri", "/#{path}?#{query}", "$scheme",
		"#{protocol}", "$host", "#{host}", "$http_host", "#{host}")
	capture  = regexp.MustCompile(`\$(\d)`)
	variable = regexp.MustCompile(`\$\{?[a-zA-Z_]`)
)

// returns is the redirect that a rule answers with in its backend's place, or nil.
func (r *rule) returns() *sim.Redirect {
	own, target := r.of.own, r.of.own["rewrite-target"]
	code := func(key string, otherwise, most int) int {
		if n := own.number(key, 0); n >= http.StatusMultipleChoices && n <= most {
			return n
		}
		return otherwise
	}
	switch {
	case own["temporal-redirect"] != "":
		return &sim.Redirect{Status: code("temporal-redirect-code", 302, 307), Location: variables.Replace(own["temporal-redirect"])}
	case own["permanent-redirect"] != "":
		return &sim.Redirect{Status: code("permanent-redirect-code", 301, 308), Location: variables.Replace(own["permanent-redirect"])}
	case strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://"):
		return &sim.Redirect{Location: "/#{path}", Edit: r.substitution()}
	}
	return nil
}

// substitution is nginx's rewrite: if the expression matches anywhere, the target replaces the whole path.
func (r *rule) substitution() sim.Substitution {
	return sim.Substitution{Regexp: "(?is)^.*?(?:" + r.path + ").*$", With: capture.ReplaceAllString(r.of.own["rewrite-target"], "$${$1}")}
}

func (r *rule) rewrite(action *sim.Action) {
	own := r.of.own
	if !strings.Contains(own["upstream-vhost"], "$") {
		action.Rewrite.Host = own["upstream-vhost"]
	}
	target := own["rewrite-target"]
	if target == "" || target == r.path || variable.MatchString(target) {
		return
	}
	edit := r.substitution()
	edit.With, _, _ = strings.Cut(edit.With, "?")
	action.EditPath = []sim.Substitution{edit}
	if own["x-forwarded-prefix"] != "" {
		action.RequestHeaders = []sim.Header{{Name: "X-Forwarded-Prefix", Value: own["x-forwarded-prefix"]}}
	}
}

// split follows route_to_alternative_balancer in balancer.lua: a canary's header, then its cookie, then its weight.
func (c *controller) split(base sim.Route, s *server, l *location, secure bool) (routes []sim.Route) {
	to := func(match sim.Match, backends ...sim.Backend) {
		r := base
		r.Match, r.Action.Forward = match, backends
		routes = append(routes, r)
	}
	main := sim.Backend{Pool: c.pool(c.upstreamOf(s, l.rule, l.of, secure))}
	var other sim.Backend
	if l.canary != nil {
		// The main Ingress's annotations hold for both.
		other.Pool = c.pool(c.upstreamOf(s, l.canary, l.of, secure))
	}
	if len(c.Pool(other.Pool).Targets) == 0 {
		to(sim.Match{}, main)
		return routes
	}
	own := l.canary.of.own
	header := func(name string, value sim.Pattern) sim.Match {
		return sim.Match{Headers: []sim.FieldMatch{{Name: name, Values: []sim.Pattern{value}}}}
	}
	switch name := own["canary-by-header"]; {
	case name == "":
	case own["canary-by-header-value"] != "":
		to(header(name, sim.Pattern{Text: own["canary-by-header-value"]}), other)
	case own["canary-by-header-pattern"] != "":
		to(header(name, sim.Pattern{Kind: sim.Search, Text: own["canary-by-header-pattern"]}), other)
	default:
		to(header(name, sim.Pattern{Text: "always"}), other)
		to(header(name, sim.Pattern{Text: "never"}), main)
	}
	if name := own["canary-by-cookie"]; name != "" {
		to(header("Cookie", sim.Pattern{Kind: sim.Search, Text: `(^|;) *` + regexp.QuoteMeta(name) + `=always(;|$)`}), other)
		to(header("Cookie", sim.Pattern{Kind: sim.Search, Text: `(^|;) *` + regexp.QuoteMeta(name) + `=never(;|$)`}), main)
	}
	total := max(own.number("canary-weight-total", 100), 100)
	other.Weight = min(max(own.number("canary-weight", 0), 0), total)
	main.Weight = total - other.Weight
	if cookie := c.Pool(main.Pool).Affinity; cookie.Name != "" && own["affinity-canary-behavior"] != "legacy" {
		base.Action.Affinity = sim.Cookie{Name: cookie.Name + "-canary"}
	}
	to(sim.Match{}, main, other)
	return routes
}
