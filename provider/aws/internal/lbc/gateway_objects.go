package lbc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

func gatewayClasses() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: v1.GroupName, Version: "v1", Resource: "gatewayclasses"}
}

func isOwnClass(u *unstructured.Unstructured) bool {
	name := gateway.SpecOf[v1.GatewayClassSpec](u).ControllerName
	return name == gateways.ALB || name == gateways.NLB
}

// gatewaysChanged does nothing until the cluster has had a class of the controller's.
func (c *Controller) gatewaysChanged() {
	if c.hasClass.Load() {
		c.queue.Add(provider.Object{Kind: gatewaysKind})
	}
}

// watchGateways starts the informers that only Gateways need, for the kinds that the cluster defines.
func (c *Controller) watchGateways(ctx context.Context) error {
	var defined []schema.GroupVersionResource
	for _, kind := range slices.Concat(gateway.Kinds(), gateways.Kinds()) {
		resource := kind.Current().GroupVersionResource()
		if _, err := c.env.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{}); err == nil {
			defined = append(defined, resource)
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	c.gatewayKinds = defined
	for _, resource := range api.Missing(defined, []schema.GroupVersionResource{gatewayClasses()}) {
		informer := dynamicinformer.NewFilteredDynamicInformer(c.env.Dynamic, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
		if err := onChange(informer, sameAsked, func(*unstructured.Unstructured) { c.gatewaysChanged() }); err != nil {
			return err
		}
		c.informers.Go(func() { informer.RunWithContext(ctx) })
		cache.WaitFor(ctx, "", informer.HasSyncedChecker())
	}
	return nil
}

func sameAsked(a, b *unstructured.Unstructured) bool {
	return sameSpec(a, b) && a.GetAnnotations()[gateways.DryRun] == b.GetAnnotations()[gateways.DryRun]
}

// readGateways asks the API, because a cache may not show the controller's own last write.
func (c *Controller) readGateways(ctx context.Context) (*gateway.Objects, error) {
	services, _ := c.services.List(labels.Everything()) // a lister cannot fail
	namespaces, _ := c.namespaces.List(labels.Everything())
	objects := slices.Concat(
		api.Map(services, func(o *corev1.Service) runtime.Object { return o }), api.Map(namespaces,
			func(o *corev1.Namespace) runtime.Object { return o }),
	)
	for _, resource := range c.gatewayKinds {
		list, err := c.env.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return gateway.Index(objects), nil
}

func (c *Controller) resolveGateways(ctx context.Context) ([]*gateway.Resolution, error) {
	objects, err := c.readGateways(ctx)
	if err != nil {
		return nil, err
	}
	return api.Map(gateways.Implementations(), objects.Resolve), nil
}

// surveyGateways queues each Gateway of the controller's, and each that has gone while it was failing.
func (c *Controller) surveyGateways(ctx context.Context) error {
	if c.gatewayKinds == nil {
		if err := c.watchGateways(ctx); err != nil {
			return err
		}
	}
	control.Sleep(ctx, gather)
	all, err := c.resolveGateways(ctx)
	if err != nil {
		return err
	}
	var served []provider.Object
	for _, r := range all {
		for _, g := range r.Served {
			s := c.stackOf(gatewayStack(r.Controller, g.ID))
			s.known, served = s.known || !slices.Contains(g.Finalizers, string(r.Controller)), append(served, g.ID)
		}
	}
	c.enqueue(slices.Concat(served, api.Missing(c.served, served)))
	if c.served, c.surveyed = served, true; len(served) > 0 {
		return nil
	}
	return c.writeGatewayStatus(ctx)
}

// knowsGateways is false after a restart, until each with resources has been deployed again.
func (c *Controller) knowsGateways() bool {
	for o, s := range c.stacks {
		if strings.HasPrefix(o.Kind, gateways.Group) && !s.known {
			return false
		}
	}
	return c.surveyed || !c.hasClass.Load()
}

// holdConfigurations keeps a class or a configuration from being deleted while a Gateway uses it.
func (c *Controller) holdConfigurations(ctx context.Context) error {
	all, err := c.resolveGateways(ctx)
	if err != nil {
		return err
	}
	used, objects := slices.Concat(api.Map(all, gateways.InUse)...), all[0].Objects
	for _, u := range slices.Concat(objects.Custom(v1.GroupName, gateway.ClassKind), objects.Custom(gateways.Group, gateways.BalancerKind),
		objects.Custom(gateways.Group, gateways.TargetsKind), objects.Custom(gateways.Group, gateways.RuleKind)) {
		finalizer := gateways.Group + "/" + strings.ToLower(u.GetKind())
		if !gateway.Is(u) {
			finalizer += "s"
		}
		if err := c.hold(ctx, u, finalizer, slices.Contains(used, u)); err != nil {
			return err
		}
	}
	return nil
}

// hold adds or removes a finalizer of a custom object.
func (c *Controller) hold(ctx context.Context, u *unstructured.Unstructured, finalizer string, held bool) error {
	if slices.Contains(u.GetFinalizers(), finalizer) == held || held && u.GetDeletionTimestamp() != nil {
		return nil
	}
	finalizers := append([]string{}, api.Missing(u.GetFinalizers(), []string{finalizer})...)
	if held {
		finalizers = append(finalizers, finalizer)
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"finalizers": finalizers}})
	if err == nil {
		objects := c.env.Dynamic.Resource(kinds.Of(u.GroupVersionKind()).GroupVersionResource()).Namespace(u.GetNamespace())
		_, err = objects.Patch(ctx, u.GetName(), k8stypes.MergePatchType, patch, metav1.PatchOptions{})
	}
	return ignoreNotFound(err)
}
