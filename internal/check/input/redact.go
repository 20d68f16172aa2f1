package input

import (
	"encoding/base64"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// Redacted takes the place of a value that only has to be there.
const Redacted = "redacted"

// Redact returns an object with only the fields that bear on traffic. The check runs on that, so
// what it prints holds no command, header, Secret value or annotation of anything else.
func Redact(o manifest.Object, clouds []cloud.Definition) manifest.Object {
	whole := o
	o.Unstructured = &unstructured.Unstructured{Object: pick(whole.Object, "apiVersion", "kind")}
	o.SetNamespace(whole.GetNamespace())
	o.SetName(whole.GetName())
	// Only these are selected by their labels, or pass them on.
	if is(whole, "Pod") || is(whole, "Namespace") || gateway.Is(whole.Unstructured) {
		o.SetLabels(whole.GetLabels())
	} else if is(whole, "Service") {
		o.SetLabels(proxyLabels(whole.GetLabels()))
	}
	o.SetAnnotations(redactAnnotations(whole.GetAnnotations(), clouds))
	spec, _ := runtime.DeepCopyJSONValue(whole.Object["spec"]).(map[string]any)
	switch {
	case isCustom(whole):
		kind, _ := kinds.Find(cloud.CustomKinds(clouds), whole.GroupVersionKind().GroupKind())
		spec = redactCustom(whole, kind, spec)
		if passedOn, found, _ := unstructured.NestedStringMap(spec, "infrastructure", "annotations"); found {
			_ = unstructured.SetNestedStringMap(spec, redactAnnotations(passedOn, clouds), "infrastructure", "annotations") // it is there
		}
	case is(whole, "Secret"):
		redactSecret(o, as[corev1.Secret](whole))
	case is(whole, "ConfigMap"):
		redactConfigMap(o, as[corev1.ConfigMap](whole))
	case is(whole, "Pod"):
		if spec = redactPods(whole); whole.GetAnnotations()[revisionAnnotation] == refusedRevision {
			spec["subdomain"] = "changed"
		}
	case IsWorkload(whole):
		spec = pick(spec, "replicas", "selector", "strategy", "updateStrategy", "minReadySeconds", "progressDeadlineSeconds", "paused",
			"serviceName", "podManagementPolicy", "ordinals", "volumeClaimTemplates")
		redactClaims(spec)
		template := Template(whole)
		template.ObjectMeta = metav1.ObjectMeta{Labels: template.Labels, Annotations: redactAnnotations(template.Annotations, clouds)}
		spec["template"] = map[string]any{"metadata": toMap(&template.ObjectMeta), "spec": redactPods(whole)}
	}
	if spec != nil {
		o.Object["spec"] = spec
	}
	return o
}

func proxyLabels(whole map[string]string) map[string]string {
	kept := maps.Clone(whole)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !strings.HasPrefix(key, "service.kubernetes.io/") })
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// redactClaims leaves a StatefulSet's claims, since the API server refuses a change to them, without the values of their annotations.
func redactClaims(spec map[string]any) {
	claims, _ := spec["volumeClaimTemplates"].([]any)
	for _, claim := range claims {
		if content, ok := claim.(map[string]any); ok {
			annotations, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", "annotations")
			redactStrings(annotations, "", kinds.Custom{}, false)
		}
	}
}

func pick(from map[string]any, keys ...string) map[string]any {
	picked := map[string]any{}
	for _, key := range keys {
		if value, present := from[key]; present {
			picked[key] = value
		}
	}
	return picked
}

func toMap[T any](typed *T) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // a typed object always converts
	return content
}

func redactPods(workload manifest.Object) map[string]any {
	whole := Template(workload).Spec
	proxy, runsOne := instanceOf(workload)
	spec := corev1.PodSpec{
		NodeName: whole.NodeName, NodeSelector: whole.NodeSelector, Affinity: whole.Affinity, Tolerations: whole.Tolerations,
		TopologySpreadConstraints: whole.TopologySpreadConstraints, SchedulingGates: whole.SchedulingGates, ReadinessGates: whole.ReadinessGates,
		HostNetwork: whole.HostNetwork, RestartPolicy: whole.RestartPolicy, TerminationGracePeriodSeconds: whole.TerminationGracePeriodSeconds,
	}
	for _, c := range whole.InitContainers {
		spec.InitContainers = append(spec.InitContainers, redactContainer(c))
	}
	for _, c := range whole.Containers {
		kept := redactContainer(c)
		if runsOne && c.Name == proxy.Container.Name {
			keepProxy(proxy, &kept)
		}
		spec.Containers = append(spec.Containers, kept)
	}
	content := toMap(&spec)
	for _, list := range []string{"initContainers", "containers"} {
		containers, _ := content[list].([]any)
		for _, c := range containers {
			delete(c.(map[string]any), "resources") // the type writes it even when it is empty
		}
	}
	return content
}

func redactContainer(whole corev1.Container) corev1.Container {
	c := corev1.Container{
		Name: whole.Name, Image: whole.Image, Ports: whole.Ports, RestartPolicy: whole.RestartPolicy,
		ReadinessProbe: redactProbe(whole.ReadinessProbe), LivenessProbe: redactProbe(whole.LivenessProbe),
		StartupProbe: redactProbe(whole.StartupProbe),
	}
	if whole.Lifecycle == nil || whole.Lifecycle.PreStop == nil {
		return c
	}
	hook := &corev1.LifecycleHandler{Sleep: whole.Lifecycle.PreStop.Sleep}
	if hook.Sleep == nil {
		sleep, understood := podspec.Hook(&whole)
		script := "sleep " + strconv.FormatFloat(sleep.Seconds(), 'f', -1, 64)
		if !understood {
			script += "; " + Redacted
		}
		hook.Exec = &corev1.ExecAction{Command: []string{"sh", "-c", script}}
	}
	c.Lifecycle = &corev1.Lifecycle{PreStop: hook}
	return c
}

func redactProbe(whole *corev1.Probe) *corev1.Probe {
	probe := whole.DeepCopy()
	switch {
	case probe == nil:
	case probe.Exec != nil:
		probe.Exec.Command = []string{Redacted}
	case probe.HTTPGet != nil:
		probe.HTTPGet.Path = redactQuery(probe.HTTPGet.Path)
		for i, header := range probe.HTTPGet.HTTPHeaders {
			// GKE copies the Host into its health check.
			if !strings.EqualFold(header.Name, "Host") {
				probe.HTTPGet.HTTPHeaders[i].Value = Redacted
			}
		}
	}
	return probe
}

// redactQuery hides the query of a health check's path. One that a request could not carry stays so.
func redactQuery(target string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	switch {
	case !hasQuery:
		return target
	case strings.ContainsFunc(query, func(r rune) bool { return r <= ' ' || r > '~' }):
		return path + "?" + Redacted + " " + Redacted
	}
	return path + "?" + Redacted
}

// redactSecret keeps which keys have a value, so that a Secret without a usable key pair fails as it would.
func redactSecret(o manifest.Object, secret *corev1.Secret) {
	hidden := map[string]string{}
	for key, value := range dataOf(secret) {
		if hidden[key] = ""; len(value) > 0 {
			hidden[key] = base64.StdEncoding.EncodeToString([]byte("{}"))
		}
	}
	_ = unstructured.SetNestedStringMap(o.Object, hidden, "data") // the top level is always a map
	if secret.Type != "" {
		o.Object["type"] = string(secret.Type)
	}
}
