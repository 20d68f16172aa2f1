package azure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

type publicIP = armnetwork.PublicIPAddress

// A public IP without tagServices is the user's: it is never tagged or deleted.
const (
	tagServices = "k8s-azure-service"
	tagCluster  = "k8s-azure-cluster-name"
	tagDNSOwner = "k8s-azure-dns-label-service"
)

func servicesOf(a *publicIP) []string {
	return strings.FieldsFunc(value(a.Tags[tagServices]), func(r rune) bool { return r == ',' || r == ' ' })
}

// groupOf returns the resource group in an ID.
func groupOf(id string) string {
	_, rest, _ := strings.Cut(strings.ToLower(id), "/resourcegroups/")
	group, _, _ := strings.Cut(rest, "/")
	return group
}

func (r *reconcile) addressGroup() string { return cmp.Or(r.svc.Group(), r.config.ResourceGroup) }

func (r *reconcile) listAddresses(group string) ([]*publicIP, error) {
	all, listed := r.addresses[strings.ToLower(group)]
	if listed {
		return all, nil
	}
	all, err := collect(r.ctx, r.api.addresses.NewListPager(group, nil),
		func(page armnetwork.PublicIPAddressesClientListResponse) []*publicIP { return page.Value })
	if err == nil {
		r.addresses[strings.ToLower(group)] = all
	}
	return all, err
}

func (r *reconcile) findAddress(group string, match func(*publicIP) bool) (*publicIP, error) {
	all, err := r.listAddresses(group)
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], nil
	}
	return nil, err
}

// namedAddress returns the existing public IP that the Service asks for by name or address, or nil.
func (r *reconcile) namedAddress() (*publicIP, error) {
	name, address := r.svc.Annotations[settings.KeyAddressName], r.svc.Address()
	switch {
	case name != "":
		return r.findAddress(r.addressGroup(), func(a *publicIP) bool { return sameText(a.Name, name) })
	case address != "":
		return r.findAddress(r.addressGroup(), func(a *publicIP) bool { return sameText(a.Properties.IPAddress, address) })
	}
	return nil, nil
}

// ensureAddress returns the public IP that the Service should have. Only one
// that it does not name is made: there is never a substitute for one that is missing.
func (r *reconcile) ensureAddress() (*publicIP, error) {
	s, group := r.svc, r.addressGroup()
	name, prefixID := s.Annotations[settings.KeyAddressName], s.Annotations[settings.KeyPrefixID]
	if name != "" || prefixID == "" && s.Address() != "" {
		if err := s.CheckPublicAddress(); err != nil {
			return nil, err
		}
		named, err := r.namedAddress()
		switch {
		case named != nil || err != nil:
			return named, err
		case name != "":
			return nil, fmt.Errorf("PublicIP from annotation azure-pip-name(-IPv6)=%s for service %s doesn't exist", name, s.FullName())
		}
		return nil, fmt.Errorf("cannot find public IP with IP address %s in resource group %s", s.Address(), group)
	}

	name = r.cluster + "-" + s.BaseName()
	if prefixID != "" {
		name = settings.Shorten(name+"-"+lastSegment(prefixID), settings.MaxName)
	}
	if own, err := r.findAddress(group, func(a *publicIP) bool { return sameText(a.Name, name) }); own != nil || err != nil {
		return own, err
	}
	a := &publicIP{
		ID: new(fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/publicIPAddresses/%s",
			r.config.Subscription, group, name)),
		Name: &name, Location: &r.config.Location, Zones: everyZone(),
		SKU:  &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Tags: map[string]*string{tagServices: new(s.FullName()), tagCluster: &r.cluster},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{
			PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic),
			PublicIPAddressVersion:   new(armnetwork.IPVersionIPv4),
		},
	}
	if prefixID != "" {
		a.Properties.PublicIPPrefix = &armnetwork.SubResource{ID: &prefixID}
	}
	ipTags := s.Pairs(settings.KeyIPTags)
	for _, kind := range slices.Sorted(maps.Keys(ipTags)) {
		a.Properties.IPTags = append(a.Properties.IPTags, &armnetwork.IPTag{IPTagType: &kind, Tag: new(ipTags[kind])})
	}
	return r.configureAddress(a)
}

// configureAddress gives a public IP the Service's tags and DNS label, and stores it if it is new or that changed it.
func (r *reconcile) configureAddress(a *publicIP) (*publicIP, error) {
	changed, me := a.Etag == nil, r.svc.FullName()
	users := servicesOf(a)
	tag := func(key, text string) {
		if len(users) > 0 && (a.Tags[key] == nil || *a.Tags[key] != text) {
			a.Tags[key], changed = &text, true
		}
	}
	if !slices.Contains(users, me) {
		tag(tagServices, strings.Join(append(users, me), ","))
	}
	tags := r.svc.Pairs(settings.KeyAddressTags)
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if slices.Contains([]string{tagServices, tagCluster, tagDNSOwner}, strings.ToLower(key)) {
			r.warn("IgnoredPIPTagKeys", "Ignoring reserved tag key %s in the %s annotation; the controller owns its value",
				key, settings.KeyAddressTags)
		} else {
			tag(key, tags[key])
		}
	}
	if label, found := r.svc.Lookup(settings.KeyDNSLabel); found {
		if owner := value(a.Tags[tagDNSOwner]); owner != "" && owner != me {
			return nil, fmt.Errorf("ensurePublicIPExists for service(%s): pip(%s) - there is an existing service %s consuming the DNS "+
				"label on the public IP, so the service cannot set the DNS label annotation with this value", me, *a.Name, owner)
		}
		if !sameText(value(a.Properties.DNSSettings).DomainNameLabel, label) {
			a.Properties.DNSSettings, changed = nil, true
			if label != "" {
				a.Properties.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: &label}
			}
		}
		if label != "" {
			tag(tagDNSOwner, me)
		}
	}
	if !changed {
		return a, nil
	}
	return r.saveAddress(a)
}

func (r *reconcile) saveAddress(a *publicIP) (*publicIP, error) {
	poller, err := r.api.addresses.BeginCreateOrUpdate(ifMatch(r.ctx, a.Etag), groupOf(*a.ID), *a.Name, *a, nil)
	stored, err := finish(r.ctx, poller, err)
	if err != nil {
		r.warn("CreateOrUpdatePublicIPAddress", "%v", err)
		return nil, err
	}
	r.forgetAddress(a)
	r.addresses[groupOf(*a.ID)] = append(r.addresses[groupOf(*a.ID)], &stored.PublicIPAddress)
	return &stored.PublicIPAddress, nil
}

func (r *reconcile) forgetAddress(a *publicIP) {
	group := groupOf(*a.ID)
	r.addresses[group] = slices.DeleteFunc(r.addresses[group], func(other *publicIP) bool { return other == a })
}

// boundAddresses returns the public IPs that the cluster made and that name the Service as a user.
func (r *reconcile) boundAddresses() ([]*publicIP, error) {
	var bound []*publicIP
	for _, group := range slices.CompactFunc([]string{r.addressGroup(), r.config.ResourceGroup}, strings.EqualFold) {
		all, err := r.listAddresses(group)
		if err != nil {
			return nil, err
		}
		for _, a := range all {
			if slices.Contains(servicesOf(a), r.svc.FullName()) && (a.Tags[tagCluster] == nil || sameText(a.Tags[tagCluster], r.cluster)) {
				bound = append(bound, a)
			}
		}
	}
	return bound, nil
}

// releaseAddresses deletes the Service's public IPs other than inUse, unless other
// Services share them. Only a Service that is leaving takes its name off those.
func (r *reconcile) releaseAddresses(inUse *publicIP, leaving bool) error {
	bound, err := r.boundAddresses()
	if err != nil {
		return err
	}
	me := r.svc.FullName()
	for _, a := range bound {
		others := slices.DeleteFunc(servicesOf(a), func(name string) bool { return name == me })
		switch {
		case a == inUse:
		case len(others) == 0:
			err = r.deleteAddress(a)
		case leaving:
			a.Tags[tagServices] = new(strings.Join(others, ","))
			if value(a.Tags[tagDNSOwner]) == me {
				delete(a.Tags, tagDNSOwner)
			}
			_, err = r.saveAddress(a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconcile) deleteAddress(a *publicIP) error {
	poller, err := r.api.addresses.BeginDelete(r.ctx, groupOf(*a.ID), *a.Name, nil)
	if _, err = finish(r.ctx, poller, err); err == nil {
		r.forgetAddress(a)
		return nil
	}
	r.warn("DeletePublicIPAddress", "%v", err)
	if hasCode(err, "PublicIPAddressCannotBeDeleted") { // something else holds it now
		return nil
	}
	return err
}

// replaceRetaggedAddress deletes a public IP of the Service's own whose IP tags are
// not those asked for. They cannot be changed, so the Service gets another address.
func (r *reconcile) replaceRetaggedAddress() error {
	if _, found := r.svc.Lookup(settings.KeyIPTags); !found || r.svc.Internal() {
		return nil
	}
	bound, err := r.boundAddresses()
	if err != nil {
		return err
	}
	for _, a := range bound {
		have := map[string]string{}
		for _, t := range a.Properties.IPTags {
			have[value(t.IPTagType)] = value(t.Tag)
		}
		if len(servicesOf(a)) > 1 || maps.Equal(have, r.svc.Pairs(settings.KeyIPTags)) {
			continue
		}
		if err := r.withdraw(r.public); err != nil {
			return err
		}
		if err := r.deleteAddress(a); err != nil {
			return err
		}
	}
	return nil
}
