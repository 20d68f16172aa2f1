package diagnosis

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// starting reports whether a pod that is slow to start had yet to listen at a time.
func (d *diagnoser) starting(pod *fleet.PodInfo, at time.Duration) bool {
	return !pod.Listens.IsZero() && d.world.At(pod.Started) <= at && at <= d.world.At(pod.Listens)+clockSlack
}

func readyTooSoon(pod *fleet.PodInfo) bool {
	return !pod.ReadyAt.IsZero() && pod.ReadyAt.Before(pod.Listens)
}

// slowPod covers a connection that a new pod refused.
func (h history) slowPod(run traffic.FailureRun, found *raceInstance) bool {
	for i := range h.pods {
		pod, to := &h.pods[i], run.Fault.Dst
		if pod.Address == to.Addr() && h.listened(pod, to.Port()) && readyTooSoon(pod) && h.starting(pod, run.Fault.At) {
			found.blameSlowStart(pod)
			return true
		}
	}
	return false
}

func (h *raceInstance) blameSlowStart(pod *fleet.PodInfo) {
	h.race, h.who, h.pod, h.gap = notListening, pod.Name, pod, pod.Listens.Sub(pod.ReadyAt)
}

// probeFix keeps a pod from being Ready before it listens.
func probeFix(v server) finding.Fix {
	fix := finding.Fix{Text: fmt.Sprintf("give %s a readinessProbe, so that a pod is not Ready until it listens.", v)}
	if v.port.Protocol == corev1.ProtocolTCP {
		probe := corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(int(v.port.Number))}}}
		fix.Edits = []finding.Edit{setInSpec(v.pod, probe, v.field("readinessProbe")...)}
	}
	return fix
}

func (s *subject) explainSlowStart(pod *fleet.PodInfo) *draft {
	c := &draft{code: finding.NothingListening, fix: "wait until it has started.",
		cause: fmt.Sprintf("Pod %s takes %s to start listening.", pod.Name, seconds(pod.Listens.Sub(pod.Started)))}
	if readyTooSoon(pod) {
		c.cause += " With no readiness probe, it is Ready before it listens."
		c.with(probeFix(s.history().serverIn(pod)))
	}
	return c
}
