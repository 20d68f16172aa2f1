package nginx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// AKS app routing follows Azure/aks-app-routing-operator: pkg/manifests/nginx.go and ToNginxIngressConfig.
const (
	routingGroup     = "approuting.kubernetes.azure.com"
	routingKind      = "NginxIngressController"
	routingNamespace = "app-routing-system"
	routingClass     = "webapprouting.kubernetes.azure.com"
	routingBlocklist = "load_module,lua_package,_by_lua,location,root,proxy_pass,serviceaccount,{,},'"
)

// AppRouting describes AKS's add-on. Its pods are those of [Proxy].
func AppRouting() *proxies.Proxy {
	kind := kinds.NewCustom(kinds.Setting, routingGroup, routingKind, "v1alpha1")
	kind.Plain = []string{
		"ingressClassName", "controllerNamePrefix", "loadBalancerAnnotations", "loadBalancerSourceRanges", "secret", "defaultBackendService",
	}
	field := func(key, meaning, otherwise string, effect proxies.Effect) proxies.Setting {
		return proxies.Setting{In: proxies.Field, Key: key, Meaning: meaning, Default: otherwise, Effect: effect}
	}
	return &proxies.Proxy{
		Name: "AKS app routing", Page: "app-routing", Cloud: "Azure", Kinds: []kinds.Custom{kind},
		Validate: validateRouting, Operate: operate, Install: installRouting, Assume: assumeRouting,
		Settings: []proxies.Setting{
			field("ingressClassName", "The class that it adds", "nginx."+routingGroup, proxies.Modelled),
			field("controllerNamePrefix", "Begins the names of its objects", "nginx", proxies.Modelled),
			field("loadBalancerAnnotations", "Go on its Service", "", proxies.Modelled),
			field("loadBalancerSourceRanges", "Go on its Service", "", proxies.Modelled),
			field("httpDisabled", "Leaves port 80 out of its Service", "false", proxies.Modelled),
			field("enableSSLPassthrough", "Lets Ingresses use ssl-passthrough", "false", proxies.Modelled),
			field("defaultSSLCertificate.secret", "The default certificate", "", proxies.Modelled),
			field("defaultSSLCertificate.keyVaultURI", "The same from Key Vault, which is taken to give it", "", proxies.Modelled),
			field("defaultSSLCertificate.forceSSLRedirect", "Redirects every Ingress to HTTPS", "false", proxies.Modelled),
			field("scaling.minReplicas", "Its number of pods", "2", proxies.Modelled),
			field("defaultBackendService", "Answers what no rule takes. lbsim answers 404 in its place", "", proxies.LeftOut),
			field("customHTTPErrors", "Statuses whose pages come from that Service", "", proxies.LeftOut),
			field("logFormat", "The access log's", "", proxies.NoTraffic),
		},
	}
}

type routingSpec struct {
	IngressClassName         string            `json:"ingressClassName"`
	ControllerNamePrefix     string            `json:"controllerNamePrefix"`
	LoadBalancerAnnotations  map[string]string `json:"loadBalancerAnnotations"`
	LoadBalancerSourceRanges []string          `json:"loadBalancerSourceRanges"`
	HTTPDisabled             bool              `json:"httpDisabled"`
	EnableSSLPassthrough     bool              `json:"enableSSLPassthrough"`
	DefaultSSLCertificate    struct {
		Secret           corev1.SecretReference `json:"secret"`
		KeyVaultURI      string                 `json:"keyVaultURI"`
		ForceSSLRedirect bool                   `json:"forceSSLRedirect"`
	} `json:"defaultSSLCertificate"`
	Scaling struct {
		MinReplicas int32 `json:"minReplicas"`
	} `json:"scaling"`
}

func readRouting(u *unstructured.Unstructured) (spec routingSpec, err error) {
	content, _, _ := unstructured.NestedMap(u.Object, "spec")
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &spec)
	spec.IngressClassName = cmp.Or(spec.IngressClassName, "nginx."+routingGroup)
	return spec, err
}

func validateRouting(u *unstructured.Unstructured) error {
	spec, err := readRouting(u)
	if err == nil {
		problems := slices.Concat(validation.IsDNS1123Subdomain(spec.IngressClassName),
			validation.IsDNS1035Label(cmp.Or(spec.ControllerNamePrefix, "nginx")))
		if len(problems) > 0 {
			err = errors.New("ingressClassName or controllerNamePrefix: " + problems[0])
		}
	}
	if err == nil && len(spec.LoadBalancerSourceRanges) > 0 {
		_, err = proxies.Ranges(strings.Join(spec.LoadBalancerSourceRanges, ","))
	}
	if err != nil {
		message := fmt.Sprintf("%s %q is invalid: %v", routingKind, u.GetName(), err)
		return &proxies.Refusal{
			StatusError: apierrors.NewBadRequest(message), Field: []string{"spec"}, Fix: "correct it. The values of annotations need quotes.",
		}
	}
	return nil
}

func operate(cluster *proxies.Cluster) (objects []runtime.Object) {
	collisions := map[string]int{}
	for _, u := range cluster.Custom(routingGroup, routingKind) {
		spec, err := readRouting(u)
		if err != nil {
			continue
		}
		resource, controller := "nginx", routingClass+"/nginx"
		if u.GetName() != "default" || spec.IngressClassName != routingClass {
			stem := cmp.Or(spec.ControllerNamePrefix, "nginx")
			resource, controller = fmt.Sprintf("%s-%d", stem, collisions[stem]), routingGroup+"/"+u.GetName()
			collisions[stem]++
		}
		objects = append(objects, spec.objects(resource, controller)...)
	}
	return objects
}

func (spec routingSpec) objects(resource, controller string) []runtime.Object {
	const mostReplicas = 100
	c := chart(routingNamespace, resource, spec.IngressClassName, controller,
		"--shutdown-grace-period=15", "--enable-ssl-passthrough="+strconv.FormatBool(spec.EnableSSLPassthrough))
	c.Labels = map[string]string{
		"app": resource, "app.kubernetes.io/component": "ingress-controller", "app.kubernetes.io/managed-by": "aks-app-routing-operator",
	}
	c.Container.Image, c.Container.ReadinessProbe.PeriodSeconds =
		"mcr.microsoft.com/oss/kubernetes/ingress/nginx-ingress-controller:v1.13.0", 5
	c.Replicas, c.Grace = min(cmp.Or(spec.Scaling.MinReplicas, 2), mostReplicas), corev1.DefaultTerminationGracePeriodSeconds
	c.Data = map[string]string{
		"allow-snippet-annotations": "true", "annotations-risk-level": "Critical", "annotation-value-word-blocklist": routingBlocklist,
	}
	cert := spec.DefaultSSLCertificate
	if cert.Secret.Name == "" && cert.KeyVaultURI != "" {
		cert.Secret = corev1.SecretReference{Namespace: routingNamespace, Name: "keyvault-" + resource}
	}
	if cert.Secret.Name != "" {
		c.Container.Args = append(c.Container.Args, "--default-ssl-certificate="+cert.Secret.Namespace+"/"+cert.Secret.Name)
		c.Data["force-ssl-redirect"] = strconv.FormatBool(cert.ForceSSLRedirect)
	}
	if spec.HTTPDisabled {
		c.Ports = c.Ports[1:]
	}
	objects := c.Objects(proxies.Installation{Local: true, Fit: func(svc *corev1.Service, _ string) {
		svc.Annotations, svc.Spec.LoadBalancerSourceRanges = spec.LoadBalancerAnnotations, spec.LoadBalancerSourceRanges
	}})
	return append(objects, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: routingNamespace, Name: resource},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: c.Labels}, MaxUnavailable: new(intstr.FromInt32(1)),
		},
	})
}

func installRouting(how proxies.Installation) ([]runtime.Object, error) {
	if len(how.Settings) > 0 {
		return nil, errors.New("AKS app routing has no settings of that kind: apply an NginxIngressController instead")
	}
	return []runtime.Object{&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": routingGroup + "/v1alpha1", "kind": routingKind, "metadata": map[string]any{"name": "default"},
		"spec": map[string]any{"ingressClassName": routingClass, "controllerNamePrefix": "nginx"},
	}}}, nil
}

func assumeRouting(cluster *proxies.Cluster) (proxies.Assumption, bool) {
	for _, ing := range cluster.Ingresses {
		if cmp.Or(cluster.ClassName(ing), ing.Annotations[frontdoor.ClassAnnotation]) == routingClass &&
			cluster.Service(routingNamespace, "nginx") == nil {
			return proxies.Assumption{For: ing, What: "The cluster has the app routing add-on, with its default controller."}, true
		}
	}
	return proxies.Assumption{}, false
}
