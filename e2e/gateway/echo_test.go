package gateway

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/websocket"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/sim"
)

// An echo is the application that the suite expects in its pods: it describes each request in JSON, and logs it.
type echo struct {
	pod fleet.PodInfo

	mu  sync.Mutex
	log []logLine
}

type logLine struct {
	at   time.Time
	text string
}

// A feed is a listener that is handed its connections.
type feed chan net.Conn

func (f feed) Accept() (net.Conn, error) { return <-f, nil }
func (f feed) Close() error              { return nil }
func (f feed) Addr() net.Addr            { return &net.TCPAddr{} }

// start opens the ports of the suite's image. The Secret is nil for a pod that has no certificate.
func (e *echo) start(n *sim.Network, secret *corev1.Secret) {
	server, accepted := &http.Server{Handler: e, Protocols: &http.Protocols{}, ErrorLog: log.New(io.Discard, "", 0)}, make(feed)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(accepted) }()
	n.Do(func() {
		for _, port := range []uint16{3000, 3001} {
			e.pod.Host.Listen(port, func(c *sim.Conn) { pump(n, c, func(outer net.Conn) { accepted <- outer }) })
		}
		if secret != nil {
			pair := must(tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]))
			config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}
			e.pod.Host.Listen(8443, func(c *sim.Conn) { pump(n, c, func(outer net.Conn) { accepted <- tls.Server(outer, config) }) })
		}
		n.Changed()
	})
}

func (e *echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/ws" {
		websocket.Handler(func(c *websocket.Conn) { _, _ = io.Copy(c, c) }).ServeHTTP(w, r)
		return
	}
	e.mu.Lock()
	e.log = append(e.log, logLine{time.Now(), fmt.Sprintf("Echoing back request made to %s to client (%s)\n", r.RequestURI, r.RemoteAddr)})
	e.mu.Unlock()
	if delay, err := time.ParseDuration(r.URL.Query().Get("delay")); err == nil {
		time.Sleep(delay)
	}
	for _, list := range r.Header.Values("X-Echo-Set-Header") {
		for field := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(strings.TrimSpace(field), ":")
			w.Header().Add(name, value)
		}
	}
	// The suite takes a pod's name to be its Deployment's and two more parts.
	seen := roundtripper.CapturedRequest{
		Path: r.RequestURI, Host: r.Host, Method: r.Method, Protocol: r.Proto, Headers: r.Header,
		Namespace: e.pod.Namespace, Pod: e.pod.Workload + "-x" + strings.TrimPrefix(e.pod.Name, e.pod.Workload),
	}
	if r.TLS != nil {
		seen.TLS.ServerName = r.TLS.ServerName
		for _, cert := range r.TLS.PeerCertificates {
			seen.TLS.PeerCertificates = append(seen.TLS.PeerCertificates,
				string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})))
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(seen)
}

// A kubelet answers the suite's calls for logs, which no real one is there to do.
type kubelet struct {
	next http.RoundTripper
	// echoes are by "namespace/name".
	echoes *sync.Map
}

func (k kubelet) RoundTrip(r *http.Request) (*http.Response, error) {
	pod, isLog := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/"), "/log")
	found, known := k.echoes.Load(path.Dir(path.Dir(pod)) + "/" + path.Base(pod))
	if !isLog || !known {
		return k.next.RoundTrip(r)
	}
	e, text := found.(*echo), &strings.Builder{}
	since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("sinceTime"))
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, line := range e.log {
		if !line.at.Before(since) {
			text.WriteString(line.text)
		}
	}
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(text.String())), Request: r,
	}, nil
}
