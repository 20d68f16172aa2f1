package check

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
)

// size decides what the world is built with: a snapshot's nodes, or else the Environment's, the flags', or what the manifests imply.
func (s *session) size(c cloud.Definition) {
	spec := s.Environment
	s.setup = world.SetupOf(c, spec)
	most := s.setup.MaxZones(c)
	switch {
	case len(s.in.Nodes) > 0:
		s.setup = snapshotSetup(s.in.Nodes, spec.StatedZones(), most)
		s.setup.Environment = spec
	case len(spec.NodePools) == 0:
		if s.ZonesGiven {
			s.setup.Zones = min(s.Zones, most)
		} else if len(spec.Network.Subnets) == 0 {
			s.implyZones(c)
		}
		if s.setup.Nodes = max(s.Nodes, s.setup.Zones); s.NodesGiven {
			s.setup.Nodes, s.setup.Zones = s.Nodes, min(s.setup.Zones, s.Nodes)
		} else {
			s.makeRoom()
		}
	}
	if c.ImpliedNetwork == nil || len(spec.Network.Subnets) > 0 {
		return
	}
	if network, by := c.ImpliedNetwork(append(frontDoorsIn(s.before, s.objects, s.operated), s.gatewaySettings(c)...),
		spec, c.Environment.ZonesOf(spec), s.setup.Zones); by.For != nil {
		s.setup.Environment = environment.Spec{Cloud: c.Name, Network: network}.Over(spec)
		s.noteAbout(by, "state your subnets in an Environment.")
	}
}

func (s *session) implyZones(c cloud.Definition) {
	if c.ImpliedZones == nil {
		return
	}
	if zones, by := c.ImpliedZones(append(frontDoorsIn(s.before, s.objects), s.gatewaySettings(c)...)); zones > 0 &&
		zones != s.setup.Zones && (!s.NodesGiven || zones <= s.Nodes) {
		s.setup.Zones = zones
		s.noteAbout(by, "state your node pools in an Environment, or give --zones.")
	}
}

// noteAbout is for an assumption that is made before there is a world.
func (s *session) noteAbout(a cloud.Assumption, fix string) {
	door, _ := frontdoor.Read(a.For)
	if u, ok := a.For.(*unstructured.Unstructured); ok {
		door.ID = world.ID(manifest.Object{Unstructured: u})
	}
	s.notes = append(s.notes, input.Assumed(s.inFiles(door.ID), a.What, fix))
}

// frontDoorsIn returns the objects that ask for traffic from outside, in their own types.
func frontDoorsIn(lists ...[]manifest.Object) (doors []metav1.Object) {
	for _, o := range slices.Concat(lists...) {
		if input.IsWorkload(o) {
			continue
		}
		typed, _ := o.Typed()
		if object, ok := typed.(metav1.Object); ok {
			if door, _ := frontdoor.Read(object); door.Exposed {
				doors = append(doors, object)
			}
		}
	}
	return doors
}

// gatewaySettings returns the objects of the cloud's own kinds that shape its Gateways.
func (s *session) gatewaySettings(c cloud.Definition) (found []metav1.Object) {
	for _, o := range slices.Concat(s.before, s.objects) {
		if kind, _ := kinds.Find(c.Kinds, o.GroupVersionKind().GroupKind()); kind.API == gateway.API {
			found = append(found, o.Unstructured)
		}
	}
	return found
}

// nodesStated reports whether the user has said which nodes there are and what labels they have.
func (s *session) nodesStated() bool { return s.setup.Named != nil }

// clusterSteps start the world.
func (s *session) clusterSteps() (lines []step, err error) {
	spec := s.setup.Environment
	if name, plain := load.NameOf(spec, s.Known); plain {
		lines = append(lines, given("a cluster like %q", name))
	} else if spec.Cloud != "" {
		like := given("a cluster like this:")
		spec.Ignore = nil // the last step has them
		like.doc, err = load.Marshal(environment.New("", spec))
		lines = append(lines, like)
	}
	switch {
	case len(s.in.Nodes) > 0:
		cluster := given("a cluster on %s with these nodes:", s.outcome.Title)
		cluster.table = nodeTable(s.setup.Named)
		lines = append(lines, cluster)
	case !s.nodesStated():
		lines = append(lines, given("a cluster on %s with %s", s.outcome.Title, s.outcome.Cluster()))
	}
	return lines, err
}

// noteQuotas says which of the account's limits the manifests go past.
func (s *session) noteQuotas(c cloud.Definition) {
	raised := s.world.RaisedQuotas()
	doors, _ := s.world.Provisions() // without them there is nothing to be noted on
	for _, name := range slices.Sorted(maps.Keys(raised)) {
		if len(doors) > 0 {
			s.note(doors[0].ID, fmt.Sprintf("The quota %s has been raised from %d to at least %d.",
				name, c.Environment.Defaults.Quotas[name], raised[name]),
				"ask the cloud to raise it if it has not, and state it under quotas in an Environment.")
		}
	}
}

// idleApplications names those that match no workload and nearly match one. Others may be for other files.
func idleApplications(spec environment.Spec, in *input.Input) (idle []string) {
	var names []string
	for _, o := range slices.Concat(in.Before, in.Objects) {
		if input.IsWorkload(o) {
			names = append(names, o.GetName(), o.GetNamespace()+"/"+o.GetName())
		}
	}
	stated := func(name string) bool {
		return slices.ContainsFunc(spec.Applications, func(a environment.Application) bool { return a.Name == name })
	}
	for _, app := range spec.Applications {
		if nearest, near := suggest.Nearest(app.Name, names); near && !stated(nearest) {
			idle = append(idle, fmt.Sprintf("%q has no effect: did you mean %q?", app.Name, nearest))
		}
	}
	return idle
}
