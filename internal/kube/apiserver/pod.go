package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// createSubresource serves a pod's binding and eviction.
func (s *Server) createSubresource(r request, body kinds.Object) (kinds.Object, error) {
	if r.resource != core("pods") {
		return nil, r.unsupported("create")
	}
	r.name = body.GetName()
	return s.transact(r, func(c *collection) (kinds.Object, error) {
		stored, err := c.find(r.key())
		if err != nil {
			return nil, err
		}
		switch b := body.(type) {
		case *corev1.Binding:
			return body, s.bind(c, stored.(*corev1.Pod), b)
		case *policyv1.Eviction:
			if err := s.spendBudget(stored.(*corev1.Pod)); err != nil {
				return nil, err
			}
			return body, s.deleteNamed(c, r.key(), ptr.Deref(b.DeleteOptions, metav1.DeleteOptions{}))
		}
		return nil, r.unsupported("create")
	})
}

func (s *Server) bind(c *collection, pod *corev1.Pod, binding *corev1.Binding) error {
	if err := c.precondition(pod, string(binding.UID), binding.ResourceVersion); err != nil {
		return err
	}
	switch {
	case binding.Target.Name == "":
		return apierrors.NewBadRequest("target.name: Required value")
	case pod.DeletionTimestamp != nil:
		return apierrors.NewConflict(c.resource.GroupResource(), pod.Name,
			fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name))
	case pod.Spec.NodeName != "":
		return apierrors.NewConflict(c.resource.GroupResource(), pod.Name,
			fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName))
	}
	pod = pod.DeepCopy()
	pod.Spec.NodeName = binding.Target.Name
	s.put(c, "update", pod)
	return nil
}

// spendBudget takes one disruption from the pod's PodDisruptionBudget. Only a
// budget whose status some client keeps is enforced: no controller does so here.
func (s *Server) spendBudget(pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
		return nil
	}
	budgets := s.collection(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"))
	for _, obj := range budgets.selected(inNamespace(pod.Namespace)) {
		budget := obj.(*policyv1.PodDisruptionBudget)
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || budget.Status.ObservedGeneration == 0 || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if budget.Status.DisruptionsAllowed <= 0 {
			return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		}
		budget = budget.DeepCopy()
		budget.Status.DisruptionsAllowed--
		s.put(budgets, "update", budget)
		break
	}
	return nil
}
