package cli

import (
	"errors"
	"fmt"
	"testing"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/check"
)

func newDiff(t *testing.T) *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "diff --cloud CLOUD|--env NAME|FILE OLD NEW",
		Short: "Send the same requests to two sets of manifests, and show those that end differently",
		Long: "Bring up each set of manifests on a simulated cloud, send the same requests to both, and show those that end differently.\n" +
			"OLD and NEW are each a file, a folder, a Helm chart, a kustomization, or - for standard input.\n\n" +
			"The exit status is 0 if nothing differs, 1 if something does, and 2 if the input or the call is wrong.",
		Example: "  lbsim diff --cloud gce ingress.yaml gateway.yaml\n  lbsim diff --env eks ./chart ./chart --old-values old.yaml -f new.yaml",
		RunE:    func(cmd *cobra.Command, paths []string) error { return f.diff(cmd, t, paths) },
	}
	f.defineShared(cmd)
	flags := cmd.Flags()
	flags.Lookup("ignore").Usage = "accept the differences with this `CODE[:OBJECT|TOPIC]`"
	flags.BoolVar(&f.options.Strict, "strict", false, "exit 1 also on what could not be compared")
	flags.StringSliceVar(&f.formats, "format", []string{"text"}, "`NAME[:FILE]` of a report: text, json, junit, sarif, markdown or github")
	flags.StringVar(&f.artifacts, "artifacts", "", "write report.html to this `folder`")
	return cmd
}

func (f *checkFlags) diff(cmd *cobra.Command, t *testing.T, paths []string) error {
	if len(paths) != 2 {
		return errors.New("name two paths, the old manifests and the new: put several files in a folder")
	}
	if f.writesPatch() {
		return errors.New("diff makes no patch: lbsim check --from OLD NEW --format patch does")
	}
	f.from = paths[:1]
	progress := f.startProgress(cmd, paths)
	defer progress.stop()
	objects, err := f.prepare(cmd, paths[1:])
	if err != nil {
		return err
	}
	options, old := f.options, f.options.From
	options.From, options.Artifacts = nil, false
	compared, err := check.Diff(cmd.Context(), t, old, objects, options)
	progress.stop()
	if cmd.Context().Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	report := compared.Report()
	if report.Empty() && !f.allowEmpty {
		return errNothingIn("compare", len(old)+len(objects))
	}
	if paths[0] == paths[1] && !cmd.Flags().Changed("old-values") {
		warn(cmd, "both sides are the same path, with the same values: give the old side its own with --old-values")
	}
	for _, e := range compared.IdleIgnores() {
		warn(cmd, fmt.Sprintf("--ignore %s has no effect: there is no such difference", e))
	}
	if err := f.write(cmd, report); err != nil {
		return err
	}
	if compared.Failed() {
		return exitFailed
	}
	return nil
}
