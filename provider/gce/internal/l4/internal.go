package l4

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// maxListedPorts is how many ports an internal forwarding rule can list. With more it takes all.
const maxListedPorts = 5

// ensureInternal makes a forwarding rule in front of a backend service over the cluster's instance groups.
func (b balancer) ensureInternal(ctx context.Context, rule *compute.ForwardingRule) (string, error) {
	if err := b.addFinalizer(ctx, settings.InstanceGroupFinalizer); err != nil {
		return "", err
	}
	groups, err := b.EnsureGroups(ctx, b.nodes)
	if err != nil {
		return "", err
	}
	c := b.check()
	if err := ensureCheck(ctx, b.Global.HealthChecks, c.resource()); err != nil {
		return "", err
	}
	want := &compute.ForwardingRule{
		Name: b.name, Description: b.description(), LoadBalancingScheme: "INTERNAL",
		IPProtocol: string(b.protocol()), Ports: api.Map(b.ports(), strconv.Itoa),
		BackendService: b.Regional.BackendServices.Link(b.name),
		Network:        b.NetworkLink(), Subnetwork: b.SubnetworkLink(cmp.Or(settings.InternalSubnet.On(b.svc), b.Subnetwork)),
		AllowGlobalAccess: settings.GlobalAccess.On(b.svc) == "true",
	}
	if len(want.Ports) > maxListedPorts {
		want.Ports, want.AllPorts = nil, true
	}
	if want.IPAddress, err = b.holdInternalAddress(ctx, rule, want.Subnetwork); err != nil {
		return "", err
	}

	// The rule goes first, because a backend service cannot change protocol behind one.
	newRule := rule == nil || !sameInternalRule(rule, want)
	if newRule && rule != nil {
		if err := b.Regional.ForwardingRules.Delete(ctx, b.name); err != nil {
			return "", err
		}
	}
	if err := b.ensureBackendService(ctx, groups, c); err != nil {
		return "", err
	}
	if newRule {
		if err := b.Regional.ForwardingRules.Insert(ctx, want); err != nil {
			return "", err
		}
	}
	return want.IPAddress, errors.Join(
		b.ensureClientRule(ctx, want.IPAddress),
		b.ensureProbeRule(ctx, c.name+"-hc", c),
		b.releaseInternalCheck(ctx, c.other),
		b.Regional.Addresses.Delete(ctx, b.name))
}

func sameInternalRule(a, b *compute.ForwardingRule) bool {
	return a.IPAddress == b.IPAddress && a.IPProtocol == b.IPProtocol && api.SameSet(a.Ports, b.Ports) && a.AllPorts == b.AllPorts &&
		a.AllowGlobalAccess == b.AllowGlobalAccess && api.SameLink(a.Subnetwork, b.Subnetwork) &&
		api.SameLink(a.BackendService, b.BackendService)
}

// holdInternalAddress takes any free address of the subnet that the Service asks for, reserved or not.
func (b balancer) holdInternalAddress(ctx context.Context, rule *compute.ForwardingRule, subnet string) (string, error) {
	ip := b.svc.Spec.LoadBalancerIP
	if ip == "" && rule != nil && api.SameLink(rule.Subnetwork, subnet) {
		ip = rule.IPAddress
	}
	if ip != "" {
		reserved, err := b.reservationAt(ctx, ip)
		switch {
		case err != nil:
			return "", err
		case reserved != nil && reserved.AddressType != "INTERNAL":
			return "", fmt.Errorf("address %q does not have the expected address type \"INTERNAL\", actual: %q",
				reserved.Name, reserved.AddressType)
		case reserved != nil:
			return ip, nil
		}
	}
	held, err := b.hold(ctx, &compute.Address{Address: ip, AddressType: "INTERNAL", Subnetwork: subnet}, func(have *compute.Address) bool {
		return api.SameLink(have.Subnetwork, subnet)
	})
	switch {
	case err == nil:
		return held, nil
	case ip == "":
		return "", fmt.Errorf("failed to reserve address %q with no specific IP, err: %w", b.name, err)
	}
	return "", fmt.Errorf("failed to get address by IP %q after reservation attempt, reservation err: %w", ip, err)
}

func (c check) resource() *compute.HealthCheck {
	return &compute.HealthCheck{
		Name: c.name, Description: c.description, Type: "HTTP",
		HttpHealthCheck:  &compute.HTTPHealthCheck{Port: c.port, RequestPath: c.path},
		CheckIntervalSec: probeInterval, TimeoutSec: probeTimeout, HealthyThreshold: healthyAfter, UnhealthyThreshold: unhealthyAfter,
	}
}

func ensureCheck(ctx context.Context, checks api.Collection[compute.HealthCheck], want *compute.HealthCheck) error {
	return checks.Ensure(ctx, want.Name, want, func(have *compute.HealthCheck) *compute.HealthCheck {
		if h := have.HttpHealthCheck; h != nil && h.Port == want.HttpHealthCheck.Port && h.RequestPath == want.HttpHealthCheck.RequestPath {
			return nil
		}
		return want
	})
}

func (b balancer) releaseInternalCheck(ctx context.Context, name string) error {
	return b.releaseCheck(ctx, b.Global.HealthChecks.Delete, name, name+"-hc")
}

func backendsOf(groups []string) []*compute.Backend {
	return api.Map(groups, func(group string) *compute.Backend { return &compute.Backend{Group: group} })
}

func (b balancer) ensureBackendService(ctx context.Context, groups []string, c check) error {
	return b.ensureService(ctx, &compute.BackendService{
		Name: b.name, Description: b.description(), LoadBalancingScheme: "INTERNAL", Protocol: string(b.protocol()),
		SessionAffinity: b.affinity(), HealthChecks: []string{b.Global.HealthChecks.Link(c.name)}, Backends: backendsOf(groups),
	})
}

func (b balancer) ensureService(ctx context.Context, want *compute.BackendService) error {
	return b.Regional.BackendServices.Ensure(ctx, b.name, want, func(have *compute.BackendService) *compute.BackendService {
		if have.Protocol == want.Protocol && have.SessionAffinity == want.SessionAffinity &&
			api.SameLinks(have.HealthChecks, want.HealthChecks) && api.SameLinks(api.GroupLinks(have.Backends), api.GroupLinks(want.Backends)) {
			return nil
		}
		want.Fingerprint = have.Fingerprint
		return want
	})
}

func (b balancer) updateGroups(ctx context.Context) error {
	service, err := b.Regional.BackendServices.Get(ctx, b.name)
	if err != nil {
		return err
	}
	groups, err := b.EnsureGroups(ctx, b.nodes)
	if err != nil || api.SameLinks(api.GroupLinks(service.Backends), groups) {
		return err
	}
	service.Backends = backendsOf(groups)
	return b.Regional.BackendServices.Update(ctx, b.name, service)
}

func (b balancer) deleteBackendService(ctx context.Context) error {
	if err := b.Regional.BackendServices.Delete(ctx, b.name); err != nil {
		return err
	}
	return errors.Join(b.releaseInternalCheck(ctx, b.check().name), b.releaseInternalCheck(ctx, b.check().other), b.ReleaseGroups(ctx))
}
