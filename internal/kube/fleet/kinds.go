package fleet

import (
	"cmp"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

// quarter is a Deployment's default maxSurge and maxUnavailable.
func quarter() intstr.IntOrString { return intstr.FromString("25%") }

func (f *Fleet) sawDeployment(obj *appsv1.Deployment, gone bool) {
	rolling := cmp.Or(obj.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	want := desired{
		template: &obj.Spec.Template,
		replicas: int(ptr.Deref(obj.Spec.Replicas, 1)),
		minReady: podspec.Seconds(obj.Spec.MinReadySeconds),
		strategy: strategy{
			manual:      obj.Spec.Paused,
			recreate:    obj.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType,
			surge:       ptr.Deref(rolling.MaxSurge, quarter()),
			unavailable: ptr.Deref(rolling.MaxUnavailable, quarter()),
		},
	}
	if w := f.workloads[workloadID{deployment, keyOf(obj)}]; w != nil && obj.Spec.Paused {
		want.template = w.template
	}
	f.sawWorkload(deployment, obj, gone, want)
}

func (f *Fleet) sawStatefulSet(obj *appsv1.StatefulSet, gone bool) {
	rolling := cmp.Or(obj.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{})
	f.sawWorkload(statefulSet, obj, gone, desired{
		template: &obj.Spec.Template,
		replicas: int(ptr.Deref(obj.Spec.Replicas, 1)),
		minReady: podspec.Seconds(obj.Spec.MinReadySeconds),
		strategy: strategy{
			manual:      obj.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
			unavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)),
		},
		ordered:      obj.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		firstOrdinal: int(ptr.Deref(obj.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start),
		partition:    int(ptr.Deref(rolling.Partition, 0)),
		serviceName:  obj.Spec.ServiceName,
	})
}

func (f *Fleet) sawDaemonSet(obj *appsv1.DaemonSet, gone bool) {
	rolling := cmp.Or(obj.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
	template := obj.Spec.Template.DeepCopy()
	podspec.TolerateAsDaemon(&template.Spec)
	f.sawWorkload(daemonSet, obj, gone, desired{
		template: template,
		minReady: podspec.Seconds(obj.Spec.MinReadySeconds),
		strategy: strategy{
			manual:      obj.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
			surge:       ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0)),
			unavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)),
		},
	})
}

// stamp adds what a workload's controller adds to its template, and returns
// the one node that the pod may go to, if there is one.
func (w *workload) stamp(obj *corev1.Pod, slot string) (only string) {
	if w.kind == group {
		obj.Spec.NodeName = seatNode(slot)
		return ""
	}
	obj.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.obj, appsv1.SchemeGroupVersion.WithKind(string(w.kind)))}
	label := func(key, value string) { metav1.SetMetaDataLabel(&obj.ObjectMeta, key, value) }
	switch w.kind {
	case deployment:
		label(appsv1.DefaultDeploymentUniqueLabelKey, w.revision)
	case daemonSet:
		label(appsv1.ControllerRevisionHashLabelKey, w.revision)
		return slot
	case statefulSet:
		// The object has its step name, so the ordinal shows only here.
		identity := w.Name + "-" + slot
		label(appsv1.ControllerRevisionHashLabelKey, w.revision)
		label(appsv1.StatefulSetPodNameLabel, identity)
		label(appsv1.PodIndexLabel, slot)
		obj.Spec.Hostname, obj.Spec.Subdomain = identity, w.serviceName
		w.claimVolumes(obj, identity)
	}
	return ""
}

// claimVolumes adds the volumes that a StatefulSet's containers mount, without which the API refuses the pod.
func (w *workload) claimVolumes(obj *corev1.Pod, identity string) {
	have := map[string]bool{}
	for _, v := range obj.Spec.Volumes {
		have[v.Name] = true
	}
	for _, claim := range w.obj.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates {
		if !have[claim.Name] {
			obj.Spec.Volumes = append(obj.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + identity},
			}})
		}
	}
}

// outdated reports whether a rollout is to replace a pod.
func (w *workload) outdated(p *pod) bool {
	if p.revision == w.revision || w.strategy.manual {
		return false
	}
	ordinal, _ := strconv.Atoi(p.slot)
	return w.kind != statefulSet || ordinal-w.firstOrdinal >= w.partition
}

// progress is what a workload's status says.
type progress struct {
	generation                              int64
	wanted, pods, updated, ready, available int32
}

func (f *Fleet) reportProgress(w *workload) error {
	if w.kind == group {
		return nil
	}
	current, old := w.live()
	now := progress{
		generation: w.obj.GetGeneration(), wanted: int32(w.replicas), pods: int32(len(current) + len(old)), updated: int32(len(current)),
	}
	for _, p := range append(current, old...) {
		if p.ready() {
			now.ready++
			if p.available {
				now.available++
			}
		}
	}
	if now == w.reported {
		return nil
	}
	// The reply is dropped, and read from the watch instead, as it may carry a newer spec.
	var err error
	switch apps := f.config.Client.AppsV1(); obj := w.obj.(type) {
	case *appsv1.Deployment:
		api := apps.Deployments(w.Namespace)
		err = update(f, &obj, api.Get, api.UpdateStatus, func(o *appsv1.Deployment) {
			o.Status = appsv1.DeploymentStatus{
				ObservedGeneration: now.generation, Replicas: now.pods, UpdatedReplicas: now.updated,
				ReadyReplicas: now.ready, AvailableReplicas: now.available, UnavailableReplicas: max(now.wanted-now.available, 0),
			}
		})
	case *appsv1.StatefulSet:
		api := apps.StatefulSets(w.Namespace)
		err = update(f, &obj, api.Get, api.UpdateStatus, func(o *appsv1.StatefulSet) {
			o.Status = appsv1.StatefulSetStatus{
				ObservedGeneration: now.generation, Replicas: now.pods, UpdatedReplicas: now.updated,
				ReadyReplicas: now.ready, AvailableReplicas: now.available,
			}
		})
	case *appsv1.DaemonSet:
		api := apps.DaemonSets(w.Namespace)
		err = update(f, &obj, api.Get, api.UpdateStatus, func(o *appsv1.DaemonSet) {
			o.Status = appsv1.DaemonSetStatus{
				ObservedGeneration: now.generation, DesiredNumberScheduled: now.wanted, CurrentNumberScheduled: now.pods,
				UpdatedNumberScheduled: now.updated, NumberReady: now.ready, NumberAvailable: now.available,
				NumberUnavailable: max(now.wanted-now.available, 0),
			}
		})
	}
	if err == nil {
		w.reported = now
	}
	return unlessGone(err)
}
