package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

// usesAutoMode reports whether any object names one of Auto Mode's classes or kinds.
func usesAutoMode(all []runtime.Object) bool {
	return slices.ContainsFunc(all, func(o runtime.Object) bool {
		svc, isService := o.(*corev1.Service)
		return isService && settings.IsAuto(svc) || o.GetObjectKind().GroupVersionKind().Group == settings.AutoAPIGroup
	})
}

// assumeClass makes the IngressClass or the IngressClassParams that an Ingress needs and the files lack.
func (a *account) assumeClass(cluster alb.Cluster, ing *networkingv1.Ingress, autoSeen bool, try func(cloud.Assumption) bool) {
	if _, annotated := ing.Annotations[frontdoor.ClassAnnotation]; annotated {
		return
	}
	name := ptr.Deref(ing.Spec.IngressClassName, "")
	class, _ := cluster.ClassOf(ing)
	auto := cluster.Flags.Runs(true) && (cluster.Flags.NoLBC || autoSeen || strings.Contains(name, "auto"))
	switch given := slices.Contains(cluster.Classes, class); {
	case given:
		auto = class.Spec.Controller == alb.AutoController
	case !alb.SeemsOurs(ing) || !cluster.Flags.Runs(auto):
		return
	case class != nil && !auto:
		try(cloud.Assumption{
			For: ing, What: `IngressClass "alb" is the one that the AWS Load Balancer Controller's chart makes, without parameters.`,
		})
		return
	case name == "" && (a.config.Stated.Controllers.LBC != nil && !auto || len(cluster.Classes) > 0):
		return // the chart makes no default class
	default:
		class = assumedClass(name, auto, needsPodTargets(cluster, ing))
		whose := map[bool]string{true: "EKS Auto Mode's", false: "the AWS Load Balancer Controller's"}[auto]
		what := fmt.Sprintf("IngressClass %q exists, and is %s.", name, whose)
		if name == "" {
			what = fmt.Sprintf("The cluster's default IngressClass is %s. Without one, an Ingress that names no class is ignored.", whose)
		}
		try(cloud.Assumption{For: ing, What: what, Object: class})
	}
	ref, version := class.Spec.Parameters, settings.APIVersion(auto)
	if ref == nil || ref.Kind != settings.ParamsKind || ptr.Deref(ref.APIGroup, "") != version.Group ||
		slices.ContainsFunc(cluster.Params, func(u *unstructured.Unstructured) bool {
			return u.GetName() == ref.Name && u.GetAPIVersion() == version.String()
		}) {
		return
	}
	params, sets := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{}}}, "nothing"
	params.SetGroupVersionKind(version.WithKind(settings.ParamsKind))
	params.SetName(ref.Name)
	if !auto && needsPodTargets(cluster, ing) {
		params.Object["spec"], sets = map[string]any{"targetType": "ip"}, "targetType: ip, without which a ClusterIP Service cannot be a backend"
	}
	try(cloud.Assumption{For: ing, What: fmt.Sprintf("The IngressClassParams of class %q set %s.", class.Name, sets), Object: params})
}

// assumedClass has no name of the user's if it is to be the default.
func assumedClass(name string, auto, withParams bool) *networkingv1.IngressClass {
	class := &networkingv1.IngressClass{Spec: networkingv1.IngressClassSpec{Controller: alb.Controller}}
	class.SetGroupVersionKind(networkingv1.SchemeGroupVersion.WithKind("IngressClass"))
	if class.Name = cmp.Or(name, "default"); name == "" {
		class.Annotations = map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}
	}
	if auto {
		class.Spec.Controller = alb.AutoController
	} else if withParams {
		class.Spec.Parameters = &networkingv1.IngressClassParametersReference{
			APIGroup: new(settings.APIGroup), Kind: settings.ParamsKind, Name: class.Name,
		}
	}
	return class
}

// needsPodTargets reports whether an Ingress leaves the target type to its class, and has a backend without node ports.
func needsPodTargets(cluster alb.Cluster, ing *networkingv1.Ingress) bool {
	m := &alb.Member{Ingress: ing, Settings: ing.Annotations}
	return cluster.Flags.TargetType() != "ip" && slices.ContainsFunc(m.Services(), func(name string) bool {
		svc := cluster.Service(ing.Namespace, name)
		return svc != nil && !hasNodePorts(svc) && !cluster.Over(m, name).Has(alb.TargetType)
	})
}

func hasNodePorts(svc *corev1.Service) bool {
	return svc.Spec.Type == corev1.ServiceTypeNodePort || svc.Spec.Type == corev1.ServiceTypeLoadBalancer
}
