package world

import (
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// survey has the cloud read the front doors as its controllers do, if it has a way of its own.
func (w *World) survey(doors []frontdoor.FrontDoor) ([]frontdoor.FrontDoor, error) {
	surveyor, ok := w.Cloud.(cloud.Surveyor)
	if !ok {
		return doors, nil
	}
	if !slices.ContainsFunc(doors, func(door frontdoor.FrontDoor) bool { return door.Service() == nil }) {
		return surveyor.Survey(doors, nil), nil
	}
	classes, err := w.Client.NetworkingV1().IngressClasses().List(w.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	namespaces, err := w.Client.CoreV1().Namespaces().List(w.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	others := slices.Concat(objectsOf(classes.Items), objectsOf(namespaces.Items))
	for _, kind := range w.Config.Cloud.Kinds {
		if !kind.Installed {
			continue
		}
		if list, err := w.Dynamic.Resource(kind.Current().GroupVersionResource()).List(w.ctx, metav1.ListOptions{}); err == nil {
			others = append(others, objectsOf(list.Items)...)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return surveyor.Survey(doors, others), nil
}

func objectsOf[T any, P interface {
	*T
	runtime.Object
}](items []T) (objects []runtime.Object) {
	for i := range items {
		objects = append(objects, P(&items[i]))
	}
	return objects
}

// Foresee reads front doors that are yet to be applied, with what each will ask of the cloud.
func (w *World) Foresee(doors []frontdoor.FrontDoor, others []runtime.Object) (all []Provision) {
	objects := slices.Clone(others)
	for _, door := range doors {
		objects = append(objects, door.Object.(runtime.Object))
	}
	cluster := proxies.Foresee(known.Proxies(), objects)
	gateways := w.ReadGateways(cluster, doors)
	if surveyor, ok := w.Cloud.(cloud.Surveyor); ok {
		doors = surveyor.Survey(doors, others)
		w.doors.fresh.Store(false)
	}
	survey := w.throughProxies(cluster, doors, gateways)
	for _, door := range doors {
		all = append(all, Provision{FrontDoor: door, Intent: w.intentOf(door, gateways), Serving: survey.Serving[door.ID]})
	}
	return all
}

// only leaves out the pools and targets of others that share the load balancer.
func (b Balancer) only(pools []string) Balancer {
	own := b
	own.Pools, own.Targets = nil, nil
	for _, p := range b.Pools {
		if slices.Contains(pools, p.Name) {
			own.Pools = append(own.Pools, p)
		}
	}
	for _, t := range b.Targets {
		if slices.Contains(pools, t.Pool) {
			own.Targets = append(own.Targets, t)
		}
	}
	return own
}

// Calls reports whether the batch's requests are a route's sample.
func (b Batch) Calls(r frontdoor.Route) bool {
	name, value, _ := strings.Cut(r.Header, ": ")
	return b.Request.Calls(r.Port, r.Protocol, r.Sample.Host, r.Sample.Path) &&
		(r.Rule == nil || r.Post == (b.Request.Method == http.MethodPost) && (name == "") == (len(b.Request.Header) == 0) &&
			b.Request.Header.Get(name) == value)
}

// AsDeclared reports whether some requests that did not succeed got what their route says: its own fixed
// response, or a redirect to something that the proxy answers itself.
func AsDeclared(r frontdoor.Route, g *traffic.Group) bool {
	return g.Sample.Outcome == traffic.BadStatus && g.Fault.Cause == sim.FixedResponse && (g.Sample.Status == r.Answer || r.Answer/100 == 3)
}
