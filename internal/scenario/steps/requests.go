package steps

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A Mismatch is an outcome step's failure, with the way of a request that shows it.
type Mismatch struct {
	Seen string
	Path *sim.Trace
}

func (m *Mismatch) Error() string { return m.Seen }

// judge makes an outcome step of a test that each of the latest batches must pass.
func judge(test func(*world.World, Call, world.Batch) error) func(*world.World, Call) error {
	return func(w *world.World, c Call) error {
		batches := must(w.LatestBatches())
		for _, b := range batches {
			err := test(w, c, b)
			if errors.As(err, new(cloud.Unsupported)) {
				return err
			}
			if mismatch, ok := errors.AsType[*Mismatch](err); ok {
				return &Mismatch{which(b, batches) + mismatch.Seen, mismatch.Path}
			} else if err != nil {
				return &Mismatch{which(b, batches) + err.Error(), telling(b, func(*traffic.Result) bool { return true })}
			}
		}
		return nil
	}
}

// which begins a sentence about one batch among several.
func which(b world.Batch, among []world.Batch) string {
	if len(among) == 1 {
		return ""
	}
	return fmt.Sprintf("From %s to %s on port %d: ", b.Client.Name, b.For, b.Request.Port)
}

// telling returns the way of the commonest request that offends, and of a failed one if there is any.
func telling(b world.Batch, offends func(*traffic.Result) bool) *sim.Trace {
	for _, g := range append(b.Failures(), b.Groups...) {
		if offends(g.Sample) {
			return g.Sample.Trace
		}
	}
	return b.Groups[0].Sample.Trace
}

func requestOutcomes() []*Definition {
	const ending = `(?P<ending>succeeds?|fails?|times? out|(?:is|are) refused|gets? status N(status))`
	return []*Definition{{
		Group: Outcomes,
		Usage: "every request succeeds|fails|times out|is refused|gets status N",
		Meaning: "Like the steps below, it judges the latest batch and every background stream that it ends, and fails when there is none. " +
			"Success is a 2xx or 3xx, or the echo; anything else fails.",
		Example: "every request succeeds",
		pattern: `every request ` + ending,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			ends := c.ending()
			if b.Count(ends) == b.Sent {
				return nil
			}
			return &Mismatch{b.Summary(), telling(b, func(r *traffic.Result) bool { return !ends(r) })}
		}),
	}, {
		Group:   Outcomes,
		Usage:   "some requests succeed|fail|time out|are refused|get status N",
		Meaning: "At least one, and not all.",
		Example: "some requests fail",
		pattern: `some requests ` + ending,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			switch b.Count(c.ending()) {
			case 0:
				return errors.New("None did: " + b.Summary())
			case b.Sent:
				return errors.New("All did, not only some: " + b.Summary())
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   "at least N% of requests succeed",
		Meaning: "N may have decimals.",
		Example: "at least 95% of requests succeed",
		pattern: `at least N(percent)% of (?:the )?requests succeed`,
		run: judge(func(w *world.World, c Call, b world.Batch) error {
			// Speed shortens a change, and so cuts its requests, but not the seconds in which real pods lose them.
			if w.Config.Speed > 1 && w.Fleet.RealNodes() && b.During != "" {
				return cloud.Unsupported("the share of requests that a change loses means nothing when real pods keep their own pace: use --speed 1")
			}
			if float64(100*b.Succeeded) >= c.percent("percent")*float64(b.Sent) {
				return nil
			}
			return fmt.Errorf("%.2f%% did: %s", float64(100*b.Succeeded)/float64(b.Sent), b.Summary())
		}),
	}, {
		Group:   Outcomes,
		Usage:   "requests fail for at most N seconds",
		Meaning: "From the start of the first failed request to the start of the last.",
		Example: "requests fail for at most 30 seconds",
		pattern: `requests fail for at most {duration}`,
		run: judge(func(w *world.World, c Call, b world.Batch) error {
			if w.Config.Speed > 1 {
				return cloud.Unsupported("the length of an outage means nothing when only the cloud's intervals are shortened: use --speed 1")
			}
			span := b.LastFailure - b.FirstFailure
			if span <= c.duration() {
				return nil
			}
			return fmt.Errorf("requests failed for %s, from %s to %s: %s",
				span.Round(time.Millisecond), prose.Instant(b.FirstFailure), prose.Instant(b.LastFailure), b.Summary())
		}),
	}, {
		Group:   Outcomes,
		Usage:   "the connection still works|no longer works",
		Meaning: "Tries one exchange on the connection or flow that was opened last.",
		Example: "the connection still works",
		pattern: `the connection (?:(?P<works>still)|no longer) works`,
		run: func(w *world.World, c Call) error {
			r := must(w.Exchange())
			if (r.Outcome == traffic.Succeeded) == c.has("works") {
				return nil
			}
			return &Mismatch{"The request on it " + traffic.Agree(1, r.Describe()) + ".", r.Trace}
		},
	}, {
		Group:   Outcomes,
		Usage:   `the connection reaches "pod"`,
		Meaning: "Tries one exchange on it, which that pod must answer.",
		Example: `the connection reaches "web-2"`,
		pattern: `the connection reaches Q(pod)`,
		run: func(w *world.World, c Call) error {
			switch r := must(w.Exchange()); {
			case r.Outcome != traffic.Succeeded || r.Trace.Arrival == nil:
				return &Mismatch{"The request on it " + traffic.Agree(1, r.Describe()) + ".", r.Trace}
			case r.Trace.Arrival.Pod != bare(c.text("pod")):
				return &Mismatch{"It reached " + r.Trace.Arrival.Pod + ".", r.Trace}
			}
			return nil
		},
	}}
}

// bare drops the namespace from a name.
func bare(name string) string { return name[strings.LastIndex(name, "/")+1:] }

func (c Call) ending() func(*traffic.Result) bool {
	switch ending := c.text("ending"); {
	case strings.HasPrefix(ending, "succeed"):
		return func(r *traffic.Result) bool { return r.Outcome == traffic.Succeeded }
	case strings.HasPrefix(ending, "fail"):
		return func(r *traffic.Result) bool { return r.Outcome != traffic.Succeeded }
	case strings.HasPrefix(ending, "time"):
		return func(r *traffic.Result) bool { return r.Outcome == traffic.TimedOut }
	case strings.HasSuffix(ending, "refused"):
		return func(r *traffic.Result) bool { return r.Outcome == traffic.Refused }
	}
	status := c.status()
	return func(r *traffic.Result) bool { return r.Status == status }
}
