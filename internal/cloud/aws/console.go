package aws

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

func (a *account) AddCertificate(name string, cert tls.Certificate) error {
	a.fake.AddCertificate(name, cert)
	return nil
}

func (a *account) ReserveAddress(r cloud.Reservation) error {
	switch {
	case r.Internal:
		return cloud.Unsupported("AWS does not reserve private addresses; name a free one in the private-ipv4-addresses annotation")
	case r.Global:
		return cloud.Unsupported("an Elastic IP address belongs to one region; AWS's load balancers have no global addresses")
	case r.ResourceGroup != "":
		return cloud.Unsupported("AWS does not keep addresses in resource groups")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, exists := a.ReservedAddress(r.Name); exists {
		return fmt.Errorf("address %q is reserved already", r.Name)
	}
	address, err := a.fake.AddElasticIP(fake.ElasticIP{ID: chosenID("eipalloc", r.Name), Address: r.Address, Tags: named(r.Name, nil)})
	if err == nil {
		a.NameAddress(r.Name, address)
	}
	return err
}

// AddFirewallRule allows in the nodes' security group. That cannot deny, so
// denials go in the instances' own firewall, where a later allowance overrides them.
func (a *account) AddFirewallRule(r cloud.FirewallRule) error {
	host, from := fake.HostRule{Deny: r.Deny, Source: r.Source, Port: r.Port}, environment.Source(r.Source.String())
	if r.HealthChecks {
		host.Source, from = netip.Prefix{}, environment.HealthChecks
	}
	if !r.Deny {
		if err := a.addRule(a.nodeGroup, environment.Rule{From: from, Ports: environment.Ports{First: r.Port, Last: r.Port}}); err != nil {
			return err
		}
	}
	a.fake.AddHostRule(host)
	return nil
}

func (a *account) LoseRules(svc *corev1.Service, which cloud.Rules) error {
	if len(svc.Status.LoadBalancer.Ingress) == 0 {
		return fmt.Errorf("service %q has no load balancer, and so no rules to lose", svc.Name)
	}
	removed, err := a.fake.RevokeRules(svc.Status.LoadBalancer.Ingress[0].Hostname,
		which&cloud.ClientRules != 0, which&cloud.HealthCheckRules != 0)
	if err == nil && removed == 0 {
		return fmt.Errorf("no security group has such a rule for service %q", svc.Name)
	}
	return err
}

// CheckRefusal takes any code of AWS's form, because EC2 publishes no list for each action.
func (a *account) CheckRefusal(action, code string) error {
	name := strings.TrimPrefix(strings.TrimPrefix(action, "ec2:"), "elasticloadbalancing:")
	actions := a.fake.Actions()
	if action != "*" && !slices.ContainsFunc(actions, func(known string) bool { return strings.EqualFold(known, name) }) {
		if near := suggest.Near(name, actions, 3); len(near) > 0 {
			return fmt.Errorf("AWS has no action %q; did you mean %s?", action, strings.Join(near, " or "))
		}
		return fmt.Errorf("AWS has no action %q; they read like CreateLoadBalancer, RegisterTargets or AuthorizeSecurityGroupIngress", action)
	}
	if !regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[A-Z][A-Za-z0-9]*)*$`).MatchString(code) {
		return fmt.Errorf("%q is not an AWS error code; they read like Throttling, AccessDenied, "+
			"TooManyLoadBalancers or InvalidGroup.NotFound", code)
	}
	return nil
}

func (a *account) SetQuota(name string, limit int) error { return a.fake.SetQuota(name, limit) }
