package lbsim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strconv"

	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A World is one scenario's cloud, cluster and network, for custom steps to use
// one call at a time. If no step has made a cluster, the first call makes one of three nodes.
type World struct{ session *runner.Session }

// Cloud returns "aws", "azure", "gce" or "linode".
func (w *World) Cloud() string { return w.session.Cloud() }

// Step runs a built-in step, given without its keyword.
func (w *World) Step(text string) error { return w.session.Step(suite.Step{Text: text}) }

// Apply applies manifests as kubectl does, and waits for the world to settle.
func (w *World) Apply(manifests string) error {
	return w.session.Step(suite.Step{Text: "I apply:", DocString: &suite.DocString{Content: manifests}})
}

// Kubernetes calls f with a client of the cluster, and then waits for the world
// to settle. F runs on the virtual clock, and must not keep the client or call w.
func (w *World) Kubernetes(f func(context.Context, kubernetes.Interface) error) error {
	return w.session.Do(func(inner *world.World) error {
		return inner.Change(true, func() error { return f(inner.Context(), inner.Client) })
	})
}

// An Object names a Service or an Ingress, as "name" or "namespace/name".
type Object struct{ kind, name string }

// Service names a Service.
func Service(name string) Object { return Object{"service", name} }

// Ingress names an Ingress.
func Ingress(name string) Object { return Object{"ingress", name} }

// Address returns the IP address or hostname in an object's status, or "" if it has none.
func (w *World) Address(o Object) (address string, err error) {
	err = w.session.Do(func(inner *world.World) error {
		e, err := inner.Find(o.kind, o.name)
		address = e.Address()
		return err
	})
	return address, err
}

// A Client is where a request comes from.
type Client uint8

// The clients.
const (
	InternetClient Client = iota
	VPCClient
)

// An Exchange is one request that got a response.
type Exchange struct {
	// Response has its whole body in memory. Over TLS it has the server's certificate, unverified.
	Response *http.Response
	// Pod answered it, and Received is the request as that pod saw it, from the
	// address Peer. They are zero if the load balancer answered by itself.
	Pod      string
	Received *http.Request
	Peer     netip.AddrPort
}

// Send sends a request, which must have no body, to an object's address on a new
// connection. The URL gives the scheme, port, host and path; its host is never
// resolved. The request becomes the latest batch, which built-in steps can judge.
func (w *World) Send(from Client, to Object, req *http.Request) (*Exchange, error) {
	r, err := requestOf(req)
	if err != nil {
		return nil, err
	}
	var result *traffic.Result
	err = w.session.Do(func(inner *world.World) error {
		place := sim.OnInternet
		if from == VPCClient {
			place = sim.InRegion
		}
		client, clientErr := inner.OutsideClient(place, netip.Addr{})
		e, findErr := inner.Find(to.kind, to.name)
		if err := errors.Join(clientErr, findErr); err != nil {
			return err
		}
		r.Address = e.Address()
		result, err = inner.SendOne(client, e.ID, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	if result.Response == nil {
		return nil, fmt.Errorf("the request for %s %s", req.URL, traffic.Agree(1, result.Describe()))
	}
	return exchangeOf(result), nil
}

func requestOf(req *http.Request) (traffic.Request, error) {
	r := traffic.Request{
		Kind: traffic.HTTP, Port: 80, Method: req.Method, Host: cmp.Or(req.Host, req.URL.Host), Path: req.URL.RequestURI(), Header: req.Header,
	}
	if req.URL.Scheme == "https" {
		r.Kind, r.Port = traffic.HTTPS, 443
	}
	if req.Body != nil && req.Body != http.NoBody {
		return r, errors.New("lbsim sends no request bodies of yours: pass a request without one")
	}
	if req.URL.Port() == "" {
		return r, nil
	}
	port, err := strconv.ParseUint(req.URL.Port(), 10, 16)
	r.Port = uint16(port)
	return r, err
}

func exchangeOf(result *traffic.Result) *Exchange {
	// Like messages share what they were parsed into, and the caller may change these.
	response := *result.Response
	response.Header = response.Header.Clone()
	response.Body = io.NopCloser(bytes.NewReader(result.Body))
	if result.Certificate != nil {
		response.TLS = &tls.ConnectionState{HandshakeComplete: true, PeerCertificates: []*x509.Certificate{result.Certificate}}
	}
	e := &Exchange{Response: &response}
	if a := result.Trace.Arrival; a != nil {
		if e.Pod, e.Peer = a.Pod, a.Peer; a.Request != nil {
			e.Received = a.Request.Clone(a.Request.Context())
		}
	}
	return e
}
