package lbc

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	// nodeRule describes every rule that the controller keeps in the nodes' groups.
	nodeRule = "elbv2.k8s.aws/targetGroupBinding=shared"
)

// admitTo returns the rules that let some peers send a target group its traffic, and others its probes.
func (g targetGroup) admitTo(traffic, probes []settings.Peer) *settings.Networking {
	rule := settings.NetworkRule{From: traffic}
	if g.protocol != types.ProtocolEnumUdp {
		rule.Ports = append(rule.Ports, settings.NetworkPort{Protocol: corev1.ProtocolTCP, Port: &g.targetPort})
	}
	if g.carriesUDP() {
		rule.Ports = append(rule.Ports, settings.NetworkPort{Protocol: corev1.ProtocolUDP, Port: &g.targetPort})
	}
	networking, checkPort := &settings.Networking{Ingress: []settings.NetworkRule{rule}}, g.targetPort
	if g.check.port != api.TrafficPort {
		checkPort = intstr.Parse(g.check.port)
	}
	check := settings.NetworkRule{From: probes, Ports: []settings.NetworkPort{{Protocol: corev1.ProtocolTCP, Port: &checkPort}}}
	if len(probes) > 0 && !reflect.DeepEqual(check, rule) {
		networking.Ingress = append(networking.Ingress, check)
	}
	return networking
}

// portRules returns rules without a source for one port of a binding's networking.
func portRules(port settings.NetworkPort, endpoints []endpoint) (rules []api.Rule, err error) {
	rule := api.Rule{Protocol: strings.ToLower(string(cmp.Or(port.Protocol, corev1.ProtocolTCP))), To: 65535, Description: nodeRule}
	if port.Port == nil {
		return []api.Rule{rule}, nil
	}
	numbers := sets.New[int32]()
	for _, e := range endpoints {
		number, err := e.portCalled(*port.Port)
		if err != nil {
			return nil, err
		}
		numbers.Insert(number)
	}
	for _, number := range sets.List(numbers) {
		rule.From, rule.To = number, number
		rules = append(rules, rule)
	}
	return rules, nil
}

// nodeRules returns what a binding's networking asks of its endpoints' security groups (pkg/networking/networking_manager.go).
func nodeRules(networking *settings.Networking, endpoints []endpoint) (all []api.Rule, err error) {
	for _, given := range networking.Ingress {
		if len(given.Ports) == 0 {
			given.Ports = []settings.NetworkPort{{}}
		}
		for _, port := range given.Ports {
			rules, err := portRules(port, endpoints)
			if err != nil {
				return nil, err
			}
			for _, peer := range given.From {
				for _, rule := range rules {
					if rule, err = from(peer, rule); err != nil {
						return nil, err
					}
					all = append(all, rule)
				}
			}
		}
	}
	return all, nil
}

func from(peer settings.Peer, rule api.Rule) (api.Rule, error) {
	switch {
	case peer.Group != nil:
		rule.Group = peer.Group.ID
		return rule, nil
	case peer.Block == nil:
		return rule, errors.New("either ipBlock or securityGroup should be specified")
	case strings.Contains(peer.Block.CIDR, ":"):
		rule.IPv6 = peer.Block.CIDR
	default:
		rule.IPv4 = peer.Block.CIDR
	}
	_, _, err := net.ParseCIDR(peer.Block.CIDR)
	return rule, err
}

// planNodeRules records the rules that the endpoints need, by security group.
func (c *Controller) planNodeRules(ctx context.Context, b *binding, endpoints []endpoint) error {
	if b.Spec.Networking == nil {
		b.rules = nil
		return nil
	}
	guarded := map[string][]endpoint{}
	for _, e := range endpoints {
		group, err := c.groupOf(ctx, e.node)
		if err != nil {
			return err
		}
		guarded[group] = append(guarded[group], e)
	}
	rules := map[string][]api.Rule{}
	for _, group := range slices.Sorted(maps.Keys(guarded)) {
		var err error
		if rules[group], err = nodeRules(b.Spec.Networking, guarded[group]); err != nil {
			return err
		}
	}
	b.rules = rules
	return nil
}

// syncNodeRules writes the rules of all bindings together.
func (c *Controller) syncNodeRules(ctx context.Context) error {
	wanted := map[string][]api.Rule{}
	complete := c.knowsEveryBinding()
	for _, b := range c.bindings {
		complete = complete && b.planned
		for group, rules := range b.rules {
			wanted[group] = append(wanted[group], rules...)
		}
	}
	groups, err := c.nodeGroups(ctx, slices.Collect(maps.Keys(wanted)))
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

// nodeGroups reads the groups that are to have rules, and those that have had some. Like upstream's trackedEndpointSGs,
// it searches the VPC for the latter only once, since each load balancer adds a group to that list.
func (c *Controller) nodeGroups(ctx context.Context, wanted []string) ([]api.Group, error) {
	if len(c.ruledGroups) > 0 {
		return c.Groups(ctx, nil, c.InVPC(api.Filter("group-id", sets.List(c.ruledGroups.Insert(wanted...))...))...)
	}
	groups, err := c.Groups(ctx, nil, c.InVPC()...)
	if err != nil {
		return nil, err
	}
	c.ruledGroups = sets.New(wanted...)
	for _, g := range groups {
		if len(api.Described(g.Rules, nodeRule)) > 0 {
			c.ruledGroups.Insert(g.ID)
		}
	}
	return groups, nil
}

// spanned joins the rules for one source group and protocol into one range from
// the lowest port to the highest, which keeps a cluster under the quota of rules.
func spanned(rules []api.Rule) []api.Rule {
	slices.SortFunc(rules, func(a, b api.Rule) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.From, b.From),
			cmp.Compare(a.IPv4+a.IPv6, b.IPv4+b.IPv6), cmp.Compare(a.To, b.To))
	})
	var joined []api.Rule
	for _, r := range rules {
		if last := len(joined) - 1; last >= 0 && r.Group != "" && joined[last].Group == r.Group && joined[last].Protocol == r.Protocol {
			joined[last].To = max(joined[last].To, r.To)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}
