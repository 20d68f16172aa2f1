package agic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The names of what serves a path that has no backend.
const (
	DefaultPool     = "defaultaddresspool"
	DefaultSettings = "defaulthttpsetting"
)

// A Service is what the controller reads of one.
type Service struct {
	*corev1.Service
	Slices []discoveryv1.EndpointSlice
	// Pod is one that it selects, or nil. The controller takes whichever its cache lists first.
	Pod *corev1.Pod
}

// Settings are a gateway's backend HTTP settings.
type Settings struct {
	Name, Probe string
	Port        int32
	TLS         bool
	Host, Path  string
	Timeout     int32
	// Cookie is empty for the gateway's own name.
	Affinity bool
	Cookie   string
	// Drain is nil without connection draining.
	Drain *int32
	Roots []string
}

// A Probe is a gateway's health probe.
type Probe struct {
	Name       string
	TLS        bool
	Host, Path string
	// Port is zero for that of the settings.
	Port, Interval, Timeout, Threshold int32
	Statuses                           []string
}

func defaultProbe(tls bool) Probe {
	p := Probe{Name: "defaultprobe-Http", TLS: tls, Host: "localhost", Path: "/", Interval: 30, Timeout: 30, Threshold: 3}
	if tls {
		p.Name += "s"
	}
	return p
}

// Backends returns all the Services and ports that an Ingress names.
func Backends(ing *networkingv1.Ingress) (all []*networkingv1.IngressServiceBackend) {
	if ing.Spec.DefaultBackend != nil {
		all = append(all, ing.Spec.DefaultBackend.Service)
	}
	for _, rule := range ing.Spec.Rules {
		for i := 0; rule.HTTP != nil && i < len(rule.HTTP.Paths); i++ {
			all = append(all, rule.HTTP.Paths[i].Backend.Service)
		}
	}
	return slices.DeleteFunc(all, func(b *networkingv1.IngressServiceBackend) bool { return b == nil })
}

// PortText returns a backend's port as it is written.
func PortText(b *networkingv1.IngressServiceBackend) string {
	return cmp.Or(b.Port.Name, strconv.Itoa(int(b.Port.Number)))
}

// SettingsName is that of an Ingress's settings for a backend whose pods listen on a port.
func SettingsName(ing *networkingv1.Ingress, b *networkingv1.IngressServiceBackend, port int32) string {
	return name("bp", ing.Namespace, b.Name, PortText(b), strconv.Itoa(int(port)), ing.Name)
}

func poolName(namespace string, b *networkingv1.IngressServiceBackend, port int32) string {
	return name("pool", namespace, b.Name, PortText(b), "bp", strconv.Itoa(int(port)))
}

// ServicePorts returns the entries that a backend means. Its port may also be an entry's targetPort.
func ServicePorts(svc *corev1.Service, port string) []corev1.ServicePort {
	return slices.DeleteFunc(slices.Clone(svc.Spec.Ports), func(p corev1.ServicePort) bool {
		return cmp.Or(p.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP ||
			strconv.Itoa(int(p.Port)) != port && p.Name != port && p.TargetPort.String() != port
	})
}

// targetPorts returns the pods' ports for a backend, the lowest first. A named one is known only from endpoints.
func (s Service) targetPorts(b *networkingv1.IngressServiceBackend) (ports []int32) {
	if s.Service == nil {
		return nil
	}
	for _, p := range ServicePorts(s.Service, PortText(b)) {
		if p.TargetPort.Type == intstr.Int {
			ports = append(ports, cmp.Or(p.TargetPort.IntVal, p.Port))
			continue
		}
		for _, slice := range s.Slices {
			for _, found := range slice.Ports {
				if found.Name != nil && *found.Name == p.Name && found.Port != nil {
					ports = append(ports, *found.Port)
				}
			}
		}
	}
	slices.Sort(ports)
	return ports
}

func (s Service) backendPort(b *networkingv1.IngressServiceBackend) int32 {
	if ports := s.targetPorts(b); len(ports) > 0 {
		return ports[0]
	}
	return cmp.Or(b.Port.Number, 80)
}

// addresses returns what the Service's Endpoints hold for a port: pods that are not ready too, and none that is being deleted.
func (s Service) addresses(port int32) (all []string) {
	is := func(condition *bool) bool { return condition != nil && *condition }
	for _, slice := range s.Slices {
		serves := slices.ContainsFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			return p.Port != nil && *p.Port == port && (p.Protocol == nil || *p.Protocol == corev1.ProtocolTCP)
		})
		for _, e := range slice.Endpoints {
			if serves && slice.AddressType == discoveryv1.AddressTypeIPv4 && (is(e.Conditions.Ready) || !is(e.Conditions.Terminating)) {
				all = append(all, e.Addresses...)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func settingsFor(ing *networkingv1.Ingress, b *networkingv1.IngressServiceBackend, port int32) Settings {
	s := Settings{
		Name: SettingsName(ing, b, port), Port: port, TLS: statedTLS(ing, port == 443), Host: BackendHost.Get(ing), Path: PathPrefix.Get(ing),
		Timeout: RequestTimeout.numberOr(ing, 30), Affinity: Affinity.On(ing), Roots: RootNames(ing),
	}
	if Draining.On(ing) {
		s.Drain = new(DrainTimeout.numberOr(ing, 30))
	}
	if DistinctCookie.On(ing) {
		s.Cookie = "appgw-affinity-" + digest(ing.Namespace+"-"+b.Name)
	}
	return s
}

// RootNames returns the trusted root certificates that an Ingress names. Spaces count as part of a name.
func RootNames(ing *networkingv1.Ingress) []string {
	if list, set := Roots.Text(ing); set {
		return strings.Split(list, ",")
	}
	return nil
}

// probeFor lets the rule, the pod's probe and the annotations each override what came before.
func (s Service) probeFor(ing *networkingv1.Ingress, host string, path networkingv1.HTTPIngressPath) Probe {
	b, p := path.Backend.Service, defaultProbe(false)
	p.Name = name("pb", ing.Namespace, b.Name, PortText(b), ing.Name)
	plain := slices.DeleteFunc(allHosts(ing, host), func(h string) bool { return strings.ContainsAny(h, "*?") })
	p.Host = cmp.Or(BackendHost.Get(ing), append(plain, p.Host)[0])
	p.Path = cmp.Or(path.Path, p.Path)
	if prefix, set := PathPrefix.Text(ing); set {
		p.Path = prefix
	}
	p.TLS = PortText(b) == "443" || s.backendPort(b) == 443
	if own, port := s.podProbe(b); own != nil {
		get := own.HTTPGet
		p.Host, p.Path, p.Port, p.TLS = cmp.Or(get.Host, p.Host), cmp.Or(get.Path, "/"), port, get.Scheme == corev1.URISchemeHTTPS || port == 443
		// The API server has filled in these defaults.
		p.Interval, p.Timeout, p.Threshold = cmp.Or(own.PeriodSeconds, 10), cmp.Or(own.TimeoutSeconds,
			1), min(cmp.Or(own.FailureThreshold, 3), 20)
	}
	p.TLS, p.Statuses = statedTLS(ing, p.TLS), ProbeStatuses.List(ing)
	p.Host, p.Path = cmp.Or(ProbeHost.Get(ing), p.Host), strings.TrimRight(cmp.Or(ProbePath.Get(ing), p.Path), "*")
	p.Port, p.Interval = ProbePort.within(ing, 65535, p.Port), ProbeInterval.within(ing, unbounded, p.Interval)
	p.Timeout, p.Threshold = ProbeTimeout.within(ing, unbounded, p.Timeout), ProbeThreshold.within(ing, unbounded, p.Threshold)
	return p
}

// podProbe returns the HTTP probe of the first container that declares the target port, and the number of the port that it calls.
func (s Service) podProbe(b *networkingv1.IngressServiceBackend) (*corev1.Probe, int32) {
	if s.Pod == nil {
		return nil, 0
	}
	targets := s.targetPorts(b)
	for _, c := range s.Pod.Spec.Containers {
		if !slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return slices.Contains(targets, p.ContainerPort) }) {
			continue
		}
		for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
			if probe == nil || probe.HTTPGet == nil {
				continue
			}
			port := probe.HTTPGet.Port
			if i := slices.IndexFunc(c.Ports,
				func(p corev1.ContainerPort) bool { return p.Name == port.StrVal }); port.Type == intstr.String && i >= 0 {
				return probe, c.Ports[i].ContainerPort
			}
			return probe, port.IntVal
		}
		break
	}
	return nil, 0
}
