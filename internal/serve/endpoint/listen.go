package endpoint

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"
)

// ParseAddress reads IP:PORT. Without an IP address, or with "localhost", it is
// loopback: every interface must be asked for by name, as 0.0.0.0. No name is resolved.
func ParseAddress(address string) (netip.AddrPort, error) {
	text := strings.TrimPrefix(address, "localhost:")
	if text = strings.TrimPrefix(text, ":"); !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	parsed, err := netip.ParseAddrPort(text)
	if err != nil {
		return parsed, fmt.Errorf("%q is not an address to listen on: give PORT or IP:PORT, such as 127.0.0.1:4566", address)
	}
	return parsed, nil
}

// Bind listens on what [ParseAddress] reads, on any free port for port 0, and says where a client on this machine reaches it.
func Bind(address string) (net.Listener, netip.AddrPort, error) {
	wanted, err := ParseAddress(address)
	if err != nil {
		return nil, wanted, err
	}
	l, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(wanted))
	if err != nil {
		return nil, wanted, fmt.Errorf("%w\n  fix: give another address, or port 0 for any that is free", err)
	}
	ip := wanted.Addr()
	if ip.IsUnspecified() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return l, netip.AddrPortFrom(ip, l.Addr().(*net.TCPAddr).AddrPort().Port()), nil
}

// BoundTo returns the address of a listener that [Bind] made.
func BoundTo(l net.Listener) netip.Addr { return l.Addr().(*net.TCPAddr).AddrPort().Addr().Unmap() }

// A sniffer tells TLS from plain HTTP by a connection's first byte.
type sniffer struct {
	net.Listener
	tls      *tls.Config
	patience time.Duration
	sorted   chan net.Conn
	life     context.Context
	end      func()
}

func newSniffer(l net.Listener, config *tls.Config, patience time.Duration) *sniffer {
	s := &sniffer{Listener: l, tls: config, patience: patience, sorted: make(chan net.Conn)}
	s.life, s.end = context.WithCancel(context.Background())
	go func() {
		for s.life.Err() == nil {
			if conn, err := l.Accept(); err == nil {
				go s.sort(conn)
			} else {
				time.Sleep(10 * time.Millisecond) // out of descriptors, until a client leaves
			}
		}
	}()
	return s
}

func (s *sniffer) sort(raw net.Conn) {
	const handshake = 22 // RFC 8446, section 5.1
	drop := func() { _ = raw.Close() }
	defer context.AfterFunc(s.life, drop)()
	// The HTTP server sets a deadline of its own for each request.
	_ = raw.SetReadDeadline(time.Now().Add(s.patience))
	reader := bufio.NewReaderSize(raw, 16)
	first, err := reader.Peek(1)
	if err != nil {
		drop()
		return
	}
	var conn net.Conn = peeked{raw.(*net.TCPConn), reader}
	if first[0] == handshake {
		conn = tls.Server(conn, s.tls)
	}
	select {
	case s.sorted <- conn:
	case <-s.life.Done():
		drop()
	}
}

func (s *sniffer) Accept() (net.Conn, error) {
	select {
	case conn := <-s.sorted:
		return conn, nil
	case <-s.life.Done():
		return nil, net.ErrClosed
	}
}

func (s *sniffer) Close() error {
	s.end()
	if err := s.Listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// halfCloser keeps CloseWrite, by which the server gets its error to a client that is still sending.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

type peeked struct {
	halfCloser
	reader *bufio.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.reader.Read(b) }
