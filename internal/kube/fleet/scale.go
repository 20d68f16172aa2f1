package fleet

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// restartedAt is the annotation that kubectl rollout restart sets.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

// Scale sets the replicas of a Deployment, a StatefulSet or the pods of AddPods.
func (f *Fleet) Scale(name string, replicas int) error {
	if replicas < 0 || replicas > maxPods {
		return fmt.Errorf("replicas must be from 0 to %d", maxPods)
	}
	return f.changeWorkload(name, func(w *workload) error {
		switch w.kind {
		case group:
			return f.scaleGroup(w, replicas)
		case daemonSet:
			return fmt.Errorf("%q is a DaemonSet, which has a pod on each node and cannot be scaled; add nodes or change its nodeSelector", name)
		}
		return f.patchWorkload(w, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
	})
}

// RollOut replaces a workload's pods by its own strategy, as kubectl rollout
// restart does. Those of AddPods are replaced on the same nodes, new before old.
func (f *Fleet) RollOut(name string) error {
	return f.changeWorkload(name, func(w *workload) error {
		stamp := f.now.UTC().Format(time.RFC3339Nano)
		if d, ok := w.obj.(*appsv1.Deployment); ok && d.Spec.Paused {
			return fmt.Errorf("deployment %q is paused; set spec.paused to false first", name)
		}
		if w.kind != group {
			return f.patchWorkload(w, fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, restartedAt, stamp))
		}
		want := w.desired
		want.template = want.template.DeepCopy()
		metav1.SetMetaDataAnnotation(&want.template.ObjectMeta, restartedAt, stamp)
		f.setDesired(w, want)
		return nil
	})
}

func (f *Fleet) workloadNames() (all []string) {
	for _, w := range slices.SortedFunc(maps.Values(f.workloads), compareWorkloads) {
		all = append(all, w.key.Name)
	}
	return all
}

func (f *Fleet) changeWorkload(name string, do func(*workload) error) error {
	return f.change(func() error {
		var found []*workload
		for _, w := range f.workloads {
			if names(name, w.key) || name == w.String() {
				found = append(found, w)
			}
		}
		switch len(found) {
		case 0:
			return fmt.Errorf("there is no Deployment, StatefulSet, DaemonSet or group of pods called %q%s",
				name, thereAre(f.workloadNames()))
		case 1:
			return do(found[0])
		}
		return ambiguous("workload", name, found, (*workload).String)
	})
}

// patchWorkload takes in the reply, so that on a real clock the world is unsettled before the watch says so.
func (f *Fleet) patchWorkload(w *workload, patch string) error {
	switch apps := f.config.Client.AppsV1(); w.kind {
	case deployment:
		return taking(f.sawDeployment)(apps.Deployments(w.Namespace).Patch(f.ctx, w.Name,
			types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
	case statefulSet:
		return taking(f.sawStatefulSet)(apps.StatefulSets(w.Namespace).Patch(f.ctx, w.Name,
			types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
	default:
		return taking(f.sawDaemonSet)(apps.DaemonSets(w.Namespace).Patch(f.ctx, w.Name,
			types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
	}
}

// taking passes the reply of a successful write to the handler of its kind.
func taking[T any](saw func(obj T, gone bool)) func(T, error) error {
	return func(obj T, err error) error {
		if err == nil {
			saw(obj, false)
		}
		return err
	}
}
