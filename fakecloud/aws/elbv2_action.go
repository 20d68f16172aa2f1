package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A decision is what a rule does with what it matches.
type decision struct {
	// actions are in order, and as replies write them. The last one routes.
	actions []listenerAction
	// forwards holds the last one's target groups.
	forwards []forward
}

type forward struct {
	group  *targetGroup
	weight int
}

func (d *decision) last() listenerAction { return d.actions[len(d.actions)-1] }

// group returns the heaviest of the target groups, of which there must be one.
func (d *decision) group() *targetGroup {
	return slices.MaxFunc(d.forwards, func(a, b forward) int { return cmp.Compare(a.weight, b.weight) }).group
}

func groupsOf(decisions []*decision) []*targetGroup {
	var groups table[*targetGroup]
	for _, d := range decisions {
		for _, f := range d.forwards {
			groups.put(f.group)
		}
	}
	return groups.all()
}

type listenerAction struct {
	Type           string
	TargetGroupArn string `xml:",omitempty"`
	Order          *int

	ForwardConfig       *forwardConfig
	RedirectConfig      *redirectConfig
	FixedResponseConfig *fixedResponseConfig

	AuthenticateOidcConfig, AuthenticateCognitoConfig, JwtValidationConfig *loginConfig
}

type weightedGroup struct {
	TargetGroupArn string
	Weight         *int
}

type groupStickiness struct {
	Enabled         bool
	DurationSeconds *int
}

type forwardConfig struct {
	TargetGroups                []weightedGroup `xml:"TargetGroups>member"`
	TargetGroupStickinessConfig groupStickiness
}

type redirectConfig struct {
	StatusCode, Protocol, Host, Port, Path string
	Query                                  *string
}

type fixedResponseConfig struct {
	StatusCode               string
	ContentType, MessageBody *string
}

func badAction(format string, args ...any) error {
	return refuse("InvalidLoadBalancerAction", format, args...)
}

// readActions checks a rule's actions by themselves. Old is what they replace.
func (c *Cloud) readActions(b *v2Balancer, actions []listenerAction, old decision) (d decision, err error) {
	switch {
	case !b.isALB() && len(actions) != 1:
		return d, invalid("A listener of a Network Load Balancer must have exactly one default action")
	case !b.isALB() && actions[0].Type != "forward":
		return d, badAction("The action type '%s' is not valid with network load balancers", actions[0].Type)
	case len(actions) == 0:
		return d, invalid("At least one action must be specified")
	case len(actions) > 1 && slices.ContainsFunc(actions, func(a listenerAction) bool { return a.Order == nil }):
		return d, invalid("You must specify the order of each action in a rule with several")
	}
	slices.SortStableFunc(actions, func(x, y listenerAction) int { return cmp.Compare(valueOr(x.Order, 0), valueOr(y.Order, 0)) })
	for i := range actions {
		a := &actions[i]
		switch a.Type {
		case "forward":
			d.forwards, err = c.readForward(a)
		case "redirect":
			err = a.RedirectConfig.complete()
		case "fixed-response":
			err = a.FixedResponseConfig.check()
		case "authenticate-oidc", "authenticate-cognito", "jwt-validation":
			err = a.completeLogin(old)
		default:
			err = invalid("The action type '%s' is not valid", a.Type)
		}
		if err := firstError(err, within("order", valueOr(a.Order, 1), 1, lowestPriority)); err != nil {
			return d, err
		}
		if a.isLogin() == (i == len(actions)-1) {
			return d, badAction("A rule must have exactly one forward, redirect or fixed-response action, and it must be the last")
		}
	}
	if len(actions) > 2 {
		return d, refuse("TooManyActions", "A rule can have only one action that authenticates")
	}
	d.actions = actions
	return d, nil
}

// readForward also fills in both ways of naming a group, as replies have them.
func (c *Cloud) readForward(a *listenerAction) ([]forward, error) {
	a.ForwardConfig = cmp.Or(a.ForwardConfig, &forwardConfig{})
	groups, sticky := a.ForwardConfig.TargetGroups, a.ForwardConfig.TargetGroupStickinessConfig
	switch {
	case len(groups) == 0:
		groups = []weightedGroup{{TargetGroupArn: a.TargetGroupArn}}
	case a.TargetGroupArn != "" && (len(groups) > 1 || groups[0].TargetGroupArn != a.TargetGroupArn):
		return nil, invalid("TargetGroupArn and ForwardConfig must name the same single target group")
	case len(groups) > c.quotas[quotaActionGroups]:
		return nil, invalid("You cannot forward to more than '%d' target groups in one action", c.quotas[quotaActionGroups])
	}
	var forwards []forward
	for i, w := range groups {
		g, err := c.findTargetGroup(w.TargetGroupArn)
		weight := valueOr(w.Weight, 1)
		switch err := firstError(err, within("weight", weight, 0, 999)); {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(forwards, func(f forward) bool { return f.group == g }):
			return nil, invalid("The target group '%s' is specified more than once in a forward action", g.id)
		case isHTTP(g.protocol) && sticky.Enabled && sticky.DurationSeconds == nil:
			return nil, invalid("A duration must be specified to enable target group stickiness")
		case isHTTP(g.protocol) && len(groups) > 1 && g.attributes.on(attrSticky) && !sticky.Enabled:
			return nil, misconfigured("You must enable group stickiness on a rule if a target group in it has target stickiness enabled")
		}
		groups[i].Weight, forwards = &weight, append(forwards, forward{g, weight})
	}
	if a.ForwardConfig.TargetGroups = groups; len(groups) == 1 {
		a.TargetGroupArn = groups[0].TargetGroupArn
	}
	return forwards, within("durationSeconds", valueOr(sticky.DurationSeconds, 1), 1, weekSeconds)
}

// The parts of a redirect that keep what the request has.
const sameProtocol, sameHost, samePort, samePath, sameQuery = "#{protocol}", "#{host}", "#{port}", "/#{path}", "#{query}"

const longestValue = 128

// complete fills in the parts that were left out.
func (r *redirectConfig) complete() error {
	if r == nil {
		return invalid("A redirect action must have a RedirectConfig")
	}
	r.Protocol, r.Host, r.Port, r.Path = cmp.Or(r.Protocol, sameProtocol), cmp.Or(r.Host,
		sameHost), cmp.Or(r.Port, samePort), cmp.Or(r.Path, samePath)
	r.Query = cmp.Or(r.Query, new(sameQuery))
	port, badPort := strconv.ParseUint(r.Port, 10, 16)
	switch {
	case r.StatusCode != "HTTP_301" && r.StatusCode != "HTTP_302":
		return invalid("The status code of a redirect must be 'HTTP_301' or 'HTTP_302', not '%s'", r.StatusCode)
	case r.Protocol != sameProtocol && !isHTTP(r.Protocol):
		return invalid("The protocol of a redirect must be 'HTTP', 'HTTPS' or '%s', not '%s'", sameProtocol, r.Protocol)
	case r.Port != samePort && (badPort != nil || port == 0):
		return invalid("The port of a redirect must be a number from 1 to 65535 or '%s', not '%s'", samePort, r.Port)
	case !strings.HasPrefix(r.Path, "/"):
		return invalid("The Path parameter must be a valid path, starting with a '/'")
	case max(len(r.Host), len(r.Path), len(*r.Query)) > longestValue:
		return invalid("The host, path and query of a redirect cannot be longer than '%d' characters each", longestValue)
	case strings.ContainsAny(r.Host, "/: ") || !isVisible(r.Host+r.Path+*r.Query):
		return invalid("The host, path or query of the redirect contains a character that is not valid")
	}
	return nil
}

func isVisible(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func (f *fixedResponseConfig) check() error {
	const longestBody = 1024
	if f == nil {
		return invalid("A fixed-response action must have a FixedResponseConfig")
	}
	types := []string{"text/plain", "text/css", "text/html", "application/javascript", "application/json"}
	switch status, _ := strconv.Atoi(f.StatusCode); {
	case len(f.StatusCode) != 3 || !slices.Contains([]int{2, 4, 5}, status/100):
		return invalid("The status code of a fixed response must be 2XX, 4XX or 5XX, not '%s'", f.StatusCode)
	case !slices.Contains(types, valueOr(f.ContentType, types[0])):
		return invalid("The content type of a fixed response must be one of '%s', not '%s'", strings.Join(types, ", "), *f.ContentType)
	case len(valueOr(f.MessageBody, "")) > longestBody:
		return invalid("The message body of a fixed response cannot be longer than '%d' characters", longestBody)
	}
	return nil
}

// groupProtocols is the user guides' table of the target groups that a listener can have.
func groupProtocols(listener string) []string {
	if isHTTP(listener) {
		return []string{"HTTP", "HTTPS"}
	}
	return map[string][]string{"TCP": {"TCP", "TCP_UDP"}, "TLS": {"TCP", "TLS"}, "UDP": {"UDP", "TCP_UDP"}, "TCP_UDP": {"TCP_UDP"}}[listener]
}

// suits says whether a rule of such a listener can do this.
func (d *decision) suits(l *listenerConfig) error {
	if a := d.actions[0]; a.isLogin() && l.protocol != "HTTPS" {
		return badAction("Actions of type '%s' are supported only on HTTPS listeners", a.Type)
	}
	if r := d.last().RedirectConfig; d.last().Type == "redirect" {
		staysOn := (r.Protocol == sameProtocol || r.Protocol == l.protocol) && (r.Port == samePort || r.Port == strconv.Itoa(l.port))
		switch {
		case l.protocol == "HTTPS" && r.Protocol == "HTTP":
			return badAction("You cannot redirect from HTTPS to HTTP")
		case staysOn && r.Host == sameHost && r.Path == samePath:
			return badAction("The redirect configuration is not valid because it creates a loop.")
		}
	}
	for _, f := range d.forwards {
		switch g := f.group; {
		case !slices.Contains(groupProtocols(l.protocol), g.protocol):
			return refuse("IncompatibleProtocols", "The listener and the following target groups have incompatible protocols: %s", g.id)
		case l.protocol == "HTTP" && g.version != "HTTP1":
			return badAction("Listener protocol 'HTTP' is not supported with a target group with the protocol-version '%s'", g.version)
		}
	}
	return nil
}

// checkGroups says whether b can forward as d does, in place of one of its decisions or, if that is nil, besides them.
func (c *Cloud) checkGroups(b *v2Balancer, d decision, replaced *decision) error {
	for _, f := range d.forwards {
		switch g := f.group; {
		case g.vpc != b.vpc:
			return misconfigured("The following target groups are in a different VPC than load balancer '%s': %s", b.id, g.id)
		case g.owner != nil && g.owner != b:
			return refuse("TargetGroupAssociationLimit",
				"The following target groups cannot be associated with more than one load balancer: %s", g.id)
		case g.owner == nil:
			if err := c.checkTargetQuotas(b, g, nil); err != nil {
				return err
			}
		}
	}
	if !b.isALB() {
		return nil
	}
	then := append(slices.DeleteFunc(b.decisions(), func(o *decision) bool { return o == replaced }), &d)
	return c.checkQuota(quotaALBGroups, len(groupsOf(then)), "TooManyUniqueTargetGroupsPerLoadBalancer", "target groups per load balancer")
}
