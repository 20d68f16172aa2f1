package azure

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

func (*account) AddCertificate(string, tls.Certificate) error {
	return cloud.Unsupported("Azure Load Balancer does not end TLS, so it takes no certificate")
}

func (a *account) ReserveAddress(r cloud.Reservation) error {
	switch {
	case r.Global:
		return cloud.Unsupported("Azure's controller uses only regional addresses")
	case r.Internal:
		return a.SetAside(r.Name, r.Address)
	}
	return a.AddPublicIP(r.ResourceGroup, r.Name, r.Address)
}

func (a *account) ReservedAddress(name string) (netip.Addr, bool) { return a.Reserved(name) }

func (a *account) AddFirewallRule(r cloud.FirewallRule) error {
	source := r.Source.Masked().String()
	if r.HealthChecks {
		source = fake.TagProbes
	}
	return a.AddSecurityRule(fake.SecurityRule{Deny: r.Deny, Source: source, Destination: "*", Port: r.Port})
}

func (a *account) LoseRules(svc *corev1.Service, which cloud.Rules) error {
	if which&cloud.ClientRules == 0 {
		return cloud.Unsupported("Azure's controller makes no rule for health checks: a default rule of every security group admits them")
	}
	if len(svc.Status.LoadBalancer.Ingress) == 0 {
		return fmt.Errorf("service %q has no load balancer", svc.Name)
	}
	var ports []uint16
	for _, p := range svc.Spec.Ports {
		ports = append(ports, uint16(p.Port))
	}
	if err := a.LoseSecurityRules(svc.Status.LoadBalancer.Ingress[0].IP, ports); err != nil {
		return fmt.Errorf("service %q: %w", svc.Name, err)
	}
	return nil
}

func (a *account) CheckRefusal(action, code string) error {
	actions := a.Actions()
	if action != "*" && !slices.ContainsFunc(actions, func(known string) bool { return strings.EqualFold(known, action) }) {
		return unknown("action", action, actions, "Microsoft.Network/loadBalancers/write", "Microsoft.Network/publicIPAddresses/write")
	}
	if codes := fake.ErrorCodes(); !slices.Contains(codes, code) {
		return unknown("error code", code, codes, codes...)
	}
	return nil
}

func unknown(what, word string, known []string, examples ...string) error {
	if near := suggest.Near(word, known, 3); len(near) > 0 {
		examples = near
	}
	return fmt.Errorf("lbsim's Azure has no %s %q; try one of %s", what, word, strings.Join(examples, ", "))
}
