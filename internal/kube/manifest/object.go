package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// Object is a Kubernetes object and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	File string
	Line int
	// Template is what a "# Source:" comment of Helm's names, if the object stands under one.
	Template string

	node  *yaml.Node // nil for an Object that was not read from text
	lines lineMap
}

// An origin is where a document's text comes from.
type origin struct {
	file, template string
	lines          lineMap
}

// A lineMap gives the line in its file for a line of a document's text.
type lineMap struct {
	offset int
	// source is nil unless the text was rendered from that file.
	source *Rendering
}

func (m lineMap) of(line int) int {
	if m.source != nil {
		return m.source.Line(m.offset + line)
	}
	return m.offset + line
}

func (o Object) origin() origin { return origin{o.File, o.Template, o.lines} }

// Rendered reports whether a chart or a kustomization made the object, so that its text is not the user's to edit.
func (o Object) Rendered() bool { return o.Template != "" || o.lines.source != nil }

// IsIdleHook reports whether the object is a hook of Helm's that an installation does not run, such as a test.
func (o Object) IsIdleHook() bool {
	hook := o.GetAnnotations()["helm.sh/hook"]
	return hook != "" && !strings.Contains(hook, "install") && !strings.Contains(hook, "upgrade")
}

// LineOf returns the line of a field, or of the nearest of its parents that is
// written. An index in a list is given in decimal: "spec", "ports", "0".
func (o Object) LineOf(path ...string) int {
	if o.node == nil {
		return o.Line
	}
	return o.lines.of(o.line(path...))
}

// line is LineOf within the document's text.
func (o Object) line(path ...string) int {
	line, _ := o.find(path)
	return line
}

// find returns the line of a field or a parent, and the field's value if it is written.
func (o Object) find(path []string) (int, *yaml.Node) {
	line, node := o.node.Line, o.node
	for _, step := range path {
		var at *yaml.Node
		if at, node = child(node, step); node == nil {
			break
		}
		line = at.Line
	}
	return line, node
}

// child finds where a key or an index is written, and its value.
func child(n *yaml.Node, step string) (at, value *yaml.Node) {
	if n = resolved(n); n.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Content) {
			return n.Content[i], resolved(n.Content[i])
		}
		return nil, nil
	}
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if !isMerge(n.Content[i]) {
			if keyText(n.Content[i]) == step {
				return n.Content[i], resolved(n.Content[i+1])
			}
			continue
		}
		for _, source := range merged(n.Content[i+1]) {
			if at, value = child(source, step); value != nil {
				return at, value
			}
		}
	}
	return nil, nil
}

// Typed returns the object as its k8s.io/api type, without defaults. It fails
// for a custom kind.
func (o Object) Typed() (runtime.Object, error) {
	kind := kinds.Of(o.GroupVersionKind())
	if kind.Type == nil {
		return nil, fmt.Errorf("%s of %s is not a built-in kind", o.GetKind(), o.GetAPIVersion())
	}
	typed := kind.New()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
		return nil, err
	}
	return typed, nil
}

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// Refusal places an API server's refusal of the object: one problem for each
// field that it names, on that field's line.
func (o Object) Refusal(err error) Problems {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		return Problems{{File: o.File, Line: o.Line, Message: err.Error()}}
	}
	var problems Problems
	for _, cause := range status.ErrStatus.Details.Causes {
		// The server misnames these few fields.
		written := strings.NewReplacer("spec.LoadBalancer", "spec.loadBalancer", "spec.clusterIPs", "spec.clusterIP",
			"annotations.kubernetes.io/ingress.class", "metadata.annotations[kubernetes.io/ingress.class]").Replace(cause.Field)
		message := fmt.Sprintf("%s %q is invalid: %s: %s", o.GetKind(), o.GetName(), cause.Field, cause.Message)
		problems = append(problems, Problem{File: o.File, Line: o.LineOfField(written), Message: message})
	}
	return problems
}

// Strip removes what belongs to the cluster that an object was read from, so
// that the output of kubectl get can be applied to another. A Service keeps its
// node ports, and loses its cluster IP, which is of that cluster's range.
func Strip(u *unstructured.Unstructured) {
	delete(u.Object, "status")
	for _, name := range []string{
		"managedFields", "uid", "resourceVersion", "generation", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "finalizers",
	} {
		unstructured.RemoveNestedField(u.Object, "metadata", name)
	}
	if annotations := u.GetAnnotations(); annotations != nil {
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		delete(annotations, "deployment.kubernetes.io/revision")
		if len(annotations) == 0 {
			annotations = nil
		}
		u.SetAnnotations(annotations)
	}
	if ip, _, _ := unstructured.NestedString(u.Object, "spec", "clusterIP"); u.GetKind() == "Service" && strings.ContainsAny(ip, ".:") {
		unstructured.RemoveNestedField(u.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(u.Object, "spec", "clusterIPs")
	}
}

// Sort puts what is referred to before what refers to it: namespaces, CRDs,
// nodes, configuration, Services, workloads, Ingresses. Services that
// name a node port go before those that could draw it. Equals keep their order.
func Sort(objects []Object) {
	rank := func(o Object) int {
		switch o.GetKind() {
		case "Namespace":
			return 0
		case "CustomResourceDefinition":
			return 1
		case "Node":
			return 2
		case "Service":
			if namesNodePort(o) {
				return 4
			}
			return 5
		case "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController",
			"Pod", "Job", "CronJob", "Endpoints", "EndpointSlice":
			return 6
		case "Ingress", "TargetGroupBinding", "Gateway", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute":
			return 7
		}
		return 3
	}
	slices.SortStableFunc(objects, func(a, b Object) int { return cmp.Compare(rank(a), rank(b)) })
}

func namesNodePort(service Object) bool {
	spec, _ := service.Object["spec"].(map[string]any)
	return spec["healthCheckNodePort"] != nil ||
		slices.ContainsFunc(mapsIn(spec["ports"]), func(port map[string]any) bool { return port["nodePort"] != nil })
}
