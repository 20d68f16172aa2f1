package azure_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/fakecloud/azure"
)

type gatewayProperties = armnetwork.ApplicationGatewayPropertiesFormat

func (a *account) addGateway() {
	a.t.Helper()
	a.ok(a.ExtendSubnet("edge", netip.MustParsePrefix("10.0.128.0/24")))
	a.ok(a.AddGateway("gw", "edge"))
}

func (a *account) changeGateway(change func(*gatewayProperties)) error {
	client := a.NewApplicationGatewaysClient()
	found, err := client.Get(a.ctx, rg, "gw", nil)
	a.ok(err)
	change(found.Properties)
	return failure(await(client.BeginCreateOrUpdate(a.ctx, rg, "gw", found.ApplicationGateway, nil)))
}

func TestAGatewayRefusesWhatCouldNotWork(t *testing.T) {
	missing := &armnetwork.SubResource{ID: new(network + "applicationGateways/gw/probes/missing")}
	for code, change := range map[string]func(*gatewayProperties){
		"InvalidResourceReference": func(p *gatewayProperties) { p.BackendHTTPSettingsCollection[0].Properties.Probe = missing },
		"InvalidRequestFormat":     func(p *gatewayProperties) { p.HTTPListeners[0].Properties.FrontendPort = nil },
		"ApplicationGatewayMustHaveAtleastOneResourceOfType": func(p *gatewayProperties) {
			p.RequestRoutingRules = []*armnetwork.ApplicationGatewayRequestRoutingRule{}
		},
		"ApplicationGatewayRequestRoutingRulePriorityCannotBeEmpty": func(p *gatewayProperties) {
			p.RequestRoutingRules[0].Properties.Priority = nil
		},
		"ApplicationGatewayValueIsOutOfRange": func(p *gatewayProperties) {
			p.FrontendPorts[0].Properties.Port = new(int32(65200))
		},
		"ApplicationGatewaySubnetCannotHaveOtherResources": func(p *gatewayProperties) {
			p.GatewayIPConfigurations[0].Properties.Subnet.ID = new(subnetID)
		},
		"ApplicationGatewaySslCertificateInvalidData": func(p *gatewayProperties) {
			p.SSLCertificates = append(p.SSLCertificates, &armnetwork.ApplicationGatewaySSLCertificate{
				Name: new("shop"), Properties: &armnetwork.ApplicationGatewaySSLCertificatePropertiesFormat{Data: new("bm8gUEZY")},
			})
		},
		"ApplicationGatewayLimitReached": func(p *gatewayProperties) {
			for i := range 100 {
				p.BackendAddressPools = append(p.BackendAddressPools,
					&armnetwork.ApplicationGatewayBackendAddressPool{Name: new(fmt.Sprint("pool", i))})
			}
		},
	} {
		t.Run(code, func(t *testing.T) {
			inAccount(t, func(a *account) {
				a.ok(failure(a.AddMachine("node", 1, netip.Addr{})))
				a.addGateway()
				a.refused(a.changeGateway(change), code)
			})
		})
	}
}

func TestAGatewayHoldsItsAddressAndItsSubnet(t *testing.T) {
	inAccount(t, func(a *account) {
		a.addGateway()
		addresses, subnets := a.NewPublicIPAddressesClient(), a.NewSubnetsClient()
		a.refused(failure(addresses.BeginDelete(a.ctx, rg, "gw-appgwpip", nil)), "PublicIPAddressCannotBeDeleted")
		a.refused(failure(subnets.BeginDelete(a.ctx, rg, azure.VirtualNetwork, "edge", nil)), "InUseSubnetCannotBeDeleted")
		a.ok(failure(await(a.NewApplicationGatewaysClient().BeginDelete(a.ctx, rg, "gw", nil))))
		a.ok(failure(await(addresses.BeginDelete(a.ctx, rg, "gw-appgwpip", nil))))
		a.ok(failure(await(subnets.BeginDelete(a.ctx, rg, azure.VirtualNetwork, "edge", nil))))
	})
}

func TestBackendHealthShowsWhatTheProbesFind(t *testing.T) {
	inAccount(t, func(a *account) {
		a.addGateway()
		a.ok(a.changeGateway(func(p *gatewayProperties) {
			p.BackendAddressPools[0].Properties.BackendAddresses = []*armnetwork.ApplicationGatewayBackendAddress{{IPAddress: new("10.0.0.99")}}
		}))
		health := func() string {
			found, err := await(a.NewApplicationGatewaysClient().BeginBackendHealth(a.ctx, rg, "gw", nil))
			a.ok(err)
			return string(*found.BackendAddressPools[0].BackendHTTPSettingsCollection[0].Servers[0].Health)
		}
		a.equal("the health at first", health(), "Unknown")
		a.network.Advance(5 * time.Minute)
		a.equal("the health of an address that nothing has", health(), "Unhealthy")
	})
}
