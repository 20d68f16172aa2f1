package aws_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

const (
	validation    = "ValidationError"
	configuration = "InvalidConfigurationRequest"
)

func nlbWith(edit func(w *world, in *nlbInput)) func(*world) error {
	return func(w *world) error { return errorOf(w.createNLB("web", func(in *nlbInput) { edit(w, in) })) }
}

func mapped(in *nlbInput, m v2types.SubnetMapping) {
	m.SubnetId = &in.Subnets[0]
	in.Subnets, in.SubnetMappings = nil, []v2types.SubnetMapping{m}
}

func TestNLBRefusals(t *testing.T) {
	named := func(name string) func(*world) error {
		return func(w *world) error { return errorOf(w.createNLB(name)) }
	}
	testRefusals(t, []refusal{
		{"long name", validation, named(strings.Repeat("a", 40))},
		{"internal- prefix", validation, named("internal-web")},
		{"underscore", validation, named("my_web")},
		{"trailing hyphen", validation, named("web-")},
		{"gateway type", validation, nlbWith(func(_ *world, in *nlbInput) { in.Type = "gateway" })},
		{"no subnet", validation, nlbWith(func(_ *world, in *nlbInput) { in.Subnets = nil })},
		{"unknown subnet", "SubnetNotFound", nlbWith(func(_ *world, in *nlbInput) { in.Subnets = []string{"subnet-0"} })},
		{"two subnets in one zone", configuration, nlbWith(func(w *world, in *nlbInput) {
			in.Subnets = []string{w.subnets[0], *must(w.createSubnet(w.vpc, "10.0.9.0/24", 0)).Subnet.SubnetId}
		})},
		{"subnets of two VPCs", configuration, nlbWith(func(w *world, in *nlbInput) {
			in.Subnets = []string{w.subnets[0], w.elsewhere().subnet}
		})},
		{"no internet gateway", "InvalidSubnet", nlbWith(func(w *world, in *nlbInput) { in.Subnets = []string{w.elsewhere().subnet} })},
		{"crowded subnet", "InvalidSubnet", nlbWith(func(w *world, _ *nlbInput) { must(w.runInstances(w.subnets[0], 243)) })},
		{"unknown security group", "InvalidSecurityGroup", nlbWith(func(_ *world, in *nlbInput) { in.SecurityGroups = []string{"sg-0"} })},
		{"same name, other scheme", "DuplicateLoadBalancerName", nlbWith(func(w *world, in *nlbInput) { w.nlb("web"); in.Scheme = "internal" })},
		{"repeated tag", "DuplicateTagKeys", nlbWith(func(_ *world, in *nlbInput) {
			in.Tags = []v2types.Tag{{Key: new("a")}, {Key: new("a")}}
		})},
		{"unknown allocation", "AllocationIdNotFound", nlbWith(func(_ *world, in *nlbInput) {
			mapped(in, v2types.SubnetMapping{AllocationId: new("eipalloc-0")})
		})},
		{"allocation in use", "ResourceInUse", nlbWith(func(w *world, in *nlbInput) {
			m := v2types.SubnetMapping{AllocationId: must(w.ec2.AllocateAddress(w.ctx, &ec2.AllocateAddressInput{})).AllocationId}
			w.nlb("first", func(in *nlbInput) { mapped(in, m) })
			mapped(in, m)
		})},
		{"private address outside the subnet", validation, nlbWith(func(_ *world, in *nlbInput) {
			in.Scheme = "internal"
			mapped(in, v2types.SubnetMapping{PrivateIPv4Address: new("10.0.2.50")})
		})},
		{"private address of an instance", configuration, nlbWith(func(w *world, in *nlbInput) {
			in.Scheme = "internal"
			mapped(in, v2types.SubnetMapping{PrivateIPv4Address: new(w.addresses[0].String())})
		})},
		{"51st balancer", "TooManyLoadBalancers", nlbWith(func(w *world, _ *nlbInput) {
			for i := range 50 {
				w.nlb("n" + strconv.Itoa(i))
			}
		})},
		{"unknown attribute", validation, func(w *world) error { return w.setNLBAttribute(w.nlb("web"), "idle_timeout.timeout_seconds", "60") }},
		{"logs without a bucket", validation, func(w *world) error { return w.setNLBAttribute(w.nlb("web"), "access_logs.s3.enabled", "true") }},
		{"deletion despite protection", "OperationNotPermitted", func(w *world) error {
			nlb := w.nlb("web")
			w.check(w.setNLBAttribute(nlb, "deletion_protection.enabled", "true"))
			return errorOf(w.v2.DeleteLoadBalancer(w.ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: nlb}))
		}},
		{"a first security group later", configuration, func(w *world) error {
			return errorOf(w.v2.SetSecurityGroups(w.ctx,
				&elbv2.SetSecurityGroupsInput{LoadBalancerArn: w.nlb("web"), SecurityGroups: []string{w.group}}))
		}},
		{"unknown name", "LoadBalancerNotFound", func(w *world) error {
			return errorOf(w.v2.DescribeLoadBalancers(w.ctx, &elbv2.DescribeLoadBalancersInput{Names: []string{"web"}}))
		}},
		{"made-up marker", validation, func(w *world) error {
			return errorOf(w.v2.DescribeLoadBalancers(w.ctx, &elbv2.DescribeLoadBalancersInput{Marker: new("2")}))
		}},
	})
}

func TestListenerRefusals(t *testing.T) {
	listener := func(edits ...func(*listenerInput)) func(*world) error {
		return func(w *world) error { return errorOf(w.listen(w.nlb("web"), w.targetGroup("web"), 80, edits...)) }
	}
	testRefusals(t, []refusal{
		{"port 70000", validation, listener(func(in *listenerInput) { in.Port = new(int32(70000)) })},
		{"HTTP", validation, listener(func(in *listenerInput) { in.Protocol = "HTTP" })},
		{"TLS without a certificate", validation, listener(func(in *listenerInput) { in.Protocol = "TLS" })},
		{"TCP with a certificate", validation, listener(withTLS, func(in *listenerInput) { in.Protocol = "TCP" })},
		{"unknown certificate", "CertificateNotFound",
			listener(withTLS, func(in *listenerInput) { in.Certificates[0].CertificateArn = new("arn:other") })},
		{"unknown security policy", "SSLPolicyNotFound", listener(withTLS, func(in *listenerInput) { in.SslPolicy = new("Strong") })},
		{"unknown ALPN policy", "ALPNPolicyNotFound", listener(withTLS, func(in *listenerInput) { in.AlpnPolicy = []string{"h2"} })},
		{"UDP to a TCP group", "IncompatibleProtocols", listener(func(in *listenerInput) { in.Protocol = "UDP" })},
		{"redirect", "InvalidLoadBalancerAction", listener(func(in *listenerInput) { in.DefaultActions[0].Type = "redirect" })},
		{"port taken", "DuplicateListener", func(w *world) error {
			w.check(listener()(w))
			return listener(withTLS)(w)
		}},
		{"51st listener", "TooManyListeners", func(w *world) error {
			nlb, group := w.nlb("web"), w.targetGroup("web")
			for i := range int32(50) {
				must(w.listen(nlb, group, 1000+i))
			}
			return listener()(w)
		}},
		{"group of another VPC", configuration, func(w *world) error {
			return errorOf(w.listen(w.nlb("web"), w.targetGroup("web", func(in *groupInput) { in.VpcId = new(w.elsewhere().vpc) }), 80))
		}},
		{"group of another balancer", "TargetGroupAssociationLimit", func(w *world) error {
			must(w.listen(w.nlb("first"), w.targetGroup("web"), 80))
			return listener()(w)
		}},
		{"too many certificates", "TooManyCertificates", func(w *world) error {
			w.check(w.cloud.SetQuota("certificates-per-network-load-balancer", 0))
			return errorOf(w.v2.AddListenerCertificates(w.ctx, &elbv2.AddListenerCertificatesInput{
				ListenerArn:  must(w.listen(w.nlb("web"), w.targetGroup("web"), 443, withTLS)),
				Certificates: []v2types.Certificate{{CertificateArn: new(certificate)}},
			}))
		}},
		{"deleted twice", "ListenerNotFound", func(w *world) error {
			in := &elbv2.DeleteListenerInput{ListenerArn: must(w.listen(w.nlb("web"), w.targetGroup("web"), 80))}
			must(w.v2.DeleteListener(w.ctx, in))
			return errorOf(w.v2.DeleteListener(w.ctx, in))
		}},
	})
}

func TestTargetGroupRefusals(t *testing.T) {
	group := func(edit func(*groupInput)) func(*world) error {
		return func(w *world) error { return errorOf(w.createGroup("web", edit)) }
	}
	attribute := func(key, value string, edits ...func(*groupInput)) func(*world) error {
		return func(w *world) error { return w.setGroupAttribute(w.targetGroup("web", edits...), key, value) }
	}
	ip := func(address string) func(*world) error {
		return func(w *world) error { return w.register(w.targetGroup("web", byIP), address) }
	}
	overQuota := func(quota string, crossZone bool) func(*world) error {
		return func(w *world) error {
			nlb, g := w.nlb("web"), w.targetGroup("web")
			must(w.listen(nlb, g, 80))
			w.check(w.setNLBAttribute(nlb, "load_balancing.cross_zone.enabled", strconv.FormatBool(crossZone)))
			w.check(w.cloud.SetQuota(quota, 2))
			return w.register(g, w.instances...)
		}
	}
	testRefusals(t, []refusal{
		{"long name", validation, group(func(in *groupInput) { in.Name = new(strings.Repeat("a", 33)) })},
		{"unknown VPC", validation, group(func(in *groupInput) { in.VpcId = new("vpc-0") })},
		{"threshold 99", validation, group(func(in *groupInput) { in.HealthyThresholdCount = new(int32(99)) })},
		{"interval 4", validation, group(func(in *groupInput) { in.HealthCheckIntervalSeconds = new(int32(4)) })},
		{"timeout above the interval", validation, group(func(in *groupInput) { in.HealthCheckTimeoutSeconds = new(int32(31)) })},
		{"path on a TCP probe", validation, group(func(in *groupInput) { in.HealthCheckPath = new("/") })},
		{"line break in the path", validation, group(func(in *groupInput) {
			in.HealthCheckProtocol, in.HealthCheckPath = "HTTP", new("/\r\nX: y")
		})},
		{"named probe port", validation, group(func(in *groupInput) { in.HealthCheckPort = new("http") })},
		{"status 600", validation, group(func(in *groupInput) {
			in.HealthCheckProtocol, in.Matcher = "HTTP", &v2types.Matcher{HttpCode: new("200-600")}
		})},
		{"same name, other type", "DuplicateTargetGroupName", func(w *world) error { w.targetGroup("web"); return group(byIP)(w) }},
		{"too many groups", "TooManyTargetGroups", func(w *world) error {
			w.check(w.cloud.SetQuota("target-groups", 0))
			return group(byIP)(w)
		}},
		{"unknown attribute", validation, attribute("slow_start.duration_seconds", "30")},
		{"long drain", validation, attribute("deregistration_delay.timeout_seconds", "3601")},
		{"UDP without the client's address", configuration,
			attribute("preserve_client_ip.enabled", "false", func(in *groupInput) { in.Protocol = "UDP" })},
		{"unknown instance", "InvalidTarget", func(w *world) error { return w.register(w.targetGroup("web"), "i-0") }},
		{"instance of another VPC", "InvalidTarget", func(w *world) error { return w.register(w.targetGroup("web"), w.elsewhere().instance) }},
		{"terminated instance", "InvalidTarget", func(w *world) error {
			w.check(w.cloud.TerminateInstance(w.instances[0]))
			return w.register(w.targetGroup("web"), w.instances[0])
		}},
		{"address in an instance group", validation, func(w *world) error { return w.register(w.targetGroup("web"), "10.0.1.5") }},
		{"instance in an IP group", validation, ip("i-0")},
		{"public address", validation, ip("203.0.113.9")},
		{"outside the VPC without a zone", validation, ip("192.168.0.9")},
		{"in no subnet", "InvalidTarget", ip("10.0.99.9")},
		{"too many in the group", "TooManyTargets", overQuota("targets-per-target-group", false)},
		{"too many in the balancer", "TooManyTargets", overQuota("targets-per-network-load-balancer", false)},
		{"too many in a zone with cross-zone", "TooManyTargets", overQuota("targets-per-availability-zone-per-network-load-balancer", true)},
		{"deleted in use", "ResourceInUse", func(w *world) error {
			g := w.targetGroup("web")
			must(w.listen(w.nlb("web"), g, 80))
			return errorOf(w.v2.DeleteTargetGroup(w.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: g}))
		}},
	})
}
