package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// A probeRun is the requests from one client to one route.
type probeRun struct {
	door   world.Provision
	route  frontdoor.Route
	kind   traffic.Kind
	client *traffic.Client
	// pace has no Count for background traffic.
	pace     traffic.Pace
	intruder bool
	// direct follows no redirect.
	direct bool
	batch  world.Batch
}

// kindFor returns "" for a protocol that the network cannot carry. The listener decides:
// what the pods speak counts only where the load balancer leaves the bytes alone.
func (s *session) kindFor(door world.Provision, r frontdoor.Route) traffic.Kind {
	l := door.Balancer.Listener(r.Port, r.Protocol)
	switch {
	case r.Protocol == corev1.ProtocolUDP:
		return traffic.UDP
	case r.Protocol == corev1.ProtocolSCTP:
		return ""
	case s.multiplexedKind(door, r, l) != "":
		return s.multiplexedKind(door, r, l)
	case l.Proxy != nil && len(l.Proxy.Certificates) > 0:
		return traffic.HTTPS
	case l.Proxy != nil && (l.Proxy.HTTP != nil || door.Balancer.Pool(l.Pool).TLS), !s.endsInTLS(door, r):
		return traffic.HTTP
	}
	return traffic.HTTPS
}

// rateFor keeps a client that calls every route at once under the throttle, with room for a redirect.
func (s *session) rateFor(door world.Provision, wanted float64) float64 {
	if throttle := door.Balancer.Throttle(); throttle > 0 {
		return max(min(wanted, float64(throttle)/float64(2*s.routesThrough(door))), 0.001)
	}
	return wanted
}

// routesThrough counts the routes that share a door's load balancer through a proxy, or else its own.
func (s *session) routesThrough(door world.Provision) (routes int) {
	entry := cmp.Or(door.Entry, door.ID)
	all, _ := s.world.FrontDoors()
	for _, other := range all {
		if other.ID == entry || other.Entry == entry {
			routes += len(other.Routes)
		}
	}
	return max(routes, 1)
}

func (p *probeRun) from() string {
	return fmt.Sprintf("%s at %q", p.client.Name, p.client.Host.Address())
}

// where words the request. A body makes it a POST.
func (p *probeRun) where(withBody bool) string {
	where := fmt.Sprintf("to %s %q on port %d", p.door.ID.Kind, p.door.ID.Namespace+"/"+p.door.ID.Name, p.route.Port)
	if p.route.Rule != nil {
		where += fmt.Sprintf(" for %q", p.route.Sample.Host+p.route.Sample.Path)
	}
	if withBody {
		where += " with a body of 1 byte"
	}
	if p.route.Header != "" {
		where += fmt.Sprintf(" with the header %q", p.route.Header)
	}
	return where
}

// step starts the requests in the background.
func (p *probeRun) step() step {
	client, kind, where, rate := p.from(), p.kind, p.where(p.route.Post), strconv.FormatFloat(p.pace.PerSecond, 'f', -1, 64)
	if p.route.Rule != nil && !p.route.Leaves && !p.direct {
		where += " following redirects"
	}
	if p.pace.Count == 0 {
		return when("%s keeps sending %s %s requests per second %s without waiting", client, rate, kind, where)
	}
	line := when("%s sends %d %s requests %s at %s per second", client, p.pace.Count, kind, where, rate)
	if p.pace.KeptAlive > 0 {
		line.text += fmt.Sprintf(" over %d kept-alive connections", p.pace.KeptAlive)
	}
	line.text += " without waiting"
	return line
}

// startSteps has the routes of a throttled front door take turns.
func startSteps(runs []*probeRun) (lines []step) {
	for i, p := range runs {
		if i > 0 && p.door.Balancer.Throttle() > 0 && !p.route.Same(runs[i-1].route) {
			lines = append(lines, when("%.0f milliseconds pass without waiting", 1000/p.pace.PerSecond/float64(len(p.door.Routes))))
		}
		lines = append(lines, p.step())
	}
	return lines
}

// mostAtOnce is how many runs send together. Each connection holds a stack and buffers at every hop until its run ends.
const mostAtOnce = 64

// sendAll sends runs that have a count, in turns if there are many.
func (s *session) sendAll(runs []*probeRun) error {
	done := 0
	for some := range slices.Chunk(runs, mostAtOnce) {
		s.progress(fmt.Sprintf("sending requests, %d%%", 100*done/len(runs)))
		if err := s.send(some, startSteps(some)); err != nil {
			return err
		}
		done += len(some)
	}
	return nil
}

// send runs the steps that start some runs, and what goes on meanwhile, and gives each run its batch.
func (s *session) send(runs []*probeRun, lines []step) error {
	earlier := len(s.world.Batches())
	if len(runs) > 0 {
		lines = append(lines, when("the clients stop sending"))
	}
	if err := s.do(lines...); err != nil {
		return err
	}
	for i, batch := range s.world.Batches()[earlier:] {
		runs[i].batch = batch
	}
	return nil
}
