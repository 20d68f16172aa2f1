package linode

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	fake "github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
)

func newAccount(config cloud.Config) (cloud.Cloud, error) {
	a := &account{Cloud: fake.New(config.Config), config: config, ccm: *config.Environment.Controllers.LinodeCCM, legacy: config.Legacy}
	if environment.On(a.ccm.TypeLimits) {
		a.LimitTypes(environment.On(a.ccm.VPC))
	}
	for _, f := range config.Environment.Network.Firewalls {
		if err := a.addStatedFirewall(f); err != nil {
			return nil, fmt.Errorf("firewall %q: %w", f.Name, err)
		}
	}
	return a, nil
}

func (a *account) addStatedFirewall(f environment.Firewall) error {
	made := fake.Firewall{Label: f.Name, Instances: f.Nodes}
	if id, err := strconv.Atoi(f.Name); err == nil {
		made.ID, made.Label = id, "firewall-"+f.Name
	}
	for _, r := range f.Rules {
		from, isRange := r.From.Range()
		if !isRange {
			from = fake.ProxyRange()
		}
		made.Rules = append(made.Rules, fake.Rule{
			Drop: r.Deny, From: from, Protocol: r.Protocol, FirstPort: r.Ports.First, LastPort: r.Ports.Last,
		})
	}
	// A real cluster has rules for its overlay network, which lbsim's packets do not use.
	for _, within := range []netip.Prefix{netip.PrefixFrom(fake.PrivateNetwork().Addr(), 18), a.config.Pods} {
		if f.Nodes && within.IsValid() {
			made.Rules = slices.Insert(made.Rules, 0, fake.Rule{From: within})
		}
	}
	return a.AddClosedFirewall(made)
}

func (a *account) Layout() cloud.Layout {
	remote := netip.MustParsePrefix("10.1.0.0/24")
	if remote.Overlaps(a.config.Pods) {
		remote = netip.MustParsePrefix("172.16.0.0/24")
	}
	return cloud.Layout{
		Region: a.config.Region, Private: fake.PrivateNetwork(), Clients: netip.MustParsePrefix("192.168.200.0/24"), RemoteClients: remote,
	}
}
