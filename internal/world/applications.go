package world

import (
	"strings"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/provider"
)

// AcceptAnyProtocol makes every pod listen on the numeric ports that Services target, and
// take TLS and a PROXY header wherever they come.
func (w *World) AcceptAnyProtocol() error {
	cert, err := certs.New("pod.example")
	if err != nil {
		return err
	}
	if err := w.Fleet.OpenTargetPorts(); err != nil {
		return err
	}
	return w.Fleet.Behave("", func(b *echo.Behaviour) { b.Adaptive, b.Certificate = true, &cert })
}

// WorkloadOf names the object that a pod comes from: its owner, or itself.
func WorkloadOf(pod fleet.PodInfo) provider.Object {
	id := provider.Object{Kind: "pod", Namespace: pod.Namespace, Name: pod.Workload}
	if owners := pod.Object.OwnerReferences; len(owners) > 0 {
		id.Kind = strings.ToLower(owners[0].Kind)
	}
	return id
}
