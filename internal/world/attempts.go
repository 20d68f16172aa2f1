package world

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/provider"
)

// attempts remembers the objects whose latest reconcile failed.
type attempts struct {
	mu      sync.Mutex
	failing map[provider.Work]failure
	// cloudWrites counts the API calls that changed something.
	cloudWrites uint64
	// refusals are the cloud's latest, each once, oldest first.
	refusals []fakecloud.Call
}

// A Failure is the error that a reconcile ended with.
type Failure struct {
	Err error
	// Code is the cloud's, if the error passes on one of its refusals.
	Code string
}

func (f Failure) String() string { return f.Err.Error() }

type failure struct {
	Failure
	// writes is the world's count of changes when the attempt began.
	writes uint64
}

// reconciling records the start of a reconcile, and returns the func that records its end.
func (w *World) reconciling(o provider.Work) func(error) {
	a := &w.attempts
	idle, writes := w.activity.Begin(o.Object.String()+" is being reconciled"), w.activity.Writes()
	a.mu.Lock()
	cloudWrites := a.cloudWrites
	a.mu.Unlock()
	return func(err error) {
		defer idle()
		a.mu.Lock()
		defer a.mu.Unlock()
		if err != nil {
			if a.failing == nil {
				a.failing = map[provider.Work]failure{}
			}
			a.failing[o] = failure{Failure{err, a.codeIn(err)}, writes}
			w.Log(ControllerEvent, o.Object.String(), err.Error(), true)
			return
		}
		delete(a.failing, o)
		// A failing attempt's writes do not count, or two failing objects would keep each other unsettled.
		if a.cloudWrites != cloudWrites {
			w.activity.Wrote()
		}
	}
}

func (a *attempts) refused(c fakecloud.Call) {
	const most = 256
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refusals = slices.DeleteFunc(a.refusals, func(old fakecloud.Call) bool { return old.Code == c.Code && old.Message == c.Message })
	a.refusals = append(a.refusals[max(len(a.refusals)-most, 0):], c)
}

// codeIn returns the code of the latest refusal that an error quotes. SDKs and controllers wrap errors as text.
func (a *attempts) codeIn(err error) string {
	for _, c := range slices.Backward(a.refusals) {
		if c.Message != "" && strings.Contains(err.Error(), c.Message) {
			return c.Code
		}
	}
	return ""
}

func (a *attempts) wroteCloud() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cloudWrites++
}

// none reports whether nothing is failing.
func (a *attempts) none() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.failing) == 0
}

// forget drops the failures that match.
func (a *attempts) forget(match func(provider.Work) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.failing, func(o provider.Work, _ failure) bool { return match(o) })
}

// stale returns the failing objects that have not been tried since the last change.
func (a *attempts) stale(writes uint64) []provider.Object {
	a.mu.Lock()
	defer a.mu.Unlock()
	var objects []provider.Object
	for o, f := range a.failing {
		if f.writes != writes {
			objects = append(objects, o.Object)
		}
	}
	slices.SortFunc(objects, compareObjects)
	return objects
}

func compareObjects(a, b provider.Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Failures returns how each object's latest reconcile ended, where it failed.
func (w *World) Failures() map[provider.Object]Failure {
	a := &w.attempts
	a.mu.Lock()
	defer a.mu.Unlock()
	failures := map[provider.Object]Failure{}
	order := func(a, b provider.Work) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Controller, b.Controller))
	}
	for _, work := range slices.SortedFunc(maps.Keys(a.failing), order) {
		if _, known := failures[work.Object]; !known {
			failures[work.Object] = a.failing[work].Failure
		}
	}
	return failures
}
