package manifest

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lbsim/lbsim/internal/support/prose"
)

func FuzzMarshalReadsBack(f *testing.F) {
	for _, s := range []string{
		`"""`, `\"\"\"`, "```", "a\tb|c\\", "a\r\nb\n", "a\u2028b\u0085c\uFEFF", "<name>", "x\n::error::y\n---\n", "##[error]", "Passed",
		"yes", "0443", "<<", " a ", placeholder + "0", strings.Repeat("k", 70_000), strings.Repeat("a ::error::", 900),
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if !utf8.ValidString(s) {
			return
		}
		key := string([]rune(s)[:min(utf8.RuneCountInString(s), 30)])
		object := map[string]any{
			"apiVersion": "example.com/v1", "kind": "Thing", "metadata": map[string]any{"name": "a"}, "spec": map[string]any{key: []any{s}},
		}
		text, err := Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if len(line) > 60_000 || prose.Guard(line) != line || strings.Contains(line, `"""`) {
				t.Errorf("a line could be misread: %.200q", line)
			}
		}
		if back, err := Parse("a.yaml", []byte(text)); err != nil || !reflect.DeepEqual(back[0].Object, object) {
			t.Errorf("does not read back (%v):\n%.400s", err, text)
		}
	})
}
