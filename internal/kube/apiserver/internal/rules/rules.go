// Package rules is what kube-apiserver 1.34 does to an object of each kind
// between decoding and storing it: defaults, validation and warnings. Field
// paths and reasons are the server's own, oddities included. [Version] has what later ones changed.
//
// Where a function takes an old object, it is nil for a creation and is never changed.
package rules

import (
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway/crd"
)

// Default fills in what the object leaves out.
func Default(obj kinds.Object) {
	switch o := obj.(type) {
	case *corev1.Service:
		defaultService(o)
	case *corev1.Pod:
		defaultPod(o)
	case *corev1.Secret:
		defaultSecret(o)
	case *corev1.Namespace:
		defaultNamespace(o)
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, and still served.
		defaultEndpoints(o)
	case *discoveryv1.EndpointSlice:
		defaultEndpointSlice(o)
	case *networkingv1.IngressClass:
		defaultIngressClass(o)
	case *networkingv1.NetworkPolicy:
		defaultNetworkPolicy(o)
	case *appsv1.Deployment:
		defaultDeployment(o)
	case *appsv1.DaemonSet:
		defaultDaemonSet(o)
	case *appsv1.StatefulSet:
		defaultStatefulSet(o)
	case *appsv1.ReplicaSet:
		defaultTo(&o.Spec.Replicas, 1)
		defaultPodSpec(&o.Spec.Template.Spec)
	case *unstructured.Unstructured:
		crd.Default(o)
	}
}

// PrepareCreate drops what a client may not set on a new object.
func PrepareCreate(obj kinds.Object) {
	if _, isNode := obj.(*corev1.Node); !isNode { // a kubelet registers with its status
		if status := part(obj, "Status"); status.IsValid() {
			status.SetZero()
		}
	}
	switch o := obj.(type) {
	case *corev1.Pod:
		o.Status.Phase = corev1.PodPending
	case *corev1.Namespace:
		o.Status.Phase = corev1.NamespaceActive
	}
	if hasGeneration(obj) {
		obj.SetGeneration(1)
	}
}

// PrepareUpdate keeps the old status, and counts a change to the rest as a generation.
func PrepareUpdate(obj, old kinds.Object) {
	keep(obj, old, "Status")
	if service, ok := obj.(*corev1.Service); ok {
		dropFieldsOfOldType(service, old.(*corev1.Service))
	}
	if hasGeneration(obj) && !equality.Semantic.DeepEqual(desired(obj), desired(old)) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
}

// PrepareStatusUpdate keeps the old spec. Built-in kinds take changes to
// metadata here, which is how the service controller adds its finalizer.
func PrepareStatusUpdate(obj, old kinds.Object) {
	u, custom := obj.(*unstructured.Unstructured)
	if !custom {
		keep(obj, old, "Spec")
		return
	}
	status, has := u.Object["status"]
	u.Object = old.(*unstructured.Unstructured).DeepCopy().Object
	delete(u.Object, "status")
	if has {
		u.Object["status"] = status
	}
}

// part is a top-level field of a typed object, if it has one so called.
func part(obj kinds.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func keep(obj, old kinds.Object, name string) {
	if to := part(obj, name); to.IsValid() {
		to.Set(part(old.DeepCopyObject().(kinds.Object), name))
	}
}

func hasGeneration(obj kinds.Object) bool {
	switch obj.(type) {
	case *corev1.Pod, *discoveryv1.EndpointSlice, *networkingv1.Ingress, *networkingv1.IngressClass, *networkingv1.NetworkPolicy,
		*appsv1.Deployment, *appsv1.DaemonSet, *appsv1.StatefulSet, *appsv1.ReplicaSet,
		*policyv1.PodDisruptionBudget, *unstructured.Unstructured:
		return true
	}
	return false
}

// desired is the part of an object whose changes are generations.
func desired(obj kinds.Object) any {
	switch o := obj.(type) {
	case *discoveryv1.EndpointSlice:
		return []any{o.Labels, o.Endpoints, o.Ports}
	case *appsv1.Deployment:
		return []any{o.Annotations, o.Spec}
	case *unstructured.Unstructured:
		return o.Object["spec"]
	}
	return part(obj, "Spec").Interface()
}

// Validate says why the server would refuse a defaulted and prepared object.
func (v Version) Validate(kind schema.GroupKind, obj, old kinds.Object) field.ErrorList {
	r := report{version: v}
	r.metadata(kind, obj, old)
	switch o := obj.(type) {
	case *corev1.Service:
		r.service(o, previous(o, old))
	case *networkingv1.Ingress:
		r.ingress(o, old == nil)
	case *networkingv1.IngressClass:
		r.ingressClass(o, previous(o, old))
	case *networkingv1.NetworkPolicy:
		r.networkPolicy(o)
	case *corev1.Pod:
		r.pod(o, previous(o, old))
	case *corev1.Secret:
		r.secret(o, previous(o, old))
	case *corev1.ConfigMap:
		r.configMap(o, previous(o, old))
	case *corev1.Node:
		r.node(o, previous(o, old))
	case *discoveryv1.EndpointSlice:
		r.endpointSlice(o, previous(o, old))
	case *appsv1.Deployment:
		r.deployment(o, previous(o, old))
	case *appsv1.DaemonSet:
		r.daemonSet(o, previous(o, old))
	case *appsv1.StatefulSet:
		r.statefulSet(o, previous(o, old))
	case *appsv1.ReplicaSet:
		r.notNegative(spec("replicas"), *o.Spec.Replicas)
		r.workload("deployment", o.Spec.Selector, &o.Spec.Template)
	case *policyv1.PodDisruptionBudget:
		r.disruptionBudget(o)
	case *unstructured.Unstructured:
		r.add(crd.Validate(o, previous(o, old))...)
	}
	return r.errs
}

// ValidateStatus is Validate for a write to the status subresource.
func (v Version) ValidateStatus(kind schema.GroupKind, obj, old kinds.Object) field.ErrorList {
	r := report{version: v}
	r.metadata(kind, obj, old)
	switch o := obj.(type) {
	case *corev1.Service:
		r.serviceStatus(o)
	case *networkingv1.Ingress:
		for i, address := range o.Status.LoadBalancer.Ingress {
			r.statusAddress(statusIngress().Index(i), address.IP, address.Hostname)
		}
	}
	return r.errs
}

// previous is the old object in the new one's type, or nil.
func previous[T kinds.Object](_ T, old kinds.Object) T {
	typed, _ := old.(T)
	return typed
}

func (r *report) metadata(kind schema.GroupKind, obj, old kinds.Object) {
	at := field.NewPath("metadata")
	if _, custom := obj.(*unstructured.Unstructured); !custom {
		for i, name := range obj.GetFinalizers() {
			standard := name == string(corev1.FinalizerKubernetes) || name == metav1.FinalizerOrphanDependents ||
				name == metav1.FinalizerDeleteDependents
			r.invalidIf(!standard && !strings.Contains(name, "/"), at.Child("finalizers").Index(i), name,
				"name is neither a standard finalizer name nor is it fully qualified")
		}
	}
	if old != nil {
		r.add(apivalidation.ValidateObjectMetaAccessorUpdate(obj, old, at)...)
		r.add(apivalidation.ValidateFinalizers(obj.GetFinalizers(), at.Child("finalizers"))...)
		return
	}
	name := apivalidation.NameIsDNSSubdomain
	switch {
	case kind == schema.GroupKind{Kind: "Service"} && r.version.relaxedServiceNames():
		name = apivalidation.NameIsDNSLabel
	case kind == schema.GroupKind{Kind: "Service"}:
		name = apivalidation.NameIsDNS1035Label
	case kind == schema.GroupKind{Kind: "Namespace"}, kind == schema.GroupKind{Group: "apps", Kind: "StatefulSet"}:
		name = apivalidation.NameIsDNSLabel
	case kind.Kind == "Event", kind.Group == "policy", kind.Group == "rbac.authorization.k8s.io",
		kind.Group == "apiregistration.k8s.io", kind.Group == "certificates.k8s.io":
		name = func(name string, _ bool) []string { return pathSegment(name) }
	}
	r.add(apivalidation.ValidateObjectMetaAccessor(obj, obj.GetNamespace() != "", name, at)...)
}
