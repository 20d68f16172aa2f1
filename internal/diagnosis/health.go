package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// readHealth reads each target's latest probe.
func (s *subject) readHealth() {
	if s.Pools == nil && len(s.Balancer.Pools) == 0 && len(s.Balancer.Targets) == 0 && len(s.Balancer.Listeners) > 0 {
		s.reportNoTargets(s.Balancer.Name)
	}
	for _, pool := range s.Balancer.Pools {
		if s.waitsForRoute(pool) {
			continue
		}
		targets := slices.DeleteFunc(s.world.Network.Health(pool.Name), func(t sim.TargetHealth) bool { return t.Health == sim.Draining })
		if len(targets) == 0 {
			s.reportNoTargets(pool.Name)
			continue
		}
		allDown := !slices.ContainsFunc(targets, func(t sim.TargetHealth) bool { return t.Health != sim.Unhealthy })
		severity := finding.Warning
		if allDown && (!pool.FailOpen || !s.trafficWorks()) {
			severity = finding.Error
		}
		s.readProbes(pool, targets, severity)
		if allDown {
			s.reportAllDown(pool, len(targets), severity)
		}
	}
}

// trafficWorks is true if requests have been sent and all have succeeded.
func (s *subject) trafficWorks() bool {
	all := slices.Concat(s.batches, s.passing)
	return len(all) > 0 && !slices.ContainsFunc(all, func(b world.Batch) bool {
		return slices.ContainsFunc(b.Failures(), func(g *traffic.Group) bool { return !s.Reached(g) })
	})
}

const mendProbesFix = "mend what fails the health check; the other findings say what that is."

func (s *subject) reportNoTargets(pool string) {
	s.note(&draft{code: finding.NoHealthyTargets, severity: finding.Error, cause: pool + " has no targets at all.",
		fix: "give it nodes or ready pods; the other findings say why it has none."})
}

func (s *subject) reportAllDown(pool sim.Pool, count int, severity finding.Severity) {
	cause := fmt.Sprintf("None of the %d targets in %s is healthy", count, pool.Name)
	if count == 1 {
		cause = "The only target in " + pool.Name + " is unhealthy"
	}
	if !pool.FailOpen {
		s.note(&draft{
			code: finding.NoHealthyTargets, severity: finding.Error, cause: cause + ", so the load balancer passes nothing on.", fix: mendProbesFix,
		})
		return
	}
	open := &draft{code: finding.FailingOpen, severity: severity, fix: mendProbesFix,
		cause: "With no healthy target the load balancer fails open: it sends traffic to all of them, dead ones too."}
	if severity == finding.Warning {
		open.effects, severity = []string{"That is the only reason why requests succeed."}, finding.Note
	}
	s.note(&draft{code: finding.NoHealthyTargets, severity: severity, cause: cause + ".", fix: mendProbesFix})
	s.note(open)
}

func (s *subject) readProbes(pool sim.Pool, targets []sim.TargetHealth, severity finding.Severity) {
	type ending struct {
		cause  sim.Cause
		detail string
	}
	var endings []ending
	failing := map[ending][]sim.TargetHealth{}
	for _, t := range targets {
		if t.Probe == nil {
			continue
		}
		s.readProbeOfGRPC(pool.Check, t.Probe.Trace.Arrival)
		s.readProbePath(pool.Check, t.Probe.Trace.Arrival)
		if t.Probe.Passed {
			continue
		}
		fault, _ := t.Probe.Trace.Fault()
		e := ending{fault.Cause, t.Probe.Summary}
		if failing[e] == nil {
			endings = append(endings, e)
		}
		failing[e] = append(failing[e], t)
	}
	for _, e := range endings {
		group := failing[e]
		probe := group[0].Probe
		fault, _ := probe.Trace.Fault()
		c := s.explain(fault, probe.Trace, nil)
		if c == nil {
			c = s.explainAnswer(pool.Check, probe)
		}
		c.severity, c.effects = severity, []string{probeEffect(group, len(targets))}
		// A health check is there to find podless and dead nodes.
		working := fault.Cause == sim.NoLocalEndpoints || fault.Cause == sim.MachineDown || fault.Cause == sim.NodeDraining
		if working && (severity != finding.Error || len(endings) > 1) {
			c.severity = finding.Note
			if fault.Cause == sim.NoLocalEndpoints {
				c.cause, c.fix = "Under externalTrafficPolicy: Local, a node without a ready pod of the Service fails the health check by design.",
					finding.NothingToFix
			}
		}
		if r := rank(c.severity, c.code); s.Path == nil || r < s.probeRank {
			s.Path, s.probeRank = probe.Trace, r
		}
		s.note(c)
	}
}

func probeEffect(group []sim.TargetHealth, total int) string {
	names := make([]string, len(group))
	for i, t := range group {
		names[i] = t.Name
	}
	who, n := prose.List(names), len(group)
	if n == total && n > 1 {
		who = fmt.Sprintf("All %d targets", n)
	}
	if probe := group[0].Probe; probe.Status != 0 && !isCall(probe.Trace.Arrival) {
		return fmt.Sprintf("%s %s the health check with %d.", who, prose.Pick(n, "answers", "answer"), probe.Status)
	}
	return fmt.Sprintf("%s %s the health check (%s).", who, prose.Pick(n, "fails", "fail"), group[0].Probe.Summary)
}

// explainAnswer covers a probe that reached its end and got the wrong answer, or none in time.
func (s *subject) explainAnswer(check *sim.HealthCheck, probe *sim.Probe) *draft {
	c := &draft{
		code:  finding.HealthCheckStatus,
		cause: "The health check reaches its target and fails: " + probe.Detail + ".",
		fix:   "make the health check match what the target serves.",
	}
	if check == nil || !check.HTTP {
		return c
	}
	path, wanted := check.Path, "only 200"
	if path == "" {
		path = "/"
	}
	if len(check.Statuses) > 0 {
		var ranges []string
		for _, r := range check.Statuses {
			ranges = append(ranges, strings.TrimSuffix(fmt.Sprintf("%d-%d", r.From, r.To), fmt.Sprintf("-%d", r.From)))
		}
		wanted = prose.List(ranges)
	}
	who := "The target"
	if a := probe.Trace.Arrival; a != nil {
		who = "Pod " + a.Pod
		s.excuseAnswer(a, probe)
	}
	switch {
	case probe.TimedOut:
		c.cause = fmt.Sprintf("%s does not answer GET %s within the health check's %s.", who, path, check.Timeout)
		c.fix = "probe a path that answers quickly, or raise the health check's timeout."
	case probe.WrongStatus && check.Version == sim.GRPC:
		c.cause = fmt.Sprintf("%s answers the gRPC call %s with status %d, and the health check accepts %s.",
			who, path, probe.GRPCStatus, wanted)
		c.fix = "accept that status, or have the health check call " + h2.HealthPath + " and accept 0. A method that a server lacks gets 12."
	case probe.WrongStatus && probe.Trace.AtProxy() != nil && s.Proxy != nil:
		s.explainProbeOfProxy(c, check, probe, wanted)
	case probe.WrongStatus:
		c.cause = fmt.Sprintf("%s answers GET %s with %d, and the health check accepts %s.", who, path, probe.Status, wanted)
		c.with(s.probePathFix(probe.Trace.Arrival, fmt.Sprintf("point the health check at a path that answers 200, or make %s do so.", path)))
	}
	return c
}

// excuseAnswer keeps a health check that refuses a made-up answer from being an error.
func (s *subject) excuseAnswer(a *sim.Arrival, probe *sim.Probe) {
	pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod)
	// What a gRPC server says of a method that it lacks, or of its health, is no guess.
	if isCall(a) && (probe.GRPCStatus != 0 || a.Request.URL.Path == h2.HealthPath) {
		return
	}
	if err != nil || a.Request == nil || a.Program != "" || probe.Status == 0 || pod.Behaviour == nil ||
		!pod.Behaviour.Guesses(a.Request.URL.Path) {
		return
	}
	f := finding.Warn(finding.NotModelled, nil,
		fmt.Sprintf("The health check refuses the answer that lbsim made up for %s. What the application answers there is not known.",
			a.Request.URL.Path),
		fmt.Sprintf("check the real answer, or in a scenario say `pods %q answer %q with status N and body \"…\"`.",
			pod.Workload, a.Request.URL.Path))
	f.Explains = []finding.Code{finding.HealthCheckStatus, finding.NoHealthyTargets, finding.FailingOpen}
	s.report(s.ID, f)
}

// readProbePath warns of a probe that pods answer only because the model's pods answer everything.
func (s *subject) readProbePath(check *sim.HealthCheck, a *sim.Arrival) {
	if a == nil || a.Request == nil || isCall(a) || a.Program != "" {
		return
	}
	path := a.Request.URL.Path
	if slices.Contains(s.Intent.ProbePaths, path) || slices.Contains(s.Intent.ProbePaths, a.Request.RequestURI) ||
		s.has(finding.HealthCheckPathUnconfirmed) {
		return
	}
	pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod)
	if err != nil || slices.Contains(podspec.ProbePaths(&pod.Object.Spec), path) {
		return
	}
	risk := "redirects there or answers 404"
	if slices.ContainsFunc(check.Statuses, func(r sim.StatusRange) bool { return r.From <= 301 && r.To >= 308 }) {
		risk = "answers 401 or 404 there"
	}
	c := &draft{code: finding.HealthCheckPathUnconfirmed, severity: finding.Warning,
		cause: fmt.Sprintf("The health check asks the pods for %s, which no setting or readiness probe names. "+
			"If the application %s, every target turns unhealthy.", path, risk),
	}
	fix := s.probePathFix(a, "set the health check's path to one that the application is known to answer with 200.")
	if s.Intent.ProbePathFix == nil {
		fix.Edits = nil
	}
	s.note(c.with(fix))
}

// probePathFix offers the path of the pod's own readiness probe, where the cloud can say how.
func (s *subject) probePathFix(a *sim.Arrival, otherwise string) finding.Fix {
	if a != nil && a.Request != nil && s.Intent.ProbePathFix != nil {
		pod, err := s.world.Fleet.Pod(a.Namespace + "/" + a.Pod)
		for i := 0; err == nil && i < len(pod.Object.Spec.Containers); i++ {
			if p := pod.Object.Spec.Containers[i].ReadinessProbe; p != nil && p.HTTPGet != nil && p.HTTPGet.Path != a.Request.RequestURI {
				return s.Intent.ProbePathFix(pod.Object, p.HTTPGet.Path)
			}
		}
	}
	return s.Intent.Fix(cloud.ChangeProbePath, otherwise)
}
