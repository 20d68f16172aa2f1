package steps

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// maxReplicas is far above what one Service has in practice.
const maxReplicas = 10_000

func changeSteps() []*Definition {
	return []*Definition{{
		Group: Changes, Argument: DocString,
		Usage:   "I apply:",
		Meaning: "As kubectl apply. A rejection fails the step.",
		Example: "I apply:",
		pattern: `I apply:`,
		run:     applyDocString,
	}, {
		Group:   Changes,
		Usage:   `I apply "PATH"`,
		Meaning: "A file, a folder or a kustomization. The path is relative to the feature file.",
		Example: `I apply "manifests/web.yaml"`,
		pattern: `I apply Q(path)`,
		check:   checkPath,
		run:     applyPath,
	}, {
		Group: Changes,
		Usage: `I apply the chart "PATH" [with values "FILES"]`,
		Meaning: "As helm template renders it, for the release release-name and this cluster's version. " +
			"Its dependencies must be in its charts folder.",
		Example: `I apply the chart "charts/web" with values "prod.yaml"`,
		pattern: `I apply the (?P<chart>chart) Q(path)(?: with values Q(values))?`,
		check:   checkPath,
		run:     applyPath,
	}, {
		Group: Changes, Argument: DocString,
		Usage:   `applying this is refused with "text":`,
		Meaning: "Passes if the manifest is rejected with a reason that holds the text.",
		Example: `applying this is refused with "must be a valid CIDR":`,
		pattern: `applying this is refused with TEXT(text):`,
		run: func(w *world.World, c Call) error {
			if strings.TrimSpace(c.text("text")) == "" {
				reject("give a part of the reason: any refusal holds an empty text, also that of a mistyped manifest")
			}
			err := applyDocString(w, c)
			if err == nil {
				return errors.New("the manifest was accepted")
			}
			if !strings.Contains(err.Error(), c.text("text")) {
				return fmt.Errorf("it was refused for another reason: %w", err)
			}
			return nil
		},
	}, {
		Group: Changes, Argument: DocString,
		Usage:   `I patch KIND "name" with:`,
		Meaning: "A JSON merge patch, written as YAML.",
		Example: `I patch service "web" with:`,
		pattern: `I patch (?P<kind>[\w.]+) Q(name) with:`,
		run: func(w *world.World, c Call) error {
			_, err := w.Kubectl.Patch(w.Context(), c.text("kind"), c.text("name"), []byte(c.DocString))
			return err
		},
	}, {
		Group:   Changes,
		Usage:   `I delete KIND "name"`,
		Meaning: "KIND is service, ingress, deployment, pod, node and so on. A node's machine goes with it.",
		Example: `I delete service "web"`,
		pattern: `I delete (?P<kind>[\w.]+) Q(name)`,
		run:     func(w *world.World, c Call) error { return w.Delete(c.text("kind"), c.text("name")) },
	}, {
		Group:   Changes,
		Usage:   "I delete the cluster",
		Meaning: "Its controllers stop and its machines go, with no clean-up in the cloud.",
		Example: "I delete the cluster",
		pattern: `I delete the cluster`,
		run:     func(w *world.World, _ Call) error { return w.DeleteCluster() },
	}, {
		Group:   Changes,
		Usage:   `I scale "name" to N replicas`,
		Meaning: "A Deployment, a StatefulSet or the pods of a pods step.",
		Example: `I scale "web" to 5 replicas`,
		pattern: `I scale Q(name) to N(replicas) replicas?`,
		run: func(w *world.World, c Call) error {
			return w.Fleet.Scale(c.text("name"), c.number("replicas", "the number of replicas", 0, maxReplicas))
		},
	}, {
		Group:   Changes,
		Usage:   `I roll out "name"`,
		Meaning: "Replaces the pods by the workload's own update strategy.",
		Example: `I roll out "web"`,
		pattern: `I roll out Q(name)`,
		run:     func(w *world.World, c Call) error { return w.Fleet.RollOut(c.text("name")) },
	}, {
		Group:   Changes,
		Usage:   "I add a node [in a new zone]",
		Meaning: "It takes the next number, and the zones in turn.",
		Example: "I add a node",
		pattern: `I add a node(?P<newZone> in a new zone)?`,
		run: func(w *world.World, c Call) error {
			_, err := w.AddNode(c.has("newZone"))
			return err
		},
	}, {
		Group:   Changes,
		Usage:   `I drain "node"`,
		Meaning: "Cordons it and evicts its pods, within their PodDisruptionBudgets.",
		Example: `I drain "node-2"`,
		pattern: `I drain Q(nodes)`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.Fleet.Drain(node) }),
	}, {
		Group:   Changes,
		Usage:   "I drain every node in turn",
		Meaning: "As an upgrade in place does. It always waits for each drain, and uncordons the node after it.",
		Example: "I drain every node in turn",
		pattern: `I drain every node in turn`,
		run:     func(w *world.World, _ Call) error { return w.DrainEveryNode() },
	}, {
		Group:   Changes,
		Usage:   `"node" is reclaimed after N seconds`,
		Meaning: "A spot machine's notice. The node is drained at once, and goes with its machine after that time, whatever is still on it.",
		Example: `"node-2" is reclaimed after 120 seconds`,
		pattern: `Q(nodes) (?:is|are) reclaimed after {duration}`,
		run:     eachNode(func(w *world.World, c Call, node string) error { return w.ReclaimNode(node, c.duration()) }),
	}, {
		Group:   Changes,
		Usage:   `"node" fails`,
		Meaning: "A failed node drops every packet.",
		Example: `"node-2" fails`,
		pattern: `Q(nodes) fails?`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.Fleet.FailNode(node) }),
	}, {
		Group:   Changes,
		Usage:   "N seconds|minutes|hours pass",
		Meaning: "Virtual time, which costs next to nothing.",
		Example: "5 minutes pass",
		pattern: `{duration} pass(?:es)?`,
		direct: func(s *Scenario, c Call) error {
			w, err := s.World()
			if err != nil {
				return err
			}
			return w.Wait(c.wait, c.duration())
		},
	}}
}

func applyDocString(w *world.World, c Call) error {
	objects, err := c.objects(w)
	if err != nil {
		return err
	}
	return w.Apply(objects...)
}

// objects reads the step's doc string.
func (c Call) objects(w *world.World) ([]manifest.Object, error) {
	if c.Objects != nil {
		return c.Objects, nil
	}
	return parse(w, c.File, []byte(c.DocString), c.DocLine)
}

func parse(w *world.World, file string, data []byte, firstLine int) ([]manifest.Object, error) {
	objects, err := manifest.Options{FirstLine: firstLine, Custom: w.Kubectl.Custom}.Parse(file, data)
	if err == nil && len(objects) == 0 {
		err = errors.New("the manifest holds no object to apply")
	}
	return objects, err
}
