package aws

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

type direction bool

const (
	inbound  direction = false
	outbound direction = true
)

const allProtocols = sim.AnyProtocol

// A permission is what makes two rules of a security group the same rule.
type permission struct {
	direction direction
	protocol  sim.Protocol
	// from and to are ports, or ICMP's type and code.
	from, to int
	// Exactly one of these names the other end; peer is a security group.
	cidr             netip.Prefix
	peer, prefixList string
}

func (p permission) other() string {
	if p.cidr.IsValid() {
		return p.cidr.String()
	}
	return p.peer + p.prefixList
}

func (p permission) String() string {
	side := " from "
	if p.direction == outbound {
		side = " to "
	}
	return traffic(p.protocol, p.from, p.to) + side + p.other()
}

// traffic reads "tcp 80", "udp 1024-65535" or "all traffic".
func traffic(protocol sim.Protocol, from, to int) string {
	switch {
	case protocol == allProtocols:
		return "all traffic"
	case !hasPorts(protocol):
		return protocolName(protocol)
	case from == to:
		return fmt.Sprintf("%s %d", protocolName(protocol), from)
	}
	return fmt.Sprintf("%s %d-%d", protocolName(protocol), from, to)
}

func (p permission) covers(port int) bool {
	return p.protocol == allProtocols || hasPorts(p.protocol) && p.from <= port && port <= p.to
}

func hasPorts(p sim.Protocol) bool { return p == sim.TCP || p == sim.UDP }

const icmpv6 sim.Protocol = 58

func isICMP(p sim.Protocol) bool { return p == sim.ICMP || p == icmpv6 }

func protocolName(p sim.Protocol) string {
	switch p {
	case allProtocols:
		return "-1"
	case sim.ICMP:
		return "icmp"
	case sim.TCP:
		return "tcp"
	case sim.UDP:
		return "udp"
	case icmpv6:
		return "icmpv6"
	}
	return strconv.Itoa(int(p))
}

func parseProtocol(text string) (sim.Protocol, error) {
	for _, p := range []sim.Protocol{allProtocols, sim.ICMP, sim.TCP, sim.UDP, icmpv6} {
		if strings.EqualFold(text, protocolName(p)) || p == allProtocols && text == "all" {
			return p, nil
		}
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil || n == 0 {
		return 0, badValue("Invalid value '%s' for IP protocol. Unknown protocol.", text)
	}
	return sim.Protocol(n), nil
}

func parseRange(text string, v6 bool) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(text)
	if err != nil || p.Addr().Is6() != v6 {
		return p, badValue("CIDR block %s is malformed", text)
	}
	return p.Masked(), nil
}

func checkPorts(from, to int) error {
	if from < 0 || to > 65535 || from > to {
		return badValue("Invalid TCP/UDP port range (%d:%d)", from, to)
	}
	return nil
}

// An ipPermission is how the API writes rules: those with one protocol and port range together.
type ipPermission struct {
	IpProtocol    string           `xml:"ipProtocol"`
	FromPort      *int             `xml:"fromPort"`
	ToPort        *int             `xml:"toPort"`
	Groups        []permittedParty `xml:"groups>item"`
	IpRanges      []permittedParty `xml:"ipRanges>item"`
	Ipv6Ranges    []permittedParty `xml:"ipv6Ranges>item"`
	PrefixListIds []permittedParty `xml:"prefixListIds>item"`
}

// A permittedParty has the fields of all four lists of an ipPermission.
type permittedParty struct {
	UserId       string `xml:"userId,omitempty"`
	GroupId      string `xml:"groupId,omitempty"`
	CidrIp       string `xml:"cidrIp,omitempty"`
	CidrIpv6     string `xml:"cidrIpv6,omitempty"`
	PrefixListId string `xml:"prefixListId,omitempty"`
	Description  string `xml:"description,omitempty"`
}

func (in ipPermission) ports(d direction) (permission, error) {
	protocol, err := parseProtocol(in.IpProtocol)
	p := permission{direction: d, protocol: protocol}
	if err != nil || !hasPorts(protocol) && !isICMP(protocol) {
		return p, err
	}
	p.from, p.to = valueOr(in.FromPort, -1), valueOr(in.ToPort, -1)
	switch {
	case isICMP(protocol) && (min(p.from, p.to) < -1 || max(p.from, p.to) > 255):
		return p, badValue("ICMP type (%d) or code (%d) out of range", p.from, p.to)
	case isICMP(protocol):
		return p, nil
	case in.FromPort == nil || in.ToPort == nil:
		return p, badValue("Invalid value 'Must specify both from and to ports with TCP/UDP.' for portRange.")
	}
	return p, checkPorts(p.from, p.to)
}

// rules splits the permission into single rules, which have no identifier or group yet.
func (in ipPermission) rules(d direction) ([]rule, error) {
	ports, err := in.ports(d)
	if err != nil {
		return nil, err
	}
	var rules []rule
	for _, party := range slices.Concat(in.Groups, in.IpRanges, in.Ipv6Ranges, in.PrefixListIds) {
		r := rule{permission: ports, description: party.Description}
		switch {
		case party.GroupId != "":
			r.peer = party.GroupId
		case strings.HasPrefix(party.PrefixListId, "pl-"):
			r.prefixList = party.PrefixListId
		case party.PrefixListId != "":
			err = refuse("InvalidPrefixListId.Malformed", "The prefix list ID '%s' is malformed", party.PrefixListId)
		default:
			r.cidr, err = parseRange(party.CidrIp+party.CidrIpv6, party.CidrIpv6 != "")
		}
		if err := firstError(err, checkText("rule description", r.description)); err != nil {
			return nil, err
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (g *group) permissions(d direction) []ipPermission {
	var all []ipPermission
	at := map[permission]int{}
	for _, r := range g.facing(d) {
		ports := permission{protocol: r.protocol, from: r.from, to: r.to}
		if _, seen := at[ports]; !seen {
			at[ports] = len(all)
			p := ipPermission{IpProtocol: protocolName(r.protocol)}
			if hasPorts(r.protocol) || isICMP(r.protocol) {
				p.FromPort, p.ToPort = &r.from, &r.to
			}
			all = append(all, p)
		}
		p := &all[at[ports]]
		party := permittedParty{GroupId: r.peer, PrefixListId: r.prefixList, Description: r.description}
		party.CidrIp, party.CidrIpv6 = byFamily(r.cidr)
		switch {
		case r.peer != "":
			party.UserId = accountID
			p.Groups = append(p.Groups, party)
		case r.prefixList != "":
			p.PrefixListIds = append(p.PrefixListIds, party)
		case party.CidrIp != "":
			p.IpRanges = append(p.IpRanges, party)
		default:
			p.Ipv6Ranges = append(p.Ipv6Ranges, party)
		}
	}
	return all
}
