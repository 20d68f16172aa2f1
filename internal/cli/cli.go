// Package cli is lbsim's command line: flags in, output and an exit status out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/gcpace"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

// An exit is a status whose reason has already been printed. Any other error exits with 2.
type exit int

const (
	exitFailed      exit = 1
	exitBadInput    exit = 2
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// errInterrupted ends a command that a signal has stopped.
var errInterrupted = errors.New("interrupted")

// Main runs the command line and exits.
func Main() {
	gcpace.Pace(1)
	bubble.Main(func(t *testing.T) int {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal ends the process at once.
		context.AfterFunc(ctx, stop)
		// A closed pipe is then an error like any other, and the reports still get written.
		signal.Ignore(syscall.SIGPIPE)
		return execute(ctx, newRoot(t), os.Stderr)
	})
}

func newRoot(t *testing.T) *cobra.Command {
	root := &cobra.Command{
		Use:           "lbsim",
		Short:         "See what a cloud's load balancer will do with a Kubernetes Service or Ingress",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		cmd.PrintErrf("lbsim: %s\nSee %s --help\n", prose.Line(err.Error()), cmd.CommandPath())
		return exitBadInput
	})
	root.AddCommand(
		newRun(t),
		newCheck(t),
		newDiff(t),
		newServe(),
		newEnv(),
		newController(),
		newConformance(t),
		newSteps(),
		newInit(),
		newVersion(),
	)
	addCompletions(root)
	return root
}

func execute(ctx context.Context, root *cobra.Command, stderr io.Writer) int {
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	text := strings.Join(prose.Block(err.Error()), "\n")
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		text = problems.Error()
	} else if cmd == root {
		// Cobra's error for an unknown command quotes it, and lists the nearest on lines of their own.
		text = "lbsim: " + prose.Printable(err.Error())
	} else {
		text = "lbsim: " + text
	}
	_, _ = fmt.Fprintln(stderr, text)
	if errors.Is(err, errInterrupted) {
		return int(exitInterrupted)
	}
	return int(exitBadInput)
}

// paletteFor colours only a terminal, and not under NO_COLOR (https://no-color.org).
func paletteFor(w io.Writer) report.Palette {
	return report.Palette(isTerminal(w) && os.Getenv("NO_COLOR") == "")
}
