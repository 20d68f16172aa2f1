package importer

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// readGroups leaves out the groups and rules that the controllers made, since lbsim's make their own.
func (im *Import) readGroups(vpcID string) {
	var groups []securityGroup
	for _, g := range im.account.SecurityGroups {
		managed := g.Tags.hasPrefix("elbv2.k8s.aws/") || g.Tags.hasPrefix("eks:eks-cluster-name") && strings.HasPrefix(g.GroupName, "k8s-") ||
			strings.HasPrefix(g.GroupName, "k8s-elb-")
		if g.VpcID == vpcID && !managed && !slices.ContainsFunc(groups, g.is) {
			groups = append(groups, g)
		}
	}
	ofNodes := im.nodeGroups(groups)
	for _, g := range groups {
		f := environment.Firewall{Name: g.GroupID, Nodes: slices.ContainsFunc(ofNodes, g.is), Tags: g.Tags.read()}
		for _, p := range g.IPPermissions {
			f.Rules = append(f.Rules, im.rulesOf(p, g, groups)...)
		}
		im.spec.Network.Firewalls = append(im.spec.Network.Firewalls, f)
	}
}

func (g securityGroup) is(other securityGroup) bool { return g.GroupID == other.GroupID }

func (im *Import) rulesOf(p permission, of securityGroup, groups []securityGroup) (rules []environment.Rule) {
	protocol, carried := map[string]string{"-1": "", "tcp": "TCP", "6": "TCP", "udp": "UDP", "17": "UDP"}[p.IPProtocol]
	if !carried || protocol != "" && p.ToPort < 1 {
		return nil
	}
	like := environment.Rule{Protocol: protocol}
	if protocol != "" && (p.FromPort > 1 || p.ToPort < 65535) {
		like.Ports = environment.Ports{First: uint16(max(p.FromPort, 1)), Last: uint16(p.ToPort)}
	}
	add := func(from, description string) {
		if like.From = environment.Source(from); !strings.HasPrefix(description, "elbv2.k8s.aws/") &&
			!strings.HasPrefix(description, "kubernetes.io/rule/") {
			rules = append(rules, like)
		}
	}
	for _, r := range p.IPRanges {
		add(r.CidrIP, r.Description)
	}
	for _, peer := range p.UserIDGroupPairs {
		if slices.ContainsFunc(groups, securityGroup{GroupID: peer.GroupID}.is) {
			add(peer.GroupID, peer.Description)
		}
	}
	for _, list := range p.PrefixListIDs {
		im.note("%s also admits the prefix list %s. Add its ranges to the rules.", of.GroupID, list.PrefixListID)
	}
	return rules
}

// nodeGroups are those of a node's instance if the replies have one, and otherwise one that is tagged for the cluster.
func (im *Import) nodeGroups(groups []securityGroup) []securityGroup {
	for _, r := range im.account.Reservations {
		for _, in := range r.Instances {
			if slices.ContainsFunc(im.nodes, func(n *corev1.Node) bool { return strings.HasSuffix(n.Spec.ProviderID, "/"+in.InstanceID) }) {
				return slices.DeleteFunc(slices.Clone(groups), func(g securityGroup) bool {
					return !slices.Contains(in.SecurityGroups, struct{ GroupID string }{g.GroupID})
				})
			}
		}
	}
	tagged := slices.DeleteFunc(slices.Clone(groups), func(g securityGroup) bool {
		if name := im.clusterName(); name != "" {
			_, has := g.Tags.read()[clusterTag+name]
			return !has
		}
		return !g.Tags.hasPrefix(clusterTag)
	})
	switch {
	case len(groups) > 0 && len(tagged) == 0:
		im.note("No security group has the cluster's tag. Add nodes: true to those that the nodes are in.")
	case len(tagged) > 1:
		var ids []string
		for _, g := range tagged {
			ids = append(ids, g.GroupID)
		}
		tagged = tagged[max(slices.IndexFunc(tagged, func(g securityGroup) bool { return strings.Contains(g.GroupName, "node") }), 0):][:1]
		im.note("%s have a cluster's tag, and the nodes are taken to be in %s alone. The output of aws ec2 describe-instances would tell.",
			prose.List(ids), tagged[0].GroupID)
	}
	return tagged
}
