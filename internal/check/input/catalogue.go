package input

import (
	"maps"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A catalogue answers what one object's fate depends on in the others.
type catalogue struct {
	objects map[provider.Object]manifest.Object
	// mentioned holds the names in the annotations of Services and Ingresses, and Ingresses' Secrets.
	mentioned map[string]bool
	// configured holds those in the flags of proxies, and in the objects of their kinds.
	configured map[string]bool
	// scalers maps a workload to what sets its replicas.
	scalers map[provider.Object]manifest.Object
	// hasRoutes is for those of the Gateway API.
	hasPods, hasRoutes bool
	custom             []kinds.Custom
}

func newCatalogue(all []manifest.Object, custom []kinds.Custom) *catalogue {
	c := &catalogue{
		configured: map[string]bool{},
		custom:     custom, objects: map[provider.Object]manifest.Object{}, mentioned: map[string]bool{},
		scalers: map[provider.Object]manifest.Object{},
	}
	for _, o := range all {
		c.objects[world.ID(o)] = o
		c.noteProxyMentions(o)
		c.hasPods, c.hasRoutes = c.hasPods || is(o, "Pod"), c.hasRoutes || gateway.Is(o.Unstructured, gateway.RouteKinds()...)
		if is(o, "Service") || is(o, "Ingress") {
			c.noteMentions(o)
		}
		if is(o, "IngressClass") {
			c.mentioned[text(o, "spec", "parameters", "name")] = true
		}
		for _, field := range []string{"scaleTargetRef", "workloadRef"} {
			if name := text(o, "spec", field, "name"); name != "" {
				kind := strings.ToLower(text(o, "spec", field, "kind"))
				if kind == "" {
					kind = "deployment"
				}
				c.scalers[provider.Object{Kind: kind, Namespace: o.GetNamespace(), Name: name}] = o
			}
		}
	}
	return c
}

func (c *catalogue) noteMentions(o manifest.Object) {
	outsideNames := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' }
	for key, value := range o.GetAnnotations() {
		if !strings.HasPrefix(key, "kubectl.kubernetes.io/") && !strings.HasPrefix(key, "meta.helm.sh/") {
			for name := range strings.FieldsFuncSeq(value, outsideNames) {
				c.mentioned[name] = true
			}
		}
	}
	for _, entry := range as[networkingv1.Ingress](o).Spec.TLS {
		c.mentioned[entry.SecretName] = true
	}
}

// bearsOnTraffic is for objects that make no pods.
func (c *catalogue) bearsOnTraffic(o manifest.Object) bool {
	if isCustom(o) {
		kind, declared := kinds.Find(c.custom, o.GroupVersionKind().GroupKind())
		_, isDoor := frontdoor.Named(o.Unstructured, c.custom)
		return isDoor || kind.API == gateway.API && kind.Role == kinds.Setting || c.hasRoutes && len(gateway.TargetsOf(o.Unstructured)) > 0 ||
			declared && (kind.Role == kinds.Policy || kind.Role == kinds.Setting && (isProxysKind(o) || c.mayMention(o.GetName())))
	}
	switch o.GetKind() {
	case "Namespace", "Service", "Ingress", "IngressClass", "PodDisruptionBudget", "NetworkPolicy":
		return true
	case "Secret":
		return c.mentioned[o.GetName()] || c.configured[o.GetName()]
	case "ConfigMap":
		return c.configuresProxy(o.GetName())
	}
	return false
}

// mayMention also holds for a name that an annotation nearly has, so that the diagnosis can tell a typo from something in other files.
func (c *catalogue) mayMention(name string) bool {
	if c.mentioned[name] {
		return true
	}
	_, near := suggest.Nearest(name, slices.Collect(maps.Keys(c.mentioned)))
	return near
}

// hasOwner reports whether the files also hold what controls o, directly or through a ReplicaSet that they lack.
func (c *catalogue) hasOwner(o manifest.Object) bool {
	for _, ref := range o.GetOwnerReferences() {
		owner := provider.Object{Kind: strings.ToLower(ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name}
		if found, ok := c.objects[owner]; ok && makesPods(found) {
			return true
		}
		owner.Kind, owner.Name = "deployment", strings.TrimSuffix(ref.Name, "-"+o.GetLabels()["pod-template-hash"])
		if _, ok := c.objects[owner]; ok && ref.Kind == "ReplicaSet" {
			return true
		}
	}
	return false
}

// listsEndpoints reports whether o gives a Service its endpoints by hand.
func listsEndpoints(o, service manifest.Object) bool {
	return o.GetNamespace() == service.GetNamespace() &&
		(o.GetKind() == "Endpoints" && o.GetName() == service.GetName() ||
			o.GetKind() == "EndpointSlice" && o.GetLabels()[discoveryv1.LabelServiceName] == service.GetName())
}

func text(o manifest.Object, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

func number(o manifest.Object, path ...string) (int64, bool) {
	value, found, err := unstructured.NestedInt64(o.Object, path...)
	return value, found && err == nil
}

func has(o manifest.Object, path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value != nil
}
