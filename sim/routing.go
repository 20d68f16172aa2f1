package sim

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A router is one listener's routes, ready to be tried.
type router struct {
	routes []Route
	// fitting holds the routes whose hosts and paths fit some recent requests', so that thousands are not tried for each.
	fitting map[hostAndPath][]routed
	// compiled holds the Glob and Regexp patterns that have been tried. Nil is one that does not compile.
	compiled map[Pattern]*regexp.Regexp
	// credit is the standing of each weighted route's backends in their rotation.
	credit map[*Route][]int
	// owed is how far each mirror is on its way to its next copy.
	owed map[*Mirror]float64
}

// A routed request has the route that took it, or nil, and the path pattern that it fitted.
type routed struct {
	*Route
	path Pattern
	// matched is the path that it was compared by.
	matched string
}

func hostOf(req *http.Request) string {
	host := req.Host
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(host)
}

type hostAndPath struct{ host, path string }

// find returns the first route that matches.
func (r *router) find(q *inquiry, host, path string, secure bool) routed {
	for _, by := range r.routesFor(host, path) {
		m := &by.Match
		if m.Scheme != "" && m.Scheme != q.scheme || m.Secure && !secure || m.Plain && secure {
			continue
		}
		if r.matchesRest(m, q.req, q.client) && r.changes(m.Changed, q.req, secure) {
			return by
		}
	}
	return routed{}
}

// routesFor returns those that may take a request for a host and a path, in order.
func (r *router) routesFor(host, path string) []routed {
	const mostKept = 1024
	found, known := r.fitting[hostAndPath{host, path}]
	if known {
		return found
	}
	for i := range r.routes {
		m := &r.routes[i].Match
		if _, ok := r.firstFit(m.Hosts, host); !ok {
			continue
		}
		if pattern, ok := r.firstFit(m.Paths, path); ok {
			found = append(found, routed{&r.routes[i], pattern, path})
		}
	}
	if r.fitting == nil || len(r.fitting) >= mostKept {
		r.fitting = map[hostAndPath][]routed{}
	}
	r.fitting[hostAndPath{host, path}] = found
	return found
}

// changes holds for the zero substitution.
func (r *router) changes(s Substitution, req *http.Request, secure bool) bool {
	return s.Regexp == "" || r.substitute(wholeURL(req, secure), s) != wholeURL(req, secure)
}

func wholeURL(req *http.Request, secure bool) string {
	if secure {
		return "https://" + req.Host + req.URL.RequestURI()
	}
	return "http://" + req.Host + req.URL.RequestURI()
}

func (r *router) matchesRest(m *Match, req *http.Request, peer netip.Addr) bool {
	if len(m.Methods) > 0 && !slices.Contains(m.Methods, req.Method) || !covers(m.Sources, peer) {
		return false
	}
	fits := func(field FieldMatch, values []string) bool {
		return field.Absent != slices.ContainsFunc(values, func(value string) bool {
			_, ok := r.firstFit(field.Values, value)
			return ok
		})
	}
	for _, field := range m.Headers {
		if !fits(field, req.Header.Values(field.Name)) {
			return false
		}
	}
	for _, field := range m.Query {
		if !fits(field, req.URL.Query()[field.Name]) {
			return false
		}
	}
	for _, alternatives := range m.Parameters {
		if !slices.ContainsFunc(alternatives, func(p Parameter) bool { return r.hasParameter(req.URL.Query(), p) }) {
			return false
		}
	}
	return true
}

func (r *router) hasParameter(query url.Values, p Parameter) bool {
	for name, values := range query {
		if r.fits(p.Name, name) && slices.ContainsFunc(values, func(value string) bool { return r.fits(p.Value, value) }) {
			return true
		}
	}
	return false
}

// firstFit holds for an empty list.
func (r *router) firstFit(patterns []Pattern, text string) (Pattern, bool) {
	for _, p := range patterns {
		if r.fits(p, text) {
			return p, true
		}
	}
	return Pattern{}, len(patterns) == 0
}

func (r *router) fits(p Pattern, text string) bool {
	if p.Kind >= Glob {
		expression := r.compile(p)
		return expression != nil && expression.MatchString(text)
	}
	wanted := p.Text
	if p.IgnoreCase {
		wanted, text = strings.ToLower(wanted), strings.ToLower(text)
	}
	switch p.Kind {
	case Prefix:
		return strings.HasPrefix(text, wanted)
	case PathPrefix:
		rest, ok := strings.CutPrefix(text, strings.TrimRight(wanted, "/"))
		return ok && (rest == "" || rest[0] == '/')
	case Suffix:
		return strings.HasSuffix(text, wanted)
	}
	return text == wanted
}

func (r *router) compile(p Pattern) *regexp.Regexp {
	expression, tried := r.compiled[p]
	if tried {
		return expression
	}
	text := p.Text
	if p.Kind == Glob {
		text = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text))
	}
	if p.IgnoreCase {
		text = "(?i)" + text
	}
	if p.Kind != Search {
		text = "^(?:" + text + ")$"
	}
	expression, _ = regexp.Compile(text)
	if r.compiled == nil {
		r.compiled = map[Pattern]*regexp.Regexp{}
	}
	r.compiled[p] = expression
	return expression
}

// backendFor takes a route's backends in turn, by smooth weighted round robin.
func (r *router) backendFor(route *Route) Backend {
	backends := route.Action.Forward
	if len(backends) == 1 {
		return backends[0]
	}
	if r.credit == nil {
		r.credit = map[*Route][]int{}
	}
	if r.credit[route] == nil {
		r.credit[route] = make([]int, len(backends))
	}
	weighted := slices.ContainsFunc(backends, func(b Backend) bool { return b.Weight > 0 })
	credit, best, total := r.credit[route], 0, 0
	for i, b := range backends {
		weight := 1
		if weighted {
			weight = max(b.Weight, 0)
		}
		credit[i] += weight
		total += weight
		if credit[i] > credit[best] {
			best = i
		}
	}
	credit[best] -= total
	return backends[best]
}

// rewritePath replaces the part of a URL's path that the pattern matched.
func (r *router) rewritePath(u *url.URL, matched Pattern, to Rewrite) {
	with := to.Path
	if with == "" {
		return
	} else if to.Whole {
		matched = Pattern{}
	}
	switch matched.Kind {
	case Prefix:
		u.Path = with + u.Path[min(len(matched.Text), len(u.Path)):]
	case PathPrefix:
		// Gateway API, HTTPPathModifier.ReplacePrefixMatch.
		rest := u.Path[min(len(strings.TrimRight(matched.Text, "/")), len(u.Path)):]
		u.Path = cmp.Or(strings.TrimRight(with, "/")+rest, "/")
	case Regexp:
		u.Path = r.compile(matched).ReplaceAllString(u.Path, with)
	default:
		u.Path = with
	}
	u.RawPath = ""
}

var groupNumber = regexp.MustCompile(`\$(\d+)`)

// edit returns nil for an expression that is empty or does not compile.
func (r *router) edit(s Substitution) *regexp.Regexp {
	if s.Regexp == "" {
		return nil
	}
	return r.compile(Pattern{Kind: Search, Text: s.Regexp})
}

func (r *router) substitute(text string, s Substitution) string {
	expression := r.edit(s)
	if expression == nil {
		return text
	} else if s.All {
		return expression.ReplaceAllString(text, s.With)
	}
	at := expression.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	// Go would read "$1x" as a group named "1x".
	with := groupNumber.ReplaceAllString(s.With, "$${$1}")
	return text[:at[0]] + string(expression.ExpandString(nil, with, text, at)) + text[at[1]:]
}

// rewrite changes a request as its route says. If that leaves no valid request, it returns the part at fault.
func (r *router) rewrite(req *http.Request, by routed) (made string, ok bool) {
	if by.matched != req.URL.Path && (by.Action.Rewrite.Path != "" || len(by.Action.EditPath) > 0) {
		req.URL.Path, req.URL.RawPath = by.matched, ""
	}
	r.rewritePath(req.URL, by.path, by.Action.Rewrite)
	for _, edit := range by.Action.EditPath {
		if expression := r.edit(edit); edit.Note != "" && expression != nil && expression.MatchString(req.URL.Path) {
			req.Header.Add(edit.Note, expression.FindString(req.URL.Path))
		}
		if made := r.substitute(req.URL.Path, edit); made != req.URL.Path {
			// A RawPath counts only while it is an encoding of Path.
			req.URL.Path, req.URL.RawPath = made, r.substitute(req.URL.RawPath, edit)
			for _, path := range []*string{&req.URL.Path, &req.URL.RawPath} {
				if edit.Tidy && *path != "" {
					*path = cleanPath("/" + strings.TrimPrefix(*path, "/"))
				}
			}
		}
	}
	if len(by.Action.EditPath) > 0 && !strings.HasPrefix(req.URL.Path, "/") {
		return req.URL.Path, false
	}
	req.Host = r.substitute(cmp.Or(by.Action.Rewrite.Host, req.Host), by.Action.EditHost)
	if by.Action.EditHost.Regexp != "" &&
		(req.Host == "" || strings.ContainsFunc(req.Host, func(c rune) bool { return c <= ' ' || c == '/' })) {
		return req.Host, false
	}
	if by.Action.EditURL.Regexp == "" {
		return "", true
	}
	made = r.substitute(req.URL.RequestURI(), by.Action.EditURL)
	u, err := url.ParseRequestURI(made)
	if err != nil || !strings.HasPrefix(made, "/") || strings.Contains(made, " ") {
		return made, false
	}
	req.URL = u
	return "", true
}

// location is where a redirect sends a request that came by a scheme to a port.
func (r *router) location(req *http.Request, scheme string, secure bool, listener uint16, by routed) string {
	to, u := by.Action.Redirect, *req.URL
	if to.Location != "" {
		return strings.TrimSuffix(strings.NewReplacer(
			"#{protocol}", scheme, "#{host}", hostOf(req), "#{port}", strconv.Itoa(int(listener)),
			"#{path}", strings.TrimPrefix(u.EscapedPath(), "/"), "#{query}", u.RawQuery, "#{url}", wholeURL(req, secure),
		).Replace(to.Location), "?")
	}
	r.rewritePath(&u, by.path, to.Rewrite)
	_, port, _ := net.SplitHostPort(req.Host)
	switch {
	case to.Port != 0:
		port = strconv.Itoa(int(to.Port))
	case to.Scheme != "":
		port = ""
	}
	scheme, host := cmp.Or(to.Scheme, scheme), cmp.Or(to.Host, hostOf(req))
	// RFC 9110, 4.2.3: a scheme's default port is left out.
	if usual := scheme == "http" && port == "80" || scheme == "https" && port == "443"; port != "" && !usual {
		host += ":" + port
	}
	return scheme + "://" + host + u.RequestURI()
}
