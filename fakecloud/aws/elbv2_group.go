package aws

import (
	"cmp"
	"slices"
	"strings"
)

type targetGroup struct {
	resource
	name, protocol string
	// version is HTTP1, HTTP2 or GRPC if the protocol is HTTP or HTTPS.
	version string
	port    int
	// controlPort is where a target optimiser's agent listens, if there is one.
	controlPort *int
	vpc         *vpc
	// byIP is true for the target type "ip", false for "instance".
	byIP       bool
	ipv6       bool
	check      groupCheck
	attributes attributes
	// departed holds targets that were registered, and may still be draining.
	targets, departed map[targetKey]member
	// owner is the balancer whose listeners forward to it, if any.
	owner *v2Balancer
}

func (g *targetGroup) carriesUDP() bool { return strings.HasSuffix(g.protocol, "UDP") }

func (c *Cloud) findTargetGroup(id string) (*targetGroup, error) {
	return findByARN(&c.targetGroups, id, "targetgroup", "target group", "TargetGroupNotFound")
}

func (c *Cloud) targetGroupNamed(name string) (*targetGroup, error) {
	g, ok := c.targetGroups.first(func(g *targetGroup) bool { return g.name == name })
	if !ok {
		return nil, refuse("TargetGroupNotFound", "One or more target groups not found")
	}
	return g, nil
}

type targetGroupDescription struct {
	TargetGroupArn, TargetGroupName, Protocol, VpcId, TargetType, IpAddressType string
	Port                                                                        int
	ProtocolVersion                                                             string `xml:",omitempty"`
	TargetControlPort                                                           *int
	checkParameters
	Balancers []string `xml:"LoadBalancerArns>member"`
}

func (g *targetGroup) describe() targetGroupDescription {
	h := g.check
	d := targetGroupDescription{
		TargetGroupArn: g.id, TargetGroupName: g.name, Protocol: g.protocol, VpcId: g.vpc.id,
		TargetType: "instance", IpAddressType: "ipv4", Port: g.port,
		ProtocolVersion: g.version, TargetControlPort: g.controlPort,
		checkParameters: checkParameters{h.protocol, h.port, h.path, new(true), &h.interval, &h.timeout, &h.healthy, &h.unhealthy, nil},
	}
	if g.version == "GRPC" {
		d.Matcher = &matcher{GrpcCode: h.statuses}
	} else if h.statuses != "" {
		d.Matcher = &matcher{HttpCode: h.statuses}
	}
	if g.byIP {
		d.TargetType = "ip"
	}
	if g.ipv6 {
		d.IpAddressType = "ipv6"
	}
	if g.owner != nil {
		d.Balancers = one(g.owner.id)
	}
	return d
}

type targetGroupsReply struct {
	Groups     []targetGroupDescription `xml:"TargetGroups>member"`
	NextMarker string                   `xml:",omitempty"`
}

func (g *targetGroup) reply() targetGroupsReply {
	return targetGroupsReply{Groups: []targetGroupDescription{g.describe()}}
}

type groupRequest struct {
	checkParameters
	Name, Protocol, ProtocolVersion, VpcId, TargetType, IpAddressType string
	Port                                                              int
	TargetControlPort                                                 *int
	Tags                                                              []tag
}

func (c *Cloud) createTargetGroup(in *groupRequest) (targetGroupsReply, error) {
	g, err := c.newTargetGroup(in, "")
	if err != nil {
		return targetGroupsReply{}, err
	}
	return g.reply(), nil
}

// newTargetGroup returns the group that exists if it is asked for again. A new one has the ARN id, unless that is empty.
func (c *Cloud) newTargetGroup(in *groupRequest, id string) (*targetGroup, error) {
	version := in.ProtocolVersion
	if isHTTP(in.Protocol) {
		version = cmp.Or(version, "HTTP1")
	}
	t, badTags := tags{}.withELB(in.Tags)
	check, badCheck := groupCheck{}.with(in.checkParameters, version)
	v, vpcExists := c.vpcs.get(in.VpcId)
	switch err := firstError(checkName("Target group", in.Name), badTags, badCheck, within("port", in.Port, 1, 65535)); {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"HTTP", "HTTPS", "TCP", "TLS", "UDP", "TCP_UDP"}, in.Protocol):
		return nil, invalid("lbsim models target groups with protocol HTTP, HTTPS, TCP, TLS, UDP or TCP_UDP, not '%s'", in.Protocol)
	case isHTTP(in.Protocol) && !slices.Contains([]string{"HTTP1", "HTTP2", "GRPC"}, version):
		return nil, invalid("The protocol version must be one of 'HTTP1, HTTP2, GRPC', not '%s'", version)
	case !isHTTP(in.Protocol) && version != "":
		return nil, invalid("A protocol version cannot be specified for target groups with protocol '%s'", in.Protocol)
	case !slices.Contains([]string{"", "instance", "ip"}, in.TargetType):
		return nil, invalid("lbsim models target groups with target type 'instance' or 'ip', not '%s'", in.TargetType)
	case !slices.Contains([]string{"", "ipv4", "ipv6"}, in.IpAddressType):
		return nil, invalid("The IP address type of a target group must be 'ipv4' or 'ipv6', not '%s'", in.IpAddressType)
	case !vpcExists:
		return nil, invalid("The VPC ID '%s' is not found", in.VpcId)
	}
	g := &targetGroup{
		name: in.Name, protocol: in.Protocol, version: version, port: in.Port, controlPort: in.TargetControlPort, vpc: v,
		byIP: in.TargetType == "ip", ipv6: in.IpAddressType == "ipv6",
		check: check, targets: map[targetKey]member{}, departed: map[targetKey]member{},
	}
	if old, err := c.targetGroupNamed(g.name); err == nil {
		if old.protocol != g.protocol || old.version != version || old.port != g.port ||
			old.vpc != v || old.byIP != g.byIP || old.check != check {
			return nil, refuse("DuplicateTargetGroupName", "A target group with the same name '%s' exists, but with different settings", g.name)
		}
		return old, nil
	}
	if err := c.checkQuota(quotaTargetGroups, len(c.targetGroups.byID)+1, "TooManyTargetGroups", "target groups"); err != nil {
		return nil, err
	}
	g.resource = c.newResource(cmp.Or(id, c.elbARN("targetgroup/"+g.name+"/"+c.unique(16, "targetgroup", g.name))), t)
	g.attributes = g.settings().initial()
	c.targetGroups.put(g)
	return g, nil
}

func (c *Cloud) describeTargetGroups(in *struct {
	elbListing
	LoadBalancerArn        string
	TargetGroupArns, Names []string
}) (targetGroupsReply, error) {
	found, err := c.targetGroups.all(), error(nil)
	switch {
	case min(len(in.LoadBalancerArn), 1)+min(len(in.TargetGroupArns), 1)+min(len(in.Names), 1) > 1:
		err = invalid("You can specify only one of a load balancer ARN, target group names and target group ARNs")
	case len(in.TargetGroupArns) > 0:
		found, err = lookUp(in.TargetGroupArns, c.findTargetGroup)
	case len(in.Names) > 0:
		found, err = lookUp(in.Names, c.targetGroupNamed)
	case in.LoadBalancerArn != "":
		var b *v2Balancer
		if b, err = c.findV2(in.LoadBalancerArn); err == nil {
			found = b.targetGroups()
		}
	}
	if err != nil {
		return targetGroupsReply{}, err
	}
	found, next, err := elbPage(found, in.elbListing)
	return targetGroupsReply{mapSlice(found, (*targetGroup).describe), next}, err
}

func (c *Cloud) modifyTargetGroup(in *struct {
	checkParameters
	TargetGroupArn string
}) (targetGroupsReply, error) {
	g, err := c.findTargetGroup(in.TargetGroupArn)
	if err != nil {
		return targetGroupsReply{}, err
	}
	check, err := g.check.with(in.checkParameters, g.version)
	if err == nil {
		g.check = check
	}
	return g.reply(), err
}

func (c *Cloud) deleteTargetGroup(in *struct{ TargetGroupArn string }) (none, error) {
	g, err := c.findTargetGroup(in.TargetGroupArn)
	if err != nil {
		return none{}, ignoreAbsent(err)
	}
	if g.owner != nil {
		return none{}, refuse("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", g.id)
	}
	c.targetGroups.remove(g.id)
	return none{}, nil
}
