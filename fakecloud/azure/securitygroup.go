package azure

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

type securityGroup struct {
	provisioning
	Rules    []child[securityRule] `json:"securityRules"`
	Defaults []child[securityRule] `json:"defaultSecurityRules"`
}

type securityRule struct {
	provisioning
	Description      string   `json:"description,omitempty"`
	Priority         int      `json:"priority"`
	Direction        string   `json:"direction"`
	Access           string   `json:"access"`
	Protocol         string   `json:"protocol"`
	Source           string   `json:"sourceAddressPrefix,omitempty"`
	Sources          []string `json:"sourceAddressPrefixes,omitempty"`
	SourcePort       string   `json:"sourcePortRange,omitempty"`
	SourcePorts      []string `json:"sourcePortRanges,omitempty"`
	Destination      string   `json:"destinationAddressPrefix,omitempty"`
	Destinations     []string `json:"destinationAddressPrefixes,omitempty"`
	DestinationPort  string   `json:"destinationPortRange,omitempty"`
	DestinationPorts []string `json:"destinationPortRanges,omitempty"`

	from, to end
}

// An end is one side of a security rule, parsed. Its zero value matches everything.
type end struct {
	tag    string
	ranges []netip.Prefix
	ports  []sim.PortRange
}

const (
	inbound  = "Inbound"
	outbound = "Outbound"
	allow    = "Allow"
	deny     = "Deny"
)

// lastPriority is the last that is not a default rule's.
const lastPriority = 4096

// defaultRules are in every group ("Network security groups", default security rules).
func defaultRules() []child[securityRule] {
	rule := func(name string, priority int, direction, access, source, destination string) child[securityRule] {
		return child[securityRule]{Name: name, Properties: securityRule{
			Priority: priority, Direction: direction, Access: access, Protocol: "*",
			Source: source, SourcePort: "*", Destination: destination, DestinationPort: "*",
		}}
	}
	return []child[securityRule]{
		rule("AllowVnetInBound", 65000, inbound, allow, tagNetwork, tagNetwork),
		rule("AllowAzureLoadBalancerInBound", 65001, inbound, allow, TagProbes, "*"),
		rule("DenyAllInBound", 65500, inbound, deny, "*", "*"),
		rule("AllowVnetOutBound", 65000, outbound, allow, tagNetwork, tagNetwork),
		rule("AllowInternetOutBound", 65001, outbound, allow, "*", tagInternet),
		rule("DenyAllOutBound", 65500, outbound, deny, "*", "*"),
	}
}

func (c *Cloud) admitFirewall(r, _ *resource[securityGroup]) *refusal {
	g := &r.Properties
	g.Defaults = defaultRules()
	_, badDefault := adopt(r, "defaultSecurityRules", g.Defaults)
	_, badRule := adopt(r, "securityRules", g.Rules)
	if err := first(badDefault, badRule, c.within(quotaSecurityRules, len(g.Rules), "SecurityRuleCountLimitReached",
		"security rules in network security group "+r.Name)); err != nil {
		return err
	}
	for i := range g.Defaults {
		if err := c.parseRule(&g.Defaults[i]); err != nil {
			return err
		}
	}
	type slot struct {
		direction string
		priority  int
	}
	taken, sources, destinations := map[slot]string{}, 0, 0
	for i := range g.Rules {
		rule := &g.Rules[i]
		if err := c.parseRule(rule); err != nil {
			return err
		}
		p := rule.Properties
		if p.Priority < 100 || p.Priority > lastPriority {
			return invalid("SecurityRuleInvalidPriority",
				"Security rule has invalid Priority. Value provided: %d Allowed range 100-4096.", p.Priority)
		}
		at := slot{p.Direction, p.Priority}
		if taken[at] != "" {
			return invalid("SecurityRuleConflict", "Security rule %s conflicts with rule %s. Rules cannot have the same Priority and Direction. "+
				"To learn more, see aka.ms/nsgrules.", taken[at], rule.Name)
		}
		taken[at] = rule.Name
		sources, destinations = sources+len(p.from.ranges), destinations+len(p.to.ranges)
	}
	return c.within(quotaSecurityRanges, max(sources, destinations), "SecurityRuleAddressesOrPortsPerSecurityGroupLimitReached",
		"source or destination addresses in network security group "+r.Name)
}

func (c *Cloud) parseRule(r *child[securityRule]) *refusal {
	p := &r.Properties
	p.from, p.to = end{}, end{}
	return first(
		need("direction", &p.Direction, inbound, outbound),
		need("access", &p.Access, allow, deny),
		need("protocol", &p.Protocol, "*", "Tcp", "Udp", "Icmp", "Esp", "Ah"),
		c.parseAddresses(&p.from, r.ID, "SourceAddressPrefix", p.Source, p.Sources),
		c.parseAddresses(&p.to, r.ID, "DestinationAddressPrefix", p.Destination, p.Destinations),
		p.from.parsePorts(r.ID, "SourcePortRange", p.SourcePort, p.SourcePorts),
		p.to.parsePorts(r.ID, "DestinationPortRange", p.DestinationPort, p.DestinationPorts),
	)
}

func exactlyOne(id, field, one string, many []string) *refusal {
	switch {
	case one == "" && len(many) == 0:
		return invalid("SecurityRuleParametersMissing", "Required security rule parameters are missing for security rule with Id: "+
			"%s. Security rule must specify %s or its plural form.", id, field)
	case one != "" && len(many) > 0:
		return invalid("SecurityRuleParametersConflict", "Security rule %s cannot specify both %s and its plural form.", id, field)
	}
	return nil
}

func (c *Cloud) parseAddresses(e *end, id, field, one string, many []string) *refusal {
	if err := exactlyOne(id, field, one, many); err != nil || one == "*" {
		return err
	}
	for _, text := range oneOrMany(one, many) {
		if r, ok := parseRange(text); ok {
			e.ranges = append(e.ranges, r)
			continue
		}
		switch {
		case text != "*" && !c.knowsTag(text):
			return invalid("SecurityRuleInvalidAddressPrefix", "Security rule %s has invalid Address prefix. Value provided: %s.", id, text)
		case one == "":
			return invalid("SecurityRuleParameterContainsUnsupportedValue", "Security rule parameter %s for rule with Id %s cannot specify "+
				"existing VIRTUALNETWORK, INTERNET, AZURELOADBALANCER, '*' or system tags. Unsupported value used: %s.", field, id, text)
		}
		e.tag = text
	}
	return nil
}

// parseRange reads an address, or a range that has no host bits set.
func parseRange(text string) (netip.Prefix, bool) {
	if a, err := netip.ParseAddr(text); err == nil {
		return host(a), true
	}
	r, err := netip.ParsePrefix(text)
	return r, err == nil && r == r.Masked()
}

func host(a netip.Addr) netip.Prefix { return netip.PrefixFrom(a, a.BitLen()) }

func (e *end) parsePorts(id, field, one string, many []string) *refusal {
	if err := exactlyOne(id, field, one, many); err != nil || one == "*" {
		return err
	}
	for _, text := range oneOrMany(one, many) {
		low, high, isRange := strings.Cut(text, "-")
		if !isRange {
			high = low
		}
		from, badFrom := strconv.ParseUint(low, 10, 16)
		to, badTo := strconv.ParseUint(high, 10, 16)
		if badFrom != nil || badTo != nil || from > to {
			return invalid("SecurityRuleInvalidPortRange", "Security rule has invalid Port range. Value provided: %s. "+
				"Value should be an integer OR integer range with '-' delimiter. Valid range 0-65535.", text)
		}
		e.ports = append(e.ports, sim.PortRange{From: uint16(from), To: uint16(to)})
	}
	return nil
}

// checkFirewall checks a reference to a security group, which may be nil.
func (c *Cloud) checkFirewall(ref *reference, from string) *refusal {
	if ref == nil {
		return nil
	}
	if g := c.firewalls.find(ref.ID); g == nil || g.state() == deleting {
		return badReference(ref.ID, from)
	}
	return nil
}

func (c *Cloud) firewallInUse(r *resource[securityGroup]) *refusal {
	var users []string
	for _, n := range c.interfaces.items {
		if n.Properties.Firewall.key() == keyOf(r.ID) {
			users = append(users, n.ID)
		}
	}
	for _, n := range c.networks.items {
		for _, s := range n.Properties.Subnets {
			if s.Properties.Firewall.key() == keyOf(r.ID) {
				users = append(users, s.ID)
			}
		}
	}
	if len(users) == 0 {
		return nil
	}
	return invalid("InUseNetworkSecurityGroupCannotBeDeleted",
		"Network security group %s cannot be deleted because it is in use by the following resources: %s.", r.ID, slices.Min(users))
}

func renderFirewall(r *resource[securityGroup]) {
	g := &r.Properties
	g.Rules, g.Defaults = stamped(r, g.Rules), stamped(r, g.Defaults)
}
