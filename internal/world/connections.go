package world

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A Server is the port of a running pod at which a backend's traffic ends.
type Server struct {
	Pod  fleet.PodInfo
	Port uint16
	// Via is the entry in the Service's ports that leads there.
	Via corev1.ServicePort
}

// Servers returns those behind a backend.
func (w *World) Servers(b frontdoor.Backend) (found []Server) {
	only := frontdoor.FrontDoor{Routes: []frontdoor.Route{{Backends: []frontdoor.Backend{b}}}}
	for _, svc := range w.BackendServices(only) {
		for _, pod := range w.Fleet.SelectedBy(svc) {
			if pod.Behaviour == nil || pod.Terminating || pod.Gone {
				continue
			}
			for _, port := range svc.Spec.Ports {
				if target, ok := podspec.Target(&pod.Object.Spec, port); ok && only.Uses(b.Service, port) {
					found = append(found, Server{pod, target.Number, port})
				}
			}
		}
	}
	return found
}

// NeedsTLS reports whether a client must speak TLS to a port of a front door, or to a node port of its Service:
// because the load balancer ends it there, or passes the bytes on to pods that do.
func (w *World) NeedsTLS(to provider.Object, port uint16) bool {
	door := w.Provision(w.FrontDoor(to))
	if door.Entry.Name != "" {
		return w.NeedsTLS(door.Entry, port)
	}
	l := door.Balancer.Listener(port, corev1.ProtocolTCP)
	if p := l.Proxy; p != nil && (len(p.Certificates) > 0 || p.HTTP != nil || door.Balancer.Pool(l.Pool).TLS) {
		return len(p.Certificates) > 0
	}
	for _, r := range door.Routes {
		if r.Port == port && door.Proxy != nil {
			return r.TLS || w.EndsTLSAtProxy(door, r)
		}
		for _, b := range r.Backends {
			for _, s := range w.Servers(b) {
				if (r.Port == port || s.Via.NodePort == int32(port)) && s.Pod.Behaviour.RequiresTLS(s.Port) {
					return true
				}
			}
		}
	}
	return false
}

// A KeepAliveRace is a pod that closes idle connections no later than the proxy in front of it.
type KeepAliveRace struct {
	Pod  fleet.PodInfo
	Pool sim.Pool
}

// RaceIn returns one that a batch's requests have passed, if there is any. HTTP/2 has none.
func (w *World) RaceIn(b Batch, door Provision) (KeepAliveRace, bool) {
	for _, g := range b.Groups {
		pool := door.Balancer.Pool(g.Sample.Trace.Pool)
		if legs := g.Sample.Trace.Legs; door.Proxy != nil && len(legs) > 0 {
			pool = door.Proxy.Pool(legs[len(legs)-1].Pool)
		}
		if pool.Reuse.Idle == 0 || pool.Version != sim.HTTP1 || pool.ProxyProtocol != 0 || b.Request.Kind == traffic.WebSocket {
			continue
		}
		for _, name := range slices.SortedFunc(maps.Keys(b.Served),
			func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
			pod, err := w.Fleet.Pod(name.String())
			if err == nil && pod.Behaviour != nil && pod.Behaviour.KeepAlive > 0 && pod.Behaviour.KeepAlive <= pool.Reuse.Idle {
				return KeepAliveRace{pod, pool}, true
			}
		}
	}
	return KeepAliveRace{}, false
}

// Race sends a request, as a batch of its own, that reaches a pod just after that has closed an idle connection.
func (w *World) Race(c *traffic.Client, to provider.Object, r traffic.Request) error {
	if w.Config.onRealClock() {
		return cloud.Unsupported("timing a request so closely needs virtual time")
	}
	pods, raced := w.Fleet.Pods(), false
	closer := func(a *sim.Arrival) (netip.Addr, time.Duration) {
		for _, pod := range pods {
			if b := pod.Behaviour; pod.Name == a.Pod && pod.Namespace == a.Namespace && b != nil && b.KeepAlive > 0 {
				if a.Request == nil {
					return pod.Address, w.Scaled(b.KeepAlive)
				}
				return pod.Address, w.Scaled(b.KeepAlive + b.Answer(a.Request.URL.Path).Delay)
			}
		}
		return netip.Addr{}, 0
	}
	if err := w.FinishTraffic(); err != nil {
		return err
	}
	result, err := w.use(&connection{client: c, request: r, to: to}, func() (result *traffic.Result) {
		result, raced = c.Race(r, closer)
		return result
	})
	if err != nil {
		return err
	}
	b := *w.clients.exchange
	w.clients.batches, w.clients.latest, w.clients.exchange = append(w.clients.batches, b), []Batch{b}, nil
	if !raced && result.Outcome == traffic.Succeeded {
		return ErrNoRace
	}
	return nil
}

// ErrNoRace is what [World.Race] returns if there is no moment to aim at.
var ErrNoRace = errors.New("the request reaches no pod that closes idle connections: " +
	"put a step such as `pods \"web\" close idle connections after 5 seconds` first")
