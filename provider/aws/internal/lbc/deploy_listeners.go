package lbc

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// ensureListeners knows a listener by its port alone, so a port can turn from TCP to TLS in place. All listeners come before any rule.
func (c *Controller) ensureListeners(ctx context.Context, m *model, balancer *string, groups map[string]string) error {
	all, err := c.Listeners(ctx, balancer)
	if err != nil {
		return err
	}
	existing := map[int32]*types.Listener{}
	for _, have := range all {
		port := aws.ToInt32(have.Port)
		if slices.ContainsFunc(m.listeners, func(l listener) bool { return l.port == port }) {
			existing[port] = &have
		} else if _, err := c.ELBv2.DeleteListener(ctx, &elbv2.DeleteListenerInput{ListenerArn: have.ListenerArn}); err != nil {
			return err
		}
	}
	arns := make([]*string, len(m.listeners))
	for i, l := range m.listeners {
		l.actions, l.mutual = resolved(l.actions, groups), advertised(l.mutual)
		if have := existing[l.port]; have != nil {
			arns[i], err = have.ListenerArn, c.updateListener(ctx, l, *have)
		} else {
			arns[i], err = c.createListener(ctx, m, l, balancer)
		}
		if err == nil && len(l.certificates) > 0 {
			err = c.setExtraCertificates(ctx, l, arns[i])
		}
		if err == nil && l.protocol != types.ProtocolEnumTls {
			err = c.setListenerAttributes(ctx, l, arns[i])
		}
		if err != nil {
			return blame(l.owner, err)
		}
	}
	if m.kind == types.LoadBalancerTypeEnumNetwork {
		return nil
	}
	for i, l := range m.listeners {
		if err := c.ensureRules(ctx, m.id, l, arns[i], groups); err != nil {
			return err
		}
	}
	return nil
}

// advertised adds the default that upstream sends with the mode verify.
func advertised(mutual *types.MutualAuthenticationAttributes) *types.MutualAuthenticationAttributes {
	if mutual != nil && aws.ToString(mutual.Mode) == "verify" && mutual.AdvertiseTrustStoreCaNames == "" {
		mutual = new(*mutual)
		mutual.AdvertiseTrustStoreCaNames = types.AdvertiseTrustStoreCaNamesEnumOff
	}
	return mutual
}

func (l listener) defaultCertificate() []string { return l.certificates[:min(1, len(l.certificates))] }

func (c *Controller) createListener(ctx context.Context, m *model, l listener, balancer *string) (arn *string, err error) {
	out, err := c.ELBv2.CreateListener(ctx, &elbv2.CreateListenerInput{
		LoadBalancerArn: balancer, Port: &l.port, Protocol: l.protocol, DefaultActions: l.actions, MutualAuthentication: l.mutual,
		Certificates: api.Certificates(l.defaultCertificate()...), SslPolicy: api.Optional(l.policy), AlpnPolicy: l.alpn,
		Tags: api.ELBv2Tags(c.tagsFor(m.id, strconv.Itoa(int(l.port)), l.tags)),
	})
	if err != nil {
		return nil, err
	}
	if len(out.Listeners) == 0 {
		return nil, errors.New("CreateListener returned no listener")
	}
	return out.Listeners[0].ListenerArn, nil
}

func (c *Controller) updateListener(ctx context.Context, l listener, have types.Listener) error {
	certificates := api.Certificates(l.defaultCertificate()...)
	sameMutual := l.mutual == nil || have.MutualAuthentication != nil && aws.ToString(have.MutualAuthentication.Mode) == *l.mutual.Mode &&
		aws.ToString(have.MutualAuthentication.TrustStoreArn) == aws.ToString(l.mutual.TrustStoreArn)
	samePolicy := l.policy == "" || aws.ToString(have.SslPolicy) == l.policy
	if have.Protocol == l.protocol && contentOf(have.DefaultActions, nil, nil) == contentOf(l.actions, nil, nil) && samePolicy &&
		api.DefaultCertificate(have.Certificates) == api.DefaultCertificate(certificates) &&
		(l.alpn == nil || slices.Equal(have.AlpnPolicy, l.alpn)) && sameMutual {
		return nil
	}
	_, err := c.ELBv2.ModifyListener(ctx, &elbv2.ModifyListenerInput{
		ListenerArn: have.ListenerArn, Port: &l.port, Protocol: l.protocol, DefaultActions: l.actions,
		Certificates: certificates, SslPolicy: api.Optional(l.policy), AlpnPolicy: l.alpn, MutualAuthentication: l.mutual,
	})
	return err
}

func (c *Controller) setListenerAttributes(ctx context.Context, l listener, arn *string) error {
	if len(l.attributes) == 0 {
		return nil
	}
	out, err := c.ELBv2.DescribeListenerAttributes(ctx, &elbv2.DescribeListenerAttributesInput{ListenerArn: arn})
	if err != nil {
		return err
	}
	have := api.AttributesOf(out.Attributes, func(a types.ListenerAttribute) (key, value *string) { return a.Key, a.Value })
	changes := l.attributes.Changes(have)
	if len(changes) == 0 {
		return nil
	}
	list := api.Pairs(changes, func(k, v *string) types.ListenerAttribute { return types.ListenerAttribute{Key: k, Value: v} })
	_, err = c.ELBv2.ModifyListenerAttributes(ctx, &elbv2.ModifyListenerAttributesInput{ListenerArn: arn, Attributes: list})
	return err
}

// setExtraCertificates keeps the certificates that clients pick by SNI. Upstream lists the default among them too.
func (c *Controller) setExtraCertificates(ctx context.Context, l listener, arn *string) error {
	out, err := c.ELBv2.DescribeListenerCertificates(ctx, &elbv2.DescribeListenerCertificatesInput{ListenerArn: arn})
	if err != nil {
		return err
	}
	var have []string
	for _, certificate := range out.Certificates {
		if !aws.ToBool(certificate.IsDefault) {
			have = append(have, aws.ToString(certificate.CertificateArn))
		}
	}
	for _, surplus := range api.Missing(have, l.certificates) {
		if _, err := c.ELBv2.RemoveListenerCertificates(ctx,
			&elbv2.RemoveListenerCertificatesInput{ListenerArn: arn, Certificates: api.Certificates(surplus)}); err != nil {
			return err
		}
	}
	for _, lacking := range sets.List(sets.New(api.Missing(l.certificates, have)...)) {
		if _, err := c.ELBv2.AddListenerCertificates(ctx,
			&elbv2.AddListenerCertificatesInput{ListenerArn: arn, Certificates: api.Certificates(lacking)}); err != nil {
			return err
		}
	}
	return nil
}
