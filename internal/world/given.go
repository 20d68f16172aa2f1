package world

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/support/certs"
)

// A NamedNode is a node of a cluster that exists somewhere. Zones count from 0.
type NamedNode struct {
	Name string
	Zone int
}

// Oblige makes every pod listen on the numeric ports that Services target, and
// take TLS and a PROXY header wherever they come.
func (w *World) Oblige() error {
	cert, err := certs.New("pod.example")
	if err != nil {
		return err
	}
	if err := w.Fleet.OpenTargetPorts(); err != nil {
		return err
	}
	return w.Fleet.Behave("", func(b *echo.Behaviour) { b.Adaptive, b.Certificate = true, &cert })
}

// MarkNotReady has a Node report that it is not Ready, while its machine and pods go on working.
func (w *World) MarkNotReady(name string) error {
	nodes := w.Client.CoreV1().Nodes()
	node, err := nodes.Get(w.ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady"}}
	_, err = nodes.UpdateStatus(w.ctx, node, metav1.UpdateOptions{})
	return err
}
