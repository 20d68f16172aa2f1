package azure

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

func (r *reconcile) listNodes() ([]*corev1.Node, error) {
	nodes, err := r.nodes.List(labels.Everything())
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, err
}

// secure makes the security group admit the Service's clients, or if open is false
// no longer admit them. Rules are shared, so it takes the Service's destinations
// out of all of them, sparing what other Services need, and then puts them back.
func (r *reconcile) secure(address string, members map[string]bool, open bool) error {
	stored, err := r.api.firewalls.Get(r.ctx, r.config.ResourceGroup, r.config.SecurityGroup, nil)
	if err != nil {
		return tidy(err)
	}
	s, access := r.svc, r.svc.Access()
	if open {
		if err := r.checkAccess(access); err != nil {
			return err
		}
	}
	nodes, backends, err := r.nodeAddresses(members)
	if err != nil {
		return err
	}
	additional, _ := s.AdditionalAddresses() // a bad list has opened nothing
	destinations := sets.New(additional...)
	if s.Flag(settings.KeyNoFloatingIP) {
		destinations = destinations.Union(backends)
	} else {
		destinations.Insert(address)
	}
	if !open && !s.Flag(settings.KeyNoFloatingIP) {
		// An attempt that failed half-way may have left an earlier address in the status.
		for _, ingress := range s.Status.LoadBalancer.Ingress {
			destinations.Insert(ingress.IP)
		}
	}
	maps.DeleteFunc(destinations, func(a string, _ sets.Empty) bool { return a == "" || strings.Contains(a, ":") })
	others, err := r.neighbours(destinations, backends)
	if err != nil {
		return err
	}

	rules := readRules(stored.Properties.SecurityRules)
	rules.close(destinations, others.ports)
	if open && !s.Flag(settings.KeyNoSecurity) {
		ports := s.OpenPorts()
		for _, protocol := range slices.Sorted(maps.Keys(ports)) {
			for _, sources := range access.Sources(s.Flag(settings.KeyInternal)) {
				rules.allow(protocol, sources, destinations, ports[protocol])
			}
		}
		if access.DeniesOthers {
			rules.deny(destinations)
		}
	}
	rules.deny(others.denied)
	rules.retain(others.known.Union(nodes).Union(destinations).Insert(address))

	updated, changed, err := rules.result()
	if err != nil || !changed {
		return err
	}
	group := stored.SecurityGroup
	group.Properties.SecurityRules, group.Properties.DefaultSecurityRules = updated, nil
	poller, err := r.api.firewalls.BeginCreateOrUpdate(ifMatch(r.ctx, group.Etag), r.config.ResourceGroup, r.config.SecurityGroup, group, nil)
	_, err = finish(r.ctx, poller, err)
	return err
}

// nodeAddresses returns the addresses of all nodes, and of those in the pool.
func (r *reconcile) nodeAddresses(members map[string]bool) (all, backends sets.Set[string], err error) {
	nodes, err := r.nodes.List(labels.Everything())
	all, backends = sets.New[string](), sets.New[string]()
	for _, node := range nodes {
		// A provider that has just started may not know the node's interface.
		name, known := r.interfaces[node.Name]
		for _, a := range node.Status.Addresses {
			if a.Type != corev1.NodeInternalIP {
				continue
			}
			all.Insert(a.Address)
			if members[name] || !known && settings.Exclusion(node, r.config.ResourceGroup) == "" {
				backends.Insert(a.Address)
			}
		}
	}
	return all, backends, err
}

// neighbours is what the other Services need of the security group.
type neighbours struct {
	// ports and denied are needed at the destinations in question.
	ports  map[armnetwork.SecurityRuleProtocol][]string
	denied sets.Set[string]
	// known holds every address that any Service has.
	known sets.Set[string]
}

func (r *reconcile) neighbours(destinations, backends sets.Set[string]) (neighbours, error) {
	n := neighbours{map[armnetwork.SecurityRuleProtocol][]string{}, sets.New[string](), sets.New[string]()}
	all, err := r.services.List(labels.Everything())
	for _, svc := range all {
		other := settings.Service{Service: svc}
		additional, _ := other.AdditionalAddresses() // its own reconcile reports that
		own := append(additional, r.granted[other.FullName()]...)
		for _, ingress := range svc.Status.LoadBalancer.Ingress {
			own = append(own, ingress.IP)
		}
		n.known.Insert(own...)
		if other.FullName() == r.svc.FullName() || svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		if other.Flag(settings.KeyNoFloatingIP) && r.svc.Flag(settings.KeyNoFloatingIP) {
			own = backends.UnsortedList()
		}
		shared := slices.DeleteFunc(own, func(a string) bool { return !destinations.Has(a) })
		if len(shared) == 0 {
			continue
		}
		for protocol, ports := range other.OpenPorts() {
			n.ports[protocol] = append(n.ports[protocol], ports...)
		}
		if other.Access().DeniesOthers && !other.Flag(settings.KeyNoSecurity) {
			n.denied.Insert(shared...)
		}
	}
	return n, err
}

// checkAccess refuses what contradicts itself, and warns of what will be dropped.
func (r *reconcile) checkAccess(a settings.Access) error {
	if len(a.Field.Valid) > 0 && len(a.Annotated.Valid) > 0 {
		return fmt.Errorf("cannot set both spec.LoadBalancerSourceRanges and service annotation %s", settings.KeyAllowedRanges)
	}
	const dropped = "Found invalid %s %q, ignoring and adding a default DenyAll rule in security group."
	if len(a.Field.Invalid) > 0 {
		r.warn("InvalidSourceRanges", dropped, "spec.LoadBalancerSourceRanges", a.Field.Invalid)
	}
	if len(a.Annotated.Invalid) > 0 {
		r.warn("InvalidAllowedIPRanges", dropped, settings.KeyAllowedRanges, a.Annotated.Invalid)
	}
	if len(a.Field.Valid) > 0 && len(a.Tags) > 0 {
		r.warn("ConflictConfiguration", "Please use annotation %s instead of spec.loadBalancerSourceRanges while using %s annotation "+
			"at the same time.", settings.KeyAllowedRanges, settings.KeyAllowedTags)
	}
	ipv6 := slices.DeleteFunc(slices.Concat(a.Field.Valid, a.Annotated.Valid), func(p netip.Prefix) bool { return p.Addr().Is4() })
	if len(ipv6) > 0 && !slices.Contains(r.svc.Spec.IPFamilies, corev1.IPv6Protocol) {
		r.warn("IPRangeFamilyMismatch",
			"Found IP ranges %q that do not match the Service's IP families, so no traffic from them can reach the Service.", ipv6)
	}
	return nil
}
