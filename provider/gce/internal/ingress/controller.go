// Package ingress makes HTTP(S) load balancers for Ingresses, as
// kubernetes/ingress-gce does with finalizers and its second naming scheme.
package ingress

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/gce/internal/kube"
	"github.com/lbsim/lbsim/provider/internal/control"
)

const (
	finalizer = "networking.gke.io/ingress-finalizer-V2"
	// resync is the default of ingress-gce's --sync-period. Nothing else notices a changed Secret or repairs drift.
	resync = 10 * time.Minute
)

// A Controller serves every Ingress of the classes gce and gce-internal.
type Controller struct {
	env     provider.Env
	cloud   *api.Client
	cluster *kube.Cluster
	legacy  bool
	// released is called when backend services have let go of NEGs.
	released func()

	queue   *control.Queue
	events  control.Events
	configs *configWatch
}

// New returns a controller that hears of changes at once and acts on them when run.
func New(
	ctx context.Context, env provider.Env, cloud *api.Client, cluster *kube.Cluster, legacy bool, released func(),
) (*Controller, error) {
	c := &Controller{
		env: env, cloud: cloud, cluster: cluster, legacy: legacy, released: released,
		events: control.Events{Client: env.Client, Component: "loadbalancer-controller", APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
	}
	c.queue = kube.NewQueue(ctx, env, "", 200*time.Millisecond, c.reconcile)
	c.configs = &configWatch{client: env.Dynamic, changed: func(namespace string) {
		c.enqueueIf(func(ing *networkingv1.Ingress) bool {
			return ing.Namespace == namespace || namespace == metav1.NamespaceSystem
		})
	}}
	return c, errors.Join(
		control.OnChange(env.Informers.Networking().V1().Ingresses().Informer(), c.ingressChanged),
		control.OnChange(env.Informers.Core().V1().Services().Informer(), c.serviceChanged),
		control.OnChange(env.Informers.Core().V1().Nodes().Informer(), c.nodeChanged))
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	defer c.configs.running.Wait()
	c.queue.RunInTurn(ctx)
}

func (c *Controller) ingressChanged(before, after *networkingv1.Ingress) {
	ing := control.Latest(before, after)
	if settings.ClassOf(ing) != "" || slices.Contains(ing.Finalizers, finalizer) {
		c.queue.Add(provider.ObjectOf("ingress", ing))
	}
}

// serviceChanged passes over a deletion, as ingress-gce does: the next sync finds it out.
func (c *Controller) serviceChanged(_, svc *corev1.Service) {
	if svc == nil {
		return
	}
	c.enqueueIf(func(ing *networkingv1.Ingress) bool {
		return slices.ContainsFunc(settings.RefsOf(ing), func(r settings.Ref) bool { return r.Namespace == svc.Namespace && r.Name == svc.Name })
	})
}

// nodeChanged keeps instance groups in step. NEGs in a new zone announce themselves on their Service.
func (c *Controller) nodeChanged(before, after *corev1.Node) {
	if takesTraffic(before) == takesTraffic(after) {
		return
	}
	c.enqueueIf(func(ing *networkingv1.Ingress) bool {
		return slices.ContainsFunc(settings.RefsOf(ing), func(r settings.Ref) bool {
			svc, err := c.cluster.Services.Services(r.Namespace).Get(r.Name)
			return err == nil && !asksForNEGs(svc)
		})
	})
}

func (c *Controller) enqueueIf(affected func(*networkingv1.Ingress) bool) {
	for _, ing := range c.cluster.ServedIngresses() {
		if affected(ing) {
			c.queue.Add(provider.ObjectOf("ingress", ing))
		}
	}
}

// takesTraffic is ingress-gce's CandidateNodesPredicate.
func takesTraffic(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	_, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
	leaving := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "ToBeDeletedByClusterAutoscaler" })
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return ready && !excluded && !leaving
}

func (c *Controller) nodes() []*corev1.Node {
	nodes, _ := c.cluster.Nodes.List(labels.Everything())
	return nodes
}

func (c *Controller) reconcile(ctx context.Context, o provider.Object) error {
	if !c.cluster.Synced(ctx) {
		return ctx.Err()
	}
	// The cache may not show this controller's last write yet.
	ing, err := c.env.Client.NetworkingV1().Ingresses(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		ing, err = &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}}, nil
		ing.DeletionTimestamp = new(metav1.Now())
	}
	if err != nil {
		return err
	}
	p := c.newPass(ctx, ing)
	if !settings.Served(ing) {
		return p.remove(ctx)
	}
	defer c.queue.AddAfter(o, resync)
	if err := control.AddFinalizer(ctx, c.env.Client.NetworkingV1().Ingresses(ing.Namespace), ing, finalizer); err != nil {
		return err
	}
	c.events.Normal(ctx, ing, "Sync", "Scheduled for sync")
	// Upstream the firewall has a controller of its own, so neither half holds up the other.
	firewallErr := p.syncFirewall(ctx)
	return errors.Join(p.sync(ctx), firewallErr)
}

// A pass is one reconcile of one Ingress.
type pass struct {
	*Controller
	ing *networkingv1.Ingress
	// routing is that of ing. Served is that of every Ingress that is served, because they share backends and one firewall rule.
	routing routing
	served  []routing
}

func (c *Controller) newPass(ctx context.Context, ing *networkingv1.Ingress) *pass {
	p := &pass{Controller: c, ing: ing}
	t := translator{c, map[settings.Ref]resolved{}}
	for _, other := range c.cluster.ServedIngresses() {
		if other.Namespace != ing.Namespace || other.Name != ing.Name {
			p.served = append(p.served, t.translate(ctx, other))
		}
	}
	if settings.Served(ing) {
		p.routing = t.translate(ctx, ing)
		p.served = append(p.served, p.routing)
	}
	return p
}

func (p *pass) sync(ctx context.Context) error {
	// One bad path stops the whole sync. What is in the cloud goes on serving.
	if err := p.routing.err(); err != nil {
		p.events.Warning(ctx, p.ing, "Translate", "Translation failed: %v", err)
		return err
	}
	err := p.provision(ctx)
	if err != nil {
		p.events.Warning(ctx, p.ing, "Sync", "Error syncing to GCP: %v", err)
	}
	// After a change of class the old load balancer goes, even if the new one failed.
	gcErr := p.frontend(!p.routing.internal).deleteIfPresent(ctx)
	if gcErr == nil {
		gcErr = p.collectBackends(ctx)
	}
	if gcErr != nil {
		p.events.Warning(ctx, p.ing, "GarbageCollection", "Error during garbage collection: %v", gcErr)
	}
	return errors.Join(err, gcErr)
}

func (p *pass) provision(ctx context.Context) error {
	if err := p.syncBackends(ctx); err != nil {
		return fmt.Errorf("error running backend syncing routine: %w", err)
	}
	f := p.frontend(p.routing.internal)
	if err := f.ensure(ctx); err != nil {
		return fmt.Errorf("error running load balancer syncing routine: %w", err)
	}
	if err := f.publish(ctx); err != nil {
		return fmt.Errorf("error running post-process routine: %w", err)
	}
	return nil
}

// remove is for an Ingress that is deleted or now has another controller's class.
func (p *pass) remove(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		p.frontend(false).deleteIfPresent, p.frontend(true).deleteIfPresent, p.collectBackends, p.syncFirewall,
	} {
		if err := step(ctx); err != nil {
			p.events.Warning(ctx, p.ing, "GarbageCollection", "Error: %v", err)
			return err
		}
	}
	if !slices.Contains(p.ing.Finalizers, finalizer) {
		return nil
	}
	return control.RemoveFinalizer(ctx, p.env.Client.NetworkingV1().Ingresses(p.ing.Namespace), p.ing, finalizer)
}

// scope is regional for an internal load balancer and global for an external one.
func (c *Controller) scope(internal bool) api.Scope {
	if internal {
		return c.cloud.Regional
	}
	return c.cloud.Global
}
