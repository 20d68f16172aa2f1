package sim

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"

	"github.com/pires/go-proxyproto"

	"github.com/lbsim/lbsim/sim/h2"
)

// maxBody bounds the HTTP bodies that a proxy or a probe holds.
const maxBody = 16 << 20

var readers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

func borrowReader(r io.Reader) *bufio.Reader {
	br := readers.Get().(*bufio.Reader)
	br.Reset(r)
	return br
}

func returnReader(br *bufio.Reader) {
	br.Reset(nil)
	readers.Put(br)
}

// readBody reads up to maxBody of one whose length is known, or else -1.
func readBody(body io.Reader, length int64) ([]byte, error) {
	const small = 4096
	switch {
	case body == http.NoBody:
		return nil, nil
	case length < 0 || length > small:
		return io.ReadAll(io.LimitReader(body, maxBody))
	}
	content := make([]byte, length)
	n, err := io.ReadFull(body, content)
	return content[:n], err
}

// readRequest reads the next request on c, whose plain text is stream. What is
// not HTTP gets a 400, and the trace says what it was instead.
func readRequest(c *Conn, stream io.Writer, r *bufio.Reader) (*http.Request, bool) {
	if _, err := r.Peek(1); err != nil {
		return nil, false
	}
	start, _ := r.Peek(r.Buffered())
	switch {
	case start[0] == tlsHandshakeRecord:
		c.Fault(UnexpectedTLS, "400: a TLS handshake came to a port that speaks plain HTTP")
	case startsHTTP2(start):
		c.Fault(ProtocolMismatch, "400: HTTP/2 came to a port that speaks only HTTP/1.1")
	case startsProxyHeader(start):
		c.Fault(UnexpectedProxyHeader, "400: a PROXY header came to a port that expects none")
	default:
		req, err := http.ReadRequest(r)
		if err == nil {
			return req, true
		}
		c.Fault(BadRequest, "400: the request is not HTTP")
	}
	_, _ = r.Discard(r.Buffered())
	writeStatus(stream, http.StatusBadRequest, "Connection: close\r\n")
	return nil, false
}

func startsHTTP2(start []byte) bool { return bytes.HasPrefix(start, []byte("PRI * HTTP/2")) }

// writeStatus sends a response with no body. A failed write shows as the end of the connection.
func writeStatus(w io.Writer, status int, header string) {
	_, _ = fmt.Fprintf(w, "HTTP/1.1 %d %s\r\n%sContent-Length: 0\r\n\r\n", status, http.StatusText(status), header)
}

// proxyHeader opens a connection on behalf of client, which had called frontend
// (https://www.haproxy.org/download/3.0/doc/proxy-protocol.txt).
func proxyHeader(version int, client, frontend netip.AddrPort) []byte {
	if version == 0 {
		return nil
	}
	// Two TCP addresses of one family always format.
	header, _ := proxyproto.HeaderProxyFromAddrs(byte(version), net.TCPAddrFromAddrPort(client), net.TCPAddrFromAddrPort(frontend)).Format()
	return header
}

// startTLS makes a balancer's connection to a target a TLS one, and offers a protocol by ALPN
// unless that is empty. No cloud checks the target's certificate.
func startTLS(c *Conn, serverName, protocol string, verify *Verify) (net.Conn, error) {
	config := &tls.Config{ServerName: serverName, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}}
	if protocol != "" {
		config.NextProtos = []string{protocol}
	}
	if verify != nil {
		verify.configure(config)
	}
	secure := tls.Client(c, config)
	return secure, secure.Handshake()
}

// alpn is what a client of the version offers.
func (v Version) alpn() string {
	if v == HTTP1 {
		return ""
	}
	return h2.ALPN
}
