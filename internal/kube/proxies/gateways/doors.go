package gateways

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A door is a front door that is being read.
type door struct {
	proxies.Door
	// redirects holds where those of its Routes that redirect lead, by their indexes.
	redirects map[int]redirection
}

type redirection struct {
	*sim.Redirect
	from *gateway.Listener
}

func (b *Builder) door(id provider.Object) *door {
	if b.doors[id] == nil {
		if b.doors == nil {
			b.doors = map[provider.Object]*door{}
		}
		b.doors[id], b.order = &door{Door: proxies.Door{ID: id}, redirects: map[int]redirection{}}, append(b.order, id)
	}
	return b.doors[id]
}

// ownerOf names the front door that an entry is tried as: its route, or on each of a route's other Gateways, that Gateway.
func ownerOf(e gateway.Entry) provider.Object {
	if g := e.Listener.Gateway; g.Resolution.Entrance(e.Route.RouteObject) != g.Gateway {
		return g.ID
	}
	return e.Route.ID
}

// Say adds a finding to an entry's front door.
func (b *Builder) Say(e gateway.Entry, f finding.Finding) {
	d := b.door(ownerOf(e))
	if d.ID != e.Route.ID {
		f.Field, f.Edits = nil, nil
	}
	if i := slices.IndexFunc(d.Findings, func(said finding.Finding) bool { return said.Message == f.Message }); i < 0 {
		d.Findings = append(d.Findings, f)
	} else {
		d.Findings[i].Rules = append(d.Findings[i].Rules, f.Rules...)
	}
}

func (b *Builder) note(e gateway.Entry, tried proxies.Route, to *sim.Redirect) {
	d := b.door(ownerOf(e))
	if d.ID != e.Route.ID {
		tried.Field = []string{"spec", "listeners"}
	}
	same := func(r proxies.Route) bool {
		return r.Same(tried.Route) && r.Query == tried.Query && r.Name == tried.Name
	}
	if slices.ContainsFunc(d.Routes, same) {
		return
	}
	if to != nil {
		d.redirects[len(d.Routes)] = redirection{to, e.Listener}
	}
	d.Routes = append(d.Routes, tried)
}

// tried says what a request for an entry needs, and what it should get.
func (b *Builder) tried(e gateway.Entry, route sim.Route) proxies.Route {
	l := e.Listener
	r := proxies.Route{Name: route.Name, Path: sim.Pattern{Kind: sim.PathPrefix, Text: "/"}}
	r.Port, r.Protocol, r.Field, r.TLS = b.port(l), corev1.ProtocolTCP, e.Field, l.TLS != nil || l.EndsTLS()
	for _, to := range e.Rule.Backends {
		if id, isService := to.ID(); to.Foreign && to.Weight > 0 {
			r.Untried = true
		} else if isService && to.Weight > 0 {
			r.Backends = append(r.Backends, frontdoor.Backend{Service: id, Port: intstr.FromInt32(to.Number), Weight: to.Weight})
			r.Speaks.TLS = r.Speaks.TLS || to.TLS != nil
		}
	}
	switch e.Route.Kind {
	case gateway.UDPRoute:
		r.Protocol = corev1.ProtocolUDP
	case gateway.TLSRoute:
		r.Rule, r.Speaks.TLS = &frontdoor.Rule{Host: e.Host, Path: "/"}, r.Speaks.TLS || !l.EndsTLS()
	case gateway.HTTPRoute, gateway.GRPCRoute:
		askFor(e, route, &r)
	}
	return r
}

func askFor(e gateway.Entry, route sim.Route, r *proxies.Route) {
	m, query := route.Match, url.Values{}
	_, written := e.Path()
	r.Rule, r.Path = &frontdoor.Rule{Host: e.Host, Path: written}, m.Paths[0]
	if r.Speaks.GRPC = e.Route.Kind == gateway.GRPCRoute; r.Speaks.GRPC && r.Path.Kind == sim.PathPrefix {
		r.Path = sim.Pattern{Text: cmp.Or(strings.TrimSuffix(written, "/"), "/"+frontdoor.MadeUp+".Service") + "/Call"}
	} else if r.Path.Kind != sim.Regexp && r.Path.Kind != sim.Search && strings.HasSuffix(written, "/*") {
		// Its author means all that is under it, and the star stands for itself.
		r.Path.Kind = sim.Glob
	}
	if len(m.Hosts) > 0 && m.Hosts[0].Kind == sim.Exact {
		r.Sample.Host = m.Hosts[0].Text
	}
	for _, h := range m.Headers {
		r.Header = h.Name + ": " + proxies.Example(h.Values[0])
	}
	for _, q := range m.Query {
		query.Set(q.Name, proxies.Example(q.Values[0]))
	}
	r.Query, r.Post = query.Encode(), slices.Contains(m.Methods, http.MethodPost)
	r.Untried = r.Untried || e.Rule.Untried || len(m.Headers) > 1 || r.Header != "" && !proxies.IsPlainHeader(r.Header) ||
		len(m.Methods) > 0 && !r.Post && m.Methods[0] != http.MethodGet
	// No client that calls this listener itself has the other scheme.
	r.Spare = m.Scheme != "" && (m.Scheme == "https") != r.TLS
	switch extended := e.Rule.Filter(v1.HTTPRouteFilterExtensionRef).Type != ""; {
	case e.Rule.Answer != 0:
		r.Answer, r.Backends = e.Rule.Answer, nil
	case route.Action.Redirect != nil:
		r.Answer = route.Action.Redirect.Status
	case e.Route.Blocks(e.Rule):
		r.Answer = http.StatusInternalServerError
	case extended && len(e.Rule.Backends) == 0 && !e.Rule.Followed:
		r.Untried = true
	case !r.TLS:
		r.Unguarded = e.Rule.Login
	}
}

// Finish takes the front doors of some Gateways. It must follow all their entries, and their listeners' place in the Config.
func (b *Builder) Finish(all ...*gateway.Gateway) {
	for _, g := range all {
		b.Config.Gateways = append(b.Config.Gateways, g.ID)
		b.door(g.ID)
	}
	finders := map[uint16]*sim.RouteFinder{}
	for _, id := range b.order {
		d := b.doors[id]
		for i, to := range d.redirects {
			d.Routes[i].Leaves = b.leaves(d.Routes[i], to, finders)
		}
		b.Config.Doors = append(b.Config.Doors, d.Door)
	}
}

// leaves reports whether a redirect leads to what other files may serve. One to a port that the Gateway lacks is followed, and fails.
func (b *Builder) leaves(r proxies.Route, to redirection, finders map[uint16]*sim.RouteFinder) bool {
	g, own := to.from.Gateway, strings.Replace(r.Rule.Host, "*", frontdoor.MadeUp, 1)
	if to.Host != "" && to.Host != own {
		return true
	}
	port, secure := v1.PortNumber(to.Port), to.Scheme == "https" || to.Scheme == "" && to.from.EndsTLS()
	if port == 0 {
		port = map[bool]v1.PortNumber{false: 80, true: 443}[secure]
	}
	i := slices.IndexFunc(g.Listeners, func(l *gateway.Listener) bool { return l.Port == port })
	if i < 0 && to.Port == 0 {
		// A Service may lead the usual port to another.
		i = slices.IndexFunc(g.Listeners, func(l *gateway.Listener) bool { return l.IsHTTP() && l.EndsTLS() == secure })
	}
	if i < 0 {
		return gateway.IsMade(g) || g.Spec.AllowedListeners != nil
	}
	there := b.port(g.Listeners[i])
	l := b.Config.Listener(there)
	if l == nil || l.HTTP == nil {
		return l != nil
	} else if finders[there] == nil {
		finders[there] = sim.NewRouteFinder(l.HTTP)
	}
	asked := &url.URL{
		Scheme: map[bool]string{false: "http", true: "https"}[secure], Path: cmp.Or(to.Path, cmp.Or(proxies.Samples(r.Path)...)),
	}
	taken := finders[there].Find(&http.Request{Method: http.MethodGet, Host: own, URL: asked, Header: http.Header{}})
	return taken == nil || taken.Name == ""
}

// Survey gives their routes to the front doors that a cloud's own implementation takes. It changes the list.
func Survey(c *proxies.Cluster, r *gateway.Resolution, doors []frontdoor.FrontDoor) {
	index := map[provider.Object]int{}
	for i, d := range doors {
		if gateway.Is(d.Object) {
			index[d.ID] = i
		}
	}
	for _, g := range r.Served {
		b := Builder{Cluster: c, Config: &proxies.Config{}}
		b.Serve(g)
		samples := proxies.NewSampler(b.Config)
		for n, taken := range b.Config.Doors {
			i, found := index[taken.ID]
			if !found {
				continue
			}
			d := &doors[i]
			d.Gateway, d.Class = g.ID, g.Class.Name
			d.Routes, d.Unsampled = samples.Routes(&b.Config.Doors[n], false)
			for _, address := range g.Status.Addresses {
				d.Addresses = append(d.Addresses, address.Value)
			}
		}
	}
}
