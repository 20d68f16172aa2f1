package ccm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	proxyPolicy     = "k8s-proxyprotocol-enabled"
	tlsPolicyPrefix = "k8s-SSLNegotiationPolicy-"
)

// classicListener derives a listener's protocol from its backend's and from whether it has a certificate.
func classicListener(svc *corev1.Service, port corev1.ServicePort) (types.Listener, error) {
	front, back := "tcp", "tcp"
	certificate := certificateFor(svc, port)
	switch backend := settings.BackendProtocol.In(svc); {
	case certificate == "" && backend == "http":
		front, back = "http", "http"
	case certificate == "":
	case backend == "":
		front = "ssl"
	case backend == "tcp", backend == "ssl":
		front, back = "ssl", backend
	case backend == "http", backend == "https":
		front, back = "https", backend
	default:
		return types.Listener{}, fmt.Errorf("Invalid backend protocol %s for %s in %s", backend, certificate, settings.BackendProtocol)
	}
	return types.Listener{
		LoadBalancerPort: port.Port, Protocol: &front, InstancePort: &port.NodePort, InstanceProtocol: &back,
		SSLCertificateId: api.Optional(certificate),
	}, nil
}

func sameListener(a, b types.Listener) bool {
	same := func(x, y *string) bool { return strings.EqualFold(aws.ToString(x), aws.ToString(y)) }
	return a.LoadBalancerPort == b.LoadBalancerPort && aws.ToInt32(a.InstancePort) == aws.ToInt32(b.InstancePort) &&
		same(a.Protocol, b.Protocol) && same(a.InstanceProtocol, b.InstanceProtocol) && same(a.SSLCertificateId, b.SSLCertificateId)
}

// setClassicListeners deletes a changed listener before it creates the new one,
// so a refused certificate leaves the port closed.
func (b *Balancers) setClassicListeners(ctx context.Context, r *request, lb *classic) error {
	lacking := slices.Clone(r.listeners)
	var surplus []int32
	for _, d := range lb.ListenerDescriptions {
		if d.Listener == nil {
			continue
		}
		if i := slices.IndexFunc(lacking, func(l types.Listener) bool { return sameListener(l, *d.Listener) }); i >= 0 {
			lacking = slices.Delete(lacking, i, i+1)
		} else {
			surplus = append(surplus, d.Listener.LoadBalancerPort)
		}
	}
	if len(surplus) > 0 {
		if _, err := b.ELB.DeleteLoadBalancerListeners(ctx,
			&elb.DeleteLoadBalancerListenersInput{LoadBalancerName: &r.name, LoadBalancerPorts: surplus}); err != nil {
			return api.Quote("error deleting AWS loadbalancer listeners", err)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	_, err := b.ELB.CreateLoadBalancerListeners(ctx, &elb.CreateLoadBalancerListenersInput{LoadBalancerName: &r.name, Listeners: lacking})
	return api.Quote("error creating AWS loadbalancer listeners", err)
}

func (b *Balancers) createPolicy(ctx context.Context, balancer, name, kind, attribute, value string) error {
	_, err := b.ELB.CreateLoadBalancerPolicy(ctx, &elb.CreateLoadBalancerPolicyInput{
		LoadBalancerName: &balancer, PolicyName: &name, PolicyTypeName: &kind,
		PolicyAttributes: []types.PolicyAttribute{{AttributeName: &attribute, AttributeValue: &value}},
	})
	return err
}

// setProxyProtocol gives each node port the policy or takes it away, and clears ports no longer in use.
func (b *Balancers) setProxyProtocol(ctx context.Context, r *request, backends []types.BackendServerDescription) error {
	enabled := settings.ProxyProtocol.In(r.svc) == "*"
	policies := []string{}
	if enabled {
		if err := b.createPolicy(ctx, r.name, proxyPolicy, "ProxyProtocolPolicyType", "ProxyProtocol", "true"); err != nil {
			return api.Quote("error creating proxy protocol policy on load balancer", err)
		}
		policies = []string{proxyPolicy}
	}
	set := func(port int32, policies []string) error {
		_, err := b.ELB.SetLoadBalancerPoliciesForBackendServer(ctx, &elb.SetLoadBalancerPoliciesForBackendServerInput{
			LoadBalancerName: &r.name, InstancePort: &port, PolicyNames: policies,
		})
		return api.Quote("error adjusting AWS loadbalancer backend policies", err)
	}
	proxied := map[int32]bool{}
	for _, backend := range backends {
		proxied[aws.ToInt32(backend.InstancePort)] = slices.Contains(backend.PolicyNames, proxyPolicy)
	}
	for _, l := range r.listeners {
		if proxied[*l.InstancePort] != enabled {
			if err := set(*l.InstancePort, policies); err != nil {
				return err
			}
		}
		delete(proxied, *l.InstancePort)
	}
	for _, port := range slices.Sorted(maps.Keys(proxied)) {
		if err := set(port, []string{}); err != nil {
			return err
		}
	}
	return nil
}

func (b *Balancers) setTLSPolicy(ctx context.Context, svc *corev1.Service, lb *classic) error {
	reference, set := settings.TLSPolicy.Lookup(svc)
	if !set {
		return nil
	}
	name := tlsPolicyPrefix + reference
	found, err := b.ELB.DescribeLoadBalancerPolicies(ctx,
		&elb.DescribeLoadBalancerPoliciesInput{LoadBalancerName: lb.LoadBalancerName, PolicyNames: []string{name}})
	if err != nil && !api.Is(err, "PolicyNotFound") {
		return api.Quote("error describing security policies on load balancer", err)
	}
	if err != nil || len(found.PolicyDescriptions) == 0 {
		if err := b.createPolicy(ctx, nameOf(svc), name, "SSLNegotiationPolicyType", "Reference-Security-Policy", reference); err != nil {
			return api.Quote("error creating security policy on load balancer", err)
		}
	}
	for _, d := range lb.ListenerDescriptions {
		if d.Listener == nil || d.Listener.SSLCertificateId == nil {
			continue
		}
		_, err := b.ELB.SetLoadBalancerPoliciesOfListener(ctx, &elb.SetLoadBalancerPoliciesOfListenerInput{
			LoadBalancerName: lb.LoadBalancerName, LoadBalancerPort: d.Listener.LoadBalancerPort, PolicyNames: []string{name},
		})
		if err != nil {
			return api.Quote(fmt.Sprintf("error setting SSL negotiation policy '%s' on load balancer", name), err)
		}
	}
	return nil
}
