package containers_test

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func where(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func tcp(from, to int32, cidr, description string) []types.IpPermission {
	return []types.IpPermission{
		{IpProtocol: new("tcp"), FromPort: &from, ToPort: &to, IpRanges: []types.IpRange{{CidrIp: &cidr, Description: &description}}},
	}
}

// layOut makes what a balancer needs: a VPC with a gateway, two subnets, a security group and an instance.
func (c *conversation) layOut() {
	api := ec2.NewFromConfig(c.account)
	c.vpc = c.name("vpc", call(c, "", api.CreateVpc, &ec2.CreateVpcInput{
		CidrBlock: new("172.20.0.0/16"), TagSpecifications: []types.TagSpecification{
			{ResourceType: "vpc", Tags: []types.Tag{{Key: new("Name"), Value: new("contract")}}},
		},
	}).Vpc.VpcId)
	for _, s := range []struct{ zone, cidr string }{{"a", "172.20.1.0/24"}, {"b", "172.20.2.0/24"}} {
		subnet := call(c, s.zone, api.CreateSubnet,
			&ec2.CreateSubnetInput{VpcId: c.vpc, CidrBlock: &s.cidr, AvailabilityZone: new("us-east-1" + s.zone)}).Subnet
		c.name("zone-id-"+s.zone, subnet.AvailabilityZoneId) // each account has its own mapping
		c.subnets = append(c.subnets, *c.name("subnet-"+s.zone, subnet.SubnetId))
	}
	gateway := c.name("gateway", call(c, "", api.CreateInternetGateway, &ec2.CreateInternetGatewayInput{}).InternetGateway.InternetGatewayId)
	call(c, "", api.AttachInternetGateway, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: c.vpc})
	c.group = c.name("group", call(c, "", api.CreateSecurityGroup,
		&ec2.CreateSecurityGroupInput{VpcId: c.vpc, GroupName: new("web"), Description: new("web")}).GroupId)

	// lbsim's instances have no image, disks or placement to compare, so this reply is not recorded.
	c.instance = c.name("instance", must(api.RunInstances(c.t.Context(), &ec2.RunInstancesInput{
		ImageId: new("ami-12c6146b"), MinCount: aws.Int32(1), MaxCount: aws.Int32(1), SubnetId: &c.subnets[0],
	})).Instances[0].InstanceId)
}

func (c *conversation) ec2() {
	api := ec2.NewFromConfig(c.account)
	c.subnetCalls(api)
	c.routeCalls(api)
	c.groupCalls(api)
	c.aclCalls(api)

	address := call(c, "", api.AllocateAddress, &ec2.AllocateAddressInput{Domain: "vpc"})
	c.name("public-address", address.PublicIp)
	addresses := &ec2.DescribeAddressesInput{AllocationIds: []string{*c.name("allocation", address.AllocationId)}}
	call(c, "", api.DescribeAddresses, addresses)
	call(c, "", api.ReleaseAddress, &ec2.ReleaseAddressInput{AllocationId: address.AllocationId})
	refuse(c, "released", api.DescribeAddresses, addresses)

	call(c, "", api.CreateTags, &ec2.CreateTagsInput{Resources: c.subnets, Tags: []types.Tag{{Key: new("team"), Value: new("edge")}}})
	call(c, "", api.DeleteTags, &ec2.DeleteTagsInput{Resources: c.subnets[:1], Tags: []types.Tag{{Key: new("team")}}})
	call(c, "", api.DescribeTags, &ec2.DescribeTagsInput{Filters: where("key", "team")})
	call(c, "by tag", api.DescribeSubnets, &ec2.DescribeSubnetsInput{Filters: where("tag:team", "ed*")})
	refuse(c, "in use", api.DeleteVpc, &ec2.DeleteVpcInput{VpcId: c.vpc})
}

func (c *conversation) subnetCalls(api *ec2.Client) {
	call(c, "", api.DescribeVpcs, &ec2.DescribeVpcsInput{Filters: where("tag:Name", "contract")})
	call(c, "", api.ModifyVpcAttribute, &ec2.ModifyVpcAttributeInput{
		VpcId: c.vpc, EnableDnsHostnames: &types.AttributeBooleanValue{Value: new(true)},
	})
	call(c, "", api.DescribeVpcAttribute, &ec2.DescribeVpcAttributeInput{VpcId: c.vpc, Attribute: "enableDnsHostnames"})
	call(c, "", api.ModifySubnetAttribute, &ec2.ModifySubnetAttributeInput{
		SubnetId: &c.subnets[1], MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: new(true)},
	})
	call(c, "", api.DescribeSubnets, &ec2.DescribeSubnetsInput{Filters: where("vpc-id", *c.vpc)})
	refuse(c, "too large", api.CreateVpc, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/8")})
	refuse(c, "unknown", api.DescribeVpcs, &ec2.DescribeVpcsInput{VpcIds: []string{"vpc-0123456789abcdef0"}})
	refuse(c, "dry run", api.DescribeVpcs, &ec2.DescribeVpcsInput{DryRun: new(true)})
	refuse(c, "overlapping", api.CreateSubnet, &ec2.CreateSubnetInput{VpcId: c.vpc, CidrBlock: new("172.20.1.128/25")})
	refuse(c, "outside", api.CreateSubnet, &ec2.CreateSubnetInput{VpcId: c.vpc, CidrBlock: new("172.21.0.0/24")})
	refuse(c, "unknown zone", api.CreateSubnet, &ec2.CreateSubnetInput{
		VpcId: c.vpc, CidrBlock: new("172.20.9.0/24"), AvailabilityZone: new("us-east-1z"),
	})
	refuse(c, "unknown", api.DeleteSubnet, &ec2.DeleteSubnetInput{SubnetId: new("subnet-0123456789abcdef0")})
}

func (c *conversation) routeCalls(api *ec2.Client) {
	gateway := call(c, "", api.DescribeInternetGateways, &ec2.DescribeInternetGatewaysInput{Filters: where("attachment.vpc-id", *c.vpc)}).
		InternetGateways[0].InternetGatewayId
	refuse(c, "attached", api.DeleteInternetGateway, &ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway})
	refuse(c, "again", api.AttachInternetGateway, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: c.vpc})
	table := c.name("routes", call(c, "", api.CreateRouteTable, &ec2.CreateRouteTableInput{VpcId: c.vpc}).RouteTable.RouteTableId)
	route := &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway}
	call(c, "", api.CreateRoute, route)
	association := call(c, "", api.AssociateRouteTable,
		&ec2.AssociateRouteTableInput{RouteTableId: table, SubnetId: &c.subnets[0]}).AssociationId
	call(c, "", api.DescribeRouteTables, &ec2.DescribeRouteTablesInput{Filters: where("vpc-id", *c.vpc)})
	refuse(c, "in use", api.DeleteRouteTable, &ec2.DeleteRouteTableInput{RouteTableId: table})
	refuse(c, "unknown", api.DeleteRoute, &ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: new("192.0.2.0/24")})
	call(c, "", api.DisassociateRouteTable, &ec2.DisassociateRouteTableInput{AssociationId: association})
	call(c, "", api.DeleteRouteTable, &ec2.DeleteRouteTableInput{RouteTableId: table})
}

func (c *conversation) groupCalls(api *ec2.Client) {
	create := &ec2.CreateSecurityGroupInput{VpcId: c.vpc, GroupName: new("nodes"), Description: new("nodes")}
	nodes := c.name("nodes", call(c, "nodes", api.CreateSecurityGroup, create).GroupId)
	refuse(c, "again", api.CreateSecurityGroup, create)
	open := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: nodes, IpPermissions: tcp(30000, 32767, "172.20.0.0/16", "node ports")}
	rule := c.name("rule", call(c, "", api.AuthorizeSecurityGroupIngress, open).SecurityGroupRules[0].SecurityGroupRuleId)
	refuse(c, "again", api.AuthorizeSecurityGroupIngress, open)
	refuse(c, "bad range", api.AuthorizeSecurityGroupIngress,
		&ec2.AuthorizeSecurityGroupIngressInput{GroupId: nodes, IpPermissions: tcp(80, 80, "172.20.0.0/33", "")})
	call(c, "from a group", api.AuthorizeSecurityGroupIngress, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: nodes,
		IpPermissions: []types.IpPermission{
			{IpProtocol: new("udp"), FromPort: aws.Int32(53), ToPort: aws.Int32(53), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: c.group}}},
		},
	})
	call(c, "", api.DescribeSecurityGroupRules, &ec2.DescribeSecurityGroupRulesInput{Filters: where("group-id", *nodes)})
	call(c, "", api.UpdateSecurityGroupRuleDescriptionsIngress, &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{
		GroupId: nodes, IpPermissions: tcp(30000, 32767, "172.20.0.0/16", "all node ports"),
	})
	describe := &ec2.DescribeSecurityGroupsInput{GroupIds: []string{*nodes}}
	call(c, "", api.DescribeSecurityGroups, describe)
	call(c, "", api.ModifySecurityGroupRules, &ec2.ModifySecurityGroupRulesInput{
		GroupId: nodes,
		SecurityGroupRules: []types.SecurityGroupRuleUpdate{{
			SecurityGroupRuleId: rule,
			SecurityGroupRule: &types.SecurityGroupRuleRequest{
				IpProtocol: new("tcp"), FromPort: aws.Int32(80), ToPort: aws.Int32(81), CidrIpv4: new("192.0.2.0/24"), Description: new("web"),
			},
		}},
	})
	call(c, "modified", api.DescribeSecurityGroupRules, &ec2.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: []string{*rule}})
	shut := &ec2.RevokeSecurityGroupIngressInput{GroupId: nodes, IpPermissions: tcp(80, 81, "192.0.2.0/24", "web")}
	call(c, "", api.RevokeSecurityGroupIngress, shut)
	refuse(c, "again", api.RevokeSecurityGroupIngress, shut)
	call(c, "", api.RevokeSecurityGroupEgress, &ec2.RevokeSecurityGroupEgressInput{GroupId: nodes, IpPermissions: []types.IpPermission{
		{IpProtocol: new("-1"), IpRanges: []types.IpRange{{CidrIp: new("0.0.0.0/0")}}},
	}})
	call(c, "by rule", api.DescribeSecurityGroups, &ec2.DescribeSecurityGroupsInput{Filters: where("ip-permission.group-id", *c.group)})
	call(c, "", api.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: nodes})
	refuse(c, "deleted", api.DescribeSecurityGroups, describe)
}

func (c *conversation) aclCalls(api *ec2.Client) {
	acl := c.name("acl", call(c, "", api.CreateNetworkAcl, &ec2.CreateNetworkAclInput{VpcId: c.vpc}).NetworkAcl.NetworkAclId)
	entry := &ec2.CreateNetworkAclEntryInput{
		NetworkAclId: acl, RuleNumber: aws.Int32(90), Egress: new(false), RuleAction: "deny", Protocol: new("6"),
		CidrBlock: new("192.0.2.0/24"), PortRange: &types.PortRange{From: aws.Int32(80), To: aws.Int32(443)},
	}
	call(c, "", api.CreateNetworkAclEntry, entry)
	refuse(c, "again", api.CreateNetworkAclEntry, entry)
	call(c, "", api.DescribeNetworkAcls, &ec2.DescribeNetworkAclsInput{NetworkAclIds: []string{*acl}})
	call(c, "default", api.DescribeNetworkAcls, &ec2.DescribeNetworkAclsInput{Filters: where("association.subnet-id", c.subnets[0])})
	call(c, "", api.DeleteNetworkAcl, &ec2.DeleteNetworkAclInput{NetworkAclId: acl})
}
