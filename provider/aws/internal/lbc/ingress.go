package lbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// gather lets the Ingresses of one apply arrive before their group is built. Upstream's first calls take longer than that.
const gather = 100 * time.Millisecond

func groupObject(id alb.GroupID) provider.Object {
	return provider.Object{Kind: groupKind, Namespace: id.Namespace, Name: id.Name}
}

func (c *Controller) ingressEvents() control.Events {
	return control.Events{Client: c.env.Client, Component: "ingress", APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress"}
}

// classesNow is the cluster without its Ingresses, which is enough to classify one.
func (c *Controller) classesNow() alb.Cluster {
	cluster := alb.Cluster{
		Flags:  c.flags,
		Name:   c.Cluster,
		Params: c.cached(settings.ClassParams),
		Service: func(namespace, name string) *corev1.Service {
			svc, _ := c.services.Services(namespace).Get(name)
			return svc
		},
	}
	cluster.Classes, _ = c.classes.List(labels.Everything()) // a lister cannot fail
	cluster.Namespaces, _ = c.namespaces.List(labels.Everything())
	return cluster
}

// ingress returns nil for one that is gone, or that is not this controller's.
func (c *Controller) ingress(o provider.Object) *networkingv1.Ingress {
	ing, err := c.ingresses.Ingresses(o.Namespace).Get(o.Name)
	if err != nil {
		return nil
	}
	if m, _ := c.classesNow().Classify(ing); m != nil && c.flags.Runs(m.Auto) || len(alb.HeldBy(ing)) > 0 {
		return ing
	}
	return nil
}

// classify queues the groups that an Ingress is in or is leaving.
func (c *Controller) classify(ctx context.Context, o provider.Object) error {
	if time.Since(c.gathered) > gather {
		control.Sleep(ctx, gather)
		c.gathered = time.Now()
	}
	delete(c.unclassified, o)
	ing := c.ingress(o)
	if ing == nil {
		return nil
	}
	// Upstream works on both at once, and takes longer to delete a load balancer than to make one.
	defer c.enqueue(api.Map(alb.HeldBy(ing), groupObject))
	switch m, err := c.classesNow().Classify(ing); {
	case m == nil || ing.DeletionTimestamp != nil:
	case err != nil:
		c.unclassified[o], err = true, fmt.Errorf("failed load groupID due to %w", err)
		c.ingressEvents().Warning(ctx, ing, "FailedLoadGroupID", "%v", err)
		return err
	default:
		c.queue.Add(groupObject(m.Group))
	}
	return nil
}

// reconcileGroup reports how it ended for each of the group's Ingresses, since any one's error stops them all.
func (c *Controller) reconcileGroup(ctx context.Context, o provider.Object) error {
	cluster, id := c.classesNow(), alb.GroupID{Namespace: o.Namespace, Name: o.Name}
	cluster.Ingresses, _ = c.ingresses.Ingresses(o.Namespace).List(labels.Everything()) // a lister cannot fail
	g, s := cmp.Or(cluster.Groups()[id], &alb.Group{ID: id}), c.stackOf(o)
	ingresses := append(api.Map(g.Members, func(m *alb.Member) *networkingv1.Ingress { return m.Ingress }), g.Leaving...)
	s.known = s.known || !slices.ContainsFunc(ingresses, func(ing *networkingv1.Ingress) bool { return slices.Contains(alb.HeldBy(ing), id) })
	working := func(ing provider.Object) func(error) {
		return c.env.Working(provider.Work{Controller: settings.LBCName, Task: "group " + id.String(), Object: ing})
	}
	told := api.Map(ingresses, func(ing *networkingv1.Ingress) provider.Object { return provider.ObjectOf(ingressKind, ing) })
	for _, gone := range api.Missing(s.told, told) {
		working(gone)(nil)
	}
	s.told, s.leaving = told, told[len(g.Members):]
	reports := api.Map(told, working)
	err := c.syncGroup(ctx, cluster, g, s)
	if err != nil && len(told) > 1 {
		err = shared(err, told)
	}
	for _, done := range reports {
		done(err)
	}
	return err
}

// shared names the culprit among a group's Ingresses. Where none is the cause, the first stands for the group.
func shared(err error, all []provider.Object) error {
	culprit := all[0]
	if f, ok := errors.AsType[*alb.Fault](err); ok && f.Ingress != nil {
		culprit = provider.ObjectOf(ingressKind, f.Ingress)
	} else if owned, ok := errors.AsType[ownedError](err); ok && slices.Contains(all, owned.owner) {
		culprit = owned.owner
	}
	return &remedy.Shared{Err: err, Culprit: culprit, Stopped: api.Missing(all, []provider.Object{culprit})}
}

// syncGroup follows controllers/ingress/group_controller.go. A group that cannot be loaded gets no event.
func (c *Controller) syncGroup(ctx context.Context, cluster alb.Cluster, g *alb.Group, s *stack) error {
	if g.Err != nil {
		return g.Err
	}
	warn := func(reason, what string, err error) error {
		err = fmt.Errorf("Failed %s due to %w", what, err)
		for _, m := range g.Members {
			c.ingressEvents().Warning(ctx, m, reason, "%v", err)
		}
		return err
	}
	ingresses := c.env.Client.NetworkingV1().Ingresses
	for _, m := range g.Members {
		if err := control.AddFinalizer(ctx, ingresses(m.Namespace), m, g.ID.Finalizer()); err != nil {
			return warn("FailedAddFinalizer", "add finalizer", err)
		}
	}
	m, err := c.buildGroup(ctx, cluster, g)
	if err != nil {
		return warn("FailedBuildModel", "build model", err)
	}
	var status networkingv1.IngressLoadBalancerIngress
	if m == nil {
		err = c.tearDown(ctx, stackID(groupObject(g.ID)), s)
	} else {
		status.Hostname, err = c.deploy(ctx, m, s)
		status.Hostname = strings.ToLower(status.Hostname)
		status.Ports = api.Map(m.listeners, func(l listener) networkingv1.IngressPortStatus {
			return networkingv1.IngressPortStatus{Port: l.port}
		})
	}
	if _, silent := errors.AsType[releaseError](err); silent {
		return err
	} else if err != nil {
		return warn("FailedDeployModel", "deploy model", err)
	}
	for _, m := range g.Members {
		if want := []networkingv1.IngressLoadBalancerIngress{status}; !equality.Semantic.DeepEqual(m.Status.LoadBalancer.Ingress, want) {
			if err := control.Patch(ctx, ingresses(m.Namespace), m, "status",
				map[string]any{"loadBalancer": map[string]any{"ingress": want}}); err != nil {
				return warn("FailedUpdateStatus", "update status", err)
			}
		}
	}
	// An Ingress that leaves keeps the hostname in its status.
	for _, ing := range g.Leaving {
		if err := control.RemoveFinalizer(ctx, ingresses(ing.Namespace), ing, g.ID.Finalizer()); err != nil {
			return warn("FailedRemoveFinalizer", "remove finalizer", err)
		}
	}
	for _, m := range g.Members {
		c.ingressEvents().Normal(ctx, m, "SuccessfullyReconciled", "Successfully reconciled")
	}
	return nil
}
