package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// An alternative is another common cluster, and the check of the front doors that would fare differently on it.
type alternative struct {
	// title and otherwise complete "On …", for it and for the usual cluster. Otherwise may be empty.
	title, otherwise string
	// setting is the line of an Environment that stands for spec.
	spec    environment.Spec
	setting string
	// affected is nil for all.
	affected map[provider.Object]bool

	outcome     *Outcome
	possibility diagnosis.Possibility
}

// variantAlternative returns none if the user has said what the cluster is, or no front door depends on that.
// There is at most one, so that comparing costs at most one more run.
func (s *session) variantAlternative(c cloud.Definition) (one []*alternative) {
	if c.Variants == nil || s.Environment.Cloud != "" || s.Snapshot {
		return nil
	}
	for _, o := range frontDoorsIn(s.objects) {
		for _, v := range c.Variants(o) {
			if one == nil {
				one = append(one, s.alternativeOf(c, v))
			}
			if door, _ := frontdoor.Read(o); v.Title == one[0].title {
				one[0].affected[door.ID] = true
			}
		}
	}
	return one
}

func (s *session) alternativeOf(c cloud.Definition, v cloud.Variant) *alternative {
	stated := v.Spec
	if stated.Preset = v.Preset; v.Preset == "" {
		stated.Cloud = c.Name
	}
	a := &alternative{
		title: v.Title, otherwise: v.Otherwise, spec: v.Environment(c), setting: load.Line(stated), affected: map[provider.Object]bool{},
	}
	// That a preset enforces no policy must not excuse one.
	if len(s.plugins) > 0 {
		a.spec.Network.Plugin = s.plugins[0]
	}
	return a
}

// usualCluster words the session's own, as against its alternatives.
func (s *session) usualCluster() (title, setting string) {
	first := s.others[0]
	title, setting = cmp.Or(first.otherwise, "lbsim's default cluster"), "cloud: "+s.outcome.Cloud
	if len(s.plugins) == 0 {
		return title, setting
	}
	with := "with " + policy.PluginNamed(s.plugins[0]).Title
	if first.affected == nil {
		return "a cluster " + with, pluginSetting(s.plugins[0])
	}
	return title + " (" + with + ")", setting + ", " + pluginSetting(s.plugins[0])
}

func keepStep(title, setting string) step {
	return step{keyword: "Then", text: fmt.Sprintf(`that is the outcome on %q, which an Environment states as "%s"`, title, setting)}
}

// keepAlternative ends the session that is run for one.
func (s *session) keepAlternative() error {
	a := s.runFor
	if err := s.do(keepStep(a.title, a.setting)); err != nil {
		return err
	}
	a.outcome, a.possibility = s.outcome, s.scenario.Possibilities[0]
	return nil
}

// keepOutcomes keeps the outcome on this cluster, with one more node, and on the alternatives.
// It reports whether there is anything to compare.
func (s *session) keepOutcomes() (bool, error) {
	crowded := slices.DeleteFunc(slices.Clone(s.measured), func(p *probeRun) bool { return p.intruder || !s.restsOnEveryNode(p) })
	if len(crowded) == 0 && len(s.others) == 0 {
		return false, nil
	}
	pools := func(nodes int) string {
		return load.Line(environment.Spec{NodePools: []environment.NodePool{{Name: "general", Count: &nodes}}})
	}
	title, setting := "a cluster with a pod on each of its "+prose.Count(s.outcome.Nodes, "node"), pools(s.outcome.Nodes)
	if len(s.others) > 0 {
		title, setting = s.usualCluster()
	}
	if err := s.do(keepStep(title, setting)); err != nil {
		return false, err
	}
	if len(crowded) > 0 {
		for i, p := range crowded {
			crowded[i] = &probeRun{door: p.door, route: p.route, kind: p.kind, client: p.client, pace: p.pace}
		}
		if err := s.do(when("I add a node")); err != nil {
			return false, err
		}
		if err := s.sendAll(crowded); err != nil {
			return false, err
		}
		if err := s.do(keepStep("a cluster that also has a node without a pod", pools(s.outcome.Nodes+1))); err != nil {
			return false, err
		}
	}
	for _, a := range s.others {
		s.outcome.script = append(s.outcome.script, a.outcome.script...)
		s.scenario.Possibilities = append(s.scenario.Possibilities, a.possibility)
	}
	return true, nil
}

// restsOnEveryNode reports whether requests that succeeded may have done so only because lbsim's own nodes each have a pod:
// a node sends only to its own pods, and the health check would not tell one that has none.
func (s *session) restsOnEveryNode(p *probeRun) bool {
	if s.nodesStated() || s.NodesGiven || p.batch.Failed() > 0 || len(p.batch.Groups) == 0 {
		return false
	}
	pool := p.door.Balancer.Pool(p.batch.Groups[0].Sample.Trace.Pool)
	return slices.ContainsFunc(s.world.BackendServices(frontdoor.FrontDoor{Routes: []frontdoor.Route{p.route}}),
		func(svc *corev1.Service) bool {
			if svc.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal || len(pool.Targets) == 0 {
				return false
			}
			if _, isPod := s.world.Fleet.PodAt(pool.Targets[0].Address); isPod {
				return false
			}
			healthy := slices.ContainsFunc(p.door.Balancer.Targets, func(t fakecloud.Target) bool {
				return t.Pool == pool.Name && t.Health == sim.Healthy
			})
			return !healthy || pool.Check == nil || pool.Check.Port != 0 && world.PortRole(pool.Check.Port, svc) == ""
		})
}

// takeResults shows a front door that gets no load balancer here as it is on the alternative.
func (s *session) takeResults() {
	if len(s.others) == 0 {
		return
	}
	other := s.others[0]
	for i, r := range s.outcome.Results {
		at := slices.IndexFunc(other.outcome.Results, func(there Result) bool {
			return there.Object == r.Object && there.Port == r.Port && there.Protocol == r.Protocol && reflect.DeepEqual(there.Rule, r.Rule)
		})
		if there := other.outcome.Results; !r.Provisioned && at >= 0 && there[at].Succeeded > 0 && !s.isUntested(r.Object) {
			s.outcome.Results[i] = there[at]
			s.outcome.Results[i].Balancer += " on " + other.title
		}
	}
}

func (s *session) isUntested(object string) bool {
	return slices.ContainsFunc(s.scenario.Verdict.Untested, func(g diagnosis.Gap) bool { return g.Object.String() == object })
}
