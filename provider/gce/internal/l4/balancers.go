// Package l4 makes pass-through load balancers for Services: [Balancers] as providers/gce/gce_loadbalancer*.go
// in kubernetes/cloud-provider-gcp does, and [Controller] as kubernetes/ingress-gce does.
package l4

import (
	"context"
	"errors"
	"fmt"
	"slices"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// Balancers implements [cloudprovider.LoadBalancer].
type Balancers struct {
	Cloud  *api.Client
	Client kubernetes.Interface
	// Others says which Services it leaves to ingress-gce.
	Others settings.L4
}

// balancer is the work on one Service.
type balancer struct {
	*api.Client
	kube  kubernetes.Interface
	svc   *corev1.Service
	name  string
	nodes []string
}

func (l Balancers) balancer(svc *corev1.Service, nodes []*corev1.Node) balancer {
	names := api.Map(nodes, func(n *corev1.Node) string { return n.Name })
	return balancer{l.Cloud, l.Client, svc, cloudprovider.DefaultLoadBalancerName(svc), names}
}

// GetLoadBalancerName returns the name of the forwarding rule.
func (l Balancers) GetLoadBalancerName(_ context.Context, _ string, svc *corev1.Service) string {
	return cloudprovider.DefaultLoadBalancerName(svc)
}

// GetLoadBalancer counts a half-made balancer as existing, so that it is cleaned up.
func (l Balancers) GetLoadBalancer(ctx context.Context, _ string, svc *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	b := l.balancer(svc, nil)
	rule, err := b.Regional.ForwardingRules.Find(ctx, b.name)
	switch {
	case rule != nil:
		return statusAt(rule.IPAddress), true, nil
	case b.has(settings.TargetPoolFinalizer) || b.has(settings.InstanceGroupFinalizer):
		return &corev1.LoadBalancerStatus{}, true, nil
	}
	return nil, false, err
}

// EnsureLoadBalancer replaces the balancer when the Service changes between internal and external.
func (l Balancers) EnsureLoadBalancer(
	ctx context.Context, _ string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	if svc.Spec.LoadBalancerClass != nil {
		return nil, cloudprovider.ImplementedElsewhere
	}
	b := l.balancer(svc, nodes)
	var address string
	err := b.Shared.While(ctx, func() error {
		rule, err := b.dropOtherKind(ctx)
		if err != nil {
			return err
		}
		if l.Others.Takes(svc) {
			return cloudprovider.ImplementedElsewhere
		}
		if err := b.checkPorts(ctx); err != nil {
			return err
		}
		if settings.Internal(svc) {
			address, err = b.ensureInternal(ctx, rule)
		} else {
			address, err = b.ensureExternal(ctx, rule)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return statusAt(address), nil
}

// UpdateLoadBalancer changes only the nodes; it repairs no firewall rule.
func (l Balancers) UpdateLoadBalancer(ctx context.Context, _ string, svc *corev1.Service, nodes []*corev1.Node) error {
	if svc.Spec.LoadBalancerClass != nil || l.Others.Takes(svc) {
		return cloudprovider.ImplementedElsewhere
	}
	b := l.balancer(svc, nodes)
	return b.Shared.While(ctx, func() error {
		if settings.Internal(svc) {
			return b.updateGroups(ctx)
		}
		return b.updatePool(ctx)
	})
}

// EnsureLoadBalancerDeleted also removes what other Services no longer share.
func (l Balancers) EnsureLoadBalancerDeleted(ctx context.Context, _ string, svc *corev1.Service) error {
	b := l.balancer(svc, nil)
	return b.Shared.While(ctx, func() error {
		if _, err := b.dropOtherKind(ctx); err != nil {
			return err
		}
		if err := b.Regional.ForwardingRules.Delete(ctx, b.name); err != nil {
			return err
		}
		return b.deleteBehindRule(ctx, settings.Internal(svc))
	})
}

// dropOtherKind deletes what is left of the kind of balancer that the Service
// no longer asks for, and returns the forwarding rule if that remains.
func (b balancer) dropOtherKind(ctx context.Context) (*compute.ForwardingRule, error) {
	rule, err := b.Regional.ForwardingRules.Find(ctx, b.name)
	if err != nil {
		return nil, err
	}
	internal := settings.Internal(b.svc)
	switch {
	case rule != nil && (rule.LoadBalancingScheme == "INTERNAL") == internal:
		return rule, nil
	case rule != nil:
		if err := b.Regional.ForwardingRules.Delete(ctx, b.name); err != nil {
			return nil, err
		}
	case !b.has(finalizerOf(!internal)):
		return nil, nil
	}
	return nil, b.deleteBehindRule(ctx, !internal)
}

func (b balancer) deleteBehindRule(ctx context.Context, internal bool) error {
	deleteBackends := b.deletePool
	if internal {
		deleteBackends = b.deleteBackendService
	}
	err := errors.Join(
		b.Regional.Addresses.Delete(ctx, b.name),
		b.DeleteRule(ctx, b.clientRuleName(), b.askAdmin(ctx)),
		deleteBackends(ctx))
	if err != nil {
		return err
	}
	return control.RemoveFinalizer(ctx, b.kube.CoreV1().Services(b.svc.Namespace), b.svc, finalizerOf(internal))
}

func (b balancer) checkPorts(ctx context.Context) error {
	ports := b.svc.Spec.Ports
	if len(ports) == 0 {
		return errors.New("no ports specified for GCE load balancer")
	}
	if slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Protocol != b.protocol() }) {
		return errors.Join(errors.New("mixed protocol is not supported for LoadBalancer"), b.markMixedProtocols(ctx))
	}
	if p := b.protocol(); p != corev1.ProtocolTCP && p != corev1.ProtocolUDP {
		return fmt.Errorf("invalid protocol %s, only TCP and UDP are supported", p)
	}
	return nil
}

func (b balancer) markMixedProtocols(ctx context.Context) error {
	if meta.IsStatusConditionTrue(b.svc.Status.Conditions, corev1.LoadBalancerPortsError) {
		return nil
	}
	const message = "LoadBalancer with multiple protocols are not supported"
	b.events().Warning(ctx, b.svc, corev1.LoadBalancerPortsErrorReason, message+".")
	return control.Patch(ctx, b.kube.CoreV1().Services(b.svc.Namespace), b.svc, "status", map[string]any{"conditions": []metav1.Condition{{
		Type: corev1.LoadBalancerPortsError, Status: metav1.ConditionTrue,
		Reason: corev1.LoadBalancerPortsErrorReason, Message: message, LastTransitionTime: metav1.Now(),
	}}})
}

func finalizerOf(internal bool) string {
	if internal {
		return settings.InstanceGroupFinalizer
	}
	return settings.TargetPoolFinalizer
}

func (b balancer) has(finalizer string) bool { return slices.Contains(b.svc.Finalizers, finalizer) }

func (b balancer) addFinalizer(ctx context.Context, finalizer string) error {
	return control.AddFinalizer(ctx, b.kube.CoreV1().Services(b.svc.Namespace), b.svc, finalizer)
}

func (b balancer) protocol() corev1.Protocol { return b.svc.Spec.Ports[0].Protocol }

func (b balancer) affinity() string {
	if b.svc.Spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		return "CLIENT_IP"
	}
	return "NONE"
}

func (b balancer) description() string {
	return fmt.Sprintf(`{"kubernetes.io/service-name":"%s/%s"}`, b.svc.Namespace, b.svc.Name)
}

func (b balancer) events() control.Events {
	return control.ServiceEvents(b.kube, "gce-cloudprovider")
}

func statusAt(address string) *corev1.LoadBalancerStatus {
	return &corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{IP: address}}}
}
