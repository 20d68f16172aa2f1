package azure

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

// setListeners makes the Service's rules and probes on the balancer those given, on frontend f.
func (b *balancer) setListeners(s settings.Service, f *frontend, listeners []settings.Listener) {
	rules, probes := map[string]settings.Listener{}, map[string]settings.Probe{}
	for _, l := range listeners {
		rules[l.Name] = l
		if l.Probe.Name != "" {
			probes[l.Probe.Name] = l.Probe
		}
	}
	p := b.Properties
	// What is right stays, and leaves the two maps; the rest of them is then added.
	before := len(p.LoadBalancingRules) + len(p.Probes)
	p.LoadBalancingRules = slices.DeleteFunc(p.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool {
		if l, wanted := rules[value(rule.Name)]; wanted && sameRule(rule.Properties, b.rule(f, l).Properties) {
			delete(rules, l.Name)
			return false
		}
		return s.Owns(rule.Name)
	})
	p.Probes = slices.DeleteFunc(p.Probes, func(stored *armnetwork.Probe) bool {
		name := value(stored.Name)
		want, wanted := probes[name]
		switch {
		case wanted && want == probeOf(stored):
			delete(probes, name)
			return false
		case name == settings.SharedProbeName:
			return wanted || !slices.ContainsFunc(p.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool {
				return refersTo(rule.Properties.Probe, stored.ID)
			})
		}
		return s.Owns(stored.Name)
	})
	b.dirty = b.dirty || len(rules)+len(probes) > 0 || len(p.LoadBalancingRules)+len(p.Probes) < before
	for _, l := range listeners {
		if _, missing := rules[l.Name]; missing {
			p.LoadBalancingRules = append(p.LoadBalancingRules, b.rule(f, l))
		}
		if want, missing := probes[l.Probe.Name]; missing {
			p.Probes = append(p.Probes, modelOf(want))
			delete(probes, want.Name)
		}
	}
}

func (b *balancer) rule(f *frontend, l settings.Listener) *armnetwork.LoadBalancingRule {
	p := &armnetwork.LoadBalancingRulePropertiesFormat{
		FrontendIPConfiguration: &armnetwork.SubResource{ID: f.ID},
		BackendAddressPool:      b.ref("backendAddressPools", b.pool),
		Protocol:                &l.Protocol, FrontendPort: &l.FrontendPort, BackendPort: &l.BackendPort,
		EnableFloatingIP: &l.FloatingIP, EnableTCPReset: &l.Reset, IdleTimeoutInMinutes: &l.IdleMinutes,
		LoadDistribution: &l.Distribution, DisableOutboundSnat: new(false),
	}
	if l.Probe.Name != "" {
		p.Probe = b.ref("probes", l.Probe.Name)
	}
	return &armnetwork.LoadBalancingRule{Name: &l.Name, Properties: p}
}

func sameRule(a, b *armnetwork.LoadBalancingRulePropertiesFormat) bool {
	type compared struct {
		settings.Listener
		frontend, pool, probe string
	}
	of := func(p *armnetwork.LoadBalancingRulePropertiesFormat) compared {
		id := func(ref *armnetwork.SubResource) string { return strings.ToLower(value(value(ref).ID)) }
		return compared{settings.Listener{
			Protocol: value(p.Protocol), FrontendPort: value(p.FrontendPort), BackendPort: value(p.BackendPort),
			FloatingIP: value(p.EnableFloatingIP), Reset: value(p.EnableTCPReset),
			IdleMinutes: value(p.IdleTimeoutInMinutes), Distribution: value(p.LoadDistribution),
		}, id(p.FrontendIPConfiguration), id(p.BackendAddressPool), id(p.Probe)}
	}
	return of(a) == of(b)
}

func probeOf(stored *armnetwork.Probe) settings.Probe {
	p := value(stored.Properties)
	return settings.Probe{
		Name: value(stored.Name), Protocol: value(p.Protocol), Port: value(p.Port), Path: value(p.RequestPath),
		Interval: value(p.IntervalInSeconds), Count: value(p.ProbeThreshold),
	}
}

func modelOf(p settings.Probe) *armnetwork.Probe {
	m := &armnetwork.ProbePropertiesFormat{Protocol: &p.Protocol, Port: &p.Port, IntervalInSeconds: &p.Interval, ProbeThreshold: &p.Count}
	if p.Path != "" {
		m.RequestPath = &p.Path
	}
	return &armnetwork.Probe{Name: &p.Name, Properties: m}
}
