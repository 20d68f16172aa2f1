package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// longestRun is how many characters of a value go on one line. Gherkin reads no line over 64 KiB.
const longestRun = 2000

// placeholder stands for an awkward string while the library lays the document out.
const placeholder = "lbsim-quoted-"

var (
	placeholders = regexp.MustCompile(placeholder + `\d+`)
	// What Gherkin takes for the end of a doc string, and what a CI runner obeys.
	misread = regexp.MustCompile(`"""|\\"|` + "```" + `|##|` + placeholder)
)

// Marshal writes an object as YAML that reads back exactly, also from a Gherkin doc string, and in which no value begins a line.
func Marshal(object map[string]any) (string, error) {
	quoted := map[string]string{}
	text, err := yaml.Marshal(replaceStrings(object, func(s string) string {
		if !isAwkward(s) {
			return s
		}
		name := placeholder + strconv.Itoa(len(quoted))
		quoted[name] = quote(s)
		return name
	}))
	return placeholders.ReplaceAllStringFunc(string(text), func(name string) string { return quoted[name] }), err
}

func isAwkward(s string) bool {
	unprintable := func(r rune) bool { return !strconv.IsPrint(r) }
	if len(s) > longestRun || s == "<<" || misread.MatchString(s) || strings.ContainsFunc(s, unprintable) {
		return true
	}
	// A key begins a line, and the library may fold a value at any of its spaces.
	for rest, more := s+":", true; more; _, rest, more = strings.Cut(rest, " ") {
		if prose.Reserved(rest) {
			return true
		}
	}
	return false
}

// quote writes a double-quoted scalar (YAML 1.2, section 7.3.1) with no quote inside it.
func quote(s string) string {
	var b strings.Builder
	for i, r := range []rune(s) {
		switch {
		case i > 0 && i%longestRun == 0:
			fmt.Fprintf(&b, "\\\n%16s\\U%08x", "", r)
		case r == '"':
			b.WriteString(`\x22`)
		default:
			escaped := strconv.Quote(string(r))
			b.WriteString(escaped[1 : len(escaped)-1])
		}
	}
	return `"` + prose.Uncommand(b.String(), `\x5b`) + `"`
}

// replaceStrings returns a copy of a JSON value, with its keys and strings replaced.
func replaceStrings(value any, replace func(string) string) any {
	switch v := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			copied[replace(key)] = replaceStrings(v[key], replace)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = replaceStrings(item, replace)
		}
		return copied
	case string:
		return replace(v)
	}
	return value
}
