package check

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A session is the check on one cloud. It belongs to the goroutine of its
// bubble, and writes each thing that it does into the outcome's script.
type session struct {
	Options
	in       *input.Input
	config   world.Config
	world    *world.World
	capture  bytes.Buffer
	recorder recording.Recorder
	outcome  *Outcome

	// before and objects are the input's, fitted to this world's nodes.
	before, objects []manifest.Object
	remarks         []input.Remark
	// batches are those that the verdict is about.
	batches []world.Batch
}

func newSession(c cloud.Definition, in *input.Input, o Options, pulse func() error) *session {
	s := &session{Options: o, in: in, remarks: slices.Clone(in.Remarks)}
	s.config = world.Config{Cloud: c, Clouds: o.Known, Nodes: o.Nodes, Zones: min(o.Zones, o.Nodes, c.MaxZones), Seed: o.Seed, Pulse: pulse}
	if len(in.Nodes) > 0 {
		s.config.Nodes = len(in.Nodes)
		s.config.Named, s.config.Zones = nameNodes(in.Nodes, c.MaxZones)
	}
	if o.Artifacts {
		s.config.Capture = &s.capture
	}
	s.outcome = &Outcome{Cloud: c.Name, Title: c.Title, Nodes: s.config.Nodes, Zones: s.config.Zones}
	return s
}

func (s *session) run() error {
	for _, stage := range []func() error{s.build, s.assume, s.install, s.measure, s.rollOut, s.drain, s.judge} {
		if err := stage(); err != nil {
			return err
		}
		if s.Artifacts {
			s.recorder.Look(s.world)
		}
	}
	if s.Artifacts {
		s.outcome.Recording = s.recorder.Finish(s.world)
	}
	return nil
}

func (s *session) close() error {
	if s.world == nil {
		return nil
	}
	err := s.world.Close()
	s.outcome.Capture = s.capture.Bytes()
	return err
}

// say writes a step into the script and the world's timeline.
func (s *session) say(keyword, format string, args ...any) *step {
	line := &step{keyword: keyword, text: fmt.Sprintf(format, args...)}
	s.outcome.script = append(s.outcome.script, line)
	if s.world != nil {
		s.world.Log(world.StepEvent, "", keyword+" "+line.text, false)
	}
	return line
}

func (s *session) build() (err error) {
	if s.config.Named == nil {
		s.say(given, "a cluster on %s with %s", s.outcome.Title, s.outcome.Cluster())
	} else {
		s.say(given, "a cluster on %s with these nodes:", s.outcome.Title).table = nodeTable(s.config.Named)
	}
	if s.world, err = world.New(s.config); err != nil {
		return err
	}
	s.say(given, "all pods accept whatever they are sent")
	return s.world.Change(true, func() error { return errors.Join(s.world.Oblige(), s.restoreSnapshot()) })
}

// install applies the manifests, under traffic if they replace others.
func (s *session) install() error {
	if s.From == nil {
		return s.applyFirst(s.objects)
	}
	if err := s.applyFirst(s.before); err != nil {
		return err
	}
	return s.applyChange()
}

func (s *session) applyFirst(objects []manifest.Object) error {
	if len(objects) == 0 {
		return nil
	}
	line := s.sayApply(objects)
	err := s.world.Change(true, func() error { return s.world.Apply(objects...) })
	if rejection, ok := errors.AsType[*world.Rejection](err); ok {
		return rejection.Object.Refusal(rejection.Err)
	}
	if !errors.Is(err, world.ErrUnsettled) {
		return err
	}
	// Slow is not broken: the requests will show which it is.
	line.text = "I apply without waiting:"
	s.say(when, "%.0f minutes pass without waiting", world.SettleLimit.Minutes())
	first := max(slices.IndexFunc(objects, func(o manifest.Object) bool { return o.GetKind() == "Service" }), 0)
	s.remark(objects[first], finding.Warning, finding.ChangeStalled, "The requests were sent although "+err.Error(), "nothing, if it is meant to take so long.")
	return nil
}

func (s *session) remark(about manifest.Object, severity finding.Severity, code finding.Code, message, fix string, field ...string) {
	s.remarks = append(s.remarks, input.Remark{About: about, Finding: finding.Finding{Severity: severity, Code: code, Message: message, Fix: fix, Field: field}})
}

// source returns the manifest of an object that has been applied, or is about to be.
func (s *session) source(id provider.Object) manifest.Object {
	if o, ok := s.world.Source(id); ok {
		return o
	}
	all := slices.Concat(s.objects, s.before)
	return all[max(slices.IndexFunc(all, func(o manifest.Object) bool { return input.ID(o) == id }), 0)]
}
