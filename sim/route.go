package sim

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Route says what an HTTP proxy does with the requests that match it.
type Route struct {
	// Name, if not empty, is shown in traces.
	Name   string
	Match  Match
	Action Action
}

// A Match holds if all of its fields do. A list of alternatives that is empty holds for every request.
type Match struct {
	// Hosts are compared with the request's host in lower case, without its port.
	Hosts []Pattern
	// Paths are compared with the decoded path, without the query.
	Paths   []Pattern
	Methods []string
	// Sources hold the peer of the client's connection.
	Sources []netip.Prefix
	// Scheme is "http" or "https" as the listener's Trust has it, or empty for any.
	// Secure and Plain ask that the connection itself has TLS, or none.
	Scheme        string
	Secure, Plain bool
	// Changed, if it has an expression, holds if it would change the URL that #{url} stands for in a [Redirect].
	Changed Substitution
	// Headers and Query must all hold.
	Headers, Query []FieldMatch
	// Parameters holds if the query has one parameter from each of its lists.
	Parameters [][]Parameter
}

// A Parameter is a query parameter whose name is a pattern too.
type Parameter struct{ Name, Value Pattern }

// A FieldMatch holds if a header or a query parameter has a value that fits one of Values, or any value if there are none.
type FieldMatch struct {
	Name   string
	Values []Pattern
	// Absent turns it round.
	Absent bool
}

// A Pattern is compared with a whole host, path or value.
type Pattern struct {
	Kind       PatternKind
	Text       string
	IgnoreCase bool
}

// A PatternKind says how a Pattern's text is read.
type PatternKind uint8

// The kinds of pattern.
const (
	Exact      PatternKind = iota
	Prefix                 // "/a" fits "/ab"
	PathPrefix             // whole segments: "/a" fits "/a" and "/a/b", and not "/ab"
	Suffix                 // ".a.com" fits any number of labels before it
	Glob                   // "*" is any run of characters and "?" any one
	Regexp                 // RE2, anchored at both ends. One that does not compile fits nothing.
	Search                 // the same, anchored only where it says so
)

// An Action is the first of these that is set: Redirect, Respond, Forward. With none, the listener's pool takes the request.
type Action struct {
	Redirect *Redirect
	Respond  *Response
	Forward  []Backend
	// Rewrite changes a request that is forwarded.
	Rewrite Rewrite
	// EditHost and EditURL change it after that. The URL is the path and the query.
	EditHost, EditURL Substitution
	// EditPath changes the decoded path, one after the other, ahead of those two.
	EditPath []Substitution
	// MaxBody, if not zero, answers a larger body with 413. That and then Guards come before all else.
	MaxBody int64
	Guards  []Guard
	// DropRequestHeaders and DropResponseHeaders are taken out, after all that is set.
	DropRequestHeaders, DropResponseHeaders []string
	// Affinity keeps a client with the backend that it was first given.
	Affinity Cookie
	// RequestHeaders and ResponseHeaders are set after the listener's, and before the pool's on a request.
	RequestHeaders, ResponseHeaders []Header
	// Edits come after those, and a Backend's after these.
	Edits HeaderEdits
	// Mirrors get copies of the requests that are forwarded.
	Mirrors []Mirror
	// CORS, if not nil, answers preflight requests ahead of a redirect or a backend.
	CORS *CORS
}

// A Substitution replaces the first match of a regular expression (RE2, not anchored). The zero value changes nothing.
type Substitution struct {
	// With may hold $1, $2 and so on.
	Regexp, With string
	// All replaces every match, and reads With as Go's Regexp.Expand does.
	All bool
	// Note, in an Action's EditPath, names a header that gets what was first matched.
	Note string
	// Tidy, there too, takes dot segments and repeated slashes out of a path that it has changed.
	Tidy bool
}

// A Cookie is one by which a proxy sends a client to the same place again. The zero value is none.
type Cookie struct {
	Name string
	// CrossSite, if not empty, names a copy that is set with SameSite=None.
	CrossSite string
	// Life is how long it holds after the latest response. Zero is for ever.
	Life time.Duration
	// Follows, if not empty, names a cookie of the target's, or is "*" for any. The proxy begins to set its own when the target does.
	Follows string
}

// A Backend is a pool's share of a route's requests.
type Backend struct {
	Pool string
	// Weight is relative to the other backends. Zero gets nothing, unless all are zero: then they share alike.
	Weight int
	// Status, if not zero, is the proxy's own answer to that share.
	Status int
	// Edits may be nil.
	Edits *HeaderEdits
}

// A Redirect is the request's own URL with some parts replaced.
type Redirect struct {
	// Status is 302 if zero.
	Status int
	// Scheme is the listener's if empty.
	Scheme string
	// Port, if zero, is the request's, or the default of Scheme if that is given.
	Port uint16
	Rewrite
	// Location, if not empty, is the whole URL instead. In it #{protocol}, #{host}, #{port}, #{path} (without
	// its first slash) and #{query} stand for the request's; the port is the listener's. An empty query is left out.
	// #{url} is the whole URL as it came, with the connection's own scheme.
	Location string
	// Edit changes the whole URL after that.
	Edit Substitution
}

// A Rewrite replaces parts of a URL. An empty field leaves its part alone.
type Rewrite struct {
	Host string
	// Path replaces what the route's pattern matched: the prefix for Prefix and
	// PathPrefix, and else the whole path. After a Regexp it may hold $1, $2 and so on.
	Path string
	// Whole has Path replace the whole path, whatever the pattern.
	Whole bool
}

// A Response is a proxy's own answer.
type Response struct {
	// Status is 200 if zero.
	Status            int
	ContentType, Body string
	// Unrouted marks the answer to what none of the routes of its users take.
	Unrouted bool
}

// Pools returns the names of all that the listener may send to, each once.
func (l Listener) Pools() []string {
	names := []string{l.Pool}
	if l.Proxy != nil && l.Proxy.HTTP != nil {
		for _, r := range l.Proxy.HTTP.allRoutes() {
			for _, b := range r.Action.Forward {
				names = append(names, b.Pool)
			}
			for _, m := range r.Action.Mirrors {
				names = append(names, m.Pool)
			}
		}
	}
	if l.Proxy != nil {
		for _, n := range l.Proxy.ServerNames {
			names = append(names, n.Pool)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// allRoutes puts RedirectToHTTPS, Routes and Hosts in the one order in which they are tried.
func (h *HTTP) allRoutes() []Route {
	var routes []Route
	if h.RedirectToHTTPS != 0 {
		routes = append(routes, Route{Action: Action{Redirect: &Redirect{Status: h.RedirectToHTTPS, Scheme: "https"}}})
	}
	routes = append(routes, h.Routes...)

	type hostRule struct {
		host Pattern
		*HostRule
	}
	var rules []hostRule
	for i := range h.Hosts {
		for _, host := range h.Hosts[i].Hosts {
			pattern := Pattern{Text: strings.ToLower(host)}
			if suffix, wild := strings.CutPrefix(pattern.Text, "*"); wild {
				pattern = Pattern{Kind: Suffix, Text: suffix}
			}
			rules = append(rules, hostRule{pattern, &h.Hosts[i]})
		}
	}
	slices.SortStableFunc(rules, func(a, b hostRule) int { return closerFirst(a.host, b.host) })
	for _, rule := range rules {
		routes = append(routes, rule.routesFor(rule.host)...)
	}
	return routes
}

// routesFor ends with a route for every other path, so that a host never falls back on another rule.
func (r *HostRule) routesFor(host Pattern) []Route {
	to := func(pool string, paths ...Pattern) Route {
		route := Route{Match: Match{Hosts: []Pattern{host}, Paths: paths}}
		if pool != "" {
			route.Action.Forward = []Backend{{Pool: pool}}
		}
		return route
	}
	var routes []Route
	for _, p := range r.Paths {
		pattern := Pattern{Text: p.Path}
		if prefix, wild := strings.CutSuffix(p.Path, "*"); wild {
			pattern = Pattern{Kind: Prefix, Text: prefix}
		}
		routes = append(routes, to(p.Pool, pattern))
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return closerFirst(a.Match.Paths[0], b.Match.Paths[0]) })
	return append(routes, to(r.Pool))
}

// closerFirst orders the longer text first, and an exact one ahead of a wildcard.
func closerFirst(a, b Pattern) int {
	return cmp.Or(len(b.Text)-len(a.Text), cmp.Compare(a.Kind, b.Kind))
}
