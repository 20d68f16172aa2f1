package suite

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// A Scenario is one scenario, or one example of an outline, with its background's steps in front.
type Scenario struct {
	File, Feature, Name string
	FeatureLine         int
	// Line is the scenario's, or for an example its row's.
	Line  int
	Tags  []string
	Steps []Step

	// first and last bound the lines that pick it.
	first, last int
}

// A Step is one line of a scenario, with the doc string or table that follows it.
type Step struct {
	Keyword, Text string
	Line          int
	DocString     *DocString
	Table         [][]string
}

// A DocString is a step's block of text, which begins on the line after Line.
type DocString struct {
	Content, MediaType string
	Line               int
}

var parserError = regexp.MustCompile(`(?m)^\((\d+):\d+\): (.*)$`)

// parse reads a feature file in any of the encodings and line endings that editors write.
func parse(name string, data []byte) ([]Scenario, manifest.Problems) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, manifest.Problems{{File: name, Message: "this is not text in UTF-8 or UTF-16", Fix: "save it as UTF-8."}}
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// Gherkin's scanner takes a longer line for the end of the file.
	const longestLine = 64<<10 - 2
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(line) > longestLine {
			return nil, manifest.Problems{
				{File: name, Line: i + 1, Message: "the line is longer than the limit of 64 KiB",
					Fix: `put the manifest in a file, and use I apply "PATH".`},
			}
		}
	}
	data = untabDocStrings(data)
	ids := (&messages.Incrementing{}).NewId
	doc, err := gherkin.ParseGherkinDocument(bytes.NewReader(data), ids)
	if err != nil {
		return nil, syntaxProblems(name, err)
	}
	if doc.Feature == nil {
		return nil, nil
	}
	tree := index(doc.Feature)
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*doc, name, ids) {
		scenarios = append(scenarios, tree.scenario(name, doc.Feature, pickle))
	}
	return scenarios, append(tree.strayLines(name, data), tree.emptyOutlines(name)...)
}

// untabDocStrings turns the tabs that indent a doc string into spaces, which are
// all that Gherkin takes off its lines. Tabs beyond the delimiter's indent stay.
func untabDocStrings(data []byte) []byte {
	var delimiter []byte
	indent := 0
	for line := range bytes.Lines(data) {
		text := bytes.TrimLeft(line, " \t")
		leading := len(line) - len(text)
		switch {
		case delimiter != nil && bytes.HasPrefix(text, delimiter):
			delimiter = nil
		case delimiter != nil:
			copy(line, bytes.Repeat([]byte(" "), min(leading, indent)))
		case bytes.HasPrefix(text, []byte(`"""`)) || bytes.HasPrefix(text, []byte("```")):
			delimiter, indent = text[:3], leading
			copy(line, bytes.Repeat([]byte(" "), leading))
		}
	}
	return data
}

func syntaxProblems(name string, err error) manifest.Problems {
	var problems manifest.Problems
	for _, m := range parserError.FindAllStringSubmatch(err.Error(), -1) {
		line, _ := strconv.Atoi(m[1])
		p := manifest.Problem{File: name, Line: line, Message: m[2]}
		expected, got, found := strings.Cut(m[2], ", got ")
		switch {
		case strings.HasPrefix(m[2], "unexpected end of file") && strings.Contains(m[2], "#DocStringSeparator"):
			p.Line, p.Message, p.Fix = line-1, "the file ends inside a doc string", `close it with """ on a line of its own.`
		case found && strings.Contains(expected, "#FeatureLine"):
			p.Message, p.Fix = "Gherkin does not allow "+got+" here", `begin the file with a line "Feature: …".`
		case found:
			p.Message, p.Fix = "Gherkin does not allow "+got+
				" here", `begin a step with Given, When, Then or And, a scenario with "Scenario:", and put a manifest between """ lines.`
		}
		// What follows an error is mostly its echo.
		if len(problems) == 0 || p.Fix != problems[len(problems)-1].Fix {
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		problems = manifest.Problems{{File: name, Message: err.Error()}}
	}
	return problems
}

// A tree finds the parts of a feature by the IDs in its pickles.
type tree struct {
	steps     map[string]*messages.Step
	scenarios map[string]*messages.Scenario
	rows      map[string]*messages.TableRow
	// descriptions are the free texts under headings.
	descriptions []string
}

func index(f *messages.Feature) *tree {
	t := &tree{map[string]*messages.Step{}, map[string]*messages.Scenario{}, map[string]*messages.TableRow{}, []string{f.Description}}
	for _, child := range f.Children {
		t.add(child.Background, child.Scenario)
		if child.Rule != nil {
			for _, inner := range child.Rule.Children {
				t.add(inner.Background, inner.Scenario)
			}
		}
	}
	return t
}

func (t *tree) add(background *messages.Background, scenario *messages.Scenario) {
	var steps []*messages.Step
	if background != nil {
		steps, t.descriptions = background.Steps, append(t.descriptions, background.Description)
	}
	if scenario != nil {
		steps, t.descriptions, t.scenarios[scenario.Id] = scenario.Steps, append(t.descriptions, scenario.Description), scenario
		for _, examples := range scenario.Examples {
			for _, row := range examples.TableBody {
				t.rows[row.Id] = row
			}
		}
	}
	for _, step := range steps {
		t.steps[step.Id] = step
	}
}

// strayKeyword is a line that Gherkin reads as free text and its author meant as a heading or a first step.
var strayKeyword = regexp.MustCompile(
	`(?m)^\s*(?:(?i:scenario|background)\s*:.*|(?i:given|giv[a-z]{1,2}|gvien) a cluster .*\d+ nodes?.*)$`)

func (t *tree) strayLines(name string, data []byte) manifest.Problems {
	var problems manifest.Problems
	for _, description := range t.descriptions {
		if stray := strings.TrimSpace(strayKeyword.FindString(description)); stray != "" {
			problems = append(problems, manifest.Problem{
				File: name, Line: 1 + bytes.Count(data[:max(0, bytes.Index(data, []byte(stray)))], []byte("\n")),
				Message: strconv.Quote(stray) + " would be read as a description, and never run",
				Fix:     `write keywords exactly so: "Scenario:", "Background:", "Given", and put steps under a scenario.`,
			})
		}
	}
	return problems
}

func (t *tree) scenario(file string, feature *messages.Feature, pickle *messages.Pickle) Scenario {
	source := t.scenarios[pickle.AstNodeIds[0]]
	s := Scenario{
		File: file, Feature: feature.Name, FeatureLine: int(feature.Location.Line), Name: pickle.Name, Line: int(source.Location.Line),
	}
	s.first, s.last = s.Line, s.Line
	if len(pickle.AstNodeIds) > 1 {
		s.Line = int(t.rows[pickle.AstNodeIds[1]].Location.Line)
	}
	for _, tag := range pickle.Tags {
		s.Tags = append(s.Tags, tag.Name)
	}
	for _, p := range pickle.Steps {
		written := t.steps[p.AstNodeIds[0]]
		step := Step{Keyword: written.Keyword, Text: p.Text, Line: int(written.Location.Line)}
		if p.Argument != nil && p.Argument.DocString != nil {
			step.DocString = &DocString{p.Argument.DocString.Content, p.Argument.DocString.MediaType, int(written.DocString.Location.Line)}
		}
		if p.Argument != nil && p.Argument.DataTable != nil {
			for _, row := range p.Argument.DataTable.Rows {
				var cells []string
				for _, cell := range row.Cells {
					cells = append(cells, cell.Value)
				}
				step.Table = append(step.Table, cells)
			}
		}
		s.Steps, s.last = append(s.Steps, step), max(s.last, step.Line)
	}
	return s
}

// pickedBy reports whether a line, from FILE:LINE, lies in the scenario.
func (s Scenario) pickedBy(line int) bool {
	return line == 0 || line == s.Line || s.first <= line && line <= s.last
}

// emptyOutlines reports those that Gherkin makes no scenario of.
func (t *tree) emptyOutlines(name string) (problems manifest.Problems) {
	for _, s := range t.scenarios {
		if len(s.Examples) > 0 && !slices.ContainsFunc(s.Examples, func(e *messages.Examples) bool { return len(e.TableBody) > 0 }) {
			problems = append(problems, manifest.Problem{File: name, Line: int(s.Examples[0].Location.Line),
				Message: "the examples have no rows, so the outline would never run", Fix: "put a row of values under the row of names."})
		}
	}
	slices.SortFunc(problems, func(a, b manifest.Problem) int { return a.Line - b.Line })
	return problems
}
