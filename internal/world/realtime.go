package world

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kubeapi"
)

// On the real clock nothing can tell that every goroutine waits. A world takes
// a short time in which nothing has happened to mean the same.
const (
	realPoll = 20 * time.Millisecond
	// lull stands for an instant in which controllers have done all they can; longestLull bounds the wait for one.
	lull, longestLull = 25 * time.Millisecond, 500 * time.Millisecond
	defaultQuiet      = 200 * time.Millisecond
)

type realTime struct {
	quiet time.Duration
	// stirred is the world's time at the latest API write or cloud call.
	stirred atomic.Int64
}

func (c Config) onRealClock() bool { return c.RealClock || c.Cluster != nil }

// Scaled returns how long a duration that a scenario names lasts at the world's speed.
func (w *World) Scaled(d time.Duration) time.Duration {
	if w.Config.Speed <= 1 {
		return d
	}
	return time.Duration(float64(d) / w.Config.Speed)
}

// passAtSpeed shortens d, but lets it go by in full for as long as a controller is failing, since its back-off follows no speed.
func (w *World) passAtSpeed(d time.Duration) error {
	failing := !w.attempts.none()
	if !failing || d <= shortestSettleLimit {
		if err := w.pass(w.Scaled(d)); err != nil || !failing && w.attempts.none() {
			return err
		}
	}
	if d > shortestSettleLimit {
		return cloud.Unsupported(fmt.Sprintf("it waits %v for a controller's retries, which --speed does not hasten", d))
	}
	// A retry's first call may succeed before its next one fails.
	recovered := w.steadily(func() bool { return w.attempts.none() && w.activity.Idle() })
	if err := w.await(d-w.Scaled(d), d, recovered); !errors.Is(err, errTimeUp) {
		return err
	}
	return nil
}

func (w *World) stir() { w.real.stirred.Store(int64(w.Now())) }

func (w *World) stillFor() time.Duration { return w.Now() - time.Duration(w.real.stirred.Load()) }

func (w *World) awaitLull() {
	time.Sleep(lull)
	for limit := w.Now() + longestLull; w.stillFor() < lull && w.Now() < limit; {
		time.Sleep(lull - w.stillFor())
	}
}

// steadily holds once done has, with nothing stirring, for the cluster's quiet period.
func (w *World) steadily(done func() bool) func() bool {
	if !w.Config.onRealClock() {
		return done
	}
	since := w.Now()
	return func() bool {
		if !done() {
			since = w.Now()
		}
		return min(w.Now()-since, w.stillFor()) >= w.real.quiet
	}
}

// connect gives the world its Kubernetes API: the configured cluster's, or one in memory.
func (w *World) connect(ctx context.Context) (cluster.Loan, error) {
	if w.Config.Cluster == nil {
		api := kubeapi.New(kubeapi.Config{Seed: w.Config.Seed, OnWrite: w.sawWrite})
		return cluster.Loan{Client: api.Client(), Dynamic: api.Dynamic(), Return: func() error { api.Close(); return nil }}, nil
	}
	return w.Config.Cluster.Lend(ctx, cluster.Want{Nodes: w.Config.Nodes, Speed: max(w.Config.Speed, 1), Fail: w.crash.record})
}

// watchWrites learns from watches what the embedded API says of itself.
func (w *World) watchWrites(watchers informers.SharedInformerFactory) error {
	var errs []error
	for kind, informer := range map[string]cache.SharedIndexInformer{
		"Service":       watchers.Core().V1().Services().Informer(),
		"Pod":           watchers.Core().V1().Pods().Informer(),
		"Node":          watchers.Core().V1().Nodes().Informer(),
		"EndpointSlice": watchers.Discovery().V1().EndpointSlices().Informer(),
		"Ingress":       watchers.Networking().V1().Ingresses().Informer(),
	} {
		saw := func(object any, deleted bool) {
			write := kubeapi.Write{Verb: "update", Kind: kind}
			if o, ok := object.(metav1.Object); ok && deleted {
				write.Verb, write.Namespace, write.Name = "delete", o.GetNamespace(), o.GetName()
			}
			w.sawWrite(write)
		}
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { saw(o, false) },
			UpdateFunc: func(old, o any) { saw(o, deleting(o) && !deleting(old)) },
			DeleteFunc: func(o any) { saw(o, true) },
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func deleting(object any) bool {
	o, ok := object.(metav1.Object)
	return ok && o.GetDeletionTimestamp() != nil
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
