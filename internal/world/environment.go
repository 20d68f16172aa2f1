package world

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/sim"
)

// SetupOf returns the nodes that an Environment describes. Where it does not say, there are three, in as many zones as there can be.
func SetupOf(c cloud.Definition, spec environment.Spec) Setup {
	names := c.Environment.ZonesOf(spec)
	zones := len(c.Environment.NodeZonesOf(spec))
	setup := Setup{Environment: spec, Nodes: max(environment.DefaultNodes, zones), Zones: max(zones, 1)}
	for _, pool := range spec.NodePools {
		node := NamedNode{Labels: labels.Set{}}
		for _, key := range c.Environment.PoolLabels {
			node.Labels[key] = pool.Name
		}
		maps.Copy(node.Labels, pool.Labels)
		for _, t := range pool.Taints {
			node.Taints = append(node.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
		}
		for i := range pool.Size() {
			if node.Zone = i % setup.Zones; len(pool.Zones) > 0 {
				node.Zone = slices.Index(names, pool.Zones[i%len(pool.Zones)])
			}
			node.Name = fmt.Sprintf("node-%d", len(setup.Named)+1)
			setup.Named = append(setup.Named, node)
		}
		setup.Nodes = len(setup.Named)
	}
	return setup
}

// heedEnvironment acts on what an Environment says that is alike on every cloud.
func (w *World) heedEnvironment() error {
	spec := w.Config.Environment
	for _, name := range slices.Sorted(maps.Keys(spec.Quotas)) {
		if err := w.SetQuota(name, spec.Quotas[name]); err != nil {
			return err
		}
	}
	for _, a := range spec.Network.Addresses {
		wanted := cloud.Reservation{
			Name: a.Name, Address: a.Address, Internal: a.Internal, Global: a.Global,
			Shared: a.Shared, StandardTier: a.StandardTier, ResourceGroup: a.ResourceGroup,
		}
		if err := w.Cloud.ReserveAddress(wanted); err != nil {
			return fmt.Errorf("the Environment's address %q: %v", a.Name, err) //nolint:errorlint // it is bad input, and must not skip the scenario
		}
	}
	for lag, stated := range map[sim.Lag]*environment.Duration{
		sim.Registration: spec.Lags.Registration, sim.Deregistration: spec.Lags.Deregistration,
	} {
		if stated != nil {
			w.Network.Do(func() { w.Network.SetLag(lag, stated.Duration) })
		}
	}
	if stated := spec.Lags.Endpoints; stated != nil {
		if err := w.Fleet.SetProxyLag(stated.Duration); err != nil {
			return err
		}
	}
	return w.heedApplications()
}

func (w *World) heedApplications() error {
	for _, app := range w.Config.Environment.Applications {
		if app.StartsIn != nil && w.Fleet.RealNodes() {
			return cloud.Unsupported("lbsim cannot delay an application's start on a real node")
		}
		cert, err := certs.New("pod.example")
		if err != nil {
			return err
		}
		err = w.Fleet.Behave(app.Name, func(b *echo.Behaviour) {
			for path, status := range app.Answers {
				b.SetStatus(path, status, nil)
			}
			if app.ProxyProtocol != nil {
				b.SetProxy(0, false)
			}
			for _, port := range app.ProxyProtocol {
				b.SetProxy(uint16(port), true)
			}
			if app.TLS != nil {
				b.SetCertificate(0, nil)
			}
			for _, port := range app.TLS {
				b.SetCertificate(uint16(port), &cert)
			}
			if app.GRPC != nil {
				b.SetProtocol(0, echo.HTTP1)
			}
			for _, port := range app.GRPC {
				b.SetProtocol(uint16(port), echo.GRPC)
			}
			if app.KeepAlive != nil {
				b.KeepAlive = app.KeepAlive.Duration
			}
			if app.StartsIn != nil {
				b.StartsIn = app.StartsIn.Duration
			}
			if app.KeepsServing != nil {
				b.KeepServing = app.KeepsServing.Duration
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Application returns what the Environment says of a pod, which may be nothing.
func (w *World) Application(pod fleet.PodInfo) environment.Application {
	for _, app := range slices.Backward(w.Config.Environment.Applications) {
		if pod.IsCalled(app.Name) {
			return app
		}
	}
	return environment.Application{}
}
