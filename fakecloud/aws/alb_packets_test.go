package aws_test

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/sim"
)

// A shop is a world with an ALB on port 80, a server on each instance, and a client.
type shop struct {
	*world
	alb, listener *string
	hostname      string
	client        *sim.Host
	rules         int32
	// answer, if not nil, gives the servers' response to a request. Seen is the latest that was not a probe.
	answer func(*http.Request) string
	seen   *http.Request
}

func inShop(t *testing.T, test func(s *shop)) {
	inWorld(t, func(w *world) {
		s, front := &shop{world: w}, w.securityGroup("front")
		w.check(w.authorize(front, tcpFrom("0.0.0.0/0", 80)))
		w.check(w.authorize(w.group, tcpFrom("10.0.0.0/16", 8080), tcpFrom("10.0.0.0/16", 8081)))
		alb := must(w.createNLB("web", application, func(in *nlbInput) { in.SecurityGroups, in.Subnets = []string{front}, w.subnets }))
		s.alb, s.hostname, s.listener = alb.LoadBalancerArn, *alb.DNSName, w.httpListener(alb.LoadBalancerArn, 80)
		w.network.Do(func() {
			s.client = must(w.network.AddHost("client", netip.MustParseAddr("203.0.113.10"), sim.OnInternet))
			for i, address := range w.addresses {
				must(w.network.AddHost("node", address, sim.InRegion)).Listen(8080, func(c *sim.Conn) { s.serve(c, strconv.Itoa(i)) })
			}
		})
		test(s)
	})
}

func (s *shop) serve(c *sim.Conn, name string) {
	for in := bufio.NewReader(c); ; {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		if req.UserAgent() != "ELB-HealthChecker/2.0" {
			s.seen = req
		}
		reply := "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n" + name
		if s.answer != nil {
			reply = cmp.Or(s.answer(req), reply)
		}
		_, _ = io.WriteString(c, reply)
	}
}

// pool returns a target group of some of the instances.
func (s *shop) pool(name string, port int32, instances ...string) *string {
	g := s.targetGroup(name, overHTTP, func(in *groupInput) { in.Port = &port })
	if len(instances) > 0 {
		s.check(s.register(g, instances...))
	}
	return g
}

func (s *shop) route(actions []v2types.Action, when v2types.RuleCondition, transforms ...v2types.RuleTransform) {
	s.rules++
	must(s.createRule(s.listener, s.rules, func(in *ruleInput) {
		in.Actions, in.Conditions, in.Transforms = actions, []v2types.RuleCondition{when}, transforms
	}))
}

type reply struct {
	*http.Response
	body  string
	cause sim.Cause
	took  time.Duration
}

// send takes the method and the URL, and then headers.
func (s *shop) send(line string, headers ...string) (r reply) {
	s.Helper()
	if !strings.HasPrefix(strings.Join(headers, ""), "Host:") {
		headers = append(headers, "Host: shop.example.com")
	}
	n, trace := s.network, &sim.Trace{}
	n.Advance(0)
	n.Do(func() {
		n.Go(func() {
			began := n.Now()
			c, err := s.client.Dial(netip.AddrPortFrom(n.Resolve(s.hostname)[0], 80), time.Second, trace)
			if err != nil {
				r.Response = &http.Response{}
				return
			}
			defer c.Close()
			_, _ = io.WriteString(c, line+" HTTP/1.1\r\n"+strings.Join(headers, "\r\n")+"\r\n\r\n")
			resp := must(http.ReadResponse(bufio.NewReader(c), nil))
			r = reply{Response: resp, body: string(must(io.ReadAll(resp.Body))), took: n.Now() - began}
		})
	})
	for r.Response == nil {
		n.Advance(50 * time.Millisecond)
	}
	fault, _ := trace.Fault()
	r.cause = fault.Cause
	return r
}

// spread counts the requests that each server answers.
func (s *shop) spread(n int, headers ...string) map[string]int {
	counts := map[string]int{}
	for range n {
		counts[s.send("GET /", headers...).body]++
	}
	return counts
}

func TestALBConditions(t *testing.T) {
	inShop(t, func(s *shop) {
		s.route(fixed("201"), hosts("*.shop.example.com"))
		s.route(fixed("202"), paths("/api", "/api/*", "/v?"))
		s.route(fixed("203"), v2types.RuleCondition{Field: new("path-pattern"), RegexValues: []string{`^/item/\d+`}})
		s.route(fixed("205"), v2types.RuleCondition{
			Field: new("http-request-method"), HttpRequestMethodConfig: &v2types.HttpRequestMethodConditionConfig{Values: []string{"PUT"}},
		})
		s.route(fixed("206"), v2types.RuleCondition{
			Field: new("http-header"), HttpHeaderConfig: &v2types.HttpHeaderConditionConfig{HttpHeaderName: new("x-a"), Values: []string{"*B"}},
		})
		s.route(fixed("207"), v2types.RuleCondition{Field: new("query-string"), QueryStringConfig: &v2types.QueryStringConditionConfig{
			Values: []v2types.QueryStringKeyValuePair{{Key: new("v"), Value: new("2*")}, {Value: new(`a\*`)}},
		}})
		s.route(fixed("208"), v2types.RuleCondition{
			Field: new("source-ip"), SourceIpConfig: &v2types.SourceIpConditionConfig{Values: []string{"10.0.0.0/8"}},
		})
		s.pass(time.Minute)
		for _, c := range []struct {
			line, header string
			want         int
		}{
			{"GET /api", "Host: A.b.shop.example.com", 201}, {"GET /", "Host: a.shop.example.com:80", 201},
			{"GET /", "Host: a.shop.example.com:1234", 404},
			{"GET /api?x", "", 202}, {"GET /api/x", "", 202}, {"GET /apix", "", 404}, {"GET /API", "", 404},
			{"GET /v1", "", 202}, {"GET /v10", "", 404},
			{"GET /item/12/x", "", 203}, {"GET /x/item/1", "", 404}, {"PUT /", "", 205}, {"GET /", "X-A: ab", 206},
			{"GET /?V=21", "", 207}, {"GET /?any=a*", "", 207}, {"GET /?any=ab", "", 404}, {"GET /", "X-Forwarded-For: 10.0.0.1", 404},
			{"TRACE /api", "", 405}, {"GET /api", "X-Forwarded-For: " + strings.Repeat("10.0.0.1, ", 30) + "10.0.0.1", 463},
			{"GET /api", "X-Long: " + strings.Repeat("a", 17000), 400},
		} {
			s.equal(c.line+" "+c.header[:min(len(c.header), 40)], s.send(c.line, cmp.Or(c.header, "Accept: */*")).StatusCode, c.want)
		}
	})
}

func TestALBRedirectsRewritesAndHeaders(t *testing.T) {
	inShop(t, func(s *shop) {
		web := forwardTo(s.pool("web", 8080, s.instances...))
		s.route(redirect(v2types.RedirectActionConfig{Protocol: new("HTTPS"), Port: new("443")}), paths("/secure*"))
		s.route(redirect(v2types.RedirectActionConfig{Host: new("www.#{host}"), Path: new("/new/#{path}"), Query: new("")}), paths("/old"))
		s.route(web, paths("/api*"), rewriteURL("^/api(.*)", "$1x")...)
		s.pass(time.Minute)
		s.equal("to HTTPS", s.send("GET /secure?a=b").Header.Get("Location"), "https://shop.example.com:443/secure?a=b")
		s.equal("to a path", s.send("GET /old?a=b").Header.Get("Location"), "http://www.shop.example.com:80/new/old")

		s.send("GET /api/a?b=", "Host: shop.example.com:80", "X-Forwarded-For: 192.0.2.1")
		s.equal("request", s.seen.Host+s.seen.RequestURI, "shop.example.com/a?b=x")
		s.equal("forwarded", []string{s.seen.Header.Get("X-Forwarded-For"), s.seen.Header.Get("X-Forwarded-Port"),
			s.seen.Header.Get("X-Amzn-Trace-Id")[:7]},
			[]string{"192.0.2.1, 203.0.113.10", "80", "Root=1-"})
		r := s.send("GET /api")
		s.equal("a rewrite that leaves no path", []any{r.StatusCode, r.cause}, []any{500, sim.RewriteFailed})

		s.check(s.setNLBAttribute(s.alb, "routing.http.xff_header_processing.mode", "remove"))
		s.send("GET /api/", "X-Forwarded-For: 192.0.2.1")
		s.equal("removed", s.seen.Header.Values("X-Forwarded-For"), []string{})
	})
}

func TestALBFailures(t *testing.T) {
	inShop(t, func(s *shop) {
		s.route(forwardTo(s.pool("empty", 8080)), paths("/empty"))
		s.route(forwardTo(s.pool("closed", 8081, s.instances[0])), paths("/closed"))
		s.route(forwardTo(s.pool("dropped", 8082, s.instances[0])), paths("/dropped"))
		s.route(forwardTo(s.pool("web", 8080, s.instances[0])), paths("/*"))
		s.answer = func(req *http.Request) string {
			if req.URL.Path == "/slow" {
				s.network.Sleep(70 * time.Second)
			}
			return map[string]string{
				"/": "HTTP/1.1 302 Found\r\nContent-Length: 0\r\n\r\n", "/nonsense": "hello\r\n\r\n",
				"/short": "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n",
				"/huge":  "HTTP/1.1 204 OK\r\nX: " + strings.Repeat("a", 33000) + "\r\n\r\n",
			}[req.URL.Path]
		}
		s.pass(2 * time.Minute)
		for path, want := range map[string][]any{
			"/empty": {503, sim.NoTargets, 0}, "/closed": {502, sim.ClosedPort, 0}, "/dropped": {504, sim.NoRule, 10},
			"/nonsense": {502, sim.TargetFailed, 0}, "/huge": {502, sim.TargetFailed, 0},
			"/slow": {504, sim.IdleTimeout, 60}, "/short": {504, sim.IdleTimeout, 60},
			"/fails-open": {200, sim.Cause(""), 0},
		} {
			r := s.send("GET " + path)
			s.equal(path, []any{r.StatusCode, r.cause, int(r.took.Seconds())}, want)
		}
		reasons := map[string]string{}
		view, _ := s.cloud.Balancer(s.hostname)
		for _, target := range view.Targets {
			reasons[target.Pool] = target.Reason
		}
		s.equal("reasons", reasons, map[string]string{
			"targetgroup/closed": "Target.FailedHealthChecks", "targetgroup/dropped": "Target.Timeout",
			"targetgroup/web": "Target.ResponseCodeMismatch",
		})
	})
}

func TestALBEndsARequestWhenDrainingDoes(t *testing.T) {
	inShop(t, func(s *shop) {
		g := s.pool("web", 8080, s.instances[0])
		s.check(s.setGroupAttribute(g, "deregistration_delay.timeout_seconds", "5"))
		s.route(forwardTo(g), paths("/*"))
		s.pass(time.Minute)
		s.answer = func(*http.Request) string { s.network.Sleep(30 * time.Second); return "" }
		must(s.v2.DeregisterTargets(s.ctx, &elbv2.DeregisterTargetsInput{TargetGroupArn: g, Targets: targets(s.instances[0])}))
		r := s.send("GET /")
		s.equal("outcome", []any{r.StatusCode, r.cause}, []any{502, sim.TargetRemoved})
	})
}

func cookiesOf(r reply) string {
	pairs := []string{}
	for _, c := range r.Cookies() {
		pairs = append(pairs, c.Name+"="+c.Value)
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}

func TestALBWeightsAndGroupStickiness(t *testing.T) {
	inShop(t, func(s *shop) {
		s.route([]v2types.Action{{Type: "forward", ForwardConfig: &v2types.ForwardActionConfig{
			TargetGroupStickinessConfig: &v2types.TargetGroupStickinessConfig{Enabled: new(true), DurationSeconds: new(int32(60))},
			TargetGroups: []v2types.TargetGroupTuple{
				{TargetGroupArn: s.pool("a", 8080, s.instances[0]), Weight: new(int32(7))},
				{TargetGroupArn: s.pool("b", 8080, s.instances[1]), Weight: new(int32(2))},
				{TargetGroupArn: s.pool("empty", 8080), Weight: new(int32(1))},
			},
		}}}, paths("/*"))
		s.pass(time.Minute)
		s.equal("shares", s.spread(10), map[string]int{"0": 7, "1": 2, "": 1})
		cookie := cookiesOf(s.send("GET /"))
		s.equal("with the cookie", s.spread(10, cookie), map[string]int{"0": 10})
		s.pass(time.Minute)
		s.equal("once it has run out", s.spread(10, cookie), map[string]int{"0": 7, "1": 2, "": 1})
	})
}

func TestALBTargetStickiness(t *testing.T) {
	inShop(t, func(s *shop) {
		g := s.pool("web", 8080, s.instances...)
		s.check(s.setGroupAttribute(g, "stickiness.enabled", "true"))
		s.route(forwardTo(g), paths("/*"))
		s.pass(time.Minute)
		s.equal("without a cookie", s.spread(6), map[string]int{"0": 2, "1": 2, "2": 2})
		s.equal("servers with one", len(s.spread(6, cookiesOf(s.send("GET /")))), 1)

		s.check(s.setGroupAttribute(g, "stickiness.app_cookie.cookie_name", "session"))
		s.check(s.setGroupAttribute(g, "stickiness.type", "app_cookie"))
		s.equal("before the application sets its own", len(s.send("GET /").Cookies()), 0)
		s.answer = func(*http.Request) string { return "HTTP/1.1 204 OK\r\nSet-Cookie: session=1\r\n\r\n" }
		cookie := cookiesOf(s.send("GET /"))
		s.answer = nil
		s.equal("servers after it has", len(s.spread(6, cookie)), 1)
	})
}

func TestALBSlowStartAndRandomChoice(t *testing.T) {
	inShop(t, func(s *shop) {
		g := s.pool("web", 8080, s.instances[0])
		s.check(s.setGroupAttribute(g, "slow_start.duration_seconds", "900"))
		s.route(forwardTo(g), paths("/*"))
		s.pass(time.Minute)
		s.check(s.register(g, s.instances[1]))
		s.pass(310 * time.Second)
		s.equal("a third of the way", s.spread(20), map[string]int{"0": 15, "1": 5})
		s.pass(600 * time.Second)
		s.equal("afterwards", s.spread(20), map[string]int{"0": 10, "1": 10})

		s.check(s.setGroupAttribute(g, "slow_start.duration_seconds", "0"))
		s.check(s.setGroupAttribute(g, "load_balancing.algorithm.type", "weighted_random"))
		if got := s.spread(200)["0"]; got < 70 || got > 130 {
			t.Errorf("one of two targets got %d of 200 requests", got)
		}
	})
}

func TestTargetGroupByHandBehindAPrefixList(t *testing.T) {
	inShop(t, func(s *shop) {
		const arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/mine/0123456789abcdef"
		front := s.securityGroup("mine")
		s.check(s.authorize(front, ec2types.IpPermission{
			IpProtocol: new("-1"), PrefixListIds: []ec2types.PrefixListId{{PrefixListId: new("pl-1")}},
		}))
		must(s.cloud.AddTargetGroup(aws.TargetGroup{ARN: arn, Port: 8080, ListenerPort: 80, Subnets: s.subnets, Groups: []string{front}}))
		s.check(s.register(new(arn), s.instances[2]))
		mine, _ := s.cloud.FrontOf("mine")
		s.hostname = mine.Hostname
		s.pass(time.Minute)
		s.equal("while the list is unknown", s.send("GET /").cause, sim.NoRule)
		must(s.cloud.AddPrefixList(aws.PrefixList{ID: "pl-1", Ranges: []netip.Prefix{netip.MustParsePrefix("203.0.113.0/24")}}))
		s.equal("once it holds the client", s.send("GET /").body, "2")
	})
}
