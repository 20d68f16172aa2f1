package azure

import (
	"net/netip"
	"slices"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

type network struct {
	provisioning
	AddressSpace addressSpace    `json:"addressSpace"`
	Subnets      []child[subnet] `json:"subnets"`
}

type addressSpace struct {
	Prefixes []string `json:"addressPrefixes"`
}

type subnet struct {
	provisioning
	Prefix            string     `json:"addressPrefix,omitempty"`
	Prefixes          []string   `json:"addressPrefixes,omitempty"`
	Firewall          *reference `json:"networkSecurityGroup,omitempty"`
	EndpointPolicies  string     `json:"privateEndpointNetworkPolicies"`
	PrivateLinkPolicy string     `json:"privateLinkServiceNetworkPolicies"`

	ranges []netip.Prefix
}

func (s subnet) rangeOf(a netip.Addr) (netip.Prefix, bool) {
	for _, r := range s.ranges {
		if r.Contains(a) {
			return r, true
		}
	}
	return netip.Prefix{}, false
}

func parseRanges(id string, texts []string) ([]netip.Prefix, *refusal) {
	var ranges []netip.Prefix
	for _, text := range texts {
		r, err := netip.ParsePrefix(text)
		if err != nil || r != r.Masked() {
			return nil, invalid("InvalidCIDRNotation", "The address prefix %s in resource %s has an invalid CIDR notation.", text, id)
		}
		ranges = append(ranges, r)
	}
	if len(ranges) == 0 {
		return nil, invalid("NoAddressPrefixOrPoolProvided", "Resource %s has no address prefix.", id)
	}
	return ranges, nil
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// oneOrMany joins the singular and plural forms of a property.
func oneOrMany(one string, many []string) []string {
	if one == "" {
		return many
	}
	return append([]string{one}, many...)
}

func (c *Cloud) admitNetwork(r, _ *resource[network]) *refusal {
	space, err := parseRanges(r.ID, r.Properties.AddressSpace.Prefixes)
	if err != nil {
		return err
	}
	if _, err := adopt(r, "subnets", r.Properties.Subnets); err != nil {
		return err
	}
	var used []netip.Prefix
	for i := range r.Properties.Subnets {
		s := &r.Properties.Subnets[i]
		p := &s.Properties
		if p.ranges, err = parseRanges(s.ID, oneOrMany(p.Prefix, p.Prefixes)); err != nil {
			return err
		}
		for _, own := range p.ranges {
			if !slices.ContainsFunc(space, func(outer netip.Prefix) bool { return covers(outer, own) }) {
				return invalid("NetcfgSubnetRangeOutsideVnet",
					"Subnet '%s' is not valid because its IP address range is outside the IP address range of virtual network '%s'.", s.Name, r.Name)
			}
			if slices.ContainsFunc(used, own.Overlaps) {
				return invalid("NetcfgSubnetRangesOverlap",
					"Subnet '%s' is not valid because its IP address range overlaps with that of an existing subnet in virtual network '%s'.",
					s.Name, r.Name)
			}
			used = append(used, own)
		}
		if err := first(
			c.checkFirewall(p.Firewall, s.ID),
			choose("privateEndpointNetworkPolicies", &p.EndpointPolicies, "Disabled", "Enabled",
				"NetworkSecurityGroupEnabled", "RouteTableEnabled"),
			choose("privateLinkServiceNetworkPolicies", &p.PrivateLinkPolicy, "Enabled", "Disabled"),
		); err != nil {
			return err
		}
	}
	return c.checkTenants(r, r.Properties.Subnets)
}

func (c *Cloud) networkInUse(r *resource[network]) *refusal { return c.checkTenants(r, nil) }

// checkTenants refuses to leave a network with subnets that no longer hold an address in use.
func (c *Cloud) checkTenants(r *resource[network], kept []child[subnet]) *refusal {
	old := c.networks.find(r.ID)
	if old == nil {
		return nil
	}
	key := keyOf(r.ID)
	for _, was := range old.Properties.Subnets {
		var now subnet
		if s := childAt(kept, was.ID); s != nil {
			now = s.Properties
		}
		user := ""
		for at, id := range c.private {
			_, before := was.Properties.rangeOf(at.address)
			_, after := now.rangeOf(at.address)
			if at.network == key && before && !after && (user == "" || id < user) {
				user = id
			}
		}
		if user != "" {
			return invalid("InUseSubnetCannotBeDeleted", "Subnet %s is in use by %s and cannot be deleted. "+
				"In order to delete the subnet, delete all the resources within the subnet.", was.Name, user)
		}
	}
	return nil
}

func renderNetwork(r *resource[network]) { r.Properties.Subnets = stamped(r, r.Properties.Subnets) }

func (c *Cloud) findSubnet(id string) *child[subnet] {
	n := c.networks.find(parentOf(id))
	if n == nil || n.state() == deleting {
		return nil
	}
	return childAt(n.Properties.Subnets, id)
}

// A privateAddress is an address in the virtual network with the given key.
type privateAddress struct {
	network string
	address netip.Addr
}

// A placement is the place of a frontend or an IP configuration in a subnet.
type placement struct {
	Address    string     `json:"privateIPAddress,omitempty"`
	Allocation string     `json:"privateIPAllocationMethod"`
	Version    string     `json:"privateIPAddressVersion,omitempty"`
	Subnet     *reference `json:"subnet,omitempty"`

	at privateAddress
}

// place gives p, the placement of the child id, its address. Was is its placement
// before this write, and claimed holds what its siblings have taken in this write.
func (c *Cloud) place(id string, p *placement, was placement, claimed map[privateAddress]string) *refusal {
	if err := first(choose("privateIPAllocationMethod", &p.Allocation, "Dynamic", "Static"),
		choose("privateIPAddressVersion", &p.Version, "IPv4")); err != nil {
		return err
	}
	s := c.findSubnet(p.Subnet.ID)
	if s == nil {
		return badReference(p.Subnet.ID, id)
	}
	p.Subnet, p.at.network = &reference{s.ID}, keyOf(parentOf(s.ID))
	switch {
	case p.Allocation == "Static":
		if err := c.placeStatic(id, p, s); err != nil {
			return err
		}
	case was.Subnet.key() == p.Subnet.key():
		p.at = was.at
	default:
		var ok bool
		if p.at.address, ok = c.freeAddress(p.at.network, s.Properties.ranges, claimed, keyOf(id)); !ok {
			return invalid("SubnetIsFull", "Subnet %s does not have enough capacity for 1 IP addresses.", s.Name)
		}
	}
	if sibling := claimed[p.at]; sibling != "" {
		return invalid("PrivateIPAddressInUse",
			"IP configuration %s is using the private IP address %s which is already allocated to resource %s.", id, p.at.address, sibling)
	}
	p.Address, claimed[p.at] = p.at.address.String(), id
	return nil
}

func (c *Cloud) placeStatic(id string, p *placement, s *child[subnet]) *refusal {
	a, err := netip.ParseAddr(p.Address)
	if err != nil {
		return invalid("InvalidIPAddressFormat", "The private IP address '%s' of %s is not a valid IP address.", p.Address, id)
	}
	within, ok := s.Properties.rangeOf(a)
	if !ok {
		return invalid("PrivateIPAddressNotInSubnet",
			"Private static IP address %s does not belong to the range of subnet prefix %s.", a, s.Properties.ranges[0])
	}
	// Azure keeps the first four addresses of a subnet and the last.
	if !within.Contains(a.Next()) || !within.Contains(a.Prev().Prev().Prev().Prev()) {
		return invalid("PrivateIPAddressInReservedRange",
			"Private static IP address %s falls within reserved IP range of subnet prefix %s.", a, within)
	}
	p.at.address = a
	if user := c.private[p.at]; user != "" && keyOf(parentOf(user)) != keyOf(parentOf(id)) {
		return invalid("PrivateIPAddressInUse",
			"IP configuration %s is using the private IP address %s which is already allocated to resource %s.", id, a, user)
	}
	return nil
}

func (c *Cloud) freeAddress(network string, ranges []netip.Prefix, claimed map[privateAddress]string, name string) (netip.Addr, bool) {
	taken := func(a netip.Addr) bool {
		for _, reserved := range c.reserved {
			if reserved == a {
				return true
			}
		}
		at := privateAddress{network, a}
		return c.site.Nodes.Contains(a) && c.site.Clients.Contains(a) || c.private[at] != "" || claimed[at] != ""
	}
	for _, r := range ranges {
		if a, ok := alloc.Address(c.config.Seed, r, taken, name); ok {
			return a, true
		}
	}
	return netip.Addr{}, false
}
