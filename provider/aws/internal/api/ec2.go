package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// ClusterTagPrefix and a cluster's ID make the tag that marks a resource as that cluster's.
const ClusterTagPrefix = "kubernetes.io/cluster/"

// ClusterTag is the key of this cluster's tag.
func (a *Account) ClusterTag() string { return ClusterTagPrefix + a.Cluster }

// RoleTag marks the subnets for internal or for public balancers.
func RoleTag(internal bool) string {
	if internal {
		return "kubernetes.io/role/internal-elb"
	}
	return "kubernetes.io/role/elb"
}

// Tag returns the value of one tag.
func Tag(tags []ec2types.Tag, key string) (value string, found bool) {
	for _, tag := range tags {
		if aws.ToString(tag.Key) == key {
			return aws.ToString(tag.Value), true
		}
	}
	return "", false
}

// HasTag reports whether there is a tag with that key.
func HasTag(tags []ec2types.Tag, key string) bool {
	_, found := Tag(tags, key)
	return found
}

// OfAnyCluster reports whether some cluster's tag is among the tags.
func OfAnyCluster(tags []ec2types.Tag) bool {
	return slices.ContainsFunc(tags, func(t ec2types.Tag) bool { return strings.HasPrefix(aws.ToString(t.Key), ClusterTagPrefix) })
}

// EC2Tags renders tags for a request.
func EC2Tags(tags map[string]string) []ec2types.Tag {
	return Pairs(tags, func(k, v *string) ec2types.Tag { return ec2types.Tag{Key: k, Value: v} })
}

// Filter matches any of the values.
func Filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// InVPC returns the filters, and one for the cluster's VPC.
func (a *Account) InVPC(filters ...ec2types.Filter) []ec2types.Filter {
	return append(filters, Filter("vpc-id", a.VPC))
}

// Instances lists every instance of the region.
func (a *Account) Instances(ctx context.Context) ([]ec2types.Instance, error) {
	pages := ec2.NewDescribeInstancesPaginator(a.EC2.instances, &ec2.DescribeInstancesInput{MaxResults: new(int32(1000))})
	return All(ctx, pages, func(page *ec2.DescribeInstancesOutput) (instances []ec2types.Instance) {
		for _, reservation := range page.Reservations {
			instances = append(instances, reservation.Instances...)
		}
		return instances
	})
}

// Subnets lists subnets by ID, by filters or by both.
func (a *Account) Subnets(ctx context.Context, ids []string, filters ...ec2types.Filter) ([]ec2types.Subnet, error) {
	pages := ec2.NewDescribeSubnetsPaginator(a.EC2.subnets, &ec2.DescribeSubnetsInput{SubnetIds: ids, Filters: filters})
	return All(ctx, pages, func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
}

// RouteTables are those of one VPC.
type RouteTables []ec2types.RouteTable

// RouteTables lists those of the cluster's VPC.
func (a *Account) RouteTables(ctx context.Context) (RouteTables, error) {
	pages := ec2.NewDescribeRouteTablesPaginator(a.EC2.routeTables, &ec2.DescribeRouteTablesInput{Filters: a.InVPC()})
	return All(ctx, pages, func(page *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return page.RouteTables })
}

// Public reports whether a subnet's table, or else the main one, routes to an internet gateway.
func (tables RouteTables) Public(subnet string) (bool, error) {
	associated := func(match func(ec2types.RouteTableAssociation) bool) int {
		return slices.IndexFunc(tables, func(t ec2types.RouteTable) bool { return slices.ContainsFunc(t.Associations, match) })
	}
	i := associated(func(a ec2types.RouteTableAssociation) bool { return aws.ToString(a.SubnetId) == subnet })
	if i < 0 {
		i = associated(func(a ec2types.RouteTableAssociation) bool { return aws.ToBool(a.Main) })
	}
	if i < 0 {
		return false, fmt.Errorf("could not locate routing table for subnet %s", subnet)
	}
	return slices.ContainsFunc(tables[i].Routes, func(r ec2types.Route) bool {
		return strings.HasPrefix(aws.ToString(r.GatewayId), "igw")
	}), nil
}

// OnePerZone keeps each zone's subnet with the highest rank, then the lowest ID, in order of zone.
func OnePerZone(subnets []ec2types.Subnet, rank func(ec2types.Subnet) int) []ec2types.Subnet {
	zone := func(s ec2types.Subnet) string { return aws.ToString(s.AvailabilityZone) }
	slices.SortFunc(subnets, func(a, b ec2types.Subnet) int {
		return cmp.Or(cmp.Compare(zone(a), zone(b)), rank(b)-rank(a), cmp.Compare(aws.ToString(a.SubnetId), aws.ToString(b.SubnetId)))
	})
	return slices.CompactFunc(subnets, func(a, b ec2types.Subnet) bool { return zone(a) == zone(b) })
}

// SubnetIDs returns the ID of each subnet.
func SubnetIDs(subnets []ec2types.Subnet) []string {
	return Map(subnets, func(s ec2types.Subnet) string { return aws.ToString(s.SubnetId) })
}

// SubnetRanges returns the IPv4 range of each subnet.
func SubnetRanges(subnets []ec2types.Subnet) []string {
	return Map(subnets, func(s ec2types.Subnet) string { return aws.ToString(s.CidrBlock) })
}

// SplitIDs parts a list into the IDs, which begin with prefix, and the names.
func SplitIDs(list []string, prefix string) (ids, names []string) {
	for _, item := range list {
		if strings.HasPrefix(item, prefix) {
			ids = append(ids, item)
		} else {
			names = append(names, item)
		}
	}
	return ids, names
}
