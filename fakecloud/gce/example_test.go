package gce_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	compute "google.golang.org/api/compute/v1"
	"google.golang.org/api/option"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/sim"
)

// Google's SDK reads an address that was reserved by hand.
func Example() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	project, err := gce.New(fakecloud.Config{Network: network, Seed: 1}, netip.MustParsePrefix("10.240.0.0/12"))
	if err != nil {
		panic(err)
	}
	if err := project.Reserve(gce.Address{Name: "shop", Internal: true, IP: netip.MustParseAddr("10.0.0.99")}); err != nil {
		panic(err)
	}

	client, err := compute.NewService(context.Background(),
		option.WithEndpoint("http://gce.invalid/compute/v1/"),
		option.WithHTTPClient(&http.Client{Transport: fakecloud.Transport(project)}))
	if err != nil {
		panic(err)
	}
	address, err := client.Addresses.Get(gce.Project, gce.Region, "shop").Do()
	if err != nil {
		panic(err)
	}
	fmt.Println(address.AddressType, address.Address, address.Status)
	// Output: INTERNAL 10.0.0.99 RESERVED
}
