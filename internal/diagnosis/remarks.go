package diagnosis

import (
	"slices"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// reportRemarks adds the differences that a comparison has found, unless another finding says why a front door has stopped serving.
func (d *diagnoser) reportRemarks() {
	for _, r := range d.world.Remarks() {
		explains := func(i int) bool {
			f := d.Findings[i]
			return f.Severity == finding.Error && f.Topic == "" && (r.Topic == "failure" || f.Code == finding.AddressChanged) ||
				f.Code == finding.NoListener
		}
		lost := r.Code != finding.ExposureWidened && (r.Topic == "failure" || r.Topic == "route")
		if !lost || !slices.ContainsFunc(d.findingsOn[r.Object], explains) {
			d.reportAt(r.About, r.Finding)
		}
	}
}
