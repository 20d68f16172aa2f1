package azure

import (
	"bytes"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func TestAFoldHidesOnlyOthersEntriesAndGivesBackTheSameDocument(t *testing.T) {
	type entry struct {
		Name   string  `json:"name"`
		Probes []entry `json:"probes,omitempty"`
	}
	name := rapid.SampledFrom([]string{"mine", "other", `a"}]`, `b\`, `"probes":[{`, ""})
	entries := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) entry {
		return entry{name.Draw(t, "name"), make([]entry, rapid.IntRange(0, 1).Draw(t, "inner"))}
	}), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		var whole, seen struct {
			Probes []entry `json:"probes"`
			Pools  []entry `json:"pools"`
		}
		whole.Probes, whole.Pools = entries.Draw(t, "probes"), entries.Draw(t, "pools")
		document, _ := json.Marshal(whole)
		f := &fold{mentions: [][]byte{[]byte("mine")}}
		folded := f.close(document, []string{"probes"})
		if err := json.Unmarshal(folded, &seen); err != nil || len(seen.Pools) != len(whole.Pools) {
			t.Fatalf("%s became %s: %v", document, folded, err)
		}
		for _, e := range seen.Probes {
			if e.Name != "mine" && e.Name != "" {
				t.Fatalf("%s still has %q", folded, e.Name)
			}
		}
		if bytes.Count(folded, []byte("mine")) != bytes.Count(document, []byte("mine")) || !bytes.Equal(f.open(folded), document) {
			t.Fatalf("%s became %s, and then %s", document, folded, f.open(folded))
		}
		f.close(document[:rapid.IntRange(0, len(document)).Draw(t, "cut")], []string{"probes"})
	})
}
