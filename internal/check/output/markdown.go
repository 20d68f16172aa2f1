package output

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// commentRoom is what a report may take of the 65,536 characters that GitHub allows a comment.
const commentRoom = 60_000

// writeMarkdown puts all that holds users' text in code spans and fences. GitHub reads no link, mention or tag there.
func writeMarkdown(w io.Writer, r *check.Report, _ report.Palette) error {
	p, all, command := &page{Report: r}, merge(r), "check"
	if r.Diff != nil {
		command = "diff"
	}
	text, leftOut := fmt.Sprintf("### lbsim %s\n\n**%s**\n", command, p.verdict(all)), 0
	add := func(part string) {
		if len(text)+len(part) > commentRoom {
			leftOut++
		} else if part != "" {
			text += "\n" + part
		}
	}
	for _, f := range shown(all) {
		add(p.markdown(f))
	}
	var gaps []string
	for _, o := range r.Clouds {
		for _, gap := range Gaps(o) {
			gaps = append(gaps, prose.Line(strings.TrimSpace(gap.Sentence()+" "+p.on([]string{o.Cloud}))))
		}
	}
	if gaps != nil {
		add("**Without a sure verdict**\n\n" + fence("text", gaps))
	}
	if patch, _ := patchOf(r); patch != "" {
		add(folded("The verified fixes, for git apply",
			fence("diff", strings.Split(strings.TrimSuffix(prose.Printable(strings.ReplaceAll(patch, "\r\n", "\n")), "\n"), "\n"))))
	}
	section := func(title string, write func()) {
		p.paragraphs = nil
		if write(); p.paragraphs != nil {
			add(folded(title, fence("text", strings.Split(strings.TrimSuffix(strings.Join(p.paragraphs, "\n"), "\n"), "\n"))))
		}
	}
	if r.Diff == nil {
		section("Results", func() {
			for _, o := range r.Clouds {
				p.results(o)
			}
		})
		section("What was assumed", func() { p.assumptions(all) })
	} else {
		section("What was assumed", func() { p.assumptions(p.diffGuesses()) })
	}
	if leftOut > 0 {
		text += fmt.Sprintf("\n%s left out, to fit a comment. `--format text` has everything.\n",
			prose.Count(leftOut, "part")+prose.Pick(leftOut, " is", " are"))
	}
	_, err := io.WriteString(w, text)
	return err
}

func (p *page) markdown(f *shared) string {
	head := fmt.Sprintf("**%s** %s %s", f.Severity, span(string(f.Code)), span(f.Object))
	if f.File != "" {
		head += " at " + span(fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	if on := p.on(f.clouds); on != "" {
		head += " on " + span(strings.Trim(on, "[]"))
	}
	body := p.Finding(f.Finding)[1:]
	for i := range body {
		body[i] = strings.TrimPrefix(body[i], "  ")
	}
	text := head + "\n\n" + fence("text", body)
	if f.Rendered != "" {
		text += "\n" + folded("The edits, and the object as it is then rendered",
			fence("yaml", append(editLines(f.Edits), printableLines(f.Rendered)...)))
	}
	var more []string
	for _, c := range f.consequences {
		c.Fix, c.Verified = "", false
		more = append(more, p.lines(c)...)
	}
	if more != nil {
		text += "\n" + folded(prose.Count(len(f.consequences), "consequence"), fence("text", more))
	}
	return text
}

func folded(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n</details>\n"
}

var backticks = regexp.MustCompile("`+")

// ticksAround returns more backticks than any run in some text (CommonMark, 4.5 and 6.1).
func ticksAround(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func span(text string) string {
	text = prose.Line(text)
	if ticks := ticksAround(text, 1); len(ticks) > 1 {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

func fence(language string, lines []string) string {
	// The report may be printed to a job's log.
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			lines[i] = prose.Guard(line)
		}
	}
	text := report.HideKeys(strings.Join(lines, "\n"))
	ticks := ticksAround(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks + "\n"
}
