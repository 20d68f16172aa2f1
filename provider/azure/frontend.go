package azure

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
)

type frontend = armnetwork.FrontendIPConfiguration

// everyZone makes an address zone-redundant.
func everyZone() []*string { return to.SliceOfPtrs("1", "2", "3") }

func publicIPOf(f *frontend) string { return value(value(f.Properties.PublicIPAddress).ID) }

// ownedFrontends returns the frontends named after the Service, and any other
// that has the address which it asks for. That is how Services share one.
func (r *reconcile) ownedFrontends(b *balancer) ([]*frontend, error) {
	var named *armnetwork.PublicIPAddress
	if !b.internal && b.exists() {
		var err error
		if named, err = r.namedAddress(); err != nil {
			return nil, err
		}
	}
	var owned []*frontend
	for _, f := range b.Properties.FrontendIPConfigurations {
		if r.svc.Owns(f.Name) || named != nil && sameText(named.ID, publicIPOf(f)) ||
			r.svc.Address() != "" && sameText(f.Properties.PrivateIPAddress, r.svc.Address()) {
			owned = append(owned, f)
		}
	}
	return owned, nil
}

// ensureFrontend replaces a frontend of the Service's own that is not what it now asks for.
func (r *reconcile) ensureFrontend(b *balancer) (*frontend, error) {
	owned, err := r.ownedFrontends(b)
	if err != nil {
		return nil, err
	}
	describe := r.publicFrontend
	if b.internal {
		describe = r.privateFrontend
	}
	want, err := describe(owned)
	if err != nil {
		return nil, err
	}
	var kept *frontend
	for _, f := range owned {
		if !r.svc.Owns(f.Name) || sameText(f.Name, r.svc.FrontendName()) && r.satisfies(f, want) {
			kept = f
		} else {
			b.removeFrontend(f)
		}
	}
	if kept == nil {
		name := r.svc.FrontendName()
		kept = &frontend{Name: &name, ID: b.ref("frontendIPConfigurations", name).ID, Properties: want}
		if b.internal {
			kept.Zones = everyZone()
		}
		b.Properties.FrontendIPConfigurations, b.dirty = append(b.Properties.FrontendIPConfigurations, kept), true
	}
	return kept, nil
}

func (r *reconcile) satisfies(f *frontend, want *armnetwork.FrontendIPConfigurationPropertiesFormat) bool {
	if want.PublicIPAddress != nil {
		return sameText(want.PublicIPAddress.ID, publicIPOf(f))
	}
	return sameText(value(f.Properties.Subnet).ID, value(want.Subnet.ID)) &&
		(r.svc.Address() == "" || sameText(f.Properties.PrivateIPAddress, r.svc.Address()))
}

func (r *reconcile) publicFrontend([]*frontend) (*armnetwork.FrontendIPConfigurationPropertiesFormat, error) {
	address, err := r.ensureAddress()
	if err != nil {
		return nil, err
	}
	return &armnetwork.FrontendIPConfigurationPropertiesFormat{PublicIPAddress: &armnetwork.PublicIPAddress{ID: address.ID}}, nil
}

// privateFrontend keeps the address that the Service has had, if that lies in the subnet.
func (r *reconcile) privateFrontend(owned []*frontend) (*armnetwork.FrontendIPConfigurationPropertiesFormat, error) {
	name := cmp.Or(r.svc.Subnet(), r.config.Subnet)
	subnet, err := r.api.subnets.Get(r.ctx, r.config.ResourceGroup, r.config.VirtualNetwork, name, nil)
	if notFound(err) {
		return nil, fmt.Errorf("ensure(%s): lb(%s) - failed to get subnet: %s/%s",
			r.svc.FullName(), *r.private.Name, r.config.VirtualNetwork, name)
	}
	if err != nil {
		return nil, tidy(err)
	}
	var earlier []string
	for _, f := range owned {
		earlier = append(earlier, value(f.Properties.PrivateIPAddress))
	}
	for _, ingress := range r.svc.Status.LoadBalancer.Ingress {
		earlier = append(earlier, ingress.IP)
	}
	earlier = slices.DeleteFunc(earlier, func(a string) bool { return !inSubnet(a, value(subnet.Properties)) })

	want := &armnetwork.FrontendIPConfigurationPropertiesFormat{
		Subnet: &armnetwork.Subnet{ID: subnet.ID}, PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
	}
	if address := cmp.Or(r.svc.Address(), cmp.Or(earlier...)); address != "" {
		want.PrivateIPAllocationMethod, want.PrivateIPAddress = new(armnetwork.IPAllocationMethodStatic), &address
	}
	return want, nil
}

func inSubnet(address string, subnet armnetwork.SubnetPropertiesFormat) bool {
	a, _ := netip.ParseAddr(address)
	return slices.ContainsFunc(append([]*string{subnet.AddressPrefix}, subnet.AddressPrefixes...), func(text *string) bool {
		r, _ := netip.ParsePrefix(value(text))
		return r.Contains(a)
	})
}

// addressOf returns a frontend's address, and its public IP if it has one.
func (r *reconcile) addressOf(f *frontend) (string, *armnetwork.PublicIPAddress, error) {
	id := publicIPOf(f)
	if id == "" {
		return value(f.Properties.PrivateIPAddress), nil, nil
	}
	address, err := r.findAddress(groupOf(id), func(a *armnetwork.PublicIPAddress) bool { return sameText(a.ID, id) })
	if address == nil {
		return "", nil, err
	}
	return value(address.Properties.IPAddress), address, nil
}

func (b *balancer) removeFrontend(f *frontend) {
	b.Properties.FrontendIPConfigurations = slices.DeleteFunc(b.Properties.FrontendIPConfigurations,
		func(other *frontend) bool { return other == f })
	b.dirty = true
}

// userOf names something on the balancer that needs the frontend, or returns "".
func (b *balancer) userOf(f *frontend) string {
	for _, rule := range b.Properties.LoadBalancingRules {
		if refersTo(rule.Properties.FrontendIPConfiguration, f.ID) {
			return "load balancing rules of other services"
		}
	}
	for _, rule := range b.Properties.OutboundRules {
		if slices.ContainsFunc(rule.Properties.FrontendIPConfigurations, func(ref *armnetwork.SubResource) bool { return refersTo(ref, f.ID) }) {
			return "the outbound rule " + value(rule.Name)
		}
	}
	for _, rule := range b.Properties.InboundNatRules {
		if refersTo(rule.Properties.FrontendIPConfiguration, f.ID) {
			return "the inbound NAT rule " + value(rule.Name)
		}
	}
	for _, pool := range b.Properties.InboundNatPools {
		if refersTo(pool.Properties.FrontendIPConfiguration, f.ID) {
			return "the inbound NAT pool " + value(pool.Name)
		}
	}
	return ""
}
