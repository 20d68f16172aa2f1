package diagnosis

import (
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

const (
	tlsFix = "end TLS in exactly one place: give the load balancer a certificate for that port and send plain text on, " +
		"or pass TCP through to pods that serve TLS."
	stoppingFix = "keep pods serving until the load balancer and kube-proxy have let go of them: " +
		"add a preStop sleep, and a terminationGracePeriodSeconds above it."
)

// explain words a fault that a probe (when client is nil) or a request met. It returns nil if there is none.
func (s *subject) explain(fault sim.Hop, trace *sim.Trace, client *traffic.Client) *draft {
	switch fault.Cause {
	case "", sim.Unrouted:
		return nil
	case sim.Denied, sim.NoRule:
		return s.withRuleThatHelps(s.explainFirewall(fault, trace, client), fault, trace)
	case sim.PolicyIngress, sim.PolicyEgress:
		return s.explainPolicy(fault, trace, client)
	case sim.Unreachable:
		return explainUnreachable(fault, client)
	case sim.MissingProxyHeader:
		if client != nil && client.InCluster && trace.Balancer == "" &&
			slices.ContainsFunc(s.Balancer.Pools, func(p sim.Pool) bool { return p.ProxyProtocol != 0 }) {
			return &draft{code: finding.ProxyProtocolMismatch,
				cause: fault.Where + " requires a PROXY header. Inside the cluster kube-proxy serves the Service itself, " +
					"so the connection never meets the load balancer that adds one.",
				fix: s.Intent.Fix(cloud.UseBalancer,
					"have the status hold a hostname instead of an IP address, or give callers in the cluster a port without the PROXY protocol.").Text}
		}
	case sim.ClosedPort:
		if client == nil && s.world.Fleet.IsNode(fault.Dst.Addr()) {
			return s.explainClosedProbePort(fault)
		}
	}
	for _, explain := range []func(sim.Hop, *sim.Trace) *draft{s.explainSeam, s.explainPath, s.explainBalancer,
		s.explainNode, s.explainProtocol, s.explainConnection} {
		if c := explain(fault, trace); c != nil {
			return c
		}
	}
	return &draft{
		code: finding.ErrorResponse, cause: fmt.Sprintf("At %s: %s.", fault.Where, fault.What()), fix: "follow the packet's way to that hop.",
	}
}

func explainUnreachable(fault sim.Hop, client *traffic.Client) *draft {
	if client != nil && client.Place == sim.OtherRegion {
		return &draft{code: finding.UnreachableFromClient, cause: fmt.Sprintf("%s serves only clients in its own region.", fault.Dst.Addr()),
			fix: "call it from the same region, or turn on global access where this kind of load balancer has it."}
	}
	return &draft{
		code:  finding.UnreachableFromClient,
		cause: fmt.Sprintf("%s is a private address, with no route from the internet.", fault.Dst.Addr()),
		fix:   "call it from inside the VPC, or make the load balancer public if it is meant to be.",
	}
}

func (s *subject) explainLoop(fault sim.Hop, trace *sim.Trace) *draft {
	if trace.Node == "" || !s.world.IsBalancers(fault.Dst.Addr()) {
		return &draft{
			code:  finding.PacketLoop,
			cause: prose.Sentence(fault.Where + ": " + fault.Why()),
			fix:   "follow the packet's way to the hop that sends it back.",
		}
	}
	return &draft{code: finding.PacketLoop,
		cause: fmt.Sprintf("%s passes packets for %s to %s, where kube-proxy has no rule for that address and port. "+
			"The node routes them back, and they go round until their time to live runs out.", trace.Balancer, fault.Dst, trace.Node),
		fix: "call a port that the Service has now. If its ports have changed, have the controller bring the load balancer up to date."}
}

func (s *subject) explainPath(fault sim.Hop, trace *sim.Trace) *draft {
	switch fault.Cause {
	case sim.HopLimit:
		return s.explainLoop(fault, trace)
	case sim.NoRoute:
		if s.Intent.Claimed && !s.Provisioned && s.Address() != "" {
			return &draft{
				code: finding.NoRoute,
				cause: fmt.Sprintf("The status holds %s, and no load balancer has that address any more. "+
					"The controller does not look for drift.", s.Address()),
				fix: "change an annotation of the object, so that the controller makes a new load balancer.",
			}
		}
		return &draft{
			code:  finding.NoRoute,
			cause: fmt.Sprintf("Nothing has the address that packets are sent to (%s).", fault.What()),
			fix:   "use the address that is now in the object's status.",
		}
	case sim.Lost:
		return &draft{
			code:  finding.PacketLoss,
			cause: fmt.Sprintf("Packets are lost on the way to %s, more than retries make up for.", fault.Subject),
			fix:   "mend the link, or have clients try again.",
		}
	case sim.MachineDown:
		return &draft{code: finding.NodeDown, cause: fault.Where + " is down and drops every packet.",
			fix: "replace the node. Until health checks and Kubernetes have noticed, its share of new connections fails."}
	case sim.NoConnection:
		return &draft{
			code: finding.RequestsLost,
			cause: fmt.Sprintf("A packet came to %s for a connection that it does not know: "+
				"the flow has moved, or its answers take another way.", fault.Where),
			fix: "have clients connect again when a connection breaks.",
		}
	}
	return nil
}

func (s *subject) explainBalancer(fault sim.Hop, trace *sim.Trace) *draft {
	switch fault.Cause {
	case sim.NoListener:
		return &draft{
			code:  finding.NoListener,
			cause: fmt.Sprintf("%s has no listener for port %s with that protocol.", fault.Where, fault.Subject),
			fix:   s.listenerFix(fault.Dst.Port()),
		}
	case sim.NoTargets, sim.NoHealthyTarget:
		c := &draft{code: finding.NoHealthyTargets, cause: fmt.Sprintf("%s %s (%s).", fault.Where, fault.What(), fault.Subject),
			fix: "give it a healthy target; the other findings say why it has none."}
		if fault.Cause == sim.NoTargets {
			c.with(s.Intent.Fix(cloud.FillPool, c.fix))
		}
		return c
	case sim.IdleTimeout:
		return &draft{code: finding.IdleTimeout, cause: fmt.Sprintf("%s %s, its idle timeout.", fault.Where, fault.What()),
			fix: s.Intent.Fix(cloud.ChangeIdleTimeout,
				fmt.Sprintf("raise the idle timeout, or send something more often than every %s.", fault.Subject)).Text}
	case sim.Throttled:
		return &draft{
			code:  finding.Throttled,
			cause: fmt.Sprintf("%s takes at most %s new connections a second from one client address.", fault.Where, fault.Subject),
			fix:   "raise the throttle or set it to 0, or keep connections alive.",
		}
	case sim.TargetTimeout:
		return &draft{
			code:  finding.BackendTimeout,
			cause: fmt.Sprintf("%s waits %s for %s, and no answer comes.", fault.Where, fault.Subject, trace.Target),
			fix:   s.Intent.Fix(cloud.WaitLonger, "raise the load balancer's backend timeout, or make the application answer sooner.").Text,
		}
	case sim.FixedResponse:
		return &draft{code: finding.ErrorResponse, cause: fmt.Sprintf("%s %s.", fault.Where, fault.What()),
			fix: "ask for a host and a path that a rule sends to a Service, or add such a rule."}
	case sim.RewriteFailed:
		return &draft{code: finding.ErrorResponse, cause: fmt.Sprintf("At %s %s.", fault.Where, fault.Why()),
			fix: "make the replacement a host name, or a path that starts with a slash, for every request that the rule matches."}
	case sim.TargetUnhealthy:
		return &draft{code: finding.RequestsLost, cause: fmt.Sprintf("%s %s.", fault.Where, fault.What()), fix: keepConnectionsFix}
	case sim.TargetRemoved:
		return &draft{code: finding.RequestsLost, cause: fmt.Sprintf("%s %s.", fault.Where, fault.What()),
			fix: "turn on or lengthen connection draining, and have clients connect again when a connection breaks."}
	}
	return nil
}

func (s *subject) explainNode(fault sim.Hop, _ *sim.Trace) *draft {
	switch fault.Cause {
	case sim.Hairpin:
		return &draft{
			code: finding.Hairpin,
			cause: fmt.Sprintf("The load balancer keeps the client's address and sends the connection back to %s, where it began. "+
				"The node drops a packet from its own address.", fault.Where),
			fix: "turn off client address preservation on the load balancer, or call the Service by its cluster IP from inside the cluster.",
		}
	case sim.NoEndpoints:
		return s.explainNoEndpoints(fault.Subject)
	case sim.NoLocalEndpoints:
		if nodes := s.strandedNodes(); len(nodes) > 0 {
			return &draft{code: finding.NoLocalEndpoints,
				cause: fmt.Sprintf("Under a Local traffic policy a node serves only its own pods. Those of service %s are on %s, "+
					"where the load balancer sends nothing.", fault.Subject, prose.List(nodes)),
				fix: fmt.Sprintf("have the load balancer use %s, run a pod on a node that it does use, or use externalTrafficPolicy: Cluster.",
					prose.List(nodes))}
		}
		return &draft{
			code: finding.NoLocalEndpoints,
			cause: fmt.Sprintf("Under a Local traffic policy a node serves only its own pods, and %s has no ready pod of service %s.",
				fault.Where, fault.Subject),
			fix: "have the load balancer probe healthCheckNodePort, run a pod on every node that gets traffic, " +
				"or use externalTrafficPolicy: Cluster.",
		}
	case sim.WrongHostname:
		node, _ := s.world.Fleet.Node(fault.Where)
		consequence := "finds no Node of that name and reports itself unhealthy"
		if pods := s.readyPodsOn(fault.Subject, fault.Where); len(pods) > 0 {
			consequence = fmt.Sprintf("does not count %s %s as local", prose.Pick(len(pods), "pod", "pods"), prose.List(pods))
		}
		return &draft{
			code:  finding.KubeProxyHostnameMismatch,
			cause: fmt.Sprintf("kube-proxy on %s calls itself %q, so it %s.", fault.Where, node.ProxyHostname, consequence),
			fix:   "set kube-proxy's --hostname-override to the Node's name.",
		}
	case sim.SourceRange:
		c := &draft{
			code:  finding.SourceRangeBlocksClient,
			cause: fmt.Sprintf("kube-proxy on %s drops packets from %s, which is not in loadBalancerSourceRanges.", fault.Where, fault.Src.Addr()),
			fix:   fmt.Sprintf("add %s to the source ranges if it should get in.", fault.Src.Addr()),
			field: []string{"spec", "loadBalancerSourceRanges"},
		}
		if s.admits(fault.Src.Addr()) {
			c.with(s.Intent.Fix(cloud.AdmitSource, c.fix))
		}
		return c
	case sim.NodeDraining:
		return &draft{
			code:  finding.HealthCheckStatus,
			cause: fmt.Sprintf("kube-proxy on %s reports that its node is being removed.", fault.Where),
			fix:   "nothing, if it is.",
		}
	case sim.NoSuchPod, sim.PodStopped:
		return &draft{
			code:  finding.RequestsLost,
			cause: fmt.Sprintf("Traffic is still sent to a pod that has stopped (%s: %s).", fault.Where, fault.What()),
			fix:   stoppingFix,
		}
	case sim.ClosedPort:
		return s.explainClosedPort(fault)
	}
	return nil
}

func (s *subject) explainProtocol(fault sim.Hop, _ *sim.Trace) *draft {
	switch fault.Cause {
	case sim.UnexpectedProxyHeader:
		return &draft{
			code:  finding.ProxyProtocolMismatch,
			cause: fmt.Sprintf("The load balancer opens each connection with a PROXY header, and %s expects none on that port.", fault.Where),
			fix: "turn the PROXY protocol on in what serves that port, or off on the load balancer. " +
				"A health check that carries the header needs a port that takes it.",
		}
	case sim.MissingProxyHeader:
		c := &draft{code: finding.ProxyProtocolMismatch, cause: fault.Where + " requires a PROXY header, and the connection comes without one."}
		return c.with(s.Intent.Fix(cloud.SendProxyHeader,
			"turn the PROXY protocol on in the load balancer, and call the pods only through it; or turn it off in the application."))
	case sim.UnexpectedTLS:
		return &draft{
			code:  finding.TLSMismatch,
			cause: fmt.Sprintf("A TLS handshake reaches %s, which speaks plain HTTP on that port.", fault.Where),
			fix:   tlsFix,
		}
	case sim.MissingTLS:
		return &draft{code: finding.TLSMismatch, cause: fmt.Sprintf("Plain text reaches %s, which speaks TLS on that port.", fault.Where),
			fix: "limit TLS to the ports that are meant to have it, or make whatever calls this one speak TLS."}
	case sim.UntrustedTarget:
		return &draft{code: finding.TLSMismatch, cause: fmt.Sprintf("%s %s.", fault.Where, fault.What()),
			fix: "give the pods a certificate for the BackendTLSPolicy's hostname, from the CA that it names."}
	case sim.UntrustedClient:
		return &draft{
			code:  finding.TLSMismatch,
			cause: fault.Where + " asks each client for a certificate, and this one has none that it trusts.",
			fix:   "give the client one, or take tls.frontend out of the Gateway.",
		}
	case sim.BadRequest:
		return &draft{
			code:  finding.ErrorResponse,
			cause: fmt.Sprintf("%s speaks HTTP on that port, and the request is something else.", fault.Where),
			fix:   "use a TCP listener for other protocols.",
		}
	}
	return nil
}
