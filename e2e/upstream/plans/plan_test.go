//go:build e2e

package plans

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
)

// A plan is the value of the annotation dry-run-plan. Its fields are those of the SDK's types, but for the case of their names.
type plan struct {
	ID        string
	Resources struct {
		Balancers map[string]resource[balancer]    `json:"AWS::ElasticLoadBalancingV2::LoadBalancer"`
		Listeners map[string]resource[listener]    `json:"AWS::ElasticLoadBalancingV2::Listener"`
		Rules     map[string]resource[rule]        `json:"AWS::ElasticLoadBalancingV2::ListenerRule"`
		Groups    map[string]resource[targetGroup] `json:"AWS::ElasticLoadBalancingV2::TargetGroup"`
		Bindings  map[string]resource[binding]     `json:"K8S::ElasticLoadBalancingV2::TargetGroupBinding"`
	}
}

type resource[T any] struct{ Spec T }

// attributes are a list of keys and values in no order.
type attributes map[string]string

func (a *attributes) UnmarshalJSON(data []byte) error {
	var pairs []struct{ Key, Value string }
	err := json.Unmarshal(data, &pairs)
	*a = attributes{}
	for _, p := range pairs {
		(*a)[p.Key] = p.Value
	}
	return err
}

// A count is the length of a list. A plan does not name its certificates, so only the accounts show which they are.
type count int

func (n *count) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	err := json.Unmarshal(data, &items)
	*n = count(len(items))
	return err
}

// balancer leaves subnets and security groups to the comparison of accounts.
type balancer struct {
	Name, Scheme, IPAddressType string
	LoadBalancerAttributes      attributes
	Tags                        map[string]string
}

type listener struct {
	Port                 int32
	Protocol, SSLPolicy  string
	DefaultActions       []types.Action
	Certificates         count
	ALPNPolicy           []string
	MutualAuthentication *types.MutualAuthenticationAttributes
	ListenerAttributes   attributes
	Tags                 map[string]string
}

type rule struct {
	Priority   int
	Conditions []types.RuleCondition
	Actions    []types.Action
	Transforms []types.RuleTransform
	Tags       map[string]string
}

type targetGroup struct {
	Name, TargetType, Protocol, ProtocolVersion string
	Port                                        int32
	HealthCheckConfig                           healthCheck
	TargetGroupAttributes                       attributes
	Tags                                        map[string]string
}

type healthCheck struct {
	Port                                                                            intstr.IntOrString
	Protocol, Path                                                                  string
	Matcher                                                                         types.Matcher
	IntervalSeconds, TimeoutSeconds, HealthyThresholdCount, UnhealthyThresholdCount int32
}

type binding struct {
	Template struct {
		Spec struct {
			ServiceRef struct {
				Name string
				Port intstr.IntOrString
			}
			NodeSelector            metav1.LabelSelector
			MultiClusterTargetGroup bool
		}
	}
}

var reference = regexp.MustCompile(`\{"\$ref":"#/resources/[^/]+/([^"]+)/status/\w+"\}`)

// readPlan puts in place of each reference the ID of the resource.
func readPlan(annotation string) (p plan, err error) {
	err = json.Unmarshal([]byte(reference.ReplaceAllString(annotation, `"$1"`)), &p)
	return p, err
}

// planOf writes lbsim's model as the controller would.
func planOf(id alb.GroupID, m *alb.Model) (p plan) {
	r := &p.Resources
	p.ID = id.String()
	r.Balancers = map[string]resource[balancer]{"LoadBalancer": {balancer{m.Name, m.Scheme, m.AddressType, m.Attributes, m.Tags}}}
	r.Listeners, r.Rules = map[string]resource[listener]{}, map[string]resource[rule]{}
	r.Groups, r.Bindings = map[string]resource[targetGroup]{}, map[string]resource[binding]{}
	for _, l := range m.Listeners {
		r.Listeners[strconv.Itoa(int(l.Port))] = resource[listener]{
			listener{l.Port, l.Protocol, l.Policy, redacted(l.Default.Actions), count(len(l.Certificates)), l.ALPN, l.Mutual, l.Attributes, l.Tags},
		}
		for i, own := range l.Rules {
			r.Rules[fmt.Sprintf("%d:%d", l.Port, i+1)] = resource[rule]{
				rule{i + 1, own.Conditions, redacted(own.Actions), own.Transforms, own.Tags},
			}
		}
	}
	for _, g := range m.TargetGroups {
		k, matcher := g.Check, types.Matcher{HttpCode: &g.Check.Codes}
		if g.Version == "GRPC" {
			matcher = types.Matcher{GrpcCode: &k.Codes}
		}
		health := healthCheck{intstr.Parse(k.Port), k.Protocol, k.Path, matcher, k.Interval, k.Timeout, k.Healthy, k.Unhealthy}
		r.Groups[g.ID] = resource[targetGroup]{targetGroup{g.Name, g.TargetType, g.Protocol, g.Version, g.Port, health, g.Attributes, g.Tags}}
		var b binding
		spec := &b.Template.Spec
		spec.ServiceRef.Name, spec.ServiceRef.Port = g.Service.Name, g.Service.Port
		spec.NodeSelector.MatchLabels, spec.MultiClusterTargetGroup = g.NodeLabels, g.MultiCluster
		if g.Nodes != nil {
			spec.NodeSelector = *g.Nodes
		}
		r.Bindings[g.ID] = resource[binding]{b}
	}
	return p
}

// redacted hides an OIDC client, as the plan does.
func redacted(actions []types.Action) []types.Action {
	for _, a := range actions {
		if c := a.AuthenticateOidcConfig; c != nil {
			c.ClientId, c.ClientSecret = new("[REDACTED]"), new("[REDACTED]")
		}
	}
	return actions
}

// discover stands for ACM while a model is built. The provider's own search is tested by the comparison of accounts.
func discover(hosts []string) (found []string, _ error) {
	for arn, names := range certificates {
		if slices.ContainsFunc(names, func(name string) bool {
			return slices.ContainsFunc(hosts, func(host string) bool { return alb.Covers(name, host) })
		}) {
			found = append(found, arn)
		}
	}
	slices.Sort(found)
	return found, nil
}

// facts are the leaves of a JSON document, by their paths. Empty strings and nulls are left out.
type facts map[string]string

func (f facts) add(path string, value any) {
	var tree any
	check(json.Unmarshal(must(json.Marshal(value)), &tree))
	f.walk(path, tree)
}

func (f facts) walk(path string, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, branch := range tree {
			f.walk(path+"."+key, branch)
		}
	case []any:
		for i, branch := range tree {
			f.walk(fmt.Sprintf("%s[%d]", path, i), branch)
		}
	case nil:
	default:
		if text := fmt.Sprint(tree); text != "" {
			f[path] = text
		}
	}
}

// differences has a line for each fact on which the controller and lbsim disagree.
func differences(upstream, own facts) string {
	var lines []string
	for _, side := range []facts{upstream, own} {
		for path := range side {
			if upstream[path] != own[path] {
				lines = append(lines, fmt.Sprintf("%s\n    controller: %s\n    lbsim:      %s",
					path, cmp.Or(upstream[path], "(none)"), cmp.Or(own[path], "(none)")))
			}
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	const most = 6
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
