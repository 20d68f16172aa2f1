// Package kubectl does what kubectl's apply, patch, delete and get do, through a
// dynamic client, so that it works alike on the embedded API and on a real one.
package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/apiserver/warning"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// Client runs the commands. To get a real server's warnings, build Dynamic with
// warning.Handler.
type Client struct {
	Dynamic dynamic.Interface
	// Custom are the kinds that may be named without their CRDs.
	Custom []kinds.Custom
	// Namespace is for objects that name none; "default" if empty.
	Namespace string
	// Admit, if set, is given each *corev1.Service and *corev1.Pod before it is
	// created, as a mutating webhook would be. It may change or refuse it.
	Admit func(context.Context, metav1.Object) error
	// Review, if set, is given each *networkingv1.Ingress and each object of a custom kind before it is
	// created or changed, with the object that it replaces or nil. It may refuse it, or change a new one.
	Review func(ctx context.Context, o, old metav1.Object) error
	// FieldValidation is kubectl's --validate; metav1.FieldValidationStrict if empty.
	FieldValidation string
}

// Ref names an object.
type Ref struct {
	Kind            kinds.Kind
	Namespace, Name string
}

// String gives "service/default/web", or "node/node-1".
func (r Ref) String() string { return strings.ToLower(r.Kind.Kind) + "/" + r.qualifiedName() }

func (r Ref) qualifiedName() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// Outcome is what a command did, in kubectl's word.
type Outcome string

// The outcomes. Apply says Configured whenever it sends a patch, even one that
// the server then makes nothing of.
const (
	Created    Outcome = "created"
	Configured Outcome = "configured"
	Unchanged  Outcome = "unchanged"
	Patched    Outcome = "patched"
)

// Result is what came of a write. After a refusal it has only Ref and Warnings.
type Result struct {
	Ref     Ref
	Outcome Outcome
	// Object is the server's answer.
	Object   *unstructured.Unstructured
	Warnings []string
}

func (c Client) resource(r Ref) dynamic.ResourceInterface {
	return c.Dynamic.Resource(r.Kind.GroupVersionResource()).Namespace(r.Namespace)
}

func (c Client) validation() string { return cmp.Or(c.FieldValidation, metav1.FieldValidationStrict) }

// Get returns the object that Find finds.
func (c Client) Get(ctx context.Context, kind, name string) (*unstructured.Unstructured, error) {
	_, obj, err := c.find(ctx, kind, name)
	return obj, err
}

// Patch changes the object that Find finds by a JSON merge patch (RFC 7386),
// written in YAML or JSON. A misspelt field is refused, where kubectl only warns.
func (c Client) Patch(ctx context.Context, kind, name string, patch []byte) (Result, error) {
	data, err := manifest.Patch("the patch", patch)
	if err != nil {
		return Result{}, err
	}
	ref, before, err := c.find(ctx, kind, name)
	if err != nil {
		return Result{}, err
	}
	result := Result{Ref: ref}
	if err := c.reviewPatch(ctx, ref.Kind, before, types.MergePatchType, data); err != nil {
		return result, err
	}
	after, err := c.resource(ref).Patch(warning.Collect(ctx, &result.Warnings), ref.Name, types.MergePatchType,
		data, metav1.PatchOptions{FieldValidation: c.validation()})
	if err != nil {
		return result, reword(err)
	}
	result.Object, result.Outcome = after, Patched
	if after.GetResourceVersion() == before.GetResourceVersion() {
		result.Outcome = Unchanged
	}
	return result, nil
}

// Delete asks for the object that Find finds to be deleted. It does not wait
// for finalizers or a grace period.
func (c Client) Delete(ctx context.Context, kind, name string) (Ref, error) {
	ref, err := c.Find(ctx, kind, name)
	if err != nil {
		return ref, err
	}
	return ref, c.resource(ref).Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

// worded is a server's error in other words. errors.As still finds the status.
type worded struct {
	text  string
	cause error
}

func (w worded) Error() string { return w.text }
func (w worded) Unwrap() error { return w.cause }

// reword lays out a validation error as kubectl does, one field to a line.
func reword(err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		return err
	}
	details := status.ErrStatus.Details
	text := fmt.Sprintf("The %s %q is invalid:", details.Kind, details.Name)
	separator := " "
	if len(details.Causes) > 1 {
		separator = "\n* "
	}
	for _, cause := range details.Causes {
		text += separator + cause.Field + ": " + cause.Message
	}
	return worded{text, err}
}
