package check

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// mostAssumedNodes bounds the cluster that the check makes by itself. Rules that need more are left out.
const mostAssumedNodes = 60

// A tenant is a workload that has pods, before or after the change.
type tenant struct {
	manifest.Object
	pod       *corev1.Pod
	rules     podspec.Rules
	hostPorts []podspec.HostPort
	// peak is the most pods that it asks for at once. A DaemonSet's is above any number of nodes.
	peak int
}

func (t tenant) onEveryNode() bool { return t.GetKind() == "DaemonSet" }

// keepsApart reports whether it has a rule or a port that keeps other pods away.
func (t tenant) keepsApart() bool { return len(t.rules.AntiAffinity)+len(t.hostPorts) > 0 }

func (s *session) tenants() (all []tenant) {
	for _, o := range slices.Concat(s.before, s.objects) {
		if !input.IsWorkload(o) {
			continue
		}
		t := tenant{Object: o, pod: input.PodOf(o), peak: s.peakOf(o)}
		if t.rules, t.hostPorts = podspec.RulesOf(t.pod), podspec.HostPorts(&t.pod.Spec); t.peak > 0 {
			all = append(all, t)
		}
	}
	return all
}

func (s *session) peakOf(o manifest.Object) int {
	if o.GetKind() == "Pod" {
		return 1
	}
	typed, _ := o.Typed()
	switch w := typed.(type) {
	case *appsv1.DaemonSet:
		return world.MaxNodes
	case *appsv1.StatefulSet:
		return int(ptr.Deref(w.Spec.Replicas, 1))
	case *appsv1.Deployment:
		replicas := int(ptr.Deref(w.Spec.Replicas, 1))
		if replicas == 0 || !s.Rollout && s.From == nil || w.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			return replicas
		}
		limit := ptr.Deref(ptr.Deref(w.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}).MaxSurge, intstr.FromString("25%"))
		surge, _ := intstr.GetScaledValueFromIntOrPercent(&limit, replicas, true) // the API server has accepted it
		return replicas + min(surge, replicas)
	}
	return 1
}

// domainsFor returns how many values of a node label leave room for a tenant's pods wherever the others have gone.
func (s *session) domainsFor(t tenant, key string, all []tenant) int {
	shuns := func(a, b tenant) bool {
		return slices.ContainsFunc(a.rules.AntiAffinity, func(term podspec.Term) bool {
			return term.Key == key && term.Picks(b.pod, s.in.NamespaceLabels)
		})
	}
	apart := map[provider.Object]int{}
	for _, other := range all {
		if shuns(t, other) || shuns(other, t) || key == corev1.LabelHostname && shareHostPort(t, other) {
			apart[world.ID(other.Object)] = max(apart[world.ID(other.Object)], other.peak)
		}
	}
	if t.onEveryNode() {
		delete(apart, world.ID(t.Object))
	}
	if len(apart) == 0 {
		return 0
	}
	if t.onEveryNode() {
		return t.peak
	}
	need := 0
	apart[world.ID(t.Object)] = max(apart[world.ID(t.Object)], 1)
	for _, pods := range apart {
		need += pods
	}
	if s.Drain && key == corev1.LabelHostname {
		need++
	}
	return need
}

func shareHostPort(a, b tenant) bool {
	return slices.ContainsFunc(a.hostPorts, func(one podspec.HostPort) bool {
		return slices.ContainsFunc(b.hostPorts, func(other podspec.HostPort) bool { return one.Port == other.Port })
	})
}

// nodesFor returns how many nodes keep a tenant's rules from holding up a pod.
func (s *session) nodesFor(t tenant, all []tenant) int {
	need, zones := s.domainsFor(t, corev1.LabelHostname, all), s.setup.Zones
	terms := slices.Concat(t.rules.Affinity, t.rules.AntiAffinity)
	for _, spread := range t.rules.Spread {
		if terms = append(terms, spread.Term); spread.Key != corev1.LabelHostname {
			continue
		}
		// A cordoned node still counts as the emptiest, so an evicted pod needs one that is as empty.
		if need = max(need, spread.MinDomains); s.Drain && !t.onEveryNode() {
			need = max(need, t.peak+1)
		}
	}
	if !slices.ContainsFunc(terms, func(term podspec.Term) bool { return term.Key == corev1.LabelTopologyZone }) {
		return need
	}
	// Each zone gets as many nodes as the others, and one to spare during a drain.
	perZone := (need + zones - 1) / zones
	if s.Drain {
		perZone = max(perZone, 1) + 1
	}
	return perZone * zones
}

// nodesToHold returns how many nodes have addresses for all the pods at once, and the tenant with the most.
func (s *session) nodesToHold(all []tenant) (nodes int, largest *tenant) {
	// A node's /24 has 253. The rest are left for DaemonSets, and for pods that are stopping.
	const podsPerNode = 200
	peaks, pods := map[provider.Object]int{}, 0
	for i, t := range all {
		if id := world.ID(t.Object); !t.onEveryNode() && t.peak > peaks[id] {
			pods, peaks[id] = pods+t.peak-peaks[id], t.peak
			if largest == nil || t.peak > largest.peak {
				largest = &all[i]
			}
		}
	}
	if nodes = (pods + podsPerNode - 1) / podsPerNode; s.Drain && nodes > 1 {
		nodes++
	}
	return nodes, largest
}

// makeRoom adds nodes for pods that are many or keep apart, since the default number is lbsim's own invention.
func (s *session) makeRoom() {
	all := s.tenants()
	var neediest *tenant
	apart := slices.DeleteFunc(slices.Clone(all), func(t tenant) bool { return !t.keepsApart() })
	for i, t := range all {
		rivals := apart
		if t.keepsApart() {
			rivals = all
		}
		if need := s.nodesFor(t, rivals); need > s.setup.Nodes && need <= mostAssumedNodes {
			s.setup.Nodes, neediest = need, &all[i]
		}
	}
	if need, largest := s.nodesToHold(all); need > s.setup.Nodes {
		s.setup.Nodes, neediest = need, largest
	}
	if neediest != nil {
		s.notes = append(s.notes, input.Assumed(neediest.Object,
			fmt.Sprintf("The cluster has %d nodes, so that every pod of %q finds one that its rules allow.", s.setup.Nodes, neediest.GetName()),
			"give --nodes to check a cluster of your own size.", input.PodField(neediest.Object, "spec")...))
	}
}
