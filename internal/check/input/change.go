package input

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// revisionAnnotation marks a pod template that differs from the old one, so that a change to a field that [Redact] drops still
// replaces the pods.
const revisionAnnotation = "lbsim.io/revision"

// refusedRevision is its value on a Pod whose change the API server refuses. [Redact] then leaves a difference in.
const refusedRevision = "refused"

func byID(objects []manifest.Object) map[provider.Object]manifest.Object {
	index := map[provider.Object]manifest.Object{}
	for _, o := range objects {
		index[world.ID(o)] = o
	}
	return index
}

// keepLiveFields gives each new object what applying it would leave of its dumped twin: the fields
// that the server or a webhook added, which are not in the last applied configuration.
func keepLiveFields(objects, from []manifest.Object) {
	old := byID(from)
	for _, o := range objects {
		live, found := old[world.ID(o)]
		switch {
		case !found || live.GroupVersionKind() != o.GroupVersionKind():
		case live.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "":
			// A record that cannot be read says nothing.
			if merged, err := kubectl.Merge(o.Unstructured, live.Unstructured); err == nil {
				delete(merged.Object, "status")
				o.Object = merged.Object
			}
		case live.GetResourceVersion() != "" && has(live, "spec", "loadBalancerClass") &&
			!has(o, "spec", "loadBalancerClass") && text(o, "spec", "type") == "LoadBalancer":
			// Helm keeps no record on the object. The class cannot be changed, so a webhook set it.
			_ = unstructured.SetNestedField(o.Object, text(live, "spec", "loadBalancerClass"), "spec", "loadBalancerClass")
		}
	}
}

// markRevisions has an API server say which pod templates the change alters, since it fills in their defaults,
// and which Pods cannot be changed so.
func (p *preparer) markRevisions() {
	if len(p.Before) == 0 {
		return
	}
	api := apiserver.New(apiserver.Config{Minor: p.Minor})
	defer api.Close()
	client := kubectl.Client{Dynamic: api.Dynamic()}
	store := func(o manifest.Object) *unstructured.Unstructured {
		u := o.DeepCopy()
		u.SetNamespace("")
		result, err := client.Apply(context.Background(), u)
		if err != nil {
			return nil
		}
		return result.Object
	}
	stored := func(o manifest.Object) *corev1.PodTemplateSpec {
		if u := store(o); u != nil {
			return Template(manifest.Object{Unstructured: u})
		}
		return nil
	}
	old := byID(p.Before)
	for _, o := range p.Objects {
		before, found := old[world.ID(o)]
		switch {
		case !found:
			continue
		case is(o, "Pod"):
			if store(before) != nil && store(o) == nil {
				_ = unstructured.SetNestedField(o.Object, refusedRevision, "metadata", "annotations", revisionAnnotation)
			}
		case IsWorkload(o) && !equality.Semantic.DeepEqual(stored(before), stored(o)):
			_ = unstructured.SetNestedField(o.Object, "2", PodField(o, "metadata", "annotations", revisionAnnotation)...)
		}
		_, _ = client.Delete(context.Background(), o.GetKind(), o.GetName())
	}
}

// readChange is given the objects as they were written.
func (p *preparer) readChange(objects, from []manifest.Object) {
	if len(from) == 0 {
		return
	}
	twin := func(o manifest.Object, among []manifest.Object) int {
		return slices.IndexFunc(among, func(other manifest.Object) bool {
			return other.GetName() == o.GetName() && world.ID(other) == world.ID(o) && other.GroupVersionKind().Group == o.GroupVersionKind().Group
		})
	}
	for _, o := range p.Before {
		// Helm leaves hooks and what asks to be kept, and Argo CD what asks not to be pruned.
		notes := o.GetAnnotations()
		kept := notes["helm.sh/hook"] != "" || notes["helm.sh/resource-policy"] == "keep" ||
			strings.Contains(notes["argocd.argoproj.io/sync-options"], "Prune=false")
		if !kept && !is(o, "Namespace") && twin(o, p.Objects) < 0 && twin(o, objects) < 0 {
			p.Gone = append(p.Gone, o)
		}
	}
	p.Reconfigured = map[provider.Object]bool{}
	for _, o := range objects {
		if !is(o, "ConfigMap") && !is(o, "Secret") {
			continue
		}
		if i := twin(o, from); i >= 0 &&
			equality.Semantic.DeepEqual(pick(o.Object, "data", "stringData"), pick(from[i].Object, "data", "stringData")) {
			continue
		}
		for _, workload := range p.Objects {
			if spec, _ := json.Marshal(workload.Object["spec"]); IsWorkload(workload) &&
				bytes.Contains(spec, strconv.AppendQuote(nil, o.GetName())) {
				p.Reconfigured[world.ID(workload)] = true
			}
		}
	}
}

// IsRevised reports whether a change gives a workload new pods.
func IsRevised(o manifest.Object) bool { return Template(o).Annotations[revisionAnnotation] != "" }

// ChangesTraffic is false if a change only gives workloads other images or sizes, which no request could tell.
func (in *Input) ChangesTraffic() bool {
	bearing := func(o manifest.Object) any {
		if _, isProxy := instanceOf(o); !IsWorkload(o) || isProxy {
			return o.Object
		}
		template := Template(o)
		var ports [][]corev1.ContainerPort
		for _, c := range template.Spec.Containers {
			ports = append(ports, c.Ports)
		}
		return []any{template.Labels, ports}
	}
	old := byID(in.Before)
	return len(in.Gone) > 0 || slices.ContainsFunc(in.Objects, func(o manifest.Object) bool {
		before, found := old[world.ID(o)]
		return !found || !equality.Semantic.DeepEqual(bearing(before), bearing(o))
	})
}
