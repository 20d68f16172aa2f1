package lbc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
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
	// frontend asks for a group of the Service's own, which admits its clients.
	frontend bool
	// named are the user's groups, in place of that one.
	named []string
	// shared adds the cluster's backend group, which has no rules: the nodes' rules refer to it.
	shared bool
	// byAddress is for a balancer without groups: the nodes' rules then name address ranges.
	byAddress bool
}

func (m *model) readSecurity(r *reader) security {
	disabled, named := r.flag(settings.NoSecurityGroups, false), settings.SecurityGroups.List(r.svc)
	// AWS cannot add groups to an NLB that was made without, nor take the last away.
	guarded := m.existing != nil && len(m.existing.resource.SecurityGroups) > 0
	switch {
	case disabled && guarded:
		r.fail("conflicting security groups configuration")
	case disabled, m.existing != nil && !guarded:
		return security{byAddress: r.flag(settings.ManageNodeRules, true)}
	case len(named) > 0:
		return security{named: named, shared: r.flag(settings.ManageNodeRules, false)}
	}
	return security{frontend: true, shared: true}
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
		return nil, fmt.Errorf("couldn't find all security groups: requested names [%s] but found [%s]", strings.Join(names, ", "), strings.Join(found, ", "))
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
	if m.security.frontend {
		id, err := c.ensureFrontendGroup(ctx, m)
		if err != nil {
			return groups, err
		}
		groups.all = append(groups.all, id)
	}
	if m.security.shared {
		groups.backend, err = c.ensureBackendGroup(ctx)
		groups.all = append(groups.all, groups.backend)
	}
	return groups, err
}

func (c *Controller) groupsTagged(ctx context.Context, filter ec2types.Filter) ([]api.Group, error) {
	return c.Groups(ctx, nil, c.InVPC(api.Filter("tag:"+clusterTag, c.Cluster), filter)...)
}

func (c *Controller) frontendGroups(ctx context.Context, svc *corev1.Service) ([]api.Group, error) {
	return c.groupsTagged(ctx, api.Filter("tag:"+stackTag, stackID(svc)))
}

func (c *Controller) backendGroups(ctx context.Context) ([]api.Group, error) {
	return c.groupsTagged(ctx, api.Filter("tag:"+backendTag, backendID))
}

func (c *Controller) ensureFrontendGroup(ctx context.Context, m *model) (id string, err error) {
	svc := m.svc
	found, err := c.frontendGroups(ctx, svc)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		name := api.Name(svc.Namespace, svc.Name, c.Cluster, svc.Name, svc.Namespace, string(svc.UID))
		if id, err = c.CreateGroup(ctx, name, "[k8s] Managed SecurityGroup for LoadBalancer", c.tagsFor(m, "ManagedLBSecurityGroup")); err != nil {
			return "", err
		}
		found = []api.Group{{ID: id}}
	}
	sources := m.sources
	if sources == nil && !settings.PrefixLists.Set(svc) {
		sources = []string{everyone}
	}
	var rules []api.Rule
	for _, cidr := range sources {
		for _, port := range svc.Spec.Ports {
			rules = append(rules, api.PortRule(strings.ToLower(string(port.Protocol)), port.Port, cidr, ""))
		}
		if settings.PathMTU.In(svc) == "on" {
			rules = append(rules, api.MTURule(cidr, ""))
		}
	}
	g := found[0]
	return g.ID, c.changeRules(ctx, g.ID, api.Without(rules, g.Rules), api.Without(g.Rules, rules))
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

// knowsAll is false after a restart, until every Service with resources has been deployed again.
func (c *Controller) knowsAll() bool {
	all, _ := c.services.List(labels.Everything()) // a lister cannot fail
	return !slices.ContainsFunc(all, func(svc *corev1.Service) bool {
		s := c.stacks[provider.ObjectOf("service", svc)]
		return hasFinalizer(svc) && (s == nil || !s.known)
	})
}

// othersMayShare reports whether the backend group could still be in use.
func (c *Controller) othersMayShare() bool {
	for _, s := range c.stacks {
		if s.shares {
			return true
		}
	}
	return !c.knowsAll()
}
