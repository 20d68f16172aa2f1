package labelindex

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"
)

func TestCandidatesHoldEveryMatchOnceAndNothingThatWasTakenOut(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	set := rapid.MapOfN(word, word, 0, 3)
	takes := func(selector, object map[string]string) bool {
		return len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(labels.Set(object))
	}
	rapid.Check(t, func(t *rapid.T) {
		var objects Objects[int]
		var selectors Selectors[int]
		latest := map[int]filing{}
		for range rapid.IntRange(1, 30).Draw(t, "writes") {
			item, f := rapid.IntRange(0, 7).Draw(t, "item"), filing{word.Draw(t, "namespace"), set.Draw(t, "labels")}
			objects.Set(item, f.namespace, f.labels)
			selectors.Set(item, f.namespace, f.labels)
			latest[item] = f
		}
		namespace, asked := word.Draw(t, "in"), set.Draw(t, "asked")
		selected, selecting := slices.Collect(objects.Candidates(namespace, asked)), slices.Sorted(selectors.Candidates(namespace, asked))
		if len(slices.Compact(slices.Clone(selecting))) != len(selecting) {
			t.Fatalf("%v repeats an item", selecting)
		}
		for item, f := range latest {
			present := f.namespace == namespace && len(f.labels) > 0
			if found := slices.Contains(selected, item); found && !present || !found && present && takes(asked, f.labels) {
				t.Fatalf("object %d, %v, is among the candidates: %v", item, f, found)
			}
			if found := slices.Contains(selecting, item); found && !present || !found && present && takes(f.labels, asked) {
				t.Fatalf("selector %d, %v, is among the candidates: %v", item, f, found)
			}
		}
	})
}
