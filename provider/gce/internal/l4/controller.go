package l4

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/gce/internal/kube"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// name sets this work apart from the rest of ingress-gce's, which does it only when flags ask.
const name = settings.IngressController + "-l4"

const resync = 10 * time.Minute

// Features are what a version of GKE turns on in a [Controller].
type Features struct {
	settings.L4
	// NoInternalClass and NoExternalClass make it pass over that value of spec.loadBalancerClass.
	NoInternalClass, NoExternalClass bool
	// MixedInternal and MixedExternal serve TCP beside UDP. Otherwise every port has the protocol of the first.
	MixedInternal, MixedExternal bool
}

// A Controller makes backend-service balancers over groups of nodes, as pkg/l4 in kubernetes/ingress-gce does.
type Controller struct {
	Features
	cloud   *api.Client
	client  kubernetes.Interface
	cluster *kube.Cluster
	// balancers makes all but the members of the groups, which must not wait for it.
	balancers, members *control.Queue
}

// NewController returns a controller that hears of changes at once and acts on them when run.
func NewController(
	ctx context.Context, env provider.Env, cloud *api.Client, cluster *kube.Cluster, features Features,
) (*Controller, error) {
	c := &Controller{Features: features, cloud: cloud, client: env.Client, cluster: cluster}
	c.balancers = kube.NewQueueOf(ctx, env, control.Loop{
		Controller: name, Task: "l4", Gather: 211 * time.Millisecond, Reconcile: c.reconcile,
	})
	c.members = kube.NewQueueOf(ctx, env, control.Loop{
		Controller: name, Task: "l4-neg", Gather: 181 * time.Millisecond, Reconcile: c.reconcileMembers,
	})
	f := env.Informers
	return c, errors.Join(
		control.OnChange(f.Core().V1().Services().Informer(), c.serviceChanged),
		control.OnChange(f.Discovery().V1().EndpointSlices().Informer(), c.endpointsChanged),
		control.OnChange(f.Core().V1().Nodes().Informer(), c.nodeChanged))
}

// Loops returns what must run, each until its context ends.
func (c *Controller) Loops() []func(context.Context) {
	return []func(context.Context){c.balancers.RunInTurn, c.members.RunTogether}
}

func (c *Controller) serves(svc *corev1.Service) bool {
	ignored := c.NoInternalClass && settings.HasClass(svc, settings.L4Internal) ||
		c.NoExternalClass && settings.HasClass(svc, settings.L4External)
	return svc.DeletionTimestamp == nil && c.Takes(svc) && !ignored
}

func ownFinalizer(internal bool) string {
	if internal {
		return settings.SubsettingFinalizer
	}
	return settings.BackendServiceFinalizer
}

func holds(svc *corev1.Service, internal bool) bool {
	return slices.Contains(svc.Finalizers, ownFinalizer(internal))
}

func asksToMigrate(svc *corev1.Service) bool {
	return settings.AsksForBackendService(svc) && !settings.Internal(svc) && slices.Contains(svc.Finalizers, settings.TargetPoolFinalizer)
}

func objectOf(svc *corev1.Service) provider.Object { return provider.ObjectOf("service", svc) }

func (c *Controller) serviceChanged(before, after *corev1.Service) {
	if after == nil || !c.serves(after) && !holds(after, true) && !holds(after, false) && !asksToMigrate(after) {
		return
	}
	if before == nil || c.serves(before) != c.serves(after) ||
		!maps.Equal(before.Annotations, after.Annotations) || !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		c.balancers.Add(objectOf(after))
	}
}

func (c *Controller) endpointsChanged(before, after *discoveryv1.EndpointSlice) {
	slice := control.Latest(before, after)
	if svc, err := c.cluster.Services.Services(slice.Namespace).Get(slice.Labels[discoveryv1.LabelServiceName]); err == nil && c.serves(svc) {
		c.members.Add(objectOf(svc))
	}
}

func (c *Controller) nodeChanged(before, after *corev1.Node) {
	if before != nil && after != nil && candidate(before) == candidate(after) && settings.ZoneOf(before) == settings.ZoneOf(after) {
		return
	}
	services, _ := c.cluster.Services.List(labels.Everything())
	for _, svc := range services {
		if c.serves(svc) {
			c.balancers.Add(objectOf(svc))
			c.members.Add(objectOf(svc))
		}
	}
}

func (c *Controller) service(ctx context.Context, o provider.Object) *corev1.Service {
	if !c.cluster.Synced(ctx) {
		return nil
	}
	svc, _ := c.cluster.Services.Services(o.Namespace).Get(o.Name)
	return svc
}

func (c *Controller) reconcile(ctx context.Context, o provider.Object) error {
	svc := c.service(ctx, o)
	if svc == nil {
		return ctx.Err()
	}
	events, services := control.ServiceEvents(c.client, "loadbalancer-controller"), c.client.CoreV1().Services(svc.Namespace)
	for _, internal := range []bool{true, false} {
		if holds(svc, internal) && (!c.serves(svc) || settings.Internal(svc) != internal) {
			if err := c.regional(svc, internal).remove(ctx); err != nil {
				events.Warning(ctx, svc, "DeleteLoadBalancerFailed", "Error deleting load balancer: %v", err)
				return err
			}
		}
	}
	if asksToMigrate(svc) {
		events.Warning(ctx, svc, "CanNotMigrateTargetPoolToRBS",
			"RBS annotation was attached to the Legacy Target Pool service. Migration is not supported. Removing annotation")
		return control.Annotate(ctx, services, svc, map[string]string{string(settings.RBS): ""})
	}
	if !c.serves(svc) {
		return nil
	}
	address, err := c.regional(svc, settings.Internal(svc)).ensure(ctx, func() { c.members.Add(o) })
	if err != nil {
		events.Warning(ctx, svc, "SyncLoadBalancerFailed", "Error syncing load balancer: %v", err)
		return err
	}
	c.balancers.AddAfter(o, resync)
	if have := svc.Status.LoadBalancer.Ingress; len(have) == 1 && have[0].IP == address {
		return nil
	}
	events.Normal(ctx, svc, "SyncLoadBalancerSuccessful", "Successfully ensured load balancer resources")
	return control.Patch(ctx, services, svc, "status", map[string]any{"loadBalancer": statusAt(address)})
}
