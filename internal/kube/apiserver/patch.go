package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

func (s *Server) patch(r request, patchType types.PatchType, patch []byte) (kinds.Object, error) {
	return s.change(r, func(c *collection, old kinds.Object) (kinds.Object, error) {
		current, err := json.Marshal(old)
		if err != nil {
			return nil, apierrors.NewInternalError(err)
		}
		patched, err := applyPatch(c.kind, current, patchType, patch)
		if err != nil {
			return nil, err
		}
		obj, err := r.decode(c.kind, patched)
		if err != nil {
			// The real server quotes the patched object, which may hold a private key.
			return nil, apierrors.NewInvalid(c.kindOf(old).GroupKind(), r.name,
				field.ErrorList{field.Invalid(field.NewPath("patch"), field.OmitValueType{}, err.Error())})
		}
		return obj, nil
	})
}

func applyPatch(kind kinds.Kind, current []byte, patchType types.PatchType, patch []byte) (patched []byte, err error) {
	defer func() {
		// The patch libraries panic on some ill-typed patches, as on a merge key
		// that is a map. The real server recovers too.
		if recovered := recover(); recovered != nil {
			err = apierrors.NewBadRequest(fmt.Sprintf("the patch does not fit the object: %v", recovered))
		}
	}()
	switch {
	case patchType == types.MergePatchType:
		patched, err = jsonpatch.MergePatch(current, patch)
	case patchType == types.StrategicMergePatchType && kind.Type != nil:
		patched, err = strategicpatch.StrategicMergePatch(current, patch, kind.New())
	case patchType == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if patched, err = operations.Apply(current); err != nil {
			return nil, failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid,
				"the server rejected our request due to an error in our request: "+err.Error())
		}
	default:
		return nil, failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			fmt.Sprintf("the embedded API does not take %s for this resource", patchType))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

func failure(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

// decode reads a request's body, and treats unknown fields as the request asks.
func (r request) decode(kind kinds.Kind, data []byte) (kinds.Object, error) {
	if kind.Type == nil {
		obj := &unstructured.Unstructured{}
		return obj, obj.UnmarshalJSON(data)
	}
	obj := kind.New()
	unknown, err := strictjson.UnmarshalStrict(data, obj, strictjson.DisallowUnknownFields)
	switch {
	case err != nil:
		return nil, err
	case len(unknown) > 0 && r.fieldValidation == metav1.FieldValidationStrict:
		return nil, runtime.NewStrictDecodingError(unknown)
	case r.fieldValidation != metav1.FieldValidationIgnore:
		for _, problem := range unknown {
			r.warn([]string{problem.Error()})
		}
	}
	return obj, nil
}
