package containers_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

// This starts lbsim serve from the Dockerfile, builds a Network Load Balancer, and sends a request through it.
func Example() {
	ctx := context.Background()
	image, remove := dockerfile()
	defer remove()
	lbsim, err := testcontainers.Run(ctx, "",
		testcontainers.WithDockerfile(image),
		testcontainers.WithCmd("--cloud", "aws", "--speed", "50"),
		onLoopback("4566/tcp", "3128/tcp"),
		testcontainers.WithWaitStrategy(wait.ForLog("LBSIM_PROXY")),
	)
	defer testcontainers.TerminateContainer(lbsim) //nolint:errcheck // the example is over
	check(err)
	account := config(must(lbsim.PortEndpoint(ctx, "4566/tcp", "http")))
	compute, balancing := ec2.NewFromConfig(account), elbv2.NewFromConfig(account)

	node := must(compute.DescribeInstances(ctx, nil)).Reservations[0].Instances[0]
	must(compute.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: node.SecurityGroups[0].GroupId, CidrIp: new("0.0.0.0/0"), IpProtocol: new("tcp"),
		FromPort: aws.Int32(30080), ToPort: aws.Int32(30080),
	}))
	group := must(balancing.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
		Name: new("web"), Protocol: "TCP", Port: aws.Int32(30080), VpcId: node.VpcId,
	})).TargetGroups[0].TargetGroupArn
	nlb := must(balancing.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
		Name: new("web"), Type: "network", Subnets: []string{*node.SubnetId},
	})).LoadBalancers[0]
	must(balancing.CreateListener(ctx, &elbv2.CreateListenerInput{
		LoadBalancerArn: nlb.LoadBalancerArn, Protocol: "TCP", Port: aws.Int32(80),
		DefaultActions: []types.Action{{Type: "forward", TargetGroupArn: group}},
	}))
	must(balancing.RegisterTargets(ctx, &elbv2.RegisterTargetsInput{
		TargetGroupArn: group, Targets: []types.TargetDescription{{Id: node.InstanceId}},
	}))
	waiter := elbv2.NewTargetInServiceWaiter(balancing, func(o *elbv2.TargetInServiceWaiterOptions) {
		o.MinDelay, o.MaxDelay = time.Second, time.Second
	})
	check(waiter.Wait(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group}, time.Minute))

	proxy := must(url.Parse(must(lbsim.PortEndpoint(ctx, "3128/tcp", "http"))))
	visitor := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}, Timeout: time.Minute}
	reply := must(visitor.Get("http://" + *nlb.DNSName))
	defer reply.Body.Close()
	fmt.Printf("%s from %.5s\n", reply.Status, must(io.ReadAll(reply.Body)))
	// Output: 200 OK from hello
}

// dockerfile builds from source, or from the static binary that LBSIM_PREBUILT names.
func dockerfile() (image testcontainers.FromDockerfile, remove func()) {
	const root = "../.."
	binary := os.Getenv("LBSIM_PREBUILT")
	if binary == "" {
		return testcontainers.FromDockerfile{Context: root}, func() {}
	}
	folder := must(os.MkdirTemp("", "lbsim-image-"))
	for name, from := range map[string]string{"Dockerfile": root + "/Dockerfile", "LICENSE": root + "/LICENSE", "lbsim": binary} {
		check(os.WriteFile(filepath.Join(folder, name), must(os.ReadFile(from)), 0o755))
	}
	return testcontainers.FromDockerfile{
		Context: folder, BuildOptionsModifier: func(o *client.ImageBuildOptions) { o.Target = "prebuilt" },
	}, func() { check(os.RemoveAll(folder)) }
}

// onLoopback publishes ports to this machine only, because neither lbsim nor an emulator asks who is calling.
func onLoopback(ports ...string) testcontainers.CustomizeRequestOption {
	return func(r *testcontainers.GenericContainerRequest) error {
		r.ExposedPorts = ports
		r.HostConfigModifier = func(h *container.HostConfig) {
			h.PortBindings = network.PortMap{}
			for _, port := range ports {
				h.PortBindings[network.MustParsePort(port)] = []network.PortBinding{{HostIP: netip.MustParseAddr("127.0.0.1")}}
			}
		}
		return nil
	}
}

// config takes nothing from the environment. Emulators tell the APIs apart by the signature, so there are keys.
func config(endpoint string) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &endpoint, RetryMaxAttempts: 1,
		HTTPClient: &http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Minute},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
		}),
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
