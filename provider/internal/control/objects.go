// Package control is the plumbing that every cloud's controllers share: the work loop, events and patches.
package control

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// A Patcher is a typed client for one kind in one namespace.
type Patcher[T any] interface {
	Patch(ctx context.Context, name string, pt types.PatchType, data []byte, opts metav1.PatchOptions, subresources ...string) (T, error)
}

// Patch merges fields into a top-level section of o. An object that has gone needs no patch.
func Patch[T any](ctx context.Context, client Patcher[T], o metav1.Object, section string, fields map[string]any) error {
	data, err := json.Marshal(map[string]any{section: fields})
	if err != nil {
		return err
	}
	var subresources []string
	if section == "status" {
		subresources = []string{section}
	}
	_, err = client.Patch(ctx, o.GetName(), types.StrategicMergePatchType, data, metav1.PatchOptions{}, subresources...)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// AddFinalizer puts a finalizer on o.
func AddFinalizer[T any](ctx context.Context, client Patcher[T], o metav1.Object, finalizer string) error {
	if slices.Contains(o.GetFinalizers(), finalizer) {
		return nil
	}
	return Patch(ctx, client, o, "metadata", map[string]any{"finalizers": []string{finalizer}})
}

// RemoveFinalizer takes a finalizer off o, even if this copy of o is too old to show it.
func RemoveFinalizer[T any](ctx context.Context, client Patcher[T], o metav1.Object, finalizer string) error {
	return Patch(ctx, client, o, "metadata", map[string]any{"$deleteFromPrimitiveList/finalizers": []string{finalizer}})
}

// Annotate sets annotations of o, and removes those given as empty.
func Annotate[T any](ctx context.Context, client Patcher[T], o metav1.Object, values map[string]string) error {
	changes := map[string]*string{}
	for key, value := range values {
		switch {
		case o.GetAnnotations()[key] == value:
		case value == "":
			changes[key] = nil
		default:
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return Patch(ctx, client, o, "metadata", map[string]any{"annotations": changes})
}

// OnChange calls f when an object is added, changed or deleted. Before is nil
// for an addition and after for a deletion.
func OnChange[T any](informer cache.SharedInformer, f func(before, after *T)) error {
	cast := func(o any) *T {
		if missed, ok := o.(cache.DeletedFinalStateUnknown); ok {
			o = missed.Obj
		}
		typed, _ := o.(*T)
		return typed
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(o any) { f(nil, cast(o)) },
		UpdateFunc: func(before, after any) {
			// An informer's own resync hands over the same object twice.
			if before != after {
				f(cast(before), cast(after))
			}
		},
		DeleteFunc: func(o any) {
			if gone := cast(o); gone != nil {
				f(gone, nil)
			}
		},
	})
	return err
}

// Latest returns the last known state of an object that [OnChange] reports.
func Latest[T any](before, after *T) *T {
	if after == nil {
		return before
	}
	return after
}
