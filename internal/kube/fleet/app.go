package fleet

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet/kubeproxy"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/sim"
)

// An app is the processes in a started pod.
type app struct {
	name, namespace string
	network         *sim.Network
	host            *sim.Host
	scaled          func(time.Duration) time.Duration
	behaviour       atomic.Pointer[echo.Behaviour]
	// ports and assumed are shared with the directory, so they are replaced, never changed.
	ports, assumed []podspec.Port
	// listeningAt is when it opened its ports. It is zero while it is slow to start.
	listeningAt time.Time

	// The rest belongs to the network's loop. Conns numbers the open connections.
	conns    map[*sim.Conn]int
	accepted int
	closed   []podspec.Port
	// server has what all its connections share.
	server echo.Server
}

// plug gives a pod its interface and its host ports.
func (f *Fleet) plug(p *pod) *app {
	a := &app{name: p.name, namespace: p.obj.Namespace, network: f.config.Network, scaled: f.scaled}
	a.conns = map[*sim.Conn]int{}
	a.server = echo.Server{
		Name:      a.name,
		Behaviour: a.behaviour.Load,
		Now:       a.network.Time,
		Sleep:     func(d time.Duration) { a.network.Sleep(d) },
		Scale:     a.scaled,
		HTTP2:     a.network.HTTP2Config(),
		Parsed:    &f.parsed,
	}
	a.network.Do(func() {
		if p.obj.Spec.HostNetwork {
			a.host = p.node.host
			return
		}
		a.host = p.node.machine.AddPod(p.name, p.address)
		for _, port := range podspec.HostPorts(&p.obj.Spec) {
			if protocol, ok := kubeproxy.Protocol(port.Protocol); ok {
				p.node.machine.MapHostPort(protocol, port.Number, p.name, netip.AddrPortFrom(p.address, port.Container))
			}
		}
	})
	return a
}

func (f *Fleet) unplug(p *pod) {
	if !p.obj.Spec.HostNetwork && p.app.host != nil {
		f.config.Network.Do(func() { p.node.machine.RemovePod(p.app.host) })
	}
}

// open listens on a port, and reports whether that is new.
func (p *pod) open(port podspec.Port) bool {
	a := p.app
	// On the node's network, a port is its first taker's.
	taken := func(other *pod) bool {
		return other.app != nil && other.app.host == a.host && slices.Contains(other.app.ports, port) && !other.hasClosed(port)
	}
	if slices.Contains(a.ports, port) || p.hasClosed(port) || p.isProgramsOwn(port) {
		return false
	}
	if a.host != nil && p.obj.Spec.HostNetwork && slices.ContainsFunc(p.node.pods, taken) {
		return false
	}
	a.ports = with(a.ports, port)
	if !a.listeningAt.IsZero() {
		a.network.Do(func() { a.listen(port, a.serve, a.respond) })
	}
	return true
}

func (a *app) startListening(now time.Time, except func(podspec.Port) bool) {
	a.listeningAt = now
	a.network.Do(func() {
		for _, port := range a.ports {
			if !except(port) {
				a.listen(port, a.serve, a.respond)
			}
		}
	})
}

func with(ports []podspec.Port, port podspec.Port) []podspec.Port {
	ports = append(slices.Clone(ports), port)
	slices.SortFunc(ports, podspec.Port.Compare)
	return ports
}

func (a *app) listen(port podspec.Port, serve func(*sim.Conn), respond func(sim.Datagram) []byte) {
	if a.conns == nil {
		return // it is real
	}
	switch port.Protocol {
	case corev1.ProtocolTCP:
		a.host.Listen(port.Number, serve)
	case corev1.ProtocolUDP:
		a.host.ListenUDP(port.Number, respond)
	}
}

// close closes the sockets of some ports, and no others of a host that it shares.
func (a *app) close(ports []podspec.Port) {
	a.network.Do(func() {
		a.closed = append(a.closed, ports...)
		for _, port := range ports {
			a.listen(port, nil, nil)
		}
		for _, c := range slices.SortedFunc(maps.Keys(a.conns), func(c, d *sim.Conn) int { return cmp.Compare(a.conns[c], a.conns[d]) }) {
			if slices.Contains(ports, tcpPortOf(c)) {
				c.Fault(sim.PodStopped, "closed the connection: pod "+a.name+" has stopped")
				_ = c.Close()
			}
		}
	})
}

func tcpPortOf(c *sim.Conn) podspec.Port {
	return podspec.Port{Protocol: corev1.ProtocolTCP, Number: c.Local().Port()}
}

func (a *app) serve(c *sim.Conn) {
	if slices.Contains(a.closed, tcpPortOf(c)) {
		// The handshake was under way when the listener closed.
		c.Fault(sim.PodStopped, "reset the connection: pod "+a.name+" has stopped")
		c.Reset()
		return
	}
	a.accepted++
	a.conns[c] = a.accepted
	defer delete(a.conns, c)
	server := a.server
	server.OnRequest = func(r echo.Request) {
		trace := c.StreamTrace(r.Stream)
		if a.arrived(trace, r); r.Mismatch != 0 {
			c.FaultIn(trace, Cause(r.Mismatch), r.Mismatch.String())
		}
	}
	server.OnIdle = func() {
		c.Fault(sim.IdleClosed, "closed the connection after "+a.behaviour.Load().KeepAlive.String()+" without a request")
	}
	server.OnMismatch = func(m echo.Mismatch) { c.Fault(Cause(m), m.String()) }
	server.Serve(c)
}

func (a *app) respond(d sim.Datagram) []byte {
	server := echo.Server{OnRequest: func(r echo.Request) { a.arrived(d.Trace, r) }}
	return server.Datagram(d.From, d.Payload)
}

func (a *app) arrived(t *sim.Trace, r echo.Request) {
	t.Arrive(&sim.Arrival{Pod: a.name, Namespace: a.namespace, Peer: r.Peer, ProxySource: r.ProxySource, Port: r.Port, Request: r.HTTP})
}

// Cause is how a trace names a mismatch.
func Cause(m echo.Mismatch) sim.Cause {
	switch m {
	case echo.UnexpectedProxy:
		return sim.UnexpectedProxyHeader
	case echo.MissingProxy:
		return sim.MissingProxyHeader
	case echo.UnexpectedTLS:
		return sim.UnexpectedTLS
	case echo.MissingTLS:
		return sim.MissingTLS
	}
	return sim.ProtocolMismatch
}
