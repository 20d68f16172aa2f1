package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

const (
	// changeRate puts a few requests in the shortest lag that is modelled.
	changeRate = 20
	// aftermath is how long traffic goes on once a change has settled.
	aftermath = 10 * time.Second
)

// streams returns traffic that works now, for each Service behind each entrance: what is
// already broken is not the change's fault. All of a Service's own ports get a stream under --from.
func (s *session) streams(entrances []*entrance, everyRoute bool) (working []*trial, err error) {
	const sample = 10
	var trials []*trial
	for _, e := range entrances {
		welcome, err := s.welcomeThroughout(e)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, r := range e.routes {
			if e.provisioned && len(welcome) > 0 && r.request.Kind != "" && (everyRoute && r.rule == nil || !seen[r.backend]) {
				seen[r.backend] = true
				trials = append(trials, &trial{entrance: e, route: r, client: welcome[0], pace: traffic.Pace{Count: sample, PerSecond: e.rate(changeRate)}})
			}
		}
	}
	err = errors.Join(s.start(trials), s.finish(trials))
	for _, t := range trials {
		if t.pace.Count = 0; err == nil && t.batch.Failed() == 0 {
			working = append(working, t)
		}
	}
	return working, err
}

// underTraffic makes a change while clients call, and returns the entrances before and after it.
// Stalls are reported on the object given.
func (s *session) underTraffic(name, during string, about manifest.Object, change func() error) (before, after []*entrance, err error) {
	if before, err = s.entrances(); err != nil {
		return nil, nil, err
	}
	streams, err := s.streams(before, name == "apply")
	if err != nil {
		return nil, nil, err
	}
	var lines []*step
	for _, t := range streams {
		lines = append(lines, s.say(when, "%s keeps sending %s %s requests per second %s", spell(t.client), t.perSecond(), t.route.request.Kind, t.where()))
	}
	if err = errors.Join(s.start(streams), s.world.Pass(time.Second)); err == nil {
		err = s.world.Change(true, change)
	}
	if errors.Is(err, world.ErrUnsettled) {
		_, waiting, _ := strings.Cut(err.Error(), "\n")
		s.remark(about, finding.Error, finding.ChangeStalled, fmt.Sprintf("After %.0f minutes, %s has not finished:\n%s", world.SettleLimit.Minutes(), during, waiting),
			"give it what it waits for: room in the PodDisruptionBudget or the update strategy, more replicas, or more nodes.")
	} else if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(s.world.Pass(aftermath), s.finish(streams)); err != nil {
		return nil, nil, err
	}
	if after, err = s.entrances(); err != nil {
		return nil, nil, err
	}
	for i, t := range streams {
		now := find(after, t.ID())
		moved := now != nil && now.Address() != t.Address()
		// A port or a client that the change takes away on purpose is no outage.
		if now == nil || !moved && !slices.ContainsFunc(now.routes, t.route.same) {
			lines[i].text = ""
			continue
		}
		if !moved && now.keepsOut(t.client) {
			lines[i].text = ""
			s.remark(s.source(t.ID()), finding.Warning, finding.NotModelled, "No client was found that both the old and the new source ranges admit, so what the change loses was not measured.",
				"nothing, if all of its present clients are meant to be shut out.", "spec", "loadBalancerSourceRanges")
			continue
		}
		t.batch.During = during
		s.batches = append(s.batches, t.batch)
		s.outcome.Changes = append(s.outcome.Changes, Change{
			Cloud: s.outcome.Cloud, Change: name, Object: t.ID().String(), Port: t.route.port, Rule: t.route.rule,
			Sent: t.batch.Sent, Failed: t.batch.Failed(), OutageSeconds: t.batch.Outage().Seconds(), AddressChanged: moved,
		})
	}
	return before, after, nil
}

func find(entrances []*entrance, id provider.Object) *entrance {
	if i := slices.IndexFunc(entrances, func(e *entrance) bool { return e.ID() == id }); i >= 0 {
		return entrances[i]
	}
	return nil
}

// endTraffic writes the steps that end a change's traffic in a scenario.
func (s *session) endTraffic() {
	s.say(when, "%.0f seconds pass without waiting", aftermath.Seconds())
	s.say(when, "the clients stop sending")
}

// applyChange is --from.
func (s *session) applyChange() error {
	if len(s.objects) == 0 {
		return nil
	}
	about := s.objects[max(slices.IndexFunc(s.objects, input.IsWorkload), 0)]
	before, after, err := s.underTraffic("apply", "the change", about, func() error {
		s.sayApply(s.objects)
		for _, o := range s.objects {
			err := s.world.Apply(o)
			if rejection, ok := errors.AsType[*world.Rejection](err); ok {
				s.refused(rejection)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	for _, old := range before {
		if old.provisioned {
			s.compare(old, find(after, old.ID()))
		}
	}
	s.endTraffic()
	return err
}

func (s *session) refused(r *world.Rejection) {
	for _, problem := range r.Object.Refusal(r.Err) {
		s.remark(r.Object, finding.Error, finding.ProvisioningFailed, "The API server refuses the change, so the object stays as it was: "+problem.Message,
			fmt.Sprintf("keep the old value, or create a second %s with the new one, move the clients, and delete the first.", r.Object.GetKind()))
		s.remarks[len(s.remarks)-1].Line = problem.Line
	}
}

// compare reports what clients of an entrance can no longer count on. Now is nil if it is no entrance any more.
func (s *session) compare(old, now *entrance) {
	id, source := old.ID(), s.source(old.ID())
	if now == nil {
		now = &entrance{}
		now.Exposed, _ = s.world.Find(id.Kind, id.Namespace+"/"+id.Name)
	}
	line := s.say(then, "%s %q has the same address as before", id.Kind, id.Namespace+"/"+id.Name)
	if now.Address() == old.Address() {
		for _, r := range old.routes {
			if !slices.ContainsFunc(now.routes, func(other route) bool { return other.port == r.port && other.protocol == r.protocol }) {
				s.remark(source, finding.Warning, finding.NoListener, fmt.Sprintf("%s port %d is no longer served.", r.protocol, r.port), "nothing, if its clients have moved.", "spec", "ports")
			}
		}
		return
	}
	message := fmt.Sprintf("The address changes from %s to %s.", old.Address(), now.Address())
	if now.Address() == "" {
		message = fmt.Sprintf("The change takes away the address %s.", old.Address())
	}
	s.remark(source, finding.Error, finding.AddressChanged, message+" DNS records, allow lists and clients that hold the old one must follow.",
		"create a second "+source.GetKind()+" with the new settings, move DNS to it, and delete the first once its traffic has stopped.")
	if s.place(s.remarks[len(s.remarks)-1]).Ignored {
		line.text = ""
	}
	if left, exists := s.world.Cloud.Balancer(old.Address()); exists && left.Name == old.balancer.Name && left.Kind == old.balancer.Kind && len(left.Listeners) > 0 {
		s.remark(source, finding.Warning, finding.LeakedResource, fmt.Sprintf("The %s at %s is left behind, and no controller looks after it.", left.Kind, old.Address()),
			"delete it by hand once its clients have moved.")
	}
}

// serving returns the pods behind the entrances.
func (s *session) serving() (pods []fleet.PodInfo, err error) {
	entrances, err := s.entrances()
	var services []*corev1.Service
	for _, e := range entrances {
		for _, name := range e.Backends() {
			if backend, err := s.world.Find("service", e.ID().Namespace+"/"+name); err == nil && e.provisioned && len(backend.Service.Spec.Selector) > 0 {
				services = append(services, backend.Service)
			}
		}
	}
	return slices.DeleteFunc(s.world.Fleet.Pods(), func(pod fleet.PodInfo) bool {
		return s.in.StandIns[provider.Object{Kind: "deployment", Namespace: pod.Namespace, Name: pod.Workload}] || !slices.ContainsFunc(services, func(svc *corev1.Service) bool {
			return svc.Namespace == pod.Namespace && labels.SelectorFromSet(svc.Spec.Selector).Matches(labels.Set(pod.Object.Labels))
		})
	}), err
}

// workloadOf returns the manifest that a pod comes from.
func (s *session) workloadOf(pod fleet.PodInfo) manifest.Object {
	id := provider.Object{Kind: "pod", Namespace: pod.Namespace, Name: pod.Workload}
	if owners := pod.Object.OwnerReferences; len(owners) > 0 {
		id.Kind = strings.ToLower(owners[0].Kind)
	}
	return s.source(id)
}

// rollOut is --rollout: every workload behind a load balancer restarts at once, as in an upgrade of a chart.
func (s *session) rollOut() error {
	if !s.Rollout {
		return nil
	}
	pods, err := s.serving()
	var workloads []manifest.Object
	seen := map[string]bool{}
	for _, pod := range pods {
		if name := pod.Namespace + "/" + pod.Workload; !seen[name] {
			seen[name] = true
			if o := s.workloadOf(pod); input.Rolls(o) {
				workloads = append(workloads, o)
			} else {
				s.remark(o, finding.Warning, finding.NotModelled, fmt.Sprintf("%s %q does not replace its pods by itself, so it was not rolled out.", o.GetKind(), o.GetName()),
					"write a scenario that replaces them as you would.")
			}
		}
	}
	if err != nil || len(workloads) == 0 {
		return err
	}
	_, _, err = s.underTraffic("rollout", "the rollout", workloads[0], func() (err error) {
		for i, o := range workloads {
			name := o.GetNamespace() + "/" + o.GetName()
			if line := s.say(when, "I roll out %q", name); i < len(workloads)-1 {
				line.text += " without waiting"
			}
			err = errors.Join(err, s.world.Fleet.RollOut(name))
		}
		return err
	})
	s.endTraffic()
	return err
}

// drain is --drain, of the node that has most of the pods behind the load balancers.
func (s *session) drain() error {
	if !s.Drain {
		return nil
	}
	pods, err := s.serving()
	var busiest fleet.PodInfo
	load := map[string]int{}
	for _, pod := range pods {
		if pod.Node != "" {
			if load[pod.Node]++; load[pod.Node] > load[busiest.Node] {
				busiest = pod
			}
		}
	}
	if err != nil || busiest.Node == "" {
		return err
	}
	_, _, err = s.underTraffic("drain", "the drain of "+busiest.Node, s.workloadOf(busiest), func() error {
		s.say(when, "I drain %q", busiest.Node)
		return s.world.Fleet.Drain(busiest.Node)
	})
	s.endTraffic()
	return err
}
