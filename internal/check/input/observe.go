package input

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// IsDumped reports whether an object was read from a cluster, and has its status.
func IsDumped(o manifest.Object) bool {
	return has(o, "status") && (o.GetUID() != "" || o.GetResourceVersion() != "" || text(o, "metadata", "creationTimestamp") != "")
}

// An event is what either API's Event says.
type event struct {
	of              types.UID
	warning         bool
	reason, message string
	count           int32
	last            time.Time
}

// readEvents returns those about each object, oldest first. It is nil if there are none at all.
func readEvents(all []manifest.Object) (events map[provider.Object][]event) {
	for _, o := range all {
		if !is(o, "Event") {
			continue
		}
		e, newer := as[corev1.Event](o), as[eventsv1.Event](o)
		if newer.Regarding.Name != "" {
			e = &corev1.Event{
				InvolvedObject: newer.Regarding, Type: newer.Type, Reason: newer.Reason, Message: newer.Note,
				Count: newer.DeprecatedCount, LastTimestamp: newer.DeprecatedLastTimestamp, EventTime: newer.EventTime,
			}
			if newer.Series != nil {
				e.Series = &corev1.EventSeries{Count: newer.Series.Count, LastObservedTime: newer.Series.LastObservedTime}
			}
		}
		series := cmp.Or(e.Series, &corev1.EventSeries{})
		last := slices.MaxFunc([]time.Time{e.LastTimestamp.Time, e.EventTime.Time, series.LastObservedTime.Time}, time.Time.Compare)
		about := provider.Object{
			Kind: strings.ToLower(e.InvolvedObject.Kind), Namespace: e.InvolvedObject.Namespace, Name: e.InvolvedObject.Name,
		}
		if events == nil {
			events = map[provider.Object][]event{}
		}
		events[about] = append(events[about], event{e.InvolvedObject.UID, e.Type == corev1.EventTypeWarning,
			e.Reason, e.Message, max(e.Count, series.Count), last})
	}
	for _, list := range events {
		slices.SortStableFunc(list, func(a, b event) int { return a.last.Compare(b.last) })
	}
	return events
}

// standing returns the latest Warning about an object that no success has followed. A failure goes before other warnings.
func standing(o manifest.Object, events []event) (latest event, failing bool) {
	for _, e := range events {
		switch {
		case e.of != "" && o.GetUID() != "" && e.of != o.GetUID():
			// It is about an earlier object of the same name.
		case strings.Contains(e.reason, "Endpoint"), strings.HasPrefix(e.reason, "TopologyAware"):
			// The endpoints' controllers lose races to write, and try again at once.
		case e.warning:
			if fails := isFailure(e.reason); fails || !failing {
				latest, failing = e, fails
			}
		case e.last.After(latest.last) && isSuccess(e.reason):
			latest, failing = event{}, false
		}
	}
	return latest, failing
}

// isFailure and isSuccess know the reasons of the service controller, the AWS Load Balancer Controller and ingress-gce.
func isFailure(reason string) bool {
	return strings.Contains(reason, "Fail") || strings.Contains(reason, "Error") || reason == "Sync" || reason == "Translate"
}

func isSuccess(reason string) bool {
	return strings.HasPrefix(reason, "Ensured") || strings.HasPrefix(reason, "Updated") ||
		strings.Contains(reason, "Successful") || reason == "IPChanged"
}

// clip keeps another program's message to one line of a bearable length.
func clip(message string) string {
	const longest = 500
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}

// observe puts on each dumped pod and front door what its status and Events say, before those are dropped.
func (p *preparer) observe(all []manifest.Object) {
	if !p.Snapshot {
		return
	}
	events := readEvents(all)
	for _, o := range all {
		var seen diagnosis.Observed
		warning, failing := standing(o, events[world.ID(o)])
		switch {
		case is(o, "Pod"):
			if seen.Unready, seen.Gate = whyUnready(as[corev1.Pod](o)); seen.Unready == "" {
				warning = event{}
			}
		case (is(o, "Service") || is(o, "Ingress")) && (IsDumped(o) || warning.reason != ""):
			seen.Address, seen.Exposure = addressOf(o)
			seen.Failing, seen.Quiet = failing, events != nil && warning.reason == ""
		default:
			continue
		}
		if warning.reason != "" {
			seen.Warning = fmt.Sprintf("%s (%s): “%s”.", clip(warning.reason),
				prose.Count(int(max(warning.count, 1)), "time"), clip(warning.message))
		}
		evidence, _ := json.Marshal(seen) // it is plain data
		_ = unstructured.SetNestedField(o.Object, string(evidence), "metadata", "annotations", fleet.ObservedAnnotation)
	}
}

func addressOf(o manifest.Object) (has bool, exposure string) {
	list, _, _ := unstructured.NestedSlice(o.Object, "status", "loadBalancer", "ingress")
	for _, item := range list {
		entry, _ := item.(map[string]any)
		ip, _ := entry["ip"].(string)
		hostname, _ := entry["hostname"].(string)
		switch address, _ := netip.ParseAddr(ip); {
		case address.IsPrivate(), strings.HasPrefix(hostname, "internal-"):
			return true, "internal"
		// A VPC may use the shared address space of RFC 6598.
		case address.Is4() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address):
			exposure = "public"
		}
	}
	return len(list) > 0, exposure
}

// whyUnready reads a pod's status. It returns "" for one that is ready, or whose status does not say.
func whyUnready(pod *corev1.Pod) (why string, onlyGate bool) {
	status := pod.Status
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range status.Conditions {
		conditions[c.Type] = c
	}
	if conditions[corev1.PodReady].Status == corev1.ConditionTrue ||
		len(conditions) == 0 && (status.Phase == "" || status.Phase == corev1.PodRunning) {
		return "", false
	}
	if c := conditions[corev1.PodScheduled]; c.Status == corev1.ConditionFalse {
		return "it has no node" + detail(c.Reason, c.Message), false
	}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if !c.Ready {
			return whyContainerUnready(c), false
		}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if c := conditions[gate.ConditionType]; c.Status != corev1.ConditionTrue &&
			conditions[corev1.ContainersReady].Status != corev1.ConditionFalse {
			return fmt.Sprintf("its containers are ready, and its readiness gate %s is shut%s",
				gate.ConditionType, detail(c.Reason, c.Message)), true
		}
	}
	ready := conditions[corev1.PodReady]
	return "the dump says so" + detail(cmp.Or(ready.Reason, status.Reason, string(status.Phase)),
		cmp.Or(ready.Message, status.Message)), false
}

func whyContainerUnready(c corev1.ContainerStatus) string {
	why := fmt.Sprintf("container %q runs, and does not pass its probes", c.Name)
	if waiting := c.State.Waiting; waiting != nil {
		why = fmt.Sprintf("container %q waits%s", c.Name, detail(waiting.Reason, waiting.Message))
	} else if c.State.Terminated != nil {
		why = fmt.Sprintf("container %q has ended", c.Name)
	}
	// A container's own last words may be its log, so they stay out.
	if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil {
		why += fmt.Sprintf(". It last ended with exit code %d%s, and has had %s",
			ended.ExitCode, detail(ended.Reason, ""), prose.Count(int(c.RestartCount), "restart"))
	}
	return why
}

func detail(reason, message string) string {
	if said := clip(strings.Trim(reason+": "+message, ": ")); said != "" {
		return " (" + said + ")"
	}
	return ""
}
