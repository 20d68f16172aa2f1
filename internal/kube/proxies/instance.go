package proxies

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/provider"
)

// A Workload is what makes pods, or a pod that nothing makes.
type Workload struct {
	ID       provider.Object
	Template *corev1.PodTemplateSpec
}

// WorkloadOf reports false for any other object.
func WorkloadOf(o metav1.Object) (Workload, bool) {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return Workload{provider.ObjectOf("deployment", o), &o.Spec.Template}, true
	case *appsv1.DaemonSet:
		return Workload{provider.ObjectOf("daemonset", o), &o.Spec.Template}, true
	case *appsv1.StatefulSet:
		return Workload{provider.ObjectOf("statefulset", o), &o.Spec.Template}, true
	case *corev1.Pod:
		return Workload{provider.ObjectOf("pod", o), &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}}, true
	}
	return Workload{}, false
}

// An Instance is one installation of a proxy: a workload, and the container in it that runs the proxy.
type Instance struct {
	Proxy *Proxy
	Workload
	Container *corev1.Container
}

// Recognise returns the instance that a workload is, if it runs one of the proxies.
func Recognise(all []*Proxy, w Workload) (Instance, bool) {
	for _, p := range all {
		if p.Recognise == nil {
			continue
		}
		name, containers := p.Recognise(w.Template), w.Template.Spec.Containers
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); name != "" && i >= 0 {
			return Instance{p, w, &containers[i]}, true
		}
	}
	return Instance{}, false
}

// Made returns its [MadeAnnotation], or "" if it is the user's own.
func (in Instance) Made() string { return in.Template.Annotations[MadeAnnotation] }

// SelectedBy reports whether a Service sends to its pods.
func (in Instance) SelectedBy(svc *corev1.Service) bool {
	selector := svc.Spec.Selector
	return svc.Namespace == in.ID.Namespace && len(selector) > 0 &&
		labels.ValidatedSetSelector(selector).Matches(labels.Set(in.Template.Labels))
}

// Env returns a variable that the manifest itself gives.
func (in Instance) Env(name string) (value string, given bool) {
	for _, v := range slices.Backward(in.Container.Env) {
		switch from := v.ValueFrom; {
		case v.Name != name:
		case from == nil:
			return v.Value, true
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			return in.ID.Namespace, true
		default:
			return "", false
		}
	}
	return "", false
}

var reference = regexp.MustCompile(`\$\(\w+\)`)

// An Argument is a flag on a command line.
type Argument struct {
	// Name has no dashes. Value is "true" if none is given.
	Name, Value string
	// Index is its place in the container's command and args, taken as one list. Words is 2 if its value is the next.
	Index, Words int
}

// Arguments reads the flags in its command and args, as "--name=value" or "--name value", with each $(VARIABLE) filled in.
func (in Instance) Arguments() (flags []Argument) {
	words := slices.Concat(in.Container.Command, in.Container.Args)
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") || words[i] == "--" {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		flag := Argument{Name: name, Value: value, Index: i, Words: 1}
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			i++
			flag.Value, flag.Words = words[i], 2
		} else if !joined {
			flag.Value = "true"
		}
		flag.Value = reference.ReplaceAllStringFunc(flag.Value, func(written string) string {
			if value, given := in.Env(written[2 : len(written)-1]); given {
				return value
			}
			return written
		})
		flags = append(flags, flag)
	}
	return flags
}

// Flags returns the last value of each flag, by its name in lower case.
func (in Instance) Flags() map[string]string {
	flags := map[string]string{}
	for _, a := range in.Arguments() {
		flags[strings.ToLower(a.Name)] = a.Value
	}
	return flags
}

// PodField returns the path in its manifest of a field of its pods.
func (in Instance) PodField(path ...string) []string {
	if in.ID.Kind == "pod" {
		return path
	}
	return append([]string{"spec", "template"}, path...)
}

// ContainerField returns the path in its manifest of a field of its container.
func (in Instance) ContainerField(path ...string) []string {
	i := slices.IndexFunc(in.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == in.Container.Name })
	return in.PodField(append([]string{"spec", "containers", strconv.Itoa(i)}, path...)...)
}
