package azure_test

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/sim"
)

const (
	endpoint = "https://management.invalid"
	rg       = azure.ResourceGroup
	group    = "/subscriptions/" + azure.Subscription + "/resourceGroups/" + rg
	network  = group + "/providers/Microsoft.Network/"
	subnetID = network + "virtualNetworks/vnet/subnets/nodes"
)

// An account is a fake cloud with the SDK's clients in front of it.
type account struct {
	*azure.Cloud
	*armnetwork.ClientFactory
	t       *testing.T
	ctx     context.Context
	network *sim.Network
	options *arm.ClientOptions
	faults  fakecloud.Faults
	calls   []fakecloud.Call
}

type token struct{}

func (token) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "test", ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// inAccount runs a test on virtual time. The SDK does not retry, so that every refusal shows.
func inAccount(t *testing.T, test func(*account)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := &account{t: t, ctx: t.Context(), network: sim.NewNetwork(sim.Config{Seed: 1})}
		defer a.network.Close()
		a.Cloud = azure.New(fakecloud.Config{Network: a.network, Seed: 1, Faults: &a.faults, OnCall: func(c fakecloud.Call) {
			a.calls = append(a.calls, c)
		}})
		a.options = &arm.ClientOptions{DisableRPRegistration: true, ClientOptions: policy.ClientOptions{
			Cloud: cloud.Configuration{
				Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: endpoint, Audience: endpoint}},
			},
			Transport: &http.Client{Transport: fakecloud.Transport(a.Cloud)},
			Retry:     policy.RetryOptions{MaxRetries: -1},
		}}
		var err error
		a.ClientFactory, err = armnetwork.NewClientFactory(azure.Subscription, token{}, a.options)
		a.ok(err)
		test(a)
	})
}

func (a *account) ok(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) refused(err error, code string) {
	a.t.Helper()
	if got, is := errors.AsType[*azcore.ResponseError](err); !is || got.ErrorCode != code {
		a.t.Fatalf("want %s, got %v", code, err)
	}
}

func (a *account) equal(what string, got, want any) {
	a.t.Helper()
	if got != want {
		a.t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// await waits for a long-running operation.
func await[T any](poller *runtime.Poller[T], err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return poller.PollUntilDone(context.Background(), nil)
}

func failure[T any](_ T, err error) error { return err }

func standardAddress() armnetwork.PublicIPAddress {
	return armnetwork.PublicIPAddress{
		Location:   new(azure.Location),
		SKU:        &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
	}
}

func (a *account) putAddress(name string, address armnetwork.PublicIPAddress) (armnetwork.PublicIPAddress, error) {
	r, err := await(a.NewPublicIPAddressesClient().BeginCreateOrUpdate(a.ctx, rg, name, address, nil))
	return r.PublicIPAddress, err
}

func (a *account) putBalancer(lb armnetwork.LoadBalancer) (armnetwork.LoadBalancer, error) {
	r, err := await(a.NewLoadBalancersClient().BeginCreateOrUpdate(a.ctx, rg, *lb.Name, lb, nil))
	return r.LoadBalancer, err
}

func part(lb, kind, name string) *armnetwork.SubResource {
	return &armnetwork.SubResource{ID: new(network + "loadBalancers/" + lb + "/" + kind + "/" + name)}
}

func publicFrontend(name, address string) *armnetwork.FrontendIPConfiguration {
	return &armnetwork.FrontendIPConfiguration{Name: &name, Properties: &armnetwork.FrontendIPConfigurationPropertiesFormat{
		PublicIPAddress: &armnetwork.PublicIPAddress{ID: new(network + "publicIPAddresses/" + address)},
	}}
}

// privateFrontend is dynamic if the address is empty.
func privateFrontend(name, address string) *armnetwork.FrontendIPConfiguration {
	p := &armnetwork.FrontendIPConfigurationPropertiesFormat{Subnet: &armnetwork.Subnet{ID: new(subnetID)}}
	if address != "" {
		p.PrivateIPAddress, p.PrivateIPAllocationMethod = &address, new(armnetwork.IPAllocationMethodStatic)
	}
	return &armnetwork.FrontendIPConfiguration{Name: &name, Properties: p}
}

func tcpRule(lb, name string, frontendPort, backendPort int32) *armnetwork.LoadBalancingRule {
	return &armnetwork.LoadBalancingRule{Name: &name, Properties: &armnetwork.LoadBalancingRulePropertiesFormat{
		FrontendIPConfiguration: part(lb, "frontendIPConfigurations", "front"), BackendAddressPool: part(lb, "backendAddressPools", "pool"),
		Probe: part(lb, "probes", "probe"), Protocol: new(armnetwork.TransportProtocolTCP),
		FrontendPort: &frontendPort, BackendPort: &backendPort,
	}}
}

// balancer sends port 80 to port 8080, and probes that. The frontend must be called "front".
func balancer(name string, front *armnetwork.FrontendIPConfiguration) armnetwork.LoadBalancer {
	return armnetwork.LoadBalancer{
		Name: &name, Location: new(azure.Location), SKU: &armnetwork.LoadBalancerSKU{Name: new(armnetwork.LoadBalancerSKUNameStandard)},
		Properties: &armnetwork.LoadBalancerPropertiesFormat{
			FrontendIPConfigurations: []*armnetwork.FrontendIPConfiguration{front},
			BackendAddressPools:      []*armnetwork.BackendAddressPool{{Name: new("pool")}},
			LoadBalancingRules:       []*armnetwork.LoadBalancingRule{tcpRule(name, "rule", 80, 8080)},
			Probes: []*armnetwork.Probe{{Name: new("probe"), Properties: &armnetwork.ProbePropertiesFormat{
				Protocol: new(armnetwork.ProbeProtocolTCP), Port: new(int32(8080)), IntervalInSeconds: new(int32(5)),
			}}},
		},
	}
}

func (a *account) addMachine(name string) azure.Machine {
	a.t.Helper()
	m, err := a.AddMachine(name, 1, netip.Addr{})
	a.ok(err)
	return m
}

// join makes a machine's pools those of the given balancers.
func (a *account) join(machine string, balancers ...string) error {
	nic, err := a.NewInterfacesClient().Get(a.ctx, rg, machine+"-nic", nil)
	a.ok(err)
	config := nic.Properties.IPConfigurations[0].Properties
	config.LoadBalancerBackendAddressPools = nil
	for _, lb := range balancers {
		config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools,
			&armnetwork.BackendAddressPool{ID: part(lb, "backendAddressPools", "pool").ID})
	}
	return failure(await(a.NewInterfacesClient().BeginCreateOrUpdate(a.ctx, rg, machine+"-nic", nic.Interface, nil)))
}

func inboundRule(priority int32, source string) armnetwork.SecurityRule {
	return armnetwork.SecurityRule{Properties: &armnetwork.SecurityRulePropertiesFormat{
		Priority: &priority, Direction: new(armnetwork.SecurityRuleDirectionInbound), Access: new(armnetwork.SecurityRuleAccessAllow),
		Protocol: new(armnetwork.SecurityRuleProtocolTCP), SourceAddressPrefix: &source, SourcePortRange: new("*"),
		DestinationAddressPrefix: new("*"), DestinationPortRange: new("8080"),
	}}
}

func (a *account) putRule(name string, rule armnetwork.SecurityRule) error {
	return failure(await(a.NewSecurityRulesClient().BeginCreateOrUpdate(a.ctx, rg, azure.SecurityGroup, name, rule, nil)))
}
