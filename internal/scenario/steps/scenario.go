package steps

import (
	"github.com/lbsim/lbsim/internal/world"
)

// A Scenario runs steps in one world. It belongs to the goroutine of its bubble.
type Scenario struct {
	// Config is for the world that the first step makes: three nodes in one zone unless that step says otherwise.
	Config world.Config
	world  *world.World
}

// World returns the scenario's world, making it if no step has yet.
func (s *Scenario) World() (*world.World, error) {
	const defaultNodes = 3
	if s.world == nil {
		return s.rebuild(defaultNodes, 1, false)
	}
	return s.world, nil
}

// Started returns the world, or nil if there is none.
func (s *Scenario) Started() *world.World { return s.world }

func (s *Scenario) rebuild(nodes, zones int, legacy bool) (*world.World, error) {
	err := s.Close()
	if err != nil {
		return nil, err
	}
	config := s.Config
	config.Nodes, config.Zones, config.Legacy = nodes, zones, legacy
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
	if call.direct != nil {
		return call.direct(s, call)
	}
	w, err := s.World()
	if err != nil {
		return err
	}
	if call.Group == TheWorld || call.Group == Changes {
		return w.Change(call.wait, func() error { return call.run(w, call) })
	}
	return call.run(w, call)
}

// Close ends the world.
func (s *Scenario) Close() error {
	w := s.world
	if s.world = nil; w == nil {
		return nil
	}
	return w.Close()
}
