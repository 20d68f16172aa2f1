package gateways

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// References makes up what an implementation's Gateways and routes refer to, and what is probably in other files.
type References struct {
	*gateway.Resolution
	// Custom are the kinds that can be made up.
	Custom []kinds.Custom
	// Described reports whether the files hold anything in a namespace.
	Described func(namespace string) bool

	supplied []proxies.Supplied
}

// Supply returns parameters, filters, CA certificates and grants.
func (r *References) Supply() []proxies.Supplied {
	for _, g := range r.Served {
		by := r.Find(v1.GroupName, gateway.GatewayKind, g.Namespace, g.Name)
		if ref := g.Class.Spec.ParametersRef; ref != nil {
			r.object(by, ref.Group, ref.Kind, string(ptr.Deref(ref.Namespace, "")), ref.Name)
		}
		if ref := g.Infrastructure().ParametersRef; ref != nil {
			r.object(by, ref.Group, ref.Kind, g.Namespace, ref.Name)
		}
		for _, l := range g.Listeners {
			refs := l.CertificateRefs
			if l.Clients != nil {
				refs = slices.Concat(refs, l.Clients.Refs)
				r.roots(by, l.Clients.Refs)
			}
			for _, ref := range refs {
				r.grant(by, ref, !r.Described(ref.Namespace))
			}
		}
	}
	for _, route := range r.Taken {
		by := r.Find(v1.GroupName, route.Kind, route.Namespace, route.Name)
		for _, b := range route.References() {
			// A grant lives with its target.
			if r.grant(by, b.Reference, b.Group == "" && r.Service(b.Namespace, b.Name) == nil); b.TLS != nil {
				r.roots(by, b.TLS.Refs)
			}
		}
		for _, rule := range route.Rules {
			for _, f := range rule.Filters {
				if ref := f.ExtensionRef; ref != nil && ref.Group != "" {
					r.object(by, ref.Group, ref.Kind, route.Namespace, string(ref.Name))
				}
			}
		}
	}
	return r.supplied
}

func (r *References) add(by metav1.Object, made *unstructured.Unstructured, what string) {
	if len(validation.IsDNS1123Subdomain(made.GetName())) == 0 && made.GetNamespace() != "" &&
		!slices.ContainsFunc(r.supplied, func(s proxies.Supplied) bool {
			return s.GetKind() == made.GetKind() && s.GetNamespace() == made.GetNamespace() && s.GetName() == made.GetName()
		}) {
		r.supplied = append(r.supplied, proxies.Supplied{Unstructured: made, For: by, What: what})
	}
}

func builtIn(kind, namespace, name, field string, data map[string]string) *unstructured.Unstructured {
	made := proxies.StandIn(schema.GroupVersionKind{Version: "v1", Kind: kind}, namespace, name, struct{}{})
	delete(made.Object, "spec")
	_ = unstructured.SetNestedStringMap(made.Object, data, field) // the top level is always a map
	return made
}

func (r *References) object(by metav1.Object, group v1.Group, kind v1.Kind, namespace, name string) {
	what := fmt.Sprintf("%s %s/%s exists. It is taken to set nothing.", kind, namespace, name)
	custom, declared := kinds.Find(r.Custom, schema.GroupKind{Group: string(group), Kind: string(kind)})
	if declared && r.Find(string(group), string(kind), namespace, name) == nil {
		r.add(by, proxies.StandIn(custom.Current().GroupVersionKind, namespace, name, struct{}{}), what)
	} else if group == "" && kind == "ConfigMap" && r.ConfigMap(namespace, name) == nil {
		r.add(by, builtIn("ConfigMap", namespace, name, "data", nil), what)
	}
}

func (r *References) roots(by metav1.Object, refs []gateway.Reference) {
	for _, ref := range refs {
		what, hidden := fmt.Sprintf("%s holds the right CA certificate.", ref), map[string]string{gateway.RootsKey: gateway.HiddenRoots}
		if ref.Kind == "ConfigMap" && r.ConfigMap(ref.Namespace, ref.Name) == nil {
			r.add(by, builtIn(ref.Kind, ref.Namespace, ref.Name, "data", hidden), what)
		} else if ref.Kind == "Secret" && r.Secret(ref.Namespace, ref.Name) == nil {
			r.add(by, builtIn(ref.Kind, ref.Namespace, ref.Name, "stringData", hidden), what)
		}
	}
}

// grant makes none where the files hold some for that namespace: those are then all that there are.
func (r *References) grant(by metav1.Object, ref gateway.Reference, elsewhere bool) {
	if r.Permits(ref) || !elsewhere ||
		slices.ContainsFunc(r.Grants, func(g *v1.ReferenceGrant) bool { return g.Namespace == ref.Namespace && !gateway.IsMade(g) }) {
		return
	}
	name := strings.ToLower(fmt.Sprintf("%.100s-for-%s-in-%s", ref.Name, ref.FromKind, ref.From))
	r.add(by, proxies.StandIn(kindOf(gateway.GrantKind), ref.Namespace, name, ref.Grant()),
		fmt.Sprintf("A ReferenceGrant in namespace %q lets it use %s.", ref.Namespace, ref))
}
