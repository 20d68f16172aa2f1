package lbc

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// The controller finds what it made by these tags, never by name, so a crash leaves nothing that it cannot find again.
const (
	clusterTag = "elbv2.k8s.aws/cluster"

	tagBatch = 20
)

// A tagged is a balancer or a target group of some stack.
type tagged[T any] struct {
	resource T
	arn      string
	tags     map[string]string
}

// A stackID names the Service, the group or the Gateway that resources belong to.
type stackID provider.Object

func (id stackID) String() string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// tag returns the key of one of the stack's tags and labels.
func (id stackID) tag(name string) string {
	switch id.Kind {
	case serviceKind:
		return "service.k8s.aws/" + name
	case groupKind:
		return "ingress.k8s.aws/" + name
	}
	return id.Kind + "/" + name
}

// labels are those of the stack's bindings.
func (id stackID) labels() labels.Set {
	if id.Namespace == "" {
		return labels.Set{id.tag("stack"): id.Name}
	}
	return labels.Set{id.tag("stack-namespace"): id.Namespace, id.tag("stack-name"): id.Name}
}

// tagsFor returns the tags of one of a stack's resources: the user's, and the controller's over them.
func (c *Controller) tagsFor(id stackID, resource string, own map[string]string) map[string]string {
	return labels.Merge(own, labels.Set{clusterTag: c.Cluster, id.tag("stack"): id.String(), id.tag("resource"): resource})
}

func (c *Controller) balancersOf(ctx context.Context, id stackID) ([]tagged[types.LoadBalancer], error) {
	pages := elbv2.NewDescribeLoadBalancersPaginator(c.ELBv2, &elbv2.DescribeLoadBalancersInput{})
	all, err := api.All(ctx, pages, func(page *elbv2.DescribeLoadBalancersOutput) []types.LoadBalancer { return page.LoadBalancers })
	if err != nil {
		return nil, err
	}
	return ofStack(ctx, c, id, all, func(lb types.LoadBalancer) string { return aws.ToString(lb.LoadBalancerArn) })
}

func (c *Controller) targetGroupsOf(ctx context.Context, id stackID) ([]tagged[types.TargetGroup], error) {
	all, err := c.TargetGroups(ctx, nil)
	if err != nil {
		return nil, err
	}
	return ofStack(ctx, c, id, all, func(g types.TargetGroup) string { return aws.ToString(g.TargetGroupArn) })
}

// ofStack keeps the resources whose tags name the stack.
func ofStack[T any](ctx context.Context, c *Controller, id stackID, all []T, arn func(T) string) ([]tagged[T], error) {
	var own []tagged[T]
	for batch := range slices.Chunk(all, tagBatch) {
		arns := api.Map(batch, arn)
		out, err := c.ELBv2.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
		if err != nil {
			return nil, err
		}
		for _, d := range out.TagDescriptions {
			tags := api.AttributesOf(d.Tags, func(t types.Tag) (_, _ *string) { return t.Key, t.Value })
			if i := slices.Index(arns, aws.ToString(d.ResourceArn)); i >= 0 && tags[clusterTag] == c.Cluster &&
				tags[id.tag("stack")] == id.String() {
				own = append(own, tagged[T]{batch[i], arns[i], tags})
			}
		}
	}
	return own, nil
}

func (c *Controller) setTags(ctx context.Context, arn string, want, have map[string]string) error {
	if changed := api.Attributes(want).Changes(have); len(changed) > 0 {
		if _, err := c.ELBv2.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: []string{arn}, Tags: api.ELBv2Tags(changed)}); err != nil {
			return err
		}
	}
	surplus := api.Missing(slices.Sorted(maps.Keys(have)), slices.Collect(maps.Keys(want)))
	if len(surplus) == 0 {
		return nil
	}
	_, err := c.ELBv2.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: surplus})
	return err
}
