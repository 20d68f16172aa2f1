package linode_test

import (
	"context"
	"fmt"
	"net/http"

	"github.com/linode/linodego"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/sim"
)

// Linode's SDK makes a NodeBalancer, after a refusal that was arranged for it.
func Example() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	var faults fakecloud.Faults
	faults.Refuse("CreateNodeBalancer", "403", 1)
	account := linode.New(fakecloud.Config{Network: network, Seed: 1, Faults: &faults})

	client := linodego.NewClient(&http.Client{Transport: fakecloud.Transport(account)})
	client.SetToken("any")
	for range 2 {
		_, err := client.CreateNodeBalancer(context.Background(), linodego.NodeBalancerCreateOptions{Label: new("shop"), Region: linode.Region})
		fmt.Println("forbidden:", linodego.ErrHasStatus(err, http.StatusForbidden), "created:", len(account.Created()))
	}
	// Output:
	// forbidden: true created: 0
	// forbidden: false created: 1
}
