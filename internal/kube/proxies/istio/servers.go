package istio

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// A port is one of the pod's, with the servers that share it.
type port struct {
	number  uint16
	servers []*boundServer
}

// A boundServer is a Gateway's server that selects the workload.
type boundServer struct {
	server
	of   *gateway
	port *port
}

// A mode is what a server does with a connection.
type mode uint8

const (
	plainHTTP mode = iota
	secureHTTP
	passTLS
	plainBytes
	// unmodelled ends TLS and sends on bytes.
	unmodelled
)

func (s server) mode() mode {
	passes := s.TLS != nil && strings.HasSuffix(cmp.Or(s.TLS.Mode, "PASSTHROUGH"), "PASSTHROUGH")
	switch protocol := strings.ToUpper(s.Port.Protocol); {
	case slices.Contains([]string{"HTTP", "HTTP2", "GRPC", "GRPC-WEB"}, protocol):
		return plainHTTP
	case protocol != "HTTPS" && protocol != "TLS", s.TLS == nil: // without tls, it was stored while no webhook ran
		return plainBytes
	case passes:
		return passTLS
	case protocol == "HTTPS":
		return secureHTTP
	}
	return unmodelled
}

func (m mode) isTLS() bool { return m == secureHTTP || m == passTLS || m == unmodelled }

// hostsFor returns those that a VirtualService of a namespace may take. With no namespace it returns all.
func (s *boundServer) hostsFor(namespace string) (hosts []string) {
	for _, written := range s.Hosts {
		only, host, limited := strings.Cut(strings.ToLower(written), "/")
		if !limited {
			hosts = append(hosts, only)
		} else if namespace == "" || only == "*" || only == namespace || only == "." && namespace == s.of.GetNamespace() {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// shared returns the hosts that both a server and a VirtualService have, each in the narrower of the two forms.
func (s *boundServer) shared(vs *virtualService, written []string) (hosts []string) {
	for _, own := range s.hostsFor(vs.GetNamespace()) {
		for _, host := range written {
			if host = qualified(host, vs.GetNamespace()); within(own, host) {
				host = own
			} else if !within(host, own) {
				continue
			}
			if !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// podPort follows resolvePorts: a server's port is that of a Service, if one has it.
func (c *controller) podPort(number int32) uint16 {
	for _, svc := range c.cluster.Services {
		for _, p := range svc.Spec.Ports {
			if target, ok := podspec.Target(&c.Template.Spec, p); ok && p.Port == number && c.SelectedBy(svc) {
				return target.Number
			}
		}
	}
	return uint16(number)
}

// readServers follows mergeGateways, which passes over a server that conflicts with an earlier one.
func (c *controller) readServers() {
	for _, g := range c.gateways {
		for i := 0; i < len(g.Servers) && c.hasLabels(g.Selector); i++ {
			s, number := &boundServer{server: g.Servers[i], of: g}, c.podPort(g.Servers[i].Port.Number)
			if at := slices.IndexFunc(c.ports, func(p *port) bool { return p.number == number }); at >= 0 {
				s.port = c.ports[at]
			} else if s.port = (&port{number: number}); number != statusPort && number != 0 {
				c.ports = append(c.ports, s.port)
			}
			if earlier := slices.IndexFunc(s.port.servers, s.conflicts); earlier < 0 {
				s.port.servers = append(s.port.servers, s)
			} else {
				c.rejected = append(c.rejected, rejection{s, s.port.servers[earlier]})
			}
		}
	}
}

// A rejection is a server that istiod passes over, and the one that it conflicts with.
type rejection struct{ server, by *boundServer }

func (s *boundServer) conflicts(earlier *boundServer) bool {
	own, other := s.mode(), earlier.mode()
	if s.TLS != nil && earlier.TLS != nil &&
		slices.ContainsFunc(s.Hosts, func(host string) bool { return slices.Contains(earlier.Hosts, host) }) {
		return true
	}
	return own.isTLS() != other.isTLS() || !own.isTLS() && (own != plainHTTP || other != plainHTTP)
}

// boundTo returns the VirtualServices that name a server's Gateway and that the workload can see.
func (c *controller) boundTo(s *boundServer) []*virtualService {
	return slices.DeleteFunc(slices.Clone(c.virtualServices), func(vs *virtualService) bool {
		return !slices.Contains(vs.gatewayKeys(), keyOf(s.of)) || !exported(vs.ExportTo, vs.GetNamespace(), c.ID.Namespace)
	})
}

// inScope follows sourceMatchHTTP.
func (c *controller) inScope(m scope, vs *virtualService, s *boundServer) bool {
	if m.Port != 0 && m.Port != s.Port.Number {
		return false
	}
	if len(m.Gateways) > 0 {
		return slices.ContainsFunc(m.Gateways, func(written string) bool { return gatewayKey(written, vs.GetNamespace()) == keyOf(s.of) })
	}
	return c.hasLabels(m.SourceLabels) && cmp.Or(m.SourceNamespace, c.ID.Namespace) == c.ID.Namespace
}

func (c *controller) listener(p *port) sim.Listener {
	l := sim.Listener{Protocol: sim.TCP, Ports: sim.Port(p.number), Proxy: &sim.Proxy{Idle: time.Hour}}
	if c.settings.Topology.ProxyProtocol != nil {
		l.Proxy.AcceptProxy = &sim.AcceptProxy{}
	}
	var names []serverName
	for _, s := range p.servers {
		switch s.mode() {
		case plainBytes:
			l.Pool = c.forwardBytes(s)
		case passTLS:
			names = append(names, c.passTLS(s)...)
		case secureHTTP:
			if cert := c.certificate(s); cert != nil {
				for _, host := range s.hostsFor("") {
					names = append(names, serverName{host, sim.ServerName{Certificate: cert}})
				}
			}
			l.Proxy.ALPN = []string{h2.ALPN, "http/1.1"}
		case unmodelled:
			for _, vs := range c.boundTo(s) {
				c.leaveOut(vs, nil, fmt.Sprintf("Gateway %s ends TLS on port %d and sends on bytes, which lbsim does not model.",
					keyOf(s.of), s.Port.Number))
			}
		}
	}
	if first := p.servers[0].mode(); first != plainBytes {
		l.Proxy.HTTP = c.serveHTTP(p)
		if l.Proxy.HTTP.PlainHTTP2 = !first.isTLS(); first.isTLS() {
			// No name is matched by the last, which keeps the listener speaking TLS. Envoy resets a handshake that no filter chain takes.
			names = append(names, serverName{"_", sim.ServerName{Certificate: proxies.SelfSigned("none")}})
		}
	}
	slices.SortStableFunc(names, func(a, b serverName) int { return narrowerFirst(a.host, b.host) })
	for _, n := range names {
		n.Hosts = hostPatterns(n.host)
		l.Proxy.ServerNames = append(l.Proxy.ServerNames, n.ServerName)
	}
	return l
}

type serverName struct {
	host string
	sim.ServerName
}

// narrowerFirst is how Envoy chooses among domains: an exact one, then the longest wildcard.
func narrowerFirst(a, b string) int {
	rank := func(host string) int {
		if strings.HasPrefix(host, "*") {
			return -len(host)
		}
		return -1 << 16
	}
	return cmp.Compare(rank(a), rank(b))
}

func hostPatterns(host string) []sim.Pattern {
	if suffix, wild := strings.CutPrefix(host, "*"); wild && suffix == "" {
		return nil
	} else if wild {
		return []sim.Pattern{{Kind: sim.Suffix, Text: suffix}}
	}
	return []sim.Pattern{{Text: host}}
}

// certificate returns nil if the Secret is not in the namespace of the gateway's pods, which is the only one that is read.
func (c *controller) certificate(s *boundServer) *tls.Certificate {
	hosts := slices.DeleteFunc(s.hostsFor(""), func(host string) bool { return host == "*" })
	for _, vs := range c.boundTo(s) {
		hosts = append(hosts, slices.DeleteFunc(s.shared(vs, vs.Hosts), func(host string) bool { return host == "*" })...)
		if s.TLS.Mode == "MUTUAL" || s.TLS.Mode == "ISTIO_MUTUAL" {
			c.leaveOut(vs, nil, fmt.Sprintf("Gateway %s asks clients for a certificate. lbsim's are let in without one.", keyOf(s.of)))
		}
	}
	secret := cmp.Or(append(slices.Clone(s.TLS.CredentialNames), s.TLS.CredentialName)...)
	if secret == "" {
		// It is a file in the pod, or the mesh's own.
		return proxies.SelfSigned(append([]string{"gateway"},
			slices.DeleteFunc(hosts, func(host string) bool { return validHost(host) != nil })...)...)
	}
	cert, namespace := c.cluster.Certificate(c.ID.Namespace, secret), s.of.GetNamespace()
	if c.cluster.Secret(c.ID.Namespace, secret) != nil || c.cluster.Secret(namespace, secret) == nil {
		c.Secrets = append(c.Secrets, proxies.Secret{Namespace: c.ID.Namespace, Name: secret, Hosts: hosts})
		return cert
	}
	f := finding.Finding{Severity: finding.Error, Code: finding.TLSMismatch, Fix: "put the Secret in namespace " + c.ID.Namespace + ".",
		Message: fmt.Sprintf("Secret %q is beside Gateway %s, and Istio looks for it only in namespace %s, where the gateway's pods are.",
			secret, keyOf(s.of), c.ID.Namespace)}
	if c.Made() == proxies.Installed {
		f.Severity, f.Code, f.Explains = finding.Warning, finding.NotModelled, []finding.Code{finding.TLSMismatch}
	}
	for _, vs := range c.boundTo(s) {
		c.tell(vs, f)
	}
	return nil
}
