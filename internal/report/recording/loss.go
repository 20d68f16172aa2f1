package recording

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// Loss sets the requests against the states of pods and targets, from just before the first request to just after the last.
type Loss struct {
	From, To     time.Duration
	Sent, Failed int
	// Bars are each Width long, and hold their worst second.
	Bars          []Bar
	Width         time.Duration
	Pods, Targets []Lane
	// LanesLeftOut counts those beyond the limit.
	LanesLeftOut int
	Steps        []world.Event
}

// A Bar counts the requests that began in one second.
type Bar struct {
	At time.Duration
	traffic.Second
}

// A Lane is the states of a pod or a target, or of several with the same history.
type Lane struct {
	Name   string
	Others int
	Spans  []Span
}

// A Span is a time in one state.
type Span struct {
	From, To time.Duration
	State    string
}

func loss(batches []world.Batch, history []world.Event) *Loss {
	l := &Loss{}
	seconds := map[int]traffic.Second{}
	for _, b := range batches {
		l.Sent, l.Failed = l.Sent+b.Sent, l.Failed+b.Failed()
		for at, s := range b.Seconds {
			seconds[at] = traffic.Second{Succeeded: seconds[at].Succeeded + s.Succeeded, Failed: seconds[at].Failed + s.Failed}
		}
	}
	if len(seconds) == 0 {
		return nil
	}
	const mostBars = 150
	order := slices.Sorted(maps.Keys(seconds))
	first, last := order[0], order[len(order)-1]
	margin, width := 1+(last-first)/30, 1+(last-first)/mostBars
	l.From, l.To, l.Width = time.Duration(max(first-margin, 0))*time.Second, time.Duration(last+
		width+margin)*time.Second, time.Duration(width)*time.Second
	for _, at := range order {
		bar := Bar{time.Duration(at-(at-first)%width) * time.Second, seconds[at]}
		switch i := len(l.Bars) - 1; {
		case i < 0 || l.Bars[i].At != bar.At:
			l.Bars = append(l.Bars, bar)
		case bar.Failed > l.Bars[i].Failed || bar.Failed == l.Bars[i].Failed && bar.Succeeded > l.Bars[i].Succeeded:
			l.Bars[i] = bar
		}
	}
	const mostSteps = 50
	var pods, targets []world.Event
	for _, e := range history {
		switch _, ofPod := podStateAfter(e); {
		case e.Kind == world.StepEvent && l.From <= e.At && e.At <= l.To && len(l.Steps) < mostSteps:
			l.Steps = append(l.Steps, e)
		case e.Kind == world.HealthEvent:
			targets = append(targets, e)
		case ofPod:
			pods = append(pods, e)
		}
	}
	l.Pods = l.lanes(pods, func(e world.Event) string { state, _ := podStateAfter(e); return state })
	l.Targets = l.lanes(targets, func(e world.Event) string { return string(e.Health) })
	return l
}

// podStateAfter reads the fleet's words. The state of a pod that has gone is "".
func podStateAfter(e world.Event) (state string, ok bool) {
	if e.Kind != world.ClusterEvent {
		return "", false
	}
	for _, change := range [][2]string{
		{"is scheduled", "starting"}, {"is ready", "ready"}, {"is not ready", "unready"}, {"is terminating", "terminating"},
		{"stops serving", "stopped"}, {"is killed", "stopped"}, {"is gone", ""},
	} {
		if strings.HasPrefix(e.Text, change[0]) {
			return change[1], true
		}
	}
	return "", false
}

func (l *Loss) lanes(changes []world.Event, stateAfter func(world.Event) string) []Lane {
	var all []Lane
	for _, own := range groupBy(changes, func(e world.Event) [2]string { return [2]string{e.Subject, e.Pool} }) {
		if spans := l.spans(own, stateAfter); len(spans) > 0 {
			all = append(all, Lane{Name: own[0].Subject, Spans: spans})
		}
	}
	// Histories are alike if they differ by less than can be seen, and a few are never worth merging.
	const most = 8
	grain := max((l.To-l.From)/100, time.Second)
	var lanes []Lane
	for _, alike := range groupBy(all, func(lane Lane) (key string) {
		if len(all) <= most {
			key = lane.Name
		}
		for _, s := range lane.Spans {
			key += fmt.Sprint(" ", s.State, int64(s.From/grain), int64(s.To/grain))
		}
		return key
	}) {
		alike[0].Others = len(groupBy(alike, func(lane Lane) string { return lane.Name })) - 1
		lanes = append(lanes, alike[0])
	}
	if len(lanes) > most {
		slices.SortStableFunc(lanes, func(a, b Lane) int { return len(b.Spans) - len(a.Spans) })
		l.LanesLeftOut += len(lanes) - most
		lanes = slices.Clone(lanes[:most])
	}
	return lanes
}

func (l *Loss) spans(changes []world.Event, stateAfter func(world.Event) string) (spans []Span) {
	const most = 60
	state := ""
	for i, e := range changes {
		// A pod that is told to stop turns unready too, which says less.
		if next := stateAfter(e); next != "unready" || state != "terminating" && state != "stopped" {
			state = next
		}
		span := Span{max(e.At, l.From), l.To, state}
		if i+1 < len(changes) {
			span.To = min(changes[i+1].At, l.To)
		}
		switch last := len(spans) - 1; {
		case state == "" || span.From >= span.To:
		case last >= 0 && spans[last].State == state && spans[last].To == span.From:
			spans[last].To = span.To
		case len(spans) < most:
			spans = append(spans, span)
		}
	}
	return spans
}
