package aws

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

type attribute struct{ Key, Value string }

// attributes are the settings of a balancer, a listener or a target group.
type attributes map[string]string

func (a attributes) on(key string) bool { return a[key] == "true" }

func (a attributes) number(key string) int {
	n, _ := strconv.Atoi(a[key])
	return n
}

// A setting describes one attribute.
type setting struct {
	initial string
	// The values allowed are the words, and the numbers from least to most if most is not zero. With neither, any is.
	words       []string
	least, most int
	// notModelled is true if AWS would treat traffic differently for any other value than the initial one.
	notModelled bool
}

type settings map[string]setting

func toggle(initial bool) setting {
	return setting{initial: strconv.FormatBool(initial), words: []string{"true", "false"}}
}

func (s setting) allows(value string) bool {
	n, err := strconv.Atoi(value)
	return slices.Contains(s.words, value) || s.most > 0 && err == nil && s.least <= n && n <= s.most || s.most == 0 && s.words == nil
}

func (s setting) allowed() string {
	choices := mapSlice(s.words, func(w string) string { return "'" + w + "'" })
	if s.most > 0 {
		choices = append(choices, "between '"+strconv.Itoa(s.least)+"-"+strconv.Itoa(s.most)+"' inclusive")
	}
	return strings.Join(choices, " or ")
}

func (s settings) initial() attributes {
	a := attributes{}
	for key, one := range s {
		a[key] = one.initial
	}
	return a
}

// change returns a copy of the attributes with the changes made.
func (s settings) change(what string, a attributes, changes []attribute) (attributes, error) {
	a = maps.Clone(a)
	for _, change := range changes {
		one, known := s[change.Key]
		if !known {
			return nil, invalid("%s attribute key '%s' is not recognized", what, change.Key)
		}
		if !one.allows(change.Value) {
			return nil, invalid("The value of '%s' must be %s, but was '%s'", change.Key, one.allowed(), change.Value)
		}
		a[change.Key] = change.Value
	}
	return a, nil
}

func (s settings) notModelled(a attributes) []string {
	var list []string
	for _, at := range a.list() {
		if s[at.Key].notModelled && at.Value != s[at.Key].initial {
			list = append(list, "the attribute "+at.Key+"="+at.Value)
		}
	}
	return list
}

func (a attributes) list() []attribute {
	return mapSlice(slices.Sorted(maps.Keys(a)), func(key string) attribute { return attribute{key, a[key]} })
}

type attributesReply struct {
	Attributes []attribute `xml:"Attributes>member"`
}

// The attributes that the model reads.
const (
	attrCrossZone      = "load_balancing.cross_zone.enabled"
	attrProtected      = "deletion_protection.enabled"
	attrIdle           = "tcp.idle_timeout.seconds"
	attrDrain          = "deregistration_delay.timeout_seconds"
	attrResetDrained   = "deregistration_delay.connection_termination.enabled"
	attrResetUnhealthy = "target_health_state.unhealthy.connection_termination.enabled"
	attrPreserveClient = "preserve_client_ip.enabled"
	attrProxyProtocol  = "proxy_protocol_v2.enabled"
	attrSticky         = "stickiness.enabled"
	attrStickyType     = "stickiness.type"
)

// The tables follow the API reference's LoadBalancerAttribute, ListenerAttribute and TargetGroupAttribute.

func (b *v2Balancer) settings() settings {
	if b.isALB() {
		return albSettings(b.internal)
	}
	return settings{
		attrCrossZone: toggle(false), attrProtected: toggle(false),
		"access_logs.s3.enabled": toggle(false), "access_logs.s3.bucket": {}, "access_logs.s3.prefix": {},
		"ipv6.deny_all_igw_traffic":              toggle(b.internal),
		"zonal_shift.config.enabled":             toggle(false),
		"secondary_ips.auto_assigned.per_subnet": {initial: "0", most: 7},
		"dns_record.client_routing_policy": {
			initial: "any_availability_zone", notModelled: true,
			words: []string{"any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity"},
		},
	}
}

func (l *listener) settings() settings {
	if isHTTP(l.protocol) {
		return albListenerSettings(l.protocol)
	}
	if l.protocol != "TCP" && l.protocol != "TCP_UDP" {
		return nil
	}
	return settings{attrIdle: {initial: strconv.Itoa(tcpIdleSeconds), least: 60, most: 6000}}
}

func (g *targetGroup) settings() settings {
	const health = "target_group_health."
	off := one("off")
	all := settings{
		attrDrain:     {initial: "300", most: 3600},
		attrSticky:    toggle(false),
		attrCrossZone: {initial: "use_load_balancer_configuration", words: []string{"true", "false", "use_load_balancer_configuration"}},

		health + "dns_failover.minimum_healthy_targets.count": {initial: "1",
			words: off, least: 1, most: 1000, notModelled: true},
		health + "dns_failover.minimum_healthy_targets.percentage": {initial: "off",
			words: off, least: 1, most: 100, notModelled: true},
		health + "unhealthy_state_routing.minimum_healthy_targets.count": {initial: "1", least: 1, most: 1000, notModelled: true},
		health + "unhealthy_state_routing.minimum_healthy_targets.percentage": {initial: "off",
			words: off, least: 1, most: 100, notModelled: true},
	}
	if isHTTP(g.protocol) {
		maps.Copy(all, httpGroupSettings())
		return all
	}
	maps.Copy(all, settings{
		attrResetDrained:   toggle(g.carriesUDP()),
		attrResetUnhealthy: toggle(true),
		attrPreserveClient: toggle(g.carriesUDP() || !g.byIP),
		attrProxyProtocol:  toggle(false),
		attrStickyType:     {initial: "source_ip", words: one("source_ip")},

		"target_health_state.unhealthy.draining_interval_seconds": {initial: "0", most: 360000, notModelled: true},
	})
	return all
}

type attributesRequest struct {
	LoadBalancerArn, ListenerArn, TargetGroupArn string
	Attributes                                   []attribute
}

func (c *Cloud) describeV2Attributes(in *attributesRequest) (attributesReply, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil {
		return attributesReply{}, err
	}
	return attributesReply{b.attributes.list()}, nil
}

func (c *Cloud) modifyV2Attributes(in *attributesRequest) (attributesReply, error) {
	b, err := c.findV2(in.LoadBalancerArn)
	if err != nil {
		return attributesReply{}, err
	}
	a, err := b.settings().change("Load balancer", b.attributes, in.Attributes)
	if err != nil {
		return attributesReply{}, err
	}
	for _, log := range logKinds() {
		if a.on(log+"enabled") && a[log+"bucket"] == "" {
			return attributesReply{}, invalid("The value of '%s' cannot be empty", log+"bucket")
		}
	}
	b.attributes = a
	return attributesReply{a.list()}, nil
}

func (c *Cloud) describeListenerAttributes(in *attributesRequest) (attributesReply, error) {
	l, err := c.findListener(in.ListenerArn)
	if err != nil {
		return attributesReply{}, err
	}
	return attributesReply{l.attributes.list()}, nil
}

func (c *Cloud) modifyListenerAttributes(in *attributesRequest) (attributesReply, error) {
	l, err := c.findListener(in.ListenerArn)
	if err != nil {
		return attributesReply{}, err
	}
	a, err := l.settings().change(l.protocol+" listener", l.attributes, in.Attributes)
	if err == nil {
		l.attributes = a
	}
	return attributesReply{a.list()}, err
}

func (c *Cloud) describeTargetGroupAttributes(in *attributesRequest) (attributesReply, error) {
	g, err := c.findTargetGroup(in.TargetGroupArn)
	if err != nil {
		return attributesReply{}, err
	}
	return attributesReply{g.attributes.list()}, nil
}

func (c *Cloud) modifyTargetGroupAttributes(in *attributesRequest) (attributesReply, error) {
	g, err := c.findTargetGroup(in.TargetGroupArn)
	if err != nil {
		return attributesReply{}, err
	}
	a, err := g.settings().change("Target group", g.attributes, in.Attributes)
	switch err := firstError(err, checkHTTPGroupAttributes(a)); {
	case err != nil:
		return attributesReply{}, err
	case g.carriesUDP() && !a.on(attrPreserveClient):
		return attributesReply{}, misconfigured("Client IP preservation cannot be disabled for target groups with protocol %s", g.protocol)
	case g.protocol == "TLS" && a.on(attrSticky):
		return attributesReply{}, misconfigured("Stickiness is not supported for target groups with protocol TLS")
	}
	g.attributes = a
	return attributesReply{a.list()}, nil
}
