package lbc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const fewestFreeAddresses = 8

// usualSubnets discovers subnets only for a new balancer, so a zone that comes
// later is used only once the annotation names it (pkg/networking/subnet_resolver.go).
func (c *Controller) usualSubnets(ctx context.Context, m *model) ([]ec2types.Subnet, error) {
	if m.existing != nil && m.existing.resource.Scheme == m.scheme {
		return c.namedSubnets(ctx, api.BalancerSubnets(&m.existing.resource))
	}
	candidates, err := c.candidateSubnets(ctx, m.internal(), m.auto)
	if err != nil {
		return nil, err
	}
	return c.chooseSubnets(candidates)
}

// selectedSubnets follows IngressClassParams. A tag without values asks only that the subnet has it.
func (c *Controller) selectedSubnets(ctx context.Context, s *alb.SubnetSelector) ([]ec2types.Subnet, error) {
	if s.IDs != nil {
		return c.namedSubnets(ctx, s.IDs)
	}
	all, err := c.Subnets(ctx, nil, c.InVPC()...)
	if err != nil {
		return nil, err
	}
	for key, values := range s.Tags {
		all = slices.DeleteFunc(all, func(subnet ec2types.Subnet) bool {
			value, has := api.Tag(subnet.Tags, key)
			return !has || len(values) > 0 && !slices.Contains(values, value)
		})
	}
	return c.chooseSubnets(all)
}

// whyMissing is given the entries that were found before it. It leaves an unknown ID for EC2 to refuse, as upstream does.
func (c *Controller) whyMissing(ctx context.Context, subnet string, found []string) error {
	isID, times := strings.HasPrefix(subnet, "subnet-"), len(found)-len(api.Missing(found, []string{subnet}))
	if !isID && times > 0 {
		return fmt.Errorf("subnet with Name tag %q requested %d times but only %d subnet(s) found with that name", subnet, times+1, times)
	}
	if isID {
		if _, err := c.Subnets(ctx, []string{subnet}); err != nil {
			return err
		}
	}
	return fmt.Errorf("couldn't find all subnets, missing names: [%s]", subnet)
}

// namedSubnets keeps the list's order.
func (c *Controller) namedSubnets(ctx context.Context, list []string) ([]ec2types.Subnet, error) {
	if len(list) == 0 {
		return nil, errors.New("unable to resolve at least one subnet")
	}
	all, err := c.Subnets(ctx, nil, c.InVPC()...)
	if err != nil {
		return nil, err
	}
	var chosen []ec2types.Subnet
	for n, wanted := range list {
		i := slices.IndexFunc(all, func(s ec2types.Subnet) bool {
			name, _ := api.Tag(s.Tags, "Name")
			return aws.ToString(s.SubnetId) == wanted || name == wanted
		})
		if i < 0 {
			return nil, fmt.Errorf("failed to list subnets by names or IDs: %w", c.whyMissing(ctx, wanted, list[:n]))
		}
		zone := aws.ToString(all[i].AvailabilityZone)
		if j := slices.IndexFunc(chosen, func(s ec2types.Subnet) bool { return aws.ToString(s.AvailabilityZone) == zone }); j >= 0 {
			return nil, fmt.Errorf("multiple subnets in same Availability Zone %s: %v", zone, api.SubnetIDs([]ec2types.Subnet{chosen[j], all[i]}))
		}
		chosen, all = append(chosen, all[i]), slices.Delete(all, i, i+1)
	}
	return chosen, nil
}

func (c *Controller) chooseSubnets(candidates []ec2types.Subnet) ([]ec2types.Subnet, error) {
	var eligible []ec2types.Subnet
	var foreign, full int
	for _, s := range candidates {
		switch {
		case api.OfAnyCluster(s.Tags) && !api.HasTag(s.Tags, c.ClusterTag()):
			foreign++
		case aws.ToInt32(s.AvailableIpAddressCount) < fewestFreeAddresses:
			full++
		default:
			eligible = append(eligible, s)
		}
	}
	if len(eligible) == 0 {
		return nil, fmt.Errorf("unable to resolve at least one subnet. Evaluated %d subnets: %d are tagged for other clusters, "+
			"and %d have insufficient available IP addresses", len(candidates), foreign, full)
	}
	return api.OnePerZone(eligible, func(s ec2types.Subnet) int {
		if api.HasTag(s.Tags, c.ClusterTag()) {
			return 1
		}
		return 0
	}), nil
}

// candidateSubnets returns those with the role tag or, if none has it, those whose routes suit the scheme.
// Auto Mode goes by the tag alone (EKS guide, tag-subnets-auto).
func (c *Controller) candidateSubnets(ctx context.Context, internal, auto bool) ([]ec2types.Subnet, error) {
	all, err := c.Subnets(ctx, nil, c.InVPC()...)
	if err != nil {
		return nil, err
	}
	var candidates []ec2types.Subnet
	for _, s := range all {
		if role, has := api.Tag(s.Tags, api.RoleTag(internal)); has && (role == "" || role == "1") {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) > 0 || auto {
		return candidates, nil
	}
	tables, err := c.RouteTables(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		public, err := tables.Public(aws.ToString(s.SubnetId))
		if err != nil {
			return nil, err
		}
		if public != internal {
			candidates = append(candidates, s)
		}
	}
	return candidates, nil
}
