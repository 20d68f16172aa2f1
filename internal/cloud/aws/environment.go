package aws

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/environment"
)

func environments() environment.Cloud {
	return environment.Cloud{
		Defaults: environment.Spec{
			Region:  fake.Region,
			Network: environment.Network{CIDR: netip.MustParsePrefix("10.0.0.0/16")},
			Controllers: environment.Controllers{
				LBC:      &environment.LBC{Installed: new(true), ServiceWebhook: new(false), DefaultTargetType: "instance", DefaultScheme: "internal"},
				AutoMode: &environment.AutoMode{Enabled: new(true), ClaimsServices: new(false)},
			},
			Quotas: fake.DefaultQuotas(),
			Lags:   environment.Lags{Registration: environment.Seconds(90), Deregistration: environment.Seconds(120)},
		},
		Presets:    []environment.Preset{eks(), eksAuto()},
		Zones:      zonesOf,
		Plugins:    []environment.Plugin{environment.VPCCNI, environment.Calico, environment.Cilium},
		PoolLabels: []string{"eks.amazonaws.com/nodegroup"},
		Adjustable: fake.AdjustableQuotas(), SecondaryCIDRs: true,
		Check: checkEnvironment,
	}
}

func eks() environment.Preset {
	return environment.Preset{
		Name: "eks", Title: "the AWS Load Balancer Controller as its chart installs it, whose webhook takes every new LoadBalancer Service",
		RestsOn: "The controller's v3.7.1: its chart's values.yaml and webhooks/core/service_mutator.go. The version is assumed.",
		Spec: environment.Spec{
			Kubernetes: environment.Version{Minor: 36},
			Network:    environment.Network{Plugin: "vpc-cni"},
			Controllers: environment.Controllers{
				LBC: &environment.LBC{ServiceWebhook: new(true)}, AutoMode: &environment.AutoMode{Enabled: new(false)},
			},
		},
	}
}

func eksAuto() environment.Preset {
	return environment.Preset{
		Name: "eks-auto", Title: "Auto Mode, which takes every new LoadBalancer Service and registers pods, " +
			"and without the AWS Load Balancer Controller",
		RestsOn: "The EKS guide: auto-configure-alb, auto-configure-nlb and auto-networking. " +
			"The rest is assumed to be as in that controller, and so is the version.",
		Spec: environment.Spec{
			Kubernetes: environment.Version{Minor: 36},
			Network:    environment.Network{Plugin: "vpc-cni"},
			Controllers: environment.Controllers{
				LBC: &environment.LBC{Installed: new(false)}, AutoMode: &environment.AutoMode{ClaimsServices: new(true)},
			},
		},
	}
}

// variants holds that a Service which the AWS Load Balancer Controller does not take by itself is taken where its webhook is on.
func variants(o metav1.Object) []cloud.Variant {
	svc, ok := o.(*corev1.Service)
	if !ok || (settings.Cluster{}).OwnerOf(svc) == (settings.Cluster{ServiceWebhook: true}).OwnerOf(svc) {
		return nil
	}
	return []cloud.Variant{{
		Title: "EKS with the Service webhook", Otherwise: "a cluster without the AWS Load Balancer Controller's Service webhook",
		Preset: eks().Name,
	}}
}

var regionName = regexp.MustCompile(`^[a-z]{2,4}(-gov|-iso[a-z]?|-de)?-((north|south)(east|west)?|east|west|central)-\d$`)

func zonesOf(region string) (zones []string) {
	for i := 0; i < fake.Zones && regionName.MatchString(region); i++ {
		zones = append(zones, fake.ZoneIn(region, i))
	}
	return zones
}

func checkEnvironment(s environment.Spec) []environment.Fault {
	var f cloud.Faults
	n := s.Network
	for i, subnet := range n.Subnets {
		f.Refuse(subnet.Zone == "", "a subnet on AWS is in one zone: add one such as zone: "+s.Region+"a", "network.subnets[%d]", i)
		f.Refuse(subnet.CIDR.IsValid() && (subnet.CIDR.Bits() < 16 || subnet.CIDR.Bits() > 28),
			"AWS has no subnet of that size: give a range from a /16 to a /28", "network.subnets[%d].cidr", i)
		f.Refuse(subnet.ProxyOnly, "only GCE has proxy-only subnets: remove this", "network.subnets[%d].proxyOnly", i)
	}
	guarding := 0
	for i, group := range n.Firewalls {
		if group.Nodes {
			guarding++
		}
		most := s.Quotas["security-groups-per-network-interface"]
		f.Refuse(group.Nodes && guarding == most+1, "the nodes are in more security groups than the quota allows: "+
			"state the quota security-groups-per-network-interface", "network.firewalls[%d].nodes", i)
		f.Refuse(group.Name == nodeGroupName && !group.Nodes, "that is the name of the nodes' own group: set nodes: true, or rename it",
			"network.firewalls[%d].name", i)
		for j, rule := range group.Rules {
			f.Refuse(rule.Deny, "a security group cannot deny: remove the rule, since what no rule admits is refused",
				"network.firewalls[%d].rules[%d].deny", i, j)
		}
	}
	for i, address := range n.Addresses {
		f.Refuse(address != environment.Address{Name: address.Name, Address: address.Address},
			"AWS reserves only Elastic IPs, which are public and regional: give just name and address", "network.addresses[%d]", i)
	}
	return f
}

// clusterIDIn returns the stated name of the cluster, or else the one that the tags on its nodes' groups and its subnets end in.
func clusterIDIn(s environment.Spec) string {
	var tags []map[string]string
	for _, group := range s.Network.Firewalls {
		if group.Nodes {
			tags = append(tags, group.Tags)
		}
	}
	for _, subnet := range slices.Concat(s.Network.NodeSubnets(), s.Network.Subnets) {
		tags = append(tags, subnet.Tags)
	}
	name := cmp.Or(s.Controllers.LBC, &environment.LBC{}).ClusterName
	for _, set := range tags {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if tagged, ok := strings.CutPrefix(key, clusterTagPrefix); ok {
				name = cmp.Or(name, tagged)
			}
		}
	}
	return cmp.Or(name, defaultClusterID)
}
