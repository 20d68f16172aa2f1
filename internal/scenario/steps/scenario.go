package steps

import (
	"errors"
	"slices"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// A Scenario runs steps in one world. It belongs to the goroutine of its bubble.
type Scenario struct {
	// Config is for the world that the first step makes: its Environment's nodes, or three in one zone, unless that step says otherwise.
	Config world.Config
	// Verdict is that of the latest `the check finds no errors`.
	Verdict diagnosis.Verdict
	// Possibilities are the outcomes that have been kept and not yet judged.
	Possibilities []diagnosis.Possibility
	// Answers are those that were last kept, or nil.
	Answers *behaviour.Side
	// Step is the caller's number for the step that it is running. A [NoEffect] gives it back.
	Step int

	world *world.World
	// unmatched are the steps that have yet to find the pods or the port that they name.
	unmatched []*podStep
	// asked are the requests that got the Answers, and sources the manifests of that time.
	asked   []behaviour.Request
	sources []manifest.Object
	// unmodelled are the warnings of that time about what lbsim does not run.
	unmodelled []finding.Finding
	// unjudged is true from a try until the next verdict.
	unjudged bool
}

// World returns the scenario's world, making it if no step has yet.
func (s *Scenario) World() (*world.World, error) {
	switch {
	case s.world != nil:
		return s.world, nil
	case s.Config.Environment.Cloud != "":
		return s.rebuild(world.SetupOf(s.Config.Cloud, s.Config.Environment))
	}
	return s.rebuild(world.Setup{Nodes: environment.DefaultNodes, Zones: 1})
}

// Started returns the world, or nil if there is none.
func (s *Scenario) Started() *world.World { return s.world }

func (s *Scenario) rebuild(setup world.Setup) (*world.World, error) {
	err := s.Close()
	if err != nil {
		return nil, err
	}
	config := s.Config
	config.Setup = setup
	config.External, config.Environment = s.Config.External, s.Config.Environment
	s.world, err = world.New(config)
	return s.world, err
}

// Run runs one step.
func (s *Scenario) Run(call Call) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case badValue:
			err = r.error
		default:
			panic(r)
		}
	}()
	// The step may replace pods with others of the same names, or the whole world.
	s.dropMatched()
	if call.direct != nil {
		return call.direct(s, call)
	}
	w, err := s.World()
	if err != nil {
		return err
	}
	if call.trial != nil {
		s.unjudged = true
		return call.trial(w, call)
	}
	if call.Group == TheWorld || call.Group == Changes {
		return w.Change(call.wait, func() error { return call.run(w, call) })
	}
	return call.run(w, call)
}

func (s *Scenario) dropMatched() { s.unmatched = slices.DeleteFunc(s.unmatched, (*podStep).matched) }

// Finish returns what makes a scenario fail although each of its steps has passed.
// Last is the call of its last step that is not a change or a given.
func (s *Scenario) Finish(last Call) error {
	if s.dropMatched(); len(s.unmatched) > 0 {
		return &NoEffect{s.unmatched[0].step, s.unmatched[0].whyUnmatched(s.world)}
	}
	if len(s.Possibilities) > 0 {
		return errors.New("nothing judges the outcomes that were kept: end the scenario with `the check finds no errors across those clusters`")
	}
	if s.unjudged {
		return errors.New("nothing judges what `I try to …` did: end the scenario with `the check finds no errors`")
	}
	if last.Definition == nil || last.Group != Traffic {
		return nil
	}
	for _, b := range s.world.RecentTraffic() {
		if b.Failed() > 0 {
			return errors.New("no step judges the last requests, and " + b.Summary() +
				" End the scenario with an outcome, such as `every request succeeds`.")
		}
	}
	return nil
}

// Close ends the world.
func (s *Scenario) Close() error {
	w := s.world
	if s.world = nil; w == nil {
		return nil
	}
	return w.Close()
}
