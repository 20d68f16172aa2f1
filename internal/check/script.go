package check

import (
	"fmt"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// FeatureHeading is the first line of every scenario that a check writes.
const FeatureHeading = "Feature: The manifests get working load balancers\n"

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
	b.WriteString(FeatureHeading)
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
		if documents[i], err = manifest.Marshal(o.Object); err != nil {
			return nil, err
		}
	}
	doc := line.doc + strings.Join(documents, "---\n")
	if doc == "" {
		return table(line.table), nil
	}
	return strings.Split(`"""yaml`+"\n"+doc+`"""`, "\n"), nil
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "\n", `\n`)

func table(rows [][]string) []string {
	escaped := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			escaped[i] = append(escaped[i], cellEscapes.Replace(cell))
		}
	}
	return prose.Table(escaped)
}
