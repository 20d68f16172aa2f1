package diagnosis

import (
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/world"
)

// reportAssumptions notes what the model passes over in the workloads that have had a pod stop, which is when it matters.
func (d *diagnoser) reportAssumptions() {
	for _, pod := range d.world.Fleet.AllPods() {
		if pod.ToldToStop.IsZero() {
			continue
		}
		for _, what := range podspec.Assumptions(&pod.Object.Spec) {
			d.report(world.WorkloadOf(pod), finding.Finding{Severity: finding.Note, Code: finding.Assumed, Message: what,
				Fix: "if the pods behave otherwise, say so with steps such as `pods \"" + pod.Workload + "\" keep serving for N seconds after they are told to stop`."})
		}
	}
}
