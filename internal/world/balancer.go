package world

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

// A Balancer is the load balancer at an address: what the cloud says of it, and its devices on the network.
type Balancer struct {
	fakecloud.Balancer
	// Device is zero if the cloud has put nothing on the network for it.
	Device sim.Balancer
	Pools  []sim.Pool
}

// Balancer finds the load balancer at the address in an object's status.
func (w *World) Balancer(address string) (Balancer, bool) {
	if address == "" {
		return Balancer{}, false
	}
	view, ok := w.Cloud.Balancer(address)
	if !ok {
		return Balancer{}, false
	}
	var plan sim.Plan
	w.Network.Do(func() { plan = w.Network.Plan() })
	b := Balancer{Balancer: view}
	ip, _ := netip.ParseAddr(address)
	at := func(f sim.Frontend) bool { return f.Address == ip }
	for _, device := range plan.Balancers {
		if strings.EqualFold(device.Hostname, address) || slices.ContainsFunc(device.Frontends, at) {
			b.Device = device
		}
	}
	used := map[string]bool{}
	for _, l := range b.Device.Listeners {
		for _, name := range l.Pools() {
			used[name] = true
		}
	}
	for _, pool := range plan.Pools {
		if used[pool.Name] {
			b.Pools = append(b.Pools, pool)
		}
	}
	return b, true
}

// Listener returns the zero Listener if the port has none.
func (b Balancer) Listener(port uint16, protocol corev1.Protocol) sim.Listener {
	for _, l := range b.Device.Listeners {
		if l.Ports.Contains(port) && (l.Protocol == sim.AnyProtocol || l.Protocol.String() == string(protocol)) {
			return l
		}
	}
	return sim.Listener{}
}

// Pool returns the zero Pool if it has none of that name.
func (b Balancer) Pool(name string) sim.Pool {
	if i := slices.IndexFunc(b.Pools, func(p sim.Pool) bool { return p.Name == name }); i >= 0 {
		return b.Pools[i]
	}
	return sim.Pool{}
}

// Throttle is the most new connections a second that one client may open, or 0 for no limit.
func (b Balancer) Throttle() (least int) {
	for _, l := range b.Device.Listeners {
		if l.Proxy != nil && l.Proxy.Throttle > 0 && (least == 0 || l.Proxy.Throttle < least) {
			least = l.Proxy.Throttle
		}
	}
	return least
}

// KeepsSource reports whether its targets get packets from the client's own address.
func (b Balancer) KeepsSource() bool {
	return slices.ContainsFunc(b.Device.Listeners, func(l sim.Listener) bool {
		return l.PassThrough != nil && !l.PassThrough.RewriteSource || l.Proxy != nil && l.Proxy.KeepSource
	})
}

// IsBalancers reports whether a balancer listens on the address or connects from it.
func (w *World) IsBalancers(a netip.Addr) (found bool) {
	has := func(f sim.Frontend) bool { return f.Address == a || slices.Contains(f.Sources, a) }
	w.Network.Do(func() {
		found = slices.ContainsFunc(w.Network.Plan().Balancers, func(b sim.Balancer) bool { return slices.ContainsFunc(b.Frontends, has) })
	})
	return found
}

// PortRole names a port by its place in one of some Services, as "nodePort" or "healthCheckNodePort", or returns "".
func PortRole(port uint16, services ...*corev1.Service) string {
	for _, svc := range services {
		switch {
		case svc == nil || port == 0:
		case svc.Spec.HealthCheckNodePort == int32(port):
			return "healthCheckNodePort"
		case slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == int32(port) }):
			return "nodePort"
		}
	}
	return ""
}
