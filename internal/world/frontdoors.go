package world

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
)

// doorCache spares a check that sends to thousands of routes a listing for each.
type doorCache struct {
	// fresh is cleared by each write that could change a front door. Only the embedded API tells of all in time.
	fresh    atomic.Bool
	all      []frontdoor.FrontDoor
	index    map[provider.Object]int
	proxies  proxies.Survey
	gateways Gateways
}

// FrontDoors reads every object of a kind that can be one, exposed or not. The result must not be changed.
func (w *World) FrontDoors() ([]frontdoor.FrontDoor, error) {
	c := &w.doors
	if c.fresh.Swap(w.Config.Cluster == nil) {
		return c.all, nil
	}
	all, err := frontdoor.List(w.ctx, w.Client)
	if err != nil {
		c.fresh.Store(false)
		return nil, err
	}
	for _, source := range w.sortedSources() {
		if door, ok := frontdoor.Named(source.Unstructured, w.Kubectl.Custom); ok {
			door.ID = source.id
			all = append(all, door)
		}
	}
	cluster, err := w.proxies.Load().Cluster()
	if err == nil {
		c.gateways = w.ReadGateways(cluster, all)
		all, err = w.survey(all)
	}
	if err != nil {
		c.fresh.Store(false)
		return nil, err
	}
	c.proxies = w.throughProxies(cluster, all, c.gateways)
	c.all, c.index = all, map[provider.Object]int{}
	for i, door := range slices.Backward(all) {
		c.index[door.ID] = i
	}
	return all, nil
}

// FrontDoor reads one by its whole name. It is zero if there is none.
func (w *World) FrontDoor(id provider.Object) frontdoor.FrontDoor {
	all, _ := w.FrontDoors()
	if i, ok := w.doors.index[id]; ok && i < len(all) {
		return all[i]
	}
	return frontdoor.FrontDoor{}
}

// Find reads one by its kind as steps write it, and by "namespace/name" or a name that only one has.
func (w *World) Find(kind, name string) (frontdoor.FrontDoor, error) {
	if namespace, bare, qualified := strings.Cut(name, "/"); qualified {
		if door := w.FrontDoor(provider.Object{Kind: kind, Namespace: namespace, Name: bare}); door.Object != nil {
			return door, nil
		}
	}
	u, err := w.Kubectl.Get(w.ctx, kind, name)
	if err != nil {
		return frontdoor.FrontDoor{}, err
	}
	door := w.FrontDoor(provider.ObjectOf(strings.ToLower(u.GetKind()), u))
	if door.Object == nil && u.GetDeletionTimestamp() == nil && !slices.Contains(frontdoor.Kinds(), kind) {
		return door, fmt.Errorf("%s %q takes no traffic from outside by itself", kind, name)
	} else if door.Object == nil {
		return door, fmt.Errorf("%s %q has just been deleted", kind, name)
	}
	return door, nil
}

// BackendServices returns those that a front door sends to and that exist.
func (w *World) BackendServices(door frontdoor.FrontDoor) (services []*corev1.Service) {
	for _, id := range door.Backends() {
		if svc := w.FrontDoor(id).Service(); svc != nil {
			services = append(services, svc)
		}
	}
	return services
}

// Behind returns the test of whether one of a front door's Services, as they are now, selects a pod.
func (w *World) Behind(door frontdoor.FrontDoor) func(*corev1.Pod) bool {
	services := w.BackendServices(door)
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(services, func(svc *corev1.Service) bool { return Selects(svc, pod) })
	}
}

// Selects reports whether a Service's selector takes a pod.
func Selects(svc *corev1.Service, pod *corev1.Pod) bool {
	selector := svc.Spec.Selector
	return svc.Namespace == pod.Namespace && len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(labels.Set(pod.Labels))
}

// PodsBehind returns those that a front door's Services select and that have not gone, in order of creation.
func (w *World) PodsBehind(door frontdoor.FrontDoor) []fleet.PodInfo {
	return slices.DeleteFunc(w.Fleet.SelectedBy(w.BackendServices(door)...), func(p fleet.PodInfo) bool { return p.Gone })
}

// A Provision is a front door, what it asks of the cloud, and what it has got.
type Provision struct {
	frontdoor.FrontDoor
	Intent   cloud.Intent
	Balancer Balancer
	// Provisioned is true if the address in the status leads to a load balancer.
	Provisioned bool
	proxies.Serving
}

// Provision looks a front door up in the cloud.
func (w *World) Provision(door frontdoor.FrontDoor) Provision {
	return w.provision(door, map[string]*Balancer{})
}

// provision looks up each address once, since hundreds of front doors may share a load balancer. Seen holds nil for one that has none.
func (w *World) provision(door frontdoor.FrontDoor, seen map[string]*Balancer) Provision {
	p := Provision{FrontDoor: door, Serving: w.doors.proxies.Serving[door.ID]}
	if door.Via != "" {
		entry := w.FrontDoor(door.Entry)
		outer := w.provision(entry, seen)
		p.Intent, p.Balancer, p.Provisioned = w.intentBehind(entry), outer.Balancer, outer.Provisioned
		return p
	}
	if door.Object != nil {
		p.Intent = w.intentOf(door, w.doors.gateways)
		address := door.Address()
		if _, known := seen[address]; !known {
			seen[address] = nil
			if b, found := w.Balancer(address); found {
				seen[address] = &b
			}
		}
		if b := seen[address]; b != nil {
			p.Balancer, p.Provisioned = *b, true
		}
	}
	for _, proxy := range w.Proxies() {
		if why, declined := proxy.Declined[door.ID]; declined && !p.Intent.Claimed && p.Intent.Unclaimed.Code == "" {
			p.Intent.Unclaimed = why
		}
	}
	if p.Intent.Pools != nil {
		p.Pools = p.Intent.Pools
	}
	if p.Pools != nil {
		p.Balancer = p.Balancer.only(p.Pools)
	}
	return p
}

// Provisions returns those of the front doors that this cloud serves, or is meant to.
func (w *World) Provisions() (all []Provision, err error) {
	doors, err := w.FrontDoors()
	seen := map[string]*Balancer{}
	for _, door := range doors {
		if p := w.provision(door, seen); p.MeantForCloud() {
			all = append(all, p)
		}
	}
	return all, err
}

// MeantForCloud reports whether one of the cloud's controllers takes it, or its author expects one to.
func (p Provision) MeantForCloud() bool {
	return p.Intent.Claimed || p.Exposed && p.Intent.Unclaimed.Code != ""
}

// Served returns the routes that clients can expect to work.
func (p Provision) Served() (routes []frontdoor.Route) {
	for _, r := range p.Routes {
		listens := p.Balancer.Listener(r.Port, r.Protocol).Ports.Contains(r.Port)
		// With no balancer to ask, the first port stands for the optional ones.
		stands := len(p.Balancer.Device.Listeners) == 0 && r.Port == p.Routes[0].Port
		if listens || p.Intent.Unserved[r.Port] == "" && (!r.Optional || stands) {
			routes = append(routes, r)
		}
	}
	return routes
}
