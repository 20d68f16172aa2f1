package neg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

const (
	// gateTimeout is the age at which a pod's gate opens whatever its health: see pkg/neg/readiness in ingress-gce.
	gateTimeout = 10 * time.Minute
	// Health is polled every second at first, and less often the longer the youngest pod has waited.
	fastestPoll, slowestPoll = time.Second, 15 * time.Second
)

// A podSet holds the pods whose gate is closed.
type podSet struct {
	mu   sync.Mutex
	pods map[string]*corev1.Pod
}

// put reports whether the pod is a new member.
func (s *podSet) put(pod *corev1.Pod, member bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := pod.Namespace + "/" + pod.Name
	_, was := s.pods[key]
	if !member {
		delete(s.pods, key)
		return false
	}
	if s.pods == nil {
		s.pods = map[string]*corev1.Pod{}
	}
	s.pods[key] = pod
	return !was
}

func (s *podSet) list() []*corev1.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	return api.Map(slices.Sorted(maps.Keys(s.pods)), func(key string) *corev1.Pod { return s.pods[key] })
}

func waitsAtGate(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil &&
		slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: settings.ReadinessGate}) &&
		gateOf(pod).Status != corev1.ConditionTrue
}

func gateOf(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == settings.ReadinessGate {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func (c *Controller) podChanged(before, after *corev1.Pod) {
	if c.gated.put(control.Latest(before, after), waitsAtGate(after)) {
		c.queue.Add(provider.Object{Kind: choreKind, Name: readiness})
	}
}

// openGates polls until no pod is waiting.
func (c *Controller) openGates(ctx context.Context) error {
	for pods := c.gated.list(); len(pods) > 0; pods = c.gated.list() {
		round := poll{c, map[*corev1.Service][]port{}, map[string]report{}}
		pause := slowestPoll
		for _, pod := range pods {
			gate := round.judge(ctx, pod)
			if was := gateOf(pod); was.Status != gate.Status || was.Message != gate.Message {
				gate.Type, gate.LastTransitionTime = settings.ReadinessGate, metav1.Now()
				err := control.Patch(ctx, c.env.Client.CoreV1().Pods(pod.Namespace), pod, "status",
					map[string]any{"conditions": []corev1.PodCondition{gate}})
				if err != nil {
					return err
				}
				// The next pod of a rollout may follow at once.
				pause = fastestPoll
			}
			age := time.Since(pod.CreationTimestamp.Time)
			pause = max(fastestPoll, min(pause, age/8, gateTimeout-age))
		}
		if !control.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

// A poll is one round, in which each NEG is asked once.
type poll struct {
	*Controller
	ports   map[*corev1.Service][]port
	reports map[string]report
}

// A report is what a NEG says of its endpoints.
type report struct {
	// healthyIn has a backend service that finds the endpoint at an address healthy, or "".
	healthyIn map[string]string
	// checked is true if any backend service reports on any endpoint.
	checked bool
}

func (p poll) judge(ctx context.Context, pod *corev1.Pod) corev1.PodCondition {
	open := func(reason, format string, args ...any) corev1.PodCondition {
		message := fmt.Sprintf(format, args...) + fmt.Sprintf(" Marking condition %q to True.", settings.ReadinessGate)
		return corev1.PodCondition{Status: corev1.ConditionTrue, Reason: reason, Message: message}
	}
	negs := p.negsOf(pod)
	if len(negs) == 0 {
		return open("LoadBalancerNegReady", "Pod does not belong to any NEG.")
	}
	if node, err := p.cluster.Nodes.Get(pod.Spec.NodeName); err == nil && pod.Status.PodIP != "" {
		for _, neg := range negs {
			r := p.report(ctx, settings.ZoneOf(node), neg)
			switch service, attached := r.healthyIn[pod.Status.PodIP]; {
			case service != "":
				return open("LoadBalancerNegReady", "Pod has become Healthy in NEG %q attached to BackendService %q.", neg, service)
			case attached && !r.checked:
				return open("LoadBalancerNegWithoutHealthCheck",
					"Pod is in NEG %q. NEG is not attached to any BackendService with health checking.", neg)
			}
		}
	}
	if time.Since(pod.CreationTimestamp.Time) >= gateTimeout {
		return open("LoadBalancerNegTimeout", "Timeout waiting for pod to become healthy in at least one of the NEG(s): %v.", negs)
	}
	return corev1.PodCondition{
		Status: corev1.ConditionFalse, Reason: "LoadBalancerNegNotReady",
		Message: fmt.Sprintf("Waiting for pod to become healthy in at least one of the NEG(s): [%s]", strings.Join(negs, " ")),
	}
}

func (p poll) negsOf(pod *corev1.Pod) []string {
	var negs []string
	services, _ := p.cluster.Services.Services(pod.Namespace).List(labels.Everything())
	for _, svc := range services {
		if !settings.Selects(svc, pod) {
			continue
		}
		if _, known := p.ports[svc]; !known {
			p.ports[svc], _ = p.portsOf(svc)
		}
		negs = append(negs, api.Map(p.ports[svc], func(p port) string { return p.neg })...)
	}
	return api.Set(negs)
}

// report is empty if the cloud does not answer, so the pod goes on waiting.
func (p poll) report(ctx context.Context, zone, neg string) report {
	if r, asked := p.reports[zone+"/"+neg]; asked {
		return r
	}
	r := report{healthyIn: map[string]string{}}
	endpoints, _ := p.list(ctx, zone, neg, "SHOW")
	for _, e := range endpoints {
		healths := slices.DeleteFunc(e.Healths, func(h *compute.HealthStatusForNetworkEndpoint) bool { return h.BackendService == nil })
		r.checked = r.checked || len(healths) > 0
		r.healthyIn[e.NetworkEndpoint.IpAddress] = ""
		for _, h := range healths {
			if h.HealthState == "HEALTHY" {
				r.healthyIn[e.NetworkEndpoint.IpAddress] = path.Base(h.BackendService.BackendService)
			}
		}
	}
	p.reports[zone+"/"+neg] = r
	return r
}
