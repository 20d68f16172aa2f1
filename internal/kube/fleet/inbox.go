package fleet

import (
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/world/settle"
)

// The inbox keeps informers' news until the worker takes it. The worker never
// reads a lister, which its own writes would be changing under it.
type inbox struct {
	activity *settle.Activity
	woken    chan struct{}

	mu sync.Mutex
	// news has a list for each informer, so the order of delivery is fixed.
	news [][]func()
	// owed ends the activity that stands for the next pass.
	owed func()
}

// OwnNamespace holds what lbsim itself needs on a real cluster. The fleet passes over it.
const OwnNamespace = "lbsim-system"

const catchingUp = "the cluster's controllers are acting on a change"

func newInbox(activity *settle.Activity) *inbox {
	return &inbox{activity: activity, woken: make(chan struct{}, 1)}
}

// watch has the worker call saw for each change to an informer's objects.
func watch[T metav1.Object](f *Fleet, informer cache.SharedIndexInformer, saw func(obj T, gone bool)) error {
	in := f.inbox
	in.mu.Lock()
	list := len(in.news)
	in.news = append(in.news, nil)
	in.mu.Unlock()

	post := func(raw any, gone bool) {
		if last, ok := raw.(cache.DeletedFinalStateUnknown); ok {
			raw = last.Obj
		}
		obj, ok := raw.(T)
		if !ok || obj.GetNamespace() == OwnNamespace {
			return
		}
		in.mu.Lock()
		in.news[list] = append(in.news[list], func() {
			switch {
			case !f.buried[obj.GetUID()]:
				saw(obj, gone)
			case gone:
				delete(f.buried, obj.GetUID())
			}
		})
		in.mu.Unlock()
		in.wake()
	}
	_, err := informer.AddEventHandlerWithResyncPeriod(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { post(obj, false) },
		UpdateFunc: func(_, obj any) { post(obj, false) },
		DeleteFunc: func(obj any) { post(obj, true) },
	}, 0)
	return err
}

// post has the worker call f, after the informers' news.
func (in *inbox) post(f func()) {
	in.mu.Lock()
	last := len(in.news) - 1
	in.news[last] = append(in.news[last], f)
	in.mu.Unlock()
	in.wake()
}

// wake asks for a pass. The world is unsettled until that has run.
func (in *inbox) wake() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.owed == nil {
		in.owed = in.activity.Begin(catchingUp)
		in.woken <- struct{}{}
	}
}

// begin starts a pass, which answers every wake so far.
func (in *inbox) begin() (done func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	select {
	case <-in.woken:
	default:
	}
	if done, in.owed = in.owed, nil; done == nil {
		done = in.activity.Begin(catchingUp)
	}
	return done
}

func (in *inbox) deliver() {
	in.mu.Lock()
	news := in.news
	in.news = make([][]func(), len(news))
	in.mu.Unlock()
	for _, list := range news {
		for _, tell := range list {
			tell()
		}
	}
}

// newer reports whether news is not just the echo of a write that the fleet has
// already taken in. Resource versions of one resource are ordered (KEP-5504).
func newer(news, known metav1.Object) bool {
	a, errA := strconv.ParseUint(news.GetResourceVersion(), 10, 64)
	b, errB := strconv.ParseUint(known.GetResourceVersion(), 10, 64)
	return errA != nil || errB != nil || a > b
}
