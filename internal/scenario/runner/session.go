package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cucumber/godog"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/support/safefile"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

// whyEnded skips what a run has not finished. Whoever ends it may give a reason as the context's cause.
func whyEnded(ctx context.Context) error {
	if reason, ok := errors.AsType[cloud.Unsupported](context.Cause(ctx)); ok {
		return reason
	}
	return cloud.Unsupported("the run was interrupted")
}

// realPatience allows for a real cluster that is slow to clean.
const realPatience = 5 * time.Minute

// A Session is one job as it runs. godog calls it from outside the bubble, and it hands the work in.
type Session struct {
	run      *run
	job      suite.Job
	index    int
	result   *report.Result
	bubble   *bubble.Bubble
	scenario steps.Scenario
	capture  bytes.Buffer
	// recorder is nil unless artifacts were asked for.
	recorder *recording.Recorder

	// step is the index of the one under way, and began its real start.
	step  int
	began time.Time
}

func (s *Session) begin(job suite.Job, index int) {
	s.job, s.index, s.began = job, index, time.Now()
	seed := s.run.Seed + job.SeedOffset
	s.result = &report.Result{
		Scenario: job.Scenario, Cloud: job.Cloud.Name, Cluster: s.run.ClusterName, Seed: seed, OneOfSeeds: job.OneOfSeeds, Status: report.Passed,
	}
	s.scenario.Config = world.Config{
		Cloud: job.Cloud, Clouds: s.run.Clouds, Seed: seed, Pulse: s.pulse, Cluster: s.run.Cluster, Speed: s.run.Speed,
	}
	s.scenario.Config.Environment = s.run.Environment
	if s.run.Configure != nil {
		s.run.Configure(job, &s.scenario.Config)
	}
	if s.run.Lacking != nil && job.Skip == "" {
		s.job.Skip = s.run.Lacking(job.Tags)
	}
	if s.run.Artifacts != "" {
		s.scenario.Config.Capture, s.recorder = &s.capture, &recording.Recorder{Diagnose: true}
	}
}

// pulse runs inside, where the context may be asked and must not be waited on.
func (s *Session) pulse() error {
	s.bubble.Beat()
	if s.run.ctx.Err() != nil {
		return whyEnded(s.run.ctx)
	}
	return nil
}

// inside runs f in the scenario's bubble. What the cloud cannot do becomes godog's skip.
func (s *Session) inside(f func() error) error {
	var err error
	switch {
	case s.job.Skip != "":
		err = cloud.Unsupported(s.job.Skip)
	case s.run.ctx.Err() != nil:
		err = whyEnded(s.run.ctx)
	default:
		if s.bubble == nil {
			s.bubble = bubble.Open(s.run.t)
			if s.run.Cluster != nil {
				s.bubble.Patience = realPatience
			}
		}
		err = s.bubble.Do(f)
		if !errors.Is(err, bubble.ErrFrozen) {
			s.record(func(w *world.World) { s.recorder.Look(w) })
		}
	}
	if reason, ok := errors.AsType[cloud.Unsupported](err); ok {
		s.result.Reason = string(reason)
		return godog.ErrSkip
	}
	return err
}

// record shows the world to the recorder. One too broken to be read only goes without its picture.
func (s *Session) record(look func(*world.World)) {
	if s.recorder != nil {
		_ = s.bubble.Do(func() error { look(s.scenario.Started()); return nil })
	}
}

func (s *Session) runPlanned() error {
	return s.runCall(s.job.Calls[s.step], s.job.Steps[s.step].Keyword+s.job.Steps[s.step].Text)
}

func (s *Session) runCall(call steps.Call, text string) error {
	return s.inside(func() error {
		if w := s.scenario.Started(); w != nil {
			w.Log(world.StepEvent, "", text, false)
		}
		s.scenario.Step = s.step
		return s.scenario.Run(call)
	})
}

// Step runs a built-in step on behalf of a custom one.
func (s *Session) Step(step suite.Step) error {
	step.Line = s.job.Steps[s.step].Line
	call, problem := suite.Resolve(s.run.Library, s.job.FS, s.job.File, step, s.job.Cloud.Name)
	if problem != nil {
		return errors.New(problem.String())
	}
	if named := call.NamedCloud(); named != "" && !strings.EqualFold(named, s.job.Cloud.Title) {
		return s.inside(func() error { return cloud.Unsupported("the scenario is for " + named) })
	}
	return s.runCall(call, step.Text)
}

// Do runs f on the scenario's world, on behalf of a custom step.
func (s *Session) Do(f func(*world.World) error) error {
	return s.inside(func() error {
		w, err := s.scenario.World()
		if err != nil {
			return err
		}
		return f(w)
	})
}

// Cloud is the name of the cloud that the scenario runs on.
func (s *Session) Cloud() string { return s.job.Cloud.Name }

// endStep records how a step ended, and reports whether it was the last.
func (s *Session) endStep(status godog.StepResultStatus, err error) (last bool) {
	r := s.result
	outcome := report.Outcome{Status: report.Skipped}
	switch {
	case r.Status != report.Passed:
	case status == godog.StepPassed:
		outcome = report.Outcome{Status: report.Passed, Took: time.Since(s.began)}
	case status == godog.StepSkipped:
		r.Status = report.Skipped
	default:
		outcome = report.Outcome{Status: report.Failed, Took: time.Since(s.began)}
		s.fail(s.step, err)
	}
	r.Outcomes = append(r.Outcomes, outcome)
	s.step, s.began = s.step+1, time.Now()
	return s.step == len(s.job.Steps)
}

func (s *Session) fail(step int, err error) {
	d := s.diagnose()
	if verdict, ok := errors.AsType[*steps.Failing](err); ok {
		d = verdict.Diagnosis
	}
	failure := &report.Failure{Step: step, Seen: err.Error(), Findings: d.Findings}
	if mismatch, ok := errors.AsType[*steps.Mismatch](err); ok {
		failure.Path = mismatch.Path
	} else if call := s.job.Calls[step]; call.Definition == nil || call.Group == steps.Outcomes || call.Group == steps.Traffic {
		failure.Path = d.Path
	}
	s.result.Status, s.result.Failure = report.Failed, failure
}

// diagnose returns nothing for a world that is broken: the step's own error says enough.
func (s *Session) diagnose() diagnosis.Diagnosis {
	var d diagnosis.Diagnosis
	if s.bubble == nil {
		return d
	}
	err := s.bubble.Do(func() (err error) {
		if w := s.scenario.Started(); w != nil {
			d, err = diagnosis.Of(w, w.RecentTraffic())
		}
		return err
	})
	if err != nil {
		return diagnosis.Diagnosis{}
	}
	return d
}

// end closes the world. Its error is the run's, such as a full disk, and not the scenario's.
func (s *Session) end() error {
	if s.bubble == nil {
		return nil
	}
	r := s.result
	if r.Status == report.Passed {
		var last steps.Call
		for _, call := range s.job.Calls {
			// A step of the user's own has no definition, and may be an outcome.
			if call.Definition == nil || call.Group == steps.Traffic || call.Group == steps.Outcomes {
				last = call
			}
		}
		if err := s.bubble.Do(func() error { return s.scenario.Finish(last) }); err != nil {
			step := len(r.Outcomes) - 1
			if idle, ok := errors.AsType[*steps.NoEffect](err); ok {
				step = idle.Step
			}
			r.Status, r.Outcomes[step].Status, r.Failure = report.Failed, report.Failed, &report.Failure{Step: step, Seen: err.Error()}
		}
	}
	if r.Status == report.Passed {
		r.Unmodelled = slices.DeleteFunc(s.diagnose().Findings, func(f finding.Finding) bool {
			return f.Code != finding.NotModelled || f.Ignored
		})
	}
	s.record(func(w *world.World) { r.Recording = s.recorder.Finish(w) })
	err := errors.Join(s.bubble.Do(s.scenario.Close), s.bubble.Close())
	if last := len(r.Outcomes) - 1; err != nil && r.Status == report.Passed {
		r.Status, r.Outcomes[last].Status = report.Failed, report.Failed
		r.Failure = &report.Failure{Step: last, Seen: "the world did not close cleanly: " + err.Error()}
	}
	if s.run.Artifacts == "" || errors.Is(err, bubble.ErrFrozen) || s.capture.Len() == 0 {
		return nil
	}
	r.Capture = captureName(s.index, r)
	return safefile.Write(filepath.Join(s.run.Artifacts, r.Capture), s.capture.Bytes())
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func captureName(index int, r *report.Result) string {
	const longest = 60
	name := notInName.ReplaceAllString(strings.ToLower(r.Name), "-")
	return fmt.Sprintf("%03d-%s-%s.pcapng", index+1, strings.Trim(name[:min(len(name), longest)], "-"),
		strings.TrimSuffix(r.Cloud+"-"+r.Cluster, "-"))
}
