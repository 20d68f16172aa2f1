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
	return append(all, Definition())
})

// Known lists the stable built-in kinds, and then the custom ones given. The caller may append to the list.
func Known(custom []Custom) []Kind {
	all := slices.Clip(known())
	for _, c := range custom {
		all = append(all, c.Current())
	}
	return all
}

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
