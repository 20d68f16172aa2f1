package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// The kinds of event that a recording adds to the world's own.
const (
	KubernetesEvent world.EventKind = "event"
	RequestEvent    world.EventKind = "request"
	// GapEvent stands for those that were left out.
	GapEvent world.EventKind = "gap"
)

// An Event is a line of the timeline.
type Event struct {
	world.Event
	// Repeats counts the later ones just like it in the same step, and Others those of other subjects at about that time.
	Repeats, Others int
}

// notices gathers Kubernetes' events, which count their occurrences in place.
type notices struct {
	counts map[string]int32
	events []world.Event
}

func (n *notices) collect(w *world.World, since time.Duration) {
	list, err := w.Client.CoreV1().Events("").List(w.Context(), metav1.ListOptions{})
	if err != nil {
		return
	}
	if n.counts == nil {
		n.counts = map[string]int32{}
	}
	now := w.Now()
	for _, e := range list.Items {
		if count := max(e.Count, 1); count > n.counts[e.Name] {
			n.counts[e.Name] = count
			// Their timestamps are in whole seconds, and must not come before the step that caused them.
			at := min(max(now-time.Since(e.LastTimestamp.Time), since), now)
			subject := strings.ToLower(e.InvolvedObject.Kind) + "/" + e.InvolvedObject.Name
			n.events = append(n.events, world.Event{
				At: at, Kind: KubernetesEvent, Subject: subject, Text: e.Reason + ": " + e.Message, Bad: e.Type == corev1.EventTypeWarning,
			})
		}
	}
}

func events(history, notices []world.Event, batches []world.Batch) []Event {
	all := slices.Concat(history, notices)
	for _, b := range batches {
		for _, g := range b.Failures() {
			text := prose.Count(g.Count, "request") + " " + traffic.Agree(g.Count, g.Sample.Describe())
			if g.Count > 1 {
				text += ", the last begun at " + prose.Instant(g.Last)
			}
			if g.Fault.Cause != "" {
				text += fmt.Sprintf(" (%s: %s)", g.Fault.Where, g.Fault.What())
			}
			all = append(all, world.Event{At: g.Sample.Began, Kind: RequestEvent, Subject: b.For.String(), Text: text, Bad: true})
		}
	}
	slices.SortStableFunc(all, func(a, b world.Event) int { return cmp.Compare(a.At, b.At) })
	const most = 300
	return Shorten(fold(all), most)
}

// fold makes one line of a call that is repeated, and of the same thing happening to many machines at once.
func fold(all []world.Event) (folded []Event) {
	const atOnce = 2 * time.Second
	type key struct {
		kind          world.EventKind
		subject, text string
	}
	earlier := map[key]int{}
	for _, e := range all {
		k, many := key{e.Kind, e.Subject, e.Text}, e.Kind == world.ClusterEvent || e.Kind == world.HealthEvent
		if many {
			k.subject = ""
		}
		i, ok := earlier[k]
		switch {
		case e.Kind == world.StepEvent:
			clear(earlier)
			folded = append(folded, Event{Event: e})
		case !ok || many && e.At-folded[i].At > atOnce:
			earlier[k], folded = len(folded), append(folded, Event{Event: e})
		case folded[i].Subject == e.Subject:
			folded[i].Repeats++
		default:
			folded[i].Others++
		}
	}
	return folded
}

// Shorten keeps at most so many events, those that say most and of them the latest, and marks each gap.
func Shorten(all []Event, most int) (kept []Event) {
	if len(all) <= most {
		return all
	}
	worth := func(e Event) int {
		if e.Bad && e.Kind != RequestEvent {
			return 4
		}
		return map[world.EventKind]int{
			world.StepEvent: 6, RequestEvent: 5, world.HealthEvent: 3, KubernetesEvent: 2, world.ClusterEvent: 2, world.APIEvent: 1,
		}[e.Kind]
	}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(worth(all[b])-worth(all[a]), b-a) })
	chosen := make([]bool, len(all))
	for _, i := range order[:most] {
		chosen[i] = true
	}
	for i, e := range all {
		switch last := len(kept) - 1; {
		case chosen[i] || e.Kind == GapEvent && (last < 0 || kept[last].Kind != GapEvent):
			kept = append(kept, e)
		case last >= 0 && kept[last].Kind == GapEvent:
			kept[last].Repeats += 1 + e.Repeats + e.Others
		default:
			kept = append(kept, Event{Event: world.Event{At: e.At, Kind: GapEvent}, Repeats: e.Repeats + e.Others})
		}
	}
	return kept
}
