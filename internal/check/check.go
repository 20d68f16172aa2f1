// Package check is lbsim check: it builds a world for plain manifests on each
// cloud, makes up what they name and do not give, sends traffic to all that
// they expose, and returns the diagnosis.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

// DefaultNodes and DefaultZones are the size of the cluster unless it is given.
const (
	DefaultNodes = environment.DefaultNodes
	DefaultZones = 3
)

// Options are the flags of lbsim check.
type Options struct {
	// Clouds are those to check on, and Known all that there are.
	Clouds, Known []cloud.Definition
	// Zones is lowered to the number of nodes, and to what a cloud has.
	Nodes, Zones int
	// NodesGiven is true if the user chose Nodes. Otherwise the cluster grows to hold pods that keep apart.
	NodesGiven bool
	// ZonesGiven is true if the user chose Zones. Otherwise the Environment or the manifests may imply another number.
	ZonesGiven bool
	// Environment is zero if there is none. Otherwise Clouds holds only its own.
	Environment environment.Spec
	Namespace   string
	Seed        uint64
	Snapshot    bool
	// From, if not nil, is what the cluster holds before the manifests are applied.
	From           []manifest.Object
	Rollout, Drain bool
	// Prune deletes the objects of From that the manifests lack.
	Prune bool
	// Refer, if not nil, has the script name the files, and copy only the objects that were made up or changed.
	Refer *References
	// Verify tries each finding's edits on a copy of the manifests.
	Verify bool
	// Complete says that the files are everything, so that no Service which a route names is assumed.
	Complete bool
	Strict   bool
	Ignore   []finding.Exemption
	// Artifacts keeps each world's packets and its record for the HTML report.
	Artifacts bool
	// Progress, if not nil, is told what the check is busy with. It is called from any goroutine, and must not block.
	Progress func(doing string)

	// proving is true in a run that tries a fix.
	proving bool
}

// ErrNoWorkloads refuses a rollout or a drain that could only be of stand-ins.
var ErrNoWorkloads = errors.New("--rollout and --drain need the workloads behind the Services, " +
	"since what a change costs depends on how their pods start and stop: add them to the files")

// Run checks the objects on each cloud. Input that it cannot accept is [manifest.Problems].
func Run(ctx context.Context, t *testing.T, objects []manifest.Object, o Options) (*Report, error) {
	report, err := runOnce(ctx, t, objects, o)
	if err != nil {
		return report, err
	}
	for _, outcome := range report.Clouds {
		linkConsequences(outcome.Findings)
	}
	if o.Verify {
		err = newProver(ctx, t, report, objects, o).prove()
	}
	return report, err
}

// prepare reads the input, and completes the options by the Environment.
func (o *Options) prepare(objects []manifest.Object) (*input.Input, error) {
	if len(o.Environment.NodePools) > 0 {
		o.Nodes, o.NodesGiven = world.SetupOf(o.Clouds[0], o.Environment).Nodes, true
	}
	in, err := input.Prepare(objects, o.From, input.Options{
		Namespace: o.Namespace, Snapshot: o.Snapshot, Nodes: o.Nodes, Minor: o.Environment.Kubernetes.Minor, Clouds: o.Known,
	})
	if err != nil {
		return nil, err
	}
	if !o.NodesGiven && len(in.Nodes) == 0 {
		in.DropNeighbours()
	}
	for _, text := range o.Environment.Ignore {
		exemption, _ := finding.ParseExemption(text) // it was checked when the Environment was read
		o.Ignore = append(slices.Clip(o.Ignore), exemption)
	}
	return in, nil
}

func runOnce(ctx context.Context, t *testing.T, objects []manifest.Object, o Options) (*Report, error) {
	report := &Report{Strict: o.Strict, Seed: o.Seed, Ignore: o.Ignore, Clouds: make([]*Outcome, len(o.Clouds))}
	in, err := o.prepare(objects)
	if err != nil {
		return nil, err
	}
	if o.From != nil && in.ChangesTraffic() {
		alone := o
		alone.From = nil
		if in.Alone, err = alone.prepare(o.outcomeOf(objects)); err != nil {
			return nil, err
		}
	}
	ownWorkload := func(o manifest.Object) bool { return input.IsWorkload(o) && !in.StandIns[world.ID(o)] }
	if (o.Rollout || o.Drain) && len(in.StandIns) > 0 && !slices.ContainsFunc(slices.Concat(in.Before, in.Objects), ownWorkload) {
		return nil, ErrNoWorkloads
	}

	report.IdleApplications = idleApplications(o.Environment, in)
	errs := make([]error, len(o.Clouds))
	library := steps.NewLibrary(o.Known)
	var wg sync.WaitGroup
	for i, c := range o.Clouds {
		wg.Go(func() {
			if report.Clouds[i], errs[i] = runOn(ctx, t, c, in, library, o); errs[i] != nil {
				errs[i] = fmt.Errorf("on %s: %w", c.Title, errs[i])
			}
		})
	}
	wg.Wait()
	return report, errors.Join(errs...)
}

// runOn checks one cloud's cluster, after its alternatives.
func runOn(ctx context.Context, t *testing.T, c cloud.Definition, in *input.Input, library *steps.Library, o Options) (*Outcome, error) {
	s := newSession(c, in, library, o)
	if in.Alone != nil {
		var err error
		if s.preview, err = previewOn(ctx, t, c, in.Alone, library, o); err != nil {
			return nil, err
		}
	}
	for _, a := range append(s.variantAlternative(c), s.pluginAlternatives()...) {
		o.Environment, o.Artifacts = a.spec, false
		first := newSession(c, in, library, o)
		first.runFor = a
		// A cluster that refuses the manifests is not the one that they are for.
		err := first.runInBubble(ctx, t)
		if _, refused := errors.AsType[manifest.Problems](err); err == nil {
			s.others = append(s.others, a)
		} else if !refused {
			return nil, err
		}
	}
	return s.outcome, s.runInBubble(ctx, t)
}

func (s *session) runInBubble(ctx context.Context, t *testing.T) error {
	b := s.open(ctx, t)
	return s.leave(b, b.Do(s.run))
}

func (s *session) open(ctx context.Context, t *testing.T) *bubble.Bubble {
	b := bubble.Open(t)
	s.scenario.Config.Pulse = func() error {
		b.Beat()
		return ctx.Err()
	}
	return b
}

// leave ends the world and its bubble, after some work that ended in err.
func (s *session) leave(b *bubble.Bubble, err error) error {
	if errors.Is(err, bubble.ErrFrozen) {
		return err
	}
	return errors.Join(err, b.Do(s.close), b.Close())
}

// Cluster describes the world, as "3 nodes in 3 zones".
func (o *Outcome) Cluster() string {
	if o.Zones == 1 {
		return prose.Count(o.Nodes, "node")
	}
	return prose.Count(o.Nodes, "node") + " in " + prose.Count(o.Zones, "zone")
}
