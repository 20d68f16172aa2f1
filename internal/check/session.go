package check

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A session is the check on one cloud. It reads its world, and changes it only by
// running steps, which it keeps as the outcome's script. It belongs to the goroutine of its bubble.
type session struct {
	Options
	in       *input.Input
	library  *steps.Library
	setup    world.Setup
	scenario steps.Scenario
	world    *world.World
	capture  bytes.Buffer
	recorder recording.Recorder
	outcome  *Outcome

	// before and objects are the input's, fitted to this world.
	before, objects []manifest.Object
	// schemes holds what the pods behind a backend are known to speak.
	schemes map[frontdoor.Backend]corev1.URIScheme
	// changed holds the background traffic of each change.
	changed []*probeRun
	// notes are about what was assumed. They never bear on the verdict.
	notes []input.Note
}

func newSession(c cloud.Definition, in *input.Input, library *steps.Library, o Options, pulse func() error) *session {
	s := &session{Options: o, in: in, library: library, before: slices.Clone(in.Before), objects: slices.Clone(in.Objects), notes: slices.Clone(in.Notes)}
	s.setup = world.Setup{Nodes: o.Nodes, Zones: min(o.Zones, o.Nodes, c.MaxZones)}
	if len(in.Nodes) > 0 {
		s.setup = snapshotSetup(in.Nodes, c.MaxZones)
	} else if !o.NodesGiven {
		s.makeRoom()
	}
	s.scenario.Config = world.Config{Cloud: c, Clouds: o.Known, Seed: o.Seed, Pulse: pulse}
	if o.Artifacts {
		s.scenario.Config.Capture = &s.capture
	}
	s.outcome = &Outcome{Cloud: c.Name, Title: c.Title, Nodes: s.setup.Nodes, Zones: s.setup.Zones}
	return s
}

func (s *session) run() error {
	for _, stage := range []func() error{s.build, s.assume, s.relaxRules, s.openGates, s.install, s.heedProbes, s.measure, s.rollOut, s.drain, s.conclude} {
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
	err := s.scenario.Close()
	s.outcome.Capture = s.capture.Bytes()
	return err
}

// do runs steps in order. Each that succeeds joins the script, as does a verdict that fails.
func (s *session) do(lines ...step) error {
	for _, line := range lines {
		call, found := s.library.Match(line.text, s.outcome.Cloud)
		if !found {
			return fmt.Errorf("there is no step %s", line.text)
		}
		call.DocString, call.Table, call.Objects = line.doc, line.table, line.objects
		if s.world != nil {
			s.world.Log(world.StepEvent, "", line.keyword+" "+line.text, false)
		}
		err := s.scenario.Run(call)
		if _, failing := errors.AsType[*steps.Failing](err); err == nil || failing {
			s.outcome.script = append(s.outcome.script, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) build() error {
	cluster := given("a cluster on %s with %s", s.outcome.Title, s.outcome.Cluster())
	if s.setup.Named != nil {
		cluster = given("a cluster on %s with these nodes:", s.outcome.Title)
		cluster.table = nodeTable(s.setup.Named)
	}
	if err := s.do(cluster); err != nil {
		return err
	}
	s.world = s.scenario.Started()
	lines := append(s.snapshotSteps(), given("all pods accept whatever they are sent"))
	if s.From != nil || s.Rollout || s.Drain {
		lines = append(lines, given("changes come at the worst moment"))
	}
	return s.do(lines...)
}

// install applies the manifests, under traffic if they replace others.
func (s *session) install() error {
	if s.From == nil {
		return s.applyFirst(s.objects)
	}
	if err := s.applyFirst(s.before); err != nil {
		return err
	}
	return s.underTraffic(s.applySteps(s.objects)...)
}

// applyFirst takes a refusal for bad input, since nothing was there to keep.
func (s *session) applyFirst(objects []manifest.Object) error {
	if err := s.do(s.applySteps(objects)...); err != nil {
		return err
	}
	var problems manifest.Problems
	for _, t := range s.world.Trials() {
		for _, r := range t.Refused {
			problems = append(problems, r.Object.Refusal(r.Err)...)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// applySteps apply what bears on traffic in some objects. A usable key pair gives way to one that a step makes.
func (s *session) applySteps(objects []manifest.Object) (lines []step) {
	apply := when("I try to apply:")
	for _, o := range objects {
		hosts, rsaBits, usable := input.KeyPair(o)
		if !usable {
			apply.objects = append(apply.objects, input.Redact(o, s.Known))
			continue
		}
		secret := given("a TLS secret %q for %q", o.GetNamespace()+"/"+o.GetName(), strings.Join(hosts, ", "))
		if rsaBits > 0 {
			secret.text += " with an RSA key of " + prose.Count(rsaBits, "bit")
		}
		lines = append(lines, secret)
	}
	if len(apply.objects) > 0 {
		lines = append(lines, apply)
	}
	return lines
}

// source returns the manifest of an object that has been applied, or is about to be.
func (s *session) source(id provider.Object) manifest.Object {
	if o, ok := s.world.Source(id); ok {
		return o
	}
	all := slices.Concat(s.objects, s.before)
	return all[max(slices.IndexFunc(all, func(o manifest.Object) bool { return world.ID(o) == id }), 0)]
}

func (s *session) note(about provider.Object, what, fix string) {
	s.notes = append(s.notes, input.Assumed(s.source(about), what, fix))
}
