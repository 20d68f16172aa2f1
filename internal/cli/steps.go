package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
)

func newSteps() *cobra.Command {
	return &cobra.Command{
		Use:     "steps [WORD]",
		Short:   "List the steps, each with its meaning and an example",
		Example: "  lbsim steps\n  lbsim steps firewall",
		RunE: func(cmd *cobra.Command, words []string) error {
			return listSteps(cmd.OutOrStdout(), strings.Join(words, " "))
		},
	}
}

func listSteps(w io.Writer, word string) error {
	const width = 84
	p := paletteFor(w)
	var text strings.Builder
	var group steps.Group
	for _, d := range steps.NewLibrary(all.Clouds()).Definitions {
		if !strings.Contains(strings.ToLower(d.Usage+" "+d.Meaning+" "+d.Example+" "+d.Cloud), strings.ToLower(word)) {
			continue
		}
		if d.Group != group {
			group = d.Group
			text.WriteString(p.Paint(report.Bold, string(group)) + "\n\n")
		}
		meaning := d.Meaning
		if d.Cloud != "" {
			meaning = "Only on " + d.Cloud + ". " + meaning
		}
		text.WriteString("  " + p.Paint(report.Green, d.Usage) + "\n")
		text.WriteString(report.Indent("      ", append(prose.Wrap(meaning, width), p.Paint(report.Faint, "e.g. "+d.Example), "")))
	}
	if text.Len() == 0 {
		return fmt.Errorf("no step mentions %q: lbsim steps lists them all", word)
	}
	if word == "" || strings.Contains(text.String(), "CLIENT") || strings.Contains(text.String(), "PORT") {
		text.WriteString(steps.Legend)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
