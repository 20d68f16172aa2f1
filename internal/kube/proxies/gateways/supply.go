package gateways

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

func kindOf(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: v1.GroupName, Version: "v1", Kind: kind}
}

// Guesses makes up the Gateways and the classes that some files name and lack.
type Guesses struct {
	*gateway.Objects
	// All are the implementations that lbsim knows, and Hints the API groups of the files' custom objects.
	All   []*gateway.Implementation
	Hints []string
	// Elsewhere are those of All that belong to other clouds.
	Elsewhere []*gateway.Implementation
}

// hinted returns the implementation whose own kinds the files have, or nil. Of several, it prefers one that takes some listener.
func (g Guesses) hinted(hints []string, listeners []v1.Listener) (first *gateway.Implementation) {
	for _, i := range g.All {
		if !slices.Contains(g.Elsewhere, i) && slices.ContainsFunc(i.Groups, func(group string) bool { return slices.Contains(hints, group) }) {
			if first = cmp.Or(first, i); takesAny(i, listeners) {
				return i
			}
		}
	}
	return first
}

// Gateways returns one for each parent that is missing, and is no near miss of one that is there.
func (g Guesses) Gateways() (supplied []proxies.Supplied) {
	var missing []provider.Object
	specs, namedBy := map[provider.Object]*v1.GatewaySpec{}, map[provider.Object]metav1.Object{}
	want := func(id provider.Object, by metav1.Object) *v1.GatewaySpec {
		if specs[id] == nil {
			specs[id], namedBy[id], missing = &v1.GatewaySpec{}, by, append(missing, id)
		}
		return specs[id]
	}
	for _, r := range g.Routes {
		for _, ref := range r.Spec.ParentRefs {
			if id, ok := gateway.ParentID(ref, r.Namespace); ok && !g.Has(id) && g.NearGateway(ref, r.Namespace) == nil {
				spec := want(id, g.Find(v1.GroupName, r.Kind, r.Namespace, r.Name))
				spec.Listeners = withListener(spec.Listeners, r, ref)
			}
		}
	}
	for _, set := range g.Sets {
		if id := gateway.SetParent(set); !g.Has(id) {
			spec := want(id, g.Find(v1.GroupName, gateway.SetKind, set.Namespace, set.Name))
			spec.AllowedListeners = &v1.AllowedListeners{Namespaces: &v1.ListenerNamespaces{From: new(v1.NamespacesFromAll)}}
			if len(spec.Listeners) == 0 {
				spec.Listeners = []v1.Listener{{Name: "spare", Port: 8008, Protocol: v1.HTTPProtocolType}}
			}
		}
	}
	for _, id := range missing {
		if len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
			continue
		}
		specs[id].GatewayClassName = g.usualClass(specs[id].Listeners)
		made := proxies.StandIn(kindOf(gateway.GatewayKind), id.Namespace, id.Name, *specs[id])
		if id.Kind != "gateway" {
			// A ListenerSet's own Gateway is made up in the next round.
			made = proxies.StandIn(kindOf(gateway.SetKind), id.Namespace, id.Name, setFor(id, specs[id].Listeners))
		}
		supplied = append(supplied, proxies.Supplied{Unstructured: made, For: namedBy[id],
			What: fmt.Sprintf("%s %s/%s exists, and has a listener that allows the route.", made.GetKind(), id.Namespace, id.Name)})
	}
	return supplied
}

func setFor(id provider.Object, listeners []v1.Listener) v1.ListenerSetSpec {
	spec := v1.ListenerSetSpec{ParentRef: v1.ParentGatewayReference{Name: v1.ObjectName(id.Name + "-gateway")}}
	for _, l := range listeners {
		spec.Listeners = append(spec.Listeners, v1.ListenerEntry(l))
	}
	return spec
}

func (g Guesses) usualClass(listeners []v1.Listener) v1.ObjectName {
	if len(g.Objects.Classes) == 1 {
		return v1.ObjectName(g.Objects.Classes[0].Name)
	} else if i := g.hinted(g.Hints, listeners); i != nil {
		return v1.ObjectName(i.Classes[0])
	}
	return "unknown"
}

// withListener adds one that a reference attaches to, unless there is one.
func withListener(all []v1.Listener, r *gateway.RouteObject, ref v1.ParentReference) []v1.Listener {
	section := string(ptr.Deref(ref.SectionName, ""))
	l := v1.Listener{
		Protocol:      v1.HTTPProtocolType,
		Port:          80,
		AllowedRoutes: &v1.AllowedRoutes{Namespaces: &v1.RouteNamespaces{From: new(v1.NamespacesFromAll)}},
	}
	secure := ptr.Deref(ref.Port, 0)%1000 == 443 ||
		slices.ContainsFunc([]string{"https", "secure", "tls", "443"}, func(s string) bool { return strings.Contains(section, s) })
	switch {
	case r.Kind == gateway.TLSRoute:
		l.Protocol, l.Port, l.TLS = v1.TLSProtocolType, 443, &v1.ListenerTLSConfig{Mode: new(v1.TLSModePassthrough)}
	case !r.IsHTTP():
		l.Protocol, l.Port = v1.ProtocolType(r.Kind[:3]), 9000
	case secure:
		l.Protocol, l.Port = v1.HTTPSProtocolType, 443
		l.TLS = &v1.ListenerTLSConfig{CertificateRefs: []v1.SecretObjectReference{{Name: ref.Name + "-tls"}}}
	}
	l.Port = ptr.Deref(ref.Port, l.Port)
	if slices.ContainsFunc(all, func(other v1.Listener) bool {
		return string(other.Name) == section || section == "" && other.Protocol == l.Protocol &&
			other.Port == l.Port && other.Hostname == nil && r.IsHTTP()
	}) {
		return all
	}
	clashes := func(other v1.Listener) bool {
		return other.Port == l.Port && (other.Protocol != l.Protocol || ptr.Equal(other.Hostname, l.Hostname))
	}
	if slices.ContainsFunc(all, clashes) && len(r.Spec.Hostnames) == 1 {
		l.Hostname = &r.Spec.Hostnames[0]
	}
	for slices.ContainsFunc(all, clashes) && ref.Port == nil {
		l.Port++
	}
	l.Name = v1.SectionName(cmp.Or(section, fmt.Sprintf("%s-%d", strings.ToLower(string(l.Protocol)), len(all)+1)))
	if slices.ContainsFunc(all, clashes) {
		return all
	}
	return append(all, l)
}

// Named returns the implementation whose guides give a class that name, or nil.
func Named(all []*gateway.Implementation, class v1.ObjectName) *gateway.Implementation {
	for _, i := range all {
		if slices.ContainsFunc(i.Classes, func(pattern string) bool { fits, _ := path.Match(pattern, string(class)); return fits }) {
			return i
		}
	}
	return nil
}

// meant goes by a class's name, among the implementations that take any of the Gateway's listeners.
// A proxy wins over a cloud's own: "envoy-nlb" is an Envoy behind an NLB.
func (g Guesses) meant(object *v1.Gateway) *gateway.Implementation {
	able := slices.DeleteFunc(slices.Clone(g.All), func(i *gateway.Implementation) bool {
		return len(i.Installed) == 0 && !takesAny(i, object.Spec.Listeners)
	})
	proxied := slices.DeleteFunc(slices.Clone(able), func(i *gateway.Implementation) bool { return i.LooselyNamed })
	return cmp.Or(Named(proxied, object.Spec.GatewayClassName), Named(able, object.Spec.GatewayClassName))
}

func takesAny(i *gateway.Implementation, listeners []v1.Listener) bool {
	return slices.ContainsFunc(listeners, func(l v1.Listener) bool { return i.Protocols[l.Protocol] != nil })
}

// NearClass returns the name that a Gateway probably means by one that no class has.
func NearClass(o *gateway.Objects, all []*gateway.Implementation, class v1.ObjectName) (string, bool) {
	var names []string
	for _, c := range o.Classes {
		if !slices.ContainsFunc(o.Gateways, func(g *v1.Gateway) bool { return string(g.Spec.GatewayClassName) == c.Name }) {
			names = append(names, c.Name)
		}
	}
	for _, i := range all {
		names = append(names, i.Installed...)
	}
	return suggest.Nearest(string(class), names)
}

// Classes returns one for each Gateway whose own is missing. A cloud's own classes are never made up.
func (g Guesses) Classes() (supplied []proxies.Supplied) {
	for _, object := range g.Objects.Gateways {
		name := object.Spec.GatewayClassName
		i := g.meant(object)
		_, misspelt := NearClass(g.Objects, g.All, name)
		if g.Class(name) != nil || misspelt || i != nil && len(i.Installed) > 0 || len(validation.IsDNS1123Subdomain(string(name))) > 0 ||
			slices.ContainsFunc(supplied, func(s proxies.Supplied) bool { return s.GetName() == string(name) }) {
			continue
		}
		if infrastructure := object.Spec.Infrastructure; infrastructure != nil && infrastructure.ParametersRef != nil && i == nil {
			i = g.hinted([]string{string(infrastructure.ParametersRef.Group)}, object.Spec.Listeners)
		}
		s := proxies.Supplied{For: g.Find(v1.GroupName, gateway.GatewayKind, object.Namespace, object.Name)}
		controller := v1.GatewayController(standInController)
		if i = cmp.Or(i, g.hinted(g.Hints, object.Spec.Listeners)); i != nil && len(i.Installed) == 0 {
			controller, s.What = i.Controller, fmt.Sprintf("GatewayClass %q exists, and is for %s with its defaults.", name, i.Title)
		}
		s.Unstructured = Class(string(name), controller).(*unstructured.Unstructured)
		supplied = append(supplied, s)
	}
	return supplied
}
