package echo

import (
	"bufio"
	"net"
	"net/netip"
)

const (
	// tlsHandshake is the type of a connection's first TLS record (RFC 8446, section 5.1).
	tlsHandshake = 22
	// The signatures of HAProxy's "The PROXY protocol", sections 2.1 and 2.2.
	proxyV1 = "PROXY "
	proxyV2 = "\r\n\r\n\x00\r\nQUIT\n"
)

func startsWithProxy(in *bufio.Reader) bool {
	return startsWith(in, proxyV1) || startsWith(in, proxyV2)
}

// startsWith looks one byte at a time, so that it never waits for input that cannot match.
func startsWith(in *bufio.Reader, prefix string) bool {
	for i := range len(prefix) {
		seen, err := in.Peek(i + 1)
		if err != nil || seen[i] != prefix[i] {
			return false
		}
	}
	return true
}

// readAhead is a connection whose first bytes are already in a buffer.
type readAhead struct {
	net.Conn
	in *bufio.Reader
}

func (c readAhead) Read(p []byte) (int, error) { return c.in.Read(p) }

// addrPort is the zero value for an address that is neither TCP nor UDP.
func addrPort(a net.Addr) netip.AddrPort {
	ip, ok := a.(interface{ AddrPort() netip.AddrPort })
	if !ok {
		return netip.AddrPort{}
	}
	both := ip.AddrPort()
	return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
}

// endsOf allocates nothing for a simulated connection.
func endsOf(conn net.Conn) (local, remote netip.AddrPort) {
	if simulated, ok := conn.(interface {
		Local() netip.AddrPort
		Remote() netip.AddrPort
	}); ok {
		return simulated.Local(), simulated.Remote()
	}
	return addrPort(conn.LocalAddr()), addrPort(conn.RemoteAddr())
}
