package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const lowestPriority = 50000

// A listenerRule is a rule of an Application Load Balancer, or the default rule of any listener.
type listenerRule struct {
	resource
	listener *listener
	// The rest is empty for a default rule.
	priority   int
	conditions []condition
	transforms []transform
	decision
}

func (r *listenerRule) isDefault() bool { return r == r.listener.defaultRule }

func (r *listenerRule) does() *decision {
	if r.isDefault() {
		return &r.listener.decision
	}
	return &r.decision
}

// allRules lists them in the order in which they are tried.
func (l *listener) allRules() []*listenerRule { return append(slices.Clip(l.rules), l.defaultRule) }

func (l *listener) sortRules() {
	slices.SortFunc(l.rules, func(a, b *listenerRule) int { return cmp.Compare(a.priority, b.priority) })
}

func (c *Cloud) newRule(l *listener, t tags) *listenerRule {
	r := &listenerRule{
		resource: c.newResource(strings.Replace(l.id, ":listener/", ":listener-rule/", 1)+"/"+c.unique(16, l.id), t), listener: l,
	}
	c.rules.put(r)
	return r
}

func (c *Cloud) findListenerRule(id string) (*listenerRule, error) {
	return findByARN(&c.rules, id, "listener-rule", "rule", "RuleNotFound")
}

// findOwnRule is for the changes that cannot be made to a default rule.
func (c *Cloud) findOwnRule(id string) (*listenerRule, error) {
	r, err := c.findListenerRule(id)
	if err == nil && r.isDefault() {
		return nil, refuse("OperationNotPermitted", "Default rule '%s' cannot be modified or deleted", id)
	}
	return r, err
}

type listenerRuleRequest struct {
	ListenerArn, RuleArn string
	Priority             int
	Conditions           []condition
	Actions              []listenerAction
	Transforms           []transform
	ResetTransforms      bool
	Tags                 []tag
}

type listenerRuleDescription struct {
	RuleArn, Priority string
	IsDefault         bool
	Conditions        []condition      `xml:"Conditions>member"`
	Actions           []listenerAction `xml:"Actions>member"`
	Transforms        []transform      `xml:"Transforms>member"`
}

type listenerRulesReply struct {
	Rules      []listenerRuleDescription `xml:"Rules>member"`
	NextMarker string                    `xml:",omitempty"`
}

func replyWith(rules ...*listenerRule) listenerRulesReply {
	return listenerRulesReply{Rules: mapSlice(rules, func(r *listenerRule) listenerRuleDescription {
		priority := strconv.Itoa(r.priority)
		if r.isDefault() {
			priority = "default"
		}
		return listenerRuleDescription{r.id, priority, r.isDefault(), r.conditions, r.does().actions, r.transforms}
	})}
}

func priorityInUse(priority int) error {
	return refuse("PriorityInUse", "Priority '%d' is currently in use", priority)
}

func (c *Cloud) createRule(in *listenerRuleRequest) (listenerRulesReply, error) {
	l, noListener := c.findListener(in.ListenerArn)
	t, badTags := tags{}.withELB(in.Tags)
	if err := firstError(noListener, badTags, within("priority", in.Priority, 1, lowestPriority)); err != nil {
		return listenerRulesReply{}, err
	}
	b := l.owner
	if !b.isALB() {
		return listenerRulesReply{}, misconfigured("lbsim does not model rules on the listeners of a Network Load Balancer")
	}
	d, err := c.readActions(b, in.Actions, decision{})
	if err := firstError(c.readConditions(in.Conditions), err, checkTransforms(in.Transforms)); err != nil {
		return listenerRulesReply{}, err
	}
	if slices.ContainsFunc(l.rules, func(r *listenerRule) bool { return r.priority == in.Priority }) {
		return listenerRulesReply{}, priorityInUse(in.Priority)
	}
	tooMany := c.checkQuota(quotaALBRules, len(b.decisions())-len(b.listeners)+1, "TooManyRules", "rules per load balancer")
	if err := firstError(d.suits(&l.listenerConfig), tooMany, c.checkGroups(b, d, nil)); err != nil {
		return listenerRulesReply{}, err
	}
	r := c.newRule(l, t)
	r.priority, r.conditions, r.transforms, r.decision = in.Priority, in.Conditions, in.Transforms, d
	b.rewire(func() { l.rules = append(l.rules, r) })
	l.sortRules()
	return replyWith(r), nil
}

// modifyRule keeps what the request leaves out.
func (c *Cloud) modifyRule(in *listenerRuleRequest) (listenerRulesReply, error) {
	r, err := c.findOwnRule(in.RuleArn)
	if err != nil {
		return listenerRulesReply{}, err
	}
	then, b := *r, r.listener.owner
	if len(in.Actions) > 0 {
		then.decision, err = c.readActions(b, in.Actions, r.decision)
	}
	if len(in.Conditions) > 0 {
		then.conditions, err = in.Conditions, firstError(c.readConditions(in.Conditions), err)
	}
	if len(in.Transforms) > 0 && in.ResetTransforms {
		err = invalid("You cannot specify both Transforms and ResetTransforms")
	}
	if len(in.Transforms) > 0 || in.ResetTransforms {
		then.transforms, err = in.Transforms, firstError(err, checkTransforms(in.Transforms))
	}
	if err == nil {
		err = firstError(then.suits(&r.listener.listenerConfig), c.checkGroups(b, then.decision, &r.decision))
	}
	if err == nil {
		b.rewire(func() { *r = then })
	}
	return replyWith(r), err
}

func (c *Cloud) deleteRule(in *struct{ RuleArn string }) (none, error) {
	r, err := c.findOwnRule(in.RuleArn)
	if err != nil {
		return none{}, err
	}
	l := r.listener
	l.owner.rewire(func() { l.rules = slices.DeleteFunc(l.rules, func(o *listenerRule) bool { return o == r }) })
	c.rules.remove(r.id)
	return none{}, nil
}

// setRulePriorities looks only at the order that results, so two rules can swap.
func (c *Cloud) setRulePriorities(in *struct{ RulePriorities []listenerRuleRequest }) (listenerRulesReply, error) {
	var rules []*listenerRule
	then := map[*listenerRule]int{}
	for _, pair := range in.RulePriorities {
		r, err := c.findOwnRule(pair.RuleArn)
		if err := firstError(err, within("priority", pair.Priority, 1, lowestPriority)); err != nil {
			return listenerRulesReply{}, err
		}
		if then[r] != 0 {
			return listenerRulesReply{}, invalid("The rule '%s' is specified more than once", r.id)
		}
		rules, then[r] = append(rules, r), pair.Priority
	}
	for _, r := range rules {
		if slices.ContainsFunc(r.listener.rules, func(o *listenerRule) bool { return o != r && cmp.Or(then[o], o.priority) == then[r] }) {
			return listenerRulesReply{}, priorityInUse(then[r])
		}
	}
	for _, r := range rules {
		r.priority = then[r]
		r.listener.sortRules()
	}
	return replyWith(rules...), nil
}

// describeRules lists a listener's by priority, so its marker is the priority that comes next.
func (c *Cloud) describeRules(in *struct {
	elbListing
	ListenerArn string
	RuleArns    []string
}) (listenerRulesReply, error) {
	const most = 400
	if (in.ListenerArn == "") == (len(in.RuleArns) == 0) {
		return listenerRulesReply{}, invalid("You must specify either listener rule ARNs or a listener ARN")
	}
	if len(in.RuleArns) > 0 {
		found, err := lookUp(in.RuleArns, c.findListenerRule)
		return replyWith(found...), err
	}
	l, err := c.findListener(in.ListenerArn)
	size := valueOr(in.PageSize, most)
	if err := firstError(err, within("pageSize", size, 1, most)); err != nil {
		return listenerRulesReply{}, err
	}
	from, err := strconv.Atoi(cmp.Or(in.Marker, "0"))
	if err != nil {
		return listenerRulesReply{}, invalid("The marker is not valid")
	}
	rules := slices.DeleteFunc(l.allRules(), func(r *listenerRule) bool { return !r.isDefault() && r.priority < from })
	reply := replyWith(rules[:min(size, len(rules))]...)
	if len(rules) > size {
		reply.NextMarker = strconv.Itoa(rules[size-1].priority + 1)
	}
	return reply, nil
}
