package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// comparison sets the clouds beside each other. An object's ports and paths share their rows where they behave alike.
func (p *page) comparison() []string {
	type block struct {
		object string
		routes []string
		rows   [][]cell
	}
	var blocks []*block
	var seen []string
	for _, o := range p.Clouds {
		for _, r := range o.Results {
			if slices.Contains(seen, r.Object+" "+routeName(r)) {
				continue
			}
			seen = append(seen, r.Object+" "+routeName(r))
			rows := p.compare(r)
			if i := slices.IndexFunc(blocks, func(b *block) bool {
				return b.object == r.Object &&
					slices.EqualFunc(b.rows, rows, slices.Equal)
			}); i >= 0 {
				blocks[i].routes = append(blocks[i].routes, routeName(r))
			} else {
				blocks = append(blocks, &block{r.Object, []string{routeName(r)}, rows})
			}
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	var heading []cell
	for _, title := range []string{"cloud", "exposure", "pods see", "probe", "all targets down", "idle timeout"} {
		heading = append(heading, cell{report.Bold, title})
	}
	rows := [][]cell{heading}
	for _, b := range blocks {
		rows = append(append(rows, []cell{{report.Faint, b.object + ", " + prose.List(b.routes)}}), b.rows...)
	}
	return p.columns("", rows)
}

// compare returns a row for each cloud about the same route.
func (p *page) compare(route check.Result) (rows [][]cell) {
	for _, o := range p.Clouds {
		row := []cell{{"", "  " + o.Cloud}}
		i := slices.IndexFunc(o.Results, func(r check.Result) bool { return r.Object == route.Object && routeName(r) == routeName(route) })
		switch {
		case i < 0:
			row = append(row, cell{report.Faint, "no controller of this cloud serves it"})
		case !o.Results[i].Provisioned && !o.Results[i].Refused:
			row = append(row, cell{report.Yellow, "not modelled"})
		case !o.Results[i].Provisioned:
			row = append(row, cell{report.Red, "no load balancer"})
		default:
			r := o.Results[i]
			sees := strings.ReplaceAll(string(r.PodsSee), "-", " ")
			if r.ClientIn != "" {
				sees += " + " + r.ClientIn
			}
			for _, text := range []string{string(r.Exposure), sees, r.Probe, r.AllDown, r.Idle} {
				row = append(row, cell{"", cmp.Or(text, "-")})
			}
		}
		rows = append(rows, row)
	}
	return rows
}
