package world

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/provider"
)

// A sourceKey has the API group of a custom kind, since Calico has a NetworkPolicy and Knative a Service.
type sourceKey struct {
	id    provider.Object
	group string
}

// A source is the manifest that an object was last applied from.
type source struct {
	manifest.Object
	id provider.Object
}

func keyOf(u *unstructured.Unstructured) sourceKey {
	key := sourceKey{id: provider.ObjectOf(strings.ToLower(u.GetKind()), u)}
	if kind := kinds.Of(u.GroupVersionKind()); kind.Type == nil {
		key.group = kind.Group
	}
	return key
}

func (w *World) sortedSources() (all []source) {
	order := func(a, b sourceKey) int { return cmp.Or(compareObjects(a.id, b.id), cmp.Compare(a.group, b.group)) }
	for _, key := range slices.SortedFunc(maps.Keys(w.sources), order) {
		all = append(all, w.sources[key])
	}
	return all
}

// Source returns the manifest that an object was last applied from. Of several with one name, it is the built-in kind's.
func (w *World) Source(o provider.Object) (manifest.Object, bool) {
	found, ok := w.sources[sourceKey{id: o}]
	for _, kind := range w.Kubectl.Custom {
		if !ok {
			found, ok = w.sources[sourceKey{o, kind.Group}]
		}
	}
	return found.Object, ok
}

// Sources returns the manifests that the objects were last applied from, each with its namespace.
func (w *World) Sources() (all []manifest.Object) {
	for _, s := range w.sortedSources() {
		if s.GetNamespace() != s.id.Namespace {
			s.Unstructured = s.DeepCopy()
			s.SetNamespace(s.id.Namespace)
		}
		all = append(all, s.Object)
	}
	return all
}

// Applied returns the present state of everything that manifests made, typed where its kind is known. It must not be changed.
func (w *World) Applied() []runtime.Object {
	var objects []runtime.Object
	for _, s := range w.sortedSources() {
		if s.id.Kind == "pod" {
			// A snapshot has thousands, and the fleet has each in its type.
			if pod, err := w.Fleet.Pod(s.id.Namespace + "/" + s.id.Name); err == nil && pod.Object.Name == s.id.Name {
				objects = append(objects, pod.Object)
				continue
			}
		}
		resource := w.Dynamic.Resource(kinds.Of(s.GroupVersionKind()).GroupVersionResource())
		if live, err := resource.Namespace(s.id.Namespace).Get(w.ctx, s.id.Name, metav1.GetOptions{}); err == nil {
			s.Unstructured = live
		}
		if typed, err := s.Typed(); err == nil && typed != nil {
			objects = append(objects, typed)
		} else {
			objects = append(objects, s.Unstructured)
		}
	}
	return objects
}

// ID names a manifest's object as findings do.
func ID(o manifest.Object) provider.Object { return provider.ObjectOf(strings.ToLower(o.GetKind()), o) }
