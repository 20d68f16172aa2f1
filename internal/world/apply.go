package world

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/provider"
)

// A Rejection is the API server's refusal of an object.
type Rejection struct {
	Object manifest.Object
	Err    error
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("%s:%d: %v", r.Object.File, r.Object.Line, r.Err)
}

func (r *Rejection) Unwrap() error { return r.Err }

// Apply applies objects in order, as kubectl does, and stops at the first [Rejection].
func (w *World) Apply(objects ...manifest.Object) error {
	for _, o := range objects {
		result, err := w.Kubectl.Apply(w.ctx, o.Unstructured)
		if err != nil {
			return &Rejection{o, err}
		}
		w.sources[provider.ObjectOf(strings.ToLower(o.GetKind()), result.Object)] = o
		w.Quiesce()
	}
	return nil
}

// Create applies typed objects that come from no file.
func (w *World) Create(objects ...runtime.Object) error {
	for _, o := range objects {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
		if err != nil {
			return err
		}
		u := &unstructured.Unstructured{Object: content}
		if kinds, _, err := scheme.Scheme.ObjectKinds(o); err == nil {
			u.SetGroupVersionKind(kinds[0])
		}
		if _, err := w.Kubectl.Apply(w.ctx, u); err != nil {
			return err
		}
		w.Quiesce()
	}
	return nil
}

// Delete deletes an object. A node's machine goes with it, as when a group scales in.
func (w *World) Delete(kind, name string) error {
	u, err := w.Kubectl.Get(w.ctx, kind, name)
	if err != nil {
		return err
	}
	if _, err := w.Kubectl.Delete(w.ctx, kind, name); err != nil {
		return err
	}
	delete(w.sources, provider.ObjectOf(strings.ToLower(u.GetKind()), u))
	if u.GetKind() == "Node" {
		w.Cloud.RemoveMachine(u.GetName())
	}
	return nil
}

// Source returns the manifest that an object was last applied from.
func (w *World) Source(o provider.Object) (manifest.Object, bool) {
	source, ok := w.sources[o]
	return source, ok
}

// Applied returns the present state of everything that manifests made, typed where its kind is known.
func (w *World) Applied() []runtime.Object {
	var objects []runtime.Object
	for _, o := range sortedKeys(w.sources) {
		source := w.sources[o]
		if live, err := w.Kubectl.Get(w.ctx, o.Kind, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")); err == nil {
			source.Unstructured = live
		}
		if typed, err := source.Typed(); err == nil && typed != nil {
			objects = append(objects, typed)
		} else {
			objects = append(objects, source.Unstructured)
		}
	}
	return objects
}
