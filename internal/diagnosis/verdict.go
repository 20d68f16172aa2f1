package diagnosis

import (
	"cmp"
	"slices"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A Verdict is the diagnosis of all that a world has been through, with what that leaves open.
type Verdict struct {
	Diagnosis
	// Costs are the background batches that measure what a change loses.
	Costs []Cost
	// Untested are the front doors that got no request which should succeed.
	Untested []Gap
	// Inconclusive are those whose results something that is not modelled could change.
	Inconclusive []Gap
	// DependsOnCluster is true if the first of the clusters that were compared would have another verdict by itself.
	DependsOnCluster bool
}

// A Gap is a front door that has no sure verdict.
type Gap struct {
	Object provider.Object
	// Reason completes "It was not tested: …" or "It is inconclusive: …".
	Reason string
	// Accepted is true if the findings that explain it are all ignored.
	Accepted bool
	// Rules, if not nil, are the only ones that are inconclusive, each as its host and path.
	Rules []string

	explained []finding.Finding
}

// Judge diagnoses all of a world's batches and trials. The traffic may include clients that the
// manifests mean to keep out: that they fail to get in is no finding.
func Judge(w *world.World, ignore []finding.Exemption) (Verdict, error) {
	d := &diagnoser{world: w, verdict: &Verdict{}}
	if err := d.diagnose(w.Batches()); err != nil {
		return Verdict{}, err
	}
	for _, s := range d.subjects {
		if (s.Exposed || s.Intent.Claimed) && !w.StandsBehind(s.FrontDoor) && !s.isIdleGateway() {
			s.findGaps()
		}
	}
	d.proposeCandidates()
	d.verdict.Diagnosis = d.Diagnosis
	d.verdict.exempt(ignore)
	return *d.verdict, nil
}

// exempt marks the findings that are ignored, and the gaps that only they explain.
func (v *Verdict) exempt(ignore []finding.Exemption) {
	finding.Exempt(v.Findings, ignore)
	for _, gaps := range [][]Gap{v.Untested, v.Inconclusive} {
		for i, g := range gaps {
			finding.Exempt(g.explained, ignore)
			gaps[i].Accepted = len(g.explained) > 0 && !slices.ContainsFunc(g.explained, func(f finding.Finding) bool { return !f.Ignored })
		}
	}
}

// Open returns the gaps that nobody has accepted.
func (v Verdict) Open() []Gap {
	return slices.DeleteFunc(slices.Concat(v.Untested, v.Inconclusive), func(g Gap) bool { return g.Accepted })
}

// findings returns those with one of the codes, about the front door, the Services behind it or its proxy.
func (s *subject) findings(codes ...finding.Code) []finding.Finding {
	return s.findingsAbout(slices.Compact(slices.Concat([]provider.Object{s.ID}, s.Backends(), s.proxyObjects(), s.parents())), codes...)
}

func (d *diagnoser) findingsAbout(objects []provider.Object, codes ...finding.Code) (found []finding.Finding) {
	for _, id := range objects {
		for _, i := range d.findingsOn[id.String()] {
			if slices.Contains(codes, d.Findings[i].Code) {
				found = append(found, d.Findings[i])
			}
		}
	}
	return found
}

// notRolledOut returns the workloads behind the front door that a rollout passed over.
func (s *subject) notRolledOut() (skipped []provider.Object) {
	for _, t := range s.world.Trials() {
		skipped = append(skipped, t.Skipped...)
	}
	if len(skipped) == 0 {
		return nil
	}
	behind := s.world.PodsBehind(s.FrontDoor)
	return slices.DeleteFunc(skipped, func(id provider.Object) bool {
		return !slices.ContainsFunc(behind, func(p fleet.PodInfo) bool { return world.WorkloadOf(p) == id })
	})
}

func (s *subject) findGaps() {
	gap := func(reason string, explained []finding.Finding) Gap {
		return Gap{Object: s.ID, Reason: reason, explained: explained}
	}
	unmodelled := append(s.findings(finding.NotModelled), s.findingsAbout(s.notRolledOut(), finding.NotModelled)...)
	if !slices.ContainsFunc(s.batches, func(b world.Batch) bool { return b.Request.Address != "" }) {
		explained := append(s.findings(finding.NoController, finding.ProvisioningFailed, finding.RouteNotAttached), unmodelled...)
		s.verdict.Untested = append(s.verdict.Untested, gap(s.whyUntested(), explained))
	} else if len(unmodelled) > 0 {
		open := gap("it has settings that lbsim does not model", unmodelled)
		if !slices.ContainsFunc(unmodelled, func(f finding.Finding) bool { return f.Rules == nil }) {
			for _, f := range unmodelled {
				open.Rules = append(open.Rules, f.Rules...)
			}
		}
		s.verdict.Inconclusive = append(s.verdict.Inconclusive, open)
	}
}

func (s *subject) whyUntested() string {
	switch {
	case s.Unmodelled != "":
		return "lbsim does not model " + s.Unmodelled
	case gateway.Is(s.Object) && s.Via == "" && s.Gateway.Name == "":
		return "it is attached to no listener that works here"
	case len(s.Routes) == 0 && len(s.Unsampled) > 0:
		return "lbsim can make up no request for any of its rules"
	case s.Via != "" && s.entry == nil:
		return "no load balancer leads to the port on which " + s.Via + " serves it"
	case s.Via != "" && !s.Provisioned:
		return s.Entry.String() + ", in front of " + s.Via + ", has no load balancer"
	case s.Intent.Unclaimed.Code == finding.NoController:
		return "no controller takes it"
	case !s.Intent.Claimed && s.Class != "":
		return "lbsim does not run the controller of its class"
	case !s.Intent.Claimed:
		return "none of the controllers that lbsim runs on " + s.world.Config.Cloud.Title + " takes it"
	case !s.Provisioned:
		return "it has no load balancer"
	case len(s.Served()) == 0:
		return "it has no route"
	}
	return "no request was sent that it should serve"
}

// setApart takes out the batches that are not a welcome client's in a steady state, and reads them.
func (s *subject) setApart() {
	counted := slices.ContainsFunc(s.batches, func(b world.Batch) bool { return b.During == "" })
	s.batches = slices.DeleteFunc(s.batches, func(b world.Batch) bool {
		switch {
		case b.FailedBefore() && !counted:
			// Nothing else would show the fault.
			return false
		case b.During != "":
			s.readCost(b)
		// Where it is public although meant to be private, the internet is all that there is to test it from.
		case s.onRouteOf(b).ShouldBlock(b.Client) && (s.Balancer.Internal || s.onRouteOf(b).KeptOut(b.Client)):
			s.readIntrusions(b)
		default:
			return false
		}
		s.expectedToFail[b.Batch] = b.During == "" || !s.isCost(b)
		return true
	})
}

// requireAddress keeps a controller that gives up without a word from passing.
func (s *subject) requireAddress() {
	explained := slices.ContainsFunc(s.findingsOn[s.ID.String()], func(i int) bool { return s.Findings[i].Severity == finding.Error })
	if s.Intent.Claimed && !s.Provisioned && !explained && cmp.Or(s.Gateway, s.ID) == s.ID && s.failures[s.ID].Err == nil {
		s.say(finding.Error, finding.ProvisioningFailed, "The controller takes it, reports no error, and gives it no load balancer.",
			"look at the warnings about it, and at its events in the report that --artifacts writes.")
	}
}
