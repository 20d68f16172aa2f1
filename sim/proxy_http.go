package sim

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim/internal/loop"
)

// serveHTTP forwards each of the client's requests on a new connection to a target of its own.
func (s *session) serveHTTP() {
	c, settings := s.client.conn, s.listener.Proxy.HTTP
	routes := s.router(settings)
	r := borrowReader(s.client.stream)
	defer returnReader(r)
	for {
		c.readBy = s.idleDeadline()
		if _, err := r.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
			s.recordIdle()
			return
		}
		req, ok := readRequest(c, s.client.stream, r)
		if !ok {
			return
		}
		body, err := io.ReadAll(io.LimitReader(req.Body, maxBody))
		if err != nil {
			return
		}
		last := req.Close || settings.NoKeepAlive
		if s.host != nil {
			// Forwarding changes the request.
			s.arrived(req.Clone(req.Context()))
		}
		resp := s.answer(routes, req, body)
		resp.Close, resp.Request = last, req
		if err := writeWhole(s.client.stream, resp.Write); err != nil || last {
			return
		}
	}
}

// writeWhole sends a message in one write, so that it fills as few TLS records as it can.
func writeWhole(w io.Writer, write func(io.Writer) error) error {
	var message bytes.Buffer
	if err := write(&message); err != nil {
		return err
	}
	_, err := w.Write(message.Bytes())
	return err
}

func ownResponse(status int) *http.Response {
	return &http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}}
}

func (s *session) scheme() string {
	if len(s.listener.Proxy.Certificates) > 0 {
		return "https"
	}
	return "http"
}

// answer does what the first route that matches says.
func (s *session) answer(routes *router, req *http.Request, body []byte) *http.Response {
	by := routes.find(req, s.client.conn.Remote().Addr())
	if by.Route == nil {
		by.Route = &Route{}
	}
	var resp *http.Response
	switch action := &by.Action; {
	case action.Redirect != nil:
		resp = ownResponse(cmp.Or(action.Redirect.Status, http.StatusFound))
		resp.Header.Set("Location", routes.location(req, s.scheme(), by))
		s.record(Hop{Subject: resp.Header.Get("Location"), format: "redirects to %s"})
	case action.Respond != nil:
		resp = ownResponse(cmp.Or(action.Respond.Status, http.StatusOK))
		resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(action.Respond.Body)), int64(len(action.Respond.Body))
		if action.Respond.ContentType != "" {
			resp.Header.Set("Content-Type", action.Respond.ContentType)
		}
		s.record(Hop{Subject: strconv.Itoa(resp.StatusCode), format: "answers with %s by itself"})
	default:
		resp = s.forward(routes, by, req, body)
	}
	s.setHeaders(resp.Header, s.listener.Proxy.HTTP.ResponseHeaders)
	s.setHeaders(resp.Header, by.Action.ResponseHeaders)
	return resp
}

func (s *session) forward(routes *router, by routed, req *http.Request, body []byte) *http.Response {
	settings, poolName := s.listener.Proxy.HTTP, s.listener.Pool
	if len(by.Action.Forward) > 0 {
		poolName = routes.poolFor(by.Route)
	}
	if len(routes.routes) > 0 {
		s.record(Hop{Subject: poolName, detail: hostOf(req) + req.URL.Path, format: "routes %t to %s"})
	}
	routes.rewritePath(req.URL, by.path, by.Action.Rewrite.Path)
	req.Host = cmp.Or(by.Action.Rewrite.Host, req.Host)
	var r request
	if p := s.pool(poolName); p != nil && p.StickyCookie != "" {
		if cookie, err := req.Cookie(p.StickyCookie); err == nil {
			r.cookie = cookie.Value
		}
	}
	s.addForwarding(req)
	s.setHeaders(req.Header, by.Action.RequestHeaders)
	mayRetry := settings.Retry && req.Method != http.MethodPost && len(body) == 0
	for {
		t := s.beginLeg(by.Name, poolName, r)
		if t == nil {
			return ownResponse(cmp.Or(settings.NoTargetStatus, http.StatusServiceUnavailable))
		}
		began := s.net.Now()
		resp := s.exchange(t, req, body)
		outOfTime := t.pool.ResponseTimeout > 0 && s.net.Now()-began >= s.net.scaled(t.pool.ResponseTimeout)
		if !mayRetry || outOfTime || resp.StatusCode < http.StatusBadGateway || resp.StatusCode > http.StatusGatewayTimeout {
			if name := t.pool.StickyCookie; name != "" && r.cookie != t.cookie() {
				resp.Header.Add("Set-Cookie", (&http.Cookie{Name: name, Value: t.cookie(), Path: "/"}).String())
			}
			return resp
		}
		s.record(Hop{Subject: strconv.Itoa(resp.StatusCode), format: "tries once more after a %s"})
		mayRetry, r.avoid = false, t
	}
}

func (s *session) addForwarding(req *http.Request) {
	c, settings := s.client.conn, s.listener.Proxy.HTTP
	chain := append(req.Header.Values("X-Forwarded-For"), c.Remote().Addr().String())
	if settings.ForwardedForFrontend {
		chain = append(chain, c.Local().Addr().String())
	}
	req.Header.Set("X-Forwarded-For", strings.Join(chain, ","))
	req.Header.Set("X-Forwarded-Proto", s.scheme())
	if _, sent := req.Header["User-Agent"]; !sent {
		req.Header.Set("User-Agent", "") // or net/http would add its own
	}
	s.setHeaders(req.Header, settings.RequestHeaders)
}

func (s *session) setHeaders(header http.Header, fields []Header) {
	c := s.client.conn
	for _, field := range fields {
		value := field.Value
		if strings.Contains(value, "{") {
			value = strings.NewReplacer(
				"{client_ip_address}", c.Remote().Addr().String(), "{client_port}", strconv.Itoa(int(c.Remote().Port())),
				"{server_ip_address}", c.Local().Addr().String(), "{server_port}", strconv.Itoa(int(c.Local().Port())),
			).Replace(value)
		}
		header.Set(field.Name, value)
	}
}

// exchange returns the target's whole response, or the proxy's own if there is none.
func (s *session) exchange(t *target, req *http.Request, body []byte) *http.Response {
	settings := s.listener.Proxy.HTTP
	failure := func(err error) *http.Response {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return ownResponse(cmp.Or(settings.TimeoutStatus, http.StatusGatewayTimeout))
		}
		return ownResponse(cmp.Or(settings.BadTargetStatus, http.StatusBadGateway))
	}
	began := s.net.Now()
	backend, err := s.dial(t)
	if err != nil {
		return failure(err)
	}
	defer backend.conn.endpoint.Close()
	lease := t.lease(func(why Hop) {
		s.record(why)
		backend.conn.Reset()
	})
	defer lease.release()

	backend.conn.readBy = loop.Never
	timeout := cmp.Or(t.pool.ResponseTimeout, s.listener.Proxy.Idle)
	if timeout > 0 {
		backend.conn.readBy = began + t.pool.net.scaled(timeout)
	}
	s.setHeaders(req.Header, t.pool.RequestHeaders)
	r := borrowReader(backend.stream)
	defer returnReader(r)
	resp, err := roundTrip(backend.stream, r, req, body)
	if err != nil {
		if t.pool.ResponseTimeout == 0 && errors.Is(err, os.ErrDeadlineExceeded) {
			s.recordIdle()
		}
		s.recordFailure(t, err, timeout)
		return failure(err)
	}
	if code := resp.StatusCode; code >= 500 && code != http.StatusNotImplemented && code != http.StatusHTTPVersionNotSupported {
		t.failedPassively()
		if trace := s.client.conn.trace; trace != nil {
			trace.Ejected = t.pool.Passive
		}
	}
	s.setHeaders(resp.Header, t.pool.ResponseHeaders)
	return resp
}

func roundTrip(w io.Writer, r *bufio.Reader, req *http.Request, body []byte) (*http.Response, error) {
	// Connection and Upgrade concern one hop only (RFC 9110, 7.6.1).
	req.Header.Del("Connection")
	req.Header.Del("Upgrade")
	req.Close, req.TransferEncoding, req.ContentLength, req.Body = false, nil, int64(len(body)), nil
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := writeWhole(w, req.Write); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(r, req)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	if err != nil {
		return nil, err
	}
	resp.Header.Del("Connection")
	resp.Body, resp.TransferEncoding = io.NopCloser(bytes.NewReader(content)), nil
	if req.Method != http.MethodHead {
		resp.ContentLength = int64(len(content))
	}
	return resp, nil
}
