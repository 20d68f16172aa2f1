package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

// subnetSecurityGroup is the name of the group that GuardSubnet makes.
const subnetSecurityGroup = "subnet-nsg"

// GuardSubnet attaches a second security group, with only the default rules, to the node subnet.
func (c *Cloud) GuardSubnet() error {
	_, err := c.GuardSubnetWith(subnetSecurityGroup)
	return err
}

// GuardSubnetWith is GuardSubnet for a group of the given name. It returns the name that the group got,
// which is another if [SecurityGroup] was asked for.
func (c *Cloud) GuardSubnetWith(name string) (string, error) {
	if strings.EqualFold(name, SecurityGroup) {
		name = subnetSecurityGroup
	}
	return name, c.edit(func() error {
		g := &resource[securityGroup]{}
		if err := c.firewalls.byHand(ResourceGroup, name, g); err != nil {
			return err
		}
		c.subnetGroup = name
		return c.editNetwork(func(n *network) {
			if i := indexNamed(n.Subnets, c.site.NodeSubnet); i >= 0 {
				n.Subnets[i].Properties.Firewall = &reference{g.ID}
			}
		})
	})
}

// A SecurityRule is an operator's inbound rule.
type SecurityRule struct {
	// Group is a security group in the cluster's resource group. Empty means
	// both SecurityGroup and, if it exists, the one that GuardSubnet makes.
	Group string
	Deny  bool
	// Source and Destination are each an address, a range, a service tag or "*".
	Source, Destination string
	// Protocol is TCP or UDP. Empty means any.
	Protocol string
	// LastPort, if above Port, ends a range.
	Port, LastPort uint16
	// Priority zero puts it ahead of all other rules, and below 500, where controllers start.
	Priority int
}

// AddSecurityRule writes a rule into security groups.
func (c *Cloud) AddSecurityRule(r SecurityRule) error {
	return c.edit(func() error {
		if r.Group != "" {
			return c.addSecurityRule(r.Group, r)
		}
		if c.firewalls.named(ResourceGroup, c.subnetGroup) != nil {
			if err := c.addSecurityRule(c.subnetGroup, r); err != nil {
				return err
			}
		}
		return c.addSecurityRule(SecurityGroup, r)
	})
}

func (c *Cloud) addSecurityRule(group string, r SecurityRule) error {
	g := c.firewalls.named(ResourceGroup, group)
	if g == nil {
		return fmt.Errorf("there is no network security group %q", group)
	}
	p := securityRule{
		Priority: r.Priority, Direction: inbound, Access: allow, Protocol: cmp.Or(r.Protocol, "*"),
		Source: r.Source, SourcePort: "*", Destination: r.Destination, DestinationPort: strconv.Itoa(int(r.Port)),
	}
	if r.LastPort > r.Port {
		p.DestinationPort = fmt.Sprintf("%d-%d", r.Port, r.LastPort)
	}
	if r.Deny {
		p.Access = deny
	}
	if p.Priority == 0 {
		p.Priority = 499
		for _, other := range g.Properties.Rules {
			p.Priority = min(p.Priority, other.Properties.Priority-1)
		}
	}
	draft := g.draft()
	draft.Properties.Rules = append(draft.Properties.Rules,
		child[securityRule]{Name: fmt.Sprintf("operator-%s-%d", p.Access, p.Priority), Properties: p})
	if err := c.firewalls.byHand(ResourceGroup, group, draft); err != nil {
		return err
	}
	c.handRules[keyOf(draft.Properties.Rules[len(g.Properties.Rules)].ID)] = true
	return nil
}

// LoseSecurityRules undoes what the API has allowed for some ports of a frontend,
// as a careless edit would. A rule that other frontends share stays for them.
func (c *Cloud) LoseSecurityRules(address string, ports []uint16) error {
	return c.edit(func() error {
		s, found := c.siteAt(address)
		if !found {
			return fmt.Errorf("there is no load balancer at %s", address)
		}
		lost := false
		for _, g := range c.firewalls.sorted() {
			draft := g.draft()
			draft.Properties.Rules = nil
			for _, r := range g.Properties.Rules {
				p := &r.Properties
				if p.Access == allow && !c.handRules[keyOf(r.ID)] {
					if kept := c.otherDestinations(p.to, s, ports); len(kept) < len(p.to.ranges) {
						lost, p.Destination, p.Destinations = true, "", kept
						if len(kept) == 0 {
							continue
						}
					}
				}
				draft.Properties.Rules = append(draft.Properties.Rules, r)
			}
			if err := c.firewalls.byHand(g.group, g.Name, draft); err != nil {
				return err
			}
		}
		if !lost {
			return errors.New("no security rule was made for it")
		}
		return nil
	})
}

// otherDestinations returns the destinations of a security rule that traffic for the given ports of s does not carry.
func (c *Cloud) otherDestinations(to end, s site, ports []uint16) []string {
	used := map[netip.Addr]bool{}
	for _, r := range s.rules {
		p := r.Properties
		opened := slices.ContainsFunc(to.ports, func(open sim.PortRange) bool { return open.Contains(uint16(p.BackendPort)) })
		switch {
		case !p.allPorts() && (!opened || !slices.Contains(ports, uint16(p.FrontendPort))):
		case p.FloatingIP:
			used[s.address] = true
		default:
			all, _ := c.backends(s, p)
			for _, a := range all {
				used[a] = true
			}
		}
	}
	var kept []string
	for _, r := range to.ranges {
		if !r.IsSingleIP() {
			kept = append(kept, r.String())
		} else if !used[r.Addr()] {
			kept = append(kept, r.Addr().String())
		}
	}
	return kept
}
