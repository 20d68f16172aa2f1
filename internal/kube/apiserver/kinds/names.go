package kinds

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Definition is the kind that declares custom kinds.
func Definition() Kind {
	return Of(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
}

// known is sorted so that the core group and the newest version come first.
var known = sync.OnceValue(func() []Kind {
	var all []Kind
	for _, k := range builtIn() {
		if k.Version == "v1" || k.Version == "v2" {
			all = append(all, k)
		}
	}
	slices.SortFunc(all, func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(b.Version, a.Version), cmp.Compare(a.Kind, b.Kind))
	})
	for _, custom := range [][3]string{
		{"cloud.google.com", "v1", "BackendConfig"},
		{"networking.gke.io", "v1beta1", "FrontendConfig"},
		{"networking.gke.io", "v1", "ManagedCertificate"},
		{"networking.gke.io", "v1beta1", "ServiceNetworkEndpointGroup"},
		{"elbv2.k8s.aws", "v1beta1", "TargetGroupBinding"},
		{"elbv2.k8s.aws", "v1beta1", "IngressClassParams"},
		{"gateway.networking.k8s.io", "v1", "GatewayClass"},
		{"gateway.networking.k8s.io", "v1", "Gateway"},
		{"gateway.networking.k8s.io", "v1", "HTTPRoute"},
	} {
		all = append(all, Of(schema.GroupVersionKind{Group: custom[0], Version: custom[1], Kind: custom[2]}))
	}
	return append(all, Definition())
})

// Known lists the stable built-in kinds, and the custom ones that clouds'
// load-balancer controllers bring. The caller may append to the list, and must not change it.
func Known() []Kind { return slices.Clip(known()) }

// AnswersTo reports whether kubectl would take the name for this kind: its
// singular, plural or short name in any case, with or without ".group".
func (k Kind) AnswersTo(name string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	if qualified && group != k.Group && group != k.Version+"."+k.Group {
		return false
	}
	return strings.EqualFold(name, k.Kind) || name == k.Resource || name != "" && name == shortNames()[k.Kind]
}

var shortNames = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"Service": "svc", "Ingress": "ing", "Pod": "po", "Node": "no", "Namespace": "ns", "ConfigMap": "cm", "Endpoints": "ep",
		"Event": "ev", "ServiceAccount": "sa", "Deployment": "deploy", "DaemonSet": "ds", "StatefulSet": "sts", "ReplicaSet": "rs",
		"PodDisruptionBudget": "pdb", "NetworkPolicy": "netpol", "HorizontalPodAutoscaler": "hpa", "CronJob": "cj",
		"PersistentVolume": "pv", "PersistentVolumeClaim": "pvc", "CustomResourceDefinition": "crd",
		"ManagedCertificate": "mcrt", "ServiceNetworkEndpointGroup": "svcneg",
	}
})
