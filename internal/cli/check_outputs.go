package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/check"
	checkoutput "github.com/lbsim/lbsim/internal/check/output"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

// checkOutputs are the places that lbsim check writes to.
type checkOutputs struct {
	formats            []string
	artifacts, feature string
	reports            []checkReport
}

// A checkReport with no file goes to standard output.
type checkReport struct {
	format checkoutput.Format
	file   string
}

// open finds out before the check whether its results can be written.
func (c *checkOutputs) open(inputs []string) error {
	for _, spec := range c.formats {
		name, file, toFile := strings.Cut(spec, ":")
		format, err := checkoutput.Named(name)
		switch {
		case err != nil:
			return err
		case toFile && file == "":
			return fmt.Errorf("--format %s names no file after the colon", spec)
		case slices.ContainsFunc(c.reports, func(r checkReport) bool { return samePlace(r.file, file) }), toFile && samePlace(c.feature, file):
			return fmt.Errorf("two formats would write to the same place: give one a file of its own, as in --format %s:report.txt", name)
		case slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, file) }):
			return fmt.Errorf("--format %s would overwrite a manifest: name another file", spec)
		case toFile:
			if err := safefile.Check(file); err != nil {
				return err
			}
		}
		c.reports = append(c.reports, checkReport{format, file})
	}
	if c.feature != "" {
		if _, err := os.Lstat(c.feature); err == nil {
			return fmt.Errorf("--emit-feature does not overwrite, and %s exists: remove it, or name a new file", c.feature)
		}
		if err := safefile.Check(c.feature); err != nil {
			return err
		}
	}
	if c.artifacts != "" {
		if err := os.MkdirAll(c.artifacts, 0o755); err != nil {
			return fmt.Errorf("cannot make the folder for artifacts: %w", err)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && x.Mode().IsRegular() && os.SameFile(x, y)
}

func (c *checkOutputs) write(cmd *cobra.Command, report *check.Report) error {
	var errs []error
	for _, r := range c.reports {
		if r.file == "" {
			if err := r.format(cmd.OutOrStdout(), report, paletteFor(cmd.OutOrStdout())); err != nil {
				errs = append(errs, fmt.Errorf("cannot write the results: %w", err))
			}
			continue
		}
		var text bytes.Buffer
		err := r.format(&text, report, false)
		if err == nil {
			err = safefile.Write(r.file, text.Bytes())
		}
		errs = append(errs, err)
	}
	if c.feature != "" {
		errs = append(errs, writeFeature(c.feature, report))
	}
	if c.artifacts != "" {
		errs = append(errs, writeCheckArtifacts(c.artifacts, report))
	}
	return errors.Join(errs...)
}

func writeFeature(path string, report *check.Report) error {
	text, err := report.Feature()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write the scenario: %w", err)
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
