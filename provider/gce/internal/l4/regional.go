package l4

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// Under Local policy ingress-gce probes faster than cloud-provider-gcp (pkg/l4/healthchecks/healthchecksl4.go).
const localProbeInterval, localUnhealthyAfter = 3, 2

// drainSeconds is for TCP only (pkg/l4/backends/backends.go).
const drainSeconds = 30

// anyProtocol is that of a forwarding rule for both TCP and UDP.
const anyProtocol = "L3_DEFAULT"

// regional is ingress-gce's work on one Service, as one kind of balancer.
type regional struct {
	balancer
	controller *Controller
	internal   bool
}

func (c *Controller) regional(svc *corev1.Service, internal bool) regional {
	r := regional{balancer{Client: c.cloud, kube: c.client, svc: svc}, c, internal}
	r.name = r.nameWith("k8s2-")
	return r
}

func (r regional) nameWith(prefix string) string {
	id := r.ClusterID[:8]
	return prefix + id + "-" + settings.Fit(44-len(prefix), r.svc.Namespace, r.svc.Name) +
		"-" + settings.Hash(8, id, r.svc.Namespace, r.svc.Name)
}

func (r regional) ruleName(protocol string) string {
	return r.nameWith("k8s2-" + strings.TrimSuffix(strings.ToLower(protocol), "_default") + "-")
}

func (r regional) scheme() string {
	if r.internal {
		return "INTERNAL"
	}
	return "EXTERNAL"
}

// portsByProtocol returns the ports that are served. Without mixed protocols, all have that of the first.
func (r regional) portsByProtocol() map[string][]int {
	mixed := r.controller.MixedExternal
	if r.internal {
		mixed = r.controller.MixedInternal
	}
	if !mixed || !settings.Mixed(r.svc) {
		return map[string][]int{string(r.protocol()): r.ports()}
	}
	ports := map[string][]int{}
	for _, p := range r.svc.Spec.Ports {
		ports[string(p.Protocol)] = api.Set(append(ports[string(p.Protocol)], int(p.Port)))
	}
	return ports
}

// ensure returns the balancer's address. It calls grouped once the groups exist.
func (r regional) ensure(ctx context.Context, grouped func()) (address string, err error) {
	for _, p := range r.svc.Spec.Ports {
		if p.Protocol != corev1.ProtocolTCP && p.Protocol != corev1.ProtocolUDP {
			return "", fmt.Errorf("invalid protocol %s, only TCP and UDP are supported", p.Protocol)
		}
	}
	if err := r.addFinalizer(ctx, ownFinalizer(r.internal)); err != nil {
		return "", err
	}
	groups, err := r.ensureGroups(ctx)
	if err != nil {
		return "", err
	}
	grouped()
	if err := r.ensureProbe(ctx); err != nil {
		return "", err
	}
	have, err := r.rules(ctx)
	if err != nil {
		return "", err
	}
	template, err := r.place(ctx, have)
	if err != nil {
		return "", err
	}
	want := r.wantedRules(template)
	// Rules go first, because a backend service cannot change protocol behind one.
	for _, rule := range have {
		if i := slices.IndexFunc(want, func(w *compute.ForwardingRule) bool { return sameRegionalRule(rule, w) }); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else if err := r.Regional.ForwardingRules.Delete(ctx, rule.Name); err != nil {
			return "", err
		}
	}
	if err := r.ensureBackends(ctx, groups); err != nil {
		return "", err
	}
	for _, rule := range want {
		if err := r.Regional.ForwardingRules.Insert(ctx, rule); err != nil {
			return "", err
		}
	}
	return template.IPAddress, errors.Join(
		r.admitClients(ctx, r.name, template.IPAddress, r.portsByProtocol()),
		r.releaseProbe(ctx, r.probe().other),
		r.Regional.Addresses.Delete(ctx, r.name))
}

func (r regional) rules(ctx context.Context) (rules []*compute.ForwardingRule, err error) {
	for _, protocol := range []string{"TCP", "UDP", anyProtocol} {
		rule, err := r.Regional.ForwardingRules.Find(ctx, r.ruleName(protocol))
		if err != nil {
			return nil, err
		}
		if rule != nil {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// place holds the balancer's address, and returns what all its forwarding rules have in common.
func (r regional) place(ctx context.Context, have []*compute.ForwardingRule) (rule compute.ForwardingRule, err error) {
	// A name that is not there is passed over in silence (pkg/l4/annotations/l4_static_address.go).
	for _, name := range settings.L4Addresses(r.svc) {
		reserved, err := r.Regional.Addresses.Find(ctx, name)
		if err != nil {
			return rule, err
		}
		if reserved != nil {
			r.svc = r.svc.DeepCopy()
			r.svc.Spec.LoadBalancerIP = reserved.Address
			break
		}
	}
	var current *compute.ForwardingRule
	if len(have) > 0 {
		current = have[0]
	}
	rule = compute.ForwardingRule{
		Description: r.description(), LoadBalancingScheme: r.scheme(),
		BackendService: r.Regional.BackendServices.Link(r.name), NetworkTier: "PREMIUM",
	}
	if r.internal {
		rule.Network, rule.Subnetwork = r.NetworkLink(), r.SubnetworkLink(cmp.Or(settings.L4Subnet(r.svc), r.Subnetwork))
		rule.AllowGlobalAccess = settings.GlobalAccess.On(r.svc) == "true"
		rule.IPAddress, err = r.holdInternalAddress(ctx, current, rule.Subnetwork)
		return rule, err
	}
	if rule.NetworkTier, err = r.tier(); err != nil {
		return rule, err
	}
	if current != nil && current.NetworkTier != rule.NetworkTier {
		current = nil
	}
	rule.IPAddress, err = r.holdExternalAddress(ctx, current, rule.NetworkTier)
	return rule, err
}

// wantedRules follows pkg/l4/resources/forwarding_rules.go: TCP beside UDP takes one rule inside, and two outside.
func (r regional) wantedRules(rule compute.ForwardingRule) (rules []*compute.ForwardingRule) {
	byProtocol := r.portsByProtocol()
	if r.internal && len(byProtocol) > 1 {
		rule.Name, rule.IPProtocol, rule.AllPorts = r.ruleName(anyProtocol), anyProtocol, true
		return append(rules, &rule)
	}
	for _, protocol := range []string{"TCP", "UDP"} {
		one, ports := rule, byProtocol[protocol]
		one.Name, one.IPProtocol = r.ruleName(protocol), protocol
		switch {
		case len(ports) == 0:
			continue
		case len(ports) <= maxListedPorts:
			one.Ports = api.Map(ports, strconv.Itoa)
		case r.internal:
			one.AllPorts = true
		default:
			one.PortRange = fmt.Sprintf("%d-%d", ports[0], ports[len(ports)-1])
		}
		rules = append(rules, &one)
	}
	return rules
}

func sameRegionalRule(a, b *compute.ForwardingRule) bool {
	return sameInternalRule(a, b) && a.PortRange == b.PortRange && a.NetworkTier == b.NetworkTier
}

func (r regional) ensureBackends(ctx context.Context, groups []string) error {
	want := &compute.BackendService{
		Name: r.name, Description: r.description(), LoadBalancingScheme: r.scheme(), Protocol: string(r.protocol()),
		SessionAffinity: r.affinity(), HealthChecks: []string{r.probes(r.internal).Link(r.probe().name)}, Backends: backendsOf(groups),
	}
	if len(r.portsByProtocol()) > 1 {
		want.Protocol = "UNSPECIFIED"
	}
	if want.Protocol == "TCP" {
		want.ConnectionDraining = &compute.ConnectionDraining{DrainingTimeoutSec: drainSeconds}
	}
	return r.ensureService(ctx, want)
}

// probes are global for an internal balancer, and regional for an external one.
func (r regional) probes(internal bool) api.Collection[compute.HealthCheck] {
	if internal {
		return r.Global.HealthChecks
	}
	return r.Regional.HealthChecks
}

func (r regional) probe() check { return r.checkBeside("k8s2-" + r.ClusterID[:8] + "-l4-shared-hc") }

func probeRuleName(check string) string { return fmt.Sprintf("%.60s-fw", check) }

func (r regional) ensureProbe(ctx context.Context) error {
	c := r.probe()
	want := c.resource()
	if c.name == r.name {
		want.CheckIntervalSec, want.UnhealthyThreshold = localProbeInterval, localUnhealthyAfter
	}
	if err := ensureCheck(ctx, r.probes(r.internal), want); err != nil {
		return err
	}
	return r.ensureProbeRule(ctx, probeRuleName(c.name), c)
}

// releaseProbe keeps the firewall rule while either kind of balancer has a health check of the name.
func (r regional) releaseProbe(ctx context.Context, name string) error {
	if err := r.probes(r.internal).Delete(ctx, name); err != nil {
		return api.IgnoreInUse(err)
	}
	if twin, err := r.probes(!r.internal).Find(ctx, name); twin != nil || err != nil {
		return err
	}
	return r.DeleteRule(ctx, probeRuleName(name), r.askAdmin(ctx))
}

func (r regional) remove(ctx context.Context) error {
	for _, protocol := range []string{"TCP", "UDP", anyProtocol} {
		if err := r.Regional.ForwardingRules.Delete(ctx, r.ruleName(protocol)); err != nil {
			return err
		}
	}
	if err := r.Regional.BackendServices.Delete(ctx, r.name); err != nil {
		return err
	}
	err := errors.Join(
		r.Regional.Addresses.Delete(ctx, r.name), r.DeleteRule(ctx, r.name, r.askAdmin(ctx)),
		r.releaseProbe(ctx, r.probe().name), r.releaseProbe(ctx, r.probe().other), r.deleteGroups(ctx))
	if err != nil {
		return err
	}
	return control.RemoveFinalizer(ctx, r.kube.CoreV1().Services(r.svc.Namespace), r.svc, ownFinalizer(r.internal))
}
