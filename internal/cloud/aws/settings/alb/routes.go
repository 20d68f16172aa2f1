package alb

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/provider"
)

// Routes returns each member's paths on each of its ports, with a request that the path should get. Where it can, it
// picks one that no earlier rule takes. Unsendable holds the paths whose conditions no such request meets.
func (c Cluster) Routes(g *Group) (routes map[*Member][]frontdoor.Route, unsendable map[*Member][]Path) {
	routes, unsendable = map[*Member][]frontdoor.Route{}, map[*Member][]Path{}
	listening := map[int32][]*Member{}
	for _, m := range g.Members {
		ports, _ := m.Ports()
		for port := range ports {
			listening[port] = append(listening[port], m)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(listening)) {
		ports, _ := listening[port][0].Ports()
		s := &sampler{Cluster: c, Group: g, listener: Listener{Port: port, Protocol: ports[port]}, patterns: map[string]*regexp.Regexp{}}
		add := func(m *Member, p Path, isDefault bool) {
			if r, wanted, sendable := s.route(m, p, isDefault); wanted && !slices.ContainsFunc(routes[m], r.Same) {
				routes[m] = append(routes[m], r)
			} else if !sendable && !slices.ContainsFunc(unsendable[m], func(other Path) bool { return slices.Equal(other.Field, p.Field) }) {
				unsendable[m] = append(unsendable[m], p)
			}
		}
		for _, m := range listening[port] {
			for _, p := range m.Paths() {
				add(m, p, false)
			}
		}
		for _, m := range listening[port] {
			if p, ok := m.DefaultPath(); ok {
				add(m, p, true)
			}
		}
	}
	return routes, unsendable
}

// A sampler walks the rules of one listener.
type sampler struct {
	Cluster
	*Group
	listener Listener
	earlier  [][]types.RuleCondition
	patterns map[string]*regexp.Regexp
}

func (s *sampler) route(m *Member, p Path, isDefault bool) (r frontdoor.Route, wanted, sendable bool) {
	conditions, _ := m.ConditionsOf(p)
	action, _ := m.ActionOf(p)
	if isDefault {
		conditions = nil
	}
	redirect := action.Type == types.ActionTypeEnumRedirect
	if redirect && !isDefault &&
		s.listener.loops(Rule{Conditions: conditions, Actions: []types.Action{{RedirectConfig: action.RedirectConfig}}}) {
		return r, false, true
	}
	// No step sends a POST over TLS.
	candidates := slices.DeleteFunc(requestsFor(conditions), func(q request) bool { return q.post && s.listener.Protocol == HTTPS })
	free := slices.IndexFunc(candidates, func(q request) bool { return !s.taken(q, q.mayMeet) })
	// Rules with further conditions leave some requests for it, even if none that can be sent.
	shadowed := !slices.ContainsFunc(candidates, func(q request) bool { return !s.taken(q, func(types.RuleCondition) bool { return false }) })
	if conditions != nil {
		s.earlier = append(s.earlier, conditions)
	}
	switch {
	case len(candidates) == 0 || free < 0 && !shadowed:
		return r, false, false
	case isDefault && shadowed:
		return r, false, true // a default backend behind a rule for everything is a harmless habit
	}
	q := candidates[max(free, 0)]
	asked := url.URL{Path: q.path, RawQuery: q.query}
	r = frontdoor.Route{
		Port: uint16(s.listener.Port), Protocol: corev1.ProtocolTCP, TLS: s.listener.Protocol == HTTPS, Field: p.Field,
		Rule: &frontdoor.Rule{Host: p.Host, Path: cmp.Or(p.Path, "/")}, Sample: frontdoor.Rule{Host: q.host, Path: asked.RequestURI()},
		Header: q.header, Post: q.post,
	}
	switch {
	case redirect:
		host := ptr.Deref(action.RedirectConfig.Host, "#{host}")
		r.Answer, _ = strconv.Atoi(strings.TrimPrefix(string(action.RedirectConfig.StatusCode), "HTTP_"))
		r.Leaves = host != "#{host}" && !slices.ContainsFunc(s.Members, func(m *Member) bool { return slices.Contains(m.Hosts(), host) })
	case action.Type == types.ActionTypeEnumFixedResponse:
		r.Answer, _ = strconv.Atoi(*action.FixedResponseConfig.StatusCode)
	case !r.TLS:
		r.Unguarded = loginIn(m, s.LoginSettings(m, action))
	}
	for _, t := range action.Targets() {
		service, weight := provider.Object{Kind: "service", Namespace: m.Namespace}, int(ptr.Deref(t.Weight, 1))
		switch i := slices.IndexFunc(s.Bindings, t.Names); {
		case t.ServiceName != nil:
			service.Name = *t.ServiceName
			r.Backends = append(r.Backends, frontdoor.Backend{Service: service, Port: *t.ServicePort, Weight: weight})
		case i >= 0:
			b := s.Bindings[i]
			service.Namespace, service.Name = b.Namespace, b.Spec.Service.Name
			r.Backends = append(r.Backends, frontdoor.Backend{Service: service, Port: b.Spec.Service.Port, Weight: weight})
		case weight > 0:
			return r, false, false // what stands behind a target group that nothing here binds is not known
		}
	}
	return r, true, true
}

// loginIn quotes the setting that keeps out clients who have not logged in, or is "".
func loginIn(m *Member, a Annotations) string {
	switch kind := a.Or(LoginType, "none"); {
	case kind != "none" && a.Get(LoginOtherwise) != "allow":
		return LoginType.Short() + ": " + kind
	case m.Settings.Has(LoginJWT):
		return LoginJWT.Short()
	}
	return ""
}

// taken foresees whether an earlier rule matches a request. That only chooses among requests: their packets decide.
func (s *sampler) taken(q request, meets func(types.RuleCondition) bool) bool {
	return slices.ContainsFunc(s.earlier, func(rule []types.RuleCondition) bool { return s.takes(rule, q, meets) })
}

func (s *sampler) takes(conditions []types.RuleCondition, q request, meets func(types.RuleCondition) bool) bool {
	fits := func(text string, patterns, expressions []string) bool {
		wild := strings.NewReplacer(`\*`, ".*", `\?`, ".")
		for _, pattern := range patterns {
			if !strings.ContainsAny(pattern, "*?") && pattern == text {
				return true
			} else if strings.ContainsAny(pattern, "*?") {
				expressions = append(slices.Clip(expressions), "^"+wild.Replace(regexp.QuoteMeta(pattern))+"$")
			}
		}
		return slices.ContainsFunc(expressions, func(expression string) bool {
			if _, known := s.patterns[expression]; !known {
				s.patterns[expression], _ = regexp.Compile(expression)
			}
			return s.patterns[expression] != nil && s.patterns[expression].MatchString(text)
		})
	}
	return !slices.ContainsFunc(conditions, func(c types.RuleCondition) bool {
		switch {
		case c.HostHeaderConfig != nil:
			return !fits(q.host, c.HostHeaderConfig.Values, c.HostHeaderConfig.RegexValues)
		case c.PathPatternConfig != nil:
			return !fits(q.path, c.PathPatternConfig.Values, c.PathPatternConfig.RegexValues)
		}
		return !meets(c)
	})
}
