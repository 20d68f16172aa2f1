package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
	"github.com/lbsim/lbsim/provider"
)

// Diff brings each set of manifests up in a world of its own, and sends the same requests to both.
func Diff(ctx context.Context, t *testing.T, old, new []manifest.Object, o Options) (*DiffReport, error) {
	report := &DiffReport{Strict: o.Strict, Seed: o.Seed, Ignore: o.Ignore}
	other := o
	before, oldErr := other.prepare(old)
	after, newErr := o.prepare(new)
	if oldErr != nil || newErr != nil {
		oldProblems, _ := errors.AsType[manifest.Problems](oldErr)
		newProblems, _ := errors.AsType[manifest.Problems](newErr)
		return nil, slices.Concat(oldProblems, newProblems)
	}
	library := steps.NewLibrary(o.Known)
	for _, c := range o.Clouds {
		compared, err := diffOn(ctx, t, c, [2]*input.Input{before, after}, library, o)
		if err != nil {
			return nil, fmt.Errorf("on %s: %w", c.Title, err)
		}
		report.Clouds = append(report.Clouds, compared)
	}
	return report, nil
}

// A side is one of the two worlds.
type side struct {
	*session
	bubble  *bubble.Bubble
	err     error
	surface behaviour.Surface
	answers *behaviour.Side
	// blind holds what lbsim does not run there, and assumed its notes.
	blind   []blindSpot
	assumed []finding.Finding
}

// A blindSpot is a setting or a whole front door that no request tells anything of.
type blindSpot struct {
	source      manifest.Object
	field       []string
	reason, key string
	// named holds the specs of the other objects that its finding names, such as policies.
	named []any
}

func diffOn(
	ctx context.Context, t *testing.T, c cloud.Definition, in [2]*input.Input, library *steps.Library, o Options,
) (*Comparison, error) {
	var sides [2]*side
	for i := range sides {
		sides[i] = &side{session: newSession(c, in[i], library, o)}
		sides[i].bubble = sides[i].open(ctx, t)
	}
	both := func(work func(*side) error) {
		var wg sync.WaitGroup
		for _, s := range sides {
			wg.Go(func() { s.err = s.bubble.Do(func() error { return work(s) }) })
		}
		wg.Wait()
	}
	both(func(s *side) (err error) {
		s.surface, err = s.survey(s.heedProbes, s.heedGRPC)
		return err
	})
	requests, beyond := behaviour.Derive(sides[0].surface, sides[1].surface)
	if sides[0].err == nil && sides[1].err == nil {
		both(func(s *side) (err error) {
			if s.answers, err = behaviour.Send(s.world, requests); err != nil {
				return err
			}
			return s.findBlindSpots()
		})
	}
	if err := errors.Join(sides[0].leave(sides[0].bubble, sides[0].err), sides[1].leave(sides[1].bubble, sides[1].err)); err != nil {
		return nil, err
	}

	result := &Comparison{
		Cloud: c.Name, Title: c.Title, Compared: len(requests), Asked: len(requests)+len(sides[0].blind)+len(sides[1].blind) > 0,
	}
	differences := behaviour.Compare(sides[0].answers, sides[1].answers)
	for i, s := range sides {
		differences = append(differences, result.weigh(s.blind, sides[1-i], i == 0, differences)...)
		for _, note := range s.assumed {
			if !slices.Contains(result.Assumed, note.Message) && note.Code == finding.Assumed {
				result.Assumed = append(result.Assumed, note.Message)
			}
		}
	}
	for _, u := range beyond {
		if source := sides[1].inFiles(u.Door); world.ID(source) == u.Door {
			result.leaveOpen(u.Door, source, u.What)
		} else {
			result.leaveOpen(u.Door, sides[0].inFiles(u.Door), u.What)
		}
	}
	result.Untested = slices.DeleteFunc(result.Untested, func(u Untested) bool {
		return slices.ContainsFunc(o.Ignore, func(e finding.Exemption) bool {
			return e.Covers(finding.Finding{Code: finding.NotModelled, Object: u.Object})
		})
	})
	for _, d := range differences {
		result.add(d, sides[1].session, o.Ignore)
	}
	slices.SortStableFunc(result.Differences, func(a, b Difference) int { return a.rank - b.rank })
	return result, nil
}

func (s *side) findBlindSpots() error {
	v, err := diagnosis.Judge(s.world, nil)
	if err != nil {
		return err
	}
	written := func(object string) (manifest.Object, bool) {
		i := slices.IndexFunc(s.objects, func(o manifest.Object) bool { return world.ID(o).String() == object })
		if i < 0 {
			return manifest.Object{}, false
		}
		return s.objects[i], true
	}
	for _, gap := range v.Untested {
		door := s.world.Provision(s.world.FrontDoor(gap.Object))
		if source, found := written(gap.Object.String()); found && (!door.Provisioned || len(door.Served()) == 0) {
			s.blind = append(s.blind, blindSpot{source: source, reason: gap.Reason, key: gap.Reason})
		}
	}
	for _, f := range v.Findings {
		known := func(b blindSpot) bool { return b.field == nil && world.ID(b.source).String() == f.Object }
		if source, found := written(f.Object); found && f.Code == finding.NotModelled && !slices.ContainsFunc(s.blind, known) {
			b := blindSpot{
				source: source, field: append([]string{}, f.Field...), reason: "it has settings that lbsim does not model", key: f.Message,
			}
			for _, o := range s.objects {
				if _, err := o.Typed(); err != nil && (o.Unstructured == source.Unstructured ||
					s.doorOf(o.Unstructured).Object == nil && strings.Contains(f.Message, o.GetName())) {
					b.named = append(b.named, o.Object["spec"])
				}
			}
			s.blind = append(s.blind, b)
		}
	}
	s.assumed, err = s.relevantNotes()
	return err
}

// value is the setting as it was written, or all that bears on the object.
func (b blindSpot) value() any {
	if len(b.field) > 0 {
		return []any{patch.At(b.source.Object, b.field), b.named}
	}
	return []any{b.source.Object["spec"], b.source.GetAnnotations(), b.named}
}

// weigh takes one side's blind spots. One that the other side has too is untested. Any other may hide a difference, and counts as one.
func (c *Comparison) weigh(own []blindSpot, there *side, old bool, known []behaviour.Difference) (found []behaviour.Difference) {
	others := there.blind
	for _, b := range own {
		id := world.ID(b.source)
		alike := func(other blindSpot) bool { return other.key == b.key && other.source.GetKind() == b.source.GetKind() }
		twin := slices.ContainsFunc(others, func(other blindSpot) bool { return alike(other) && world.ID(other.source) == id })
		said := slices.ContainsFunc(known, func(d behaviour.Difference) bool {
			return d.Source.Unstructured != nil && world.ID(d.Source) == id && slices.Equal(d.Field, b.field) && len(b.field) > 0
		})
		switch {
		case slices.ContainsFunc(others, func(other blindSpot) bool { return alike(other) && reflect.DeepEqual(other.value(), b.value()) }):
			if !old {
				c.leaveOpen(id, b.source, b.reason)
			}
		case old && twin || said:
		default:
			d := behaviour.Difference{Code: finding.NotModelled, New: id, Source: b.source, Field: b.field, InOld: old}
			fate := "is new"
			if twin || b.field == nil && slices.ContainsFunc(there.objects, func(o manifest.Object) bool { return world.ID(o) == id }) {
				fate = "has changed"
			} else if old {
				fate = "is gone"
			}
			if d.Cause = fmt.Sprintf("A setting %s, and no request can show what that does. %s", fate, b.key); b.field == nil {
				d.Cause = fmt.Sprintf("This front door %s, and on one side at least it gets no request: %s. lbsim check says more.", fate, b.reason)
			}
			found = append(found, d)
		}
	}
	return found
}

func (c *Comparison) leaveOpen(id provider.Object, source manifest.Object, reason string) {
	if u := (Untested{c.Cloud, id.String(), reason, source.File, source.Line}); !slices.Contains(c.Untested, u) {
		c.Untested = append(c.Untested, u)
	}
}

// add joins a difference to one with the same cause at another front door.
func (c *Comparison) add(d behaviour.Difference, new *session, ignore []finding.Exemption) {
	next := Difference{
		Cloud: c.Cloud, Code: d.Code, Topic: d.Topic, Client: d.Client, Request: d.Request, Before: d.Before, After: d.After, Cause: d.Cause,
		Side: "new", Objects: []string{d.Object().String()}, Requests: d.Requests, rank: d.Rank(),
		Grave: d.Topic == behaviour.Public && d.Code == finding.ExposureWidened,
	}
	if d.InOld {
		next.Side = "old"
	}
	if d.Source.Unstructured != nil {
		next.File, next.Line = d.Source.File, d.Source.LineOf(d.Field...)
	}
	for _, e := range ignore {
		covers := func(id provider.Object) bool {
			return e.Covers(finding.Finding{Code: d.Code, Object: cmp.Or(id, d.Object()).String(), Topic: string(d.Topic)})
		}
		if covers(d.Old) || covers(d.New) {
			next.Ignored, next.used = true, append(next.used, e)
		}
	}
	if i := slices.IndexFunc(new.objects, func(o manifest.Object) bool { return world.ID(o) == d.New }); i >= 0 {
		next.Ignored = next.Ignored || d.Code.ListedIn(new.objects[i].GetAnnotations()[finding.IgnoreAnnotation])
	}
	i := slices.IndexFunc(c.Differences, func(known Difference) bool {
		samePlace := d.Default || known.File == next.File && known.Line == next.Line
		return known.Code == d.Code && known.Topic == d.Topic && known.Cause == d.Cause && known.Ignored == next.Ignored && samePlace
	})
	if i < 0 {
		c.Differences = append(c.Differences, next)
		return
	}
	known := &c.Differences[i]
	if known.Requests, known.used = known.Requests+
		d.Requests, append(known.used, next.used...); !slices.Contains(known.Objects, next.Objects[0]) {
		known.Objects = append(known.Objects, next.Objects[0])
	}
}
