// Package diagnosis reads a world's records (reconciles, probes and packets)
// and says what is wrong and how to mend it. Only the findings about
// annotations and unmodelled settings come from reading a manifest.
package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A Diagnosis is about now: each object's latest reconcile, each target's latest probe, and some traffic.
type Diagnosis struct {
	// Findings has the gravest first, and causes ahead of their consequences.
	Findings []finding.Finding
	// Way is that of the commonest failed request, or else of the failed probe that says most, or nil.
	Way *sim.Trace
}

type diagnoser struct {
	Diagnosis
	world    *world.World
	applied  []runtime.Object
	nodes    []corev1.Node
	exposed  []world.Exposed
	failures map[provider.Object]error
	// probeRank is the rank of the finding that Way shows, while that is a probe's.
	probeRank int
	// verdict is true if the traffic is meant to try every door, the locked ones too.
	verdict   bool
	intruders map[*traffic.Batch]bool
}

// A subject is one object under diagnosis. For a node that was called directly, Exposed is zero.
type subject struct {
	*diagnoser
	world.Exposed
	id       provider.Object
	intent   cloud.Intent
	balancer world.Balancer
	// provisioned is true if the address in the status leads to a load balancer.
	provisioned bool
	batches     []world.Batch
	clues       []*clue
}

// Of diagnoses a world, with the given batches as its traffic.
func Of(w *world.World, batches []world.Batch) (Diagnosis, error) { return diagnose(w, batches, false) }

func diagnose(w *world.World, batches []world.Batch, verdict bool) (Diagnosis, error) {
	d := &diagnoser{world: w, applied: w.Applied(), failures: w.Failures(), verdict: verdict}
	if w.Deleted {
		d.reportOrphans()
		return d.Diagnosis, nil
	}
	var err error
	if d.nodes, err = w.Nodes(); err != nil {
		return Diagnosis{}, err
	}
	if d.exposed, err = w.AllExposed(); err != nil {
		return Diagnosis{}, err
	}
	traffic := map[provider.Object][]world.Batch{}
	for _, b := range batches {
		traffic[b.For] = append(traffic[b.For], b)
	}
	for _, e := range d.exposed {
		s := &subject{diagnoser: d, Exposed: e, id: e.ID(), intent: w.Cloud.Intent(e.Meta()), batches: traffic[e.ID()]}
		s.balancer, s.provisioned = w.Balancer(e.Address())
		s.setApart()
		s.diagnose()
		delete(traffic, s.id)
		delete(d.failures, s.id)
	}
	for _, b := range batches {
		if rest, ok := traffic[b.For]; ok {
			s := &subject{diagnoser: d, id: b.For, batches: rest}
			s.readTraffic()
			s.reportClues()
			delete(traffic, b.For)
		}
	}
	for _, b := range batches {
		if failures := b.Failures(); len(failures) > 0 && !d.intruders[b.Batch] && len(failures[0].Sample.Trace.Hops) > 0 {
			d.Way = failures[0].Sample.Trace
		}
	}
	d.reportOtherFailures()
	d.reportUnmodelledKinds()
	d.reportLeaks()
	if !verdict { // check lists its own
		d.reportAssumptions()
	}
	slices.SortStableFunc(d.Findings, func(a, b finding.Finding) int {
		return cmp.Or(rank(a.Severity, a.Code)-rank(b.Severity, b.Code), cmp.Compare(a.Object, b.Object))
	})
	return d.Diagnosis, nil
}

func (s *subject) diagnose() {
	s.readAnnotations()
	s.readOwnership()
	if s.provisioned {
		s.readMembership()
		s.readHealth()
	}
	if s.WantsBalancer() && s.intent.Claimed {
		s.readEndpoints()
		s.readBackends()
	}
	s.readTraffic()
	if s.verdict {
		s.readLimits()
	}
	s.reportClues()
}

func rank(severity finding.Severity, code finding.Code) int {
	r := 2 * slices.Index([]finding.Severity{finding.Error, finding.Warning, finding.Note}, severity)
	if code == finding.NoHealthyTargets || code == finding.FailingOpen {
		r++
	}
	return r
}

// report adds a finding about an object, and gives it its place in a file.
func (d *diagnoser) report(o provider.Object, f finding.Finding) {
	f.Cloud, f.Object, f.Message = d.world.Config.Cloud.Name, o.String(), prose.Sentence(f.Message)
	if source, ok := d.world.Source(o); ok {
		f.File, f.Line = source.File, source.Line
		if len(f.Field) > 0 {
			f.Line = source.LineOf(f.Field...)
		}
		f.Ignored = Ignores(source.GetAnnotations()[IgnoreAnnotation], f.Code)
	}
	same := func(other finding.Finding) bool {
		return other.Object == f.Object && other.Code == f.Code && other.Message == f.Message
	}
	if !slices.ContainsFunc(d.Findings, same) {
		d.Findings = append(d.Findings, f)
	}
}

// IgnoreAnnotation lists, with commas, the codes of the findings that an object's author accepts.
const IgnoreAnnotation = "lbsim.io/ignore"

// Ignores reports whether a value of [IgnoreAnnotation] lists a code.
func Ignores(list string, code finding.Code) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool { return strings.TrimSpace(item) == string(code) })
}

func (s *subject) say(severity finding.Severity, code finding.Code, message, fix string, field ...string) {
	s.report(s.id, finding.Finding{Severity: severity, Code: code, Message: message, Fix: fix, Field: field})
}
