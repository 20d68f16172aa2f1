package traffic

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim/h2"
)

func (r *Request) authority() string {
	if r.Host == "" && r.Port != 80 && r.Port != 443 {
		return r.Address + ":" + strconv.Itoa(int(r.Port))
	}
	return cmp.Or(r.Host, r.Address)
}

func (r *Request) method() string {
	if r.Method == "" && r.BodySize > 0 {
		return http.MethodPost
	}
	return cmp.Or(r.Method, http.MethodGet)
}

func (r *Request) body() []byte {
	if r.BodySize == 0 && r.Method == http.MethodPost {
		return []byte("lbsim\n")
	}
	return bytes.Repeat([]byte{'x'}, r.BodySize)
}

// cookies returns the header's value, or "" for none.
func (c *Connection) cookies() string {
	if !c.request.Cookies {
		return ""
	}
	return strings.Join(slices.Sorted(maps.Values(c.client.cookies)), "; ")
}

func (c *Connection) composeRequest(b *bytes.Buffer) {
	r := &c.request
	method, body := r.method(), r.body()
	if r.Kind == WebSocket {
		method, body = http.MethodGet, nil
	}
	for _, part := range []string{method, " ", cmp.Or(r.Path, "/"), " HTTP/1.1\r\nHost: ", r.authority(), "\r\n"} {
		b.WriteString(part)
	}
	if len(r.Header) > 0 {
		_ = r.Header.Write(b)
	}
	if cookies := c.cookies(); cookies != "" {
		b.WriteString("Cookie: " + cookies + "\r\n")
	}
	if r.Kind == WebSocket {
		b.WriteString("Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: " +
			"13\r\nSec-WebSocket-Key: bGJzaW0ncyBvd24ga2V5IQ==\r\n")
	} else if c.single {
		b.WriteString("Connection: close\r\n")
	}
	if len(body) > 0 {
		b.WriteString("Content-Length: " + strconv.Itoa(len(body)) + "\r\n")
	}
	b.WriteString("\r\n")
	b.Write(body)
}

func (c *Connection) exchangeHTTP1(r *bufio.Reader, result *Result) Outcome {
	if err := readers.Send(c.stream, c.composeRequest); err != nil {
		return outcomeOf(err, Closed)
	}
	if _, err := r.Peek(1); err != nil {
		return outcomeOf(err, WrongAnswer)
	}
	var request *http.Request
	parsed := &c.client.parsed
	if c.request.Method == http.MethodHead {
		request, parsed = &http.Request{Method: http.MethodHead}, nil
	}
	earlier, message, known := parsed.Recall(r)
	if known {
		result.Body = earlier.body
		return c.judge(earlier.Response, result)
	}
	resp, err := http.ReadResponse(r, request)
	if err != nil {
		return outcomeOf(err, WrongAnswer)
	}
	outcome, head := c.readResponse(resp, result), readers.HeadLength(message)
	if result.Response != nil && resp.ContentLength >= 0 && head >= 0 && head+len(result.Body) == len(message) && r.Buffered() == 0 {
		parsed.Keep(message, response{resp, result.Body})
	}
	return outcome
}

// A response has been read to its end.
type response struct {
	*http.Response
	body []byte
}

func (c *Connection) readResponse(resp *http.Response, result *Result) Outcome {
	var err error
	if resp.ContentLength >= 0 && resp.ContentLength <= MaxBody && c.request.Method != http.MethodHead {
		result.Body = make([]byte, resp.ContentLength)
		_, err = io.ReadFull(resp.Body, result.Body)
	} else {
		result.Body, err = io.ReadAll(io.LimitReader(resp.Body, MaxBody))
	}
	if err != nil {
		return outcomeOf(err, WrongAnswer)
	}
	resp.Body = http.NoBody
	return c.judge(resp, result)
}

func (c *Connection) judge(resp *http.Response, result *Result) Outcome {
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

func (c *Connection) exchangeHTTP2(result *Result, deadline time.Time) Outcome {
	r := &c.request
	path := cmp.Or(r.Path, "/")
	if r.Kind == GRPC && path == "/" {
		path = echo.GRPCPath
	}
	target, err := url.ParseRequestURI(path)
	if err != nil {
		target = &url.URL{Path: path}
	}
	req := &http.Request{Method: r.method(), Host: r.authority(), URL: target, Header: http.Header{"Cookie": {c.cookies()}}}
	if r.TLS {
		req.URL.Scheme = "https"
	}
	maps.Copy(req.Header, r.Header)
	body := r.body()
	if r.Kind == GRPC {
		body = h2.MakeGRPC(req, h2.Text(string(body)))
	}
	resp, err := c.http2.RoundTrip(req, body, result.Trace, deadline)
	if result.unprocessed = errors.Is(err, h2.ErrUnprocessed); err != nil {
		return outcomeOf(err, Closed)
	}
	outcome := c.readResponse(resp, result)
	if r.Kind != GRPC {
		return outcome
	}
	code, answered := h2.GRPCStatus(resp)
	switch result.GRPCStatus = code; {
	case code != 0 || resp.StatusCode != http.StatusOK:
		return BadStatus
	case !answered:
		return WrongAnswer
	}
	return outcome
}

// exchangeWebSocket sends a message and waits for its echo, after the handshake if that is still to do.
func (c *Connection) exchangeWebSocket(r *bufio.Reader, result *Result) Outcome {
	if !c.upgraded {
		outcome := c.exchangeHTTP1(r, result)
		if c.upgraded = result.Status == http.StatusSwitchingProtocols; !c.upgraded && outcome == Succeeded {
			return WrongAnswer
		} else if !c.upgraded {
			return outcome
		}
	}
	message := []byte(line)
	if c.request.BodySize > 0 {
		message = c.request.body()
	}
	if _, err := c.stream.Write(echo.Frame{Head: echo.BinaryFrame, Payload: message}.Bytes(true)); err != nil {
		return outcomeOf(err, Closed)
	}
	reply, err := echo.ReadFrame(r)
	switch {
	case err != nil:
		return outcomeOf(err, Reset)
	case !bytes.Equal(reply.Payload, message):
		return WrongAnswer
	}
	return Succeeded
}
