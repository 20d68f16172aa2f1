package api

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// AnyProtocol in a rule admits every protocol and port.
const AnyProtocol = "-1"

// A Rule is one inbound rule of a security group. It has one source: IPv4, IPv6, Group or PrefixList.
type Rule struct {
	Protocol string
	// From and To are ports, or ICMP's type and code. They are zero for AnyProtocol.
	From, To                      int32
	IPv4, IPv6, Group, PrefixList string
	Description                   string
}

// PortRule admits a range of addresses to one port.
func PortRule(protocol string, port int32, cidr, description string) Rule {
	return Rule{Protocol: protocol, From: port, To: port, IPv4: cidr, Description: description}
}

// MTURule admits ICMP "fragmentation needed" (RFC 1191).
func MTURule(cidr, description string) Rule {
	return Rule{Protocol: "icmp", From: 3, To: 4, IPv4: cidr, Description: description}
}

// Without returns the rules that are not among others, each once. As in EC2, a
// description does not tell two rules apart.
func Without(rules, others []Rule) []Rule {
	seen := make(map[Rule]bool, len(others))
	for _, r := range others {
		r.Description = ""
		seen[r] = true
	}
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool {
		r.Description = ""
		known := seen[r]
		seen[r] = true
		return known
	})
}

// Described returns the rules with that description.
func Described(rules []Rule, description string) []Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.Description != description })
}

func (r Rule) permission() ec2types.IpPermission {
	p := ec2types.IpPermission{IpProtocol: &r.Protocol}
	if r.Protocol != AnyProtocol {
		p.FromPort, p.ToPort = &r.From, &r.To
	}
	description := Optional(r.Description)
	switch {
	case r.Group != "":
		p.UserIdGroupPairs = []ec2types.UserIdGroupPair{{GroupId: &r.Group, Description: description}}
	case r.PrefixList != "":
		p.PrefixListIds = []ec2types.PrefixListId{{PrefixListId: &r.PrefixList, Description: description}}
	case r.IPv6 != "":
		p.Ipv6Ranges = []ec2types.Ipv6Range{{CidrIpv6: &r.IPv6, Description: description}}
	default:
		p.IpRanges = []ec2types.IpRange{{CidrIp: &r.IPv4, Description: description}}
	}
	return p
}

// Optional leaves an empty string out of a request.
func Optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// A Group is a security group.
type Group struct {
	ID    string
	Tags  []ec2types.Tag
	Rules []Rule
}

func groupOf(sg ec2types.SecurityGroup) Group {
	g := Group{ID: aws.ToString(sg.GroupId), Tags: sg.Tags}
	for _, p := range sg.IpPermissions {
		add := func(r Rule, description *string) {
			r.Protocol, r.From, r.To = aws.ToString(p.IpProtocol), aws.ToInt32(p.FromPort), aws.ToInt32(p.ToPort)
			r.Description = aws.ToString(description)
			g.Rules = append(g.Rules, r)
		}
		for _, s := range p.IpRanges {
			add(Rule{IPv4: aws.ToString(s.CidrIp)}, s.Description)
		}
		for _, s := range p.Ipv6Ranges {
			add(Rule{IPv6: aws.ToString(s.CidrIpv6)}, s.Description)
		}
		for _, s := range p.UserIdGroupPairs {
			add(Rule{Group: aws.ToString(s.GroupId)}, s.Description)
		}
		for _, s := range p.PrefixListIds {
			add(Rule{PrefixList: aws.ToString(s.PrefixListId)}, s.Description)
		}
	}
	return g
}

// Groups lists security groups by ID, by filters or, given neither, all of them.
func (a *Account) Groups(ctx context.Context, ids []string, filters ...ec2types.Filter) ([]Group, error) {
	pages := ec2.NewDescribeSecurityGroupsPaginator(a.EC2.securityGroups, &ec2.DescribeSecurityGroupsInput{GroupIds: ids, Filters: filters})
	return All(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) []Group { return Map(page.SecurityGroups, groupOf) })
}

// CreateGroup makes an empty security group in the cluster's VPC.
func (a *Account) CreateGroup(ctx context.Context, name, description string, tags map[string]string) (id string, err error) {
	made, err := a.EC2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		VpcId: &a.VPC, GroupName: &name, Description: &description,
		TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeSecurityGroup, Tags: EC2Tags(tags)}},
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(made.GroupId), nil
}

// DeleteGroup deletes a security group.
func (a *Account) DeleteGroup(ctx context.Context, id string) error {
	_, err := a.EC2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id})
	return err
}

// Authorize adds the rules, if there are any, in one call.
func (a *Account) Authorize(ctx context.Context, group string, rules []Rule) error {
	if len(rules) == 0 {
		return nil
	}
	_, err := a.EC2.AuthorizeSecurityGroupIngress(ctx,
		&ec2.AuthorizeSecurityGroupIngressInput{GroupId: &group, IpPermissions: Map(rules, Rule.permission)})
	return err
}

// Revoke removes the rules, if there are any, in one call.
func (a *Account) Revoke(ctx context.Context, group string, rules []Rule) error {
	if len(rules) == 0 {
		return nil
	}
	_, err := a.EC2.RevokeSecurityGroupIngress(ctx,
		&ec2.RevokeSecurityGroupIngressInput{GroupId: &group, IpPermissions: Map(rules, Rule.permission)})
	return err
}
