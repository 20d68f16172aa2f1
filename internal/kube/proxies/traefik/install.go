package traefik

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
)

// notDefault is the chart's value for whether its class is the cluster's default.
const notDefault = "ingressClass.isDefaultClass"

// install follows the values of chart 41.3.0, with its provider for the Gateway API switched on.
func install(how proxies.Installation) ([]runtime.Object, error) {
	c := proxies.Chart{
		Namespace: defaultClass, Name: defaultClass, Labels: map[string]string{"app.kubernetes.io/name": defaultClass}, Grace: 60,
		Class: defaultClass, Controller: classController, DefaultClass: how.Settings[notDefault] != "false",
		Container: corev1.Container{
			Name: defaultClass, Image: "docker.io/traefik:v3.7.1",
			Args: []string{
				"--ping=true", "--providers.kubernetescrd", "--" + gatewayProvider, "--" + ingressProvider,
				"--" + ingressProvider + ".allowEmptyServices=true",
				"--" + ingressProvider + ".ingressendpoint.publishedservice=traefik/traefik", "--entryPoints.websecure.http.tls=true",
			},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ping", Port: intstr.FromInt32(8080)}},
				InitialDelaySeconds: 2, FailureThreshold: 1,
			},
			Ports: []corev1.ContainerPort{{Name: internal, ContainerPort: 8080}, {Name: "web", ContainerPort: 8000},
				{Name: "websecure", ContainerPort: 8443}},
		},
		Ports: []corev1.ServicePort{
			{Name: "web", Port: 80, TargetPort: intstr.FromString("web")},
			{Name: "websecure", Port: 443, TargetPort: intstr.FromString("websecure")},
		},
	}
	for _, key := range slices.Sorted(maps.Keys(how.Settings)) {
		expose(&c, key, how.Settings[key])
	}
	for _, port := range c.Container.Ports {
		c.Container.Args = append(c.Container.Args, fmt.Sprintf("--entryPoints.%s.address=:%d/tcp", port.Name, port.ContainerPort))
	}
	for _, key := range slices.Sorted(maps.Keys(how.Settings)) {
		if row, _ := Proxy().Lookup(proxies.Flag, key); key != notDefault && row.Key == anyOther {
			return nil, fmt.Errorf("lbsim does not model a flag of Traefik's that is called %q", key)
		} else if key != notDefault {
			c.Container.Args = append(c.Container.Args, "--"+key+"="+how.Settings[key])
		}
	}
	return append(c.Objects(how), gateways.Class(defaultClass, gatewayController)), nil
}

var addressFlag = regexp.MustCompile(`(?i)^entrypoints\.([a-z][a-z0-9-]{0,14})\.address=:(\d{1,5})(/tcp)?$`)

// expose moves an entry point's port, or adds one to the pods and the Service, if that is what a setting is for.
func expose(c *proxies.Chart, key, value string) {
	found := addressFlag.FindStringSubmatch(key + "=" + value)
	if found == nil {
		return
	}
	name, number := strings.ToLower(found[1]), intstr.Parse(found[2]).IntVal
	if i := slices.IndexFunc(c.Container.Ports, func(p corev1.ContainerPort) bool { return p.Name == name }); i >= 0 {
		c.Container.Ports[i].ContainerPort = number
		return
	}
	c.Container.Ports = append(c.Container.Ports, corev1.ContainerPort{Name: name, ContainerPort: number})
	c.Ports = append(c.Ports, corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromString(name)})
}

// assume installs it for an Ingress or a Gateway that names it, if the files have no Traefik.
func assume(cluster *proxies.Cluster) (a proxies.Assumption, needed bool) {
	first := slices.IndexFunc(cluster.Ingresses, func(ing *networkingv1.Ingress) bool { return namesIt(cluster, ing) })
	served := cluster.Resolve(implementation(cluster)).Served
	// One that is there and is not recognised leaves its Ingresses untested.
	if first < 0 && len(served) == 0 || slices.ContainsFunc(cluster.Workloads,
		func(w proxies.Workload) bool { return slices.ContainsFunc(w.Template.Spec.Containers, hasImage) }) {
		return a, false
	}
	a.Settings, a.What = gatewaySettings(served),
		`Traefik is installed in namespace "traefik" as its chart does it, behind a public load balancer.`
	if len(a.Settings) > 0 {
		a.What += " It has an entry point on each listener's port, which the chart's defaults, 8000 and 8443, would not give."
	}
	if first >= 0 {
		a.For = cluster.Ingresses[first]
	} else {
		a.For = cluster.Gateways().Find(v1.GroupName, gateway.GatewayKind, served[0].Namespace, served[0].Name)
	}
	// A default class would take Ingresses that do not name it.
	if slices.ContainsFunc(cluster.Ingresses,
		func(ing *networkingv1.Ingress) bool { return classOf(cluster, ing) == "" && !namesIt(cluster, ing) }) {
		a.Settings[notDefault] = "false"
	}
	for _, u := range slices.Concat(cluster.Custom(group, middlewareKind), cluster.Custom(oldGroup, middlewareKind)) {
		s, _ := proxies.SpecOf[spec](u)
		a.Local = a.Local || s.allowList() != nil
	}
	return a, true
}

func classOf(cluster *proxies.Cluster, ing *networkingv1.Ingress) string {
	return cmp.Or(cluster.ClassName(ing), ing.Annotations[frontdoor.ClassAnnotation])
}

func namesIt(cluster *proxies.Cluster, ing *networkingv1.Ingress) bool {
	named := classOf(cluster, ing)
	if class := cluster.Class(named); class != nil {
		return class.Spec.Controller == classController
	}
	return named == defaultClass ||
		named == "" && slices.ContainsFunc(slices.Collect(maps.Keys(ing.Annotations)), func(key string) bool {
			return strings.HasPrefix(key, prefix)
		})
}

func hasImage(c corev1.Container) bool { return image.MatchString(path.Base(c.Image)) }

// supply makes a Middleware that does nothing for each reference that is well formed, and not a near miss of one in the files.
func supply(cluster *proxies.Cluster) (supplied []proxies.Supplied) {
	made := map[string]bool{}
	for _, ing := range cluster.Ingresses {
		for _, ref := range annotations(ing.Annotations).list(middlewaresKey) {
			whole, fromObject := strings.CutSuffix(ref, crdSuffix)
			namespace, name, _ := strings.Cut(whole, "-")
			if own, beside := strings.CutPrefix(whole, ing.Namespace+"-"); beside {
				namespace, name = ing.Namespace, own
			}
			valid := fromObject && len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) == 0
			if _, near := nearMiddleware(cluster, ref); valid && !near && !made[ref] && namesIt(cluster, ing) {
				kind := schema.GroupVersionKind{Group: group, Version: "v1alpha1", Kind: middlewareKind}
				made[ref], supplied = true, append(supplied,
					proxies.Supplied{For: ing, Unstructured: proxies.StandIn(kind, namespace, name, map[string]struct{}{"plugin": {}})})
			}
		}
	}
	return supplied
}
