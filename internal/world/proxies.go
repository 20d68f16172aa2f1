package world

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/control"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

func (w *World) watchProxies() *control.Controller {
	c := control.New(w.ctx, control.Config{
		Proxies: known.Proxies(), Kinds: w.gatewayKinds(), Client: w.Client, Kubectl: &w.Kubectl,
		Activity: &w.activity, Told: w.Config.Cluster == nil,
	})
	w.proxies.Store(c)
	return c
}

// TellProxies reports a write to a real cluster, whose watches leave some kinds out.
func (w *World) TellProxies(u *unstructured.Unstructured) {
	if w.Config.Cluster != nil {
		w.proxies.Load().Wrote(u.GetKind(), u.GetNamespace(), u.GetName())
	}
}

func programOf(pod *corev1.Pod) string {
	if in, ok := known.In(pod); ok {
		return in.Container.Name
	}
	return ""
}

func notOnRealNodes(p *proxies.Proxy) error {
	return cloud.Unsupported("lbsim runs " + p.Name + " only in modelled pods, and these nodes are real")
}

// canRun refuses a proxy on real nodes, where an echo would answer in its place.
func (w *World) canRun(o manifest.Object) error {
	if !w.Fleet.RealNodes() {
		return nil
	}
	typed, _ := o.Typed()
	object, _ := typed.(metav1.Object)
	if in, ok := known.In(object); ok {
		return notOnRealNodes(in.Proxy)
	}
	for _, p := range known.Proxies() {
		if _, operated := kinds.Find(p.Kinds, o.GroupVersionKind().GroupKind()); operated && p.Operate != nil && p.Gateway == nil ||
			p == proxyOfClass(o.Unstructured) {
			return notOnRealNodes(p)
		}
	}
	return nil
}

// Chart returns the objects that install a proxy on the world's cloud.
func (w *World) Chart(p *proxies.Proxy, how proxies.Installation) ([]runtime.Object, error) {
	switch {
	case p.Cloud != "" && p.Cloud != w.Config.Cloud.Title:
		return nil, cloud.Unsupported("only " + p.Cloud + " has " + p.Name)
	case w.Fleet.RealNodes():
		return nil, notOnRealNodes(p)
	}
	how.Fit = w.Config.Cloud.FitProxy
	objects, err := p.Install(how)
	return proxies.Mark(objects, proxies.Installed), err
}

// Proxies returns those in the cluster, as they were when the front doors were last read.
func (w *World) Proxies() []*proxies.Running { return w.doors.proxies.Running }

// throughProxies gives the doors that a proxy takes their routes and addresses.
func (w *World) throughProxies(cluster *proxies.Cluster, doors []frontdoor.FrontDoor, all Gateways) proxies.Survey {
	return proxies.Read(cluster, doors, func(door frontdoor.FrontDoor) bool { return w.intentOf(door, all).Claimed })
}

// intentBehind is what a door that a proxy takes asks of the cloud: what the door in front of that proxy does.
// It is for that one to keep the internet out.
func (w *World) intentBehind(entry frontdoor.FrontDoor) (intent cloud.Intent) {
	if entry.Object != nil {
		intent = w.intentOf(entry, w.doors.gateways)
	}
	intent.Private, intent.NeedsBackends, intent.Unclaimed = "", false, finding.Finding{}
	return intent
}

// On returns the provision as it is for one route, with the lists of clients that a proxy is to enforce there.
func (p Provision) On(r frontdoor.Route) Provision {
	p.Intent.Denied = slices.Concat(p.Intent.Denied, r.Deny)
	if len(r.Allow) == 0 {
		return p
	}
	outer := p.Intent.Sources
	if p.Intent.Sources = r.Allow; len(outer) == 0 {
		return p
	}
	var both []netip.Prefix
	for _, a := range r.Allow {
		for _, b := range outer {
			if a.Overlaps(b) && a.Bits() >= b.Bits() {
				both = append(both, a)
			} else if a.Overlaps(b) {
				both = append(both, b)
			}
		}
	}
	if both != nil {
		p.Intent.Sources = both
	}
	return p
}

// Reached reports whether some requests to the door in front of a proxy got an answer from that proxy, or through it.
// What the answer is concerns the doors that the proxy takes.
func (p Provision) Reached(g *traffic.Group) bool {
	a := g.Sample.Trace.AtProxy()
	// One with no default certificate resets a handshake for a name that no route has.
	reset := g.Fault.Cause == sim.UnknownServerName
	return p.Proxy != nil && p.Door == nil && (reset || a != nil && a.Request != nil && g.Sample.Status != 0)
}

// StandsBehind reports whether lbsim made a door for a proxy, and others are tested through it. It then has no results of its own.
func (w *World) StandsBehind(door frontdoor.FrontDoor) bool {
	if door.Object == nil || door.Object.GetAnnotations()[proxies.MadeAnnotation] == "" {
		return false
	}
	_, written := w.Source(door.ID)
	all, _ := w.FrontDoors()
	return !written && slices.ContainsFunc(all, func(other frontdoor.FrontDoor) bool { return other.Entry == door.ID })
}

// Along returns the test of whether a pod is behind a front door, or runs the proxy that takes it.
func (w *World) Along(door frontdoor.FrontDoor) func(*corev1.Pod) bool {
	behind, before := w.Behind(door), w.Behind(w.FrontDoor(door.Entry))
	return func(pod *corev1.Pod) bool { return behind(pod) || before(pod) }
}

// ListenersBehind returns those of a proxy that a route of the door in front of it leads to.
func (w *World) ListenersBehind(p Provision, r frontdoor.Route) (found []*sim.Proxy) {
	only := frontdoor.FrontDoor{Routes: []frontdoor.Route{r}}
	for _, svc := range w.BackendServices(only) {
		for _, port := range svc.Spec.Ports {
			if p.Proxy == nil || p.Door != nil || !p.Proxy.SelectedBy(svc) || !only.Uses(provider.ObjectOf("service", svc), port) {
				continue
			}
			if target, ok := podspec.Target(&p.Proxy.Template.Spec, port); ok && p.Proxy.Listener(target.Number) != nil {
				found = append(found, p.Proxy.Listener(target.Number))
			}
		}
	}
	return found
}

// EndsTLSAtProxy reports whether a route of the door in front of a proxy leads to a listener that speaks TLS.
func (w *World) EndsTLSAtProxy(p Provision, r frontdoor.Route) bool {
	return slices.ContainsFunc(w.ListenersBehind(p, r), func(l *sim.Proxy) bool {
		return len(l.Certificates)+len(l.ServerNames) > 0 && !l.PlainToo
	})
}

// Intruded counts a batch's requests that got past what the front door guards. For the door in front of a proxy, that is the proxy.
func (p Provision) Intruded(b Batch) (count int) {
	if p.Proxy == nil || p.Door != nil {
		return b.Arrived
	}
	return b.Count(func(r *traffic.Result) bool { return r.Trace.Arrival != nil || r.Trace.AtProxy() != nil })
}
