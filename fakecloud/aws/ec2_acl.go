package aws

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
)

// An acl is a network ACL.
type acl struct {
	resource
	vpc *vpc
	// entries are in the order of their numbers, without the final denials.
	entries []ACLEntry
}

// finalEntry is the number that EC2 shows for the denial that ends every list.
const finalEntry = 32767

func (c *Cloud) findACL(id string) (*acl, error) {
	return find(&c.acls, kind{"acl", "network ACL", "InvalidNetworkAclID.NotFound"}, id)
}

func (c *Cloud) newACL(v *vpc, t tags) *acl {
	a := &acl{resource: c.newResource(c.newID("acl", v.id, t["Name"]), t), vpc: v}
	c.acls.put(a)
	return a
}

func (c *Cloud) useACL(s *subnet, a *acl) { s.acl, s.aclAssociation = a, c.newID("aclassoc", s.id) }

func (a *acl) allowAll() {
	a.entries = []ACLEntry{{Number: 100, CIDR: everywhere()}, {Number: 100, CIDR: everywhere(), Outbound: true}}
}

func (a *acl) index(number int, outbound bool) int {
	return slices.IndexFunc(a.entries, func(e ACLEntry) bool { return e.Number == number && e.Outbound == outbound })
}

func (a *acl) direction(outbound bool) []ACLEntry {
	return slices.DeleteFunc(slices.Clone(a.entries), func(e ACLEntry) bool { return e.Outbound != outbound })
}

// putEntry adds an entry, or replaces the one with its number.
func (c *Cloud) putEntry(a *acl, e ACLEntry) error {
	if e.Number < 1 || e.Number >= finalEntry {
		return badValue("Invalid value '%d' for ruleNumber. It must be from 1 to %d.", e.Number, finalEntry-1)
	}
	if i := a.index(e.Number, e.Outbound); i >= 0 {
		a.entries[i] = e
		return nil
	}
	if err := c.checkQuota(quotaACLRules, len(a.direction(e.Outbound))+1, "NetworkAclEntryLimitExceeded", "network acl entries"); err != nil {
		return err
	}
	a.entries = append(a.entries, e)
	slices.SortStableFunc(a.entries, func(x, y ACLEntry) int { return cmp.Compare(x.Number, y.Number) })
	return nil
}

type aclPorts struct {
	From int `xml:"from"`
	To   int `xml:"to"`
}

type aclEntryDescription struct {
	Number   int       `xml:"ruleNumber"`
	Protocol string    `xml:"protocol"`
	Action   string    `xml:"ruleAction"`
	Egress   bool      `xml:"egress"`
	CIDR     string    `xml:"cidrBlock,omitempty"`
	CIDR6    string    `xml:"ipv6CidrBlock,omitempty"`
	Ports    *aclPorts `xml:"portRange"`
}

type aclAssociation struct {
	ID     string `xml:"networkAclAssociationId"`
	ACL    string `xml:"networkAclId"`
	Subnet string `xml:"subnetId"`
}

type aclDescription struct {
	ID           string                `xml:"networkAclId"`
	VPC          string                `xml:"vpcId"`
	Owner        string                `xml:"ownerId"`
	Default      bool                  `xml:"default"`
	Entries      []aclEntryDescription `xml:"entrySet>item"`
	Associations []aclAssociation      `xml:"associationSet>item"`
	Tags         []ec2Tag              `xml:"tagSet>item"`
}

func (e ACLEntry) describe() aclEntryDescription {
	d := aclEntryDescription{Number: e.Number, Protocol: "-1", Action: "allow", Egress: e.Outbound}
	d.CIDR, d.CIDR6 = byFamily(e.CIDR)
	if e.Deny {
		d.Action = "deny"
	}
	if e.Protocol != 0 {
		d.Protocol = strconv.Itoa(int(e.Protocol))
	}
	if hasPorts(e.Protocol) {
		d.Ports = &aclPorts{int(e.Ports.From), int(e.Ports.To)}
	}
	return d
}

func byFamily(p netip.Prefix) (v4, v6 string) {
	switch {
	case !p.IsValid():
		return "", ""
	case p.Addr().Is4():
		return p.String(), ""
	}
	return "", p.String()
}

func (c *Cloud) describeACL(a *acl) aclDescription {
	final := ACLEntry{Number: finalEntry, Deny: true, CIDR: everywhere()}
	finalOut := final
	finalOut.Outbound = true
	d := aclDescription{
		ID: a.id, VPC: a.vpc.id, Owner: accountID, Default: a == a.vpc.defaultACL, Tags: a.tags.ec2(),
		Entries: mapSlice(append(slices.Clone(a.entries), final, finalOut), ACLEntry.describe),
	}
	for _, s := range c.subnets.where(func(s *subnet) bool { return s.acl == a }) {
		d.Associations = append(d.Associations, aclAssociation{s.aclAssociation, a.id, s.id})
	}
	return d
}

type aclReply struct {
	ACL aclDescription `xml:"networkAcl"`
}

func (c *Cloud) createACL(in *createInVPCRequest) (aclReply, error) {
	v, noVPC := c.findVPC(in.VpcId)
	t, badTags := tagsFor("network-acl", in.TagSpecification)
	if err := firstError(noVPC, badTags); err != nil {
		return aclReply{}, err
	}
	return aclReply{c.describeACL(c.newACL(v, t))}, nil
}

type aclsReply struct {
	ACLs []aclDescription `xml:"networkAclSet>item"`
	Next string           `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeACLs(in *struct {
	listing
	NetworkAclId []string
}) (aclsReply, error) {
	associations := func(field func(aclAssociation) string) func(*acl) []string {
		return func(a *acl) []string { return mapSlice(c.describeACL(a).Associations, field) }
	}
	found, next, err := describe(&c.acls, c.findACL, in.NetworkAclId, in.listing, fields[*acl]{
		"owner-id":                   ours[*acl],
		"network-acl-id":             func(a *acl) []string { return one(a.id) },
		"vpc-id":                     func(a *acl) []string { return one(a.vpc.id) },
		"default":                    func(a *acl) []string { return flag(a == a.vpc.defaultACL) },
		"association.subnet-id":      associations(func(a aclAssociation) string { return a.Subnet }),
		"association.association-id": associations(func(a aclAssociation) string { return a.ID }),
	})
	return aclsReply{mapSlice(found, c.describeACL), next}, err
}

func (c *Cloud) deleteACL(in *struct{ NetworkAclId string }) (ec2Done, error) {
	a, err := c.findACL(in.NetworkAclId)
	switch {
	case err != nil:
		return done(err)
	case a == a.vpc.defaultACL:
		return done(badValue("cannot delete default network ACL %s", a.id))
	case len(c.describeACL(a).Associations) > 0:
		return done(hasDependencies("networkAcl", a.id))
	}
	c.acls.remove(a.id)
	return done(nil)
}

type aclEntryRequest struct {
	NetworkAclId, Protocol, RuleAction, CidrBlock, Ipv6CidrBlock string
	RuleNumber                                                   int
	Egress                                                       bool
	PortRange                                                    *aclPorts
	Icmp                                                         struct{ Type, Code int }
}

func (in *aclEntryRequest) entry() (ACLEntry, error) {
	e := ACLEntry{Number: in.RuleNumber, Outbound: in.Egress, Deny: in.RuleAction == "deny"}
	var badProtocol, badCIDR error
	e.Protocol, badProtocol = parseProtocol(in.Protocol)
	e.CIDR, badCIDR = parseRange(cmp.Or(in.CidrBlock, in.Ipv6CidrBlock), in.CidrBlock == "")
	switch err := firstError(badProtocol, badCIDR); {
	case err != nil:
		return e, err
	case !e.Deny && in.RuleAction != "allow":
		return e, badValue("Invalid value '%s' for ruleAction. It must be allow or deny.", in.RuleAction)
	case !hasPorts(e.Protocol):
		return e, nil
	case in.PortRange == nil:
		return e, missing("portRange")
	}
	e.Ports.From, e.Ports.To = uint16(in.PortRange.From), uint16(in.PortRange.To)
	return e, checkPorts(in.PortRange.From, in.PortRange.To)
}

func (c *Cloud) writeACLEntry(in *aclEntryRequest, replace bool) error {
	a, noACL := c.findACL(in.NetworkAclId)
	e, badEntry := in.entry()
	if err := firstError(noACL, badEntry); err != nil {
		return err
	}
	switch exists := a.index(e.Number, e.Outbound) >= 0; {
	case exists && !replace:
		return refuse("NetworkAclEntryAlreadyExists", "The network acl entry identified by %d already exists.", e.Number)
	case !exists && replace:
		return noEntry(e.Number)
	}
	return c.putEntry(a, e)
}

func noEntry(number int) error {
	return refuse("InvalidNetworkAclEntry.NotFound", "The network acl entry identified by %d does not exist.", number)
}

func (c *Cloud) createACLEntry(in *aclEntryRequest) (ec2Done, error) {
	return done(c.writeACLEntry(in, false))
}

func (c *Cloud) replaceACLEntry(in *aclEntryRequest) (ec2Done, error) {
	return done(c.writeACLEntry(in, true))
}

func (c *Cloud) deleteACLEntry(in *struct {
	NetworkAclId string
	RuleNumber   int
	Egress       bool
}) (ec2Done, error) {
	a, err := c.findACL(in.NetworkAclId)
	if err != nil {
		return done(err)
	}
	i := a.index(in.RuleNumber, in.Egress)
	if i < 0 {
		return done(noEntry(in.RuleNumber))
	}
	a.entries = slices.Delete(a.entries, i, i+1)
	return done(nil)
}

type aclAssociationReply struct {
	ID string `xml:"newAssociationId"`
}

func (c *Cloud) replaceACLAssociation(in *struct{ AssociationId, NetworkAclId string }) (aclAssociationReply, error) {
	a, err := c.findACL(in.NetworkAclId)
	if err != nil {
		return aclAssociationReply{}, err
	}
	s, ok := c.subnets.first(func(s *subnet) bool { return s.aclAssociation == in.AssociationId && s.vpc == a.vpc })
	if !ok {
		return aclAssociationReply{}, noAssociation(in.AssociationId)
	}
	c.useACL(s, a)
	return aclAssociationReply{s.aclAssociation}, nil
}
