package aws

import (
	"net/netip"
	"strings"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
)

// accountSteps make what Ingresses and bindings name.
func accountSteps() []cloud.Step {
	return []cloud.Step{
		step(`a prefix list "([^"]+)" that holds "([^"]+)"`, `a prefix list "pl-ID" that holds "CIDRs"`,
			"A managed prefix list, for the security-group-prefix-lists annotations",
			`a prefix list "pl-0123abcd" that holds "203.0.113.0/24"`, addPrefixListStep),
		step(`a target group "([^"]+)" for (ip|instance) targets over (HTTP|HTTPS|TCP|UDP|TCP_UDP|TLS)`+
			`(?: behind (an internal|a public) load balancer on port (\d+) in security group "([^"]+)")?`,
			`a target group "ARN"|"name" for ip|instance targets over HTTP|HTTPS|TCP|UDP|TCP_UDP|TLS [behind an `+
				`internal|a public load balancer on port N in security group "names"]`,
			"Made by hand, for a TargetGroupBinding or an action to name. The load balancer is in the cluster's subnets: "+
				"an Application Load Balancer "+
				"that listens for HTTP, or else a Network Load Balancer",
			`a target group "shop" for ip targets over HTTP behind a public load balancer on port 80 in security group "edge"`, addTargetGroupStep),
	}
}

func addPrefixListStep(a *account, g []string) error {
	list := fake.PrefixList{ID: g[0], Name: g[0]}
	for text := range strings.SplitSeq(g[1], ",") {
		p, err := parseCIDR(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		list.Ranges = append(list.Ranges, p.Masked())
	}
	_, err := a.fake.AddPrefixList(list)
	if err == nil {
		a.prefixLists.Store(list.ID, list.Ranges)
	}
	return err
}

// rangesOf returns what some prefix lists are known to hold.
func (a *account) rangesOf(lists []string) (all []netip.Prefix) {
	for _, id := range lists {
		if ranges, known := a.prefixLists.Load(id); known {
			all = append(all, ranges.([]netip.Prefix)...)
		}
	}
	return all
}

func addTargetGroupStep(a *account, g []string) (err error) {
	spec := fake.TargetGroup{Name: g[0], VPC: a.vpc, ByIP: g[1] == "ip", Protocol: g[2], Internal: g[3] == "an internal"}
	if strings.HasPrefix(g[0], "arn:") {
		spec.ARN, spec.Name = g[0], ""
	}
	if g[3] != "" {
		for name := range strings.SplitSeq(g[5], ",") {
			group, err := a.resolve("security group", a.groups, strings.TrimSpace(name))
			if err != nil {
				return err
			}
			spec.Groups = append(spec.Groups, group)
		}
		spec.Subnets = a.clusterSubnets()
		if spec.ListenerPort, err = parsePort(g[4]); err != nil {
			return err
		}
	}
	_, err = a.fake.AddTargetGroup(spec)
	return err
}
