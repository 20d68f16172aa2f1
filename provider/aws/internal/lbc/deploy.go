package lbc

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/wafv2"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	deleteEvery = 2 * time.Second
	deleteFor   = 2 * time.Minute
)

// deploy creates in upstream's order, security groups first and bindings last,
// and then removes what is left over in the reverse order.
func (c *Controller) deploy(ctx context.Context, m *model, s *stack) (hostname string, err error) {
	groups, err := c.ensureSecurityGroups(ctx, m)
	if err != nil {
		return "", err
	}
	arns, leftOver, err := c.ensureTargetGroups(ctx, m)
	if err != nil {
		return "", err
	}
	lb, err := c.ensureBalancer(ctx, m, groups.all)
	if err != nil {
		return "", err
	}
	if err := c.ensureListeners(ctx, m, lb.LoadBalancerArn, arns); err != nil {
		return "", err
	}
	if err := c.rebind(ctx, m.id,
		api.Map(m.groups, func(g targetGroup) *binding { return c.bindingFor(m, g, arns[g.id], groups.backend) })); err != nil {
		return "", err
	}
	if err := c.ensureWebACL(ctx, lb.LoadBalancerArn, m.webACL); err != nil {
		return "", err
	}
	s.shares, s.known = m.security.shared, true
	return aws.ToString(lb.DNSName), c.sweep(ctx, m.id, s, leftOver, groups.all)
}

func (c *Controller) tearDown(ctx context.Context, id stackID, s *stack) error {
	balancers, err := c.balancersOf(ctx, id)
	if err != nil {
		return err
	}
	for _, lb := range balancers {
		if err := c.deleteBalancer(ctx, lb.arn); err != nil {
			return err
		}
	}
	if err := c.rebind(ctx, id, nil); err != nil {
		return err
	}
	groups, err := c.targetGroupsOf(ctx, id)
	if err != nil {
		return err
	}
	s.shares, s.known = false, true
	return c.sweep(ctx, id, s, groups, nil)
}

// sweep deletes the given target groups, and the stack's security groups that are not attached.
func (c *Controller) sweep(ctx context.Context, id stackID, s *stack, groups []tagged[types.TargetGroup], attached []string) error {
	for _, g := range groups {
		if err := whileInUse(ctx, "ResourceInUse", func() error { return c.DeleteTargetGroup(ctx, g.arn) }); err != nil {
			return api.Wrap("failed to delete targetGroup", err)
		}
	}
	unused, err := c.frontendGroups(ctx, id)
	if err != nil {
		return err
	}
	if err := c.deleteGroups(ctx, unused, attached); err != nil || s.shares || c.othersMayShare(s.leaving) {
		return err
	}
	backend, err := c.backendGroups(ctx)
	if err != nil || len(backend) == 0 {
		return err
	}
	// Upstream deletes only a backend group that it has used since it started (releaseSG in pkg/networking/backend_sg_provider.go).
	if err := c.syncNodeRules(ctx); err != nil || !c.usedBackend {
		return err
	}
	if err := c.deleteGroups(ctx, backend, attached); err != nil {
		return releaseError{err}
	}
	return nil
}

// A releaseError is a failure to delete the backend group, of which upstream makes no event.
type releaseError struct{ error }

func (e releaseError) Unwrap() error { return e.error }

func (c *Controller) deleteGroups(ctx context.Context, unused []api.Group, attached []string) error {
	for _, g := range unused {
		if slices.Contains(attached, g.ID) {
			continue
		}
		if err := whileInUse(ctx, "DependencyViolation", func() error { return c.DeleteGroup(ctx, g.ID) }); err != nil {
			return api.Wrap("failed to delete securityGroup", err)
		}
	}
	return nil
}

// whileInUse repeats a deletion for as long as AWS answers with the code.
func whileInUse(ctx context.Context, code string, remove func() error) (last error) {
	// The limit falls between two tries, so that chance does not decide whether the last is made.
	_ = wait.PollUntilContextTimeout(ctx, deleteEvery, deleteFor-deleteEvery/2, true, func(context.Context) (bool, error) {
		last = remove()
		return !api.Is(last, code), nil
	})
	return last
}

// ensureBalancer deletes a balancer of the wrong scheme before it makes the new one, which has another hostname.
func (c *Controller) ensureBalancer(ctx context.Context, m *model, groups []string) (*types.LoadBalancer, error) {
	tags := c.tagsFor(m.id, "LoadBalancer", m.tags)
	var lb *types.LoadBalancer
	var err error
	switch {
	case m.existing == nil:
	case m.existing.resource.Scheme != m.scheme:
		err = c.deleteBalancer(ctx, m.existing.arn)
	default:
		lb = &m.existing.resource
		if err = c.setTags(ctx, m.existing.arn, tags, m.existing.tags); err == nil {
			err = c.updateBalancer(ctx, m, lb, groups)
		}
	}
	if err != nil {
		return nil, err
	}
	if lb == nil {
		out, err := c.ELBv2.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
			Name: &m.name, Type: m.kind, Scheme: m.scheme, IpAddressType: types.IpAddressTypeIpv4,
			SubnetMappings: m.mappings, SecurityGroups: groups, Tags: api.ELBv2Tags(tags),
		})
		if err != nil {
			return nil, err
		}
		if len(out.LoadBalancers) == 0 {
			return nil, errors.New("CreateLoadBalancer returned no load balancer")
		}
		lb = &out.LoadBalancers[0]
	}
	have, err := c.BalancerAttributes(ctx, lb.LoadBalancerArn)
	if err != nil {
		return nil, err
	}
	return lb, c.SetBalancerAttributes(ctx, lb.LoadBalancerArn, m.attributes.Changes(have))
}

func sameSet(a, b []string) bool { return len(api.Missing(a, b))+len(api.Missing(b, a)) == 0 }

func (c *Controller) updateBalancer(ctx context.Context, m *model, lb *types.LoadBalancer, groups []string) error {
	if !sameSet(groups, lb.SecurityGroups) {
		if _, err := c.ELBv2.SetSecurityGroups(ctx,
			&elbv2.SetSecurityGroupsInput{LoadBalancerArn: lb.LoadBalancerArn, SecurityGroups: groups}); err != nil {
			return err
		}
	}
	if sameSet(api.SubnetIDs(m.subnets), api.BalancerSubnets(lb)) {
		return nil
	}
	_, err := c.ELBv2.SetSubnets(ctx, &elbv2.SetSubnetsInput{LoadBalancerArn: lb.LoadBalancerArn, SubnetMappings: m.mappings})
	return err
}

// deleteBalancer lifts deletion protection: only the annotation really protects.
func (c *Controller) deleteBalancer(ctx context.Context, arn string) error {
	remove := &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &arn}
	_, err := c.ELBv2.DeleteLoadBalancer(ctx, remove)
	if !api.Is(err, "OperationNotPermitted") || !strings.Contains(err.Error(), "deletion protection") {
		return err
	}
	if err := c.SetBalancerAttributes(ctx, &arn, api.Attributes{deletionProtection: "false"}); err != nil {
		return err
	}
	_, err = c.ELBv2.DeleteLoadBalancer(ctx, remove)
	return err
}

// ensureWebACL attaches or detaches one. Without the annotation a web ACL stays as it is.
func (c *Controller) ensureWebACL(ctx context.Context, balancer *string, want string) error {
	if want == "" {
		return nil
	}
	out, err := c.WAF.GetWebACLForResource(ctx, &wafv2.GetWebACLForResourceInput{ResourceArn: balancer})
	verb := "update"
	switch {
	case err != nil:
		verb = "get"
	case want == "none" && out.WebACL != nil:
		verb = "delete"
		_, err = c.WAF.DisassociateWebACL(ctx, &wafv2.DisassociateWebACLInput{ResourceArn: balancer})
	case want != "none" && (out.WebACL == nil || aws.ToString(out.WebACL.ARN) != want):
		if out.WebACL == nil {
			verb = "create"
		}
		_, err = c.WAF.AssociateWebACL(ctx, &wafv2.AssociateWebACLInput{ResourceArn: balancer, WebACLArn: &want})
	}
	return api.Wrap("failed to "+verb+" WAFv2 webACL association on LoadBalancer", err)
}
