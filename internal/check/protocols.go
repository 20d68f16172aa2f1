package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

func (s *session) serversOf(r frontdoor.Route) (servers []world.Server) {
	for _, b := range r.Backends {
		if _, known := s.servers[b]; !known {
			if s.servers == nil {
				s.servers = map[frontdoor.Backend][]world.Server{}
			}
			s.servers[b] = s.world.Servers(b)
		}
		servers = append(servers, s.servers[b]...)
	}
	return servers
}

// heedGRPC takes a grpc probe, or a Service's appProtocol, as evidence that a port speaks gRPC and no HTTP/1.1.
func (s *session) heedGRPC() error {
	doors, err := s.world.Provisions()
	if err != nil {
		return err
	}
	var lines []step
	for _, door := range doors {
		for _, r := range door.Served() {
			for _, server := range s.serversOf(r) {
				why, workload := whyGRPC(server), world.WorkloadOf(server.Pod)
				line := given("pods %q speak gRPC on port %d", workload.Namespace+"/"+workload.Name, server.Port)
				if why != "" && !slices.ContainsFunc(lines, func(other step) bool { return other.text == line.text }) {
					lines = append(lines, line)
					s.note(workload, fmt.Sprintf("Port %d of %q speaks gRPC and no HTTP/1.1, as %s.", server.Port, workload.Name, why),
						"nothing, unless it takes both there.")
				}
			}
		}
	}
	return s.do(lines...)
}

// whyGRPC returns "" if nothing says so, if an httpGet probe shows that the port takes HTTP/1.1, or if its protocol has been stated.
func whyGRPC(server world.Server) string {
	spec := &server.Pod.Object.Spec
	switch named := server.Via.AppProtocol; {
	case server.Pod.Behaviour.Speaks(server.Port) != echo.AnyHTTP ||
		podspec.Scheme(spec, podspec.NewPort(corev1.ProtocolTCP, int32(server.Port))) != "":
		return ""
	case slices.Contains(podspec.GRPCPorts(spec), server.Port):
		return "its probes do"
	case named != nil && strings.EqualFold(*named, "grpc"):
		return "its Service's appProtocol says"
	}
	return ""
}

// versionFor returns what a route's clients must speak: gRPC if its pods do, and else what its pools take no less than.
func (s *session) versionFor(door world.Provision, r frontdoor.Route) (version sim.Version) {
	if r.Speaks.GRPC {
		return sim.GRPC
	}
	for _, server := range s.serversOf(r) {
		if server.Pod.Behaviour.Speaks(server.Port) == echo.GRPC {
			return sim.GRPC
		}
		leadsThere := func(t sim.Target) bool {
			return t.Address == server.Pod.Address && t.Port == server.Port || int32(t.Port) == server.Via.NodePort
		}
		for _, pool := range door.Balancer.Pools {
			if pool.Version > version && slices.ContainsFunc(pool.Targets, leadsThere) {
				version = pool.Version
			}
		}
	}
	return version
}

// multiplexedKind returns "" where clients speak HTTP/1.1.
func (s *session) multiplexedKind(door world.Provision, r frontdoor.Route, l sim.Listener) traffic.Kind {
	var proxy sim.Proxy
	if l.Proxy != nil {
		proxy = *l.Proxy
	}
	switch version := s.versionFor(door, r); {
	case proxy.HTTP != nil && !slices.Contains(proxy.ALPN, h2.ALPN):
	case version == sim.GRPC:
		return traffic.GRPC
	case proxy.HTTP != nil && proxy.HTTP.MismatchStatus != 0 && version == sim.HTTP2:
		return traffic.HTTP2
	case proxy.HTTP == nil && slices.Index(proxy.ALPN, h2.ALPN) == 0:
		// Browsers take up the offer, and the pods get their bytes.
		return traffic.HTTP2
	}
	return ""
}

// stopsAtRedirect is true of HTTP/1.1 requests for a route whose own clients speak something else, and so never come this way.
func (s *session) stopsAtRedirect(door world.Provision, r frontdoor.Route, kind traffic.Kind) bool {
	return !kind.Multiplexed() && s.versionFor(door, r) != sim.HTTP1
}

// provokeRaces sends a request at the worst moment to each pool whose pods close idle connections first.
func (s *session) provokeRaces(runs []*probeRun) error {
	tried := map[string]bool{}
	for _, p := range runs {
		race, found := s.world.RaceIn(p.batch, p.door)
		if !found || p.intruder || p.batch.Failed() > 0 || tried[race.Pool.Name] || p.batch.Groups[0].Sample.Redirected {
			continue
		}
		tried[race.Pool.Name] = true
		// A balancer that tries again does not do so for a POST.
		l := p.door.Balancer.Listener(p.route.Port, p.route.Protocol)
		where := p.where(p.route.Post || race.Pool.Tries.Count > 1 || l.Proxy != nil && l.Proxy.HTTP != nil && l.Proxy.HTTP.Retry)
		line := when("%s sends a %s request %s just as the pod closes an idle connection", p.from(), p.kind, where)
		if err := s.do(line); err != nil && !errors.Is(err, world.ErrNoRace) {
			return err
		}
	}
	return nil
}
