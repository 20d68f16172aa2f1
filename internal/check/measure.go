package check

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

const (
	// requests go to each route, and intrusions to each port from a client that should be kept out.
	requests   = 100
	intrusions = 10
	perSecond  = 50
	// An HTTP proxy chooses a target for each request, so more connections would only add handshakes.
	ruleConnections = 4
)

// measure sends the requests to everything, and writes down the results.
func (s *session) measure() error {
	doors, err := s.tested()
	if err != nil {
		return err
	}
	runs := make([][]*probeRun, len(doors))
	for i, door := range doors {
		if runs[i], err = s.plan(door); err != nil {
			return err
		}
	}
	s.measured = slices.Concat(runs...)
	if err := s.sendAll(s.measured); err != nil {
		return err
	}
	for i, door := range doors {
		if s.world.StandsBehind(door.FrontDoor) {
			continue
		}
		for _, r := range door.Served() {
			s.outcome.Results = append(s.outcome.Results, s.result(door, r, runs[i]))
		}
		s.noteApplication(door, runs[i])
		for _, port := range slices.Sorted(maps.Keys(door.Intent.Unserved)) {
			s.note(door.ID, fmt.Sprintf("No client calls port %d, which %s leaves out.", port, door.Intent.Unserved[port]),
				"remove the annotation if any does.")
		}
	}
	return s.provokeRaces(s.measured)
}

func (s *session) plan(door world.Provision) (runs []*probeRun, err error) {
	if !door.Provisioned || s.runFor != nil && s.runFor.affected != nil && !s.runFor.affected[door.ID] && !s.runFor.affected[door.Entry] {
		return nil, nil
	}
	routes, rate := door.Served(), s.rateFor(door, perSecond)
	var welcome, intruders []*traffic.Client
	for i, r := range routes {
		otherLists := i == 0 || !slices.Equal(r.Allow, routes[i-1].Allow) || !slices.Equal(r.Deny, routes[i-1].Deny)
		if otherLists {
			if welcome, err = s.welcome(door.On(r)); err != nil {
				return nil, err
			}
			intruders = s.intruders(door.On(r))
		}
		kind := s.kindFor(door, r)
		if kind == "" {
			continue
		}
		welcome := s.admitted(door, r, welcome)
		for n, c := range welcome {
			pace := traffic.Pace{Count: requests*(n+1)/len(welcome) - requests*n/len(welcome), PerSecond: rate}
			if r.Rule != nil {
				pace.KeptAlive = ruleConnections
			} else if kind.Multiplexed() {
				// One connection would try one way to one pod.
				pace.KeptAlive = pace.Count
			}
			runs = append(runs, &probeRun{door: door, route: r, kind: kind, client: c, pace: pace, direct: s.stopsAtRedirect(door, r, kind)})
		}
		if r.Rule != nil && !otherLists && routes[i-1].Port == r.Port && len(r.Allow)+len(r.Deny) == 0 {
			continue
		}
		for _, c := range intruders {
			runs = append(runs, &probeRun{
				door: door, route: r, kind: kind, client: c, pace: traffic.Pace{Count: intrusions, PerSecond: rate}, intruder: true,
			})
		}
	}
	return runs, nil
}

// noteApplication says what the pods behind a front door were taken to understand.
func (s *session) noteApplication(door world.Provision, runs []*probeRun) {
	if len(runs) == 0 || door.Proxy != nil && door.Door == nil {
		return
	}
	var stated environment.Application
	if len(s.Environment.Applications) > 0 {
		for _, pod := range s.world.PodsBehind(door.FrontDoor) {
			stated = s.world.Application(pod)
		}
	}
	what := "Pods answer 200 on every path, and speak whatever the load balancer sends them."
	if stated.Name != "" {
		what = "Where the Environment does not say, pods answer 200 and speak whatever the load balancer sends them."
	}
	if door.Via != "" {
		s.note(door.ID, strings.Replace(what, "the load balancer", door.Via, 1),
			"describe pods that behave otherwise under applications in an Environment.")
		return
	}
	s.note(door.ID, what, "describe pods that behave otherwise under applications in an Environment.")
	var proxied, encrypted, multiplexed []string
	for _, p := range runs {
		port := strconv.Itoa(int(p.route.Port))
		if len(p.batch.ProxySources) > 0 && !slices.Contains(proxied, port) {
			proxied = append(proxied, port)
		}
		if door.Balancer.Pool(p.batch.Groups[0].Sample.Trace.Pool).TLS && !slices.Contains(encrypted, port) {
			encrypted = append(encrypted, port)
		}
		if a := p.batch.Groups[0].Sample.Trace.Arrival; p.kind == traffic.HTTP2 && a != nil && !slices.Contains(multiplexed, port) {
			multiplexed = append(multiplexed, port)
		}
	}
	expect := func(what string, ports []string) {
		if len(ports) > 0 {
			s.note(door.ID, fmt.Sprintf("The pods behind %s %s expect %s: the load balancer opens every connection with it.",
				prose.Pick(len(ports), "port", "ports"), prose.List(ports), what),
				"check the application's configuration for each of those ports; one that does not expect it fails every request.")
		}
	}
	if stated.ProxyProtocol == nil {
		expect("a PROXY header", proxied)
	}
	if stated.TLS == nil {
		expect("TLS", encrypted)
	}
	expect("HTTP/2", multiplexed)
}
