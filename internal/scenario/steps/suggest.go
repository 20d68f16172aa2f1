package steps

import (
	"regexp"
	"strings"
)

// Nearest returns the step that shares the most words, in order, with text.
func (l *Library) Nearest(text string) *Definition {
	value := regexp.MustCompile(`"[^"]*"|\b\d+\b|\bN\b`)
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(value.ReplaceAllString(s, " _ ")), func(r rune) bool { return strings.ContainsRune(" []|,:", r) })
	}
	given := words(text)
	best, top := l.Definitions[0], -1.0
	for _, d := range l.Definitions {
		for _, wording := range []string{d.Example, d.Usage} {
			known := words(wording)
			// What the user wrote counts for more than what the step has besides.
			if score := commonWords(given, known) / (float64(len(given)) + float64(len(known))/4); score > top {
				best, top = d, score
			}
		}
	}
	return best
}

// commonWords weighs the longest common subsequence, where words that begin alike count in part.
func commonWords(a, b []string) float64 {
	const stem = 3
	row := make([]float64, len(b)+1)
	for _, x := range a {
		diagonal := 0.0
		for j, y := range b {
			weight := 0.0
			if x == y {
				weight = 1
			} else if len(x) >= stem && len(y) >= stem && x[:stem] == y[:stem] {
				weight = 0.7
			}
			diagonal, row[j+1] = row[j+1], max(row[j+1], row[j], diagonal+weight)
		}
	}
	return row[len(b)]
}
