package traffic

import (
	"cmp"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

const line = echo.Prefix + "lbsim\n"

// grace lets a client hear a proxy whose own timeout is as long as the client's, and began a moment later.
const grace = time.Second

// A Connection carries a client's requests: one at a time, unless their kind is multiplexed.
type Connection struct {
	// to is the address that was dialled.
	to      netip.Addr
	client  *Client
	request Request
	// single asks the server to close it after one request.
	single bool

	tcp    *sim.Conn
	udp    *sim.UDPConn
	stream net.Conn
	secure *tls.Conn
	http2  *sim.HTTP2Client
	// upgraded is true once it is a WebSocket.
	upgraded bool
	// dialled, if not nil, is told how the attempt to connect ended.
	dialled func(*Result)
}

// Open connects without sending a request, and blocks the calling process. If
// keepAlive is not zero, TCP probes the peer after that much silence.
func (c *Client) Open(r Request, keepAlive time.Duration) (*Connection, *Result) {
	conn := &Connection{client: c, request: r}
	if r.Kind == UDP || r.Kind == WebSocket {
		// Only a datagram makes a flow, and only a request a WebSocket.
		return conn, conn.Exchange()
	}
	result := conn.newResult()
	if result.Outcome = conn.dial(result); result.Outcome == Succeeded {
		conn.tcp.SetKeepAlive(keepAlive)
	}
	result.Ended = c.net.Now()
	return conn, result
}

func (c *Connection) newResult() *Result {
	return &Result{Began: c.client.net.Now(), Outcome: Succeeded, Trace: c.client.newTrace(c.request.aim.at)}
}

func (c *Connection) dial(result *Result) Outcome {
	to, ok := c.client.resolve(&c.request)
	if !ok {
		return NoAddress
	}
	c.to = to.Addr()
	result.StaleDNS = c.request.cache.withdrawn(c.client.net, c.request.Address, c.to)
	if c.request.Kind == UDP {
		c.udp = c.client.Host.DialUDP(to)
		return Succeeded
	}
	deadline := c.client.net.Time().Add(c.client.Timeout)
	var err error
	if c.tcp, err = c.client.Host.Dial(to, c.client.Timeout, result.Trace); err != nil {
		return outcomeOf(err, Reset)
	}
	c.stream = c.tcp
	if c.request.Kind == HTTPS || c.request.TLS {
		_ = c.tcp.SetDeadline(deadline)
		if outcome := c.startTLS(); outcome != Succeeded {
			return outcome
		}
	}
	if c.request.Kind.Multiplexed() {
		c.http2 = c.tcp.StartHTTP2(c.stream)
	}
	return Succeeded
}

func (c *Connection) startTLS() Outcome {
	name := cmp.Or(c.request.Host, c.request.Address)
	if host, _, err := net.SplitHostPort(name); err == nil {
		name = host
	}
	config := &tls.Config{ServerName: name, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}}
	if c.request.Kind.Multiplexed() {
		config.NextProtos = []string{h2.ALPN}
	}
	c.secure = tls.Client(c.tcp, config)
	c.stream = c.secure
	if err := c.secure.Handshake(); err != nil {
		return outcomeOf(err, FailedTLS)
	}
	if c.request.Kind.Multiplexed() && c.secure.ConnectionState().NegotiatedProtocol != h2.ALPN {
		c.tcp.Fault(sim.ProtocolMismatch, "needs HTTP/2, and the TLS handshake did not offer it by ALPN")
		return FailedTLS
	}
	return Succeeded
}

// Exchange makes one request, connecting first if need be. It blocks the calling process.
func (c *Connection) Exchange() *Result {
	n := c.client.net
	result, deadline := c.newResult(), n.Time().Add(c.client.Timeout+c.request.Patience)
	switch {
	case c.http2 != nil:
	case c.tcp != nil:
		c.tcp.Begin(result.Trace)
	case c.udp == nil:
		if result.Outcome = c.dial(result); c.dialled != nil {
			c.dialled(result)
		}
	}
	switch {
	case result.Outcome != Succeeded:
	case c.udp != nil:
		result.Source = c.udp.Local()
		reply, err := c.udp.Exchange([]byte(line), c.client.Timeout, result.Trace)
		result.Outcome = judgeEcho(reply, err)
	default:
		result.Source = c.tcp.Local()
		result.Outcome = c.exchangeStream(result, deadline.Add(grace))
	}
	fault, _ := result.Trace.Fault()
	if c.request.ToProxy && result.Outcome == BadStatus && fault.Cause == sim.Unrouted {
		result.Outcome = Succeeded
	}
	// A zone can lose its last target, and its address with it, while a request is on its way.
	if c.to.IsValid() && (fault.Cause == sim.NoTargets || fault.Cause == sim.NoHealthyTarget) {
		result.StaleDNS = result.StaleDNS || c.request.cache.withdrawn(n, c.request.Address, c.to)
	}
	result.Ended = n.Now()
	return result
}

func judgeEcho(reply []byte, err error) Outcome {
	switch {
	case err != nil:
		return outcomeOf(err, Reset)
	case string(reply) != line:
		return WrongAnswer
	}
	return Succeeded
}

func (c *Connection) exchangeStream(result *Result, deadline time.Time) Outcome {
	if c.secure != nil {
		result.Certificate = c.secure.ConnectionState().PeerCertificates[0]
	}
	if c.http2 != nil {
		return c.exchangeHTTP2(result, deadline)
	}
	_ = c.tcp.SetDeadline(deadline)
	r := readers.Borrow(c.stream)
	defer readers.Return(r)
	switch c.request.Kind {
	case TCP:
		if _, err := io.WriteString(c.stream, line); err != nil {
			return outcomeOf(err, Closed)
		}
		return judgeEcho(r.ReadSlice('\n'))
	case WebSocket:
		return c.exchangeWebSocket(r, result)
	}
	return c.exchangeHTTP1(r, result)
}

// Close ends the connection, once any other streams on it are over. The next Exchange makes a new one.
func (c *Connection) Close() {
	if c.http2 != nil {
		c.http2.Retire()
	} else if c.tcp != nil {
		_ = c.tcp.Close()
	}
	if c.udp != nil {
		c.udp.Close()
	}
	c.tcp, c.udp, c.stream, c.secure, c.http2, c.upgraded = nil, nil, nil, nil, nil, false
}

// retire is Close for a connection that other processes may still be using.
func (c *Connection) retire() {
	if c.http2 == nil {
		c.Close()
		return
	}
	c.http2.Retire()
}
