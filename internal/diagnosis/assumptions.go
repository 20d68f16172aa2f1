package diagnosis

import (
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/provider"
)

// reportAssumptions notes what the model passes over in the workloads that have had a pod stop, which is when it matters.
func (d *diagnoser) reportAssumptions() {
	for _, pod := range d.world.Fleet.AllPods() {
		o := provider.Object{Kind: "pod", Namespace: pod.Namespace, Name: pod.Workload}
		if owners := pod.Object.OwnerReferences; len(owners) > 0 {
			o.Kind = strings.ToLower(owners[0].Kind)
		}
		if pod.ToldToStop.IsZero() {
			continue
		}
		for _, what := range podspec.Assumptions(&pod.Object.Spec) {
			d.report(o, finding.Finding{Severity: finding.Note, Code: finding.Assumed, Message: what,
				Fix: "if the pods behave otherwise, say so with steps such as `pods \"" + pod.Workload + "\" keep serving for N seconds after they are told to stop`."})
		}
	}
}
