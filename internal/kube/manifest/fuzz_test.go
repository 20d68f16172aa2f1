package manifest_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// FuzzParse holds that input gives objects that decode, or problems that have a place.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		service, oldIngress, edited("  type", "\ttype"), edited("web", "{{ .Values.x }}"), edited("80", "“80”"),
		edited("labels:", "labels: &a", "selector:", "selector:\n    <<: [*a]"),
		`{"kind":"List","items":[{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},` +
			`"spec":{"containers":[{"resources":{"limits":{"cpu":1}}}]}}]}`,
	} {
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, strict bool) {
		objects, err := manifest.Options{Strict: strict}.Parse("f.yaml", data)
		problems, typed := errors.AsType[manifest.Problems](err)
		if err != nil && (!typed || len(problems) == 0) {
			t.Fatalf("%#v", err)
		}
		for _, p := range problems {
			if p.File == "" || p.Message == "" {
				t.Errorf("%#v", p)
			}
		}
		for _, o := range objects {
			if o.LineOf("metadata", "name") < 1 {
				t.Errorf("no line for %v", o.Object)
			}
			if _, err := o.Typed(); err != nil && !strings.Contains(err.Error(), "not a built-in kind") {
				t.Error(err)
			}
			manifest.Strip(o.DeepCopy())
		}
	})
}

// FuzzValuesMatchKubectl compares values with the library that kubectl reads them with.
func FuzzValuesMatchKubectl(f *testing.F) {
	for _, seed := range strings.Split(`yes|Off|"no"|n|0443|0o17|0x1F|089|1_000|1e3|1.0|.5|-0b11|1:30|2001-01-01|~|!!str 1|! 80|[é, `+
		`! on]|{on: 1, 80: b}|[&a {x: 1}, {x: 2, <<: *a}]|[&a {x: 1}, &b {x: 2}, {<<: [*a, *b]}]`, "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := []byte("key: " + value)
		theirs, err := yaml.YAMLToJSON(text)
		if err != nil || strings.ContainsAny(value, "\r\n") {
			return
		}
		ours, err := manifest.Patch("f.yaml", text)
		var want, got any
		if err := errors.Join(err, json.Unmarshal(theirs, &want), json.Unmarshal(ours, &got)); err != nil {
			t.Fatalf("kubectl reads %s: %v", theirs, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
