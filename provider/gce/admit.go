package gce

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
)

// Admit changes a Service or Pod that is about to be created as GKE's webhooks
// do. A Service that says nothing about NEGs asks for them, except in a Shared
// VPC. A pod gets the readiness gate if a Service that has NEGs selects it.
func Admit(ctx context.Context, client kubernetes.Interface, o metav1.Object, sharedVPC bool) error {
	switch o := o.(type) {
	case *corev1.Service:
		if _, set := settings.First(o, settings.NEG); !set && !sharedVPC && o.Spec.Type != corev1.ServiceTypeExternalName {
			metav1.SetMetaDataAnnotation(&o.ObjectMeta, string(settings.NEG), `{"ingress":true}`)
		}
	case *corev1.Pod:
		gate := corev1.PodReadinessGate{ConditionType: settings.ReadinessGate}
		if slices.Contains(o.Spec.ReadinessGates, gate) {
			return nil
		}
		services, err := client.CoreV1().Services(o.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(services.Items,
			func(svc corev1.Service) bool { return settings.NEGStatus.On(&svc) != "" && settings.Selects(&svc, o) }) {
			o.Spec.ReadinessGates = append(o.Spec.ReadinessGates, gate)
		}
	}
	return nil
}
