package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// NewSeeds returns the console format for a run over many seeds: a line for each
// scenario, the explanation of its first failure, and a replay line for each.
func NewSeeds(w io.Writer, p Palette) Format { return &seeds{console: console{w, p}} }

type seeds struct {
	console
	// runs are those of one scenario on one cloud.
	runs []*Result
}

func (s *seeds) Add(r *Result) (err error) {
	if len(s.runs) > 0 {
		if first := s.runs[0]; first.File != r.File || first.Line != r.Line || first.Cloud != r.Cloud || first.Cluster != r.Cluster {
			err = s.flush()
		}
	}
	s.runs = append(s.runs, r)
	return err
}

func (s *seeds) flush() error {
	runs := s.runs
	if s.runs = nil; len(runs) == 0 {
		return nil
	}
	scenario := *runs[0]
	scenario.OneOfSeeds = false
	text, tally := s.heading(&scenario), Count(runs)
	failed := slices.DeleteFunc(slices.Clone(runs), func(r *Result) bool { return r.Status != Failed })
	tried := prose.Count(tally[Passed]+tally[Failed], "seed")
	switch {
	case len(failed) > 0:
		text += s.Paint(Red, fmt.Sprintf("    fails on %d of %s; on seed %d:", len(failed), tried, failed[0].Seed)) + "\n"
		text += s.step(failed[0], failed[0].Failure.Step)
		for _, r := range failed[1:] {
			text += "      replay: " + prose.Line(r.Replay()) + "\n"
		}
	case tally[Passed] > 0:
		text += s.Paint(Green, "    passes on "+tried) + "\n"
	}
	return s.write(text + s.remarks(&scenario))
}

func (s *seeds) Finish(all []*Result, took time.Duration) error {
	if err := s.flush(); err != nil {
		return err
	}
	return s.write("\n" + s.summary(all, took))
}
