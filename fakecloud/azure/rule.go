package azure

import (
	"cmp"
	"slices"
	"strings"
)

const defaultIdleMinutes = 4

// A rule is a load-balancing rule.
type rule struct {
	provisioning
	Frontend     *reference  `json:"frontendIPConfiguration"`
	Pool         *reference  `json:"backendAddressPool,omitempty"`
	Pools        []reference `json:"backendAddressPools,omitempty"`
	Probe        *reference  `json:"probe,omitempty"`
	Protocol     string      `json:"protocol"`
	FrontendPort int         `json:"frontendPort"`
	BackendPort  int         `json:"backendPort"`
	FloatingIP   bool        `json:"enableFloatingIP"`
	IdleMinutes  int         `json:"idleTimeoutInMinutes"`
	TCPReset     bool        `json:"enableTcpReset"`
	Distribution string      `json:"loadDistribution"`
	DisableSNAT  bool        `json:"disableOutboundSnat"`
}

// allPorts reports whether it is a high-availability-ports rule.
func (r rule) allPorts() bool { return r.Protocol == "All" }

type probe struct {
	provisioning
	Protocol  string      `json:"protocol"`
	Port      int         `json:"port"`
	Path      string      `json:"requestPath,omitempty"`
	Interval  int         `json:"intervalInSeconds"`
	Count     int         `json:"numberOfProbes"`
	Threshold int         `json:"probeThreshold"`
	AllDown   string      `json:"noHealthyBackendsBehavior,omitempty"`
	Rules     []reference `json:"loadBalancingRules,omitempty"`
}

// admitProbes applies the limits in "Azure Load Balancer health probes".
func admitProbes(probes []child[probe]) *refusal {
	for i := range probes {
		id, p := probes[i].ID, &probes[i].Properties
		p.Interval, p.Count, p.Threshold, p.Rules = cmp.Or(p.Interval, 15), cmp.Or(p.Count, 2), cmp.Or(p.Threshold, 1), nil
		if err := first(
			need("protocol", &p.Protocol, "Tcp", "Http", "Https"),
			choose("noHealthyBackendsBehavior", &p.AllDown, "AllProbedDown", "AllProbedUp"),
			portInRange(id, "Port", p.Port, 1, 65535),
		); err != nil {
			return err
		}
		http := p.Protocol != "Tcp"
		switch {
		case p.Interval < 5 || p.Interval > 1<<31-2:
			return invalid("ProbeIntervalIsOutOfRange",
				"Probe %s has invalid interval %d. The interval must be at least 5 seconds.", id, p.Interval)
		case p.Threshold < 1 || p.Threshold > 100:
			return invalid("ProbeThresholdIsOutOfRange",
				"Probe %s has invalid threshold %d. The threshold must be between 1 and 100.", id, p.Threshold)
		case http && p.Path == "":
			return invalid("ProbeRequestPathIsRequired", "Probe %s uses %s and must have a request path.", id, p.Protocol)
		case !http && p.Path != "":
			return invalid("ProbeRequestPathMustBeNull", "Probe %s uses Tcp and must not have a request path.", id)
		case strings.ContainsFunc(p.Path, func(r rune) bool { return r <= ' ' || r == 0x7f }):
			return invalid("ProbeRequestPathIsInvalid", "Probe %s has invalid request path %q.", id, p.Path)
		case http && slices.Contains([]int{19, 21, 25, 70, 110, 119, 143, 220, 993}, p.Port):
			return invalid("ProbePortIsRestricted", "Probe %s uses port %d, which is not allowed for HTTP probes.", id, p.Port)
		}
	}
	return nil
}

// resolve returns the child that ref points at, from the resource from.
func resolve[C any](among map[string]*child[C], ref *reference, from string) (*child[C], *refusal) {
	if ref == nil {
		return nil, invalid("InvalidRequestFormat", "Cannot parse the request. Resource %s lacks a required reference.", from)
	}
	found := among[ref.key()]
	if found == nil {
		return nil, badReference(ref.ID, from)
	}
	ref.ID = found.ID
	return found, nil
}

func admitRules(b *balancer, of parts) *refusal {
	ports := portClaims{}
	for i := range b.Rules {
		r := &b.Rules[i]
		if err := first(admitRuleSettings(r, b.internal()), linkRule(r, of)); err != nil {
			return err
		}
		if err := ports.claim(r); err != nil {
			return err
		}
	}
	for _, r := range slices.Concat(b.NATRules, b.NATPools) {
		if _, err := resolve(of.frontends, r.Properties.Frontend, r.ID); err != nil {
			return err
		}
	}
	for _, r := range b.OutboundRules {
		for i := range r.Properties.Frontends {
			if _, err := resolve(of.frontends, &r.Properties.Frontends[i], r.ID); err != nil {
				return err
			}
		}
		p, err := resolve(of.pools, r.Properties.Pool, r.ID)
		if err != nil {
			return err
		}
		p.Properties.OutboundRules = append(p.Properties.OutboundRules, reference{r.ID})
	}
	return nil
}

func admitRuleSettings(r *child[rule], internal bool) *refusal {
	p := &r.Properties
	p.IdleMinutes = cmp.Or(p.IdleMinutes, defaultIdleMinutes)
	if err := first(
		need("protocol", &p.Protocol, "Tcp", "Udp", "All"),
		choose("loadDistribution", &p.Distribution, "Default", "SourceIP", "SourceIPProtocol"),
	); err != nil {
		return err
	}
	switch {
	case p.IdleMinutes < 4 || p.IdleMinutes > 100:
		return invalid("LoadBalancerRuleIdleTimeoutIsOutOfRange", "Rule %s has invalid Idle Timeout. The value must be between 4 and 100.", r.ID)
	case !p.allPorts():
		return first(portInRange(r.ID, "FrontendPort", p.FrontendPort, 1, 65534), portInRange(r.ID, "BackendPort", p.BackendPort, 1, 65535))
	case !internal || p.FrontendPort != 0 || p.BackendPort != 0:
		return invalid("InvalidProtocolForLoadBalancingRule",
			"Rule %s uses protocol All, which needs an internal load balancer and frontend and backend port 0.", r.ID)
	}
	return nil
}

// linkRule checks what a rule refers to, and enters the rule there.
func linkRule(r *child[rule], of parts) *refusal {
	p, back := &r.Properties, reference{r.ID}
	f, err := resolve(of.frontends, p.Frontend, r.ID)
	if err != nil {
		return err
	}
	f.Properties.Rules = append(f.Properties.Rules, back)
	if p.Pool == nil && len(p.Pools) > 0 {
		p.Pool = &p.Pools[0]
	}
	if p.Pool != nil {
		backends, err := resolve(of.pools, p.Pool, r.ID)
		if err != nil {
			return err
		}
		p.Pools, backends.Properties.Rules = []reference{*p.Pool}, append(backends.Properties.Rules, back)
	}
	if p.Probe != nil {
		check, err := resolve(of.probes, p.Probe, r.ID)
		if err != nil {
			return err
		}
		check.Properties.Rules = append(check.Properties.Rules, back)
	}
	return nil
}

// portClaims holds the rule that uses each port ("Multiple frontends for Azure Load Balancer").
type portClaims map[portClaim]string

// A portClaim has a frontend, a pool, or with floating IP both.
type portClaim struct {
	frontend, pool, protocol string
	port                     int
}

func (claims portClaims) claim(r *child[rule]) *refusal {
	p := r.Properties
	take := func(c portClaim) (earlier string) {
		earlier, claims[c] = claims[c], r.ID
		return earlier
	}
	if p.Pool != nil && p.FloatingIP {
		if other := take(portClaim{p.Frontend.ID, p.Pool.ID, p.Protocol, p.BackendPort}); other != "" {
			return invalid("RulesUseSameBackendPortProtocolAndPoolAndFrontendIPWithFloatingIPEnabled",
				"Load balancing rules %s and %s with floating IP enabled use the same protocol %s and backend port %d, "+
					"and must not be used with the same frontend IP and backend address pool.", other, r.ID, p.Protocol, p.BackendPort)
		}
	}
	if p.Pool != nil && !p.FloatingIP {
		if other := take(portClaim{"", p.Pool.ID, p.Protocol, p.BackendPort}); other != "" {
			return invalid("RulesUseSameBackendPortProtocolAndPool",
				"Load balancing rules %s and %s with floating IP disabled use the same protocol %s and backend port %d, "+
					"and must not be used with the same backend address pool %s.", other, r.ID, p.Protocol, p.BackendPort, p.Pool.ID)
		}
	}
	// A rule for all ports leaves none for another rule on its frontend.
	other, neighbour := take(portClaim{p.Frontend.ID, "", p.Protocol, p.FrontendPort}), take(portClaim{frontend: p.Frontend.ID})
	if p.allPorts() {
		other = neighbour
	} else if other == "" {
		other = claims[portClaim{p.Frontend.ID, "", "All", 0}]
	}
	if other != "" {
		return invalid("RulesOfSameLoadBalancerTypeUseSameFrontendPortProtocolAndIPConfig",
			"Load balancing rules %s and %s use the same frontend IP configuration, protocol %s and frontend port %d.",
			other, r.ID, p.Protocol, p.FrontendPort)
	}
	return nil
}
