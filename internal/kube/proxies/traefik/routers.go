package traefik

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A router is one path of an Ingress, or one of Traefik's own.
type router struct {
	name        string
	priority    int
	match       sim.Match
	entryPoints []*entryPoint
	// secure is true if it takes only TLS, even on an entry point that has none by default.
	secure bool
	// own are its middlewares, which come after its entry point's.
	own []middleware
	// It sends to pool, unless it has an answer, or the action of a Gateway's rule.
	action *sim.Action
	pool   sim.Pool
	answer *sim.Response
}

// An ingress is one that is being read.
type ingress struct {
	*networkingv1.Ingress
	proxies.Door
	settings values
	// shared has what all its routers have. If dropped is true, none of them serves. If unread is too, Traefik makes none at all.
	shared          router
	dropped, unread bool
}

func (ing *ingress) say(severity finding.Severity, code finding.Code, field []string, message, fix string, explains ...finding.Code) {
	if !slices.ContainsFunc(ing.Findings, func(f finding.Finding) bool { return f.Message == message }) {
		ing.Findings = append(ing.Findings, finding.Finding{
			Severity: severity, Code: code, Field: field, Message: message, Fix: fix, Explains: explains,
		})
	}
}

// drop is for a fault that Traefik only logs.
func (ing *ingress) drop(key, why, fix string) {
	ing.dropped = true
	ing.say(finding.Error, finding.ProvisioningFailed, finding.AnnotationField(prefix+key),
		"Traefik leaves the Ingress out, and only logs that: "+why+".", fix)
}

// borrowed is an Ingress of ingress-nginx's class, which Traefik serves through another provider.
func borrowed(ing *networkingv1.Ingress) proxies.Door {
	return proxies.Door{ID: provider.ObjectOf("ingress", ing), Findings: []finding.Finding{finding.Warn(finding.NotModelled, nil,
		"Traefik takes this Ingress through its provider for ingress-nginx, which lbsim does not model.", "try it on a real cluster.")}}
}

func (c *controller) readIngress(object *networkingv1.Ingress) proxies.Door {
	ing := &ingress{Ingress: object, Door: proxies.Door{ID: provider.ObjectOf("ingress", object)}, settings: annotations(object.Annotations)}
	c.readRouterSettings(ing)
	for _, entry := range ing.Spec.TLS {
		if entry.SecretName != "" && !ing.unread {
			ing.Secrets = append(ing.Secrets, proxies.Secret{Namespace: ing.Namespace, Name: entry.SecretName, Hosts: entry.Hosts})
		}
	}
	if backend, field := ing.Spec.DefaultBackend, []string{"spec", "defaultBackend"}; backend != nil && len(ing.Spec.Rules) > 0 {
		ing.say(finding.Warning, finding.AnnotationIgnored, field,
			"Traefik reads a defaultBackend only in an Ingress without rules, so what no rule takes gets 404.",
			"move it to an Ingress of its own, or add a rule for /.")
	} else if backend != nil && c.fallback != nil {
		ing.say(finding.Error, finding.RouteShadowed, field,
			"Traefik has one default backend, and may take either this or that of "+c.fallback.ID.String()+".",
			"remove one of the two, or give this one a rule with a host.")
	} else if backend != nil {
		r := ing.shared
		r.priority = math.MinInt32
		made := c.addRouter(ing, &r, *backend, proxies.Route{
			Route: frontdoor.Route{Rule: &frontdoor.Rule{Path: "/"}, Field: field}, Path: sim.Pattern{Kind: sim.Prefix, Text: "/"},
		})
		if made && !ing.unread {
			c.fallback = ing
		}
	}
	for i, rule := range ing.Spec.Rules {
		for j := 0; rule.HTTP != nil && j < len(rule.HTTP.Paths); j++ {
			c.readPath(ing, rule.Host, rule.HTTP.Paths[j], []string{"spec", "rules", strconv.Itoa(i), "http", "paths", strconv.Itoa(j)})
		}
	}
	ing.Fixes = c.fixesFor(ing)
	return ing.Door
}

func (c *controller) readRouterSettings(ing *ingress) {
	for _, key := range slices.Sorted(ing.settings.keys()) {
		value := ing.settings[key]
		_, known := c.Proxy.Lookup(proxies.Annotation, prefix+key)
		_, notNumber := strconv.Atoi(value)
		switch {
		case !known && strings.HasPrefix(key, "router."):
			ing.drop(key, "it knows no setting "+key, "correct its spelling, or remove it.")
		case key == "router.priority" && notNumber != nil:
			ing.drop(key, fmt.Sprintf("the priority %q is not a whole number", value), "write one such as \"100\".")
		}
	}
	r := &ing.shared
	ing.unread = ing.dropped
	r.priority, _ = strconv.Atoi(ing.settings["router.priority"])
	r.secure, r.entryPoints = ing.settings.enables("router.tls"), c.defaultEntryPoints()
	if named := ing.settings.list(entryPointsKey); len(named) > 0 {
		c.readEntryPointsOf(ing, named)
	}
	r.own = c.resolve(ing, ing.settings.list(middlewaresKey), nil)
}

func (c *controller) readEntryPointsOf(ing *ingress, named []string) {
	var known, lacking []string
	for _, e := range c.defaultEntryPoints() {
		known = append(known, e.name)
	}
	ing.shared.entryPoints = nil
	for _, name := range named {
		if e := c.entryPoint(name); e != nil {
			ing.shared.entryPoints = append(ing.shared.entryPoints, e)
		} else {
			lacking = append(lacking, strconv.Quote(name))
		}
	}
	field, why, fix := finding.AnnotationField(prefix+entryPointsKey), "it has no entry point "+
		prose.List(lacking), "name some of "+prose.List(known)+"."
	switch {
	case lacking == nil:
	case c.Made() == proxies.Installed:
		ing.say(finding.Warning, finding.NotModelled, field, "As its chart installs Traefik, "+why+".",
			fix+" If yours has it, add its manifests to the files.")
	case ing.shared.entryPoints == nil:
		ing.drop(entryPointsKey, why, fix)
		// These are what Traefik 1 called the chart's two.
		meant := strings.NewReplacer("https", "websecure", "http", "web").Replace(strings.Join(named, ","))
		ing.Findings[len(ing.Findings)-1].Candidates = []finding.Fix{
			{Text: "write " + meant + ".", Edits: []finding.Edit{finding.Set(field, meant)}},
		}
	default:
		ing.say(finding.Warning, finding.AnnotationIgnored, field, "Traefik serves the Ingress on fewer ports than it names: "+why+".", fix)
	}
}

// readPath follows loadRouter. A router's priority is the length of its rule's text, so that is built too.
func (c *controller) readPath(ing *ingress, host string, p networkingv1.HTTPIngressPath, field []string) {
	r, matcher, meant := ing.shared, "PathPrefix", sim.Pattern{Kind: sim.PathPrefix, Text: p.Path}
	if p.PathType != nil && *p.PathType == networkingv1.PathTypeExact {
		matcher = "Path"
	} else if p.PathType == nil || *p.PathType == networkingv1.PathTypeImplementationSpecific {
		matcher = cmp.Or(ing.settings[matcherKey], matcher)
	}
	var rule []string
	if host != "" {
		rule, r.match.Hosts = append(rule, fmt.Sprintf("Host(%q)", host)), []sim.Pattern{{Text: host}}
	}
	if domain, wild := strings.CutPrefix(host, "*"); wild {
		r.match.Hosts = []sim.Pattern{{Kind: sim.Regexp, Text: `[^.]*` + regexp.QuoteMeta(domain)}}
	}
	text, pattern := fmt.Sprintf("%s(%q)", matcher, p.Path), sim.Pattern{Kind: sim.Prefix, Text: p.Path}
	switch _, err := regexp.Compile(p.Path); {
	case matcher == "Path":
		pattern.Kind, meant.Kind = sim.Exact, sim.Exact
	case matcher == "PathRegexp" && err == nil:
		pattern.Kind, meant.Kind = sim.Search, sim.Search
	case matcher == "PathRegexp":
		ing.say(finding.Error, finding.ProvisioningFailed, field, "Traefik leaves a path out, and only logs that: "+err.Error()+".",
			"write it in RE2's syntax.")
		r.entryPoints = nil
	case matcher != "PathPrefix":
		ing.drop(matcherKey, fmt.Sprintf("there is no matcher %q", matcher), "choose from Path, PathPrefix and PathRegexp.")
	case c.flags.on(ingressProvider+".strictprefixmatching") && p.Path != "/":
		stem := strings.TrimSuffix(p.Path, "/")
		text, pattern.Kind = fmt.Sprintf("(Path(%q) || PathPrefix(%q))", stem, stem+"/"), sim.PathPrefix
	}
	if meant.Kind == sim.PathPrefix {
		meant = proxies.Meant(p.Path)
	}
	if p.Path != "" {
		rule, r.match.Paths = append(rule, text), []sim.Pattern{pattern}
	}
	if rule == nil {
		ing.say(finding.Error, finding.ProvisioningFailed, field, "Traefik leaves out a rule that has neither a host nor a path.",
			"give it the path /.")
		r.entryPoints = nil
	}
	r.priority = cmp.Or(r.priority, len(strings.Join(rule, " && ")))
	c.addRouter(ing, &r, p.Backend, proxies.Route{
		Route: frontdoor.Route{Rule: &frontdoor.Rule{Host: host, Path: cmp.Or(p.Path, "/")}, Field: field}, Path: meant,
	})
}

// addRouter also gives the door what its author means the router to do, on each entry point. It reports whether its backend can be used.
func (c *controller) addRouter(ing *ingress, r *router, backend networkingv1.IngressBackend, meant proxies.Route) bool {
	r.name = fmt.Sprintf("%s of Ingress %s/%s", meant.Rule, ing.Namespace, ing.Name)
	meant.Name = r.name
	usable := c.readBackend(ing, r, backend, &meant)
	if usable && !ing.dropped {
		c.routers = append(c.routers, r)
	}
	entryPoints := ing.shared.entryPoints
	if ing.dropped && entryPoints == nil {
		entryPoints = c.defaultEntryPoints()
	}
	var usual, others []proxies.Route
	for _, e := range entryPoints {
		route, ports := meant, c.calledOn(e)
		route.Port, route.TLS = e.port, r.secure || e.secure()
		describe(&route, c.chain(r, e))
		switch only := func(port int32) bool { return slices.Equal(slices.Compact(ports), []int32{port}) }; {
		case only(443) && len(ing.Spec.TLS) > 0:
			route.TLS = true
			usual = append(usual, route)
		case len(ports) == 0, route.TLS && only(80), !route.TLS && only(443):
			// A router is on all entry points unless it says otherwise, and nobody means TLS on port 80, or plain text on 443.
			others = append(others, route)
		default:
			usual = append(usual, route)
		}
	}
	if usual == nil {
		usual = others
	}
	ing.Routes = append(ing.Routes, usual...)
	return usable
}

func (c *controller) fixesFor(ing *ingress) proxies.Fixes {
	annotate := func(key, value, then string) finding.Fix {
		return finding.Fix{
			Text: fmt.Sprintf("set %s to %q%s.", prefix+key, value, then), Edits: []finding.Edit{finding.Annotate(prefix+key, value)},
		}
	}
	fixes := proxies.Fixes{
		proxies.ServePlain: {Text: "send that port to an entry point without TLS, such as web; or remove " +
			prefix + "router.tls and the entry point's http.tls."},
		proxies.ServeTLS: annotate("router.tls", "true",
			", or give Traefik --entryPoints.NAME.http.tls=true: spec.tls alone only loads the certificate"),
	}
	if slices.ContainsFunc(ing.Routes, func(r proxies.Route) bool { return r.Path.Kind >= sim.Glob }) &&
		ing.settings[matcherKey] != "PathRegexp" {
		fixes[proxies.MatchPath] = finding.Fix{Text: "write the path as a plain prefix. " +
			"Traefik takes * and brackets as they stand, unless the path is " +
			"ImplementationSpecific and " + prefix + matcherKey + " is PathRegexp."}
	}
	return fixes
}
