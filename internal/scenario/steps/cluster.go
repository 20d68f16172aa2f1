package steps

import (
	"regexp"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/world"
)

// NamedCloud returns the title of the cloud that a cluster step names, or "".
func (c Call) NamedCloud() string { return c.text("cloud") }

func clusterSteps(clouds []cloud.Definition) []*Definition {
	var titles, patterns []string
	for _, c := range clouds {
		titles, patterns = append(titles, c.Title), append(patterns, regexp.QuoteMeta(c.Title))
	}
	return []*Definition{{
		Group:   TheWorld,
		Usage:   "a cluster [on " + strings.Join(titles, "|") + "] with N nodes [in N zones] [and the legacy controller]",
		Meaning: "Starts the world, in one zone unless said. With no cloud named, the scenario runs once on each selected cloud.",
		Example: "a cluster on AWS with 3 nodes in 3 zones",
		pattern: `a cluster(?: on (?P<cloud>(?i:` + strings.Join(patterns, "|") + `)))? with N(nodes) nodes?(?: in N(zones) zones?)?(?P<legacy> and the legacy controller)?`,
		direct: func(s *Scenario, c Call) error {
			_, err := s.rebuild(c.number("nodes", "the number of nodes", 1, world.MaxNodes), c.numberOr(1, "zones", "the number of zones", 1, world.MaxNodes), c.has("legacy"))
			return err
		},
	}, {
		Group:   TheWorld,
		Usage:   `kube-proxy on "node" has the wrong|right hostname`,
		Meaning: "The wrong one is a name that no Node has.",
		Example: `kube-proxy on "node-1" has the wrong hostname`,
		pattern: `kube-proxy on Q(nodes) has the (?:(?P<wrong>wrong)|right) hostname`,
		run: eachNode(func(w *world.World, c Call, node string) error {
			if c.has("wrong") {
				return w.Fleet.SetProxyHostname(node, node+".corp")
			}
			return w.Fleet.SetProxyHostname(node, node)
		}),
	}, {
		Group:   TheWorld,
		Usage:   `"nodes" has|have no provider ID`,
		Meaning: "The Nodes register again without one and keep their pods.",
		Example: `"node-1, node-2" have no provider ID`,
		pattern: `Q(nodes) (?:has|have) no provider ID`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.Fleet.DropProviderID(node) }),
	}, {
		Group:   TheWorld,
		Usage:   `"nodes" has|have its|their provider ID`,
		Meaning: "Sets the ID that the step above took away.",
		Example: `"node-1, node-2" have their provider ID`,
		pattern: `Q(nodes) (?:has|have) (?:its|their) provider IDs?`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.RestoreProviderID(node) }),
	}}
}

// eachNode runs a step for every name in its "nodes" part.
func eachNode(run func(w *world.World, c Call, node string) error) func(*world.World, Call) error {
	return func(w *world.World, c Call) error {
		nodes := c.names("nodes")
		if len(nodes) == 0 {
			reject(`name at least one node, such as "node-1"`)
		}
		for _, node := range nodes {
			if err := run(w, c, node); err != nil {
				return err
			}
			w.Quiesce()
		}
		return nil
	}
}
