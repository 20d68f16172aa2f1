// Package fabric is NGINX Gateway Fabric. It follows release 2.6: internal/controller/provisioner for the Service and the pods
// that it makes, internal/controller/state/graph for what it accepts, and internal/controller/nginx/config for what nginx does.
package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
)

const (
	name, group           = "NGINX Gateway Fabric", "gateway.nginx.org"
	proxyKind, clientKind = "NginxProxy", "ClientSettingsPolicy"
	image                 = "ghcr.io/nginx/nginx-gateway-fabric/nginx"

	readyPath, readyPort = "/readyz", 8081
	// mostReplicas bounds what a slip can ask for.
	mostReplicas = 100
)

var implementation = &gateway.Implementation{
	Title: name, Controller: group + "/nginx-gateway-controller", Classes: []string{"nginx", "nginx-*", "ngf"},
	Protocols: gateway.AllProtocols(),
	Groups:    []string{group}, Policies: []string{clientKind, "UpstreamSettingsPolicy", "RateLimitPolicy"}, Parameters: []string{proxyKind},
	Backends: []string{"InferencePool"}, CheckGateway: (*gateway.Gateway).NeedSecrets, CheckRoute: checkRoute,
}

// Proxy describes NGINX Gateway Fabric.
var Proxy = sync.OnceValue(func() *proxies.Proxy {
	settings, client := kinds.NewCustom(kinds.Setting, group, proxyKind, "v1alpha2", "v1alpha1"),
		kinds.NewCustom(kinds.Setting, group, clientKind, "v1alpha1")
	settings.API, settings.Verbatim = gateway.API, []string{"service", "rewriteClientIP"}
	client.API, client.Verbatim = gateway.API, []string{"targetRef", "body"}
	return &proxies.Proxy{
		Name: name, Page: "nginx-gateway-fabric", Settings: table(), Kinds: []kinds.Custom{settings, client},
		Recognise: recognise, Translate: translate, Operate: operate, Install: gateways.InstallClass(implementation),
		Gateway: func(*proxies.Cluster) *gateway.Implementation { return implementation },
	}
})

func table() (rows []proxies.Setting) {
	row := gateways.Fields(&rows)
	row(proxyKind+".kubernetes.service", "LoadBalancer, Local",
		"The Service: its type, class, address, source ranges, traffic policy and patches")
	row(proxyKind+".kubernetes.deployment.replicas", "1", "Or with `daemonSet`, one pod on each node")
	row(proxyKind+".rewriteClientIP", "",
		"`ProxyProtocol` requires a PROXY header. That or `XForwardedFor` names the client, if it comes from `trustedAddresses`")
	row(proxyKind+".disableHTTP2", "false", "Clients must speak HTTP/1.1")
	row(clientKind+".body.maxSize", "1m", "413 for a larger body")
	return slices.Concat(rows,
		proxies.Rows(proxies.Field, proxies.NoTraffic, "They change no request's way",
			"ObservabilityPolicy UpstreamSettingsPolicy RateLimitPolicy"),
		proxies.Rows(proxies.Field, proxies.NotModelled, "For the rules that they touch",
			"SnippetsFilter SnippetsPolicy AuthenticationFilter ProxySettingsPolicy"),
	)
}

func recognise(pod *corev1.PodTemplateSpec) string {
	for _, c := range pod.Spec.Containers {
		if strings.Contains(c.Image, "nginx-gateway-fabric/nginx") && pod.Labels[v1.GatewayNameLabelKey] != "" {
			return c.Name
		}
	}
	return ""
}

// checkRoute follows checkForUnsupportedHTTPFields and validateRouteBackendRef.
func checkRoute(_ *gateway.Gateway, r *gateway.Route) *gateway.Fault {
	for _, rule := range r.Rules {
		if rule.Timeouts != nil || rule.Retry != nil {
			r.Remark(finding.Warn(finding.AnnotationIgnored, rule.Field,
				fmt.Sprintf("%s passes over the timeouts and retries of rule %d.", name, rule.Index),
				"remove them. nginx waits 60 seconds for an answer, unless a ProxySettingsPolicy says otherwise."))
		}
		for i, b := range rule.Backends {
			if len(b.Filters) > 0 && b.Fault == nil {
				rule.Backends[i].Fault = gateway.NewFault(v1.RouteReasonUnsupportedValue, gateway.Under(b.Field, "filters"),
					name+" takes no filters on a backend, and answers its share with 500.", "move them to the rule.")
			}
		}
	}
	return nil
}

// settings is the spec of an NginxProxy.
type settings struct {
	NoHTTP2 bool `json:"disableHTTP2"`
	Client  struct {
		Mode    string `json:"mode"`
		Trusted []struct {
			Value string `json:"value"`
		} `json:"trustedAddresses"`
		Recursive bool `json:"setIPRecursively"`
	} `json:"rewriteClientIP"`
	Kubernetes struct {
		Service    gateways.ServiceShape `json:"service"`
		Deployment struct {
			Replicas int32 `json:"replicas"`
		} `json:"deployment"`
		DaemonSet *struct{} `json:"daemonSet"`
	} `json:"kubernetes"`
}

// settingsOf lays a Gateway's own over its class's. Guessed is true if either is not in the files.
func settingsOf(g *gateway.Gateway) (s settings, guessed bool) {
	var class, own *unstructured.Unstructured
	if ref := g.Class.Spec.ParametersRef; ref != nil {
		class = g.Resolution.Find(group, proxyKind, string(ptr.Deref(ref.Namespace, "")), ref.Name)
	}
	if ref := g.Infrastructure().ParametersRef; ref != nil {
		own = g.Resolution.Find(group, proxyKind, g.Namespace, ref.Name)
	}
	return gateway.SpecOf[settings](class, own), gateway.IsMade(g.Class) && own == nil ||
		class != nil && gateway.IsMade(class) || own != nil && gateway.IsMade(own)
}

func operate(c *proxies.Cluster) (objects []runtime.Object) {
	for _, g := range c.Resolve(implementation).Served {
		s, guessed := settingsOf(g)
		k, name := s.Kubernetes, gateways.PlaneName(g)
		k.Service.Policy = cmp.Or(k.Service.Policy, corev1.ServiceExternalTrafficPolicyLocal)
		objects = append(objects, gateways.Plane{
			Gateways: []*gateway.Gateway{g}, Guessed: guessed, Shape: k.Service, EveryNode: k.DaemonSet != nil,
			NamePort: func(_ *gateway.Listener, port *corev1.ServicePort) {
				if port.Protocol == corev1.ProtocolTCP {
					port.Name = fmt.Sprint("port-", port.Port)
				}
			},
			Chart: proxies.Chart{
				Namespace: g.Namespace, Name: name, Replicas: min(k.Deployment.Replicas, mostReplicas), Grace: 30,
				Labels:    map[string]string{v1.GatewayNameLabelKey: gateways.NameLabel(g), "app.kubernetes.io/name": name},
				Container: corev1.Container{Name: "nginx", Image: image, ReadinessProbe: gateways.Ready(readyPath, readyPort)},
			},
		}.Objects(c)...)
	}
	return objects
}
