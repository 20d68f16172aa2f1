package steps

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// measureOutcomes judge how many requests failed, how long they took and how they were spread.
func measureOutcomes() []*Definition {
	return []*Definition{{
		Group:   Outcomes,
		Usage:   "at most N requests fail",
		Meaning: "In all, where several batches are judged.",
		Example: "at most 3 requests fail",
		pattern: `at most N(count) requests? fails?`,
		run:     atMostFail,
	}, {
		Group:   Outcomes,
		Usage:   "N% of requests take less than N milliseconds|seconds",
		Meaning: "At least so many succeed in that time, from the first packet to the end of the answer.",
		Example: "99% of requests take less than 200 milliseconds",
		pattern: `(?:at least )?N(percent)% of (?:the )?requests take less than {duration}`,
		run: judge(func(w *world.World, c Call, b world.Batch) error {
			if w.Config.Speed > 1 {
				return cloud.Unsupported("the time that a request takes means nothing when only some intervals are shortened: use --speed 1")
			}
			quick, slowest := b.QuickerThan(c.duration())
			if share(quick, b.Sent) >= c.percent("percent") {
				return nil
			}
			if b.Succeeded == 0 {
				return errors.New("None did: " + b.Summary())
			}
			return fmt.Errorf("%.2f%% did, and the slowest success took %s: %s",
				share(quick, b.Sent), slowest.Round(100*time.Microsecond), b.Summary())
		}),
	}, {
		Group: Outcomes,
		Usage: "the change takes less than N seconds|minutes",
		Meaning: "From the latest change until pods, controllers and health checks have settled; it waits for that. " +
			"Changes that overlap count as one, and one that a controller keeps failing at has not finished.",
		Example: "the change takes less than 5 minutes",
		pattern: `the change takes less than {duration}`,
		run: func(w *world.World, c Call) error {
			if w.Config.Speed > 1 {
				return cloud.Unsupported("the time that a change takes means nothing when only some intervals are shortened: use --speed 1")
			}
			limit := c.duration()
			took, err := w.ChangeDuration()
			if err == nil && took >= limit {
				return fmt.Errorf("It took %s.", took.Round(time.Millisecond))
			}
			return err
		},
	}, {
		Group:   Outcomes,
		Usage:   "no pod gets more than N% of the requests",
		Meaning: "Of those that reached a pod; at least one must have.",
		Example: "no pod gets more than 40% of the requests",
		pattern: `no pod gets more than N(percent)% of (?:the )?requests`,
		run: judgeArrivals(func(_ *world.World, c Call, b world.Batch) error {
			for _, pod := range slices.Sorted(maps.Keys(b.Pods)) {
				if got := share(b.Pods[pod], b.Arrived); got > c.percent("percent") {
					return fmt.Errorf("%s got %.1f%%: %w", pod, got, reached(b))
				}
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   `service "name" gets between N% and N% of the requests`,
		Meaning: "The share of all that were sent which reached pods that it selects. Both ends count.",
		Example: `service "web" gets between 40% and 60% of the requests`,
		pattern: `service Q(name) gets between N(least)% and N(most)% of (?:the )?requests`,
		run:     judgeArrivals(serviceShare),
	}, {
		Group: Outcomes,
		Usage: "no request crosses a zone",
		Meaning: "For each that reached a pod, that pod is in the zone of the node that the request entered, of the load balancer's " +
			"address if that has one, and of the client if that is in the cluster. At least one must have.",
		Example: "no request crosses a zone",
		pattern: `no request crosses a zone`,
		run:     judgeArrivals(crossesNoZone),
	}}
}

func share(part, whole int) float64 { return float64(100*part) / float64(whole) }

func (c Call) percent(name string) float64 { return c.decimal(name, "a percentage", 0, 100) }

func atMostFail(w *world.World, c Call) error {
	batches, failed := must(w.LatestBatches()), 0
	for _, b := range batches {
		if w.Config.Speed > 1 && b.During != "" {
			return cloud.Unsupported("the number of requests that a change loses means nothing when time is shortened: use --speed 1")
		}
		failed += b.Failed()
	}
	if failed <= c.number("count", "the number of requests", 0, maxRequests) {
		return nil
	}
	worst := slices.MaxFunc(batches, func(a, b world.Batch) int { return a.Failed() - b.Failed() })
	seen := fmt.Sprintf("%s failed. %s%s", prose.Count(failed, "request"), which(worst, batches), worst.Summary())
	return &Mismatch{seen, worst.Failures()[0].Sample.Trace}
}

// podsReached returns the pod at the end of each of a batch's courses, also if it has gone since.
func podsReached(w *world.World, b world.Batch) map[traffic.Course]fleet.PodInfo {
	byName, pods := map[string]fleet.PodInfo{}, map[traffic.Course]fleet.PodInfo{}
	for _, pod := range w.Fleet.AllPods() {
		byName[pod.Namespace+"/"+pod.Name] = pod
	}
	for course := range b.Courses {
		if pod, found := byName[course.Pod.String()]; found {
			pods[course] = pod
		}
	}
	return pods
}

func serviceShare(w *world.World, c Call, b world.Batch) error {
	least, most, svc, count := c.percent("least"), c.percent("most"), c.object(w).Service(), 0
	if least > most {
		reject("write the smaller share first")
	}
	for course, pod := range podsReached(w, b) {
		if world.Selects(svc, pod.Object) {
			count += b.Courses[course]
		}
	}
	if got := share(count, b.Sent); got < least || got > most {
		return fmt.Errorf("it got %.1f%%: %w", got, reached(b))
	}
	return nil
}

func crossesNoZone(w *world.World, _ Call, b world.Batch) error {
	type stop struct{ name, zone string }
	onNode := func(name, node string) stop {
		info, _ := w.Fleet.Node(node)
		return stop{name, info.Zone}
	}
	var client stop
	for _, node := range w.Fleet.Nodes() {
		if slices.Contains(b.Client.Host.Addresses(), node.Address) {
			client = onNode(b.Client.Name, node.Name)
		}
	}
	balancer, _ := w.Balancer(b.Request.Address)
	crossings, total := map[string]int{}, 0
	for course, pod := range podsReached(w, b) {
		way := []stop{client, {}, onNode(course.Node, course.Node), onNode("pod "+pod.Name, pod.Node)}
		for _, f := range balancer.Device.Frontends {
			if f.Address == course.Frontend {
				way[1] = stop{"the load balancer", f.Zone}
			}
		}
		way = slices.DeleteFunc(way, func(s stop) bool { return s.zone == "" })
		if i := slices.IndexFunc(way, func(s stop) bool { return s.zone != way[0].zone }); i > 0 {
			crossings[fmt.Sprintf("from %s in %s to %s in %s", way[i-1].name, way[i-1].zone, way[i].name, way[i].zone)] += b.Courses[course]
			total += b.Courses[course]
		}
	}
	if total == 0 {
		return nil
	}
	commonest := slices.MinFunc(slices.Collect(maps.Keys(crossings)), func(a, b string) int {
		return cmp.Or(crossings[b]-crossings[a], cmp.Compare(a, b))
	})
	return fmt.Errorf("%d of %s did, %d of them %s", total, prose.Count(b.Arrived, "request"), crossings[commonest], commonest)
}
