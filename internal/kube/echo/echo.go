// Package echo is the application in every pod. On one TCP port it answers
// HTTP/1.1 with the pod's name and sends back lines that start with [Prefix];
// it sends back UDP datagrams too. It needs only a net.Conn, simulated or real.
package echo

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/lbsim/lbsim/internal/support/readers"
)

// Prefix starts a line that is sent back as it came.
const Prefix = "ECHO "

// A Request is an HTTP request, a line or a datagram that reached the application.
type Request struct {
	// Peer is the other end of the connection.
	Peer netip.AddrPort
	// ProxySource is the client that a PROXY header named, if valid.
	ProxySource netip.AddrPort
	TLS         bool
	// HTTP is nil for a line or a datagram. Its body must not be read.
	HTTP *http.Request
}

// A Mismatch is a way in which a peer and the application disagree on the protocol.
type Mismatch uint8

// The mismatches.
const (
	UnexpectedProxy Mismatch = iota + 1
	MissingProxy
	UnexpectedTLS
	MissingTLS
)

func (m Mismatch) String() string {
	switch m {
	case UnexpectedProxy:
		return "got a PROXY header that it does not expect"
	case MissingProxy:
		return "expects a PROXY header and got none"
	case UnexpectedTLS:
		return "speaks plain HTTP and got a TLS handshake"
	case MissingTLS:
		return "speaks TLS and got plain text"
	}
	return "agrees on the protocol"
}

// A Server is the application of one pod. Name and Behaviour are required.
type Server struct {
	Name string
	// Behaviour is asked at each connection and request. The result is only read.
	Behaviour func() *Behaviour
	// Now and Sleep are the clock; nil means the time package's.
	Now   func() time.Time
	Sleep func(time.Duration)
	// OnRequest and OnMismatch, if set, are called before the reply is sent.
	OnRequest  func(Request)
	OnMismatch func(Mismatch)
}

// Serve answers on a connection until it ends, and closes it.
func (s *Server) Serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := readers.Borrow(conn)
	defer readers.Return(in)

	// A connection that says nothing, such as a TCP health check, is no mismatch.
	if _, err := in.Peek(1); err != nil {
		return
	}
	b := s.Behaviour()
	from := Request{Peer: addrPort(conn.RemoteAddr())}
	port := addrPort(conn.LocalAddr()).Port()
	cert := b.certificate(port)
	switch sent := startsWithProxy(in); {
	case sent && b.takesProxy(port):
		header, err := proxyproto.Read(in)
		if err != nil {
			s.mismatch(MissingProxy)
			return
		}
		from.ProxySource = addrPort(header.SourceAddr)
	case b.expectsProxy(port):
		s.mismatch(MissingProxy)
		return
	}

	first, err := in.Peek(1)
	if err != nil {
		return
	}
	switch hello := first[0] == tlsHandshake; {
	case startsWithProxy(in):
		s.refuse(conn, UnexpectedProxy)
	case hello && cert != nil:
		s.serveTLS(readAhead{conn, in}, cert, from)
	case hello:
		s.refuse(conn, UnexpectedTLS)
	case b.requiresTLS(port):
		s.refuse(conn, MissingTLS)
	default:
		s.converse(in, conn, from)
	}
}

// Datagram returns the reply to a UDP datagram.
func (s *Server) Datagram(peer netip.AddrPort, payload []byte) []byte {
	s.arrived(Request{Peer: peer})
	return payload
}

func (s *Server) serveTLS(conn net.Conn, cert *tls.Certificate, from Request) {
	secure := tls.Server(conn, &tls.Config{
		Certificates:           []tls.Certificate{*cert},
		SessionTicketsDisabled: true,
		Time:                   s.Now,
	})
	if secure.Handshake() != nil {
		return
	}
	in := readers.Borrow(secure)
	defer readers.Return(in)
	from.TLS = true
	if s.Behaviour().Adaptive && startsWithProxy(in) {
		// Some proxies send the header inside the TLS session.
		if header, err := proxyproto.Read(in); err == nil {
			from.ProxySource = addrPort(header.SourceAddr)
		}
	}
	s.converse(in, secure, from)
	_ = secure.CloseWrite()
}

// converse answers requests until the peer stops or either side asks to close.
func (s *Server) converse(in *bufio.Reader, out io.Writer, from Request) {
	for more := true; more; {
		if _, err := in.Peek(1); err != nil {
			return
		}
		switch {
		case startsWith(in, Prefix):
			more = s.echoLine(in, out, from)
		case startsWithProxy(in):
			s.refuse(out, UnexpectedProxy)
			return
		default:
			more = s.answer(in, out, from)
		}
	}
}

// echoLine sends a line back piece by piece, so its length needs no limit.
func (s *Server) echoLine(in *bufio.Reader, out io.Writer, from Request) bool {
	s.arrived(from)
	for {
		piece, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
		if _, err := out.Write(piece); err != nil {
			return false
		}
		if err == nil {
			return true
		}
	}
}

func (s *Server) arrived(r Request) {
	if s.OnRequest != nil {
		s.OnRequest(r)
	}
}

func (s *Server) mismatch(m Mismatch) {
	if s.OnMismatch != nil {
		s.OnMismatch(m)
	}
}
