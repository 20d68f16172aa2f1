package ccm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// findNLB returns nil if there is no such balancer.
func (b *Balancers) findNLB(ctx context.Context, name string) (*types.LoadBalancer, error) {
	out, err := b.ELBv2.DescribeLoadBalancers(ctx, &elbv2.DescribeLoadBalancersInput{Names: []string{name}})
	if api.Is(err, "LoadBalancerNotFound") {
		return nil, nil
	}
	if err != nil {
		return nil, api.Quote("error describing load balancer", err)
	}
	for _, lb := range out.LoadBalancers {
		if lb.Type == types.LoadBalancerTypeEnumNetwork {
			return &lb, nil
		}
	}
	return nil, fmt.Errorf("NLB '%s' could not be found", name)
}

// nlbStatus gives the hostname out while the balancer is still provisioning.
func nlbStatus(lb *types.LoadBalancer) *corev1.LoadBalancerStatus {
	if lb.State == nil || lb.State.Code != types.LoadBalancerStateEnumActive && lb.State.Code != types.LoadBalancerStateEnumProvisioning {
		return statusOf(nil)
	}
	return statusOf(lb.DNSName)
}

func (b *Balancers) ensureNLB(ctx context.Context, r *request) (*corev1.LoadBalancerStatus, error) {
	subnets, err := b.subnetsFor(ctx, r)
	if err != nil {
		return nil, err
	}
	// Upstream looks twice, first for security groups that by default it does not manage.
	if _, err := b.findNLB(ctx, r.name); err != nil {
		return nil, api.Wrap("error describing load balancer "+r.name, err)
	}
	lb, err := b.findNLB(ctx, r.name)
	switch {
	case err != nil:
	case lb == nil:
		lb, err = b.createNLB(ctx, r, subnets)
	default:
		lb, err = b.modifyNLB(ctx, r, lb)
	}
	if err != nil {
		return nil, err
	}
	if settings.GroupAttributes.Set(r.svc) {
		if err := b.setGroupAttributes(ctx, r.svc, lb); err != nil {
			return nil, api.Quote("error reconciling target group attributes", err)
		}
	}
	if len(lb.AvailabilityZones) == 0 {
		return nil, fmt.Errorf("did not find ensured subnets on LB %s", r.name)
	}
	actual, err := b.subnets(ctx, api.BalancerSubnets(lb))
	if err != nil {
		return nil, api.Quote("error querying Subnet for ELB", err)
	}
	if err := b.admitNLB(ctx, r.name, r.instances, rulesFor(r, api.SubnetRanges(actual))); err != nil {
		return nil, err
	}
	return nlbStatus(lb), nil
}

// subnetMappings pairs addresses with subnets by position. The lists are not trimmed.
func subnetMappings(svc *corev1.Service, subnets []string) ([]types.SubnetMapping, error) {
	mappings := api.Map(subnets, func(id string) types.SubnetMapping { return types.SubnetMapping{SubnetId: &id} })
	assign := func(key settings.Key, what string, set func(*types.SubnetMapping, *string)) error {
		if !key.Set(svc) {
			return nil
		}
		items := strings.Split(key.In(svc), ",")
		if len(items) != len(subnets) {
			return fmt.Errorf("error creating load balancer: Must have same number of %s (%d) and SubnetIDs (%d)", what, len(items), len(subnets))
		}
		for i := range items {
			set(&mappings[i], &items[i])
		}
		return nil
	}
	if err := assign(settings.EIPAllocations, "EIP AllocationIDs",
		func(m *types.SubnetMapping, v *string) { m.AllocationId = v }); err != nil {
		return nil, err
	}
	return mappings, assign(settings.PrivateAddresses, "Private IPv4Addresses",
		func(m *types.SubnetMapping, v *string) { m.PrivateIPv4Address = v })
}

func (b *Balancers) createNLB(ctx context.Context, r *request, subnets []string) (*types.LoadBalancer, error) {
	mappings, err := subnetMappings(r.svc, subnets)
	if err != nil {
		return nil, err
	}
	create := &elbv2.CreateLoadBalancerInput{
		Name: &r.name, Type: types.LoadBalancerTypeEnumNetwork, SubnetMappings: mappings,
		SecurityGroups: []string{}, Tags: api.ELBv2Tags(b.balancerTags(r.svc)),
	}
	if r.internal {
		create.Scheme = types.LoadBalancerSchemeEnumInternal
	}
	out, err := b.ELBv2.CreateLoadBalancer(ctx, create)
	if err != nil || len(out.LoadBalancers) == 0 {
		return nil, api.Quote("error creating load balancer", cmp.Or(err, errNotFound))
	}
	lb := &out.LoadBalancers[0]
	for _, port := range r.ports {
		if err := b.createListener(ctx, r, lb, port); err != nil {
			return nil, api.Quote("error creating listener", err)
		}
	}
	return lb, b.setNLBAttributes(ctx, r.svc, lb)
}

// modifyNLB leaves the scheme, subnets and addresses as they were created.
func (b *Balancers) modifyNLB(ctx context.Context, r *request, lb *types.LoadBalancer) (*types.LoadBalancer, error) {
	if err := b.setListeners(ctx, r, lb); err != nil {
		return nil, err
	}
	if err := b.setNLBAttributes(ctx, r.svc, lb); err != nil {
		return nil, err
	}
	out, err := b.ELBv2.DescribeLoadBalancers(ctx,
		&elbv2.DescribeLoadBalancersInput{LoadBalancerArns: []string{aws.ToString(lb.LoadBalancerArn)}})
	if err != nil || len(out.LoadBalancers) == 0 {
		return nil, api.Quote("error retrieving load balancer after update", cmp.Or(err, errNotFound))
	}
	return &out.LoadBalancers[0], nil
}

func (b *Balancers) setNLBAttributes(ctx context.Context, svc *corev1.Service, lb *types.LoadBalancer) error {
	read := reader{svc: svc}
	want := api.Attributes{
		api.CrossZone: strconv.FormatBool(read.flag(settings.CrossZone)),
		api.AccessLog: strconv.FormatBool(read.flag(settings.AccessLog)),
	}
	if read.err != nil {
		return read.err
	}
	if want[api.AccessLog] == "true" {
		want[api.AccessLogBucket], want[api.AccessLogPrefix] = settings.AccessLogBucket.In(svc), settings.AccessLogPrefix.In(svc)
	}
	have, err := b.BalancerAttributes(ctx, lb.LoadBalancerArn)
	if err != nil {
		return api.Quote("unable to retrieve load balancer attributes during attribute sync", err)
	}
	return api.Quote("unable to update load balancer attributes during attribute sync",
		b.SetBalancerAttributes(ctx, lb.LoadBalancerArn, want.Changes(have)))
}

// setGroupAttributes sets only what the annotation lists: removing an attribute from it does not restore the default.
func (b *Balancers) setGroupAttributes(ctx context.Context, svc *corev1.Service, lb *types.LoadBalancer) error {
	groups, err := b.TargetGroups(ctx, lb.LoadBalancerArn)
	if err != nil {
		return err
	}
	want := api.Attributes(settings.GroupAttributes.Pairs(svc))
	var failures []error
	for _, g := range groups {
		have, err := b.GroupAttributes(ctx, g.TargetGroupArn)
		if err == nil {
			err = b.SetGroupAttributes(ctx, g.TargetGroupArn, want.Changes(have))
		}
		failures = append(failures,
			api.Wrap(fmt.Sprintf("error updating target group attributes for target group %q", aws.ToString(g.TargetGroupArn)), err))
	}
	return errors.Join(failures...)
}

// deleteNLB finds target groups through the balancer, so one whose listener was never made is left behind.
func (b *Balancers) deleteNLB(ctx context.Context, svc *corev1.Service) error {
	lb, err := b.findNLB(ctx, nameOf(svc))
	if lb == nil {
		return err
	}
	groups, err := b.TargetGroups(ctx, lb.LoadBalancerArn)
	if err != nil {
		return api.Quote("error listing target groups before deleting load balancer", err)
	}
	var doomed []string
	if len(lb.SecurityGroups) > 0 {
		if doomed, err = b.disposableGroups(ctx, svc, lb.SecurityGroups); err != nil {
			return api.Wrap("unable to build security group list to delete load balancer", err)
		}
	}
	if _, err := b.ELBv2.DeleteLoadBalancer(ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: lb.LoadBalancerArn}); err != nil {
		return fmt.Errorf("error deleting load balancer %q: %w", nameOf(svc), err)
	}
	for _, g := range groups {
		if err := b.DeleteTargetGroup(ctx, aws.ToString(g.TargetGroupArn)); err != nil {
			return api.Quote("error deleting target groups after deleting load balancer", err)
		}
	}
	if err := b.admitNLB(ctx, nameOf(svc), nil, nlbRules{}); err != nil {
		return api.Wrap("error deleting instance security group rules", err)
	}
	return b.deleteGroups(ctx, svc.Name, doomed)
}
