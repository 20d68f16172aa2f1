package azure_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/azure"
)

func TestPublicAddressLife(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewPublicIPAddressesClient()
		made, err := a.putAddress("ip", standardAddress())
		a.ok(err)
		address := *made.Properties.IPAddress

		made.Properties.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: new("shop")}
		changed, err := a.putAddress("IP", made)
		a.ok(err)
		a.equal("the address after an update", *changed.Properties.IPAddress, address)
		a.equal("the name", *changed.Name, "ip")
		a.equal("the FQDN", *changed.Properties.DNSSettings.Fqdn, "shop.eastus.cloudapp.azure.com")

		tagged, err := client.UpdateTags(a.ctx, rg, "ip", armnetwork.TagsObject{Tags: map[string]*string{"team": new("web")}}, nil)
		a.ok(err)
		a.equal("the tag", *tagged.Tags["team"], "web")

		a.ok(failure(await(client.BeginDelete(a.ctx, rg, "ip", nil))))
		a.refused(failure(client.Get(a.ctx, rg, "ip", nil)), "ResourceNotFound")
		a.ok(failure(await(client.BeginDelete(a.ctx, rg, "ip", nil))))

		again, err := a.putAddress("ip", standardAddress())
		a.ok(err)
		a.equal("that a new public IP has the old address", *again.Properties.IPAddress == address, false)
	})
}

func TestAddressesDoNotDependOnOrder(t *testing.T) {
	addresses := map[string]string{}
	for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
		inAccount(t, func(a *account) {
			for _, name := range order {
				made, err := a.putAddress(name, standardAddress())
				a.ok(err)
				got := *made.Properties.IPAddress + " " + a.addMachine(name).Address.String()
				if earlier, seen := addresses[name]; seen {
					a.equal(name, got, earlier)
				}
				addresses[name] = got
			}
		})
	}
}

func TestPrefixHandsOutItsOwnAddresses(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewPublicIPPrefixesClient()
		prefix, err := await(client.BeginCreateOrUpdate(a.ctx, rg, "pair", armnetwork.PublicIPPrefix{
			Location: new(azure.Location), Properties: &armnetwork.PublicIPPrefixPropertiesFormat{PrefixLength: new(int32(31))},
		}, nil))
		a.ok(err)
		address := standardAddress()
		address.Properties.PublicIPPrefix = &armnetwork.SubResource{ID: prefix.ID}
		for _, name := range []string{"a", "b"} {
			made, err := a.putAddress(name, address)
			a.ok(err)
			a.equal("that it is in the prefix",
				netip.MustParsePrefix(*prefix.Properties.IPPrefix).Contains(netip.MustParseAddr(*made.Properties.IPAddress)), true)
		}
		a.refused(failure(a.putAddress("c", address)), "PublicIpPrefixOutOfIpAddressesForPublicIp")
		a.refused(failure(client.BeginDelete(a.ctx, rg, "pair", nil)), "InUsePublicIpPrefixCannotBeDeleted")
	})
}

func TestBalancerLifeAndBackReferences(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewLoadBalancersClient()
		a.addMachine("vm")
		a.ok(failure(a.putAddress("ip", standardAddress())))
		made, err := a.putBalancer(balancer("lb", publicFrontend("front", "ip")))
		a.ok(err)
		a.ok(a.join("vm", "lb"))

		lb, err := client.Get(a.ctx, rg, "lb", nil)
		a.ok(err)
		p, ruleID := lb.Properties, *part("lb", "loadBalancingRules", "rule").ID
		a.equal("that a new member left the entity tag alone", *lb.Etag == *made.Etag, false)
		a.equal("the pool's member", *p.BackendAddressPools[0].Properties.BackendIPConfigurations[0].ID,
			network+"networkInterfaces/vm-nic/ipConfigurations/ipconfig1")
		a.equal("the probe's rule", *p.Probes[0].Properties.LoadBalancingRules[0].ID, ruleID)
		a.equal("the frontend's rule", *p.FrontendIPConfigurations[0].Properties.LoadBalancingRules[0].ID, ruleID)
		a.equal("the default idle timeout", *p.LoadBalancingRules[0].Properties.IdleTimeoutInMinutes, int32(4))
		a.equal("the default TCP reset", *p.LoadBalancingRules[0].Properties.EnableTCPReset, false)
		address, err := a.NewPublicIPAddressesClient().Get(a.ctx, rg, "ip", nil)
		a.ok(err)
		a.equal("the address's holder", *address.Properties.IPConfiguration.ID, *p.FrontendIPConfigurations[0].ID)

		p.LoadBalancingRules = append(p.LoadBalancingRules, tcpRule("lb", "tls", 443, 8443))
		changed, err := a.putBalancer(lb.LoadBalancer)
		a.ok(err)
		a.equal("the probe's rules", len(changed.Properties.Probes[0].Properties.LoadBalancingRules), 2)
		a.equal("the members after an update", len(changed.Properties.BackendAddressPools[0].Properties.BackendIPConfigurations), 1)
		view, _ := a.Balancer(*address.Properties.IPAddress)
		a.equal("the listeners", len(view.Listeners), 2)

		a.refused(failure(a.NewPublicIPAddressesClient().BeginDelete(a.ctx, rg, "ip", nil)), "PublicIPAddressCannotBeDeleted")
		a.ok(failure(await(client.BeginDelete(a.ctx, rg, "lb", nil))))
		nic, err := a.NewInterfacesClient().Get(a.ctx, rg, "vm-nic", nil)
		a.ok(err)
		a.equal("the interface's pools", len(nic.Properties.IPConfigurations[0].Properties.LoadBalancerBackendAddressPools), 0)
		a.ok(failure(await(a.NewPublicIPAddressesClient().BeginDelete(a.ctx, rg, "ip", nil))))
		a.equal("what is left", len(a.Created()), 0)
	})
}

func TestDynamicFrontendKeepsItsAddress(t *testing.T) {
	inAccount(t, func(a *account) {
		var addresses []string
		for range 2 {
			lb, err := a.putBalancer(balancer("lb", privateFrontend("front", "")))
			a.ok(err)
			addresses = append(addresses, *lb.Properties.FrontendIPConfigurations[0].Properties.PrivateIPAddress)
		}
		a.equal("the second address", addresses[1], addresses[0])
		a.equal("that it is in the subnet", netip.MustParsePrefix("10.0.0.0/17").Contains(netip.MustParseAddr(addresses[0])), true)
	})
}

func TestPoolOfAddresses(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewLoadBalancerBackendAddressPoolsClient()
		a.ok(failure(a.putBalancer(balancer("lb", privateFrontend("front", "10.0.1.1")))))
		pool := armnetwork.BackendAddressPool{Properties: &armnetwork.BackendAddressPoolPropertiesFormat{
			LoadBalancerBackendAddresses: []*armnetwork.LoadBalancerBackendAddress{
				{Name: new("vm"), Properties: &armnetwork.LoadBalancerBackendAddressPropertiesFormat{IPAddress: new("10.0.2.2")}},
			},
		}}
		for _, name := range []string{"pool", "spare"} {
			a.ok(failure(await(client.BeginCreateOrUpdate(a.ctx, rg, "lb", name, pool, nil))))
		}
		view, _ := a.Balancer("10.0.1.1")
		a.equal("the target", view.Targets[0].Address.String(), "10.0.2.2")

		a.refused(failure(client.BeginDelete(a.ctx, rg, "lb", "pool", nil)), "InvalidResourceReference")
		a.ok(failure(await(client.BeginDelete(a.ctx, rg, "lb", "spare", nil))))
		a.refused(failure(client.Get(a.ctx, rg, "lb", "spare", nil)), "NotFound")
	})
}

func TestSecurityRuleLife(t *testing.T) {
	inAccount(t, func(a *account) {
		a.ok(a.AddSecurityRule(azure.SecurityRule{Source: "*", Destination: "*", Port: 22}))
		a.ok(a.putRule("web", inboundRule(500, "Internet")))
		a.ok(a.putRule("web", inboundRule(501, "198.51.100.0/24")))
		g, err := a.NewSecurityGroupsClient().Get(a.ctx, rg, azure.SecurityGroup, nil)
		a.ok(err)
		a.equal("the default rules", len(g.Properties.DefaultSecurityRules), 6)
		a.equal("the priority", *g.Properties.SecurityRules[1].Properties.Priority, int32(501))
		a.equal("what the API made", fmt.Sprint(a.Created()), "[Microsoft.Network/networkSecurityGroups/securityRules nsg/web]")

		a.ok(failure(await(a.NewSecurityRulesClient().BeginDelete(a.ctx, rg, azure.SecurityGroup, "web", nil))))
		a.equal("what is left", len(a.Created()), 0)
	})
}

func TestSubnetLife(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewSubnetsClient()
		put := func(name, prefix string) error {
			return failure(await(client.BeginCreateOrUpdate(a.ctx, rg, azure.VirtualNetwork, name,
				armnetwork.Subnet{Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefix: &prefix}}, nil)))
		}
		a.addMachine("vm")
		a.ok(put("edge", "10.0.128.0/24"))
		a.ok(put("edge", "10.0.128.0/23"))
		got, err := client.Get(a.ctx, rg, azure.VirtualNetwork, "edge", nil)
		a.ok(err)
		a.equal("the range", *got.Properties.AddressPrefix, "10.0.128.0/23")
		a.refused(put("other", "10.0.129.0/24"), "NetcfgSubnetRangesOverlap")
		a.refused(put("other", "10.9.0.0/24"), "NetcfgSubnetRangeOutsideVnet")
		a.refused(put("other", "10.0.130.1/24"), "InvalidCIDRNotation")
		a.refused(failure(client.BeginDelete(a.ctx, rg, azure.VirtualNetwork, azure.NodeSubnet, nil)), "InUseSubnetCannotBeDeleted")
		a.ok(failure(await(client.BeginDelete(a.ctx, rg, azure.VirtualNetwork, "edge", nil))))
		a.refused(failure(client.Get(a.ctx, rg, azure.VirtualNetwork, "edge", nil)), "NotFound")
	})
}

func TestMachinesComeInPages(t *testing.T) {
	inAccount(t, func(a *account) {
		const count = 230
		for i := range count {
			a.addMachine(fmt.Sprint("vm-", i))
		}
		client, err := armcompute.NewVirtualMachinesClient(azure.Subscription, token{}, a.options)
		a.ok(err)
		seen, pages := map[string]bool{}, 0
		for pager := client.NewListPager(rg, nil); pager.More(); pages++ {
			page, err := pager.NextPage(a.ctx)
			a.ok(err)
			for _, vm := range page.Value {
				seen[*vm.Properties.NetworkProfile.NetworkInterfaces[0].ID] = true
			}
		}
		a.equal("the machines", len(seen), count)
		a.equal("the pages", pages, 3)

		a.RemoveMachine("vm-7")
		a.refused(failure(client.Get(a.ctx, rg, "vm-7", nil)), "ResourceNotFound")
		a.refused(failure(a.NewInterfacesClient().Get(a.ctx, rg, "vm-7-nic", nil)), "ResourceNotFound")
	})
}

func TestRealMachinesKeepTheirAddresses(t *testing.T) {
	inAccount(t, func(a *account) {
		for _, text := range []string{"172.18.0.2", "172.18.0.3", "172.18.0.9"} {
			m, err := a.AddMachine("vm-"+text, 1, netip.MustParseAddr(text))
			a.ok(err)
			a.equal("the address", m.Address.String(), text)
		}
	})
}

func TestOperationsTakeTime(t *testing.T) {
	inAccount(t, func(a *account) {
		client := a.NewPublicIPAddressesClient()
		earlier, err := client.BeginCreateOrUpdate(a.ctx, rg, "ip", standardAddress(), nil)
		a.ok(err)
		early, err := client.Get(a.ctx, rg, "ip", nil)
		a.ok(err)
		a.equal("the state", *early.Properties.ProvisioningState, armnetwork.ProvisioningStateUpdating)
		a.equal("that it has no address yet", early.Properties.IPAddress == nil, true)
		a.equal("what is pending", fmt.Sprint(a.Pending()), "[Azure is updating publicIPAddresses/ip]")
		a.refused(failure(a.putBalancer(balancer("lb", publicFrontend("front", "ip")))), "ReferencedResourceNotProvisioned")

		a.ok(failure(a.putAddress("ip", standardAddress())))
		a.refused(failure(await(earlier, nil)), "Canceled")
		a.equal("the pending operations", len(a.Pending()), 0)

		a.ok(failure(client.BeginDelete(a.ctx, rg, "ip", nil)))
		a.refused(failure(a.putAddress("ip", standardAddress())), "AnotherOperationInProgress")
	})
}

func TestEntityTags(t *testing.T) {
	inAccount(t, func(a *account) {
		made, err := a.putAddress("ip", standardAddress())
		a.ok(err)
		a.ctx = policy.WithHTTPHeader(a.ctx, http.Header{"If-Match": {*made.Etag}})
		a.ok(failure(a.putAddress("ip", made)))
		a.refused(failure(a.putAddress("ip", made)), "PreconditionFailed")
		a.refused(failure(a.putAddress("new", made)), "PreconditionFailed")
	})
}

func TestReadsAreThrottled(t *testing.T) {
	inAccount(t, func(a *account) {
		read := func() error {
			return failure(a.NewSubnetsClient().Get(a.ctx, rg, azure.VirtualNetwork, azure.NodeSubnet, nil))
		}
		for _, burst := range []int{250, 25} {
			for range burst {
				a.ok(read())
			}
			a.refused(read(), "SubscriptionRequestsThrottled")
			time.Sleep(time.Second)
		}
	})
}

func TestFaultsGoByEveryName(t *testing.T) {
	inAccount(t, func(a *account) {
		for _, name := range []string{"Microsoft.Network/publicIPAddresses/write", "PublicIPAddresses_CreateOrUpdate"} {
			a.equal("that the action is listed", slices.Contains(a.Actions(), name), true)
			a.faults.Refuse(name, "AuthorizationFailed", 1)
			a.refused(failure(a.putAddress("ip", standardAddress())), "AuthorizationFailed")
			call := a.calls[len(a.calls)-1]
			call.Message = ""
			a.equal("the call", call, fakecloud.Call{
				Action: "Microsoft.Network/publicIPAddresses/write", Resource: "ip", Write: true, Code: "AuthorizationFailed",
			})
			a.ok(failure(a.putAddress("ip", standardAddress())))
		}
	})
}
