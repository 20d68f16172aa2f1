// Package envoy is Envoy Gateway. It follows release 1.9: api/v1alpha1 for its own kinds, internal/gatewayapi for what they
// apply to, and internal/infrastructure/kubernetes/proxy for the Service and the pods that it makes.
package envoy

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
)

const (
	name, group = "Envoy Gateway", "gateway.envoyproxy.io"

	proxyKind, filterKind                 = "EnvoyProxy", "HTTPRouteFilter"
	clientKind, backendKind, securityKind = "ClientTrafficPolicy", "BackendTrafficPolicy", "SecurityPolicy"

	nameLabel, namespaceLabel, classLabel = group + "/owning-gateway-name", group +
		"/owning-gateway-namespace", group + "/owning-gatewayclass"
)

var implementation = &gateway.Implementation{
	Title: name, Controller: group + "/gatewayclass-controller", Classes: []string{"eg", "eg-*", "*envoy*"},
	Protocols: gateway.AllProtocols(),
	Groups:    []string{group}, Policies: []string{clientKind, backendKind, securityKind}, Parameters: []string{proxyKind},
	Backends: []string{"Backend", "ServiceImport", "InferencePool"}, CheckGateway: checkGateway, CheckRoute: checkRoute,
}

// Proxy describes Envoy Gateway.
var Proxy = sync.OnceValue(describe)

func describe() *proxies.Proxy {
	kind := func(kind string, verbatim ...string) kinds.Custom {
		k := kinds.NewCustom(kinds.Setting, group, kind, "v1alpha1")
		k.API, k.Verbatim = gateway.API, append(append(verbatim, "mergeType"), gateway.TargetFields()...)
		return k
	}
	p := &proxies.Proxy{
		Name: name, Page: "envoy-gateway", Settings: table(),
		Kinds: []kinds.Custom{
			kind(proxyKind, "envoyService", "shutdown", "routingType"),
			kind(clientKind, "clientIPDetection", "healthCheck", "timeout"),
			kind(backendKind, "timeout", "retry", "loadBalancer", "proxyProtocol", "limit"),
			kind(securityKind, "clientCIDRs", "action", "defaultAction"),
			kind(filterKind, "urlRewrite"),
		},
		Recognise: recognise, Operate: operate, Install: gateways.InstallClass(implementation),
		Gateway: func(*proxies.Cluster) *gateway.Implementation { return implementation },
	}
	p.Translate = func(in proxies.Instance, c *proxies.Cluster) proxies.Config { return translate(p, in, c) }
	return p
}

func recognise(pod *corev1.PodTemplateSpec) string {
	if pod.Labels[nameLabel]+pod.Labels[classLabel] != "" {
		return "envoy"
	}
	return ""
}

func checkGateway(g *gateway.Gateway) {
	g.NeedSecrets()
	if ref := g.Class.Spec.ParametersRef; ref != nil && classSettings(g) == nil && g.Refused == nil {
		g.Refused = gateway.NewFault(v1.GatewayReasonInvalidParameters, []string{"spec", "gatewayClassName"},
			fmt.Sprintf("Its class names the %s %s/%s, and there is no such EnvoyProxy.", ref.Kind, ptr.Deref(ref.Namespace, ""), ref.Name),
			"create it, or correct the class's parametersRef, which needs a namespace too.")
	}
	if len(g.Spec.Addresses) > 0 {
		g.Remarks = append(g.Remarks, finding.Finding{Severity: finding.Note, Code: finding.Assumed, Field: []string{"spec", "addresses"},
			Message: "Envoy Gateway makes the addresses its Service's externalIPs, which no cloud gives to a load balancer. " +
				"The load balancer's own is called.",
			Fix: "to fix that one, set envoyService.loadBalancerIP or the cloud's annotation in an EnvoyProxy."})
	}
	if !settingsOf(g).Merge {
		return
	}
	for _, older := range g.Resolution.Served {
		for i := 0; older.Class == g.Class && i < len(g.Listeners); i++ {
			l := g.Listeners[i]
			for _, other := range older.Working() {
				if l.Conflict == nil {
					l.Conflict = l.ConflictWith(other)
				}
			}
		}
	}
}

func checkRoute(g *gateway.Gateway, r *gateway.Route) *gateway.Fault {
	for _, rule := range r.Rules {
		_, rule.Followed = g.Extensions(r, rule, group, filterKind)
	}
	return gateways.BadRegexp(r)
}

// served returns the Gateways that an instance was made for.
func served(in proxies.Instance, c *proxies.Cluster) []*gateway.Gateway {
	has := in.Template.Labels
	return slices.DeleteFunc(slices.Clone(c.Resolve(implementation).Served), func(g *gateway.Gateway) bool {
		if settingsOf(g).Merge {
			return has[classLabel] != g.Class.Name
		}
		return has[nameLabel] != gateways.NameLabel(g) || has[namespaceLabel] != g.Namespace
	})
}
