package check

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/world"
)

// A Mend is what the verified fixes make of one object.
type Mend struct {
	// Before is as the user wrote it. For an object that is added it has only the file to add it to.
	Before manifest.Object
	After  map[string]any
	Edits  []finding.Edit
	// Shown is the result as YAML, with only the fields that bear on traffic.
	Shown string
}

// A draft is a copy of the user's manifests. The objects that edits have added follow the written ones.
type draft struct {
	written, objects []manifest.Object
	edits            map[int][]finding.Edit
	namespace        string
	clouds           []cloud.Definition
}

func newDraft(objects []manifest.Object, o Options) draft {
	return draft{written: objects, objects: objects, namespace: cmp.Or(o.Namespace, "default"), clouds: o.Known}
}

func (d draft) index(object string) int {
	return slices.IndexFunc(d.objects, func(o manifest.Object) bool {
		id := world.ID(o)
		if kinds.Of(o.GroupVersionKind()).Namespaced {
			id.Namespace = cmp.Or(id.Namespace, d.namespace)
		}
		return id.String() == object
	})
}

var (
	errNotInFiles = errors.New("the object is not in the files")
	errLoses      = errors.New("the edit would replace something that the check has not read")
	errOpens      = errors.New("the edit lets everybody in")
)

// with returns a copy that has some more edits made.
func (d draft) with(edits []finding.Edit) (draft, error) {
	made := map[int][]finding.Edit{}
	for i, list := range d.edits {
		made[i] = slices.Clip(list)
	}
	d.objects, d.edits = slices.Clone(d.objects), made
	for _, e := range edits {
		i := d.index(e.Object)
		switch {
		case i < 0 && len(e.Path) == 0:
			beside := d.objects[max(d.index(e.Beside), 0)]
			beside.Unstructured = &unstructured.Unstructured{Object: map[string]any{}}
			i, d.objects = len(d.objects), append(d.objects, beside)
		case i < 0:
			return d, errNotInFiles
		case slices.ContainsFunc(d.edits[i], func(known finding.Edit) bool { return reflect.DeepEqual(known, e) }):
			continue
		case len(e.Path) == 0 || d.loses(d.objects[i], e):
			return d, errLoses
		case opens(d.objects[i], e):
			return d, errOpens
		}
		content, err := patch.Object(d.objects[i].Object, e)
		if err != nil {
			return d, err
		}
		d.objects[i].Unstructured, d.edits[i] = &unstructured.Unstructured{Object: content}, append(d.edits[i], e)
	}
	return d, nil
}

// loses is true where the diagnosis has seen less than the user wrote, as of a hook that does more than sleep.
func (d draft) loses(o manifest.Object, e finding.Edit) bool {
	written := patch.At(o.Object, e.Path)
	if hook, isHook := written.(map[string]any); isHook && e.Path[len(e.Path)-1] == "preStop" {
		c := corev1.Container{Lifecycle: &corev1.Lifecycle{}}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"preStop": hook}, c.Lifecycle)
		return err != nil || !podspec.OnlySleeps(&c)
	}
	return bytes.Contains(e.Value, []byte(input.Redacted)) ||
		!e.Remove && written != nil && !reflect.DeepEqual(written, patch.At(input.Redact(o, d.clouds).Object, e.Path))
}

// opens is for what no front door's audience shows: a policy or a firewall that is to admit every address,
// a scheme that is made public, or a redirect to HTTPS that is turned off.
func opens(o manifest.Object, e finding.Edit) bool {
	after, err := patch.Object(o.Object, e)
	key := strings.ToLower(e.Path[len(e.Path)-1])
	return strings.HasSuffix(key, "redirect") && (e.Remove || bytes.Contains(e.Value, []byte("false"))) ||
		err == nil && openings(after, o.GetKind()) > openings(o.Object, o.GetKind())
}

func openings(value any, kind string) (count int) {
	switch v := value.(type) {
	case map[string]any:
		rules, _ := v["ingress"].([]any)
		for _, rule := range rules {
			if from, _ := patch.At(rule, finding.Path{"from"}).([]any); len(from) == 0 && kind == "NetworkPolicy" {
				count++
			}
		}
		for _, inner := range v {
			count += openings(inner, kind)
		}
	case []any:
		for _, inner := range v {
			count += openings(inner, kind)
		}
	case string:
		if strings.Contains(v, "0.0.0.0/0") || strings.Contains(v, "::/0") || v == "internet-facing" {
			count++
		}
	}
	return count
}

func (d draft) show(i int) string {
	text, _ := manifest.Marshal(input.Redact(d.objects[i], d.clouds).Object) // it has been read as JSON
	return text
}

// rendered shows the objects that some edits change, where a chart or a kustomization makes them.
func (d draft) rendered(edits []finding.Edit) string {
	var documents []string
	for _, e := range edits {
		if i := d.index(e.Object); i >= 0 && d.objects[i].Rendered() && !slices.Contains(documents, d.show(i)) {
			documents = append(documents, d.show(i))
		}
	}
	return strings.Join(documents, "---\n")
}

func (d draft) mends() (all []Mend) {
	for i, o := range d.objects {
		if d.edits[i] == nil {
			continue
		}
		m := Mend{Before: o, After: o.Object, Edits: d.edits[i], Shown: d.show(i)}
		if m.Before.Unstructured = nil; i < len(d.written) {
			m.Before = d.written[i]
		}
		all = append(all, m)
	}
	return all
}
