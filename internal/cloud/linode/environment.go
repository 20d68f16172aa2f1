package linode

import (
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/environment"
)

func environments() environment.Cloud {
	// Linode's support sets an account's limits, and publishes no default.
	const unlimited = 1_000_000
	return environment.Cloud{
		Defaults: environment.Spec{
			Region:  fake.Region,
			Network: environment.Network{CIDR: fake.PrivateNetwork()},
			Controllers: environment.Controllers{LinodeCCM: &environment.LinodeCCM{
				DefaultType: "common", TypeLimits: new(false), VPC: new(false),
			}},
			Quotas: map[string]int{"nodebalancers": unlimited, "firewalls": unlimited, "reserved-ips": unlimited},
			Lags:   environment.Lags{Registration: environment.Seconds(2), Deregistration: environment.Seconds(2)},
		},
		Presets: []environment.Preset{{
			Name: "lke", Title: "LKE's defaults: Calico and no VPC, so that no NodeBalancer serves UDP",
			RestsOn: "Akamai's changelog of 30 September 2026, and linode-cloud-controller-manager v0.9.8. The version is assumed.",
			Spec: environment.Spec{
				Kubernetes: environment.Version{Minor: 36}, Network: environment.Network{Plugin: "calico"},
				Controllers: environment.Controllers{LinodeCCM: &environment.LinodeCCM{TypeLimits: new(true)}},
			},
		}},
		Plugins:    []environment.Plugin{environment.Calico, environment.Cilium},
		PoolLabels: []string{"lke.linode.com/pool-id"},
		Zones:      zonesOf,
		Check:      checkEnvironment,
	}
}

// variants is for a Service that the limits of its NodeBalancer's type refuse.
func variants(o metav1.Object) []cloud.Variant {
	svc, ok := cloud.DefaultBalanced(o)
	if !ok {
		return nil
	}
	udp := slices.ContainsFunc(settings.Ports(svc, false), func(p settings.Port) bool { return p.Protocol == "udp" })
	switch premium := settings.PlanOf(svc, "") != "common"; {
	case premium && !settings.IsTrue(svc, settings.Prefix+"enable-ipv6-backends"):
		return []cloud.Variant{{Title: "LKE without a VPC", Otherwise: "a cluster in a VPC", Preset: "lke"}}
	case !premium && udp:
		return []cloud.Variant{{Title: "LKE since September 2026", Otherwise: "Linode as it was before", Preset: "lke"}}
	}
	return nil
}

// zonesOf takes a region for its own only zone.
func zonesOf(region string) []string {
	if ok, _ := regexp.MatchString(`^[a-z]{2}-[a-z]{3,9}(-[1-9])?$`, region); !ok {
		return nil
	}
	return []string{region}
}

func checkEnvironment(s environment.Spec) []environment.Fault {
	n := s.Network
	f := cloud.RegionalNetworkFaults("Linode", environment.Network{Firewalls: n.Firewalls})
	f.Refuse(n.CIDR != fake.PrivateNetwork(),
		fmt.Sprintf("Linode's private network is always %s, and the ranges of a VPC are not modelled: remove this",
			fake.PrivateNetwork()), "network.cidr")
	f.Refuse(len(n.Subnets) > 0, "Linode's private network has no subnets, and those of a VPC are not modelled: remove them",
		"network.subnets")
	for i, pool := range s.NodePools {
		f.Refuse(len(pool.Zones) > 0, "a Linode region has no zones: remove them", "nodePools[%d].zones", i)
	}
	id, onNodes := regexp.MustCompile(`^[1-9][0-9]{0,8}$`), 0
	for i, firewall := range n.Firewalls {
		if firewall.Nodes {
			onNodes++
		}
		f.Refuse(firewall.Nodes && onNodes > 1, "a Linode has only one Cloud Firewall: put all the rules in the first",
			"network.firewalls[%d].nodes", i)
		f.Refuse(!firewall.Nodes && !id.MatchString(firewall.Name),
			`manifests name a Cloud Firewall by its ID: write one such as "1234", or set nodes: true`, "network.firewalls[%d].name", i)
	}
	for i, address := range n.Addresses {
		f.Refuse(address != environment.Address{Name: address.Name, Address: address.Address},
			"Linode reserves only public addresses in one region: keep only the name and the address", "network.addresses[%d]", i)
	}
	return f
}
