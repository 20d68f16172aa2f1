// Package diagnosis explains what became of a world's reconciles, probes and requests,
// from their traces, the cluster's state and the manifests, and says how to mend it.
package diagnosis

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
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
	// Path is the trace of one failed request of the commonest kind. With none it is
	// that of the probe behind the gravest finding, or nil.
	Path *sim.Trace
}

type diagnoser struct {
	Diagnosis
	world    *world.World
	applied  []runtime.Object
	nodes    []corev1.Node
	doors    []frontdoor.FrontDoor
	failures map[provider.Object]world.Failure
	subjects []*subject
	// stalled is true if a change has not finished. Its finding names the pods that have no node.
	stalled bool
	// assuming are the pods, gone or not, that listen on a port which they do not declare.
	assuming []fleet.PodInfo
	// findingsOn holds the indexes in Findings for each object.
	findingsOn map[string][]int
	// madeFor holds, for each object that lbsim made for a proxy, the first front door that uses it.
	madeFor map[provider.Object]*subject
	// probeRank is the rank of the finding that Path shows, while that is a probe's.
	probeRank int
	// verdict is nil unless the traffic tries the manifests as a whole.
	verdict *Verdict
	// expectedToFail holds the batches whose failures are no fault, such as an intruder's.
	expectedToFail map[*traffic.Batch]bool
	// mends are what the policies lack, for all the front doors.
	mends []mend
	// guessedAt holds the front doors whose policies may only seem to lack something.
	guessedAt map[string]bool
}

// A subject is one object under diagnosis. For one that is gone, or a node that was called directly, it has only an ID.
type subject struct {
	*diagnoser
	world.Provision
	batches []world.Batch
	drafts  []*draft
	// entry is the door in front of the proxy that takes it, or nil. Passing are the batches that came through it to such doors.
	entry   *subject
	passing []world.Batch
}

// Of diagnoses a world, with the given batches as its traffic.
func Of(w *world.World, batches []world.Batch) (Diagnosis, error) {
	d := &diagnoser{world: w}
	err := d.diagnose(batches)
	return d.Diagnosis, err
}

func (d *diagnoser) diagnose(batches []world.Batch) (err error) {
	w, batches := d.world, slices.DeleteFunc(slices.Clone(batches), isPruned)
	d.applied, d.failures, d.findingsOn, d.expectedToFail = w.Applied(), w.Failures(), map[string][]int{}, map[*traffic.Batch]bool{}
	d.guessedAt = map[string]bool{}
	d.assuming = w.Fleet.PodsWhere(func(p *fleet.PodInfo) bool { return len(p.AssumedPorts) > 0 })
	if w.Deleted {
		d.reportOrphans()
		return nil
	}
	if d.nodes, err = w.Nodes(); err != nil {
		return err
	}
	if d.doors, err = w.FrontDoors(); err != nil {
		return err
	}
	if d.verdict != nil {
		for _, t := range w.Trials() {
			d.stalled = d.stalled || t.Stalled != nil
			d.readTrial(t)
		}
	}
	d.readGateways()
	d.readSubjects(batches)
	for _, b := range batches {
		if failures := b.Failures(); len(failures) > 0 && !d.expectedToFail[b.Batch] && len(failures[0].Sample.Trace.Hops) > 0 {
			d.Path = failures[0].Sample.Trace
		}
	}
	d.attachPolicyEdits()
	d.reportRemarks()
	d.reportOtherFailures()
	d.reportLeaks()
	d.reportAssumptions()

	sortFindings(d.Findings)
	clear(d.findingsOn)
	for i, f := range d.Findings {
		d.findingsOn[f.Object] = append(d.findingsOn[f.Object], i)
	}
	return nil
}

// readSubjects diagnoses each front door, and then the traffic that went to anything else.
func (d *diagnoser) readSubjects(batches []world.Batch) {
	sentTo := map[provider.Object][]world.Batch{}
	for _, b := range batches {
		sentTo[b.For] = append(sentTo[b.For], b)
	}
	for _, door := range d.doors {
		s := &subject{diagnoser: d, Provision: d.world.Provision(door), batches: sentTo[door.ID]}
		d.subjects = append(d.subjects, s)
		delete(sentTo, s.ID)
	}
	// What a proxy's doors meet on the way to it is for the door in front of it to report, so they come first.
	d.linkEntries()
	for _, proxied := range []bool{true, false} {
		for _, s := range d.subjects {
			if (s.Via != "") == proxied {
				s.diagnose()
				delete(d.failures, s.ID)
			}
		}
	}
	d.readProxies()
	for _, b := range batches {
		if rest, ok := sentTo[b.For]; ok {
			s := &subject{diagnoser: d, batches: rest}
			s.ID = b.For
			s.readTraffic()
			s.reportDrafts()
			delete(sentTo, b.For)
		}
	}
}

func (s *subject) diagnose() {
	if s.Unmodelled != "" {
		s.say(finding.Warning, finding.NotModelled, "lbsim does not model "+s.Unmodelled+
			", so it provisions and routes nothing for this "+s.Kind,
			"try it on the real cloud; these results leave it out.")
		return
	}
	if s.verdict != nil {
		s.setApart()
	}
	if s.Via != "" {
		s.diagnoseProxied()
		return
	}
	s.readAnnotations()
	s.readOwnership()
	if s.Provisioned && !s.isIdleGateway() {
		s.readMembership()
		s.readHealth()
	}
	if s.Gateway.Name != "" {
		s.readPorts()
	}
	if (s.Exposed || s.Gateway.Name != "") && s.Intent.Claimed {
		s.readEndpoints()
		s.readBackends()
		s.readRoutes()
	}
	s.readTraffic()
	if s.verdict != nil {
		s.readLimits()
	}
	s.reportDrafts()
	if s.verdict != nil {
		s.requireAddress()
		s.readObserved()
	}
	s.excuseGuesses()
}

func sortFindings(all []finding.Finding) {
	slices.SortStableFunc(all, func(a, b finding.Finding) int {
		return cmp.Or(rank(a.Severity, a.Code)-rank(b.Severity, b.Code), cmp.Compare(a.Object, b.Object))
	})
}

// rank puts the consequences of a failing health check after its cause.
func rank(severity finding.Severity, code finding.Code) int {
	if code == finding.NoHealthyTargets || code == finding.FailingOpen {
		return 2*severity.Rank() + 1
	}
	return 2 * severity.Rank()
}

// Place makes a finding one about a manifest's object, at its place in its file.
func Place(f finding.Finding, cloud string, source manifest.Object) finding.Finding {
	f = about(f, cloud, world.ID(source))
	if len(f.Field) > 0 {
		f.Line = source.LineOf(f.Field...)
	}
	f.Template = source.Template
	f.File, f.Line, f.Ignored = source.File, cmp.Or(f.Line, source.Line), f.Code.ListedIn(source.GetAnnotations()[finding.IgnoreAnnotation])
	return f
}

func about(f finding.Finding, cloud string, o provider.Object) finding.Finding {
	f.Cloud, f.Object, f.Message = cloud, cmp.Or(f.Object, o.String()), prose.Sentence(f.Message)
	f.Edits, f.Candidates = editsFor(f.Object, f.Edits), slices.Clone(f.Candidates)
	for i, fix := range f.Candidates {
		f.Candidates[i].Edits = editsFor(f.Object, fix.Edits)
	}
	return f
}

func editsFor(object string, edits []finding.Edit) []finding.Edit {
	edits = slices.Clone(edits)
	for i := range edits {
		if edits[i].Object = cmp.Or(edits[i].Object, object); len(edits[i].Path) == 0 {
			edits[i].Beside = object
		}
	}
	return edits
}

// report adds a finding about an object, with its place if a manifest made it.
func (d *diagnoser) report(o provider.Object, f finding.Finding) {
	f.Object = o.String()
	if source, ok := d.world.Source(o); ok {
		d.reportAt(source, f)
	} else if s := d.madeFor[o]; s != nil {
		s.reportMade(f)
	} else {
		d.add(about(f, d.world.Config.Cloud.Name, o))
	}
}

func (d *diagnoser) reportAt(source manifest.Object, f finding.Finding) {
	d.add(Place(f, d.world.Config.Cloud.Name, source))
}

func (d *diagnoser) add(f finding.Finding) {
	same := func(i int) bool { return d.Findings[i].Code == f.Code && d.Findings[i].Message == f.Message }
	if !slices.ContainsFunc(d.findingsOn[f.Object], same) {
		d.findingsOn[f.Object] = append(d.findingsOn[f.Object], len(d.Findings))
		d.Findings = append(d.Findings, f)
	}
}

func (s *subject) say(severity finding.Severity, code finding.Code, message, fix string, field ...string) {
	s.report(s.ID, finding.Finding{Severity: severity, Code: code, Message: message, Fix: fix, Field: field})
}
