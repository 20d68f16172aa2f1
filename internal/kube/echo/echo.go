// Package echo is the application in every pod. On one TCP port it answers
// HTTP/1.1, HTTP/2 and gRPC with the pod's name, and sends back WebSocket messages and lines
// that start with [Prefix]; it sends back UDP datagrams too. It needs only a net.Conn, simulated or real.
package echo

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim/h2"
)

// Prefix starts a line that is sent back as it came.
const Prefix = "ECHO "

// A Request is an HTTP request, a line or a datagram that reached the application.
type Request struct {
	// Peer is the other end of the connection.
	Peer netip.AddrPort
	// ProxySource is the client that a PROXY header named, if valid.
	ProxySource netip.AddrPort
	// Port is the one that it came to.
	Port uint16
	TLS  bool
	// Stream is 0 unless the request came in HTTP/2.
	Stream uint32
	// Mismatch, if not 0, is why the request is turned away.
	Mismatch Mismatch
	// HTTP is nil for a line or a datagram. It must not be changed, nor its body read.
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
	UnexpectedHTTP1
	UnexpectedHTTP2
	UnexpectedGRPC
	GRPCOverHTTP1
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
	case UnexpectedHTTP1:
		return "speaks gRPC and got HTTP/1.1"
	case UnexpectedHTTP2:
		return "speaks HTTP/1.1 and got HTTP/2"
	case UnexpectedGRPC:
		return "speaks no gRPC and got a gRPC call"
	case GRPCOverHTTP1:
		return "got a gRPC call in HTTP/1.1, which cannot carry it"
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
	// Scale, if set, turns a time in Behaviour into one on that clock.
	Scale func(time.Duration) time.Duration
	// HTTP2 is how streams run side by side. The zero value uses goroutines.
	HTTP2 h2.Config
	// Parsed, if set, is shared by servers that never run at once.
	Parsed *readers.Memo[*http.Request]
	// OnRequest and OnMismatch, if set, are called before the reply is sent, and OnIdle before a silent connection is closed.
	OnRequest  func(Request)
	OnMismatch func(Mismatch)
	OnIdle     func()
}

// Serve answers on a connection until it ends, and closes it.
func (s *Server) Serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := readers.Borrow(conn)
	defer readers.Return(in)

	// A connection that says nothing, such as a TCP health check, is no mismatch.
	if !s.await(conn, in) {
		return
	}
	local, peer := endsOf(conn)
	b, port := s.Behaviour(), local.Port()
	from := Request{Peer: peer, Port: port}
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

	if !s.await(conn, in) {
		return
	}
	first, _ := in.Peek(1)
	switch hello := first[0] == tlsHandshake; {
	case startsWithProxy(in):
		s.refuse(conn, UnexpectedProxy)
	case hello && cert != nil:
		s.serveTLS(readAhead{conn, in}, cert, from)
	case hello:
		s.refuse(conn, UnexpectedTLS)
	case b.RequiresTLS(port):
		s.refuse(conn, MissingTLS)
	default:
		s.converse(in, conn, conn, from)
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
		NextProtos:             []string{h2.ALPN, "http/1.1"},
		SessionTicketsDisabled: true,
		Time:                   s.Now,
	})
	if secure.Handshake() != nil {
		return
	}
	in := readers.Borrow(secure)
	defer readers.Return(in)
	from.TLS = true
	if !s.await(secure, in) {
		return
	}
	if s.Behaviour().Adaptive && startsWithProxy(in) {
		// Some proxies send the header inside the TLS session.
		if header, err := proxyproto.Read(in); err == nil {
			from.ProxySource = addrPort(header.SourceAddr)
		}
	}
	// A stream of HTTP/2 may still be writing.
	if multiplexed := s.converse(in, secure, conn, from); !multiplexed {
		_ = secure.CloseWrite()
	}
}

// await reports whether the peer has sent something before the connection ended or had been idle for too long.
func (s *Server) await(conn net.Conn, in *bufio.Reader) bool {
	if idle := s.Behaviour().KeepAlive; idle > 0 && in.Buffered() == 0 {
		_ = conn.SetReadDeadline(s.now().Add(s.scale(idle)))
		defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	}
	_, err := in.Peek(1)
	if errors.Is(err, os.ErrDeadlineExceeded) && s.OnIdle != nil {
		s.OnIdle()
	}
	return err == nil
}

// converse answers requests until the peer stops or either side asks to close. Out is the plain text of the socket.
func (s *Server) converse(in *bufio.Reader, out net.Conn, socket io.Closer, from Request) (multiplexed bool) {
	for more := true; more && s.await(out, in); {
		switch speaks := s.Behaviour().Speaks(from.Port); {
		case startsWith(in, Prefix):
			more = s.echoLine(in, out, from)
		case startsWithProxy(in):
			s.refuse(out, UnexpectedProxy)
			return false
		case startsWith(in, h2.Preface) && speaks == HTTP1 && !from.TLS:
			s.refuse(out, UnexpectedHTTP2)
			return false
		case startsWith(in, h2.Preface):
			s.serveHTTP2(in, out, socket, from)
			return true
		case speaks == GRPC:
			// A gRPC server hangs up on a bad preface.
			s.mismatch(UnexpectedHTTP1)
			return false
		default:
			more = s.answer(in, out, from)
		}
	}
	return false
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
