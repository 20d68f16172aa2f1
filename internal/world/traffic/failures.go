package traffic

import (
	"time"

	"github.com/lbsim/lbsim/sim"
)

// A FailureRun is requests that were sent to one target and failed alike, with no long pause between them.
type FailureRun struct {
	// Group is the index of the group that they are in.
	Group, Count int
	// First and Last are when the earliest and the latest began.
	First, Last time.Duration
	// Sample is the first to end, and Fault the hop that explains it.
	Sample *Result
	Fault  sim.Hop
}

type runKey struct {
	group           int
	target, subject string
	staleDNS        bool
}

const (
	runPause = 5 * time.Second
	// mostRuns bounds a batch's size. Past it, pauses and targets no longer part runs.
	mostRuns = 4096
)

func (b *Batch) addFailure(r *Result, g *Group, fault sim.Hop) {
	key, full := runKey{g.Index, r.Trace.Target, fault.Subject, r.StaleDNS}, len(b.FailureRuns) >= mostRuns
	if _, known := b.runs[key]; full && !known {
		key = runKey{group: g.Index}
	}
	i, known := b.runs[key]
	if !known || !full && r.Began > b.FailureRuns[i].Last+runPause {
		i = len(b.FailureRuns)
		b.runs[key], b.FailureRuns = i, append(b.FailureRuns, FailureRun{Group: g.Index, First: r.Began, Sample: r, Fault: fault})
	}
	s := &b.FailureRuns[i]
	s.Count, s.First, s.Last = s.Count+1, min(s.First, r.Began), max(s.Last, r.Began)
}
