// Package prose words counts, lists and times for people.
package prose

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Count returns "1 node" or "3 nodes".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Pick(n, noun, noun+"s") }

// Pick returns one if n is 1, and otherwise many.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List returns "a", "a and b" or "a, b and c", and counts the items past the fifth.
func List(items []string) string {
	const most = 5
	if len(items) > most+1 {
		items = append(items[:most:most], fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Strings returns the text of each item.
func Strings[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

// Instant writes a time since the scenario began, as "+2m10.000s".
func Instant(d time.Duration) string {
	seconds := fmt.Sprintf("%.3fs", (d % time.Minute).Truncate(time.Millisecond).Seconds())
	if d < time.Minute {
		return "+" + seconds
	}
	return "+" + strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s") + seconds
}

// Sentence gives text a capital and a full stop.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") && !strings.Contains(text, "\n") {
		text += "."
	}
	// A first word with a hyphen or a digit is a name, such as node-1 or kube-proxy.
	if first, _, _ := strings.Cut(text, " "); text[0] < 'a' || text[0] > 'z' || first == "lbsim" ||
		strings.ContainsAny(first, "-./:0123456789") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Wrap breaks text into lines of at most width columns, where its words allow. It moves no [Reserved] word to the start of one.
func Wrap(text string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(paragraph, " ") {
			lines = append(lines, paragraph)
			continue
		}
		line, words := "", strings.Fields(paragraph)
		for i, word := range words {
			const lookahead = 3
			if line != "" && len(line)+1+len(word) > width && !Reserved(strings.Join(words[i:min(i+lookahead, len(words))], " ")) {
				lines, line = append(lines, line), ""
			}
			if line != "" {
				line += " "
			}
			line += word
		}
		lines = append(lines, line)
	}
	return lines
}

// Table lays rows out as Gherkin does, between bars.
func Table(rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			lines[n] += fmt.Sprintf("| %-*s ", widths[i], cell)
		}
		lines[n] += "|"
	}
	return lines
}
