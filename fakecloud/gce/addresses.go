package gce

import (
	"net/http"
	"net/netip"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

const notAllocated = "Specified IP address is not allocated to the project or does not belong to the specified scope."

// An address that a forwarding rule uses can be deleted, and the rule keeps it as
// an ephemeral one. cloud-provider-gcp depends on this each time it makes a rule.
func addressKind() *kind {
	return &kind{
		collection: "addresses", title: "address", homes: inGlobal | inRegion, methods: "insert delete", quota: "STATIC_ADDRESSES",
		verbs: map[string]verb{
			"setLabels": setter(func(a *compute.Address, in *compute.RegionSetLabelsRequest) { a.Labels = in.Labels }),
		},
		schema: schemaOf(admitAddress, func(c *Cloud, _ *object, a *compute.Address) {
			a.Status, a.Users = "RESERVED", nil
			for _, rule := range c.rulesAt(a.Address) {
				a.Status, a.Users = "IN_USE", append(a.Users, rule.link())
			}
		}),
	}
}

func admitAddress(d *draft, a *compute.Address) {
	d.oneOf("addressType", &a.AddressType, "EXTERNAL", "INTERNAL")
	d.tier(&a.NetworkTier, a.AddressType == "INTERNAL")
	d.ipv4Only(a.IpVersion)
	switch {
	case d.old != nil:
		d.uses = d.old.uses
	case a.AddressType == "INTERNAL":
		admitInternalAddress(d, a)
	default:
		admitExternalAddress(d, a)
	}
}

func admitExternalAddress(d *draft, a *compute.Address) {
	d.require(a.Subnetwork == "", "subnetwork", a.Subnetwork, "Subnetwork can only be specified for an address of type INTERNAL.")
	if a.Address == "" {
		a.Address = d.allocate(alloc.Public())
		return
	}
	addr := d.ipv4("address", a.Address)
	d.require(d.c.reservation(a.Address) == nil, "address", a.Address, "Specified IP address is already reserved.")
	rules := d.c.rulesAt(a.Address)
	if len(rules) == 0 {
		// An operator may bring any public address; the API only promotes an ephemeral one.
		d.require(d.byHand && addr.IsGlobalUnicast() && !addr.IsPrivate(), "address", a.Address, notAllocated)
		return
	}
	rule := bodyOf[compute.ForwardingRule](rules[0])
	d.require(rules[0].scope == d.ref.scope && !isInternal(rule.LoadBalancingScheme), "address", a.Address, notAllocated)
	d.require(rule.NetworkTier == a.NetworkTier, "networkTier", a.NetworkTier,
		"The network tier of the specified IP address is "+rule.NetworkTier+".")
}

func admitInternalAddress(d *draft, a *compute.Address) {
	if !d.require(d.ref.scope.isRegion(), "addressType", a.AddressType, "The internal address of a load balancer must be regional.") {
		return
	}
	d.oneOf("purpose", &a.Purpose, "GCE_ENDPOINT", "SHARED_LOADBALANCER_VIP")
	subnet := d.subnetwork(&a.Subnetwork, a.Address)
	if subnet == nil {
		return
	}
	d.internalAddress("address", &a.Address, subnet)
	if d.c.reservation(a.Address) != nil {
		d.fail(addressInUse(a.Address))
	}
}

// internalAddress checks an address against its subnet, or picks one from it.
func (d *draft) internalAddress(field string, address *string, subnet *object) {
	within := rangeOf(subnet)
	if *address == "" {
		if within == d.c.site.Nodes {
			within = frontendRange(within)
		}
		*address = d.allocate(within)
		return
	}
	addr := d.ipv4(field, *address)
	d.require(within.Contains(addr), field, *address, "Requested internal IP address is outside the subnetwork CIDR range.")
	// Every subnet keeps its first two and last two addresses.
	d.require(within.Contains(addr.Prev().Prev()) && within.Contains(addr.Next().Next()), field, *address,
		"Requested internal IP address is reserved by the subnetwork.")
	if d.c.hosts[addr] {
		d.fail(addressInUse(*address))
	}
}

func (d *draft) ipv4(field, address string) netip.Addr {
	addr, _ := netip.ParseAddr(address)
	d.require(addr.Is4(), field, address, "Must be a valid IPv4 address.")
	return addr
}

func (d *draft) ipv4Only(version string) {
	d.require(version != "IPV6", "ipVersion", version, "lbsim does not model IPv6 on GCE.")
}

func (d *draft) allocate(within netip.Prefix) string {
	addr, ok := alloc.Address(d.c.config.Seed, within, func(a netip.Addr) bool {
		return d.c.taken(a) || d.c.site.Nodes.Contains(a) && d.c.site.Clients.Contains(a) || !within.Contains(a.Next().Next())
	}, d.life())
	if !ok {
		err := refuse(http.StatusBadRequest, "IP_SPACE_EXHAUSTED", "IP space of '%s' is exhausted.", within)
		err.late = true
		d.fail(err)
	}
	return addr.String()
}

func (d *draft) tier(tier *string, internal bool) {
	d.oneOf("networkTier", tier, "PREMIUM", "STANDARD")
	if *tier == "STANDARD" && d.ref.scope == Global {
		d.fail(refuse(http.StatusBadRequest, "badRequest", "STANDARD network tier is not supported for global resources."))
	}
	d.require(*tier == "PREMIUM" || !internal, "networkTier", *tier, "An internal IP address must be in the PREMIUM network tier.")
}

func (c *Cloud) taken(addr netip.Addr) bool {
	return c.hosts[addr] || c.reservation(addr.String()) != nil || len(c.rulesAt(addr.String())) > 0
}

// reservation returns the address resource that holds an IP address, or nil.
func (c *Cloud) reservation(address string) *object {
	for _, o := range c.objects["addresses"] {
		if bodyOf[compute.Address](o).Address == address {
			return o
		}
	}
	return nil
}
