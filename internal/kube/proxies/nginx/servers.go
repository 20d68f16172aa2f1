package nginx

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// A server is all that is for one host. The one for "" takes the hosts that have none.
type server struct {
	host      string
	aliases   []string
	locations []*location
	// certificate is nil unless an Ingress with spec.tls has a rule for the host.
	certificate        *tls.Certificate
	passthrough, toWWW bool
	// snippet is the Ingress whose server-snippet it has, or nil.
	snippet *ingress
	// regexBy is the first location that makes every path a regular expression, or nil.
	regexBy *location
}

// A location is one path of a server.
type location struct {
	// rule has no backend for a root that no Ingress asks for. Its Ingress gives the settings.
	*rule
	// spare is true of the root until a rule takes it.
	spare  bool
	canary *rule
}

func (s *server) root() *location {
	return s.locations[slices.IndexFunc(s.locations, func(l *location) bool { return l.path == "/" && !l.exact })]
}

func (s *server) usesRegex() bool { return s.regexBy != nil }

var defaultBackendField = []string{"spec", "defaultBackend"}

// buildServers follows createServers and getBackendServers.
func (c *controller) buildServers() {
	nobody := &ingress{Ingress: &networkingv1.Ingress{}}
	c.servers = map[string]*server{"": {locations: []*location{{rule: &rule{of: nobody, path: "/"}, spare: true}}}}
	var primary, canaries []*ingress
	for _, ing := range c.ingresses {
		if !ing.dropped && ing.canary() {
			canaries = append(canaries, ing)
		} else if !ing.dropped {
			primary = append(primary, ing)
		}
	}
	for _, ing := range primary {
		c.addServers(ing)
	}
	for _, ing := range primary {
		for _, r := range ing.rules {
			if r.location == nil && r.backend.Service != nil {
				c.servers[r.host].add(r)
			}
		}
	}
	for _, ing := range canaries {
		c.merge(ing)
	}
	for _, s := range c.servers {
		slices.SortStableFunc(s.locations, func(a, b *location) int { return cmp.Or(len(b.path)-len(a.path), strings.Compare(b.path, a.path)) })
		if i := slices.IndexFunc(s.locations, func(l *location) bool { return l.usesRegex() }); i >= 0 {
			s.regexBy = s.locations[i]
		}
	}
}

func (c *controller) addServers(ing *ingress) {
	fallback := ing.Spec.DefaultBackend
	if fallback != nil && fallback.Service == nil {
		fallback = nil
	}
	// An Ingress's default backend is for its own hosts, and for all others only if it has no rules.
	if fallback != nil && len(ing.Spec.Rules) == 0 {
		r := &rule{of: ing, path: "/", backend: fallback, field: defaultBackendField, location: c.servers[""].root()}
		if ing.rules = append(ing.rules, r); r.location.spare {
			// "Redirect and rewrite can affect the catch all behavior, skip for now."
			maps.DeleteFunc(ing.own, func(key, _ string) bool { return isRedirectOrRewrite(key) })
			maps.DeleteFunc(ing.values, func(key, _ string) bool { return isRedirectOrRewrite(key) })
			r.location.rule, r.location.spare = r, false
		}
	}
	for i, r := range ing.Spec.Rules {
		s := c.servers[r.Host]
		if s == nil {
			root := &rule{of: ing, host: r.Host, path: "/", backend: fallback, field: defaultBackendField}
			root.location = &location{rule: root, spare: true}
			s = &server{host: r.Host, locations: []*location{root.location}}
			if c.servers[r.Host] = s; fallback != nil {
				ing.rules = append(ing.rules, root)
			}
		}
		if len(s.aliases) == 0 {
			s.aliases = strings.FieldsFunc(strings.ToLower(ing.own["server-alias"]), func(r rune) bool { return r == ',' || r == ' ' })
		}
		if s.snippet == nil && ing.own["server-snippet"] != "" && c.allowsSnippets() {
			s.snippet = ing
		}
		s.passthrough = s.passthrough || ing.own.on("ssl-passthrough", false)
		s.toWWW = s.toWWW || ing.own.on("from-to-www-redirect", false)
		if s.certificate == nil && len(ing.Spec.TLS) > 0 && r.Host != "" {
			s.certificate = c.certificateFor(ing, r.Host, i)
		}
	}
}

func isRedirectOrRewrite(key string) bool {
	return strings.HasSuffix(key, "-redirect") || slices.Contains([]string{"rewrite-target", "use-regex", "app-root"}, key)
}

// add gives a rule a location. Of two with one path and type, the older Ingress's holds.
func (s *server) add(r *rule) {
	if i := slices.IndexFunc(s.locations, func(l *location) bool { return l.path == r.path && l.exact == r.exact }); i >= 0 {
		if r.location = s.locations[i]; r.location.spare {
			r.location.location = nil // the default backend has nothing left
			r.location.rule, r.location.spare = r, false
		}
		return
	}
	r.location = &location{rule: r}
	s.locations = append(s.locations, r.location)
}

// merge follows mergeAlternativeBackends. The balancer reads only a location's first canary.
func (c *controller) merge(ing *ingress) {
	if fallback := ing.Spec.DefaultBackend; fallback != nil && len(ing.Spec.Rules) == 0 {
		ing.rules = append(ing.rules, &rule{of: ing, path: "/", backend: fallback, field: defaultBackendField})
	}
	for _, r := range ing.rules {
		s := cmp.Or(c.servers[r.host], &server{})
		i := slices.IndexFunc(s.locations, func(l *location) bool { return l.path == r.path && l.exact == r.exact && l.backend != nil })
		switch {
		case r.backend.Service == nil:
		case i < 0:
			f := finding.Warn(finding.NotModelled, r.field,
				fmt.Sprintf("No other Ingress has the host, path and pathType of the canary's rule for %s%s, so ingress-nginx drops that rule.",
					r.host, r.path),
				"add the main Ingress to the files, or give the two rules the same host, path and pathType.")
			if c.servers[r.host] != nil && r.host != "" {
				f.Severity, f.Code = finding.Error, finding.ProvisioningFailed
			}
			ing.findings = append(ing.findings, f)
		case s.locations[i].canary != nil:
			ing.say(finding.Error, finding.RouteShadowed, r.field,
				fmt.Sprintf("The rule for %s%s gets no requests: ingress-nginx uses one canary for a path, and Ingress %q is that.",
					r.host, r.path, s.locations[i].canary.of.Name), "remove one of the two canaries.")
		default:
			r.location, s.locations[i].canary = s.locations[i], r
		}
	}
}

const fakeName = "Kubernetes Ingress Controller Fake Certificate"

func (c *controller) defaultCertificate() *tls.Certificate {
	return cmp.Or(c.cluster.Certificate(c.named("default-ssl-certificate")), fakeCertificate())
}

func fakeCertificate() *tls.Certificate { return proxies.SelfSigned(fakeName, "ingress.local") }

// certificateFor follows extractTLSSecretName and its caller: whatever is wrong, the host gets the default certificate.
func (c *controller) certificateFor(ing *ingress, host string, index int) *tls.Certificate {
	why, field := "No entry in spec.tls has the host "+host, []string{"spec", "rules", strconv.Itoa(index), "host"}
	i := slices.IndexFunc(ing.Spec.TLS, func(entry networkingv1.IngressTLS) bool {
		return slices.ContainsFunc(entry.Hosts, func(listed string) bool { return strings.EqualFold(listed, host) })
	})
	for j, entry := range ing.Spec.TLS {
		cert := c.cluster.Certificate(ing.Namespace, entry.SecretName)
		switch {
		case (i < 0 || i == j) && cert != nil && proxies.Covers(cert, host):
			return cert
		case i != j:
			continue
		case entry.SecretName == "":
			return c.defaultCertificate()
		case cert == nil:
			why = fmt.Sprintf("Secret %q is missing or holds no usable certificate", entry.SecretName)
		default:
			why = fmt.Sprintf("The certificate in Secret %q does not name %s", entry.SecretName, host)
		}
		field = []string{"spec", "tls", strconv.Itoa(j)}
	}
	cert := c.defaultCertificate()
	if !proxies.Covers(cert, host) && (cert == fakeCertificate() || i >= 0) {
		ing.say(finding.Warning, finding.TLSMismatch, field,
			fmt.Sprintf("%s, so ingress-nginx serves its default certificate for it, which clients do not accept.", why),
			"list the host in spec.tls with a Secret in the Ingress's namespace whose certificate names it.")
	}
	return cert
}

// certified reports whether a server's requests are redirected to HTTPS by default (configured_for_current_request in certificate.lua).
func (c *controller) certified(s *server) bool {
	_, domain, _ := strings.Cut(s.host, ".")
	wildcard := c.servers["*."+domain]
	return s.certificate != nil || s.host != "" && wildcard != nil && wildcard.certificate != nil
}
