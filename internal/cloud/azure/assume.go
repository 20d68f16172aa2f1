package azure

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

// An assumer makes what Services name. What the account refuses to make is
// there already or is malformed, and the controller will say which.
type assumer struct {
	*account
	svc *corev1.Service
	try func(cloud.Assumption) bool
	// groups holds the resource groups that exist, in lower case.
	groups map[string]bool
	// subnets names the nodes' and those that have been made up around an address.
	subnets []string
}

func (m *assumer) note(step, format string, args ...any) bool {
	return m.try(cloud.Assumption{For: m.svc, What: fmt.Sprintf(format, args...), Step: step})
}

func (a *account) Assume(all []runtime.Object, try func(cloud.Assumption) bool) {
	m := &assumer{account: a, try: try, groups: map[string]bool{"": true, strings.ToLower(fake.ResourceGroup): true}}
	m.subnets = []string{a.network.Nodes.Name}
	// Addresses come first, so that a subnet that is made up for one Service holds the address of another.
	for _, assume := range []func(settings.Request){m.address, m.surroundings} {
		for _, o := range all {
			if svc, ok := cloud.DefaultBalanced(o); ok {
				m.svc = svc
				assume(settings.RequestOf(svc))
			}
		}
	}
	a.assumeGateway(all, try)
}

func (m *assumer) address(r settings.Request) {
	address, err := netip.ParseAddr(r.Address)
	switch {
	case r.AddressName != "":
		m.publicIP(r, r.AddressName, netip.Addr{})
	case err != nil || !address.Is4():
	case r.Internal:
		m.rangeAround(cmp.Or(r.Subnet, m.network.Nodes.Name), address)
	default:
		m.publicIP(r, "ip-"+strings.ReplaceAll(r.Address, ".", "-"), address)
	}
}

func (m *assumer) publicIP(r settings.Request, name string, address netip.Addr) {
	if m.config.Stated.Network.Addresses != nil {
		return
	}
	step, called, group := fmt.Sprintf("a reserved external address %q", name), fmt.Sprintf("%q", name), "the cluster's node resource group"
	if address.IsValid() {
		step, called = step+fmt.Sprintf(" at %q", address), address.String()
	}
	if r.ResourceGroup != "" {
		group = fmt.Sprintf("resource group %q", r.ResourceGroup)
		step += " in " + group
	}
	if m.note(step, "The Standard public IP %s exists in %s.", called, group) {
		m.groups[strings.ToLower(r.ResourceGroup)] = true
	}
}

// rangeAround makes a subnet hold a private address. A manifest cannot say which range a real subnet has.
func (m *assumer) rangeAround(subnet string, address netip.Addr) {
	if !address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address) || m.holds(subnet, address) {
		return
	}
	// An address that Azure keeps for itself in a /24 is taken for a mistake.
	around, allowed := m.network.Around(address, 0, 0)
	if !allowed {
		return
	}
	// The ranges here are not the user's, so an annotation steers the Service to a subnet that has the range already.
	if i := slices.IndexFunc(m.subnets, func(name string) bool { return m.holds(name, address) }); i >= 0 {
		m.try(cloud.Assumption{
			For: m.svc, What: fmt.Sprintf("Subnet %q holds %s, and it is free.", subnet, address),
			Annotations: map[string]string{keySubnet: m.subnets[i]},
		})
	} else if m.note(subnetStep(subnet, around), "Subnet %q holds %s, and %s is free.", subnet, around, address) {
		m.subnets = append(m.subnets, subnet)
	}
}

func (m *assumer) holds(subnet string, address netip.Addr) bool {
	return slices.ContainsFunc(m.Subnet(subnet), func(p netip.Prefix) bool { return p.Contains(address) })
}

func subnetStep(name string, r netip.Prefix) string {
	return fmt.Sprintf("the virtual network has a subnet %q at %q", name, r)
}

func (m *assumer) surroundings(r settings.Request) {
	for spare := range m.network.Spare() {
		if r.Subnet == "" || m.Subnet(r.Subnet) != nil {
			break
		}
		m.note(subnetStep(r.Subnet, spare), "Subnet %q exists.", r.Subnet)
	}
	if group := strings.ToLower(r.ResourceGroup); !m.groups[group] {
		m.groups[group] = m.note(fmt.Sprintf("a resource group %q", r.ResourceGroup), "Resource group %q exists.", r.ResourceGroup)
	}
	// /subscriptions/S/resourceGroups/G/providers/Microsoft.Network/publicIPPrefixes/N
	if id := strings.Split(r.PrefixID, "/"); len(id) == 9 && strings.EqualFold(id[7], "publicIPPrefixes") {
		m.note(fmt.Sprintf("a public IP prefix %q in resource group %q", id[8], id[4]),
			"Public IP prefix %q exists and has a free address.", id[8])
	}
	for _, tag := range r.ServiceTags {
		if ranges, standIn := m.ServiceTag(tag); standIn {
			m.note(fmt.Sprintf("the service tag %q covers %q", tag, ranges[0]), "The service tag %s stands for %s.", tag, ranges[0])
		}
	}
}
