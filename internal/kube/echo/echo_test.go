package echo_test

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"math/big"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
)

const (
	get     = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	proxyV1 = "PROXY TCP4 203.0.113.7 192.0.2.1 4000 80\r\n"
	proxyV2 = "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0c\xcb\x00\x71\x07\xc0\x00\x02\x01\x0f\xa0\x00\x50"
	hello   = "\x16\x03\x01\x00\x05hello"
)

// script is a connection to port 8080 whose peer has already said everything.
type script struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.out.Write(p) }
func (*script) Close() error                  { return nil }
func (*script) LocalAddr() net.Addr           { return &net.TCPAddr{IP: net.IPv4(10, 240, 1, 2), Port: 8080} }
func (*script) RemoteAddr() net.Addr          { return &net.TCPAddr{IP: net.IPv4(10, 0, 0, 5), Port: 40000} }

type witness struct {
	requests []echo.Request
	mismatch echo.Mismatch
	slept    time.Duration
}

func (w *witness) server(b echo.Behaviour) *echo.Server {
	return &echo.Server{
		Name:       "web-1",
		Behaviour:  func() *echo.Behaviour { return &b },
		Sleep:      func(d time.Duration) { w.slept += d },
		OnRequest:  func(r echo.Request) { w.requests = append(w.requests, r) },
		OnMismatch: func(m echo.Mismatch) { w.mismatch = m },
	}
}

func (w *witness) send(b echo.Behaviour, input string) string {
	conn := &script{in: strings.NewReader(input)}
	w.server(b).Serve(conn)
	return conn.out.String()
}

func statuses(t *testing.T, output string) (all []int) {
	t.Helper()
	for in := bufio.NewReader(strings.NewReader(output)); ; {
		if _, err := in.Peek(1); err != nil {
			return all
		}
		resp, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatalf("%v in %q", err, output)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		all = append(all, resp.StatusCode)
	}
}

func certificate(t *testing.T) *tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}

func TestProtocols(t *testing.T) {
	cert := certificate(t)
	for _, c := range []struct {
		name      string
		behaviour echo.Behaviour
		input     string
		want      []int
		mismatch  echo.Mismatch
		source    string
	}{
		{name: "keep-alive", input: get + "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi" + get, want: []int{200, 200, 200}},
		{name: "HTTP/1.0 closes", input: "GET / HTTP/1.0\r\n\r\n" + get, want: []int{200}},
		{name: "no content", behaviour: echo.Behaviour{DefaultStatus: 204}, input: get + get, want: []int{204, 204}},
		{name: "nonsense", input: "what\r\n\r\n", want: []int{400}},
		{name: "silence", behaviour: echo.Behaviour{Proxy: true}},
		{name: "unexpected v1", input: proxyV1 + get, want: []int{400}, mismatch: echo.UnexpectedProxy},
		{name: "unexpected v2", input: proxyV2 + get, want: []int{400}, mismatch: echo.UnexpectedProxy},
		{name: "expected v1", behaviour: echo.Behaviour{Proxy: true}, input: proxyV1 + get, want: []int{200}, source: "203.0.113.7:4000"},
		{name: "expected v2", behaviour: echo.Behaviour{ProxyPorts: []uint16{8080}}, input: proxyV2 + get,
			want: []int{200}, source: "203.0.113.7:4000"},
		{name: "two headers", behaviour: echo.Behaviour{Proxy: true}, input: proxyV2 + proxyV1 + get,
			want: []int{400}, mismatch: echo.UnexpectedProxy},
		{name: "expected elsewhere", behaviour: echo.Behaviour{ProxyPorts: []uint16{443}}, input: get, want: []int{200}},
		{name: "missing header", behaviour: echo.Behaviour{Proxy: true}, input: get, mismatch: echo.MissingProxy},
		{name: "unexpected TLS", input: hello, want: []int{400}, mismatch: echo.UnexpectedTLS},
		{name: "missing TLS", behaviour: echo.Behaviour{Certificate: cert}, input: get, want: []int{400}, mismatch: echo.MissingTLS},
		{name: "adaptive, plain", behaviour: echo.Behaviour{Adaptive: true, Certificate: cert}, input: get, want: []int{200}},
		{name: "adaptive, PROXY", behaviour: echo.Behaviour{Adaptive: true}, input: proxyV2 + get, want: []int{200}, source: "203.0.113.7:4000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var w witness
			if got := statuses(t, w.send(c.behaviour, c.input)); !slices.Equal(got, c.want) || w.mismatch != c.mismatch {
				t.Errorf("got %v and %q, want %v and %q", got, w.mismatch, c.want, c.mismatch)
			}
			if c.source != "" && w.requests[0].ProxySource.String() != c.source {
				t.Errorf("PROXY source %v, want %s", w.requests[0].ProxySource, c.source)
			}
		})
	}
}

func TestAnswersApplyToTheExactPath(t *testing.T) {
	var b echo.Behaviour
	body := "gone"
	b.SetDelay("/slow", time.Minute)
	b.SetStatus("/slow", 410, &body)
	var w witness
	out := w.send(b, "GET /slow?a=b HTTP/1.1\r\nHost: a\r\n\r\nGET /slow/er HTTP/1.1\r\nHost: a\r\n\r\n")
	if !slices.Equal(statuses(t, out), []int{410, 200}) || !strings.Contains(out, "\r\n\r\ngone") ||
		!strings.HasSuffix(out, "\r\n\r\nweb-1\n") {
		t.Errorf("got %q", out)
	}
	if w.slept != time.Minute || w.requests[0].Peer.String() != "10.0.0.5:40000" {
		t.Errorf("slept %v for peer %v", w.slept, w.requests[0].Peer)
	}
}

func TestLinesComeBack(t *testing.T) {
	lines := "ECHO 1\nECHO " + strings.Repeat("x", 10000) + "\n"
	var w witness
	if got := w.send(echo.Behaviour{}, lines); got != lines || len(w.requests) != 2 {
		t.Errorf("%d bytes came back from %d requests, want %d from 2", len(got), len(w.requests), len(lines))
	}
}

func TestTLSAfterAProxyHeader(t *testing.T) {
	near, far := net.Pipe()
	defer func() { _ = near.Close() }()
	var w witness
	go w.server(echo.Behaviour{Proxy: true, Certificate: certificate(t)}).Serve(far)
	_, _ = io.WriteString(near, proxyV1)
	client := tls.Client(near, &tls.Config{InsecureSkipVerify: true})
	_, _ = io.WriteString(client, get)
	resp, err := http.ReadResponse(bufio.NewReader(client), nil)
	if err != nil || resp.StatusCode != http.StatusOK || !w.requests[0].TLS {
		t.Fatalf("got %v, %v", resp, err)
	}
}

func FuzzServe(f *testing.F) {
	for _, seed := range []string{get, proxyV1 + get, proxyV2 + "ECHO a\n", hello} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, input string, adaptive bool) {
		var w witness
		out := w.send(echo.Behaviour{Adaptive: adaptive}, input)
		if out != "" && !strings.HasPrefix(out, "HTTP/1.1 ") && !strings.HasPrefix(out, echo.Prefix) {
			t.Errorf("answered %q", out)
		}
	})
}

func BenchmarkServe(b *testing.B) {
	plain := &echo.Behaviour{}
	server := &echo.Server{Name: "web-1", Behaviour: func() *echo.Behaviour { return plain }}
	for b.Loop() {
		server.Serve(&script{in: strings.NewReader(get)})
	}
}
