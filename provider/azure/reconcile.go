package azure

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

type loadBalancers struct{ provider *controller }

// A reconcile is one call from the service controller. It reads each cloud object once.
type reconcile struct {
	*controller
	ctx     context.Context
	cluster string
	svc     settings.Service

	public, private *balancer
	// addresses holds the public IPs of each resource group that has been listed.
	addresses map[string][]*armnetwork.PublicIPAddress
}

func (l loadBalancers) run(ctx context.Context, cluster string, svc *corev1.Service, work func(*reconcile) error) error {
	p := l.provider
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	if err := p.life.Err(); err != nil {
		return err
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r := &reconcile{controller: p, cluster: cluster, svc: settings.Service{Service: svc}, addresses: map[string][]*publicIP{}}
	r.ctx = withFold(ctx, r.svc)
	if err := r.listBalancers(); err != nil {
		return err
	}
	return work(r)
}

func (loadBalancers) GetLoadBalancerName(_ context.Context, _ string, svc *corev1.Service) string {
	return settings.Service{Service: svc}.BaseName()
}

func (l loadBalancers) GetLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service,
) (status *corev1.LoadBalancerStatus, exists bool, err error) {
	err = l.run(ctx, cluster, svc, func(r *reconcile) error {
		address, err := r.currentAddress()
		if err != nil {
			return err
		}
		if address != "" {
			status, exists = r.status(address), true
			return nil
		}
		// What a failed attempt has left must be found too, or it would never be deleted.
		bound, err := r.boundAddresses()
		exists = len(bound) > 0 || r.public.hasRulesOf(r.svc) || r.private.hasRulesOf(r.svc)
		return err
	})
	return status, exists, err
}

func (l loadBalancers) EnsureLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (status *corev1.LoadBalancerStatus, err error) {
	err = l.run(ctx, cluster, svc, func(r *reconcile) (err error) {
		status, err = r.ensure(nodes)
		return err
	})
	return status, err
}

// UpdateLoadBalancer reconciles everything, not only the nodes, so a change of nodes also repairs drift.
func (l loadBalancers) UpdateLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) error {
	latest, err := l.provider.services.Services(svc.Namespace).Get(svc.Name)
	if err != nil {
		latest = svc
	}
	return l.run(ctx, cluster, latest, func(r *reconcile) error {
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil || latest.DeletionTimestamp != nil || latest.Spec.Type != corev1.ServiceTypeLoadBalancer {
			return err
		}
		wanted, _ := r.balancers()
		if owned, err := r.ownedFrontends(wanted); err != nil || len(owned) == 0 {
			return err
		}
		_, err := r.ensure(nodes)
		return err
	})
}

func (l loadBalancers) EnsureLoadBalancerDeleted(ctx context.Context, cluster string, svc *corev1.Service) error {
	return l.run(ctx, cluster, svc, (*reconcile).delete)
}

// balancers returns the balancer that the Service asks for, and the other one.
func (r *reconcile) balancers() (wanted, other *balancer) {
	if r.svc.Internal() {
		return r.private, r.public
	}
	return r.public, r.private
}

// ensure works in upstream's order, and like it rolls nothing back.
func (r *reconcile) ensure(nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	if err := r.svc.Check(); err != nil {
		return nil, err
	}
	if err := r.checkAdditionalAddresses(); err != nil {
		return nil, err
	}
	if err := r.replaceRetaggedAddress(); err != nil {
		return nil, err
	}
	lb, other := r.balancers()
	frontend, err := r.ensureBalancer(lb)
	if err != nil {
		return nil, err
	}
	members, err := r.ensureMembers(lb, nodes)
	if err != nil {
		return nil, err
	}
	address, publicIP, err := r.addressOf(frontend)
	if err != nil {
		return nil, err
	}
	if address == "" {
		return nil, fmt.Errorf("no load balancer IP for setting up security rules for service %s", r.svc.Name)
	}
	if err := r.secure(address, members, true); err != nil {
		return nil, err
	}
	r.granted[r.svc.FullName()] = []string{address}
	if err := r.withdraw(other); err != nil {
		return nil, err
	}
	if err := r.releaseAddresses(publicIP, false); err != nil {
		return nil, err
	}
	if publicIP != nil {
		if _, err := r.configureAddress(publicIP); err != nil {
			return nil, err
		}
	}
	return r.status(address), nil
}

func (r *reconcile) delete() error {
	address, err := r.currentAddress()
	if err != nil {
		return err
	}
	lb, other := r.balancers()
	if err := r.secure(address, lb.members(), false); err != nil {
		return err
	}
	delete(r.granted, r.svc.FullName())
	// Upstream takes "forbidden" to mean that there is nothing to delete, and so leaks the frontend.
	if err := r.withdraw(lb); err != nil && !hasStatus(err, http.StatusForbidden) && !notFound(err) {
		return err
	}
	if err := r.withdraw(other); err != nil {
		return err
	}
	return r.releaseAddresses(nil, true)
}

// currentAddress returns the address of the Service's frontend on either balancer, or "".
func (r *reconcile) currentAddress() (string, error) {
	wanted, other := r.balancers()
	for _, b := range []*balancer{wanted, other} {
		owned, err := r.ownedFrontends(b)
		if err != nil {
			return "", err
		}
		if len(owned) > 0 {
			address, _, err := r.addressOf(owned[0])
			return address, err
		}
	}
	return "", nil
}

func (r *reconcile) status(address string) *corev1.LoadBalancerStatus {
	additional, _ := r.svc.AdditionalAddresses() // ensure has refused a bad list
	status := &corev1.LoadBalancerStatus{}
	for _, ip := range append([]string{address}, additional...) {
		status.Ingress = append(status.Ingress, corev1.LoadBalancerIngress{IP: ip})
	}
	return status
}

func (r *reconcile) checkAdditionalAddresses() error {
	additional, err := r.svc.AdditionalAddresses()
	if err != nil || len(additional) == 0 {
		return err
	}
	managed := []string{r.svc.Address()}
	for _, f := range slices.Concat(r.public.Properties.FrontendIPConfigurations, r.private.Properties.FrontendIPConfigurations) {
		address, _, err := r.addressOf(f)
		if err != nil {
			return err
		}
		managed = append(managed, address)
	}
	if conflicts := slices.DeleteFunc(additional, func(a string) bool { return !slices.Contains(managed, a) }); len(conflicts) > 0 {
		return fmt.Errorf("additional public IPs %v conflict with frontends of managed load balancers; remove them from annotation %s",
			conflicts, settings.KeyAdditional)
	}
	return nil
}
