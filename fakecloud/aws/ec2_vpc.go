package aws

import (
	"net/netip"
	"slices"
	"strconv"
)

type vpc struct {
	resource
	region string
	// ranges begins with the primary range.
	ranges       []netip.Prefix
	attributes   map[string]bool
	mainRoutes   *routeTable
	defaultACL   *acl
	defaultGroup *group
}

func (c *Cloud) findVPC(id string) (*vpc, error) {
	return find(&c.vpcs, kind{"vpc", "vpc", "InvalidVpcID.NotFound"}, id)
}

func (v *vpc) contains(p netip.Prefix) bool {
	return slices.ContainsFunc(v.ranges, func(r netip.Prefix) bool { return r.Bits() <= p.Bits() && r.Contains(p.Addr()) })
}

// parseCIDR reads an IPv4 range and clears its host bits, as EC2 does.
func parseCIDR(parameter, text string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(text)
	if err != nil || !p.Addr().Is4() {
		return p, badValue("Value (%s) for parameter %s is invalid. This is not a valid CIDR block.", text, parameter)
	}
	return p.Masked(), nil
}

func checkSize(p netip.Prefix, code string) error {
	if p.Bits() < 16 || p.Bits() > 28 {
		return refuse(code, "The CIDR '%s' is invalid.", p)
	}
	return nil
}

type vpcRange struct {
	Association string `xml:"associationId"`
	CIDR        string `xml:"cidrBlock"`
	State       string `xml:"cidrBlockState>state"`
}

type vpcDescription struct {
	ID      string     `xml:"vpcId"`
	Owner   string     `xml:"ownerId"`
	State   string     `xml:"state"`
	CIDR    string     `xml:"cidrBlock"`
	Ranges  []vpcRange `xml:"cidrBlockAssociationSet>item"`
	DHCP    string     `xml:"dhcpOptionsId"`
	Tenancy string     `xml:"instanceTenancy"`
	Default bool       `xml:"isDefault"`
	Tags    []ec2Tag   `xml:"tagSet>item"`
}

func (v *vpc) describe() vpcDescription {
	d := vpcDescription{
		ID: v.id, Owner: accountID, State: "available", CIDR: v.ranges[0].String(), DHCP: "default", Tenancy: "default", Tags: v.tags.ec2(),
	}
	for i, r := range v.ranges {
		d.Ranges = append(d.Ranges, vpcRange{"vpc-cidr-assoc-" + v.id[len("vpc-")+1:] + strconv.Itoa(i), r.String(), "associated"})
	}
	return d
}

type vpcReply struct {
	VPC vpcDescription `xml:"vpc"`
}

func (c *Cloud) createVPC(in *struct {
	CidrBlock, InstanceTenancy  string
	AmazonProvidedIpv6CidrBlock bool
	TagSpecification            []tagSpecification
}) (vpcReply, error) {
	if in.AmazonProvidedIpv6CidrBlock {
		return vpcReply{}, refuse("UnsupportedOperation", "lbsim does not model IPv6 in a VPC.")
	}
	cidr, badCIDR := parseCIDR("cidrBlock", in.CidrBlock)
	t, badTags := tagsFor("vpc", in.TagSpecification)
	if err := firstError(badCIDR, badTags, checkSize(cidr, "InvalidVpc.Range"),
		c.checkQuota(quotaVPCs, len(c.vpcs.byID)+1, "VpcLimitExceeded", "VPCs")); err != nil {
		return vpcReply{}, err
	}
	return vpcReply{c.newVPC(t, cidr).describe()}, nil
}

// newVPC also makes what every VPC comes with: a route table, a network ACL and a security group.
func (c *Cloud) newVPC(t tags, ranges ...netip.Prefix) *vpc {
	v := &vpc{
		region:     c.region(),
		resource:   c.newResource(c.newID("vpc", ranges[0].String()), t),
		ranges:     ranges,
		attributes: map[string]bool{"enableDnsSupport": true, "enableDnsHostnames": false, "enableNetworkAddressUsageMetrics": false},
	}
	c.vpcs.put(v)
	v.mainRoutes = c.newRouteTable(v, nil)
	v.defaultACL = c.newACL(v, nil)
	v.defaultACL.allowAll()
	v.defaultGroup = c.newGroup(c.newID("sg", v.id, "default"), v, "default", "default VPC security group", nil)
	c.addRule(v.defaultGroup, permission{direction: inbound, protocol: allProtocols, peer: v.defaultGroup.id}, "", nil)
	return v
}

type vpcsReply struct {
	VPCs []vpcDescription `xml:"vpcSet>item"`
	Next string           `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeVPCs(in *struct {
	listing
	VpcId []string
}) (vpcsReply, error) {
	primary := func(v *vpc) []string { return one(v.ranges[0].String()) }
	isDefault := func(*vpc) []string { return one("false") }
	found, next, err := describe(&c.vpcs, c.findVPC, in.VpcId, in.listing, fields[*vpc]{
		"owner-id": ours[*vpc],
		"vpc-id":   func(v *vpc) []string { return one(v.id) },
		"state":    func(*vpc) []string { return one("available") },
		"cidr":     primary, "cidr-block": primary, "is-default": isDefault, "isDefault": isDefault,
	})
	return vpcsReply{mapSlice(found, (*vpc).describe), next}, err
}

type boolValue struct {
	Value bool `xml:"value"`
}

type vpcAttributeReply struct {
	ID        string     `xml:"vpcId"`
	Support   *boolValue `xml:"enableDnsSupport"`
	Hostnames *boolValue `xml:"enableDnsHostnames"`
	Metrics   *boolValue `xml:"enableNetworkAddressUsageMetrics"`
}

func (c *Cloud) describeVPCAttribute(in *struct{ VpcId, Attribute string }) (vpcAttributeReply, error) {
	v, err := c.findVPC(in.VpcId)
	if err != nil {
		return vpcAttributeReply{}, err
	}
	value, ok := v.attributes[in.Attribute]
	if !ok {
		return vpcAttributeReply{}, badValue("Value (%s) for parameter attribute is invalid. Unknown attribute.", in.Attribute)
	}
	only := map[string]*boolValue{in.Attribute: {value}}
	return vpcAttributeReply{v.id, only["enableDnsSupport"], only["enableDnsHostnames"], only["enableNetworkAddressUsageMetrics"]}, nil
}

func (c *Cloud) modifyVPCAttribute(in *struct {
	VpcId                                                                  string
	EnableDnsSupport, EnableDnsHostnames, EnableNetworkAddressUsageMetrics *boolValue
}) (ec2Done, error) {
	v, err := c.findVPC(in.VpcId)
	if err != nil {
		return done(err)
	}
	for name, given := range map[string]*boolValue{
		"enableDnsSupport": in.EnableDnsSupport, "enableDnsHostnames": in.EnableDnsHostnames,
		"enableNetworkAddressUsageMetrics": in.EnableNetworkAddressUsageMetrics,
	} {
		if given != nil {
			v.attributes[name] = given.Value
		}
	}
	return done(nil)
}

func (c *Cloud) deleteVPC(in *struct{ VpcId string }) (ec2Done, error) {
	v, err := c.findVPC(in.VpcId)
	if err != nil {
		return done(err)
	}
	if c.gatewayOf(v) != nil ||
		slices.ContainsFunc(c.subnets.all(), func(s *subnet) bool { return s.vpc == v }) ||
		slices.ContainsFunc(c.groups.all(), func(g *group) bool { return g.vpc == v && g != v.defaultGroup }) ||
		slices.ContainsFunc(c.acls.all(), func(a *acl) bool { return a.vpc == v && a != v.defaultACL }) ||
		slices.ContainsFunc(c.routeTables.all(), func(t *routeTable) bool { return t.vpc == v && t != v.mainRoutes }) {
		return done(hasDependencies("vpc", v.id))
	}
	c.groups.remove(v.defaultGroup.id)
	c.acls.remove(v.defaultACL.id)
	c.routeTables.remove(v.mainRoutes.id)
	c.vpcs.remove(v.id)
	return done(nil)
}
