package aws_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbsim/lbsim/fakecloud"
)

func TestVPCFromNothingAndBack(t *testing.T) {
	inWorld(t, func(w *world) {
		other := w.elsewhere()
		inVPC := filters("vpc-id", other.vpc)
		gateway := must(w.ec2.CreateInternetGateway(w.ctx, &ec2.CreateInternetGatewayInput{})).InternetGateway.InternetGatewayId
		must(w.ec2.AttachInternetGateway(w.ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: &other.vpc}))
		table := must(w.ec2.CreateRouteTable(w.ctx, &ec2.CreateRouteTableInput{VpcId: &other.vpc})).RouteTable.RouteTableId
		must(w.ec2.CreateRoute(w.ctx, &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway}))
		association := must(w.ec2.AssociateRouteTable(w.ctx,
			&ec2.AssociateRouteTableInput{RouteTableId: table, SubnetId: &other.subnet})).AssociationId
		routes := must(w.ec2.DescribeRouteTables(w.ctx, &ec2.DescribeRouteTablesInput{Filters: filters("association.subnet-id", other.subnet)})).
			RouteTables[0].Routes
		w.equal("routes", []string{*routes[0].GatewayId, *routes[1].GatewayId}, []string{"local", *gateway})

		must(w.ec2.ModifyVpcAttribute(w.ctx, &ec2.ModifyVpcAttributeInput{
			VpcId: &other.vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)},
		}))
		attribute := must(w.ec2.DescribeVpcAttribute(w.ctx, &ec2.DescribeVpcAttributeInput{VpcId: &other.vpc, Attribute: "enableDnsHostnames"}))
		w.equal("DNS hostnames", *attribute.EnableDnsHostnames.Value, true)
		subnet := must(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{Filters: inVPC})).Subnets[0]
		w.equal("subnet", []any{*subnet.AvailableIpAddressCount, *subnet.AvailabilityZone}, []any{int32(250), "us-east-1d"})
		zone := must(w.ec2.DescribeAvailabilityZones(w.ctx, &ec2.DescribeAvailabilityZonesInput{ZoneIds: []string{*subnet.AvailabilityZoneId}})).
			AvailabilityZones[0]
		w.equal("zone", *zone.ZoneName+" "+*zone.ZoneType, "us-east-1d availability-zone")

		must(w.ec2.TerminateInstances(w.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{other.instance}}))
		must(w.ec2.DisassociateRouteTable(w.ctx, &ec2.DisassociateRouteTableInput{AssociationId: association}))
		must(w.ec2.DeleteRoute(w.ctx, &ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0")}))
		must(w.ec2.DeleteRouteTable(w.ctx, &ec2.DeleteRouteTableInput{RouteTableId: table}))
		must(w.ec2.DeleteSubnet(w.ctx, &ec2.DeleteSubnetInput{SubnetId: &other.subnet}))
		must(w.ec2.DetachInternetGateway(w.ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: gateway, VpcId: &other.vpc}))
		must(w.ec2.DeleteInternetGateway(w.ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway}))
		must(w.ec2.DeleteVpc(w.ctx, &ec2.DeleteVpcInput{VpcId: &other.vpc}))
		w.equal("what is left", w.cloud.Created(), []fakecloud.Resource(nil))
	})
}

func TestSecurityGroupRulesRoundTrip(t *testing.T) {
	inWorld(t, func(w *world) {
		front := w.securityGroup("front")
		described := tcpFrom("10.0.1.9/24", 80)
		described.IpRanges[0].Description = new("a & b")
		w.check(w.authorize(w.group, described, tcpFrom("10.0.2.0/24", 80), allFrom(front)))
		rules := func() (all []string) {
			group := must(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{Filters: filters("ip-permission.group-id", front)})).
				SecurityGroups[0]
			for _, p := range group.IpPermissions {
				for _, r := range p.IpRanges {
					all = append(all, fmt.Sprint(*r.CidrIp, " port ", *p.FromPort, " described ", r.Description != nil && *r.Description == "a & b"))
				}
				for _, g := range p.UserIdGroupPairs {
					all = append(all, fmt.Sprint(*g.GroupId, " has ports ", p.FromPort != nil))
				}
			}
			return slices.Sorted(slices.Values(all))
		}
		w.equal("rules", rules(), []string{"10.0.1.0/24 port 80 described true",
			"10.0.2.0/24 port 80 described false", front + " has ports false"})
		w.equal("created", len(w.cloud.Created()), 4)

		w.refused(w.authorize(w.group, tcpFrom("10.0.3.0/24", 80), described), "InvalidPermission.Duplicate")
		w.equal("rules after a refusal", len(rules()), 3)
		must(w.ec2.RevokeSecurityGroupIngress(w.ctx, &ec2.RevokeSecurityGroupIngressInput{
			GroupId: &w.group, IpPermissions: []ec2types.IpPermission{tcpFrom("10.0.1.0/24", 80)},
		}))
		w.equal("rules after revoking", len(rules()), 2)

		egress := must(w.ec2.DescribeSecurityGroupRules(w.ctx, &ec2.DescribeSecurityGroupRulesInput{Filters: filters("group-id", front)})).
			SecurityGroupRules[0]
		must(w.ec2.RevokeSecurityGroupEgress(w.ctx, &ec2.RevokeSecurityGroupEgressInput{
			GroupId: &front, SecurityGroupRuleIds: []string{*egress.SecurityGroupRuleId},
		}))
		group := must(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{front}})).SecurityGroups[0]
		w.equal("outbound rules", len(group.IpPermissionsEgress), 0)
	})
}

func (w *world) denyPort(acl *string, number int32) error {
	return errorOf(w.ec2.CreateNetworkAclEntry(w.ctx, &ec2.CreateNetworkAclEntryInput{
		NetworkAclId: acl, RuleNumber: &number, Egress: new(false), Protocol: new("6"), RuleAction: "deny",
		CidrBlock: new("0.0.0.0/0"), PortRange: &ec2types.PortRange{From: new(int32(80)), To: new(int32(80))},
	}))
}

func (w *world) defaultACL() ec2types.NetworkAcl {
	return must(w.ec2.DescribeNetworkAcls(w.ctx, &ec2.DescribeNetworkAclsInput{Filters: filters("default", "true")})).NetworkAcls[0]
}

func TestNetworkACL(t *testing.T) {
	inWorld(t, func(w *world) {
		acl := must(w.ec2.CreateNetworkAcl(w.ctx, &ec2.CreateNetworkAclInput{VpcId: &w.vpc})).NetworkAcl.NetworkAclId
		for _, number := range []int32{30, 10, 20} {
			w.check(w.denyPort(acl, number))
		}
		must(w.ec2.DeleteNetworkAclEntry(w.ctx, &ec2.DeleteNetworkAclEntryInput{
			NetworkAclId: acl, RuleNumber: new(int32(20)), Egress: new(false),
		}))
		must(w.ec2.ReplaceNetworkAclAssociation(w.ctx, &ec2.ReplaceNetworkAclAssociationInput{
			NetworkAclId: acl, AssociationId: w.defaultACL().Associations[0].NetworkAclAssociationId,
		}))
		w.network.Advance(0)
		f := w.network.Plan().Firewalls[0]
		w.equal("firewall", []any{f.Stateless, len(f.Inbound), f.Inbound[0].Name}, []any{true, 2, "#10 (deny tcp 80 from 0.0.0.0/0)"})
		w.refused(errorOf(w.ec2.DeleteNetworkAcl(w.ctx, &ec2.DeleteNetworkAclInput{NetworkAclId: acl})), "DependencyViolation")
	})
}

func TestInstancesByFilterAndPage(t *testing.T) {
	inWorld(t, func(w *world) {
		ids := func(f []ec2types.Filter) (found []string, pages int) {
			for p := ec2.NewDescribeInstancesPaginator(w.ec2,
				&ec2.DescribeInstancesInput{Filters: f, MaxResults: new(int32(5))}); p.HasMorePages(); pages++ {
				for _, r := range must(p.NextPage(w.ctx)).Reservations {
					found = append(found, *r.Instances[0].InstanceId)
				}
			}
			return found, pages
		}
		must(w.runInstances(w.subnets[0], 9))
		all, pages := ids(nil)
		w.equal("instances and pages", []int{len(slices.Compact(all)), pages}, []int{12, 3})

		must(w.ec2.CreateTags(w.ctx, &ec2.CreateTagsInput{
			Resources: w.instances[:2], Tags: []ec2types.Tag{{Key: new("kubernetes.io/cluster/a"), Value: new("owned")}},
		}))
		must(w.ec2.DeleteTags(w.ctx, &ec2.DeleteTagsInput{
			Resources: w.instances[:1], Tags: []ec2types.Tag{{Key: new("kubernetes.io/cluster/a")}},
		}))
		for _, f := range [][]ec2types.Filter{
			filters("tag-key", "kubernetes.io/*"), filters("tag:Name", "n?de-2", "nothing"),
			filters("private-dns-name", "ip-10-0-2-11.ec2.internal"),
			append(filters("instance-state-name", "running"), filters("subnet-id", w.subnets[1])...),
		} {
			found, _ := ids(f)
			w.equal(*f[0].Name, found, w.instances[1:2])
		}
		eni := must(w.ec2.DescribeNetworkInterfaces(w.ctx,
			&ec2.DescribeNetworkInterfacesInput{Filters: filters("addresses.private-ip-address", "10.240.3.9")})).NetworkInterfaces[0]
		w.equal("a pod's interface", []string{*eni.Attachment.InstanceId, *eni.Groups[0].GroupId, *eni.Ipv4Prefixes[0].Ipv4Prefix},
			[]string{w.instances[2], w.group, "10.240.3.0/24"})
	})
}

func TestEC2Refusals(t *testing.T) {
	const badValue, dependency = "InvalidParameterValue", "DependencyViolation"
	subnet := func(cidr string, zone int) func(*world) error {
		return func(w *world) error { return errorOf(w.createSubnet(w.vpc, cidr, zone)) }
	}
	rule := func(p ...ec2types.IpPermission) func(*world) error {
		return func(w *world) error { return w.authorize(w.group, p...) }
	}
	deleteGroup := func(w *world, id string) error {
		return errorOf(w.ec2.DeleteSecurityGroup(w.ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id}))
	}
	instances := func(in ec2.DescribeInstancesInput) func(*world) error {
		return func(w *world) error { return errorOf(w.ec2.DescribeInstances(w.ctx, &in)) }
	}
	testRefusals(t, []refusal{
		{"subnet outside the VPC", "InvalidSubnet.Range", subnet("10.1.0.0/24", 0)},
		{"overlapping subnet", "InvalidSubnet.Conflict", subnet("10.0.0.0/20", 0)},
		{"unknown zone", badValue, subnet("10.0.9.0/24", 20)},
		{"subnet in use", dependency, func(w *world) error {
			return errorOf(w.ec2.DeleteSubnet(w.ctx, &ec2.DeleteSubnetInput{SubnetId: &w.subnets[0]}))
		}},
		{"VPC in use", dependency, func(w *world) error { return errorOf(w.ec2.DeleteVpc(w.ctx, &ec2.DeleteVpcInput{VpcId: &w.vpc})) }},
		{"attached group", dependency, func(w *world) error { return deleteGroup(w, w.group) }},
		{"referenced group", dependency, func(w *world) error {
			front := w.securityGroup("front")
			w.check(w.authorize(w.group, allFrom(front)))
			return deleteGroup(w, front)
		}},
		{"unknown group", "InvalidGroup.NotFound", func(w *world) error { return deleteGroup(w, "sg-0") }},
		{"group name for an ID", "InvalidGroupId.Malformed", func(w *world) error { return deleteGroup(w, "nodes") }},
		{"group name taken", "InvalidGroup.Duplicate", func(w *world) error { return errorOf(w.createSecurityGroup(w.vpc, "nodes")) }},
		{"reference to nothing", "InvalidGroup.NotFound", rule(allFrom("sg-0"))},
		{"IPv6 as an IPv4 range", badValue, rule(tcpFrom("::/0", 80))},
		{"port 70000", badValue, rule(tcpFrom("0.0.0.0/0", 70000))},
		{"one rule twice", badValue, rule(tcpFrom("0.0.0.0/0", 80), tcpFrom("0.0.0.0/0", 80))},
		{"61st rule", "RulesPerSecurityGroupLimitExceeded", func(w *world) error {
			for port := range int32(60) {
				w.check(rule(tcpFrom("0.0.0.0/0", port))(w))
			}
			return rule(tcpFrom("0.0.0.0/0", 80))(w)
		}},
		{"revoking what is not there", "InvalidPermission.NotFound", func(w *world) error {
			return errorOf(w.ec2.RevokeSecurityGroupIngress(w.ctx,
				&ec2.RevokeSecurityGroupIngressInput{GroupId: &w.group, IpPermissions: []ec2types.IpPermission{allFrom(w.group)}}))
		}},
		{"sixth group on an instance", "SecurityGroupsPerInterfaceLimitExceeded", func(w *world) error {
			var groups []string
			for i := range 6 {
				groups = append(groups, w.securityGroup("g"+strconv.Itoa(i)))
			}
			return errorOf(w.ec2.ModifyInstanceAttribute(w.ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: &w.instances[0], Groups: groups}))
		}},
		{"ACL number taken", "NetworkAclEntryAlreadyExists", func(w *world) error { return w.denyPort(w.defaultACL().NetworkAclId, 100) }},
		{"21st ACL entry", "NetworkAclEntryLimitExceeded", func(w *world) error {
			acl := w.defaultACL().NetworkAclId
			for number := range int32(19) {
				w.check(w.denyPort(acl, number+1))
			}
			return w.denyPort(acl, 50)
		}},
		{"sixth address", "AddressLimitExceeded", func(w *world) error {
			for range 5 {
				must(w.ec2.AllocateAddress(w.ctx, &ec2.AllocateAddressInput{}))
			}
			return errorOf(w.ec2.AllocateAddress(w.ctx, &ec2.AllocateAddressInput{}))
		}},
		{"reserved tag", badValue, func(w *world) error {
			return errorOf(w.ec2.CreateTags(w.ctx, &ec2.CreateTagsInput{Resources: w.subnets, Tags: []ec2types.Tag{{Key: new("aws:x")}}}))
		}},
		{"unknown instance", "InvalidInstanceID.NotFound", instances(ec2.DescribeInstancesInput{InstanceIds: []string{"i-0"}})},
		{"IDs with a page size", "InvalidParameterCombination",
			instances(ec2.DescribeInstancesInput{InstanceIds: []string{"i-0"}, MaxResults: new(int32(5))})},
		{"unknown filter", badValue, instances(ec2.DescribeInstancesInput{Filters: filters("colour", "red")})},
		{"201 filter values", "FilterLimitExceeded", instances(ec2.DescribeInstancesInput{Filters: filters("vpc-id", make([]string, 201)...)})},
		{"made-up token", "InvalidPaginationToken", instances(ec2.DescribeInstancesInput{NextToken: new("2")})},
		{"dry run", "DryRunOperation", instances(ec2.DescribeInstancesInput{DryRun: new(true)})},
		{"unserved action", "InvalidAction", func(w *world) error { return errorOf(w.ec2.DescribeVolumes(w.ctx, &ec2.DescribeVolumesInput{})) }},
	})
}
