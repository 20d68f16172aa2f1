package diagnosis

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// explainAtProxy words what a proxy in a pod did with some requests. It reports false if that is not where they
// failed. The draft is nil if another finding accounts for them.
func (s *subject) explainAtProxy(b world.Batch, g *traffic.Group) (c *draft, known bool) {
	trace, fault := g.Sample.Trace, g.Fault
	at := trace.AtProxy()
	if at == nil || s.Proxy == nil {
		return nil, false
	}
	route, who := s.routeOf(b), at.Program
	// The proxy's own finding about the door says why.
	refused := s.Door != nil && slices.ContainsFunc(s.Door.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
	switch own := fault.Where == at.Pod; {
	case g.Sample.Outcome == traffic.Looped && trace.Arrival == nil:
		return s.explainProxysLoop(b, g.Sample, at), true
	case !own:
		c = s.explainBehindProxy(fault, trace, who)
	case refused && (fault.Cause == sim.Unrouted || fault.Cause == sim.FixedResponse):
		return nil, true
	case fault.Cause == sim.Unrouted && s.explainScheme(at) != nil:
		c = s.explainScheme(at)
	case fault.Cause == sim.Unrouted:
		c = &draft{
			code: finding.ErrorResponse, cause: fmt.Sprintf("No rule of %s takes %s, so it answers with %d.", who, fault.Subject, g.Sample.Status),
		}
		c.with(s.Advice(proxies.MatchPath, "ask for a host and a path that a rule sends to a Service, or add such a rule."))
	case fault.Cause == sim.NoTargets && s.Door != nil && slices.ContainsFunc(s.Door.Findings, explainsEmptyPool):
		return nil, true
	case fault.Cause == sim.NoTargets:
		return s.explainEmptyPool(route, fault, who), true
	case fault.Cause == sim.ClientRefused:
		c = s.explainRefusal(b, route, fault, at)
	case fault.Cause == sim.BodyTooLarge:
		c = &draft{code: finding.ErrorResponse, cause: fmt.Sprintf("The body is over the %s bytes that %s takes.", fault.Subject, who)}
		c.with(s.Advice(proxies.TakeLargerBodies, "raise the proxy's limit."))
	case fault.Cause == sim.TargetTimeout || fault.Cause == sim.WebSocketTimeout:
		c = &draft{code: finding.BackendTimeout, cause: fmt.Sprintf("Pod %s, which runs %s, %s.", at.Pod, who, fault.What())}
		c.with(s.Advice(proxies.WaitLonger, "raise the proxy's timeout, or make the application answer sooner."))
	}
	if c != nil && c.field == nil {
		c.field = route.Field
	}
	return c, c != nil
}

func explainsEmptyPool(f finding.Finding) bool {
	return f.Severity == finding.Error && (f.Code == finding.NoEndpoints || f.Code == finding.BackendMissing)
}

// explainScheme is for a request that a listener would have routed if it had come with TLS, or without. It is nil for any other.
func (s *subject) explainScheme(at *sim.Arrival) *draft {
	l := s.Proxy.Listener(at.Port)
	if l == nil || !l.PlainToo || at.Request == nil {
		return nil
	}
	other := at.Request.Clone(at.Request.Context())
	if other.URL.Scheme = "https"; at.TLS {
		other.URL.Scheme = "http"
	}
	if taken := sim.NewRouteFinder(l.HTTP).Find(other); taken == nil || taken.Name == "" {
		return nil
	}
	c := &draft{code: finding.TLSMismatch}
	if at.TLS {
		c.cause = fmt.Sprintf("On port %d, %s has the rule only for plain HTTP, so it answers HTTPS with 404.", at.Port, at.Program)
		return c.with(s.Advice(proxies.ServeTLS, "have the proxy serve the rule over TLS."))
	}
	c.cause = fmt.Sprintf("Plain HTTP reaches port %d, where %s has the rule only for TLS, so it answers with 404.", at.Port, at.Program)
	return c.with(s.Advice(proxies.ServePlain, "have the proxy serve the rule without TLS."))
}

// explainBehindProxy covers an application that does not speak what the proxy sends it.
func (s *subject) explainBehindProxy(fault sim.Hop, trace *sim.Trace, who string) *draft {
	last := trace.Legs[len(trace.Legs)-1]
	if last.Program == "" || fault.Where != last.Target && !s.isPod(fault.Where) {
		return nil
	}
	pool := s.Proxy.Pool(last.Pool)
	c := &draft{code: finding.TLSMismatch, cause: fmt.Sprintf("Pod %s %s from %s.", fault.Where, fault.What(), who)}
	switch fault.Cause {
	case sim.MissingTLS:
		return c.with(s.Advice(proxies.SendTLS, "have the proxy speak TLS to that Service."))
	case sim.UnexpectedTLS:
		return c.with(s.Advice(proxies.SendPlain, "have the proxy speak plain HTTP to that Service."))
	case sim.MissingProxyHeader:
		c.code, c.fix = finding.ProxyProtocolMismatch,
			"turn the PROXY protocol off in the application, and read the client from X-Forwarded-For."
		return c
	case sim.ProtocolMismatch:
		if c.code = finding.ProtocolMismatch; pool.Version != sim.HTTP1 {
			return c.with(s.Advice(proxies.SendHTTP1, "have the proxy speak HTTP/1.1 to that Service."))
		}
		return c.with(s.Advice(proxies.SendGRPC, "have the proxy speak HTTP/2 to that Service."))
	case sim.IdleClosed:
		return keepAliveRace(fmt.Sprintf("Pod %s %s", fault.Where, fault.What()), who, pool.Reuse.Idle)
	}
	return nil
}

func (d *diagnoser) isPod(name string) bool {
	return slices.ContainsFunc(d.world.Fleet.AllPods(), func(p fleet.PodInfo) bool { return p.Name == name })
}

// explainEmptyPool returns nil where backend-missing says it.
func (s *subject) explainEmptyPool(route frontdoor.Route, fault sim.Hop, who string) *draft {
	for _, b := range route.Backends {
		if svc := s.world.FrontDoor(b.Service).Service(); svc == nil || !hasPort(svc, b, route.Protocol) {
			return nil
		} else if s.Via != "" && (len(route.Backends) == 1 || len(s.readyEndpoints(svc)) == 0) {
			return s.explainNoEndpoints(svc.Namespace + "/" + svc.Name)
		}
	}
	return &draft{
		code:  finding.NoEndpoints,
		cause: fmt.Sprintf("There is no ready pod for %s to send to (%s).", who, fault.Subject),
		fix:   "give that Service ready pods.",
	}
}

// whose says what an address that a proxy judged is, if it is not the client's.
func (s *subject) whose(client *traffic.Client, seen netip.Addr) string {
	switch s.world.RoleOf(client, seen) {
	case world.NodeRole:
		return "a node's"
	case world.BalancerRole:
		return "the load balancer's"
	}
	return ""
}

// seeClientFix says how the proxy could learn who the client is, by what reached it.
func (s *subject) seeClientFix(client *traffic.Client, at *sim.Arrival) finding.Fix {
	entry := cmp.Or(s.entry, s)
	switch {
	case at.ProxySource.IsValid():
		return s.Advice(proxies.TrustProxyHeader, "have the proxy believe the load balancer's PROXY header.")
	case at.Request != nil && strings.Contains(at.Request.Header.Get("X-Forwarded-For"), client.Host.Address().String()):
		return s.Advice(proxies.TrustClient, "have the proxy take the client from the load balancer's X-Forwarded-For.")
	case entry.Service() != nil && entry.Service().Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal &&
		s.world.Fleet.IsNode(at.Peer.Addr()) && slices.ContainsFunc(s.Balancer.Device.Listeners, keepsSource):
		edit := finding.Set(finding.Path{"spec", "externalTrafficPolicy"}, corev1.ServiceExternalTrafficPolicyLocal)
		edit.Object = entry.ID.String()
		return finding.Fix{
			Text:  fmt.Sprintf("set externalTrafficPolicy: Local on %s, so that the client's address reaches the proxy.", entry.ID),
			Edits: []finding.Edit{edit},
		}
	}
	return finding.Fix{
		Text: "turn the PROXY protocol on in the load balancer and in the proxy, " +
			"or move the list to loadBalancerSourceRanges on the proxy's Service.",
	}
}

func keepsSource(l sim.Listener) bool {
	return l.PassThrough != nil && !l.PassThrough.RewriteSource || l.Proxy != nil && l.Proxy.KeepSource
}

func (s *subject) explainRefusal(b world.Batch, route frontdoor.Route, fault sim.Hop, at *sim.Arrival) *draft {
	seen, _ := netip.ParseAddr(fault.Subject)
	own := b.Client.Host.Address()
	c := &draft{code: finding.SourceRangeBlocksClient, cause: fmt.Sprintf("The route's list in %s does not admit %s.", at.Program, seen)}
	switch whose := s.whose(b.Client, seen); {
	case whose != "" && !s.On(route).KeptOut(b.Client):
		c.cause += fmt.Sprintf(" That address is %s, and the client's own, %s, does not reach the list.", whose, own)
		return c.with(s.seeClientFix(b.Client, at))
	case seen != own && b.Client.Owns(seen) && !s.On(route).KeptOut(b.Client):
		c.cause += fmt.Sprintf(" The load balancer faces the internet, so the client at %s arrives from that public address.", own)
		return c.with(finding.Fix{Text: "make the load balancer internal, or list the public addresses that its clients leave the VPC from."})
	}
	return c.with(s.Advice(proxies.AdmitClient, "add it to the list if it should get in."))
}

// readIntrusionsAtProxy reports a client that reached the application although the route's own lists are to keep it out.
func (s *subject) readIntrusionsAtProxy(b world.Batch) {
	route := s.routeOf(b)
	i := slices.IndexFunc(b.Groups, func(g *traffic.Group) bool {
		return g.Sample.Trace.Arrival != nil && g.Sample.Trace.Arrival.Program == ""
	})
	if i < 0 || !(world.Provision{}).On(route).KeptOut(b.Client) {
		return
	}
	wish := "admits only " + prose.List(prose.Strings(route.Allow))
	if len(route.Allow) == 0 {
		wish = "denies " + prose.List(prose.Strings(route.Deny))
	}
	c := &draft{code: finding.SourceRangeNotEnforced, severity: finding.Error, field: route.Field,
		cause: fmt.Sprintf("The route %s, and %s does not enforce that.",
			wish, s.Via), fix: "restrict the clients on the proxy's Service instead.",
		effects: []string{
			fmt.Sprintf("%d of %s from %s at %s reached the pods.",
				b.Arrived, prose.Count(b.Sent, "request"), b.Client.Name, b.Client.Host.Address()),
		}}
	if at := b.Groups[i].Sample.Trace.AtProxy(); at != nil && at.Request != nil && s.whose(b.Client, at.Peer.Addr()) != "" {
		c.cause = fmt.Sprintf("The route %s, and %s judges every client by %s address, such as %s.",
			wish, s.Via, s.whose(b.Client, at.Peer.Addr()), at.Peer.Addr())
		c.with(s.seeClientFix(b.Client, at))
	}
	s.note(c)
}

// explainProxysLoop tells a proxy that does not know that the client spoke TLS from a rule that redirects to itself.
func (s *subject) explainProxysLoop(b world.Batch, r *traffic.Result, at *sim.Arrival) *draft {
	c, to := explainRedirects(r), r.Response.Header.Get("Location")
	c.cause, c.field = fmt.Sprintf("The redirect of %s to %s leads to a redirect again.", at.Program, to), s.routeOf(b).Field
	l := s.Proxy.Listener(at.Port)
	if gateway.Is(s.Object) && at.TLS && strings.HasPrefix(to, "https:") && len(s.routeOf(b).Backends) == 0 {
		c.cause += " A route without a sectionName is attached to the HTTPS listener too."
		return c.with(s.Advice(proxies.StopRedirecting, c.fix))
	}
	if l == nil || at.TLS || r.Certificate == nil || !strings.HasPrefix(to, "https:") || s.routeOf(b).Answer != 0 {
		return c
	}
	c.cause = fmt.Sprintf("The load balancer ends TLS and sends plain HTTP, so %s redirects to %s for ever.", at.Program, to)
	if at.Request.Header.Get("X-Forwarded-Proto") == "https" {
		c.cause += " It does not believe the load balancer's X-Forwarded-Proto."
		return c.with(s.Advice(proxies.TrustScheme, "have the proxy believe X-Forwarded-Proto from the load balancer."))
	}
	c.cause += " Nothing tells it that the client spoke TLS."
	fix := s.Advice(proxies.StopRedirecting, "stop redirecting at the proxy.")
	fix.Text = strings.TrimSuffix(fix.Text, ".") +
		"; or end TLS at the proxy; or have the load balancer send X-Forwarded-Proto or a PROXY header, and the proxy believe it."
	return c.with(fix)
}

// explainSeam covers a load balancer and a proxy that disagree on how a connection begins. It is for probes too.
func (s *subject) explainSeam(fault sim.Hop, trace *sim.Trace) *draft {
	if s.Proxy == nil || trace.AtProxy() != nil {
		return nil
	}
	who, port := s.Proxy.Proxy.Name, s.portCalled(trace)
	switch fault.Cause {
	case sim.MissingProxyHeader:
		c := &draft{
			code:  finding.ProxyProtocolMismatch,
			cause: fmt.Sprintf("The listener of %s in pod %s requires a PROXY header, and the load balancer sends none.", who, fault.Where),
		}
		off, on := s.Advice(proxies.ExpectNoProxyHeader, "turn the PROXY protocol off in the proxy."), s.Intent.Fix(cloud.SendProxyHeader, "")
		if on.Text != "" {
			off.Text += " As for the load balancer: " + on.Text
		}
		return c.with(off)
	case sim.UnexpectedProxyHeader:
		c := &draft{
			code:  finding.ProxyProtocolMismatch,
			cause: fmt.Sprintf("The load balancer opens each connection with a PROXY header, and %s expects none.", who),
		}
		if isProbe(trace) && slices.ContainsFunc(s.Proxy.Listeners, func(l sim.Listener) bool { return l.Proxy.AcceptProxy != nil }) {
			c.cause = fmt.Sprintf("The health check opens with a PROXY header too, and %s takes none on port %d.", who, port)
			c.fix = "point the health check at the proxy's HTTP port, which takes the header, or make it a TCP one."
			return c
		}
		return c.with(s.Advice(proxies.ExpectProxyHeader, "turn the PROXY protocol on in the proxy, or off on the load balancer."))
	case sim.MissingTLS:
		c := &draft{code: finding.TLSMismatch, cause: fmt.Sprintf("Plain text reaches port %d of %s, which speaks TLS.", port, who),
			fix: "where the load balancer ends TLS, set that port's targetPort to the proxy's HTTP port. Otherwise leave TLS to the proxy."}
		if isProbe(trace) {
			c.fix = "make the health check of that port a TCP or an HTTPS one, or point it at the proxy's HTTP port."
		}
		return c
	case sim.UnexpectedTLS:
		return &draft{
			code:  finding.TLSMismatch,
			cause: fmt.Sprintf("A TLS handshake reaches port %d of %s, which speaks plain HTTP.", port, who),
			fix:   "set that port's targetPort to the proxy's HTTPS port, or give the load balancer a certificate for it.",
		}
	case sim.UnknownServerName:
		return &draft{
			code:  finding.TLSMismatch,
			cause: fmt.Sprintf("There is no certificate for %q in %s, and no default one.", fault.Subject, who),
			fix:   "give that host a certificate.",
		}
	}
	return nil
}

// portCalled returns the one that a trace's packets were last addressed to.
func (s *subject) portCalled(trace *sim.Trace) uint16 {
	for _, hop := range slices.Backward(trace.Hops) {
		if hop.Dst.IsValid() {
			return hop.Dst.Port()
		}
	}
	return 0
}

// explainProbeOfProxy is for a health check that a proxy treats as any other request.
func (s *subject) explainProbeOfProxy(c *draft, check *sim.HealthCheck, probe *sim.Probe, wanted string) {
	at, path := probe.Trace.AtProxy(), cmp.Or(check.Path, "/")
	c.cause = fmt.Sprintf("The health check asks %s for %s, gets %d, and accepts %s.", at.Program, path, probe.Status, wanted)
	c.fix = "make the health check a TCP one, point it at the proxy's own health port, or use externalTrafficPolicy: Local."
	switch own := s.Proxy.HealthPath; {
	case at.Route != "":
		c.cause += " It is taken by " + at.Route + "."
	case own != "" && own != path:
		c.with(s.Intent.FixProbePath(own))
	}
}
