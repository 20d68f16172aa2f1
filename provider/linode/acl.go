package linode

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

// The limits of a Cloud Firewall.
const (
	maxRules             = 25
	maxAddressesPerRule  = 255
	maxLabelLength       = 32
	maxDescriptionLength = 100
)

// rulesFor turns the ACL into TCP rules on the Service's ports (upstream's cloud/linode/services/firewalls.go).
func rulesFor(svc *corev1.Service, firewallLabel string) (linodego.FirewallRuleSet, error) {
	rules := linodego.FirewallRuleSet{InboundPolicy: "DROP", OutboundPolicy: "ACCEPT"}
	a, err := settings.ACLOf(svc)
	if err != nil {
		return rules, err
	}
	action, list := "ACCEPT", a.AllowList
	if a.DenyList != nil {
		action, list, rules.InboundPolicy = "DROP", a.DenyList, "ACCEPT"
	}
	ports := make([]string, len(svc.Spec.Ports))
	for i, port := range svc.Spec.Ports {
		ports[i] = strconv.Itoa(int(port.Port))
	}
	name := action + "-" + svc.Name
	add := func(numbering string, addresses settings.AddressList) {
		description := fmt.Sprintf("%sCreated by linode-ccm: %s, for %s", numbering, firewallLabel, svc.Name)
		if len(description) > maxDescriptionLength {
			description = description[:maxDescriptionLength-3] + "..."
		}
		rules.Inbound = append(rules.Inbound, linodego.FirewallRule{
			Action: action, Label: name[:min(len(name), maxLabelLength)], Description: description,
			Protocol: linodego.TCP, Ports: strings.Join(ports, ","),
			Addresses: linodego.NetworkAddresses{IPv4: unlessEmpty(addresses.IPv4), IPv6: unlessEmpty(addresses.IPv6)},
		})
	}
	if len(list.IPv4)+len(list.IPv6) <= maxAddressesPerRule {
		add("", *list)
		return rules, nil
	}
	for i, part := range slices.Collect(slices.Chunk(list.IPv4, maxAddressesPerRule)) {
		add(fmt.Sprintf("Rule %d, ", i), settings.AddressList{IPv4: part})
	}
	for i, part := range slices.Collect(slices.Chunk(list.IPv6, maxAddressesPerRule)) {
		add(fmt.Sprintf("Rule %d, ", i), settings.AddressList{IPv6: part})
	}
	if len(rules.Inbound) > maxRules {
		return rules, errors.New("too many IPs in this ACL, will exceed rules per firewall limit")
	}
	return rules, nil
}

func unlessEmpty(list []string) *[]string {
	if len(list) == 0 {
		return nil
	}
	return &list
}

// sameEffect compares what upstream does: the policy, the addresses of all rules and the ports of the first.
func sameEffect(a, b linodego.FirewallRuleSet) bool {
	summary := func(rules linodego.FirewallRuleSet) []string {
		var parts []string
		for i, rule := range rules.Inbound {
			if i == 0 {
				parts = strings.Split(strings.ReplaceAll(rule.Ports, " ", ""), ",")
			}
			for _, family := range []*[]string{rule.Addresses.IPv4, rule.Addresses.IPv6} {
				if family != nil {
					parts = append(parts, *family...)
				}
			}
		}
		slices.Sort(parts)
		return slices.Compact(parts)
	}
	return a.InboundPolicy == b.InboundPolicy && slices.Equal(summary(a), summary(b))
}
