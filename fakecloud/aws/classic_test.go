package aws_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
)

func (w *world) describeClassic(name *string) elbtypes.LoadBalancerDescription {
	return must(w.elb.DescribeLoadBalancers(w.ctx, &elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{*name}})).
		LoadBalancerDescriptions[0]
}

func (w *world) configureCheck(name *string, target string, interval, timeout int32) error {
	return errorOf(w.elb.ConfigureHealthCheck(w.ctx,
		&elb.ConfigureHealthCheckInput{LoadBalancerName: name, HealthCheck: &elbtypes.HealthCheck{
			Target: &target, Interval: &interval, Timeout: &timeout, HealthyThreshold: new(int32(2)), UnhealthyThreshold: new(int32(2)),
		}}))
}

func (w *world) setClassicAttributes(name *string, a elbtypes.LoadBalancerAttributes) error {
	return errorOf(w.elb.ModifyLoadBalancerAttributes(w.ctx,
		&elb.ModifyLoadBalancerAttributesInput{LoadBalancerName: name, LoadBalancerAttributes: &a}))
}

func idleFor(seconds int32) elbtypes.LoadBalancerAttributes {
	return elbtypes.LoadBalancerAttributes{ConnectionSettings: &elbtypes.ConnectionSettings{IdleTimeout: &seconds}}
}

func classicInstances(ids ...string) (all []elbtypes.Instance) {
	for _, id := range ids {
		all = append(all, elbtypes.Instance{InstanceId: &id})
	}
	return all
}

func (w *world) registerInstances(name *string, ids ...string) error {
	return errorOf(w.elb.RegisterInstancesWithLoadBalancer(w.ctx,
		&elb.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: name, Instances: classicInstances(ids...)}))
}

func (w *world) createPolicy(name *string, kind, attribute, value string) error {
	return errorOf(w.elb.CreateLoadBalancerPolicy(w.ctx, &elb.CreateLoadBalancerPolicyInput{
		LoadBalancerName: name, PolicyName: new("policy"), PolicyTypeName: &kind,
		PolicyAttributes: []elbtypes.PolicyAttribute{{AttributeName: &attribute, AttributeValue: &value}},
	}))
}

func (w *world) setBackendPolicies(name *string, policies ...string) error {
	return errorOf(w.elb.SetLoadBalancerPoliciesForBackendServer(w.ctx, &elb.SetLoadBalancerPoliciesForBackendServerInput{
		LoadBalancerName: name, InstancePort: new(int32(8080)), PolicyNames: append([]string{}, policies...),
	}))
}

func TestClassicLifecycle(t *testing.T) {
	inWorld(t, func(w *world) {
		name := w.classic("web")
		d := w.describeClassic(name)
		w.equal("hostname", strings.HasSuffix(*d.DNSName, ".us-east-1.elb.amazonaws.com"), true)
		w.equal("the same request again", must(w.createClassic("web")).DNSName, d.DNSName)
		w.equal("defaults", []string{*d.ListenerDescriptions[0].Listener.Protocol, *d.HealthCheck.Target,
			*d.SourceSecurityGroup.GroupName, *d.Scheme},
			[]string{"TCP", "TCP:80", "default", "internet-facing"})

		secure := classicListener("ssl", 443, 8080)
		secure.SSLCertificateId = new(certificate)
		must(w.elb.CreateLoadBalancerListeners(w.ctx,
			&elb.CreateLoadBalancerListenersInput{LoadBalancerName: name, Listeners: []elbtypes.Listener{secure}}))
		must(w.elb.DeleteLoadBalancerListeners(w.ctx,
			&elb.DeleteLoadBalancerListenersInput{LoadBalancerName: name, LoadBalancerPorts: []int32{80}}))
		must(w.elb.AttachLoadBalancerToSubnets(w.ctx, &elb.AttachLoadBalancerToSubnetsInput{LoadBalancerName: name, Subnets: w.subnets[1:]}))
		must(w.elb.DetachLoadBalancerFromSubnets(w.ctx, &elb.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: name, Subnets: w.subnets[:1]}))
		must(w.elb.ApplySecurityGroupsToLoadBalancer(w.ctx,
			&elb.ApplySecurityGroupsToLoadBalancerInput{LoadBalancerName: name, SecurityGroups: []string{w.group}}))
		for range 2 {
			w.check(w.createPolicy(name, "ProxyProtocolPolicyType", "ProxyProtocol", "true"))
		}
		w.check(w.setBackendPolicies(name, "policy"))
		d = w.describeClassic(name)
		w.equal("changes", []any{len(d.ListenerDescriptions), *d.ListenerDescriptions[0].Listener.Protocol, d.Subnets,
			d.SecurityGroups, d.BackendServerDescriptions[0].PolicyNames},
			[]any{1, "SSL", w.subnets[1:], []string{w.group}, []string{"policy"}})
		w.check(w.setBackendPolicies(name))
		w.equal("back-end policies", len(w.describeClassic(name).BackendServerDescriptions), 0)

		w.check(w.setClassicAttributes(name, idleFor(4000)))
		w.check(w.setClassicAttributes(name, elbtypes.LoadBalancerAttributes{ConnectionDraining: &elbtypes.ConnectionDraining{Enabled: true}}))
		a := must(w.elb.DescribeLoadBalancerAttributes(w.ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerName: name})).
			LoadBalancerAttributes
		w.equal("attributes", []any{*a.ConnectionSettings.IdleTimeout, a.ConnectionDraining.Enabled, *a.ConnectionDraining.Timeout},
			[]any{int32(4000), true, int32(300)})

		must(w.elb.AddTags(w.ctx, &elb.AddTagsInput{LoadBalancerNames: []string{*name}, Tags: []elbtypes.Tag{{Key: new("a")}, {Key: new("b")}}}))
		must(w.elb.RemoveTags(w.ctx, &elb.RemoveTagsInput{LoadBalancerNames: []string{*name}, Tags: []elbtypes.TagKeyOnly{{Key: new("a")}}}))
		tags := must(w.elb.DescribeTags(w.ctx, &elb.DescribeTagsInput{LoadBalancerNames: []string{*name}})).TagDescriptions[0].Tags
		w.equal("tags", []any{len(tags), *tags[0].Key}, []any{1, "b"})

		for range 2 {
			must(w.elb.DeleteLoadBalancer(w.ctx, &elb.DeleteLoadBalancerInput{LoadBalancerName: name}))
		}
		w.refused(w.registerInstances(name, w.instances[0]), "LoadBalancerNotFound")
	})
}

func TestClassicInstanceHealth(t *testing.T) {
	inWorld(t, func(w *world) {
		front := w.securityGroup("front")
		name := w.classic("web", func(in *classicInput) { in.SecurityGroups = []string{front} })
		states := func() (all []string) {
			for _, s := range must(w.elb.DescribeInstanceHealth(w.ctx, &elb.DescribeInstanceHealthInput{LoadBalancerName: name})).InstanceStates {
				all = append(all, *s.State+" "+*s.ReasonCode)
			}
			return all
		}
		const out = "OutOfService Instance"
		w.serve(0)
		w.serve(2)
		w.check(w.configureCheck(name, "TCP:8080", 10, 5))
		w.check(w.registerInstances(name, w.instances...))
		w.equal("at first", states(), []string{"OutOfService ELB", "OutOfService ELB", out})
		w.pass(time.Minute)
		w.equal("behind a closed security group", states(), []string{out, out, out})
		w.check(w.authorize(w.group, allFrom(front)))
		w.pass(time.Minute)
		w.equal("once it admits the balancer's group", states(), []string{"InService N/A", out, out})
		must(w.elb.DeregisterInstancesFromLoadBalancer(w.ctx,
			&elb.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: name, Instances: classicInstances(w.instances[0])}))
		w.equal("deregistered", states(), []string{out, out})
	})
}

func TestClassicPaging(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, name := range []string{"c", "a", "b"} {
			w.classic(name)
		}
		var pages []string
		for p := elb.NewDescribeLoadBalancersPaginator(w.elb, &elb.DescribeLoadBalancersInput{PageSize: new(int32(2))}); p.HasMorePages(); {
			names := ""
			for _, d := range must(p.NextPage(w.ctx)).LoadBalancerDescriptions {
				names += *d.LoadBalancerName
			}
			pages = append(pages, names)
		}
		w.equal("pages", pages, []string{"ab", "c"})
	})
}

func TestClassicRefusals(t *testing.T) {
	classic := func(edit func(w *world, in *classicInput)) func(*world) error {
		return func(w *world) error { return errorOf(w.createClassic("web", func(in *classicInput) { edit(w, in) })) }
	}
	listeners := func(all ...elbtypes.Listener) func(*world) error {
		return classic(func(_ *world, in *classicInput) { in.Listeners = all })
	}
	toInstance := func(l elbtypes.Listener, protocol string) elbtypes.Listener { l.InstanceProtocol = &protocol; return l }
	check := func(target string, interval, timeout int32) func(*world) error {
		return func(w *world) error { return w.configureCheck(w.classic("web"), target, interval, timeout) }
	}
	testRefusals(t, []refusal{
		{"UDP", "UnsupportedProtocol", listeners(classicListener("udp", 53, 53))},
		{"instance port 0", validation, listeners(classicListener("tcp", 80, 0))},
		{"HTTP to TCP", validation, listeners(toInstance(classicListener("http", 80, 80), "tcp"))},
		{"SSL without a certificate", validation, listeners(classicListener("ssl", 443, 80))},
		{"port taken", "DuplicateListener", listeners(classicListener("tcp", 80, 1), classicListener("tcp", 80, 2))},
		{"one instance port, secure and not", configuration,
			listeners(classicListener("tcp", 80, 1), toInstance(classicListener("tcp", 81, 1), "ssl"))},
		{"unknown certificate", "CertificateNotFound", classic(func(_ *world, in *classicInput) {
			in.Listeners[0].Protocol, in.Listeners[0].SSLCertificateId = new("https"), new("arn:other")
		})},
		{"unknown scheme", "InvalidScheme", classic(func(_ *world, in *classicInput) { in.Scheme = new("private") })},
		{"unknown security group", "InvalidSecurityGroup", classic(func(_ *world, in *classicInput) { in.SecurityGroups = []string{"sg-0"} })},
		{"same name, other subnets", "DuplicateLoadBalancerName",
			classic(func(w *world, in *classicInput) { w.classic("web"); in.Subnets = w.subnets })},
		{"21st balancer", "TooManyLoadBalancers", classic(func(w *world, _ *classicInput) {
			for i := range 20 {
				w.classic("c" + strconv.Itoa(i))
			}
		})},
		{"second subnet in a zone", configuration, func(w *world) error {
			return errorOf(w.elb.AttachLoadBalancerToSubnets(w.ctx, &elb.AttachLoadBalancerToSubnetsInput{
				LoadBalancerName: w.classic("web"), Subnets: []string{*must(w.createSubnet(w.vpc, "10.0.9.0/24", 0)).Subnet.SubnetId},
			}))
		}},
		{"detaching every subnet", configuration, func(w *world) error {
			return errorOf(w.elb.DetachLoadBalancerFromSubnets(w.ctx,
				&elb.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: w.classic("web"), Subnets: w.subnets}))
		}},
		{"timeout equal to the interval", validation, check("TCP:80", 10, 10)},
		{"HTTP probe without a path", validation, check("HTTP:80", 10, 5)},
		{"TCP probe with a path", validation, check("TCP:80/", 10, 5)},
		{"idle for 4001 seconds", validation, func(w *world) error { return w.setClassicAttributes(w.classic("web"), idleFor(4001)) }},
		{"unknown instance", "InvalidInstance", func(w *world) error { return w.registerInstances(w.classic("web"), "i-0") }},
		{"instance of another VPC", "InvalidInstance", func(w *world) error {
			return w.registerInstances(w.classic("web"), w.elsewhere().instance)
		}},
		{"unknown policy", "PolicyNotFound", func(w *world) error { return w.setBackendPolicies(w.classic("web"), "policy") }},
		{"unknown policy type", "PolicyTypeNotFound", func(w *world) error { return w.createPolicy(w.classic("web"), "Fast", "a", "b") }},
		{"TLS 1.3 policy", configuration, func(w *world) error {
			return w.createPolicy(w.classic("web"), "SSLNegotiationPolicyType", "Reference-Security-Policy", "ELBSecurityPolicy-TLS13-1-2-2021-06")
		}},
		{"same policy name, other value", "DuplicatePolicyName", func(w *world) error {
			w.check(w.createPolicy(w.classic("web"), "ProxyProtocolPolicyType", "ProxyProtocol", "true"))
			return w.createPolicy(new("web"), "ProxyProtocolPolicyType", "ProxyProtocol", "false")
		}},
	})
}
