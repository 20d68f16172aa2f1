package world

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/provider"
)

// A snapshot is what steps may compare with: the state as the last change began.
type snapshot struct {
	exposed map[provider.Object]frontdoor.FrontDoor
	// addresses has every object that there has been, with the last address that it had, or "".
	addresses map[provider.Object]string
	// holders has the last object to have each address, as it was then.
	holders map[string]frontdoor.FrontDoor
	// warnings counts each Warning event's occurrences, by its name.
	warnings map[string]int32
}

// snapshot passes over errors of the API: the change that follows will meet them too.
func (w *World) snapshot() snapshot {
	s := snapshot{map[provider.Object]frontdoor.FrontDoor{}, w.before.addresses, w.before.holders, map[string]int32{}}
	if s.addresses == nil {
		s.addresses, s.holders = map[provider.Object]string{}, map[string]frontdoor.FrontDoor{}
	}
	all, _ := w.FrontDoors()
	for _, e := range all {
		s.exposed[e.ID], s.addresses[e.ID] = e, cmp.Or(e.Address(), s.addresses[e.ID])
		if e.Address() != "" {
			s.holders[e.Address()] = e
		}
	}
	if events, err := w.Client.CoreV1().Events("").List(w.ctx,
		metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning}); err == nil {
		for _, event := range events.Items {
			s.warnings[event.Name] = max(event.Count, 1)
		}
	}
	return s
}

// Before returns an object as it was when the last change began.
func (w *World) Before(o provider.Object) (frontdoor.FrontDoor, bool) {
	e, ok := w.before.exposed[o]
	return e, ok
}

// FormerAddress returns the last address that an object had before the last change.
func (w *World) FormerAddress(kind, name string) (provider.Object, string, bool) {
	for _, o := range slices.SortedFunc(maps.Keys(w.before.addresses), compareObjects) {
		if o.Kind == kind && w.before.addresses[o] != "" && (o.Name == name || o.Namespace+"/"+o.Name == name) {
			return o, w.before.addresses[o], true
		}
	}
	return provider.Object{}, "", false
}

// FormerNames returns those of the front doors of a kind that there were before any change, bare and with their namespaces.
func (w *World) FormerNames(kind string) (names []string) {
	for _, o := range slices.SortedFunc(maps.Keys(w.before.addresses), compareObjects) {
		if o.Kind == kind {
			names = append(names, o.Name, o.Namespace+"/"+o.Name)
		}
	}
	return names
}

// Holders returns, for each address that an object has had before some change, that object as it last was with it.
func (w *World) Holders() map[string]frontdoor.FrontDoor { return w.before.holders }

// Events returns the Kubernetes events about an object.
func (w *World) Events(e frontdoor.FrontDoor) ([]corev1.Event, error) {
	o := e.Object
	list, err := w.Client.CoreV1().Events(o.GetNamespace()).List(w.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var events []corev1.Event
	for _, event := range list.Items {
		if event.InvolvedObject.UID == o.GetUID() {
			events = append(events, event)
		}
	}
	return events, nil
}

// IsNewWarning reports whether event is a Warning that has occurred since the last change began.
func (w *World) IsNewWarning(event corev1.Event) bool {
	return event.Type == corev1.EventTypeWarning && max(event.Count, 1) > w.before.warnings[event.Name]
}
