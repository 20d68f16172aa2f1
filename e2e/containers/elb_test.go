package containers_test

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
)

func (c *conversation) classic() {
	api, name := elb.NewFromConfig(c.account), new("classic")
	listener := func(port, instancePort int32) []types.Listener {
		return []types.Listener{{Protocol: new("TCP"), LoadBalancerPort: port, InstanceProtocol: new("TCP"), InstancePort: &instancePort}}
	}
	create := &elb.CreateLoadBalancerInput{
		LoadBalancerName: name, Listeners: listener(80, 30080), Subnets: c.subnets[:1], SecurityGroups: []string{*c.group},
		Tags: []types.Tag{{Key: new("team"), Value: new("edge")}},
	}
	c.name("classic-host", call(c, "", api.CreateLoadBalancer, create).DNSName)
	create.Listeners = listener(81, 30081)
	refuse(c, "name taken", api.CreateLoadBalancer, create)
	call(c, "", api.CreateLoadBalancerListeners,
		&elb.CreateLoadBalancerListenersInput{LoadBalancerName: name, Listeners: listener(443, 30443)})
	refuse(c, "port taken", api.CreateLoadBalancerListeners,
		&elb.CreateLoadBalancerListenersInput{LoadBalancerName: name, Listeners: listener(443, 1)})
	call(c, "", api.ConfigureHealthCheck, &elb.ConfigureHealthCheckInput{LoadBalancerName: name, HealthCheck: &types.HealthCheck{
		Target: new("HTTP:10256/healthz"), Interval: aws.Int32(10), Timeout: aws.Int32(5),
		HealthyThreshold: aws.Int32(2), UnhealthyThreshold: aws.Int32(6),
	}})
	call(c, "", api.AttachLoadBalancerToSubnets, &elb.AttachLoadBalancerToSubnetsInput{LoadBalancerName: name, Subnets: c.subnets[1:]})
	call(c, "", api.ApplySecurityGroupsToLoadBalancer,
		&elb.ApplySecurityGroupsToLoadBalancerInput{LoadBalancerName: name, SecurityGroups: []string{*c.group}})
	instances := []types.Instance{{InstanceId: c.instance}}
	call(c, "", api.RegisterInstancesWithLoadBalancer,
		&elb.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: name, Instances: instances})
	call(c, "", api.DescribeInstanceHealth, &elb.DescribeInstanceHealthInput{LoadBalancerName: name})

	call(c, "", api.CreateLoadBalancerPolicy, &elb.CreateLoadBalancerPolicyInput{
		LoadBalancerName: name, PolicyName: new("proxy"), PolicyTypeName: new("ProxyProtocolPolicyType"),
		PolicyAttributes: []types.PolicyAttribute{{AttributeName: new("ProxyProtocol"), AttributeValue: new("true")}},
	})
	call(c, "", api.SetLoadBalancerPoliciesForBackendServer, &elb.SetLoadBalancerPoliciesForBackendServerInput{
		LoadBalancerName: name, InstancePort: aws.Int32(30080), PolicyNames: []string{"proxy"},
	})
	call(c, "", api.DescribeLoadBalancerPolicies, &elb.DescribeLoadBalancerPoliciesInput{LoadBalancerName: name})
	refuse(c, "unknown", api.DescribeLoadBalancerPolicies,
		&elb.DescribeLoadBalancerPoliciesInput{LoadBalancerName: name, PolicyNames: []string{"other"}})
	call(c, "", api.DescribeLoadBalancerAttributes, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerName: name})
	call(c, "", api.ModifyLoadBalancerAttributes, &elb.ModifyLoadBalancerAttributesInput{
		LoadBalancerName: name,
		LoadBalancerAttributes: &types.LoadBalancerAttributes{
			CrossZoneLoadBalancing: &types.CrossZoneLoadBalancing{Enabled: true},
			ConnectionSettings:     &types.ConnectionSettings{IdleTimeout: aws.Int32(120)},
		},
	})
	call(c, "modified", api.DescribeLoadBalancerAttributes, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerName: name})
	call(c, "", api.DescribeTags, &elb.DescribeTagsInput{LoadBalancerNames: []string{*name}})
	describe := &elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{*name}}
	call(c, "", api.DescribeLoadBalancers, describe)

	call(c, "", api.DeregisterInstancesFromLoadBalancer,
		&elb.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: name, Instances: instances})
	call(c, "", api.DetachLoadBalancerFromSubnets, &elb.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: name, Subnets: c.subnets[1:]})
	call(c, "", api.DeleteLoadBalancerListeners,
		&elb.DeleteLoadBalancerListenersInput{LoadBalancerName: name, LoadBalancerPorts: []int32{443}})
	call(c, "", api.DeleteLoadBalancer, &elb.DeleteLoadBalancerInput{LoadBalancerName: name})
	call(c, "again", api.DeleteLoadBalancer, &elb.DeleteLoadBalancerInput{LoadBalancerName: name})
	refuse(c, "deleted", api.DescribeLoadBalancers, describe)
}
