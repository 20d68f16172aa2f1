package azure

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

type publicIP struct {
	provisioning
	Address     string       `json:"ipAddress,omitempty"`
	Version     string       `json:"publicIPAddressVersion"`
	Allocation  string       `json:"publicIPAllocationMethod"`
	IdleMinutes int          `json:"idleTimeoutInMinutes"`
	DNS         *dnsSettings `json:"dnsSettings,omitempty"`
	IPTags      []ipTag      `json:"ipTags"`
	Prefix      *reference   `json:"publicIPPrefix,omitempty"`
	Holder      *reference   `json:"ipConfiguration,omitempty"`

	address netip.Addr
}

type dnsSettings struct {
	Label string `json:"domainNameLabel"`
	FQDN  string `json:"fqdn"`
}

type ipTag struct {
	Type string `json:"ipTagType"`
	Tag  string `json:"tag"`
}

func (c *Cloud) admitAddress(r, old *resource[publicIP]) *refusal {
	p := &r.Properties
	if err := first(
		admitSKU(r, old),
		choose("publicIPAddressVersion", &p.Version, "IPv4", "IPv6"),
		choose("publicIPAllocationMethod", &p.Allocation, "Dynamic", "Static"),
		c.admitLabel(r),
	); err != nil {
		return err
	}
	if r.SKU.Name == "Standard" && p.Allocation != "Static" {
		return invalid("StandardSkuPublicIPAddressesMustBeStatic", "Standard sku publicIp %s must have AllocationMethod set to Static.", r.ID)
	}
	if p.IdleMinutes == 0 {
		p.IdleMinutes = defaultIdleMinutes
	}
	if old != nil {
		if was := old.Properties; was.Version != p.Version || was.Prefix.key() != p.Prefix.key() {
			return invalid("PropertyChangeNotAllowed", "The IP version and the prefix of public IP address %s cannot be changed.", r.ID)
		}
		p.address = old.Properties.address
		return nil
	}
	if err := c.within(quotaAddresses, len(c.addresses.items)+1, "PublicIPCountLimitReached",
		"public IP addresses for this subscription in this region"); err != nil {
		return err
	}
	if p.address.IsValid() { // an operator chose it
		return nil
	}
	return c.allocatePublic(r)
}

func (c *Cloud) admitLabel(r *resource[publicIP]) *refusal {
	dns := r.Properties.DNS
	if dns == nil || dns.Label == "" {
		r.Properties.DNS = nil
		return nil
	}
	if !dnsLabel().MatchString(dns.Label) {
		return invalid("InvalidDomainNameLabel",
			"The domain name label %s is invalid. It must conform to the following regular expression: %s.", dns.Label, dnsLabel())
	}
	dns.FQDN = dns.Label + "." + c.config.Region + ".cloudapp.azure.com"
	for _, other := range c.addresses.items {
		if other.ID != r.ID && other.Properties.DNS != nil && other.Properties.DNS.Label == dns.Label {
			return invalid("DnsRecordInUse", "DNS record %s is already used by another public IP.", dns.FQDN)
		}
	}
	return nil
}

func (c *Cloud) allocatePublic(r *resource[publicIP]) *refusal {
	p := &r.Properties
	// An address that is deleted and made again under the same name is another address.
	name := []string{keyOf(r.ID), strconv.Itoa(c.lives[keyOf(r.ID)])}
	switch {
	case p.Prefix != nil:
		prefix := c.prefixes.find(p.Prefix.ID)
		if prefix == nil || prefix.state() == deleting {
			return badReference(p.Prefix.ID, r.ID)
		}
		for a := prefix.Properties.Range.Addr(); prefix.Properties.Range.Contains(a); a = a.Next() {
			if !c.public[a] {
				p.address = a
				return nil
			}
		}
		return invalid("PublicIpPrefixOutOfIpAddressesForPublicIp", "Public IP prefix %s has no free address for %s.", prefix.ID, r.ID)
	case p.Version == "IPv6":
		bytes := netip.MustParseAddr("2001:db8::").As16()
		binary.BigEndian.PutUint64(bytes[8:], alloc.Number(c.config.Seed, name...))
		p.address = netip.AddrFrom16(bytes)
		return nil
	}
	var ok bool
	if p.address, ok = alloc.Address(c.config.Seed, alloc.Public(), c.publicTaken, name...); !ok {
		return invalid("PublicIPCountLimitReached", "The region has no free public IP address.")
	}
	return nil
}

func (c *Cloud) publicTaken(a netip.Addr) bool {
	for _, prefix := range c.prefixes.items {
		if prefix.Properties.Range.Contains(a) {
			return true
		}
	}
	return c.public[a]
}

func (c *Cloud) addressInUse(r *resource[publicIP]) *refusal {
	if holder := c.holders[keyOf(r.ID)]; holder != "" {
		return invalid("PublicIPAddressCannotBeDeleted", "Public IP address %s can not be deleted since it is still allocated to resource %s. "+
			"In order to delete the public IP, disassociate/detach the Public IP address from the resource.", r.ID, holder)
	}
	return nil
}

func (c *Cloud) indexAddress(r *resource[publicIP], add bool) {
	enter(c.public, r.Properties.address, true, add)
}

// enter adds an entry to an index, or removes it.
func enter[K comparable, V any](index map[K]V, key K, value V, add bool) {
	if add {
		index[key] = value
	} else {
		delete(index, key)
	}
}

func (c *Cloud) renderAddress(r *resource[publicIP]) {
	p := &r.Properties
	p.Address, p.Holder, p.IPTags = "", nil, append([]ipTag{}, p.IPTags...)
	if holder := c.holders[keyOf(r.ID)]; holder != "" {
		p.Holder = &reference{holder}
	}
	// As in Azure, the reply to the creating PUT holds no address yet.
	if p.Holder != nil || p.Allocation == "Static" && r.state() != updating {
		p.Address = p.address.String()
	}
}

type publicPrefix struct {
	provisioning
	Length  int          `json:"prefixLength"`
	Version string       `json:"publicIPAddressVersion"`
	Range   netip.Prefix `json:"ipPrefix,omitzero"`
}

func (c *Cloud) admitPrefix(r, old *resource[publicPrefix]) *refusal {
	p := &r.Properties
	if err := first(admitSKU(r, old), choose("publicIPAddressVersion", &p.Version, "IPv4")); err != nil {
		return err
	}
	if old != nil {
		*p = old.Properties
		return nil
	}
	if p.Length < 28 || p.Length > 31 {
		return invalid("PublicIpPrefixLengthOutOfRange",
			"Public IP prefix %s has length %d. The length must be between 28 and 31.", r.ID, p.Length)
	}
	// Whole /28 blocks are set aside, so that no two prefixes overlap.
	blockTaken := func(a netip.Addr) bool {
		block := netip.PrefixFrom(a, 28).Masked()
		for a := block.Addr(); block.Contains(a); a = a.Next() {
			if c.publicTaken(a) {
				return true
			}
		}
		return false
	}
	a, ok := alloc.Address(c.config.Seed, alloc.Public(), blockTaken, keyOf(r.ID))
	if !ok {
		return invalid("PublicIPCountLimitReached", "The region has no free public IP prefix.")
	}
	p.Range = netip.PrefixFrom(a, p.Length).Masked()
	return nil
}

func (c *Cloud) prefixInUse(r *resource[publicPrefix]) *refusal {
	if slices.ContainsFunc(c.addresses.sorted(), func(a *resource[publicIP]) bool { return a.Properties.Prefix.key() == keyOf(r.ID) }) {
		return invalid("InUsePublicIpPrefixCannotBeDeleted",
			"Public IP prefix %s cannot be deleted because public IP addresses have been allocated from it.", r.ID)
	}
	return nil
}
