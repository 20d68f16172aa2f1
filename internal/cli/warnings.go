package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// warn writes one line to standard error. It never changes the exit status.
func warn(cmd *cobra.Command, text string) { cmd.PrintErrln("warning: " + prose.Line(text)) }

// warnIfGiven says why flags have no effect, for those that are on the command line.
func warnIfGiven(cmd *cobra.Command, why string, flags ...string) {
	for _, name := range flags {
		if cmd.Flags().Changed(name) {
			warn(cmd, fmt.Sprintf("--%s has no effect: %s", name, why))
		}
	}
}

// warnIfEmpty is for flags that name a file. An unset shell variable is the usual cause.
func warnIfEmpty(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		if cmd.Flag(name).Value.String() == "" {
			warnIfGiven(cmd, "its value is empty", name)
		}
	}
}

// warnOfTags names the tags in an expression that no scenario has.
func warnOfTags(cmd *cobra.Command, expression string, read *suite.Contents) {
	for _, tag := range read.Absent(expression) {
		hint := ""
		if nearest, ok := suggest.Nearest(tag, read.Tags); ok {
			hint = fmt.Sprintf(": did you mean %s?", nearest)
		}
		warn(cmd, fmt.Sprintf("--tags names %s, which no scenario has%s", tag, hint))
	}
}
