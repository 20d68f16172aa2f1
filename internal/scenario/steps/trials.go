package steps

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// trialSteps make the changes of lbsim check.
func trialSteps() []*Definition {
	return []*Definition{{
		Group: TheWorld,
		Usage: "changes come at the worst moment",
		Meaning: "Health checks and kube-proxy notice each change as late as they can. " +
			"Background traffic that begins after this keeps DNS answers as long as it may, " +
			"and adds a request for each pod in the instant that it stops. What a change loses then does not depend on the seed.",
		Example: "changes come at the worst moment",
		pattern: `changes come at the worst moment`,
		run:     func(w *world.World, _ Call) error { return w.UseWorstTiming() },
	}, {
		Group: Changes, Argument: DocString,
		Usage: `I try to [prune "objects" and] apply:`,
		Meaning: "As I apply, but a refusal, a stall or a lost address does not fail the step: " +
			"`the check finds no errors` judges it, and must follow. " +
			"The objects, such as service/default/web, are deleted once the rest is applied, as Helm does it.",
		Example: "I try to apply:",
		pattern: `I try to (?:prune Q(pruned) and )?apply:`,
		trial:   tryToApply,
	}, {
		Group: Changes,
		Usage: `I try to [prune "objects" and] apply "PATHS" [with values "FILES"]`,
		Meaning: "The same, with what bears on traffic in some files, folders, charts and kustomizations, as lbsim check reads them. " +
			"It leaves out their TLS key pairs: make those with `a TLS secret`.",
		Example: `I try to apply "deploy/"`,
		pattern: `I try to (?:prune Q(pruned) and )?apply Q(paths)(?: with values Q(values))?`,
		check:   checkPath,
		trial:   tryToApply,
	}, {
		Group: Changes, Argument: DocString,
		Usage:   `I try to [prune "objects" and] apply "PATHS" [with values "FILES"] and:`,
		Meaning: "The same, with more objects. Each takes the place of the one of its name in the files.",
		Example: `I try to apply "deploy/" and:`,
		pattern: `I try to (?:prune Q(pruned) and )?apply Q(paths)(?: with values Q(values))? and:`,
		check:   checkPath,
		trial:   tryToApply,
	}, {
		Group:   Changes,
		Usage:   `I try to prune "objects"`,
		Meaning: "The same, with nothing to apply.",
		Example: `I try to prune "service/default/web"`,
		pattern: `I try to prune Q(pruned)`,
		trial:   tryToApply,
	}, {
		Group: Changes,
		Usage: `I try to roll out "names"`,
		Meaning: "All at once, as in an upgrade of a chart, and on the same terms. " +
			"Where two kinds share a name, write \"deployment/namespace/name\".",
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
	var objects []manifest.Object
	if c.Argument == DocString {
		objects = must(c.objects(w))
	}
	if c.has("paths") {
		inFiles := slices.DeleteFunc(input.Plain(must(c.load(w, c.names("paths"))), w.Config.Environment.Kubernetes.Minor,
			w.Config.Clouds), func(o manifest.Object) bool {
			return slices.ContainsFunc(objects, func(given manifest.Object) bool { return FullName(given) == FullName(o) })
		})
		objects = append(inFiles, objects...)
		manifest.Sort(objects)
	}
	t, sources := &world.Trial{Change: "apply", Name: "the change"}, w.Sources()
	for _, name := range c.names("pruned") {
		i := slices.IndexFunc(sources, func(o manifest.Object) bool { return world.ID(o).String() == name || FullName(o) == name })
		if i < 0 {
			reject(`no manifest has made %q: write it as "service/default/web"`, name)
		}
		t.Pruned = append(t.Pruned, sources[i])
	}
	if len(objects)+len(t.Pruned) == 0 {
		reject(`name an object, such as "service/default/web"`)
	}
	t.About = world.ID(slices.Concat(objects, t.Pruned)[0])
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
		// Helm and Argo CD delete nothing after a failure.
		if t.Refused != nil {
			t.Pruned = nil
		}
		for _, o := range t.Pruned {
			kind, name, _ := strings.Cut(FullName(o), "/")
			if err := w.Delete(kind, name); err != nil {
				return err
			}
		}
		return nil
	})
}

// FullName adds its group to a custom kind, since Istio and the Gateway API each have a Gateway.
func FullName(o manifest.Object) string {
	id := world.ID(o)
	if kind := kinds.Of(o.GroupVersionKind()); kind.Type == nil {
		id.Kind += "." + kind.Group
	}
	return id.String()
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
			if _, applied := w.Source(world.WorkloadOf(pod)); applied && world.WorkloadOf(pod).Kind != "daemonset" &&
				slices.Contains(nodes, pod.Node) {
				t.About = world.WorkloadOf(pod)
			}
		}
		return err
	})
}
