// Package labelindex finds the few among thousands of objects that a selector may take, and the few selectors
// that may take an object. The caller tests what it is given. Neither type is safe for concurrent use, and their zero values are empty.
package labelindex

import (
	"iter"
	"maps"
)

type label struct{ namespace, key, value string }

type buckets[T comparable] map[label]map[T]struct{}

func (b *buckets[T]) add(l label, item T) {
	if *b == nil {
		*b = buckets[T]{}
	}
	if (*b)[l] == nil {
		(*b)[l] = map[T]struct{}{}
	}
	(*b)[l][item] = struct{}{}
}

func (b buckets[T]) remove(l label, item T) {
	if delete(b[l], item); len(b[l]) == 0 {
		delete(b, l)
	}
}

// rarest returns the one of some labels that the fewest items have.
func (b buckets[T]) rarest(namespace string, labels map[string]string) (found label, ok bool) {
	for key, value := range labels {
		if l := (label{namespace, key, value}); !ok || len(b[l]) < len(b[found]) {
			found, ok = l, true
		}
	}
	return found, ok
}

// Objects holds items by their labels.
type Objects[T comparable] struct {
	buckets buckets[T]
	filed   map[T]filing
}

type filing struct {
	namespace string
	labels    map[string]string
}

// Set replaces an item's labels, which must not be changed afterwards. With none it is taken out.
func (o *Objects[T]) Set(item T, namespace string, labels map[string]string) {
	old := o.filed[item]
	if old.namespace == namespace && maps.Equal(old.labels, labels) {
		return
	}
	for key, value := range old.labels {
		o.buckets.remove(label{old.namespace, key, value}, item)
	}
	if delete(o.filed, item); len(labels) == 0 {
		return
	}
	for key, value := range labels {
		o.buckets.add(label{namespace, key, value}, item)
	}
	if o.filed == nil {
		o.filed = map[T]filing{}
	}
	o.filed[item] = filing{namespace, labels}
}

// Candidates yields, in no order, some items among which are all that have every one of a selector's labels. An empty selector has none.
func (o *Objects[T]) Candidates(namespace string, selector map[string]string) iter.Seq[T] {
	l, _ := o.buckets.rarest(namespace, selector)
	return maps.Keys(o.buckets[l])
}

// Selectors holds items by one of the labels that they require.
type Selectors[T comparable] struct {
	buckets buckets[T]
	filed   map[T]label
}

// Set replaces an item's selector. With an empty one it is taken out.
func (s *Selectors[T]) Set(item T, namespace string, selector map[string]string) {
	if old, ok := s.filed[item]; ok {
		s.buckets.remove(old, item)
		delete(s.filed, item)
	}
	l, ok := s.buckets.rarest(namespace, selector)
	if !ok {
		return
	}
	if s.filed == nil {
		s.filed = map[T]label{}
	}
	s.buckets.add(l, item)
	s.filed[item] = l
}

// Candidates yields, in no order and each once, some items among which are all whose selectors take an object's labels.
func (s *Selectors[T]) Candidates(namespace string, labels map[string]string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for key, value := range labels {
			for item := range s.buckets[label{namespace, key, value}] {
				if !yield(item) {
					return
				}
			}
		}
	}
}
