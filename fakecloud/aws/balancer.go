package aws

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

// These are shorter than on AWS, where they take minutes, but long enough for a client to meet them.
const (
	provisioningTime = 5 * time.Second
	releaseTime      = 3 * time.Second
)

// What the user guides ask of a balancer's subnet.
const (
	minFreeAddresses  = 8
	smallestALBSubnet = 27
)

// A balancer is what the three kinds of load balancer share.
type balancer struct {
	resource
	name, hostname, created string
	vpc                     *vpc
	internal                bool
	// nodes holds one interface for each enabled zone, in the order of the zones.
	nodes  []*iface
	groups []*group
	// interfaceNote is the description of its interfaces.
	interfaceNote string
	product       product
}

// A product is a kind of load balancer.
type product struct {
	// name is in words, short is for traces, and apiType and arnType are ELBv2's.
	name, short, apiType, arnType string
	// The quotas are for the account, and then for each balancer.
	quota, listenerQuota, certificateQuota string
}

var (
	classicProduct     = product{name: "Classic Load Balancer", short: "elb"}
	networkProduct     = product{"Network Load Balancer", "nlb", "network", "net", quotaNLBs, quotaListeners, quotaCertificates}
	applicationProduct = product{"Application Load Balancer", "alb", "application", "app", quotaALBs, quotaALBListeners, quotaALBCertificates}
)

func (b *balancer) isALB() bool { return b.product == applicationProduct }

// label is its name in traces. A Classic and a Network Load Balancer may have the same name.
func (b *balancer) label() string { return b.product.short + "/" + b.name }

func (b *balancer) scheme() string {
	if b.internal {
		return "internal"
	}
	return "internet-facing"
}

func (b *balancer) serves(zone string) bool {
	return slices.ContainsFunc(b.nodes, func(n *iface) bool { return n.subnet.zone.Name == zone })
}

func (b *balancer) subnetIDs() []string {
	return mapSlice(b.nodes, func(n *iface) string { return n.subnet.id })
}

func (b *balancer) setGroups(groups []*group) {
	b.groups = groups
	for _, n := range b.nodes {
		n.groups = groups
	}
}

func sameSet(a, b []string) bool {
	sorted := func(s []string) []string { return slices.Compact(slices.Sorted(slices.Values(s))) }
	return slices.Equal(sorted(a), sorted(b))
}

func checkName(what, name string) error {
	const most = 32
	switch {
	case name == "":
		return invalid("%s name must be specified", what)
	case len(name) > most:
		return invalid("%s name '%s' cannot be longer than '%d' characters", what, name, most)
	case strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '-' }):
		return invalid("%s name '%s' can only contain characters that are alphanumeric characters or hyphens(-)", what, name)
	case name[0] == '-' || name[len(name)-1] == '-':
		return invalid("%s name '%s' cannot begin or end with a hyphen(-)", what, name)
	}
	return nil
}

func checkBalancerName(name string) error {
	if strings.HasPrefix(name, "internal-") {
		return invalid("The load balancer name '%s' cannot begin with 'internal-'", name)
	}
	return checkName("The load balancer", name)
}

// A subnetMapping asks for a balancer node.
type subnetMapping struct{ SubnetId, AllocationId, PrivateIPv4Address, IPv6Address string }

func inSubnets(ids []string) []subnetMapping {
	return mapSlice(ids, func(id string) subnetMapping { return subnetMapping{SubnetId: id} })
}

// layOut returns the nodes that b would have in those subnets: its present ones
// where it has them, and new ones without an identifier. It changes nothing.
func (c *Cloud) layOut(b *balancer, mappings []subnetMapping) ([]*iface, error) {
	if len(mappings) == 0 {
		return nil, invalid("At least one subnet must be specified")
	}
	var nodes []*iface
	for _, m := range mappings {
		s, ok := c.subnets.get(m.SubnetId)
		if !ok {
			return nil, refuse("SubnetNotFound", "The subnet ID '%s' is not valid", m.SubnetId)
		}
		if b.vpc != nil && s.vpc != b.vpc || len(nodes) > 0 && s.vpc != nodes[0].subnet.vpc {
			return nil, misconfigured("The subnets of a load balancer must all belong to one VPC")
		}
		if slices.ContainsFunc(nodes, func(n *iface) bool { return n.subnet.zone == s.zone }) {
			if b.product == classicProduct {
				return nil, misconfigured("ELB cannot be attached to multiple subnets in the same AZ.")
			}
			return nil, misconfigured("A load balancer cannot be attached to multiple subnets in the same Availability Zone")
		}
		n, err := c.layOutNode(b, s, m)
		if err != nil {
			return nil, err
		}
		if n.elasticIP != nil && slices.ContainsFunc(nodes, func(o *iface) bool { return o.elasticIP == n.elasticIP }) {
			return nil, invalid("The allocation ID '%s' is specified for more than one subnet", m.AllocationId)
		}
		nodes = append(nodes, n)
	}
	if b.isALB() && len(nodes) < 2 {
		return nil, invalid("At least two subnets in two different Availability Zones must be specified")
	}
	slices.SortFunc(nodes, func(x, y *iface) int { return cmp.Compare(x.subnet.zone.Name, y.subnet.zone.Name) })
	return nodes, nil
}

func (c *Cloud) layOutNode(b *balancer, s *subnet, m subnetMapping) (*iface, error) {
	if i := slices.IndexFunc(b.nodes, func(n *iface) bool { return n.subnet == s }); i >= 0 {
		n := b.nodes[i]
		if m.AllocationId != "" && (n.elasticIP == nil || n.elasticIP.id != m.AllocationId) ||
			m.PrivateIPv4Address != "" && m.PrivateIPv4Address != n.address.String() {
			return nil, misconfigured("You cannot change the addresses of the load balancer in subnet '%s'", s.id)
		}
		return n, nil
	}
	if !b.internal && c.gatewayOf(s.vpc) == nil {
		return nil, refuse("InvalidSubnet", "VPC %s has no internet gateway", s.vpc.id)
	}
	if s.free() < minFreeAddresses {
		return nil, refuse("InvalidSubnet", "Not enough IP space available in %s. ELB requires at least %d free IP addresses in each subnet.",
			s.id, minFreeAddresses)
	}
	if b.isALB() && s.cidr.Bits() > smallestALBSubnet {
		return nil, refuse("InvalidSubnet", "Not enough IP space available in %s. ELB requires a CIDR block of at least a /%d.",
			s.id, smallestALBSubnet)
	}
	if b.isALB() && m.AllocationId+m.PrivateIPv4Address != "" {
		return nil, misconfigured("You cannot choose the addresses of a load balancer of type 'application'")
	}
	n := &iface{subnet: s, description: b.interfaceNote, ofNLB: b.product == networkProduct}
	if m.AllocationId != "" {
		n.elasticIP, _ = c.elasticIPs.get(m.AllocationId)
		switch {
		case b.internal:
			return nil, misconfigured("Elastic IPs are not supported for load balancers with scheme 'internal'")
		case n.elasticIP == nil:
			return nil, refuse("AllocationIdNotFound", "The allocation ID '%s' does not exist", m.AllocationId)
		case n.elasticIP.user != nil:
			return nil, refuse("ResourceInUse", "The allocation IDs are not available for use")
		}
	}
	if m.PrivateIPv4Address == "" {
		var ok bool
		if n.address, ok = alloc.Address(c.config.Seed, s.cidr, c.addresses.taken, b.hostname, s.id); !ok {
			return nil, refuse("InvalidSubnet", "Not enough IP space available in %s.", s.id)
		}
		return n, nil
	}
	n.address, _ = netip.ParseAddr(m.PrivateIPv4Address)
	n.addressChosen = true
	switch {
	case !b.internal:
		return nil, misconfigured("You can only specify private IPv4 addresses for load balancers with scheme 'internal'")
	case !s.usable(n.address):
		return nil, invalid("The private IPv4 address '%s' is not a usable address of subnet '%s' (%s)", m.PrivateIPv4Address, s.id, s.cidr)
	case c.addresses.taken(n.address):
		return nil, misconfigured("The private IPv4 address '%s' is already in use", n.address)
	}
	return n, nil
}

// place gives b the nodes that layOut returned, and releases its others.
func (c *Cloud) place(b *balancer, nodes []*iface) {
	for _, old := range b.nodes {
		if !slices.Contains(nodes, old) {
			c.later(releaseTime, old.id, b.label()+" is releasing its network interfaces", func() { c.removeInterface(old) })
		}
	}
	for _, n := range nodes {
		if n.id != "" {
			continue
		}
		n.resource = c.newResource(c.newID("eni", b.hostname, n.subnet.id), nil)
		n.groups, b.vpc = b.groups, n.subnet.vpc
		if n.elasticIP != nil {
			n.elasticIP.user, n.public = n, n.elasticIP.address
		} else if !b.internal {
			n.public = c.publicAddress(n.id)
		}
		c.addInterface(n)
	}
	b.nodes = nodes
}

func (c *Cloud) moveTo(b *balancer, mappings []subnetMapping) error {
	nodes, err := c.layOut(b, mappings)
	if err == nil {
		c.place(b, nodes)
	}
	return err
}

func (c *Cloud) balancerGroups(v *vpc, ids []string) ([]*group, error) {
	groups, err := lookUp(ids, func(id string) (*group, error) {
		g, ok := c.groups.get(id)
		if !ok {
			return nil, refuse("InvalidSecurityGroup", "One or more security groups are invalid: '%s' does not exist", id)
		}
		if g.vpc != v {
			return nil, misconfigured("Security group '%s' does not belong to VPC '%s'", id, v.id)
		}
		return g, nil
	})
	return groups, firstError(err, c.checkQuota(quotaInterfaceGroups, len(groups), "InvalidConfigurationRequest",
		"security groups per load balancer"))
}

// elbListing holds the paging parameters of both Elastic Load Balancing APIs.
type elbListing struct {
	Marker   string
	PageSize *int
}

func elbPage[T stored](items []T, l elbListing) ([]T, string, error) {
	const most = 400
	size := valueOr(l.PageSize, most)
	if err := within("pageSize", size, 1, most); err != nil {
		return nil, "", err
	}
	items, next, ok := page(items, l.Marker, size)
	if !ok {
		return nil, "", invalid("The marker is not valid")
	}
	return items, next, nil
}

// maxTagged is how many resources one DescribeTags may name.
const maxTagged = 20
