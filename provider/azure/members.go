package azure

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

func (b *balancer) backendPool() *armnetwork.BackendAddressPool {
	for _, pool := range b.Properties.BackendAddressPools {
		if sameText(pool.Name, b.pool) {
			return pool
		}
	}
	return nil
}

// members returns the names of the network interfaces in the cluster's pool.
func (b *balancer) members() map[string]bool {
	members := map[string]bool{}
	for _, config := range value(value(b.backendPool()).Properties).BackendIPConfigurations {
		id, _, _ := strings.Cut(value(config.ID), "/ipConfigurations/")
		members[lastSegment(id)] = true
	}
	return members
}

// interfaceOf finds a node's machine by the node's name, as upstream does with
// vmType "standard". The provider ID plays no part.
func (r *reconcile) interfaceOf(node string) (string, error) {
	if name, known := r.interfaces[node]; known {
		return name, nil
	}
	vm, err := r.api.machines.Get(r.ctx, r.config.ResourceGroup, node, nil)
	if notFound(err) {
		return "", fmt.Errorf("%w: %s", cloudprovider.InstanceNotFound, node)
	}
	if err != nil {
		return "", tidy(err)
	}
	all := value(value(vm.Properties).NetworkProfile).NetworkInterfaces
	for _, ref := range all {
		if len(all) == 1 || value(value(ref.Properties).Primary) {
			r.interfaces[node] = lastSegment(value(ref.ID))
			return r.interfaces[node], nil
		}
	}
	return "", fmt.Errorf("failed to find a primary nic for the vm. vmname=%q", node)
}

// ensureMembers puts the nodes in the pool, and returns its members. Membership is written on each network interface.
func (r *reconcile) ensureMembers(b *balancer, nodes []*corev1.Node) (map[string]bool, error) {
	members := b.members()
	// changes says of each interface whether it joins or leaves.
	changes := map[string]bool{}
	var failures []error
	for _, node := range slices.SortedFunc(slices.Values(nodes), func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }) {
		if settings.Exclusion(node, r.config.ResourceGroup) != "" {
			continue
		}
		name, err := r.interfaceOf(node.Name)
		switch {
		case errors.Is(err, cloudprovider.InstanceNotFound):
			failures = append(failures, err)
		case err != nil:
			return nil, r.memberError(b, err)
		case !members[name]:
			changes[name] = true
		}
	}
	leaving, err := r.leaving(members)
	if err != nil {
		return nil, r.memberError(b, err)
	}
	// Upstream never empties a pool for the sake of exclusions.
	if len(leaving) < len(members)+len(changes) {
		for _, name := range leaving {
			changes[name] = false
		}
	}
	if err := errors.Join(append(failures, r.changeMembers(b, changes))...); err != nil {
		return nil, r.memberError(b, err)
	}
	maps.Copy(members, changes)
	return members, nil
}

func (r *reconcile) memberError(b *balancer, err error) error {
	return fmt.Errorf("ensure(%s): backendPoolID(%s/%s) - failed to ensure host in pool: %w", r.svc.FullName(), *b.Name, b.pool, err)
}

// leaving returns the members whose Node is excluded or has been deleted. One that
// is merely missing from the service controller's list stays, and so does a stranger.
func (r *reconcile) leaving(members map[string]bool) ([]string, error) {
	nodes, err := r.listNodes()
	if err != nil {
		return nil, err
	}
	staying := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		if settings.Exclusion(node, r.config.ResourceGroup) == "" {
			staying[node.Name] = true
		} else if _, err := r.interfaceOf(node.Name); err != nil && !errors.Is(err, cloudprovider.InstanceNotFound) {
			return nil, err
		}
	}
	var leaving []string
	for node, name := range r.interfaces {
		if members[name] && !staying[node] {
			leaving = append(leaving, name)
		}
	}
	return leaving, nil
}

// changeMembers starts every write before it waits for any, so that they overlap without goroutines.
func (r *reconcile) changeMembers(b *balancer, changes map[string]bool) error {
	pool := b.ref("backendAddressPools", b.pool).ID
	var pollers []*runtime.Poller[armnetwork.InterfacesClientCreateOrUpdateResponse]
	var failure error
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		poller, err := r.beginMembership(name, pool, changes[name])
		if notFound(err) && !changes[name] { // it went with its machine
			continue
		}
		if failure = tidy(err); failure != nil {
			break
		}
		pollers = append(pollers, poller)
	}
	for _, poller := range pollers {
		if _, err := finish(r.ctx, poller, nil); failure == nil {
			failure = err
		}
	}
	if failure != nil {
		r.warn("CreateOrUpdateInterface", "%v", failure)
	}
	return failure
}

func (r *reconcile) beginMembership(
	name string, pool *string, join bool,
) (*runtime.Poller[armnetwork.InterfacesClientCreateOrUpdateResponse], error) {
	nic, err := r.api.interfaces.Get(r.ctx, r.config.ResourceGroup, name, nil)
	if err != nil {
		return nil, err
	}
	configs := value(nic.Properties).IPConfigurations
	for _, config := range configs {
		p := config.Properties
		p.LoadBalancerBackendAddressPools = slices.DeleteFunc(p.LoadBalancerBackendAddressPools, func(in *armnetwork.BackendAddressPool) bool {
			return sameText(in.ID, *pool)
		})
		if join && (len(configs) == 1 || value(p.Primary)) {
			p.LoadBalancerBackendAddressPools = append(p.LoadBalancerBackendAddressPools, &armnetwork.BackendAddressPool{ID: pool})
		}
	}
	return r.api.interfaces.BeginCreateOrUpdate(ifMatch(r.ctx, new("*")), r.config.ResourceGroup, name, nic.Interface, nil)
}
