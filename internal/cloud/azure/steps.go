package azure

import (
	"fmt"
	"net/netip"
	"strconv"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
)

func withRange(text string, use func(netip.Prefix) error) error {
	r, err := netip.ParsePrefix(text)
	if err != nil || !r.Addr().Is4() {
		return fmt.Errorf("%q is not an IPv4 CIDR such as 10.0.128.0/24", text)
	}
	return use(r)
}

func steps() []cloud.Step {
	return []cloud.Step{{
		Pattern: `the virtual network has a subnet "([^"]+)" at "([^"]*)"`,
		Usage:   `the virtual network has a subnet "name" at "CIDR"`,
		Meaning: `The address space grows to hold it. A subnet that exists, such as "nodes", gains the range`,
		Example: `the virtual network has a subnet "frontends" at "10.0.128.0/24"`,
		Run: cloud.On(func(a *account, g []string) error {
			return withRange(g[1], func(r netip.Prefix) error { return a.ExtendSubnet(g[0], r) })
		}),
	}, {
		Pattern: `a resource group "([^"]+)"`,
		Usage:   `a resource group "name"`,
		Meaning: `Beside the cluster's own, "rg"`,
		Example: `a resource group "edge"`,
		Run: cloud.On(func(a *account, g []string) error {
			_, err := a.AddResourceGroup(g[0])
			return err
		}),
	}, {
		Pattern: `a public IP prefix "([^"]+)"(?: in resource group "([^"]+)")?`,
		Usage:   `a public IP prefix "name" [in resource group "name"]`,
		Meaning: "A /28, for the azure-pip-prefix-id annotation. The subscription in its ID may be any",
		Example: `a public IP prefix "edge"`,
		Run:     cloud.On(func(a *account, g []string) error { return a.AddPublicIPPrefix(g[1], g[0]) }),
	}, {
		Pattern: `the service tag "([^"]+)" covers "([^"]*)"`,
		Usage:   `the service tag "name" covers "CIDR"`,
		Meaning: "Otherwise the tag of every Azure service stands for 192.0.2.0/24",
		Example: `the service tag "AzureFrontDoor.Backend" covers "203.0.113.0/28"`,
		Run: cloud.On(func(a *account, g []string) error {
			return withRange(g[1], func(r netip.Prefix) error { return a.SetServiceTag(g[0], r) })
		}),
	}, {
		Pattern: `the node subnet has its own network security group`,
		Usage:   `the node subnet has its own network security group`,
		Meaning: `It is called "subnet-nsg" and has only the default rules. The controller edits only "nsg", on the network interfaces`,
		Example: `the node subnet has its own network security group`,
		Run:     cloud.On(func(a *account, _ []string) error { return a.GuardSubnet() }),
	}, {
		Pattern: `network security group "([^"]+)" (allows|denies) "([^"]+)" to (the address )?"([^"]+)" on port (\d+)(?: ` +
			`at priority ([1-9]\d{0,8}))?`,
		Usage:   `network security group "name" allows|denies "SOURCE" to "DESTINATION"|the address "name" on port N [at priority N]`,
		Meaning: `An inbound rule, ahead of all others unless said. Either end is an address, a CIDR, a service tag or "*"`,
		Example: `network security group "nsg" denies "Internet" to "*" on port 80 at priority 4000`,
		Run:     cloud.On((*account).addRuleFromStep),
	}, {
		Pattern: `the controller uses the shared health probe`,
		Usage:   `the controller uses the shared health probe`,
		Meaning: `Azure's clusterServiceLoadBalancerHealthProbeMode: shared. It applies to each Service from its next reconcile`,
		Example: `the controller uses the shared health probe`,
		Run: cloud.On(func(a *account, _ []string) error {
			a.sharedProbe.Store(true)
			return nil
		}),
	}}
}

func (a *account) addRuleFromStep(g []string) error {
	rule := fake.SecurityRule{Group: g[0], Deny: g[1] == "denies", Source: g[2], Destination: g[4]}
	if g[3] != "" {
		address, found := a.Reserved(g[4])
		if !found {
			return fmt.Errorf("no address %q has been reserved", g[4])
		}
		rule.Destination = address.String()
	}
	port, err := strconv.ParseUint(g[5], 10, 16)
	if err != nil {
		return fmt.Errorf("%s is not a port", g[5])
	}
	rule.Port = uint16(port)
	rule.Priority, _ = strconv.Atoi(g[6]) // empty means zero
	return a.AddSecurityRule(rule)
}
