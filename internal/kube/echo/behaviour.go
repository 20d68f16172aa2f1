package echo

import (
	"cmp"
	"crypto/tls"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Behaviour is how the application acts. The zero value speaks plain HTTP,
// answers 200 at once to every path, and stops at SIGTERM.
type Behaviour struct {
	// Paths holds the answers that differ from the default, by exact path.
	Paths map[string]Answer
	// DefaultStatus is for paths with no status of their own. Zero means 200.
	DefaultStatus int
	// Proxy requires a PROXY header, v1 or v2, on every port but NoProxyPorts; ProxyPorts on those only.
	Proxy                    bool
	ProxyPorts, NoProxyPorts []uint16
	// Certificate, if set, makes every TCP port speak TLS.
	Certificate *tls.Certificate
	// PortCertificates make those ports speak TLS, each with its own.
	PortCertificates map[uint16]*tls.Certificate
	// PlainPorts speak no TLS, whatever Certificate is.
	PlainPorts []uint16
	// Adaptive accepts a PROXY header and TLS wherever they come, and requires
	// neither, unless the fields above say so for a port. TLS still needs a Certificate.
	Adaptive bool
	// TLSOnly and NoProxy hold on every port even if it is Adaptive.
	TLSOnly, NoProxy bool
	// StartsIn is how long the application takes to open its ports. It is read when a pod starts.
	StartsIn time.Duration
	// KeepServing is how long the application goes on after SIGTERM.
	KeepServing time.Duration
	// Unready makes the pod fail its readiness check, whatever it answers.
	Unready bool
}

// An Answer is the reply to one path.
type Answer struct {
	// Status is the default status if zero.
	Status int
	// Body is the pod's name and a newline if nil.
	Body  *string
	Delay time.Duration
}

// SetStatus makes a path answer with a status, and with a body unless that is nil.
func (b *Behaviour) SetStatus(path string, status int, body *string) {
	b.set(path, Answer{Status: status, Body: body, Delay: b.Paths[path].Delay})
}

// SetDelay makes a path take that long to answer.
func (b *Behaviour) SetDelay(path string, delay time.Duration) {
	a := b.Paths[path]
	a.Delay = delay
	b.set(path, a)
}

func (b *Behaviour) set(path string, a Answer) {
	if b.Paths == nil {
		b.Paths = map[string]Answer{}
	}
	b.Paths[path] = a
}

// Answer returns the reply to a path, with its status filled in.
func (b *Behaviour) Answer(path string) Answer {
	a := b.Paths[path]
	if a.Status == 0 {
		a.Status = b.DefaultStatus
	}
	if a.Status == 0 {
		a.Status = http.StatusOK
	}
	return a
}

// Guesses reports whether the answer to a path is only what lbsim check assumes.
func (b *Behaviour) Guesses(path string) bool {
	return b.Adaptive && b.DefaultStatus == 0 && b.Paths[path].Status == 0
}

// Clone returns a copy that can be changed while b is in use.
func (b *Behaviour) Clone() *Behaviour {
	c := *b
	c.Paths = maps.Clone(b.Paths)
	c.ProxyPorts, c.NoProxyPorts = slices.Clone(b.ProxyPorts), slices.Clone(b.NoProxyPorts)
	c.PortCertificates, c.PlainPorts = maps.Clone(b.PortCertificates), slices.Clone(b.PlainPorts)
	return &c
}

// SetCertificate makes a port speak TLS, or every port if it is 0.
func (b *Behaviour) SetCertificate(port uint16, cert *tls.Certificate) {
	switch {
	case port == 0:
		b.Certificate, b.PortCertificates = cert, nil
	case b.PortCertificates == nil:
		b.PortCertificates = map[uint16]*tls.Certificate{port: cert}
	default:
		b.PortCertificates[port] = cert
	}
}

// SetPlain makes a port speak no TLS.
func (b *Behaviour) SetPlain(port uint16) {
	delete(b.PortCertificates, port)
	b.PlainPorts = append(b.PlainPorts, port)
}

// SetProxy says whether a port requires a PROXY header, or every port if it is 0.
// To require it on one port ends an earlier demand on all.
func (b *Behaviour) SetProxy(port uint16, required bool) {
	switch {
	case port == 0:
		b.Proxy, b.NoProxy, b.ProxyPorts, b.NoProxyPorts = required, !required, nil, nil
	case required:
		b.Proxy, b.ProxyPorts = false, append(b.ProxyPorts, port)
	default:
		b.ProxyPorts = slices.DeleteFunc(b.ProxyPorts, func(p uint16) bool { return p == port })
		b.NoProxyPorts = append(b.NoProxyPorts, port)
	}
}

func (b *Behaviour) expectsProxy(port uint16) bool {
	return b.Proxy && !slices.Contains(b.NoProxyPorts, port) || slices.Contains(b.ProxyPorts, port)
}

func (b *Behaviour) takesProxy(port uint16) bool {
	return b.expectsProxy(port) || b.Adaptive && !b.NoProxy && !slices.Contains(b.NoProxyPorts, port)
}

func (b *Behaviour) requiresTLS(port uint16) bool {
	return b.PortCertificates[port] != nil || b.certificate(port) != nil && (b.TLSOnly || !b.Adaptive)
}

// Adapt makes it Adaptive, whatever was said of TLS and PROXY before.
func (b *Behaviour) Adapt(cert *tls.Certificate) {
	b.SetCertificate(0, cert)
	b.SetProxy(0, false)
	b.Adaptive, b.TLSOnly, b.NoProxy, b.PlainPorts = true, false, false, nil
}

func (b *Behaviour) certificate(port uint16) *tls.Certificate {
	if slices.Contains(b.PlainPorts, port) {
		return b.PortCertificates[port]
	}
	return cmp.Or(b.PortCertificates[port], b.Certificate)
}
