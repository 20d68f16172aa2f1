package settings

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
)

// Access is who may reach a Service. It follows upstream's loadbalancer/accesscontrol.go.
type Access struct {
	// Field is spec.loadBalancerSourceRanges; Annotated joins the two annotations.
	Field, Annotated ranges
	Tags             []string
	// DeniesOthers asks for a rule that keeps out the virtual network too.
	DeniesOthers bool
}

type ranges struct {
	Valid   []netip.Prefix
	Invalid []string
}

// parseRanges counts a range with host bits set, such as 10.0.0.1/24, as invalid.
func parseRanges(texts []string) (r ranges) {
	for _, text := range texts {
		if p, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil && p == p.Masked() {
			r.Valid = append(r.Valid, p)
		} else {
			r.Invalid = append(r.Invalid, strings.TrimSpace(text))
		}
	}
	return r
}

func (s Service) Access() Access {
	a := Access{
		Field:     parseRanges(s.Spec.LoadBalancerSourceRanges),
		Annotated: parseRanges(append(s.list(KeyAllowedRanges), s.list(keySourceRanges)...)),
		Tags:      s.list(KeyAllowedTags),
	}
	a.DeniesOthers = s.Flag(keyDenyAll) && len(a.Field.Valid)+len(a.Annotated.Valid) > 0 || len(a.Field.Invalid)+len(a.Annotated.Invalid) > 0
	return a
}

// Sources returns the sources of each allow rule: one for each tag, and one for all IPv4 ranges.
func (a Access) Sources(internal bool) [][]string {
	listed := slices.Concat(a.Field.Valid, a.Annotated.Valid)
	if len(listed)+len(a.Tags) == 0 && !a.DeniesOthers && !internal {
		return [][]string{{"Internet"}}
	}
	var sources [][]string
	for _, tag := range a.Tags {
		sources = append(sources, []string{tag})
	}
	var texts []string
	for _, p := range aggregate(listed) {
		if p.Addr().Is4() {
			texts = append(texts, p.String())
		}
	}
	if len(texts) > 0 {
		sources = append(sources, texts)
	}
	return sources
}

// aggregate returns the fewest ranges that hold the same addresses. Azure refuses a rule whose ranges overlap.
func aggregate(all []netip.Prefix) []netip.Prefix {
	var merged []netip.Prefix
	for _, p := range slices.SortedFunc(slices.Values(all), netip.Prefix.Compare) {
		if len(merged) > 0 && merged[len(merged)-1].Overlaps(p) {
			continue
		}
		for len(merged) > 0 {
			last := merged[len(merged)-1]
			both := netip.PrefixFrom(last.Addr(), last.Bits()-1).Masked()
			if last.Bits() != p.Bits() || !both.Contains(p.Addr()) {
				break
			}
			merged, p = merged[:len(merged)-1], both
		}
		merged = append(merged, p)
	}
	return merged
}

// OpenPorts returns the ports that the Service's packets carry when they meet the security group.
func (s Service) OpenPorts() map[armnetwork.SecurityRuleProtocol][]string {
	ports := map[armnetwork.SecurityRuleProtocol][]string{}
	for _, p := range s.Spec.Ports {
		protocol, number := armnetwork.SecurityRuleProtocolAsterisk, p.Port
		if isTCP(p) {
			protocol = armnetwork.SecurityRuleProtocolTCP
		} else if p.Protocol == corev1.ProtocolUDP {
			protocol = armnetwork.SecurityRuleProtocolUDP
		}
		if s.Flag(KeyNoFloatingIP) {
			number = p.NodePort
		}
		ports[protocol] = append(ports[protocol], fmt.Sprint(number))
	}
	return ports
}
