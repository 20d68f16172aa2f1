package output

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// The escapes of GitHub's workflow commands (actions/toolkit, packages/core/src/command.ts).
var (
	commandText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeAnnotations leaves out notes, since GitHub shows only ten of each level for a step.
func writeAnnotations(w io.Writer, r *check.Report, _ report.Palette) error {
	p, all := &page{Report: r}, merge(r)
	list := shown(all)
	for _, o := range r.Clouds {
		for _, f := range untestedAsFindings(r, o) {
			list = append(list, &shared{Finding: f, clouds: []string{o.Cloud}})
		}
	}
	var b strings.Builder
	for _, f := range list {
		if f.Severity == finding.Note || f.Ignored {
			continue
		}
		level, place := "warning", ""
		if f.Severity == finding.Error || r.Strict && f.Code != "untested" {
			level = "error"
		}
		if f.File != "" && f.File != manifest.Stdin {
			place = fmt.Sprintf("file=%s,line=%d,", commandProperty.Replace(prose.Printable(filepath.ToSlash(relative(f.File)))), max(f.Line, 1))
		}
		title := strings.TrimSpace(fmt.Sprintf("lbsim %s: %s %s", f.Code, f.Object, p.on(f.clouds)))
		var lines []string
		for _, line := range p.lines(f)[1:] {
			lines = append(lines, strings.TrimPrefix(line, "  "))
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", level, place, commandProperty.Replace(prose.Printable(title)),
			commandText.Replace(strings.Join(lines, "\n")))
	}
	_, err := io.WriteString(w, b.String()+p.verdict(all)+"\n")
	return err
}
