package l4

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	compute "google.golang.org/api/compute/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// The most instances that one request may put in a target pool.
const maxOnCreate, maxOnUpdate = 200, 1000

// ensureExternal makes a forwarding rule in front of a target pool. Neither can
// be edited, so a change replaces them while a reservation holds the address.
func (b balancer) ensureExternal(ctx context.Context, rule *compute.ForwardingRule) (string, error) {
	if len(b.nodes) == 0 {
		return "", errors.New("cannot EnsureLoadBalancer() with no hosts")
	}
	if err := b.addFinalizer(ctx, settings.TargetPoolFinalizer); err != nil {
		return "", err
	}
	tier, err := b.tier()
	if err != nil {
		return "", err
	}
	if _, set := settings.First(b.svc, settings.NetworkTier); set && rule != nil && cmp.Or(rule.NetworkTier, "PREMIUM") != tier {
		if err := b.Regional.ForwardingRules.Delete(ctx, b.name); err != nil {
			return "", err
		}
		rule = nil
	}
	address, err := b.holdExternalAddress(ctx, rule, tier)
	if err != nil {
		return "", err
	}
	if err := b.ensureClientRule(ctx, address); err != nil {
		return "", b.failed("ensure node firewall", err)
	}

	pool, err := b.TargetPools().Find(ctx, b.name)
	if err != nil {
		return "", fmt.Errorf("error getting load balancer's target pool: %w", err)
	}
	checks := []string{b.LegacyChecks().Link(b.check().name)}
	newPool := pool == nil || cmp.Or(pool.SessionAffinity, "NONE") != b.affinity() || !api.SameLinks(pool.HealthChecks, checks)
	ports := b.ports()
	want := &compute.ForwardingRule{
		Name: b.name, Description: b.description(), IPAddress: address, IPProtocol: string(b.protocol()),
		// One range spans all the ports. Only the firewall closes the gaps.
		PortRange: fmt.Sprintf("%d-%d", ports[0], ports[len(ports)-1]),
		Target:    b.TargetPools().Link(b.name), NetworkTier: tier,
	}
	newRule := rule == nil || newPool || rule.IPAddress != address || rule.PortRange != want.PortRange || rule.IPProtocol != want.IPProtocol
	if newRule && rule != nil {
		if err := b.Regional.ForwardingRules.Delete(ctx, b.name); err != nil {
			return "", b.failed("delete existing forwarding rule", err)
		}
	}
	if newPool {
		if err := b.replacePool(ctx, checks); err != nil {
			return "", b.failed("create target pool", err)
		}
	} else if err := b.ensureLegacyCheck(ctx); err != nil {
		return "", b.failed("ensure health check", err)
	}
	if err := b.updatePool(ctx); err != nil {
		return "", b.failed("update target pool", err)
	}
	if newRule {
		if err := b.Regional.ForwardingRules.Insert(ctx, want); err != nil {
			return "", b.failed("create forwarding rule", err)
		}
	}
	// The rule keeps the address, now as an ephemeral one.
	return address, b.Regional.Addresses.Delete(ctx, b.name)
}

func (b balancer) failed(what string, err error) error {
	return fmt.Errorf("failed to %s for load balancer (%s(%s/%s)): %w", what, b.name, b.svc.Namespace, b.svc.Name, err)
}

func (b balancer) tier() (string, error) {
	tier, set := settings.First(b.svc, settings.NetworkTier)
	if set && tier != "Standard" && tier != "Premium" {
		return "", fmt.Errorf("unsupported network tier: %q", tier)
	}
	return strings.ToUpper(cmp.Or(tier, "Premium")), nil
}

// reservationAt looks only in the region, so a global address is never found.
func (b balancer) reservationAt(ctx context.Context, ip string) (*compute.Address, error) {
	found, err := b.Regional.Addresses.List(ctx, "address eq "+regexp.QuoteMeta(ip))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

func (b balancer) holdExternalAddress(ctx context.Context, rule *compute.ForwardingRule, tier string) (string, error) {
	var current string
	if rule != nil {
		current = rule.IPAddress
	}
	requested := b.svc.Spec.LoadBalancerIP
	if ip := cmp.Or(requested, current); ip != "" {
		reserved, err := b.reservationAt(ctx, ip)
		switch {
		case err != nil:
			return "", err
		case reserved != nil && requested != "" && cmp.Or(reserved.NetworkTier, "PREMIUM") != tier:
			return "", fmt.Errorf("requested IP %q belongs to the %s network tier; expected %s", ip, tierName(reserved.NetworkTier), tierName(tier))
		case reserved != nil:
			return ip, nil
		case ip != current:
			return "", fmt.Errorf("requested ip %q is neither static nor assigned to the LB", ip)
		}
	}
	held, err := b.hold(ctx, &compute.Address{Address: current, NetworkTier: tier}, func(have *compute.Address) bool {
		return cmp.Or(have.NetworkTier, "PREMIUM") == tier
	})
	if err != nil {
		return "", b.failed("ensure a static IP", err)
	}
	return held, nil
}

func tierName(tier string) string {
	if tier == "STANDARD" {
		return "Standard"
	}
	return "Premium"
}

// hold reserves an address under the balancer's name, or goes on with the one
// that an earlier attempt left, if that suits.
func (b balancer) hold(ctx context.Context, want *compute.Address, suits func(*compute.Address) bool) (string, error) {
	want.Name, want.Description = b.name, b.description()
	have, err := b.Regional.Addresses.Find(ctx, b.name)
	if err != nil {
		return "", err
	}
	if have != nil {
		if suits(have) && (want.Address == "" || want.Address == have.Address) {
			return have.Address, nil
		}
		if err := b.Regional.Addresses.Delete(ctx, b.name); err != nil {
			return "", err
		}
	}
	if have, err = b.Regional.Addresses.Create(ctx, b.name, want); err != nil {
		return "", err
	}
	return have.Address, nil
}

func (b balancer) legacyRuleName(check string) string {
	if check == b.name {
		return "k8s-" + check + "-http-hc"
	}
	return check + "-http-hc"
}

func (b balancer) ensureLegacyCheck(ctx context.Context) error {
	c := b.check()
	if err := b.ensureProbeRule(ctx, b.legacyRuleName(c.name), c); err != nil {
		return err
	}
	want := &compute.HttpHealthCheck{
		Name: c.name, Description: c.description, Port: c.port, RequestPath: c.path,
		CheckIntervalSec: probeInterval, TimeoutSec: probeTimeout, HealthyThreshold: healthyAfter, UnhealthyThreshold: unhealthyAfter,
	}
	return b.LegacyChecks().Ensure(ctx, c.name, want, func(have *compute.HttpHealthCheck) *compute.HttpHealthCheck {
		if have.Port == c.port && have.RequestPath == c.path {
			return nil
		}
		return want
	})
}

func (b balancer) releaseLegacyCheck(ctx context.Context, name string) error {
	return b.releaseCheck(ctx, b.LegacyChecks().Delete, name, b.legacyRuleName(name))
}

func (b balancer) instanceLinks(ctx context.Context) ([]string, error) {
	byZone, err := b.Instances(ctx, b.nodes)
	if err != nil {
		return nil, err
	}
	if len(byZone) == 0 && len(b.nodes) > 0 {
		return nil, cloudprovider.InstanceNotFound
	}
	var links []string
	for zone, names := range byZone {
		for _, name := range names {
			links = append(links, b.InstanceLink(zone, name))
		}
	}
	slices.Sort(links)
	return links, nil
}

func (b balancer) replacePool(ctx context.Context, checks []string) error {
	instances, err := b.instanceLinks(ctx)
	if err != nil {
		return err
	}
	if err := b.TargetPools().Delete(ctx, b.name); err != nil {
		return err
	}
	if err := b.releaseLegacyCheck(ctx, b.check().other); err != nil {
		return err
	}
	if err := b.ensureLegacyCheck(ctx); err != nil {
		return err
	}
	err = b.TargetPools().Insert(ctx, &compute.TargetPool{
		Name: b.name, Description: b.description(), SessionAffinity: b.affinity(),
		HealthChecks: checks, Instances: instances[:min(len(instances), maxOnCreate)],
	})
	if err != nil {
		b.ForgetInstances()
	}
	return err
}

func (b balancer) updatePool(ctx context.Context) error {
	want, err := b.instanceLinks(ctx)
	if err != nil {
		return err
	}
	pool, err := b.TargetPools().Get(ctx, b.name)
	if err != nil {
		return err
	}
	have := api.Map(pool.Instances, func(link string) string {
		_, inZone, _ := strings.Cut(link, "/zones/")
		return b.Link("zones", inZone)
	})
	pools := b.Compute.TargetPools
	err = api.InBatches(api.Without(want, have), maxOnUpdate, func(links []string) error {
		return api.Do(ctx, b.Client,
			pools.AddInstance(b.Project, b.Region, b.name, &compute.TargetPoolsAddInstanceRequest{Instances: api.References(links)}))
	})
	if err != nil {
		b.ForgetInstances()
		return err
	}
	return api.InBatches(api.Without(have, want), maxOnUpdate, func(links []string) error {
		return api.Do(ctx, b.Client,
			pools.RemoveInstance(b.Project, b.Region, b.name, &compute.TargetPoolsRemoveInstanceRequest{Instances: api.References(links)}))
	})
}

func (b balancer) deletePool(ctx context.Context) error {
	if err := b.TargetPools().Delete(ctx, b.name); err != nil {
		return err
	}
	return errors.Join(b.releaseLegacyCheck(ctx, b.check().name), b.releaseLegacyCheck(ctx, b.check().other))
}
