// Package traefik is Traefik's providers for Ingresses and the Gateway API, with the Middlewares that those name.
// It follows release 3.7.1: pkg/provider/kubernetes/ingress for what an Ingress becomes, and pkg/server and pkg/middlewares for
// what that does.
package traefik

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

const (
	name   = "Traefik"
	prefix = "traefik.ingress.kubernetes.io/"

	defaultClass    = "traefik"
	classController = "traefik.io/ingress-controller"
	// group holds its kinds, and oldGroup held them until release 3.
	group, oldGroup = "traefik.io", "traefik.containo.us"

	ingressProvider = "providers.kubernetesingress"
)

// Proxy describes Traefik.
func Proxy() *proxies.Proxy {
	p := &proxies.Proxy{
		Name: name, Page: "traefik", Settings: table(), Prefixes: []string{prefix},
		Recognise: recognise, Translate: translate, Install: install, Assume: assume, Supply: supply, Gateway: implementation,
	}
	for _, g := range []string{group, oldGroup} {
		middleware, transport := kinds.NewCustom(kinds.Setting, g, middlewareKind, "v1alpha1"),
			kinds.NewCustom(kinds.Setting, g, transportKind, "v1alpha1")
		middleware.Verbatim = []string{"stripPrefix", "stripPrefixRegex", "addPrefix", "replacePath",
			"replacePathRegex", "redirectScheme", "redirectRegex",
			"ipAllowList", "ipWhiteList", "chain", "Host", "X-Forwarded-Proto"}
		transport.Verbatim = []string{"forwardingTimeouts"}
		p.Kinds = append(p.Kinds, middleware, transport)
	}
	return p
}

var image = regexp.MustCompile(`^(mirrored-library-)?traefik(:v?(\d+)|:|@|$)`)

// recognise needs the image and its flags. Settings in a file or in variables take the place of all flags, and are not read.
func recognise(pod *corev1.PodTemplateSpec) string {
	for _, c := range pod.Spec.Containers {
		flags := proxies.Instance{Container: &c}.Flags()
		found := image.FindStringSubmatch(path.Base(c.Image))
		if found != nil && found[3] != "1" && flags["configfile"] == "" && len(values(flags).under("entrypoints")) > 0 {
			return c.Name
		}
	}
	return ""
}

// A controller is one instance as it reads one cluster.
type controller struct {
	proxies.Instance
	proxies.Config
	cluster *proxies.Cluster
	flags   values

	entryPoints []*entryPoint
	routers     []*router
	middlewares map[string]middleware
	// fallback is the Ingress whose default backend holds.
	fallback *ingress
}

func translate(in proxies.Instance, cluster *proxies.Cluster) proxies.Config {
	c := &controller{Instance: in, cluster: cluster, flags: in.Flags()}
	c.readEntryPoints()
	c.readMiddlewares()
	for _, ing := range cluster.Ingresses {
		if c.takes(ing) {
			c.Doors = append(c.Doors, c.readIngress(ing))
		} else if c.flags.enables("providers.kubernetesingressnginx") && isForNginx(cluster, ing) {
			c.Doors = append(c.Doors, borrowed(ing))
		}
	}
	finish := c.readGateways()
	c.listen()
	c.publish()
	finish()
	c.advise()
	return c.Config
}

// watches reports whether a provider reads a namespace.
func (c *controller) watches(provider, namespace string) bool {
	only := c.flags.list(provider + ".namespaces")
	return c.flags.enables(provider) && (len(only) == 0 || slices.Contains(only, namespace))
}

// takes follows shouldProcessIngress.
func (c *controller) takes(ing *networkingv1.Ingress) bool {
	selector, err := labels.Parse(c.flags[ingressProvider+".labelselector"])
	if err != nil || !selector.Matches(labels.Set(ing.Labels)) || !c.watches(ingressProvider, ing.Namespace) {
		return false
	}
	only := c.flags[ingressProvider+".ingressclass"]
	if named := c.cluster.ClassName(ing); named != "" {
		class := c.cluster.Class(named)
		blind := c.flags.on(ingressProvider+".disableingressclasslookup") || c.flags.on(ingressProvider+".disableclusterscoperesources")
		return class != nil && class.Spec.Controller == classController && cmp.Or(only, named) == named && !blind
	}
	annotated := ing.Annotations[frontdoor.ClassAnnotation]
	return annotated == only || only == "" && annotated == defaultClass
}

func isForNginx(cluster *proxies.Cluster, ing *networkingv1.Ingress) bool {
	named := cmp.Or(cluster.ClassName(ing), ing.Annotations[frontdoor.ClassAnnotation])
	class := cluster.Class(named)
	return class == nil && named == "nginx" || class != nil && class.Spec.Controller == "k8s.io/ingress-nginx"
}

// publish follows updateIngressStatus. The nodes' own addresses are not modelled.
func (c *controller) publish() {
	const endpoint = ingressProvider + ".ingressendpoint."
	namespace, name, _ := strings.Cut(c.flags[endpoint+"publishedservice"], "/")
	c.Published = proxies.ServiceID(namespace, name)
	if svc := c.cluster.Service(namespace, name); svc != nil {
		c.Status = proxies.StatusOf(svc)
	} else if ip, host := c.flags[endpoint+"ip"], c.flags[endpoint+"hostname"]; ip+host != "" {
		c.Status = []networkingv1.IngressLoadBalancerIngress{{IP: ip, Hostname: host}}
	}
}

// throttle is the least time between two reloads, and so the longest that a change of endpoints waits.
func (c *controller) throttle() time.Duration {
	return c.flags.duration("providers.providersthrottleduration", 2*time.Second) + c.flags.duration(ingressProvider+".throttleduration", 0)
}

func (c *controller) advise() {
	const ranges = "the ranges of the load balancer and the nodes"
	give := func(flag, chart string) string {
		return "give Traefik --entryPoints.NAME." + flag + " with " + ranges + " (in its chart, ports.NAME." + chart + ")"
	}
	forwarded, proxied := give("forwardedHeaders.trustedIPs", "forwardedHeaders"), give("proxyProtocol.trustedIPs", "proxyProtocol")
	c.Fixes = proxies.Fixes{
		proxies.ExpectProxyHeader: {Text: proxied + ", or turn the PROXY protocol off on the load balancer."},
		proxies.TrustProxyHeader:  {Text: proxied + "."},
		proxies.TrustScheme:       {Text: forwarded + ", so that it believes X-Forwarded-Proto."},
		proxies.TrustClient: {Text: forwarded +
			", and set ipStrategy.depth in the Middleware, which otherwise passes over X-Forwarded-For."},
		proxies.StopRedirecting:  {Text: "remove the entry point's http.redirections, or the Middleware that redirects."},
		proxies.AdmitClient:      {Text: "add it to sourceRange in the Middleware, if it should get in."},
		proxies.TakeLargerBodies: {Text: "raise buffering.maxRequestBodyBytes in the Middleware."},
		proxies.WaitLonger:       {Text: "raise forwardingTimeouts.responseHeaderTimeout in the ServersTransport, or in Traefik's flags."},
		proxies.SendTLS:          {Text: "set " + prefix + schemeKey + ` to "https" on the Service.`},
		proxies.SendPlain: {Text: "set " + prefix + schemeKey +
			` to "http" on the Service. Traefik speaks TLS to port 443, and to a port whose name begins with https.`},
		proxies.SendGRPC:  {Text: "set " + prefix + schemeKey + ` to "h2c" on the Service.`},
		proxies.SendHTTP1: {Text: "remove " + prefix + schemeKey + " from the Service."},
		proxies.Reorder: {Text: "move the rule to an Ingress of its own with a high " + prefix + "router.priority. " +
			"Traefik tries the rule with the longest text first, even ahead of an Exact path."},
	}
}
