package lbc

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// ensureTargetGroups returns the ARN of each of the model's groups by its ID, and the stack's groups that it does not want.
// Only a new target type, protocol or protocol version replaces a group.
func (c *Controller) ensureTargetGroups(
	ctx context.Context, m *model,
) (arns map[string]string, leftOver []tagged[types.TargetGroup], err error) {
	if leftOver, err = c.targetGroupsOf(ctx, m.id); err != nil {
		return nil, nil, err
	}
	arns = map[string]string{}
	for _, g := range m.groups {
		tags := c.tagsFor(m.id, g.id, g.tags)
		var arn string
		if i := slices.IndexFunc(leftOver, func(t tagged[types.TargetGroup]) bool {
			have := t.resource
			return t.tags[m.id.tag("resource")] == g.id && have.TargetType == g.kind && have.Protocol == g.protocol &&
				aws.ToString(have.ProtocolVersion) == g.version
		}); i >= 0 {
			arn, err = leftOver[i].arn, c.updateTargetGroup(ctx, g, leftOver[i], tags)
			leftOver = slices.Delete(leftOver, i, i+1)
		} else {
			arn, err = c.createTargetGroup(ctx, g, tags)
		}
		var have api.Attributes
		if err == nil {
			have, err = c.GroupAttributes(ctx, &arn)
		}
		if err == nil {
			err = c.SetGroupAttributes(ctx, &arn, g.attributes.Changes(have))
		}
		if err != nil {
			return nil, nil, blame(g.owner, err)
		}
		arns[g.id] = arn
	}
	return arns, leftOver, nil
}

func (g targetGroup) matcher() *types.Matcher {
	switch {
	case g.check.protocol == types.ProtocolEnumTcp:
		return nil
	case g.version == "GRPC":
		return &types.Matcher{GrpcCode: &g.check.codes}
	}
	return &types.Matcher{HttpCode: &g.check.codes}
}

func checkOf(g types.TargetGroup) check {
	k := check{
		protocol: g.HealthCheckProtocol, port: aws.ToString(g.HealthCheckPort),
		interval: aws.ToInt32(g.HealthCheckIntervalSeconds), timeout: aws.ToInt32(g.HealthCheckTimeoutSeconds),
		healthy: aws.ToInt32(g.HealthyThresholdCount), unhealthy: aws.ToInt32(g.UnhealthyThresholdCount),
	}
	if k.protocol != types.ProtocolEnumTcp && g.Matcher != nil {
		k.path, k.codes = aws.ToString(g.HealthCheckPath), aws.ToString(cmp.Or(g.Matcher.GrpcCode, g.Matcher.HttpCode))
	}
	return k
}

func (c *Controller) createTargetGroup(ctx context.Context, g targetGroup, tags map[string]string) (arn string, err error) {
	k := g.check
	out, err := c.ELBv2.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
		Name: &g.name, VpcId: &c.VPC, TargetType: g.kind, Protocol: g.protocol, Port: &g.port, Tags: api.ELBv2Tags(tags),
		ProtocolVersion:     api.Optional(g.version),
		HealthCheckProtocol: k.protocol, HealthCheckPort: &k.port, HealthCheckPath: api.Optional(k.path), Matcher: g.matcher(),
		HealthCheckIntervalSeconds: &k.interval, HealthCheckTimeoutSeconds: &k.timeout,
		HealthyThresholdCount: &k.healthy, UnhealthyThresholdCount: &k.unhealthy,
	})
	if err != nil {
		return "", err
	}
	if len(out.TargetGroups) == 0 {
		return "", errors.New("CreateTargetGroup returned no target group")
	}
	return aws.ToString(out.TargetGroups[0].TargetGroupArn), nil
}

func (c *Controller) updateTargetGroup(ctx context.Context, g targetGroup, have tagged[types.TargetGroup], tags map[string]string) error {
	k := g.check
	if err := c.setTags(ctx, have.arn, tags, have.tags); err != nil || k == checkOf(have.resource) {
		return err
	}
	_, err := c.ELBv2.ModifyTargetGroup(ctx, &elbv2.ModifyTargetGroupInput{
		TargetGroupArn:      &have.arn,
		HealthCheckProtocol: k.protocol, HealthCheckPort: &k.port, HealthCheckPath: api.Optional(k.path), Matcher: g.matcher(),
		HealthCheckIntervalSeconds: &k.interval, HealthCheckTimeoutSeconds: &k.timeout,
		HealthyThresholdCount: &k.healthy, UnhealthyThresholdCount: &k.unhealthy,
	})
	return err
}
