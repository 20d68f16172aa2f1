package gateways

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/sim"
)

// Translate returns what an entry of an HTTPRoute or a GRPCRoute does, and notes how it is tried.
func (b *Builder) Translate(e gateway.Entry) sim.Route {
	route := sim.Route{Name: nameOf(e), Match: b.match(e)}
	action := &route.Action
	action.Edits = editsOf(e.Rule.Filters)
	for _, f := range e.Rule.Filters {
		switch {
		case f.RequestRedirect != nil:
			action.Redirect = redirect(f.RequestRedirect, e.Listener)
		case f.URLRewrite != nil:
			action.Rewrite = rewrite(f.URLRewrite.Hostname, f.URLRewrite.Path)
		case f.CORS != nil:
			action.CORS = cors(f.CORS)
		}
	}
	for _, m := range e.Rule.Mirrors {
		if m.Service != nil {
			action.Mirrors = append(action.Mirrors, sim.Mirror{Pool: b.use(b.pool(e, m.Backend)), Share: m.Share})
		}
	}
	for _, to := range e.Rule.Backends {
		share := sim.Backend{Weight: to.Weight, Status: http.StatusInternalServerError}
		if to.Weight == 0 {
			continue
		} else if to.Service != nil && to.Fault == nil && (to.TLS == nil || to.TLS.Unresolved == nil) {
			share.Pool, share.Status = b.use(b.pool(e, to)), 0
		}
		if len(to.Filters) > 0 {
			share.Edits = new(editsOf(to.Filters))
		}
		action.Forward = append(action.Forward, share)
	}
	if e.Rule.Broken != nil || action.Redirect == nil && len(action.Forward) == 0 {
		route.Action = sim.Action{Respond: &sim.Response{Status: http.StatusInternalServerError}, CORS: action.CORS}
	}
	tried := b.tried(e, route)
	if b.Route != nil {
		b.Route(e, &route, &tried)
	}
	b.note(e, tried, route.Action.Redirect)
	return route
}

func (b *Builder) pattern(value string, isRegexp bool) sim.Pattern {
	if isRegexp {
		return sim.Pattern{Kind: cmp.Or(b.Regexp, sim.Regexp), Text: value}
	}
	return sim.Pattern{Text: value}
}

func (b *Builder) match(e gateway.Entry) sim.Match {
	is, value := e.Path()
	m := sim.Match{Hosts: HostPatterns(e.Host), Paths: []sim.Pattern{b.pattern(value, is == v1.PathMatchRegularExpression)}}
	if is == v1.PathMatchPathPrefix {
		m.Paths[0].Kind = sim.PathPrefix
	}
	if decoded, err := url.PathUnescape(value); err == nil && is != v1.PathMatchRegularExpression {
		m.Paths[0].Text = decoded
	}
	if e.Match.Method != nil {
		m.Methods = []string{string(*e.Match.Method)}
	}
	for _, h := range e.Match.Headers {
		wanted := b.pattern(h.Value, ptr.Deref(h.Type, "") == v1.HeaderMatchRegularExpression)
		switch name := strings.ToLower(string(h.Name)); {
		case name == "x-forwarded-proto" && wanted.Kind == sim.Exact:
			// A proxy sets it before it matches.
			m.Scheme = h.Value
		case name == "host" && gateway.Covers(e.Host, h.Value) && wanted.Kind == sim.Exact:
			m.Hosts = []sim.Pattern{wanted}
		default:
			m.Headers = append(m.Headers, sim.FieldMatch{Name: string(h.Name), Values: []sim.Pattern{wanted}})
		}
	}
	for _, q := range e.Match.QueryParams {
		wanted := b.pattern(q.Value, ptr.Deref(q.Type, "") == v1.QueryParamMatchRegularExpression)
		m.Query = append(m.Query, sim.FieldMatch{Name: string(q.Name), Values: []sim.Pattern{wanted}})
	}
	return m
}

func editsOf(filters []v1.HTTPRouteFilter) (edits sim.HeaderEdits) {
	for _, f := range filters {
		if f.RequestHeaderModifier != nil {
			edits.Request = edit(f.RequestHeaderModifier)
		} else if f.ResponseHeaderModifier != nil {
			edits.Response = edit(f.ResponseHeaderModifier)
		}
	}
	return edits
}

func edit(f *v1.HTTPHeaderFilter) sim.HeaderEdit {
	headers := func(written []v1.HTTPHeader) (all []sim.Header) {
		for _, h := range written {
			all = append(all, sim.Header{Name: string(h.Name), Value: h.Value})
		}
		return all
	}
	return sim.HeaderEdit{Set: headers(f.Set), Add: headers(f.Add), Remove: f.Remove}
}

func rewrite(host *v1.PreciseHostname, path *v1.HTTPPathModifier) sim.Rewrite {
	to := sim.Rewrite{Host: string(ptr.Deref(host, ""))}
	if path != nil {
		to.Path, to.Whole = cmp.Or(ptr.Deref(cmp.Or(path.ReplaceFullPath, path.ReplacePrefixMatch), ""), "/"), path.ReplaceFullPath != nil
	}
	return to
}

// redirect follows HTTPRequestRedirectFilter.Port: a scheme brings its usual port, and otherwise the listener's stays.
func redirect(f *v1.HTTPRequestRedirectFilter, l *gateway.Listener) *sim.Redirect {
	to := &sim.Redirect{
		Status: ptr.Deref(f.StatusCode, http.StatusFound), Scheme: ptr.Deref(f.Scheme, ""), Rewrite: rewrite(f.Hostname, f.Path),
	}
	if to.Port = uint16(ptr.Deref(f.Port, 0)); to.Port == 0 && to.Scheme == "" {
		to.Port = uint16(l.Port)
	}
	return to
}

func cors(f *v1.HTTPCORSFilter) *sim.CORS {
	c := &sim.CORS{
		Methods: texts(f.AllowMethods), Headers: texts(f.AllowHeaders), Exposed: texts(f.ExposeHeaders),
		Credentials: ptr.Deref(f.AllowCredentials, false), MaxAge: int(f.MaxAge),
	}
	for _, origin := range f.AllowOrigins {
		c.Origins = append(c.Origins, sim.Pattern{Kind: sim.Glob, Text: string(origin)})
	}
	return c
}

func texts[S ~string](list []S) (all []string) {
	for _, s := range list {
		all = append(all, string(s))
	}
	return all
}

// BadRegexp is for a controller that does not accept a route with an expression that is not RE2.
func BadRegexp(r *gateway.Route) *gateway.Fault {
	for _, rule := range r.Rules {
		for i, m := range rule.Matches {
			is, value := gateway.Entry{Match: m}.Path()
			if is != v1.PathMatchRegularExpression {
				continue
			}
			if _, err := regexp.Compile(value); err != nil {
				return gateway.NewFault(v1.RouteReasonUnsupportedValue, gateway.Under(gateway.Under(rule.Field, "matches"), i),
					fmt.Sprintf("The path %q is not an RE2 expression: %v.", value, err), "write it without look-ahead or back-references.")
			}
		}
	}
	return nil
}
