package aws_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/sim"
)

// AWS's SDK makes a target group in a VPC that was set up by hand.
func Example() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	account := aws.New(fakecloud.Config{Network: network, Seed: 1})
	vpc, err := account.AddVPC(netip.MustParsePrefix("10.0.0.0/16"))
	if err != nil {
		panic(err)
	}

	client := elbv2.New(elbv2.Options{
		Region: aws.Region, BaseEndpoint: new("http://aws.invalid"), Credentials: sdk.AnonymousCredentials{},
		HTTPClient: &http.Client{Transport: fakecloud.Transport(account)},
	})
	made, err := client.CreateTargetGroup(context.Background(), &elbv2.CreateTargetGroupInput{
		Name: new("web"), VpcId: &vpc, Protocol: "TCP", Port: new(int32(30080)),
	})
	if err != nil {
		panic(err)
	}
	group := made.TargetGroups[0]
	fmt.Println("probed on", *group.HealthCheckPort, "every", *group.HealthCheckIntervalSeconds, "seconds")
	// Output: probed on traffic-port every 30 seconds
}
