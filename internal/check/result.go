package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

func (s *session) result(door world.Provision, r frontdoor.Route, runs []*probeRun) Result {
	source := s.source(door.ID)
	result := Result{
		Cloud: s.outcome.Cloud, Object: door.ID.String(), Port: r.Port, Protocol: string(r.Protocol), Rule: r.Rule,
		Provisioned: door.Provisioned, Exposure: Internet,
		Targets: []Target{}, Via: []string{}, Backends: map[string]int{}, Statuses: map[int]int{},
		Details: Details{
			File: source.File, Line: source.Line, Balancer: door.Balancer.Kind, Proxy: door.Via, Spoken: string(s.kindFor(door, r)),
		},
	}
	if door.Balancer.Internal || !door.Provisioned && door.Intent.Private != "" {
		result.Exposure = Internal
	}
	listener, intruders, intruded := door.Balancer.Listener(r.Port, r.Protocol), 0, 0
	pool := listener.Pool
	for _, p := range runs {
		switch {
		case p.intruder && door.Via != "" && !p.route.Same(r):
		case p.intruder:
			intruders, intruded = intruders+1, intruded+door.Intruded(p.batch)
		case p.route.Same(r):
			s.count(&result, p)
			pool = cmp.Or(p.batch.Groups[0].Sample.Trace.Pool, pool)
		}
	}
	result.KeptOut = intruders > 0 && intruded == 0
	result.LetIn = intruded > 0 || door.Intent.Private != "" && result.Exposure == Internet && result.Succeeded > 0
	for _, t := range door.Balancer.Targets {
		if t.Pool == pool {
			result.Targets = append(result.Targets, Target{cmp.Or(s.world.Fleet.NameOf(t.Address), t.Address.String()), t.Health})
		}
	}
	slices.SortStableFunc(result.Targets, func(a, b Target) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
	result.Targets = slices.Compact(result.Targets)
	if p := door.Balancer.Pool(pool); p.Name != "" {
		result.Probe, result.AllDown, result.Idle = describeProbe(p,
			s.world.FrontDoor(cmp.Or(door.Entry, door.ID)).Service()), describeAllDown(p), describeIdle(listener)
	}
	return result
}

// count adds one client's requests to a result.
func (s *session) count(result *Result, p *probeRun) {
	b := p.batch
	result.Sent, result.Succeeded = result.Sent+b.Sent, result.Succeeded+b.Succeeded
	result.PodsSee, result.ClientIn = cmp.Or(result.PodsSee, s.world.PodsSee(b)), cmp.Or(result.ClientIn, clientIn(b))
	for _, g := range b.Groups {
		if world.AsDeclared(p.route, g) || g.Sample.Outcome != traffic.Succeeded && p.door.Reached(g) {
			result.Succeeded += g.Count
		}
		if via := g.Sample.Trace.Via(); len(via) > len(result.Via) {
			result.Via = via
		}
	}
	for status, n := range b.Statuses {
		result.Statuses[status] += n
	}
	for name, n := range b.Served {
		if service, found := s.serviceOf(name.String(), p); found {
			result.Backends[service.String()] += n
		}
	}
}

// serviceOf names the Service that selects a pod: the route's own if that does, or else another of the front door's.
func (s *session) serviceOf(name string, p *probeRun) (provider.Object, bool) {
	pod, err := s.world.Fleet.Pod(name)
	if err != nil {
		return provider.Object{}, false
	}
	for _, services := range []func() []provider.Object{p.route.Services, p.door.Backends} {
		for _, id := range services() {
			if svc := s.world.FrontDoor(id).Service(); svc != nil && world.Selects(svc, pod.Object) {
				return id, true
			}
		}
	}
	return provider.Object{}, false
}

func describeProbe(pool sim.Pool, svc *corev1.Service) string {
	check := pool.Check
	if check == nil {
		return "none"
	}
	port := check.Port
	if port == 0 && len(pool.Targets) > 0 {
		port = pool.Targets[0].Port
	}
	name := cmp.Or(world.PortRole(port, svc), strconv.Itoa(int(port)))
	switch {
	case check.HTTP && check.TLS:
		return strings.TrimSpace("HTTPS " + name + " " + check.Path)
	case check.HTTP:
		return strings.TrimSpace("HTTP " + name + " " + check.Path)
	case check.TLS:
		return "TLS " + name
	}
	return "TCP " + name
}

func clientIn(b world.Batch) string {
	switch {
	case len(b.ProxySources) > 0:
		return "PROXY header"
	case b.PodHeaders["X-Forwarded-For"] != nil:
		return "X-Forwarded-For"
	}
	return ""
}

func describeAllDown(pool sim.Pool) string {
	switch {
	case pool.Check == nil && !pool.Passive:
		return "not noticed"
	case pool.FailOpen:
		return "fails open"
	}
	return "fails closed"
}

func describeIdle(l sim.Listener) string {
	var idle time.Duration
	if l.PassThrough != nil {
		idle = l.PassThrough.Idle
	} else if l.Proxy != nil {
		idle = l.Proxy.Idle
	}
	if idle == 0 {
		return "none"
	}
	return fmt.Sprintf("%.0f s", idle.Seconds())
}
