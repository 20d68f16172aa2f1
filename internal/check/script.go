package check

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// A step is one line of a scenario. It has at most one of doc, table and objects.
type step struct {
	keyword, text string
	doc           string
	table         [][]string
	objects       []manifest.Object
}

func given(format string, args ...any) step {
	return step{keyword: "Given", text: fmt.Sprintf(format, args...)}
}

func when(format string, args ...any) step {
	return step{keyword: "When", text: fmt.Sprintf(format, args...)}
}

// Feature returns the steps that the check ran as Gherkin, with a scenario for each cloud.
func (r *Report) Feature() ([]byte, error) {
	var b strings.Builder
	b.WriteString("Feature: The manifests get working load balancers\n")
	fmt.Fprintf(&b, "  Written by lbsim check, with --seed %d. The Given steps are what it assumed:\n", r.Seed)
	b.WriteString("  change them to match your cluster and your application.\n")
	for _, o := range r.Clouds {
		fmt.Fprintf(&b, "\n  Scenario: On %s\n", o.Title)
		previous := ""
		for _, line := range o.script {
			keyword := line.keyword
			if keyword == previous {
				keyword = "And"
			}
			argument, err := line.argument()
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&b, "    %s %s\n", keyword, line.text)
			for _, text := range argument {
				b.WriteString("      " + text + "\n")
			}
			previous = line.keyword
		}
	}
	return []byte(b.String()), nil
}

func (line step) argument() ([]string, error) {
	documents := make([]string, len(line.objects))
	for i, o := range line.objects {
		var err error
		if documents[i], err = document(o); err != nil {
			return nil, err
		}
	}
	doc := line.doc + strings.Join(documents, "---\n")
	if doc == "" {
		return prose.Table(line.table), nil
	}
	return strings.Split(`"""yaml`+"\n"+doc+`"""`, "\n"), nil
}

var (
	// fence is what Gherkin takes for the end of a doc string, or for an escaped one.
	fence      = regexp.MustCompile(`"""|\\"\\"\\"`)
	jsonEscape = regexp.MustCompile(`\\.`)
)

// document writes an object as YAML. One that Gherkin would misread is written as JSON with no quote inside a string.
func document(o manifest.Object) (string, error) {
	text, err := yaml.Marshal(o.Object)
	if err != nil || !fence.Match(text) {
		return string(text), err
	}
	text, err = json.MarshalIndent(o.Object, "", "  ")
	return jsonEscape.ReplaceAllStringFunc(string(text), strings.NewReplacer(`\"`, `\u0022`).Replace) + "\n", err
}
