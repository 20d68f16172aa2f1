package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// assumedTag marks the subnets of an Environment that lbsim check made up. There may be others beside them.
const assumedTag = "lbsim.io/assumed"

// statesSubnets reports whether there are no other subnets than the Environment's.
func (a *account) statesSubnets() bool {
	return slices.ContainsFunc(a.config.Stated.Network.Subnets, func(s environment.Subnet) bool { return s.Tags[assumedTag] == "" })
}

func listOn(o metav1.Object, keys ...string) (items []string) {
	for _, key := range keys {
		for item := range strings.SplitSeq(o.GetAnnotations()[key], ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// configIn is zero unless the object is a LoadBalancerConfiguration.
func configIn(o metav1.Object) gateways.Balancer {
	if u, ok := o.(*unstructured.Unstructured); ok && u.GetKind() == gateways.BalancerKind {
		return gateway.SpecOf[gateways.Balancer](u)
	}
	return gateways.Balancer{}
}

func subnetsOn(o metav1.Object) []string {
	return append(listOn(o, keyPrefix+"subnets", "alb.ingress.kubernetes.io/subnets"), configIn(o).Identifiers()...)
}

// impliedZones reads the number of zones from what a load balancer has one of in each.
// Where it finds its subnets by itself, it needs exactly as many. Otherwise the fewest leave no pod outside any.
func impliedZones(doors []metav1.Object) (zones int, by cloud.Assumption) {
	exact := false
	for _, o := range doors {
		count, what := len(subnetsOn(o)), "subnet"
		discovers := count == 0
		if discovers {
			count, what = len(listOn(o, keyPrefix+"eip-allocations", keyPrefix+"private-ipv4-addresses"))+len(configIn(o).Subnets), "address"
		}
		if count > 0 && count <= fake.Zones && !exact && (discovers || zones == 0 || count < zones) {
			zones, exact = count, discovers
			by = cloud.Assumption{
				For: o, What: fmt.Sprintf("The nodes are in %s, one for each %s that %q names.", prose.Count(count, "zone"), what, o.GetName()),
			}
		}
	}
	return zones, by
}

// A holder is a subnet that must hold some addresses. One that the controller is to discover has no name.
type holder struct {
	name      string
	zone      int
	addresses []netip.Prefix
}

// holdersOf pairs each private address with its subnet, by their places in the two lists.
func holdersOf(doors []metav1.Object) (holders []*holder, first metav1.Object) {
	for _, o := range doors {
		names, addresses := subnetsOn(o), append(listOn(o, keyPrefix+"private-ipv4-addresses"), configIn(o).Addresses()...)
		if len(addresses) > fake.Zones || len(names) > 0 && len(names) != len(addresses) {
			continue
		}
		for i, text := range addresses {
			wanted := holder{zone: i}
			if len(names) > 0 {
				wanted.name = names[i]
			}
			address, err := netip.ParseAddr(text)
			if err != nil || !address.Is4() || !address.IsGlobalUnicast() || wanted.name != "" && !isReference(wanted.name, "subnet-") {
				continue
			}
			at := slices.IndexFunc(holders, func(h *holder) bool { return h.name == wanted.name && (h.name != "" || h.zone == i) })
			if at < 0 {
				at, holders = len(holders), append(holders, &wanted)
			}
			holders[at].addresses, first = append(holders[at].addresses, netip.PrefixFrom(address, 32)), cmp.Or(first, o)
		}
	}
	return holders, first
}

// rangeFor returns a range of the usual size that holds h's addresses where AWS does not reserve them, and no other holder's.
func (h *holder) rangeFor(all []*holder, taken []netip.Prefix) (netip.Prefix, bool) {
	for _, bits := range []int{24, 23, 22, 25, 26, 27, 28} {
		within := environment.Covering(bits, h.addresses...)
		reserved := func(a netip.Prefix) bool {
			return environment.Holds(netip.PrefixFrom(within.Addr(), 30), a) || !within.Contains(a.Addr().Next())
		}
		shared := func(other *holder) bool { return other != h && slices.ContainsFunc(other.addresses, within.Overlaps) }
		if within.Bits() >= 16 && !slices.ContainsFunc(h.addresses, reserved) && !slices.ContainsFunc(all, shared) &&
			!slices.ContainsFunc(taken, within.Overlaps) {
			return within, true
		}
	}
	return netip.Prefix{}, false
}

// impliedNetwork lays out a VPC whose subnets hold the private addresses that Services name. It is zero if none names any.
func impliedNetwork(
	doors []metav1.Object, spec environment.Spec, zones []string, nodeZones int,
) (n environment.Network, by cloud.Assumption) {
	holders, first := holdersOf(doors)
	n.CIDR, n.SecondaryCIDRs = spec.Network.CIDR, spec.Network.SecondaryCIDRs
	var held []environment.Subnet
	var said []string
	taken, discovered := []netip.Prefix{spec.Network.Pods}, false
	for _, h := range holders {
		within, found := h.rangeFor(holders, taken)
		inside := slices.ContainsFunc(n.Ranges(), func(p netip.Prefix) bool { return environment.Holds(p, within) })
		if !found || !inside && spec.Network.CIDR.IsValid() || h.zone >= len(zones) {
			continue
		}
		if whole := environment.Covering(16, within); !n.CIDR.IsValid() {
			n.CIDR = whole
		} else if !inside {
			n.SecondaryCIDRs = append(n.SecondaryCIDRs, whole)
		}
		s := environment.Subnet{Name: h.name, Zone: zones[h.zone], CIDR: within, Public: true, Tags: map[string]string{assumedTag: "true"}}
		if h.name == "" {
			s.Name, s.Tags[internalRoleTag], discovered = "internal-"+zoneLetter(s.Zone), "1", true
		}
		held, taken, said = append(held, s), append(taken, within), append(said, within.String())
	}
	if len(held) == 0 {
		return environment.Network{}, by
	}
	// The nodes have subnets of their own, so that none takes one of the addresses.
	for _, zone := range zones[:nodeZones] {
		within, found := environment.FreeBlock(n.CIDR, min(max(n.CIDR.Bits(), 16)+5, 27), 0, taken)
		if !found {
			return environment.Network{}, by
		}
		tags := map[string]string{assumedTag: "true", publicRoleTag: "1"}
		if !discovered {
			tags[internalRoleTag] = "1"
		}
		n.Subnets = append(n.Subnets, environment.Subnet{Name: "nodes-" + zoneLetter(zone), Zone: zone, CIDR: within, Public: true, Tags: tags})
		taken = append(taken, within)
	}
	n.Subnets = append(n.Subnets, held...)
	return n, cloud.Assumption{For: first, What: fmt.Sprintf("The private addresses are free, in %s %s.",
		prose.Pick(len(said), "the subnet", "the subnets"), prose.List(said))}
}
