package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

const findingsIntroduction = "# Findings\n\n" +
	"A finding has a code that never changes, a severity, the object with its file and line, the evidence and a fix.\n" +
	"What makes traffic fail, or exposes what was meant to be private, is an error. To accept a finding, list its code in\n" +
	"the object's `lbsim.io/ignore` annotation, or pass `--ignore CODE[:OBJECT]` to [`lbsim check`](check.md).\n\n"

func findingsPage(repository fs.FS, library *steps.Library, clouds []cloud.Definition) (string, error) {
	examples, err := examples(repository, library, clouds)
	if err != nil {
		return "", err
	}
	var body strings.Builder
	index := map[finding.Severity][]string{}
	for _, e := range finding.Catalogue() {
		index[e.Severity] = append(index[e.Severity], fmt.Sprintf("[`%s`](#%[1]s)", e.Code))
		example, found := examples[e.Code]
		shown := fmt.Sprintf("\"%s\" in [%s](../%[2]s)", literal(example.Name), example.File)
		if e.Check != "" {
			shown = fmt.Sprintf("only [`lbsim check`](check.md) gives it, as in `%s`", e.Check)
		} else if !found {
			err = errors.Join(err, fmt.Errorf("no scenario shows %s: write one with the step `the diagnosis includes \"%[1]s\"`", e.Code))
		}
		fmt.Fprintf(&body, "\n## %s\n\n%s\n\n- **Severity:** %s\n- **Fix:** %s\n- **See it:** %s\n",
			e.Code, e.Cause, strings.TrimSpace(string(e.Severity)+". "+e.Otherwise), e.Fix, shown)
	}
	table := header("Usual severity", "Codes")
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		table += row(string(severity), strings.Join(index[severity], ", "))
	}
	return generated + findingsIntroduction + table + body.String(), err
}

// examples finds the first scenario that expects each code. Real incidents come ahead of the specification.
func examples(repository fs.FS, library *steps.Library, clouds []cloud.Definition) (map[finding.Code]suite.Scenario, error) {
	expects := regexp.MustCompile(`^the diagnosis includes "([^"]+)"`)
	found := map[finding.Code]suite.Scenario{}
	for _, folder := range []string{"scenarios", "features"} {
		jobs, err := suite.Plan(suite.Selection{Paths: []string{folder}, FS: repository, Clouds: clouds, Library: library})
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			for _, step := range job.Steps {
				match := expects.FindStringSubmatch(step.Text)
				if match != nil && job.Skip == "" && found[finding.Code(match[1])].File == "" {
					found[finding.Code(match[1])] = job.Scenario
				}
			}
		}
	}
	return found, nil
}
