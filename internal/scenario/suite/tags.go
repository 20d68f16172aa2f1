package suite

import (
	"fmt"
	"slices"
	"strings"
)

// A tagFilter is godog's: "," parts alternatives, "&&" the terms of one that
// must all hold, and "~" negates a tag. So "&&" binds tighter than ",".
type tagFilter [][]string

func parseTags(expression string) (tagFilter, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, nil
	}
	var filter tagFilter
	for group := range strings.SplitSeq(expression, ",") {
		var terms []string
		for term := range strings.SplitSeq(group, "&&") {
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
	fails := func(term string) bool {
		tag, negated := strings.CutPrefix(term, "~")
		return hasTag(tags, tag) == negated
	}
	return f == nil || slices.ContainsFunc(f, func(terms []string) bool { return !slices.ContainsFunc(terms, fails) })
}

func hasTag(tags []string, name string) bool { return slices.Contains(tags, "@"+name) }
