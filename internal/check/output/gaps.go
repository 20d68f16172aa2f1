package output

import (
	"slices"

	"github.com/lbsim/lbsim/internal/check"
)

// A Gap is a front door that has no sure verdict on one cloud.
type Gap struct {
	Object, File string
	Line         int
	// Untested is false for one that got requests, and is inconclusive.
	Untested bool
	Reason   string
	// Open is false if the findings that explain it are ignored. Only an open gap fails --strict.
	Open bool
}

// Gaps returns the front doors that are untested, and then those that are inconclusive.
func Gaps(o *check.Outcome) (gaps []Gap) {
	for _, u := range o.Untested {
		gaps = append(gaps, Gap{u.Object, u.File, u.Line, true, u.Reason, slices.Contains(o.Open, u.Object)})
	}
	for _, group := range byObject(o.Results) {
		if r := group[0]; r.Inconclusive && !isUntested(o, r.Object) {
			const reason = "it has settings that lbsim does not model"
			gaps = append(gaps, Gap{r.Object, r.File, r.Line, false, reason, slices.Contains(o.Open, r.Object)})
		}
	}
	return gaps
}

func isUntested(o *check.Outcome, object string) bool {
	return slices.ContainsFunc(o.Untested, func(u check.Untested) bool { return u.Object == object })
}

// String gives the state and its reason, as "not tested: it has no route".
func (g Gap) String() string {
	if g.Untested {
		return "not tested: " + g.Reason
	}
	return "inconclusive: " + g.Reason
}

// Sentence names the front door too.
func (g Gap) Sentence() string { return g.Object + " is " + g.String() + "." }
