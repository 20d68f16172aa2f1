package azure

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"slices"
)

// AddGateway makes a Standard_v2 gateway and its public IP address, as an operator does before a controller takes it over.
// The subnet is one of the cluster's virtual network that nothing else is in. The gateway's one rule sends port 80 to an empty pool.
func (c *Cloud) AddGateway(name, subnet string) error {
	return c.edit(func() error {
		s := c.findSubnet(clusterSubnetID(subnet))
		switch {
		case c.gateways.named(ResourceGroup, name) != nil:
			return fmt.Errorf("there is already an Application Gateway %q", name)
		case s == nil:
			return fmt.Errorf("the virtual network has no subnet %q", subnet)
		}
		public := &resource[publicIP]{SKU: &sku{Name: "Standard"}, Zones: zoneNames(), Properties: publicIP{Allocation: "Static"}}
		if err := c.addresses.byHand(ResourceGroup, name+"-appgwpip", public); err != nil {
			return err
		}
		g := emptyGateway(resourceID(ResourceGroup, typeGateway, name), s.ID, public.ID)
		err := c.gateways.byHand(ResourceGroup, name, &resource[gateway]{Properties: g})
		if err != nil {
			c.addresses.drop(public)
		}
		return err
	})
}

func emptyGateway(id, subnet, publicIP string) gateway {
	own := func(kind, name string) *reference { return &reference{id + "/" + kind + "/" + name} }
	g := gateway{
		Subnets:   []child[gatewaySubnet]{{Name: "subnet", Properties: gatewaySubnet{Subnet: &reference{subnet}}}},
		Frontends: []child[frontend]{{Name: "public", Properties: frontend{PublicIP: &reference{publicIP}}}},
		Ports:     []child[gatewayPort]{{Name: "http", Properties: gatewayPort{Port: 80}}},
		Pools:     []child[gatewayPool]{{Name: "empty"}},
		Settings:  []child[backendSettings]{{Name: "http", Properties: backendSettings{Port: 80, Protocol: "Http"}}},
		Listeners: []child[gatewayListener]{{Name: "http", Properties: gatewayListener{
			Frontend: own("frontendIPConfigurations", "public"), Port: own("frontendPorts", "http"), Protocol: "Http",
		}}},
		Rules: []child[gatewayRule]{{Name: "http", Properties: gatewayRule{
			Priority: new(1), Listener: own("httpListeners", "http"),
			destination: destination{Pool: own("backendAddressPools", "empty"), Settings: own("backendHttpSettingsCollection", "http")},
		}}},
	}
	g.SKU.Name, g.SKU.Tier, g.SKU.Capacity = "Standard_v2", "Standard_v2", len(g.instances)
	return g
}

func (c *Cloud) editGateway(name string, change func(*gateway) error) error {
	return c.edit(func() error {
		stored := c.gateways.named(ResourceGroup, name)
		if stored == nil {
			return fmt.Errorf("there is no Application Gateway %q", name)
		}
		draft := stored.draft()
		if err := change(&draft.Properties); err != nil {
			return err
		}
		return c.gateways.byHand(ResourceGroup, name, draft)
	})
}

// AddGatewayPrivateFrontend gives a gateway a private address: the given one, if that is valid.
func (c *Cloud) AddGatewayPrivateFrontend(gatewayName string, address netip.Addr) error {
	return c.editGateway(gatewayName, func(g *gateway) error {
		if slices.ContainsFunc(g.Frontends, func(f child[frontend]) bool { return f.Properties.Subnet != nil }) {
			return fmt.Errorf("the Application Gateway %q has a private frontend already", gatewayName)
		}
		in := g.Subnets[0].Properties.Subnet
		if !address.IsValid() {
			address, _ = c.freeAddress(keyOf(parentOf(in.ID)), c.findSubnet(in.ID).Properties.ranges, nil, gatewayName)
		}
		at := placement{Subnet: in, Allocation: "Static", Address: address.String()}
		g.Frontends = append(g.Frontends, child[frontend]{Name: "private", Properties: frontend{placement: at}})
		return nil
	})
}

// AddGatewayCertificate installs a certificate that a gateway's listeners can name.
func (c *Cloud) AddGatewayCertificate(gatewayName, name string, cert tls.Certificate) error {
	return c.editGateway(gatewayName, func(g *gateway) error {
		g.Certificates = append(g.Certificates, child[gatewayCertificate]{Name: name, Properties: gatewayCertificate{parsed: &cert}})
		return nil
	})
}

// AddGatewayRoot installs a trusted root certificate. It is only a name: backends' certificates are not checked.
func (c *Cloud) AddGatewayRoot(gatewayName, name string) error {
	return c.editGateway(gatewayName, func(g *gateway) error {
		g.Roots = append(g.Roots, child[gatewayRoot]{Name: name})
		return nil
	})
}

// GuardGatewaySubnet attaches a new security group to a subnet. Beside the default rules it has the one that a gateway needs for itself.
func (c *Cloud) GuardGatewaySubnet(subnetName, group string) error {
	ports := managerPorts()
	return c.edit(func() error {
		g := &resource[securityGroup]{Properties: securityGroup{Rules: []child[securityRule]{{Name: "AllowGatewayManager",
			Properties: securityRule{
				Priority: 1000, Direction: inbound, Access: allow, Protocol: "Tcp",
				Source: tagGatewayManager, SourcePort: "*", Destination: "*", DestinationPort: fmt.Sprintf("%d-%d", ports.From, ports.To),
			}}}}}
		if err := c.firewalls.byHand(ResourceGroup, group, g); err != nil {
			return err
		}
		c.handRules[keyOf(g.Properties.Rules[0].ID)] = true
		return c.editNetwork(func(n *network) {
			if i := indexNamed(n.Subnets, subnetName); i >= 0 {
				n.Subnets[i].Properties.Firewall = &reference{g.ID}
			}
		})
	})
}

// gatewayGuards returns the addresses of gateways that each subnet's security group stands in front of, by its key.
func (c *Cloud) gatewayGuards() map[string][]netip.Addr {
	guards := map[string][]netip.Addr{}
	for _, s := range c.gatewaySites() {
		if in := c.findSubnet(s.instances[0].Subnet.ID); in != nil && in.Properties.Firewall != nil {
			key := in.Properties.Firewall.key()
			guards[key] = slices.Concat(guards[key], s.sources(), []netip.Addr{s.address})
		}
	}
	return guards
}
