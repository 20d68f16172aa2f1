package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

const (
	// changeRate is the requests a second that measure the length of an outage.
	changeRate = 20
	// aftermath is how long traffic goes on once a change has settled.
	aftermath = 10 * time.Second
)

// streams returns traffic for every port of each front door, and on it for each Service behind.
func (s *session) streams() (all []*probeRun, err error) {
	doors, err := s.world.Provisions()
	if err != nil {
		return nil, err
	}
	for _, door := range doors {
		seen, rate := map[string]bool{}, s.rateFor(door, changeRate)
		for _, r := range door.Served() {
			key := fmt.Sprint(r.Port, r.Protocol, r.Backends)
			if seen[key] || door.Proxy != nil && (carries(door, r, doors) || s.world.StandsBehind(door.FrontDoor)) {
				continue
			}
			welcome, err := s.welcomeThroughout(door, r)
			if err != nil {
				return nil, err
			}
			if kind := s.kindFor(door, r); door.Provisioned && len(welcome) > 0 && kind != "" {
				seen[key] = true
				pace := traffic.Pace{PerSecond: rate}
				client := s.admitted(door, r, welcome)[0]
				all = append(all, &probeRun{door: door, route: r, kind: kind, client: client, pace: pace, direct: s.stopsAtRedirect(door, r, kind)})
			}
		}
	}
	return all, nil
}

// underTraffic makes a change while clients call.
func (s *session) underTraffic(change ...step) error {
	if len(change) == 0 {
		return nil
	}
	s.progress("making a change under traffic")
	streams, err := s.streams()
	if err != nil {
		return err
	}
	lines := append(startSteps(streams), when("1 second passes without waiting"))
	lines = append(append(lines, change...), when("%.0f seconds pass without waiting", aftermath.Seconds()))
	s.changed = append(s.changed, streams...)
	return s.send(streams, lines)
}

// serving returns the pods behind the load balancers, apart from stand-ins and proxies that are not in the files.
func (s *session) serving() (pods []fleet.PodInfo, err error) {
	doors, err := s.world.Provisions()
	all, behind := s.world.Fleet.Pods(), map[provider.Object]bool{}
	for _, door := range doors {
		for _, pod := range s.world.PodsBehind(door.FrontDoor) {
			if door.Provisioned && !s.in.StandIns[world.WorkloadOf(pod)] && pod.Object.Annotations[proxies.MadeAnnotation] == "" {
				behind[world.WorkloadOf(pod)] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(pod fleet.PodInfo) bool { return !behind[world.WorkloadOf(pod)] }), err
}

// rollOut is --rollout: every workload behind a load balancer restarts at once.
func (s *session) rollOut() error {
	if !s.Rollout {
		return nil
	}
	pods, err := s.serving()
	kinds, seen := map[string]int{}, map[provider.Object]bool{}
	for _, o := range slices.Concat(s.before, s.objects) {
		if id := world.ID(o); input.IsWorkload(o) && !seen[id] {
			seen[id] = true
			kinds[id.Namespace+"/"+id.Name]++
		}
	}
	var names []string
	for _, pod := range pods {
		name := pod.Namespace + "/" + pod.Workload
		if kinds[name] > 1 {
			name = world.WorkloadOf(pod).String()
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if err != nil || len(names) == 0 {
		return err
	}
	return s.underTraffic(when("I try to roll out %q", strings.Join(names, ", ")))
}

// drain is --drain: the busiest node, and then as few more as it takes for every workload behind a load balancer to lose a pod.
func (s *session) drain() error {
	if !s.Drain {
		return nil
	}
	pods, err := s.serving()
	pods = slices.DeleteFunc(pods, func(pod fleet.PodInfo) bool { return pod.Node == "" })
	for _, pod := range pods {
		if id := world.WorkloadOf(pod); id.Kind == "daemonset" {
			s.note(id, fmt.Sprintf("The drain leaves the pods of DaemonSet %q running, as kubectl's does, so it does not test how they stop.",
				id.Name), "use --rollout for that.")
		}
	}
	var nodes []string
	for len(pods) > 0 {
		busiest, load := "", map[string]int{}
		for _, pod := range pods {
			if load[pod.Node]++; load[pod.Node] > load[busiest] {
				busiest = pod.Node
			}
		}
		covered := map[provider.Object]bool{}
		for _, pod := range pods {
			if pod.Node == busiest {
				covered[world.WorkloadOf(pod)] = true
			}
		}
		nodes, pods = append(nodes, busiest), slices.DeleteFunc(pods, func(pod fleet.PodInfo) bool { return covered[world.WorkloadOf(pod)] })
	}
	if err != nil || len(nodes) == 0 {
		return err
	}
	return s.underTraffic(when("I try to drain %q", strings.Join(nodes, ", ")))
}
