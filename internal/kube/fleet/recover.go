package fleet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// RecoverNode brings a failed node back, as at the end of a partition: the pods
// that have not been evicted are still running, and the others now stop.
func (f *Fleet) RecoverNode(name string) error {
	if err := f.modelOnly("bring a failed node back"); err != nil {
		return err
	}
	return f.changeNode(name, func(n *node) error {
		if !n.failed {
			return fmt.Errorf("node %q has not failed, so it cannot recover", name)
		}
		n.failed = false
		f.wait(&n.unnoticed, "")
		f.config.Network.Do(func() {
			n.machine.SetDown(false)
			f.program(n)
		})
		f.event(name, "recovers")
		if !n.lost {
			return nil
		}
		n.lost = false
		return f.markFound(n)
	})
}

// markFound undoes markLost.
func (f *Fleet) markFound(n *node) error {
	nodes := f.config.Client.CoreV1().Nodes()
	err := update(f, &n.obj, nodes.Get, nodes.UpdateStatus, func(obj *corev1.Node) {
		obj.Status.Conditions = f.nodeReady(corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status")
	})
	if err != nil {
		return err
	}
	return f.editNode(n, func(obj *corev1.Node) {
		obj.Spec.Taints = slices.DeleteFunc(obj.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	})
}
