package gce

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
)

func (a *account) ReserveAddress(r cloud.Reservation) error {
	if r.ResourceGroup != "" {
		return cloud.Unsupported("GCE has no resource groups")
	}
	return a.reserve(fake.Address{
		Name: r.Name, Global: r.Global, Internal: r.Internal, IP: r.Address, Shared: r.Shared, StandardTier: r.StandardTier,
	})
}

// reserve replaces an earlier address of the same name and scope.
func (a *account) reserve(address fake.Address) error {
	if scope := scopeOf(address.Global); a.Has(scope, "addresses", address.Name) {
		if err := a.Delete(scope, "addresses", address.Name); err != nil {
			return err
		}
	}
	return a.Reserve(address)
}

func scopeOf(global bool) fake.Scope {
	if global {
		return fake.Global
	}
	return fake.Regional
}

func (a *account) ReservedAddress(name string) (netip.Addr, bool) {
	address, ok := a.AddressNamed(name)
	return address.IP, ok
}

// operatorPriority is just ahead of the controllers' rules, which have 999 or 1000.
const operatorPriority = 999

// nextPriority is ahead of every rule so far.
func (a *account) nextPriority() (int64, error) {
	n := a.operatorRules.Add(1)
	if n > operatorPriority {
		return 0, fmt.Errorf("there are only %d priorities ahead of the controller's rules", operatorPriority)
	}
	return operatorPriority - n, nil
}

func (a *account) AddFirewallRule(r cloud.FirewallRule) error {
	priority, err := a.nextPriority()
	if err != nil {
		return err
	}
	sources := []string{r.Source.String()}
	if r.HealthChecks {
		sources = fake.ProbeRanges()
	}
	name := fmt.Sprintf("operator-%d-port-%d", operatorPriority-priority, r.Port)
	return a.SetFirewall(firewall(name, r.Deny, sources, strconv.Itoa(int(r.Port)), priority, fake.NodeTag))
}

// firewall returns a rule about TCP and UDP to one port.
func firewall(name string, deny bool, sources []string, port string, priority int64, tag string) *compute.Firewall {
	rule := &compute.Firewall{Name: name, Priority: priority, SourceRanges: sources, TargetTags: []string{tag}}
	return about(rule, deny, []string{"tcp", "udp"}, []string{port})
}

// LoseRules tells rules apart by what they admit, so it works whichever controller named them.
func (a *account) LoseRules(svc *corev1.Service, which cloud.Rules) error {
	var addresses, probed []string
	for _, ingress := range svc.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP, ingress.IP+"/32")
		balancer, _ := a.Balancer(ingress.IP)
		for _, listener := range balancer.Listeners {
			if listener.Check != nil {
				probed = append(probed, strconv.Itoa(int(listener.Check.Port)))
			}
		}
	}
	lost := a.DeleteFirewalls(func(rule *compute.Firewall) bool {
		admitsProbes := len(rule.SourceRanges) > 0 && subset(rule.SourceRanges, fake.ProbeRanges()) &&
			slices.ContainsFunc(rule.Allowed, func(allowed *compute.FirewallAllowed) bool { return overlap(allowed.Ports, probed) })
		ours := overlap(rule.DestinationRanges, addresses) || strings.Contains(rule.Description, `"`+svc.Namespace+"/"+svc.Name+`"`)
		if admitsProbes {
			return which&cloud.HealthCheckRules != 0 && (ours || len(rule.DestinationRanges) == 0)
		}
		return which&cloud.ClientRules != 0 && ours
	})
	if lost == 0 {
		return errors.New("the controller has made no such firewall rule for this Service")
	}
	return nil
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}

func (a *account) CheckRefusal(action, code string) error {
	among := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	if name := strings.TrimPrefix(action, "compute."); name != "*" && !among(fake.Actions(), name) {
		return fmt.Errorf("GCE has no action %q; %s", action, nearestActions(name))
	}
	if !among(fake.ErrorCodes(), code) {
		return fmt.Errorf("GCE cannot refuse with %q; its codes are %s", code, strings.Join(fake.ErrorCodes(), ", "))
	}
	return nil
}

// nearestActions names the actions that begin most like name.
func nearestActions(name string) string {
	service, _, _ := strings.Cut(strings.ToLower(name), ".")
	for n := len(service); n >= 3; n-- {
		near := slices.DeleteFunc(fake.Actions(), func(action string) bool { return !strings.HasPrefix(strings.ToLower(action), service[:n]) })
		if len(near) > 0 {
			return "the nearest are " + strings.Join(near, ", ")
		}
	}
	return `an action is a collection and a method, such as "forwardingRules.insert"`
}
