package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/sim"
)

// statesGroups reports whether there are no other security groups than the Environment's.
func (a *account) statesGroups() bool { return len(a.config.Stated.Network.Firewalls) > 0 }

// statesNodeGroups reports whether the Environment says what the nodes admit.
func (a *account) statesNodeGroups() bool {
	return slices.ContainsFunc(a.config.Stated.Network.Firewalls, func(f environment.Firewall) bool { return f.Nodes })
}

// makeGroups makes the Environment's security groups. If none guards the nodes, they get one that admits only themselves, as on EKS.
func (a *account) makeGroups() error {
	groups := a.config.Stated.Network.Firewalls
	if !a.statesNodeGroups() {
		groups = append(slices.Clone(groups), environment.Firewall{
			Name: nodeGroupName, Nodes: true, Tags: map[string]string{a.clusterTag(): "owned"}, Rules: []environment.Rule{{From: nodeGroupName}},
		})
	}
	for _, g := range groups {
		if err := a.addGroup(g.Name, g.Tags); err != nil {
			return fmt.Errorf("firewall %q: %w", g.Name, err)
		}
		if id := a.groups[g.Name]; g.Nodes {
			a.everyInstanceIn[id], a.nodeGroup = true, cmp.Or(a.nodeGroup, id)
		}
	}
	// Steps find the nodes' first group under this name too.
	a.groups[nodeGroupName] = cmp.Or(a.groups[nodeGroupName], a.nodeGroup)
	for _, g := range groups {
		for i, r := range g.Rules {
			if err := a.addRule(a.groups[g.Name], r); err != nil {
				return fmt.Errorf("firewall %q, rule %d: %w", g.Name, i+1, err)
			}
		}
	}
	return nil
}

func (a *account) addRule(group string, r environment.Rule) error {
	in := fake.Ingress{
		Port: r.Ports.First, LastPort: r.Ports.Last, Protocol: map[string]sim.Protocol{"TCP": sim.TCP, "UDP": sim.UDP}[r.Protocol],
	}
	var sources []netip.Prefix
	if within, isRange := r.From.Range(); isRange {
		sources = append(sources, within)
	} else if r.From == environment.HealthChecks {
		sources = a.probeRanges()
	} else {
		members := in
		members.Group = a.groups[string(r.From)]
		if err := a.fake.Admit(group, members); err != nil {
			return err
		}
		// Pods are on their node's interfaces, and so in its groups.
		if a.everyInstanceIn[members.Group] && a.config.Pods.IsValid() {
			sources = append(sources, a.config.Pods)
		}
	}
	for _, in.Source = range sources {
		if err := a.fake.Admit(group, in); err != nil {
			return err
		}
	}
	return nil
}
