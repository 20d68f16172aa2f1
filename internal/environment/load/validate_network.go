package load

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/environment"
)

// mostItems bounds each list, since every two ranges are compared.
const mostItems = 2000

// checkRange reports whether a range is stated and can be used.
func (v *validator) checkRange(field string, p netip.Prefix, shortest, longest int) bool {
	switch {
	case !p.IsValid():
	case !p.Addr().Is4():
		v.fault(field, "lbsim does not model IPv6", "give the IPv4 range")
	case p != p.Masked():
		v.fault(field, fmt.Sprintf("%s does not begin at the start of its range", p), "write "+p.Masked().String())
	case p.Bits() < shortest || p.Bits() > longest:
		v.fault(field, fmt.Sprintf("%s is a /%d", p, p.Bits()), fmt.Sprintf("give a range from a /%d to a /%d", shortest, longest))
	case !p.Addr().Next().IsGlobalUnicast() || p.Addr().As4()[0] == 0:
		v.fault(field, fmt.Sprintf("%s is reserved", p), "give a private range, such as 10.42.0.0/16")
	default:
		return true
	}
	return false
}

func (v *validator) checkNetwork() {
	n := &v.spec.Network
	if len(n.Subnets) > mostItems || len(n.SecondaryCIDRs) > mostItems {
		v.fault("network", fmt.Sprintf("it has over %d ranges", mostItems), "give only those of the cluster's own network")
		return
	}
	type claim struct {
		what string
		netip.Prefix
	}
	var ranges, subnets []claim
	// add reports an overlap with an earlier claim.
	add := func(claims *[]claim, field, what string, p netip.Prefix, fix string) {
		if i := slices.IndexFunc(*claims, func(c claim) bool { return c.Overlaps(p) }); i >= 0 {
			v.fault(field, fmt.Sprintf("%s overlaps %s, %s", p, (*claims)[i].what, (*claims)[i].Prefix), fix)
		}
		*claims = append(*claims, claim{what, p})
	}
	const apart = "give ranges that lie apart"
	stated := n.CIDR.IsValid()
	if v.checkRange("network.cidr", n.CIDR, 8, 24) {
		add(&ranges, "network.cidr", "the network", n.CIDR, apart)
	}
	for i, p := range n.SecondaryCIDRs {
		if at := fmt.Sprintf("network.secondaryCIDRs[%d]", i); v.cloud.Name != "" && !v.cloud.Environment.SecondaryCIDRs {
			v.fault(at, "lbsim gives a network on "+v.cloud.Title+" one range", "give a cidr that covers them all")
		} else if v.checkRange(at, p, 8, 28) {
			add(&ranges, at, "a range of the network", p, apart)
		}
	}
	v.checkUnique("network.subnets", namesOf(n.Subnets, func(s environment.Subnet) string { return s.Name }))
	var covered []netip.Prefix
	for i, s := range n.Subnets {
		at := fmt.Sprintf("network.subnets[%d].cidr", i)
		if !v.checkRange(at, s.CIDR, 8, 29) {
			continue
		}
		add(&subnets, at, "subnet "+s.Name, s.CIDR, apart)
		if slices.ContainsFunc(ranges, func(c claim) bool { return environment.Holds(c.Prefix, s.CIDR) }) {
			continue
		}
		if covered = append(covered, s.CIDR); stated && len(ranges) > 0 {
			v.fault(at, fmt.Sprintf("%s is outside the network, %s", s.CIDR, n.CIDR), "change it, or widen network.cidr")
		}
	}
	// The subnets imply the network's range.
	if !stated && len(covered) > 0 {
		if n.CIDR = environment.Covering(16, covered...); n.CIDR.Bits() < 8 {
			v.fault("network.subnets", "they are not in one network", "give network.cidr, and only the subnets inside it")
			return
		}
		ranges = append(ranges, claim{"the network", n.CIDR})
	} else if usual := v.cloud.Environment.Defaults.Network.CIDR; !stated && usual.IsValid() {
		ranges = append(ranges, claim{"the default network", usual})
	}
	if v.checkRange("network.pods", n.Pods, 8, 22) {
		add(&ranges, "network.pods", "the pods", n.Pods,
			"lbsim gives pods a range of their own: leave pods out if they take addresses from the subnets")
	}
	v.checkFirewalls()
	v.checkUnique("network.addresses", namesOf(n.Addresses, func(a environment.Address) string { return a.Name }))
}

func (v *validator) checkFirewalls() {
	names := namesOf(v.spec.Network.Firewalls, func(f environment.Firewall) string { return f.Name })
	v.checkUnique("network.firewalls", names)
	for i, f := range v.spec.Network.Firewalls {
		for j, r := range f.Rules {
			at := fmt.Sprintf("network.firewalls[%d].rules[%d].from", i, j)
			switch p, isRange := r.From.Range(); {
			case isRange && !p.Addr().Is4():
				v.fault(at, "lbsim does not model IPv6", "remove the rule")
			case isRange, r.From == "", r.From == environment.HealthChecks, slices.Contains(names, string(r.From)):
			case strings.ContainsAny(string(r.From)[:1], "0123456789"):
				v.fault(at, fmt.Sprintf("%q is not a range", r.From), "write one such as 203.0.113.0/24, or 203.0.113.7/32 for one address")
			default:
				v.fault(at, fmt.Sprintf("there is no firewall %q", r.From), choice(string(r.From), append(names, string(environment.HealthChecks))))
			}
		}
	}
}

func (v *validator) checkPools() {
	pools := v.spec.NodePools
	v.checkUnique("nodePools", namesOf(pools, func(p environment.NodePool) string { return p.Name }))
	nodes := 0
	for i, pool := range pools {
		at := fmt.Sprintf("nodePools[%d].", i)
		if pool.Size() < 0 || pool.Size() > environment.MaxNodes {
			v.fault(at+"count", fmt.Sprintf("a pool cannot have %d nodes", pool.Size()), fmt.Sprintf("give from 0 to %d", environment.MaxNodes))
			return
		}
		nodes += pool.Size()
		if faults := validation.IsValidLabelValue(pool.Name); len(faults) > 0 {
			v.fault(at+"name", fmt.Sprintf("%q cannot be a label's value", pool.Name),
				"use up to 63 letters, digits, hyphens, dots and underscores")
		}
		for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
			v.checkLabel(at+"labels["+key+"]", key, pool.Labels[key])
			if slices.Contains(environment.OwnLabels(), key) {
				v.fault(at+"labels["+key+"]", "each node gets this label by itself", "remove it; region and zones say where the nodes are")
			}
		}
		for j, taint := range pool.Taints {
			if taint.Key != "" {
				v.checkLabel(fmt.Sprintf("%staints[%d]", at, j), taint.Key, taint.Value)
			}
		}
	}
	if room := environment.RoomForNodes(v.spec.Network.Pods); len(pools) > 0 && (nodes < 1 || nodes > environment.MaxNodes) {
		v.fault("nodePools", fmt.Sprintf("the pools have %d nodes in all", nodes), fmt.Sprintf("give from 1 to %d", environment.MaxNodes))
	} else if v.spec.Network.Pods.IsValid() && room > 0 && nodes > room {
		v.fault("network.pods", fmt.Sprintf("it has a /24 for each of %d nodes, and the pools have %d", room, nodes),
			"give a larger range, or leave it out")
	}
}

func (v *validator) checkLabel(field, key, value string) {
	if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(faults) > 0 {
		v.fault(field, fmt.Sprintf("Kubernetes refuses %s=%s: %s", key, value, faults[0]), "")
	}
}

func (v *validator) checkZones() {
	own, s := v.cloud.Environment, &v.spec
	// Zones imply their region.
	if stated := s.StatedZones(); s.Region == "" && len(stated) > 0 {
		if region := own.RegionOf(stated[0]); region != own.Defaults.Region {
			s.Region = region
		}
	}
	region := own.Filled(*s).Region
	zones := own.Zones(region)
	if len(zones) == 0 {
		v.fault("region", fmt.Sprintf("%q is not a region's name on %s", region, v.cloud.Title), "write one such as "+own.Defaults.Region)
		return
	}
	known := func(field, zone string) bool {
		if zone != "" && !slices.Contains(zones, zone) {
			v.fault(field, fmt.Sprintf("%s has no zone %q", region, zone), choice(zone, zones))
		}
		return slices.Contains(zones, zone)
	}
	for i, subnet := range s.Network.Subnets {
		known(fmt.Sprintf("network.subnets[%d].zone", i), subnet.Zone)
	}
	housed := environment.Spec{Network: s.Network}.NodeZones()
	for i, pool := range s.NodePools {
		for j, zone := range pool.Zones {
			if at := fmt.Sprintf("nodePools[%d].zones[%d]", i, j); known(at, zone) && len(housed) > 0 && !slices.Contains(housed, zone) {
				v.fault(at, "there is no subnet for nodes in "+zone, "add one, or choose from "+strings.Join(housed, ", "))
			}
		}
	}
}

// fewestReserved is how many addresses of a subnet GCE keeps. AWS and Azure keep five.
const fewestReserved = 4

// checkRoom refuses pools whose nodes cannot all get an address in the subnet of their zone.
func (v *validator) checkRoom() {
	var seen []string
	for _, subnet := range v.spec.Network.NodeSubnets() {
		if slices.Contains(seen, subnet.Zone) || !subnet.CIDR.Addr().Is4() || subnet.CIDR.Bits() < 8 {
			continue
		}
		seen = append(seen, subnet.Zone)
		nodes := 0
		for _, pool := range v.spec.NodePools {
			zones := environment.Spec{Network: v.spec.Network, NodePools: []environment.NodePool{pool}}.NodeZones()
			if subnet.Zone == "" {
				nodes += pool.Size()
			} else if slices.Contains(zones, subnet.Zone) {
				nodes += pool.Size() / len(zones)
			}
		}
		if room := 1<<(32-subnet.CIDR.Bits()) - fewestReserved; nodes > max(room, 0) {
			v.fault("nodePools", fmt.Sprintf("%d nodes do not fit in subnet %s, %s", nodes, subnet.Name, subnet.CIDR),
				"give a larger range, or mark the nodes' subnets with nodes: true")
		}
	}
}
