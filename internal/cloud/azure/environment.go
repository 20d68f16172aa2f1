package azure

import (
	"fmt"
	"regexp"
	"slices"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/environment"
)

func environments() environment.Cloud {
	return environment.Cloud{
		Defaults: environment.Spec{
			Region:  fake.Location,
			Network: environment.Network{CIDR: fake.AddressSpace()},
			Controllers: environment.Controllers{
				AzureCCM: &environment.AzureCCM{SharedHealthProbe: new(false)},
				AGIC: &environment.AGIC{
					Installed: new(true), IngressClass: agic.Controller, ClassName: agic.ChartClass,
					DefaultClass: new(false), UsePrivateIP: new(false), PrivateFrontend: new(false),
				},
			},
			Quotas: fake.DefaultQuotas(),
			Lags:   environment.Lags{Registration: environment.Seconds(1), Deregistration: environment.Seconds(1)},
		},
		Presets: []environment.Preset{{
			Name: "aks", Title: "AKS's defaults: a Standard load balancer, a probe for each port, and no NetworkPolicies",
			RestsOn: "AKS's manual and changelog of August 2026, in which the shared health probe is opt-in. The version is assumed.",
			Spec:    environment.Spec{Kubernetes: environment.Version{Minor: 36}, Network: environment.Network{Plugin: environment.NoPlugin}},
		}},
		Plugins:    []environment.Plugin{environment.Calico, environment.Cilium, environment.AzureNPM},
		PoolLabels: []string{"kubernetes.azure.com/agentpool", "agentpool"},
		Zones:      zonesOf,
		Check:      checkEnvironment,
	}
}

func zonesOf(region string) (zones []string) {
	if ok, _ := regexp.MatchString(`^[a-z]{4,}[1-9]?$`, region); !ok {
		return nil
	}
	for zone := range fake.Zones {
		zones = append(zones, fmt.Sprintf("%s-%d", region, zone+1))
	}
	return zones
}

func checkEnvironment(s environment.Spec) []environment.Fault {
	n := s.Network
	f := cloud.RegionalNetworkFaults("Azure", n)
	name := regexp.MustCompile(`^[a-zA-Z0-9]([-\w.]{0,78}\w)?$`)
	const nameRule = "a name on Azure has up to 80 letters, digits, dashes, dots and underscores"
	for i, subnet := range n.Subnets {
		f.Refuse(!name.MatchString(subnet.Name), nameRule, "network.subnets[%d].name", i)
		f.Refuse(subnet.CIDR.Bits() > 29, "a subnet on Azure is a /29 or larger", "network.subnets[%d].cidr", i)
		f.Refuse(subnet.ProxyOnly, "only GCE has proxy-only subnets: remove this", "network.subnets[%d].proxyOnly", i)
	}
	if c := s.Controllers.AGIC; c != nil && c.Subnet != "" {
		named := func(subnet environment.Subnet) bool { return subnet.Name == c.Subnet }
		f.Refuse(!slices.ContainsFunc(n.Subnets, named), "network.subnets has none of that name", "%s.subnet", agicInEnvironment)
		f.Refuse(slices.IndexFunc(n.NodeSubnets(), named) == 0, "the nodes are in that subnet, and a gateway needs one to itself",
			"%s.subnet", agicInEnvironment)
	}
	for i, firewall := range n.Firewalls {
		f.Refuse(!name.MatchString(firewall.Name), nameRule, "network.firewalls[%d].name", i)
		f.Refuse(!firewall.Nodes, "no manifest names a security group on Azure: set nodes: true, or remove it", "network.firewalls[%d]", i)
		f.Refuse(i > 0, "a subnet on Azure has only one network security group: put all the rules in the first", "network.firewalls[%d]", i)
	}
	for i, address := range n.Addresses {
		f.Refuse(!name.MatchString(address.Name), nameRule, "network.addresses[%d].name", i)
		f.Refuse(address.Shared || address.StandardTier, "only GCE has shared addresses and network tiers: remove this",
			"network.addresses[%d]", i)
		f.Refuse(address.Global, "Azure's controller uses only regional addresses: remove this", "network.addresses[%d].global", i)
		f.Refuse(address.Internal && address.ResourceGroup != "",
			"an internal address is no resource on Azure: remove the group", "network.addresses[%d].resourceGroup", i)
	}
	return f
}
