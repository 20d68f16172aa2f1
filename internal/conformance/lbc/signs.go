package lbc

import (
	"bufio"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The controller's work loops, as its log and its metrics name them.
const (
	ingressLoop = "ingress"
	serviceLoop = "service"
	bindingLoop = "targetGroupBinding"
	plainLoops  = 3
	// gatewayLoops are those of the two kinds of Gateway, of their classes, and of the three configurations.
	gatewayLoops = 6
)

// A request is an item of one loop's queue. That of a named group of Ingresses has no namespace.
type request struct{ loop, namespace, name string }

// A sign is where the controller tells of a failure, which decides how its end is known.
type sign int

const (
	// returned is an error that the reconcile ended with. Its metrics tell when that is over.
	returned sign = iota
	// logged is one that it only logs, and tries again.
	logged
	// announced is one that it only makes an event of, and does not try again until something changes.
	announced
)

// An entry is a line of the log.
type entry struct {
	Msg, Controller, Namespace, Name, Error string
	Binding                                 struct{ Namespace, Name string } `json:"tgb"`
}

// The messages of controller-runtime's pkg/internal/controller, and of pkg/targetgroupbinding/resource_manager.go.
const (
	startedLine      = "Starting workers"
	failedLine       = "Reconciler error"
	rulesFailedLine  = "Requesting network requeue due to error from ReconcileForPodEndpoints"
	bindingGoodLine  = "Successful reconcile"
	bindingStillLine = "Skipping targetgroupbinding reconcile"
)

func readEntry(line string) (e entry) {
	_ = json.Unmarshal([]byte(line), &e) // any other line says nothing
	return e
}

func (e entry) binding() request { return request{bindingLoop, e.Binding.Namespace, e.Binding.Name} }

// A reading is what the controller's metrics say at one time.
type reading struct {
	// working is true if a reconcile is under way or queued.
	working bool
	failing map[request]bool
}

var (
	workMetric = regexp.MustCompile(
		`^(controller_runtime_active_workers|workqueue_depth)` +
			`\{.*controller="(ingress|service|targetGroupBinding|gateway[^"]*|aws-lbc-[^"]*)".*\} [1-9]`)
	failingMetric = regexp.MustCompile(`^awslbc_controller_reconcile_condition\{controller="([^"]+)",name="([^"]*)",namespace="([^"]*)"\} 0$`)
)

func readMetrics(text io.Reader) (reading, error) {
	r, lines := reading{failing: map[request]bool{}}, bufio.NewScanner(text)
	for lines.Scan() {
		r.working = r.working || workMetric.Match(lines.Bytes())
		if m := failingMetric.FindStringSubmatch(lines.Text()); m != nil {
			r.failing[request{m[1], m[3], m[2]}] = true
		}
	}
	return r, lines.Err()
}

// gateUndecided reports whether a pod waits for the controller to learn the first health of its target.
func gateUndecided(pod *corev1.Pod) bool {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range pod.Status.Conditions {
		conditions[c.Type] = c
	}
	if pod.DeletionTimestamp != nil || conditions[corev1.ContainersReady].Status != corev1.ConditionTrue {
		return false
	}
	for _, gate := range pod.Spec.ReadinessGates {
		c, set := conditions[gate.ConditionType]
		initial := !set || c.Status != corev1.ConditionTrue && strings.HasPrefix(c.Reason, "Elb.")
		if initial && strings.HasPrefix(string(gate.ConditionType), "target-health.") {
			return true
		}
	}
	return false
}
