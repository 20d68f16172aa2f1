// Package nginx is ingress-nginx, and AKS app routing, which runs it. It follows release 1.15.1:
// internal/ingress/controller for what an Ingress becomes, and nginx.tmpl and lua_ingress.lua for what that does.
package nginx

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
)

const (
	name    = "ingress-nginx"
	prefix  = "nginx.ingress.kubernetes.io/"
	program = "nginx-ingress-controller"

	defaultClass      = "nginx"
	defaultController = "k8s.io/ingress-nginx"
	healthPort        = 10254
	healthPath        = "/healthz"
)

// Proxy describes ingress-nginx.
func Proxy() *proxies.Proxy {
	return &proxies.Proxy{
		Name: name, Page: name, Settings: table(), Prefixes: []string{prefix}, ConfigMaps: []string{release},
		Recognise: recognise, Translate: translate, Admit: admit, Install: install, Assume: assume,
	}
}

// recognise goes by the program, which every chart names. The image alone shows none of its flags.
func recognise(pod *corev1.PodTemplateSpec) string {
	for _, c := range pod.Spec.Containers {
		if slices.ContainsFunc(slices.Concat(c.Command, c.Args),
			func(word string) bool { return path.Base(word) == program && word[0] != '-' }) {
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
	// global holds the ConfigMap's settings.
	global values
	// minor is that of its release, 1.MINOR.
	minor int

	ingresses []*ingress
	servers   map[string]*server
	pools     map[upstream]string
}

var imageTag = regexp.MustCompile(`:v?([01])\.(\d+)\.\d+`)

func newController(in proxies.Instance, cluster *proxies.Cluster) *controller {
	const latest = 15
	c := &controller{Instance: in, cluster: cluster, flags: in.Flags(), minor: latest}
	if tag := imageTag.FindStringSubmatch(in.Container.Image); tag != nil && tag[1] == "1" {
		c.minor, _ = strconv.Atoi(tag[2])
	} else if tag != nil {
		c.minor = 0
	}
	if c.ConfigMap = c.configMap("configmap"); c.ConfigMap != nil {
		c.global = c.ConfigMap.Data
	}
	return c
}

// named reads a flag that is written as "namespace/name".
func (c *controller) named(flag string) (namespace, name string) {
	namespace, name, _ = strings.Cut(c.flags[flag], "/")
	return namespace, name
}

func (c *controller) configMap(flag string) *corev1.ConfigMap {
	return c.cluster.ConfigMap(c.named(flag))
}

func translate(in proxies.Instance, cluster *proxies.Cluster) proxies.Config {
	c := newController(in, cluster)
	c.Linger, c.Drain = c.flags.seconds("shutdown-grace-period", 0), c.global.duration("worker-shutdown-timeout", 240*time.Second)
	c.HealthPath = cmp.Or(c.flags["health-check-path"], healthPath)
	c.readIngresses()
	c.buildServers()
	c.listen()
	c.listenForStreams()
	c.publish()
	c.advise()
	for _, ing := range c.ingresses {
		c.Doors = append(c.Doors, c.door(ing))
	}
	return c.Config
}

// publish follows runningAddresses in internal/ingress/status. The nodes' own addresses are not modelled.
func (c *controller) publish() {
	c.Published = proxies.ServiceID(c.named("publish-service"))
	switch svc := c.cluster.Service(c.named("publish-service")); {
	case !c.flags.on("update-status", true):
	case c.flags["publish-status-address"] != "":
		for address := range strings.SplitSeq(c.flags["publish-status-address"], ",") {
			at := networkingv1.IngressLoadBalancerIngress{IP: strings.TrimSpace(address)}
			if _, err := netip.ParseAddr(at.IP); err != nil {
				at.IP, at.Hostname = "", at.IP
			}
			c.Status = append(c.Status, at)
		}
	case svc != nil && svc.Spec.Type == corev1.ServiceTypeLoadBalancer:
		c.Status = proxies.StatusOf(svc)
	case svc != nil && len(proxies.ClusterIP(svc, 0)) > 0:
		c.Status = []networkingv1.IngressLoadBalancerIngress{{IP: svc.Spec.ClusterIP}}
	}
}

// fail records why nginx refuses its configuration.
func (c *controller) fail(why string) { c.Failure = cmp.Or(c.Failure, why) }

// ranges reads a list in the ConfigMap. nginx does not start with one that it cannot read.
func (c *controller) ranges(key string, otherwise []netip.Prefix) []netip.Prefix {
	written := strings.Trim(c.global[key], ", \n")
	if written == "" {
		return otherwise
	}
	ranges, err := proxies.Ranges(written)
	if err != nil && !slices.ContainsFunc(c.Findings, func(f proxies.Finding) bool { return slices.Contains(f.Field, key) }) {
		c.fail(fmt.Sprintf("in %s, %v", key, err))
		c.Findings = append(c.Findings, proxies.Finding{About: provider.ObjectOf("configmap", c.ConfigMap), Finding: finding.Finding{
			Severity: finding.Error, Code: finding.ProvisioningFailed, Field: []string{"data", key},
			Message: fmt.Sprintf("In %s, %v, so nginx refuses its configuration.", key, err),
			Fix:     "write ranges such as 10.0.0.0/16, with commas between them.",
		}})
	}
	return ranges
}

// set is the fix that gives the ConfigMap a setting. The text ends a sentence that begins with that.
func (c *controller) set(key, value, then string) finding.Fix {
	if c.Made() == proxies.Operated {
		return finding.Fix{}
	}
	fix := finding.Fix{Text: fmt.Sprintf("set %s to %q in ingress-nginx's ConfigMap%s.", key, value, then)}
	if c.ConfigMap != nil && c.Made() == "" {
		edit := finding.Set(finding.Path{"data", key}, value)
		edit.Object = provider.ObjectOf("configmap", c.ConfigMap).String()
		fix.Edits = []finding.Edit{edit}
	}
	return fix
}

func (c *controller) advise() {
	c.Fixes = proxies.Fixes{
		proxies.ExpectProxyHeader:   c.set("use-proxy-protocol", "true", ", or turn the PROXY protocol off on the load balancer"),
		proxies.ExpectNoProxyHeader: c.set("use-proxy-protocol", "false", ""),
		proxies.TrustScheme:         c.set("use-forwarded-headers", "true", ", so that it believes the load balancer's X-Forwarded-Proto"),
		proxies.TrustClient: c.set("use-forwarded-headers", "true",
			", and proxy-real-ip-cidr to the ranges of the load balancer and the nodes"),
		proxies.ServeLonger:      {Text: "for ingress-nginx, --shutdown-grace-period does the same. Its /wait-shutdown hook is no sleep."},
		proxies.TrustProxyHeader: {Text: "add the addresses that ingress-nginx is called from to proxy-real-ip-cidr in its ConfigMap."},
	}
	if c.global.on("use-forwarded-headers", false) {
		c.Fixes[proxies.TrustClient] = c.Fixes[proxies.TrustProxyHeader]
	}
}
