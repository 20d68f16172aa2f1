//go:build e2e

package proxies

import (
	"fmt"
	"strings"
)

const gatewayAPI = "gateway.networking.k8s.io/v1"

// generateRoutes is generate for a Gateway and its HTTPRoutes.
func generateRoutes(d dice, n int) set {
	s := newSet(d, n)
	s.flags = append(s.flags, "--providers.kubernetesgateway.namespaces="+s.namespace)
	host := func() string { return d.one("", "", `hostname: "*.example.com", `, "hostname: a.example.com, ") }
	s.add(gatewayAPI, "Gateway", "edge", fmt.Sprintf(`spec: {gatewayClassName: traefik, listeners: [
  {name: http, %sport: %d, protocol: HTTP},
  {name: https, %sport: %d, protocol: HTTPS, tls: {certificateRefs: [{name: %s}]}},
  {name: service-port, port: 80, protocol: HTTP},
  {name: own, port: %d, protocol: HTTP, hostname: %s}]}`, host(), web, host(), websecure, d.one("exact", "wild"), own, readyRoute))
	s.add(gatewayAPI, "HTTPRoute", "ready", "spec: {parentRefs: [{name: edge, sectionName: own}], "+
		"rules: [{matches: [{path: {type: Exact, value: /}, method: GET}], backendRefs: [{name: one, port: 80}]}]}")
	for i := range 2 + d.IntN(3) {
		var rules []string
		for range 1 + d.IntN(3) {
			rules = append(rules, d.rule())
		}
		s.ingresses = append(s.ingresses, s.document(gatewayAPI, "HTTPRoute", fmt.Sprint("route-", i), fmt.Sprintf(
			"spec:\n  parentRefs: [{name: edge%s}]\n  hostnames: [%s]\n  rules:\n    - %s",
			d.one("", "", "", ", sectionName: http", ", sectionName: https", ", sectionName: "+d.one("absent", "service-port")),
			d.one("", "", "a.example.com", `"*.example.com"`, "b.example.com, other.test"), strings.Join(rules, "\n    - "))))
	}
	return s
}

func (d dice) rule() string {
	kind, path := d.one("PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"),
		d.one("/", "/", "/api", "/api/", "/api/v1", "/shop/", "/a")
	if kind == "RegularExpression" {
		path = d.one("/api/v[0-9]", "^/shop", "x$")
	}
	match := fmt.Sprintf("{path: {type: %s, value: %q}%s}", kind, path,
		d.one("", "", "", "", ", method: POST", `, queryParams: [{name: q, value: "1"}]`,
			", headers: [{name: x-canary, value: blue}]", `, headers: [{name: x-canary, type: RegularExpression, value: "l"}]`))
	change := "path: {type: ReplaceFullPath, replaceFullPath: /whole}"
	if kind == "PathPrefix" && !d.oneIn(3) {
		change = "path: {type: ReplacePrefixMatch, replacePrefixMatch: " + d.one("/", "/new") + "}"
	}
	if d.oneIn(7) {
		return fmt.Sprintf("{matches: [%s], filters: [{type: RequestRedirect, requestRedirect: {%s}}]}", match,
			d.one("scheme: https", "scheme: https, statusCode: 301", "hostname: new.example.org", "scheme: https, port: 8443", change))
	}
	filter := d.one("", "", "", "{type: URLRewrite, urlRewrite: {"+d.one(change, change, "hostname: inner.example")+"}}",
		"{type: RequestHeaderModifier, requestHeaderModifier: {"+
			d.one("set: [{name: X-Forwarded-Host, value: set.example}]", "remove: [X-Real-Ip]")+"}}",
		"{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: "+d.one("strip", "add", "office", "small")+"}}")
	backend := "{name: " + d.one("one", "two", "three") + ", port: 80}"
	if d.oneIn(6) {
		backend = d.one("{name: shut, port: 80}", "{name: empty, port: 80}", "{name: absent, port: 80}", "{name: one, port: 9000}",
			"{name: one, namespace: default, port: 80}", backend+", {name: shut, port: 80, weight: 0}")
	}
	return fmt.Sprintf("{matches: [%s], filters: [%s], backendRefs: [%s]}", match, filter, backend)
}
