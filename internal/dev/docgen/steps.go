package main

import (
	"fmt"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
)

func stepsPage(library *steps.Library, clouds []cloud.Definition) string {
	var page strings.Builder
	page.WriteString(generated + "# Steps\n\nAll that a scenario can say. `lbsim steps WORD` searches this list, " +
		"and [Scenarios](scenarios.md) explains time and the default world.\n\n")
	page.WriteString("```text\n" + steps.Legend + "```\n")

	var titles []string
	rows := map[string]string{}
	add := func(title string, d *steps.Definition) {
		if rows[title] == "" {
			titles = append(titles, title)
		}
		meaning := literal(prose.Sentence(d.Meaning))
		if d.Argument != "" {
			meaning += fmt.Sprintf(" Takes a %s.", d.Argument)
		}
		if d.Example != d.Usage {
			meaning += "<br>Example: `" + d.Example + "`"
		}
		rows[title] += row("`"+d.Usage+"`", meaning)
	}
	for _, d := range library.Definitions {
		if d.Cloud == "" {
			add(string(d.Group), d)
		}
	}
	for _, c := range clouds {
		for _, d := range library.Definitions {
			if d.Cloud == c.Name {
				add("Only on "+c.Title, d)
			}
		}
	}
	for _, title := range titles {
		page.WriteString("\n## " + title + "\n\n" + header("Step", "Meaning") + rows[title])
	}
	return page.String() + tagsSection(clouds)
}

func tagsSection(clouds []cloud.Definition) string {
	section := "\n## Tags\n\nA tag says what a scenario needs. Where that is lacking, the scenario is skipped with the reason. " +
		"`@needs-virtual-time` skips it on envtest and kind.\n\n" + header("Tag", "Skipped on", "Why")
	for _, need := range cloud.Needs() {
		for _, c := range clouds {
			if why := c.Lacks[need]; why != "" {
				section += row("`@needs-"+string(need)+"`", c.Title, literal(prose.Sentence(why)))
			}
		}
	}
	return section
}
