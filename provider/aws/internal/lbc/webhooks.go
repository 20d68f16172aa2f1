package lbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// bindingDelay is assumed: upstream's calls to AWS take seconds, and its bindings come last.
const bindingDelay = 2 * time.Second

// Webhooks are the controller's admission webhooks.
type Webhooks struct {
	*api.Account
	Flags  settings.Cluster
	Client kubernetes.Interface
	// Dynamic may be nil. Pods then get gates only for their Services' own target groups.
	Dynamic dynamic.Interface
}

// Admit changes or refuses an object that is about to be stored. Old is nil unless it replaces one.
func (w Webhooks) Admit(ctx context.Context, o, old metav1.Object) error {
	switch o := o.(type) {
	case *corev1.Pod:
		if old == nil {
			return w.injectGates(ctx, o)
		}
	case *corev1.Service:
		if old == nil {
			w.Flags.Admit(o)
		}
	case *networkingv1.Ingress:
		return w.admitIngress(ctx, o)
	case *unstructured.Unstructured:
		before, _ := old.(*unstructured.Unstructured)
		return w.admitCustom(ctx, o, before)
	}
	return nil
}

// denied words a refusal as an API server passes it on. Nil stays nil.
func denied(webhook string, err error) error {
	if err == nil {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: 403, Reason: metav1.StatusReasonForbidden,
		Message: fmt.Sprintf("admission webhook %q denied the request: %v", webhook+"."+settings.APIGroup, err),
	}}
}

func (w Webhooks) admitIngress(ctx context.Context, ing *networkingv1.Ingress) error {
	classes, err := w.Client.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	cluster := alb.Cluster{
		Flags: w.Flags, Classes: api.Map(classes.Items, func(class networkingv1.IngressClass) *networkingv1.IngressClass { return &class }),
	}
	return denied("vingress", cluster.Validate(ing))
}

func (w Webhooks) admitCustom(ctx context.Context, u, old *unstructured.Unstructured) error {
	switch {
	case u.GroupVersionKind().Group == gateways.Group:
		return gateways.Validate(u)
	case !w.Flags.Runs(u.GroupVersionKind().Group == settings.AutoAPIGroup):
	case settings.IsKind(u, settings.ParamsKind):
		params, err := alb.ReadParams(u)
		if err = cmp.Or(err, alb.CheckParamsSchema(u)); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		return denied("vingressclassparams", params.Validate())
	case settings.IsKind(u, settings.BindingKind):
		return w.admitBinding(ctx, u, old)
	}
	return nil
}

// bindings lists those of one namespace, or of all. Defined is false if the cluster lacks the kind.
func (w Webhooks) bindings(ctx context.Context, auto bool, namespace string) (all []*settings.Binding, defined bool, err error) {
	if w.Dynamic == nil {
		return nil, false, nil
	}
	list, err := w.Dynamic.Resource(settings.Bindings(auto)).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, false, ignoreNotFound(err)
	}
	for _, u := range list.Items {
		if b, err := settings.ReadBinding(&u); err == nil {
			all = append(all, b)
		}
	}
	return all, true, nil
}

// admitBinding follows webhooks/elbv2/targetgroupbinding_mutator.go and targetgroupbinding_validator.go.
func (w Webhooks) admitBinding(ctx context.Context, u, old *unstructured.Unstructured) error {
	b, err := settings.ReadBinding(u)
	if err == nil {
		err = checkSchema(b)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if old != nil {
		before, _ := settings.ReadBinding(old)
		err = unchanged(before.Spec, b.Spec)
	} else if err := w.fillIn(ctx, b, u); err != nil {
		return err
	}
	others, _, failed := w.bindings(ctx, b.Auto(), "")
	if failed != nil {
		return failed
	}
	others = slices.DeleteFunc(others, func(other *settings.Binding) bool {
		return other.Spec.ARN != b.Spec.ARN || other.Namespace == b.Namespace && other.Name == b.Name ||
			other.Spec.MultiCluster && b.Spec.MultiCluster
	})
	switch {
	case err != nil:
	case b.Spec.TargetType == "ip" && b.Spec.NodeSelector != nil:
		err = errors.New("TargetGroupBinding cannot set NodeSelector when TargetType is ip")
	case len(others) > 0:
		err = fmt.Errorf("TargetGroup %[1]s is already bound to following TargetGroupBindings %[2]v. Please enable MultiCluster mode on all "+
			"TargetGroupBindings referencing %[1]s or choose a different Target Group ARN.",
			b.Spec.ARN, api.Map(others, func(other *settings.Binding) string { return other.Namespace + "/" + other.Name }))
	case b.Spec.Role != "" && b.Spec.TargetType == "instance":
		err = errors.New("Unable to use instance target type while using assume role")
	}
	return denied("vtargetgroupbinding", err)
}

// checkSchema refuses what the CRD does.
func checkSchema(b *settings.Binding) error {
	var fault string
	switch kind := b.Spec.TargetType; {
	case b.Spec.Service.Name == "":
		fault = "spec.serviceRef.name: Required value"
	case b.Spec.Service.Port == intstr.IntOrString{}:
		fault = "spec.serviceRef.port: Required value"
	case kind == "" && b.Auto():
		fault = "spec.targetType: Required value"
	case kind != "" && kind != "ip" && kind != "instance":
		fault = fmt.Sprintf(`spec.targetType: Unsupported value: %q: supported values: "instance", "ip"`, kind)
	default:
		return nil
	}
	return fmt.Errorf("%s %q is invalid: %s", b.Kind, b.Name, fault)
}

func unchanged(old, now settings.BindingSpec) error {
	var changed []string
	for field, same := range map[string]bool{
		"spec.targetGroupARN": old.ARN == now.ARN, "spec.targetType": old.TargetType == now.TargetType,
		"spec.ipAddressType": old.AddressType == now.AddressType, "spec.vpcID": old.VPC == now.VPC,
	} {
		if !same {
			changed = append(changed, field)
		}
	}
	if slices.Sort(changed); len(changed) == 0 {
		return nil
	}
	return fmt.Errorf("TargetGroupBinding update may not change these immutable fields: %s", strings.Join(changed, ","))
}

// fillIn completes a new binding from its target group. A VPC that it names is taken to be that group's.
func (w Webhooks) fillIn(ctx context.Context, b *settings.Binding, u *unstructured.Unstructured) error {
	if b.TargetGroup() == "" {
		return denied("mtargetgroupbinding", errors.New("must provide either TargetGroupARN or TargetGroupName"))
	}
	g, err := w.TargetGroup(ctx, b.Spec.ARN, b.Spec.Name)
	if err != nil && b.Spec.ARN != "" {
		err = api.Wrap(map[bool]string{
			true: "couldn't determine TargetType", false: "unable to get target group IP address type",
		}[b.Spec.TargetType == ""], err)
	}
	if err != nil {
		return denied("mtargetgroupbinding", err)
	}
	s := &b.Spec
	s.ARN, s.TargetType, s.Protocol = aws.ToString(g.TargetGroupArn), cmp.Or(s.TargetType,
		string(g.TargetType)), cmp.Or(s.Protocol, string(g.Protocol))
	if s.Protocol != string(g.Protocol) {
		return denied("vtargetgroupbinding", fmt.Errorf("TargetGroup %s protocol differs (got %s, expected %s)", s.ARN, s.Protocol, g.Protocol))
	}
	for field, value := range map[string]string{
		"targetGroupARN": s.ARN, "targetType": s.TargetType, "targetGroupProtocol": s.Protocol,
		"ipAddressType": cmp.Or(s.AddressType, "ipv4"), "vpcID": cmp.Or(s.VPC, aws.ToString(g.VpcId)),
	} {
		if err := unstructured.SetNestedField(u.Object, value, "spec", field); err != nil {
			return err
		}
	}
	return nil
}

// injectGates gives a new pod in a labelled namespace a readiness gate for each target group that it will join.
// It knows only bindings that exist, so pods created together with their Service or Ingress get none.
func (w Webhooks) injectGates(ctx context.Context, pod *corev1.Pod) error {
	namespace, err := w.Client.CoreV1().Namespaces().Get(ctx, pod.Namespace, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	for _, auto := range []bool{false, true} {
		if !w.Flags.Runs(auto) || namespace.Labels[settings.GateLabel(auto)] != "enabled" {
			continue
		}
		names, err := w.gatedBy(ctx, auto, pod)
		if err != nil {
			return api.Wrap("unable to determine targetHealth readinessGates", err)
		}
		pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, api.Missing(api.Map(names, gateOf), pod.Spec.ReadinessGates)...)
	}
	return nil
}

// gatedBy names the bindings with IP targets whose Services select a pod.
func (w Webhooks) gatedBy(ctx context.Context, auto bool, pod *corev1.Pod) (names []string, err error) {
	services, err := w.Client.CoreV1().Services(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	bindings, defined, err := w.bindings(ctx, auto, pod.Namespace)
	for _, svc := range services.Items {
		if !selects(&svc, pod) {
			continue
		}
		for _, b := range bindings {
			if b.Spec.Service.Name == svc.Name && b.Spec.TargetType == "ip" &&
				(!settings.Generated(b) || time.Since(b.CreationTimestamp.Time) >= bindingDelay) {
				names = append(names, b.Name)
			}
		}
		served := svc.DeletionTimestamp == nil && len(svc.Status.LoadBalancer.Ingress) > 0 &&
			time.Since(svc.CreationTimestamp.Time) >= bindingDelay
		if !defined && served && settings.IsAuto(&svc) == auto && w.Flags.OwnerOf(&svc) == settings.LBC && w.Flags.IPTargets(&svc) {
			_, groups := (&reader{svc: &svc, flags: w.Flags}).listeners(w.Cluster)
			names = append(names, api.Map(groups, func(g targetGroup) string { return g.name })...)
		}
	}
	return names, err
}
