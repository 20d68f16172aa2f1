// Package suite reads feature files and plans a run. Whatever can be found
// wrong without running anything is found here, all of it at once.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// Selection says which scenarios to run.
type Selection struct {
	// Paths are files, folders or FILE:LINE, in FS if that is not nil.
	Paths  []string
	FS     fs.FS
	Tags   string
	Clouds []cloud.Definition
	// Library is the built-in steps. Custom ones are matched ahead of them.
	Library *steps.Library
	Custom  []*regexp.Regexp
	// Contents, if not nil, is filled in as the files are read.
	Contents *Contents
}

// A Job is one scenario on one cloud.
type Job struct {
	Scenario
	// FS holds its file, or is nil for the operating system's.
	FS    fs.FS
	Cloud cloud.Definition
	// Calls has one for each step. That of a custom step has no Definition.
	Calls []steps.Call
	// Skip, if not empty, is why the cloud cannot run it.
	Skip string
	// SeedOffset is added to the run's seed. OneOfSeeds is true if the scenario runs with others too.
	SeedOffset uint64
	OneOfSeeds bool
}

// Plan returns the jobs in the order of their files. Faults in the files are returned as [manifest.Problems].
func Plan(s Selection) ([]Job, error) {
	filter, err := parseTags(s.Tags)
	if err != nil {
		return nil, err
	}
	scenarios, problems := s.read()
	var jobs []Job
	var theirClouds []string
	for _, scenario := range scenarios {
		if s.Contents != nil {
			s.Contents.add(scenario)
		}
		if !filter.admits(scenario.Tags) {
			continue
		}
		_, named, faults := s.match(scenario, "")
		for _, p := range append(faults, misspeltNeeds(scenario)...) {
			if !slices.Contains(problems, p) {
				problems = append(problems, p)
			}
		}
		theirClouds = append(theirClouds, named)
		for _, c := range s.Clouds {
			if named == "" || strings.EqualFold(named, c.Title) {
				calls, _, _ := s.match(scenario, c.Name)
				jobs = append(jobs, Job{Scenario: scenario, FS: s.FS, Cloud: c, Calls: calls, Skip: lacking(c, scenario.Tags)})
			}
		}
	}
	switch {
	case len(problems) > 0:
		return nil, problems
	case len(scenarios) == 0:
		return nil, fmt.Errorf("there is no scenario in %s", prose.Line(strings.Join(s.Paths, ", ")))
	case len(theirClouds) == 0:
		return nil, errors.New("no scenario is selected: none has those tags")
	case len(jobs) == 0:
		slices.Sort(theirClouds)
		return nil, fmt.Errorf("no scenario is selected: they run only on %s, which --cloud leaves out", prose.List(slices.Compact(theirClouds)))
	}
	return jobs, nil
}

func (s Selection) read() (scenarios []Scenario, problems manifest.Problems) {
	type place struct {
		file string
		line int
	}
	source, seen := files{s.FS, s.Contents}, map[place]bool{}
	for _, path := range s.Paths {
		names, line, err := source.expand(path)
		if err != nil {
			problems = append(problems, manifest.Problem{
				File: path, Message: err.Error(), Fix: "name a .feature file or a folder of them; lbsim init writes a first one.",
			})
		}
		for _, name := range names {
			data, err := source.read(name)
			if err != nil {
				problems = append(problems, manifest.Problem{File: name, Message: err.Error()})
				continue
			}
			if ext := name[strings.LastIndex(name, ".")+1:]; ext == "yaml" || ext == "yml" || ext == "json" {
				problems = append(problems, manifest.Problem{
					File: name, Message: "this is a manifest, not a feature file", Fix: "give it to lbsim check --cloud CLOUD instead.",
				})
				continue
			}
			parsed, faults := parse(name, data)
			parsed = slices.DeleteFunc(parsed, func(s Scenario) bool { return !s.pickedBy(line) })
			if problems = append(problems, faults...); line != 0 && len(parsed)+len(faults) == 0 {
				problems = append(problems, manifest.Problem{
					File: name, Line: line, Message: "no scenario is on this line", Fix: `give the line of a "Scenario:".`,
				})
			}
			for _, scenario := range parsed {
				if at := (place{name, scenario.Line}); !seen[at] {
					seen[at], scenarios = true, append(scenarios, scenario)
				}
			}
		}
	}
	return scenarios, problems
}

// match finds each step's definition, and the cloud that the scenario names, if any.
func (s Selection) match(scenario Scenario, cloudName string) (calls []steps.Call, named string, problems manifest.Problems) {
	if len(scenario.Steps) == 0 {
		problems = append(problems, manifest.Problem{
			File: scenario.File, Line: scenario.Line, Message: "the scenario has no steps", Fix: "begin each step with Given, When, Then or And.",
		})
	}
	for _, step := range scenario.Steps {
		if slices.ContainsFunc(s.Custom, func(r *regexp.Regexp) bool { return r.MatchString(step.Text) }) {
			calls = append(calls, steps.Call{})
			continue
		}
		call, problem := resolve(s.Library, files{s.FS, s.Contents}, scenario.File, step, cloudName)
		if problem != nil {
			problems = append(problems, *problem)
			continue
		}
		if other := call.NamedCloud(); other != "" && named != "" && !strings.EqualFold(other, named) {
			problems = append(problems, manifest.Problem{
				File:    scenario.File,
				Line:    step.Line,
				Message: fmt.Sprintf("the scenario is already on %s", named),
				Fix:     "give each cloud a scenario of its own, or name none to run on all.",
			})
		}
		calls, named = append(calls, call), cmp.Or(named, call.NamedCloud())
	}
	return calls, named, problems
}

// Resolve makes a call of a built-in step that stands in a file, or says why it is none.
func Resolve(library *steps.Library, fsys fs.FS, file string, step Step, cloudName string) (steps.Call, *manifest.Problem) {
	return resolve(library, files{fs: fsys}, file, step, cloudName)
}

func resolve(library *steps.Library, source files, file string, step Step, cloudName string) (steps.Call, *manifest.Problem) {
	problem := func(message, fix string) (steps.Call, *manifest.Problem) {
		return steps.Call{}, &manifest.Problem{File: file, Line: step.Line, Message: message, Fix: fix}
	}
	call, found := library.Match(step.Text, cloudName)
	switch {
	case !found && strings.ContainsAny(step.Text, "“”‘’"):
		return problem("undefined step: "+step.Text, `replace its curly quotes with straight ones (" and ').`)
	case !found:
		_, p := problem("undefined step: "+step.Text, "run lbsim steps for the list of steps, or lbsim steps WORD to search it.")
		if nearest, near := library.Nearest(step.Text); near {
			p.Fix, p.Example = "the nearest step is", "  "+nearest.Usage+"\nas in\n  "+nearest.Example
		}
		return steps.Call{}, p
	}
	call.File, call.Table, call.ReadFile, call.Locate = file, step.Table, source.beside(file), source.locator(file)
	var given steps.Argument
	if step.DocString != nil {
		given, call.DocString, call.DocLine = steps.DocString, step.DocString.Content, step.DocString.Line+1
	} else if step.Table != nil {
		given = steps.Table
	}
	switch {
	case given != call.Argument && call.Argument == "":
		return problem(fmt.Sprintf("this step takes no %s", given), "remove it, or see lbsim steps for the step that does.")
	case given != call.Argument && call.Argument == steps.Table:
		return problem("this step needs a table", "put rows such as | target | health | on the next lines.")
	case given != call.Argument:
		return problem("this step needs a doc string", `put the YAML on the next lines, between two lines of """.`)
	}
	if err := call.Check(); err != nil {
		// An Environment's problems have places and fixes of their own.
		if placed, ok := errors.AsType[manifest.Problems](err); ok {
			_, p := problem("the Environment is wrong", "")
			for _, each := range placed {
				p.Example += strings.Replace(each.String(), "\n  fix:", "; fix:", 1) + "\n"
			}
			return steps.Call{}, p
		}
		return problem(err.Error(), "")
	}
	// Steps run concurrently, and must not write to the contents.
	call.ReadFile = files{fs: source.fs}.beside(file)
	return call, nil
}

// lacking returns why a cloud cannot meet one of the needs that tags state, or "".
func lacking(c cloud.Definition, tags []string) string {
	for _, tag := range tags {
		if need, ok := strings.CutPrefix(tag, "@needs-"); ok && c.Lacks[cloud.Need(need)] != "" {
			return c.Lacks[cloud.Need(need)]
		}
	}
	return ""
}

// misspeltNeeds passes over a tag that is like none of lbsim's, which may be the author's own.
func misspeltNeeds(scenario Scenario) (problems manifest.Problems) {
	var known []string
	for _, need := range cloud.Needs() {
		known = append(known, string(need))
	}
	for _, tag := range scenario.Tags {
		need, ok := strings.CutPrefix(tag, "@needs-")
		// Too many words are one slip away from a short one.
		if nearest, near := suggest.Nearest(need, known); ok && near && nearest != need && (len(need) > 3 || strings.EqualFold(need, nearest)) {
			problems = append(problems, manifest.Problem{File: scenario.File, Line: scenario.Line,
				Message: "the tag " + tag + " would never skip the scenario", Fix: "did you mean @needs-" + nearest + "?"})
		}
	}
	return problems
}
