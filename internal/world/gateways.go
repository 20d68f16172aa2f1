package world

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/provider"
)

// Gateways is what the implementations of the Gateway API make of a cluster.
type Gateways struct {
	*gateway.Objects
	// Resolutions has the cloud's own first.
	Resolutions []*gateway.Resolution
	// intents are those of the front doors that the cloud's take.
	intents map[provider.Object]cloud.Intent
}

// Gateways returns them as they were when the front doors were last read.
func (w *World) Gateways() Gateways { return w.doors.gateways }

// Implementations returns all that lbsim knows, and those of them that belong to other clouds.
func (w *World) Implementations() (all, elsewhere []*gateway.Implementation) {
	for _, other := range w.Config.Clouds {
		if other.Name != w.Config.Cloud.Name {
			elsewhere = append(elsewhere, other.Gateways...)
		}
	}
	return slices.Concat(w.Config.Cloud.Gateways, known.Implementations(), elsewhere), elsewhere
}

func (w *World) gatewayKinds() []kinds.Custom {
	return slices.DeleteFunc(slices.Clone(w.Config.Cloud.Kinds), func(k kinds.Custom) bool { return k.API != gateway.API })
}

// ReadGateways gives the front doors that the cloud's own implementations take their routes and addresses.
// It changes the list, which may be nil.
func (w *World) ReadGateways(c *proxies.Cluster, doors []frontdoor.FrontDoor) Gateways {
	all := Gateways{Objects: c.Gateways(), intents: map[provider.Object]cloud.Intent{}}
	for i, door := range doors {
		if live := all.Find(v1.GroupName, door.Kind, door.ID.Namespace, door.ID.Name); gateway.Is(door.Object) && live != nil {
			doors[i].Object = live
		}
	}
	for _, i := range w.Config.Cloud.Gateways {
		r := c.Resolve(i)
		if all.Resolutions = append(all.Resolutions, r); len(r.Served) == 0 {
			continue
		}
		gateways.Survey(c, r, doors)
		routes := map[provider.Object]*gateway.Route{}
		for _, route := range r.Taken {
			routes[route.ID] = route
		}
		for _, door := range doors {
			if g := r.Gateway(door.Gateway); g != nil {
				all.intents[door.ID] = w.Cloud.(cloud.GatewayReader).GatewayIntent(g, routes[door.ID])
			}
		}
	}
	all.Resolutions = append(all.Resolutions, c.Resolutions(known.Proxies())...)
	return all
}

// intentOf is zero for a route that none of the cloud's own Gateways takes.
func (w *World) intentOf(door frontdoor.FrontDoor, all Gateways) cloud.Intent {
	if gateway.Is(door.Object) {
		return all.intents[door.ID]
	}
	return w.Intent(door.Object)
}

// proxyOfClass returns the one in the cluster that a GatewayClass is for, or nil.
func proxyOfClass(u *unstructured.Unstructured) *proxies.Proxy {
	if !gateway.Is(u, gateway.ClassKind) {
		return nil
	}
	for _, p := range known.Proxies() {
		if p.Gateway != nil && p.Gateway(&proxies.Cluster{}).Controls(gateway.SpecOf[v1.GatewayClassSpec](u).ControllerName) {
			return p
		}
	}
	return nil
}
