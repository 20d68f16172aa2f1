package steps

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// trialSteps make the changes of lbsim check.
func trialSteps() []*Definition {
	return []*Definition{{
		Group: TheWorld,
		Usage: "changes come at the worst moment",
		Meaning: "Health checks and kube-proxy notice each change as late as they can. Background traffic that begins after this keeps DNS answers as long as it may, " +
			"and adds a request for each pod in the instant that it stops. What a change loses then does not depend on the seed.",
		Example: "changes come at the worst moment",
		pattern: `changes come at the worst moment`,
		run:     func(w *world.World, _ Call) error { return w.UseWorstTiming() },
	}, {
		Group: Changes, Argument: DocString,
		Usage:   "I try to apply:",
		Meaning: "As I apply, but a refusal, a stall or a lost address does not fail the step: `the check finds no errors` judges it, and must follow.",
		Example: "I try to apply:",
		pattern: `I try to apply:`,
		trial:   tryToApply,
	}, {
		Group:   Changes,
		Usage:   `I try to roll out "names"`,
		Meaning: "All at once, as in an upgrade of a chart, and on the same terms. Where two kinds share a name, write \"deployment/namespace/name\".",
		Example: `I try to roll out "web"`,
		pattern: `I try to roll out Q(names)`,
		trial:   tryToRollOut,
	}, {
		Group:   Changes,
		Usage:   `I try to drain "nodes"`,
		Meaning: "In turn, and on the same terms. Each but the last is uncordoned again.",
		Example: `I try to drain "node-1"`,
		pattern: `I try to drain Q(nodes)`,
		trial:   tryToDrain,
	}}
}

func tryToApply(w *world.World, c Call) error {
	objects := must(c.objects(w))
	t := &world.Trial{Change: "apply", Name: "the change", About: world.ID(objects[0])}
	for _, o := range slices.Backward(objects) {
		if kind := o.GetKind(); kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet" {
			t.About = world.ID(o)
		}
	}
	return w.Try(t, func() error {
		for _, o := range objects {
			err := w.Apply(o)
			if rejection, ok := errors.AsType[*world.Rejection](err); ok {
				t.Refused = append(t.Refused, rejection)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

func tryToRollOut(w *world.World, c Call) error {
	t, pods := &world.Trial{Change: "rollout", Name: "the rollout"}, w.Fleet.Pods()
	var rolling []string
	for _, name := range c.names("names") {
		i := slices.IndexFunc(pods, func(p fleet.PodInfo) bool {
			return p.Workload == name || p.Namespace+"/"+p.Workload == name || world.WorkloadOf(p).String() == name
		})
		if i < 0 {
			reject("no workload called %q has a pod", name)
		}
		if id := world.WorkloadOf(pods[i]); rolls(w, id) {
			if rolling = append(rolling, name); len(rolling) == 1 {
				t.About = id
			}
		} else {
			t.Skipped = append(t.Skipped, id)
		}
	}
	if len(rolling)+len(t.Skipped) == 0 {
		reject(`name a workload, such as "web"`)
	}
	return w.Try(t, func() (err error) {
		for _, name := range rolling {
			err = errors.Join(err, w.Fleet.RollOut(name))
		}
		return err
	})
}

// rolls reports whether a workload replaces its pods when it is restarted. Those of a pods step do.
func rolls(w *world.World, id provider.Object) bool {
	source, applied := w.Source(id)
	if !applied {
		return true
	}
	paused, _, _ := unstructured.NestedBool(source.Object, "spec", "paused")
	strategy, _, _ := unstructured.NestedString(source.Object, "spec", "updateStrategy", "type")
	partition, _, _ := unstructured.NestedInt64(source.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	replicas, _, _ := unstructured.NestedInt64(source.Object, "spec", "replicas")
	return id.Kind != "pod" && !paused && strategy != "OnDelete" && partition < max(replicas, 1)
}

func tryToDrain(w *world.World, c Call) error {
	nodes := c.nodes()
	t := &world.Trial{Change: "drain", Name: "the drain of " + prose.List(nodes), About: provider.Object{Kind: "node", Name: nodes[0]}}
	return w.Try(t, func() error {
		err := w.DrainInTurn(nodes)
		for _, pod := range slices.Backward(w.Fleet.Pods()) {
			if _, applied := w.Source(world.WorkloadOf(pod)); applied && world.WorkloadOf(pod).Kind != "daemonset" && slices.Contains(nodes, pod.Node) {
				t.About = world.WorkloadOf(pod)
			}
		}
		return err
	})
}
