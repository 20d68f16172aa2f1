package podspec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// minimumGrace is what the kubelet leaves between SIGTERM and SIGKILL, however long preStop took.
const minimumGrace = 2 * time.Second

// Grace returns terminationGracePeriodSeconds.
func Grace(spec *corev1.PodSpec) time.Duration {
	if spec.TerminationGracePeriodSeconds == nil {
		return corev1.DefaultTerminationGracePeriodSeconds * time.Second
	}
	return Seconds(*spec.TerminationGracePeriodSeconds)
}

// A Stop is how one container ends. Its times count from the pod's deletion.
type Stop struct {
	Container *corev1.Container
	// Term is when it gets SIGTERM, and Exit when its ports close.
	Term, Exit time.Duration
	// Killed is true if the grace period runs out first.
	Killed bool
}

// Stops follows "Termination of Pods" in Kubernetes' "Pod Lifecycle". Every container's preStop begins at
// once, SIGTERM follows it, and SIGKILL comes when the grace period, which counts both, runs out. A sidecar
// gets SIGTERM only when the main containers and the later sidecars have exited.
func Stops(spec *corev1.PodSpec, grace, keepServing time.Duration) (stops []Stop) {
	all := slices.Collect(containers(spec))
	slices.Reverse(all[len(spec.Containers):])
	var othersGone time.Duration
	for i, c := range all {
		sleep, _ := Hook(c)
		term := min(sleep, grace)
		wants := term + keepServing
		if i >= len(spec.Containers) {
			term = max(term, min(othersGone, grace))
			wants = max(wants, term)
		}
		kill := max(grace, term+minimumGrace)
		stops = append(stops, Stop{Container: c, Term: term, Exit: min(wants, kill), Killed: wants > kill})
		othersGone = max(othersGone, min(wants, kill))
	}
	return stops
}
