package traffic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// Summary says in a sentence how the requests ended, as "50 of 50 requests timed out."
func (b *Batch) Summary() string {
	var endings []string
	counts := map[string]int{}
	for _, g := range b.Groups {
		ending := g.Sample.Describe()
		if counts[ending] == 0 {
			endings = append(endings, ending)
		}
		counts[ending] += g.Count
	}
	slices.SortStableFunc(endings, func(x, y string) int { return counts[y] - counts[x] })
	parts := make([]string, len(endings))
	for i, ending := range endings {
		count := counts[ending]
		ending = Agree(count, ending)
		if parts[i] = fmt.Sprintf("%d %s", count, ending); i == 0 {
			parts[i] = fmt.Sprintf("%d of %s %s", count, prose.Count(b.Sent, "request"), ending)
		}
	}
	return prose.List(parts) + "."
}

// Agree fits what [Result.Describe] returns to a count of requests.
func Agree(count int, ending string) string {
	if rest, plural := strings.CutPrefix(ending, "were "); plural && count == 1 {
		return "was " + rest
	}
	return ending
}
