// Package istio is Istio's ingress gateway, as its own Gateway, VirtualService and DestinationRule set it up. It follows
// pilot/pkg/model/gateway.go, and gateway.go and route/route.go in pilot/pkg/networking/core. Sidecars are not modelled.
package istio

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	api "github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

const (
	name  = "Istio"
	group = "networking.istio.io"

	gatewayKind, virtualServiceKind, destinationRuleKind, envoyFilterKind = "Gateway", "VirtualService", "DestinationRule", "EnvoyFilter"

	statusPort = 15021
	readyPath  = "/healthz/ready"
)

// Proxy describes Istio's gateway.
func Proxy() *proxies.Proxy {
	kind := func(role kinds.Role, kind string, verbatim ...string) kinds.Custom {
		k := kinds.NewCustom(role, group, kind, "v1", "v1beta1", "v1alpha3")
		k.API, k.Verbatim = name, verbatim
		return k
	}
	filter := kind(kinds.Setting, envoyFilterKind, "workloadSelector", "context", "applyTo", "name")
	filter.Versions = []string{"v1alpha3"}
	return &proxies.Proxy{
		Name: name, Page: "istio", Settings: table(), Prefixes: []string{annotationPrefix}, ConfigMaps: []string{meshConfigMap},
		Kinds: []kinds.Custom{
			kind(kinds.FrontDoor, virtualServiceKind, "hosts", "gateways", "exportTo", "match",
				"destination", "redirect", "rewrite", "timeout", "retries"),
			kind(kinds.Setting, gatewayKind, "selector", "port", "hosts", "mode", "credentialName", "credentialNames"),
			kind(kinds.Setting, destinationRuleKind, "host", "subsets", "exportTo", "trafficPolicy"),
			filter,
		},
		Recognise: recognise, Translate: translate, Admit: admit, Install: install, Assume: assume, Supply: supply,
		Operate: operate, Gateway: func(*proxies.Cluster) *api.Implementation { return implementation },
	}
}

// recognise knows the placeholder that Istio's injector fills in, and the command that it fills in.
// Beside another container, a placeholder is a sidecar.
func recognise(pod *corev1.PodTemplateSpec) string {
	injected := strings.Contains(pod.Annotations[templatesAnnotation], "gateway")
	for _, c := range pod.Spec.Containers {
		if c.Image == "auto" && (injected || len(pod.Spec.Containers) == 1) || len(c.Args) > 1 && c.Args[0] == "proxy" && c.Args[1] == "router" {
			return c.Name
		}
	}
	return ""
}

// A controller is one gateway workload as istiod sets it up.
type controller struct {
	proxies.Instance
	proxies.Config
	objects
	settings proxyConfig

	ports    []*port
	rejected []rejection
	doors    map[*virtualService]*proxies.Door
}

func translate(in proxies.Instance, cluster *proxies.Cluster) proxies.Config {
	c := &controller{Instance: in, objects: read(cluster), doors: map[*virtualService]*proxies.Door{}}
	c.readSettings()
	c.readServers()
	c.Listeners = []sim.Listener{proxies.HealthListener(statusPort, readyPath)}
	for _, p := range c.ports {
		c.Listeners = append(c.Listeners, c.listener(p))
	}
	c.reportUnattached()
	for _, vs := range c.virtualServices {
		if door := c.doors[vs]; door != nil {
			c.Doors = append(c.Doors, *door)
		}
	}
	c.serveGateways()
	c.findUnopened()
	c.advise()
	return c.Config
}

// findUnopened notes the ports of its Services that no Gateway has a server for. The chart lists 80 and 443 whatever is needed.
func (c *controller) findUnopened() {
	const metrics, agent = 15090, 15020
	c.Echo = []podspec.Port{{Protocol: corev1.ProtocolTCP, Number: metrics}, {Protocol: corev1.ProtocolTCP, Number: agent}}
	for _, svc := range c.cluster.Services {
		for _, p := range svc.Spec.Ports {
			target, ok := podspec.Target(&c.Template.Spec, p)
			if ok && c.SelectedBy(svc) && c.Listener(target.Number) == nil && !slices.Contains(c.Echo, target) {
				c.Unopened = append(c.Unopened, target.Number)
			}
		}
	}
}

func (c *controller) advise() {
	set := func(setting string) string {
		return "set gatewayTopology." + setting + " in the annotation " + annotationPrefix + "config of the gateway's pods"
	}
	trust := set("numTrustedProxies") + " to the number of proxies in front of it"
	c.Fixes = proxies.Fixes{
		proxies.ExpectProxyHeader: {Text: set("proxyProtocol: {}") + ", or turn the PROXY protocol off on the load balancer."},
		proxies.ExpectNoProxyHeader: {
			Text: "remove gatewayTopology.proxyProtocol from the gateway's settings, or the EnvoyFilter that adds it.",
		},
		proxies.TrustScheme:     {Text: trust + ", so that it believes X-Forwarded-Proto."},
		proxies.TrustClient:     {Text: trust + "."},
		proxies.StopRedirecting: {Text: "remove tls.httpsRedirect from the Gateway's server."},
		proxies.WaitLonger:      {Text: "raise the route's timeout in the VirtualService."},
		proxies.SendTLS:         {Text: "add a DestinationRule for the Service with trafficPolicy.tls.mode: SIMPLE."},
		proxies.SendPlain:       {Text: "set trafficPolicy.tls.mode: DISABLE in the Service's DestinationRule."},
		proxies.SendGRPC:        {Text: "give the Service's port appProtocol: grpc."},
		proxies.SendHTTP1: {
			Text: "give the Service's port appProtocol: http. Istio speaks HTTP/2 to one whose name begins with grpc or http2.",
		},
		proxies.Reorder: {Text: "put the narrower rule first, in the same VirtualService. Istio takes the first that matches."},
		proxies.MatchPath: {Text: "match the path with prefix, or with a regex for the whole of it: a * in exact or prefix stands for itself. " +
			"A request's host must be in both the Gateway and the VirtualService."},
	}
}
