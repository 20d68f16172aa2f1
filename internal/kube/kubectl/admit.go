package kubectl

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

func (c Client) reviews(kind kinds.Kind) bool {
	return c.Review != nil && (kind.Type == nil || kind.Kind == "Ingress")
}

// admit runs the hooks. Their changes stay out of the last-applied record, as a
// webhook's do, so a later apply keeps them. Old is nil for a new object.
func (c Client) admit(ctx context.Context, kind kinds.Kind, obj *unstructured.Unstructured, old metav1.Object) error {
	hook := func(o metav1.Object) error { return c.Review(ctx, o, old) }
	switch {
	case c.reviews(kind) && kind.Type == nil:
		return hook(obj)
	case c.reviews(kind):
	case c.Admit != nil && kind.Type != nil && kind.Group == "" && (kind.Kind == "Service" || kind.Kind == "Pod"):
		hook = func(o metav1.Object) error { return c.Admit(ctx, o) }
	default:
		return nil
	}
	typed := kind.New()
	strict := c.validation() == metav1.FieldValidationStrict
	if runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, typed, strict) != nil {
		return nil // the server refuses it before any webhook, and says why
	}
	err := hook(typed)
	if err == nil {
		obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return err
}

// reviewPatch shows the hook what a patch would make of an object.
func (c Client) reviewPatch(
	ctx context.Context, kind kinds.Kind, live *unstructured.Unstructured, patchType types.PatchType, patch []byte,
) error {
	if !c.reviews(kind) {
		return nil
	}
	if after, err := patched(kind, live, patchType, patch); err == nil {
		return c.admit(ctx, kind, after, live)
	}
	return nil // the server says what is wrong with the patch
}
