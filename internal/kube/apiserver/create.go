package apiserver

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/apiserver/internal/rules"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/apiserver/warning"
)

// create stores a new object, which it takes over from the caller.
func (s *Server) create(r request, obj kinds.Object) (kinds.Object, error) {
	if r.subresource != "" {
		return s.createSubresource(r, obj)
	}
	return s.transact(r, func(c *collection) (kinds.Object, error) {
		if err := c.place(r, obj); err != nil {
			return nil, err
		}
		if err := s.admitToNamespace(c, obj); err != nil {
			return nil, err
		}
		if obj.GetResourceVersion() != "" {
			return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
		}
		s.identify(c, obj)
		rules.Default(obj)
		rules.PrepareCreate(obj)
		switch o := obj.(type) {
		case *corev1.Service:
			if err := s.allocate(o, nil); err != nil {
				return nil, err
			}
		case *networkingv1.Ingress:
			s.giveDefaultClass(o)
		}
		if errs := rules.Version(s.config.Minor).Validate(c.kindOf(obj).GroupKind(), obj, nil); len(errs) > 0 {
			return nil, apierrors.NewInvalid(c.kindOf(obj).GroupKind(), obj.GetName(), errs)
		}
		r.warn(rules.Warnings(obj, nil))
		if _, taken := c.records[keyOf(obj)]; taken {
			return nil, apierrors.NewAlreadyExists(c.resource.GroupResource(), obj.GetName())
		}
		if !r.dryRun {
			s.put(c, "create", obj)
		}
		return obj, nil
	})
}

func (r request) warn(warnings []string) {
	for _, text := range warnings {
		warning.Add(r.ctx, text)
	}
}

// place puts the object in the request's namespace.
func (c *collection) place(r request, obj kinds.Object) error {
	if c.kind.Type != nil {
		// Typed clients return objects without a kind.
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		if !c.kind.Namespaced {
			obj.SetNamespace("")
			return nil
		}
		if r.namespace == "" {
			return apierrors.NewBadRequest("an empty namespace may not be set for a " + c.kind.Kind)
		}
	}
	if r.namespace != "" && obj.GetNamespace() != "" && obj.GetNamespace() != r.namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(r.namespace)
	return nil
}

// admitToNamespace is the NamespaceLifecycle admission plugin.
func (s *Server) admitToNamespace(c *collection, obj kinds.Object) error {
	if obj.GetNamespace() == "" {
		return nil
	}
	namespace, err := s.collection(core("namespaces")).find(key{name: obj.GetNamespace()})
	if err != nil || namespace.GetDeletionTimestamp() == nil {
		return err
	}
	refusal := apierrors.NewForbidden(c.resource.GroupResource(), obj.GetName(),
		fmt.Errorf("unable to create new content in namespace %s because it is being terminated", obj.GetNamespace()))
	refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
	return refusal
}

// identify sets the metadata that belongs to the server.
func (s *Server) identify(c *collection, obj kinds.Object) {
	_, isEvent := obj.(*corev1.Event)
	if _, taken := c.records[keyOf(obj)]; taken && isEvent {
		// Recorders name events by the time, and virtual time often stands still.
		obj.SetName(s.generateName(c, obj.GetNamespace(), obj.GetName()+"-"))
	}
	if prefix := obj.GetGenerateName(); obj.GetName() == "" && prefix != "" {
		const longestPrefix = 58
		obj.SetName(s.generateName(c, obj.GetNamespace(), prefix[:min(len(prefix), longestPrefix)]))
	}
	sum := s.digest("uid", c.resource.Group, c.resource.Resource, obj.GetNamespace(), obj.GetName(), strconv.Itoa(c.lives[keyOf(obj)]))
	h := hex.EncodeToString(sum[:16])
	obj.SetUID(types.UID(h[:8] + "-" + h[8:12] + "-4" + h[13:16] + "-a" + h[17:20] + "-" + h[20:]))
	obj.SetCreationTimestamp(timestamp(0))
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	obj.SetManagedFields(nil)
}

func (s *Server) generateName(c *collection, namespace, prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	for series := (key{namespace, prefix}); ; {
		c.generated[series]++
		sum := s.digest("name", namespace, prefix, strconv.FormatUint(c.generated[series], 10))
		name := prefix
		for _, b := range sum[:5] {
			name += string(alphabet[int(b)%len(alphabet)])
		}
		if _, taken := c.records[key{namespace, name}]; !taken {
			return name
		}
	}
}

// timestamp is a time from now, in the whole seconds that the API keeps.
func timestamp(after time.Duration) metav1.Time {
	return metav1.NewTime(time.Now().Add(after).Truncate(time.Second))
}

// giveDefaultClass is the DefaultIngressClass admission plugin. Of several
// default classes the newest wins, then the first by name.
func (s *Server) giveDefaultClass(ingress *networkingv1.Ingress) {
	if _, annotated := ingress.Annotations[rules.IngressClassAnnotation]; annotated || ingress.Spec.IngressClassName != nil {
		return
	}
	var newest time.Time
	for _, class := range s.collection(networkingv1.SchemeGroupVersion.WithResource("ingressclasses")).selected(inNamespace("")) {
		if created := class.GetCreationTimestamp().Time; class.GetAnnotations()[networkingv1.AnnotationIsDefaultIngressClass] == "true" &&
			created.After(newest) {
			newest, ingress.Spec.IngressClassName = created, new(class.GetName())
		}
	}
}
