package apiserver

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// filter picks the objects of a list or a watch.
type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func inNamespace(namespace string) filter {
	return filter{namespace, labels.Everything(), fields.Everything()}
}

func newFilter(r request, options metav1.ListOptions) (f filter, err error) {
	f.namespace = r.namespace
	if f.labels, err = labels.Parse(options.LabelSelector); err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	if f.fields, err = fields.ParseSelector(options.FieldSelector); err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	var sample kinds.Object = &metav1.PartialObjectMetadata{}
	if kind, ok := kinds.OfResource(r.resource); ok {
		sample = kind.New()
	}
	for _, requirement := range f.fields.Requirements() {
		if !selectableFields(sample).Has(requirement.Field) {
			return f, apierrors.NewBadRequest("field label not supported: " + requirement.Field)
		}
	}
	return f, nil
}

func (f filter) matches(obj kinds.Object) bool {
	return obj != nil && (f.namespace == "" || f.namespace == obj.GetNamespace()) &&
		(f.labels.Empty() || f.labels.Matches(labels.Set(obj.GetLabels()))) &&
		(f.fields.Empty() || f.fields.Matches(selectableFields(obj)))
}

// required returns the labels that every match has.
func (f filter) required() map[string]string {
	requirements, _ := f.labels.Requirements()
	required := map[string]string{}
	for _, r := range requirements {
		if value, exact := f.labels.RequiresExactMatch(r.Key()); exact {
			required[r.Key()] = value
		}
	}
	return required
}

// selectableFields follows "Field Selectors" in the Kubernetes documentation.
func selectableFields(obj kinds.Object) fields.Set {
	set := fields.Set{}
	switch o := obj.(type) {
	case *corev1.Pod:
		set = fields.Set{
			"spec.nodeName": o.Spec.NodeName, "spec.restartPolicy": string(o.Spec.RestartPolicy),
			"spec.schedulerName": o.Spec.SchedulerName, "spec.serviceAccountName": o.Spec.ServiceAccountName,
			"spec.hostNetwork": strconv.FormatBool(o.Spec.HostNetwork), "status.phase": string(o.Status.Phase),
			"status.podIP": o.Status.PodIP, "status.nominatedNodeName": o.Status.NominatedNodeName,
		}
	case *corev1.Event:
		about := o.InvolvedObject
		set = fields.Set{
			"involvedObject.kind": about.Kind, "involvedObject.namespace": about.Namespace, "involvedObject.name": about.Name,
			"involvedObject.uid": string(about.UID), "involvedObject.apiVersion": about.APIVersion,
			"involvedObject.resourceVersion": about.ResourceVersion, "involvedObject.fieldPath": about.FieldPath,
			"reason": o.Reason, "reportingComponent": o.ReportingController, "source": o.Source.Component, "type": o.Type,
		}
	case *corev1.Service:
		set = fields.Set{"spec.clusterIP": o.Spec.ClusterIP, "spec.type": string(o.Spec.Type)}
	case *corev1.Secret:
		set["type"] = string(o.Type)
	case *corev1.Namespace:
		set["status.phase"] = string(o.Status.Phase)
	case *corev1.Node:
		set["spec.unschedulable"] = strconv.FormatBool(o.Spec.Unschedulable)
	}
	set["metadata.name"], set["metadata.namespace"] = obj.GetName(), obj.GetNamespace()
	return set
}
