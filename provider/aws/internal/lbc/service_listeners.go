package lbc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

func (g targetGroup) preservesClients() bool {
	preserve, err := strconv.ParseBool(g.attributes[api.PreserveClientIP])
	return g.carriesUDP() || preserve || err != nil && g.kind == types.TargetTypeEnumInstance
}

func isPort(p corev1.ServicePort, nameOrNumber string) bool {
	return p.Name == nameOrNumber || strconv.Itoa(int(p.Port)) == nameOrNumber
}

// listeners returns one for each port number, and its target group. Of two ports with one number the
// second is dropped without a word, unless they may share a TCP_UDP listener.
func (r *reader) listeners(cluster string) (listeners []listener, groups []targetGroup) {
	ports := r.svc.Spec.Ports
	unused := slices.DeleteFunc(settings.TLSPorts.List(r.svc), func(item string) bool {
		return slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return isPort(p, item) })
	})
	if len(unused) > 0 {
		r.fail("Unused port in ssl-ports annotation %v", unused)
	}
	merge, _ := strconv.ParseBool(settings.TCPUDP.In(r.svc))
	for _, port := range ports {
		if slices.ContainsFunc(listeners, func(l listener) bool { return l.port == port.Port }) {
			continue
		}
		protocol := types.ProtocolEnum(port.Protocol)
		for _, other := range ports {
			if merge && other.Port == port.Port && other.Protocol != port.Protocol {
				if other.Protocol == corev1.ProtocolSCTP || port.Protocol == corev1.ProtocolSCTP {
					r.fail("unsupported protocol for merging: SCTP")
				}
				protocol = types.ProtocolEnumTcpUdp
			}
		}
		l, g := r.listener(cluster, port, protocol)
		listeners, groups = append(listeners, l), append(groups, g)
	}
	return listeners, groups
}

func (r *reader) listener(cluster string, port corev1.ServicePort, protocol types.ProtocolEnum) (listener, targetGroup) {
	l, backend := listener{port: port.Port, protocol: protocol}, protocol
	certificates, tlsPorts := settings.Certificate.List(r.svc), settings.TLSPorts.List(r.svc)
	if protocol == types.ProtocolEnumTcp && len(certificates) > 0 &&
		(len(tlsPorts) == 0 || slices.ContainsFunc(tlsPorts, func(item string) bool { return isPort(port, item) })) {
		l.protocol, l.certificates = types.ProtocolEnumTls, certificates
		l.policy = settings.TLSPolicy.Or(r.svc, "ELBSecurityPolicy-2016-08")
		if alpn, set := settings.ALPN.Lookup(r.svc); set {
			known := []string{"None", "HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred"}
			if !slices.Contains(known, alpn) {
				r.fail("invalid ALPN policy %s, policy must be one of [%s]", alpn, strings.Join(known, ", "))
			}
			l.alpn = []string{alpn}
		}
		if settings.BackendProtocol.In(r.svc) == "ssl" {
			backend = types.ProtocolEnumTls
		}
	}
	g := r.targetGroup(cluster, port, backend)
	l.actions = api.Forward(&g.id)
	l.attributes = r.pairs(settings.Key(fmt.Sprintf("%s.%s-%d", settings.ListenerAttributes, l.protocol, l.port)))
	return l, g
}

func (r *reader) targetGroup(cluster string, port corev1.ServicePort, protocol types.ProtocolEnum) targetGroup {
	svc := r.svc
	g := targetGroup{
		id: fmt.Sprintf("%s/%s:%d", svc.Namespace, svc.Name, port.Port), owner: provider.ObjectOf(serviceKind, svc), protocol: protocol,
		namespace: svc.Namespace, service: settings.ServiceRef{Name: svc.Name, Port: intstr.FromInt32(port.Port)}, targetPort: port.TargetPort,
	}
	if r.flags.IPTargets(svc) {
		// A named target port has no one number; each pod is registered with its own.
		g.kind, g.port = types.TargetTypeEnumIp, cmp.Or(port.TargetPort.IntVal, 1)
	} else {
		g.kind, g.port, g.nodeLabels = types.TargetTypeEnumInstance, port.NodePort, r.pairs(settings.NodeLabels)
		g.targetPort = intstr.FromInt32(port.NodePort)
	}
	switch {
	case g.port != 0:
	case svc.Spec.Type == corev1.ServiceTypeClusterIP:
		r.fail("unsupported service type %q for load balancer target type %q", svc.Spec.Type, g.kind)
	default:
		r.fail("unable to support instance target type with an unallocated NodePort")
	}
	g.check, g.attributes = r.check(g.kind), r.groupAttributes(port.Port)
	g.name = api.Name(svc.Namespace, svc.Name,
		fmt.Sprintln(cluster, svc.UID, g.port, port.Port, g.kind, protocol, g.check.protocol, g.check.interval))
	return g
}

func (r *reader) check(kind types.TargetTypeEnum) check {
	svc := r.svc
	protocol, port, path, timeout, threshold := "TCP", api.TrafficPort, "/", 10, 3
	if kind == types.TargetTypeEnumInstance && svc.Spec.HealthCheckNodePort != 0 {
		protocol, port, path, timeout, threshold = "HTTP", strconv.Itoa(int(svc.Spec.HealthCheckNodePort)), "/healthz", 6, 2
	}
	protocol = settings.CheckProtocol.Or(svc, protocol)
	c := check{
		protocol: types.ProtocolEnum(strings.ToUpper(protocol)),
		port:     r.checkPort(kind, settings.CheckPort.Or(svc, port)),
		interval: r.number(settings.CheckInterval, 10), timeout: r.number(settings.CheckTimeout, timeout),
		healthy: r.number(settings.CheckHealthy, threshold), unhealthy: r.number(settings.CheckUnhealthy, threshold),
	}
	switch c.protocol {
	case types.ProtocolEnumHttp, types.ProtocolEnumHttps:
		c.path, c.codes = settings.CheckPath.Or(svc, path), settings.CheckCodes.Or(svc, "200-399")
	case types.ProtocolEnumTcp:
	default:
		r.fail("unsupported health check protocol %s", protocol)
	}
	return c
}

// checkPort takes a number as a port of the target, and a name as one of the Service.
func (r *reader) checkPort(kind types.TargetTypeEnum, port string) string {
	if port == api.TrafficPort || intstr.Parse(port).Type == intstr.Int {
		return port
	}
	i := slices.IndexFunc(r.svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port })
	if i < 0 {
		r.fail("failed to resolve healthCheckPort: unable to find port %s on service %s/%s", port, r.svc.Namespace, r.svc.Name)
		return port
	}
	named := r.svc.Spec.Ports[i]
	if kind == types.TargetTypeEnumInstance {
		return strconv.Itoa(int(named.NodePort))
	}
	if named.TargetPort.Type != intstr.Int {
		r.fail("cannot use named healthCheckPort for IP TargetType when service's targetPort is a named port")
	}
	return named.TargetPort.String()
}

// groupAttributes goes from the general to the particular, except that proxy-protocol has the last word.
func (r *reader) groupAttributes(port int32) api.Attributes {
	number := strconv.Itoa(int(port))
	attributes := api.Attributes{api.ProxyProtocol: "false"}
	maps.Copy(attributes, r.pairs(settings.GroupAttributes))
	maps.Copy(attributes, r.pairs(settings.GroupAttributes+settings.Key("."+number)))
	if value, set := attributes[api.PreserveClientIP]; set {
		if _, err := strconv.ParseBool(value); err != nil {
			r.fail("failed to parse attribute %s=%s: %w", api.PreserveClientIP, value, err)
		}
	}
	if settings.ProxyProtocolPorts.Set(r.svc) {
		ports := settings.ProxyProtocolPorts.List(r.svc)
		for _, item := range ports {
			if _, err := strconv.Atoi(item); err != nil {
				r.fail("invalid port number in proxy-protocol-per-target-group: %s", item)
			}
		}
		attributes[api.ProxyProtocol] = strconv.FormatBool(slices.Contains(ports, number))
	}
	if value, set := settings.ProxyProtocol.Lookup(r.svc); set {
		if value != "*" {
			r.fail("invalid value %s for Load Balancer proxy protocol v2 annotation, only value currently supported is *", value)
		}
		attributes[api.ProxyProtocol] = "true"
	}
	return attributes
}
