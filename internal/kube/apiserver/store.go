package apiserver

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/labelindex"
)

// keptDeletions is how many deletions a watch can start behind.
const keptDeletions = 4096

type key struct{ namespace, name string }

func keyOf(obj kinds.Object) key { return key{obj.GetNamespace(), obj.GetName()} }

func byName(a, b kinds.Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// record is a stored object and the revisions of its first and latest write.
type record struct {
	object           kinds.Object
	created, written uint64
}

// collection holds the objects of one resource: typed for built-in kinds and
// unstructured for the rest.
type collection struct {
	resource schema.GroupVersionResource
	kind     kinds.Kind // zero for a custom resource
	records  map[key]record
	byLabel  labelindex.Objects[key]
	watchers []*watcher

	deletions []record
	forgotten uint64         // the revision of the last deletion no longer kept
	lives     map[key]int    // how often each name has been deleted
	generated map[key]uint64 // how many names each generateName has given
}

func (s *Server) collection(resource schema.GroupVersionResource) *collection {
	kind, builtIn := kinds.OfResource(resource)
	if !builtIn {
		// The versions of a custom resource share their objects, unconverted.
		resource.Version = ""
	}
	c := s.collections[resource]
	if c == nil {
		c = &collection{resource: resource, kind: kind, records: map[key]record{}, lives: map[key]int{}, generated: map[key]uint64{}}
		s.collections[resource] = c
	}
	return c
}

func (c *collection) find(k key) (kinds.Object, error) {
	rec, ok := c.records[k]
	if !ok {
		return nil, apierrors.NewNotFound(c.resource.GroupResource(), k.name)
	}
	return rec.object, nil
}

func (c *collection) kindOf(obj kinds.Object) schema.GroupVersionKind {
	if c.kind.Type != nil {
		return c.kind.GroupVersionKind
	}
	return obj.GetObjectKind().GroupVersionKind()
}

func (c *collection) selected(f filter) []kinds.Object {
	var found []kinds.Object
	keys := maps.Keys(c.records)
	if required := f.required(); f.namespace != "" && len(required) > 0 {
		keys = c.byLabel.Candidates(f.namespace, required)
	}
	for k := range keys {
		if obj := c.records[k].object; f.matches(obj) {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, byName)
	return found
}

// stamp gives the object the next revision and notes the write.
func (s *Server) stamp(c *collection, verb string, obj kinds.Object) {
	s.revision++
	obj.SetResourceVersion(strconv.FormatUint(s.revision, 10))
	s.unreported = append(s.unreported, Write{verb, c.kindOf(obj).Kind, obj.GetNamespace(), obj.GetName()})
}

// put stores an object that nothing else holds.
func (s *Server) put(c *collection, verb string, obj kinds.Object) {
	s.stamp(c, verb, obj)
	rec, existed := c.records[keyOf(obj)]
	if !existed {
		rec.created = s.revision
		s.population[obj.GetNamespace()]++
	}
	old := rec.object
	rec.object, rec.written = obj, s.revision
	c.records[keyOf(obj)] = rec
	c.byLabel.Set(keyOf(obj), obj.GetNamespace(), obj.GetLabels())
	if service, ok := obj.(*corev1.Service); ok {
		s.services.hold(service)
	}
	for _, w := range c.watchers {
		w.changed(old, obj)
	}
}

// remove takes an object out of the store for good and returns its last state.
func (s *Server) remove(c *collection, obj kinds.Object) kinds.Object {
	obj = clone(obj)
	k := keyOf(obj)
	s.stamp(c, "delete", obj)
	if len(c.deletions) == keptDeletions {
		c.forgotten, c.deletions = c.deletions[0].written, c.deletions[1:]
	}
	c.deletions = append(c.deletions, record{obj, c.records[k].created, s.revision})
	delete(c.records, k)
	c.byLabel.Set(k, k.namespace, nil)
	c.lives[k]++
	s.population[k.namespace]--
	if _, ok := obj.(*corev1.Service); ok {
		s.services.release(k)
	}
	for _, w := range c.watchers {
		w.changed(obj, nil)
	}
	s.finishNamespace(k.namespace)
	return obj
}

func clone(obj kinds.Object) kinds.Object { return obj.DeepCopyObject().(kinds.Object) }

func (s *Server) get(r request) (kinds.Object, error) {
	if r.subresource != "" && r.subresource != "status" {
		return nil, r.unsupported("get")
	}
	return s.transact(r, func(c *collection) (kinds.Object, error) { return c.find(r.key()) })
}

// list returns the store's own objects in order, and the revision they are of.
// It does not page, which the API allows.
func (s *Server) list(r request, options metav1.ListOptions) (items []kinds.Object, revision string, err error) {
	f, err := newFilter(r, options)
	if err != nil {
		return nil, "", err
	}
	_, err = s.transact(r, func(c *collection) (kinds.Object, error) {
		items, revision = c.selected(f), strconv.FormatUint(s.revision, 10)
		return nil, nil
	})
	return items, revision, err
}
