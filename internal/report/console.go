package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// A Format writes a run. Add is called for each result in order, and Finish at the end.
type Format interface {
	Add(*Result) error
	Finish(all []*Result, took time.Duration) error
}

// Formats lists the names that NewFormat takes.
func Formats() []string { return []string{"pretty", "progress", "junit", "cucumber"} }

// NewFormat returns the format of that name.
func NewFormat(name string, w io.Writer, p Palette) (Format, error) {
	switch name {
	case "pretty":
		return &pretty{console: console{w, p}}, nil
	case "progress":
		return &progress{console: console{w, p}}, nil
	case "junit":
		return atEnd(func(all []*Result, took time.Duration) error { return writeJUnit(w, all, took) }), nil
	case "cucumber":
		return atEnd(func(all []*Result, _ time.Duration) error { return writeCucumber(w, all) }), nil
	}
	return nil, fmt.Errorf("there is no format %q: choose from %s", name, strings.Join(Formats(), ", "))
}

// atEnd is a format that is one document.
type atEnd func([]*Result, time.Duration) error

func (atEnd) Add(*Result) error                                { return nil }
func (f atEnd) Finish(all []*Result, took time.Duration) error { return f(all, took) }

type console struct {
	out io.Writer
	Palette
}

func (c console) write(text string) error {
	_, err := io.WriteString(c.out, text)
	return err
}

func colourOf(s Status) string {
	return map[Status]string{Passed: Green, Failed: Red, Skipped: Cyan}[s]
}

// placed returns text with a place in a file to its right.
func (c console) placed(colour, text, file string, line int) string {
	const column = 66
	return c.Paint(colour, text) + strings.Repeat(" ", max(2, column-len(text))) + c.Paint(Faint, fmt.Sprintf("%s:%d", file, line)) + "\n"
}

func (c console) heading(r *Result) string {
	return c.placed(Bold, "  Scenario: "+r.Title(), r.File, r.Line)
}

func (c console) step(r *Result, i int) string {
	step, status := r.Steps[i], r.Outcomes[i].Status
	text := c.Paint(colourOf(status), "    "+step.Keyword+step.Text) + "\n"
	if status == Failed {
		text = c.placed(Red, "    "+step.Keyword+step.Text, r.File, step.Line)
	}
	lines := prose.Table(step.Table)
	if step.DocString != nil {
		lines = strings.Split(`"""`+"\n"+HideKeys(step.DocString.Content)+"\n"+`"""`, "\n")
	}
	for i := range lines {
		lines[i] = c.Paint(Faint, prose.Guard(lines[i]))
	}
	if text += Indent("      ", lines); status == Failed {
		text += Indent("      ", c.Explanation(r))
	}
	return text
}

// remarks are what must be said of a scenario that did not fail.
func (c console) remarks(r *Result) string {
	var lines []string
	if r.Status == Skipped {
		lines = []string{c.Paint(Cyan, "skipped: "+r.Reason)}
	}
	for _, f := range r.Unmodelled {
		lines = append(lines, c.Finding(f)...)
	}
	return Indent("    ", lines)
}

func (c console) summary(all []*Result, took time.Duration) string {
	if len(all) == 0 {
		return "0 scenarios\n"
	}
	tally := Count(all)
	var parts []string
	for _, s := range []Status{Passed, Failed, Skipped} {
		if tally[s] > 0 {
			parts = append(parts, c.Paint(colourOf(s), fmt.Sprintf("%d %s", tally[s], s)))
		}
	}
	return fmt.Sprintf("%s (%s) in %s\n", prose.Count(len(all), "scenario"), strings.Join(parts, ", "), took.Round(time.Millisecond))
}

// pretty prints every step.
type pretty struct {
	console
	file string
}

func (p *pretty) Add(r *Result) error {
	text := ""
	if r.File != p.file {
		text, p.file = p.Paint(Bold, "Feature: "+r.Feature)+"\n\n", r.File
	}
	text += p.heading(r)
	for i := range r.Steps {
		if r.Outcomes[i].Status != Skipped {
			text += p.step(r, i)
		}
	}
	return p.write(text + p.remarks(r) + "\n")
}

func (p *pretty) Finish(all []*Result, took time.Duration) error {
	var failed []string
	for _, r := range all {
		if r.Status == Failed && len(all) > 1 {
			failed = append(failed, prose.Line(r.Replay()+"  # "+r.Name))
		}
	}
	text := ""
	if len(failed) > 0 {
		text = p.Paint(Red, "Failed:") + "\n" + Indent("  ", failed) + "\n"
	}
	return p.write(text + p.summary(all, took))
}

// progress prints a mark for each scenario, and then only what went wrong or was left out.
type progress struct {
	console
	marks int
}

func (p *progress) Add(r *Result) error {
	const marksPerLine = 70
	mark := p.Paint(colourOf(r.Status), map[Status]string{Passed: ".", Failed: "F", Skipped: "-"}[r.Status])
	if p.marks++; p.marks%marksPerLine == 0 {
		mark += fmt.Sprintf(" %d\n", p.marks)
	}
	return p.write(mark)
}

func (p *progress) Finish(all []*Result, took time.Duration) error {
	var remarks, failures strings.Builder
	for _, r := range all {
		if r.Status == Failed {
			failures.WriteString(p.heading(r) + p.step(r, r.Failure.Step) + "\n")
		} else if text := p.remarks(r); text != "" {
			remarks.WriteString(p.heading(r) + text + "\n")
		}
	}
	return p.write("\n\n" + remarks.String() + failures.String() + p.summary(all, took))
}

// Explain returns the failed step and its explanation, as plain text.
func (r *Result) Explain() string { return "\n" + console{}.step(r, r.Failure.Step) }
