package prose

import (
	"regexp"
	"strings"
	"unicode"
)

// Printable makes text harmless to a terminal and to a CI runner. It keeps newlines, so use [Line] for a user's value.
func Printable(text string) string {
	return Uncommand(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			return '\uFFFD'
		}
		return r
	}, text), `\[`)
}

// Line is [Printable] for text that must stay on one line. A newline is written as \n.
func Line(text string) string { return strings.ReplaceAll(Printable(text), "\n", `\n`) }

// inlineCommand opens a command that GitHub Actions, Azure Pipelines or TeamCity obeys anywhere in a line.
var inlineCommand = regexp.MustCompile(`(?i)(##(?:vso|teamcity)?)\[`)

// Uncommand replaces the bracket in "##[error]" and its like. Given a format's escape for "[", it leaves the value exact.
func Uncommand(text, bracket string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	return inlineCommand.ReplaceAllString(text, "${1}"+bracket)
}

var reservedStart = regexp.MustCompile(`^(::|##|Passed\b|(Failed|Incomplete|Nothing tested|lbsim|replay|fix):|\d+ scenarios? \()`)

// Reserved reports whether a line that begins with text would pass for a workflow command or for lbsim's own verdict.
// Indentation does not count, since GitHub's runner trims it.
func Reserved(text string) bool { return reservedStart.MatchString(strings.TrimSpace(text)) }

// Guard is [Line] for text that begins a line of output. If its start is [Reserved], a bar goes in front.
func Guard(text string) string {
	if text = Line(text); !Reserved(text) {
		return text
	}
	rest := strings.TrimLeft(text, " ")
	return text[:len(text)-len(rest)] + "| " + rest
}

// Block splits text in which lbsim's line breaks cannot be told from those in a user's value.
// Each line after the first begins with "fix:" or with a bar, so that no value begins one.
func Block(text string) []string {
	lines := strings.Split(Printable(strings.TrimRight(text, "\n")), "\n")
	lines[0] = Guard(lines[0])
	for i, line := range lines[1:] {
		if rest := strings.TrimPrefix(line, "  "); !strings.HasPrefix(line, "  fix: ") && !strings.HasPrefix(line, "  | ") {
			lines[i+1] = strings.TrimRight("  | "+rest, " ")
		}
	}
	return lines
}
