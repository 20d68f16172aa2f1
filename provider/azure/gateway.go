package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// GatewayConfig is how the Application Gateway Ingress Controller is installed. Its zero settings are the chart's defaults.
type GatewayConfig struct {
	// Gateway returns the name of the Application Gateway, in the cluster's resource group, whose whole configuration
	// the controller replaces. It is not called until there is an Ingress to serve.
	Gateway func() (string, error)
	// IngressClass is the value of kubernetes.io/ingress.class that it takes, and the controller of its IngressClass.
	IngressClass string
	// ClassName names its IngressClass, and DefaultClass has it take Ingresses without a class.
	ClassName    string
	DefaultClass bool
	// UsePrivateIP has every Ingress listen on the private frontend.
	UsePrivateIP bool
}

// resync is how often the controller looks again at what it could not serve.
const resync = 30 * time.Second

// A gatewayController has one piece of work: the whole gateway.
type gatewayController struct {
	*controller
	env   provider.Env
	flags agic.Flags
	queue *control.Queue
	// watching is true once it has had an Ingress. Until then a cluster pays nothing for it.
	watching bool
	// served holds the Ingresses that it took last time, and applied what Azure last accepted.
	served  []*networkingv1.Ingress
	applied *armnetwork.ApplicationGatewayPropertiesFormat
	// bundles holds the PFX form of each certificate, by its PEM text.
	bundles map[string]string
}

func theGateway() provider.Object {
	return provider.Object{Kind: "applicationgateway", Name: "configuration"}
}

func newGatewayController(c *controller, env provider.Env) (func(context.Context), error) {
	config := c.config.Gateway
	g := &gatewayController{controller: c, env: env, bundles: map[string]string{}, flags: agic.Flags{
		Controller: config.IngressClass, Class: config.ClassName, Default: config.DefaultClass, Private: config.UsePrivateIP,
	}}
	g.queue = control.NewQueue(c.life, env, control.Loop{
		Controller: agic.Name, Gather: 200 * time.Millisecond, FirstRetry: 5 * time.Second, SlowestRetry: resync, Reconcile: g.reconcile,
		Concerns: func(provider.Object) bool { return g.watching || len(g.ingresses()) > 0 },
	})
	networking := env.Informers.Networking().V1()
	return g.queue.RunInTurn, errors.Join(
		control.OnChange(networking.Ingresses().Informer(), func(before, after *networkingv1.Ingress) {
			if before == nil || after == nil || !reflect.DeepEqual(before.Spec, after.Spec) ||
				!reflect.DeepEqual(before.Annotations, after.Annotations) {
				g.queue.Add(theGateway())
			}
		}),
		control.OnChange(networking.IngressClasses().Informer(), wake[networkingv1.IngressClass](g)),
	)
}

func wake[T any](g *gatewayController) func(_, _ *T) {
	return func(_, _ *T) { g.queue.Add(theGateway()) }
}

func (g *gatewayController) ingresses() []*networkingv1.Ingress {
	networking := g.env.Informers.Networking().V1()
	// Listers never fail.
	all, _ := networking.Ingresses().Lister().List(labels.Everything())
	classes, _ := networking.IngressClasses().Lister().List(labels.Everything())
	slices.SortFunc(all, func(a, b *networkingv1.Ingress) int {
		return cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	})
	return slices.DeleteFunc(all, func(ing *networkingv1.Ingress) bool { return !g.flags.Takes(ing, classes) })
}

func (g *gatewayController) watch(ctx context.Context) error {
	if g.watching {
		return nil
	}
	g.watching = true
	factory := informers.NewSharedInformerFactory(g.kube, 0)
	defer factory.Start(ctx.Done())
	return errors.Join(
		control.OnChange(factory.Core().V1().Services().Informer(), wake[corev1.Service](g)),
		control.OnChange(factory.Core().V1().Secrets().Informer(), wake[corev1.Secret](g)),
		control.OnChange(factory.Discovery().V1().EndpointSlices().Informer(), wake[discoveryv1.EndpointSlice](g)),
	)
}

// reconcile reports an outcome for each Ingress. It returns an error only if there is none to report it for.
func (g *gatewayController) reconcile(ctx context.Context, _ provider.Object) error {
	if err := g.watch(ctx); err != nil {
		return err
	}
	taken := g.ingresses()
	g.release(ctx, taken)
	var ends []func(error)
	for _, ing := range taken {
		ends = append(ends, g.working(ing))
	}
	model, err := g.configure(ctx, taken)
	if len(taken) == 0 {
		return err
	}
	events := control.Events{Client: g.kube, Component: agic.Controller, APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}
	culprit, blamed := blame(err, model, taken)
	for i, ing := range taken {
		outcome := blamed
		if ing == culprit {
			events.Warning(ctx, ing, "FailedApplyingAppGwConfig", "%v", err)
		}
		if problem, has := model.Problems[ing]; has {
			events.Warning(ctx, ing, problem.Reason, "%s", problem.Message)
			if ing != culprit {
				outcome = problem
			}
		}
		if ends[i](outcome); outcome != nil {
			g.queue.AddAfter(theGateway(), resync)
		}
	}
	return nil
}

func (g *gatewayController) working(ing *networkingv1.Ingress) (done func(error)) {
	return g.env.Working(provider.Work{Controller: agic.Name, Object: provider.ObjectOf("ingress", ing)})
}

// release clears the status of the Ingresses that have been given another class.
func (g *gatewayController) release(ctx context.Context, taken []*networkingv1.Ingress) {
	for _, was := range g.served {
		same := func(ing *networkingv1.Ingress) bool { return ing.Namespace == was.Namespace && ing.Name == was.Name }
		if !slices.ContainsFunc(taken, same) {
			_ = g.setAddress(ctx, was, "") // nothing depends on it any more
			g.working(was)(nil)
		}
	}
	g.served = taken
}

// blame finds the Ingress whose part of the gateway a refusal names. All the others are stopped by it.
func blame(err error, model agic.Model, taken []*networkingv1.Ingress) (*networkingv1.Ingress, error) {
	if err == nil {
		return nil, nil
	}
	var culprit *networkingv1.Ingress
	for word := range strings.FieldsSeq(err.Error()) {
		culprit = cmp.Or(culprit, model.Owners[lastSegment(strings.TrimRight(word, ".,"))])
	}
	if culprit == nil || len(taken) == 1 {
		return cmp.Or(culprit, taken[0]), err
	}
	shared := &remedy.Shared{Err: err, Culprit: provider.ObjectOf("ingress", culprit)}
	for _, ing := range taken {
		if ing != culprit {
			shared.Stopped = append(shared.Stopped, provider.ObjectOf("ingress", ing))
		}
	}
	return culprit, shared
}

func (g *gatewayController) configure(ctx context.Context, taken []*networkingv1.Ingress) (agic.Model, error) {
	name, err := g.config.Gateway.Gateway()
	if err != nil {
		return agic.Model{}, err
	}
	found, err := g.api.gateways.Get(ctx, g.config.ResourceGroup, name, nil)
	if err != nil {
		return agic.Model{}, tidy(err)
	}
	gateway := found.ApplicationGateway
	in, secrets, err := g.read(ctx, taken, gateway.Properties)
	if err != nil {
		return agic.Model{}, err
	}
	model := agic.Build(in)
	// The status is written first, so it shows an address even if Azure then refuses everything.
	if err := g.writeStatus(ctx, taken, model, gateway.Properties); err != nil {
		return model, err
	}
	wanted := document{value(gateway.ID), gateway.Properties}.configuration(model, secrets)
	if reflect.DeepEqual(wanted, g.applied) {
		return model, nil
	}
	replaceConfiguration(gateway.Properties, wanted)
	poller, err := g.api.gateways.BeginCreateOrUpdate(ctx, g.config.ResourceGroup, name, gateway, nil)
	if _, err = finish(ctx, poller, err); err == nil {
		g.applied = wanted
	}
	return model, err
}

func (g *gatewayController) writeStatus(ctx context.Context, taken []*networkingv1.Ingress, model agic.Model, p *gatewayProperties) error {
	addresses := map[bool]string{}
	for _, f := range p.FrontendIPConfigurations {
		public := f.Properties.PublicIPAddress
		if public == nil {
			addresses[true] = value(f.Properties.PrivateIPAddress)
			continue
		}
		found, err := g.api.addresses.Get(ctx, g.config.ResourceGroup, lastSegment(value(public.ID)), nil)
		if err != nil {
			return tidy(err)
		}
		addresses[false] = value(found.Properties.IPAddress)
	}
	for _, ing := range taken {
		address := addresses[g.flags.IsPrivate(ing)]
		if model.Problems[ing].Dropped {
			address = ""
		}
		if status := ing.Status.LoadBalancer.Ingress; len(status) == 1 && status[0].IP == address || len(status) == 0 && address == "" {
			continue
		}
		if err := g.setAddress(ctx, ing, address); err != nil {
			return fmt.Errorf("writing the status of Ingress %s/%s: %w", ing.Namespace, ing.Name, err)
		}
	}
	return nil
}

func (g *gatewayController) setAddress(ctx context.Context, ing *networkingv1.Ingress, address string) error {
	var status []networkingv1.IngressLoadBalancerIngress
	if address != "" {
		status = append(status, networkingv1.IngressLoadBalancerIngress{IP: address})
	}
	return control.Patch(ctx, g.kube.NetworkingV1().Ingresses(ing.Namespace), ing, "status",
		map[string]any{"loadBalancer": map[string]any{"ingress": status}})
}
