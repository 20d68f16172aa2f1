package steps

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

// longestDelay is past every timeout that a packet could still meet.
const longestDelay = 10 * time.Minute

func faultSteps() []*Definition {
	end := `(?:node|` + doorKinds + `) "[^"]*"|the nodes|internet clients|VPC clients`
	path := `the path to (?P<to>` + end + `)(?: from (?P<from>` + end + `))? `
	return []*Definition{{
		Group:   Changes,
		Usage:   `"node" recovers`,
		Meaning: "A failed node comes back, with the pods that have not been evicted.",
		Example: `"node-2" recovers`,
		pattern: `Q(nodes) recovers?`,
		run:     eachNode(func(w *world.World, _ Call, node string) error { return w.Fleet.RecoverNode(node) }),
	}, {
		Group:   Changes,
		Usage:   `zone "name"|the zone of "node" fails|recovers`,
		Meaning: "Every node in it does. The load balancer's own address in that zone stays up.",
		Example: `the zone of "node-2" fails`,
		pattern: `(?:zone Q(zone)|the (?P<of>zone of) Q(node)) (?:(?P<fails>fails)|recovers)`,
		run:     changeZone,
	}, {
		Group:   Changes,
		Usage:   `kube-proxy on "node" freezes|catches up`,
		Meaning: "Frozen, it keeps its rules and answers health checks by them.",
		Example: `kube-proxy on "node-1" freezes`,
		pattern: `kube-proxy on Q(nodes) (?:(?P<frozen>freezes|is frozen)|catches up)`,
		run:     eachNode(func(w *world.World, c Call, node string) error { return w.Fleet.FreezeProxy(node, c.has("frozen")) }),
	}, {
		Group:   Changes,
		Usage:   "the path to END [from END] loses N% of packets",
		Meaning: "In both directions, health checks too. Without a second end, from everything.",
		Example: `the path to node "node-1" loses 5% of packets`,
		pattern: path + `loses N(percent)% of (?:its )?packets`,
		run: func(w *world.World, c Call) error {
			loss := c.decimal("percent", "the percentage of packets lost", 0, 100) / 100
			return c.impair(w, func(i *sim.Impairment) { i.Loss = loss })
		},
	}, {
		Group:   Changes,
		Usage:   "the path to END [from END] delays packets by N milliseconds [with N milliseconds of jitter]",
		Meaning: "Each way. Jitter adds up to that much more to each packet, which reorders some.",
		Example: "the path to internet clients delays packets by 80 milliseconds with 20 milliseconds of jitter",
		pattern: path + `delays packets by {duration}(?: with N(jitter) (?P<jitterUnit>millisecond|second)s? of jitter)?`,
		run: func(w *world.World, c Call) error {
			delay, jitter := c.duration(), time.Duration(0)
			if c.has("jitter") {
				jitter = c.durationOf("jitter", "jitterUnit")
			}
			if delay+jitter > longestDelay {
				return fmt.Errorf("a packet can be delayed by at most %.0f minutes: to cut the path, have it lose 100%% of packets",
					longestDelay.Minutes())
			}
			return c.impair(w, func(i *sim.Impairment) { i.Delay, i.Jitter = delay, jitter })
		},
	}, {
		Group:   Changes,
		Usage:   "every path is mended",
		Meaning: "Ends all loss, delay and jitter.",
		Example: "every path is mended",
		pattern: `every path is mended`,
		run: func(w *world.World, _ Call) error {
			w.MendPaths()
			return nil
		},
	}}
}

func changeZone(w *world.World, c Call) error {
	if w.Config.Cloud.MaxZones == 1 {
		return cloud.Unsupported(w.Config.Cloud.Title + " has no zones")
	}
	zone := c.text("zone")
	if c.has("of") {
		zone = must(w.Fleet.Node(c.text("node"))).Zone
	}
	var zones []string
	var nodes []fleet.NodeInfo
	for _, n := range w.Fleet.Nodes() {
		if n.Deleted {
			continue
		}
		if !slices.Contains(zones, n.Zone) {
			zones = append(zones, n.Zone)
		}
		if n.Zone == zone && (c.has("fails") || n.Failed) {
			nodes = append(nodes, n)
		}
	}
	change := w.Fleet.RecoverNode
	switch {
	case !slices.Contains(zones, zone):
		return fmt.Errorf("no node is in zone %q; the cluster is in %s", zone, cmp.Or(prose.List(zones), "none"))
	case len(nodes) == 0:
		return fmt.Errorf("no node in zone %q has failed, so it cannot recover", zone)
	case c.has("fails"):
		change = w.Fleet.FailNode
	}
	for _, n := range nodes {
		if err := change(n.Name); err != nil {
			return err
		}
		w.Quiesce()
	}
	return nil
}

func (c Call) impair(w *world.World, edit func(*sim.Impairment)) error {
	to, from := c.text("to"), c.text("from")
	if to == from && to != "the nodes" {
		return fmt.Errorf("a path needs two ends, and both are %s", to)
	}
	w.Impair([2]string{to, from}, addressesOf(w, to), addressesOf(w, from), edit)
	return nil
}

// addressesOf returns those that one end of a path has now, or none for an end that is left out.
func addressesOf(w *world.World, end string) (ranges []netip.Prefix) {
	add := func(addresses ...netip.Addr) {
		for _, a := range addresses {
			ranges = append(ranges, netip.PrefixFrom(a, a.BitLen()))
		}
	}
	kind, name, _ := strings.Cut(strings.TrimSuffix(end, `"`), ` "`)
	switch kind {
	case "internet clients", "VPC clients":
		return w.ClientRanges(kind == "internet clients")
	case "the nodes":
		for _, n := range w.Fleet.Nodes() {
			add(n.Address)
		}
	case "node":
		add(must(w.Fleet.Node(name)).Address)
	case "":
	default:
		balancer, _ := w.Balancer(must(w.Find(kind, name)).Address())
		for _, f := range balancer.Device.Frontends {
			add(f.Address)
			add(f.Sources...)
		}
		if len(ranges) == 0 {
			reject("%s has no load balancer, so no path leads to it", end)
		}
	}
	return ranges
}
