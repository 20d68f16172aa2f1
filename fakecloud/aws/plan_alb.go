package aws

import (
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// albLag is how long a change of targets takes to reach the data plane. It is assumed: with an ALB, a sleep of
// 5 s before a pod stops loses requests and one of 25 s does not
// (https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/1064).
const albLag = 10 * time.Second

// The ALB's own statuses.
const tooManyAddresses, incompatibleProtocol = 463, 464

// planALB follows the ALB user guide: a proxy that picks a target for each request.
func (c *Cloud) planALB(p *sim.Plan, b *v2Balancer) {
	front := b.front()
	for _, l := range b.listeners {
		proxy := &sim.Proxy{Idle: seconds(b.attributes.number(attrALBIdle)), HTTP: l.planHTTP()}
		if l.endsTLS() {
			proxy.Certificates = c.listenerCertificates(l)
		}
		if l.endsTLS() && b.attributes.on(attrHTTP2) {
			proxy.ALPN = alpnOf("HTTP2Preferred")
		}
		front.Listeners = append(front.Listeners, sim.Listener{Protocol: sim.TCP, Ports: sim.Port(uint16(l.port)), Proxy: proxy})
	}
	p.Balancers = append(p.Balancers, front)
	p.Pools = append(p.Pools, mapSlice(b.targetGroups(), (*targetGroup).httpPool)...)
}

func (l *listener) planHTTP() *sim.HTTP {
	a := l.owner.attributes
	h := &sim.HTTP{
		Routes: append(refusedRequests(), mapSlice(l.allRules(), (*listenerRule).plan)...),
		ForwardedFor: sim.ForwardedFor{
			Keep: a[attrForwardedFor] == "preserve", Remove: a[attrForwardedFor] == "remove", Port: a.on(attrForwardedPort), Space: true,
		},
		RequestHeaders:        []sim.Header{{Name: "X-Forwarded-Port", Value: strconv.Itoa(l.port)}},
		DefaultRequestHeaders: []sim.Header{{Name: "X-Amzn-Trace-Id", Value: "Root=1-{unix_time}-{request_id}"}},
		MatchOtherPorts:       true, ListenerPortInHost: !a.on(attrPreserveHost),
		Limits:         sim.Limits{Line: 16 << 10, RequestHead: 64 << 10, ResponseHead: 32 << 10},
		ClientLife:     seconds(a.number(attrClientLife)),
		MismatchStatus: incompatibleProtocol, MaxStreams: 128, WebSockets: sim.WhileActive,
	}
	if l.attributes.on(attrServerHeader) {
		h.DefaultResponseHeaders = []sim.Header{{Name: "Server", Value: "awselb/2.0"}}
	}
	for _, name := range responseHeaders() {
		if value := l.attributes[responseAttribute(name)]; value != "" {
			h.ResponseHeaders = append(h.ResponseHeaders, sim.Header{Name: name, Value: value})
		}
	}
	return h
}

// refusedRequests are from the user guide's "Troubleshoot your Application Load Balancers".
func refusedRequests() []sim.Route {
	over30 := sim.FieldMatch{Name: "X-Forwarded-For", Values: []sim.Pattern{{Kind: sim.Regexp, Text: "([^,]*,){30}.*"}}}
	return []sim.Route{
		{Name: "the ban on TRACE", Match: sim.Match{Methods: one(http.MethodTrace)}, Action: respond(http.StatusMethodNotAllowed)},
		{Name: "the limit of 30 forwarded addresses", Match: sim.Match{Headers: []sim.FieldMatch{over30}}, Action: respond(tooManyAddresses)},
	}
}

func respond(status int) sim.Action { return sim.Action{Respond: &sim.Response{Status: status}} }

func (r *listenerRule) String() string {
	if r.isDefault() {
		return "the default rule"
	}
	return "rule " + strconv.Itoa(r.priority)
}

func (r *listenerRule) plan() sim.Route {
	route := sim.Route{Name: r.String(), Action: r.does().plan()}
	for _, c := range r.conditions {
		c.addTo(&route.Match)
	}
	for _, t := range r.transforms {
		rewrite := t.config().Rewrites[0]
		if edit := (sim.Substitution{Regexp: rewrite.Regex, With: rewrite.Replace}); t.Type == hostRewrite {
			route.Action.EditHost = edit
		} else {
			route.Action.EditURL = edit
		}
	}
	return route
}

func (c *condition) addTo(m *sim.Match) {
	switch config := c.config(); c.Field {
	case "host-header":
		m.Hosts = config.patterns(true)
	case "path-pattern":
		m.Paths = config.patterns(false)
	case "http-request-method":
		m.Methods = config.Values
	case "source-ip":
		m.Sources = mapSlice(config.Values, func(cidr string) netip.Prefix { return netip.MustParsePrefix(cidr).Masked() })
	case "http-header":
		m.Headers = append(m.Headers, sim.FieldMatch{Name: config.HttpHeaderName, Values: config.patterns(true)})
	case "query-string":
		m.Parameters = append(m.Parameters, mapSlice(c.QueryStringConfig.Values, func(p queryPair) sim.Parameter {
			name := sim.Pattern{Kind: sim.Prefix}
			if key := valueOr(p.Key, ""); key != "" {
				name = queryPattern(key)
			}
			return sim.Parameter{Name: name, Value: queryPattern(p.Value)}
		}))
	}
}

// patterns lets a regular expression match anywhere, as AWS's examples do, which write their own anchors.
func (v *conditionValues) patterns(ignoreCase bool) []sim.Pattern {
	return slices.Concat(mapSlice(v.Values, func(value string) sim.Pattern {
		p := sim.Pattern{Kind: sim.Glob, Text: value, IgnoreCase: ignoreCase}
		switch at := strings.IndexAny(value, "*?"); {
		case at < 0:
			p.Kind = sim.Exact
		case value[at:] == "*":
			p.Kind, p.Text = sim.Prefix, value[:at]
		}
		return p
	}), mapSlice(v.RegexValues, func(expression string) sim.Pattern {
		return sim.Pattern{Kind: sim.Regexp, Text: ".*(?:" + expression + ").*", IgnoreCase: ignoreCase}
	}))
}

// queryPattern reads wildcards that a backslash can escape.
func queryPattern(value string) sim.Pattern {
	expression := strings.NewReplacer(`\\\*`, `\*`, `\\\?`, `\?`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(value))
	return sim.Pattern{Kind: sim.Regexp, Text: expression, IgnoreCase: true}
}

// plan passes over a login, as if every client had logged in.
func (d *decision) plan() sim.Action {
	switch a := d.last(); a.Type {
	case "redirect":
		r := a.RedirectConfig
		status, _ := strconv.Atoi(strings.TrimPrefix(r.StatusCode, "HTTP_"))
		return sim.Action{Redirect: &sim.Redirect{Status: status, Location: r.location()}}
	case "fixed-response":
		f := a.FixedResponseConfig
		status, _ := strconv.Atoi(f.StatusCode)
		return sim.Action{Respond: &sim.Response{Status: status, ContentType: valueOr(f.ContentType, ""), Body: valueOr(f.MessageBody, "")}}
	}
	if !slices.ContainsFunc(d.forwards, func(f forward) bool { return f.weight > 0 }) && len(d.forwards) > 1 {
		return respond(http.StatusServiceUnavailable)
	}
	action := sim.Action{
		Forward: mapSlice(d.forwards, func(f forward) sim.Backend { return sim.Backend{Pool: f.group.poolName(), Weight: f.weight} }),
	}
	if sticky := d.last().ForwardConfig.TargetGroupStickinessConfig; sticky.Enabled {
		action.Affinity = sim.Cookie{Name: "AWSALBTG", CrossSite: "AWSALBTGCORS", Life: seconds(valueOr(sticky.DurationSeconds, 0))}
	}
	return action
}

// location always has the port, as an ALB's does.
func (r *redirectConfig) location() string {
	return strings.ToLower(r.Protocol) + "://" + r.Host + ":" + r.Port + r.Path + "?" + *r.Query
}

func (g *targetGroup) httpPool() sim.Pool {
	a, pool := g.attributes, g.pool()
	pool.Version = map[string]sim.Version{"HTTP2": sim.HTTP2, "GRPC": sim.GRPC}[g.version]
	pool.Check.Version, pool.Check.UserAgent = pool.Version, "ELB-HealthChecker/2.0"
	pool.Reuse = sim.Reuse{Idle: seconds(g.owner.attributes.number(attrALBIdle)), Width: workers}
	pool.TLS, pool.SlowStart = g.protocol == "HTTPS", seconds(a.number(attrSlowStart))
	pool.AddLag, pool.RemoveLag, pool.ResetDrained = albLag, albLag, true
	pool.Algorithm = map[string]sim.Algorithm{
		"round_robin": sim.RoundRobin, "least_outstanding_requests": sim.LeastConnections, "weighted_random": sim.Random,
	}[a[attrAlgorithm]]
	switch {
	case !a.on(attrSticky):
	case a[attrStickyType] == "app_cookie":
		pool.Affinity = sim.Cookie{Name: "AWSALBAPP-0", Life: seconds(a.number(attrAppCookieLife)), Follows: a[attrAppCookie]}
	default:
		pool.Affinity = sim.Cookie{Name: "AWSALB", CrossSite: "AWSALBCORS", Life: seconds(a.number(attrCookieLife))}
	}
	return pool
}
