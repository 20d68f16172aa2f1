package aws_test

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

// health lists "state reason" for each target, in the order of their addresses.
func (w *world) health(group *string, ids ...string) (states []string) {
	out := must(w.v2.DescribeTargetHealth(w.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group, Targets: targets(ids...)}))
	for _, d := range out.TargetHealthDescriptions {
		states = append(states, strings.TrimSpace(string(d.TargetHealth.State)+" "+string(d.TargetHealth.Reason)))
	}
	return states
}

// serve puts a host that accepts connections to port 8080 at an instance's address.
func (w *world) serve(instance int) {
	w.network.Do(func() {
		host := must(w.network.AddHost(w.instances[instance], w.addresses[instance], sim.InRegion))
		host.Listen(8080, func(c *sim.Conn) { _ = c.Close() })
	})
}

func TestTargetHealthFollowsTheProbes(t *testing.T) {
	inWorld(t, func(w *world) {
		const unused, failed = "unused Target.NotInUse", "unhealthy Target.FailedHealthChecks"
		w.serve(0)
		w.serve(2)
		group := w.targetGroup("web")
		w.check(w.register(group, w.instances...))
		w.equal("without a listener", w.health(group), []string{unused, unused, unused})

		must(w.listen(w.nlb("web"), group, 80))
		const registering = "initial Elb.RegistrationInProgress"
		w.equal("at first", w.health(group), []string{registering, registering, unused})
		w.pass(3 * time.Minute)
		w.equal("behind a closed security group", w.health(group), []string{failed, failed, unused})

		w.check(w.authorize(w.group, tcpFrom("10.0.0.0/16", 8080)))
		w.pass(3 * time.Minute)
		w.equal("once it is open", w.health(group), []string{"healthy", failed, unused})

		must(w.v2.DeregisterTargets(w.ctx, &elbv2.DeregisterTargetsInput{TargetGroupArn: group, Targets: targets(w.instances[0])}))
		w.pass(4 * time.Minute)
		w.equal("deregistered", w.health(group, w.instances[0]), []string{"draining Target.DeregistrationInProgress"})
		w.pass(4 * time.Minute)
		w.equal("drained", w.health(group, w.instances[0]), []string{"unused Target.NotRegistered"})
	})
}

func TestNLBLifecycle(t *testing.T) {
	inWorld(t, func(w *world) {
		front := w.securityGroup("front")
		guarded := func(in *nlbInput) { in.SecurityGroups = []string{front} }
		made := must(w.createNLB("web", guarded))
		nlb := made.LoadBalancerArn
		w.equal("first state", made.State.Code, v2types.LoadBalancerStateEnumProvisioning)
		w.equal("pending", w.cloud.Pending(), []string{"nlb/web is provisioning"})
		w.equal("hostname", strings.HasSuffix(*made.DNSName, ".elb.us-east-1.amazonaws.com"), true)
		w.equal("the same request again", w.nlb("web", guarded), nlb)
		w.check(elbv2.NewLoadBalancerAvailableWaiter(w.v2).Wait(w.ctx, &elbv2.DescribeLoadBalancersInput{Names: []string{"web"}}, time.Hour))

		zones := must(w.v2.SetSubnets(w.ctx, &elbv2.SetSubnetsInput{LoadBalancerArn: nlb, Subnets: w.subnets})).AvailabilityZones
		w.equal("third zone", *zones[2].ZoneName+" "+*zones[2].SubnetId, "us-east-1c "+w.subnets[2])

		old, next := w.targetGroup("old"), w.targetGroup("next")
		listener := must(w.listen(nlb, old, 80))
		changed := must(w.v2.ModifyListener(w.ctx, &elbv2.ModifyListenerInput{ListenerArn: listener, DefaultActions: forwardTo(next)})).
			Listeners[0]
		w.equal("a TCP listener's security policy", changed.SslPolicy, (*string)(nil))
		groups := must(w.v2.DescribeTargetGroups(w.ctx, &elbv2.DescribeTargetGroupsInput{LoadBalancerArn: nlb})).TargetGroups
		w.equal("groups after the swap", []any{len(groups), groups[0].TargetGroupArn, groups[0].LoadBalancerArns},
			[]any{1, next, []string{*nlb}})
		rule := must(w.v2.DescribeRules(w.ctx, &elbv2.DescribeRulesInput{ListenerArn: listener})).Rules[0]
		w.equal("default rule", []any{*rule.IsDefault, rule.Actions[0].TargetGroupArn}, []any{true, next})
		must(w.v2.DeleteTargetGroup(w.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: old}))

		for range 2 {
			must(w.v2.DeleteLoadBalancer(w.ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: nlb}))
		}
		must(w.v2.DeleteTargetGroup(w.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: next}))
		deleteFront := &ec2.DeleteSecurityGroupInput{GroupId: &front}
		w.refused(errorOf(w.ec2.DeleteSecurityGroup(w.ctx, deleteFront)), "DependencyViolation")
		w.pass(5 * time.Second)
		must(w.ec2.DeleteSecurityGroup(w.ctx, deleteFront))
		w.equal("what is left", w.cloud.Created(), []fakecloud.Resource(nil))
		w.equal("hostname is reused", *must(w.createNLB("web")).DNSName == *made.DNSName, false)
	})
}

func TestTargetGroupDefaultsAndChanges(t *testing.T) {
	inWorld(t, func(w *world) {
		attribute := func(group *string, key string) string {
			all := must(w.v2.DescribeTargetGroupAttributes(w.ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: group})).Attributes
			return *all[slices.IndexFunc(all, func(a v2types.TargetGroupAttribute) bool { return *a.Key == key })].Value
		}
		const preserve = "preserve_client_ip.enabled"
		instances, pods := w.targetGroup("instances"), w.targetGroup("pods", byIP)
		udp := w.targetGroup("udp", byIP, func(in *groupInput) { in.Protocol = "UDP" })
		w.equal(preserve, []string{attribute(instances, preserve), attribute(pods, preserve), attribute(udp, preserve)},
			[]string{"true", "false", "true"})
		w.check(w.setGroupAttribute(pods, preserve, "true"))
		w.equal("changed", attribute(pods, preserve), "true")

		probeBy := func(protocol v2types.ProtocolEnum) v2types.TargetGroup {
			return must(w.v2.ModifyTargetGroup(w.ctx, &elbv2.ModifyTargetGroupInput{TargetGroupArn: pods, HealthCheckProtocol: protocol})).
				TargetGroups[0]
		}
		g := probeBy("HTTP")
		w.equal("HTTP probe", []any{*g.HealthCheckPath, *g.Matcher.HttpCode, *g.HealthCheckIntervalSeconds}, []any{"/", "200-399", int32(30)})
		w.equal("a TCP probe's path", probeBy("TCP").HealthCheckPath, (*string)(nil))

		w.check(w.register(pods, "10.240.2.7"))
		health := must(w.v2.DescribeTargetHealth(w.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: pods})).TargetHealthDescriptions
		w.equal("a pod's zone", *health[0].Target.AvailabilityZone, "us-east-1b")

		twice := []v2types.TargetDescription{{Id: &w.instances[0], Port: new(int32(1))}, {Id: &w.instances[0], Port: new(int32(2))}}
		must(w.v2.RegisterTargets(w.ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: instances, Targets: twice}))
		w.equal("one instance on two ports", len(w.health(instances)), 2)
		w.check(w.cloud.TerminateInstance(w.instances[0]))
		w.equal("after termination", w.health(instances), []string(nil))
	})
}

func TestListenerSettingsReachThePlan(t *testing.T) {
	inWorld(t, func(w *world) {
		allocation := must(w.ec2.AllocateAddress(w.ctx, &ec2.AllocateAddressInput{}))
		nlb := w.nlb("web", func(in *nlbInput) { mapped(in, v2types.SubnetMapping{AllocationId: allocation.AllocationId}) })
		group := w.targetGroup("web")
		must(w.v2.ModifyListenerAttributes(w.ctx, &elbv2.ModifyListenerAttributesInput{
			ListenerArn: must(w.listen(nlb, group, 80)),
			Attributes:  []v2types.ListenerAttribute{{Key: new("tcp.idle_timeout.seconds"), Value: new("900")}},
		}))
		secure := must(w.listen(nlb, group, 443, withTLS, func(in *listenerInput) { in.AlpnPolicy = []string{"HTTP2Only"} }))
		extra := []v2types.Certificate{{CertificateArn: new(certificate)}}
		must(w.v2.AddListenerCertificates(w.ctx, &elbv2.AddListenerCertificatesInput{ListenerArn: secure, Certificates: extra}))
		w.check(w.setGroupAttribute(group, "target_group_health.dns_failover.minimum_healthy_targets.count", "2"))
		w.pass(time.Minute)

		b := w.network.Plan().Balancers[0]
		w.equal("address", b.Frontends[0].Address == netip.MustParseAddr(*allocation.PublicIp), true)
		w.equal("idle timeout", b.Listeners[0].PassThrough.Idle, 900*time.Second)
		w.equal("certificates", len(b.Listeners[1].Proxy.Certificates), 2)
		view, _ := w.cloud.Balancer(*allocation.PublicIp)
		w.equal("not modelled", view.NotModelled, []string{
			"the attribute target_group_health.dns_failover.minimum_healthy_targets.count=2",
		})

		must(w.v2.RemoveListenerCertificates(w.ctx, &elbv2.RemoveListenerCertificatesInput{ListenerArn: secure, Certificates: extra}))
		left := must(w.v2.DescribeListenerCertificates(w.ctx, &elbv2.DescribeListenerCertificatesInput{ListenerArn: secure})).Certificates
		w.equal("certificates left", []any{len(left), *left[0].IsDefault}, []any{1, true})
	})
}

func TestELBv2TagsAndPaging(t *testing.T) {
	inWorld(t, func(w *world) {
		var arns []string
		for i := range 7 {
			arns = append(arns, *w.targetGroup("g"+strconv.Itoa(i), func(in *groupInput) {
				in.Tags = []v2types.Tag{{Key: new("a"), Value: new("1")}}
			}))
		}
		must(w.v2.AddTags(w.ctx, &elbv2.AddTagsInput{ResourceArns: arns, Tags: []v2types.Tag{{Key: new("b"), Value: new("2")}}}))
		must(w.v2.RemoveTags(w.ctx, &elbv2.RemoveTagsInput{ResourceArns: arns[:1], TagKeys: []string{"a"}}))
		tagged := must(w.v2.DescribeTags(w.ctx, &elbv2.DescribeTagsInput{ResourceArns: arns[:2]})).TagDescriptions
		w.equal("tags", []any{len(tagged[0].Tags), *tagged[0].Tags[0].Key, len(tagged[1].Tags)}, []any{1, "b", 2})

		// Deleting what has been listed must not make the next page skip anything.
		var listed []string
		for pages := elbv2.NewDescribeTargetGroupsPaginator(w.v2,
			&elbv2.DescribeTargetGroupsInput{PageSize: new(int32(3))}); pages.HasMorePages(); {
			groups := must(pages.NextPage(w.ctx)).TargetGroups
			w.equal("page is within its size", len(groups) <= 3, true)
			for _, g := range groups {
				listed = append(listed, *g.TargetGroupArn)
				must(w.v2.DeleteTargetGroup(w.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: g.TargetGroupArn}))
			}
		}
		w.equal("listed", listed, arns)
	})
}
