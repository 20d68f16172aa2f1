package aws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func fromRange(port int32, cidr, description string) []ec2types.IpPermission {
	return []ec2types.IpPermission{
		{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, IpRanges: []ec2types.IpRange{{CidrIp: &cidr, Description: &description}}},
	}
}

func (w *world) newRule(port int32) *string {
	in := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &w.group, IpPermissions: fromRange(port, "10.0.0.0/8", "old")}
	return must(w.ec2.AuthorizeSecurityGroupIngress(w.ctx, in)).SecurityGroupRules[0].SecurityGroupRuleId
}

func (w *world) readRule(id *string) []any {
	r := must(w.ec2.DescribeSecurityGroupRules(w.ctx, &ec2.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: []string{*id}})).
		SecurityGroupRules[0]
	return []any{int(*r.FromPort), *r.Description}
}

func movedTo(id *string, port int32) ec2types.SecurityGroupRuleUpdate {
	return ec2types.SecurityGroupRuleUpdate{SecurityGroupRuleId: id, SecurityGroupRule: &ec2types.SecurityGroupRuleRequest{
		IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, CidrIpv4: new("10.0.0.0/8"), Description: new("new"),
	}}
}

func TestRulesChangeInPlaceOrNotAtAll(t *testing.T) {
	inWorld(t, func(w *world) {
		modify := func(updates ...ec2types.SecurityGroupRuleUpdate) error {
			return errorOf(w.ec2.ModifySecurityGroupRules(w.ctx,
				&ec2.ModifySecurityGroupRulesInput{GroupId: &w.group, SecurityGroupRules: updates}))
		}
		a, b := w.newRule(80), w.newRule(81)
		w.refused(modify(movedTo(a, 81)), "InvalidParameterValue")
		w.refused(modify(movedTo(a, 82), movedTo(new("sgr-0"), 83)), "InvalidSecurityGroupRuleId.NotFound")
		toGroup := movedTo(a, 80)
		toGroup.SecurityGroupRule.ReferencedGroupId = &w.group
		w.refused(modify(toGroup), "InvalidParameterValue")
		toGroup.SecurityGroupRule.CidrIpv4 = nil
		w.refused(modify(toGroup), "InvalidParameterValue")
		w.equal("after the refusals", w.readRule(a), []any{80, "old"})

		w.check(modify(movedTo(a, 81), movedTo(b, 80)))
		w.equal("swapped", [][]any{w.readRule(a), w.readRule(b)}, [][]any{{81, "new"}, {80, "new"}})
		revoked := must(w.ec2.RevokeSecurityGroupIngress(w.ctx,
			&ec2.RevokeSecurityGroupIngressInput{GroupId: &w.group, IpPermissions: fromRange(81, "10.0.0.0/8", "")}))
		w.equal("revoked", revoked.RevokedSecurityGroupRules[0].SecurityGroupRuleId, a)
	})
}

func TestDescriptionsChangeByPermissionOrIdentifier(t *testing.T) {
	inWorld(t, func(w *world) {
		a, b := w.newRule(80), w.newRule(81)
		must(w.ec2.UpdateSecurityGroupRuleDescriptionsIngress(w.ctx, &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{
			GroupId: &w.group, IpPermissions: fromRange(80, "10.0.0.0/8", "first"),
			SecurityGroupRuleDescriptions: []ec2types.SecurityGroupRuleDescription{{SecurityGroupRuleId: b, Description: new("second")}},
		}))
		w.equal("rules", [][]any{w.readRule(a), w.readRule(b)}, [][]any{{80, "first"}, {81, "second"}})
		w.refused(errorOf(w.ec2.UpdateSecurityGroupRuleDescriptionsEgress(w.ctx, &ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{
			GroupId: &w.group, IpPermissions: fromRange(80, "10.0.0.0/8", "outbound"),
		})), "InvalidPermission.NotFound")
	})
}

func TestInterfacesGoOnlyWithTheirOwners(t *testing.T) {
	inWorld(t, func(w *world) {
		i := must(w.ec2.DescribeNetworkInterfaces(w.ctx, &ec2.DescribeNetworkInterfacesInput{Filters: filters("owner-id", "000000000000")})).
			NetworkInterfaces[0]
		w.refused(errorOf(w.ec2.DetachNetworkInterface(w.ctx,
			&ec2.DetachNetworkInterfaceInput{AttachmentId: i.Attachment.AttachmentId, Force: new(true)})), "OperationNotPermitted")
		w.refused(errorOf(w.ec2.DeleteNetworkInterface(w.ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: i.NetworkInterfaceId})),
			"InvalidNetworkInterface.InUse")
		w.refused(errorOf(w.ec2.DisassociateAddress(w.ctx, &ec2.DisassociateAddressInput{AssociationId: new("eipassoc-0")})),
			"InvalidAssociationID.NotFound")
	})
}
