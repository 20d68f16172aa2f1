package aws_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/support/certs"
)

type ruleInput = elbv2.CreateRuleInput

func application(in *nlbInput) { in.Type = "application" }

func overHTTP(in *groupInput) { in.Protocol = "HTTP" }

func fixed(status string) []v2types.Action {
	return []v2types.Action{{Type: "fixed-response", FixedResponseConfig: &v2types.FixedResponseActionConfig{StatusCode: &status}}}
}

func redirect(to v2types.RedirectActionConfig) []v2types.Action {
	to.StatusCode = "HTTP_301"
	return []v2types.Action{{Type: "redirect", RedirectConfig: &to}}
}

func paths(values ...string) v2types.RuleCondition {
	return v2types.RuleCondition{Field: new("path-pattern"), PathPatternConfig: &v2types.PathPatternConditionConfig{Values: values}}
}

func hosts(values ...string) v2types.RuleCondition {
	return v2types.RuleCondition{Field: new("host-header"), HostHeaderConfig: &v2types.HostHeaderConditionConfig{Values: values}}
}

func rewriteURL(regex, replace string) []v2types.RuleTransform {
	return []v2types.RuleTransform{{Type: "url-rewrite", UrlRewriteConfig: &v2types.UrlRewriteConfig{
		Rewrites: []v2types.RewriteConfig{{Regex: &regex, Replace: &replace}},
	}}}
}

func cognito() []v2types.Action {
	return []v2types.Action{
		{Type: "authenticate-cognito", Order: new(int32(1)), AuthenticateCognitoConfig: &v2types.AuthenticateCognitoActionConfig{
			UserPoolArn: new("arn:pool"), UserPoolClientId: new("client"), UserPoolDomain: new("login"), OnUnauthenticatedRequest: "deny",
			Scope: new("email"), SessionCookieName: new("session"), SessionTimeout: new(int64(60)),
			AuthenticationRequestExtraParams: map[string]string{"prompt": "login"},
		}},
		{Type: "fixed-response", Order: new(int32(2)), FixedResponseConfig: fixed("200")[0].FixedResponseConfig},
	}
}

// httpListener answers 404 unless a rule matches.
func (w *world) httpListener(alb *string, port int32, edits ...func(*listenerInput)) *string {
	plain := func(in *listenerInput) { in.Protocol, in.DefaultActions = "HTTP", fixed("404") }
	return must(w.listen(alb, nil, port, append([]func(*listenerInput){plain}, edits...)...))
}

func withHTTPS(in *listenerInput) {
	withTLS(in)
	in.Protocol = "HTTPS"
}

func (w *world) createRule(listener *string, priority int32, edits ...func(*ruleInput)) (*string, error) {
	out, err := w.v2.CreateRule(w.ctx, edited(&ruleInput{
		ListenerArn: listener, Priority: &priority, Conditions: []v2types.RuleCondition{paths("/*")}, Actions: fixed("200"),
	}, edits))
	if err != nil {
		return nil, err
	}
	return out.Rules[0].RuleArn, nil
}

func TestALBRefusals(t *testing.T) {
	rule := func(edit func(*world, *ruleInput)) func(*world) error {
		return func(w *world) error {
			return errorOf(w.createRule(w.httpListener(w.nlb("web", application), 80), 1, func(in *ruleInput) { edit(w, in) }))
		}
	}
	when := func(conditions ...v2types.RuleCondition) func(*world) error {
		return rule(func(_ *world, in *ruleInput) { in.Conditions = conditions })
	}
	does := func(actions ...v2types.Action) func(*world) error {
		return rule(func(_ *world, in *ruleInput) { in.Actions = actions })
	}
	to := func(edits ...func(*groupInput)) func(*world) error {
		return rule(func(w *world, in *ruleInput) { in.Actions = forwardTo(w.targetGroup("web", edits...)) })
	}
	group := func(edit func(*groupInput)) func(*world) error {
		return func(w *world) error { return errorOf(w.createGroup("web", overHTTP, edit)) }
	}
	const badAction = "InvalidLoadBalancerAction"
	testRefusals(t, []refusal{
		{"one zone", validation, nlbWith(func(_ *world, in *nlbInput) { in.Type, in.Subnets = "application", in.Subnets[:1] })},
		{"a /28", "InvalidSubnet", nlbWith(func(w *world, in *nlbInput) {
			in.Type, in.Subnets = "application", []string{w.subnets[0], *must(w.createSubnet(w.vpc, "10.0.9.0/28", 1)).Subnet.SubnetId}
		})},
		{"the name of an NLB", "DuplicateLoadBalancerName", nlbWith(func(w *world, in *nlbInput) { w.nlb("web"); application(in) })},
		{"TCP listener", validation, func(w *world) error { return errorOf(w.listen(w.nlb("web", application), w.targetGroup("web"), 80)) }},
		{"near name of a policy", "SSLPolicyNotFound", func(w *world) error {
			return errorOf(w.listen(w.nlb("web", application), w.targetGroup("web", overHTTP), 443, withHTTPS, func(in *listenerInput) {
				in.SslPolicy = new("ELBSecurityPolicy-TLS13-1-2-2021-07")
			}))
		}},
		{"six values", validation, when(paths("/a", "/a/*"), hosts("a.com", "b.com", "c.com", "d.com"))},
		{"seven wildcards", validation, when(paths("/*/*/*/*", "/???"))},
		{"repeated value", validation, when(paths("/a", "/a"))},
		{"two path conditions", validation, when(paths("/a"), paths("/b"))},
		{"host without a dot", validation, when(hosts("localhost"))},
		{"host with a port", validation, when(hosts("a.com:80"))},
		{"long path", validation, when(paths("/" + strings.Repeat("a", 128)))},
		{"lookahead", validation, when(v2types.RuleCondition{Field: new("path-pattern"), RegexValues: []string{"^/(?!api)"}})},
		{"address without a length", validation, when(v2types.RuleCondition{
			Field: new("source-ip"), SourceIpConfig: &v2types.SourceIpConditionConfig{Values: []string{"10.0.0.1"}},
		})},
		{"bad transform", validation, rule(func(_ *world, in *ruleInput) { in.Transforms = rewriteURL("(", "/") })},
		{"redirect to itself", badAction, does(redirect(v2types.RedirectActionConfig{Protocol: new("HTTP"), Port: new("80")})...)},
		{"fixed 302", validation, does(fixed("302")...)},
		{"login over HTTP", badAction, does(cognito()...)},
		{"login alone", badAction, does(cognito()[0])},
		{"TCP group", "IncompatibleProtocols", to()},
		{"gRPC over HTTP", badAction, to(overHTTP, func(in *groupInput) { in.ProtocolVersion = new("GRPC") })},
		{"too many groups", "TooManyUniqueTargetGroupsPerLoadBalancer", func(w *world) error {
			w.check(w.cloud.SetQuota("target-groups-per-application-load-balancer", 0))
			return to(overHTTP)(w)
		}},
		{"priority taken", "PriorityInUse", rule(func(w *world, in *ruleInput) { must(w.createRule(in.ListenerArn, 1)) })},
		{"101st rule", "TooManyRules", rule(func(w *world, in *ruleInput) {
			for i := range int32(100) {
				must(w.createRule(in.ListenerArn, 2+i))
			}
		})},
		{"deleting the default rule", "OperationNotPermitted", func(w *world) error {
			rules := must(w.v2.DescribeRules(w.ctx, &elbv2.DescribeRulesInput{ListenerArn: w.httpListener(w.nlb("web", application), 80)})).Rules
			return errorOf(w.v2.DeleteRule(w.ctx, &elbv2.DeleteRuleInput{RuleArn: rules[0].RuleArn}))
		}},
		{"timeout as long as the interval", validation, group(func(in *groupInput) { in.HealthCheckIntervalSeconds = new(int32(5)) })},
		{"status 500", validation, group(func(in *groupInput) { in.Matcher = &v2types.Matcher{HttpCode: new("200-500")} })},
		{"TCP probe", validation, group(func(in *groupInput) { in.HealthCheckProtocol = "TCP" })},
		{"HTTP codes for gRPC", validation, group(func(in *groupInput) {
			in.ProtocolVersion, in.Matcher = new("GRPC"), &v2types.Matcher{HttpCode: new("200")}
		})},
		{"slow start with least requests", configuration, func(w *world) error {
			g := w.targetGroup("web", overHTTP)
			w.check(w.setGroupAttribute(g, "slow_start.duration_seconds", "30"))
			return w.setGroupAttribute(g, "load_balancing.algorithm.type", "least_outstanding_requests")
		}},
	})
}

// The controller rewrites a rule whenever the reply differs from what it sent.
func TestRulesComeBackAsTheyWereSent(t *testing.T) {
	inWorld(t, func(w *world) {
		listener := w.httpListener(w.nlb("web", application), 443, withHTTPS)
		sent := &ruleInput{
			ListenerArn: listener,
			Priority:    new(int32(7)),
			Actions:     cognito(),
			Transforms:  rewriteURL("^/a(.*)", "$1"),
			Conditions: []v2types.RuleCondition{
				paths("/b", "/a"),
				{Field: new("http-header"), HttpHeaderConfig: &v2types.HttpHeaderConditionConfig{
					HttpHeaderName: new("X-A"), RegexValues: []string{"a+"},
				}},
				{Field: new("query-string"), QueryStringConfig: &v2types.QueryStringConditionConfig{
					Values: []v2types.QueryStringKeyValuePair{{Value: new("v")}},
				}},
			},
		}
		must(w.v2.CreateRule(w.ctx, sent))
		got := must(w.v2.DescribeRules(w.ctx, &elbv2.DescribeRulesInput{ListenerArn: listener})).Rules[0]
		want := v2types.Rule{
			RuleArn: got.RuleArn, Priority: new("7"), IsDefault: new(false), Actions: sent.Actions,
			Conditions: sent.Conditions, Transforms: sent.Transforms,
		}
		unexported := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".noSmithyDocumentSerde" }, cmp.Ignore())
		if diff := cmp.Diff(want, got, unexported, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(v2types.RuleCondition{}, "Values")); diff != "" {
			t.Error(diff)
		}
		view, _ := w.cloud.Balancer(*must(w.createNLB("web", application)).DNSName)
		w.equal("not modelled", view.NotModelled, []string{"the action authenticate-cognito on port 443 (every client counts as logged in)"})
		w.equal("default rule", view.Rules[1], fakecloud.Rule{Port: 443, Name: "the default rule", Action: "fixed-response 404"})
	})
}

func TestRulesSwapAndPageByPriority(t *testing.T) {
	inWorld(t, func(w *world) {
		listener := w.httpListener(w.nlb("web", application), 80)
		first, second := must(w.createRule(listener, 1)), must(w.createRule(listener, 10))
		set := func(pairs ...v2types.RulePriorityPair) error {
			return errorOf(w.v2.SetRulePriorities(w.ctx, &elbv2.SetRulePrioritiesInput{RulePriorities: pairs}))
		}
		down := v2types.RulePriorityPair{RuleArn: first, Priority: new(int32(10))}
		w.refused(set(down), "PriorityInUse")
		w.check(set(down, v2types.RulePriorityPair{RuleArn: second, Priority: new(int32(1))}))
		var order []string
		for pages := elbv2.NewDescribeRulesPaginator(w.v2,
			&elbv2.DescribeRulesInput{ListenerArn: listener, PageSize: new(int32(1))}); pages.HasMorePages(); {
			r := must(pages.NextPage(w.ctx)).Rules[0]
			order = append(order, *r.Priority+" "+strconv.FormatBool(*r.RuleArn == *first))
		}
		w.equal("order", order, []string{"1 false", "10 true", "default false"})
	})
}

func callJSON(cloud *aws.Cloud, target, body string) string {
	req, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("X-Amz-Target", target)
	cloud.ServeHTTP(reply, req)
	return reply.Body.String()
}

func TestCertificateDiscovery(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cloud.AddCertificate(certificate, must(certs.New("example.com", "*.example.com")))
		list := func(body string) string { return callJSON(w.cloud, "CertificateManager.ListCertificates", body) }
		w.equal("listed without its key type", strings.Contains(list(`{}`), certificate), false)
		w.equal("listed with it",
			strings.Contains(list(`{"CertificateStatuses":["ISSUED"],"Includes":{"keyTypes":["EC_prime256v1"]}}`), certificate), true)
		var got struct {
			Certificate struct{ SubjectAlternativeNames []string }
		}
		w.check(json.Unmarshal([]byte(callJSON(w.cloud, "CertificateManager.DescribeCertificate",
			`{"CertificateArn":"`+certificate+`"}`)), &got))
		w.equal("names", got.Certificate.SubjectAlternativeNames, []string{"example.com", "*.example.com"})
		w.equal("bad JSON", strings.Contains(list(`[`), "SerializationException"), true)
	})
}

func TestCertificateOfAnotherRegion(t *testing.T) {
	inWorld(t, func(w *world) {
		const far = "arn:aws:acm:eu-west-1:000000000000:certificate/web"
		use := func(in *listenerInput) { in.Certificates[0].CertificateArn = new(far) }
		for _, err := range []error{
			errorOf(w.listen(w.nlb("nlb"), w.targetGroup("tcp"), 443, withTLS, use)),
			errorOf(w.listen(w.nlb("alb", application), w.targetGroup("http", overHTTP), 443, withHTTPS, use)),
			errorOf(w.createClassic("elb", func(in *classicInput) {
				in.Listeners[0].Protocol, in.Listeners[0].SSLCertificateId = new("ssl"), new(far)
			})),
		} {
			if w.refused(err, "CertificateNotFound"); err != nil && !strings.Contains(err.Error(), "it is in the region eu-west-1") {
				t.Errorf("%v does not name the region", err)
			}
		}
	})
}

func TestWebACLIsAttachedAndNotModelled(t *testing.T) {
	inWorld(t, func(w *world) {
		const acl = "arn:aws:wafv2:us-east-1:000000000000:regional/webacl/web/1"
		alb := must(w.createNLB("web", application))
		request := `{"ResourceArn":"` + *alb.LoadBalancerArn + `","WebACLArn":"` + acl + `"}`
		callJSON(w.cloud, "AWSWAF_20190729.AssociateWebACL", request)
		w.equal("reply", callJSON(w.cloud, "AWSWAF_20190729.GetWebACLForResource", request), `{"WebACL":{"ARN":"`+acl+`"}}`+"\n")
		view, _ := w.cloud.Balancer(*alb.DNSName)
		w.equal("not modelled", view.NotModelled, []string{"the web ACL " + acl + " (it blocks nothing)"})
	})
}

func TestPrefixListsAreDescribed(t *testing.T) {
	inWorld(t, func(w *world) {
		id := must(w.cloud.AddPrefixList(aws.PrefixList{Name: "office", Ranges: []netip.Prefix{netip.MustParsePrefix("203.0.113.0/24")}}))
		lists := must(w.ec2.DescribeManagedPrefixLists(w.ctx,
			&ec2.DescribeManagedPrefixListsInput{Filters: filters("prefix-list-name", "office")}))
		w.equal("ID", *lists.PrefixLists[0].PrefixListId, id)
		entries := must(w.ec2.GetManagedPrefixListEntries(w.ctx, &ec2.GetManagedPrefixListEntriesInput{PrefixListId: &id}))
		w.equal("entry", *entries.Entries[0].Cidr, "203.0.113.0/24")
	})
}

func TestNLBSaysThatItHasNoSourceNATPrefix(t *testing.T) {
	inWorld(t, func(w *world) {
		w.equal("setting", string(must(w.createNLB("web")).EnablePrefixForIpv6SourceNat), "off")
	})
}
