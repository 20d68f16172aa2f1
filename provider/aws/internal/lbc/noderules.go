package lbc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	// nodeRule describes every rule that the controller keeps in the nodes' groups.
	nodeRule       = "elbv2.k8s.aws/targetGroupBinding=shared"
	machineListAge = 10 * time.Minute
)

// A peers is where a target group's traffic and probes come from, as rules without ports.
type peers struct{ traffic, probes []api.Rule }

// peersOf is the backend group if there is one. Otherwise traffic comes from the
// balancer's subnets, or from the clients themselves if their addresses are kept.
func (c *Controller) peersOf(ctx context.Context, m *model, g targetGroup, backend string) (peers, error) {
	if backend != "" {
		group := []api.Rule{{Group: backend}}
		return peers{group, group}, nil
	}
	if !m.security.byAddress {
		return peers{}, nil
	}
	subnets := api.SubnetRanges(m.subnets)
	clients := m.sources
	switch {
	case !g.preservesClients():
		clients = subnets
	case clients != nil:
	case !m.internal():
		clients = []string{everyone}
	default:
		out, err := c.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{c.VPC}})
		if err != nil {
			return peers{}, err
		}
		for _, vpc := range out.Vpcs {
			clients = api.Map(vpc.CidrBlockAssociationSet, func(a ec2types.VpcCidrBlockAssociation) string { return aws.ToString(a.CidrBlock) })
		}
	}
	from := func(cidr string) api.Rule { return api.Rule{IPv4: cidr} }
	p := peers{traffic: api.Map(clients, from)}
	if g.protocol == types.ProtocolEnumUdp || g.check.port != api.TrafficPort || m.sources != nil && !slices.Contains(clients, everyone) {
		p.probes = api.Map(subnets, from)
	}
	return p, nil
}

// rulesFor returns what a target on that port needs of its security group.
func (b *binding) rulesFor(port int32) []api.Rule {
	var rules []api.Rule
	open := func(sources []api.Rule, protocol string, port int32) {
		for _, rule := range sources {
			rule.Protocol, rule.From, rule.To, rule.Description = protocol, port, port, nodeRule
			rules = append(rules, rule)
		}
	}
	if b.group.protocol != types.ProtocolEnumUdp {
		open(b.peers.traffic, "tcp", port)
	}
	if b.group.carriesUDP() {
		open(b.peers.traffic, "udp", port)
	}
	checkPort, _ := strconv.ParseInt(b.group.check.port, 10, 32) // zero for the traffic port
	open(b.peers.probes, "tcp", cmp.Or(int32(checkPort), port))
	return rules
}

// planNodeRules records the rules that the endpoints need, by security group.
func (c *Controller) planNodeRules(ctx context.Context, b *binding, endpoints []endpoint) error {
	if len(b.peers.traffic)+len(b.peers.probes) == 0 {
		b.rules = nil
		return nil
	}
	type opening struct {
		group string
		port  int32
	}
	seen, rules := map[opening]bool{}, map[string][]api.Rule{}
	for _, e := range endpoints {
		group, err := c.groupOf(ctx, e.node)
		if err != nil {
			return err
		}
		if o := (opening{group, e.Port}); !seen[o] {
			seen[o], rules[group] = true, append(rules[group], b.rulesFor(e.Port)...)
		}
	}
	b.rules = rules
	return nil
}

// syncNodeRules writes the rules of all bindings together.
func (c *Controller) syncNodeRules(ctx context.Context) error {
	wanted := map[string][]api.Rule{}
	complete := c.knowsAll()
	for _, s := range c.stacks {
		for _, b := range s.bindings {
			complete = complete && b.planned
			for group, rules := range b.rules {
				wanted[group] = append(wanted[group], rules...)
			}
		}
	}
	groups, err := c.Groups(ctx, nil, c.InVPC()...)
	if err != nil {
		return err
	}
	for _, g := range groups {
		want := spanned(wanted[g.ID])
		var surplus []api.Rule
		if complete {
			surplus = api.Without(api.Described(g.Rules, nodeRule), want)
		}
		if err := c.changeRules(ctx, g.ID, api.Without(want, g.Rules), surplus); err != nil {
			return err
		}
	}
	return nil
}

// spanned joins the rules for one source group and protocol into one range from
// the lowest port to the highest, which keeps a cluster under the quota of rules.
func spanned(rules []api.Rule) []api.Rule {
	slices.SortFunc(rules, func(a, b api.Rule) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.From, b.From), cmp.Compare(a.IPv4, b.IPv4))
	})
	var joined []api.Rule
	for _, r := range rules {
		if last := len(joined) - 1; last >= 0 && r.Group != "" && joined[last].Group == r.Group && joined[last].Protocol == r.Protocol {
			joined[last].To = r.To
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// machines is the latest listing of instances.
type machines struct {
	taken time.Time
	// byName has each under its ID and under its private address.
	byName map[string]*ec2types.Instance
	// tagged has the IDs of the security groups with the cluster's tag.
	tagged []string
}

func (m machines) of(node *corev1.Node) *ec2types.Instance {
	if id, ok := settings.InstanceID(node.Spec.ProviderID); ok {
		return m.byName[id]
	}
	for _, address := range node.Status.Addresses {
		if instance := m.byName[address.Address]; instance != nil {
			return instance
		}
	}
	return nil
}

func (c *Controller) listMachines(ctx context.Context) error {
	instances, err := c.Instances(ctx)
	if err != nil {
		return err
	}
	groups, err := c.Groups(ctx, nil, c.InVPC(api.Filter("tag-key", c.ClusterTag()))...)
	if err != nil {
		return err
	}
	c.machines = machines{time.Now(), map[string]*ec2types.Instance{}, api.Map(groups, func(g api.Group) string { return g.ID })}
	for _, instance := range instances {
		c.machines.byName[aws.ToString(instance.InstanceId)] = &instance
		c.machines.byName[aws.ToString(instance.PrivateIpAddress)] = &instance
	}
	return nil
}

// groupOf returns the security group that guards a node and its pods: its only one, or else the one with the cluster's tag.
func (c *Controller) groupOf(ctx context.Context, node *corev1.Node) (string, error) {
	if time.Since(c.machines.taken) < machineListAge {
		if group, err := c.cachedGroupOf(node); err == nil {
			return group, nil
		}
	}
	if err := c.listMachines(ctx); err != nil {
		return "", err
	}
	return c.cachedGroupOf(node)
}

func (c *Controller) cachedGroupOf(node *corev1.Node) (string, error) {
	instance := c.machines.of(node)
	if instance == nil || len(instance.NetworkInterfaces) == 0 {
		return "", fmt.Errorf("cannot resolve node ENI for nodes: [%s]", node.Name)
	}
	groups := api.Map(instance.SecurityGroups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) })
	if len(groups) > 1 {
		groups = slices.DeleteFunc(groups, func(id string) bool { return !slices.Contains(c.machines.tagged, id) })
	}
	if len(groups) != 1 {
		return "", fmt.Errorf("expected exactly one securityGroup tagged with %s for eni %s, got: %v (clusterName: %s)",
			c.ClusterTag(), aws.ToString(instance.NetworkInterfaces[0].NetworkInterfaceId), groups, c.Cluster)
	}
	return groups[0], nil
}
