// Package azure is a fake of the part of Azure Resource Manager that load
// balancing needs: load balancers, Application Gateways, public addresses, network
// security groups, virtual networks, network interfaces and virtual machines.
//
// A new account holds what a cluster needs before its controller starts, under
// the names below. Any bearer token is accepted.
package azure

import (
	"cmp"
	"net/netip"
	"sync"

	"github.com/lbsim/lbsim/fakecloud"
)

// The names of what every account starts with.
const (
	Subscription   = "11111111-1111-1111-1111-111111111111"
	ResourceGroup  = "rg"
	Location       = "eastus"
	VirtualNetwork = "vnet"
	NodeSubnet     = "nodes"
	// SecurityGroup is attached to the network interface of every machine.
	SecurityGroup = "nsg"
	// MachineSize is that of every machine.
	MachineSize = "Standard_D2s_v5"
	// Zones is how many availability zones the region has.
	Zones = 3
)

// AddressSpace returns the range of the cluster's virtual network.
func AddressSpace() netip.Prefix { return netip.MustParsePrefix("10.0.0.0/16") }

// A Site is an account's virtual network.
type Site struct {
	Space netip.Prefix
	// NodeSubnet names the subnet of the machines, and Nodes is its range.
	NodeSubnet string
	Nodes      netip.Prefix
	// Clients, if valid, is a range from which the cloud picks no address for the node subnet.
	Clients netip.Prefix
	// Connected is as for [New].
	Connected []netip.Prefix
}

// A Cloud is one subscription. It is safe for concurrent use.
type Cloud struct {
	config fakecloud.Config
	site   Site

	mu     sync.Mutex
	groups map[string]*group
	// collections serves each resource type, by its path in lower case.
	collections map[string]collection

	balancers    *table[balancer]
	gateways     *table[gateway]
	addresses    *table[publicIP]
	prefixes     *table[publicPrefix]
	firewalls    *table[securityGroup]
	networks     *table[network]
	interfaces   *table[nic]
	machines     *table[machine]
	privateLinks *table[privateLink]

	// members holds the IP configurations in each backend pool, and holders the
	// frontend that uses each public address, both by the key of their ID.
	members map[string]map[string]netip.Addr
	holders map[string]string
	// private holds the ID of whatever uses an address in a virtual network.
	private map[privateAddress]string
	public  map[netip.Addr]bool
	// reserved holds the addresses that an operator set aside, by name.
	reserved map[string]netip.Addr
	// connected is routed to the virtual network without being part of it.
	connected []netip.Prefix
	tags      map[string][]netip.Prefix
	// handRules holds the keys of the security rules that an operator wrote.
	handRules map[string]bool
	quotas    map[string]int
	// subnetGroup names the node subnet's own security group, if it has one.
	subnetGroup string

	operations map[string]*operation
	// running holds the unfinished operations, the next to finish first.
	running []*operation
	// versions counts the writes to each resource, and lives the times that it was created.
	versions, lives map[string]int
	buckets         map[string]*bucket
}

// New returns an account with a resource group, a virtual network, a node subnet
// and a security group. Connected are the ranges beyond the virtual network that
// its VirtualNetwork service tag covers, such as pods' and peered networks'.
func New(config fakecloud.Config, connected ...netip.Prefix) *Cloud {
	// This site cannot be refused.
	c, _ := NewAt(config, Site{
		Space: AddressSpace(), NodeSubnet: NodeSubnet, Nodes: netip.MustParsePrefix("10.0.0.0/17"), Connected: connected,
	})
	return c
}

// NewAt is [New] for another virtual network than the default.
func NewAt(config fakecloud.Config, site Site) (*Cloud, error) {
	config.Region = cmp.Or(config.Region, Location)
	c := &Cloud{
		site:       site,
		config:     config,
		groups:     map[string]*group{},
		members:    map[string]map[string]netip.Addr{},
		holders:    map[string]string{},
		private:    map[privateAddress]string{},
		public:     map[netip.Addr]bool{},
		reserved:   map[string]netip.Addr{},
		connected:  append([]netip.Prefix(nil), site.Connected...),
		tags:       map[string][]netip.Prefix{},
		handRules:  map[string]bool{},
		quotas:     DefaultQuotas(),
		operations: map[string]*operation{},
		versions:   map[string]int{},
		lives:      map[string]int{},
		buckets:    newBuckets(),
	}
	c.register()
	c.addGroup(ResourceGroup)
	// It cannot be refused in an empty account.
	_ = c.firewalls.byHand(ResourceGroup, SecurityGroup, &resource[securityGroup]{})
	err := c.networks.byHand(ResourceGroup, VirtualNetwork, &resource[network]{Properties: network{
		AddressSpace: addressSpace{Prefixes: []string{site.Space.String()}},
		Subnets:      []child[subnet]{{Name: site.NodeSubnet, Properties: subnet{Prefix: site.Nodes.String()}}},
	}})
	return c, err
}

// register makes the table of each resource type and the routes to it.
func (c *Cloud) register() {
	c.collections = map[string]collection{}
	c.balancers = newTable(c, typeBalancer, hooks[balancer]{c.admitBalancer, c.balancerInUse, c.indexBalancer, c.renderBalancer})
	c.gateways = newTable(c, typeGateway, hooks[gateway]{admit: c.admitGateway, index: c.indexGateway, render: renderGateway})
	c.addresses = newTable(c, typeAddress, hooks[publicIP]{c.admitAddress, c.addressInUse, c.indexAddress, c.renderAddress})
	c.prefixes = newTable(c, typePrefix, hooks[publicPrefix]{admit: c.admitPrefix, inUse: c.prefixInUse})
	c.firewalls = newTable(c, typeFirewall, hooks[securityGroup]{admit: c.admitFirewall, inUse: c.firewallInUse, render: renderFirewall})
	c.networks = newTable(c, typeNetwork, hooks[network]{admit: c.admitNetwork, inUse: c.networkInUse, render: renderNetwork})
	c.interfaces = newTable(c, typeInterface, hooks[nic]{c.admitInterface, c.interfaceInUse, c.indexInterface, renderInterface})
	c.machines = newTable(c, typeMachine, hooks[machine]{})
	c.privateLinks = newTable(c, typePrivateLink, hooks[privateLink]{admit: c.admitPrivateLink})
	// Controllers list these whatever kind of machine they manage.
	newTable(c, "Microsoft.Compute/availabilitySets", hooks[struct{}]{})
	newTable(c, "Microsoft.Compute/virtualMachineScaleSets", hooks[struct{}]{})

	serveChildren(c.balancers, "backendAddressPools", writable, func(b *balancer) *[]child[pool] { return &b.Pools })
	serveChildren(c.balancers, "frontendIPConfigurations", readOnly, func(b *balancer) *[]child[frontend] { return &b.Frontends })
	serveChildren(c.balancers, "loadBalancingRules", readOnly, func(b *balancer) *[]child[rule] { return &b.Rules })
	serveChildren(c.balancers, "probes", readOnly, func(b *balancer) *[]child[probe] { return &b.Probes })
	serveChildren(c.firewalls, "securityRules", writable, func(g *securityGroup) *[]child[securityRule] { return &g.Rules })
	serveChildren(c.firewalls, "defaultSecurityRules", readOnly, func(g *securityGroup) *[]child[securityRule] { return &g.Defaults })
	serveChildren(c.networks, "subnets", writable, func(n *network) *[]child[subnet] { return &n.Subnets })
	serveChildren(c.interfaces, "ipConfigurations", readOnly, func(n *nic) *[]child[ipConfig] { return &n.Configs })
}

// lock takes the mutex and finishes the operations whose time has come.
func (c *Cloud) lock() {
	c.mu.Lock()
	c.finishOperations()
}

func (c *Cloud) reconfigure() { c.config.Network.Reconfigure(c.plan) }
