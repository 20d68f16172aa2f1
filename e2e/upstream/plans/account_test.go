//go:build e2e

package plans

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/wafv2"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/world"
)

// A reader describes what a controller has made in an account, without the identifiers that differ from one to the next.
type reader struct {
	ctx context.Context
	elb *elbv2.Client
	ec2 *ec2.Client
	waf *wafv2.Client
	// groups gives the ID in the plan, or else the name, of each target group by its ARN.
	groups map[string]string
}

func newReader(w *world.World) *reader {
	config := aws.Config{
		Region: w.Cloud.Layout().Region, BaseEndpoint: new("https://cloud.lbsim.invalid"),
		HTTPClient:  &http.Client{Transport: fakecloud.Transport(w.Cloud)},
		Credentials: aws.AnonymousCredentials{},
	}
	return &reader{w.Context(), elbv2.NewFromConfig(config), ec2.NewFromConfig(config), wafv2.NewFromConfig(config), map[string]string{}}
}

func (r *reader) tags(arn *string) map[string]string {
	tags := map[string]string{}
	for _, tag := range must(r.elb.DescribeTags(r.ctx, &elbv2.DescribeTagsInput{ResourceArns: []string{*arn}})).TagDescriptions[0].Tags {
		tags[*tag.Key] = aws.ToString(tag.Value)
	}
	return tags
}

func (r *reader) targetGroup(name string) (string, error) {
	out, err := r.elb.DescribeTargetGroups(r.ctx, &elbv2.DescribeTargetGroupsInput{Names: []string{name}})
	if err != nil {
		return "", err
	}
	return *out.TargetGroups[0].TargetGroupArn, nil
}

// stacks returns the facts of each group of Ingresses, by its ID.
func (r *reader) stacks() map[string]facts {
	all := map[string]facts{}
	of := func(tags map[string]string) facts {
		id := tags["ingress.k8s.aws/stack"]
		if all[id] == nil {
			all[id] = facts{}
		}
		return all[id]
	}
	for pages := elbv2.NewDescribeTargetGroupsPaginator(r.elb, &elbv2.DescribeTargetGroupsInput{}); pages.HasMorePages(); {
		for _, g := range must(pages.NextPage(r.ctx)).TargetGroups {
			tags := r.tags(g.TargetGroupArn)
			id, own := tags["ingress.k8s.aws/resource"]
			if r.groups[*g.TargetGroupArn] = *g.TargetGroupName; own {
				r.groups[*g.TargetGroupArn] = id
				r.readGroup(of(tags), "target group "+id, g, tags)
			}
		}
	}
	for _, lb := range must(r.elb.DescribeLoadBalancers(r.ctx, &elbv2.DescribeLoadBalancersInput{})).LoadBalancers {
		tags := r.tags(lb.LoadBalancerArn)
		f := of(tags)
		r.readBalancer(f, lb, tags)
		for path, value := range f {
			if id, isGroup := r.groups[value]; isGroup {
				f[path] = id
			}
		}
	}
	return all
}

// readGroup leaves out its name, which is a hash of the Service's UID. The plans compare that.
func (r *reader) readGroup(f facts, path string, g types.TargetGroup, tags map[string]string) {
	for _, a := range must(r.elb.DescribeTargetGroupAttributes(r.ctx,
		&elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: g.TargetGroupArn})).Attributes {
		f.add(path+" attribute "+*a.Key, a.Value)
	}
	f.add(path+" balancers", len(g.LoadBalancerArns))
	g.TargetGroupArn, g.TargetGroupName, g.LoadBalancerArns = nil, nil, nil
	f.add(path, g)
	f.add(path+" tags", tags)
}

func (r *reader) readBalancer(f facts, lb types.LoadBalancer, tags map[string]string) {
	arn := lb.LoadBalancerArn
	f.add("balancer", fmt.Sprint(*lb.LoadBalancerName, " ", lb.Scheme, " ", lb.IpAddressType))
	f.add("balancer tags", tags)
	f.add("web ACL", must(r.waf.GetWebACLForResource(r.ctx, &wafv2.GetWebACLForResourceInput{ResourceArn: arn})).WebACL)
	for _, zone := range lb.AvailabilityZones {
		f.add("subnet in "+*zone.ZoneName, zone.SubnetId)
	}
	for _, a := range must(r.elb.DescribeLoadBalancerAttributes(r.ctx,
		&elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: arn})).Attributes {
		f.add("balancer attribute "+*a.Key, a.Value)
	}
	for _, g := range must(r.ec2.DescribeSecurityGroups(r.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: lb.SecurityGroups})).
		SecurityGroups {
		var rules []string
		for _, p := range g.IpPermissions {
			ports := fmt.Sprintf("%s %d-%d from ", *p.IpProtocol, aws.ToInt32(p.FromPort), aws.ToInt32(p.ToPort))
			for _, source := range p.IpRanges {
				rules = append(rules, ports+*source.CidrIp)
			}
			for _, source := range p.Ipv6Ranges {
				rules = append(rules, ports+*source.CidrIpv6)
			}
			for _, source := range p.PrefixListIds {
				rules = append(rules, ports+*source.PrefixListId)
			}
		}
		slices.Sort(rules)
		f.add("security group "+*g.GroupName, "admits "+strings.Join(rules, ", "))
	}
	for _, l := range must(r.elb.DescribeListeners(r.ctx, &elbv2.DescribeListenersInput{LoadBalancerArn: arn})).Listeners {
		r.readListener(f, fmt.Sprint("listener ", *l.Port), l)
	}
}

func (r *reader) readListener(f facts, path string, l types.Listener) {
	arn := l.ListenerArn
	l.ListenerArn, l.LoadBalancerArn = nil, nil
	f.add(path, l)
	f.add(path+" tags", r.tags(arn))
	f.add(path+" certificates",
		must(r.elb.DescribeListenerCertificates(r.ctx, &elbv2.DescribeListenerCertificatesInput{ListenerArn: arn})).Certificates)
	for _, a := range must(r.elb.DescribeListenerAttributes(r.ctx, &elbv2.DescribeListenerAttributesInput{ListenerArn: arn})).Attributes {
		f.add(path+" attribute "+*a.Key, a.Value)
	}
	for _, rule := range must(r.elb.DescribeRules(r.ctx, &elbv2.DescribeRulesInput{ListenerArn: arn})).Rules {
		if !aws.ToBool(rule.IsDefault) {
			f.add(path+" rule "+*rule.Priority+" tags", r.tags(rule.RuleArn))
			rule.RuleArn = nil
			f.add(path+" rule "+*rule.Priority, rule)
		}
	}
}
