// Package recording keeps what the HTML report shows of a world. A Recording
// holds nothing of the world itself, and its size does not grow with the cluster's.
package recording

import (
	"cmp"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

// A Recording is the story of one world.
type Recording struct {
	// Scenes are in order of time. ScenesLeftOut counts those beyond the limit.
	Scenes        []Scene
	ScenesLeftOut int
	// Loss is nil unless requests were sent.
	Loss   *Loss
	Events []Event
}

// A Tone says whether something is well. It is also a class in the style sheet.
type Tone string

// The tones.
const (
	Plain Tone = "plain"
	Good  Tone = "good"
	Wary  Tone = "wary"
	Bad   Tone = "bad"
)

const maxScenes = 6

// A Recorder watches a world from that world's goroutine, and changes nothing in it.
type Recorder struct {
	// Diagnose gives each scene the findings of its moment.
	Diagnose bool

	world   *world.World
	scenes  []Scene
	leftOut int
	batches []world.Batch
	seen    map[*traffic.Batch]bool
	// looked is when Look was last called, and staged when it last made a scene.
	looked, staged time.Duration
	notices        notices
}

// Look makes a scene of the traffic that has finished since the last call. Call it after each step.
func (r *Recorder) Look(w *world.World) {
	if w != r.world {
		*r = Recorder{Diagnose: r.Diagnose, world: w, seen: map[*traffic.Batch]bool{}}
	}
	if w == nil {
		return
	}
	r.stage(r.unseen(w.Batches(), w.LatestExchange()), false)
	r.notices.collect(w, r.looked)
	r.looked = w.Now()
}

// Finish returns the recording, or nil if there is no world. Call it before the world closes.
func (r *Recorder) Finish(w *world.World) *Recording {
	if r.Look(w); w == nil {
		return nil
	}
	unfinished := r.unseen(w.RecentTraffic())
	r.stage(unfinished, len(unfinished) == 0 && (len(r.scenes) == 0 || w.Now() > r.staged))
	history := w.Timeline()
	return &Recording{
		Scenes: r.scenes, ScenesLeftOut: r.leftOut, Loss: loss(r.batches, history), Events: events(history, r.notices.events, r.batches),
	}
}

func (r *Recorder) unseen(lists ...[]world.Batch) (fresh []world.Batch) {
	for _, b := range slices.Concat(lists...) {
		if !r.seen[b.Batch] && b.Sent > 0 {
			r.seen[b.Batch], fresh = true, append(fresh, b)
		}
	}
	r.batches = append(r.batches, fresh...)
	return fresh
}

// stage makes a scene for each object and client in the batches or, if idle is set, for each load balancer.
func (r *Recorder) stage(batches []world.Batch, idle bool) {
	if len(batches) == 0 && !idle {
		return
	}
	w := r.world
	r.staged = w.Now()
	// A cluster that is gone or broken still has its traffic to show.
	exposed, _ := w.FrontDoors()
	var d diagnosis.Diagnosis
	if r.Diagnose {
		d, _ = diagnosis.Of(w, batches)
	}
	add := func(id provider.Object, batches []world.Batch) {
		scene := newScene(w, id, w.FrontDoor(id), batches)
		for _, f := range d.Findings {
			if f.Object == id.String() {
				scene.Findings = append(scene.Findings, f)
			}
		}
		r.keep(scene)
	}
	for _, e := range exposed {
		if idle && e.Exposed && e.Unmodelled == "" {
			add(e.ID, nil)
		}
	}
	for _, group := range groupBy(batches, func(b world.Batch) [3]string {
		return [3]string{b.For.String(), b.Client.Host.Address().String(), b.During}
	}) {
		add(group[0].For, group)
	}
}

// keep makes room by dropping the earliest scene in which all was well, or else the earliest.
func (r *Recorder) keep(s Scene) {
	if r.scenes = append(r.scenes, s); len(r.scenes) <= maxScenes {
		return
	}
	drop := max(slices.IndexFunc(r.scenes, func(s Scene) bool { return s.Tone != Bad }), 0)
	r.scenes, r.leftOut = slices.Delete(r.scenes, drop, drop+1), r.leftOut+1
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func worse(a, b Tone) Tone {
	order := []Tone{Plain, Good, Wary, Bad}
	return slices.MaxFunc([]Tone{a, b}, func(x, y Tone) int { return cmp.Compare(slices.Index(order, x), slices.Index(order, y)) })
}
