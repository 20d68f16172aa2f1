package traefik

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

const transportKind = "ServersTransport"

// A transport is the spec of a ServersTransport: how Traefik calls a Service's pods.
type transport struct {
	InsecureSkipVerify bool   `json:"insecureSkipVerify"`
	ServerName         string `json:"serverName"`
	ForwardingTimeouts struct {
		Dial     intstr.IntOrString `json:"dialTimeout"`
		Response intstr.IntOrString `json:"responseHeaderTimeout"`
		Idle     intstr.IntOrString `json:"idleConnTimeout"`
	} `json:"forwardingTimeouts"`
}

// readBackend follows loadService. It gives a router its pool, and reports false if Traefik then makes no router.
func (c *controller) readBackend(ing *ingress, r *router, backend networkingv1.IngressBackend, route *proxies.Route) bool {
	if backend.Service == nil {
		route.Untried = true
		return false
	}
	named := intstr.FromInt32(backend.Service.Port.Number)
	if backend.Service.Port.Name != "" {
		named = intstr.FromString(backend.Service.Port.Name)
	}
	svc := c.cluster.Service(ing.Namespace, backend.Service.Name)
	if svc != nil && svc.Spec.Type == corev1.ServiceTypeExternalName {
		if route.Untried = true; !c.flags.on(ingressProvider+".allowexternalnameservices") && c.Made() == "" {
			ing.say(finding.Error, finding.BackendMissing, route.Field,
				fmt.Sprintf("Service %q is an ExternalName, which Traefik passes over.", svc.Name),
				"give Traefik --providers.kubernetesIngress.allowExternalNameServices.")
		}
		return false
	}
	route.Backends = []frontdoor.Backend{{Service: proxies.ServiceID(ing.Namespace, backend.Service.Name), Port: named, Weight: 1}}
	if svc == nil {
		return false
	}
	i := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool {
		return named == intstr.FromInt32(p.Port) || named == intstr.FromString(p.Name)
	})
	if i < 0 {
		return false
	}
	r.pool = c.pool(ing, svc, svc.Spec.Ports[i])
	route.Speaks = frontdoor.Speaks{TLS: r.pool.TLS, GRPC: r.pool.Version != sim.HTTP1 && proxies.IsGRPC(svc.Spec.Ports[i])}
	return len(r.pool.Targets) > 0 || c.flags.on(ingressProvider+".allowemptyservices")
}

func (c *controller) pool(ing *ingress, svc *corev1.Service, port corev1.ServicePort) sim.Pool {
	settings := annotations(svc.Annotations)
	via, found := c.transportOf(settings[transportKey])
	p := sim.Pool{
		Name: fmt.Sprintf("%s/%s:%d", svc.Namespace, svc.Name, port.Port), Targets: c.cluster.Targets(svc, port),
		Algorithm: sim.RoundRobin, AddLag: c.throttle(), RemoveLag: c.throttle(),
		ConnectTimeout:  cmp.Or(durationOf(via.ForwardingTimeouts.Dial.String(), 0), 30*time.Second),
		ResponseTimeout: cmp.Or(durationOf(via.ForwardingTimeouts.Response.String(), 0), proxies.Never),
		Reuse:           sim.Reuse{Idle: cmp.Or(durationOf(via.ForwardingTimeouts.Idle.String(), 0), 90*time.Second), Width: 1, Resend: true},
	}
	switch scheme := settings[schemeKey]; {
	case scheme == "h2c":
		p.Version = sim.HTTP2
	case scheme == "https", scheme == "" && (port.Port == 443 || strings.HasPrefix(port.Name, "https")):
		if p.TLS = true; proxies.IsGRPC(port) {
			p.Version = sim.HTTP2 // by ALPN
		}
	}
	if settings.on("service.nativelb") || c.flags.on(ingressProvider+".nativelbbydefault") && !settings.off("service.nativelb") {
		p.Targets = proxies.ClusterIP(svc, uint16(port.Port))
	}
	if settings.enables("service.sticky.cookie") {
		p.Affinity = sim.Cookie{Name: cmp.Or(settings["service.sticky.cookie.name"], "_sticky")}
	}
	switch {
	case !found:
		ing.say(finding.Warning, finding.NotModelled, nil,
			fmt.Sprintf("Service %q names the ServersTransport %s, which is not there.", svc.Name, settings[transportKey]),
			"add it to the files, and name it as NAMESPACE-NAME@kubernetescrd.")
	case p.TLS && !via.InsecureSkipVerify && via.ServerName == "":
		ing.say(finding.Warning, finding.NotModelled, nil,
			fmt.Sprintf("Traefik speaks TLS to the pods of Service %q, and answers 500 unless their "+
				"certificate is trusted and names the pod's own address. lbsim does not check that.", svc.Name),
			"name a ServersTransport with serverName and rootCAs, or with insecureSkipVerify, in "+prefix+transportKey+" on the Service.")
	}
	return p
}

// transportOf returns the one that a Service names, or else that of the flags.
func (c *controller) transportOf(named string) (t transport, found bool) {
	if named == "" || named == "default@internal" {
		const timeouts = "serverstransport.forwardingtimeouts."
		t.InsecureSkipVerify = c.flags.on("serverstransport.insecureskipverify")
		t.ForwardingTimeouts.Dial = intstr.FromString(c.flags[timeouts+"dialtimeout"])
		t.ForwardingTimeouts.Response = intstr.FromString(c.flags[timeouts+"responseheadertimeout"])
		t.ForwardingTimeouts.Idle = intstr.FromString(c.flags[timeouts+"idleconntimeout"])
		return t, true
	}
	for _, u := range c.custom(transportKind) {
		if reference(u.GetNamespace(), u.GetName()) == named {
			t, err := proxies.SpecOf[transport](u)
			return t, err == nil
		}
	}
	return t, false
}

// use returns the name of a pool, which it adds if no router has had it yet.
func (c *controller) use(p sim.Pool) string {
	if p.Tries.Count > 0 {
		p.Name += fmt.Sprintf(" (%d tries)", p.Tries.Count)
	}
	if c.Pool(p.Name).Name == "" {
		c.Pools = append(c.Pools, p)
	}
	return p.Name
}
