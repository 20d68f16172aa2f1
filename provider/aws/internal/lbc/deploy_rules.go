package lbc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const lastPriority = 50000

// resolved returns actions in order, with ARNs in place of the IDs of the model's target groups.
func resolved(actions []types.Action, groups map[string]string) []types.Action {
	arn := func(id *string) *string { return cmp.Or(api.Optional(groups[aws.ToString(id)]), id) }
	actions = slices.Clone(actions)
	for i := range actions {
		a := &actions[i]
		a.TargetGroupArn, a.Order = arn(a.TargetGroupArn), new(int32(i+1))
		if a.ForwardConfig != nil {
			a.ForwardConfig = new(*a.ForwardConfig)
			a.ForwardConfig.TargetGroups = api.Map(a.ForwardConfig.TargetGroups, func(t types.TargetGroupTuple) types.TargetGroupTuple {
				return types.TargetGroupTuple{TargetGroupArn: arn(t.TargetGroupArn), Weight: t.Weight}
			})
		}
	}
	return actions
}

// plain takes out of an action what AWS adds to one, or hides (pkg/equality/elbv2).
func plain(a types.Action) types.Action {
	if a.TargetGroupArn != nil && a.ForwardConfig == nil {
		a.ForwardConfig = &types.ForwardActionConfig{TargetGroups: []types.TargetGroupTuple{{TargetGroupArn: a.TargetGroupArn}}}
	}
	a.Order, a.TargetGroupArn = nil, nil
	if f := a.ForwardConfig; f != nil {
		a.ForwardConfig = &types.ForwardActionConfig{TargetGroups: slices.Clone(f.TargetGroups)}
		if len(f.TargetGroups) == 1 {
			a.ForwardConfig.TargetGroups[0].Weight = nil
		}
		if sticky := f.TargetGroupStickinessConfig; sticky != nil && aws.ToBool(sticky.Enabled) {
			a.ForwardConfig.TargetGroupStickinessConfig = sticky
		}
	}
	if r := a.RedirectConfig; r != nil {
		a.RedirectConfig = &types.RedirectActionConfig{
			StatusCode: r.StatusCode, Protocol: cmp.Or(r.Protocol, new("#{protocol}")), Host: cmp.Or(r.Host, new("#{host}")),
			Port: cmp.Or(r.Port, new("#{port}")), Path: cmp.Or(r.Path, new("/#{path}")), Query: cmp.Or(r.Query, new("#{query}")),
		}
	}
	return a
}

// contentOf is equal for two rules that do the same.
func contentOf(actions []types.Action, conditions []types.RuleCondition, transforms []types.RuleTransform) string {
	conditions = api.Map(conditions, func(c types.RuleCondition) types.RuleCondition {
		c.Values, c.RegexValues = nil, nil
		return c
	})
	// The SDK's types all marshal.
	text, _ := json.Marshal([]any{api.Map(actions, plain), conditions, append([]types.RuleTransform{}, transforms...)})
	return strings.NewReplacer(":[]", ":null", ":{}", ":null").Replace(string(text))
}

// A wantedRule is one of a model's, ready to send.
type wantedRule struct {
	alb.Rule
	priority int32
}

func (r wantedRule) blame(what string, err error) error {
	return blame(r.Owner, api.Wrap(what, err))
}

func priorityOf(r types.Rule) int32 {
	priority, _ := strconv.ParseInt(aws.ToString(r.Priority), 10, 32) // only the default rule's is no number
	return int32(priority)
}

// ensureRules keeps the rules that only need a new priority, and parks the obsolete ones behind them meanwhile.
// It then changes, creates and deletes, in that order (pkg/deploy/elbv2/listener_rule_synthesizer.go).
func (c *Controller) ensureRules(ctx context.Context, id stackID, l listener, arn *string, groups map[string]string) error {
	pages := elbv2.NewDescribeRulesPaginator(c.ELBv2, &elbv2.DescribeRulesInput{ListenerArn: arn})
	obsolete, err := api.All(ctx, pages, func(page *elbv2.DescribeRulesOutput) []types.Rule { return page.Rules })
	if err != nil {
		return err
	}
	obsolete = slices.DeleteFunc(obsolete, func(r types.Rule) bool { return aws.ToBool(r.IsDefault) })
	contents := api.Map(obsolete, func(r types.Rule) string { return contentOf(r.Actions, r.Conditions, r.Transforms) })
	var lacking []wantedRule
	var moves []types.RulePriorityPair
	for i, rule := range l.rules {
		r := wantedRule{rule, int32(i + 1)}
		r.Actions = resolved(r.Actions, groups)
		j := slices.Index(contents, contentOf(r.Actions, r.Conditions, r.Transforms))
		if j < 0 {
			lacking = append(lacking, r)
			continue
		}
		if priorityOf(obsolete[j]) != r.priority {
			moves = append(moves, types.RulePriorityPair{RuleArn: obsolete[j].RuleArn, Priority: &r.priority})
		}
		obsolete, contents = slices.Delete(obsolete, j, j+1), slices.Delete(contents, j, j+1)
	}
	changes := map[int32]*string{}
	obsolete = slices.DeleteFunc(obsolete, func(have types.Rule) bool {
		if slices.ContainsFunc(lacking, func(r wantedRule) bool { return r.priority == priorityOf(have) }) {
			changes[priorityOf(have)] = have.RuleArn
		}
		return changes[priorityOf(have)] != nil
	})
	if err := c.renumber(ctx, moves, obsolete); err != nil {
		return err
	}
	for _, r := range lacking {
		if rule := changes[r.priority]; rule != nil {
			in := &elbv2.ModifyRuleInput{RuleArn: rule, Actions: r.Actions, Conditions: r.Conditions, Transforms: r.Transforms}
			if len(r.Transforms) == 0 {
				in.Transforms, in.ResetTransforms = nil, new(true)
			}
			if _, err := c.ELBv2.ModifyRule(ctx, in); err != nil {
				return r.blame("failed to modify listener rule", err)
			}
		}
	}
	lacking = slices.DeleteFunc(lacking, func(r wantedRule) bool { return changes[r.priority] != nil })
	return c.replaceRules(ctx, id, l.port, arn, lacking, obsolete)
}

func (c *Controller) renumber(ctx context.Context, moves []types.RulePriorityPair, obsolete []types.Rule) error {
	if len(moves) == 0 {
		return nil
	}
	for i, r := range obsolete {
		moves = append(moves, types.RulePriorityPair{RuleArn: r.RuleArn, Priority: new(int32(lastPriority - len(obsolete) + 1 + i))})
	}
	_, err := c.ELBv2.SetRulePriorities(ctx, &elbv2.SetRulePrioritiesInput{RulePriorities: moves})
	return err
}

// replaceRules creates before it deletes, and takes turns once the balancer is full.
func (c *Controller) replaceRules(
	ctx context.Context, id stackID, port int32, listener *string, lacking []wantedRule, obsolete []types.Rule,
) error {
	for len(lacking)+len(obsolete) > 0 {
		if len(lacking) > 0 {
			r := lacking[0]
			_, err := c.ELBv2.CreateRule(ctx, &elbv2.CreateRuleInput{
				ListenerArn: listener, Priority: &r.priority, Conditions: r.Conditions, Actions: r.Actions, Transforms: r.Transforms,
				Tags: api.ELBv2Tags(c.tagsFor(id, fmt.Sprintf("%d:%d", port, r.priority), r.Tags)),
			})
			switch {
			case err == nil:
				lacking = lacking[1:]
				continue
			case !api.Is(err, "TooManyRules"):
				return r.blame("failed to create listener rule", err)
			case len(obsolete) == 0:
				return blame(r.Owner, errors.New("Unable to synthesize listener rules, there's too many attached."))
			}
		}
		if _, err := c.ELBv2.DeleteRule(ctx, &elbv2.DeleteRuleInput{RuleArn: obsolete[0].RuleArn}); err != nil {
			return err
		}
		obsolete = obsolete[1:]
	}
	return nil
}
