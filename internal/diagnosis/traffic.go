package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// readTraffic explains the requests that failed, and those that should have.
func (s *subject) readTraffic() {
	for _, b := range s.batches {
		s.readFailures(b)
		s.readIntrusions(b)
		s.readUnfiltered(b)
		s.readKeepAlive(b)
		s.readSpread(b)
	}
}

func (s *subject) readFailures(b world.Batch) {
	type ending struct {
		owner *subject
		code  finding.Code
		text  string
	}
	var endings []ending
	drafts, counts := map[ending]*draft{}, map[ending]int{}
	races, covered := s.readRaces(b)
	if races != nil {
		s.note(races)
	}
	for _, g := range b.Failures() {
		if covered[g.Index] == g.Count || s.isAccountedFor(b, g) || s.Reached(g) {
			continue
		}
		owner := s.ownerOfFailure(g)
		c, known := owner.explainAtProxy(b, g)
		if !known {
			if c = owner.explain(g.Fault, g.Sample.Trace, b.Client); c == nil {
				c = owner.explainResult(g.Sample)
			}
		}
		// A podless node gets requests only because the balancer has failed open.
		if c == nil || g.Sample.Trace.FailedOpen && g.Fault.Cause == sim.NoLocalEndpoints {
			continue
		}
		s.explainTranslation(c, b.Client, g.Fault)
		e := ending{owner, c.code, g.Sample.Describe()}
		if counts[e] += g.Count - covered[g.Index]; drafts[e] == nil {
			drafts[e], endings = c, append(endings, e)
		}
	}
	for _, e := range endings {
		c := drafts[e]
		c.severity = finding.Error
		c.effects = []string{
			fmt.Sprintf("%d of %s from %s %s.", counts[e], prose.Count(b.Sent, "request"), b.Client.Name, traffic.Agree(counts[e], e.text)),
		}
		e.owner.note(c)
	}
}

// explainResult covers a failure that no hop owns up to.
func (s *subject) explainResult(r *traffic.Result) *draft {
	a := r.Trace.Arrival
	switch {
	case r.Outcome == traffic.NoAddress:
		if s.failures[s.ID].Err != nil || s.Exposed && !s.Intent.Claimed || s.Via != "" {
			return nil
		}
		return &draft{
			code:  finding.UnreachableFromClient,
			cause: "There is no load balancer address to call.",
			fix:   "make it a Service of type LoadBalancer, or call it by a node port.",
		}
	case r.Outcome == traffic.Looped:
		return explainRedirects(r)
	case r.GRPCStatus != 0 && a != nil && a.Request != nil:
		return &draft{
			code:  finding.ErrorResponse,
			cause: fmt.Sprintf("Pod %s itself answers %s with gRPC status %d.", a.Pod, a.Request.URL.Path, r.GRPCStatus),
			fix:   "mend the application, or the method that the client calls.",
		}
	case r.Status != 0 && a != nil && a.Request != nil:
		c := &draft{
			code:  finding.ErrorResponse,
			cause: fmt.Sprintf("Pod %s itself answers %s with %d.", a.Pod, a.Request.URL.Path, r.Status),
			fix:   "mend the application, or the path that the client asks for.",
		}
		if r.Trace.Ejected {
			c.cause += " The passive health check takes a target out for that, so requests for other paths fail too."
			c.fix = "mend the application, or turn the passive health check off."
		}
		if pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod); err == nil && s.isDefaultBackend(pod.Object) {
			c.cause = fmt.Sprintf("No rule matches %s%s, so the default backend answers with %d.", a.Request.Host, a.Request.URL.Path, r.Status)
			c.fix = "add a rule for that host and path (pathType: Prefix covers what is under a path), or set spec.defaultBackend."
		}
		return c
	case r.Outcome == traffic.TimedOut && a != nil:
		return &draft{
			code:  finding.BackendTimeout,
			cause: fmt.Sprintf("Pod %s got the request, and no answer came back within the client's %s.", a.Pod, traffic.Timeout),
			fix:   "make the application answer sooner.",
		}
	case r.Outcome == traffic.FailedTLS:
		return &draft{code: finding.TLSMismatch, cause: "The client speaks TLS, and what answers does not.", fix: tlsFix}
	}
	return &draft{
		code:  finding.ErrorResponse,
		cause: "The requests fail, and no device on their way dropped a packet.",
		fix:   "check that the client and the application speak the same protocol.",
	}
}

// isDefaultBackend reports whether a pod is the cloud's own, which answers what no rule matches.
func (s *subject) isDefaultBackend(pod *corev1.Pod) bool {
	return pod.Annotations[cloud.DefaultStatusAnnotation] != "" && !s.world.Behind(s.FrontDoor)(pod)
}

// readIntrusions reports a client that reached a pod although the manifest means to keep it out.
func (s *subject) readIntrusions(b world.Batch) {
	if s.Intruded(b) == 0 || b.Client.InCluster {
		return
	}
	if s.Via != "" {
		s.readIntrusionsAtProxy(b)
		return
	}
	reached := fmt.Sprintf("%d of %s from %s at %s reached the pods.",
		s.Intruded(b), prose.Count(b.Sent, "request"), b.Client.Name, b.Client.Host.Address())
	if s.Intent.Private != "" && b.Client.Place == sim.OnInternet {
		c := &draft{code: finding.PubliclyExposed, severity: finding.Error, effects: []string{reached},
			cause: fmt.Sprintf("The manifest means this to be internal (%s), and its load balancer faces the internet.",
				strings.TrimSuffix(s.Intent.Private, "."))}
		s.note(c.with(s.Intent.Fix(cloud.MakePrivate, "make the load balancer internal.")))
	}
	if s.KeptOut(b.Client) {
		wish := "admits only " + prose.List(prose.Strings(s.Intent.Sources))
		if s.denies(b.Client.Host.Address()) {
			wish = "denies " + prose.List(prose.Strings(s.Intent.Denied))
		}
		c := &draft{code: finding.SourceRangeNotEnforced, severity: finding.Error, effects: []string{reached},
			cause: fmt.Sprintf("The manifest %s, and nothing on the way enforces that.", wish)}
		s.note(c.with(s.Intent.Fix(cloud.EnforceSources, "restrict the clients in the cloud's firewall.")))
	}
}

func (s *subject) admits(a netip.Addr) bool {
	return slices.ContainsFunc(s.Intent.Sources, func(p netip.Prefix) bool { return p.Contains(a) })
}

func (s *subject) denies(a netip.Addr) bool {
	return slices.ContainsFunc(s.Intent.Denied, func(p netip.Prefix) bool { return p.Contains(a) })
}
