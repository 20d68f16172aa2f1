package cli

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/report/html"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

func writeCheckArtifacts(dir string, checked *check.Report) error {
	var errs []error
	page := html.Report{Command: "check", Seed: checked.Seed}
	for _, o := range checked.Clouds {
		e := html.Entry{
			Name: o.Title + ", " + o.Cluster(), Cloud: o.Cloud, Status: report.Passed,
			Findings: o.Findings, Capture: "check-" + o.Cloud + ".pcapng", Recording: o.Recording,
		}
		if slices.ContainsFunc(o.Findings, func(f finding.Finding) bool { return f.Fails(checked.Strict) }) {
			e.Status = report.Failed
		}
		page.Entries = append(page.Entries, e)
		errs = append(errs, safefile.Write(filepath.Join(dir, e.Capture), o.Capture))
	}
	return errors.Join(append(errs, page.Write(dir))...)
}
