package behaviour

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A setting is one value in a manifest. Settings only name the cause of a difference, apart from a login, which no packet of
// lbsim's meets.
type setting struct {
	object manifest.Object
	field  []string
	// key is the field without its indexes, and spelling that key as a topic's words are written.
	key, spelling, value string
}

func (s setting) String() string {
	name := strings.TrimPrefix(s.key, "metadata.annotations.")
	if strings.HasSuffix(s.key, ".name") && s.value != input.Redacted {
		name = strings.TrimSuffix(s.key, ".name") + " (" + s.value + ")"
	}
	if strings.HasSuffix(s.key, ".args") {
		name, _, _ = strings.Cut(s.value, "=")
	}
	return name + " of " + world.ID(s.object).String()
}

// settings are those of one side.
type settings struct {
	objects []manifest.Object
	doors   map[provider.Object]world.Provision
	read    map[provider.Object][]setting
	bearing map[provider.Object][]setting
}

func newSettings(objects []manifest.Object, doors map[provider.Object]world.Provision) *settings {
	return &settings{objects, doors, map[provider.Object][]setting{}, map[provider.Object][]setting{}}
}

// source is zero for an object that lbsim made.
func (s *settings) source(id provider.Object) manifest.Object {
	if i := slices.IndexFunc(s.objects, func(o manifest.Object) bool { return o.GetName() == id.Name && world.ID(o) == id }); i >= 0 {
		return s.objects[i]
	}
	return manifest.Object{}
}

var plainSpelling = strings.NewReplacer("-", "", "_", "")

func (s *settings) of(id provider.Object) []setting {
	all, known := s.read[id]
	if known {
		return all
	}
	o := s.source(id)
	var walk func(value any, field, keys []string)
	walk = func(value any, field, keys []string) {
		switch v := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(v[key], append(slices.Clip(field), key), append(slices.Clip(keys), key))
			}
		case []any:
			for i, item := range v {
				walk(item, append(slices.Clip(field), strconv.Itoa(i)), keys)
			}
		default:
			found := setting{object: o, field: field, key: strings.Join(keys, "."), value: fmt.Sprint(v)}
			// An annotation's prefix is left out, and what a flag or a filter is about is in its value.
			spelling := strings.Join(keys, "/")
			if last := keys[len(keys)-1]; keys[0] == "metadata" {
				spelling = last[strings.LastIndex(last, "/")+1:]
			} else if last == "args" || last == "name" && slices.Contains(keys, "filters") {
				spelling += "/" + strings.SplitN(found.value, "=", 2)[0]
			}
			if keys[len(keys)-1] == "weight" {
				found.value += " at " + field[len(field)-2] // so that two which swap are seen to change
			}
			found.spelling = plainSpelling.Replace(strings.ToLower(spelling))
			all = append(all, found)
		}
	}
	if o.Unstructured != nil {
		for _, part := range [][]string{{"metadata", "annotations"}, {"spec"}, {"data"}} {
			if value, _, _ := unstructured.NestedFieldNoCopy(o.Object, part...); value != nil {
				walk(value, part, part)
			}
		}
	}
	s.read[id] = all
	return all
}

// around returns the settings that may bear on a front door: its own, those of its Services, its proxy and the
// door in front of that, those of objects that any of these name or that name them as a target, and NetworkPolicies.
func (s *settings) around(id provider.Object) []setting {
	if all, known := s.bearing[id]; known || id.Name == "" {
		return all
	}
	door := s.doors[id]
	related := slices.Concat([]provider.Object{id}, door.Backends(), []provider.Object{door.Gateway, door.Entry})
	if door.Proxy != nil {
		related = append(related, door.Proxy.ID)
		if m := door.Proxy.ConfigMap; m != nil {
			related = append(related, provider.ObjectOf("configmap", m))
		}
	}
	var all []setting
	names, seen := map[string]bool{}, map[provider.Object]bool{}
	// A route names its Gateway, that its class, and that its parameters.
	for range 4 {
		for _, id := range related {
			if !seen[id] {
				seen[id], names[id.Name], all = true, true, append(all, s.of(id)...)
			}
		}
		related = nil
		for _, o := range s.objects {
			if other := world.ID(o); !seen[other] && isSetting(o, s.doors) &&
				(o.GetKind() == "NetworkPolicy" || mentions(all, o) || targets(s.of(other), names)) {
				related = append(related, other)
			}
		}
	}
	s.bearing[id] = all
	return all
}

// isSetting is false of other routes, and of what only takes traffic.
func isSetting(o manifest.Object, doors map[provider.Object]world.Provision) bool {
	_, isDoor := doors[world.ID(o)]
	return o.GetKind() == "Gateway" || !isDoor &&
		!slices.Contains([]string{"Service", "Secret", "Namespace", "Deployment", "StatefulSet", "DaemonSet", "Pod"}, o.GetKind())
}

func mentions(all []setting, o manifest.Object) bool {
	outsideNames := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' }
	return slices.ContainsFunc(all, func(s setting) bool {
		// Traefik puts the namespace in front.
		return strings.Contains(s.value, o.GetName()) && !strings.Contains(s.spelling, "backend/") &&
			!strings.Contains(s.spelling, "backendrefs/name") &&
			!strings.Contains(s.spelling, "selector") &&
			overlap(strings.FieldsFunc(s.value, outsideNames), []string{o.GetName(), o.GetNamespace() + "-" + o.GetName()})
	})
}

func targets(own []setting, names map[string]bool) bool {
	return slices.ContainsFunc(own, func(s setting) bool {
		return strings.Contains(s.spelling, "targetref") && strings.HasSuffix(s.key, ".name") && names[s.value]
	})
}

// neighbours returns the annotations of the other front doors that share a host and a proxy with one.
func (s *settings) neighbours(at place) (all []setting) {
	for _, id := range slices.SortedFunc(maps.Keys(s.doors), func(a, b provider.Object) int { return cmp.Compare(a.String(), b.String()) }) {
		other := s.doors[id]
		for _, r := range other.Routes {
			if id != at.door && other.Address() == s.doors[at.door].Address() && host(r) == host(at.route) {
				all = append(all, slices.DeleteFunc(slices.Clone(s.of(id)), func(s setting) bool { return s.field[0] != "metadata" })...)
				break
			}
		}
	}
	return all
}

// login returns the setting by which a front door asks for one.
func (s *settings) login(door provider.Object) (setting, bool) {
	for _, found := range s.around(door) {
		asks := slices.ContainsFunc(Login.words(), func(word string) bool { return strings.Contains(found.spelling, word) })
		if asks && !slices.Contains([]string{"", "none", "false"}, found.value) {
			return found, true
		}
	}
	return setting{}, false
}

// without returns the settings that another side does not have with the same value.
func without(own, others []setting) []setting {
	there := map[[3]string]bool{}
	for _, s := range others {
		there[[3]string{s.object.GetKind(), s.key, s.value}] = true
	}
	return slices.DeleteFunc(slices.Clone(own), func(s setting) bool { return there[[3]string{s.object.GetKind(), s.key, s.value}] })
}
