package control

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/lbsim/lbsim/provider"
)

// A Loop describes one work loop of a controller.
type Loop struct {
	// Controller and Task are as in [provider.Work].
	Controller, Task string
	// Gather lets the objects of one apply arrive before any is looked at, so that
	// the outcome does not depend on the order in which informers hear of them.
	Gather time.Duration
	// A failure is tried again after FirstRetry, which doubles up to SlowestRetry.
	FirstRetry, SlowestRetry time.Duration
	Reconcile                func(context.Context, provider.Object) error
	// Concerns, if not nil, picks the objects that are reconciled at all.
	Concerns func(provider.Object) bool
}

// A Queue reconciles objects, retries failures and reports each attempt to the environment.
type Queue struct {
	workqueue.TypedRateLimitingInterface[provider.Object]
	env  provider.Env
	loop Loop
	// waiting holds the objects that have been added and whose reconcile has not begun.
	waiting sync.Map
}

// NewQueue returns a queue that shuts down when ctx ends.
func NewQueue(ctx context.Context, env provider.Env, loop Loop) *Queue {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[provider.Object](loop.FirstRetry, loop.SlowestRetry)
	q := &Queue{TypedRateLimitingInterface: workqueue.NewTypedRateLimitingQueue(backOff), env: env, loop: loop}
	context.AfterFunc(ctx, q.ShutDown)
	return q
}

// Add asks for a reconcile, unless one is still to begin. Otherwise the number of reconciles
// would depend on whether a worker woke between two events of one instant.
func (q *Queue) Add(o provider.Object) {
	if _, waits := q.waiting.LoadOrStore(o, true); !waits {
		q.TypedRateLimitingInterface.Add(o)
	}
}

// RunInTurn reconciles one object at a time until ctx ends. Those that wait together go in order of name.
func (q *Queue) RunInTurn(ctx context.Context) {
	defer context.AfterFunc(ctx, q.ShutDown)()
	for {
		first, firstDone := q.next(ctx)
		if firstDone == nil {
			return
		}
		Sleep(ctx, max(q.loop.Gather, instant))
		// Taking it afresh drops a repeat that came during the pause.
		q.Done(first)
		q.TypedRateLimitingInterface.Add(first)
		batch := []provider.Object{first}
		for q.Len() > 0 {
			if next, _ := q.Get(); next != first {
				batch = append(batch, next)
			}
		}
		slices.SortFunc(batch, func(a, b provider.Object) int { return strings.Compare(a.String(), b.String()) })
		for _, o := range batch {
			if o == first {
				q.attempt(ctx, o, firstDone)
			} else if done := q.begin(o); done != nil {
				q.attempt(ctx, o, done)
			}
		}
	}
}

// RunTogether reconciles different objects at the same time until ctx ends.
func (q *Queue) RunTogether(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, q.ShutDown)()
	for {
		o, done := q.next(ctx)
		if done == nil {
			return
		}
		running.Go(func() {
			Sleep(ctx, q.loop.Gather+offset(o))
			q.attempt(ctx, o, done)
		})
	}
}

// instant is a pause that, on virtual time, ends only once all else that is due has happened.
const instant = time.Nanosecond

// offset gives each object its own moment within a millisecond, or the order of their calls would be the scheduler's.
func offset(o provider.Object) time.Duration {
	return time.Duration(crc32.ChecksumIEEE([]byte(o.String()))) % time.Millisecond
}

// Together runs tasks at the same time, each from a moment of its own, and returns the error of the first that has one.
func Together(ctx context.Context, tasks int, task func(i int) error) error {
	errs := make([]error, tasks)
	var running sync.WaitGroup
	for i := range tasks {
		running.Go(func() {
			Sleep(ctx, time.Duration(i)*time.Microsecond)
			errs[i] = task(i)
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}

// next waits for an object and reports the start of its reconcile. Done is nil once the queue has shut down.
func (q *Queue) next(ctx context.Context) (o provider.Object, done func(error)) {
	for done == nil {
		var closed bool
		if o, closed = q.Get(); closed || ctx.Err() != nil {
			return o, nil
		}
		done = q.begin(o)
	}
	return o, done
}

// begin returns nil for an object that does not concern the loop, and takes it off the queue.
func (q *Queue) begin(o provider.Object) (done func(error)) {
	if q.loop.Concerns != nil {
		if q.waiting.Delete(o); !q.loop.Concerns(o) {
			q.Forget(o)
			q.Done(o)
			return nil
		}
	}
	return q.env.Working(provider.Work{Controller: q.loop.Controller, Task: q.loop.Task, Object: o})
}

func (q *Queue) attempt(ctx context.Context, o provider.Object, done func(error)) {
	q.waiting.Delete(o)
	err := ctx.Err()
	if err == nil {
		err = q.loop.Reconcile(ctx, o)
		Sleep(ctx, instant) // the caches hear of its writes before the next one begins
	}
	if err != nil {
		q.AddRateLimited(o)
	} else {
		q.Forget(o)
	}
	done(err)
	q.Done(o)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	t := time.NewTimer(d)
	defer t.Stop()
	select {
	case <-t.C:
		return true
	case <-ctx.Done():
		return false
	}
}
