package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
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

func openOutputs(specs []string, stdout io.Writer, d *destinations) (outputs, error) {
	var all outputs
	for _, spec := range specs {
		if strings.HasSuffix(spec, ".feature") {
			return nil, fmt.Errorf("--format %s would overwrite a feature file: name another file", prose.Line(spec))
		}
		name, file, err := d.claimFormat(spec)
		if err != nil {
			return nil, err
		}
		o, w := &output{file: file, buffer: &bytes.Buffer{}}, stdout
		if file != "" {
			w = o.buffer
		}
		if o.Format, err = report.NewFormat(name, w, paletteFor(w)); err != nil {
			return nil, err
		}
		o.name, o.to = name, w
		all = append(all, o)
	}
	return all, nil
}

// bySeed has the formats for people give each scenario once, however many seeds it runs on.
func (all outputs) bySeed() {
	for _, o := range all {
		if o.name == "pretty" || o.name == "progress" {
			o.name, o.Format = "seeds", report.NewSeeds(o.to, paletteFor(o.to))
		}
	}
}

// showDots reports whether a terminal gets a mark for each scenario, on a line that stays open.
func (all outputs) showDots() bool {
	return slices.ContainsFunc(all, func(o *output) bool { return o.name == "progress" && isTerminal(o.to) })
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
