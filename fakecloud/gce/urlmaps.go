package gce

import (
	"net/http"
	"regexp"
	"strings"

	compute "google.golang.org/api/compute/v1"
)

func urlMapKind() *kind {
	return &kind{
		collection: "urlMaps", title: "URL map", homes: inGlobal | inRegion,
		methods: "insert delete update patch", quota: "URL_MAPS", guarded: true,
		schema: schemaOf(admitURLMap, nil),
	}
}

func redirectStatus(code string) int {
	return map[string]int{
		"MOVED_PERMANENTLY_DEFAULT": http.StatusMovedPermanently,
		"FOUND":                     http.StatusFound,
		"SEE_OTHER":                 http.StatusSeeOther,
		"TEMPORARY_REDIRECT":        http.StatusTemporaryRedirect,
		"PERMANENT_REDIRECT":        http.StatusPermanentRedirect,
	}[code]
}

func admitURLMap(d *draft, m *compute.UrlMap) {
	d.destination("defaultService", &m.DefaultService, m.DefaultUrlRedirect, m.DefaultRouteAction)
	matchers := map[string]bool{}
	for i, matcher := range m.PathMatchers {
		field := at("pathMatchers", i)
		d.require(validName(matcher.Name), field+".name", matcher.Name, nameRule)
		d.require(!matchers[matcher.Name], field+".name", matcher.Name, "Duplicate path matcher name.")
		matchers[matcher.Name] = true
		admitPathMatcher(d, field, matcher)
	}
	hosts := map[string]bool{}
	for i, rule := range m.HostRules {
		field := at("hostRules", i)
		d.require(matchers[rule.PathMatcher], field+".pathMatcher", rule.PathMatcher, "The path matcher does not exist.")
		d.require(len(rule.Hosts) > 0, field+".hosts", "", "At least one host must be specified.")
		for j, host := range rule.Hosts {
			d.require(validHostPattern(host), at(field+".hosts", j), host, "Invalid host pattern.")
			d.require(!hosts[strings.ToLower(host)], at(field+".hosts", j), host, "Duplicate host.")
			hosts[strings.ToLower(host)] = true
		}
	}
	if d.old != nil {
		for _, rule := range d.c.rulesReaching(d.old) {
			d.requireScheme("defaultService", d.uses, bodyOf[compute.ForwardingRule](rule).LoadBalancingScheme)
		}
	}
}

func admitPathMatcher(d *draft, field string, matcher *compute.PathMatcher) {
	d.destination(field+".defaultService", &matcher.DefaultService, matcher.DefaultUrlRedirect, matcher.DefaultRouteAction)
	d.require(len(matcher.PathRules) == 0 || len(matcher.RouteRules) == 0, field+".routeRules", "",
		"Only one of pathRules and routeRules can be specified.")
	paths := map[string]bool{}
	for i, rule := range matcher.PathRules {
		field := at(field+".pathRules", i)
		d.destination(field+".service", &rule.Service, rule.UrlRedirect, rule.RouteAction)
		d.require(len(rule.Paths) > 0, field+".paths", "", "At least one path must be specified.")
		for j, path := range rule.Paths {
			d.require(validPathPattern(path), at(field+".paths", j), path, "Invalid path pattern, "+path)
			d.require(!paths[path], at(field+".paths", j), path, "Duplicate path.")
			paths[path] = true
		}
	}
	priorities := map[int64]bool{}
	for i, rule := range matcher.RouteRules {
		field := at(field+".routeRules", i)
		d.destination(field+".service", &rule.Service, rule.UrlRedirect, rule.RouteAction)
		d.require(!priorities[rule.Priority], field+".priority", rule.Priority, "Route rules must have different priorities.")
		priorities[rule.Priority] = true
		for j, match := range rule.MatchRules {
			_, err := regexp.Compile(match.RegexMatch)
			d.require(err == nil, at(field+".matchRules", j)+".regexMatch", match.RegexMatch, "Must be an RE2 expression.")
		}
	}
}

// destination checks that requests go to exactly one of a service, a redirect and weighted services.
func (d *draft) destination(field string, service *string, redirect *compute.HttpRedirectAction, action *compute.HttpRouteAction) {
	var links []*string
	if action != nil {
		for _, weighted := range action.WeightedBackendServices {
			links = append(links, &weighted.BackendService)
			d.between(field+".weight", &weighted.Weight, 0, 0, 1000)
		}
		if mirror := action.RequestMirrorPolicy; mirror != nil {
			d.useBeside(field+".requestMirrorPolicy", &mirror.BackendService, "backendServices")
		}
		if fault := action.FaultInjectionPolicy; fault != nil && fault.Abort != nil {
			d.between(field+".faultInjectionPolicy.abort.httpStatus", &fault.Abort.HttpStatus, 0, 200, 599)
		}
	}
	if redirect != nil {
		d.require(*service == "" && action == nil, field, *service, "A service cannot be specified together with a redirect.")
		d.oneOf("redirectResponseCode", &redirect.RedirectResponseCode, "MOVED_PERMANENTLY_DEFAULT",
			"FOUND", "SEE_OTHER", "TEMPORARY_REDIRECT", "PERMANENT_REDIRECT")
	} else if len(links) == 0 {
		links = append(links, service)
	} else {
		d.require(*service == "", field, *service, "A service cannot be specified together with weighted backend services.")
	}
	for _, link := range links {
		if o := d.useBeside(field, link, "backendServices"); o != nil {
			d.require(isProxied(o), field, *link, "The backend service must speak HTTP, HTTPS or HTTP2.")
		}
	}
}

// validHostPattern allows a "*" only at the start, followed by nothing, "-" or ".".
func validHostPattern(host string) bool {
	rest, wild := strings.CutPrefix(strings.ToLower(host), "*")
	if host == "" || wild && rest != "" && rest[0] != '.' && rest[0] != '-' {
		return false
	}
	return strings.Trim(rest, "abcdefghijklmnopqrstuvwxyz0123456789-.:") == ""
}

// validPathPattern allows a "*" only at the end, after a "/".
func validPathPattern(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.ContainsAny(strings.TrimSuffix(path, "/*"), "*?#")
}
