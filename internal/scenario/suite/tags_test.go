package suite

import (
	"strings"
	"testing"
)

func FuzzTags(f *testing.F) {
	f.Add("@a,@b", "~@c && @a", "@a @c")
	f.Add("@a and not @b", "~", "")
	f.Fuzz(func(t *testing.T, a, b, tagLine string) {
		x, badX := parseTags(a)
		y, badY := parseTags(b)
		if badX != nil || badY != nil || x == nil || y == nil {
			return
		}
		tags := strings.Fields(tagLine)
		both, err := parseTags(a + " && " + b)
		if len(x)+len(y) == 2 && (err != nil || both.admits(tags) != (x.admits(tags) && y.admits(tags))) {
			t.Errorf("%q && %q on %q: error %v", a, b, tags, err)
		}
		if either, err := parseTags(a + "," + b); err != nil || either.admits(tags) != (x.admits(tags) || y.admits(tags)) {
			t.Errorf("%q,%q on %q: error %v", a, b, tags, err)
		}
	})
}
