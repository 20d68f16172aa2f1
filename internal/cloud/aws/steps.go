package aws

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/sim"
)

// Each of these has one group, which is empty for the first alternative.
const (
	someSubnets   = `(?:the cluster's subnets|subnet "([^"]+)")`
	someInstances = `(?:every instance|the instance of "([^"]+)")`

	subnetsUsage = `the cluster's subnets|subnet "name"`
)

func step(pattern, usage, meaning, example string, run func(a *account, groups []string) error) cloud.Step {
	return cloud.Step{Pattern: pattern, Usage: usage, Meaning: meaning, Example: example, Run: cloud.On(run)}
}

func steps() []cloud.Step {
	return []cloud.Step{
		step(`the instance of "([^"]+)" has (no|the) cluster tag`, `the instance of "node-2" has no|the cluster tag`,
			"Removes the tag "+clusterTagPrefix+"NAME from the node's instance, or puts it back",
			`the instance of "node-2" has no cluster tag`, tagInstance),

		step(`a (public|private) subnet "([^"]+)" in zone "([^"]+)"(?: tagged "([^"]*)")?`,
			`a public|private subnet "name" in zone "ZONE" [tagged "key=value, key=value"]`,
			`A /24 with a default route to the internet gateway, or without. A name that begins "subnet-" is also its ID`,
			`a private subnet "apps" in zone "us-east-1a" tagged "kubernetes.io/role/internal-elb=1"`, addSubnetStep),
		step(someSubnets+` (?:is|are) (public|private)`, subnetsUsage+` is|are public|private`,
			`Changes the route table. The cluster's subnets hold the nodes, and are "nodes-a", "nodes-b" and so on`,
			`the cluster's subnets are private`,
			onSubnets(func(a *account, id string, g []string) error { return a.fake.SetPublic(id, g[0] == "public") })),
		step(someSubnets+` (?:has|have) the tag "([^"]+)"`, subnetsUsage+` has|have the tag "key=value"`,
			"Adds or changes a tag", `subnet "nodes-a" has the tag "kubernetes.io/role/elb=1"`,
			onSubnetTags(func(_ *account, tags map[string]string, g []string) { maps.Copy(tags, parseTags(g[0])) })),
		step(someSubnets+` (?:has|have) no (?:tags|tag "([^"]+)")`, subnetsUsage+` has|have no tags|no tag "key"`,
			"Removes one tag, or all but Name", `the cluster's subnets have no tags`, onSubnetTags(removeTags)),
		step(someSubnets+` (?:is|are) tagged for (this|another) cluster`, subnetsUsage+` is|are tagged for this|another cluster`,
			"Replaces the cluster tags, and leaves the others",
			`the cluster's subnets are tagged for another cluster`, onSubnetTags(tagForCluster)),
		step(`subnet "([^"]+)" is enabled on every Network Load Balancer`, `subnet "name" is enabled on every Network Load Balancer`,
			"As aws elbv2 set-subnets, behind the controller's back", `subnet "nodes-b" is enabled on every Network Load Balancer`,
			onSubnets(func(a *account, id string, _ []string) error { return a.fake.EnableSubnet(id) })),
		step(`the VPC has (no|an) internet gateway`, `the VPC has no|an internet gateway`,
			"Detaches the gateway and leaves the routes to it, or attaches it again", `the VPC has no internet gateway`,
			func(a *account, g []string) error { return a.fake.SetInternetGateway(a.vpc, g[0] == "an") }),

		step(`a security group "([^"]+)"( tagged for the cluster)?(?: that admits "([^"]+)" to port (\d+))?`,
			`a security group "name" [tagged for the cluster] [that admits "CIDR" to port N]`,
			`A group that lets everything out. A name that begins "sg-" is also its ID. The nodes' group is "nodes"`,
			`a security group "office" that admits "203.0.113.0/24" to port 80`, addGroupStep),
		step(`security group "([^"]+)" admits (?:"([^"]+)"|security group "([^"]+)") to (?:port (\d+)|every port)`,
			`security group "name" admits "CIDR"|security group "other" to port N|every port`,
			"Adds inbound rules for TCP and UDP, or for all traffic",
			`security group "nodes" admits security group "office" to every port`, admitStep),
		step(`security group "([^"]+)" has (no|the) cluster tag`, `security group "name" has no|the cluster tag`,
			"Removes the tag "+clusterTagPrefix+"NAME, or puts it on", `security group "nodes" has no cluster tag`,
			onGroup(func(a *account, id string, g []string) error { return a.setClusterTag(id, g[0] == "the") })),
		step(`security group "([^"]+)" lets nothing out`, `security group "name" lets nothing out`,
			"Removes its outbound rules", `security group "office" lets nothing out`,
			onGroup(func(a *account, id string, _ []string) error { return a.fake.RevokeEgress(id) })),
		step(someInstances+` is( not)? in security group "([^"]+)"`, `every instance|the instance of "node-1" is [not] in security group "name"`,
			"Attaches or detaches the group. Every instance includes later ones", `every instance is in security group "office"`,
			func(a *account, g []string) error { return a.setMembership(g[0], g[2], g[1] == "") }),

		step(`the network ACL of `+someSubnets+
			` (allows|denies) (inbound|outbound) (TCP|UDP|all) traffic (from|to) "([^"]+)"(?: on ports? (\d+)(?:-(\d+))?)? as rule (\d+)`,
			`the network ACL of `+subnetsUsage+
				` allows|denies inbound|outbound TCP|UDP|all traffic from|to "CIDR" [on port N|on ports N-M] as rule N`,
			"Adds an entry, or replaces the one with that number. At first rule 100 allows everything in each direction",
			`the network ACL of the cluster's subnets denies inbound TCP traffic from "203.0.113.0/24" on port 80 as rule 10`, onSubnets(aclStep)),
	}
}

// onSubnets runs a step on each subnet that its first group stands for, with the other groups.
func onSubnets(run func(a *account, id string, rest []string) error) func(*account, []string) error {
	return func(a *account, g []string) error {
		ids := a.clusterSubnets()
		if g[0] != "" {
			id, err := a.resolve("subnet", a.subnets, g[0])
			if err != nil {
				return err
			}
			ids = []string{id}
		}
		for _, id := range ids {
			if err := run(a, id, g[1:]); err != nil {
				return err
			}
		}
		return nil
	}
}

func onSubnetTags(edit func(a *account, tags map[string]string, rest []string)) func(*account, []string) error {
	return onSubnets(func(a *account, id string, rest []string) error {
		return a.fake.EditTags(id, func(tags map[string]string) { edit(a, tags, rest) })
	})
}

func onGroup(run func(a *account, id string, rest []string) error) func(*account, []string) error {
	return func(a *account, g []string) error {
		id, err := a.resolve("security group", a.groups, g[0])
		if err != nil {
			return err
		}
		return run(a, id, g[1:])
	}
}

func (a *account) setClusterTag(id string, tagged bool) error {
	return a.fake.EditTags(id, func(tags map[string]string) {
		if tags[a.clusterTag()] = "owned"; !tagged {
			delete(tags, a.clusterTag())
		}
	})
}

func tagInstance(a *account, g []string) error {
	id, err := a.instanceID(g[0])
	if err != nil {
		return err
	}
	return a.setClusterTag(id, g[1] == "the")
}

func removeTags(_ *account, tags map[string]string, g []string) {
	maps.DeleteFunc(tags, func(key, _ string) bool { return key == g[0] || g[0] == "" && key != "Name" })
}

func tagForCluster(a *account, tags map[string]string, g []string) {
	maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, clusterTagPrefix) })
	if g[0] == "this" {
		tags[a.clusterTag()] = "shared"
	} else {
		tags[clusterTagPrefix+"another"] = "shared"
	}
}

// parseTags reads "key=value, key". A tag may have no value.
func parseTags(text string) map[string]string {
	tags := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		if key, value, _ := strings.Cut(strings.TrimSpace(pair), "="); key != "" {
			tags[key] = value
		}
	}
	return tags
}

func parseCIDR(text string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(text)
	if err != nil {
		return p, fmt.Errorf("%q is not an address range; write one as 203.0.113.0/24", text)
	}
	return p, nil
}

// parsePort reads a group of digits. One that did not match is port 0.
func parsePort(text string) (uint16, error) {
	n, err := strconv.ParseUint(text, 10, 16)
	if text != "" && (err != nil || n == 0) {
		return 0, fmt.Errorf("%s is not a port; ports run from 1 to 65535", text)
	}
	return uint16(n), nil
}

func addSubnetStep(a *account, g []string) error {
	if zones := zonesOf(a.region()); !slices.Contains(zones, g[2]) {
		return fmt.Errorf("there is no zone %q; the zones are %s to %s", g[2], zones[0], zones[len(zones)-1])
	}
	return a.addSubnet(environment.Subnet{Name: g[1], Zone: g[2], Public: g[0] == "public", Tags: parseTags(g[3])})
}

func addGroupStep(a *account, g []string) error {
	tags := map[string]string{}
	if g[1] != "" {
		tags[a.clusterTag()] = "owned"
	}
	if err := a.addGroup(g[0], tags); err != nil || g[2] == "" {
		return err
	}
	return admitStep(a, []string{g[0], g[2], "", g[3]})
}

func admitStep(a *account, g []string) error {
	id, noGroup := a.resolve("security group", a.groups, g[0])
	port, badPort := parsePort(g[3])
	in, badSource := fake.Ingress{Port: port}, error(nil)
	if g[2] != "" {
		in.Group, badSource = a.resolve("security group", a.groups, g[2])
	} else {
		in.Source, badSource = parseCIDR(g[1])
	}
	if err := errors.Join(noGroup, badSource, badPort); err != nil {
		return err
	}
	return a.fake.Admit(id, in)
}

func aclStep(a *account, subnet string, g []string) error {
	verb, direction, protocol, side, cidr, low, high, number := g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7]
	e := fake.ACLEntry{
		Deny: verb == "denies", Outbound: direction == "outbound", Ports: sim.PortRange{To: 65535},
		Protocol: map[string]sim.Protocol{"TCP": sim.TCP, "UDP": sim.UDP, "all": sim.AnyProtocol}[protocol],
	}
	var badCIDR, badLow, badHigh error
	e.Number, _ = strconv.Atoi(number) // too many digits give the largest number, which the cloud refuses
	e.CIDR, badCIDR = parseCIDR(cidr)
	if low != "" {
		e.Ports.From, badLow = parsePort(low)
		e.Ports.To, badHigh = parsePort(cmp.Or(high, low))
	}
	switch err := cmp.Or(badCIDR, badLow, badHigh); {
	case err != nil:
		return err
	case e.Outbound != (side == "to"):
		return errors.New(`an ACL matches the far end: write "inbound … from" or "outbound … to"`)
	case low != "" && e.Protocol == sim.AnyProtocol:
		return errors.New("an entry for all traffic has no ports; write one for TCP or UDP")
	case e.Ports.From > e.Ports.To:
		return fmt.Errorf("the ports %s-%s run backwards", low, high)
	}
	return a.fake.SetACLEntry(subnet, e)
}
