package behaviour

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A Difference is the requests to one front door that end differently for one cause, with the first as its example.
type Difference struct {
	Code  finding.Code
	Topic Topic
	// Old and New are the front door on each side. One is zero if that side has none for the request.
	Old, New provider.Object
	// Client, Request, Before and After are the example.
	Client, Request, Before, After string
	// Cause is in sentences. Source and Field are the setting responsible, or else the rule. InOld says which side they are on.
	Cause  string
	Source manifest.Object
	Field  []string
	InOld  bool
	// Undo gives the setting its old value, if the new side has the same object.
	Undo []finding.Edit
	// Default is true if no setting is responsible, and the proxies or load balancers themselves differ.
	Default bool
	// Mended is true if the old side failed where the new one works.
	Mended   bool
	Requests int

	ranges []string
}

// Compare returns the differences between two sides that got the same requests, new exposure first.
func Compare(old, new *Side) (all []Difference) {
	c := comparison{old, new}
	old.markAlone(new)
	new.markAlone(old)
	type key struct {
		code     finding.Code
		topic    Topic
		old, new provider.Object
	}
	index, settled := map[key]int{}, map[[2]provider.Object][]int{}
	// What a route's plain request shows accounts for the same at its edges.
	for _, plain := range []bool{true, false} {
		for i, r := range old.requests {
			if (r.Edge == "") != plain {
				continue
			}
			for _, m := range c.mismatches(i) {
				doors := [2]provider.Object{m.old.door, m.new.door}
				at, seen := index[key{m.code, m.topic, m.old.door, m.new.door}]
				if n := slices.IndexFunc(settled[doors], func(whole int) bool { return all[whole].accountsFor(m) }); !seen && !plain && n >= 0 {
					at, seen = settled[doors][n], true
				}
				if !seen {
					at, all = len(all), append(all, c.explain(m))
					index[key{m.code, m.topic, m.old.door, m.new.door}] = at
				}
				if plain && !slices.Contains(settled[doors], at) &&
					slices.Contains([]Topic{Route, Backend, Rewrite, Redirect, PlainHTTP, Failure}, m.topic) {
					settled[doors] = append(settled[doors], at)
				}
				d := &all[at]
				if d.Requests++; m.topic == Clients && m.Range.IsValid() && !slices.Contains(d.ranges, m.Range.String()) {
					d.ranges = append(d.ranges, m.Range.String())
				}
			}
		}
	}
	for i, d := range all {
		if d.ranges != nil {
			all[i].Cause += " That goes for " + prose.List(d.ranges) + "."
		}
	}
	slices.SortStableFunc(all, func(a, b Difference) int { return a.Rank() - b.Rank() })
	return all
}

func (s *Side) markAlone(other *Side) {
	for _, a := range s.answers {
		for i, share := range a.shares {
			a.shares[i].alone = other.settings.source(share.service).Unstructured == nil
		}
	}
}

// accountsFor reports whether an edge only shows again what a plain request has.
func (d Difference) accountsFor(m mismatch) bool {
	switch {
	case !m.topic.isMatching():
		return false
	case d.Topic == Rewrite:
		return m.old.served && m.new.served && sharesBackend(m.old, m.new)
	case d.Topic == Backend:
		return m.old.served && m.new.served
	case d.Topic == PlainHTTP || d.Topic == Redirect:
		return m.old.location != "" || m.new.location != ""
	}
	return m.code == d.Code || m.code == finding.BehaviourChanged
}

// Rank puts new exposure first, and the gravest of it ahead.
func (d Difference) Rank() int {
	rank := 10 * slices.Index([]finding.Code{finding.ExposureWidened, finding.AccessNarrowed,
		finding.NotModelled, finding.BehaviourChanged}, d.Code)
	if at := slices.Index([]Topic{Public, Clients, Login, Failure, Route, Backend, Rewrite}, d.Topic); at >= 0 {
		return rank + at
	}
	return rank + 9
}

// Object is the front door on the new side, if it is there.
func (d Difference) Object() provider.Object { return cmp.Or(d.New, d.Old) }

func (c comparison) explain(m mismatch) Difference {
	d := Difference{Code: m.code, Topic: m.topic, Old: m.old.door, New: m.new.door, Client: m.Client.String(), Request: m.Describe()}
	d.Before, d.After = strings.TrimSuffix(m.old.String()+", "+m.before, ", "), strings.TrimSuffix(m.new.String()+", "+m.after, ", ")
	d.Mended = m.topic == Failure && m.new.served && m.new.failures == 0
	d.Cause = whatOf(m) + "."
	found, inOld, other := c.responsible(m)
	if found.object.Unstructured != nil {
		fate := "is new"
		if id := world.ID(found.object); len(without(c.old.settings.of(id), c.new.settings.of(id)))+
			len(without(c.new.settings.of(id), c.old.settings.of(id))) == 0 {
			fate = "has not changed, and applies to this route on one side only"
		} else if other {
			fate = "has changed"
		} else if inOld {
			fate = "is gone"
		}
		d.Cause, d.Source, d.Field, d.InOld = fmt.Sprintf("%s The setting %s %s.", d.Cause, found, fate), found.object, found.field, inOld
		d.Undo = c.undo(found)
		return d
	}
	// The rule is shown on the side that has it.
	side, at := c.new, m.new.place
	if d.InOld = m.new.door.Name == "" || m.old.served && !m.new.served; d.InOld {
		side, at = c.old, m.old.place
	}
	d.Source, d.Field = side.settings.source(at.door), at.route.Field
	if d.Default = m.old.by != m.new.by && m.old.by != "" && m.new.by != "" && m.topic != Route && m.topic != Backend; d.Default {
		d.Cause += fmt.Sprintf(" No setting asks for that: it is how %s and %s differ.", m.old.by, m.new.by)
	}
	return d
}

func (c comparison) undo(s setting) []finding.Edit {
	id, path := world.ID(s.object), finding.Path(s.field)
	old, new := c.old.settings.source(id), c.new.settings.source(id)
	if old.Unstructured == nil || new.Unstructured == nil {
		return nil
	}
	if _, inList := patch.At(s.object.Object, path[:len(path)-1]).([]any); inList {
		path = path[:len(path)-1]
	}
	edit := finding.Remove(path)
	if value := patch.At(old.Object, path); value != nil {
		edit = finding.Set(path, value)
	}
	edit.Object = id.String()
	return []finding.Edit{edit}
}

func whatOf(m mismatch) string {
	const unrun = ". lbsim reads that from the manifests, and runs no login"
	switch widened := m.code == finding.ExposureWidened; {
	case m.topic == Public && widened:
		return "An internal load balancer becomes public"
	case m.topic == Public:
		return "A public load balancer becomes internal"
	case m.topic == Clients && widened:
		return "Clients that were kept out now get in"
	case m.topic == Clients:
		return "Clients that got in are now kept out"
	case m.topic == Login && widened:
		return "A login is taken away" + unrun
	case m.topic == Login:
		return "A login is added" + unrun
	case m.topic == Route && m.new.served:
		return "A route is added"
	case m.topic == Route:
		return "A route is taken away"
	case m.topic == Failure && m.new.served && m.new.failures == 0:
		return "It failed, and now works"
	case m.topic == Failure:
		return "It worked, and now fails"
	}
	return subjects[m.topic].what
}

// responsible returns the setting that only one side has, or has with another value, and that bears most on a topic.
// Other is true if both sides have its key.
func (c comparison) responsible(m mismatch) (found setting, inOld, other bool) {
	if m.topic == Login {
		return m.login, m.code == finding.ExposureWidened, false
	}
	old, new := c.old.settings.around(m.old.door), c.new.settings.around(m.new.door)
	if slices.Contains([]Topic{LetterCase, LongerWord, TrailingSlash, OtherPath}, m.topic) {
		old, new = slices.Concat(old, c.old.settings.neighbours(m.old.place)), slices.Concat(new, c.new.settings.neighbours(m.new.place))
	}
	gone, added := without(old, new), without(new, old)
	has := func(all []setting, s setting) bool {
		return slices.ContainsFunc(all, func(o setting) bool { return o.key == s.key && o.object.GetKind() == s.object.GetKind() })
	}
	// Between two kinds of route every field of a rule differs, so only what is beside the rules says anything.
	sameKind := m.old.door.Kind == m.new.door.Kind
	for _, word := range m.topic.words() {
		bears := func(s setting) bool {
			own := m.new.place
			if s.object.GetName() == m.old.door.Name && strings.EqualFold(s.object.GetKind(), m.old.door.Kind) {
				own = m.old.place
			}
			return strings.Contains(s.spelling, word) && (sameKind || word != "pathtype" && word != "port") && !ofOtherRule(s, own)
		}
		if i := slices.IndexFunc(added, bears); i >= 0 && (has(old, added[i]) || !slices.ContainsFunc(gone, bears)) {
			return added[i], false, has(old, added[i])
		} else if i := slices.IndexFunc(gone, bears); i >= 0 {
			return gone[i], true, has(new, gone[i])
		}
	}
	switch {
	case m.old.door != m.new.door:
	case len(added) == 1 && (len(gone) == 0 || len(gone) == 1 && gone[0].key == added[0].key):
		return added[0], false, has(old, added[0])
	case len(gone) == 1 && len(added) == 0:
		return gone[0], true, has(new, gone[0])
	}
	return setting{}, false, false
}

// ofOtherRule reports whether a setting is in a front door's list of rules, and not in the one at a place.
func ofOtherRule(s setting, at place) bool {
	const depth = 3 // spec.rules.N
	rule := at.route.Field
	return s.object.GetName() == at.door.Name && strings.EqualFold(s.object.GetKind(), at.door.Kind) &&
		len(rule) >= depth && len(s.field) >= depth &&
		slices.Equal(rule[:depth-1], s.field[:depth-1]) && rule[depth-1] != s.field[depth-1]
}
