// Package ccm makes load balancers as kubernetes/cloud-provider-aws v1.37.1 does
// with its default configuration: the same calls in the same order, the same
// refusals in the same words, and the same omissions. The behaviour is that of
// its pkg/providers/v1/aws.go and aws_loadbalancer.go.
package ccm

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// Balancers implements [cloudprovider.LoadBalancer].
type Balancers struct {
	*api.Account
	// ownSubnet is the one that the controller runs in.
	ownSubnet string
	instances instanceCache
	zones     zoneCache
}

// New returns the load balancers of a cluster whose controller runs in ownSubnet.
func New(account *api.Account, ownSubnet string) *Balancers {
	return &Balancers{Account: account, ownSubnet: ownSubnet}
}

var errNotFound = errors.New("Load balancer not found")

func isNLB(svc *corev1.Service) bool { return settings.Type.In(svc) == "nlb" }

func isExternal(svc *corev1.Service) bool {
	kind := settings.Type.In(svc)
	return kind == "external" || kind == "nlb-ip"
}

func nameOf(svc *corev1.Service) string { return cloudprovider.DefaultLoadBalancerName(svc) }

func statusOf(hostname *string) *corev1.LoadBalancerStatus {
	if aws.ToString(hostname) == "" {
		return &corev1.LoadBalancerStatus{}
	}
	return &corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{Hostname: *hostname}}}
}

// GetLoadBalancerName returns "a" and the Service's UID.
func (b *Balancers) GetLoadBalancerName(_ context.Context, _ string, svc *corev1.Service) string {
	return nameOf(svc)
}

// GetLoadBalancer looks only for the kind of balancer that the Service now asks for.
func (b *Balancers) GetLoadBalancer(ctx context.Context, _ string, svc *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	switch {
	case isExternal(svc):
		return nil, false, nil
	case isNLB(svc):
		lb, err := b.findNLB(ctx, nameOf(svc))
		if lb == nil {
			return nil, false, err
		}
		return nlbStatus(lb), true, nil
	}
	lb, err := b.findClassic(ctx, nameOf(svc))
	if lb == nil {
		return nil, false, err
	}
	return statusOf(lb.DNSName), true, nil
}

// EnsureLoadBalancer creates or updates the Service's balancer.
func (b *Balancers) EnsureLoadBalancer(
	ctx context.Context, _ string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	if isExternal(svc) {
		return nil, cloudprovider.ImplementedElsewhere
	}
	r, err := newRequest(svc)
	if err != nil {
		return nil, err
	}
	if r.instances, err = b.instancesOf(ctx, svc, nodes); err != nil {
		return nil, err
	}
	if isNLB(svc) {
		return b.ensureNLB(ctx, r)
	}
	return b.ensureClassic(ctx, r)
}

// UpdateLoadBalancer follows a change of nodes. For an NLB that is a whole
// reconcile, so it also repairs drift; a Classic balancer keeps its subnets.
func (b *Balancers) UpdateLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) error {
	if isExternal(svc) {
		return cloudprovider.ImplementedElsewhere
	}
	instances, err := b.instancesOf(ctx, svc, nodes)
	if err != nil {
		return err
	}
	if !isNLB(svc) {
		return b.updateClassic(ctx, svc, instances)
	}
	if lb, err := b.findNLB(ctx, nameOf(svc)); lb == nil {
		return cmp.Or(err, errNotFound)
	}
	_, err = b.EnsureLoadBalancer(ctx, cluster, svc, nodes)
	return err
}

// EnsureLoadBalancerDeleted finds everything from the balancer, so once that is
// gone, whatever else remains is left behind.
func (b *Balancers) EnsureLoadBalancerDeleted(ctx context.Context, _ string, svc *corev1.Service) error {
	switch {
	case isExternal(svc):
		return nil
	case isNLB(svc):
		return b.deleteNLB(ctx, svc)
	}
	return b.deleteClassic(ctx, svc)
}
