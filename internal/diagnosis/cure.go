package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// margin is added to each figure, and is what figures are rounded up to.
const margin = 5 * time.Second

// A cure gathers what would have won each race. A figure is the longer of what
// the records show and what the lags and the health check allow at worst, so that
// it also holds where probes happen to fall otherwise.
type cure struct {
	// linger is how long old pods must serve on, and underWay the longest request that one cut short.
	linger, underWay time.Duration
	// warmUp is how long a new pod must be ready before an old one may go.
	warmUp    time.Duration
	old       *fleet.PodInfo
	workloads []string
	advice    []string
}

func (c *cure) add(h history, found heat) {
	if pod := found.pod; pod != nil && found.race != earlyReady && pod.ToldToStop.IsZero() {
		c.advise("drain a node before it is deleted, so that its pods are told to stop.")
		return
	}
	switch found.race {
	case lateBalancer, lateProxy, lateCheck, staleZone, cutShort:
		c.addStop(h, found)
	case earlyReady:
		c.warmUp = max(c.warmUp, found.gap, h.timeToUse(found.pool))
		if h.minReady(found.pod) < 0 || h.draining() {
			c.advise(spareFix)
		}
	case noPod:
		c.advise("roll out with maxUnavailable: 0 and a maxSurge. For drains, " + spareFix)
	case frozenProxy:
		c.advise("restart kube-proxy on " + found.who + ", and alert on kubeproxy_sync_proxy_rules_last_timestamp_seconds.")
	case deadTarget:
		c.advise(deadTargetFix(found.pool.Check))
	case deadEndpoint:
		c.advise("use externalTrafficPolicy: Local or pod targets, so that traffic does not wait the 50 seconds in which Kubernetes marks a node NotReady.")
	}
}

const (
	spareFix           = "run at least 2 replicas on different nodes, under a PodDisruptionBudget."
	keepConnectionsFix = "turn off the load balancer's termination of connections to targets that turn unhealthy, which cuts requests under way."
)

func (c *cure) addStop(h history, found heat) {
	if found.race == staleZone {
		c.advise("turn on cross-zone load balancing, or keep a healthy target in every zone: clients keep a zone's address for " + seconds(h.ttl()) + ".")
	}
	if found.race == lateCheck && found.pool.ResetUnhealthy {
		c.advise(keepConnectionsFix)
	}
	pod := found.pod
	if pod == nil {
		return
	}
	c.linger = max(c.linger, h.timeToLetGo(found.pool))
	if found.race == cutShort {
		c.underWay = max(c.underWay, found.gap)
	} else {
		// A controller's second or two is within the margin, so that one setup gets one figure on every seed.
		c.linger = max(c.linger, pod.Exited.Sub(pod.ToldToStop)+found.gap-margin/2)
	}
	if c.old = pod; !slices.Contains(c.workloads, pod.Workload) {
		c.workloads = append(c.workloads, pod.Workload)
	}
	// Once old pods linger, the next race to lose is that of new ones that are not yet in use.
	if newest := h.pods[len(h.pods)-1]; len(newest.Object.Spec.ReadinessGates) == 0 && !h.draining() {
		if wait, has := h.timeToUse(found.pool), h.minReady(pod); has >= 0 && has < wait {
			c.warmUp = max(c.warmUp, wait)
		}
	}
}

func (c *cure) advise(text string) {
	if !slices.Contains(c.advice, text) {
		c.advice = append(c.advice, text)
	}
}

func (c *cure) words(h history) string {
	var parts []string
	if c.old != nil {
		parts = append(parts, c.stopWords())
	}
	if c.warmUp > 0 && !h.draining() {
		text := fmt.Sprintf("keep old pods until new ones are in use: set minReadySeconds to %.0f", padded(c.warmUp).Seconds())
		if h.intent.GateFix != "" {
			text += ", or " + h.intent.GateFix
		}
		parts = append(parts, strings.TrimSuffix(text, ".")+".")
	}
	parts = append(parts, c.advice...)
	for i := 1; i < len(parts); i++ {
		parts[i] = prose.Sentence(parts[i])
	}
	return strings.Join(parts, " ")
}

func (c *cure) stopWords() string {
	spec, need := &c.old.Object.Spec, padded(c.linger+c.underWay)
	whose := "the pods of " + prose.List(c.workloads)
	switch hook := podspec.PreStop(spec); {
	case c.old.Exited.Sub(c.old.ToldToStop) >= need:
		return "have " + whose + " finish the requests under way at SIGTERM, and close kept-alive connections between requests: those outlast any preStop."
	case hook >= need:
		return fmt.Sprintf("give %s a terminationGracePeriodSeconds of %.0f: the present %.0f cuts their preStop short.", whose, (hook + margin).Seconds(), podspec.Grace(spec).Seconds())
	case podspec.Grace(spec) >= need+margin:
		return fmt.Sprintf("give %s a preStop sleep of %.0f seconds.", whose, need.Seconds())
	}
	return fmt.Sprintf("give %s a preStop sleep of %.0f seconds and a terminationGracePeriodSeconds of %.0f.", whose, need.Seconds(), (need + margin).Seconds())
}

func padded(d time.Duration) time.Duration { return (d + 2*margin - 1).Truncate(margin) }

func deadTargetFix(check *sim.HealthCheck) string {
	const retry = "have clients try again: no setting saves what is sent to a node that has just died"
	if check == nil {
		return retry + ". Give the load balancer an active health check."
	}
	return fmt.Sprintf("%s. To shorten the window, tighten the health check, which needs %s, %s apart.", retry, prose.Count(max(check.UnhealthyAfter, 1), "failure"), seconds(check.Interval))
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
		if pool.Zonal && len(h.balancer.Device.Frontends) > 1 {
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
	return slices.ContainsFunc(h.Backends(), func(name string) bool {
		svc := h.service(h.id.Namespace + "/" + name)
		return svc != nil && svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	})
}

func (h history) lag(lag sim.Lag, planned time.Duration) (d time.Duration) {
	h.world.Network.Do(func() { d = h.world.Network.Lag(lag, planned) })
	return d
}

func (h history) ttl() time.Duration {
	if h.balancer.Device.TTL == 0 {
		return 0
	}
	return h.lag(sim.DNSTTL, h.balancer.Device.TTL)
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
