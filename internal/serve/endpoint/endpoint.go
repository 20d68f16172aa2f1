// Package endpoint puts a fake cloud's API on a real port, for other programs.
package endpoint

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// Patience is how long a client may take to send a request.
const Patience = 20 * time.Second

// A Server speaks HTTP and HTTPS on one port. Requests wait until it is given a handler.
// It refuses a browser's cross-site requests, and on loopback a foreign Host.
type Server struct {
	address     netip.AddrPort
	certificate []byte
	listener    net.Listener
	http        *http.Server
	handler     atomic.Pointer[http.Handler]
	start       sync.Once
}

// Listen binds an address, as [Bind] does.
func Listen(address string) (*Server, error) { return listen(address, Patience) }

func listen(address string, patience time.Duration) (*Server, error) {
	l, reachable, err := Bind(address)
	if err != nil {
		return nil, err
	}
	cert, err := selfSigned(reachable.Addr())
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	s := &Server{
		address:     reachable,
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
		listener:    newSniffer(l, &tls.Config{Certificates: []tls.Certificate{cert}}, patience),
	}
	current := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) })
	s.http = &http.Server{
		Handler:     guard(current, BoundTo(l)),
		ReadTimeout: patience,
		// Compute Engine's operations.wait may hold a request for two minutes.
		WriteTimeout:   3 * time.Minute,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 128 << 10,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	return s, nil
}

// Serve answers with h from now on, in place of any earlier handler. It does not block.
func (s *Server) Serve(h http.Handler) {
	s.handler.Store(&h)
	s.start.Do(func() {
		go func() { _ = s.http.Serve(s.listener) }() // it ends only with Close
	})
}

// URL is the API's base for plain HTTP.
func (s *Server) URL() string { return "http://" + s.address.String() }

// Configure writes the files that a cloud's clients need into dir, which must
// be an absolute path and exist, and returns their settings.
func (s *Server) Configure(c cloud.Cloud, dir string) (cloud.ClientConfig, error) {
	e := cloud.Endpoint{URL: s.URL(), SecureURL: "https://" + s.address.String(), Certificate: s.certificate, Dir: dir}
	config, err := c.ClientConfig(e)
	for name, content := range config.Files {
		err = errors.Join(err, WriteFile(e.Path(name), content))
	}
	return config, err
}

// WriteFile writes one of the clients' files for its owner alone, unless a manifest is in its place.
func WriteFile(path string, content []byte) error {
	if manifest.HeldBy(path) {
		return fmt.Errorf("%s is a manifest, which lbsim does not overwrite\n  fix: name a folder that is new or empty", prose.Line(path))
	}
	return os.WriteFile(path, content, 0o600)
}

// Close frees the port and drops every connection.
func (s *Server) Close() error { return errors.Join(s.listener.Close(), s.http.Close()) }

// selfSigned makes a certificate with a key of its own each time, since clients are told to trust it.
func selfSigned(address netip.Addr) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "lbsim"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{address.AsSlice()},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
