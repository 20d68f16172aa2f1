// Package neg keeps network endpoint groups in step with Services' pods and
// opens the pods' readiness gates, as pkg/neg in kubernetes/ingress-gce does.
package neg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/gce/internal/kube"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// The kinds of work, and the names of the two chores that belong to no one Service.
const (
	serviceKind = "service"
	choreKind   = "neg"

	collection = "garbage-collection"
	readiness  = "readiness-gates"
)

const resync = 10 * time.Minute

// A Controller serves every Service that asks for NEGs.
type Controller struct {
	env     provider.Env
	cloud   *api.Client
	cluster *kube.Cluster
	queue   *control.Queue
	events  control.Events
	gated   podSet
	// announced holds when each Service's zones were last written to its annotation, until it or one of its Ingresses changes.
	announced sync.Map
}

// New returns a controller that hears of changes at once and acts on them when run.
func New(ctx context.Context, env provider.Env, cloud *api.Client, cluster *kube.Cluster) (*Controller, error) {
	c := &Controller{
		env: env, cloud: cloud, cluster: cluster,
		events: control.ServiceEvents(env.Client, "neg-controller"),
	}
	c.queue = kube.NewQueue(ctx, env, "neg", 193*time.Millisecond, c.reconcile)
	// A Service may have gone while no controller ran.
	c.Collect()
	f := env.Informers
	return c, errors.Join(
		control.OnChange(f.Core().V1().Services().Informer(), c.serviceChanged),
		control.OnChange(f.Discovery().V1().EndpointSlices().Informer(), c.endpointsChanged),
		control.OnChange(f.Networking().V1().Ingresses().Informer(), c.ingressChanged),
		control.OnChange(f.Core().V1().Nodes().Informer(), c.nodeChanged),
		control.OnChange(f.Core().V1().Pods().Informer(), c.podChanged))
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) { c.queue.RunTogether(ctx) }

// Collect has the NEGs that no Service wants deleted.
func (c *Controller) Collect() { c.queue.Add(provider.Object{Kind: choreKind, Name: collection}) }

// consider queues a Service, unless it plainly has nothing to do with NEGs. Most have the annotation and no Ingress.
func (c *Controller) consider(namespace, name string) {
	svc, err := c.cluster.Services.Services(namespace).Get(name)
	if err != nil {
		return
	}
	if ports, err := c.portsOf(svc); err != nil || len(ports) > 0 || settings.NEGStatus.On(svc) != "" {
		c.queue.Add(provider.ObjectOf(serviceKind, svc))
	}
}

func (c *Controller) serviceChanged(before, after *corev1.Service) {
	c.announced.Delete(provider.ObjectOf(serviceKind, control.Latest(before, after)))
	switch {
	case after != nil && (before == nil || settings.NEG.On(before) == settings.NEG.On(after)):
		c.consider(after.Namespace, after.Name)
	case after != nil || settings.NEGStatus.On(before) != "":
		c.queue.Add(provider.ObjectOf(serviceKind, before))
	}
}

func (c *Controller) endpointsChanged(before, after *discoveryv1.EndpointSlice) {
	slice := control.Latest(before, after)
	c.consider(slice.Namespace, slice.Labels[discoveryv1.LabelServiceName])
}

func (c *Controller) ingressChanged(before, after *networkingv1.Ingress) {
	seen := map[settings.Ref]bool{}
	for _, ing := range []*networkingv1.Ingress{before, after} {
		if ing == nil || settings.ClassOf(ing) == "" {
			continue
		}
		for _, ref := range settings.RefsOf(ing) {
			if !seen[ref] {
				seen[ref] = true
				c.announced.Delete(provider.Object{Kind: serviceKind, Namespace: ref.Namespace, Name: ref.Name})
				c.consider(ref.Namespace, ref.Name)
			}
		}
	}
}

func (c *Controller) nodeChanged(before, after *corev1.Node) {
	if before != nil && after != nil && settings.ZoneOf(before) == settings.ZoneOf(after) {
		return
	}
	services, _ := c.cluster.Services.List(labels.Everything())
	for _, svc := range services {
		if settings.NEGStatus.On(svc) != "" {
			c.queue.Add(provider.ObjectOf(serviceKind, svc))
		}
	}
}

func (c *Controller) reconcile(ctx context.Context, o provider.Object) error {
	switch {
	case !c.cluster.Synced(ctx):
		return ctx.Err()
	case o.Kind == choreKind && o.Name == collection:
		return c.collect(ctx)
	case o.Kind == choreKind:
		return c.openGates(ctx)
	}
	svc, err := c.cluster.Services.Services(o.Namespace).Get(o.Name)
	if err != nil {
		c.Collect()
		return nil
	}
	ports, err := c.portsOf(svc)
	if err != nil {
		c.events.Warning(ctx, svc, "ProcessServiceFailed", "error processing service \"%s/%s\": %v", svc.Namespace, svc.Name, err)
		return err
	}
	// A node in a new zone gets its NEGs at once, and only processService tells of them.
	last, known := c.announced.Load(o)
	announce := !known || time.Since(last.(time.Time)) >= resync
	if announce {
		last = time.Now()
		c.announced.Store(o, last)
	}
	if len(ports) > 0 {
		defer func() { c.queue.AddAfter(o, resync-time.Since(last.(time.Time))) }()
	}
	return c.sync(ctx, svc, ports, announce)
}

// A port is one of a Service that has a NEG in each zone.
type port struct {
	corev1.ServicePort
	neg string
}

// portsOf returns the ports that are exposed by the annotation or, if it allows, used by an Ingress.
func (c *Controller) portsOf(svc *corev1.Service) ([]port, error) {
	request, err := settings.NEGsOf(svc)
	if err != nil {
		return nil, err
	}
	wanted := map[int32]port{}
	generated := func(p corev1.ServicePort) port {
		return port{p, settings.NEGName(c.cloud.ClusterID, svc.Namespace, svc.Name, p.Port)}
	}
	if request.Ingress {
		for _, ing := range c.cluster.ServedIngresses() {
			for _, ref := range settings.RefsOf(ing) {
				if ref.Namespace != svc.Namespace || ref.Name != svc.Name {
					continue
				}
				if p, ok := settings.PortOf(svc, ref.Port); ok && wanted[p.Port].neg == "" {
					wanted[p.Port] = generated(p)
				}
			}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(request.ExposedPorts)) {
		p, ok := settings.PortOf(svc, networkingv1.ServiceBackendPort{Number: number})
		switch name := request.ExposedPorts[number].Name; {
		case !ok:
			return nil, fmt.Errorf("port %d specified in %q doesn't exist in the service", number, settings.NEG)
		case name == "":
			wanted[number] = generated(p)
		case request.Ingress:
			return nil, fmt.Errorf("configuration for negs in service (%s/%s) is invalid, custom neg name cannot be used with ingress enabled",
				svc.Namespace, svc.Name)
		default:
			wanted[number] = port{p, name}
		}
	}
	return api.Map(slices.Sorted(maps.Keys(wanted)), func(number int32) port { return wanted[number] }), nil
}
