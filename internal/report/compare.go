package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// Compare writes the verdicts of several runs of the same jobs side by side, one run to a column.
func Compare(w io.Writer, clusters []string, runs [][]*Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	text := "\n" + strings.Join(clusters, "\t") + "\t\tscenario\n"
	disagreements := 0
	for i, first := range runs[0] {
		seen, mark, reason := Tally{}, "", ""
		for _, run := range runs {
			text += string(run[i].Status) + "\t"
			seen[run[i].Status]++
			reason = cmp.Or(reason, run[i].Reason)
		}
		if seen[Passed] > 0 && seen[Failed] > 0 {
			mark = "DISAGREE"
			disagreements++
		}
		line := fmt.Sprintf("%s [%s]  %s:%d", first.Name, first.Cloud, first.File, first.Line)
		if reason != "" {
			line += " (" + reason + ")"
		}
		text += mark + "\t" + prose.Printable(strings.Join(strings.Fields(line), " ")) + "\n"
	}
	if _, err := fmt.Fprintf(table, "%s\nThe clusters disagree on %d of %s.\n",
		text, disagreements, prose.Count(len(runs[0]), "scenario")); err != nil {
		return err
	}
	return table.Flush()
}
