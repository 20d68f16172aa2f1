package crd

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	methods = "GET HEAD POST PUT DELETE CONNECT OPTIONS TRACE PATCH"
	tooMany = "While 16 rules and 64 matches per rule are allowed, " +
		"the total number of matches across all rules in a route must be less than 128"
	mostSeen = 128
)

var (
	headerName = text(1, 256, `^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$`)
	matchType  = oneOf("Exact RegularExpression").or(`"Exact"`)
)

func route(rules node, required ...string) node {
	parent := refTo(ownGroup, "Gateway").with(fields{"port": port, "sectionName": preciseName})
	return object(fields{
		"parentRefs": ruled(list(parent, 0, 32), func(refs []v1.ParentReference, f *faults) { checkSections(refs, f, "parentRefs", "parent") }),
		"rules":      rules,
	}, required...)
}

func backend() node {
	return ruled(refTo(`""`, "Service").with(fields{"port": port}), func(b v1.BackendObjectReference, f *faults) {
		f.when(ptr.Deref(b.Group, "") == "" && ptr.Deref(b.Kind, "") == "Service" && b.Port == nil, "Must have port for Service reference")
	})
}

func weighted() node { return backend().with(fields{"weight": number(0, 1_000_000).or("1")}) }

func streamRoute() node {
	return route(list(object(fields{"name": preciseName, "backendRefs": list(weighted(), 1, 16)}, "backendRefs"), 1, 1), "rules")
}

func tlsRoute() node {
	n := streamRoute().with(fields{"hostnames": ruled(list(hostname, 1, 1024), func(hosts []string, f *faults) {
		f.when(slices.ContainsFunc(hosts, func(host string) bool { _, err := netip.ParseAddr(host); return err == nil }),
			"Hostnames cannot contain an IP")
		bad := func(wild bool) bool {
			return slices.ContainsFunc(hosts, func(host string) bool { return strings.Contains(host, "*") == wild && !matches(hostLike, host) })
		}
		f.when(bad(false), "Hostnames must be valid based on RFC-1123")
		f.when(bad(true), "Wildcards on hostnames must be the first label, and the rest of hostname must be valid based on RFC-1123")
	})})
	n.required = []string{"hostnames", "rules"}
	return n
}

func valueMatches(longest int64) node {
	return list(object(fields{"type": matchType, "name": headerName, "value": text(1, longest, "")}, "name", "value"), 0, 16).by("name")
}

func httpRoute() node {
	all := filters("RequestHeaderModifier ResponseHeaderModifier RequestMirror RequestRedirect URLRewrite ExtensionRef CORS")
	path := object(fields{"type": oneOf("Exact PathPrefix RegularExpression").or(`"PathPrefix"`), "value": text(0, 1024, "").or(`"/"`)})
	match := object(fields{
		"path": ruled(path, checkPath).or("{}"), "method": oneOf(methods), "headers": valueMatches(4096), "queryParams": valueMatches(1024),
	})
	duration := text(0, 0, `^([0-9]{1,5}(h|m|s|ms)){1,4}$`)
	rule := ruled(object(fields{
		"name": preciseName, "matches": list(match, 0, 64).or("[{}]"), "filters": all,
		"backendRefs": list(weighted().with(fields{"filters": all}), 0, 16),
		"timeouts": ruled(object(fields{"request": duration, "backendRequest": duration}), func(t v1.HTTPRouteTimeouts, f *faults) {
			whole, _ := time.ParseDuration(string(ptr.Deref(t.Request, "")))
			each, _ := time.ParseDuration(string(ptr.Deref(t.BackendRequest, "")))
			f.when(whole != 0 && each > whole, "backendRequest timeout cannot be longer than request timeout")
		}),
	}), checkRule)
	return route(ruled(list(rule, 1, 16).or("[{}]"), checkMatchCount)).with(fields{"hostnames": list(hostname, 0, 16)})
}

func checkMatchCount(rules []struct{ Matches []struct{} }, f *faults) {
	count := 0
	for _, r := range rules {
		count += len(r.Matches)
	}
	f.when(count > mostSeen, tooMany)
}

func checkPath(p v1.HTTPPathMatch, f *faults) {
	if is := ptr.Deref(p.Type, ""); is != v1.PathMatchExact && is != v1.PathMatchPathPrefix {
		return
	}
	const types, allowed = " when type one of ['Exact', 'PathPrefix']", `^(?:[-A-Za-z0-9/._~!$&'()*+,;=:@]|[%][0-9a-fA-F]{2})+$`
	value := ptr.Deref(p.Value, "")
	f.when(!strings.HasPrefix(value, "/"), "value must be an absolute path and start with '/'"+types)
	for part := range strings.FieldsSeq("// /./ /../ %2f %2F #") {
		f.when(strings.Contains(value, part), "must not contain '"+part+"'"+types)
	}
	for _, end := range []string{"/..", "/."} {
		f.when(strings.HasSuffix(value, end), "must not end with '"+end+"'"+types)
	}
	f.when(!matches(allowed, value), "must only contain valid characters (matching "+allowed+") for types ['Exact', 'PathPrefix']")
}

func checkRule(r v1.HTTPRouteRule, f *faults) {
	f.when(len(r.BackendRefs) > 0 && slices.ContainsFunc(r.Filters, func(f v1.HTTPRouteFilter) bool { return f.RequestRedirect != nil }),
		"RequestRedirect filter must not be used together with backendRefs")
	if len(r.Matches) == 1 && r.Matches[0].Path != nil && ptr.Deref(r.Matches[0].Path.Type, "") == v1.PathMatchPathPrefix {
		return
	}
	const needs = " filter with path.replacePrefixMatch, exactly one PathPrefix match must be specified"
	for _, c := range []struct{ filter, when string }{{"RequestRedirect", "when"}, {"URLRewrite", "When"}} {
		one := func(filters []v1.HTTPRouteFilter) bool {
			return count(filters, func(f v1.HTTPRouteFilter) bool { return replacesPrefix(f, c.filter) }) == 1
		}
		f.when(one(r.Filters), "When using "+c.filter+needs)
		f.when(count(r.BackendRefs, func(b v1.HTTPBackendRef) bool { return one(b.Filters) }) == 1,
			"Within backendRefs, "+c.when+" using "+c.filter+needs)
	}
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

func replacesPrefix(f v1.HTTPRouteFilter, filter string) bool {
	var path *v1.HTTPPathModifier
	if filter == "URLRewrite" && f.URLRewrite != nil {
		path = f.URLRewrite.Path
	} else if filter != "URLRewrite" && f.RequestRedirect != nil {
		path = f.RequestRedirect.Path
	}
	return path != nil && path.Type == v1.PrefixMatchHTTPPathModifier && path.ReplacePrefixMatch != nil
}

func grpcRoute() node {
	all := filters("ResponseHeaderModifier RequestHeaderModifier RequestMirror ExtensionRef")
	method := ruled(object(fields{"type": matchType, "service": text(0, 1024, ""), "method": text(0, 1024, "")}),
		func(m v1.GRPCMethodMatch, f *faults) {
			const service, method = `^(?i)\.?[a-z_][a-z_0-9]*(\.[a-z_][a-z_0-9]*)*$`, `^[A-Za-z_][A-Za-z_0-9]*$`
			exact := ptr.Deref(m.Type, "") == v1.GRPCMethodMatchExact
			f.when(m.Service == nil && m.Method == nil, "One or both of 'service' or 'method' must be specified")
			f.when(exact && m.Service != nil && !matches(service, *m.Service), "service must only contain valid characters (matching "+service+")")
			f.when(exact && m.Method != nil && !matches(method, *m.Method), "method must only contain valid characters (matching "+method+")")
		})
	rule := object(fields{
		"name": preciseName, "matches": list(object(fields{"method": method, "headers": valueMatches(4096)}), 0, 64),
		"filters": all, "backendRefs": list(weighted().with(fields{"filters": all}), 0, 16),
	})
	return route(ruled(list(rule, 0, 16), checkMatchCount)).with(fields{"hostnames": list(hostname, 0, 16)})
}
