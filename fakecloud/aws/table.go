package aws

import (
	"encoding/base64"
	"maps"
	"slices"
)

// A resource is what everything in the account has.
type resource struct {
	id   string
	tags tags
	// viaAPI tells what a client made from what was set up by hand.
	viaAPI bool
}

func (r *resource) base() *resource { return r }

// titled is how traces and findings write a resource.
func titled(id, name string) string {
	if name == "" || name == id {
		return id
	}
	return id + " (" + name + ")"
}

type stored interface{ base() *resource }

func (c *Cloud) newResource(id string, t tags) resource {
	if t == nil {
		t = tags{}
	}
	return resource{id: id, tags: t, viaAPI: !c.byHand}
}

func idOf[T stored](item T) string { return item.base().id }

// A table holds resources of one kind. It lists them by identifier, so that no
// reply depends on the order in which they were made.
type table[T stored] struct {
	byID   map[string]T
	sorted []T // nil when out of date
}

func tableOf[T stored](items []T) *table[T] {
	var t table[T]
	for _, item := range items {
		t.put(item)
	}
	return &t
}

func (t *table[T]) get(id string) (T, bool) {
	item, ok := t.byID[id]
	return item, ok
}

func (t *table[T]) put(item T) {
	if t.byID == nil {
		t.byID = map[string]T{}
	}
	t.byID[idOf(item)], t.sorted = item, nil
}

func (t *table[T]) remove(id string) {
	delete(t.byID, id)
	t.sorted = nil
}

// all returns a slice that the caller must not change. It stays valid when the table does change.
func (t *table[T]) all() []T {
	if t.sorted == nil {
		t.sorted = mapSlice(slices.Sorted(maps.Keys(t.byID)), func(id string) T { return t.byID[id] })
	}
	return t.sorted
}

func (t *table[T]) where(keep func(T) bool) []T {
	var kept []T
	for _, item := range t.all() {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (t *table[T]) first(match func(T) bool) (T, bool) {
	if i := slices.IndexFunc(t.all(), match); i >= 0 {
		return t.sorted[i], true
	}
	var none T
	return none, false
}

// lookUp returns the resource of each key, once, or the error for the first that is missing.
func lookUp[T stored](keys []string, find func(string) (T, error)) ([]T, error) {
	var found table[T]
	for _, key := range keys {
		item, err := find(key)
		if err != nil {
			return nil, err
		}
		found.put(item)
	}
	return found.all(), nil
}

// page cuts up to size items out of a list that is sorted by identifier. A token
// names the last item seen, so that a change between pages repeats or loses nothing.
func page[T stored](items []T, token string, size int) (part []T, next string, ok bool) {
	const mark = "after "
	if token != "" {
		last, err := base64.RawURLEncoding.DecodeString(token)
		if err != nil || len(last) < len(mark) || string(last[:len(mark)]) != mark {
			return nil, "", false
		}
		for len(items) > 0 && idOf(items[0]) <= string(last[len(mark):]) {
			items = items[1:]
		}
	}
	if len(items) <= size {
		return items, "", true
	}
	return items[:size], base64.RawURLEncoding.EncodeToString([]byte(mark + idOf(items[size-1]))), true
}
