package traffic

import (
	"time"

	"github.com/lbsim/lbsim/sim"
)

// A Spell is a run of requests that were sent to one target and failed alike, with no long pause between them.
type Spell struct {
	// Group is the index of the group that they are in.
	Group, Count int
	// First and Last are when the earliest and the latest began.
	First, Last time.Duration
	// Sample is the first to end, and Fault the hop that explains it.
	Sample *Result
	Fault  sim.Hop
}

type spellKey struct {
	group           int
	target, subject string
	staleDNS        bool
}

const (
	spellPause = 5 * time.Second
	// mostSpells bounds a batch's size. Past it, pauses and targets no longer part spells.
	mostSpells = 4096
)

func (b *Batch) addFailure(r *Result, g *Group, fault sim.Hop) {
	key, full := spellKey{g.Index, r.Trace.Target, fault.Subject, r.StaleDNS}, len(b.Spells) >= mostSpells
	if _, known := b.spells[key]; full && !known {
		key = spellKey{group: g.Index}
	}
	i, known := b.spells[key]
	if !known || !full && r.Began > b.Spells[i].Last+spellPause {
		i = len(b.Spells)
		b.spells[key], b.Spells = i, append(b.Spells, Spell{Group: g.Index, First: r.Began, Sample: r, Fault: fault})
	}
	s := &b.Spells[i]
	s.Count, s.First, s.Last = s.Count+1, min(s.First, r.Began), max(s.Last, r.Began)
}
