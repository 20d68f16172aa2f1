package world

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
)

// A watchedKind is one that nodes or controllers act on.
type watchedKind struct {
	name     string
	informer func(informers.SharedInformerFactory) cache.SharedIndexInformer
	list     func() (runtime.Object, error)
}

func (w *World) watchedKinds() []watchedKind {
	type factory = informers.SharedInformerFactory
	core, all := w.Client.CoreV1(), metav1.ListOptions{}
	return []watchedKind{
		{"Service", func(f factory) cache.SharedIndexInformer { return f.Core().V1().Services().Informer() },
			func() (runtime.Object, error) { return core.Services("").List(w.ctx, all) }},
		{"Pod", func(f factory) cache.SharedIndexInformer { return f.Core().V1().Pods().Informer() },
			func() (runtime.Object, error) { return core.Pods("").List(w.ctx, all) }},
		{"Node", func(f factory) cache.SharedIndexInformer { return f.Core().V1().Nodes().Informer() },
			func() (runtime.Object, error) { return core.Nodes().List(w.ctx, all) }},
		{"EndpointSlice", func(f factory) cache.SharedIndexInformer { return f.Discovery().V1().EndpointSlices().Informer() },
			func() (runtime.Object, error) { return w.Client.DiscoveryV1().EndpointSlices("").List(w.ctx, all) }},
		{"Ingress", func(f factory) cache.SharedIndexInformer { return f.Networking().V1().Ingresses().Informer() },
			func() (runtime.Object, error) { return w.Client.NetworkingV1().Ingresses("").List(w.ctx, all) }},
	}
}

// An informerSet watches a cluster outside the process until ctx ends.
type informerSet struct {
	ctx       context.Context
	informers informers.SharedInformerFactory
}

// followWrites calls saw for each write that the informers see on a real cluster, and makes settling wait
// until they have caught up. The embedded API reports its own writes, and its watches never lag.
func (w *World) followWrites(ctx context.Context, watchers informers.SharedInformerFactory, saw func(apiserver.Write)) error {
	if w.Config.Cluster == nil {
		return nil
	}
	w.real.informerSets = append(w.real.informerSets, informerSet{ctx, watchers})
	var errs []error
	for _, kind := range w.watchedKinds() {
		heard := func(object any, deleted bool) {
			write := apiserver.Write{Verb: "update", Kind: kind.name}
			if o, ok := object.(metav1.Object); ok && deleted {
				write.Verb, write.Namespace, write.Name = "delete", o.GetNamespace(), o.GetName()
			}
			saw(write)
		}
		_, err := kind.informer(watchers).AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { heard(o, false) },
			UpdateFunc: func(old, o any) { heard(o, deleting(o) && !deleting(old)) },
			DeleteFunc: func(o any) { heard(o, true) },
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func deleting(object any) bool {
	o, ok := object.(metav1.Object)
	return ok && o.GetDeletionTimestamp() != nil
}

// laggingKind names a kind of which some running informer does not hold what the API does, or returns "".
// A watch on a busy machine can lag by any length of time.
func (w *World) laggingKind() string {
	if len(w.real.informerSets) == 0 {
		return ""
	}
	for _, kind := range w.watchedKinds() {
		list, err := kind.list()
		if err != nil {
			return kind.name
		}
		for _, h := range w.real.informerSets {
			if h.ctx.Err() == nil && !holds(kind.informer(h.informers).GetStore(), list) {
				return kind.name
			}
		}
	}
	return ""
}

func holds(store cache.Store, list runtime.Object) bool {
	listed, err := meta.ExtractList(list)
	if err != nil || len(listed) != len(store.ListKeys()) {
		return false
	}
	for _, o := range listed {
		held, found, _ := store.Get(o)
		if !found || held.(metav1.Object).GetResourceVersion() != o.(metav1.Object).GetResourceVersion() {
			return false
		}
	}
	return true
}

// startInformers returns once they have heard of all that exists.
func (w *World) startInformers(ctx context.Context, watchers informers.SharedInformerFactory) {
	watchers.Start(ctx.Done())
	if w.Config.onRealClock() {
		const longest = 30 * time.Second
		limited, cancel := context.WithTimeout(ctx, longest)
		defer cancel()
		watchers.WaitForCacheSync(limited.Done())
	}
	w.Quiesce()
}
