package ccm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	createAttempts = 30
	deleteEvery    = 5 * time.Second
	deleteFor      = 10 * time.Minute
)

func (b *Balancers) groups(ctx context.Context, ids []string, filters ...ec2types.Filter) ([]api.Group, error) {
	groups, err := b.Groups(ctx, ids, filters...)
	return groups, api.Quote("error listing AWS security groups", err)
}

func (b *Balancers) group(ctx context.Context, id string) (api.Group, error) {
	groups, err := b.groups(ctx, []string{id})
	if len(groups) == 0 {
		return api.Group{}, cmp.Or(err, fmt.Errorf("security group not found: %s", id))
	}
	return groups[0], nil
}

// taggedGroups returns the cluster's security groups by ID.
func (b *Balancers) taggedGroups(ctx context.Context) (map[string]api.Group, error) {
	all, err := b.groups(ctx, nil)
	if err != nil {
		return nil, api.Quote("error querying for tagged security groups", err)
	}
	tagged := map[string]api.Group{}
	for _, g := range all {
		if b.tagged(g.Tags) {
			tagged[g.ID] = g
		}
	}
	return tagged, nil
}

// ensureGroup finds or makes the security group of a Classic balancer.
func (b *Balancers) ensureGroup(ctx context.Context, r *request) (id string, err error) {
	name := "k8s-elb-" + r.name
	description := fmt.Sprintf("Security group for Kubernetes ELB %s (%s/%s)", r.name, r.svc.Namespace, r.svc.Name)
	for attempt := 1; ; attempt++ {
		found, err := b.groups(ctx, nil, b.InVPC(api.Filter("group-name", name))...)
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			return found[0].ID, b.repairTag(ctx, found[0])
		}
		// EC2's reads lag its writes, so a group can exist and not be listed yet.
		id, err := b.CreateGroup(ctx, name, description, b.groupTags(r.svc))
		if !api.Is(err, "InvalidGroup.Duplicate") || attempt == createAttempts {
			return id, err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (b *Balancers) repairTag(ctx context.Context, g api.Group) error {
	switch lifecycle, _ := api.Tag(g.Tags, b.ClusterTag()); lifecycle {
	case ownedLifecycle:
		return nil
	case "":
		_, err := b.EC2.CreateTags(ctx, &ec2.CreateTagsInput{
			Resources: []string{g.ID}, Tags: api.EC2Tags(map[string]string{b.ClusterTag(): ownedLifecycle}),
		})
		return api.Quote(fmt.Sprintf("error adding missing tags to resource %q", g.ID), err)
	default:
		return fmt.Errorf("resource %q has tag belonging to another cluster: %q=%q (expected %q)",
			g.ID, b.ClusterTag(), lifecycle, ownedLifecycle)
	}
}

// setRules makes these the only rules of a group.
func (b *Balancers) setRules(ctx context.Context, id string, rules []api.Rule) error {
	g, err := b.group(ctx, id)
	if err != nil {
		return err
	}
	if err := b.Authorize(ctx, id, api.Without(rules, g.Rules)); err != nil {
		return api.Quote("error authorizing security group ingress", err)
	}
	return api.Quote("error revoking security group ingress", b.Revoke(ctx, id, api.Without(g.Rules, rules)))
}

// addRules reads the group again and adds those that it lacks.
func (b *Balancers) addRules(ctx context.Context, id string, rules ...api.Rule) error {
	if len(rules) == 0 {
		return nil
	}
	g, err := b.group(ctx, id)
	if err != nil {
		return err
	}
	return api.Quote("error authorizing security group ingress", b.Authorize(ctx, id, api.Without(rules, g.Rules)))
}

// removeRules reads the group again and removes those that it has.
func (b *Balancers) removeRules(ctx context.Context, id string, rules ...api.Rule) error {
	if len(rules) == 0 {
		return nil
	}
	g, err := b.group(ctx, id)
	if err != nil {
		return err
	}
	return b.Revoke(ctx, id, api.Without(rules, api.Without(rules, g.Rules)))
}

// referrers returns the groups with a rule whose source is the given group.
func (b *Balancers) referrers(ctx context.Context, id string) ([]api.Group, error) {
	groups, err := b.groups(ctx, nil, api.Filter("ip-permission.group-id", id))
	return groups, api.Wrap("error building security group rule references: error querying security groups for ELB", err)
}

// disposableGroups returns those of a balancer's groups that go with it: the
// cluster's own, unless an annotation names them.
func (b *Balancers) disposableGroups(ctx context.Context, svc *corev1.Service, attached []string) ([]string, error) {
	groups, err := b.groups(ctx, nil, api.Filter("group-id", attached...))
	if err != nil {
		return nil, api.Quote("error querying security groups for ELB", err)
	}
	var ids []string
	for _, g := range groups {
		if b.owned(g.Tags) || b.tagged(g.Tags) && !isNLB(svc) {
			ids = append(ids, g.ID)
		}
	}
	return api.Missing(ids, slices.Concat(settings.SecurityGroups.List(svc), settings.ExtraSecurityGroups.List(svc))), nil
}

// dropGroups follows the detaching of groups from a balancer: the cluster's rules
// that refer to them go, and so do the groups that the cluster owns.
func (b *Balancers) dropGroups(ctx context.Context, balancer string, ids []string) error {
	var owned []string
	for _, id := range ids {
		g, err := b.group(ctx, id)
		if err != nil {
			return fmt.Errorf("unable to validate if security group %q is owned by the controller: %w", id, err)
		}
		referrers, err := b.referrers(ctx, id)
		if err != nil {
			return err
		}
		for _, referrer := range referrers {
			if !b.tagged(referrer.Tags) {
				continue
			}
			rules := slices.DeleteFunc(referrer.Rules, func(r api.Rule) bool { return r.Group != id })
			if err := b.Revoke(ctx, referrer.ID, rules); err != nil {
				return fmt.Errorf("error revoking security group ingress rules from %q: %w", referrer.ID, err)
			}
		}
		if b.owned(g.Tags) {
			owned = append(owned, id)
		}
	}
	return b.deleteGroups(ctx, balancer, owned)
}

// deleteGroups waits for a deleted balancer's interfaces to let go of its groups.
func (b *Balancers) deleteGroups(ctx context.Context, balancer string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	// The limit falls between two tries, so that chance does not decide whether the last is made.
	err := wait.PollUntilContextTimeout(ctx, deleteEvery, deleteFor-deleteEvery/2, true, func(ctx context.Context) (bool, error) {
		for _, id := range slices.Clone(ids) {
			switch err := b.DeleteGroup(ctx, id); {
			case err == nil:
				ids = api.Missing(ids, []string{id})
			case !api.Is(err, "DependencyViolation"):
				return false, api.Quote(fmt.Sprintf("error while deleting load balancer security group (%s)", id), err)
			}
		}
		return len(ids) == 0, nil
	})
	return api.Wrap(fmt.Sprintf("could not delete security groups %s for Load Balancer %q", strings.Join(ids, ","), balancer), err)
}
