package aws

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

type targetRef struct {
	Id               string
	Port             *int
	AvailabilityZone string `xml:",omitempty"`
}

type targetsRequest struct {
	TargetGroupArn string
	Targets        []targetRef
}

func (g *targetGroup) key(ref targetRef) targetKey {
	return targetKey{ref.Id, valueOr(ref.Port, g.port)}
}

// checkTargetID refuses what could never be a target of the group.
func (g *targetGroup) checkTargetID(key targetKey) error {
	address, err := netip.ParseAddr(key.id)
	switch {
	case g.byIP && (err != nil || address.Is6() != g.ipv6 || address.Zone() != ""):
		return invalid("The IP address '%s' is not a valid address for the target group", key.id)
	case !g.byIP && !strings.HasPrefix(key.id, "i-"):
		return invalid("Instance ID '%s' is not valid", key.id)
	}
	return within("targets.port", key.port, 1, 65535)
}

func (c *Cloud) resolveTarget(g *targetGroup, ref targetRef) (member, error) {
	key := g.key(ref)
	if err := g.checkTargetID(key); err != nil {
		return member{}, err
	}
	if g.byIP {
		return c.resolveAddress(g, key, ref.AvailabilityZone)
	}
	i, ok := c.instances.get(key.id)
	switch {
	case !ok:
		return member{}, refuse("InvalidTarget", "The following targets are not valid instances: '%s'", key.id)
	case i.terminated:
		return member{}, refuse("InvalidTarget", "The following targets are not in a running state and cannot be registered: '%s'", key.id)
	case i.iface.subnet.vpc != g.vpc:
		return member{}, refuse("InvalidTarget", "The following targets are not in the target group VPC '%s': '%s'", g.vpc.id, key.id)
	case ref.AvailabilityZone != "":
		return member{}, invalid("An Availability Zone cannot be specified for a target of type 'instance'")
	}
	return instanceMember(i, key.port), nil
}

// resolveAddress finds the zone of an IP target: that of the interface or the
// subnet that it lies in, and outside the VPC the one that the request gives.
func (c *Cloud) resolveAddress(g *targetGroup, key targetKey, zone string) (member, error) {
	m := member{targetKey: key, address: netip.MustParseAddr(key.id)}
	if !g.vpc.contains(hostPrefix(m.address)) {
		if !m.address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(m.address) {
			return m, invalid("The IP address '%s' is not in the VPC, in an RFC 1918 range or in the RFC 6598 range", key.id)
		}
		if _, err := c.findZone(zone); err != nil && zone != anyZone {
			return m, invalid("The IP address '%s' is outside the VPC, so you must specify an Availability Zone", key.id)
		}
		m.zone = zone
		return m, nil
	}
	if owner := c.addresses.owner(m.address); owner != nil {
		m.zone = owner.subnet.zone.Name
	} else if s, ok := c.subnets.first(func(s *subnet) bool { return s.vpc == g.vpc && s.usable(m.address) }); ok {
		m.zone = s.zone.Name
	} else {
		return m, refuse("InvalidTarget", "The IP address '%s' is not within a subnet of the VPC", key.id)
	}
	if zone != "" && zone != m.zone {
		return m, invalid("The IP address '%s' is within the VPC, so its Availability Zone cannot be overridden to '%s' from '%s'",
			key.id, zone, m.zone)
	}
	return m, nil
}

func (g *targetGroup) crossZone(b *v2Balancer) bool {
	return g.attributes.on(attrCrossZone) || g.attributes[attrCrossZone] != "false" && b.attributes.on(attrCrossZone)
}

// checkTargetQuotas says whether b could forward to g with some targets added
// to it. A cross-zone group's targets count in every zone.
func (c *Cloud) checkTargetQuotas(b *v2Balancer, g *targetGroup, added map[targetKey]member) error {
	total, everywhere, perZone := 0, 0, map[string]int{}
	count := func(of *targetGroup, members map[targetKey]member) {
		total += len(members)
		if of.crossZone(b) {
			everywhere += len(members)
			return
		}
		for _, m := range members {
			perZone[m.zone]++
		}
	}
	count(g, g.targets)
	count(g, added)
	for _, other := range b.targetGroups() {
		if other != g {
			count(other, other.targets)
		}
	}
	if b.isALB() {
		return c.checkQuota(quotaALBTargets, total, "TooManyTargets", "targets per load balancer")
	}
	busiest := 0
	for _, n := range perZone {
		busiest = max(busiest, n)
	}
	return firstError(
		c.checkQuota(quotaNLBTargets, total, "TooManyTargets", "targets per load balancer"),
		c.checkQuota(quotaZoneTargets, everywhere+busiest, "TooManyTargets", "targets per Availability Zone per load balancer"),
	)
}

func (c *Cloud) readTargets(in *targetsRequest) (*targetGroup, error) {
	if len(in.Targets) == 0 {
		return nil, invalid("At least one target must be specified")
	}
	return c.findTargetGroup(in.TargetGroupArn)
}

func (c *Cloud) registerTargets(in *targetsRequest) (none, error) {
	g, err := c.readTargets(in)
	if err != nil {
		return none{}, err
	}
	added := map[targetKey]member{}
	for _, ref := range in.Targets {
		m, err := c.resolveTarget(g, ref)
		if err != nil {
			return none{}, err
		}
		if _, have := g.targets[m.targetKey]; !have {
			added[m.targetKey] = m
		}
	}
	if err := c.checkQuota(quotaGroupTargets, len(g.targets)+len(added), "TooManyTargets", "targets per target group"); err != nil {
		return none{}, err
	}
	if g.owner != nil {
		if err := c.checkTargetQuotas(g.owner, g, added); err != nil {
			return none{}, err
		}
	}
	for key, m := range added {
		g.targets[key] = m
		delete(g.departed, key)
	}
	return none{}, nil
}

func (g *targetGroup) deregister(key targetKey) {
	if m, ok := g.targets[key]; ok {
		g.departed[key] = m
		delete(g.targets, key)
	}
}

// deregisterTargets passes over targets that are not registered, as the API reference says.
func (c *Cloud) deregisterTargets(in *targetsRequest) (none, error) {
	g, err := c.readTargets(in)
	if err != nil {
		return none{}, err
	}
	for _, ref := range in.Targets {
		if err := g.checkTargetID(g.key(ref)); err != nil {
			return none{}, err
		}
	}
	for _, ref := range in.Targets {
		g.deregister(g.key(ref))
	}
	return none{}, nil
}

func (g *targetGroup) members() []member { return slices.Collect(maps.Values(g.targets)) }

func (c *Cloud) groupHealth(g *targetGroup) []member {
	var b *balancer
	if g.owner != nil {
		b = &g.owner.balancer
	}
	return c.withHealth(b, g.poolName(), g.members(), slices.Collect(maps.Values(g.departed)))
}

type targetHealth struct {
	State               sim.Health
	Reason, Description string `xml:",omitempty"`
}

// explain gives the reason codes of the user guides. The NLB's has one for all kinds of failed probe.
func (g *targetGroup) explain(m member) targetHealth {
	switch {
	case m.health == sim.Healthy:
		return targetHealth{State: m.health}
	case m.health == sim.Unhealthy && isHTTP(g.protocol) && m.probe != nil && m.probe.WrongStatus:
		code := m.probe.Status
		if g.version == "GRPC" {
			code = m.probe.GRPCStatus
		}
		return targetHealth{m.health, "Target.ResponseCodeMismatch", "Health checks failed with these codes: [" + strconv.Itoa(code) + "]"}
	case m.health == sim.Unhealthy && isHTTP(g.protocol) && m.probe != nil && m.probe.TimedOut:
		return targetHealth{m.health, "Target.Timeout", "Request timed out"}
	case m.health == sim.Unhealthy:
		return targetHealth{m.health, "Target.FailedHealthChecks", "Health checks failed"}
	case m.health == sim.Draining:
		return targetHealth{m.health, "Target.DeregistrationInProgress", "Target deregistration is in progress"}
	case m.health == sim.Unused && g.owner == nil:
		return targetHealth{m.health, "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"}
	case m.health == sim.Unused:
		return targetHealth{m.health, "Target.NotInUse", "Target is in an Availability Zone that is not enabled for the load balancer"}
	case m.probed:
		return targetHealth{m.health, "Elb.InitialHealthChecking", "Initial health checks in progress"}
	}
	return targetHealth{m.health, "Elb.RegistrationInProgress", "Target registration is in progress"}
}

type targetHealthDescription struct {
	Target          targetRef
	HealthCheckPort string `xml:",omitempty"`
	TargetHealth    targetHealth
}

type targetHealthReply struct {
	Targets []targetHealthDescription `xml:"TargetHealthDescriptions>member"`
}

func (c *Cloud) describeTargetHealth(in *targetsRequest) (targetHealthReply, error) {
	g, err := c.findTargetGroup(in.TargetGroupArn)
	if err != nil {
		return targetHealthReply{}, err
	}
	all := mapSlice(c.groupHealth(g), func(m member) targetHealthDescription {
		ref := targetRef{Id: m.id, Port: &m.port}
		if g.byIP {
			ref.AvailabilityZone = m.zone
		}
		return targetHealthDescription{ref, strconv.Itoa(g.check.portFor(m.port)), g.explain(m)}
	})
	if len(in.Targets) == 0 {
		return targetHealthReply{all}, nil
	}
	byKey := map[targetKey]targetHealthDescription{}
	for _, d := range all {
		byKey[g.key(d.Target)] = d
	}
	var reply targetHealthReply
	for _, ref := range in.Targets {
		key := g.key(ref)
		if err := g.checkTargetID(key); err != nil {
			return targetHealthReply{}, err
		}
		d, ok := byKey[key]
		if !ok {
			d.Target = targetRef{Id: key.id, Port: &key.port}
			d.TargetHealth = targetHealth{sim.Unused, "Target.NotRegistered", "Target is not registered to the target group"}
		}
		reply.Targets = append(reply.Targets, d)
	}
	return reply, nil
}
