package ccm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// An NLB's rules in the nodes' groups are known by their descriptions.
const (
	clientRule = "kubernetes.io/rule/nlb/client"
	healthRule = "kubernetes.io/rule/nlb/health"
	mtuRule    = "kubernetes.io/rule/nlb/mtu"
)

// sourceGroup picks the one of a Classic balancer's groups that node rules refer
// to: the cluster's own, else the first that the Service names, else an extra one.
func sourceGroup(svc *corev1.Service, attached []string, tagged map[string]api.Group) (string, error) {
	if len(attached) == 0 {
		return "", fmt.Errorf("could not determine security group for load balancer: %s", nameOf(svc))
	}
	named, extra := settings.SecurityGroups.List(svc), settings.ExtraSecurityGroups.List(svc)
	order := slices.Concat(named, api.Missing(attached, slices.Concat(named, extra)), extra)
	order = slices.DeleteFunc(order, func(id string) bool { return !slices.Contains(attached, id) })
	own := slices.IndexFunc(order, func(id string) bool { _, ok := tagged[id]; return ok })
	return order[max(own, 0)], nil
}

// admitClassic opens the instances' groups to everything from a Classic
// balancer's group, and closes the cluster's other groups to it. If that group is
// among the doomed, every reference to it goes.
func (b *Balancers) admitClassic(
	ctx context.Context, svc *corev1.Service, attached []string, instances []instance, doomed []string,
) error {
	tagged, err := b.taggedGroups(ctx)
	if err != nil {
		return err
	}
	source, err := sourceGroup(svc, attached, tagged)
	if err != nil {
		return err
	}
	referrers, err := b.referrers(ctx, source)
	if err != nil {
		return err
	}
	wanted, err := nodeGroups(instances, tagged)
	if err != nil {
		return err
	}
	rule := api.Rule{Protocol: api.AnyProtocol, Group: source}
	// Any reference counts as open, even one for a single port.
	for _, id := range api.Missing(wanted, api.Map(referrers, func(g api.Group) string { return g.ID })) {
		if err := b.addRules(ctx, id, rule); err != nil {
			return err
		}
	}
	for _, g := range referrers {
		if !slices.Contains(wanted, g.ID) && (b.tagged(g.Tags) || slices.Contains(doomed, source)) {
			if err := b.removeRules(ctx, g.ID, rule); err != nil {
				return err
			}
		}
	}
	return nil
}

// nlbRules is what an NLB needs of the nodes' groups.
type nlbRules struct {
	client, health []api.Rule
	// skipHealth is set when the client rules cover the probes. Earlier health
	// rules then stay, such as those from before a switch from Local to Cluster.
	skipHealth bool
}

func rulesFor(r *request, subnetRanges []string) nlbRules {
	rules := nlbRules{skipHealth: slices.Equal(r.sources, []string{"0.0.0.0/0"})}
	traffic, probed := map[int32]bool{}, map[int32]bool{}
	for _, p := range r.ports {
		protocol := "tcp"
		if p.backend == "UDP" {
			protocol, rules.skipHealth = "udp", false
		}
		checkPort := cmp.Or(p.check.portNumber, p.nodePort)
		traffic[p.nodePort], probed[checkPort] = true, true
		for _, cidr := range r.sources {
			rules.client = append(rules.client, api.PortRule(protocol, p.nodePort, cidr, clientRule+"="+r.name))
		}
		for _, cidr := range subnetRanges {
			rules.health = append(rules.health, api.PortRule("tcp", checkPort, cidr, healthRule+"="+r.name))
		}
	}
	rules.skipHealth = rules.skipHealth && maps.Equal(traffic, probed)
	return rules
}

// admitNLB puts an NLB's rules in the instances' groups, and takes them out of the cluster's others.
func (b *Balancers) admitNLB(ctx context.Context, balancer string, instances []instance, rules nlbRules) error {
	groups, err := b.taggedGroups(ctx)
	if err != nil {
		return err
	}
	wanted, err := nodeGroups(instances, groups)
	if err != nil {
		return err
	}
	for _, id := range wanted {
		if _, known := groups[id]; !known {
			if groups[id], err = b.group(ctx, id); err != nil {
				return api.Quote("error finding instance group", err)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		var own nlbRules
		if slices.Contains(wanted, id) {
			own = rules
		}
		if err := b.syncNLBRules(ctx, groups[id], balancer, own); err != nil {
			return err
		}
	}
	return nil
}

func (b *Balancers) syncNLBRules(ctx context.Context, g api.Group, balancer string, rules nlbRules) error {
	changed := false
	sync := func(description string, want []api.Rule) error {
		surplus, lacking := api.Without(api.Described(g.Rules, description), want), api.Without(want, g.Rules)
		if len(surplus)+len(lacking) == 0 {
			return nil
		}
		changed, g.Rules = true, append(api.Without(g.Rules, surplus), lacking...)
		if err := b.removeRules(ctx, g.ID, surplus...); err != nil {
			return err
		}
		return b.addRules(ctx, g.ID, lacking...)
	}
	if !rules.skipHealth {
		if err := sync(healthRule+"="+balancer, rules.health); err != nil {
			return err
		}
	}
	if err := sync(clientRule+"="+balancer, rules.client); err != nil || !changed {
		return err
	}
	// All NLBs share one ICMP rule for each range of clients.
	var mtu []api.Rule
	for _, rule := range g.Rules {
		if rule.IPv4 != "" && strings.Contains(rule.Description, clientRule) {
			mtu = append(mtu, api.MTURule(rule.IPv4, mtuRule))
		}
	}
	return sync(mtuRule, mtu)
}
