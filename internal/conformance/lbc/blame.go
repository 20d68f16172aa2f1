package lbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/provider"
)

func readCluster(ctx context.Context, env provider.Env, flags settings.Cluster) (alb.Cluster, error) {
	var objects []runtime.Object
	var failed error
	add := func(list runtime.Object, err error) {
		var items []runtime.Object
		if err == nil {
			items, err = meta.ExtractList(list)
		}
		objects, failed = append(objects, items...), cmp.Or(failed, err)
	}
	all := metav1.ListOptions{}
	add(env.Client.NetworkingV1().Ingresses("").List(ctx, all))
	add(env.Client.NetworkingV1().IngressClasses().List(ctx, all))
	add(env.Client.CoreV1().Services("").List(ctx, all))
	add(env.Client.CoreV1().Namespaces().List(ctx, all))
	add(env.Dynamic.Resource(settings.ClassParams(false)).List(ctx, all))
	add(env.Dynamic.Resource(settings.Bindings(false)).List(ctx, all))
	return alb.NewCluster(flags, "", objects), failed
}

// blame turns the controller's failure into those of the objects that a user wrote, if they are still there.
func blame(cluster alb.Cluster, c cause, message string) map[provider.Work]error {
	err := errors.New(message)
	var objects []provider.Object
	switch {
	case c.loop == serviceLoop:
		objects = append(objects, provider.Object{Kind: "service", Namespace: c.namespace, Name: c.name})
	case c.loop == gateways.ALB, c.loop == gateways.NLB:
		objects = append(objects, provider.Object{Kind: "gateway", Namespace: c.namespace, Name: c.name})
	case c.loop == bindingLoop:
		objects = ownersOf(cluster, c)
	case c.loop != ingressLoop:
		// A class or a configuration waits, and its Gateways say so if that matters.
	case c.sign == announced:
		if slices.ContainsFunc(cluster.Ingresses,
			func(ing *networkingv1.Ingress) bool { return ing.Namespace == c.namespace && ing.Name == c.name }) {
			objects = append(objects, provider.Object{Kind: "ingress", Namespace: c.namespace, Name: c.name})
		}
	default:
		objects, err = blameGroup(cluster, alb.GroupID{Namespace: c.namespace, Name: c.name}, err)
	}
	failures := map[provider.Work]error{}
	for _, o := range objects {
		failures[provider.Work{Controller: Name, Task: fmt.Sprint(c), Object: o}] = err
	}
	return failures
}

// blameGroup has lbsim's own reading of the group name the member to mend, which the controller's error seldom does.
// That a group fails, and in what words, is the controller's to say.
func blameGroup(cluster alb.Cluster, id alb.GroupID, err error) (all []provider.Object, _ error) {
	g := cmp.Or(cluster.Groups()[id], &alb.Group{})
	for _, m := range g.Members {
		all = append(all, provider.ObjectOf("ingress", m))
	}
	for _, ing := range g.Leaving {
		all = append(all, provider.ObjectOf("ingress", ing))
	}
	if len(all) < 2 {
		return all, err
	}
	culprit := all[0]
	_, own := cluster.Build(g, alb.Lookups{})
	if f, ok := errors.AsType[*alb.Fault](own); ok && f.Ingress != nil {
		culprit = provider.ObjectOf("ingress", f.Ingress)
	}
	return all, &remedy.Shared{
		Err: err, Culprit: culprit, Stopped: slices.DeleteFunc(slices.Clone(all), func(o provider.Object) bool { return o == culprit }),
	}
}

// ownersOf returns a user's binding, or what the controller made one for.
func ownersOf(cluster alb.Cluster, c cause) (owners []provider.Object) {
	i := slices.IndexFunc(cluster.Bindings, func(b *settings.Binding) bool { return b.Namespace == c.namespace && b.Name == c.name })
	if i < 0 {
		return nil
	}
	b := cluster.Bindings[i]
	switch {
	case !settings.Generated(b):
		return []provider.Object{provider.ObjectOf("targetgroupbinding", b)}
	case c.sign == announced:
		return nil // its Service has gone, and it is about to
	case b.Labels["service.k8s.aws/stack-name"] != "":
		return []provider.Object{{Kind: "service", Namespace: b.Namespace, Name: b.Spec.Service.Name}}
	}
	for _, domain := range []string{gateways.Group + ".alb", gateways.Group + ".nlb"} {
		if name := b.Labels[domain+"/stack-name"]; name != "" {
			return []provider.Object{{Kind: "gateway", Namespace: b.Labels[domain+"/stack-namespace"], Name: name}}
		}
	}
	id := alb.GroupID{
		Namespace: b.Labels["ingress.k8s.aws/stack-namespace"], Name: b.Labels["ingress.k8s.aws/stack-name"] + b.Labels["ingress.k8s.aws/stack"],
	}
	for _, m := range cmp.Or(cluster.Groups()[id], &alb.Group{}).Members {
		if m.Namespace == b.Namespace && slices.Contains(m.Services(), b.Spec.Service.Name) {
			owners = append(owners, provider.ObjectOf("ingress", m))
		}
	}
	return owners
}

// ForAutoMode reports whether an object is EKS Auto Mode's, whose work lbsim's model of the controller also does.
func ForAutoMode(ctx context.Context, env provider.Env, o provider.Object) bool {
	switch o.Kind {
	case "service":
		svc, err := env.Client.CoreV1().Services(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
		return err == nil && settings.IsAuto(svc)
	case "ingress":
		ing, err := env.Client.NetworkingV1().Ingresses(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
		cluster, unread := readCluster(ctx, env, settings.Cluster{})
		if err != nil || unread != nil {
			return false
		}
		m, _ := cluster.Classify(ing)
		return m != nil && m.Auto
	}
	_, err := env.Dynamic.Resource(settings.Bindings(true)).Namespace(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
	return err == nil
}

// IsForGateways reports whether an object is one of the controller's configurations.
func IsForGateways(o metav1.Object) bool {
	typed, ok := o.(runtime.Object)
	return ok && typed.GetObjectKind().GroupVersionKind().Group == gateways.Group
}

// Reviews reports whether one of the controller's validating webhooks is shown an object.
func Reviews(o metav1.Object) bool {
	_, isIngress := o.(*networkingv1.Ingress)
	typed, ok := o.(runtime.Object)
	return isIngress || ok && typed.GetObjectKind().GroupVersionKind().Group == settings.APIGroup
}
