package steps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/support/suggest"
)

var stepValue = regexp.MustCompile(`"[^"]*"|\b\d+\b|\bN\b`)

// fillers are in so many steps that sharing them shows nothing. "_" stands for a value.
var fillers = strings.Fields("_ a an the i is are has have to of on in for with and it be should node pod pods service ingress deployment")

// Nearest returns the step that shares the most words, in order, with text.
// It is near if it has more than half of the words of text that say something.
func (l *Library) Nearest(text string) (best *Definition, near bool) {
	given, top := wordsOf(text), -1.0
	for _, d := range l.Definitions {
		for _, wording := range []string{d.Example, d.Usage} {
			known := wordsOf(wording)
			// What the user wrote counts for more than what the step has besides.
			score := commonWords(given, known) / (float64(len(given)) + float64(len(known))/4)
			if score > top && isNear(given, known) {
				best, top = d, score
			}
		}
	}
	return best, best != nil
}

func wordsOf(text string) []string {
	text = strings.ToLower(stepValue.ReplaceAllString(text, " _ "))
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" []|,:", r) })
}

func isNear(given, known []string) bool {
	telling, shared := 0, 0
	for _, word := range given {
		if slices.Contains(fillers, word) {
			continue
		}
		if telling++; slices.ContainsFunc(known, func(other string) bool { return alike(word, other) }) {
			shared++
		}
	}
	return 2*shared > telling
}

// alike is true of a word and its misspelling, or another form of it.
func alike(a, b string) bool {
	const short, stem = 3, 5
	if len(a) <= short && len(b) <= short {
		return a == b
	}
	_, misspelt := suggest.Nearest(a, []string{b})
	return misspelt && a[0] == b[0] || len(a) >= stem && len(b) >= stem && a[:stem] == b[:stem]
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
