package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// Find locates an object. The kind is as one would type it to kubectl. The name
// is "namespace/name", or bare for the only object so called in any namespace.
// If there is none, apierrors.IsNotFound holds for the error.
func (c Client) Find(ctx context.Context, kind, name string) (Ref, error) {
	ref, _, err := c.find(ctx, kind, name)
	return ref, err
}

// find tries each kind of that name, since several APIs have a Gateway. "route" is any of the Gateway API's too.
func (c Client) find(ctx context.Context, kindName, name string) (ref Ref, found *unstructured.Unstructured, err error) {
	var candidates []kinds.Kind
	for _, k := range c.Custom {
		if k.Current().AnswersTo(kindName) || kindName == "route" && k.Type != nil && strings.HasSuffix(k.Kind, "Route") {
			candidates = append(candidates, k.Current())
		}
	}
	if len(candidates) < 2 || slices.ContainsFunc(kinds.Known(nil), func(k kinds.Kind) bool { return k.AnswersTo(kindName) }) {
		kind, err := c.kindNamed(ctx, kindName)
		if err != nil {
			return Ref{}, nil, err
		}
		candidates = []kinds.Kind{kind}
	}
	var first error
	for _, kind := range candidates {
		if ref, found, err = c.findIn(ctx, kind, name); !apierrors.IsNotFound(err) {
			return ref, found, err
		}
		first = cmp.Or(first, err)
	}
	return Ref{}, nil, first
}

func (c Client) findIn(ctx context.Context, kind kinds.Kind, name string) (Ref, *unstructured.Unstructured, error) {
	ref := Ref{Kind: kind, Name: name}
	if namespace, bare, qualified := strings.Cut(name, "/"); qualified && kind.Namespaced {
		ref.Namespace, ref.Name = namespace, bare
	}
	list, err := c.resource(ref).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", ref.Name).String()})
	switch {
	case err != nil:
		return Ref{}, nil, err
	case len(list.Items) == 0:
		return Ref{}, nil, c.notFound(ctx, ref)
	case len(list.Items) > 1:
		var names []string
		for _, item := range list.Items {
			names = append(names, item.GetNamespace()+"/"+name)
		}
		return Ref{}, nil, fmt.Errorf("more than one %s is called %q: write %s", strings.ToLower(kind.Kind), name, alternatives(names))
	}
	ref.Namespace = list.Items[0].GetNamespace()
	return ref, &list.Items[0], nil
}

func (c Client) notFound(ctx context.Context, ref Ref) error {
	const mostNames = 5
	all, err := c.resource(Ref{Kind: ref.Kind}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var names, elsewhere []string
	for _, item := range all.Items {
		names = append(names, item.GetName())
		if item.GetName() == ref.Name {
			elsewhere = append(elsewhere, item.GetNamespace()+"/"+ref.Name)
		}
	}
	text := fmt.Sprintf("there is no %s %q", strings.ToLower(ref.Kind.Kind), ref.qualifiedName())
	switch near := suggest.Near(ref.Name, names, 3); {
	case len(elsewhere) > 0:
		text += "; did you mean " + alternatives(elsewhere) + "?"
	case len(near) > 0:
		text += "; did you mean " + alternatives(near) + "?"
	case len(names) == 0:
		text += "; the cluster has no " + ref.Kind.Resource
	case len(names) <= mostNames:
		text += "; the cluster has " + strings.Join(names, ", ")
	default:
		text += fmt.Sprintf("; the cluster has %s and %d more", strings.Join(names[:mostNames], ", "), len(names)-mostNames)
	}
	return worded{text, apierrors.NewNotFound(ref.Kind.GroupVersionResource().GroupResource(), ref.Name)}
}

func alternatives(names []string) string { return `"` + strings.Join(names, `" or "`) + `"` }

// kindNamed looks among the known kinds, then among those that CRDs define.
func (c Client) kindNamed(ctx context.Context, name string) (kinds.Kind, error) {
	answers := func(k kinds.Kind) bool { return k.AnswersTo(name) }
	all := kinds.Known(c.Custom)
	if !slices.ContainsFunc(all, answers) {
		definitions, err := c.resource(Ref{Kind: kinds.Definition()}).List(ctx, metav1.ListOptions{})
		if err != nil {
			return kinds.Kind{}, err
		}
		for _, definition := range definitions.Items {
			all = append(all, definedBy(definition))
		}
	}
	if i := slices.IndexFunc(all, answers); i >= 0 {
		return all[i], nil
	}
	var names []string
	for _, k := range all {
		names = append(names, strings.ToLower(k.Kind))
	}
	if near, ok := suggest.Nearest(name, names); ok {
		return kinds.Kind{}, fmt.Errorf("unknown kind %q; did you mean %q?", name, near)
	}
	return kinds.Kind{}, fmt.Errorf("unknown kind %q: write one such as service, ingress, deployment, pod, "+
		"node or secret, or apply its CustomResourceDefinition first", name)
}

// definedBy reads a CustomResourceDefinition.
func definedBy(definition unstructured.Unstructured) (k kinds.Kind) {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(definition.Object, path...)
		return value
	}
	k.Group, k.Kind, k.Resource = text("spec", "group"), text("spec", "names", "kind"), text("spec", "names", "plural")
	k.Namespaced = text("spec", "scope") != "Cluster"
	value, _, _ := unstructured.NestedFieldNoCopy(definition.Object, "spec", "versions")
	versions, _ := value.([]any)
	for _, item := range versions {
		if version, _ := item.(map[string]any); k.Version == "" || version["storage"] == true {
			k.Version, _ = version["name"].(string)
		}
	}
	return k
}

// kindOf says where an object is served. A custom kind follows the conventions
// unless a definition says otherwise.
func (c Client) kindOf(ctx context.Context, obj *unstructured.Unstructured) kinds.Kind {
	kind := kinds.Of(obj.GroupVersionKind())
	if kind.Type != nil || kind == kinds.Definition() {
		return kind
	}
	definitions := c.resource(Ref{Kind: kinds.Definition()})
	var candidates []unstructured.Unstructured
	if definition, err := definitions.Get(ctx, kind.Resource+"."+kind.Group, metav1.GetOptions{}); err == nil {
		candidates = append(candidates, *definition)
	} else if all, err := definitions.List(ctx, metav1.ListOptions{}); err == nil {
		candidates = all.Items
	}
	for _, definition := range candidates {
		if defined := definedBy(definition); defined.GroupKind() == kind.GroupKind() && defined.Resource != "" {
			kind.Resource, kind.Namespaced = defined.Resource, defined.Namespaced
		}
	}
	return kind
}
