package ccm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// A zoneCache holds each zone's type by its name.
type zoneCache = atomic.Pointer[map[string]string]

// subnetsFor returns the IDs of the subnets that the balancer should be in.
func (b *Balancers) subnetsFor(ctx context.Context, r *request) ([]string, error) {
	var subnets []ec2types.Subnet
	var err error
	if settings.Subnets.Set(r.svc) {
		subnets, err = b.namedSubnets(ctx, settings.Subnets.List(r.svc))
	} else {
		subnets, err = b.discoverSubnets(ctx, r.internal)
	}
	if err == nil && len(subnets) == 0 {
		err = errors.New("could not find any suitable subnets for creating the ELB")
	}
	return api.SubnetIDs(subnets), err
}

func (b *Balancers) subnets(ctx context.Context, ids []string, filters ...ec2types.Filter) ([]ec2types.Subnet, error) {
	subnets, err := b.Subnets(ctx, ids, filters...)
	return subnets, api.Quote("error listing AWS subnets", err)
}

// namedSubnets returns them in EC2's order, not the annotation's.
func (b *Balancers) namedSubnets(ctx context.Context, list []string) ([]ec2types.Subnet, error) {
	if len(list) == 0 {
		return nil, errors.New("unable to resolve empty subnet slice")
	}
	var byID, byName []ec2types.Subnet
	var err error
	ids, names := api.SplitIDs(list, "subnet-")
	if len(ids) > 0 {
		if byID, err = b.subnets(ctx, ids, b.InVPC()...); err != nil {
			return nil, err
		}
	}
	if len(names) > 0 {
		if byName, err = b.subnets(ctx, nil, b.InVPC(api.Filter("tag:Name", names...))...); err != nil {
			return nil, err
		}
	}
	found := slices.Concat(byID, byName)
	if len(found) != len(list) {
		return nil, fmt.Errorf("expected to find %d, but found %d subnets", len(list), len(found))
	}
	return found, nil
}

// discoverSubnets picks one subnet in each zone. The role tag only breaks ties:
// an internal balancer can land in a public subnet.
func (b *Balancers) discoverSubnets(ctx context.Context, internal bool) ([]ec2types.Subnet, error) {
	candidates, err := b.clusterSubnets(ctx)
	if err != nil {
		return nil, api.Quote("error describing subnets", err)
	}
	tables, err := b.RouteTables(ctx)
	if err != nil {
		return nil, api.Quote("error describe route table", api.Quote("error listing AWS route tables", err))
	}
	var suitable []ec2types.Subnet
	for _, s := range candidates {
		public, err := tables.Public(aws.ToString(s.SubnetId))
		if err != nil {
			return nil, err
		}
		if internal || public {
			suitable = append(suitable, s)
		}
	}
	return b.inRegularZones(ctx, api.OnePerZone(suitable, func(s ec2types.Subnet) (rank int) {
		if api.HasTag(s.Tags, api.RoleTag(internal)) {
			rank += 2
		}
		if b.tagged(s.Tags) {
			rank++
		}
		return rank
	}))
}

// clusterSubnets returns those tagged for this cluster or for none, or else the controller's own.
func (b *Balancers) clusterSubnets(ctx context.Context) ([]ec2types.Subnet, error) {
	all, err := b.subnets(ctx, nil, b.InVPC()...)
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(all, func(s ec2types.Subnet) bool { return !b.tagged(s.Tags) && api.OfAnyCluster(s.Tags) })
	if len(usable) > 0 || b.ownSubnet == "" {
		return usable, nil
	}
	return b.subnets(ctx, nil, api.Filter("subnet-id", b.ownSubnet))
}

// inRegularZones drops subnets in Local and Wavelength Zones.
func (b *Balancers) inRegularZones(ctx context.Context, subnets []ec2types.Subnet) ([]ec2types.Subnet, error) {
	var kinds map[string]string
	if cached := b.zones.Load(); cached != nil {
		kinds = *cached
	}
	kind := func(s ec2types.Subnet) (string, bool) {
		k, known := kinds[aws.ToString(s.AvailabilityZone)]
		return k, known
	}
	if slices.ContainsFunc(subnets, func(s ec2types.Subnet) bool { _, known := kind(s); return !known }) {
		out, err := b.EC2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
		if err != nil {
			return nil, api.Quote("error get availability zone types", err)
		}
		kinds = map[string]string{}
		for _, z := range out.AvailabilityZones {
			kinds[aws.ToString(z.ZoneName)] = aws.ToString(z.ZoneType)
		}
		b.zones.Store(&kinds)
	}
	return slices.DeleteFunc(subnets, func(s ec2types.Subnet) bool {
		k, known := kind(s)
		return known && k != "availability-zone"
	}), nil
}
