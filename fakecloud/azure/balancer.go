package azure

import (
	"maps"
	"net/netip"
	"slices"
)

type balancer struct {
	provisioning
	Frontends     []child[frontend]     `json:"frontendIPConfigurations"`
	Pools         []child[pool]         `json:"backendAddressPools"`
	Rules         []child[rule]         `json:"loadBalancingRules"`
	Probes        []child[probe]        `json:"probes"`
	NATRules      []child[natRule]      `json:"inboundNatRules"`
	NATPools      []child[natRule]      `json:"inboundNatPools"`
	OutboundRules []child[outboundRule] `json:"outboundRules"`
}

func (b balancer) internal() bool {
	return len(b.Frontends) > 0 && b.Frontends[0].Properties.Subnet != nil
}

type frontend struct {
	provisioning
	placement
	PublicIP *reference  `json:"publicIPAddress,omitempty"`
	Rules    []reference `json:"loadBalancingRules,omitempty"`
}

type pool struct {
	provisioning
	// Addresses are members named by address; Members are the interfaces that have joined.
	Addresses     []poolAddress `json:"loadBalancerBackendAddresses,omitempty"`
	Network       *reference    `json:"virtualNetwork,omitempty"`
	Members       []reference   `json:"backendIPConfigurations,omitempty"`
	Rules         []reference   `json:"loadBalancingRules,omitempty"`
	OutboundRules []reference   `json:"outboundRules,omitempty"`
}

type poolAddress struct {
	Name       string `json:"name"`
	Properties struct {
		Address    string     `json:"ipAddress"`
		Network    *reference `json:"virtualNetwork,omitempty"`
		Subnet     *reference `json:"subnet,omitempty"`
		AdminState string     `json:"adminState,omitempty"`
	} `json:"properties"`

	address netip.Addr
}

// natRule and outboundRule are kept and their references checked. They carry no traffic.
type natRule struct {
	provisioning
	Frontend     *reference `json:"frontendIPConfiguration"`
	Pool         *reference `json:"backendAddressPool,omitempty"`
	Protocol     string     `json:"protocol"`
	FrontendPort int        `json:"frontendPort,omitempty"`
	RangeStart   int        `json:"frontendPortRangeStart,omitempty"`
	RangeEnd     int        `json:"frontendPortRangeEnd,omitempty"`
	BackendPort  int        `json:"backendPort"`
	IdleMinutes  int        `json:"idleTimeoutInMinutes,omitempty"`
	FloatingIP   bool       `json:"enableFloatingIP"`
	TCPReset     bool       `json:"enableTcpReset"`
}

type outboundRule struct {
	provisioning
	Frontends   []reference `json:"frontendIPConfigurations"`
	Pool        *reference  `json:"backendAddressPool"`
	Protocol    string      `json:"protocol"`
	Ports       int         `json:"allocatedOutboundPorts"`
	IdleMinutes int         `json:"idleTimeoutInMinutes,omitempty"`
	TCPReset    bool        `json:"enableTcpReset"`
}

// parts holds the children of a balancer that rules refer to, by key.
type parts struct {
	frontends map[string]*child[frontend]
	pools     map[string]*child[pool]
	probes    map[string]*child[probe]
}

func (c *Cloud) admitBalancer(r, old *resource[balancer]) *refusal {
	b := &r.Properties
	frontends, badFrontend := adopt(r, "frontendIPConfigurations", b.Frontends)
	pools, badPool := adopt(r, "backendAddressPools", b.Pools)
	probes, badProbe := adopt(r, "probes", b.Probes)
	_, badRule := adopt(r, "loadBalancingRules", b.Rules)
	_, badNATRule := adopt(r, "inboundNatRules", b.NATRules)
	_, badNATPool := adopt(r, "inboundNatPools", b.NATPools)
	_, badOutbound := adopt(r, "outboundRules", b.OutboundRules)
	if err := first(admitSKU(r, old), badFrontend, badPool, badProbe, badRule, badNATRule, badNATPool, badOutbound,
		c.within(quotaFrontends, len(b.Frontends), "LoadBalancerFrontendIPConfigurationCountLimitReached",
			"frontend IP configurations on load balancer "+r.Name),
		c.within(quotaRules, len(b.Rules)+len(b.NATRules), "LoadBalancerRuleCountLimitReached", "rules on load balancer "+r.Name),
	); err != nil {
		return err
	}
	var before balancer
	if old != nil {
		before = old.Properties
	} else if err := c.within(quotaBalancers, len(c.balancers.items)+1, "LoadBalancerCountLimitReached",
		"load balancers for this subscription in this region"); err != nil {
		return err
	}
	if err := first(c.admitFrontends(r, before), admitPools(b.Pools), admitProbes(b.Probes)); err != nil {
		return err
	}
	if err := admitRules(b, parts{frontends, pools, probes}); err != nil {
		return err
	}
	for _, p := range before.Pools {
		members := c.membersOf(p.ID)
		if len(members) > 0 && pools[keyOf(p.ID)] == nil {
			return poolInUse(p.ID, members)
		}
		for _, member := range members {
			if err := c.checkRulesOn(c.interfaces.find(parentOf(member)), r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cloud) admitFrontends(r *resource[balancer], before balancer) *refusal {
	was := map[string]placement{}
	for _, f := range before.Frontends {
		was[keyOf(f.ID)] = f.Properties.placement
	}
	claimed, used := map[privateAddress]string{}, map[string]string{}
	for i := range r.Properties.Frontends {
		f := &r.Properties.Frontends[i]
		p := &f.Properties
		p.Rules = nil
		var err *refusal
		switch {
		case p.Subnet == nil && p.PublicIP == nil:
			err = invalid("FrontendIPConfigurationHasNoSubnetOrPublicIP",
				"Frontend IP Configuration %s must reference either a Subnet, Public IP Address or Public IP Prefix.", f.ID)
		case p.Subnet != nil && p.PublicIP != nil:
			err = invalid("FrontendIPConfigHasBothSubnetAndPublicIP",
				"Frontend IP Configuration %s cannot reference both a Subnet and a Public IP Address.", f.ID)
		case (p.Subnet != nil) != r.Properties.internal():
			err = invalid("LoadBalancerCannotHaveBothPublicAndPrivateFrontends",
				"Load balancer %s cannot have both public and private frontend IP configurations.", r.ID)
		case p.Subnet != nil:
			err = c.place(f.ID, &p.placement, was[keyOf(f.ID)], claimed)
		default:
			p.placement = placement{Allocation: "Dynamic"}
			err = c.admitPublicFrontend(r.ID, r.SKU.Name, f, used)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admitPublicFrontend checks a frontend's public address. Used holds those of its siblings.
func (c *Cloud) admitPublicFrontend(owner, sku string, f *child[frontend], used map[string]string) *refusal {
	key := f.Properties.PublicIP.key()
	address, holder := c.addresses.items[key], c.holders[key]
	switch {
	case address == nil:
		return badReference(f.Properties.PublicIP.ID, owner)
	case address.state() != succeeded && holder == "":
		return invalid("ReferencedResourceNotProvisioned", "Cannot proceed with operation because resource %s used by resource %s is "+
			"not in Succeeded state. Resource is in %s state.", address.ID, owner, address.state())
	case address.SKU.Name != sku:
		return invalid("PublicIPAndLBSkuDoNotMatch", "%s sku load balancer %s cannot reference %s sku publicIP %s.",
			sku, owner, address.SKU.Name, address.ID)
	case used[key] != "":
		return invalid("PublicIPReferencedByMultipleIPConfigs",
			"Public ip address %s is referenced by multiple ipconfigs in resource %s.", address.ID, owner)
	case holder != "" && parentOf(holder) != owner:
		return invalid("PublicIPAddressInUse", "Resource %s is referencing public IP address %s that is already allocated to resource %s.",
			f.ID, address.ID, holder)
	}
	f.Properties.PublicIP.ID, used[key] = address.ID, f.ID
	return nil
}

func admitPools(pools []child[pool]) *refusal {
	for i := range pools {
		p := &pools[i].Properties
		p.Members, p.Rules, p.OutboundRules = nil, nil, nil
		// Entries without an address are Azure's rendering of interfaces, sent back.
		p.Addresses = slices.DeleteFunc(p.Addresses, func(a poolAddress) bool { return a.Properties.Address == "" })
		for j := range p.Addresses {
			a := &p.Addresses[j]
			var err error
			if a.address, err = netip.ParseAddr(a.Properties.Address); err != nil {
				return invalid("InvalidIPAddressFormat", "The backend address '%s' of %s is not a valid IP address.",
					a.Properties.Address, pools[i].ID)
			}
			if err := choose("adminState", &a.Properties.AdminState, "None", "Up", "Down"); err != nil {
				return err
			}
		}
	}
	return nil
}

// membersOf returns the IDs of the IP configurations in a pool.
func (c *Cloud) membersOf(poolID string) []string {
	return slices.Sorted(maps.Keys(c.members[keyOf(poolID)]))
}

func poolInUse(id string, members []string) *refusal {
	return invalid("LoadBalancerBackendAddressPoolInUse", "Backend address pool %s is in use by %s and cannot be removed.", id, members[0])
}

// balancerInUse lets a balancer go although interfaces are in its pools, as Azure
// does: only scale sets and Private Link services hold one back.
func (c *Cloud) balancerInUse(r *resource[balancer]) *refusal {
	for _, link := range c.privateLinks.sorted() {
		if slices.ContainsFunc(r.Properties.Frontends, func(f child[frontend]) bool { return link.Properties.serves(f.ID) }) {
			return invalid("CannotDeleteLoadBalancerWithPrivateLinkService",
				"Cannot delete load balancer %s since it is referenced by private link service %s.", r.ID, link.ID)
		}
	}
	return nil
}

func (c *Cloud) indexBalancer(r *resource[balancer], add bool) {
	for _, f := range r.Properties.Frontends {
		c.indexFrontend(f, add)
	}
	if !add && r.state() == deleting {
		for _, p := range r.Properties.Pools {
			c.disband(p.ID)
		}
	}
}

func (c *Cloud) indexFrontend(f child[frontend], add bool) {
	if p := f.Properties; p.PublicIP != nil {
		enter(c.holders, p.PublicIP.key(), f.ID, add)
	} else {
		enter(c.private, p.at, f.ID, add)
	}
}

// disband takes every interface out of a pool.
func (c *Cloud) disband(poolID string) {
	for _, member := range c.membersOf(poolID) {
		n := c.interfaces.find(parentOf(member))
		config := &childAt(n.Properties.Configs, member).Properties
		config.Pools = slices.DeleteFunc(config.Pools, func(ref reference) bool { return ref.key() == keyOf(poolID) })
		c.interfaces.touch(n)
	}
	delete(c.members, keyOf(poolID))
}

func (c *Cloud) renderBalancer(r *resource[balancer]) {
	b := &r.Properties
	b.Frontends, b.Pools, b.Rules, b.Probes = stamped(r, b.Frontends), stamped(r, b.Pools), stamped(r, b.Rules), stamped(r, b.Probes)
	b.NATRules, b.NATPools, b.OutboundRules = stamped(r, b.NATRules), stamped(r, b.NATPools), stamped(r, b.OutboundRules)
	for i := range b.Pools {
		p := &b.Pools[i]
		for _, member := range c.membersOf(p.ID) {
			p.Properties.Members = append(p.Properties.Members, reference{member})
		}
	}
}
