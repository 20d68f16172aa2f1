package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

// An output is one --format. One that names a file is held back until the end,
// so that a good report is never replaced by half of one.
type output struct {
	report.Format
	name   string
	to     io.Writer
	file   string
	buffer *bytes.Buffer
	broken bool
}

type outputs []*output

func openOutputs(specs []string, stdout io.Writer) (outputs, error) {
	var all outputs
	for _, spec := range specs {
		name, file, toFile := strings.Cut(spec, ":")
		o, w := &output{file: file, buffer: &bytes.Buffer{}}, stdout
		switch {
		case toFile && file == "":
			return nil, fmt.Errorf("--format %s names no file after the colon", spec)
		case slices.ContainsFunc(all, func(other *output) bool { return samePlace(other.file, file) }):
			return nil, fmt.Errorf("two formats would write to the same place: give one a file of its own, as in --format %s:report.txt", name)
		case strings.HasSuffix(file, ".feature"):
			return nil, fmt.Errorf("--format %s would overwrite a feature file: name another file", spec)
		case toFile:
			if err := safefile.Check(file); err != nil {
				return nil, err
			}
			w = o.buffer
		}
		var err error
		if o.Format, err = report.NewFormat(name, w, paletteFor(w)); err != nil {
			return nil, err
		}
		o.name, o.to = name, w
		all = append(all, o)
	}
	return all, nil
}

// samePlace compares files that need not exist. "" is standard output.
func samePlace(a, b string) bool {
	if a == "" || b == "" {
		return a == b
	}
	x, errA := filepath.Abs(a)
	y, errB := filepath.Abs(b)
	return errA == nil && errB == nil && x == y || sameFile(a, b)
}

// bySeed has the formats for people give each scenario once, however many seeds it runs on.
func (all outputs) bySeed() {
	for _, o := range all {
		if o.name == "pretty" || o.name == "progress" {
			o.Format = report.NewSeeds(o.to, paletteFor(o.to))
		}
	}
}

func (all outputs) add(r *report.Result) error {
	var errs []error
	for _, o := range all {
		errs = append(errs, o.check(o.Add(r)))
	}
	return errors.Join(errs...)
}

func (all outputs) finish(results []*report.Result, took time.Duration) error {
	var errs []error
	for _, o := range all {
		err := o.check(o.Finish(results, took))
		if err == nil && o.file != "" {
			err = safefile.Write(o.file, o.buffer.Bytes())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// check words an output's first error, and passes over its later ones.
func (o *output) check(err error) error {
	if err == nil || o.broken {
		return nil
	}
	o.broken = true
	return fmt.Errorf("cannot write the results: %w", err)
}
