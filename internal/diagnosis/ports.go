package diagnosis

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

const replacedPortFix = "a numeric targetPort changes for old and new pods at once: " +
	"name the containerPort and give targetPort that name first, then change the number."

// listenerFix is for a port that the load balancer does not serve.
func (s *subject) listenerFix(port uint16) string {
	if setting := s.Intent.Unserved[port]; setting != "" {
		return fmt.Sprintf("remove %s if the load balancer should serve this port.", setting)
	}
	if s.Service() != nil && slices.ContainsFunc(s.Service().Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == int32(port) }) {
		// The cloud's review may know why its controller left the port out.
		for _, f := range s.Findings {
			if f.Object == s.ID.String() && f.Code == finding.NoListener {
				return f.Fix
			}
		}
	}
	return "call a port that the object exposes, or add this one."
}

// explainClosedProbePort is for a health check that a node refuses.
func (s *subject) explainClosedProbePort(fault sim.Hop) *draft {
	c := s.explainClosedPort(fault)
	c.fix = "point the health check at one of the Service's node ports, or at another port that the nodes serve."
	if s.Service() != nil && slices.ContainsFunc(s.Service().Spec.Ports, func(p corev1.ServicePort) bool {
		return p.NodePort == int32(fault.Dst.Port()) && p.Protocol == corev1.ProtocolUDP
	}) {
		c.cause = fmt.Sprintf("The health check uses TCP, and node port %d takes only UDP.", fault.Dst.Port())
		c.fix = "use externalTrafficPolicy: Local, whose healthCheckNodePort answers HTTP, " +
			"or point the health check at a TCP port that the nodes serve, such as kube-proxy's 10256."
	}
	return c
}

func (s *subject) explainClosedPort(fault sim.Hop) *draft {
	c := &draft{
		code: finding.NothingListening,
		cause: fmt.Sprintf("Nothing on %s listens on port %s, and no kube-proxy rule takes packets for %s.",
			fault.Where, fault.Subject, fault.Dst),
		fix: "use one of the Service's node ports, or its load balancer's address.",
	}
	pod, isPod := s.world.Fleet.PodAt(fault.Dst.Addr())
	if !isPod || pod.Name != fault.Where {
		return c
	}
	if s.starting(&pod, fault.At) && (history{}).listened(&pod, fault.Dst.Port()) {
		return s.explainSlowStart(&pod)
	}
	leaving := pod.Terminating || pod.Gone
	if leaving && slices.ContainsFunc(pod.Ports, func(p podspec.Port) bool { return fmt.Sprint(p.Number) == fault.Subject }) {
		return &draft{
			code:  finding.RequestsLost,
			cause: fmt.Sprintf("Traffic is still sent to pod %s, which has stopped listening.", pod.Name),
			fix:   stoppingFix,
		}
	}
	var open []string
	for _, p := range pod.Ports {
		if number := fmt.Sprint(p.Number); len(open) == 0 || open[len(open)-1] != number {
			open = append(open, number)
		}
	}
	c.cause = fmt.Sprintf("Packets reach pod %s on port %s, where nothing listens for that protocol.", pod.Name, fault.Subject)
	c.fix = "make the application listen there."
	if leaving {
		c.fix = replacedPortFix
	} else if len(open) > 0 {
		c.fix = fmt.Sprintf("set targetPort, or the health check's port, to one that the pod listens on: %s.", prose.List(open))
	}
	return c
}
