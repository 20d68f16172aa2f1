package aws

import (
	"net/netip"
	"slices"
	"strings"
)

type routeTable struct {
	resource
	vpc *vpc
	// routes leaves out the local ones, which follow from the VPC.
	routes []route
}

type route struct {
	to      netip.Prefix
	gateway *gateway
}

func everywhere() netip.Prefix { return netip.PrefixFrom(netip.IPv4Unspecified(), 0) }

func (c *Cloud) findRouteTable(id string) (*routeTable, error) {
	return find(&c.routeTables, kind{"rtb", "routeTable", "InvalidRouteTableID.NotFound"}, id)
}

func (c *Cloud) newRouteTable(v *vpc, t tags) *routeTable {
	table := &routeTable{resource: c.newResource(c.newID("rtb", v.id, t["Name"]), t), vpc: v}
	c.routeTables.put(table)
	return table
}

type routeDescription struct {
	To      string `xml:"destinationCidrBlock"`
	Gateway string `xml:"gatewayId"`
	State   string `xml:"state"`
	Origin  string `xml:"origin"`
}

type routeAssociation struct {
	ID     string `xml:"routeTableAssociationId"`
	Table  string `xml:"routeTableId"`
	Subnet string `xml:"subnetId,omitempty"`
	Main   bool   `xml:"main"`
	State  string `xml:"associationState>state"`
}

type routeTableDescription struct {
	ID           string             `xml:"routeTableId"`
	VPC          string             `xml:"vpcId"`
	Owner        string             `xml:"ownerId"`
	Routes       []routeDescription `xml:"routeSet>item"`
	Associations []routeAssociation `xml:"associationSet>item"`
	Tags         []ec2Tag           `xml:"tagSet>item"`
}

func (c *Cloud) describeRouteTable(t *routeTable) routeTableDescription {
	d := routeTableDescription{ID: t.id, VPC: t.vpc.id, Owner: accountID, Tags: t.tags.ec2()}
	for _, r := range t.vpc.ranges {
		d.Routes = append(d.Routes, routeDescription{r.String(), "local", "active", "CreateRouteTable"})
	}
	for _, r := range t.routes {
		state := "active"
		if r.gateway.vpc != t.vpc {
			state = "blackhole"
		}
		d.Routes = append(d.Routes, routeDescription{r.to.String(), r.gateway.id, state, "CreateRoute"})
	}
	if t == t.vpc.mainRoutes {
		d.Associations = append(d.Associations, routeAssociation{strings.Replace(t.id, "rtb", "rtbassoc", 1), t.id, "", true, "associated"})
	}
	for _, s := range c.subnets.where(func(s *subnet) bool { return s.routes == t }) {
		d.Associations = append(d.Associations, routeAssociation{s.routeAssociation, t.id, s.id, false, "associated"})
	}
	return d
}

type routeTableReply struct {
	Table routeTableDescription `xml:"routeTable"`
}

type createInVPCRequest struct {
	VpcId            string
	TagSpecification []tagSpecification
}

func (c *Cloud) createRouteTable(in *createInVPCRequest) (routeTableReply, error) {
	v, noVPC := c.findVPC(in.VpcId)
	t, badTags := tagsFor("route-table", in.TagSpecification)
	if err := firstError(noVPC, badTags); err != nil {
		return routeTableReply{}, err
	}
	return routeTableReply{c.describeRouteTable(c.newRouteTable(v, t))}, nil
}

type routeTablesReply struct {
	Tables []routeTableDescription `xml:"routeTableSet>item"`
	Next   string                  `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeRouteTables(in *struct {
	listing
	RouteTableId []string
}) (routeTablesReply, error) {
	associations := func(field func(routeAssociation) string) func(*routeTable) []string {
		return func(t *routeTable) []string { return mapSlice(c.describeRouteTable(t).Associations, field) }
	}
	found, next, err := describe(&c.routeTables, c.findRouteTable, in.RouteTableId, in.listing, fields[*routeTable]{
		"owner-id":                               ours[*routeTable],
		"route-table-id":                         func(t *routeTable) []string { return one(t.id) },
		"vpc-id":                                 func(t *routeTable) []string { return one(t.vpc.id) },
		"association.main":                       func(t *routeTable) []string { return flag(t == t.vpc.mainRoutes) },
		"association.subnet-id":                  associations(func(a routeAssociation) string { return a.Subnet }),
		"association.route-table-association-id": associations(func(a routeAssociation) string { return a.ID }),
	})
	return routeTablesReply{mapSlice(found, c.describeRouteTable), next}, err
}

func (c *Cloud) deleteRouteTable(in *struct{ RouteTableId string }) (ec2Done, error) {
	t, err := c.findRouteTable(in.RouteTableId)
	if err != nil {
		return done(err)
	}
	if len(c.describeRouteTable(t).Associations) > 0 {
		return done(hasDependencies("routeTable", t.id))
	}
	c.routeTables.remove(t.id)
	return done(nil)
}

func (t *routeTable) routeTo(to netip.Prefix) int {
	return slices.IndexFunc(t.routes, func(r route) bool { return r.to == to })
}

func (c *Cloud) createRoute(in *struct{ RouteTableId, DestinationCidrBlock, GatewayId string }) (ec2Done, error) {
	t, noTable := c.findRouteTable(in.RouteTableId)
	g, noGateway := c.findGateway(in.GatewayId)
	to, badCIDR := parseCIDR("destinationCidrBlock", in.DestinationCidrBlock)
	switch err := firstError(noTable, noGateway, badCIDR); {
	case err != nil:
		return done(err)
	case g.vpc != t.vpc:
		return done(badValue("route table %s and network gateway %s belong to different networks", t.id, g.id))
	case t.routeTo(to) >= 0 || t.vpc.contains(to):
		return done(refuse("RouteAlreadyExists", "The route identified by %s already exists.", to))
	}
	t.routes = append(t.routes, route{to, g})
	return done(nil)
}

func (c *Cloud) deleteRoute(in *struct{ RouteTableId, DestinationCidrBlock string }) (ec2Done, error) {
	t, noTable := c.findRouteTable(in.RouteTableId)
	to, badCIDR := parseCIDR("destinationCidrBlock", in.DestinationCidrBlock)
	if err := firstError(noTable, badCIDR); err != nil {
		return done(err)
	}
	i := t.routeTo(to)
	if i < 0 {
		return done(refuse("InvalidRoute.NotFound", "no route with destination-cidr-block %s in route table %s", to, t.id))
	}
	t.routes = slices.Delete(t.routes, i, i+1)
	return done(nil)
}

type associationReply struct {
	ID    string `xml:"associationId"`
	State string `xml:"associationState>state"`
}

func (c *Cloud) associateRouteTable(in *struct{ RouteTableId, SubnetId string }) (associationReply, error) {
	t, noTable := c.findRouteTable(in.RouteTableId)
	s, noSubnet := c.findSubnet(in.SubnetId)
	switch err := firstError(noTable, noSubnet); {
	case err != nil:
		return associationReply{}, err
	case s.vpc != t.vpc:
		return associationReply{}, badValue("Route table %s and subnet %s belong to different networks", t.id, s.id)
	case s.routes == nil:
		c.useRoutes(s, t)
	case s.routes != t:
		return associationReply{}, refuse("Resource.AlreadyAssociated",
			"the specified association for route table %s conflicts with an existing association", t.id)
	}
	return associationReply{s.routeAssociation, "associated"}, nil
}

func (c *Cloud) useRoutes(s *subnet, t *routeTable) {
	s.routes, s.routeAssociation = t, c.newID("rtbassoc", s.id)
}

func (c *Cloud) disassociateRouteTable(in *struct{ AssociationId string }) (ec2Done, error) {
	s, ok := c.subnets.first(func(s *subnet) bool { return s.routes != nil && s.routeAssociation == in.AssociationId })
	if !ok {
		return done(noAssociation(in.AssociationId))
	}
	s.routes = nil
	return done(nil)
}

func noAssociation(id string) error {
	return refuse("InvalidAssociationID.NotFound", "The association ID '%s' does not exist", id)
}
