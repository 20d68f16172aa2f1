package aws

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

type classicCheck struct {
	// Target reads "TCP:80" or "HTTP:80/path".
	Target                                                  string
	Interval, Timeout, UnhealthyThreshold, HealthyThreshold int
}

func (h classicCheck) parse() (fakecloud.Check, error) {
	protocol, rest, _ := strings.Cut(h.Target, ":")
	digits, path, hasPath := strings.Cut(rest, "/")
	port, err := strconv.ParseUint(digits, 10, 16)
	check := fakecloud.Check{Protocol: strings.ToUpper(protocol), Port: uint16(port)}
	if hasPath {
		check.Path = "/" + path
	}
	if err != nil || port == 0 || !isClassicProtocol(check.Protocol) || isHTTP(check.Protocol) != hasPath || hasPath && !isPath(check.Path) {
		return check, invalid("HealthCheck Target '%s' must be TCP:port, SSL:port, HTTP:port/path or HTTPS:port/path", h.Target)
	}
	return check, nil
}

// isPath reports whether a probe's path can stand in an HTTP request line.
func isPath(path string) bool {
	return strings.HasPrefix(path, "/") && len(path) <= 1024 && !strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r > '~' })
}

type healthCheckMessage struct {
	LoadBalancerName string `xml:"-"`
	HealthCheck      classicCheck
}

func (c *Cloud) configureHealthCheck(in *healthCheckMessage) (healthCheckMessage, error) {
	b, noBalancer := c.findClassic(in.LoadBalancerName)
	h := in.HealthCheck
	_, badTarget := h.parse()
	if err := firstError(noBalancer, badTarget,
		within("healthCheck.interval", h.Interval, 5, 300), within("healthCheck.timeout", h.Timeout, 2, 60),
		within("healthCheck.healthyThreshold", h.HealthyThreshold, 2, 10), within("healthCheck.unhealthyThreshold", h.UnhealthyThreshold, 2, 10),
	); err != nil {
		return *in, err
	}
	if h.Timeout >= h.Interval {
		return *in, invalid("HealthCheck timeout must be less than interval")
	}
	b.check = h
	return *in, nil
}

type instanceRef struct{ InstanceId string }

type classicInstances struct {
	LoadBalancerName string        `xml:"-"`
	Instances        []instanceRef `xml:"Instances>member"`
}

func (b *classic) instanceRefs() []instanceRef {
	return mapSlice(slices.Sorted(maps.Keys(b.members)), func(id string) instanceRef { return instanceRef{id} })
}

func (c *Cloud) readInstances(in *classicInstances) (*classic, []*instance, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return nil, nil, err
	}
	found, err := lookUp(mapSlice(in.Instances, func(r instanceRef) string { return r.InstanceId }), func(id string) (*instance, error) {
		i, ok := c.instances.get(id)
		if !ok || i.iface.subnet.vpc != b.vpc {
			return nil, refuse("InvalidInstance", "EC2 instance %s does not exist in the VPC of the load balancer.", id)
		}
		return i, nil
	})
	return b, found, err
}

func (c *Cloud) registerInstances(in *classicInstances) (classicInstances, error) {
	b, found, err := c.readInstances(in)
	if err != nil {
		return classicInstances{}, err
	}
	if len(found) == 0 {
		return classicInstances{}, invalid("At least one instance must be specified")
	}
	then := len(b.members)
	for _, i := range found {
		if i.terminated {
			return classicInstances{}, refuse("InvalidInstance", "EC2 instance %s is not in running state.", i.id)
		}
		if b.members[i.id] == nil {
			then++
		}
	}
	if err := c.checkQuota(quotaClassicInstances, then, "InvalidConfigurationRequest", "registered instances"); err != nil {
		return classicInstances{}, err
	}
	for _, i := range found {
		b.members[i.id] = i
		delete(b.departed, i.id)
	}
	return classicInstances{Instances: b.instanceRefs()}, nil
}

func (b *classic) deregister(id string) {
	if i := b.members[id]; i != nil {
		b.departed[id] = i
		delete(b.members, id)
	}
}

func (c *Cloud) deregisterInstances(in *classicInstances) (classicInstances, error) {
	b, found, err := c.readInstances(in)
	if err != nil {
		return classicInstances{}, err
	}
	for _, i := range found {
		b.deregister(i.id)
	}
	return classicInstances{Instances: b.instanceRefs()}, nil
}

// classicHealth returns the members, and those that are draining, as one listener's pool has them.
func (c *Cloud) classicHealth(b *classic, l classicListener) []member {
	asMember := func(i *instance) member { return instanceMember(i, l.InstancePort) }
	var departed []member
	if b.attributes.ConnectionDraining.Enabled {
		departed = mapSlice(slices.Collect(maps.Values(b.departed)), asMember)
	}
	return c.withHealth(&b.balancer, b.poolName(l), mapSlice(slices.Collect(maps.Values(b.members)), asMember), departed)
}

type instanceHealth struct{ InstanceId, State, ReasonCode, Description string }

func classicState(m member) instanceHealth {
	switch m.health {
	case sim.Healthy:
		return instanceHealth{m.id, "InService", "N/A", "N/A"}
	case sim.Draining:
		return instanceHealth{m.id, "InService", "N/A", "Instance deregistration currently in progress."}
	case sim.Initial:
		return instanceHealth{m.id, "OutOfService", "ELB", "Instance registration is still in progress."}
	case sim.Unused:
		return instanceHealth{m.id, "OutOfService", "Instance",
			"Instance is in the EC2 Availability Zone for which LoadBalancer is not configured to route traffic to."}
	}
	return instanceHealth{m.id, "OutOfService", "Instance",
		"Instance has failed at least the UnhealthyThreshold number of health checks consecutively."}
}

type instanceHealthReply struct {
	States []instanceHealth `xml:"InstanceStates>member"`
}

func (c *Cloud) describeInstanceHealth(in *classicInstances) (instanceHealthReply, error) {
	b, asked, err := c.readInstances(in)
	if err != nil {
		return instanceHealthReply{}, err
	}
	// One health check serves all listeners, so any of them tells the state.
	var first classicListener
	if len(b.listeners) > 0 {
		first = b.listeners[0]
	}
	states := mapSlice(c.classicHealth(b, first), classicState)
	if len(asked) == 0 {
		return instanceHealthReply{states}, nil
	}
	byID := map[string]instanceHealth{}
	for _, s := range states {
		byID[s.InstanceId] = s
	}
	return instanceHealthReply{mapSlice(asked, func(i *instance) instanceHealth {
		if s, ok := byID[i.id]; ok {
			return s
		}
		return instanceHealth{i.id, "OutOfService", "N/A", "Instance is not currently registered with the LoadBalancer."}
	})}, nil
}
