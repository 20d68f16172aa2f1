package nginx

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// An upstream is a port of a Service, and the way in which a location calls it.
type upstream struct {
	service frontdoor.Backend
	frontdoor.Speaks
	clusterIP, proxyHeader bool
	connect, read          time.Duration
	// retry is proxy_next_upstream.
	retry string
	tries int
	// head is the most that the headers of an answer may take.
	head   int
	cookie string
}

// syncLag is how long nginx takes to learn of a change of endpoints (BACKENDS_SYNC_INTERVAL in balancer.lua).
const syncLag = time.Second

// portOf follows serviceEndpoints: a number or a name may be the port's, or its targetPort's.
func (c *controller) portOf(b frontdoor.Backend) (*corev1.Service, corev1.ServicePort, bool) {
	svc, wanted := c.cluster.Service(b.Service.Namespace, b.Service.Name), b.Port.String()
	if svc != nil {
		for _, port := range svc.Spec.Ports {
			if strconv.Itoa(int(port.Port)) == wanted || port.TargetPort.String() == wanted || port.Name == wanted {
				return svc, port, cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP
			}
		}
	}
	return svc, corev1.ServicePort{}, false
}

// backendOf is as the rule writes it.
func (c *controller) backendOf(r *rule) frontdoor.Backend {
	named := r.backend.Service
	b := frontdoor.Backend{Service: proxies.ServiceID(r.of.Namespace, named.Name), Port: intstr.FromInt32(named.Port.Number), Weight: 1}
	if named.Port.Name != "" {
		b.Port = intstr.FromString(named.Port.Name)
	}
	return b
}

func (c *controller) speaks(s *server, settings *ingress, r *rule, secure bool) frontdoor.Speaks {
	protocol := strings.ToUpper(strings.TrimSpace(settings.own["backend-protocol"]))
	return frontdoor.Speaks{
		// buildProxyPass speaks TLS to the root of a host with ssl-passthrough, whether or not the flag is on.
		TLS:  protocol == "HTTPS" || protocol == "GRPCS" || protocol == "AUTO_HTTP" && secure || s.passthrough && r.path == "/",
		GRPC: strings.HasPrefix(protocol, "GRPC"),
	}
}

func (c *controller) upstreamOf(s *server, r *rule, settings *ingress, secure bool) upstream {
	v := settings.values
	u := upstream{
		service: c.backendOf(r), Speaks: c.speaks(s, settings, r, secure), clusterIP: r.of.values.on("service-upstream", false),
		connect: v.seconds("proxy-connect-timeout", 5), read: v.seconds("proxy-read-timeout", 60),
		retry: cmp.Or(v["proxy-next-upstream"], "error timeout"), tries: v.number("proxy-next-upstream-tries", 3),
		head: int(v.size("proxy-buffer-size", 4<<10)),
	}
	if v["affinity"] == "cookie" {
		u.cookie = cmp.Or(v["session-cookie-name"], "INGRESSCOOKIE")
	}
	if spare := c.cluster.Service(r.of.Namespace, r.of.own["default-backend"]); spare != nil &&
		len(spare.Spec.Ports) > 0 && len(c.targets(u)) == 0 {
		u.service.Service.Name, u.service.Port = spare.Name, intstr.FromInt32(spare.Spec.Ports[0].Port)
	}
	return u
}

func (c *controller) targets(u upstream) []sim.Target {
	svc, port, found := c.portOf(u.service)
	if svc != nil && u.clusterIP {
		number := u.service.Port.IntVal
		if u.service.Port.Type == intstr.String {
			number = port.Port
		}
		if own := proxies.ClusterIP(svc, uint16(number)); own != nil && number != 0 {
			return own
		}
	}
	if !found {
		return nil
	}
	return c.cluster.Targets(svc, port)
}

// pool returns the name of the one for an upstream, and makes it if it is new.
func (c *controller) pool(u upstream) string {
	if name, made := c.pools[u]; made {
		return name
	}
	base := u.service.Service.Namespace + "/" + u.service.Service.Name + ":" + u.service.Port.String()
	p := sim.Pool{
		Name: base, Targets: c.targets(u), Algorithm: sim.RoundRobin, AddLag: syncLag, RemoveLag: syncLag, TLS: u.TLS,
		ConnectTimeout: u.connect, ResponseTimeout: u.read, ResponseHead: u.head, Tries: c.tries(u), Affinity: sim.Cookie{Name: u.cookie},
	}
	for n := 2; c.Pool(p.Name).Name != ""; n++ {
		p.Name = fmt.Sprintf("%s (%d)", base, n)
	}
	if c.global.number("upstream-keepalive-connections", 320) > 0 {
		p.Reuse = sim.Reuse{Idle: c.global.seconds("upstream-keepalive-timeout", 60), Width: 1}
	}
	if u.GRPC {
		p.Version = sim.GRPC
	}
	if u.proxyHeader {
		p.ProxyProtocol = 1
	}
	if c.pools == nil {
		c.pools = map[upstream]string{}
	}
	c.pools[u], c.Pools = p.Name, append(c.Pools, p)
	return p.Name
}

// tries reads proxy_next_upstream. lbsim bounds "no limit", which is 0.
func (c *controller) tries(u upstream) sim.Tries {
	const most = 10
	t := sim.Tries{Count: most, AnyMethod: c.global.on("retry-non-idempotent", false)}
	if u.tries > 0 {
		t.Count = min(u.tries, most)
	}
	for word := range strings.FieldsSeq(u.retry) {
		switch status, _ := strconv.Atoi(strings.TrimPrefix(word, "http_")); word {
		case "off":
			return sim.Tries{Count: 1}
		case "error":
			t.Broken = true
		case "timeout":
			t.Slow = true
		case "non_idempotent":
			t.AnyMethod = true
		default:
			t.Statuses = append(t.Statuses, status)
		}
	}
	return t
}
