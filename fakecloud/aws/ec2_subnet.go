package aws

import (
	"cmp"
	"net/netip"
	"slices"
)

type subnet struct {
	resource
	vpc  *vpc
	zone zone
	cidr netip.Prefix
	// routes is nil when the subnet follows the VPC's main table.
	routes                           *routeTable
	acl                              *acl
	routeAssociation, aclAssociation string
	mapPublicIP                      bool
	interfaces                       int
	// lastInstance is the address most recently given to an instance.
	lastInstance netip.Addr
}

func (c *Cloud) findSubnet(id string) (*subnet, error) {
	return find(&c.subnets, kind{"subnet", "subnet", "InvalidSubnetID.NotFound"}, id)
}

func (s *subnet) String() string { return titled(s.id, s.tags["Name"]) }

// free leaves out the first four addresses and the last, which AWS keeps.
func (s *subnet) free() int { return 1<<(32-s.cidr.Bits()) - 5 - s.interfaces }

func (s *subnet) usable(a netip.Addr) bool {
	return s.cidr.Contains(a) && s.cidr.Contains(a.Next()) && s.cidr.Contains(a.Prev().Prev().Prev().Prev())
}

type subnetDescription struct {
	ID          string   `xml:"subnetId"`
	ARN         string   `xml:"subnetArn"`
	VPC         string   `xml:"vpcId"`
	Owner       string   `xml:"ownerId"`
	State       string   `xml:"state"`
	CIDR        string   `xml:"cidrBlock"`
	Free        int      `xml:"availableIpAddressCount"`
	Zone        string   `xml:"availabilityZone"`
	ZoneID      string   `xml:"availabilityZoneId"`
	Default     bool     `xml:"defaultForAz"`
	MapPublicIP bool     `xml:"mapPublicIpOnLaunch"`
	Tags        []ec2Tag `xml:"tagSet>item"`
}

func (s *subnet) describe() subnetDescription {
	return subnetDescription{
		ID: s.id, ARN: arn(s.vpc.region, "ec2", "subnet/"+s.id), VPC: s.vpc.id, Owner: accountID, State: "available", CIDR: s.cidr.String(),
		Free: s.free(), Zone: s.zone.Name, ZoneID: s.zone.ID, MapPublicIP: s.mapPublicIP, Tags: s.tags.ec2(),
	}
}

type subnetReply struct {
	Subnet subnetDescription `xml:"subnet"`
}

func (c *Cloud) createSubnet(in *struct {
	VpcId, CidrBlock, AvailabilityZone, AvailabilityZoneId string
	TagSpecification                                       []tagSpecification
}) (subnetReply, error) {
	cidr, badCIDR := parseCIDR("cidrBlock", in.CidrBlock)
	t, badTags := tagsFor("subnet", in.TagSpecification)
	if err := firstError(badCIDR, badTags); err != nil {
		return subnetReply{}, err
	}
	s, err := c.newSubnet(Subnet{
		VPC: in.VpcId, Zone: cmp.Or(in.AvailabilityZone, in.AvailabilityZoneId, ZoneIn(c.region(), 0)), CIDR: cidr, Tags: t,
	})
	if err != nil {
		return subnetReply{}, err
	}
	return subnetReply{s.describe()}, nil
}

func (c *Cloud) newSubnet(spec Subnet) (*subnet, error) {
	v, noVPC := c.findVPC(spec.VPC)
	z, noZone := c.findZone(spec.Zone)
	switch err := firstError(noVPC, noZone, checkSize(spec.CIDR, "InvalidSubnet.Range")); {
	case err != nil:
		return nil, err
	case !v.contains(spec.CIDR):
		return nil, refuse("InvalidSubnet.Range", "The CIDR '%s' is invalid.", spec.CIDR)
	case slices.ContainsFunc(c.subnets.all(), func(s *subnet) bool { return s.vpc == v && s.cidr.Overlaps(spec.CIDR) }):
		return nil, refuse("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", spec.CIDR)
	}
	id := cmp.Or(spec.ID, c.newID("subnet", v.id, spec.CIDR.String()))
	s := &subnet{resource: c.newResource(id, spec.Tags), vpc: v, zone: z, cidr: spec.CIDR.Masked()}
	c.useACL(s, v.defaultACL)
	c.subnets.put(s)
	return s, nil
}

type subnetsReply struct {
	Subnets []subnetDescription `xml:"subnetSet>item"`
	Next    string              `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeSubnets(in *struct {
	listing
	SubnetId []string
}) (subnetsReply, error) {
	cidr := func(s *subnet) []string { return one(s.cidr.String()) }
	zone := func(s *subnet) []string { return one(s.zone.Name) }
	found, next, err := describe(&c.subnets, c.findSubnet, in.SubnetId, in.listing, fields[*subnet]{
		"owner-id":                ours[*subnet],
		"subnet-id":               func(s *subnet) []string { return one(s.id) },
		"vpc-id":                  func(s *subnet) []string { return one(s.vpc.id) },
		"availability-zone-id":    func(s *subnet) []string { return one(s.zone.ID) },
		"map-public-ip-on-launch": func(s *subnet) []string { return flag(s.mapPublicIP) },
		"default-for-az":          func(*subnet) []string { return flag(false) },
		"state":                   func(*subnet) []string { return one("available") },
		"availability-zone":       zone, "availabilityZone": zone,
		"cidr-block": cidr, "cidr": cidr, "cidrBlock": cidr,
	})
	return subnetsReply{mapSlice(found, (*subnet).describe), next}, err
}

func (c *Cloud) modifySubnetAttribute(in *struct {
	SubnetId            string
	MapPublicIpOnLaunch boolValue
}) (ec2Done, error) {
	s, err := c.findSubnet(in.SubnetId)
	if err == nil {
		s.mapPublicIP = in.MapPublicIpOnLaunch.Value
	}
	return done(err)
}

func (c *Cloud) deleteSubnet(in *struct{ SubnetId string }) (ec2Done, error) {
	s, err := c.findSubnet(in.SubnetId)
	if err != nil {
		return done(err)
	}
	if s.interfaces > 0 {
		return done(hasDependencies("subnet", s.id))
	}
	c.subnets.remove(s.id)
	return done(nil)
}
