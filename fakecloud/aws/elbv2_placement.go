package aws

import "cmp"

type setSubnetsReply struct {
	Zones         []v2Zone `xml:"AvailabilityZones>member"`
	IpAddressType string
}

func (c *Cloud) setSubnets(in *struct {
	subnetsRequest
	LoadBalancerArn string
}) (setSubnetsReply, error) {
	b, noBalancer := c.findV2(in.LoadBalancerArn)
	mappings, badSubnets := in.mappings()
	if err := firstError(noBalancer, badSubnets); err != nil {
		return setSubnetsReply{}, err
	}
	addressType := cmp.Or(in.IpAddressType, b.addressType)
	if err := b.checkAddressType(addressType); err != nil {
		return setSubnetsReply{}, err
	}
	if err := c.moveTo(&b.balancer, mappings); err != nil {
		return setSubnetsReply{}, err
	}
	if b.addressType = addressType; !b.isALB() {
		b.sourceNAT = cmp.Or(in.EnablePrefixForIpv6SourceNat, b.sourceNAT)
	}
	d := b.describe()
	return setSubnetsReply{d.Zones, d.IpAddressType}, nil
}

type setGroupsReply struct {
	Groups []string `xml:"SecurityGroupIds>member"`
}

func (c *Cloud) setSecurityGroups(in *struct {
	LoadBalancerArn, EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic string
	SecurityGroups                                                        []string
}) (setGroupsReply, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil {
		return setGroupsReply{}, err
	}
	groups, err := c.balancerGroups(b.vpc, in.SecurityGroups)
	switch {
	case err != nil:
		return setGroupsReply{}, err
	case len(b.groups) == 0:
		return setGroupsReply{}, misconfigured(
			"You cannot set security groups on a Network Load Balancer which was created without any security groups.")
	case len(groups) == 0:
		return setGroupsReply{}, invalid("A load balancer that has security groups must keep at least one")
	}
	b.setGroups(groups)
	b.privateLinkRules = cmp.Or(in.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic, b.privateLinkRules)
	return setGroupsReply{in.SecurityGroups}, nil
}

type addressTypeMessage struct {
	LoadBalancerArn string `xml:"-"`
	IpAddressType   string
}

func (c *Cloud) setIPAddressType(in *addressTypeMessage) (addressTypeMessage, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil {
		return *in, err
	}
	if err := b.checkAddressType(in.IpAddressType); err != nil {
		return *in, err
	}
	b.addressType = in.IpAddressType
	return *in, nil
}

type capacityMessage struct {
	LoadBalancerArn             string `xml:"-"`
	ResetCapacityReservation    bool   `xml:"-"`
	MinimumLoadBalancerCapacity *capacity
}

func (c *Cloud) describeCapacityReservation(in *capacityMessage) (capacityMessage, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil || b.capacity == 0 {
		return capacityMessage{}, err
	}
	return capacityMessage{MinimumLoadBalancerCapacity: &capacity{b.capacity}}, nil
}

func (c *Cloud) modifyCapacityReservation(in *capacityMessage) (capacityMessage, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil {
		return capacityMessage{}, err
	}
	if in.ResetCapacityReservation == (in.MinimumLoadBalancerCapacity != nil) {
		return capacityMessage{}, invalid("You must either specify a minimum capacity or reset the reservation")
	}
	b.capacity = valueOr(in.MinimumLoadBalancerCapacity, capacity{}).CapacityUnits
	return *in, nil
}

type capacity struct{ CapacityUnits int }
