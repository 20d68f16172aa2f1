package ccm

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const targetBatch = 100

// An nlbCheck is a target group's health check. Its timeout is parsed and never sent.
type nlbCheck struct {
	cadence
	protocol types.ProtocolEnum
	port     string
	// portNumber is zero for the traffic port.
	portNumber int32
	// path is nil for TCP.
	path *string
}

func newNLBCheck(svc *corev1.Service) (nlbCheck, error) {
	protocol, port, path := "TCP", api.TrafficPort, "/"
	c := nlbCheck{cadence: cadence{interval: 30, healthy: 3, unhealthy: 3}}
	if localPath, localPort := servicehelpers.GetServiceHealthCheckPathPort(
		svc); svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		protocol, port, path = "HTTP", strconv.Itoa(int(localPort)), localPath
		c.cadence = cadence{interval: 10, healthy: 2, unhealthy: 2}
	}
	switch c.protocol = types.ProtocolEnum(strings.ToUpper(settings.CheckProtocol.Or(svc, protocol))); c.protocol {
	case types.ProtocolEnumHttp, types.ProtocolEnumHttps:
		c.path = new(settings.CheckPath.Or(svc, path))
	case types.ProtocolEnumTcp:
	default:
		return c, fmt.Errorf("Unsupported health check protocol %v", c.protocol)
	}
	if key, err := c.override(svc); err != nil {
		return c, fmt.Errorf("failed to parse annotation %v=%v", key, key.In(svc))
	}
	if c.port = settings.CheckPort.Or(svc, port); c.port != api.TrafficPort {
		number, err := strconv.ParseInt(c.port, 10, 0)
		if err != nil {
			return c, fmt.Errorf("Invalid health check port '%v'", c.port)
		}
		c.portNumber = int32(number)
	}
	return c, nil
}

// fits reports whether the port can keep a target group.
func (p nlbPort) fits(g types.TargetGroup) bool {
	return aws.ToInt32(g.Port) == p.nodePort && g.Protocol == p.backend &&
		g.HealthCheckProtocol == p.check.protocol && aws.ToInt32(g.HealthCheckIntervalSeconds) == p.check.interval
}

func (b *Balancers) createTargetGroup(ctx context.Context, r *request, p nlbPort) (arn *string, err error) {
	name := api.Name(r.svc.Namespace, r.svc.Name,
		fmt.Sprintln(b.Cluster, r.svc.Namespace, r.svc.Name, p.port, p.nodePort, p.backend, p.check.protocol, p.check.interval))
	out, err := b.ELBv2.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
		Name: &name, VpcId: &b.VPC, Port: &p.nodePort, Protocol: p.backend, TargetType: types.TargetTypeEnumInstance,
		HealthCheckProtocol: p.check.protocol, HealthCheckPort: &p.check.port, HealthCheckPath: p.check.path,
		HealthCheckIntervalSeconds: &p.check.interval, HealthyThresholdCount: &p.check.healthy, UnhealthyThresholdCount: &p.check.unhealthy,
		Tags: api.ELBv2Tags(b.balancerTags(r.svc)),
	})
	if err != nil {
		return nil, api.Quote("error creating load balancer target group", err)
	}
	if len(out.TargetGroups) != 1 {
		return nil, fmt.Errorf("expected only one target group on CreateTargetGroup, got %d groups", len(out.TargetGroups))
	}
	arn = out.TargetGroups[0].TargetGroupArn
	return arn, b.setTargets(ctx, aws.ToString(arn), r, p, nil)
}

func (b *Balancers) setTargets(ctx context.Context, group string, r *request, p nlbPort, have []api.Target) error {
	want := api.Map(r.instances, func(i instance) api.Target { return api.Target{ID: i.id, Port: p.nodePort} })
	if err := b.Deregister(ctx, group, api.Missing(have, want), targetBatch); err != nil {
		return api.Quote("error trying to deregister targets in target group", err)
	}
	return api.Quote("error trying to register targets in target group", b.Register(ctx, group, api.Missing(want, have), targetBatch))
}

// updateTargetGroup sends an HTTP check's path every time, and the unhealthy
// threshold only when the healthy one has changed too.
func (b *Balancers) updateTargetGroup(ctx context.Context, r *request, p nlbPort, g types.TargetGroup) error {
	arn := aws.ToString(g.TargetGroupArn)
	have, _, err := b.Targets(ctx, arn)
	if err != nil {
		return api.Quote("error describing target group health", err)
	}
	if err := b.setTargets(ctx, arn, r, p, have); err != nil {
		return err
	}
	change := &elbv2.ModifyTargetGroupInput{TargetGroupArn: &arn, HealthCheckPath: api.Optional(aws.ToString(p.check.path))}
	if p.check.port != aws.ToString(g.HealthCheckPort) {
		change.HealthCheckPort = &p.check.port
	}
	if p.check.healthy != aws.ToInt32(g.HealthyThresholdCount) {
		change.HealthyThresholdCount, change.UnhealthyThresholdCount = &p.check.healthy, &p.check.unhealthy
	}
	if change.HealthCheckPath == nil && change.HealthCheckPort == nil && change.HealthyThresholdCount == nil {
		return nil
	}
	if _, err := b.ELBv2.ModifyTargetGroup(ctx, change); err != nil {
		return api.Quote("error modifying target group health check", err)
	}
	_, err = b.ELBv2.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{TargetGroupArns: []string{arn}})
	return api.Quote("error retrieving target group after creation/update", err)
}
