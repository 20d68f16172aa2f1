package aws

import (
	"cmp"
	"slices"
	"strings"
)

// A group is a security group.
type group struct {
	resource
	vpc               *vpc
	name, description string
	// rules are in the order of their identifiers.
	rules []*rule
}

func (g *group) String() string { return titled(g.id, g.name) }

func (c *Cloud) findGroup(id string) (*group, error) {
	g, ok := c.groups.get(id)
	switch {
	case ok:
		return g, nil
	case id == "":
		return nil, missing("groupId")
	case !strings.HasPrefix(id, "sg-"):
		return nil, refuse("InvalidGroupId.Malformed", "Invalid id: %q (expecting \"sg-...\")", id)
	}
	return nil, refuse("InvalidGroup.NotFound", "The security group '%s' does not exist", id)
}

// newGroup makes a group that admits nothing and lets everything out.
func (c *Cloud) newGroup(id string, v *vpc, name, description string, t tags) *group {
	g := &group{resource: c.newResource(id, t), vpc: v, name: name, description: description}
	c.addRule(g, permission{direction: outbound, protocol: allProtocols, cidr: everywhere()}, "", nil)
	c.groups.put(g)
	return g
}

// checkText applies EC2's limits on the names and descriptions of groups and rules.
func checkText(what, text string) error {
	const punctuation = " ._-:/()#,@[]+=&;{}!$*"
	if len(text) > 255 || strings.ContainsFunc(text,
		func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(punctuation, r) }) {
		return badValue("Invalid %s. Valid values are strings less than 256 characters from the following set:  a-zA-Z0-9.%s", what, punctuation)
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

type groupReply struct {
	ec2Done
	ID   string   `xml:"groupId"`
	ARN  string   `xml:"securityGroupArn"`
	Tags []ec2Tag `xml:"tagSet>item"`
}

func (c *Cloud) createSecurityGroup(in *struct {
	GroupName, GroupDescription, VpcId string
	TagSpecification                   []tagSpecification
}) (groupReply, error) {
	t, err := tagsFor("security-group", in.TagSpecification)
	switch {
	case err != nil:
		return groupReply{}, err
	case in.GroupName == "" || in.GroupDescription == "":
		return groupReply{}, missing("groupName and groupDescription")
	case in.VpcId == "":
		return groupReply{}, refuse("VPCIdNotSpecified", "No default VPC for this user")
	case strings.HasPrefix(in.GroupName, "sg-"):
		return groupReply{}, badValue("Value (%s) for parameter GroupName is invalid. Group names may not be in the format sg-*.", in.GroupName)
	}
	g, err := c.addGroup(SecurityGroup{VPC: in.VpcId, Name: in.GroupName, Tags: t}, in.GroupDescription)
	if err != nil {
		return groupReply{}, err
	}
	return groupReply{ec2Done{true}, g.id, arn(g.vpc.region, "ec2", "security-group/"+g.id), g.tags.ec2()}, nil
}

func (c *Cloud) addGroup(spec SecurityGroup, description string) (*group, error) {
	v, err := c.findVPC(spec.VPC)
	if err := firstError(err, checkText("security group name", spec.Name), checkText("security group description", description)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.groups.all(), func(g *group) bool { return g.vpc == v && strings.EqualFold(g.name, spec.Name) }) {
		return nil, refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", spec.Name, v.id)
	}
	if err := c.checkQuota(quotaGroups, len(c.groups.byID)+1, "SecurityGroupLimitExceeded", "security groups"); err != nil {
		return nil, err
	}
	return c.newGroup(cmp.Or(spec.ID, c.newID("sg", v.id, spec.Name)), v, spec.Name, description, spec.Tags), nil
}

type groupDescription struct {
	ID          string         `xml:"groupId"`
	ARN         string         `xml:"securityGroupArn"`
	Name        string         `xml:"groupName"`
	Description string         `xml:"groupDescription"`
	VPC         string         `xml:"vpcId"`
	Owner       string         `xml:"ownerId"`
	Inbound     []ipPermission `xml:"ipPermissions>item"`
	Outbound    []ipPermission `xml:"ipPermissionsEgress>item"`
	Tags        []ec2Tag       `xml:"tagSet>item"`
}

func (g *group) describe() groupDescription {
	return groupDescription{
		g.id, arn(g.vpc.region, "ec2", "security-group/"+g.id), g.name, g.description, g.vpc.id, accountID,
		g.permissions(inbound), g.permissions(outbound), g.tags.ec2(),
	}
}

type groupsReply struct {
	Groups []groupDescription `xml:"securityGroupInfo>item"`
	Next   string             `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeSecurityGroups(in *struct {
	listing
	GroupId, GroupName []string
}) (groupsReply, error) {
	if len(in.GroupName) > 0 {
		return groupsReply{}, refuse("VPCIdNotSpecified", "No default VPC for this user")
	}
	ofRules := func(d direction, field func(*rule) string) func(*group) []string {
		return func(g *group) []string { return mapSlice(g.facing(d), field) }
	}
	peer := func(r *rule) string { return r.peer }
	found, next, err := describe(&c.groups, c.findGroup, in.GroupId, in.listing, fields[*group]{
		"owner-id":                      ours[*group],
		"group-id":                      func(g *group) []string { return one(g.id) },
		"group-name":                    func(g *group) []string { return one(g.name) },
		"description":                   func(g *group) []string { return one(g.description) },
		"vpc-id":                        func(g *group) []string { return one(g.vpc.id) },
		"ip-permission.group-id":        ofRules(inbound, peer),
		"egress.ip-permission.group-id": ofRules(outbound, peer),
		"ip-permission.cidr":            ofRules(inbound, func(r *rule) string { return r.cidr.String() }),
	})
	return groupsReply{mapSlice(found, (*group).describe), next}, err
}

func (c *Cloud) deleteSecurityGroup(in *struct{ GroupId string }) (ec2Done, error) {
	g, err := c.findGroup(in.GroupId)
	if err != nil {
		return done(err)
	}
	if g == g.vpc.defaultGroup {
		return done(refuse("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", g.id))
	}
	attached := func(i *iface) bool { return slices.Contains(i.groups, g) }
	refers := func(r *rule) bool { return r.peer == g.id && r.group != g }
	if slices.ContainsFunc(c.interfaces.all(), attached) || slices.ContainsFunc(c.allRules().all(), refers) {
		return done(refuse("DependencyViolation", "resource %s has a dependent object", g.id))
	}
	c.groups.remove(g.id)
	return done(nil)
}
