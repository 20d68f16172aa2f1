package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

func (s *subject) explainConnection(fault sim.Hop, trace *sim.Trace) *draft {
	switch fault.Cause {
	case sim.IdleClosed:
		if i := slices.IndexFunc(trace.Legs, func(l sim.Leg) bool { return l.Reused }); i >= 0 {
			leg := trace.Legs[i]
			return keepAliveRace(fmt.Sprintf("Pod %s %s", fault.Where, fault.What()), leg.From, s.Balancer.Pool(leg.Pool).Reuse.Idle)
		}
		return &draft{code: finding.IdleTimeout, cause: fmt.Sprintf("Pod %s %s.", fault.Where, fault.What()),
			fix: "have the application keep idle connections for longer, or have clients try again on a new connection."}
	case sim.WebSocketTimeout:
		return &draft{
			code:  finding.BackendTimeout,
			cause: fmt.Sprintf("%s %s: its backend timeout holds for WebSockets too.", fault.Where, fault.What()),
			fix:   s.Intent.Fix(cloud.WaitLonger, "raise the load balancer's backend timeout, and have clients connect again.").Text,
		}
	case sim.ProtocolMismatch:
		return s.explainMismatch(fault, trace)
	}
	return nil
}

func keepAliveRace(closes, proxy string, kept time.Duration) *draft {
	const margin = 5 * time.Second
	return &draft{code: finding.KeepAliveRace, severity: finding.Warning,
		cause: fmt.Sprintf("%s, and %s keeps an idle one for %.0f seconds. A request that it sends just as the pod closes is lost.",
			closes, proxy, kept.Seconds()),
		fix: fmt.Sprintf("have the application keep idle connections for longer than that, such as %.0f seconds "+
			"(keepAliveTimeout in Node.js, --keep-alive in Gunicorn, keepalive_timeout in nginx).", (kept + margin).Seconds())}
}

// explainMismatch gives the fix by what the pods and the pool speak.
func (s *subject) explainMismatch(fault sim.Hop, trace *sim.Trace) *draft {
	c := &draft{code: finding.ProtocolMismatch, cause: fmt.Sprintf("%s %s.", fault.Where, fault.What())}
	pool, atPod := s.Balancer.Pool(trace.Pool), slices.ContainsFunc(s.world.Fleet.AllPods(), func(p fleet.PodInfo) bool {
		return p.Name == fault.Where
	})
	switch {
	case atPod:
		c.cause = "Pod " + c.cause
	case fault.What() != fault.Why():
		c.cause = fmt.Sprintf("At %s, %s.", fault.Where, fault.Why())
	case len(trace.Legs) > 0 && fault.Where == trace.Legs[0].From:
		c.cause = "The " + c.cause
	}
	switch proxied := len(trace.Via()) > 0 && s.speaksHTTP(trace) || isProbe(trace); {
	case !atPod && len(trace.Via()) > 0 && fault.Where == trace.Via()[0]:
		return c.with(s.Intent.Fix(cloud.PassWebSockets, "use a TCP or TLS listener for that port, which passes any bytes on."))
	case atPod && !proxied:
		c.fix = "have the client speak what the pods do. The load balancer only passes the bytes on."
	case pool.Version != sim.HTTP1 && atPod:
		return c.with(s.Intent.Fix(cloud.SpeakHTTP1, "have the load balancer speak HTTP/1.1 to the pods, or have them speak "+
			pool.Version.String()+"."))
	case pool.Version != sim.HTTP1:
		c.fix = "have the client speak " + pool.Version.String() + ", or give the other requests a backend of their own that speaks HTTP/1.1."
	case isProbe(trace) && !s.speaksHTTP(trace):
		c.fix = "make the health check a TCP one, or point it at a port that speaks HTTP/1.1."
	default:
		return c.with(s.Intent.Fix(cloud.SpeakGRPC, "use a listener that offers HTTP/2 and speaks it to the pods, or pass TCP through to them."))
	}
	return c
}

func isProbe(trace *sim.Trace) bool { return trace.Balancer == "" && trace.Pool != "" }

// speaksHTTP reports whether the trace's pool is behind a listener that reads requests.
func (s *subject) speaksHTTP(trace *sim.Trace) bool {
	return slices.ContainsFunc(s.Balancer.Device.Listeners, func(l sim.Listener) bool {
		return l.Proxy != nil && l.Proxy.HTTP != nil && slices.Contains(l.Pools(), trace.Pool)
	})
}

// readKeepAlive warns of the race wherever requests have taken a way on which it can happen, so that luck does not hide it.
func (s *subject) readKeepAlive(b world.Batch) {
	if race, ok := s.world.RaceIn(b, s.Provision); ok {
		closes := fmt.Sprintf("The pods of %q close an idle connection after %s", race.Pod.Workload, race.Pod.Behaviour.KeepAlive)
		s.note(keepAliveRace(closes, cmp.Or(s.Via, s.Balancer.Name), race.Pool.Reuse.Idle))
	}
}

// readSpread notes requests that share connections, where nothing on their way picks a pod for each.
func (s *subject) readSpread(b world.Batch) {
	if !b.Request.Kind.Multiplexed() || b.Arrived < 2 || s.has(finding.UnevenSpread) {
		return
	}
	if slices.ContainsFunc(b.Groups, func(g *traffic.Group) bool { return s.speaksHTTP(g.Sample.Trace) || g.Sample.Trace.AtProxy() != nil }) {
		return
	}
	ready := slices.DeleteFunc(s.world.PodsBehind(s.FrontDoor), func(p fleet.PodInfo) bool { return !p.Ready })
	if len(ready) < 2 {
		return
	}
	c := &draft{code: finding.UnevenSpread, severity: finding.Note,
		cause: fmt.Sprintf("A pod is picked once for each connection, and %s clients keep theirs, so each client's requests all go to one pod "+
			"and new pods get none of them.", b.Request.Kind),
		fix: "use a load balancer that picks a pod for each request, or have clients open several connections and servers limit their age."}
	if len(b.Pods) < len(ready) {
		c.effects = []string{fmt.Sprintf("%s reached %d of the %d ready pods.", prose.Count(b.Arrived, "request"), len(b.Pods), len(ready))}
	}
	s.note(c)
}

func isCall(a *sim.Arrival) bool { return a != nil && a.Request != nil && h2.IsGRPC(a.Request.Header) }

// readProbeOfGRPC warns of a plain HTTP/2 probe of a gRPC port, which only the model's pods are sure to answer.
func (s *subject) readProbeOfGRPC(check *sim.HealthCheck, a *sim.Arrival) {
	if a == nil || check == nil || check.Version != sim.HTTP2 {
		return
	}
	if pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod); err == nil && pod.Behaviour != nil &&
		pod.Behaviour.Speaks(a.Port) == echo.GRPC {
		s.note(&draft{code: finding.HealthCheckPathUnconfirmed, severity: finding.Warning,
			cause: fmt.Sprintf("The health check sends a plain GET to port %d, which speaks gRPC. "+
				"Most gRPC servers refuse that, and every target then turns unhealthy.", a.Port),
			fix: "probe a port that answers HTTP, or make the health check a gRPC one."})
	}
}
