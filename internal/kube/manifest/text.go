package manifest

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// text turns a file into UTF-8 with Unix line ends.
func (r *reader) text(name string, data []byte) (string, bool) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
		// Files joined with cat each bring their own mark.
		return strings.ReplaceAll(text, "\n"+byteOrderMark, "\n"), true
	}
	line := max(r.FirstLine, 1)
	for text := range bytes.Lines(data) {
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			break
		}
		line++
	}
	r.report(Problem{
		File: name, Line: line, Message: "this is not UTF-8 text, nor UTF-16 with a byte order mark", Fix: "save the file as UTF-8",
	})
	return "", false
}

// split cuts the text at its "---" lines, as kubectl does before it parses, so
// that a fault in one document does not hide those in the next.
func (r *reader) split(name, text string, source *Rendering) []*document {
	var documents []*document
	base := max(r.FirstLine-1, 0)
	d := &document{reader: r, origin: origin{file: name, lines: lineMap{base, source}}}
	start, end, number, hasContent := 0, 0, 0, false
	finish := func() {
		if hasContent {
			d.text = text[start:end]
			documents = append(documents, d)
		}
	}
	for line := range strings.Lines(text) {
		number++
		switch rest, isSeparator := strings.CutPrefix(line, "---"); {
		case isSeparator && isBlank(rest):
			finish()
			d = &document{reader: r, origin: origin{file: name, lines: lineMap{base + number, source}}}
			start, hasContent = end+len(line), false
		case hasContent:
		case r.FirstLine == 0 && helmSource(line) != "":
			d.template = helmSource(line)
		default:
			hasContent = !isBlank(line) && !strings.HasPrefix(line, "%YAML")
		}
		end += len(line)
		if len(r.objects)+len(documents) > maxObjects {
			r.stop(tooMany(name))
			return nil
		}
	}
	finish()
	return documents
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// helmSource is the file that a comment written by helm template names.
func helmSource(line string) string {
	path, ok := strings.CutPrefix(line, "# Source: ")
	path = strings.TrimSpace(path)
	if ok && !strings.ContainsAny(path, ": ") && (strings.Contains(path, "/templates/") || strings.Contains(path, "crds/")) {
		return path
	}
	return ""
}

// withoutSchemas replaces the schemas of a large CustomResourceDefinition by
// one that takes anything, and keeps the other lines where they are. Schemas
// run to megabytes, and have no bearing on traffic.
func withoutSchemas(text string) (string, bool) {
	const large = 32 << 10
	if len(text) < large || !strings.Contains("\n"+text, "\nkind: CustomResourceDefinition\n") {
		return "", false
	}
	var kept strings.Builder
	schemaIndent := -1
	for line := range strings.Lines(text) {
		if schemaIndent >= 0 && (indentOf(line) > schemaIndent || isBlank(line)) {
			kept.WriteByte('\n')
			continue
		}
		schemaIndent = -1
		if strings.TrimSpace(line) == "openAPIV3Schema:" {
			schemaIndent = indentOf(line)
			line = strings.TrimRight(line, " \n") + " {type: object, x-kubernetes-preserve-unknown-fields: true}\n"
		}
		kept.WriteString(line)
	}
	return kept.String(), true
}
