package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A TargetGroup asks for a target group without targets, and for a load balancer whose one listener forwards
// everything to it: an Application Load Balancer if the protocol is HTTP or HTTPS, and else a Network Load Balancer.
type TargetGroup struct {
	// ARN, if not empty, is the one that it must have, in any region and account. Name is read from it if empty.
	ARN, Name string
	// Protocol is HTTP if empty, and ProtocolVersion then HTTP1. Port is the targets' default, and 80 if zero.
	Protocol, ProtocolVersion string
	Port                      uint16
	// ByIP gives it the target type "ip" instead of "instance".
	ByIP bool
	// HealthCheckPath is the API's default if empty.
	HealthCheckPath string

	// VPC, with no Subnets, asks for the target group alone.
	VPC string
	// Subnets and Groups are the IDs of the balancer's subnets and security groups. It has the target group's name.
	Subnets, Groups []string
	Internal        bool
	// ListenerPort is Port if zero. Certificate, if not empty, is the ARN of one with which the listener ends TLS.
	ListenerPort uint16
	Certificate  string
}

// AddTargetGroup makes a target group and its load balancer, which works at once. It returns the group's ARN.
func (c *Cloud) AddTargetGroup(spec TargetGroup) (arn string, err error) {
	err = c.operate(func() error {
		if _, path, ok := strings.Cut(spec.ARN, ":targetgroup/"); ok && strings.HasPrefix(spec.ARN, "arn:") {
			name, _, _ := strings.Cut(path, "/")
			spec.Name = cmp.Or(spec.Name, name)
		} else if spec.ARN != "" {
			return fmt.Errorf("%q is not the ARN of a target group", spec.ARN)
		}
		if _, exists := c.targetGroupCalled(spec.Name); exists {
			return fmt.Errorf("the target group %s exists already", spec.Name)
		}
		if v, ok := c.vpcs.get(spec.VPC); ok && len(spec.Subnets) == 0 {
			g, err := c.newTargetGroup(spec.group(v), spec.ARN)
			if err == nil {
				arn = g.id
			}
			return err
		}
		if len(spec.Subnets) == 0 {
			return fmt.Errorf("the load balancer of the target group %s needs subnets", spec.Name)
		}
		s, err := c.findSubnet(spec.Subnets[0])
		if err != nil {
			return err
		}
		g, err := c.newTargetGroup(spec.group(s.vpc), spec.ARN)
		if err != nil {
			return err
		}
		if err := c.putInFront(g, spec); err != nil {
			c.targetGroups.remove(g.id)
			return err
		}
		arn = g.id
		return nil
	})
	return arn, err
}

func (spec TargetGroup) group(v *vpc) *groupRequest {
	in := &groupRequest{
		Name: spec.Name, Protocol: cmp.Or(spec.Protocol, "HTTP"), ProtocolVersion: spec.ProtocolVersion,
		Port: int(cmp.Or(spec.Port, 80)), VpcId: v.id,
	}
	if spec.ByIP {
		in.TargetType = "ip"
	}
	if in.HealthCheckPath = spec.HealthCheckPath; isHTTP(in.Protocol) {
		in.HealthCheckProtocol = in.Protocol
	} else if spec.HealthCheckPath != "" {
		in.HealthCheckProtocol = "HTTP"
	}
	return in
}

func (c *Cloud) putInFront(g *targetGroup, spec TargetGroup) error {
	front := &balancerRequest{Name: strings.TrimPrefix(g.name, "internal-"), Type: "network", SecurityGroups: spec.Groups}
	listener := &listenerRequest{
		Protocol: g.protocol, Port: new(cmp.Or(int(spec.ListenerPort), g.port)),
		DefaultActions: []listenerAction{{Type: "forward", TargetGroupArn: g.id}},
	}
	secure := "TLS"
	if isHTTP(g.protocol) {
		front.Type, listener.Protocol, secure = "application", "HTTP", "HTTPS"
	}
	if spec.Certificate != "" {
		listener.Protocol, listener.Certificates = secure, []certificateRef{{CertificateArn: spec.Certificate}}
	}
	if front.Subnets = spec.Subnets; spec.Internal {
		front.Scheme = "internal"
	}
	if _, err := c.v2Named(front.Name); err == nil {
		return fmt.Errorf("the load balancer %s exists already", front.Name)
	}
	b, err := c.newV2(front)
	if err != nil {
		return err
	}
	listener.LoadBalancerArn = b.id
	if _, err = c.createListener(listener); err != nil {
		_, _ = c.deleteV2(&struct{ LoadBalancerArn string }{b.id})
	}
	return err
}

func (c *Cloud) targetGroupCalled(arnOrName string) (*targetGroup, bool) {
	return c.targetGroups.first(func(g *targetGroup) bool { return g.id == arnOrName || g.name == arnOrName })
}

// A Front is where a target group's traffic comes from.
type Front struct {
	// Hostname is the load balancer's, and empty if none forwards to the group.
	Hostname string
	// Port and Protocol are those of the first listener that does.
	Port     uint16
	Protocol string
}

// FrontOf returns the front of the target group with an ARN or a name, and whether there is such a group.
func (c *Cloud) FrontOf(arnOrName string) (Front, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g, exists := c.targetGroupCalled(arnOrName)
	if !exists || g.owner == nil {
		return Front{}, exists
	}
	for _, l := range g.owner.listeners {
		if slices.Contains(groupsOf(mapSlice(l.allRules(), (*listenerRule).does)), g) {
			return Front{g.owner.hostname, uint16(l.port), l.protocol}, true
		}
	}
	return Front{}, true
}
