package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// loadManifests reads manifests, and protects the files that they come from.
func loadManifests(cmd *cobra.Command, reader manifest.Options, d *destinations, paths []string) ([]manifest.Object, error) {
	if stdin, isFile := cmd.InOrStdin().(*os.File); isFile && slices.Contains(paths, "-") {
		if info, err := stdin.Stat(); err == nil {
			d.protectFile(info)
		}
	}
	reader.OnFile = d.protect
	return untilInterrupted(cmd.Context(), func() ([]manifest.Object, error) { return reader.Load(cmd.InOrStdin(), paths...) })
}

// untilInterrupted abandons read when ctx ends, because a read from a terminal or a pipe cannot be cancelled.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		// Ctrl-C also ends the program that fills the pipe, which leaves half the input.
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return zero, errInterrupted
}
