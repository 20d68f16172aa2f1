package gateway

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway/crd"
	"github.com/lbsim/lbsim/provider"
)

// Core finds the built-in objects that the API's refer to. Each method returns nil if there is none.
type Core interface {
	Service(namespace, name string) *corev1.Service
	Secret(namespace, name string) *corev1.Secret
	ConfigMap(namespace, name string) *corev1.ConfigMap
	Namespace(name string) *corev1.Namespace
}

// Objects are a cluster's, at one moment, with their defaults. Each list has the oldest first. Nothing in it may be changed.
type Objects struct {
	Core
	Classes     []*v1.GatewayClass
	Gateways    []*v1.Gateway
	Sets        []*v1.ListenerSet
	Routes      []*RouteObject
	Grants      []*v1.ReferenceGrant
	TLSPolicies []*v1.BackendTLSPolicy

	// custom holds all that it was given, by kind.
	custom  map[string][]*unstructured.Unstructured
	parents map[provider.Object]metav1.Object
	targets map[*unstructured.Unstructured][]Target
}

// A RouteObject is a route of any kind, written as an HTTPRoute. One for a stream has rules without matches.
type RouteObject struct {
	v1.HTTPRoute
	ID provider.Object
}

// Read takes the API's objects, and those of implementations' own kinds. It passes over one that does not fit its type.
func Read(custom []*unstructured.Unstructured, core Core) *Objects {
	o := &Objects{Core: core, custom: map[string][]*unstructured.Unstructured{}, parents: map[provider.Object]metav1.Object{}}
	o.targets = map[*unstructured.Unstructured][]Target{}
	for _, u := range slices.SortedStableFunc(slices.Values(custom), olderFirst) {
		if o.custom[u.GetKind()] = append(o.custom[u.GetKind()], u); !Is(u) {
			o.targets[u] = TargetsOf(u)
			continue
		}
		u = u.DeepCopy()
		crd.Default(u)
		switch u.GetKind() {
		case ClassKind:
			o.Classes = appendAs(o.Classes, u)
		case GatewayKind:
			o.Gateways = appendAs(o.Gateways, u)
		case SetKind:
			o.Sets = appendAs(o.Sets, u)
		case GrantKind:
			o.Grants = appendAs(o.Grants, u)
		case TLSPolicyKind:
			o.TLSPolicies = appendAs(o.TLSPolicies, u)
		default:
			if r, ok := readRoute(u); ok {
				o.Routes = append(o.Routes, r)
			}
		}
	}
	for _, g := range o.Gateways {
		o.parents[provider.ObjectOf("gateway", g)] = g
	}
	for _, set := range o.Sets {
		o.parents[provider.ObjectOf("listenerset", set)] = set
	}
	return o
}

func olderFirst(a, b *unstructured.Unstructured) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		strings.Compare(a.GetNamespace()+"/"+a.GetName(), b.GetNamespace()+"/"+b.GetName()))
}

func appendAs[T any](list []*T, u *unstructured.Unstructured) []*T {
	typed := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		return list
	}
	return append(list, typed)
}

// readRoute changes its object.
func readRoute(u *unstructured.Unstructured) (*RouteObject, bool) {
	var calls []*v1.GRPCRoute
	if u.GetKind() == GRPCRoute {
		calls = appendAs(calls, u)
		rules, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "rules")
		list, _ := rules.([]any)
		for _, rule := range list {
			content, _ := rule.(map[string]any)
			maps.DeleteFunc(content, func(key string, _ any) bool { return key == "matches" })
		}
	}
	read := appendAs([]*v1.HTTPRoute(nil), u)
	if len(read) == 0 || !slices.Contains(RouteKinds(), u.GetKind()) {
		return nil, false
	}
	r := &RouteObject{*read[0], provider.ObjectOf(strings.ToLower(u.GetKind()), u)}
	for i := range r.Spec.Rules {
		rule := &r.Spec.Rules[i]
		for j := 0; len(calls) > 0 && j < len(calls[0].Spec.Rules[i].Matches); j++ {
			rule.Matches = append(rule.Matches, asHTTP(calls[0].Spec.Rules[i].Matches[j]))
		}
		if len(rule.Matches) == 0 && r.IsHTTP() {
			rule.Matches = []v1.HTTPRouteMatch{asHTTP(v1.GRPCRouteMatch{})}
		}
	}
	return r, true
}

// asHTTP goes by the path of a call, "/service/method".
func asHTTP(m v1.GRPCRouteMatch) (match v1.HTTPRouteMatch) {
	for _, h := range m.Headers {
		match.Headers = append(match.Headers, v1.HTTPHeaderMatch{
			Type: (*v1.HeaderMatchType)(h.Type), Name: v1.HTTPHeaderName(h.Name), Value: h.Value,
		})
	}
	call := ptr.Deref(m.Method, v1.GRPCMethodMatch{})
	service, method := ptr.Deref(call.Service, ""), ptr.Deref(call.Method, "")
	is, path := v1.PathMatchExact, "/"+service+"/"+method
	switch {
	case ptr.Deref(call.Type, "") == v1.GRPCMethodMatchRegularExpression, service == "" && method != "":
		is, path = v1.PathMatchRegularExpression, "/(?:"+cmp.Or(service, "[^/]+")+")/(?:"+cmp.Or(method, "[^/]+")+")"
	case method == "":
		is, path = v1.PathMatchPathPrefix, "/"+service
	}
	match.Path = &v1.HTTPPathMatch{Type: &is, Value: &path}
	return match
}

// IsHTTP is true of an HTTPRoute and a GRPCRoute.
func (r *RouteObject) IsHTTP() bool { return r.Kind == HTTPRoute || r.Kind == GRPCRoute }

// ParentID names what a reference from a namespace leads to. It reports false unless that is a Gateway or a ListenerSet.
func ParentID(ref v1.ParentReference, from string) (provider.Object, bool) {
	kind := ptr.Deref(ref.Kind, GatewayKind)
	id := provider.Object{
		Kind: strings.ToLower(string(kind)), Namespace: string(ptr.Deref(ref.Namespace, v1.Namespace(from))), Name: string(ref.Name),
	}
	return id, ptr.Deref(ref.Group, v1.GroupName) == v1.GroupName && (kind == GatewayKind || kind == SetKind)
}

// Has reports whether there is such a Gateway or ListenerSet.
func (o *Objects) Has(parent provider.Object) bool { return o.parents[parent] != nil }

// GatewayOf returns the one of that name, or the one that a ListenerSet of that name is for, or nil.
func (o *Objects) GatewayOf(parent provider.Object) *v1.Gateway {
	if set, ok := o.parents[parent].(*v1.ListenerSet); ok {
		parent = SetParent(set)
	}
	g, _ := o.parents[parent].(*v1.Gateway)
	return g
}

// SetParent names the Gateway that a ListenerSet is for.
func SetParent(set *v1.ListenerSet) provider.Object {
	ref := set.Spec.ParentRef
	return provider.Object{Kind: "gateway", Namespace: string(ptr.Deref(ref.Namespace, v1.Namespace(set.Namespace))), Name: string(ref.Name)}
}

// Class returns nil if there is none of that name.
func (o *Objects) Class(name v1.ObjectName) *v1.GatewayClass {
	if i := slices.IndexFunc(o.Classes, func(c *v1.GatewayClass) bool { return c.Name == string(name) }); i >= 0 {
		return o.Classes[i]
	}
	return nil
}

// Custom returns the objects of a kind as they were given, the oldest first.
func (o *Objects) Custom(group, kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(o.custom[kind]), func(u *unstructured.Unstructured) bool {
		return u.GroupVersionKind().Group != group
	})
}

// Find returns one of those, or nil.
func (o *Objects) Find(group, kind, namespace, name string) *unstructured.Unstructured {
	for _, u := range o.custom[kind] {
		if u.GetName() == name && u.GetNamespace() == namespace && u.GroupVersionKind().Group == group {
			return u
		}
	}
	return nil
}

// SpecOf reads the spec of an object of an implementation's own kind. Of several, each is laid over those before it.
// What does not fit is left zero, and nil is passed over.
func SpecOf[T any](objects ...*unstructured.Unstructured) (spec T) {
	for _, u := range objects {
		if u != nil {
			data, _ := json.Marshal(u.Object["spec"])
			_ = json.Unmarshal(data, &spec)
		}
	}
	return spec
}

// labelsOf gives a Namespace the label that an API server does.
func (o *Objects) labelsOf(namespace string) labels.Set {
	own := labels.Set{corev1.LabelMetadataName: namespace}
	if n := o.Namespace(namespace); n != nil {
		return labels.Merge(n.Labels, own)
	}
	return own
}

// admits reports whether objects in one namespace may attach to something in another.
func (o *Objects) admits(from *v1.FromNamespaces, selector *metav1.LabelSelector, own, other string) bool {
	switch ptr.Deref(from, v1.NamespacesFromSame) {
	case v1.NamespacesFromAll:
		return true
	case v1.NamespacesFromSame:
		return own == other
	case v1.NamespacesFromSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && parsed.Matches(o.labelsOf(other))
	}
	return false
}

// Index reads a list of objects, typed where their kinds are built in.
func Index(objects []runtime.Object) *Objects {
	core := listed{}
	var custom []*unstructured.Unstructured
	for _, o := range objects {
		if u, ok := o.(*unstructured.Unstructured); ok {
			custom = append(custom, u)
		} else if typed, ok := o.(metav1.Object); ok {
			core[listedKey{reflect.TypeOf(o), typed.GetNamespace(), typed.GetName()}] = o
		}
	}
	return Read(custom, core)
}

type (
	listed    map[listedKey]runtime.Object
	listedKey struct {
		is              reflect.Type
		namespace, name string
	}
)

func find[T runtime.Object](l listed, namespace, name string) T {
	found, _ := l[listedKey{reflect.TypeFor[T](), namespace, name}].(T)
	return found
}

func (l listed) Service(namespace, name string) *corev1.Service {
	return find[*corev1.Service](l, namespace, name)
}
func (l listed) Secret(namespace, name string) *corev1.Secret {
	return find[*corev1.Secret](l, namespace, name)
}
func (l listed) Namespace(name string) *corev1.Namespace { return find[*corev1.Namespace](l, "", name) }
func (l listed) ConfigMap(namespace, name string) *corev1.ConfigMap {
	return find[*corev1.ConfigMap](l, namespace, name)
}
