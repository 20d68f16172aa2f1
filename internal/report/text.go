package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// width is where prose is wrapped, before its indent.
const width = 88

// significantWait is the gap between two hops that earns the second its own time.
const significantWait = 100 * time.Millisecond

// A Palette colours text for a terminal if it is true.
type Palette bool

// The colours, as ANSI codes.
const (
	Red    = "31"
	Green  = "32"
	Yellow = "33"
	Cyan   = "36"
	Faint  = "2"
	Bold   = "1"
)

// Paint returns text in a colour, on one line, and with any control characters of its own made harmless.
func (p Palette) Paint(colour, text string) string {
	if text = prose.Line(text); !p || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Indent puts a prefix in front of each line that is not empty, and ends each line.
func Indent(prefix string, lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		if line != "" {
			b.WriteString(prefix + line)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// wrap lays out one paragraph, with a prefix for its first line and another for the rest.
func wrap(first, rest, text string) []string {
	lines := prose.Wrap(strings.TrimSpace(prose.Line(text)), width-len(rest))
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

// evidence gives each item of a finding that lists things a dash. In any other finding, a newline is from a user's value.
func evidence(f finding.Finding) []string {
	items := []string{f.Message}
	if f.Code == finding.RequestsLost || f.Code == finding.LeakedResource || f.Code == finding.ChangeStalled {
		items = strings.Split(f.Message, "\n")
	}
	lines := wrap("  ", "  ", prose.Guard(items[0]))
	for _, item := range items[1:] {
		// An indented item names something, and stays whole.
		if strings.HasPrefix(item, " ") {
			lines = append(lines, "  - "+prose.Line(strings.TrimSpace(item)))
		} else {
			lines = append(lines, wrap("  - ", "    ", item)...)
		}
	}
	if e := f.Example; e != nil {
		lines = append(lines, "    "+prose.Guard(e.Request+", from "+e.Client),
			"    before: "+prose.Line(e.Before), "    after:  "+prose.Line(e.After))
	}
	return lines
}

// Finding returns a finding's lines: what and where, the evidence, the fix.
func (p Palette) Finding(f finding.Finding) []string {
	colour := map[finding.Severity]string{finding.Error: Red, finding.Warning: Yellow, finding.Note: Cyan}[f.Severity]
	head := p.Paint(colour, string(f.Severity)) + " " + p.Paint(Bold, string(f.Code)) + "  " + prose.Line(f.Object)
	if f.File != "" {
		head += "  " + p.Paint(Faint, fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	if f.Template != "" {
		head += "  " + p.Paint(Faint, "from "+f.Template)
	}
	if f.Ignored {
		head += "  (ignored)"
	}
	lines := append([]string{head}, evidence(f)...)
	if f.Fix != "" && f.Fix != "nothing." {
		lines = append(lines, wrap("  ", "  ", "fix: "+f.Fix)...)
	}
	if f.Verified {
		lines = append(lines, "  "+p.Paint(Green, "verified:")+
			" checked again with this fix, and the finding is gone. --format patch prints it.")
	}
	return lines
}

// Path returns a line for each hop of a trace.
func (p Palette) Path(t *sim.Trace) []string {
	// A longer name pushes its own line out rather than all of them.
	const widestName = 44
	var times []string
	timeWidth, nameWidth := 0, 0
	for i, hop := range t.Hops {
		at := ""
		if i == 0 || hop.At-t.Hops[i-1].At >= significantWait {
			at = prose.Instant(hop.At)
		}
		times, timeWidth = append(times, at), max(timeWidth, len(at))
		if len(hop.Where) <= widestName {
			nameWidth = max(nameWidth, len(hop.Where))
		}
	}
	lines := make([]string, len(t.Hops))
	for i, hop := range t.Hops {
		what := prose.Line(hop.What())
		if hop.Cause != "" {
			what = p.Paint(Red, what)
		}
		if hop.Src.IsValid() {
			what = fmt.Sprintf("%s > %s  %s", hop.Src, hop.Dst, what)
		}
		lines[i] = fmt.Sprintf("%-*s  %-*s  %s", timeWidth, times[i], nameWidth, prose.Guard(hop.Where), what)
	}
	return lines
}

// Explanation returns what a failed step saw, the diagnosis, one packet's way and how to replay it.
func (p Palette) Explanation(r *Result) []string {
	f := r.Failure
	seen := prose.Block(prose.Sentence(f.Seen))
	lines := slices.Concat(wrap("", "", seen[0]), seen[1:], []string{""})
	hasError := slices.ContainsFunc(f.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
	for _, found := range f.Findings {
		// Beside an error, notes would only be in the way.
		if !hasError || found.Severity != finding.Note {
			lines = append(append(lines, p.Finding(found)...), "")
		}
	}
	if f.Path != nil && len(f.Path.Hops) > 0 {
		lines = append(append(lines, p.Path(f.Path)...), "")
	}
	return append(lines, "replay: "+prose.Line(r.Replay()))
}
