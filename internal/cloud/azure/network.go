package azure

import (
	"cmp"
	"fmt"
	"net/netip"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
)

func newAccount(config cloud.Config) (cloud.Cloud, error) {
	// The remote clients are in a virtual network in another region, joined by global peering.
	n := config.RegionalNetwork(fake.NodeSubnet, netip.MustParsePrefix("10.1.0.0/16"))
	site := fake.Site{
		Space: n.Private, NodeSubnet: n.Nodes.Name, Nodes: n.Nodes.CIDR, Clients: n.Clients, Connected: []netip.Prefix{n.RemoteClients},
	}
	n.RemoteClients = netip.PrefixFrom(n.RemoteClients.Addr(), 24)
	if config.Pods.IsValid() {
		site.Connected = append(site.Connected, config.Pods)
	}
	subscription, err := fake.NewAt(config.Config, site)
	if err != nil {
		return nil, err
	}
	a := &account{Cloud: subscription, config: config, network: n}
	a.sharedProbe.Store(environment.On(config.Environment.Controllers.AzureCCM.SharedHealthProbe))
	for _, s := range n.Others {
		if err := a.ExtendSubnet(s.Name, s.CIDR); err != nil {
			return nil, fmt.Errorf("subnet %q: %w", s.Name, err)
		}
	}
	for _, f := range config.Environment.Network.Firewalls {
		if err := a.guardNodes(f); err != nil {
			return nil, fmt.Errorf("firewall %q: %w", f.Name, err)
		}
	}
	return a, nil
}

// guardNodes makes a security group of the node subnet, which the controller does not edit.
func (a *account) guardNodes(f environment.Firewall) error {
	group, err := a.GuardSubnetWith(f.Name)
	if err != nil {
		return err
	}
	const firstPriority = 1000
	for i, r := range f.Rules {
		rule := fake.SecurityRule{
			Group: group, Priority: firstPriority + i, Deny: r.Deny, Source: fake.TagProbes, Destination: "*",
			Protocol: r.Protocol, Port: r.Ports.First, LastPort: cmp.Or(r.Ports.Last, 65535),
		}
		if within, isRange := r.From.Range(); isRange {
			rule.Source = within.String()
		}
		if err := a.AddSecurityRule(rule); err != nil {
			return err
		}
	}
	return nil
}
