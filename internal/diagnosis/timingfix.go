package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// margin is added to each figure, and is what figures are rounded up to.
const margin = 5 * time.Second

// A timingFix gathers what would have won each race. A figure is the longer of what
// the records show and what the lags and the health check allow at worst, so that
// it also holds where probes happen to fall otherwise.
type timingFix struct {
	// linger is how long old pods must serve on, and underWay the longest request that one cut short.
	linger, underWay time.Duration
	// warmUp is how long a new pod must be ready before an old one may go.
	warmUp time.Duration
	old    server
	// stopped holds each container of a workload that stopped too soon, and slow each that listened too late.
	stopped, slow []server
	// fresh is a pod that was ready too soon.
	fresh *fleet.PodInfo
	// pools are those whose lags the figures rest on.
	pools  []sim.Pool
	advice []string
	// staleZone is true if clients called a zone that had no target left.
	staleZone bool
}

func (c *timingFix) add(h history, found raceInstance) {
	if pod := found.pod; pod != nil && found.race != earlyReady && found.race != notListening && pod.ToldToStop.IsZero() {
		c.advise("drain a node before it is deleted, so that its pods are told to stop.")
		return
	}
	switch found.race {
	case lateBalancer, lateProxy, lateCheck, staleZone, cutShort:
		c.addStop(h, found)
	case earlyReady:
		c.warmUp, c.fresh = max(c.warmUp, found.gap, h.timeToUse(found.pool)), found.pod
		c.pools = append(c.pools, found.pool)
		if h.minReady(found.pod) < 0 || h.draining() {
			c.advise(spareFix)
		}
	case notListening:
		c.slow = withServer(c.slow, h.serverIn(found.pod))
		// Once it has a probe, the next race to lose is that of a balancer that has yet to use it.
		if wait := h.timeToUse(found.pool); len(found.pod.Object.Spec.ReadinessGates) == 0 && h.minReady(found.pod) < wait {
			c.warmUp, c.fresh = max(c.warmUp, wait), found.pod
		}
	case noPod:
		c.advise("roll out with maxUnavailable: 0 and a maxSurge. For drains, " + spareFix)
	case frozenProxy:
		c.advise("restart kube-proxy on " + found.who + ", and alert on kubeproxy_sync_proxy_rules_last_timestamp_seconds.")
	case deadTarget:
		c.advise(deadTargetFix(found.pool.Check))
	case deadEndpoint:
		c.advise("use externalTrafficPolicy: Local or pod targets, so that traffic does not wait " +
			"the 50 seconds in which Kubernetes marks a node NotReady.")
	}
}

const (
	spareFix           = "run at least 2 replicas on different nodes, under a PodDisruptionBudget."
	keepConnectionsFix = "turn off the load balancer's termination of connections to targets that turn unhealthy, " +
		"which cuts requests under way."
)

func (c *timingFix) addStop(h history, found raceInstance) {
	if found.race == staleZone {
		c.staleZone = true
		c.advise("turn on cross-zone load balancing, or keep a healthy target in every zone: clients keep a zone's address for " +
			seconds(h.ttl()) + ".")
	}
	if found.race == lateCheck && found.pool.ResetUnhealthy {
		c.advise(keepConnectionsFix)
	}
	pod := found.pod
	if pod == nil {
		return
	}
	c.linger, c.pools = max(c.linger, h.timeToLetGo(found.pool)), append(c.pools, found.pool)
	if found.race == cutShort {
		c.underWay = max(c.underWay, found.gap)
	} else {
		// A controller's second or two is within the margin, so that one setup gets one figure on every seed.
		c.linger = max(c.linger, pod.Exited.Sub(pod.ToldToStop)+found.gap-margin/2)
	}
	c.old = h.serverIn(pod)
	c.stopped = withServer(c.stopped, c.old)
	if behind, ok := h.mayFront(c.old); ok {
		c.stopped = withServer(c.stopped, behind)
	}
	// Once old pods linger, the next race to lose is that of new ones that are not yet in use.
	if newest := h.pods[len(h.pods)-1]; len(newest.Object.Spec.ReadinessGates) == 0 && !h.draining() {
		if wait, has := h.timeToUse(found.pool), h.minReady(pod); has >= 0 && has < wait {
			c.warmUp, c.fresh = max(c.warmUp, wait), pod
		}
	}
}

func withServer(all []server, v server) []server {
	same := func(other server) bool {
		return world.WorkloadOf(*other.pod) == world.WorkloadOf(*v.pod) && other.container.Name == v.container.Name
	}
	if slices.ContainsFunc(all, same) {
		return all
	}
	return append(all, v)
}

func (c *timingFix) advise(text string) {
	if !slices.Contains(c.advice, text) {
		c.advice = append(c.advice, text)
	}
}

// build reads all that it needs of the world, so that the fix can be worded again with other figures once that has ended.
func (c *timingFix) build(h history) finding.Fix {
	var own finding.Fix
	var gate string
	timing := &finding.Timing{}
	if c.old.pod != nil {
		if timing.Linger = padded(c.linger + c.underWay); c.old.pod.Program != "" {
			own = h.Advice(proxies.ServeLonger, "")
		}
	}
	if c.warmUp > 0 && !h.draining() {
		timing.WarmUp = padded(c.warmUp)
	}
	if text := h.Intent.Fix(cloud.GateReadiness, "").Text; text != "" && h.Via == "" {
		gate = ", or " + strings.TrimSuffix(text, ".")
	}
	canWait := c.fresh != nil && h.minReady(c.fresh) >= 0
	timing.With = func(linger, warmUp time.Duration) (fix finding.Fix) {
		var parts []string
		include := func(part finding.Fix) {
			if fix.Edits = append(fix.Edits, part.Edits...); part.Text != "" && parts == nil {
				parts = []string{part.Text}
			} else if part.Text != "" {
				parts = append(parts, prose.Sentence(part.Text))
			}
		}
		for _, v := range c.slow {
			include(probeFix(v))
		}
		if linger > 0 {
			include(c.stopFix(linger))
			include(own)
		}
		if warmUp > 0 {
			wait := finding.Fix{
				Text: fmt.Sprintf("keep old pods until new ones are in use: set minReadySeconds to %.0f%s.", warmUp.Seconds(), gate),
			}
			if canWait {
				wait.Edits = []finding.Edit{finding.Set(finding.Path{"spec", "minReadySeconds"}, warmUp.Seconds())}
				wait.Edits[0].Object = world.WorkloadOf(*c.fresh).String()
			}
			include(wait)
		}
		for _, text := range c.advice {
			include(finding.Fix{Text: text})
		}
		fix.Text = strings.Join(parts, " ")
		return fix
	}
	fix := timing.With(timing.Linger, timing.WarmUp)
	if timing.Linger+timing.WarmUp > 0 {
		fix.Timing = timing
	}
	if across := h.Intent.Fix(cloud.CrossZones, ""); c.staleZone && len(across.Edits) > 0 {
		edit, further := across.Edits[0], *timing
		edit.Object = cmp.Or(h.Entry, h.ID).String()
		further.With = func(linger, warmUp time.Duration) finding.Fix {
			fix := timing.With(linger, warmUp)
			return finding.Fix{Text: fix.Text + " " + prose.Sentence(across.Text), Edits: append(fix.Edits, edit), Timing: &further}
		}
		timing.Further = new(further.With(timing.Linger, timing.WarmUp))
	}
	return fix
}

func (c *timingFix) stopFix(need time.Duration) (fix finding.Fix) {
	spec := &c.old.pod.Object.Spec
	var whole, parts []string
	for _, v := range c.stopped {
		if v.alone() {
			whole = append(whole, v.pod.Workload)
		} else if sleep, _ := podspec.Hook(v.container); sleep < need || v.container.Name == c.old.container.Name {
			parts = append(parts, v.String())
		}
	}
	if len(whole) > 0 {
		parts = append(parts, "the pods of "+prose.List(whole))
	}
	whose := prose.List(parts)
	switch hook, _ := podspec.Hook(c.old.container); {
	case c.old.pod.Exited.Sub(c.old.pod.ToldToStop) >= need:
		return finding.Fix{
			Text: "have " + whose + " finish the requests under way at SIGTERM, and close kept-alive connections between requests: " +
				"those outlast any preStop.",
		}
	case hook >= need:
		fix.Text = fmt.Sprintf("give the pods of %s a terminationGracePeriodSeconds of %.0f: the present %.0f cuts their preStop short.",
			c.old.pod.Workload, (hook + margin).Seconds(), podspec.Grace(spec).Seconds())
	case podspec.Grace(spec) >= need+margin:
		fix.Text = fmt.Sprintf("give %s a preStop sleep of %.0f seconds.", whose, need.Seconds())
	default:
		fix.Text = fmt.Sprintf("give %s a preStop sleep of %.0f seconds and a terminationGracePeriodSeconds of %.0f.",
			whose, need.Seconds(), (need + margin).Seconds())
	}
	fix.Edits = stopEdits(c.stopped, need)
	return fix
}

// stopEdits make some containers serve for a time after their pods are told to stop.
func stopEdits(servers []server, need time.Duration) (edits []finding.Edit) {
	longest := map[provider.Object]time.Duration{}
	for _, v := range servers {
		hook, _ := podspec.Hook(v.container)
		if hook < need {
			sleep := corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: int64(need.Seconds())}}
			edits = append(edits, setInSpec(v.pod, sleep, v.field("lifecycle", "preStop")...))
		}
		workload := world.WorkloadOf(*v.pod)
		longest[workload] = max(longest[workload], hook, need)
	}
	for _, v := range servers {
		workload := world.WorkloadOf(*v.pod)
		if hook, first := longest[workload]; first && podspec.Grace(&v.pod.Object.Spec) < hook+margin {
			edits = append(edits, setInSpec(v.pod, (hook+margin).Seconds(), "terminationGracePeriodSeconds"))
		}
		delete(longest, workload)
	}
	return edits
}

func padded(d time.Duration) time.Duration { return (d + 2*margin - 1).Truncate(margin) }

func deadTargetFix(check *sim.HealthCheck) string {
	const retry = "have clients try again: no setting saves what is sent to a node that has just died"
	if check == nil {
		return retry + ". Give the load balancer an active health check."
	}
	return fmt.Sprintf("%s. To shorten the window, tighten the health check, which needs %s, %s apart.",
		retry, prose.Count(max(check.UnhealthyAfter, 1), "failure"), seconds(check.Interval))
}

// timeToLetGo is the longest from a pod's deletion until no new connection depends on it.
func (h history) timeToLetGo(pool sim.Pool) time.Duration {
	if h.targetsPods(pool) {
		return h.lag(sim.Deregistration, pool.RemoveLag)
	}
	wait := h.world.Fleet.ProxyLag()
	if check := pool.Check; check != nil && h.local() {
		if wait += check.Interval; !check.AnswerDecides {
			wait += check.Interval * time.Duration(max(check.UnhealthyAfter-1, 0))
		}
		if pool.Zonal && len(h.Balancer.Device.Frontends) > 1 {
			wait += h.ttl()
		}
	}
	return wait
}

// timeToUse is the longest from a pod's being ready until the balancer can send to it. It is 0 if the balancer need not know.
func (h history) timeToUse(pool sim.Pool) (wait time.Duration) {
	pods := h.targetsPods(pool)
	switch {
	case pods:
		wait = h.lag(sim.Registration, pool.AddLag)
	case h.local():
		wait = h.world.Fleet.ProxyLag()
	default:
		return 0
	}
	if check := pool.Check; check != nil {
		if wait += check.Interval; !check.AnswerDecides && (!pods || !check.FirstPassAdmits) {
			wait += check.Interval * time.Duration(max(check.HealthyAfter-1, 0))
		}
	}
	return wait
}

func (h history) local() bool {
	return slices.ContainsFunc(h.world.BackendServices(h.FrontDoor), func(svc *corev1.Service) bool {
		return svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	})
}

func (h history) lag(lag sim.Lag, planned time.Duration) (d time.Duration) {
	if h.Via != "" {
		return planned
	}
	h.world.Network.Do(func() { d = h.world.Network.Lag(lag, planned) })
	return d
}

func (h history) ttl() time.Duration {
	if h.Balancer.Device.TTL == 0 {
		return 0
	}
	return h.lag(sim.DNSTTL, h.Balancer.Device.TTL)
}

// draining reports whether the last pod to stop was on a cordoned node. Evictions do not wait for minReadySeconds.
func (h history) draining() bool {
	pod := h.lastToExit(h.world.Now(), func(*fleet.PodInfo) bool { return true })
	return pod != nil && slices.ContainsFunc(h.nodes, func(n corev1.Node) bool { return n.Name == pod.Node && n.Spec.Unschedulable })
}

// minReady returns the minReadySeconds of a pod's workload, or a negative time if it has no such setting.
func (h history) minReady(pod *fleet.PodInfo) time.Duration {
	for _, o := range h.applied {
		var name string
		var value int32
		switch w := o.(type) {
		case *appsv1.Deployment:
			name, value = w.Namespace+"/"+w.Name, w.Spec.MinReadySeconds
		case *appsv1.DaemonSet:
			name, value = w.Namespace+"/"+w.Name, w.Spec.MinReadySeconds
		case *appsv1.StatefulSet:
			name, value = w.Namespace+"/"+w.Name, w.Spec.MinReadySeconds
		}
		if name == pod.Namespace+"/"+pod.Workload {
			return time.Duration(value) * time.Second
		}
	}
	return -1
}
