// Package suggest finds what a mistyped word was meant to be.
package suggest

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns the candidate that the word most resembles, if any is close.
func Nearest(word string, candidates []string) (string, bool) {
	if near := Near(word, candidates, 1); len(near) > 0 {
		return near[0], true
	}
	return "", false
}

// Near returns up to n candidates that the word resembles, the closest first.
// Case is ignored, and about one slip in four letters is allowed, up to four.
func Near(word string, candidates []string, n int) []string {
	word = strings.ToLower(word)
	allowed := min(1+len(word)/5, 4)
	slips := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if _, seen := slips[candidate]; seen || len(candidate) > len(word)+allowed || len(word) > len(candidate)+allowed {
			continue
		}
		if slips[candidate] = slipsUpTo(allowed+1, word, strings.ToLower(candidate)); slips[candidate] <= allowed {
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(slips[a]-slips[b], cmp.Compare(a, b)) })
	return near[:min(n, len(near))]
}

// Slips counts insertions, deletions, substitutions and swaps of neighbours.
func Slips(a, b string) int { return slipsUpTo(len(a)+len(b), a, b) }

// slipsUpTo gives up at a limit, and then returns that.
func slipsUpTo(limit int, a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = 1 + min(old[j], old[j+1], row[j])
			if a[i] == b[j] {
				row[j+1] = min(row[j+1], old[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if slices.Min(row) >= limit {
			return limit
		}
	}
	return row[len(b)]
}
