package diagnosis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// A loss is the failed requests of a batch that one race explains.
type loss struct {
	// worst is the instance in which the race was lost by the most.
	worst       raceInstance
	count       int
	first, last time.Duration
	who         []string
}

// readRaces returns the draft for those of a batch's failures that a change or a fault
// caused in passing, or nil, and how many of each group's requests that covers.
func (s *subject) readRaces(b world.Batch) (*draft, map[int]int) {
	if b.Failed() == 0 || s.Object == nil {
		return nil, nil
	}
	covered := map[int]int{}
	var all *draft
	for _, history := range s.historiesOf(b) {
		c := history.readRaces(b, covered)
		switch {
		case c == nil:
		case all == nil:
			all, c.cause = c, costOf(b)+"\n"+c.cause
		default:
			// Two sets of pods have figures of their own, which are not tried out.
			all.cause, all.fix, all.edits = all.cause+"\n"+c.cause, all.fix+" "+prose.Sentence(c.fix), append(all.edits, c.edits...)
			all.timing = nil
		}
	}
	return all, covered
}

// readRaces returns the draft for the races that were lost at its pods, or nil, and adds their requests to covered.
func (h history) readRaces(b world.Batch, covered map[int]int) *draft {
	var losses []*loss
	var fix timingFix
	for _, run := range b.FailureRuns {
		found, ok := h.identify(run)
		// A counted batch asks how things stand, and what it meets is a present fault.
		if !ok || b.During == "" && !found.race.atStoppedPod() {
			continue
		}
		covered[run.Group] += run.Count
		fix.add(h, found)
		i := slices.IndexFunc(losses, func(l *loss) bool { return l.worst.race == found.race })
		if i < 0 {
			i, losses = len(losses), append(losses, &loss{worst: found, first: run.First})
		}
		losses[i].add(run, found)
	}
	if len(losses) == 0 {
		return nil
	}
	slices.SortStableFunc(losses, func(a, b *loss) int { return cmp.Compare(b.count, a.count) })
	var lines []string
	for _, l := range losses {
		lines = append(lines, l.String())
	}
	if sentence := h.restsOn("These figures rest", fix.pools); sentence != "" {
		lines = append(lines, sentence)
	}
	c := &draft{code: finding.RequestsLost, severity: finding.Error, cause: strings.Join(lines, "\n")}
	return c.with(fix.build(h))
}

func costOf(b world.Batch) string {
	sentence := fmt.Sprintf("%d of %s to port %d fail, over %g seconds.",
		b.Failed(), prose.Count(b.Sent, "request"), b.Request.Port, b.Outage().Seconds())
	if b.During == "" {
		return sentence
	}
	return "During " + b.During + ", " + sentence
}

func (l *loss) add(run traffic.FailureRun, h raceInstance) {
	l.count, l.first, l.last = l.count+run.Count, min(l.first, run.First), max(l.last, run.Last)
	if h.gap > l.worst.gap {
		l.worst = h
	}
	if h.who != "" && !slices.Contains(l.who, h.who) {
		l.who = append(l.who, h.who)
	}
}

func (l *loss) String() string {
	window := fmt.Sprintf("from %s to %s", prose.Instant(l.first), prose.Instant(l.last))
	if l.first == l.last {
		window = "at " + prose.Instant(l.first)
	}
	text := fmt.Sprintf("%d %s: %s", l.count, window, l.worst)
	if others := slices.DeleteFunc(slices.Clone(l.who), func(name string) bool { return name == l.worst.who }); len(others) > 0 {
		text += " Likewise " + prose.List(others) + "."
	}
	return text
}

func (h raceInstance) String() string {
	gap := seconds(h.gap)
	switch h.race {
	case lateBalancer:
		return fmt.Sprintf("pod %s stopped %s before %s let go of it.", h.who, gap, cmp.Or(h.proxy, "the load balancer"))
	case lateProxy:
		return fmt.Sprintf("pod %s stopped %s before kube-proxy let go of it.", h.who, gap)
	case cutShort:
		return fmt.Sprintf("pod %s stopped with requests under way, one of them for %s.", h.who, gap)
	case frozenProxy:
		return fmt.Sprintf("kube-proxy on %s was frozen, and went by endpoints that had changed.", h.who)
	case lateCheck:
		return fmt.Sprintf("under the Local policy, %s lost its last pod %s before the health check noticed.", h.who, gap)
	case staleZone:
		return "the client kept a DNS answer with the address of a zone that had no healthy target left."
	case earlyReady:
		return fmt.Sprintf("the old pods were gone, and new pod %s was marked ready %s before %s used it.",
			h.who, gap, cmp.Or(h.proxy, "the load balancer"))
	case notListening:
		return fmt.Sprintf("new pod %s has no readiness probe, and was Ready %s before it started listening.", h.who, gap)
	case noPod:
		return "no pod was ready: the old ones stopped before a new one had started."
	case deadTarget:
		return fmt.Sprintf("%s failed %s before the load balancer stopped sending to it.", h.who, gap)
	}
	return fmt.Sprintf("%s failed %s before kube-proxy on the other nodes let go of its pods.", h.who, gap)
}

// seconds rounds up, to a tenth below ten seconds, since the race went on after the last request to show it.
func seconds(d time.Duration) string {
	n := max(math.Ceil(d.Seconds()*10)/10, 0.1)
	if n > 10 {
		n = math.Ceil(n)
	}
	if n == 1 {
		return "1 second"
	}
	return fmt.Sprintf("%g seconds", n)
}
