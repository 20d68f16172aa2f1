package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// door says what an Ingress's author means by it, and what the controller would only log.
func (c *controller) door(ing *ingress) proxies.Door {
	d := proxies.Door{ID: provider.ObjectOf("ingress", ing), Fixes: c.fixesFor(ing)}
	for _, entry := range ing.Spec.TLS {
		hosts := entry.Hosts
		for _, r := range ing.Spec.Rules {
			if len(entry.Hosts) == 0 && r.Host != "" && !slices.Contains(hosts, r.Host) {
				hosts = append(hosts, r.Host)
			}
		}
		if entry.SecretName != "" {
			d.Secrets = append(d.Secrets, proxies.Secret{Namespace: ing.Namespace, Name: entry.SecretName, Hosts: hosts})
		}
	}
	for _, r := range ing.rules {
		// A default backend that every path is taken from has nothing to show, and a canary without its main rule has its finding.
		if r.location == nil && (ing.canary() || slices.Equal(r.field, defaultBackendField)) {
			continue
		}
		s := cmp.Or(c.servers[r.host], &server{})
		secure := c.route(s, r, true)
		secure.Spare = s.certificate == nil && len(ing.Spec.TLS) == 0 && (!c.passesThrough(s) || r.location != s.root())
		d.Routes = append(d.Routes, c.route(s, r, false), secure)
		c.review(s, r)
	}
	c.reviewAnnotations(ing)
	d.Findings = ing.findings
	return d
}

// meant is the pattern that the author seems to mean.
func (r *rule) meant(s *server) sim.Pattern {
	switch {
	case proxies.LooksLikePattern(r.path):
		return proxies.Meant(r.path)
	case strings.Contains(r.path, `\`) && s.usesRegex():
		return sim.Pattern{Kind: sim.Search, Text: "^" + r.path}
	case r.exact:
		return sim.Pattern{Text: r.path}
	}
	return sim.Pattern{Kind: sim.PathPrefix, Text: r.path}
}

func (c *controller) route(s *server, r *rule, secure bool) proxies.Route {
	route := proxies.Route{Path: r.meant(s), Name: r.name()}
	route.Port, route.TLS, route.Field, route.Rule = c.httpPort(), secure, r.field, &frontdoor.Rule{Host: r.host, Path: r.path}
	if secure {
		route.Port = c.httpsPort()
	}
	if c.reachesNoPods(r) {
		route.Untried = true
		return route
	}
	main := r
	if l := r.location; l != nil && l.canary == r {
		main, route.Name, route.Header = l.rule, l.name(), canaryHeader(r.of.own)
		if route.Header == "" {
			route.Sharers = []provider.Object{c.backendOf(main).Service}
		}
	} else if l != nil && l.canary != nil {
		route.Sharers = []provider.Object{c.backendOf(l.canary).Service}
	}
	if to := main.returns(); to != nil {
		target, _ := url.Parse(strings.NewReplacer("#{protocol}", "http", "#{host}", r.host, "#{path}", r.path[1:], "#{query}", "").
			Replace(to.Location))
		// Only a redirect to itself is followed: another's target may be in other files.
		route.Answer = cmp.Or(to.Status, http.StatusFound)
		route.Leaves = target == nil || target.Host != r.host || r.host == "" || !strings.HasPrefix(cmp.Or(target.Path, "/"), r.path)
		return route
	}
	route.Allow, route.Deny, route.Speaks = main.of.allow, main.of.deny, c.speaks(s, main.of, r, secure)
	backend := c.backendOf(r)
	if _, port, found := c.portOf(backend); found {
		backend.Port = intstr.FromInt32(port.Port)
	}
	route.Backends = []frontdoor.Backend{backend}
	if spare := r.of.own["default-backend"]; spare != "" {
		route.Sharers = append(route.Sharers, proxies.ServiceID(r.of.Namespace, spare))
	}
	return route
}

// reachesNoPods is true of a backend that is outside the cluster, or no Service.
func (c *controller) reachesNoPods(r *rule) bool {
	if r.backend.Service == nil {
		return true
	}
	svc := c.cluster.Service(r.of.Namespace, r.backend.Service.Name)
	return svc != nil && svc.Spec.Type == corev1.ServiceTypeExternalName && r.returns() == nil
}

// canaryHeader returns the one that sends a request to the canary, or "".
func canaryHeader(own values) string {
	switch name := own["canary-by-header"]; {
	case name != "" && (own["canary-by-header-pattern"] == "" || own["canary-by-header-value"] != ""):
		if header := name + ": " + cmp.Or(own["canary-by-header-value"], "always"); plainHeader.MatchString(header) {
			return header
		}
	case plainHeader.MatchString(own["canary-by-cookie"] + ": always"):
		return "Cookie: " + own["canary-by-cookie"] + "=always"
	}
	return ""
}

var plainHeader = regexp.MustCompile(`^[\w.~-]+: [` + plainCharacters + `]+$`)

// review reports the traps that one rule falls into.
func (c *controller) review(s *server, r *rule) {
	ing, field, regex := r.of, slices.Concat(r.field, []string{"path"}), s.usesRegex()
	touch := func(message string, explains ...finding.Code) {
		i := slices.IndexFunc(ing.findings, func(f finding.Finding) bool { return f.Message == message })
		if i < 0 {
			f := finding.Warn(finding.NotModelled, r.field, message, "try those rules on a real cluster; these results leave it out.")
			i, ing.findings = len(ing.findings), append(ing.findings, f)
		}
		ing.findings[i].Explains, ing.findings[i].Rules = explains, append(ing.findings[i].Rules, r.host+r.path)
	}
	if s.snippet != nil && s.snippet != ing {
		touch(fmt.Sprintf("The server-snippet of Ingress %s/%s holds for every path of its hosts, and lbsim does not model it.",
			s.snippet.Namespace, s.snippet.Name),
			snippetExplains...)
	}
	for _, l := range s.locations {
		if l.rule == r {
			break
		}
		if regex && !c.compiles(l.rule) && c.Failure == "" {
			touch(fmt.Sprintf("The path %s is tried first and may take some of its requests. "+
				"lbsim runs only RE2's expressions, and that is none.", l.path))
		}
	}
	target := ing.own["rewrite-target"]
	switch {
	case ing.canary() || r.location == nil:
	case regex && !r.usesRegex() && r.path != "/":
		other := s.regexBy.of
		ing.say(finding.Note, finding.AnnotationIgnored, field,
			fmt.Sprintf("Ingress %s/%s uses use-regex or rewrite-target, so every path of %s is a regular expression. "+
				"It matches in any case and with anything after it, whatever its pathType.", other.Namespace, other.Name, cmp.Or(r.host,
				"the default host")),
			"nothing, unless a path must match exactly: then end it with $.")
	case r.usesRegex() && target != "" && !strings.Contains(target, "$") && !r.exact && !strings.HasSuffix(r.path, "$") && r.returns() == nil:
		ing.say(finding.Note, finding.AnnotationIgnored, c.field("rewrite-target"),
			fmt.Sprintf("rewrite-target has no capture, so every request under %s reaches the application as %s.", r.path, target),
			"nothing, if that is meant. To keep the rest of the path, end the path with (/|$)(.*) and the target with $2.")
	}
	if variable.MatchString(target) {
		touch("rewrite-target uses one of nginx's variables. lbsim sends the path on as it came.")
	}
}

func (c *controller) reviewAnnotations(ing *ingress) {
	ignored := func(key, why, fix string) {
		ing.say(finding.Warning, finding.AnnotationIgnored, c.field(key), c.prefix()+key+" has no effect: "+why+".", fix)
	}
	if ing.own.on("ssl-passthrough", false) && !c.flags.on("enable-ssl-passthrough", false) {
		ing.say(finding.Warning, finding.AnnotationIgnored, c.field("ssl-passthrough"),
			"ingress-nginx runs without --enable-ssl-passthrough, so it ends TLS itself.", "give the controller that flag.")
	}
	if strings.EqualFold(strings.TrimSpace(ing.own["backend-protocol"]), "FCGI") {
		ing.say(finding.Warning, finding.NotModelled, c.field("backend-protocol"), "lbsim speaks HTTP to the pods, and not FastCGI.",
			"try it on a real cluster.")
	}
	for _, key := range slices.Sorted(maps.Keys(ing.own)) {
		own := strings.Contains(key, "canary") || strings.HasPrefix(key, "upstream-hash-by") || strings.HasPrefix(key, "session-cookie") ||
			strings.HasPrefix(key, "affinity") || key == "load-balance" || key == "service-upstream"
		switch {
		case !ing.canary() && strings.HasPrefix(key, "canary-"):
			ignored(key, `the Ingress lacks `+c.prefix()+`canary: "true"`, "add that annotation.")
		case ing.canary() && !own && slices.ContainsFunc(ing.rules, func(r *rule) bool {
			return r.location != nil && r.location.of.own[key] != ing.own[key]
		}):
			ignored(key, "a canary has the annotations of its main Ingress", "put it on the main Ingress.")
		}
	}
	if c.Made() != proxies.Installed || ing.dropped {
		return
	}
	if f := asCharted(c.cluster).refusal(ing.Ingress); f != nil {
		ing.say(finding.Warning, finding.DependsOnCluster, f.field,
			"With the settings that its chart has today, the webhook of ingress-nginx refuses this Ingress: "+f.reason+".",
			strings.TrimSuffix(f.fix, ".")+". If yours allows it, add its manifests to the files.")
	}
}

func (c *controller) fixesFor(ing *ingress) proxies.Fixes {
	annotate := func(key, value, then string) finding.Fix {
		return finding.Fix{
			Text: fmt.Sprintf("set %s to %q%s.", c.prefix()+key, value, then), Edits: []finding.Edit{finding.Annotate(c.prefix()+key, value)},
		}
	}
	raise := func(key string) finding.Fix { return finding.Fix{Text: "raise " + c.prefix() + key + "."} }
	plain, secure := "HTTP", "HTTPS"
	if strings.HasPrefix(strings.ToUpper(ing.own["backend-protocol"]), "GRPC") {
		plain, secure = "GRPC", "GRPCS"
	}
	fixes := proxies.Fixes{
		proxies.SendTLS: annotate("backend-protocol", secure, ""), proxies.SendPlain: annotate("backend-protocol", plain, ""),
		proxies.SendGRPC: annotate("backend-protocol", "GRPC", ""), proxies.SendHTTP1: annotate("backend-protocol", "HTTP", ""),
		proxies.TakeLargerBodies: raise("proxy-body-size"), proxies.WaitLonger: raise("proxy-read-timeout"),
		proxies.StopRedirecting: annotate("ssl-redirect", "false", ""),
		proxies.AdmitClient:     {Text: "add it to " + c.prefix() + "allowlist-source-range, or whitelist-source-range, if it should get in."},
		proxies.Reorder: {
			Text: "remove one of the two rules. Of two alike the older Ingress's holds, and of two regular expressions the longer.",
		},
	}
	if ing.values.on("force-ssl-redirect", false) {
		fixes[proxies.StopRedirecting] = annotate("force-ssl-redirect", "false", "")
	}
	if slices.ContainsFunc(ing.rules, func(r *rule) bool { return proxies.LooksLikePattern(r.path) && !r.usesRegex() }) {
		fixes[proxies.MatchPath] = annotate("use-regex", "true",
			", without which ingress-nginx takes * and brackets as they stand; or write the path as a plain prefix")
	}
	return fixes
}
