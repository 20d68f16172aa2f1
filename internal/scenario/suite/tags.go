package suite

import (
	"fmt"
	"slices"
	"strings"
)

// A tagFilter is godog's: "&&" joins groups that must all hold, "," their
// alternatives, and "~" negates a tag.
type tagFilter [][]string

func parseTags(expression string) (tagFilter, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, nil
	}
	var filter tagFilter
	for group := range strings.SplitSeq(expression, "&&") {
		var terms []string
		for term := range strings.SplitSeq(group, ",") {
			term = strings.ReplaceAll(strings.TrimSpace(term), "@", "")
			if strings.TrimPrefix(term, "~") == "" || strings.ContainsAny(term, " ()!|&") {
				return nil, fmt.Errorf(`cannot read the tags %q: write "@a,@b" for either, "@a && @b" for both and "~@a" for not`, expression)
			}
			terms = append(terms, term)
		}
		filter = append(filter, terms)
	}
	return filter, nil
}

func (f tagFilter) admits(tags []string) bool {
	holds := func(term string) bool {
		tag, negated := strings.CutPrefix(term, "~")
		return slices.Contains(tags, "@"+tag) != negated
	}
	return !slices.ContainsFunc(f, func(terms []string) bool { return !slices.ContainsFunc(terms, holds) })
}
