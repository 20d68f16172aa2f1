package azure

import (
	"net/netip"
	"slices"
)

type nic struct {
	provisioning
	Configs    []child[ipConfig] `json:"ipConfigurations"`
	Firewall   *reference        `json:"networkSecurityGroup,omitempty"`
	Machine    *reference        `json:"virtualMachine,omitempty"`
	Primary    bool              `json:"primary"`
	Forwarding bool              `json:"enableIPForwarding"`
}

type ipConfig struct {
	provisioning
	placement
	Primary bool        `json:"primary"`
	Pools   []reference `json:"loadBalancerBackendAddressPools,omitempty"`
}

type machine struct {
	provisioning
	Hardware struct {
		Size string `json:"vmSize"`
	} `json:"hardwareProfile"`
	OS struct {
		ComputerName string `json:"computerName"`
	} `json:"osProfile"`
	Network struct {
		Interfaces []reference `json:"networkInterfaces"`
	} `json:"networkProfile"`
}

func (c *Cloud) admitInterface(r, old *resource[nic]) *refusal {
	n := &r.Properties
	if len(n.Configs) == 0 {
		return invalid("NetworkInterfaceMustHaveAtLeastOneIpConfiguration",
			"Network interface %s must have one or more IP configurations.", r.ID)
	}
	if _, err := adopt(r, "ipConfigurations", n.Configs); err != nil {
		return err
	}
	var before nic
	if old != nil {
		before = old.Properties
	}
	if old != nil || !r.handMade {
		n.Machine, n.Primary = before.Machine, before.Primary
	}
	claimed := map[privateAddress]string{}
	for i := range n.Configs {
		config := &n.Configs[i]
		p := &config.Properties
		p.Primary = p.Primary || len(n.Configs) == 1
		if p.Subnet == nil {
			return invalid("SubnetIsRequired", "Subnet reference is required for ipconfiguration %s.", config.ID)
		}
		var was ipConfig
		if earlier := childAt(before.Configs, config.ID); earlier != nil {
			was = earlier.Properties
		}
		if err := first(c.place(config.ID, &p.placement, was.placement, claimed), c.admitMemberships(config)); err != nil {
			return err
		}
	}
	return first(c.checkFirewall(n.Firewall, r.ID), c.checkRulesOn(r, nil))
}

// admitMemberships checks the pools that an IP configuration joins.
func (c *Cloud) admitMemberships(config *child[ipConfig]) *refusal {
	joined := map[bool]string{} // one public and one internal balancer at most
	pools := config.Properties.Pools
	for i, ref := range pools {
		lb := c.balancers.find(parentOf(ref.ID))
		if lb == nil || lb.state() == deleting {
			return badReference(ref.ID, config.ID)
		}
		p := childAt(lb.Properties.Pools, ref.ID)
		if p == nil {
			return badReference(ref.ID, config.ID)
		}
		pools[i].ID = p.ID
		internal := lb.Properties.internal()
		if other := joined[internal]; other != "" && other != lb.ID {
			code := "NetworkInterfaceUsesMultipleLoadBalancersOfSameType"
			if internal {
				code = "AnotherInternalLoadBalancerExists"
			}
			return invalid(code, "Network interface %s references more than one load balancer of the same type (internal or public): "+
				"%s, %s. Only one internal and one public load balancer are allowed.", parentOf(config.ID), other, lb.ID)
		}
		joined[internal] = lb.ID
		members := c.members[ref.key()]
		if _, in := members[config.ID]; !in {
			if err := c.within(quotaPoolSize, len(members)+1, "BackendAddressPoolSizeLimitReached", "members in backend pool "+p.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRulesOn applies the limit on the rules that reach one interface, over all of
// its balancers. Proposed, if not nil, is taken in place of the balancer as stored.
func (c *Cloud) checkRulesOn(r *resource[nic], proposed *resource[balancer]) *refusal {
	count := 0
	for _, config := range r.Properties.Configs {
		for _, ref := range config.Properties.Pools {
			lb := c.balancers.find(parentOf(ref.ID))
			if proposed != nil && parentOf(ref.ID) == proposed.ID {
				lb = proposed
			}
			if lb == nil {
				continue
			}
			if i := indexNamed(lb.Properties.Pools, nameOf(ref.ID)); i >= 0 {
				p := lb.Properties.Pools[i].Properties
				count += len(p.Rules) + len(p.OutboundRules)
			}
		}
	}
	return c.within(quotaInterfaceRules, count, "RulesPerNetworkInterfaceLimitReached", "load balancer rules on network interface "+r.Name)
}

func (c *Cloud) interfaceInUse(r *resource[nic]) *refusal {
	if m := r.Properties.Machine; m != nil {
		return invalid("NicInUse", "Network Interface %s is used by existing resource %s. "+
			"In order to delete the network interface, it must be dissociated from the resource.", r.ID, m.ID)
	}
	return nil
}

func (c *Cloud) indexInterface(r *resource[nic], add bool) {
	for _, config := range r.Properties.Configs {
		enter(c.private, config.Properties.at, config.ID, add)
		for _, ref := range config.Properties.Pools {
			key := ref.key()
			if c.members[key] == nil {
				c.members[key] = map[string]netip.Addr{}
			}
			enter(c.members[key], config.ID, config.Properties.at.address, add)
			// A pool's members are part of its balancer's document.
			if lb := c.balancers.find(parentOf(ref.ID)); lb != nil {
				c.balancers.touch(lb)
			}
		}
	}
}

func renderInterface(r *resource[nic]) { r.Properties.Configs = stamped(r, r.Properties.Configs) }

// A privateLink is stored so that controllers can manage it. It carries no traffic.
type privateLink struct {
	provisioning
	Frontends     []reference        `json:"loadBalancerFrontendIpConfigurations"`
	Configs       []child[placement] `json:"ipConfigurations"`
	ProxyProtocol bool               `json:"enableProxyProtocol"`
	FQDNs         []string           `json:"fqdns,omitempty"`
	Visibility    *subscriptionList  `json:"visibility,omitempty"`
	AutoApproval  *subscriptionList  `json:"autoApproval,omitempty"`
}

type subscriptionList struct {
	Subscriptions []string `json:"subscriptions"`
}

func (c *Cloud) admitPrivateLink(r, _ *resource[privateLink]) *refusal {
	for _, ref := range r.Properties.Frontends {
		if lb := c.balancers.find(parentOf(ref.ID)); lb == nil || childAt(lb.Properties.Frontends, ref.ID) == nil {
			return badReference(ref.ID, r.ID)
		}
	}
	_, err := adopt(r, "ipConfigurations", r.Properties.Configs)
	return err
}

func (p privateLink) serves(frontendID string) bool {
	return slices.ContainsFunc(p.Frontends, func(ref reference) bool { return ref.key() == keyOf(frontendID) })
}
