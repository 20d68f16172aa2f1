package aws

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/cloud"
)

// say runs the one AWS step that a line matches.
func (p *controlPlane) say(line string) error {
	p.Helper()
	var runs []func() error
	for _, s := range steps() {
		if groups := regexp.MustCompile("^" + s.Pattern + "$").FindStringSubmatch(line); groups != nil {
			runs = append(runs, func() error { return s.Run(p.account, groups[1:]) })
		}
	}
	if len(runs) != 1 {
		p.Fatalf("%d steps match: %s", len(runs), line)
	}
	return runs[0]()
}

func (p *controlPlane) mustFail(err error, text string) {
	p.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		p.Errorf("got %v, want an error containing %q", err, text)
	}
}

func TestExamplesOfStepsRunInOrder(t *testing.T) {
	withControlPlane(t, func(p *controlPlane) {
		// An internal NLB holds no public address, which would keep the gateway attached.
		_, err := p.sync(p.create(annotated("web", "type", "nlb", "internal", "true")))
		p.must(err)
		made := p.account.Created()
		for _, s := range steps() {
			if err := p.say(s.Example); err != nil {
				p.Errorf("%s: %v", s.Example, err)
			}
		}
		if now := p.account.Created(); !slices.Equal(now, made) {
			p.Errorf("steps changed what counts as the cluster's from %v to %v", made, now)
		}
	})
}

func TestStepsExplainBadInput(t *testing.T) {
	const acl = `the network ACL of the cluster's subnets denies `
	withControlPlane(t, func(p *controlPlane) {
		for line, want := range map[string]string{
			`the instance of "node-9" has no cluster tag`:                        `there is no node "node-9"`,
			`a public subnet "a" in zone "eu-west-1a"`:                           "the zones are us-east-1a to us-east-1f",
			`a public subnet "nodes-a" in zone "us-east-1a"`:                     "exists already",
			`subnet "nodes" is private`:                                          `there are ["nodes-a" "nodes-b" "nodes-c"]`,
			`subnet "nodes-a" has the tag "aws:x=1"`:                             "reserved",
			`subnet "nodes-a" is enabled on every Network Load Balancer`:         "there is no Network Load Balancer",
			`a security group "nodes"`:                                           "already exists",
			`security group "nodes" admits "10.0.0.1" to port 80`:                "not an address range",
			`security group "nodes" admits "10.0.0.0/8" to port 0`:               "not a port",
			`every instance is not in security group "nodes"`:                    "at least one security group",
			acl + `inbound TCP traffic to "10.0.0.0/8" as rule 1`:                `"inbound … from"`,
			acl + `inbound all traffic from "10.0.0.0/8" on port 1 as rule 1`:    "has no ports",
			acl + `inbound TCP traffic from "10.0.0.0/8" on ports 9-1 as rule 1`: "run backwards",
			acl + `inbound TCP traffic from "10.0.0.0/8" as rule 40000`:          "from 1 to 32766",
		} {
			p.mustFail(p.say(line), want)
		}
		p.mustFail(p.account.CheckRefusal("CreateLoadbalncer", "Throttling"), "did you mean CreateLoadBalancer")
		p.mustFail(p.account.CheckRefusal("CreateLoadBalancer", "quota exceeded"), "not an AWS error code")
		p.must(p.account.CheckRefusal("ec2:CreateSecurityGroup", "InvalidGroup.Duplicate"))
		p.mustFail(p.account.SetQuota("balancers", 1), "classic-load-balancers")
		p.mustFail(p.account.LoseRules(annotated("web"), cloud.AllRules), "has no load balancer")
	})
}

func TestReservedAddresses(t *testing.T) {
	withControlPlane(t, func(p *controlPlane) {
		want := netip.MustParseAddr("192.0.2.9")
		p.must(p.account.ReserveAddress(cloud.Reservation{Name: "eipalloc-1", Address: want}))
		_, err := p.sync(p.create(annotated("web", "type", "nlb", "subnets", "nodes-a", "eip-allocations", "eipalloc-1")))
		p.must(err)
		got, _ := p.account.ReservedAddress("eipalloc-1")
		if _, found := p.account.Balancer(want.String()); got != want || !found {
			p.Errorf("reserved %v, and a balancer has it: %v; want %v", got, found, want)
		}
		p.mustFail(p.account.ReserveAddress(cloud.Reservation{Name: "other", Address: want}), "not in use")
		if _, skips := errors.AsType[cloud.Unsupported](p.account.ReserveAddress(cloud.Reservation{Name: "inside", Internal: true})); !skips {
			p.Error("an internal reservation does not skip the scenario")
		}
	})
}

func TestZonesOpenAsMachinesNeedThem(t *testing.T) {
	withControlPlane(t, func(p *controlPlane) {
		var last cloud.Machine
		for i := range 1000 {
			var err error
			last, err = p.account.AddMachine(cloud.MachineSpec{Name: "extra-" + strconv.Itoa(i), Zone: 3})
			p.must(err)
		}
		if _, exists := p.account.subnetID("nodes-d"); !exists || last.Zone != "us-east-1d" ||
			!netip.MustParsePrefix("10.0.24.0/21").Contains(last.Address) {
			p.Errorf("the last machine is %+v; its subnet exists: %v", last, exists)
		}
		_, err := p.account.AddMachine(cloud.MachineSpec{Name: "far", Zone: 6})
		p.mustFail(err, "only 6 zones")
	})
}
