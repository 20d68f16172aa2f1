// Package lbc gives Services their Network Load Balancers and Ingresses their Application Load Balancers, and Gateways either, as
// kubernetes-sigs/aws-load-balancer-controller v3.7.1 does, and keeps the targets of TargetGroupBindings.
// It also stands in for EKS Auto Mode, whose source is not published.
package lbc

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// controller-runtime's back-off for a failing object.
const (
	firstRetry = 5 * time.Millisecond
	lastRetry  = 1000 * time.Second
)

// The kinds in the queue.
const (
	serviceKind = "service"
	ingressKind = "ingress"
	groupKind   = "ingressgroup"
	bindingKind = "targetgroupbinding"
	gatewayKind = "gateway"
	// gatewaysKind has one item, which stands for any change that could bear on a Gateway.
	gatewaysKind = "gateways"
)

// A Controller has one worker, which alone touches what it remembers.
type Controller struct {
	*api.Account
	env        provider.Env
	flags      settings.Cluster
	services   corelisters.ServiceLister
	nodes      corelisters.NodeLister
	pods       corelisters.PodLister
	namespaces corelisters.NamespaceLister
	slices     discoverylisters.EndpointSliceLister
	ingresses  networkinglisters.IngressLister
	classes    networkinglisters.IngressClassLister
	// custom holds the objects of each of its own kinds that the cluster defines.
	custom map[schema.GroupVersionResource]cache.Store

	queue  *control.Queue
	events control.Events
	// backs maps each binding to its Service, for the informers' handlers.
	backs     sync.Map
	informers sync.WaitGroup
	// hasClass is true once the cluster has had a GatewayClass of the controller's.
	hasClass atomic.Bool

	// gatewayKinds are those that are watched for Gateways. Served are the Gateways that it last found, once surveyed is true.
	gatewayKinds []schema.GroupVersionResource
	served       []provider.Object
	surveyed     bool

	stacks   map[provider.Object]*stack
	bindings map[provider.Object]*binding
	// ruledGroups are the security groups in which it keeps, or has kept, rules for bindings.
	ruledGroups sets.Set[string]
	// unbound holds the bindings that it has deleted, which a cache may still show.
	unbound map[provider.Object]k8stypes.UID
	// unclassified holds the Ingresses whose class or group was invalid when they were last looked at.
	unclassified map[provider.Object]bool
	// usedBackend is true once this life of the controller has needed the backend security group. Until then it does not know of it.
	usedBackend  bool
	gathered     time.Time
	machines     machines
	certificates certificates
}

// New asks env.Informers for what the controller watches.
func New(env provider.Env, account *api.Account, flags settings.Cluster) *Controller {
	core, networking := env.Informers.Core().V1(), env.Informers.Networking().V1()
	return &Controller{
		Account: account, env: env, flags: flags, events: control.ServiceEvents(env.Client, "service"),
		services: core.Services().Lister(), nodes: core.Nodes().Lister(), pods: core.Pods().Lister(), namespaces: core.Namespaces().Lister(),
		slices:    env.Informers.Discovery().V1().EndpointSlices().Lister(),
		ingresses: networking.Ingresses().Lister(), classes: networking.IngressClasses().Lister(),
		custom: map[schema.GroupVersionResource]cache.Store{},
		stacks: map[provider.Object]*stack{}, bindings: map[provider.Object]*binding{},
		unbound: map[provider.Object]k8stypes.UID{}, unclassified: map[provider.Object]bool{},
	}
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	reporting := c.env
	reporting.OnWork = c.working
	c.queue = control.NewQueue(ctx, reporting, control.Loop{
		Controller: settings.LBCName, FirstRetry: firstRetry, SlowestRetry: lastRetry, Reconcile: c.reconcile, Concerns: c.concerns,
	})
	defer c.informers.Wait()
	if c.watch(ctx) {
		c.queue.RunInTurn(ctx)
	}
	for _, b := range c.bindings {
		b.stopWaiting()
	}
}

// working reports a reconcile as one of the object that a user wrote. A group reports to its members itself.
func (c *Controller) working(w provider.Work) func(error) {
	switch w.Object.Kind {
	case bindingKind:
		w = c.bindings[w.Object].work(w.Object, "")
	case groupKind, gatewaysKind:
		done := c.env.Working(w)
		return func(error) { done(nil) }
	}
	return c.env.Working(w)
}

func (c *Controller) concerns(o provider.Object) bool {
	switch o.Kind {
	case serviceKind:
		return c.stacks[o] != nil || c.service(o) != nil
	case ingressKind:
		return c.unclassified[o] || c.ingress(o) != nil
	}
	return true
}

func (c *Controller) reconcile(ctx context.Context, o provider.Object) error {
	switch o.Kind {
	case serviceKind:
		return c.reconcileService(ctx, o)
	case ingressKind:
		return c.classify(ctx, o)
	case groupKind:
		return c.reconcileGroup(ctx, o)
	case gatewaysKind:
		return c.surveyGateways(ctx)
	case gatewayKind:
		return c.reconcileGateway(ctx, o)
	}
	return c.reconcileBinding(ctx, o)
}

// A stack is what the controller remembers of one Service, group or Gateway.
type stack struct {
	// deployed is the Service as it was when the cloud last matched it, or nil.
	deployed *corev1.Service
	// told are the Ingresses that were last told how the group's reconcile ended.
	told []provider.Object
	// leaving are those of them that are no longer its members.
	leaving []provider.Object
	// known is false until shares describes the cloud, as after a restart.
	known bool
	// shares is true if its balancer is in the shared backend security group.
	shares bool
	// hostname and failed are for a Gateway's status. Screened is true if the controller has given it a web ACL.
	hostname string
	failed   error
	screened bool
}

func (c *Controller) stackOf(o provider.Object) *stack {
	if c.stacks[o] == nil {
		c.stacks[o] = &stack{}
	}
	return c.stacks[o]
}

func compareObjects(a, b provider.Object) int { return cmp.Compare(a.String(), b.String()) }
