package apiserver

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

func (s *Server) delete(r request, options metav1.DeleteOptions) error {
	_, err := s.transact(r, func(c *collection) (kinds.Object, error) {
		return nil, s.deleteNamed(c, r.key(), options)
	})
	return err
}

func (s *Server) deleteCollection(r request, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	items, _, err := s.list(r, selection)
	for _, obj := range items {
		r.namespace, r.name = obj.GetNamespace(), obj.GetName()
		if err := s.delete(r, options); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return err
}

func (s *Server) deleteNamed(c *collection, k key, options metav1.DeleteOptions) error {
	obj, err := c.find(k)
	if err != nil {
		return err
	}
	if p := options.Preconditions; p != nil {
		if err := c.precondition(obj, string(ptr.Deref(p.UID, "")), ptr.Deref(p.ResourceVersion, "")); err != nil {
			return err
		}
	}
	_, isNamespace := obj.(*corev1.Namespace)
	if isNamespace && (k.name == metav1.NamespaceDefault || k.name == metav1.NamespaceSystem || k.name == metav1.NamespacePublic) {
		return apierrors.NewForbidden(c.resource.GroupResource(), k.name, errors.New("this namespace may not be deleted"))
	}
	if len(options.DryRun) > 0 {
		return nil
	}
	s.terminate(c, obj, options.GracePeriodSeconds)
	if isNamespace {
		s.emptyNamespace(k.name)
	}
	return nil
}

// terminate removes the object, or marks it if something must happen first.
func (s *Server) terminate(c *collection, obj kinds.Object, requested *int64) {
	grace := gracePeriod(obj, requested)
	deadline := timestamp(time.Duration(grace) * time.Second)
	if current := obj.GetDeletionTimestamp(); current != nil {
		// A second deletion can only shorten the wait, counted from the first.
		sooner := ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) - grace
		if requested == nil || sooner <= 0 {
			return
		}
		deadline = metav1.NewTime(current.Add(-time.Duration(sooner) * time.Second))
	}
	marked := clone(obj)
	marked.SetDeletionTimestamp(&deadline)
	marked.SetDeletionGracePeriodSeconds(&grace)
	if s.mayGo(marked) {
		s.remove(c, obj)
		return
	}
	if obj.GetGeneration() > 0 && obj.GetDeletionTimestamp() == nil {
		marked.SetGeneration(obj.GetGeneration() + 1)
	}
	if namespace, ok := marked.(*corev1.Namespace); ok {
		namespace.Status.Phase = corev1.NamespaceTerminating
	}
	s.put(c, "delete", marked)
}

// gracePeriod is zero for everything but a pod that a kubelet has to stop.
func gracePeriod(obj kinds.Object, requested *int64) int64 {
	pod, ok := obj.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return 0
	}
	seconds := ptr.Deref(cmp.Or(requested, pod.Spec.TerminationGracePeriodSeconds), 0)
	if seconds < 0 {
		return 1
	}
	return seconds
}

// mayGo reports whether the object is being deleted and waits for nothing.
func (s *Server) mayGo(obj kinds.Object) bool {
	if _, ok := obj.(*corev1.Namespace); ok && s.population[obj.GetName()] > 0 {
		return false
	}
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}

// emptyNamespace does the namespace controller's work.
func (s *Server) emptyNamespace(name string) {
	byResource := func(a, b *collection) int { return cmp.Compare(a.resource.String(), b.resource.String()) }
	for _, c := range slices.SortedFunc(maps.Values(s.collections), byResource) {
		for _, obj := range c.selected(inNamespace(name)) {
			s.terminate(c, obj, nil)
		}
	}
}

// finishNamespace removes a terminating namespace whose last object has gone.
func (s *Server) finishNamespace(name string) {
	namespaces := s.collection(core("namespaces"))
	if rec, ok := namespaces.records[key{name: name}]; ok && s.mayGo(rec.object) {
		s.remove(namespaces, rec.object)
	}
}
