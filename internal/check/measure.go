package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

const (
	// requests go to each route, and intrusions to each port from a client that should be kept out.
	requests   = 100
	intrusions = 10
	perSecond  = 50
	// An Ingress chooses a target for each request, so more connections would only add handshakes.
	ingressConnections = 4
)

// A trial is the requests from one client to one route.
type trial struct {
	*entrance
	route    route
	client   *traffic.Client
	pace     traffic.Pace
	intruder bool
	batch    world.Batch
}

// rate keeps a client that calls every route at once under the throttle, with room for a redirect.
func (e *entrance) rate(wanted float64) float64 {
	if throttle := e.balancer.Throttle(); throttle > 0 {
		return max(min(wanted, float64(throttle)/float64(2*len(e.routes))), 0.001)
	}
	return wanted
}

// where is the end of a step that sends the trial's requests.
func (t *trial) where() string {
	id, r := t.ID(), t.route.request
	text := fmt.Sprintf("to %s %q on port %d", id.Kind, id.Namespace+"/"+id.Name, r.Port)
	if t.route.rule != nil {
		text += fmt.Sprintf(" for %q following redirects", r.Host+r.Path)
	}
	return text
}

func (t *trial) perSecond() string { return strconv.FormatFloat(t.pace.PerSecond, 'f', -1, 64) }

// start has the routes of a throttled entrance take turns.
func (s *session) start(trials []*trial) error {
	for i, t := range trials {
		if i > 0 && t.balancer.Throttle() > 0 && !t.route.same(trials[i-1].route) {
			if err := s.world.Pass(time.Duration(float64(time.Second) / t.pace.PerSecond / float64(len(t.routes)))); err != nil {
				return err
			}
		}
		s.world.KeepSending(t.client, t.ID(), t.route.request, t.pace)
	}
	return nil
}

func (s *session) finish(trials []*trial) error {
	batches, err := s.world.FinishTraffic()
	for i := range min(len(trials), len(batches)) {
		trials[i].batch = batches[i]
	}
	return err
}

// measure sends the requests to everything at once, and writes down the results.
func (s *session) measure() error {
	entrances, err := s.entrances()
	if err != nil {
		return err
	}
	var all []*trial
	trials := map[*entrance][]*trial{}
	for _, e := range entrances {
		if trials[e], err = s.plan(e); err != nil {
			return err
		}
		all = append(all, trials[e]...)
	}
	for i, t := range all {
		if i > 0 && t.balancer.Throttle() > 0 {
			// A scenario sends its batches back to back, and the throttle counts across them.
			s.say(when, "1 second passes")
		}
		s.say(when, "%s sends %d %s requests %s at %s per second", spell(t.client), t.pace.Count, t.route.request.Kind, t.where(), t.perSecond())
	}
	if err := errors.Join(s.start(all), s.finish(all)); err != nil {
		return err
	}
	for _, t := range all {
		s.batches = append(s.batches, t.batch)
	}
	for _, e := range entrances {
		for _, r := range e.routes {
			s.outcome.Results = append(s.outcome.Results, s.result(e, r, trials[e]))
		}
		s.assumeApplication(e, trials[e])
		for _, port := range slices.Sorted(maps.Keys(e.intent.Unserved)) {
			s.remarks = append(s.remarks, input.Assumed(s.source(e.ID()), fmt.Sprintf("No client calls port %d, which %s leaves out.", port, e.intent.Unserved[port]),
				"remove the annotation if any does."))
		}
	}
	return nil
}

func (s *session) plan(e *entrance) (trials []*trial, err error) {
	if !e.provisioned {
		return nil, nil
	}
	welcome, err := s.welcome(e)
	if len(welcome) == 0 {
		s.remark(s.source(e.ID()), finding.Warning, finding.NotModelled,
			"The manifest admits no address that a simulated client can have, so no request was sent that should succeed.",
			"add an IPv4 range that holds a client, if any is meant to get in.", "spec", "loadBalancerSourceRanges")
	}
	unwelcome := s.unwelcome(e)
	for i, r := range e.routes {
		if r.request.Kind == "" {
			continue
		}
		for n, c := range welcome {
			share := requests*(n+1)/len(welcome) - requests*n/len(welcome)
			pace := traffic.Pace{Count: share, PerSecond: e.rate(perSecond)}
			if r.rule != nil {
				pace.KeptAlive = ingressConnections
			}
			trials = append(trials, &trial{entrance: e, route: r, client: c, pace: pace})
		}
		if r.rule != nil && i > 0 && e.routes[i-1].port == r.port {
			continue
		}
		for _, c := range unwelcome {
			trials = append(trials, &trial{entrance: e, route: r, client: c, pace: traffic.Pace{Count: intrusions, PerSecond: e.rate(perSecond)}, intruder: true})
		}
	}
	return trials, err
}

// assumeApplication says what the pods behind an entrance were taken to understand.
func (s *session) assumeApplication(e *entrance, trials []*trial) {
	if len(trials) == 0 {
		return
	}
	source := s.source(e.ID())
	s.remarks = append(s.remarks, input.Assumed(source, "Pods answer 200 on every path, and speak whatever the load balancer sends them.",
		"write a scenario for pods that behave otherwise; --emit-feature starts one."))
	var proxied, encrypted []string
	for _, t := range trials {
		port := strconv.Itoa(int(t.route.port))
		pool := e.pool(t.batch.Groups[0].Sample.Trace.Pool)
		if len(t.batch.ProxySources) > 0 && !slices.Contains(proxied, port) {
			proxied = append(proxied, port)
		}
		if pool.TLS && !slices.Contains(encrypted, port) {
			encrypted = append(encrypted, port)
		}
	}
	for i, ports := range [][]string{proxied, encrypted} {
		if len(ports) > 0 {
			s.remarks = append(s.remarks, input.Assumed(source,
				fmt.Sprintf("The pods behind %s %s expect %s: the load balancer opens every connection with it.",
					prose.Pick(len(ports), "port", "ports"), prose.List(ports), []string{"a PROXY header", "TLS"}[i]),
				"check the application's configuration for each of those ports; one that does not expect it fails every request."))
		}
	}
}
