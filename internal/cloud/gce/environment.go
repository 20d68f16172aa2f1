package gce

import (
	"net/netip"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/environment"
)

// subsettingMinor is the version from which GKE always has subsetting on.
const subsettingMinor = 36

func environments() environment.Cloud {
	const sources = "GKE's pages on LoadBalancer Service parameters and mixed protocols, and ingress-gce's source, as of December 2026. "
	preset := func(plugin environment.Plugin) environment.Spec {
		return environment.Spec{Kubernetes: environment.Version{Minor: subsettingMinor}, Network: environment.Network{Plugin: plugin}}
	}
	return environment.Cloud{
		Defaults: environment.Spec{
			Region:  fake.Region,
			Network: environment.Network{CIDR: netip.MustParsePrefix("10.0.0.0/16")},
			Controllers: environment.Controllers{IngressGCE: &environment.IngressGCE{
				HTTPLoadBalancing: new(true), Subsetting: new(false), BackendServicesByDefault: new(false), SharedVPC: new(false),
			}},
			Quotas: fake.DefaultQuotas(),
			// Those of an Ingress. A pass-through balancer takes 2 seconds for either.
			Lags: environment.Lags{Registration: environment.Seconds(5), Deregistration: environment.Seconds(10)},
		},
		Presets: []environment.Preset{{
			Name: "gke", Title: "GKE Standard's defaults: subsetting, target pools for plain external Services, and no NetworkPolicies",
			RestsOn: sources + "The version is assumed.", Spec: preset(environment.NoPlugin),
		}, {
			Name: "gke-autopilot", Title: "GKE Autopilot's defaults: those of Standard, and Dataplane V2, which enforces NetworkPolicies",
			RestsOn: sources + "The version is assumed.", Spec: preset(environment.Cilium),
		}},
		Plugins:    []environment.Plugin{environment.Calico, environment.Cilium},
		PoolLabels: []string{"cloud.google.com/gke-nodepool"},
		Zones:      zonesOf,
		Check:      checkEnvironment,
	}
}

// variants is for the one Service that only subsetting can serve.
func variants(o metav1.Object) []cloud.Variant {
	if svc, ok := cloud.DefaultBalanced(o); ok && settings.Internal(svc) && settings.Mixed(svc) {
		return []cloud.Variant{{Title: "GKE 1.36.2 and later", Otherwise: "GKE without subsetting", Preset: "gke"}}
	}
	return nil
}

// zonesOf follows "Regions and zones" in Compute Engine's manual.
func zonesOf(region string) (zones []string) {
	if ok, _ := regexp.MatchString(`^[a-z]+-[a-z]+[1-9][0-9]?$`, region); !ok {
		return nil
	}
	letters := "abc"
	switch region {
	case "us-central1":
		letters = "abcf"
	case "us-east1", "europe-west1":
		letters = "bcd"
	}
	for _, letter := range letters {
		zones = append(zones, region+"-"+string(letter))
	}
	return zones
}

func checkEnvironment(s environment.Spec) []environment.Fault {
	n := s.Network
	f := cloud.RegionalNetworkFaults("GCE", n)
	name := regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	const nameRule = "a name on GCE has up to 63 lower-case letters, digits and dashes, and begins with a letter"
	forProxies := 0
	for i, subnet := range n.Subnets {
		f.Refuse(!name.MatchString(subnet.Name), nameRule, "network.subnets[%d].name", i)
		f.Refuse(subnet.CIDR.Bits() > 29, "a subnet on GCE is a /29 or larger", "network.subnets[%d].cidr", i)
		if subnet.ProxyOnly {
			forProxies++
			f.Refuse(subnet.CIDR.Bits() > 26, "a proxy-only subnet is a /26 or larger", "network.subnets[%d].cidr", i)
			f.Refuse(forProxies > 1, "a region has only one active proxy-only subnet", "network.subnets[%d].proxyOnly", i)
		}
	}
	f.Refuse(forProxies > 0 && forProxies == len(n.Subnets), "the nodes need a subnet that is not proxy-only: add one", "network.subnets")
	for i, firewall := range n.Firewalls {
		f.Refuse(!name.MatchString(firewall.Name), nameRule, "network.firewalls[%d].name", i)
		f.Refuse(!firewall.Nodes, "no manifest names a firewall on GCE: set nodes: true, or remove it", "network.firewalls[%d]", i)
	}
	for i, address := range n.Addresses {
		f.Refuse(!name.MatchString(address.Name), nameRule, "network.addresses[%d].name", i)
		f.Refuse(address.ResourceGroup != "", "GCE has no resource groups: remove this", "network.addresses[%d].resourceGroup", i)
		f.Refuse(address.Global && address.Internal, "the internal address of a load balancer is regional", "network.addresses[%d].global", i)
		f.Refuse(address.Shared && !address.Internal, "only an internal address needs a purpose to be shared: remove this",
			"network.addresses[%d].shared", i)
		f.Refuse(address.StandardTier && (address.Internal || address.Global),
			"only a regional external address can be in the Standard tier", "network.addresses[%d].standardTier", i)
		held := slices.ContainsFunc(n.Subnets, func(s environment.Subnet) bool { return s.CIDR.Contains(address.Address) })
		if len(n.Subnets) == 0 {
			held = netip.PrefixFrom(n.CIDR.Addr(), n.CIDR.Bits()+1).Contains(address.Address)
		}
		f.Refuse(address.Internal && address.Address.IsValid() && !held,
			"no subnet holds this internal address; list the one that does under network.subnets", "network.addresses[%d].address", i)
	}
	return f
}
