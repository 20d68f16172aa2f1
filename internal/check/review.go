package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/world"
)

// A preview is what the changed manifests do in a world of their own. It says what to ask of the old ones while they are still there.
type preview struct {
	surface behaviour.Surface
	speech  []behaviour.Speech
}

// outcomeOf returns what the cluster holds after the change: the new objects, and the old ones that stay.
func (o Options) outcomeOf(objects []manifest.Object) []manifest.Object {
	if o.Prune {
		return objects
	}
	name := func(m manifest.Object) string {
		return fmt.Sprint(m.GroupVersionKind().GroupKind(), " ", cmp.Or(m.GetNamespace(), o.Namespace, "default"), " ", m.GetName())
	}
	replaced := map[string]bool{}
	for _, m := range objects {
		replaced[name(m)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(o.From), func(m manifest.Object) bool { return replaced[name(m)] }), objects...)
}

// previewOn returns an empty one for manifests that the API server refuses.
func previewOn(
	ctx context.Context, t *testing.T, c cloud.Definition, in *input.Input, library *steps.Library, o Options,
) (*preview, error) {
	o.From, o.Rollout, o.Drain, o.Artifacts = nil, false, false, false
	s, p := newSession(c, in, library, o), &preview{}
	b := s.open(ctx, t)
	err := s.leave(b, b.Do(func() (err error) {
		if p.surface, err = s.survey(); err != nil {
			return err
		}
		requests, _ := behaviour.Derive(p.surface, behaviour.Surface{})
		side, err := behaviour.Send(s.world, slices.DeleteFunc(requests, func(r behaviour.Request) bool { return r.Edge != "" }))
		if err == nil {
			p.speech = side.Speech()
		}
		return err
	}))
	if _, refused := errors.AsType[manifest.Problems](err); refused {
		return &preview{}, nil
	}
	return p, err
}

// survey brings the manifests up, does some more, and reads what they offer.
func (s *session) survey(more ...func() error) (behaviour.Surface, error) {
	for _, stage := range s.stages(more...) {
		if err := stage(); err != nil {
			return behaviour.Surface{}, err
		}
	}
	return behaviour.Survey(s.world, s.kindFor)
}

// changeSteps apply the new manifests, and prune.
func (s *session) changeSteps() []step {
	lines := s.applySteps(s.objects)
	var names []string
	for _, o := range s.in.Gone {
		if _, applied := s.world.Source(world.ID(o)); applied && s.Prune {
			names = append(names, steps.FullName(o))
		}
	}
	switch last := len(lines) - 1; {
	case names == nil:
	case last >= 0 && lines[last].objects != nil:
		lines[last].text = fmt.Sprintf("I try to prune %q and apply:", strings.Join(names, ", "))
	default:
		lines = append(lines, when("I try to prune %q", strings.Join(names, ", ")))
	}
	return lines
}

// compareAround sends the same requests before a change and after it.
func (s *session) compareAround(change []step) error {
	old, err := behaviour.Survey(s.world, s.kindFor)
	if err != nil {
		return err
	}
	requests, beyond := behaviour.Derive(old, s.preview.surface)
	if len(requests) == 0 {
		return s.underTraffic(change...)
	}
	for _, u := range beyond {
		s.note(u.Door, "Part of the change was not compared: "+u.What+".", "try it on a real cluster.")
	}
	ask := when("these requests are sent, and their answers kept:")
	ask.table = behaviour.Table(requests)
	if err := s.do(ask); err != nil {
		return err
	}
	if err := s.do(s.heedOldPods()...); err != nil {
		return err
	}
	if err := s.underTraffic(change...); err != nil {
		return err
	}
	return s.do(when("the same requests are sent again"))
}

// heedOldPods takes what pods have just answered as what they speak, where the change would send them something else.
func (s *session) heedOldPods() (lines []step) {
	heard, all := s.scenario.Answers.Speech(), s.world.Fleet.Pods()
	for _, old := range heard {
		// What it took both ways says nothing.
		changes := func(differs func(behaviour.Speech) bool) bool {
			other := func(to behaviour.Speech) bool {
				return to.Workload == old.Workload && to.Port == old.Port && differs(to)
			}
			return slices.ContainsFunc(s.preview.speech, other) && !slices.ContainsFunc(heard, other)
		}
		pods := slices.DeleteFunc(slices.Clone(all), func(p fleet.PodInfo) bool { return world.WorkloadOf(p) != old.Workload })
		if len(pods) == 0 || s.in.Reconfigured[old.Workload] {
			continue
		}
		// A kubelet's probe comes with no PROXY header and in its own scheme, so a port that is probed has other evidence.
		probed, stated := podspec.Scheme(&pods[0].Object.Spec, podspec.NewPort("TCP", int32(old.Port))) != "", s.world.Application(pods[0])
		say := func(how, what string) {
			for _, name := range s.namesOfOld(pods) {
				if line := given("pods %q %s on port %d", name, how, old.Port); !slices.ContainsFunc(lines,
					func(l step) bool { return l.text == line.text }) {
					lines = append(lines, line)
				}
			}
			s.noteAlike(s.source(old.Workload),
				fmt.Sprintf("On port %d, the pods that %s has now take only %s, which they got before the change.", old.Port, them, what),
				"if they take both, say what they speak under applications in an Environment.")
		}
		if stated.ProxyProtocol == nil && changes(func(to behaviour.Speech) bool { return to.Proxy != old.Proxy }) {
			if !old.Proxy {
				say("do not expect the PROXY protocol", "connections without a PROXY header")
			} else if !probed {
				say("expect the PROXY protocol", "connections with a PROXY header")
			}
		}
		if old.Chosen && !probed && stated.TLS == nil && changes(func(to behaviour.Speech) bool { return to.Chosen && to.TLS != old.TLS }) {
			if old.TLS {
				say(`serve TLS for "pod.example"`, "TLS")
			} else {
				say("do not serve TLS", "plain text")
			}
		}
	}
	return lines
}

// namesOfOld names a workload, or each of its pods if the change replaces them with others that may speak differently.
func (s *session) namesOfOld(pods []fleet.PodInfo) (names []string) {
	id := world.WorkloadOf(pods[0])
	if next := s.inFiles(id); world.ID(next) != id || !input.IsRevised(next) {
		return []string{id.Namespace + "/" + id.Name}
	}
	// A StatefulSet's new pods have the old ones' names.
	for _, p := range pods {
		if id.Kind != "statefulset" {
			names = append(names, p.Namespace+"/"+p.Name)
		}
	}
	return names
}
