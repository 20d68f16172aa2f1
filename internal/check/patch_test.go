package check_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
)

// TestPatchesMendMostCases takes each case with an error, on its first cloud, unless its "# no patch:" says why no edit of the
// manifests could mend it.
func TestPatchesMendMostCases(t *testing.T) {
	var failing, mended atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d of %d are mended", mended.Load(), failing.Load()); mended.Load()*100 < failing.Load()*80 {
			t.Error("that is under 80%")
		}
	})
	for _, file := range caseFiles(t) {
		data := read(t, file)
		isError := func(pattern string) bool { return strings.HasPrefix(strings.TrimLeft(pattern, "^("), "error") }
		if !slices.ContainsFunc(directives(data, "finding"), isError) || directives(data, "no patch") != nil {
			continue
		}
		t.Run(strings.TrimPrefix(file, "testdata/"), func(t *testing.T) {
			t.Parallel()
			options := optionsFor(t, file, "")
			options.Clouds, options.Verify = options.Clouds[:1], true
			r, err := check.Run(t.Context(), t, parse(t, data), options)
			if err != nil {
				t.Fatal(err)
			} else if !r.Failed() {
				return
			}
			failing.Add(1)
			changes := make([]patch.Change, len(r.Mends))
			for i, m := range r.Mends {
				if changes[i].After = m.After; m.Before.Unstructured != nil {
					changes[i].Before = m.Before.Object
				}
			}
			text, err := patch.Text(string(data), changes)
			if err != nil {
				t.Fatal(err)
			}
			if options.Verify = false; len(changes) > 0 {
				if r, err = check.Run(t.Context(), t, parse(t, []byte(text)), options); err != nil {
					t.Fatal(err)
				}
			}
			if r.Failed() {
				t.Log("it is not mended")
			} else {
				mended.Add(1)
			}
		})
	}
}
