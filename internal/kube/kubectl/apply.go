package kubectl

import (
	"cmp"
	"context"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/apiserver/warning"
)

const lastApplied = corev1.LastAppliedConfigAnnotation

// Apply is client-side kubectl apply, quirks included: a Service's ports merge
// by number alone, so that adding UDP 53 beside TCP 53 does nothing. It does
// not change the object that it is given.
func (c Client) Apply(ctx context.Context, given *unstructured.Unstructured) (Result, error) {
	result := Result{Ref: Ref{Kind: c.kindOf(ctx, given), Name: given.GetName()}}
	if result.Ref.Kind.Namespaced {
		result.Ref.Namespace = cmp.Or(given.GetNamespace(), c.Namespace, metav1.NamespaceDefault)
	}
	if given.GetName() == "" && given.GetGenerateName() != "" {
		return result, fmt.Errorf("from %s: cannot use generate name with apply", given.GetGenerateName())
	}
	ctx = warning.Collect(ctx, &result.Warnings)
	obj := given.DeepCopy()
	obj.SetNamespace(result.Ref.Namespace)
	if err := recordConfiguration(ctx, obj); err != nil {
		return result, err
	}
	var err error
	for range 5 { // as many tries as kubectl makes
		if result.Object, result.Outcome, err = c.applyOnce(ctx, result.Ref, obj); !apierrors.IsConflict(err) {
			break
		}
	}
	if err != nil {
		result.Object, result.Outcome = nil, ""
	}
	return result, reword(err)
}

// recordConfiguration notes in the object what was applied, so that the next
// apply can tell a field that was taken out from one that the server added.
func recordConfiguration(ctx context.Context, obj *unstructured.Unstructured) error {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	delete(annotations, lastApplied)
	obj.SetAnnotations(annotations)
	configuration, err := obj.MarshalJSON()
	if err != nil {
		return err
	}
	annotations[lastApplied] = string(configuration)
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		// Helm and server-side apply install such objects, so refusing would mislead.
		warning.Add(ctx, fmt.Sprintf("%s %q is too large for client-side kubectl apply: use --server-side on a real cluster",
			obj.GetKind(), obj.GetName()))
		return nil
	}
	obj.SetAnnotations(annotations)
	return nil
}

func (c Client) applyOnce(ctx context.Context, ref Ref, obj *unstructured.Unstructured) (*unstructured.Unstructured, Outcome, error) {
	current, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		created, err := c.create(ctx, ref, obj)
		return created, Created, err
	}
	if err != nil {
		return nil, "", err
	}
	if current.GetDeletionTimestamp() != nil {
		warning.Add(ctx, fmt.Sprintf("Detected changes to resource %s which is currently being deleted.", ref.Name))
	}
	if current.GetAnnotations()[lastApplied] == "" && obj.GetAnnotations()[lastApplied] != "" {
		warning.Add(ctx, fmt.Sprintf("resource %s/%s is missing the %s annotation which is required by kubectl apply. "+
			"kubectl apply should only be used on resources created declaratively by either kubectl create --save-config or kubectl apply. "+
			"The missing annotation will be patched automatically.", ref.Kind.Resource, ref.Name, lastApplied))
	}
	patchType, patch, err := threeWayPatch(ref.Kind, obj, current)
	if err != nil {
		return nil, "", fmt.Errorf("error when creating patch for %s: %w", ref, err)
	}
	if string(patch) == "{}" {
		return current, Unchanged, nil
	}
	if err := c.reviewPatch(ctx, ref.Kind, current, patchType, patch); err != nil {
		return nil, "", err
	}
	changed, err := c.resource(ref).Patch(ctx, ref.Name, patchType, patch, metav1.PatchOptions{FieldValidation: c.validation()})
	return changed, Configured, err
}

func threeWayPatch(kind kinds.Kind, obj, current *unstructured.Unstructured) (types.PatchType, []byte, error) {
	original := []byte(current.GetAnnotations()[lastApplied])
	modified, err := obj.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	live, err := current.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	if kind.Type == nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, live)
		return types.MergePatchType, patch, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, live, strategicpatch.PatchMetaFromStruct{T: kind.Type}, true)
	return types.StrategicMergePatchType, patch, err
}

func (c Client) create(ctx context.Context, ref Ref, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj.SetResourceVersion("")
	if err := c.admit(ctx, ref.Kind, obj, nil); err != nil {
		return nil, err
	}
	return c.resource(ref).Create(ctx, obj, metav1.CreateOptions{FieldValidation: c.validation()})
}

// Merge returns what applying an object would make of a live one, without a server.
func Merge(given, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := kinds.Of(given.GroupVersionKind())
	patchType, patch, err := threeWayPatch(kind, given, live)
	if err != nil {
		return nil, err
	}
	return patched(kind, live, patchType, patch)
}

func patched(
	kind kinds.Kind, live *unstructured.Unstructured, patchType types.PatchType, patch []byte,
) (*unstructured.Unstructured, error) {
	content, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if patchType == types.MergePatchType {
		content, err = jsonpatch.MergePatch(content, patch)
	} else {
		content, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(content, patch, strategicpatch.PatchMetaFromStruct{T: kind.Type})
	}
	merged := &unstructured.Unstructured{}
	if err == nil {
		err = merged.UnmarshalJSON(content)
	}
	return merged, err
}

// Unstructured returns an object as Apply takes it.
func Unstructured(o runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	u := &unstructured.Unstructured{Object: content}
	if kinds, _, unknown := scheme.Scheme.ObjectKinds(o); err == nil && unknown == nil {
		u.SetGroupVersionKind(kinds[0])
	}
	return u, err
}
