package containers_test

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

func (c *conversation) network() {
	api := elbv2.NewFromConfig(c.account)
	nlb, group := c.balancerCalls(api), c.targetGroupCalls(api)

	create := &elbv2.CreateListenerInput{
		LoadBalancerArn: nlb, Protocol: "TCP", Port: aws.Int32(80), DefaultActions: []types.Action{{Type: "forward", TargetGroupArn: group}},
	}
	listener := c.name("listener", call(c, "", api.CreateListener, create).Listeners[0].ListenerArn)
	call(c, "", api.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: listener, Port: aws.Int32(8080)})
	call(c, "", api.DescribeListeners, &elbv2.DescribeListenersInput{LoadBalancerArn: nlb})
	call(c, "", api.DescribeListenerAttributes, &elbv2.DescribeListenerAttributesInput{ListenerArn: listener})
	call(c, "by balancer", api.DescribeTargetGroups, &elbv2.DescribeTargetGroupsInput{LoadBalancerArn: nlb})
	create.Protocol = "HTTP"
	refuse(c, "HTTP", api.CreateListener, create)

	targets := []types.TargetDescription{{Id: c.instance}}
	call(c, "", api.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: group, Targets: targets})
	call(c, "", api.DescribeTargetHealth, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group})
	call(c, "", api.DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: group, Targets: targets})
	call(c, "", api.AddTags, &elbv2.AddTagsInput{
		ResourceArns: []string{*group}, Tags: []types.Tag{{Key: new("a"), Value: new("1")}, {Key: new("b"), Value: new("2")}},
	})
	call(c, "", api.RemoveTags, &elbv2.RemoveTagsInput{ResourceArns: []string{*group}, TagKeys: []string{"a"}})
	call(c, "", api.DescribeTags, &elbv2.DescribeTagsInput{ResourceArns: []string{*nlb, *group}})

	refuse(c, "in use", api.DeleteTargetGroup, &elbv2.DeleteTargetGroupInput{TargetGroupArn: group})
	call(c, "", api.DeleteListener, &elbv2.DeleteListenerInput{ListenerArn: listener})
	refuse(c, "again", api.DeleteListener, &elbv2.DeleteListenerInput{ListenerArn: listener})
	call(c, "", api.DeleteTargetGroup, &elbv2.DeleteTargetGroupInput{TargetGroupArn: group})
	refuse(c, "deleted", api.DescribeTargetGroups, &elbv2.DescribeTargetGroupsInput{Names: []string{"web"}})
	call(c, "", api.DeleteLoadBalancer, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: nlb})
	call(c, "again", api.DeleteLoadBalancer, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: nlb})
	refuse(c, "deleted", api.DescribeLoadBalancers, &elbv2.DescribeLoadBalancersInput{LoadBalancerArns: []string{*nlb}})
}

func (c *conversation) balancerCalls(api *elbv2.Client) *string {
	create := &elbv2.CreateLoadBalancerInput{
		Name: new("web"), Type: "network", Scheme: "internal", Subnets: c.subnets, SecurityGroups: []string{*c.group},
		Tags: []types.Tag{{Key: new("team"), Value: new("edge")}},
	}
	made := call(c, "", api.CreateLoadBalancer, create).LoadBalancers[0]
	c.name("nlb-host", made.DNSName)
	nlb := c.name("nlb", made.LoadBalancerArn)

	describe := &elbv2.DescribeLoadBalancersInput{Names: []string{"web"}}
	waiter := elbv2.NewLoadBalancerAvailableWaiter(api, func(o *elbv2.LoadBalancerAvailableWaiterOptions) {
		o.MinDelay = 100 * time.Millisecond
	})
	check(waiter.Wait(c.t.Context(), describe, time.Minute))
	call(c, "", api.DescribeLoadBalancers, describe)
	call(c, "", api.SetSecurityGroups, &elbv2.SetSecurityGroupsInput{LoadBalancerArn: nlb, SecurityGroups: []string{*c.group}})
	set := func(key string) *elbv2.ModifyLoadBalancerAttributesInput {
		return &elbv2.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: nlb, Attributes: []types.LoadBalancerAttribute{{Key: &key, Value: new("true")}},
		}
	}
	call(c, "", api.ModifyLoadBalancerAttributes, set("load_balancing.cross_zone.enabled"))
	refuse(c, "unknown", api.ModifyLoadBalancerAttributes, set("no.such.attribute"))
	call(c, "", api.DescribeLoadBalancerAttributes, &elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: nlb})

	create.Scheme = "internet-facing"
	refuse(c, "name taken", api.CreateLoadBalancer, create)
	create.Name, create.Subnets = new("other"), []string{"subnet-0123456789abcdef0"}
	refuse(c, "unknown subnet", api.CreateLoadBalancer, create)
	return nlb
}

func (c *conversation) targetGroupCalls(api *elbv2.Client) *string {
	create := &elbv2.CreateTargetGroupInput{Name: new("web"), Protocol: "TCP", Port: aws.Int32(30080), VpcId: c.vpc}
	group := c.name("targets", call(c, "", api.CreateTargetGroup, create).TargetGroups[0].TargetGroupArn)
	create.Port = aws.Int32(30081)
	refuse(c, "name taken", api.CreateTargetGroup, create)
	create.Name = new("a-name-that-is-longer-than-32-characters")
	refuse(c, "long name", api.CreateTargetGroup, create)
	create.Name, create.HealthCheckIntervalSeconds, create.HealthCheckTimeoutSeconds = new("other"), aws.Int32(10), aws.Int32(20)
	refuse(c, "long timeout", api.CreateTargetGroup, create)

	call(c, "", api.ModifyTargetGroup, &elbv2.ModifyTargetGroupInput{
		TargetGroupArn: group, HealthCheckProtocol: "HTTP", HealthCheckPort: new("10256"), HealthCheckPath: new("/healthz"),
		Matcher:                    &types.Matcher{HttpCode: new("200-299")},
		HealthCheckIntervalSeconds: aws.Int32(10), HealthCheckTimeoutSeconds: aws.Int32(6),
		HealthyThresholdCount: aws.Int32(3), UnhealthyThresholdCount: aws.Int32(3),
	})
	call(c, "", api.ModifyTargetGroupAttributes, &elbv2.ModifyTargetGroupAttributesInput{
		TargetGroupArn: group, Attributes: []types.TargetGroupAttribute{{Key: new("deregistration_delay.timeout_seconds"), Value: new("30")}},
	})
	call(c, "", api.DescribeTargetGroupAttributes, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: group})
	return group
}
