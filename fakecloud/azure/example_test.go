package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/sim"
)

// Azure's SDK reads a public IP address that was made by hand.
func Example() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	account := azure.New(fakecloud.Config{Network: network, Seed: 1})
	if err := account.AddPublicIP("", "shop", netip.MustParseAddr("203.0.113.9")); err != nil {
		panic(err)
	}

	const endpoint = "https://azure.invalid"
	// The credential may give any token.
	client, err := armnetwork.NewPublicIPAddressesClient(azure.Subscription, token{}, &arm.ClientOptions{ClientOptions: policy.ClientOptions{
		Cloud: cloud.Configuration{
			Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: endpoint, Audience: endpoint}},
		},
		Transport: &http.Client{Transport: fakecloud.Transport(account)},
	}})
	if err != nil {
		panic(err)
	}
	address, err := client.Get(context.Background(), azure.ResourceGroup, "shop", nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(*address.SKU.Name, *address.Properties.IPAddress)
	// Output: Standard 203.0.113.9
}
