package sim

import (
	"maps"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAFlowMapAgreesWithAMap(t *testing.T) {
	end := rapid.Custom(func(t *rapid.T) netip.AddrPort {
		address := rapid.SampledFrom([]string{"10.0.0.1", "10.0.0.2", "0.0.0.0", "::", "2001:db8::1"}).Draw(t, "address")
		return netip.AddrPortFrom(netip.MustParseAddr(address), rapid.Uint16Range(0, 1).Draw(t, "port"))
	})
	rapid.Check(t, func(t *rapid.T) {
		var own flowMap[int]
		model := map[flow]int{}
		for range rapid.IntRange(1, 200).Draw(t, "writes") {
			f, value := flow{end.Draw(t, "src"), end.Draw(t, "dst"), TCP}, rapid.IntRange(1, 3).Draw(t, "value")
			switch action := rapid.IntRange(0, 30).Draw(t, "action"); {
			case action == 30:
				own.removeFunc(func(v int) bool { return v == value })
				maps.DeleteFunc(model, func(_ flow, v int) bool { return v == value })
			case action < 20:
				own.put(f.key(), value)
				model[f] = value
			default:
				if own.remove(f.key(), value); model[f] == value {
					delete(model, f)
				}
			}
			if got := own.get(f.replyKey()); got != model[f.reversed()] {
				t.Fatalf("the reply to %v has %d, not %d", f, got, model[f.reversed()])
			}
		}
		for f, want := range model {
			if got := own.get(f.key()); got != want {
				t.Fatalf("%v has %d, not %d", f, got, want)
			}
		}
		if got, want := slices.Sorted(own.values()), slices.Sorted(maps.Values(model)); !slices.Equal(got, want) || own.len != len(want) {
			t.Fatalf("its %d values are %v, not %v", own.len, got, want)
		}
	})
}
