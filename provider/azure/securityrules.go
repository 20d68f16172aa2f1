package azure

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The controller's rules are those with this prefix and a priority in this range.
const (
	rulePrefix                  = "k8s-azure-lb"
	firstPriority, lastPriority = 500, 4095
)

// A ruleSet is a security group's rules while they are edited. It follows upstream's securitygroup package.
type ruleSet struct {
	foreign []*armnetwork.SecurityRule
	own     map[string]*securityRule
	// stored holds the controller's rules as they were read.
	stored map[string]securityRule
	taken  sets.Set[int32]
	// exhausted is set when a rule found no free priority.
	exhausted bool
}

type securityRule struct {
	priority       int32
	deny           bool
	protocol       armnetwork.SecurityRuleProtocol
	sources, ports []string
	destinations   sets.Set[string]
}

// oneOrMany joins the singular and plural forms of a property, sorted.
func oneOrMany(one *string, many []*string) []string {
	var all []string
	for _, p := range append([]*string{one}, many...) {
		if value(p) != "" {
			all = append(all, *p)
		}
	}
	slices.Sort(all)
	return all
}

func readRules(rules []*armnetwork.SecurityRule) *ruleSet {
	s := &ruleSet{own: map[string]*securityRule{}, stored: map[string]securityRule{}, taken: sets.New[int32]()}
	for _, model := range rules {
		name, p := value(model.Name), value(model.Properties)
		priority := value(p.Priority)
		s.taken.Insert(priority)
		if !strings.HasPrefix(name, rulePrefix) || priority < firstPriority {
			s.foreign = append(s.foreign, model)
			continue
		}
		rule := securityRule{
			priority, value(p.Access) == armnetwork.SecurityRuleAccessDeny, value(p.Protocol),
			oneOrMany(p.SourceAddressPrefix, p.SourceAddressPrefixes), oneOrMany(p.DestinationPortRange, p.DestinationPortRanges),
			sets.New(oneOrMany(p.DestinationAddressPrefix, p.DestinationAddressPrefixes)...),
		}
		s.stored[name], s.own[name] = rule, &rule
	}
	return s
}

// add gives the named rule more destinations. A new allow takes the first free priority, and a new deny the last.
func (s *ruleSet) add(name string, rule securityRule) {
	if len(rule.destinations) == 0 {
		return
	}
	if existing := s.own[name]; existing != nil {
		rule.priority, rule.destinations = existing.priority, existing.destinations.Union(rule.destinations)
		*existing = rule
		return
	}
	step := int32(1)
	if rule.priority = firstPriority; rule.deny {
		rule.priority, step = lastPriority, -1
	}
	for s.taken.Has(rule.priority) {
		rule.priority += step
	}
	s.exhausted = s.exhausted || rule.priority < firstPriority || rule.priority > lastPriority
	s.taken.Insert(rule.priority)
	s.own[name] = &rule
}

// allow names a rule after all but its destinations, so Services that agree on the rest share it.
func (s *ruleSet) allow(protocol armnetwork.SecurityRuleProtocol, sources []string, destinations sets.Set[string], ports []string) {
	sources, ports = slices.Sorted(slices.Values(sources)), slices.Sorted(slices.Values(ports))
	digest := md5.Sum(fmt.Appendf(nil, "%s_%s_%s", protocol, strings.Join(sources, ","), strings.Join(ports, ",")))
	s.add(fmt.Sprintf("%s_allow_IPv4_%x", rulePrefix, digest),
		securityRule{protocol: protocol, sources: sources, ports: ports, destinations: destinations})
}

func (s *ruleSet) deny(destinations sets.Set[string]) {
	s.add(rulePrefix+"_deny-all_IPv4", securityRule{
		deny: true, protocol: armnetwork.SecurityRuleProtocolAsterisk, sources: []string{"*"}, ports: []string{"*"}, destinations: destinations,
	})
}

// close takes the destinations out of every rule, but leaves the spared ports open there.
func (s *ruleSet) close(destinations sets.Set[string], spared map[armnetwork.SecurityRuleProtocol][]string) {
	for _, name := range slices.Sorted(maps.Keys(s.own)) {
		rule := s.own[name]
		affected := rule.destinations.Intersection(destinations)
		kept := sets.List(sets.New(rule.ports...).Intersection(sets.New(spared[rule.protocol]...)))
		if len(affected) == 0 || len(kept) == len(rule.ports) {
			continue
		}
		rule.destinations = rule.destinations.Difference(destinations)
		if len(kept) > 0 {
			s.allow(rule.protocol, rule.sources, affected, kept)
		}
	}
}

// retain drops every destination that is not known.
func (s *ruleSet) retain(known sets.Set[string]) {
	for _, rule := range s.own {
		rule.destinations = rule.destinations.Intersection(known)
	}
}

// result returns all the group's rules by priority, and whether they differ from those read.
func (s *ruleSet) result() (rules []*armnetwork.SecurityRule, changed bool, err error) {
	if s.exhausted {
		return nil, false, errors.New("security rule priority exhausted")
	}
	rules = append([]*armnetwork.SecurityRule{}, s.foreign...)
	for name, rule := range s.own {
		changed = changed || !rule.equal(s.stored[name])
		if len(rule.destinations) > 0 {
			rules = append(rules, rule.model(name))
		}
	}
	slices.SortFunc(rules, func(a, b *armnetwork.SecurityRule) int {
		return cmp.Or(cmp.Compare(value(a.Properties.Priority), value(b.Properties.Priority)), cmp.Compare(value(a.Name), value(b.Name)))
	})
	return rules, changed, nil
}

func (r *securityRule) equal(other securityRule) bool {
	return r.destinations.Equal(other.destinations) && (len(r.destinations) == 0 ||
		r.deny == other.deny && r.protocol == other.protocol && slices.Equal(r.sources, other.sources) && slices.Equal(r.ports, other.ports))
}

func (r *securityRule) model(name string) *armnetwork.SecurityRule {
	// Azure takes a service tag or "*" only in the singular form.
	split := func(values []string) (*string, []*string) {
		if len(values) == 1 {
			return &values[0], nil
		}
		return nil, to.SliceOfPtrs(values...)
	}
	p := &armnetwork.SecurityRulePropertiesFormat{
		Priority: &r.priority, Protocol: &r.protocol, SourcePortRange: new("*"),
		Direction: new(armnetwork.SecurityRuleDirectionInbound), Access: new(armnetwork.SecurityRuleAccessAllow),
	}
	if r.deny {
		p.Access = new(armnetwork.SecurityRuleAccessDeny)
	}
	p.SourceAddressPrefix, p.SourceAddressPrefixes = split(r.sources)
	p.DestinationAddressPrefix, p.DestinationAddressPrefixes = split(sets.List(r.destinations))
	p.DestinationPortRange, p.DestinationPortRanges = split(r.ports)
	return &armnetwork.SecurityRule{Name: &name, Properties: p}
}
