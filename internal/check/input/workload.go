package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/labelindex"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// standInLabel ties a made-up Deployment to its pods.
const standInLabel = "lbsim.io/stand-in"

// IsWorkload reports whether o is of a kind whose pods lbsim runs.
func IsWorkload(o manifest.Object) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Pod"}, o.GetKind()) && !isCustom(o)
}

// makesPods is true of workloads and of any kind with a labelled pod template.
func makesPods(o manifest.Object) bool {
	return IsWorkload(o) || has(o, "spec", "template", "spec", "containers") && has(o, "spec", "template", "metadata", "labels")
}

// PodField returns the path of a field of a workload's pods.
func PodField(o manifest.Object, path ...string) []string {
	if o.GetKind() == "Pod" {
		return path
	}
	return append([]string{"spec", "template"}, path...)
}

// Template returns the pods of a workload. What does not fit a pod is left out.
func Template(o manifest.Object) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, PodField(o)...)
	if content, ok := value.(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, template)
	}
	return template
}

func podLabels(o manifest.Object) labels.Set {
	set, _, _ := unstructured.NestedStringMap(o.Object, PodField(o, "metadata", "labels")...)
	return set
}

func selectorOf(service manifest.Object) labels.Set {
	set, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	return set
}

func selects(selector, pod labels.Set) bool {
	return len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(pod)
}

// workload returns what to run for an object that makes pods, or false if other objects account for them.
func (p *preparer) workload(o manifest.Object, c *catalogue) (manifest.Object, bool) {
	switch {
	case o.GetKind() == "Pod" && isOver(o):
		return o, false
	case p.Snapshot && o.GetKind() == "Pod":
		return p.pinned(o), true
	case p.Snapshot && c.hasPods && has(o, "status"), c.hasOwner(o):
		return o, false
	case o.GetKind() == "Job" && !c.isSelected(o):
		return o, false
	case p.Snapshot:
		p.readReadiness(o)
	}
	scaler, scaled := c.scalers[world.ID(o)]
	if !IsWorkload(o) {
		p.assume(o, fmt.Sprintf("%s %q runs its pods as a Deployment would.", o.GetKind(), o.GetName()), "nothing.")
		o = asDeployment(o, c)
	}
	if scaled {
		p.scale(o, scaler)
	}
	return o, true
}

func (c *catalogue) isSelected(o manifest.Object) bool {
	for id, other := range c.objects {
		if id.Kind == "service" && id.Namespace == o.GetNamespace() && selects(selectorOf(other), podLabels(o)) {
			return true
		}
	}
	return false
}

// scale gives a workload the replicas that an autoscaler or an Argo Rollout would start it with.
func (p *preparer) scale(o, scaler manifest.Object) {
	replicas, given := number(o, "spec", "replicas")
	// A HorizontalPodAutoscaler leaves a workload at zero alone.
	if given && replicas == 0 && scaler.GetKind() == "HorizontalPodAutoscaler" || scaler.GetKind() == "VerticalPodAutoscaler" {
		return
	}
	least := int64(1)
	for _, field := range []string{"minReplicas", "minReplicaCount", "replicas"} {
		n, _ := number(scaler, "spec", field)
		least = max(least, n)
	}
	if given && replicas >= 0 && replicas < least || !given && least > 1 {
		_ = unstructured.SetNestedField(o.Object, least, "spec", "replicas")
		p.assume(o, fmt.Sprintf("%s %q scales %q to %d.", scaler.GetKind(), scaler.GetName(), o.GetName(), least),
			"nothing.", "spec", "replicas")
	}
}

func asDeployment(o manifest.Object, c *catalogue) manifest.Object {
	template := Template(o)
	template.Spec.RestartPolicy, template.Spec.ActiveDeadlineSeconds = "", nil
	replicas, given := number(o, "spec", "replicas")
	if !given {
		replicas = 1
	}
	name, id := o.GetName(), world.ID(o)
	id.Kind = "deployment"
	if _, taken := c.objects[id]; taken {
		name += "-" + strings.ToLower(o.GetKind())
	}
	return deployment(o, name, int32(min(replicas, maxPods+1)), template)
}

// deployment makes one up, in the namespace and at the place in the files of the object that it is for.
func deployment(origin manifest.Object, name string, replicas int32, template *corev1.PodTemplateSpec) manifest.Object {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&appsv1.Deployment{ // a typed object always converts
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: origin.GetNamespace(), Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(template.Labels)}, Template: *template,
		},
	})
	delete(content, "status")
	origin.Unstructured = &unstructured.Unstructured{Object: content}
	return origin
}

// PodOf returns a pod as a workload would make it.
func PodOf(o manifest.Object) *corev1.Pod {
	template := Template(o)
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Labels: template.Labels}, Spec: template.Spec}
}

// NamespaceLabels returns those that a Namespace has once the input is applied.
func (in *Input) NamespaceLabels(name string) labels.Set {
	set := labels.Set{corev1.LabelMetadataName: name}
	for _, o := range slices.Concat(in.Before, in.Objects) {
		if is(o, "Namespace") && o.GetName() == name {
			maps.Copy(set, o.GetLabels())
		}
	}
	return set
}

// dropBystanders leaves out the workloads that no Service selects, unless they bear on where a selected one may run.
func (p *preparer) dropBystanders() {
	bystander := p.bystanders()
	var selected []*corev1.Pod
	var terms []podspec.Term
	for _, o := range p.all() {
		if IsWorkload(o) && !bystander(o) {
			pod := PodOf(o)
			rules := podspec.RulesOf(pod)
			selected, terms = append(selected, pod), slices.Concat(terms, rules.Affinity, rules.AntiAffinity)
		}
	}
	picks := func(terms []podspec.Term, pod *corev1.Pod) bool {
		return slices.ContainsFunc(terms, func(t podspec.Term) bool { return t.Picks(pod, p.NamespaceLabels) })
	}
	p.drop(func(o manifest.Object) bool {
		if !bystander(o) {
			return p.guardsStandIn(o)
		}
		pod := PodOf(o)
		own := podspec.RulesOf(pod).AntiAffinity
		shuns := func(other *corev1.Pod) bool { return picks(own, other) }
		return !picks(terms, pod) && (len(own) == 0 || !slices.ContainsFunc(selected, shuns))
	})
}

// DropNeighbours leaves out the rest of the workloads that no Service selects. It must come before the input is shared.
func (in *Input) DropNeighbours() { in.drop(in.bystanders()) }

// guardsStandIn reports whether o is a PodDisruptionBudget of made-up pods alone, whose number says nothing of the room that it leaves.
func (in *Input) guardsStandIn(o manifest.Object) bool {
	if !is(o, "PodDisruptionBudget") {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(as[policyv1.PodDisruptionBudget](o).Spec.Selector)
	guarded := slices.DeleteFunc(slices.Concat(in.Before, in.Objects), func(w manifest.Object) bool {
		return err != nil || !IsWorkload(w) || w.GetNamespace() != o.GetNamespace() || !selector.Matches(podLabels(w))
	})
	return len(guarded) > 0 && !slices.ContainsFunc(guarded, func(w manifest.Object) bool { return !in.StandIns[world.ID(w)] })
}

func (in *Input) drop(unwanted func(manifest.Object) bool) {
	// Unwanted may read the input, so nothing is deleted in place.
	in.Notes = slices.DeleteFunc(in.Notes, func(r Note) bool { return unwanted(r.About) })
	in.Before, in.Objects = slices.DeleteFunc(slices.Clone(in.Before), unwanted), slices.DeleteFunc(slices.Clone(in.Objects), unwanted)
}

// bystanders returns the test for a workload that no Service selects. Where a
// selector matches nothing there are none, since one of them is what it meant.
func (in *Input) bystanders() func(manifest.Object) bool {
	all := slices.Concat(in.Before, in.Objects)
	workloads, astray, selected := workloadsAmong(all), map[string]bool{}, map[provider.Object]bool{}
	for _, o := range all {
		if is(o, "Service") && len(selectorOf(o)) > 0 {
			found := workloads.selectedBy(o)
			astray[o.GetNamespace()] = astray[o.GetNamespace()] || len(found) == 0
			for _, workload := range found {
				selected[world.ID(manifest.Object{Unstructured: workload})] = true
			}
		}
	}
	return func(o manifest.Object) bool {
		if !IsWorkload(o) || astray[o.GetNamespace()] || selected[world.ID(o)] {
			return false
		}
		_, proxy := instanceOf(o)
		return !proxy
	}
}

// A workloadIndex finds workloads by the labels of their pods.
type workloadIndex struct {
	byLabel labelindex.Objects[*unstructured.Unstructured]
	labels  map[*unstructured.Unstructured]labels.Set
}

func workloadsAmong(objects []manifest.Object) *workloadIndex {
	x := &workloadIndex{labels: map[*unstructured.Unstructured]labels.Set{}}
	for _, o := range objects {
		if IsWorkload(o) {
			x.labels[o.Unstructured] = podLabels(o)
			x.byLabel.Set(o.Unstructured, o.GetNamespace(), x.labels[o.Unstructured])
		}
	}
	return x
}

// selectedBy returns a Service's, in no order.
func (x *workloadIndex) selectedBy(service manifest.Object) (found []*unstructured.Unstructured) {
	selector := selectorOf(service)
	for workload := range x.byLabel.Candidates(service.GetNamespace(), selector) {
		if selects(selector, x.labels[workload]) {
			found = append(found, workload)
		}
	}
	return found
}
