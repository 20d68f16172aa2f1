package lbc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	everyone   = "0.0.0.0/0"
	backendTag = "elbv2.k8s.aws/resource"
	backendID  = "backend-sg"
)

// security is how a balancer is guarded (upstream's docs/deploy/security_groups.md).
type security struct {
	// frontend, if not empty, names a group of the balancer's own, whose rules admit its clients.
	frontend string
	rules    []api.Rule
	// named are the user's groups, in place of that one.
	named []string
	// shared adds the cluster's backend group, which has no rules: the nodes' rules refer to it.
	shared bool
	// backend is that group's ID, once the model is built.
	backend string
}

// findGroups resolves the user's groups. It makes the backend group if there is none, as upstream does in the
// middle of building a model, so that is there even if the rest of the model is refused.
func (c *Controller) findGroups(ctx context.Context, m *model) (err error) {
	if m.security.named, err = c.resolveGroups(ctx, m.security.named); err != nil || !m.security.shared {
		return err
	}
	// Upstream remembers the group's ID, so a read that fails here must not leave the stack counted as a user.
	if m.security.backend, err = c.ensureBackendGroup(ctx); err == nil {
		c.stackOf(provider.Object(m.id)).shares = true
	}
	return err
}

// resolveGroups turns IDs and Name tags into IDs.
func (c *Controller) resolveGroups(ctx context.Context, list []string) ([]string, error) {
	ids, names := api.SplitIDs(list, "sg-")
	if len(ids) > 0 {
		if _, err := c.Groups(ctx, ids); err != nil {
			return nil, api.Wrap("couldn't find all security groups", err)
		}
	}
	if len(names) == 0 {
		return ids, nil
	}
	groups, err := c.Groups(ctx, nil, c.InVPC(api.Filter("tag:Name", names...))...)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, g := range groups {
		name, _ := api.Tag(g.Tags, "Name")
		ids, found = append(ids, g.ID), append(found, name)
	}
	if len(api.Missing(names, found)) > 0 {
		return nil, fmt.Errorf("couldn't find all security groups: requested names [%s] but found [%s]",
			strings.Join(names, ", "), strings.Join(found, ", "))
	}
	return ids, nil
}

// attached is the security groups of a balancer.
type attached struct {
	all []string
	// backend is the shared one among them, or "".
	backend string
}

func (c *Controller) ensureSecurityGroups(ctx context.Context, m *model) (groups attached, err error) {
	groups.all = slices.Clone(m.security.named)
	if m.security.frontend != "" {
		id, err := c.ensureFrontendGroup(ctx, m)
		if err != nil {
			return groups, err
		}
		groups.all = append(groups.all, id)
	}
	if m.security.shared {
		groups.backend = m.security.backend
		groups.all = append(groups.all, groups.backend)
	}
	return groups, err
}

func (c *Controller) groupsTagged(ctx context.Context, filter ec2types.Filter) ([]api.Group, error) {
	return c.Groups(ctx, nil, c.InVPC(api.Filter("tag:"+clusterTag, c.Cluster), filter)...)
}

func (c *Controller) frontendGroups(ctx context.Context, id stackID) ([]api.Group, error) {
	return c.groupsTagged(ctx, api.Filter("tag:"+id.tag("stack"), id.String()))
}

func (c *Controller) backendGroups(ctx context.Context) ([]api.Group, error) {
	return c.groupsTagged(ctx, api.Filter("tag:"+backendTag, backendID))
}

func (c *Controller) ensureFrontendGroup(ctx context.Context, m *model) (id string, err error) {
	found, err := c.frontendGroups(ctx, m.id)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		tags := c.tagsFor(m.id, "ManagedLBSecurityGroup", m.tags)
		if id, err = c.CreateGroup(ctx, m.security.frontend, "[k8s] Managed SecurityGroup for LoadBalancer", tags); err != nil {
			return "", err
		}
		found = []api.Group{{ID: id}}
	}
	g, rules := found[0], m.security.rules
	return g.ID, c.changeRules(ctx, g.ID, api.Without(rules, g.Rules), api.Without(g.Rules, rules))
}

// admitting returns the rules that let some IPv4 ranges and prefix lists in to a port.
func admitting(protocol string, port int32, ranges, lists []string) (rules []api.Rule) {
	for _, cidr := range ranges {
		if !strings.Contains(cidr, ":") {
			rules = append(rules, api.PortRule(protocol, port, cidr, ""))
		}
	}
	for _, list := range lists {
		rules = append(rules, api.Rule{Protocol: protocol, From: port, To: port, PrefixList: list})
	}
	return rules
}

// changeRules adds before it removes, so that traffic never lacks a rule, unless the group is too full for that.
func (c *Controller) changeRules(ctx context.Context, group string, add, remove []api.Rule) error {
	err := c.Authorize(ctx, group, add)
	full := api.Is(err, "RulesPerSecurityGroupLimitExceeded") && len(remove) > 0
	if err != nil && !full {
		return err
	}
	if err := c.Revoke(ctx, group, remove); err != nil || !full {
		return err
	}
	return c.Authorize(ctx, group, add)
}

func (c *Controller) ensureBackendGroup(ctx context.Context) (id string, err error) {
	c.usedBackend = true
	found, err := c.backendGroups(ctx)
	if err != nil {
		return "", err
	}
	if len(found) > 0 {
		return found[0].ID, nil
	}
	return c.CreateGroup(ctx, "k8s-traffic-"+c.Cluster+"-"+api.Hash(c.Cluster), "[k8s] Shared Backend SecurityGroup for LoadBalancer",
		map[string]string{clusterTag: c.Cluster, backendTag: backendID})
}

// knowsAll is false after a restart, until every Service and group with resources has been deployed again.
func (c *Controller) knowsAll() bool {
	unknown := func(o provider.Object) bool { return c.stacks[o] == nil || !c.stacks[o].known }
	services, _ := c.services.List(labels.Everything()) // a lister cannot fail
	ingresses, _ := c.ingresses.List(labels.Everything())
	return c.knowsGateways() && !slices.ContainsFunc(services, func(svc *corev1.Service) bool {
		return hasFinalizer(svc) && unknown(provider.ObjectOf(serviceKind, svc))
	}) &&
		!slices.ContainsFunc(ingresses, func(ing *networkingv1.Ingress) bool {
			return slices.ContainsFunc(api.Map(alb.HeldBy(ing), groupObject), unknown)
		})
}

// othersMayShare reports whether the backend group could still be in use. Upstream counts its users by Ingress, so
// one that leaves a group no longer counts in the group that it has joined (pkg/networking/backend_sg_provider.go).
func (c *Controller) othersMayShare(leaving []provider.Object) bool {
	for _, s := range c.stacks {
		if s.shares && (len(s.told) == 0 || len(api.Missing(s.told, leaving)) > 0) {
			return true
		}
	}
	return !c.knowsAll()
}
