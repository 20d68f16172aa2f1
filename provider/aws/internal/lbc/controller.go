// Package lbc gives Services their Network Load Balancers as
// kubernetes-sigs/aws-load-balancer-controller v3.7.1 does with its default flags
// and without its Service webhook. Upstream hands each target group to a second
// controller through a TargetGroupBinding; here bindings are kept in memory, and
// their failures are the Service's.
package lbc

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// controller-runtime's back-off for a failing object.
const (
	firstRetry = 5 * time.Millisecond
	lastRetry  = 1000 * time.Second
)

// A Controller has one worker, which alone touches stacks and machines.
type Controller struct {
	*api.Account
	env      provider.Env
	services corelisters.ServiceLister
	nodes    corelisters.NodeLister
	pods     corelisters.PodLister
	slices   discoverylisters.EndpointSliceLister

	queue    workqueue.TypedRateLimitingInterface[cache.ObjectName]
	events   record.EventRecorder
	stacks   map[cache.ObjectName]*stack
	machines machines
}

// New asks env.Informers for what the controller watches.
func New(env provider.Env, account *api.Account) *Controller {
	core := env.Informers.Core().V1()
	return &Controller{
		Account: account, env: env, stacks: map[cache.ObjectName]*stack{},
		services: core.Services().Lister(), nodes: core.Nodes().Lister(), pods: core.Pods().Lister(),
		slices: env.Informers.Discovery().V1().EndpointSlices().Lister(),
	}
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	c.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](firstRetry, lastRetry))
	defer c.queue.ShutDown()
	defer context.AfterFunc(ctx, c.queue.ShutDown)()
	if !c.watch(ctx) {
		return
	}
	broadcaster := record.NewBroadcaster()
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: c.env.Client.CoreV1().Events("")})
	c.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "service"})

	for {
		name, closed := c.queue.Get()
		if closed || ctx.Err() != nil {
			break
		}
		c.work(ctx, name)
		c.queue.Done(name)
	}
	for _, s := range c.stacks {
		s.stopWaiting()
	}
}

func (c *Controller) work(ctx context.Context, name cache.ObjectName) {
	svc, err := c.services.Services(name.Namespace).Get(name.Name)
	s := c.stacks[name]
	if err != nil || !concerns(svc) {
		// No other controller will report on it, and this one's last refusal no longer holds.
		if s != nil && (err != nil || settings.OwnerOf(svc) == settings.Nobody) {
			c.env.Reconciling(provider.Object{Kind: "service", Namespace: name.Namespace, Name: name.Name})(nil)
		}
		s.stopWaiting()
		delete(c.stacks, name)
		c.queue.Forget(name)
		return
	}
	if s == nil {
		s = &stack{}
		c.stacks[name] = s
	}
	done := c.env.Reconciling(provider.ObjectOf("service", svc))
	// Targets follow the cluster even while an edit of the Service is being refused.
	err = errors.Join(c.syncService(ctx, svc, s), c.syncBindings(ctx, svc, s))
	c.pollGates(svc, s)
	done(err)
	if err != nil {
		c.queue.AddRateLimited(name)
	} else {
		c.queue.Forget(name)
	}
}

// claims reports whether the Service should have a balancer of this controller's.
func claims(svc *corev1.Service) bool {
	return svc.DeletionTimestamp == nil && settings.OwnerOf(svc) == settings.LBC
}

func concerns(svc *corev1.Service) bool { return claims(svc) || hasFinalizer(svc) }

// sameRequest reports whether two versions of a Service ask for the same.
func sameRequest(a, b *corev1.Service) bool {
	return a.UID == b.UID && (a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		maps.Equal(a.Annotations, b.Annotations) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

// watch waits for the caches, and only then asks for events, so that the worker never sees half a cluster.
func (c *Controller) watch(ctx context.Context) bool {
	core := c.env.Informers.Core().V1()
	handlers := []struct {
		informer cache.SharedIndexInformer
		handler  cache.ResourceEventHandler
	}{
		{core.Services().Informer(), onChange(sameRequest, c.enqueue)},
		{core.Nodes().Informer(), onChange(sameNode, func(*corev1.Node) { c.enqueueAll("", claims) })},
		{core.Pods().Informer(), onChange(sameContainers, func(pod *corev1.Pod) {
			c.enqueueAll(pod.Namespace, func(svc *corev1.Service) bool { return targetsPod(svc, pod) })
		})},
		{c.env.Informers.Discovery().V1().EndpointSlices().Informer(), onChange(sameSlice, c.enqueueOwner)},
	}
	for _, h := range handlers {
		if !cache.WaitFor(ctx, "", h.informer.HasSyncedChecker()) {
			return false
		}
	}
	for _, h := range handlers {
		if _, err := h.informer.AddEventHandler(h.handler); err != nil {
			return false // the informer has stopped
		}
	}
	return true
}

// onChange calls changed for an object that comes, goes, or is no longer the same.
func onChange[T any](same func(before, after *T) bool, changed func(*T)) cache.ResourceEventHandler {
	notify := func(o any) {
		if gone, ok := o.(cache.DeletedFinalStateUnknown); ok {
			o = gone.Obj
		}
		if typed, ok := o.(*T); ok {
			changed(typed)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(before, after any) {
		if !same(before.(*T), after.(*T)) {
			notify(after)
		}
	}}
}

func sameNode(a, b *corev1.Node) bool {
	return readiness(a) == readiness(b) && maps.Equal(a.Labels, b.Labels) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

// sameContainers is needed beside EndpointSlices, which do not change while a gate keeps a pod unready.
func sameContainers(a, b *corev1.Pod) bool { return containersReady(a) == containersReady(b) }

func sameSlice(a, b *discoveryv1.EndpointSlice) bool { return a.ResourceVersion == b.ResourceVersion }

func (c *Controller) enqueue(svc *corev1.Service) { c.queue.Add(cache.MetaObjectToName(svc)) }

func (c *Controller) enqueueOwner(slice *discoveryv1.EndpointSlice) {
	svc, err := c.services.Services(slice.Namespace).Get(slice.Labels[discoveryv1.LabelServiceName])
	if err == nil && claims(svc) {
		c.enqueue(svc)
	}
}

// enqueueAll queues the matching Services of one namespace, or of all, in order of name.
func (c *Controller) enqueueAll(namespace string, match func(*corev1.Service) bool) {
	all, _ := c.services.Services(namespace).List(labels.Everything()) // a lister cannot fail
	all = slices.DeleteFunc(all, func(svc *corev1.Service) bool { return !match(svc) })
	slices.SortFunc(all, func(a, b *corev1.Service) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, svc := range all {
		c.enqueue(svc)
	}
}
