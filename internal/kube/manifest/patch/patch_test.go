package patch_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
)

const head = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"

func edited(text string, edits ...finding.Edit) (string, error) {
	objects, err := manifest.Parse("", []byte(text))
	if err != nil {
		return "", err
	}
	last := objects[len(objects)-1].Object
	after, err := patch.Object(last, edits...)
	if err != nil {
		return "", err
	}
	return patch.Text(text, []patch.Change{{Before: last, After: after}})
}

func at(path string) finding.Path { return strings.Split("spec/"+path, "/") }

func TestTheRestOfTheTextStays(t *testing.T) {
	set, remove := finding.Set[any], finding.Remove
	for _, c := range []struct {
		before, after string
		edits         []finding.Edit
	}{
		{"spec:\n  é: x # why\n", "spec:\n  é: \"yes\" # why\n", []finding.Edit{set(at("é"), "yes")}},
		{"spec:\n  a: 'x'\n  b: \"x\"\n", "spec:\n  a: 'it''s'\n  b: \"z\"\n", []finding.Edit{set(at("a"), "it's"), set(at("b"), "z")}},
		{"spec:\n    a: 1 # one\n\n# end\n", "spec:\n    a: 1 # one\n    b:\n        c: 2\n\n# end\n", []finding.Edit{set(at("b/c"), 2)}},
		{"spec:\n  a:\n  - 1\n  b: 2", "spec:\n  a:\n  - 1\n  - k: v\n  b: 2", []finding.Edit{set(at("a/1/k"), "v")}},
		{"spec: {a: 1, b: [x]}\n", "spec: {b: [x, \"p,q\"]}\n", []finding.Edit{remove(at("a")), set(at("b/1"), "p,q")}},
		{"spec:\n  l:\n    - a: 1\n      b: 2\n", "spec:\n  l:\n    - b: 2\n", []finding.Edit{remove(at("l/0/a"))}},
		{"spec:\n  tyop: 1 # mine\n  z: 2\n", "spec:\n  typo: 1 # mine\n  z: 2\n", []finding.Edit{remove(at("tyop")), set(at("typo"), 1)}},
		{"spec:\n  s: |\n    a: b\n    c\n", "spec:\n  s: |\n    a: b\n    c\n  t: 1\n", []finding.Edit{set(at("t"), 1)}},
		{"spec:\n  a:\n  b: 1\n", "spec:\n  a:\n    k: 1\n  b: 1\n", []finding.Edit{set(at("a/k"), 1)}},
		{"spec:\n  a: &x {k: 1}\n  b: *x\n", "spec:\n  a: &x {k: 1}\n  b:\n    k: 2\n", []finding.Edit{set(at("b/k"), 2)}},
	} {
		for _, save := range []func(string) string{
			func(text string) string {
				return "# first\n" + strings.Replace(head, "name: a", "name: b", 1) + "---\n" + head + text
			},
			func(text string) string { return "\uFEFF" + strings.ReplaceAll(head+text, "\n", "\r\n") },
		} {
			if got, err := edited(save(c.before), c.edits...); err != nil || got != save(c.after) {
				t.Errorf("%q became %q, not %q: %v", c.before, got, save(c.after), err)
			}
		}
	}
}

func TestAnAnchorThatOthersUseIsLeftAlone(t *testing.T) {
	if _, err := edited(head+"spec:\n  a: &x {k: 1}\n  b: *x\n", finding.Set(at("a/k"), 2)); !errors.Is(err, patch.ErrUnsafe) {
		t.Error(err)
	}
}

func value(depth int) *rapid.Generator[any] {
	plain := rapid.SampledFrom([]any{"word", "two words", "yes", "080", "a: b", "#", "it's", `"`, "", "é\nx", "{}", 1, true})
	if depth == 0 {
		return plain
	}
	return rapid.OneOf(plain, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), object(depth-1).AsAny())
}

func object(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c/d", "e"}), value(depth), 0, 3)
}

// Text reads its result back, so an error is all that could go wrong.
func TestAnyChangeCanBeWrittenInAnyStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := map[string]any{
			"apiVersion": "example.com/v1", "kind": "Thing", "metadata": map[string]string{"name": "a"}, "spec": object(2).Draw(t, "spec"),
		}
		var text strings.Builder
		var node yaml.Node
		indent := rapid.IntRange(1, 4).Draw(t, "indent")
		asJSON, _ := json.MarshalIndent(whole, "", strings.Repeat(" ", indent))
		if err := node.Encode(whole); indent == 1 || err != nil {
			text.Write(asJSON)
		} else {
			var restyle func(*yaml.Node)
			restyle = func(n *yaml.Node) {
				if n.Kind != yaml.ScalarNode && rapid.IntRange(0, 3).Draw(t, "flow") == 0 {
					n.Style = yaml.FlowStyle
				}
				for _, child := range n.Content {
					restyle(child)
				}
			}
			restyle(node.Content[len(node.Content)-1])
			encoder := yaml.NewEncoder(&text)
			encoder.SetIndent(indent)
			_ = encoder.Encode(&node)
		}
		got, err := edited(text.String(), finding.Set(finding.Path{"spec"}, object(2).Draw(t, "after")))
		if err != nil || indent == 1 && !json.Valid([]byte(got)) {
			t.Fatalf("%v\n%s\n%s", err, &text, got)
		}
	})
}
