package aws_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lbsim/lbsim/fakecloud/aws"
)

// A recording holds the calls that cloud-provider-aws made to another emulator.
type recording struct {
	About struct{ APIVersions map[string]string }
	Seed  struct {
		VPC, NodeSecurityGroup string
		Subnets, Nodes         map[string]string
	}
	Phases []struct {
		Phase string
		Calls []struct {
			API, Action, Error string
			Params             map[string]string
		}
		NodeGroupRulesAfter []string
	}
}

// ours translates the recording's identifiers.
type ours struct {
	ids map[string]string
	// unmatched holds, by kind, the fake's latest identifier until the recording first uses its own.
	unmatched map[string]string
}

func kindOf(id string) string {
	for _, kind := range []string{"sg-", ":loadbalancer/", ":targetgroup/", ":listener/"} {
		if strings.HasPrefix(id, kind) || strings.HasPrefix(id, "arn:") && strings.Contains(id, kind) {
			return kind
		}
	}
	return ""
}

func (o *ours) translate(theirs string) string {
	if kind := kindOf(theirs); kind != "" && o.ids[theirs] == "" {
		o.ids[theirs] = o.unmatched[kind]
	}
	if id := o.ids[theirs]; id != "" {
		return id
	}
	return theirs
}

func (w *world) nodeGroupRules() (rules []string) {
	for _, p := range must(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{w.group}})).
		SecurityGroups[0].IpPermissions {
		for _, r := range p.IpRanges {
			rules = append(rules, fmt.Sprintf("%s %d %d %s %s", *p.IpProtocol, *p.FromPort, *p.ToPort, *r.CidrIp, *r.Description))
		}
		for _, g := range p.UserIdGroupPairs {
			rules = append(rules, *p.IpProtocol+" "+*g.GroupId)
		}
	}
	return slices.Sorted(slices.Values(rules))
}

func TestUpstreamControllersCallsGetTheRecordedOutcomes(t *testing.T) {
	var r recording
	if err := json.Unmarshal(must(os.ReadFile("testdata/aws-controller-calls.json")), &r); err != nil {
		t.Fatal(err)
	}
	inWorld(t, func(w *world) {
		o := ours{map[string]string{r.Seed.VPC: w.vpc, r.Seed.NodeSecurityGroup: w.group}, map[string]string{}}
		for id, place := range r.Seed.Subnets {
			o.ids[id] = w.subnets[place[len(aws.Region)]-'a']
		}
		for name, theirs := range r.Seed.Nodes {
			id, _, err := w.cloud.AddInstance(aws.Instance{Subnet: w.subnets[0], Groups: []string{w.group}, Tags: map[string]string{"Name": name}})
			w.check(err)
			o.ids[theirs] = id
		}
		made := map[string]string{
			"CreateSecurityGroup": "groupId", "CreateLoadBalancer": "LoadBalancerArn",
			"CreateTargetGroup": "TargetGroupArn", "CreateListener": "ListenerArn",
		}
		calls := 0
		for _, phase := range r.Phases {
			if strings.HasPrefix(phase.Phase, "revoke") {
				revokeRanges(w)
			}
			for _, call := range phase.Calls {
				form := url.Values{"Action": {call.Action}, "Version": {r.About.APIVersions[call.API]}}
				for key, value := range call.Params {
					form.Set(key, o.translate(value))
				}
				reply := w.send("POST", form.Encode())
				if got := w.calls[len(w.calls)-1]; got.Code != call.Error {
					w.Errorf("%s: %s: got %q (%s), recorded %q", phase.Phase, call.Action, got.Code, got.Message, call.Error)
				}
				if id := w.element(reply, made[call.Action]); id != "" {
					o.unmatched[kindOf(id)] = id
				}
				calls++
				time.Sleep(5 * time.Second) // the other emulator frees a deleted balancer's group at once
			}
			var want []string
			for _, rule := range phase.NodeGroupRulesAfter {
				if group, ok := strings.CutPrefix(rule, "-1 "); ok {
					rule = "-1 " + o.translate(group)
				}
				want = append(want, rule)
			}
			w.equal("the nodes' rules after "+phase.Phase, w.nodeGroupRules(), slices.Sorted(slices.Values(want)))
		}
		w.equal("calls replayed", calls, 165)
	})
}

// revokeRanges does what was done by hand during the recording.
func revokeRanges(w *world) {
	for _, rule := range must(w.ec2.DescribeSecurityGroupRules(w.ctx,
		&ec2.DescribeSecurityGroupRulesInput{Filters: filters("group-id", w.group)})).SecurityGroupRules {
		if !*rule.IsEgress && rule.CidrIpv4 != nil {
			must(w.ec2.RevokeSecurityGroupIngress(w.ctx,
				&ec2.RevokeSecurityGroupIngressInput{GroupId: &w.group, SecurityGroupRuleIds: []string{*rule.SecurityGroupRuleId}}))
		}
	}
}
