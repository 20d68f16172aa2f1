package istio

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

func (c *controller) door(vs *virtualService) *proxies.Door {
	c.doors[vs] = cmp.Or(c.doors[vs], &proxies.Door{ID: provider.ObjectOf("virtualservice", vs)})
	return c.doors[vs]
}

func (c *controller) tell(vs *virtualService, f finding.Finding) {
	d := c.door(vs)
	if i := slices.IndexFunc(d.Findings, func(said finding.Finding) bool { return said.Message == f.Message }); i >= 0 {
		d.Findings[i].Rules = append(d.Findings[i].Rules, f.Rules...)
	} else {
		d.Findings = append(d.Findings, f)
	}
}

// leaveOut says that something is not modelled, for one route or, if that is nil, for all.
func (c *controller) leaveOut(vs *virtualService, only *proxies.Route, message string) {
	f := finding.Warn(finding.NotModelled, nil, message, "try it on a real cluster; these results leave it out.")
	if only != nil {
		f.Field, f.Rules = only.Field, []string{only.Rule.String()}
	}
	c.tell(vs, f)
}

// addRoute also reports a rule that istiod drops, which no request could show if both lead to one Service.
func (c *controller) addRoute(vs *virtualService, meant proxies.Route, dropped bool) {
	if d := c.door(vs); !dropped {
		d.Routes = append(d.Routes, meant)
		return
	}
	c.tell(vs, finding.Finding{
		Severity: finding.Error,
		Code:     finding.RouteShadowed,
		Field:    meant.Field,
		Message:  prose.Sentence("Istio drops " + meant.Name + ", because one before it takes every request"),
		Fix:      "put the rule that takes everything last.",
	})
}

func ruleHost(domain string) string {
	if domain == "*" {
		return ""
	}
	return domain
}

func (m stringMatch) example() string { return proxies.Example(m.pattern()) }

// meant returns the route for a match, with a request that it takes. It is untried if a step cannot send one.
func (m httpMatch) meant(domain string, field []string, s *boundServer) proxies.Route {
	r := proxies.Route{Path: m.path(), Route: frontdoor.Route{Port: s.port.number, TLS: s.mode() == secureHTTP, Field: field}}
	if r.Rule = (&frontdoor.Rule{Host: ruleHost(domain), Path: r.Path.Text}); r.Path.Kind != sim.Regexp &&
		strings.HasSuffix(r.Path.Text, "*") {
		r.Path.Kind = sim.Glob
	}
	if m.Authority != nil && strings.HasPrefix(domain, "*") {
		r.Sample.Host = m.Authority.example()
	}
	for name, value := range m.Headers {
		r.Header = name + ": " + value.example()
	}
	query := url.Values{}
	for name, value := range m.QueryParams {
		query.Set(name, value.example())
	}
	r.Query, r.Post = query.Encode(), m.Method != nil && !m.Method.fits("GET")
	r.Untried = len(m.Headers) > 1 || r.Header != "" && !proxies.IsPlainHeader(r.Header) ||
		r.Post && !m.Method.fits("POST") || m.Scheme != nil
	return r
}

// reportUnattached gives a door to each VirtualService that is meant for this workload and gets no route on it.
func (c *controller) reportUnattached() {
	for _, vs := range c.virtualServices {
		for i, written := range vs.Gateways {
			key := gatewayKey(written, vs.GetNamespace())
			if key == "" {
				continue
			}
			f := finding.Finding{Severity: finding.Error, Code: finding.RouteNotAttached, Field: []string{"spec", "gateways", strconv.Itoa(i)}}
			switch g, meant := c.gateway(key), c.nearGateway(key); {
			case meant != nil && c.hasLabels(meant.Selector):
				f.Message, f.Fix = fmt.Sprintf("There is no Gateway %s. A name without a namespace is in the VirtualService's own.",
					key), "did you mean "+keyOf(meant)+"?"
				f.Edits = []finding.Edit{finding.Set(f.Field, keyOf(meant))}
			case g == nil && meant == nil && len(vs.HTTP) > 0:
				f.Message, f.Fix = "There is no Gateway "+key+".", "add it, or name one that there is."
			case g != nil && c.nearlySelects(g, c.Instance):
				f.Message = fmt.Sprintf("Gateway %s selects %s, which no gateway's pods have.", key, labels.Set(g.Selector))
				f.Fix = fmt.Sprintf("take its selector from the labels of %s: %s.", c.ID, labels.Set(c.Template.Labels))
				f.Edits = []finding.Edit{finding.Set(finding.Path{"spec", "selector"}, c.Template.Labels)}
				f.Edits[0].Object = "gateway/" + key
			case g != nil && c.hasLabels(g.Selector):
				f = c.whyUnattached(vs, g, f)
			}
			if f.Message != "" {
				c.tell(vs, f)
			}
		}
	}
}

// whyUnattached leaves the finding without a message if the VirtualService has a route, or another finding.
func (c *controller) whyUnattached(vs *virtualService, g *gateway, f finding.Finding) finding.Finding {
	for _, r := range c.rejected {
		if r.server.of == g && len(r.server.shared(vs, vs.Hosts)) > 0 && (r.server.mode() != plainHTTP || r.by.mode() != plainHTTP) {
			f.Message = fmt.Sprintf("Istio passes over the server on port %d of Gateway %s. "+
				"One of Gateway %s has that port first, with the same host or another protocol.",
				r.server.Port.Number, keyOf(g), keyOf(r.by.of))
			f.Fix = "bind the VirtualService to that Gateway, or give the server other hosts or another port."
			return f
		}
	}
	if c.doors[vs] != nil {
		return f
	}
	var hosts []string
	matched := false
	for _, s := range g.Servers {
		hosts, matched = append(hosts, s.Hosts...), matched || len((&boundServer{server: s, of: g}).shared(vs, vs.Hosts)) > 0
	}
	switch slices.Sort(hosts); {
	case !exported(vs.ExportTo, vs.GetNamespace(), c.ID.Namespace):
		f.Field, f.Message = []string{"spec", "exportTo"}, "The VirtualService is not exported to namespace "+
			c.ID.Namespace+", where the gateway's pods are."
		if f.Fix = "add that namespace to exportTo, or remove the field."; c.Made() == proxies.Installed {
			f.Severity, f.Code = finding.Warning, finding.NotModelled
		}
	case !matched:
		f.Field = []string{"spec", "hosts"}
		f.Message = fmt.Sprintf("Gateway %s serves %s, and the VirtualService has none of those hosts, so Istio answers 404.",
			keyOf(g), prose.List(slices.Compact(hosts)))
		f.Fix = "give both the same host. One that a Gateway writes as NAMESPACE/HOST is only for that namespace."
	default:
		f.Message = fmt.Sprintf("No rule of the VirtualService is for a server of Gateway %s.", keyOf(g))
		f.Fix = "use http rules for HTTP and HTTPS servers, tls rules for PASSTHROUGH and tcp rules for TCP, " +
			"and match only ports that the Gateway has."
	}
	return f
}

// nearGateway returns the one that is probably meant by a name that none has: one like it that nothing names, or its namesake in
// another namespace.
func (o objects) nearGateway(key string) *gateway {
	if o.gateway(key) != nil {
		return nil
	}
	namespace, name, _ := strings.Cut(key, "/")
	unused := map[string]*gateway{}
	for _, g := range o.gateways {
		if g.GetName() == name && !proxies.IsMade(g) {
			return g
		}
		if g.GetNamespace() == namespace && !slices.ContainsFunc(o.virtualServices,
			func(vs *virtualService) bool { return slices.Contains(vs.gatewayKeys(), keyOf(g)) }) {
			unused[g.GetName()] = g
		}
	}
	nearest, _ := suggest.Nearest(name, slices.Sorted(maps.Keys(unused)))
	return unused[nearest]
}

func (o objects) instances() []proxies.Instance {
	return slices.DeleteFunc(slices.Clone(o.cluster.Instances), func(in proxies.Instance) bool { return in.Proxy.Name != name })
}

// nearlySelects reports whether a Gateway selects no pods, and is probably meant for a workload in the files: no Gateway selects that one.
func (o objects) nearlySelects(g *gateway, in proxies.Instance) bool {
	return in.Made() == "" && !slices.ContainsFunc(o.instances(), func(other proxies.Instance) bool {
		return hasLabels(other, g.Selector)
	}) &&
		!slices.ContainsFunc(o.gateways, func(other *gateway) bool { return hasLabels(in, other.Selector) })
}
