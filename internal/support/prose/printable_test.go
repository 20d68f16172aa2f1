package prose

import (
	"slices"
	"strings"
	"testing"
)

func TestWrapMovesNoCommandToTheStartOfALine(t *testing.T) {
	for _, tail := range []string{"::error::x", "Passed: no errors", "Nothing tested: none", "3 scenarios (3 passed)"} {
		for pad := 1; pad < 30; pad++ {
			if lines := Wrap(strings.Repeat("x", pad)+" "+tail, 20); slices.ContainsFunc(lines, Reserved) {
				t.Errorf("%q", lines)
			}
		}
	}
}

func TestBlockMarksEveryLaterLine(t *testing.T) {
	got := Block("::a\n::error::b\r\n  item\u2028##[error]\n  | cell |\n  fix: this")
	want := []string{"| ::a", "  | ::error::b\uFFFD", "  | item\uFFFD##\\[error]", "  | cell |", "  fix: this"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
