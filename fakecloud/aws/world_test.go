package aws_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/sim"
)

const certificate = "arn:aws:acm:us-east-1:000000000000:certificate/web"

// A world is a VPC with three public subnets, each in its own zone and with one instance, and the official clients.
type world struct {
	*testing.T
	ctx     context.Context
	cloud   *aws.Cloud
	network *sim.Network
	faults  fakecloud.Faults
	calls   []fakecloud.Call

	ec2 *ec2.Client
	elb *elb.Client
	v2  *elbv2.Client

	vpc, group         string
	subnets, instances []string
	addresses          []netip.Addr
}

// must panics with the cloud's error, so that calls can nest.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

func newWorld(t *testing.T) *world {
	w := &world{T: t, ctx: t.Context(), network: sim.NewNetwork(sim.Config{Seed: 1})}
	t.Cleanup(w.network.Close)
	w.cloud = aws.New(fakecloud.Config{Network: w.network, Seed: 1, Faults: &w.faults, OnCall: func(c fakecloud.Call) {
		w.calls = append(w.calls, c)
	}})
	config := sdk.Config{
		Region: aws.Region, BaseEndpoint: new("http://aws.invalid"), Credentials: sdk.AnonymousCredentials{},
		HTTPClient: &http.Client{Transport: fakecloud.Transport(w.cloud)}, Retryer: func() sdk.Retryer { return sdk.NopRetryer{} },
	}
	w.ec2, w.elb, w.v2 = ec2.NewFromConfig(config), elb.NewFromConfig(config), elbv2.NewFromConfig(config)

	w.cloud.AddCertificate(certificate, tls.Certificate{})
	w.vpc = must(w.cloud.AddVPC(netip.MustParsePrefix("10.0.0.0/16"), netip.MustParsePrefix("10.240.0.0/12")))
	w.group = must(w.cloud.AddSecurityGroup(aws.SecurityGroup{VPC: w.vpc, Name: "nodes"}))
	for zone := range 3 {
		n := strconv.Itoa(zone + 1)
		subnet := must(w.cloud.AddSubnet(aws.Subnet{VPC: w.vpc, Zone: aws.ZoneName(zone), CIDR: netip.MustParsePrefix("10.0." + n + ".0/24")}))
		w.check(w.cloud.SetPublic(subnet, true))
		id, address, err := w.cloud.AddInstance(aws.Instance{
			Subnet: subnet, Groups: []string{w.group}, Pods: netip.MustParsePrefix("10.240." + n + ".0/24"),
			Tags: map[string]string{"Name": "node-" + n},
		})
		w.check(err)
		w.subnets, w.instances, w.addresses = append(w.subnets, subnet), append(w.instances, id), append(w.addresses, address)
	}
	return w
}

func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t)) })
}

// pass lets time go by for the cloud, and then as much for the network.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	w.network.Advance(d)
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) refused(err error, code string) {
	w.Helper()
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != code {
		w.Errorf("got %v, want the error %s", err, code)
	}
}

// A refusal is a call that must fail with a code.
type refusal struct {
	name, code string
	call       func(w *world) error
}

func testRefusals(t *testing.T, refusals []refusal) {
	for _, r := range refusals {
		t.Run(r.name, func(t *testing.T) { inWorld(t, func(w *world) { w.refused(r.call(w), r.code) }) })
	}
}

func edited[T any](v *T, edits []func(*T)) *T {
	for _, edit := range edits {
		edit(v)
	}
	return v
}

type (
	nlbInput      = elbv2.CreateLoadBalancerInput
	groupInput    = elbv2.CreateTargetGroupInput
	listenerInput = elbv2.CreateListenerInput
	classicInput  = elb.CreateLoadBalancerInput
)

func (w *world) createNLB(name string, edits ...func(*nlbInput)) (v2types.LoadBalancer, error) {
	out, err := w.v2.CreateLoadBalancer(w.ctx, edited(&nlbInput{Name: &name, Type: "network", Subnets: w.subnets[:2]}, edits))
	if err != nil {
		return v2types.LoadBalancer{}, err
	}
	return out.LoadBalancers[0], nil
}

func (w *world) nlb(name string, edits ...func(*nlbInput)) *string {
	return must(w.createNLB(name, edits...)).LoadBalancerArn
}

func (w *world) createGroup(name string, edits ...func(*groupInput)) (*string, error) {
	out, err := w.v2.CreateTargetGroup(w.ctx, edited(&groupInput{Name: &name, Protocol: "TCP", Port: new(int32(8080)), VpcId: &w.vpc}, edits))
	if err != nil {
		return nil, err
	}
	return out.TargetGroups[0].TargetGroupArn, nil
}

func (w *world) targetGroup(name string, edits ...func(*groupInput)) *string {
	return must(w.createGroup(name, edits...))
}

func byIP(in *groupInput) { in.TargetType = "ip" }

func forwardTo(group *string) []v2types.Action {
	return []v2types.Action{{Type: "forward", TargetGroupArn: group}}
}

func (w *world) listen(nlb, group *string, port int32, edits ...func(*listenerInput)) (*string, error) {
	out, err := w.v2.CreateListener(w.ctx,
		edited(&listenerInput{LoadBalancerArn: nlb, Protocol: "TCP", Port: &port, DefaultActions: forwardTo(group)}, edits))
	if err != nil {
		return nil, err
	}
	return out.Listeners[0].ListenerArn, nil
}

func withTLS(in *listenerInput) {
	in.Protocol, in.Certificates = "TLS", []v2types.Certificate{{CertificateArn: new(certificate)}}
}

func targets(ids ...string) (all []v2types.TargetDescription) {
	for _, id := range ids {
		all = append(all, v2types.TargetDescription{Id: &id})
	}
	return all
}

func (w *world) register(group *string, ids ...string) error {
	return errorOf(w.v2.RegisterTargets(w.ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: group, Targets: targets(ids...)}))
}

func (w *world) setNLBAttribute(nlb *string, key, value string) error {
	return errorOf(w.v2.ModifyLoadBalancerAttributes(w.ctx, &elbv2.ModifyLoadBalancerAttributesInput{
		LoadBalancerArn: nlb, Attributes: []v2types.LoadBalancerAttribute{{Key: &key, Value: &value}},
	}))
}

func (w *world) setGroupAttribute(group *string, key, value string) error {
	return errorOf(w.v2.ModifyTargetGroupAttributes(w.ctx, &elbv2.ModifyTargetGroupAttributesInput{
		TargetGroupArn: group, Attributes: []v2types.TargetGroupAttribute{{Key: &key, Value: &value}},
	}))
}

func classicListener(protocol string, port, instancePort int32) elbtypes.Listener {
	return elbtypes.Listener{Protocol: &protocol, LoadBalancerPort: port, InstancePort: &instancePort}
}

func (w *world) createClassic(name string, edits ...func(*classicInput)) (*elb.CreateLoadBalancerOutput, error) {
	return w.elb.CreateLoadBalancer(w.ctx, edited(&classicInput{
		LoadBalancerName: &name, Subnets: w.subnets[:2], Listeners: []elbtypes.Listener{classicListener("tcp", 80, 8080)},
	}, edits))
}

func (w *world) classic(name string, edits ...func(*classicInput)) *string {
	must(w.createClassic(name, edits...))
	return &name
}

func tcpFrom(cidr string, port int32) ec2types.IpPermission {
	return ec2types.IpPermission{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, IpRanges: []ec2types.IpRange{{CidrIp: &cidr}}}
}

func allFrom(group string) ec2types.IpPermission {
	return ec2types.IpPermission{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &group}}}
}

func (w *world) authorize(group string, permissions ...ec2types.IpPermission) error {
	return errorOf(w.ec2.AuthorizeSecurityGroupIngress(w.ctx,
		&ec2.AuthorizeSecurityGroupIngressInput{GroupId: &group, IpPermissions: permissions}))
}

func (w *world) createSecurityGroup(vpc, name string) (*ec2.CreateSecurityGroupOutput, error) {
	return w.ec2.CreateSecurityGroup(w.ctx, &ec2.CreateSecurityGroupInput{VpcId: &vpc, GroupName: &name, Description: &name})
}

func (w *world) securityGroup(name string) string {
	return *must(w.createSecurityGroup(w.vpc, name)).GroupId
}

func (w *world) createSubnet(vpc, cidr string, zone int) (*ec2.CreateSubnetOutput, error) {
	return w.ec2.CreateSubnet(w.ctx, &ec2.CreateSubnetInput{VpcId: &vpc, CidrBlock: &cidr, AvailabilityZone: new(aws.ZoneName(zone))})
}

func (w *world) runInstances(subnet string, n int32) (*ec2.RunInstancesOutput, error) {
	return w.ec2.RunInstances(w.ctx, &ec2.RunInstancesInput{ImageId: new("ami-1"), SubnetId: &subnet, MinCount: &n, MaxCount: &n})
}

// elsewhere makes a second VPC, without a gateway.
func (w *world) elsewhere() (other struct{ vpc, subnet, instance string }) {
	other.vpc = *must(w.ec2.CreateVpc(w.ctx, &ec2.CreateVpcInput{CidrBlock: new("172.16.0.0/16")})).Vpc.VpcId
	other.subnet = *must(w.createSubnet(other.vpc, "172.16.0.0/24", 3)).Subnet.SubnetId
	other.instance = *must(w.runInstances(other.subnet, 1)).Instances[0].InstanceId
	return other
}

func filters(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}
