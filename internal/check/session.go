package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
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
	// installed are the objects that steps have made: the proxies and the certificates that were assumed.
	installed []runtime.Object
	// operated are those that operators will make.
	operated []manifest.Object
	// schemes holds what the pods behind a backend are known to speak.
	schemes map[frontdoor.Backend]corev1.URIScheme
	// servers holds those behind each backend, until the next step.
	servers map[frontdoor.Backend][]world.Server
	// measured holds the requests of the steady state, and changed the background traffic of each change.
	measured, changed []*probeRun
	// others are the alternatives that have been run for this session, and runFor the one that this session is, or nil.
	others []*alternative
	runFor *alternative
	// plugins are those that it may have, if the files hold NetworkPolicies and the Environment names none. It has the first.
	plugins []environment.Plugin
	// preview is nil unless a change is to be compared.
	preview *preview
	// notes are about what was assumed. They never bear on the verdict.
	notes []input.Note
	// alike holds the workloads that each shared note is about, by its wording.
	alike map[string][]string
}

func newSession(c cloud.Definition, in *input.Input, library *steps.Library, o Options) *session {
	s := &session{
		Options: o, in: in, library: library, before: slices.Clone(in.Before), objects: slices.Clone(in.Objects), notes: slices.Clone(in.Notes),
	}
	s.alike = map[string][]string{}
	s.operated = operatedFor(slices.Concat(s.before, s.objects), nil)
	s.size(c)
	s.assumePlugin(c)
	s.scenario.Config = world.Config{Cloud: c, Clouds: o.Known, Seed: o.Seed}
	if o.Artifacts {
		s.scenario.Config.Capture = &s.capture
	}
	s.outcome = &Outcome{Cloud: c.Name, Title: c.Title, Nodes: s.setup.Nodes, Zones: s.setup.Zones}
	return s
}

func (s *session) run() error {
	for _, stage := range s.stages(s.heedProbes, s.heedGRPC, s.measure, s.rollOut, s.drain, s.conclude) {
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

// stages are those that bring the manifests up, and then more.
func (s *session) stages(more ...func() error) []func() error {
	return append([]func() error{s.build, s.assume, s.relaxRules, s.openGates, s.install}, more...)
}

func (s *session) progress(doing string) {
	if s.Progress == nil {
		return
	}
	if s.proving {
		doing = "trying a fix: " + doing
	}
	s.Progress(s.outcome.Title + ": " + doing)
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
		s.servers = nil
		if _, failing := errors.AsType[*steps.Failing](err); err == nil || failing {
			if s.Refer != nil && line.objects != nil {
				line = s.referring(line)
			}
			s.outcome.script = append(s.outcome.script, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) build() error {
	s.progress("building the cluster")
	lines, err := s.clusterSteps()
	if err = cmp.Or(err, s.do(lines...)); err != nil {
		return err
	}
	if s.world, err = s.scenario.World(); err != nil {
		return err
	}
	lines = append(s.snapshotSteps(), given("all pods accept whatever they are sent"))
	if len(s.world.Config.Cloud.Environment.Adjustable) > 0 {
		lines = append(lines, given("the cloud's quotas are raised as needed"))
	}
	if s.From != nil || s.Rollout || s.Drain {
		lines = append(lines, given("changes come at the worst moment"))
	}
	return s.do(lines...)
}

// install applies the manifests, under traffic if they replace others.
func (s *session) install() error {
	s.progress("applying " + prose.Count(len(s.objects), "object"))
	if s.From == nil {
		return s.applyFirst(s.objects)
	}
	if err := s.applyFirst(s.before); err != nil {
		return err
	}
	if s.preview == nil {
		return s.underTraffic(s.changeSteps()...)
	}
	return s.compareAround(s.changeSteps())
}

// applyFirst takes a refusal for bad input, since nothing was there to keep.
func (s *session) applyFirst(objects []manifest.Object) error {
	if err := s.do(s.applySteps(objects)...); err != nil {
		return err
	}
	var problems manifest.Problems
	for _, t := range s.world.Trials() {
		for _, r := range t.Refused {
			problems = append(problems, s.withRemedy(r.Object.Refusal(r.Err), r)...)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// withRemedy adds the fix to a webhook's refusal.
func (s *session) withRemedy(problems manifest.Problems, r *world.Rejection) manifest.Problems {
	if refusal, ok := errors.AsType[*proxies.Refusal](r.Err); ok {
		problems[0].Line, problems[0].Fix = r.Object.LineOf(refusal.Field...), strings.TrimSuffix(refusal.Fix, ".")
	} else if apierrors.IsForbidden(r.Err) {
		o := typed([]manifest.Object{r.Object})[0].(metav1.Object)
		problems[0].Fix = strings.TrimSuffix(s.world.Cloud.Remedy(remedy.Failure{Object: o, Text: r.Err.Error()}).Text, ".")
	}
	return problems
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
	return s.inFiles(id)
}

func (s *session) inFiles(id provider.Object) manifest.Object {
	all := slices.Concat(s.objects, s.before, s.operated)
	return all[max(slices.IndexFunc(all, func(o manifest.Object) bool { return world.ID(o) == id }), 0)]
}

func (s *session) note(about provider.Object, what, fix string) {
	s.notes = append(s.notes, input.Assumed(s.source(about), what, fix))
}

// them stands in a shared note for the names of its workloads.
const them = "{workloads}"

// noteAlike makes one note for all the workloads, or a snapshot's pods, of which the same is assumed.
func (s *session) noteAlike(about manifest.Object, what, fix string, field ...string) {
	if s.alike[what] == nil {
		s.notes = append(s.notes, input.Assumed(about, what, fix, field...))
	}
	if name := strconv.Quote(about.GetName()); !slices.Contains(s.alike[what], name) {
		s.alike[what] = append(s.alike[what], name)
	}
}
