package api

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/wafv2"
)

// The linker keeps every method of a client that reflection could reach, and EC2's 800 would be a quarter of the program.
// So an Account holds only the methods that are called, and no field has the client's type.

type call[In, Out, Options any] = func(context.Context, *In, ...func(*Options)) (*Out, error)

type ec2Call[In, Out any] = call[In, Out, ec2.Options]

// EC2 is the official client's methods of the same names.
type EC2 struct {
	AuthorizeSecurityGroupIngress ec2Call[ec2.AuthorizeSecurityGroupIngressInput, ec2.AuthorizeSecurityGroupIngressOutput]
	RevokeSecurityGroupIngress    ec2Call[ec2.RevokeSecurityGroupIngressInput, ec2.RevokeSecurityGroupIngressOutput]
	CreateSecurityGroup           ec2Call[ec2.CreateSecurityGroupInput, ec2.CreateSecurityGroupOutput]
	DeleteSecurityGroup           ec2Call[ec2.DeleteSecurityGroupInput, ec2.DeleteSecurityGroupOutput]
	CreateTags                    ec2Call[ec2.CreateTagsInput, ec2.CreateTagsOutput]
	DescribeAvailabilityZones     ec2Call[ec2.DescribeAvailabilityZonesInput, ec2.DescribeAvailabilityZonesOutput]
	DescribeVpcs                  ec2Call[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput]

	instances      lister[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	routeTables    lister[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput]
	securityGroups lister[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	subnets        lister[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
}

func methodsOfEC2(c *ec2.Client) EC2 {
	return EC2{
		c.AuthorizeSecurityGroupIngress, c.RevokeSecurityGroupIngress, c.CreateSecurityGroup, c.DeleteSecurityGroup, c.CreateTags,
		c.DescribeAvailabilityZones, c.DescribeVpcs, c.DescribeInstances, c.DescribeRouteTables, c.DescribeSecurityGroups, c.DescribeSubnets,
	}
}

// A lister is one method, under the name that each of the SDK's paginators asks for.
type lister[In, Out any] ec2Call[In, Out]

func (l lister[In, Out]) DescribeInstances(ctx context.Context, in *In, options ...func(*ec2.Options)) (*Out, error) {
	return l(ctx, in, options...)
}

func (l lister[In, Out]) DescribeRouteTables(ctx context.Context, in *In, options ...func(*ec2.Options)) (*Out, error) {
	return l(ctx, in, options...)
}

func (l lister[In, Out]) DescribeSecurityGroups(ctx context.Context, in *In, options ...func(*ec2.Options)) (*Out, error) {
	return l(ctx, in, options...)
}

func (l lister[In, Out]) DescribeSubnets(ctx context.Context, in *In, options ...func(*ec2.Options)) (*Out, error) {
	return l(ctx, in, options...)
}

// WAF is the same for the web application firewall.
type WAF struct {
	GetWebACLForResource call[wafv2.GetWebACLForResourceInput, wafv2.GetWebACLForResourceOutput, wafv2.Options]
	AssociateWebACL      call[wafv2.AssociateWebACLInput, wafv2.AssociateWebACLOutput, wafv2.Options]
	DisassociateWebACL   call[wafv2.DisassociateWebACLInput, wafv2.DisassociateWebACLOutput, wafv2.Options]
}

func methodsOfWAF(c *wafv2.Client) WAF {
	return WAF{c.GetWebACLForResource, c.AssociateWebACL, c.DisassociateWebACL}
}
