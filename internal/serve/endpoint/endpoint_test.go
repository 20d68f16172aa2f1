package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"
)

func serving(t *testing.T, patience time.Duration) *Server {
	t.Helper()
	s, err := listen("0", patience)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, r.TLS != nil)
	}))
	return s
}

func TestOnePortSpeaksBothProtocols(t *testing.T) {
	s := serving(t, Patience)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for scheme, want := range map[string]string{"http://": "false", "https://": "true"} {
		resp, err := client.Get(scheme + s.address.String())
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		if _ = resp.Body.Close(); string(body) != want {
			t.Errorf("over %s the handler saw TLS as %s", scheme, body)
		}
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	s := serving(t, 100*time.Millisecond)
	for _, beginning := range []string{"", "\x16\x03", "GET / HT", "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nab"} {
		conn, err := net.Dial("tcp", s.address.String())
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, _ = io.WriteString(conn, beginning)
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("after %q the server kept the connection", beginning)
		}
		_ = conn.Close()
	}
}

func TestAddressesAreLoopbackUnlessTold(t *testing.T) {
	for given, want := range map[string]string{
		"4566": "127.0.0.1:4566", ":4566": "127.0.0.1:4566", "localhost:0": "127.0.0.1:0", "[::1]:1": "[::1]:1", "0.0.0.0:80": "0.0.0.0:80",
		"": "", "example.com:80": "", "127.0.0.1": "", "70000": "", "http://127.0.0.1:1": "",
	} {
		got, err := ParseAddress(given)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("ParseAddress(%q) = %v, %v; want %q", given, got, err, want)
		}
	}
}
