package azure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

// A balancer is one of the cluster's two load balancers, which all its Services
// share. It is edited in place, so what others have put there is written back.
type balancer struct {
	*armnetwork.LoadBalancer
	id, pool string
	internal bool
	dirty    bool
}

func (b *balancer) exists() bool { return b.Etag != nil }

func (b *balancer) ref(kind, name string) *armnetwork.SubResource {
	return &armnetwork.SubResource{ID: new(b.id + "/" + kind + "/" + name)}
}

func refersTo(ref *armnetwork.SubResource, id *string) bool {
	return ref != nil && sameText(ref.ID, value(id))
}

func (r *reconcile) listBalancers() error {
	all, err := collect(r.ctx, r.api.balancers.NewListPager(r.config.ResourceGroup, nil),
		func(page armnetwork.LoadBalancersClientListResponse) []*armnetwork.LoadBalancer { return page.Value })
	if err != nil {
		r.warn("ListLoadBalancers", "%v", err)
		return fmt.Errorf("failed to list managed LB: %w", err)
	}
	find := func(name string, internal bool) *balancer {
		b := &balancer{LoadBalancer: r.blankBalancer(name), pool: r.cluster, internal: internal}
		b.id = fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/loadBalancers/%s",
			r.config.Subscription, r.config.ResourceGroup, name)
		if i := slices.IndexFunc(all, func(lb *armnetwork.LoadBalancer) bool { return sameText(lb.Name, name) }); i >= 0 {
			b.LoadBalancer = all[i]
		}
		return b
	}
	r.public, r.private = find(r.cluster, false), find(r.cluster+"-internal", true)
	return nil
}

func (r *reconcile) blankBalancer(name string) *armnetwork.LoadBalancer {
	return &armnetwork.LoadBalancer{
		Name: &name, Location: &r.config.Location,
		SKU:        &armnetwork.LoadBalancerSKU{Name: new(armnetwork.LoadBalancerSKUNameStandard)},
		Properties: &armnetwork.LoadBalancerPropertiesFormat{},
	}
}

// ensureBalancer gives the Service its frontend, rules and probes, and returns the frontend as stored.
func (r *reconcile) ensureBalancer(b *balancer) (*frontend, error) {
	if b.backendPool() == nil {
		b.Properties.BackendAddressPools = append(b.Properties.BackendAddressPools, &armnetwork.BackendAddressPool{Name: &b.pool})
		b.dirty = true
	}
	f, err := r.ensureFrontend(b)
	if err != nil {
		return nil, err
	}
	if err := b.checkPorts(r.svc, f); err != nil {
		return nil, err
	}
	listeners, err := r.svc.Listeners(r.config.SharedProbe != nil && r.config.SharedProbe())
	if err != nil {
		return nil, err
	}
	b.setListeners(r.svc, f, listeners)
	// An operation that an earlier attempt began may yet undo what was read.
	if b.dirty || value(b.Properties.ProvisioningState) != armnetwork.ProvisioningStateSucceeded {
		if err := r.save(b); err != nil {
			return nil, err
		}
	}
	for _, stored := range b.Properties.FrontendIPConfigurations {
		if sameText(stored.Name, value(f.Name)) {
			return stored, nil
		}
	}
	return nil, fmt.Errorf("load balancer %s has lost frontend %s", *b.Name, *f.Name)
}

func (r *reconcile) save(b *balancer) error {
	// Members are read-only here, and there may be thousands.
	for _, pool := range b.Properties.BackendAddressPools {
		if pool.Properties != nil {
			pool.Properties.BackendIPConfigurations = nil
		}
	}
	poller, err := r.api.balancers.BeginCreateOrUpdate(ifMatch(r.ctx, b.Etag), r.config.ResourceGroup, *b.Name, *b.LoadBalancer, nil)
	stored, err := finish(r.ctx, poller, err)
	if err != nil {
		return err
	}
	b.LoadBalancer, b.dirty = &stored.LoadBalancer, false
	return nil
}

// withdraw takes the Service off a balancer, and deletes the balancer with its last frontend.
func (r *reconcile) withdraw(b *balancer) error {
	if !b.exists() {
		return nil
	}
	owned, err := r.ownedFrontends(b)
	if err != nil {
		return err
	}
	b.setListeners(r.svc, nil, nil)
	for _, f := range owned {
		if user := b.userOf(f); user != "" {
			r.warn("DeletingFrontendIPConfiguration",
				"frontend IP configuration with ID %s on LB %s cannot be deleted because it is being referenced by %s", value(f.ID), *b.Name, user)
		} else {
			b.removeFrontend(f)
		}
	}
	switch {
	case !b.dirty:
		return nil
	case len(b.Properties.FrontendIPConfigurations) > 0:
		return r.save(b)
	}
	poller, err := r.api.balancers.BeginDelete(r.ctx, r.config.ResourceGroup, *b.Name, nil)
	if _, err := finish(r.ctx, poller, err); err != nil {
		return err
	}
	b.LoadBalancer, b.dirty = r.blankBalancer(*b.Name), false
	return nil
}

func (b *balancer) hasRulesOf(s settings.Service) bool {
	return slices.ContainsFunc(b.Properties.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool { return s.Owns(rule.Name) })
}

// checkPorts refuses a port that something else already uses on the frontend.
func (b *balancer) checkPorts(s settings.Service, f *frontend) error {
	type use struct {
		what        string
		name        *string
		frontend    *armnetwork.SubResource
		protocol    *armnetwork.TransportProtocol
		first, last *int32
	}
	var uses []use
	for _, rule := range b.Properties.LoadBalancingRules {
		if p := rule.Properties; !s.Owns(rule.Name) {
			uses = append(uses, use{"loadBalancing rule", rule.Name, p.FrontendIPConfiguration, p.Protocol, p.FrontendPort, p.FrontendPort})
		}
	}
	for _, rule := range b.Properties.InboundNatRules {
		p := rule.Properties
		uses = append(uses, use{"inbound NAT rule", rule.Name, p.FrontendIPConfiguration, p.Protocol, p.FrontendPort, p.FrontendPort})
	}
	for _, pool := range b.Properties.InboundNatPools {
		p := pool.Properties
		uses = append(uses, use{"inbound NAT pool", pool.Name, p.FrontendIPConfiguration, p.Protocol,
			p.FrontendPortRangeStart, p.FrontendPortRangeEnd})
	}
	for _, u := range uses {
		for _, port := range s.Spec.Ports {
			if refersTo(u.frontend, f.ID) && strings.EqualFold(string(value(u.protocol)), string(port.Protocol)) &&
				value(u.first) <= port.Port && port.Port <= value(u.last) {
				return fmt.Errorf("checkLoadBalancerResourcesConflicts: service port %s is trying to consume the port %d which is being "+
					"referenced by an existing %s %s with the same protocol %s and frontend IP config with ID %s",
					port.Name, port.Port, u.what, value(u.name), value(u.protocol), value(f.ID))
			}
		}
	}
	return nil
}
