package recording

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A Path is that of one packet that stands for all with the same outcome.
type Path struct {
	Title string
	Tone  Tone
	Hops  []Hop
}

// A Hop is what one device did with the packet.
type Hop struct {
	At          time.Duration
	Where, What string
	// Src and Dst are empty where the device did not look at them afresh.
	Src, Dst string
	// NewSrc and NewDst mark an address that differs from the hop before.
	NewSrc, NewDst bool
	Fault          bool
}

// Hops returns a trace with its rewrites marked.
func Hops(t *sim.Trace) (hops []Hop) {
	const most = 40
	var src, dst netip.AddrPort
	called := map[netip.AddrPort]bool{}
	for i, h := range t.Hops {
		if i >= most && h.Cause == "" {
			continue
		}
		hop := Hop{At: h.At, Where: h.Where, What: h.What(), Fault: h.Cause != ""}
		if h.Src.IsValid() {
			hop.Src, hop.Dst = h.Src.String(), h.Dst.String()
			// A dropped answer has the two ends the other way round, which is no rewrite.
			if src.IsValid() && !called[h.Src] {
				hop.NewSrc, hop.NewDst = h.Src != src, h.Dst != dst
			}
			src, dst, called[h.Dst] = h.Src, h.Dst, true
		}
		hops = append(hops, hop)
	}
	return hops
}

// An outcome is the requests of one batch that ended alike.
type outcome struct {
	*traffic.Group
	batch world.Batch
}

// followRequests draws a sample of each outcome, and keeps its way. The same fault in several places is one way.
func (s *set) followRequests() {
	var all []outcome
	for _, b := range s.batches {
		for _, g := range b.Groups {
			all = append(all, outcome{g, b})
			s.draw(g)
		}
	}
	for _, alike := range groupBy(all, func(o outcome) string {
		return fmt.Sprintf("%p %s %s", o.batch.Batch, o.Sample.Describe(), o.Fault.Cause)
	}) {
		first, count := alike[0], 0
		for _, o := range alike {
			count += o.Count
		}
		way := Path{Tone: Bad, Hops: Hops(first.Sample.Trace)}
		way.Title = fmt.Sprintf("%s to %s %s", prose.Count(count, "request"), describe(first.batch.Request),
			traffic.Agree(count, first.Sample.Describe()))
		if first.Sample.Outcome == traffic.Succeeded {
			way.Tone = Good
		}
		s.Paths = append(s.Paths, way)
	}
	const most = 8
	slices.SortStableFunc(s.Paths, func(a, b Path) int { return cmp.Compare(a.Tone, b.Tone) }) // "bad" sorts first
	if len(s.Paths) > most {
		s.Paths, s.WaysLeftOut = slices.Clone(s.Paths[:most]), len(s.Paths)-most
	}
}

func describe(r traffic.Request) string {
	text := fmt.Sprintf("%s port %d", r.Kind, r.Port)
	if url := r.Host + r.Path; url != "" && url != "/" {
		text += " for " + url
	}
	return text
}

// draw colours the links that a sample took, and marks the box at which it failed.
func (s *set) draw(g *traffic.Group) {
	tone, trace := Bad, g.Sample.Trace
	if g.Sample.Outcome == traffic.Succeeded {
		tone = Good
	}
	at := s.Columns[Clients][0]
	for i, hop := range trace.Hops {
		box := s.boxOf(hop.Where, at.Column)
		// The first hop is the client's own, also where that is a node or a pod.
		if box != nil && box.Column > at.Column && i > 0 {
			at = s.advance(at, box, tone)
		}
		if tone == Bad && hop == g.Fault {
			if box == nil {
				mark(at, "then "+hop.What())
			} else {
				mark(box, hop.What())
			}
			return
		}
	}
	// On a connection that a proxy has kept, no hop names the pod.
	if a := trace.Arrival; a != nil && at.Column == Proxies && s.boxes[Pods][a.Pod] != nil {
		at = s.advance(at, s.boxes[Pods][a.Pod], tone)
	}
	if tone == Good {
		return
	}
	// No device dropped it, so the last that it reached gave the answer.
	mark(at, "requests "+g.Sample.Describe())
}

// advance leads a way on to a box, through the firewalls that let it by without a word.
func (s *set) advance(from, to *Box, tone Tone) *Box {
	for _, between := range []Column{OuterFirewalls, InnerFirewalls} {
		guardsIt := between == InnerFirewalls || to.Column == Balancers
		if boxes := s.Columns[between]; from.Column < between && between < to.Column && len(boxes) > 0 && guardsIt {
			s.link(from, boxes[0], tone)
			from = boxes[0]
		}
	}
	if node := s.nodeOf(to); node != nil && from.Column < Nodes {
		s.link(from, node, tone)
		from = node
	}
	s.link(from, to, tone)
	return to
}

func (s *set) nodeOf(pod *Box) *Box {
	for _, l := range s.Links {
		if l.To == pod && l.From.Column == Nodes {
			return l.From
		}
	}
	return nil
}

func mark(b *Box, why string) {
	if !b.Fault {
		b.Fault, b.Tone = true, Bad
		b.say(Bad, why)
	}
}

// boxOf finds a device. A firewall on both sides of the balancer is the one that a packet at that column meets next.
func (s *set) boxOf(name string, at Column) (found *Box) {
	for column, boxes := range s.boxes {
		if box := boxes[name]; box != nil {
			if found = box; Column(column) >= at {
				break
			}
		}
	}
	return found
}

// followProbes keeps the way of a failed health check for each cause.
func (s *set) followProbes(targets []target) {
	failed := slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
		return t.health != sim.Unhealthy || t.probe == nil || t.probe.Passed || t.probe.Trace == nil
	})
	groups := groupBy(failed, func(t target) string {
		fault, _ := t.probe.Trace.Fault()
		return fmt.Sprint(fault.Cause, t.probe.Status)
	})
	const most = 3
	for _, alike := range groups[:min(len(groups), most)] {
		first, others := alike[0], ""
		if n := len(groupBy(alike, func(t target) string { return t.name })) - 1; n > 0 {
			others = " and " + prose.Count(n, "other target")
		}
		s.Paths = append(s.Paths, Path{
			Title: "The health check of " + first.name + others + " fails", Tone: Wary, Hops: Hops(first.probe.Trace),
		})
		if fault, ok := first.probe.Trace.Fault(); ok && (fault.Cause == sim.Denied || fault.Cause == sim.NoRule) {
			if box := s.boxOf(fault.Where, InnerFirewalls); box != nil {
				box.Tone = Bad
				box.say(Bad, "health checks are "+fault.What())
			}
		}
	}
}
