//go:build e2e

package proxies

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// The client and the application are the same code on real sockets and on simulated ones.

// application answers with all that is compared of what reached it.
func application(c net.Conn, name string) {
	defer c.Close()
	for in := bufio.NewReader(c); ; {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		size, _ := io.Copy(io.Discard, req.Body)
		seen := fmt.Sprintf("backend=%s host=%s uri=%s body=%d", name, req.Host, req.RequestURI, size)
		for _, header := range []string{"X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host",
			"X-Forwarded-Port", "X-Forwarded-Prefix", "X-Real-Ip"} {
			seen += fmt.Sprintf(" %s=%q", header, req.Header.Values(header))
		}
		_, _ = fmt.Fprintf(c, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(seen), seen)
	}
}

// ask returns the status, and with it the certificate, the redirect and what the application saw.
func ask(c net.Conn, r request) string {
	defer c.Close()
	if r.proxyHeader {
		_, _ = io.WriteString(c, "PROXY TCP4 198.51.100.7 192.0.2.80 50000 443\r\n")
	}
	certificate := ""
	if r.tls {
		//nolint:gosec // Which certificate is served is the result.
		secure := tls.Client(c, &tls.Config{ServerName: r.host, InsecureSkipVerify: true})
		if secure.Handshake() != nil {
			return "no handshake"
		}
		c, certificate = secure, " certificate="+secure.ConnectionState().PeerCertificates[0].Subject.CommonName
	}
	headers := append([]string{"Host: " + r.host, fmt.Sprint("Content-Length: ", r.body)}, r.headers...)
	_, _ = fmt.Fprintf(c, "%s %s HTTP/1.1\r\n%s\r\n\r\n%s", r.method, r.uri, strings.Join(headers, "\r\n"), strings.Repeat("x", r.body))
	resp, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		return "no answer"
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	if !strings.HasPrefix(string(body), "backend=") {
		body = []byte(destination(resp.Header.Get("Location"), r.tls))
	}
	return strings.TrimSpace(fmt.Sprint(resp.StatusCode, certificate, " ", string(body)))
}

// destination is where a client goes, however that is written.
// Release 3.7.1 leaves out a scheme that stays the same, and keeps the case of the host.
func destination(location string, secure bool) string {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" {
		return location
	}
	u.Host, u.Scheme = strings.ToLower(u.Host), cmp.Or(u.Scheme, map[bool]string{false: "http", true: "https"}[secure])
	u.RawPath = ""
	return u.JoinPath().String()
}
