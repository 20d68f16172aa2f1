package lbc

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// watch waits for the caches, and only then asks for events, so that the worker never sees half a cluster.
func (c *Controller) watch(ctx context.Context) bool {
	core, networking := c.env.Informers.Core().V1(), c.env.Informers.Networking().V1()
	services, nodes, pods := core.Services().Informer(), core.Nodes().Informer(), core.Pods().Informer()
	endpoints := c.env.Informers.Discovery().V1().EndpointSlices().Informer()
	ingresses, classes := networking.Ingresses().Informer(), networking.IngressClasses().Informer()
	custom := c.startCustom(ctx)
	all := append([]cache.SharedInformer{services, nodes, pods, endpoints, ingresses, classes, core.Namespaces().Informer()},
		slices.Collect(maps.Values(custom))...)
	if !cache.WaitFor(ctx, "", api.Map(all, cache.SharedInformer.HasSyncedChecker)...) {
		return false
	}
	if classes := c.custom[gatewayClasses()]; classes != nil {
		c.hasClass.Store(slices.ContainsFunc(classes.List(), func(o any) bool { return isOwnClass(o.(*unstructured.Unstructured)) }))
	}
	everyIngress := func() { c.enqueueIngresses("", func(*networkingv1.Ingress) bool { return true }) }
	errs := []error{
		onChange(services, sameRequest, c.serviceChanged),
		onChange(nodes, sameNode, func(*corev1.Node) { c.enqueueBindings(func(provider.Object) bool { return true }) }),
		onChange(pods, sameContainers, c.podChanged),
		onChange(endpoints, sameSlice, func(slice *discoveryv1.EndpointSlice) {
			owner := provider.Object{Kind: serviceKind, Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
			c.enqueueBindings(func(service provider.Object) bool { return service == owner })
		}),
		onChange(ingresses, sameIngress, func(ing *networkingv1.Ingress) { c.queue.Add(provider.ObjectOf(ingressKind, ing)) }),
		control.OnChange(classes, func(_, _ *networkingv1.IngressClass) { everyIngress() }),
		onChange(core.Namespaces().Informer(), func(a, b *corev1.Namespace) bool { return maps.Equal(a.Labels, b.Labels) },
			func(*corev1.Namespace) { c.gatewaysChanged() }),
	}
	for resource, informer := range custom {
		errs = append(errs, onChange(informer, sameSpec, func(u *unstructured.Unstructured) {
			if resource.Resource == settings.Bindings(false).Resource {
				c.queue.Add(provider.ObjectOf(bindingKind, u))
			} else if resource != gatewayClasses() {
				everyIngress()
			} else {
				c.hasClass.CompareAndSwap(false, isOwnClass(u))
				c.gatewaysChanged()
			}
		}))
	}
	// Only an informer that has stopped refuses a handler.
	return errors.Join(errs...) == nil
}

// startCustom watches those of the controller's kinds that the cluster defines. Upstream would not start without them.
func (c *Controller) startCustom(ctx context.Context) map[schema.GroupVersionResource]cache.SharedInformer {
	informers := map[schema.GroupVersionResource]cache.SharedInformer{}
	for _, auto := range []bool{false, true} {
		for _, resource := range []schema.GroupVersionResource{settings.Bindings(auto), settings.ClassParams(auto), gatewayClasses()} {
			if c.env.Dynamic == nil || !c.flags.Runs(auto) || auto && resource == gatewayClasses() {
				continue
			}
			if _, err := c.env.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{}); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				continue
			}
			informer := dynamicinformer.NewFilteredDynamicInformer(c.env.Dynamic, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
			informers[resource], c.custom[resource] = informer, informer.GetStore()
			c.informers.Go(func() { informer.RunWithContext(ctx) })
		}
	}
	return informers
}

// cached returns the objects of one of the controller's kinds, in both API groups.
func (c *Controller) cached(resource func(auto bool) schema.GroupVersionResource) (all []*unstructured.Unstructured) {
	for _, auto := range []bool{false, true} {
		if store := c.custom[resource(auto)]; store != nil {
			for _, o := range store.List() {
				all = append(all, o.(*unstructured.Unstructured))
			}
		}
	}
	return all
}

// sameRequest reports whether two versions of a Service ask for the same.
func sameRequest(a, b *corev1.Service) bool {
	return a.UID == b.UID && (a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		maps.Equal(a.Annotations, b.Annotations) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

// onChange calls changed for an object that comes, goes, or is no longer the same.
func onChange[T any](informer cache.SharedInformer, same func(before, after *T) bool, changed func(*T)) error {
	return control.OnChange(informer, func(before, after *T) {
		if before == nil || after == nil || !same(before, after) {
			changed(control.Latest(before, after))
		}
	})
}

func sameNode(a, b *corev1.Node) bool {
	return readiness(a) == readiness(b) && maps.Equal(a.Labels, b.Labels) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

// sameContainers is needed beside EndpointSlices, which do not change while a gate keeps a pod unready.
func sameContainers(a, b *corev1.Pod) bool { return containersReady(a) == containersReady(b) }

func sameSlice(a, b *discoveryv1.EndpointSlice) bool { return a.ResourceVersion == b.ResourceVersion }

func sameIngress(a, b *networkingv1.Ingress) bool {
	return a.UID == b.UID && (a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		maps.Equal(a.Annotations, b.Annotations) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

func sameSpec(a, b *unstructured.Unstructured) bool {
	return a.GetUID() == b.GetUID() && (a.GetDeletionTimestamp() == nil) == (b.GetDeletionTimestamp() == nil) &&
		reflect.DeepEqual(a.Object["spec"], b.Object["spec"])
}

func (c *Controller) serviceChanged(svc *corev1.Service) {
	o := provider.ObjectOf(serviceKind, svc)
	c.queue.Add(o)
	c.gatewaysChanged()
	c.enqueueIngresses(svc.Namespace, func(ing *networkingv1.Ingress) bool {
		return slices.Contains((&alb.Member{Ingress: ing, Settings: ing.Annotations}).Services(), svc.Name)
	})
	c.enqueueBindings(func(service provider.Object) bool { return service == o })
}

func (c *Controller) podChanged(pod *corev1.Pod) {
	c.enqueueBindings(func(service provider.Object) bool {
		svc, err := c.services.Services(service.Namespace).Get(service.Name)
		return err == nil && selects(svc, pod)
	})
}

func (c *Controller) enqueue(objects []provider.Object) {
	for _, o := range slices.SortedFunc(slices.Values(objects), compareObjects) {
		c.queue.Add(o)
	}
}

// enqueueIngresses queues the matching Ingresses of one namespace, or of all.
func (c *Controller) enqueueIngresses(namespace string, match func(*networkingv1.Ingress) bool) {
	all, _ := c.ingresses.Ingresses(namespace).List(labels.Everything()) // a lister cannot fail
	all = slices.DeleteFunc(all, func(ing *networkingv1.Ingress) bool { return !match(ing) })
	c.enqueue(api.Map(all, func(ing *networkingv1.Ingress) provider.Object { return provider.ObjectOf(ingressKind, ing) }))
}

// enqueueBindings queues those whose Services match.
func (c *Controller) enqueueBindings(match func(service provider.Object) bool) {
	var found []provider.Object
	c.backs.Range(func(binding, service any) bool {
		if match(service.(provider.Object)) {
			found = append(found, binding.(provider.Object))
		}
		return true
	})
	c.enqueue(found)
}
