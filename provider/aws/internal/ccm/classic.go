package ccm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

type classic = types.LoadBalancerDescription

// findClassic returns nil if there is no such balancer.
func (b *Balancers) findClassic(ctx context.Context, name string) (*classic, error) {
	out, err := b.ELB.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{name}})
	switch {
	case api.Is(err, "LoadBalancerNotFound"):
		return nil, nil
	case err != nil || len(out.LoadBalancerDescriptions) == 0:
		return nil, err
	}
	return &out.LoadBalancerDescriptions[0], nil
}

// ensureClassic registers instances last, so any refusal on the way leaves a balancer without them.
func (b *Balancers) ensureClassic(ctx context.Context, r *request) (*corev1.LoadBalancerStatus, error) {
	if value := settings.ProxyProtocol.In(r.svc); value != "" && value != "*" {
		return nil, fmt.Errorf("annotation %q=%q detected, but the only value supported currently is '*'", settings.ProxyProtocol, value)
	}
	attributes, err := classicAttributes(r.svc)
	if err != nil {
		return nil, err
	}
	subnets, err := b.subnetsFor(ctx, r)
	if err != nil {
		return nil, err
	}
	groups, err := b.classicGroups(ctx, r)
	if err != nil {
		return nil, err
	}
	lb, err := b.findClassic(ctx, r.name)
	switch {
	case err != nil:
	case lb == nil:
		err = b.createClassic(ctx, r, subnets, groups)
	default:
		err = b.modifyClassic(ctx, r, lb, subnets, groups)
	}
	if err != nil {
		return nil, err
	}
	if err := b.setClassicAttributes(ctx, r.name, attributes); err != nil {
		return nil, err
	}
	if lb, err = b.findClassic(ctx, r.name); lb == nil {
		return nil, cmp.Or(err, errNotFound)
	}
	if err := b.setTLSPolicy(ctx, r.svc, lb); err != nil {
		return nil, err
	}
	if err := b.setClassicCheck(ctx, r, lb); err != nil {
		return nil, err
	}
	if err := b.admitClassic(ctx, r.svc, lb.SecurityGroups, r.instances, nil); err != nil {
		return nil, err
	}
	if err := b.setInstances(ctx, lb, r.instances); err != nil {
		return nil, err
	}
	return statusOf(lb.DNSName), nil
}

// classicGroups returns the balancer's security groups. Only one that the
// controller makes gets rules, so only that one enforces source ranges.
func (b *Balancers) classicGroups(ctx context.Context, r *request) ([]string, error) {
	extra := settings.ExtraSecurityGroups.List(r.svc)
	if named := settings.SecurityGroups.List(r.svc); len(named) > 0 {
		return append(named, extra...), nil
	}
	id, err := b.ensureGroup(ctx, r)
	if err != nil {
		return nil, err
	}
	var rules []api.Rule
	for _, cidr := range r.sources {
		for _, port := range r.svc.Spec.Ports {
			rules = append(rules, api.PortRule("tcp", port.Port, cidr, ""))
		}
		rules = append(rules, api.MTURule(cidr, ""))
	}
	if err := b.setRules(ctx, id, rules); err != nil {
		return nil, fmt.Errorf("creating ingress rules for security group %q: %w", id, err)
	}
	return append([]string{id}, extra...), nil
}

func classicTags(tags map[string]string) []types.Tag {
	return api.Pairs(tags, func(k, v *string) types.Tag { return types.Tag{Key: k, Value: v} })
}

func (b *Balancers) createClassic(ctx context.Context, r *request, subnets, groups []string) error {
	create := &elb.CreateLoadBalancerInput{
		LoadBalancerName: &r.name, Listeners: r.listeners, Subnets: subnets, SecurityGroups: groups,
		Tags: classicTags(b.balancerTags(r.svc)),
	}
	if create.Listeners == nil {
		create.Listeners = []types.Listener{} // for AWS to refuse, not the SDK
	}
	if r.internal {
		create.Scheme = new("internal")
	}
	if _, err := b.ELB.CreateLoadBalancer(ctx, create); err != nil {
		return err
	}
	return b.setProxyProtocol(ctx, r, nil)
}

// modifyClassic never looks at the scheme, which AWS cannot change.
func (b *Balancers) modifyClassic(ctx context.Context, r *request, lb *classic, subnets, groups []string) error {
	if surplus := api.Missing(lb.Subnets, subnets); len(surplus) > 0 {
		if _, err := b.ELB.DetachLoadBalancerFromSubnets(ctx,
			&elb.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: &r.name, Subnets: surplus}); err != nil {
			return api.Quote("error detaching AWS loadbalancer from subnets", err)
		}
	}
	if lacking := api.Missing(subnets, lb.Subnets); len(lacking) > 0 {
		if _, err := b.ELB.AttachLoadBalancerToSubnets(ctx,
			&elb.AttachLoadBalancerToSubnetsInput{LoadBalancerName: &r.name, Subnets: lacking}); err != nil {
			return api.Quote("error attaching AWS loadbalancer to subnets", err)
		}
	}
	if detached := api.Missing(lb.SecurityGroups, groups); len(detached)+len(api.Missing(groups, lb.SecurityGroups)) > 0 {
		if _, err := b.ELB.ApplySecurityGroupsToLoadBalancer(ctx,
			&elb.ApplySecurityGroupsToLoadBalancerInput{LoadBalancerName: &r.name, SecurityGroups: groups}); err != nil {
			return api.Quote("error applying AWS loadbalancer security groups", err)
		}
		if err := b.dropGroups(ctx, r.name, detached); err != nil {
			return api.Wrap("error removing owned security groups", err)
		}
	}
	if err := b.setClassicListeners(ctx, r, lb); err != nil {
		return err
	}
	if err := b.setProxyProtocol(ctx, r, lb.BackendServerDescriptions); err != nil {
		return err
	}
	tags := settings.Tags.Pairs(r.svc)
	if len(tags) == 0 {
		return nil
	}
	_, err := b.ELB.AddTags(ctx, &elb.AddTagsInput{LoadBalancerNames: []string{r.name}, Tags: classicTags(tags)})
	return api.Wrap("unable to create additional load balancer tags: error adding tags to load balancer", err)
}

func (b *Balancers) setInstances(ctx context.Context, lb *classic, instances []instance) error {
	want := api.Map(instances, func(i instance) string { return i.id })
	have := api.Map(lb.Instances, func(i types.Instance) string { return aws.ToString(i.InstanceId) })
	member := func(id string) types.Instance { return types.Instance{InstanceId: &id} }
	if lacking := api.Map(api.Missing(want, have), member); len(lacking) > 0 {
		if _, err := b.ELB.RegisterInstancesWithLoadBalancer(ctx,
			&elb.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: lb.LoadBalancerName, Instances: lacking}); err != nil {
			return err
		}
	}
	if surplus := api.Map(api.Missing(have, want), member); len(surplus) > 0 {
		_, err := b.ELB.DeregisterInstancesFromLoadBalancer(ctx,
			&elb.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: lb.LoadBalancerName, Instances: surplus})
		return err
	}
	return nil
}

func (b *Balancers) updateClassic(ctx context.Context, svc *corev1.Service, instances []instance) error {
	lb, err := b.findClassic(ctx, nameOf(svc))
	if lb == nil {
		return cmp.Or(err, errNotFound)
	}
	if err := b.setTLSPolicy(ctx, svc, lb); err != nil {
		return err
	}
	if err := b.setInstances(ctx, lb, instances); err != nil {
		return err
	}
	return b.admitClassic(ctx, svc, lb.SecurityGroups, instances, nil)
}

func (b *Balancers) deleteClassic(ctx context.Context, svc *corev1.Service) error {
	lb, err := b.findClassic(ctx, nameOf(svc))
	if lb == nil {
		return err
	}
	doomed, err := b.disposableGroups(ctx, svc, lb.SecurityGroups)
	if err != nil {
		return api.Wrap("unable to build security groups to delete", err)
	}
	if err := b.admitClassic(ctx, svc, lb.SecurityGroups, nil, doomed); err != nil {
		return err
	}
	if _, err := b.ELB.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerName: lb.LoadBalancerName}); err != nil {
		return err
	}
	return b.deleteGroups(ctx, svc.Name, doomed)
}
