package aws

import "slices"

// A gateway is an internet gateway.
type gateway struct {
	resource
	vpc *vpc // nil while detached
}

func (c *Cloud) findGateway(id string) (*gateway, error) {
	return find(&c.gateways, kind{"igw", "internetGateway", "InvalidInternetGatewayID.NotFound"}, id)
}

func (c *Cloud) gatewayOf(v *vpc) *gateway {
	g, _ := c.gateways.first(func(g *gateway) bool { return g.vpc == v })
	return g
}

type gatewayAttachment struct {
	VPC   string `xml:"vpcId"`
	State string `xml:"state"`
}

type gatewayDescription struct {
	ID          string              `xml:"internetGatewayId"`
	Owner       string              `xml:"ownerId"`
	Attachments []gatewayAttachment `xml:"attachmentSet>item"`
	Tags        []ec2Tag            `xml:"tagSet>item"`
}

func (g *gateway) describe() gatewayDescription {
	d := gatewayDescription{ID: g.id, Owner: accountID, Tags: g.tags.ec2()}
	if g.vpc != nil {
		d.Attachments = []gatewayAttachment{{g.vpc.id, "available"}}
	}
	return d
}

type gatewayReply struct {
	Gateway gatewayDescription `xml:"internetGateway"`
}

func (c *Cloud) newGateway(t tags) *gateway {
	g := &gateway{resource: c.newResource(c.newID("igw", t["Name"]), t)}
	c.gateways.put(g)
	return g
}

func (c *Cloud) createGateway(in *struct{ TagSpecification []tagSpecification }) (gatewayReply, error) {
	t, err := tagsFor("internet-gateway", in.TagSpecification)
	if err != nil {
		return gatewayReply{}, err
	}
	return gatewayReply{c.newGateway(t).describe()}, nil
}

type gatewaysReply struct {
	Gateways []gatewayDescription `xml:"internetGatewaySet>item"`
	Next     string               `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeGateways(in *struct {
	listing
	InternetGatewayId []string
}) (gatewaysReply, error) {
	found, next, err := describe(&c.gateways, c.findGateway, in.InternetGatewayId, in.listing, fields[*gateway]{
		"owner-id":            ours[*gateway],
		"internet-gateway-id": func(g *gateway) []string { return one(g.id) },
		"attachment.vpc-id": func(g *gateway) []string {
			return mapSlice(g.describe().Attachments, func(a gatewayAttachment) string { return a.VPC })
		},
	})
	return gatewaysReply{mapSlice(found, (*gateway).describe), next}, err
}

type attachmentRequest struct{ InternetGatewayId, VpcId string }

func (c *Cloud) attachGateway(in *attachmentRequest) (ec2Done, error) {
	g, noGateway := c.findGateway(in.InternetGatewayId)
	v, noVPC := c.findVPC(in.VpcId)
	switch err := firstError(noGateway, noVPC); {
	case err != nil:
		return done(err)
	case g.vpc != nil:
		return done(refuse("Resource.AlreadyAssociated", "resource %s is already attached to network %s", g.id, g.vpc.id))
	case c.gatewayOf(v) != nil:
		return done(badValue("Network %s already has an internet gateway attached", v.id))
	}
	g.vpc = v
	return done(nil)
}

func (c *Cloud) detachGateway(in *attachmentRequest) (ec2Done, error) {
	g, err := c.findGateway(in.InternetGatewayId)
	switch {
	case err != nil:
		return done(err)
	case g.vpc == nil || g.vpc.id != in.VpcId:
		return done(refuse("Gateway.NotAttached", "resource %s is not attached to network %s", g.id, in.VpcId))
	case slices.ContainsFunc(c.interfaces.all(), func(i *iface) bool { return i.subnet.vpc == g.vpc && i.public.IsValid() }):
		return done(refuse("DependencyViolation",
			"Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", in.VpcId))
	}
	g.vpc = nil
	return done(nil)
}

func (c *Cloud) deleteGateway(in *struct{ InternetGatewayId string }) (ec2Done, error) {
	g, err := c.findGateway(in.InternetGatewayId)
	if err != nil {
		return done(err)
	}
	if g.vpc != nil {
		return done(hasDependencies("internetGateway", g.id))
	}
	c.gateways.remove(g.id)
	return done(nil)
}
