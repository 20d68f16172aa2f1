package diagnosis_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/dev/testmain"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

func TestMain(m *testing.M) { testmain.Run(m) }

var library = steps.NewLibrary(all.Clouds())

// judge runs steps on a cloud and returns the verdict. A step's doc string follows its first line.
func judge(t *testing.T, cloud string, lines []string, ignore ...finding.Exemption) (v diagnosis.Verdict) {
	t.Helper()
	clouds, err := all.Select(cloud)
	if err != nil {
		t.Fatal(err)
	}
	b := bubble.Open(t)
	scenario := steps.Scenario{
		Config: world.Config{Cloud: clouds[0], Clouds: all.Clouds(), Seed: 1, Pulse: func() error { b.Beat(); return nil }},
	}
	for _, line := range lines {
		text, doc, _ := strings.Cut(line, "\n")
		call, found := library.Match(text, cloud)
		if !found {
			t.Fatalf("there is no step %q", text)
		}
		call.DocString = doc
		if err := b.Do(func() error { return scenario.Run(call) }); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	err = b.Do(func() (err error) {
		if err = scenario.Started().FinishTraffic(); err == nil {
			v, err = diagnosis.Judge(scenario.Started(), ignore)
		}
		return err
	})
	if err := errors.Join(err, b.Do(scenario.Close), b.Close()); err != nil {
		t.Fatal(err)
	}
	return v
}

func apply(documents ...string) string { return "I apply:\n" + strings.Join(documents, "\n---\n") }

// failing returns "severity code" for each error and warning, in order and without repeats.
func failing(v diagnosis.Verdict) string {
	var found []string
	for _, f := range v.Findings {
		if f.Fails(true) {
			found = append(found, string(f.Severity)+" "+string(f.Code))
		}
	}
	return strings.Join(slices.Compact(found), ", ")
}

// edited makes the edits in the manifests as any JSON Patch library would (RFC 6902).
func edited(t *testing.T, documents []string, edits []finding.Edit) []string {
	t.Helper()
	documents = slices.Clone(documents)
	for _, e := range edits {
		i := slices.IndexFunc(documents, func(document string) bool {
			var o struct {
				Kind     string
				Metadata struct{ Name string }
			}
			return yaml.Unmarshal([]byte(document), &o) == nil && e.Object == strings.ToLower(o.Kind)+"/default/"+o.Metadata.Name
		})
		if i < 0 {
			t.Fatalf("an edit is for %s, which is in no manifest", e.Object)
		}
		operation := struct {
			Op string `json:"op"`
			finding.Edit
		}{"add", e}
		if e.Remove {
			operation.Op = "remove"
		}
		encoded, _ := json.Marshal(operation)
		patch, _ := jsonpatch.DecodePatch([]byte("[" + string(encoded) + "]"))
		document, _ := yaml.YAMLToJSON([]byte(documents[i]))
		document, err := patch.Apply(document)
		if err != nil {
			t.Fatalf("%s: %v", encoded, err)
		}
		documents[i] = string(document)
	}
	return documents
}
