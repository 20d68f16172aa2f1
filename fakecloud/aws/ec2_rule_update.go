package aws

import "slices"

// A ruleUpdate is a rule as ModifySecurityGroupRules writes it.
type ruleUpdate struct {
	SecurityGroupRuleId string
	SecurityGroupRule   struct {
		IpProtocol, CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId, Description string
		FromPort, ToPort                                                             *int
	}
}

// applied returns the rule as the update leaves it. The kind of the other end
// cannot change, as the API reference says under SecurityGroupRuleRequest.
func (u ruleUpdate) applied(old *rule) (*rule, error) {
	to := u.SecurityGroupRule
	if min(len(to.CidrIpv4), 1)+min(len(to.CidrIpv6), 1)+min(len(to.PrefixListId), 1)+min(len(to.ReferencedGroupId), 1) != 1 {
		return nil, badValue("You must specify exactly one of CidrIpv4, CidrIpv6, PrefixListId and ReferencedGroupId for the rule %s", old.id)
	}
	rules, err := ipPermission{IpProtocol: to.IpProtocol, FromPort: to.FromPort, ToPort: to.ToPort, IpRanges: []permittedParty{
		{GroupId: to.ReferencedGroupId, CidrIp: to.CidrIpv4, CidrIpv6: to.CidrIpv6, PrefixListId: to.PrefixListId, Description: to.Description},
	}}.rules(old.direction)
	if err != nil {
		return nil, err
	}
	r := &rules[0]
	if r.cidr.Addr().BitLen() != old.cidr.Addr().BitLen() || (r.peer == "") != (old.peer == "") {
		return nil, badValue("Invalid rule type for security group rule '%s'. The type of its source or destination cannot be changed.", old.id)
	}
	r.resource, r.group = old.resource, old.group
	return r, nil
}

// modifyRules makes all of the changes or none.
func (c *Cloud) modifyRules(in *struct {
	GroupId           string
	SecurityGroupRule []ruleUpdate
}) (ec2Done, error) {
	g, err := c.findGroup(in.GroupId)
	if err != nil {
		return done(err)
	}
	if len(in.SecurityGroupRule) == 0 {
		return done(missing("securityGroupRule"))
	}
	own := tableOf(g.rules)
	for _, u := range in.SecurityGroupRule {
		r, err := findRule(own, u.SecurityGroupRuleId)
		if err == nil {
			r, err = u.applied(r)
		}
		if err != nil {
			return done(err)
		}
		own.put(r)
	}
	then := slices.Clone(own.all())
	for _, d := range []direction{inbound, outbound} {
		facing := mapSlice((&group{rules: then}).facing(d), func(r *rule) rule { return *r })
		if err := c.checkRules(&group{vpc: g.vpc}, d, facing); err != nil {
			return done(err)
		}
	}
	g.rules = then
	return done(nil)
}

// updateRuleDescriptions changes descriptions, of rules that are named by their permissions or by their identifiers.
func (c *Cloud) updateRuleDescriptions(d direction) func(*descriptionsRequest) (ec2Done, error) {
	return func(in *descriptionsRequest) (ec2Done, error) {
		request := &rulesRequest{GroupId: in.GroupId, IpPermissions: in.IpPermissions}
		var texts []string
		for _, named := range in.SecurityGroupRuleDescription {
			if err := checkText("rule description", named.Description); err != nil {
				return done(err)
			}
			request.SecurityGroupRuleId, texts = append(request.SecurityGroupRuleId, named.SecurityGroupRuleId), append(texts, named.Description)
		}
		g, given, err := c.readRules(request, d)
		if err != nil {
			return done(err)
		}
		found, err := g.findRules(d, request.SecurityGroupRuleId, given)
		texts = slices.Concat(texts, mapSlice(given, func(r rule) string { return r.description }))
		for i, r := range found {
			r.description = texts[i]
		}
		return done(err)
	}
}

type descriptionsRequest struct {
	GroupId                      string
	IpPermissions                []ipPermission
	SecurityGroupRuleDescription []struct{ SecurityGroupRuleId, Description string }
}
