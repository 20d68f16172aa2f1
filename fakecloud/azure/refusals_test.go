package azure_test

import (
	"net/netip"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/fakecloud/azure"
)

func TestBalancerRefusals(t *testing.T) {
	type (
		doc   = armnetwork.LoadBalancer
		rule  = armnetwork.LoadBalancingRulePropertiesFormat
		probe = armnetwork.ProbePropertiesFormat
		front = armnetwork.FrontendIPConfiguration
	)
	onRule := func(edit func(*rule)) func(*doc) {
		return func(lb *doc) { edit(lb.Properties.LoadBalancingRules[0].Properties) }
	}
	onProbe := func(edit func(*probe)) func(*doc) { return func(lb *doc) { edit(lb.Properties.Probes[0].Properties) } }
	frontends := func(all ...*front) func(*doc) { return func(lb *doc) { lb.Properties.FrontendIPConfigurations = all } }
	secondRule := func(name string, frontendPort, backendPort int32, floating bool) func(*doc) {
		return func(lb *doc) {
			lb.Properties.LoadBalancingRules = append(lb.Properties.LoadBalancingRules, tcpRule("lb", name, frontendPort, backendPort))
			for _, r := range lb.Properties.LoadBalancingRules {
				r.Properties.EnableFloatingIP = &floating
			}
		}
	}
	http := func(port int32, path string) func(*doc) {
		return onProbe(func(p *probe) { p.Protocol, p.Port, p.RequestPath = new(armnetwork.ProbeProtocolHTTP), &port, &path })
	}
	both := publicFrontend("front", "ip")
	both.Properties.Subnet = &armnetwork.Subnet{ID: new(subnetID)}

	for _, c := range []struct {
		code string
		edit func(*doc)
	}{
		{"LocationRequired", func(lb *doc) { lb.Location = nil }},
		{"LocationNotAvailableForResourceType", func(lb *doc) { lb.Location = new("mars") }},
		{"InvalidResourceName", func(lb *doc) { lb.Name = new("-lb") }},
		{"PublicIPAndLBSkuDoNotMatch", func(lb *doc) { lb.SKU = nil }},
		{"LoadBalancerCountLimitReached", nil},
		{"InvalidResourceReference", frontends(publicFrontend("front", "missing"))},
		{"InvalidResourceReference", func(lb *doc) { lb.Properties.Probes = nil }},
		{"InvalidResourceReference", func(lb *doc) { lb.Properties.BackendAddressPools = nil }},
		{"PublicIPAddressInUse", frontends(publicFrontend("front", "held"))},
		{"PublicIPReferencedByMultipleIPConfigs", frontends(publicFrontend("front", "ip"), publicFrontend("second", "ip"))},
		{"FrontendIPConfigurationHasNoSubnetOrPublicIP", frontends(&front{Name: new("front")})},
		{"FrontendIPConfigHasBothSubnetAndPublicIP", frontends(both)},
		{"LoadBalancerCannotHaveBothPublicAndPrivateFrontends", frontends(publicFrontend("front", "ip"), privateFrontend("second", ""))},
		{"PrivateIPAddressNotInSubnet", frontends(privateFrontend("front", "192.168.250.10"))},
		{"PrivateIPAddressInReservedRange", frontends(privateFrontend("front", "10.0.0.3"))},
		{"PrivateIPAddressInReservedRange", frontends(privateFrontend("front", "10.0.127.255"))},
		{"PrivateIPAddressInUse", frontends(privateFrontend("front", "10.0.0.4"))},
		{"PrivateIPAddressInUse", frontends(privateFrontend("front", "10.0.0.5"), privateFrontend("second", "10.0.0.5"))},
		{"InvalidIPAddressFormat", frontends(privateFrontend("front", "ten"))},
		{"DuplicateResourceName", secondRule("RULE", 81, 8081, false)},
		{"RulesUseSameBackendPortProtocolAndPool", secondRule("second", 81, 8080, false)},
		{"RulesUseSameBackendPortProtocolAndPoolAndFrontendIPWithFloatingIPEnabled", secondRule("second", 81, 8080, true)},
		{"RulesOfSameLoadBalancerTypeUseSameFrontendPortProtocolAndIPConfig", secondRule("second", 80, 8081, false)},
		{"PortValueIsOutOfRange", onRule(func(r *rule) { r.BackendPort = new(int32(0)) })},
		{"PortValueIsOutOfRange", onRule(func(r *rule) { r.FrontendPort = new(int32(65535)) })},
		{"LoadBalancerRuleIdleTimeoutIsOutOfRange", onRule(func(r *rule) { r.IdleTimeoutInMinutes = new(int32(101)) })},
		{"InvalidProtocolForLoadBalancingRule", onRule(func(r *rule) { r.Protocol = new(armnetwork.TransportProtocolAll) })},
		{"InvalidRequestFormat", onRule(func(r *rule) { r.Protocol = new(armnetwork.TransportProtocol("Sctp")) })},
		{"InvalidRequestFormat", onRule(func(r *rule) { r.FrontendIPConfiguration = nil })},
		{"PortValueIsOutOfRange", onProbe(func(p *probe) { p.Port = new(int32(0)) })},
		{"ProbeIntervalIsOutOfRange", onProbe(func(p *probe) { p.IntervalInSeconds = new(int32(4)) })},
		{"ProbeThresholdIsOutOfRange", onProbe(func(p *probe) { p.ProbeThreshold = new(int32(-1)) })},
		{"ProbeRequestPathMustBeNull", onProbe(func(p *probe) { p.RequestPath = new("/") })},
		{"ProbeRequestPathIsRequired", http(80, "")},
		{"ProbeRequestPathIsInvalid", http(80, "/\r\nHost: other")},
		{"ProbePortIsRestricted", http(25, "/")},
	} {
		t.Run(c.code, func(t *testing.T) {
			inAccount(t, func(a *account) {
				a.ok(failure(a.AddMachine("vm", 1, netip.MustParseAddr("10.0.0.4"))))
				a.ok(a.AddPublicIP("", "ip", netip.Addr{}))
				a.ok(a.AddPublicIP("", "held", netip.Addr{}))
				a.ok(failure(a.putBalancer(balancer("other", publicFrontend("front", "held")))))
				lb := balancer("lb", publicFrontend("front", "ip"))
				if c.edit == nil {
					a.ok(a.SetQuota("LoadBalancers", 1))
				} else {
					c.edit(&lb)
				}
				a.refused(failure(a.putBalancer(lb)), c.code)
				a.equal("the resources after a refusal", len(a.Created()), 1)
			})
		})
	}
}

func TestAddressRefusals(t *testing.T) {
	type doc = armnetwork.PublicIPAddress
	label := func(text string) func(*doc) {
		return func(ip *doc) {
			ip.Properties.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: &text}
		}
	}
	inAccount(t, func(a *account) {
		first := standardAddress()
		label("taken")(&first)
		a.ok(failure(a.putAddress("first", first)))
		for _, c := range []struct {
			name, code string
			edit       func(*doc)
		}{
			{"new", "DnsRecordInUse", label("taken")},
			{"new", "InvalidDomainNameLabel", label("Shop.example")},
			{"new", "StandardSkuPublicIPAddressesMustBeStatic", func(ip *doc) { ip.Properties.PublicIPAllocationMethod = nil }},
			{"new", "InvalidAvailabilityZone", func(ip *doc) { ip.Zones = []*string{new("4")} }},
			{"new", "InvalidResourceReference", func(ip *doc) { ip.Properties.PublicIPPrefix = &armnetwork.SubResource{ID: new("none")} }},
			{"first", "SkuCannotBeChangedOnUpdate", func(ip *doc) { ip.SKU = nil }},
			{"first", "PropertyChangeNotAllowed", func(ip *doc) { ip.Properties.PublicIPAddressVersion = new(armnetwork.IPVersionIPv6) }},
		} {
			ip := standardAddress()
			c.edit(&ip)
			a.refused(failure(a.putAddress(c.name, ip)), c.code)
		}
		a.refused(failure(a.NewPublicIPAddressesClient().Get(a.ctx, "elsewhere", "first", nil)), "ResourceGroupNotFound")
		a.ok(a.SetQuota("PublicIPAddresses", 1))
		a.refused(failure(a.putAddress("new", standardAddress())), "PublicIPCountLimitReached")
	})
}

func TestSecurityRuleRefusals(t *testing.T) {
	type rule = armnetwork.SecurityRulePropertiesFormat
	inAccount(t, func(a *account) {
		a.addMachine("vm")
		a.ok(a.putRule("first", inboundRule(500, "Storage.EastUS")))
		for _, c := range []struct {
			code string
			edit func(*rule)
		}{
			{"SecurityRuleConflict", func(r *rule) { r.Priority = new(int32(500)) }},
			{"SecurityRuleInvalidPriority", func(r *rule) { r.Priority = new(int32(4097)) }},
			{"SecurityRuleInvalidAddressPrefix", func(r *rule) { r.SourceAddressPrefix = new("FrontDoor") }},
			{"SecurityRuleInvalidAddressPrefix", func(r *rule) { r.SourceAddressPrefix = new("10.0.0.1/24") }},
			{"SecurityRuleInvalidPortRange", func(r *rule) { r.DestinationPortRange = new("90-80") }},
			{"SecurityRuleParametersMissing", func(r *rule) { r.SourcePortRange = nil }},
			{"SecurityRuleParametersConflict", func(r *rule) { r.DestinationPortRanges = []*string{new("80")} }},
			{"SecurityRuleParameterContainsUnsupportedValue",
				func(r *rule) { r.SourceAddressPrefix, r.SourceAddressPrefixes = nil, []*string{new("Internet")} }},
		} {
			r := inboundRule(501, "Internet")
			c.edit(r.Properties)
			a.refused(a.putRule("second", r), c.code)
		}
		a.ok(a.SetQuota("SecurityRuleAddressesOrPortsPerNetworkSecurityGroup", 0))
		a.refused(a.putRule("second", inboundRule(501, "10.0.0.0/8")), "SecurityRuleAddressesOrPortsPerSecurityGroupLimitReached")
		a.ok(a.SetQuota("SecurityRulesPerNetworkSecurityGroup", 1))
		a.refused(a.putRule("second", inboundRule(501, "Internet")), "SecurityRuleCountLimitReached")
		a.refused(failure(a.NewSecurityGroupsClient().BeginDelete(a.ctx, rg, azure.SecurityGroup, nil)),
			"InUseNetworkSecurityGroupCannotBeDeleted")
	})
}

func TestMembershipRefusals(t *testing.T) {
	inAccount(t, func(a *account) {
		a.addMachine("vm")
		a.addMachine("second")
		for _, name := range []string{"lb", "other"} {
			a.ok(failure(a.putBalancer(balancer(name, privateFrontend("front", "")))))
		}
		a.refused(a.join("vm", "missing"), "InvalidResourceReference")
		a.refused(a.join("vm", "lb", "other"), "AnotherInternalLoadBalancerExists")
		a.ok(a.join("vm", "lb"))
		a.refused(failure(a.NewInterfacesClient().BeginDelete(a.ctx, rg, "vm-nic", nil)), "NicInUse")

		bare := balancer("lb", privateFrontend("front", ""))
		bare.Properties.BackendAddressPools, bare.Properties.LoadBalancingRules = nil, nil
		a.refused(failure(a.putBalancer(bare)), "LoadBalancerBackendAddressPoolInUse")

		larger := balancer("lb", privateFrontend("front", ""))
		larger.Properties.LoadBalancingRules = append(larger.Properties.LoadBalancingRules, tcpRule("lb", "tls", 443, 8443))
		larger.Properties.FrontendIPConfigurations = append(larger.Properties.FrontendIPConfigurations, privateFrontend("spare", ""))
		for _, c := range [][2]string{
			{"RulesPerNetworkInterface", "RulesPerNetworkInterfaceLimitReached"},
			{"InboundRulesPerLoadBalancer", "LoadBalancerRuleCountLimitReached"},
			{"FrontendIPConfigurationPerLoadBalancer", "LoadBalancerFrontendIPConfigurationCountLimitReached"},
		} {
			a.ok(a.SetQuota(c[0], 1))
			a.refused(failure(a.putBalancer(larger)), c[1])
		}
		a.ok(a.SetQuota("BackendPoolSize", 1))
		a.refused(a.join("second", "lb"), "BackendAddressPoolSizeLimitReached")
	})
}

func TestFullSubnet(t *testing.T) {
	inAccount(t, func(a *account) {
		a.ok(a.ExtendSubnet("tiny", netip.MustParsePrefix("10.0.128.0/29")))
		lb := balancer("lb", nil)
		lb.Properties.FrontendIPConfigurations = nil
		var err error
		for _, name := range []string{"front", "second", "third", "fourth"} {
			a.ok(err)
			f := privateFrontend(name, "")
			f.Properties.Subnet.ID = new(network + "virtualNetworks/vnet/subnets/tiny")
			lb.Properties.FrontendIPConfigurations = append(lb.Properties.FrontendIPConfigurations, f)
			_, err = a.putBalancer(lb)
		}
		a.refused(err, "SubnetIsFull")
	})
}

func TestPrivateLinkIsKeptAndDeclared(t *testing.T) {
	inAccount(t, func(a *account) {
		a.ok(failure(a.putBalancer(balancer("lb", privateFrontend("front", "10.0.1.1")))))
		a.ok(failure(await(a.NewPrivateLinkServicesClient().BeginCreateOrUpdate(a.ctx, rg, "link", armnetwork.PrivateLinkService{
			Location: new(azure.Location),
			Properties: &armnetwork.PrivateLinkServiceProperties{
				LoadBalancerFrontendIPConfigurations: []*armnetwork.FrontendIPConfiguration{{ID: part("lb", "frontendIPConfigurations", "front").ID}},
			},
		}, nil))))
		view, _ := a.Balancer("10.0.1.1")
		a.equal("what is not modelled", view.NotModelled[0], "Private Link service link")
		a.refused(failure(a.NewLoadBalancersClient().BeginDelete(a.ctx, rg, "lb", nil)), "CannotDeleteLoadBalancerWithPrivateLinkService")
	})
}
