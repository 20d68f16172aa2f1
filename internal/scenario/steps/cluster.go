package steps

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/world"
)

// NamedCloud returns the title of the cloud that a cluster step names, or "".
func (c Call) NamedCloud() string {
	if c.environment != nil {
		if e, err := c.environment(c); err == nil {
			return e.Cloud.Title
		}
	}
	return c.text("cloud")
}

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
		pattern: `a cluster(?: on (?P<cloud>(?i:` + strings.Join(patterns, "|") +
			`)))? with N(nodes) nodes?(?: in N(zones) zones?)?(?P<legacy> and the legacy controller)?`,
		direct: func(s *Scenario, c Call) error {
			_, err := s.rebuild(world.Setup{
				Nodes: c.number("nodes", "the number of nodes", 1, world.MaxNodes),
				Zones: c.numberOr(1, "zones", "the number of zones", 1, world.MaxNodes), Legacy: c.has("legacy"),
			})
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
	}, {
		Group:   TheWorld,
		Usage:   `"nodes" has|have the label "key=value"`,
		Meaning: "As kubectl label --overwrite.",
		Example: `"node-1" has the label "pool=edge"`,
		pattern: `Q(nodes) (?:has|have) the label Q(label)`,
		run: eachNode(func(w *world.World, c Call, node string) error {
			key, value, ok := strings.Cut(c.text("label"), "=")
			if !ok {
				reject(`write the label as "key=value", not %q`, c.text("label"))
			}
			return w.LabelNode(node, key, value)
		}),
	}}
}

func (c Call) nodes() []string {
	nodes := c.names("nodes")
	if len(nodes) == 0 {
		reject(`name at least one node, such as "node-1"`)
	}
	return nodes
}

// eachNode runs a step for every name in its "nodes" part.
func eachNode(run func(w *world.World, c Call, node string) error) func(*world.World, Call) error {
	return func(w *world.World, c Call) error {
		for _, node := range c.nodes() {
			if err := run(w, c, node); err != nil {
				return err
			}
			w.Quiesce()
		}
		return nil
	}
}

// givenSteps build the world as lbsim check does.
func givenSteps(clouds []cloud.Definition) []*Definition {
	var titles []string
	for _, c := range clouds {
		titles = append(titles, regexp.QuoteMeta(c.Title))
	}
	return []*Definition{{
		Group: TheWorld, Argument: Table,
		Usage:   "a cluster [on CLOUD] with these nodes:",
		Meaning: "Starts the world with nodes of your own naming. The columns are name and zone; zones count from 1.",
		Example: "a cluster on AWS with these nodes:",
		pattern: `a cluster(?: on (?P<cloud>(?i:` + strings.Join(titles, "|") + `)))? with these nodes:`,
		direct: func(s *Scenario, c Call) error {
			if len(c.Table) < 2 || !slices.Equal(c.Table[0], []string{"name", "zone"}) {
				reject("the table needs the heading | name | zone | and a row for each node")
			}
			setup := world.Setup{Nodes: len(c.Table) - 1, Zones: 1}
			for _, row := range c.Table[1:] {
				zone, err := strconv.Atoi(row[1])
				if err != nil || zone < 1 {
					reject("the zone of %s must be a number from 1, not %q", row[0], row[1])
				}
				setup.Named, setup.Zones = append(setup.Named, world.NamedNode{Name: row[0], Zone: zone - 1}), max(setup.Zones, zone)
			}
			_, err := s.rebuild(setup)
			return err
		},
	}, {
		Group:   TheWorld,
		Usage:   `"nodes" is|are not Ready`,
		Meaning: "The Nodes say so, and their machines and pods go on working.",
		Example: `"node-2" is not Ready`,
		pattern: `Q(nodes) (?:is|are) not [Rr]eady`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.MarkNotReady(node) }),
	}, {
		Group: TheWorld,
		Usage: "all pods accept whatever they are sent",
		Meaning: "As lbsim check assumes: they take TLS and a PROXY header wherever those come, and " +
			"listen on every numeric targetPort, and wherever a health check calls them directly.",
		Example: "all pods accept whatever they are sent",
		pattern: `all pods accept whatever they are sent`,
		run:     func(w *world.World, _ Call) error { return w.AcceptAnyProtocol() },
	}}
}
