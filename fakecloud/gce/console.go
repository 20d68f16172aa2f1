package gce

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"path"

	compute "google.golang.org/api/compute/v1"
)

// The methods in this file are an operator's: they take effect at once, are
// bound by no quota or permission, and what they make is not listed by Created.

// addByHand needs the lock.
func (c *Cloud) addByHand(scope Scope, collection string, body any) error {
	return asError(c.insert(&draft{ref: ref{scope, collection, ""}, byHand: true}, body))
}

func asError(err *apiError) error {
	if err == nil {
		return nil
	}
	return err
}

// Has reports whether a resource exists. The collection is the API's word, such as "sslCertificates".
func (c *Cloud) Has(scope Scope, collection, name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.find(ref{c.own(scope), collection, name}) != nil
}

// Delete removes a resource that nothing refers to.
func (c *Cloud) Delete(scope Scope, collection, name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := ref{c.own(scope), collection, name}
	if o := c.find(r); o != nil && c.kinds[collection].has("delete") {
		return asError(c.remove(o))
	}
	return notFound(r.path())
}

// AddSubnet adds an ordinary subnet to the region. For a range that is not valid, it picks a free one.
func (c *Cloud) AddSubnet(name string, within netip.Prefix) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for third := 128; !within.IsValid() && third < 256; third++ {
		if free := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, byte(third), 0}), 24); c.overlapping(free) == "" {
			within = free
		}
	}
	return c.addByHand(c.regional(), "subnetworks", &compute.Subnetwork{Name: name, IpCidrRange: within.String()})
}

// AddProxyOnlySubnet adds the region's active proxy-only subnet, named "proxy-only", or moves it.
func (c *Cloud) AddProxyOnlySubnet(within netip.Prefix) error {
	return c.AddNamedProxyOnlySubnet("proxy-only", within)
}

// AddNamedProxyOnlySubnet is AddProxyOnlySubnet under another name. A subnet that moves keeps its own.
func (c *Cloud) AddNamedProxyOnlySubnet(name string, within netip.Prefix) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	subnet := &compute.Subnetwork{Name: name, IpCidrRange: within.String(), Purpose: "REGIONAL_MANAGED_PROXY", Role: "ACTIVE"}
	old := c.proxySubnet()
	if old == nil {
		return c.addByHand(c.regional(), "subnetworks", subnet)
	}
	subnet.Name = old.name
	// The old range must not count as taken while the new one is checked.
	delete(c.objects["subnetworks"], old.ref)
	defer func() { c.objects["subnetworks"][old.ref] = old }()
	return asError(c.save(&draft{ref: old.ref, old: old}, subnet))
}

// SubnetAt returns the name of the subnet that holds an address, or "".
func (c *Cloud) SubnetAt(address netip.Addr) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.objects["subnetworks"] {
		if rangeOf(o).Contains(address) {
			return o.name
		}
	}
	return ""
}

// ProxyOnlySubnet returns the range of the active proxy-only subnet, if there is one.
func (c *Cloud) ProxyOnlySubnet() (netip.Prefix, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.proxySubnet(); o != nil {
		return rangeOf(o), true
	}
	return netip.Prefix{}, false
}

// An Address is a static IP address.
type Address struct {
	Name             string
	Global, Internal bool
	// IP is chosen by the cloud unless it is valid.
	IP netip.Addr
	// Subnetwork names the subnet of an internal address. Empty means the one that holds IP, or the nodes'.
	Subnetwork string
	// Shared lets several internal forwarding rules use it (SHARED_LOADBALANCER_VIP).
	Shared       bool
	StandardTier bool
}

// Reserve makes a static address.
func (c *Cloud) Reserve(a Address) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, scope := &compute.Address{Name: a.Name}, c.regional()
	if a.Global {
		scope = Global
	}
	if a.Internal {
		body.AddressType = "INTERNAL"
	}
	if a.IP.IsValid() {
		body.Address = a.IP.String()
	}
	if a.Subnetwork != "" {
		body.Subnetwork = ref{c.regional(), "subnetworks", a.Subnetwork}.link()
	}
	if a.Shared {
		body.Purpose = "SHARED_LOADBALANCER_VIP"
	}
	if a.StandardTier {
		body.NetworkTier = "STANDARD"
	}
	return c.addByHand(scope, "addresses", body)
}

// AddressNamed finds a static address. Of two with one name, it returns the later.
func (c *Cloud) AddressNamed(name string) (Address, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	regional, global := c.find(ref{c.regional(), "addresses", name}), c.find(ref{Global, "addresses", name})
	if regional == nil || global != nil && global.serial > regional.serial {
		return describeAddress(global)
	}
	return describeAddress(regional)
}

// AddressAt finds the static address that holds an IP address.
func (c *Cloud) AddressAt(ip netip.Addr) (Address, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return describeAddress(c.reservation(ip.String()))
}

func describeAddress(o *object) (Address, bool) {
	if o == nil {
		return Address{}, false
	}
	body := bodyOf[compute.Address](o)
	a := Address{
		Name: o.name, Global: o.scope == Global, Internal: body.AddressType == "INTERNAL", IP: netip.MustParseAddr(body.Address),
		Shared: body.Purpose == "SHARED_LOADBALANCER_VIP", StandardTier: body.NetworkTier == "STANDARD",
	}
	if a.Internal {
		a.Subnetwork = path.Base(body.Subnetwork)
	}
	return a, true
}

// addEverywhere makes a global and a regional resource of one name, in place of any that nothing uses.
func (c *Cloud) addEverywhere(collection, name string, private any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, scope := range []Scope{Global, c.regional()} {
		if old := c.find(ref{scope, collection, name}); old != nil {
			if err := c.remove(old); err != nil {
				return err
			}
		}
		body := c.kinds[collection].blank()
		setField(body, "Name", name)
		if err := c.insert(&draft{ref: ref{scope, collection, ""}, byHand: true, private: private}, body); err != nil {
			return err
		}
	}
	return nil
}

// AddCertificate uploads a certificate, globally and in the region.
func (c *Cloud) AddCertificate(name string, cert tls.Certificate) error {
	if len(cert.Certificate) == 0 {
		return unparsedCertificate()
	}
	return c.addEverywhere("sslCertificates", name, cert)
}

// AddSSLPolicy makes an SSL policy with the default settings, globally and in the region.
func (c *Cloud) AddSSLPolicy(name string) error { return c.addEverywhere("sslPolicies", name, nil) }

// AddSecurityPolicy makes a Cloud Armor policy without rules, globally and in the region.
func (c *Cloud) AddSecurityPolicy(name string) error {
	return c.addEverywhere("securityPolicies", name, nil)
}

// SetProxyCertificates makes every HTTPS proxy serve only the named certificate.
func (c *Cloud) SetProxyCertificates(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	proxies := c.all("targetHttpsProxies")
	if len(proxies) == 0 {
		return errors.New("there is no target HTTPS proxy")
	}
	for _, o := range proxies {
		proxy := *bodyOf[compute.TargetHttpsProxy](o)
		proxy.SslCertificates = []string{ref{o.scope, "sslCertificates", name}.link()}
		if err := c.save(&draft{ref: o.ref, old: o}, &proxy); err != nil {
			return fmt.Errorf("proxy %s: %w", o.name, err)
		}
	}
	return nil
}

// SetFirewall makes a firewall rule, or replaces the one of its name. The cloud keeps the rule.
func (c *Cloud) SetFirewall(rule *compute.Firewall) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.find(ref{Global, "firewalls", rule.Name}); o != nil {
		return asError(c.save(&draft{ref: o.ref, old: o}, rule))
	}
	return c.addByHand(Global, "firewalls", rule)
}

// DeleteFirewalls removes the firewall rules that were made through the API and
// that match, and counts them. Match must not change a rule or call the cloud.
func (c *Cloud) DeleteFirewalls(match func(*compute.Firewall) bool) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	deleted := 0
	for _, o := range c.all("firewalls") {
		if !o.byHand && match(bodyOf[compute.Firewall](o)) && c.remove(o) == nil {
			deleted++
		}
	}
	return deleted
}

// HostProject is another name for the project once [Cloud.ShareVPC] has been called. A controller knows a Shared VPC by having two.
const HostProject = "lbsim-host-project"

// ShareVPC takes away callers' permission to write firewall rules, as when the
// network belongs to the host project of a Shared VPC.
func (c *Cloud) ShareVPC() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sharedVPC = true
}

// SharedVPC reports whether ShareVPC has been called.
func (c *Cloud) SharedVPC() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sharedVPC
}

// ForbidExternalBalancers sets or lifts the organisation policy
// compute.restrictLoadBalancerCreationForTypes. Rules that exist stay.
func (c *Cloud) ForbidExternalBalancers(forbid bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.internalOnly = forbid
}
