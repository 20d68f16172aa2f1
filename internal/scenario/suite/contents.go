package suite

import (
	"slices"
	"strings"
)

// Contents is what planning came across, whether or not it was selected.
type Contents struct {
	// Files are the feature files and the manifests that they apply, of those that the operating system holds.
	Files []string
	Tags  []string

	scenarios int
}

func (c *Contents) add(s Scenario) {
	c.scenarios++
	for _, tag := range s.Tags {
		if !slices.Contains(c.Tags, tag) {
			c.Tags = append(c.Tags, tag)
		}
	}
}

// Absent returns the tags in an expression that none of the scenarios has. With no scenarios it returns none.
func (c *Contents) Absent(expression string) (tags []string) {
	filter, _ := parseTags(expression) // Plan reports one that cannot be read
	for _, term := range slices.Concat(filter...) {
		if tag := strings.TrimPrefix(term, "~"); c.scenarios > 0 && !hasTag(c.Tags, tag) && !slices.Contains(tags, "@"+tag) {
			tags = append(tags, "@"+tag)
		}
	}
	return tags
}
