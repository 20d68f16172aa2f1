package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type workloadKind string

const (
	deployment  workloadKind = "Deployment"
	statefulSet workloadKind = "StatefulSet"
	daemonSet   workloadKind = "DaemonSet"
	// A group is the pods that a step put on named nodes. It has no object.
	group workloadKind = "group"
)

type workloadID struct {
	kind workloadKind
	key
}

func (id workloadID) String() string {
	return strings.ToLower(string(id.kind)) + "/" + id.key.String()
}

// A strategy is how a workload replaces pods of an old revision.
type strategy struct {
	// manual leaves them until someone deletes them; recreate ends them all first.
	manual, recreate   bool
	surge, unavailable intstr.IntOrString
}

// limits turns percentages of n into counts. A Deployment rounds maxUnavailable
// down and a DaemonSet up; the controllers never let both be zero.
func (s strategy) limits(n int, roundUp bool) (surge, unavailable int) {
	surge, unavailable = scaled(s.surge, n, true), scaled(s.unavailable, n, roundUp)
	if surge == 0 && unavailable == 0 {
		return 0, 1
	}
	return surge, unavailable
}

// scaled takes a malformed value, which the API would have refused, to be zero.
func scaled(v intstr.IntOrString, n int, roundUp bool) int {
	value, _ := intstr.GetScaledValueFromIntOrPercent(&v, n, roundUp)
	return max(value, 0)
}

// desired is what a workload's object asks for, whatever its kind.
type desired struct {
	template *corev1.PodTemplateSpec
	replicas int
	minReady time.Duration
	strategy strategy
	// The rest is a StatefulSet's.
	ordered                 bool
	firstOrdinal, partition int
	serviceName             string
}

type workload struct {
	workloadID
	desired
	// obj is nil for a group.
	obj      metav1.Object
	revision string
	// homes and seats are a group's: the nodes that its step named, and its pods' places.
	homes []string
	seats []seat

	// pods are in order of creation, terminating ones included.
	pods   []*pod
	cursor int
	// rolling is set from a change of template until the last new pod is available.
	rolling, deleted bool
	busy             hold
	reported         progress
}

func compareWorkloads(a, b *workload) int {
	return cmp.Or(compareKeys(a.key, b.key), cmp.Compare(a.kind, b.kind), compareBools(b.deleted, a.deleted))
}

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (f *Fleet) sawWorkload(kind workloadKind, obj metav1.Object, gone bool, want desired) {
	id := workloadID{kind, keyOf(obj)}
	w := f.workloads[id]
	if w != nil && (gone || w.obj.GetUID() != obj.GetUID()) {
		// The garbage collector deletes its pods.
		w.deleted = true
		delete(f.workloads, id)
		f.staleWorkloads.add(w)
		w = nil
	}
	if gone || w != nil && !newer(obj, w.obj) {
		return
	}
	if w == nil {
		w = &workload{workloadID: id}
		f.workloads[id] = w
	}
	w.obj = obj
	f.setDesired(w, want)
}

func (f *Fleet) setDesired(w *workload, want desired) {
	encoded, _ := json.Marshal(want.template) // an API object always encodes
	hash := fnv.New32a()
	_, _ = hash.Write(encoded)
	if want.minReady != w.minReady {
		for _, p := range w.pods {
			f.stalePods.add(p)
		}
	}
	w.desired, w.revision = want, fmt.Sprintf("%08x", hash.Sum32())
	f.staleWorkloads.add(w)
}

func (f *Fleet) syncWorkload(w *workload) {
	var err error
	switch {
	case w.deleted:
		w.rolling = false
		err = f.deletePods(w.pods)
	case w.kind == deployment:
		err = f.syncDeployment(w)
	default:
		err = f.syncSlots(w)
	}
	if !w.deleted {
		err = errors.Join(err, f.reportProgress(w))
	}
	f.attempt(w.String(), err, func() { f.staleWorkloads.add(w) })
	f.wait(&w.busy, w.rolloutWaitsFor(err))
}

// live splits the pods that are not terminating by whether their revision is the current one.
func (w *workload) live() (current, old []*pod) {
	for _, p := range w.pods {
		switch {
		case p.terminating():
		case p.revision == w.revision:
			current = append(current, p)
		default:
			old = append(old, p)
		}
	}
	return current, old
}

// rolloutWaitsFor names what holds a rollout up, or is "" once none is in progress.
func (w *workload) rolloutWaitsFor(failure error) string {
	if !w.rolling {
		return ""
	}
	prefix := fmt.Sprintf("the rollout of %q waits", w.Name)
	if failure != nil {
		return fmt.Sprintf("%s to try again: %v", prefix, failure)
	}
	current, old := w.live()
	if i := slices.IndexFunc(current, func(p *pod) bool { return !p.available }); i >= 0 {
		return prefix + " for " + current[i].obstacle()
	}
	if len(current) >= w.replicas-w.partition && !slices.ContainsFunc(old, w.outdated) {
		w.rolling = false
		return ""
	}
	for _, p := range w.pods {
		if p.terminating() || !p.available {
			return prefix + " for " + p.obstacle()
		}
	}
	return prefix + " for its next pod"
}

// obstacle completes "waits for …".
func (p *pod) obstacle() string {
	switch {
	case p.terminating() && p.node != nil && p.node.failed:
		return fmt.Sprintf("pod %s to go, which it cannot while its node, %s, is down", p.name, p.node.name)
	case p.terminating():
		return fmt.Sprintf("pod %s to go", p.name)
	case p.why != "":
		return fmt.Sprintf("pod %s, which is not ready: %s", p.name, p.why)
	}
	return fmt.Sprintf("pod %s to become available", p.name)
}

func (f *Fleet) deletePods(pods []*pod) error {
	for _, p := range pods {
		if err := f.deletePod(p); err != nil {
			return err
		}
	}
	return nil
}

const (
	// maxPods is the most that Kubernetes supports ("Considerations for large clusters").
	maxPods = 150_000
	// maxPending keeps a huge replica count from filling the memory with pods that never run.
	maxPending = 1000
)

// createPod makes a workload's next pod. Where a node will take it, it is born
// bound, which saves the API a write.
func (f *Fleet) createPod(w *workload, slot string) error {
	obj := &corev1.Pod{ObjectMeta: *w.template.ObjectMeta.DeepCopy(), Spec: *w.template.Spec.DeepCopy()}
	obj.Namespace, obj.Name, obj.GenerateName = w.Namespace, f.nextName(w.key), ""
	only := w.stamp(obj, slot)
	if f.config.Admit != nil {
		if err := f.config.Admit(f.ctx, obj); err != nil {
			return fmt.Errorf("creating pod %s: %w", obj.Name, err)
		}
	}
	cursor := w.cursor
	n, why := f.choose(obj, only, &cursor)
	if n != nil {
		// A gate could only be lifted by a controller that is not here.
		obj.Spec.NodeName, obj.Spec.SchedulingGates = n.name, nil
	} else if len(f.unplaced) >= maxPending {
		return fmt.Errorf("lbsim makes no more pods while %d are waiting for a node, and for this one %s", maxPending, why)
	}
	created, err := f.config.Client.CoreV1().Pods(w.Namespace).Create(f.ctx, obj, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating pod %s: %w", obj.Name, err)
	}
	p := f.meetPod(created, w.key)
	p.owner, p.revision, p.slot = w, w.revision, slot
	w.pods, w.cursor, f.wrote = append(w.pods, p), cursor, true
	if n != nil {
		f.place(p, n)
	} else {
		f.unplaced[p] = true
	}
	return nil
}

// checkSize refuses a count that would use up the memory before it got anywhere.
func (w *workload) checkSize() error {
	if w.replicas > maxPods {
		return fmt.Errorf("%d replicas are more than the %d pods that a cluster supports", w.replicas, maxPods)
	}
	return nil
}
