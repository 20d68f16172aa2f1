package gce

import (
	"fmt"
	"net/netip"
	"slices"

	compute "google.golang.org/api/compute/v1"
)

// frontendRange is the upper half of the node subnet, unless that is small. Instances fill
// the subnet from the bottom, so that neither's addresses depend on when the other is made.
func frontendRange(nodes netip.Prefix) netip.Prefix {
	if nodes.Bits() > 24 {
		return nodes
	}
	upper := nodes.Addr().As4()
	upper[nodes.Bits()/8] |= 0x80 >> (nodes.Bits() % 8)
	return netip.PrefixFrom(netip.AddrFrom4(upper), nodes.Bits()+1)
}

const podRangeName = "pods"

func networkKind() *kind {
	return &kind{
		collection: "networks", title: "network", homes: inGlobal,
		schema: schemaOf(func(*draft, *compute.Network) {}, func(c *Cloud, _ *object, n *compute.Network) {
			for _, subnet := range c.all("subnetworks") {
				n.Subnetworks = append(n.Subnetworks, subnet.link())
			}
		}),
	}
}

func subnetworkKind() *kind {
	return &kind{
		collection: "subnetworks", title: "subnetwork", homes: inRegion, methods: "insert delete", quota: "SUBNETWORKS",
		schema: schemaOf(admitSubnetwork, nil),
	}
}

func (c *Cloud) addNetwork() error {
	pods := c.site.Pods
	nodes := &compute.Subnetwork{Name: c.site.NodeSubnet, IpCidrRange: c.site.Nodes.String()}
	internal := &compute.Firewall{
		Name: "default-allow-cluster", Priority: 65534, SourceTags: []string{NodeTag},
		Allowed: []*compute.FirewallAllowed{{IPProtocol: "all"}},
	}
	if pods.IsValid() {
		nodes.SecondaryIpRanges = []*compute.SubnetworkSecondaryRange{{RangeName: podRangeName, IpCidrRange: pods.String()}}
		internal.SourceRanges = []string{pods.String()}
	}
	network := &compute.Network{
		Name: Network, RoutingConfig: &compute.NetworkRoutingConfig{RoutingMode: "REGIONAL"},
		ForceSendFields: []string{"AutoCreateSubnetworks"},
	}
	if err := c.addByHand(Global, "networks", network); err != nil {
		return err
	}
	if err := c.addByHand(c.regional(), "subnetworks", nodes); err != nil {
		return err
	}
	return c.addByHand(Global, "firewalls", internal)
}

func isProxyOnly(s *compute.Subnetwork) bool { return s.Purpose != "PRIVATE" }

func rangeOf(subnet *object) netip.Prefix {
	prefix, _ := parseRange(bodyOf[compute.Subnetwork](subnet).IpCidrRange)
	return prefix
}

func admitSubnetwork(d *draft, s *compute.Subnetwork) {
	d.network(&s.Network)
	if s.Purpose == "PRIVATE_RFC_1918" {
		s.Purpose = "PRIVATE"
	}
	d.oneOf("purpose", &s.Purpose, "PRIVATE", "REGIONAL_MANAGED_PROXY", "INTERNAL_HTTPS_LOAD_BALANCER")
	d.oneOf("stackType", &s.StackType, "IPV4_ONLY")
	primary := d.subnetRange("ipCidrRange", s.IpCidrRange)
	for i, secondary := range s.SecondaryIpRanges {
		field := at("secondaryIpRanges", i) + ".ipCidrRange"
		d.require(!d.subnetRange(field, secondary.IpCidrRange).Overlaps(primary), field, secondary.IpCidrRange, "It overlaps the primary range.")
	}
	s.GatewayAddress = primary.Addr().Next().String()
	if !isProxyOnly(s) {
		return
	}
	d.require(primary.Bits() <= 26, "ipCidrRange", s.IpCidrRange, "A proxy-only subnetwork must have a prefix length of 26 or less.")
	d.require(s.Role == "ACTIVE" || s.Role == "BACKUP", "role", s.Role, "A proxy-only subnetwork must have the role ACTIVE or BACKUP.")
	d.require(s.Role != "ACTIVE" || d.c.proxySubnet() == nil, "role", s.Role,
		"There can be only one active proxy-only subnetwork in a region of a network.")
	s.State = "READY"
}

func (d *draft) subnetRange(field, value string) netip.Prefix {
	prefix := d.cidr(field, value)
	d.require(prefix.Addr().Is4() && prefix.Bits() >= 4 && prefix.Bits() <= 29 && prefix.String() == value, field, value,
		"Must be an IPv4 range from /4 to /29 that starts at its first address.")
	if other := d.c.overlapping(prefix); other != "" {
		d.require(false, field, value, fmt.Sprintf("Invalid IPCidrRange: %s conflicts with existing subnetwork %s.", value, other))
	}
	return prefix
}

// overlapping describes a subnet that shares addresses with the range, if there is one.
func (c *Cloud) overlapping(prefix netip.Prefix) string {
	// An operator may take a part of the other region's range, which is only lbsim's choice.
	if remote := c.site.RemoteClients; prefix.Overlaps(remote) && prefix.Bits() <= remote.Bits() {
		return fmt.Sprintf("%s in another region", remote)
	}
	for _, o := range c.all("subnetworks") {
		subnet := bodyOf[compute.Subnetwork](o)
		ranges := []string{subnet.IpCidrRange}
		for _, secondary := range subnet.SecondaryIpRanges {
			ranges = append(ranges, secondary.IpCidrRange)
		}
		for _, taken := range prefixes(ranges) {
			if taken.Overlaps(prefix) {
				return fmt.Sprintf("'%s' (%s) in region '%s'", o.name, taken, c.config.Region)
			}
		}
	}
	return ""
}

// proxySubnet returns the active proxy-only subnet, or nil.
func (c *Cloud) proxySubnet() *object {
	for _, o := range c.objects["subnetworks"] {
		if s := bodyOf[compute.Subnetwork](o); isProxyOnly(s) && s.Role == "ACTIVE" {
			return o
		}
	}
	return nil
}

// proxyUser returns a forwarding rule whose proxies are in the subnet, or nil.
func (c *Cloud) proxyUser(subnet *object) *object {
	rules := c.all("forwardingRules")
	if i := slices.IndexFunc(rules, needsProxySubnet); i >= 0 && subnet == c.proxySubnet() {
		return rules[i]
	}
	return nil
}

// subnetwork resolves the subnet of an internal address. The default is the one
// that holds the address, or else the nodes'.
func (d *draft) subnetwork(link *string, address string) *object {
	if *link == "" {
		*link = ref{d.c.regional(), "subnetworks", d.c.site.NodeSubnet}.link()
		addr, _ := netip.ParseAddr(address)
		for _, o := range d.c.objects["subnetworks"] {
			if rangeOf(o).Contains(addr) {
				*link = o.link()
			}
		}
	}
	return d.use("subnetwork", link, "subnetworks")
}
