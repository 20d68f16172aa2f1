package ccm

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// An nlbPort is one listener with its target group.
type nlbPort struct {
	port, nodePort    int32
	protocol, backend types.ProtocolEnum
	// certificates and policy are for TLS.
	certificates []types.Certificate
	policy       string
	check        nlbCheck
}

func newNLBPort(svc *corev1.Service, port corev1.ServicePort) (nlbPort, error) {
	check, err := newNLBCheck(svc)
	protocol := types.ProtocolEnum(port.Protocol)
	p := nlbPort{port: port.Port, nodePort: port.NodePort, protocol: protocol, backend: protocol, check: check}
	if certificate := certificateFor(svc, port); certificate != "" && port.Protocol != corev1.ProtocolUDP {
		p.protocol, p.certificates, p.policy = types.ProtocolEnumTls, api.Certificates(certificate), settings.TLSPolicy.In(svc)
		if settings.BackendProtocol.In(svc) == "ssl" {
			p.backend = types.ProtocolEnumTls
		}
	}
	return p, err
}

func (p nlbPort) is(l types.Listener) bool {
	return aws.ToInt32(l.Port) == p.port && l.Protocol == p.protocol
}

// setListeners knows a listener by port and protocol, and creates before it
// deletes. So turning a port from TCP to TLS fails with DuplicateListener for ever.
func (b *Balancers) setListeners(ctx context.Context, r *request, lb *types.LoadBalancer) error {
	listeners, err := b.Listeners(ctx, lb.LoadBalancerArn)
	if err != nil {
		return api.Quote("error describing listeners", err)
	}
	groups, err := b.TargetGroups(ctx, lb.LoadBalancerArn)
	if err != nil {
		return api.Quote("error listing target groups", err)
	}
	for _, p := range r.ports {
		if i := slices.IndexFunc(listeners, p.is); i >= 0 {
			err = b.updateListener(ctx, r, p, listeners[i], groups)
		} else {
			err = b.createListener(ctx, r, lb, p)
		}
		if err != nil {
			return err
		}
	}
	for _, l := range listeners {
		if slices.ContainsFunc(r.ports, func(p nlbPort) bool { return p.is(l) }) {
			continue
		}
		if _, err := b.ELBv2.DeleteListener(ctx, &elbv2.DeleteListenerInput{ListenerArn: l.ListenerArn}); err != nil {
			return api.Quote("error deleting load balancer listener", err)
		}
		if err := b.DeleteTargetGroup(ctx, api.ForwardsTo(l)); err != nil {
			return api.Quote("error deleting load balancer target group", err)
		}
	}
	return nil
}

func (b *Balancers) createListener(ctx context.Context, r *request, lb *types.LoadBalancer, p nlbPort) error {
	group, err := b.createTargetGroup(ctx, r, p)
	if err != nil {
		return err
	}
	_, err = b.ELBv2.CreateListener(ctx, &elbv2.CreateListenerInput{
		LoadBalancerArn: lb.LoadBalancerArn, Port: &p.port, Protocol: p.protocol, DefaultActions: api.Forward(group),
		Certificates: p.certificates, SslPolicy: api.Optional(p.policy), Tags: api.ELBv2Tags(b.balancerTags(r.svc)),
	})
	return api.Quote("error creating load balancer listener", err)
}

// updateListener replaces the target group when its port, its protocol, or the
// protocol or interval of its health check changes. Traffic moves at once, to
// targets that have yet to pass a check.
func (b *Balancers) updateListener(ctx context.Context, r *request, p nlbPort, l types.Listener, groups []types.TargetGroup) error {
	point := func(group *string) error {
		_, err := b.ELBv2.ModifyListener(ctx, &elbv2.ModifyListenerInput{
			ListenerArn: l.ListenerArn, Port: &p.port, Protocol: p.protocol, DefaultActions: api.Forward(group),
			Certificates: p.certificates, SslPolicy: api.Optional(p.policy),
		})
		return api.Quote("error updating load balancer listener", err)
	}
	if i := slices.IndexFunc(groups, p.fits); i >= 0 {
		if aws.ToString(l.SslPolicy) != p.policy || api.DefaultCertificate(l.Certificates) != api.DefaultCertificate(p.certificates) {
			if err := point(groups[i].TargetGroupArn); err != nil {
				return err
			}
		}
		return b.updateTargetGroup(ctx, r, p, groups[i])
	}
	group, err := b.createTargetGroup(ctx, r, p)
	if err != nil {
		return err
	}
	if err := point(group); err != nil {
		return err
	}
	return api.Quote("error deleting old target group", b.DeleteTargetGroup(ctx, api.ForwardsTo(l)))
}
