package traffic

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim"
)

const (
	line    = echo.Prefix + "lbsim\n"
	maxBody = 16 << 20
)

// A Connection carries a client's requests, one at a time.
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
}

// Open connects without sending a request, and blocks the calling process. If
// keepAlive is not zero, TCP probes the peer after that much silence.
func (c *Client) Open(r Request, keepAlive time.Duration) (*Connection, *Result) {
	conn := &Connection{client: c, request: r}
	if r.Kind == UDP {
		// Only a datagram makes a flow.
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
	return &Result{Began: c.client.net.Now(), Outcome: Succeeded, Trace: &sim.Trace{Prefer: c.request.aim.at}}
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
	if c.request.Kind != HTTPS {
		return Succeeded
	}
	_ = c.tcp.SetDeadline(deadline)
	name := cmp.Or(c.request.Host, c.request.Address)
	if host, _, err := net.SplitHostPort(name); err == nil {
		name = host
	}
	c.secure = tls.Client(c.tcp, &tls.Config{ServerName: name, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}})
	c.stream = c.secure
	if err := c.secure.Handshake(); err != nil {
		return outcomeOf(err, FailedTLS)
	}
	return Succeeded
}

// Exchange makes one request, connecting first if need be. It blocks the calling process.
func (c *Connection) Exchange() *Result {
	n := c.client.net
	result, deadline := c.newResult(), n.Time().Add(c.client.Timeout)
	if c.tcp != nil {
		c.tcp.Begin(result.Trace)
	} else if c.udp == nil {
		result.Outcome = c.dial(result)
	}
	switch {
	case result.Outcome != Succeeded:
	case c.udp != nil:
		result.Source = c.udp.Local()
		reply, err := c.udp.Exchange([]byte(line), c.client.Timeout, result.Trace)
		result.Outcome = judgeEcho(reply, err)
	default:
		result.Source = c.tcp.Local()
		_ = c.tcp.SetDeadline(deadline)
		result.Outcome = c.exchangeStream(result)
	}
	// A zone can lose its last target, and its address with it, while a request is on its way.
	if fault, _ := result.Trace.Fault(); c.to.IsValid() && (fault.Cause == sim.NoTargets || fault.Cause == sim.NoHealthyTarget) {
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

func (c *Connection) exchangeStream(result *Result) Outcome {
	if c.secure != nil {
		result.Certificate = c.secure.ConnectionState().PeerCertificates[0]
	}
	message := []byte(line)
	if c.request.Kind != TCP {
		message = c.httpRequest()
	}
	if _, err := c.stream.Write(message); err != nil {
		return outcomeOf(err, Closed)
	}
	r := readers.Borrow(c.stream)
	defer readers.Return(r)
	if c.request.Kind == TCP {
		return judgeEcho(r.ReadSlice('\n'))
	}
	return c.readResponse(r, result)
}

func (c *Connection) httpRequest() []byte {
	r := &c.request
	host := cmp.Or(r.Host, r.Address)
	if r.Host == "" && r.Port != 80 && r.Port != 443 {
		host += ":" + strconv.Itoa(int(r.Port))
	}
	b := bytes.NewBuffer(make([]byte, 0, 128))
	for _, part := range []string{cmp.Or(r.Method, http.MethodGet), " ", cmp.Or(r.Path, "/"), " HTTP/1.1\r\nHost: ", host, "\r\n"} {
		b.WriteString(part)
	}
	_ = r.Header.Write(b)
	if r.Cookies && len(c.client.cookies) > 0 {
		b.WriteString("Cookie: " + strings.Join(slices.Sorted(maps.Values(c.client.cookies)), "; ") + "\r\n")
	}
	if c.single {
		b.WriteString("Connection: close\r\n")
	}
	if r.Method == http.MethodPost {
		b.WriteString("Content-Length: 6\r\n\r\nlbsim\n")
	} else {
		b.WriteString("\r\n")
	}
	return b.Bytes()
}

func (c *Connection) readResponse(r *bufio.Reader, result *Result) Outcome {
	var request *http.Request
	if c.request.Method == http.MethodHead {
		request = &http.Request{Method: http.MethodHead}
	}
	resp, err := http.ReadResponse(r, request)
	if err != nil {
		return outcomeOf(err, WrongAnswer)
	}
	if resp.ContentLength >= 0 && resp.ContentLength <= maxBody && request == nil {
		result.Body = make([]byte, resp.ContentLength)
		_, err = io.ReadFull(resp.Body, result.Body)
	} else {
		result.Body, err = io.ReadAll(io.LimitReader(resp.Body, maxBody))
	}
	if err != nil {
		return outcomeOf(err, WrongAnswer)
	}
	resp.Body = http.NoBody
	result.Response, result.Status = resp, resp.StatusCode
	if c.request.Cookies {
		for _, cookie := range resp.Cookies() {
			c.client.cookies[cookie.Name] = cookie.Name + "=" + cookie.Value
		}
	}
	if resp.StatusCode < http.StatusOK || resp.StatusCode >= http.StatusBadRequest {
		return BadStatus
	}
	return Succeeded
}

// Close ends the connection. The next Exchange makes a new one.
func (c *Connection) Close() {
	if c.tcp != nil {
		_ = c.tcp.Close()
	}
	if c.udp != nil {
		c.udp.Close()
	}
	c.tcp, c.udp, c.stream, c.secure = nil, nil, nil, nil
}
