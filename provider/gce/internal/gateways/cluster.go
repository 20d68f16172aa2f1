package gateways

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// customKinds are those that it reads. It watches the first two from the start, and the rest once the cluster has something of its own.
func customKinds() []string {
	return slices.Concat([]string{gateway.GatewayKind, gateway.ClassKind, gateway.GrantKind, gateway.TLSPolicyKind}, gateway.RouteKinds(),
		settings.PolicyKinds())
}

func resourceOf(kind string) schema.GroupVersionResource {
	group := v1.GroupName
	if slices.Contains(settings.PolicyKinds(), kind) {
		group = settings.PolicyGroup
	}
	return kinds.Of(schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}).GroupVersionResource()
}

func (c *Controller) watch(ctx context.Context) {
	follow := func(resource schema.GroupVersionResource, changed func(before, after *unstructured.Unstructured)) {
		informer := dynamicinformer.NewFilteredDynamicInformer(c.env.Dynamic, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
		_ = control.OnChange(informer, changed) // only one that has stopped refuses
		c.running.Go(func() { informer.RunWithContext(ctx) })
	}
	c.watchRest = sync.OnceFunc(func() {
		for _, kind := range customKinds()[2:] {
			follow(resourceOf(kind), c.customChanged)
		}
		for _, kind := range []string{"secret", "configmap", "namespace"} {
			follow(corev1.SchemeGroupVersion.WithResource(kind+"s"), func(before, after *unstructured.Unstructured) {
				c.builtInChanged(provider.ObjectOf(kind, control.Latest(before, after)))
			})
		}
	})
	follow(resourceOf(gateway.GatewayKind), c.gatewayChanged)
	follow(resourceOf(gateway.ClassKind), func(before, after *unstructured.Unstructured) {
		if settings.Gateways().Controls(gateway.SpecOf[v1.GatewayClassSpec](control.Latest(before, after)).ControllerName) {
			c.customChanged(before, after)
		}
	})
}

func (c *Controller) gatewayChanged(before, after *unstructured.Unstructured) {
	u := control.Latest(before, after)
	id := provider.ObjectOf("gateway", u)
	class, _, _ := unstructured.NestedString(u.Object, "spec", "gatewayClassName")
	if _, known := c.known.Load(id); !known && !strings.HasPrefix(class, "gke-") && !slices.Contains(u.GetFinalizers(), finalizer) {
		return
	}
	c.known.Store(id, true)
	c.watchRest()
	if c.customChanged(before, after); after == nil {
		c.known.Delete(id)
	}
}

func (c *Controller) customChanged(before, after *unstructured.Unstructured) {
	c.statusChanged()
	if before == nil || after == nil || !reflect.DeepEqual(before.Object["spec"], after.Object["spec"]) ||
		before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) || after.GetDeletionTimestamp() != nil {
		c.changed()
	}
}

func (c *Controller) serviceChanged(before, after *corev1.Service) {
	c.builtInChanged(provider.ObjectOf("service", control.Latest(before, after)))
}

func (c *Controller) nodeChanged(before, after *corev1.Node) {
	if before == nil || after == nil || settings.ZoneOf(before) != settings.ZoneOf(after) {
		c.changed()
	}
}

// zones are those that have NEGs. It is assumed that GKE's controller learns of a new one at once, before the Service's annotation has it.
func (c *Controller) zones() []string {
	nodes, _ := c.nodes.List(labels.Everything())
	return settings.ZonesOf(nodes)
}

func (c *Controller) builtInChanged(id provider.Object) {
	if _, read := c.read.Load(id); read {
		c.statusChanged()
		c.changed()
	}
}

func (c *Controller) changed() {
	c.stale.Store(true)
	for id := range c.known.Range {
		c.queue.Add(id.(provider.Object))
	}
}

// resolve reads from the API itself, since a cache may not show the controller's last write yet.
func (c *Controller) resolve(ctx context.Context) (*gateway.Resolution, error) {
	var custom []*unstructured.Unstructured
	for _, kind := range customKinds() {
		list, err := c.env.Dynamic.Resource(resourceOf(kind)).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue // its CRD is not installed
		} else if err != nil {
			return nil, err
		}
		for i := range list.Items {
			custom = append(custom, &list.Items[i])
		}
	}
	core := &lookup{c: c, ctx: ctx, found: map[provider.Object]metav1.Object{}}
	r := gateway.Read(custom, core).Resolve(settings.Gateways())
	if core.err != nil {
		return nil, core.err
	}
	return r, nil
}

// A lookup gets each built-in object once, and keeps the first error.
type lookup struct {
	c     *Controller
	ctx   context.Context
	found map[provider.Object]metav1.Object
	err   error
}

func get[T metav1.Object](l *lookup, id provider.Object, from func(context.Context, string, metav1.GetOptions) (T, error)) T {
	if _, asked := l.found[id]; !asked {
		l.c.read.Store(id, true)
		o, err := from(l.ctx, id.Name, metav1.GetOptions{})
		if l.found[id] = o; err != nil {
			l.found[id] = nil
		}
		// The client refuses a name that no object could have.
		if !apierrors.IsNotFound(err) && !strings.ContainsAny(id.Name, "/%") && strings.Trim(id.Name, ".") != "" {
			l.err = cmp.Or(l.err, err)
		}
	}
	o, _ := l.found[id].(T)
	return o
}

func (l *lookup) Service(namespace, name string) *corev1.Service {
	return get(l, provider.Object{Kind: "service", Namespace: namespace, Name: name}, l.c.env.Client.CoreV1().Services(namespace).Get)
}

func (l *lookup) Secret(namespace, name string) *corev1.Secret {
	return get(l, provider.Object{Kind: "secret", Namespace: namespace, Name: name}, l.c.env.Client.CoreV1().Secrets(namespace).Get)
}

func (l *lookup) ConfigMap(namespace, name string) *corev1.ConfigMap {
	return get(l, provider.Object{Kind: "configmap", Namespace: namespace, Name: name}, l.c.env.Client.CoreV1().ConfigMaps(namespace).Get)
}

func (l *lookup) Namespace(name string) *corev1.Namespace {
	return get(l, provider.Object{Kind: "namespace", Name: name}, l.c.env.Client.CoreV1().Namespaces().Get)
}
