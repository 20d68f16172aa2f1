package manifest

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

var (
	blockHeader   = regexp.MustCompile(`(^|:\s+|-\s+)[|>][-+0-9]*\s*(#.*)?$`)
	quotedOrNote  = regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|(^|\s)#.*`)
	leadingTab    = regexp.MustCompile(`^[ -]*\t`)
	noBreakSpace  = regexp.MustCompile(`(?m)(^[ -]*|:)\x{A0}`)
	curlyAtEdge   = regexp.MustCompile(`(^|:\s|-\s|[\[{,])\s*[“”‘’„]|[“”’]\s*($|[:,\]}])`)
	templateSpan  = regexp.MustCompile(`\{\{.*?(\}\}|$)`)
	errorPosition = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// explain reports why a document does not parse. Where the cause is one of the
// usual slips, it names every line that has one, and returns the document as it
// would be without them, so that the remaining problems are found in the same run.
func (d *document) explain(err error, jsonError *syntaxError) []*yaml.Node {
	lines := strings.Split(d.text, "\n")
	reshaped := d.repair(lines, jsonError != nil)
	if !d.repaired {
		if jsonError != nil {
			d.fault(jsonError.line, "invalid JSON: "+jsonError.message, "look for a missing comma, quote or bracket")
		} else {
			d.syntaxFault(d.text, err)
		}
		return nil
	}
	text := strings.Join(lines, "\n")
	for _, tabWidth := range []int{2, 4, 8} {
		var roots []*yaml.Node
		if roots, err = parseYAML(strings.ReplaceAll(text, "\t", strings.Repeat(" ", tabWidth))); err == nil {
			return roots
		}
		if !strings.Contains(text, "\t") {
			break
		}
	}
	if !reshaped {
		d.syntaxFault(text, err)
	}
	return nil
}

// repair reports the usual slips outside block text, and rewrites all but the
// tabs. reshaped says that the structure is now a guess.
func (d *document) repair(lines []string, isJSON bool) (reshaped bool) {
	blockIndent := -1
	for i, line := range lines {
		if d.stopped || isBlank(line) && !strings.Contains(line, "\t") || blockIndent >= 0 && indentOf(line) > blockIndent {
			continue
		}
		if blockIndent = -1; blockHeader.MatchString(line) {
			blockIndent = len(line) - len(strings.TrimLeft(line, " -"))
		}
		if !isJSON && leadingTab.MatchString(line) {
			d.fault(i+1, "a tab in the indentation, which YAML forbids", "indent with spaces")
			d.repaired, reshaped = true, true
		}
		switch bare := quotedOrNote.ReplaceAllString(line, `""`); {
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			d.cause(i+1, "a Markdown code fence", "remove this line")
			d.repaired, lines[i] = true, ""
		case noBreakSpace.MatchString(bare):
			d.cause(i+1, "a no-break space (U+00A0), as web pages have, where YAML needs a plain one", "retype the spaces")
			d.repaired, lines[i] = true, strings.ReplaceAll(line, "\u00A0", " ")
		case strings.Contains(bare, "{{"):
			d.cause(i+1, templateMessage, templateFix)
			d.repaired, reshaped = true, true
			if lines[i] = templateSpan.ReplaceAllString(line, "x"); strings.Trim(lines[i], "x \t") == "" {
				lines[i] = ""
			}
		case strings.ContainsAny(bare, curlyQuotes) && curlyAtEdge.MatchString(bare):
			d.cause(i+1, curlyMessage, curlyFix)
			d.repaired = true
			lines[i] = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'").Replace(line)
		}
	}
	return reshaped
}

// syntaxFault reports a syntax error in the words of kubectl's parser, which
// also names the line of the fault where the newer names the start of its block.
func (d *document) syntaxFault(text string, err error) {
	if !errors.Is(err, errComplexKey) {
		if older := yamlv2.Unmarshal([]byte(text), &unread{}); older != nil {
			err = older
		}
	}
	parts := errorPosition.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	message, fix := parts[2], "check the indentation of this line and the one before"
	const quoteStar = `put a value that begins with * or & in quotes, as in "*.example.com"`
	switch anchor := unknownAnchor.FindStringSubmatch(message); {
	case anchor != nil:
		before, _, _ := strings.Cut(text, "*"+anchor[1])
		line, fix = strings.Count(before, "\n")+1, "define the anchor earlier in the same document, or "+quoteStar
	case strings.Contains(message, "alphabetic or numeric"):
		fix = quoteStar
	case strings.HasPrefix(message, "did not find expected ','"), strings.Contains(message, "end of stream"),
		strings.Contains(message, "document indicator"):
		fix = "close the bracket or quote that is open here"
	case strings.HasPrefix(message, "did not find expected"):
		line++ // the parser, unlike the scanner, counts from zero
	case strings.HasPrefix(message, "mapping values are not allowed"):
		fix = `check the indentation here and the colon on the line before, and put a value that contains ": " in quotes`
	case strings.HasPrefix(message, "could not find expected ':'"):
		fix = `write "key: value", with a space after the colon, here or on the line before`
	case strings.Contains(message, "cannot start any token"):
		fix = "put a value that begins with @, % or ` in quotes"
	case strings.Contains(message, "escape"):
		fix = "put a value that has backslashes in single quotes"
	case strings.Contains(message, "control characters"):
		at := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 })
		line, fix = strings.Count(text[:max(at, 0)], "\n")+1, "remove them; colour codes from a terminal are the usual source"
	}
	d.fault(min(max(line, 1), strings.Count(strings.TrimRight(text, "\n"), "\n")+1), "invalid YAML: "+message, fix)
}

// unread lets a document be parsed without expanding its aliases.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }
