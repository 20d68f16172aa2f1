// Package gateways makes load balancers for the Gateways of GKE's classes.
package gateways

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/gce/internal/kube"
	"github.com/lbsim/lbsim/provider/internal/control"
)

const (
	finalizer = "gateway.finalizer.networking.gke.io"
	// resync is assumed. Nothing else notices a change in the project.
	resync = 10 * time.Minute
)

// A Controller syncs one Gateway at a time. A second loop writes the status of all the API's objects.
type Controller struct {
	env   provider.Env
	cloud *api.Client
	nodes corelisters.NodeLister
	// released is called when backend services have let go of NEGs.
	released func()

	queue, statuses *control.Queue
	events          control.Events
	running         sync.WaitGroup
	watchRest       func()
	// known holds the Gateways that may be its own, read the built-in objects that it has looked for, and progress how each sync ended.
	known, read, progress sync.Map
	// stale is set by each change that could alter a load balancer.
	stale atomic.Bool

	// The rest belongs to the worker of queue.
	resolution *gateway.Resolution
	synced     map[provider.Object]synced
}

type synced struct {
	plan plan
	at   time.Time
}

// New returns a controller that does nothing until it is run.
func New(ctx context.Context, env provider.Env, cloud *api.Client, released func()) (*Controller, error) {
	c := &Controller{
		env: env, cloud: cloud, released: released, synced: map[provider.Object]synced{},
		events: control.Events{Client: env.Client, Component: "sc-gateway-controller", APIVersion: v1.GroupVersion.String(),
			Kind: gateway.GatewayKind},
	}
	// It gathers for less long than the NEG controller, so that it puts back an annotation before that one misses it.
	c.queue = kube.NewQueueOf(ctx, env,
		control.Loop{Controller: settings.GatewayController, Gather: 171 * time.Millisecond, Reconcile: c.reconcile})
	c.statuses = kube.NewQueueOf(ctx, env, control.Loop{
		Controller: settings.GatewayController, Task: "status", Gather: 53 * time.Millisecond, Reconcile: c.writeStatus,
	})
	core := env.Informers.Core().V1()
	c.nodes = core.Nodes().Lister()
	return c, errors.Join(control.OnChange(core.Services().Informer(), c.serviceChanged),
		control.OnChange(core.Nodes().Informer(), c.nodeChanged))
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	defer c.running.Wait()
	c.watch(ctx)
	c.running.Go(func() { c.statuses.RunInTurn(ctx) })
	c.queue.RunInTurn(ctx)
}

func (c *Controller) reconcile(ctx context.Context, id provider.Object) (err error) {
	if c.stale.Swap(false) || c.resolution == nil {
		if c.resolution, err = c.resolve(ctx); err != nil {
			return err
		}
	}
	defer c.statusChanged()
	g := c.resolution.Gateway(id)
	if !isLive(g) {
		return c.remove(ctx, id)
	}
	defer c.queue.AddAfter(id, resync)
	if !slices.Contains(g.Finalizers, finalizer) {
		if err := c.setFinalizer(ctx, id, true); err != nil {
			return err
		}
	}
	address, err := c.sync(ctx, g)
	p := c.progressOf(g)
	if p.Fault = nil; err != nil {
		c.events.Warning(ctx, g, "SYNC", "%v", err)
		p.Fault = gateway.NewFault(v1.GatewayReasonInvalid, nil, err.Error(), "")
	} else if address != "" {
		p.Addresses = []string{address}
	}
	c.progress.Store(id, progress{p, g.UID})
	return err
}

// isLive is true of a Gateway that should have a load balancer. It may be nil.
func isLive(g *gateway.Gateway) (modelled bool) {
	if g != nil && g.DeletionTimestamp == nil {
		_, modelled = settings.BalancerOf(g)
	}
	return modelled
}

// sync returns no address if it had nothing to do. After a failure, what is in the cloud goes on serving.
func (c *Controller) sync(ctx context.Context, g *gateway.Gateway) (address string, err error) {
	last := c.synced[g.ID]
	delete(c.synced, g.ID)
	if err := settings.Untranslatable(g); err != nil {
		return "", fmt.Errorf("failed to translate Gateway \"%s/%s\": %w", g.Namespace, g.Name, err)
	} else if len(g.Working()) == 0 {
		return "", nil
	}
	kind, _ := settings.BalancerOf(g)
	b := c.balancer(g.ID, kind)
	wanted := b.plan(g)
	if reflect.DeepEqual(wanted, last.plan) && time.Since(last.at) < resync {
		c.synced[g.ID] = last
		return "", nil
	}
	if address, err = b.ensure(ctx, g, wanted); err == nil {
		err = b.collect(ctx)
	}
	if err != nil {
		return "", err
	}
	c.synced[g.ID] = synced{wanted, time.Now()}
	c.events.Normal(ctx, g, "SYNC", "SYNC on %s/%s was a success", g.Namespace, g.Name)
	return address, nil
}

// remove is for a Gateway that is deleted, or is not its own.
func (c *Controller) remove(ctx context.Context, id provider.Object) error {
	u := c.resolution.Find(v1.GroupName, gateway.GatewayKind, id.Namespace, id.Name)
	if _, had := c.progress.Load(id); had || u != nil && slices.Contains(u.GetFinalizers(), finalizer) {
		delete(c.synced, id)
		for _, regional := range []bool{false, true} {
			if err := c.balancer(id, settings.Balancer{Regional: regional}).remove(ctx); err != nil {
				return fmt.Errorf("error deleting load balancer: %w", err)
			}
		}
		if err := c.setFinalizer(ctx, id, false); err != nil {
			return err
		}
		c.progress.Delete(id)
	}
	return nil
}

func (c *Controller) setFinalizer(ctx context.Context, id provider.Object, present bool) error {
	gateways := c.env.Dynamic.Resource(resourceOf(gateway.GatewayKind)).Namespace(id.Namespace)
	for {
		u, err := gateways.Get(ctx, id.Name, metav1.GetOptions{})
		if err == nil && slices.Contains(u.GetFinalizers(), finalizer) != present {
			_, err = gateways.Update(ctx, withFinalizer(u, present), metav1.UpdateOptions{})
		}
		if apierrors.IsNotFound(err) {
			return nil
		} else if !apierrors.IsConflict(err) {
			return errors.Join(err, ctx.Err())
		}
	}
}

func withFinalizer(u *unstructured.Unstructured, present bool) *unstructured.Unstructured {
	all := api.Without(u.GetFinalizers(), []string{finalizer})
	if present {
		all = append(all, finalizer)
	}
	u.SetFinalizers(all)
	return u
}

type progress struct {
	gateway.Programming
	of types.UID
}

// progressOf goes by a Gateway's status until this controller has synced it.
func (c *Controller) progressOf(g *gateway.Gateway) (p gateway.Programming) {
	if last, ok := c.progress.Load(g.ID); ok && last.(progress).of == g.UID {
		return last.(progress).Programming
	}
	for _, a := range g.Status.Addresses {
		p.Addresses = append(p.Addresses, a.Value)
	}
	if was := meta.FindStatusCondition(g.Status.Conditions, string(v1.GatewayConditionProgrammed)); was != nil &&
		was.Status != metav1.ConditionTrue {
		p.Fault = gateway.NewFault(was.Reason, nil, was.Message, "")
	}
	return p
}

func (c *Controller) statusChanged() {
	c.statuses.Add(provider.Object{Kind: "gatewayclass", Name: "gke"})
}

func (c *Controller) writeStatus(ctx context.Context, _ provider.Object) error {
	r, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	return r.WriteStatus(ctx, c.env.Dynamic, c.progressOf)
}
