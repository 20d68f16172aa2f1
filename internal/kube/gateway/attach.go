package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// A Route is one that names some of an implementation's Gateways.
type Route struct {
	*RouteObject
	Rules   []*Rule
	Parents []*Parent
	// Remarks are its implementation's findings that no condition gives.
	Remarks []finding.Finding

	// order is its place among those that are taken.
	order int
}

// A Parent is one of a route's references to those.
type Parent struct {
	v1.ParentReference
	// ID is the Gateway's, or that of one of its ListenerSets.
	ID      provider.Object
	Field   []string
	Gateway *Gateway
	// Listeners are those that it is attached to. There are none if it is Refused.
	Listeners []*Listener
	Refused   *Fault
}

// Remark adds a finding, once.
func (r *Route) Remark(f finding.Finding) {
	if !slices.ContainsFunc(r.Remarks, func(said finding.Finding) bool { return said.Message == f.Message }) {
		r.Remarks = append(r.Remarks, f)
	}
}

func (r *Resolution) readRoute(object *RouteObject) *Route {
	route := &Route{RouteObject: object, order: len(r.Taken)}
	for i, ref := range object.Spec.ParentRefs {
		if id, ok := ParentID(ref, object.Namespace); ok && r.owners[id] != nil {
			route.Parents = append(route.Parents, &Parent{ParentReference: ref, ID: id, Field: item("parentRefs", i), Gateway: r.owners[id]})
		}
	}
	if len(route.Parents) == 0 {
		return nil
	}
	for i := range object.Spec.Rules {
		route.Rules = append(route.Rules, r.readRule(route, i))
	}
	for _, p := range route.Parents {
		listeners, fault := r.listenersFor(route, p)
		if fault == nil && r.CheckRoute != nil {
			fault = r.CheckRoute(p.Gateway, route)
		}
		if p.Refused = fault; fault != nil {
			continue
		}
		p.Listeners = listeners
		for _, l := range listeners {
			if n := len(l.Routes); n == 0 || l.Routes[n-1] != route {
				l.Routes = append(l.Routes, route)
			}
		}
	}
	return route
}

func keep(listeners []*Listener, wanted func(*Listener) bool) []*Listener {
	return slices.DeleteFunc(slices.Clone(listeners), func(l *Listener) bool { return !wanted(l) })
}

// listenersFor puts a reference to each of the API's tests in turn.
func (r *Resolution) listenersFor(route *Route, p *Parent) ([]*Listener, *Fault) {
	own := keep(p.Gateway.Listeners, func(l *Listener) bool { return l.Owner == p.ID })
	named := keep(own, func(l *Listener) bool {
		return ptr.Deref(p.SectionName, l.Name) == l.Name && ptr.Deref(p.Port, l.Port) == l.Port
	})
	if len(named) == 0 {
		return nil, noSuchListener(route, p, own)
	}
	ofKind := keep(named, func(l *Listener) bool { return slices.Contains(l.Kinds, route.Kind) })
	if len(ofKind) == 0 {
		return nil, NewFault(v1.RouteReasonNotAllowedByListeners, p.Field,
			fmt.Sprintf("In %s, no listener that the route names takes a %s: they are %s.", p.ID, route.Kind, describe(named)),
			"name a listener whose protocol and allowedRoutes.kinds take that kind, if "+r.Title+" supports it.")
	}
	allowed := keep(ofKind, func(l *Listener) bool {
		from := l.namespaces()
		return r.admits(from.From, from.Selector, l.Owner.Namespace, route.Namespace)
	})
	shares := func(l *Listener) bool { return len(l.HostsOf(route)) > 0 }
	if meant := keep(ofKind, shares); len(meant) > 0 && len(allowed) == 0 {
		return nil, r.notAllowed(route, p, meant)
	} else if len(allowed) == 0 {
		return nil, r.notAllowed(route, p, ofKind)
	}
	if attached := keep(allowed, shares); len(attached) > 0 {
		return attached, nil
	}
	var hosts []string
	for _, l := range allowed {
		hosts = append(hosts, l.Host())
	}
	return nil, NewFault(v1.RouteReasonNoMatchingListenerHostname, []string{"spec", "hostnames"},
		fmt.Sprintf("The listeners of %s that allow the route serve %s, and it has none of those hosts.",
			p.ID, prose.List(slices.Compact(hosts))),
		"give the route such a hostname, or add a listener for its own. A wildcard does not cover the bare domain.")
}

func (l *Listener) namespaces() v1.RouteNamespaces {
	return ptr.Deref(ptr.Deref(l.AllowedRoutes, v1.AllowedRoutes{}).Namespaces, v1.RouteNamespaces{})
}

func describe(listeners []*Listener) string {
	var all []string
	for _, l := range listeners {
		all = append(all, fmt.Sprintf("%q (%s on %d)", l.Name, l.Protocol, l.Port))
	}
	return prose.List(all)
}

func noSuchListener(route *Route, p *Parent, own []*Listener) *Fault {
	if len(own) == 0 {
		return NewFault(v1.RouteReasonNoMatchingParent, p.Field, fmt.Sprintf("Gateway %s does not allow %s.", key(p.Gateway.ID), p.ID),
			"allow it in the Gateway's allowedListeners.")
	}
	wanted := ""
	if p.SectionName != nil {
		wanted = " named " + strconv.Quote(string(*p.SectionName))
	}
	if p.Port != nil {
		wanted += fmt.Sprintf(" on port %d", *p.Port)
	}
	f := NewFault(v1.RouteReasonNoMatchingParent, p.Field,
		fmt.Sprintf("There is no listener%s in %s. It has %s.", wanted, p.ID, describe(own)),
		"name one of those, or leave sectionName and port out to attach to all.")
	var names []string
	for _, l := range own {
		names = append(names, string(l.Name))
	}
	if near, ok := suggest.Nearest(string(ptr.Deref(p.SectionName, "")), names); ok && p.Port == nil {
		f.Fix.Text = fmt.Sprintf("did you mean sectionName: %s?", near)
		f.With(route.ID, finding.Set(Under(p.Field, "sectionName"), near))
	}
	return f
}

func (r *Resolution) notAllowed(route *Route, p *Parent, listeners []*Listener) *Fault {
	first := listeners[0]
	if from := first.namespaces(); ptr.Deref(from.From, "") == v1.NamespacesFromSelector {
		f := NewFault(v1.RouteReasonNotAllowedByListeners, p.Field,
			fmt.Sprintf("Listener %q of %s has allowedRoutes for the namespaces with %s, and %q is not one.",
				first.Name, p.ID, metav1.FormatLabelSelector(from.Selector), route.Namespace),
			"give the Namespace those labels, or widen the selector.")
		if from.Selector != nil && len(from.Selector.MatchExpressions) == 0 {
			for _, label := range slices.Sorted(maps.Keys(from.Selector.MatchLabels)) {
				value := from.Selector.MatchLabels[label]
				f.With(provider.Object{Kind: "namespace", Name: route.Namespace}, finding.Set(finding.Path{"metadata", "labels", label}, value))
			}
		}
		return f
	}
	f := NewFault(v1.RouteReasonNotAllowedByListeners, p.Field,
		fmt.Sprintf("Listener %q of %s takes routes only from its own namespace, and the route is in %q.", first.Name, p.ID, route.Namespace),
		fmt.Sprintf("give the listener allowedRoutes: {namespaces: {from: Selector, selector: {matchExpressions: "+
			"[{key: kubernetes.io/metadata.name, operator: In, values: [%s, %s]}]}}}.", p.ID.Namespace, route.Namespace))
	wanted := v1.RouteNamespaces{From: new(v1.NamespacesFromSelector), Selector: byName(p.ID.Namespace, route.Namespace)}
	for _, l := range listeners {
		if ptr.Deref(l.namespaces().From, "") != v1.NamespacesFromSelector {
			f.With(p.ID, finding.Set(Under(l.Field, "allowedRoutes", "namespaces"), wanted))
		}
	}
	return f
}
