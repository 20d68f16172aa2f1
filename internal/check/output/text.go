package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

// width is where prose is wrapped.
const width = 88

// A page is paragraphs of text, with an empty line between them.
type page struct {
	report.Palette
	*check.Report
	paragraphs []string
}

func (p *page) add(lines ...string) {
	if len(lines) > 0 {
		p.paragraphs = append(p.paragraphs, report.Indent("", lines))
	}
}

func writeText(w io.Writer, r *check.Report, palette report.Palette) error {
	p := &page{Palette: palette, Report: r}
	if r.Diff != nil {
		p.differences()
	} else {
		p.check()
	}
	_, err := io.WriteString(w, strings.Join(p.paragraphs, "\n"))
	return err
}

func (p *page) check() {
	for _, o := range p.Clouds {
		p.results(o)
	}
	findings := merge(p.Report)
	p.findings(findings)
	p.assumptions(findings)
	p.strictness()
	p.add(p.verdict(findings))
	if len(p.Clouds) > 1 {
		p.add(p.comparison()...)
	}
}

// A cell is text in a colour, or in none.
type cell struct{ colour, text string }

// columns lines cells up, two spaces apart. The last of a row takes no room from the others.
func (p *page) columns(indent string, rows [][]cell) []string {
	var widths []int
	for _, row := range rows {
		for i, c := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		line := indent
		for i, c := range row {
			if c.colour == "" {
				line += prose.Line(c.text)
			} else {
				line += p.Paint(c.colour, c.text)
			}
			if i < len(row)-1 {
				line += strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+2)
			}
		}
		lines[n] = strings.TrimRight(line, " ")
	}
	return lines
}

// byObject splits results, which are in order, into those of each object.
func byObject(results []check.Result) (groups [][]check.Result) {
	for i, r := range results {
		if i == 0 || results[i-1].Object != r.Object {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

func (p *page) results(o *check.Outcome) {
	lines := []string{p.Paint(report.Bold, o.Title) + p.Paint(report.Faint, ", "+o.Cluster())}
	if len(o.Results) == 0 {
		lines = append(lines, "  Nothing here gets a load balancer that lbsim models, so no request was sent.")
	}
	for _, group := range byObject(o.Results) {
		first := group[0]
		about := "no load balancer"
		if first.Provisioned {
			about = first.Balancer + ", " + string(first.Exposure)
		}
		if first.Proxy != "" {
			about += ", through " + first.Proxy
		}
		if first.KeptOut {
			about += ", keeps other clients out"
		}
		about = p.Paint(report.Faint, about)
		if slices.ContainsFunc(group, func(r check.Result) bool { return r.LetIn }) {
			about += ", " + p.Paint(report.Red, "lets in clients that it should keep out")
		}
		lines = append(lines, "  "+prose.Line(first.Object)+"  "+about)
		var rows [][]cell
		for _, r := range group {
			rows = append(rows, resultRow(r))
		}
		for _, c := range o.Changes {
			if c.Object == first.Object {
				rows = append(rows, changeRow(c))
			}
		}
		lines = append(lines, p.columns("    ", rows)...)
	}
	for _, u := range o.Untested {
		if !slices.ContainsFunc(o.Results, func(r check.Result) bool { return r.Object == u.Object }) {
			lines = append(lines, "  "+prose.Line(u.Object)+"  "+p.Paint(report.Yellow, "not tested: "+u.Reason))
		}
	}
	p.add(lines...)
}

func routeName(r check.Result) string {
	if r.Rule == nil {
		return fmt.Sprintf("%s %d", r.Protocol, r.Port)
	}
	return ruleName(r.Port, r.Rule)
}

func ruleName(port uint16, rule *frontdoor.Rule) string {
	scheme := "http://"
	if port == 443 {
		scheme = "https://"
	}
	return scheme + cmp.Or(rule.Host, "*") + rule.Path
}

func resultRow(r check.Result) []cell {
	mark := cell{report.Green, "ok"}
	switch {
	case r.Succeeded < r.Sent, r.Refused:
		mark = cell{report.Red, "FAIL"}
	case r.Inconclusive || r.Sent == 0:
		mark = cell{report.Yellow, "?"}
	}
	row := []cell{mark, {"", routeName(r)}}
	if r.Sent == 0 {
		return append(row, cell{"", "no request sent"})
	}
	healthy := 0
	for _, t := range r.Targets {
		if t.Health == sim.Healthy {
			healthy++
		}
	}
	row = append(row, cell{"", fmt.Sprintf("%d of %d requests succeed", r.Succeeded, r.Sent)},
		cell{"", fmt.Sprintf("%d of %s healthy", healthy, prose.Count(len(r.Targets), "target"))})
	if r.PodsSee != "" {
		row = append(row, cell{
			"", "pods see " + map[world.Role]string{
				world.ClientRole: "the client", world.NodeRole: "a node", world.BalancerRole: "the load balancer",
			}[r.PodsSee],
		})
	}
	return row
}

func changeRow(c check.Change) []cell {
	name := fmt.Sprintf("%s, port %d", c.Change, c.Port)
	if c.Rule != nil {
		name = c.Change + ", " + ruleName(c.Port, c.Rule)
	}
	row := []cell{{report.Green, "ok"}, {"", name}, {"", fmt.Sprintf("%d of %d requests lost", c.Failed, c.Sent)}}
	if c.Failed > 0 {
		row = append(row, cell{"", fmt.Sprintf("over %g seconds", c.OutageSeconds)})
	}
	if c.AddressChanged {
		row = append(row, cell{"", "the address changes"})
	}
	if c.Failed > 0 || c.AddressChanged {
		row[0] = cell{report.Red, "FAIL"}
	}
	return row
}
