package aws

import (
	"cmp"
	"slices"
)

// A rule is one permission of a security group.
type rule struct {
	resource
	permission
	group       *group
	description string
}

func (g *group) facing(d direction) []*rule {
	return slices.DeleteFunc(slices.Clone(g.rules), func(r *rule) bool { return r.direction != d })
}

func (g *group) rule(p permission) *rule {
	if i := slices.IndexFunc(g.rules, func(r *rule) bool { return r.permission == p }); i >= 0 {
		return g.rules[i]
	}
	return nil
}

// drop removes the rules that match, and counts them.
func (g *group) drop(match func(*rule) bool) int {
	before := len(g.rules)
	g.rules = slices.DeleteFunc(g.rules, match)
	return before - len(g.rules)
}

func (c *Cloud) addRule(g *group, p permission, description string, t tags) *rule {
	r := &rule{c.newResource(c.newID("sgr", g.id, p.String()), t.with(nil)), p, g, description}
	at, _ := slices.BinarySearchFunc(g.rules, r, func(a, b *rule) int { return cmp.Compare(a.id, b.id) })
	g.rules = slices.Insert(g.rules, at, r)
	return r
}

func (c *Cloud) allRules() *table[*rule] {
	var all table[*rule]
	for _, g := range c.groups.all() {
		for _, r := range g.rules {
			all.put(r)
		}
	}
	return &all
}

func findRule(all *table[*rule], id string) (*rule, error) {
	return find(all, kind{"sgr", "security group rule", "InvalidSecurityGroupRuleId.NotFound"}, id)
}

type rulesRequest struct {
	GroupId       string
	IpPermissions []ipPermission
	// These four are the short way to write one rule.
	IpProtocol, CidrIp string
	FromPort, ToPort   *int

	TagSpecification    []tagSpecification // only to authorize
	SecurityGroupRuleId []string           // only to revoke
}

func (c *Cloud) readRules(in *rulesRequest, d direction) (*group, []rule, error) {
	g, err := c.findGroup(in.GroupId)
	if err != nil {
		return nil, nil, err
	}
	if in.IpProtocol != "" {
		in.IpPermissions = append(in.IpPermissions, ipPermission{
			IpProtocol: in.IpProtocol, FromPort: in.FromPort, ToPort: in.ToPort, IpRanges: []permittedParty{{CidrIp: in.CidrIp}},
		})
	}
	if len(in.IpPermissions)+len(in.SecurityGroupRuleId) == 0 {
		return nil, nil, missing("ipPermissions")
	}
	var rules []rule
	for _, p := range in.IpPermissions {
		more, err := p.rules(d)
		if err != nil {
			return nil, nil, err
		}
		rules = append(rules, more...)
	}
	return g, rules, nil
}

type rulesReply struct {
	Return bool              `xml:"return,omitempty"`
	Rules  []ruleDescription `xml:"securityGroupRuleSet>item"`
	Next   string            `xml:"nextToken,omitempty"`
}

func (c *Cloud) authorize(d direction) func(*rulesRequest) (rulesReply, error) {
	return func(in *rulesRequest) (rulesReply, error) {
		g, rules, err := c.readRules(in, d)
		if err != nil {
			return rulesReply{}, err
		}
		t, err := tagsFor("security-group-rule", in.TagSpecification)
		if err := firstError(err, c.checkRules(g, d, rules)); err != nil {
			return rulesReply{}, err
		}
		return rulesReply{Return: true, Rules: mapSlice(rules, func(r rule) ruleDescription {
			return c.addRule(g, r.permission, r.description, t).describe()
		})}, nil
	}
}

// checkRules says whether all of the rules can be added. The quota holds for
// each direction and address family, and a reference to a group counts in both families.
func (c *Cloud) checkRules(g *group, d direction, rules []rule) error {
	then := map[permission]bool{}
	for _, r := range g.facing(d) {
		then[r.permission] = true
	}
	for _, r := range rules {
		if r.peer != "" {
			peer, err := c.findGroup(r.peer)
			if err != nil {
				return err
			}
			if peer.vpc != g.vpc {
				return refuse("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
			}
		}
		if g.rule(r.permission) != nil {
			return refuse("InvalidPermission.Duplicate", "the specified rule \"peer: %s, %s, ALLOW\" already exists",
				r.other(), traffic(r.protocol, r.from, r.to))
		}
		if then[r.permission] {
			return badValue("The same permission must not appear multiple times")
		}
		then[r.permission] = true
	}
	var v4, v6 int
	for p := range then {
		if !p.cidr.Addr().Is6() {
			v4 += c.ruleWeight(p)
		}
		if p.cidr.Addr().Is6() || p.peer != "" {
			v6++
		}
	}
	return c.checkQuota(quotaGroupRules, max(v4, v6), "RulesPerSecurityGroupLimitExceeded", "rules per security group")
}

// findRules returns the group's rules with the identifiers, and then those with the permissions, in the order given.
func (g *group) findRules(d direction, ids []string, like []rule) ([]*rule, error) {
	var found []*rule
	own := tableOf(g.facing(d))
	for _, id := range ids {
		r, err := findRule(own, id)
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	for _, wanted := range like {
		r := g.rule(wanted.permission)
		if r == nil {
			return nil, refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
		}
		found = append(found, r)
	}
	return found, nil
}

type revokedRule struct {
	ruleSummary
	Peer string `xml:"referencedGroupId,omitempty"`
}

type revokedReply struct {
	ec2Done
	Rules []revokedRule `xml:"revokedSecurityGroupRuleSet>item"`
}

func (c *Cloud) revoke(d direction) func(*rulesRequest) (revokedReply, error) {
	return func(in *rulesRequest) (revokedReply, error) {
		g, rules, err := c.readRules(in, d)
		if err != nil {
			return revokedReply{}, err
		}
		doomed, err := g.findRules(d, in.SecurityGroupRuleId, rules)
		g.drop(func(r *rule) bool { return slices.Contains(doomed, r) })
		return revokedReply{
			ec2Done{true}, mapSlice(doomed, func(r *rule) revokedRule { return revokedRule{r.describe().ruleSummary, r.peer} }),
		}, err
	}
}

type referencedGroup struct {
	ID    string `xml:"groupId"`
	Owner string `xml:"userId"`
}

type ruleSummary struct {
	ID          string `xml:"securityGroupRuleId"`
	Group       string `xml:"groupId"`
	Egress      bool   `xml:"isEgress"`
	Protocol    string `xml:"ipProtocol"`
	From        int    `xml:"fromPort"`
	To          int    `xml:"toPort"`
	CIDR        string `xml:"cidrIpv4,omitempty"`
	CIDR6       string `xml:"cidrIpv6,omitempty"`
	PrefixList  string `xml:"prefixListId,omitempty"`
	Description string `xml:"description,omitempty"`
}

type ruleDescription struct {
	ruleSummary
	ARN   string           `xml:"securityGroupRuleArn"`
	Owner string           `xml:"groupOwnerId"`
	Peer  *referencedGroup `xml:"referencedGroupInfo"`
	Tags  []ec2Tag         `xml:"tagSet>item"`
}

func (r *rule) describe() ruleDescription {
	d := ruleDescription{
		ARN:   arn(r.group.vpc.region, "ec2", "security-group-rule/"+r.id),
		Owner: accountID,
		Tags:  r.tags.ec2(),
		ruleSummary: ruleSummary{
			ID: r.id, Group: r.group.id, Egress: r.direction == outbound, Protocol: protocolName(r.protocol),
			From: -1, To: -1, PrefixList: r.prefixList, Description: r.description,
		},
	}
	d.CIDR, d.CIDR6 = byFamily(r.cidr)
	if hasPorts(r.protocol) || isICMP(r.protocol) {
		d.From, d.To = r.from, r.to
	}
	if r.peer != "" {
		d.Peer = &referencedGroup{r.peer, accountID}
	}
	return d
}

func (c *Cloud) describeSecurityGroupRules(in *struct {
	listing
	SecurityGroupRuleId []string
}) (rulesReply, error) {
	all := c.allRules()
	byID := func(id string) (*rule, error) { return findRule(all, id) }
	found, next, err := describe(all, byID, in.SecurityGroupRuleId, in.listing, fields[*rule]{
		"security-group-rule-id": func(r *rule) []string { return one(r.id) },
		"group-id":               func(r *rule) []string { return one(r.group.id) },
	})
	return rulesReply{Rules: mapSlice(found, (*rule).describe), Next: next}, err
}
