package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

type change struct {
	kind   watch.EventType
	object kinds.Object
}

// watcher queues changes without bound, so that a writer never waits for a reader.
type watcher struct {
	server     *Server
	collection *collection
	filter     filter
	queue      []change // guarded by the server's lock
	wake       chan struct{}
	done       chan struct{}
	end        func()
	out        chan watch.Event
}

// watch starts a watch. render makes the reader's own copy of a stored object.
func (s *Server) watch(r request, options metav1.ListOptions, render func(kinds.Object) runtime.Object) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		// As from a server with WatchList off. Reflectors then list and watch.
		return nil, apierrors.NewBadRequest("sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled")
	}
	f, err := newFilter(r, options)
	if err != nil {
		return nil, err
	}
	since, err := strconv.ParseUint(cmp.Or(options.ResourceVersion, "0"), 10, 64)
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
	}
	w := &watcher{server: s, filter: f, wake: make(chan struct{}, 1), done: make(chan struct{}), out: make(chan watch.Event)}
	w.end = sync.OnceFunc(func() { close(w.done) })
	_, err = s.transact(r, func(c *collection) (kinds.Object, error) {
		if since != 0 && since < c.forgotten {
			return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", since, c.forgotten))
		}
		w.collection = c
		w.catchUp(since)
		c.watchers = append(c.watchers, w)
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	go w.deliver(r.ctx.Done(), render)
	return w, nil
}

// catchUp queues what has happened since a revision. Several writes to one
// object come as the last of them, so no history has to be kept.
func (w *watcher) catchUp(since uint64) {
	type missed struct {
		change
		revision uint64
	}
	var all []missed
	for _, rec := range w.collection.records {
		known, matches := rec.created <= since, w.filter.matches(rec.object)
		switch {
		case rec.written <= since:
		case matches && known:
			all = append(all, missed{change{watch.Modified, rec.object}, rec.written})
		case matches:
			all = append(all, missed{change{watch.Added, rec.object}, rec.written})
		case known && inNamespace(w.filter.namespace).matches(rec.object):
			// It may have matched the selectors before.
			all = append(all, missed{change{watch.Deleted, rec.object}, rec.written})
		}
	}
	for _, rec := range w.collection.deletions {
		if rec.created <= since && rec.written > since && inNamespace(w.filter.namespace).matches(rec.object) {
			all = append(all, missed{change{watch.Deleted, rec.object}, rec.written})
		}
	}
	slices.SortFunc(all, func(a, b missed) int { return cmp.Compare(a.revision, b.revision) })
	for _, m := range all {
		w.push(m.change)
	}
}

// changed takes a write; old or now is nil for a creation or a removal.
func (w *watcher) changed(old, now kinds.Object) {
	was, is := w.filter.matches(old), w.filter.matches(now)
	switch {
	case was && is:
		w.push(change{watch.Modified, now})
	case is:
		w.push(change{watch.Added, now})
	case was && now != nil:
		w.push(change{watch.Deleted, now})
	case was:
		w.push(change{watch.Deleted, old})
	}
}

func (w *watcher) push(c change) {
	w.queue = append(w.queue, c)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) deliver(cancelled <-chan struct{}, render func(kinds.Object) runtime.Object) {
	defer close(w.out)
	defer w.Stop()
	for {
		select {
		case <-w.wake:
		case <-w.done:
			return
		case <-cancelled:
			return
		}
		w.server.mu.Lock()
		batch := w.queue
		w.queue = nil
		w.server.mu.Unlock()
		for _, c := range batch {
			select {
			case w.out <- watch.Event{Type: c.kind, Object: render(c.object)}:
			case <-w.done:
				return
			case <-cancelled:
				return
			}
		}
	}
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.out }

func (w *watcher) Stop() {
	w.end()
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.collection.watchers = slices.DeleteFunc(w.collection.watchers, func(other *watcher) bool { return other == w })
}
