package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// readMembership compares the nodes with the targets, where the targets are nodes.
func (s *subject) readMembership() {
	registered := map[netip.Addr]bool{}
	var unused []string
	var reason string
	for _, t := range s.Balancer.Targets {
		registered[t.Address] = true
		if name := s.world.Fleet.NameOf(t.Address); t.Health == sim.Unused && !slices.Contains(unused, name) {
			unused, reason = append(unused, name), t.Reason
		}
	}
	stranded := s.strandedNodes()
	holdsThePods := func(nodes []string) bool {
		return slices.ContainsFunc(nodes, func(node string) bool { return slices.Contains(stranded, node) })
	}
	if len(unused) > 0 {
		severity := finding.Warning
		if holdsThePods(unused) {
			severity = finding.Error
		}
		s.say(severity, finding.TargetUnused,
			fmt.Sprintf("%s %s registered, and the cloud sends nothing there (%s).",
				prose.List(unused), prose.Pick(len(unused), "is", "are"), reason),
			"enable the target's zone on the load balancer, or create the Service again so that it covers every zone.")
	}
	for a := range registered {
		if !s.world.Fleet.IsNode(a) {
			return
		}
	}

	var omissions []cloud.Omission
	missing := map[cloud.Omission][]string{}
	for i := range s.nodes {
		node := &s.nodes[i]
		info, err := s.world.Fleet.Node(node.Name)
		if err != nil || registered[info.Address] {
			continue
		}
		o := s.whyUnregistered(node)
		if o.Why == "" && (len(registered) == 0 || s.failures[s.ID].Err != nil) || len(registered) == 0 && o.Fix == finding.NothingToFix {
			continue
		}
		if o.Why == "" {
			o = cloud.Omission{
				Why: "the controller has not registered it",
				Fix: "look at the controller's events; a change to the Service or to the set of nodes makes it try again.",
			}
		}
		if missing[o] == nil {
			omissions = append(omissions, o)
		}
		missing[o] = append(missing[o], node.Name)
	}
	for _, o := range omissions {
		severity, names := finding.Warning, missing[o]
		if len(registered) == 0 || holdsThePods(names) {
			severity = finding.Error
		} else if o.Intended {
			severity = finding.Note
		}
		message := fmt.Sprintf("%s is not a target: %s", names[0], o.Why)
		if len(names) > 1 {
			message = fmt.Sprintf("%s are not targets. For each, %s", prose.List(names), o.Why)
		}
		s.say(severity, finding.NodeNotRegistered, message, o.Fix)
	}
}

// strandedNodes returns those with a Local Service's ready pods, if the targets are nodes and none in use is among them.
func (s *subject) strandedNodes() (nodes []string) {
	if s.Service() == nil || s.Service().Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal ||
		len(s.Balancer.Targets) == 0 {
		return nil
	}
	for _, e := range s.readyEndpoints(s.Service()) {
		if e.NodeName != nil && !slices.Contains(nodes, *e.NodeName) {
			nodes = append(nodes, *e.NodeName)
		}
	}
	for _, t := range s.Balancer.Targets {
		inUse := t.Health != sim.Unused && t.Health != sim.Draining
		if !s.world.Fleet.IsNode(t.Address) || inUse && slices.Contains(nodes, s.world.Fleet.NameOf(t.Address)) {
			return nil
		}
	}
	slices.Sort(nodes)
	return nodes
}

// whyUnregistered gives the service controller's own reasons (k8s.io/cloud-provider, controllers/service), then the cloud's.
func (s *subject) whyUnregistered(node *corev1.Node) cloud.Omission {
	const autoscalerTaint = "ToBeDeletedByClusterAutoscaler"
	if value, labelled := node.Labels[corev1.LabelNodeExcludeBalancers]; labelled {
		if excluded, err := strconv.ParseBool(value); excluded || err != nil {
			return cloud.Omission{
				Why: "it has the label " + corev1.LabelNodeExcludeBalancers, Fix: "remove the label if the node should take traffic.", Intended: true,
			}
		}
	}
	if node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == autoscalerTaint }) {
		return cloud.Omission{Why: "it is being removed from the cluster", Fix: finding.NothingToFix, Intended: true}
	}
	return s.world.Cloud.WhyUnregistered(s.Object, node)
}
