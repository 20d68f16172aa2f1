package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/provider"
)

// A Rule is one of a route's, with its references looked up.
type Rule struct {
	v1.HTTPRouteRule
	Index    int
	Field    []string
	Backends []Backend
	Mirrors  []Mirror
	// Broken, if not nil, has it answer 500. It is for a filter that its implementation cannot resolve.
	Broken *Fault
	// Followed is true if its implementation knows what each of its ExtensionRefs does.
	Followed bool
	// Answer is the status of a fixed response that one of those asks for, or 0. Untried is true if one has a condition that no sample meets.
	Answer  int
	Untried bool
	// Login quotes the setting of one that keeps out clients who have not logged in, on HTTPS alone.
	Login string
}

// A Backend is a reference to a port of a Service.
type Backend struct {
	Reference
	Weight  int
	Filters []v1.HTTPRouteFilter
	// Number is the port's, as it is written. Service and Port are zero if it has a Fault or is Foreign.
	Number  int32
	Service *corev1.Service
	Port    corev1.ServicePort
	// TLS, if not nil, is the policy for that port.
	TLS   *TLSPolicy
	Fault *Fault
	// Foreign is true of another kind, which its implementation takes and lbsim does not follow.
	Foreign bool
}

// A Mirror gets a Share, from 0 to 1, of copies.
type Mirror struct {
	Backend
	Share float64
}

// ID names its Service. It reports false if it is of another kind.
func (b Backend) ID() (provider.Object, bool) {
	return provider.Object{Kind: "service", Namespace: b.Namespace, Name: b.Name}, b.is("Service")
}

// AppProtocol is its port's, in lower case.
func (b Backend) AppProtocol() string { return strings.ToLower(ptr.Deref(b.Port.AppProtocol, "")) }

func (r *Resolution) readRule(route *Route, i int) *Rule {
	rule := &Rule{HTTPRouteRule: route.Spec.Rules[i], Index: i, Field: item("rules", i)}
	for j, ref := range rule.BackendRefs {
		b := r.readBackend(route, ref.BackendObjectReference, Under(Under(rule.Field, "backendRefs"), j))
		b.Weight, b.Filters = int(ptr.Deref(ref.Weight, 1)), ref.Filters
		rule.Backends = append(rule.Backends, b)
	}
	for j, f := range rule.Filters {
		if m := f.RequestMirror; m != nil {
			share := float64(ptr.Deref(m.Percent, 100)) / 100
			if m.Fraction != nil {
				share = float64(m.Fraction.Numerator) / float64(max(ptr.Deref(m.Fraction.Denominator, 100), 1))
			}
			field := Under(Under(Under(rule.Field, "filters"), j), "requestMirror", "backendRef")
			rule.Mirrors = append(rule.Mirrors, Mirror{r.readBackend(route, m.BackendRef, field), share})
		}
	}
	return rule
}

func (r *Resolution) readBackend(route *Route, ref v1.BackendObjectReference, field []string) Backend {
	b := Backend{
		Reference: referTo(ref.Group, ref.Kind, ref.Namespace, ref.Name, route.Kind, route.Namespace, field), Number: ptr.Deref(ref.Port, 0),
	}
	if b.Foreign = b.Group != "" && (slices.Contains(r.Backends, b.Kind) ||
		slices.Contains(r.Backends, "*") && b.Kind != "Service"); b.Foreign {
		return b
	} else if !b.is("Service") {
		b.Fault = NewFault(v1.RouteReasonInvalidKind, field, fmt.Sprintf("%s does not send to a %s of the group %q.", r.Title, b.Kind, b.Group),
			"name a Service, and leave kind and group out.")
		return b
	} else if b.Fault = r.forbidden(b.Reference); b.Fault != nil {
		return b
	}
	svc, protocol := r.Service(b.Namespace, b.Name), corev1.ProtocolTCP
	if svc == nil {
		b.Fault = NewFault(v1.RouteReasonBackendNotFound, field, fmt.Sprintf("There is no %s.", b.Reference), "create it, or correct the name.")
		return b
	} else if route.Kind == UDPRoute {
		protocol = corev1.ProtocolUDP
	}
	i := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Port == b.Number && cmp.Or(p.Protocol, corev1.ProtocolTCP) == protocol
	})
	switch {
	case svc.Spec.Type == corev1.ServiceTypeExternalName:
		b.Foreign = true
	case i < 0:
		b.Fault = NewFault(v1.RouteReasonBackendNotFound, field,
			fmt.Sprintf("%s has no %s port %d.", b.Reference, protocol, b.Number), "name one that it has.")
	default:
		b.Service, b.Port = svc, svc.Spec.Ports[i]
		b.TLS = r.tlsPolicyFor(b)
	}
	return b
}

// References returns its backends and its mirrors.
func (r *Route) References() (all []Backend) {
	for _, rule := range r.Rules {
		all = append(all, rule.Backends...)
		for _, m := range rule.Mirrors {
			all = append(all, m.Backend)
		}
	}
	return all
}

// Unresolved returns the first reason for its ResolvedRefs to be false, or nil.
func (r *Route) Unresolved() (fault *Fault) {
	for _, b := range r.References() {
		fault = cmp.Or(fault, b.Fault)
	}
	for _, rule := range r.Rules {
		fault = cmp.Or(fault, rule.Broken)
	}
	return fault
}

// Filter returns its first of a type, or zero.
func (r *Rule) Filter(is v1.HTTPRouteFilterType) v1.HTTPRouteFilter {
	if i := slices.IndexFunc(r.Filters, func(f v1.HTTPRouteFilter) bool { return f.Type == is }); i >= 0 {
		return r.Filters[i]
	}
	return v1.HTTPRouteFilter{}
}

// Timeout returns the shorter of its two. Zero, if it is given, means none.
func (r *Rule) Timeout() (limit time.Duration, given bool) {
	both := ptr.Deref(r.Timeouts, v1.HTTPRouteTimeouts{})
	for _, written := range []*v1.Duration{both.Request, both.BackendRequest} {
		if d, err := time.ParseDuration(string(ptr.Deref(written, ""))); err == nil {
			if given = true; d > 0 && (limit == 0 || d < limit) {
				limit = d
			}
		}
	}
	return limit, given
}

// An Entry is one match of one rule, for one host on one listener.
type Entry struct {
	Listener *Listener
	Route    *Route
	Rule     *Rule
	// Match is zero for a stream. Field is where it is written, or else its rule.
	Match v1.HTTPRouteMatch
	Field []string
	// Host is empty for all.
	Host string
}

// Path returns its match's.
func (e Entry) Path() (v1.PathMatchType, string) {
	path := ptr.Deref(e.Match.Path, v1.HTTPPathMatch{})
	return ptr.Deref(path.Type, v1.PathMatchPathPrefix), ptr.Deref(path.Value, "/")
}

// Rank returns the entries of some listeners in the order in which they are tried (HTTPRouteRule.Matches).
// A regular expression comes between the exact paths and the prefixes, as in Envoy Gateway.
func Rank(listeners ...*Listener) (entries []Entry) {
	for _, l := range listeners {
		for _, route := range l.Routes {
			entries = append(entries, l.entries(route)...)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(NarrowerFirst(a.Host, b.Host), slices.Compare(b.closeness(), a.closeness()), a.Route.order-b.Route.order)
	})
	return entries
}

func (l *Listener) entries(route *Route) (entries []Entry) {
	for _, host := range l.HostsOf(route) {
		for _, rule := range route.Rules {
			if !route.IsHTTP() {
				entries = append(entries, Entry{Listener: l, Route: route, Rule: rule, Field: rule.Field, Host: host})
			}
			for i, match := range rule.Matches {
				entries = append(entries, Entry{l, route, rule, match, Under(Under(rule.Field, "matches"), i), host})
			}
		}
	}
	return entries
}

// closeness is greater, part by part, for a match that is tried earlier.
func (e Entry) closeness() []int {
	is, path := e.Path()
	kind := slices.Index([]v1.PathMatchType{v1.PathMatchPathPrefix, v1.PathMatchRegularExpression, v1.PathMatchExact}, is)
	return []int{kind, len(path), min(len(ptr.Deref(e.Match.Method, "")), 1), len(e.Match.Headers), len(e.Match.QueryParams)}
}
