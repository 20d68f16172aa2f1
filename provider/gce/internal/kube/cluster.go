// Package kube is the cluster as ingress-gce's controllers see it.
package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// A Cluster is the informers' view of the objects that the controllers read.
type Cluster struct {
	Services corelisters.ServiceLister
	Pods     corelisters.PodLister
	Nodes    corelisters.NodeLister

	ingresses networkinglisters.IngressLister
	slices    discoverylisters.EndpointSliceLister
	synced    []cache.InformerSynced
}

// NewCluster asks the factory for its informers.
func NewCluster(f informers.SharedInformerFactory) *Cluster {
	services, pods, nodes := f.Core().V1().Services(), f.Core().V1().Pods(), f.Core().V1().Nodes()
	ingresses, endpoints := f.Networking().V1().Ingresses(), f.Discovery().V1().EndpointSlices()
	return &Cluster{
		Services: services.Lister(), Pods: pods.Lister(), Nodes: nodes.Lister(),
		ingresses: ingresses.Lister(), slices: endpoints.Lister(),
		synced: []cache.InformerSynced{
			services.Informer().HasSynced, pods.Informer().HasSynced, nodes.Informer().HasSynced,
			ingresses.Informer().HasSynced, endpoints.Informer().HasSynced,
		},
	}
}

// Synced waits for the first listing of every kind, and reports false if ctx ended first.
func (c *Cluster) Synced(ctx context.Context) bool {
	return cache.WaitForCacheSync(ctx.Done(), c.synced...)
}

// ServedIngresses returns the Ingresses that should have a load balancer, in order.
func (c *Cluster) ServedIngresses() []*networkingv1.Ingress {
	all, _ := c.ingresses.List(labels.Everything())
	all = slices.DeleteFunc(all, func(ing *networkingv1.Ingress) bool { return !settings.Served(ing) })
	slices.SortFunc(all, func(a, b *networkingv1.Ingress) int {
		return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	})
	return all
}

// PodsOf returns the pods that a Service selects, oldest first.
func (c *Cluster) PodsOf(svc *corev1.Service) []*corev1.Pod {
	if len(svc.Spec.Selector) == 0 {
		return nil
	}
	pods, _ := c.Pods.Pods(svc.Namespace).List(labels.SelectorFromValidatedSet(svc.Spec.Selector))
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	return pods
}

// EndpointsOf returns the IPv4 endpoints behind a port of a Service, by the port that they listen on.
func (c *Cluster) EndpointsOf(svc *corev1.Service, port corev1.ServicePort) map[int32][]discoveryv1.Endpoint {
	found := map[int32][]discoveryv1.Endpoint{}
	for _, slice := range c.slicesOf(svc) {
		for _, p := range slice.Ports {
			named := p.Name != nil && *p.Name == port.Name || p.Name == nil && port.Name == ""
			if named && p.Port != nil && slice.AddressType == discoveryv1.AddressTypeIPv4 {
				found[*p.Port] = append(found[*p.Port], slice.Endpoints...)
			}
		}
	}
	return found
}

// Endpoints returns all the IPv4 endpoints of a Service.
func (c *Cluster) Endpoints(svc *corev1.Service) (found []discoveryv1.Endpoint) {
	for _, slice := range c.slicesOf(svc) {
		if slice.AddressType == discoveryv1.AddressTypeIPv4 {
			found = append(found, slice.Endpoints...)
		}
	}
	return found
}

func (c *Cluster) slicesOf(svc *corev1.Service) []*discoveryv1.EndpointSlice {
	all, _ := c.slices.EndpointSlices(svc.Namespace).List(labels.SelectorFromValidatedSet(labels.Set{discoveryv1.LabelServiceName: svc.Name}))
	return all
}

// NewQueue returns the queue of one of ingress-gce's loops. Each has its own time to gather:
// two that woke in the same instant would see each other's writes in an order that the seed does not fix.
func NewQueue(
	ctx context.Context, env provider.Env, task string, gather time.Duration, reconcile func(context.Context, provider.Object) error,
) *control.Queue {
	return NewQueueOf(ctx, env, control.Loop{Controller: settings.IngressController, Task: task, Reconcile: reconcile, Gather: gather})
}

// NewQueueOf gives a loop ingress-gce's times between retries.
func NewQueueOf(ctx context.Context, env provider.Env, loop control.Loop) *control.Queue {
	loop.FirstRetry, loop.SlowestRetry = 5*time.Second, 2*time.Minute
	return control.NewQueue(ctx, env, loop)
}
