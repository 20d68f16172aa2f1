package sim

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/sim/h2"
	"github.com/lbsim/lbsim/sim/internal/loop"
)

// forward sends a request to one of its route's pools.
func (s *session) forward(routes *router, by routed, req *http.Request, body []byte) *http.Response {
	to, came := Backend{Pool: s.listener.Pool}, by.Action.Affinity.read(req, s.net.Now())
	cookieOf := func(pool string) string { return strconv.FormatUint(uint64(s.net.hash(pool)), 16) }
	if i := slices.IndexFunc(by.Action.Forward, func(b Backend) bool { return came != "" && cookieOf(b.Pool) == came }); i >= 0 {
		to = by.Action.Forward[i]
	} else if len(by.Action.Forward) > 0 {
		to = routes.backendFor(by.Route)
	}
	if to.Status != 0 {
		s.record(fixedHop(to.Status, by.Name))
		return ownResponse(to.Status)
	}
	poolName := to.Pool
	if len(routes.routes) > 0 {
		s.record(Hop{Subject: poolName, detail: hostOf(req) + req.URL.Path, format: "routes %t to %s"})
	}
	if s.listener.Proxy.HTTP.ListenerPortInHost {
		req.Host = hostForListener(req.Host, s.client.conn.Local().Port())
	}
	if made, ok := routes.rewrite(req, by); !ok {
		s.record(Hop{Cause: RewriteFailed, Subject: made, format: `500: the route rewrites the request to "%s", which is not valid`})
		return ownResponse(http.StatusInternalServerError)
	}
	s.addForwarding(req)
	s.setHeaders(req.Header, by.Action.RequestHeaders)
	dropHeaders(req.Header, by.Action.DropRequestHeaders)
	by.Action.Edits.Request.apply(req.Header)
	s.mirror(routes, by, req, body)
	if to.Edits != nil {
		to.Edits.Request.apply(req.Header)
	}
	resp := s.sendTo(poolName, by.Name, req, body)
	if to.Edits != nil {
		to.Edits.Response.apply(resp.Header)
	}
	if by.Action.Affinity.Name != "" {
		by.Action.Affinity.write(resp, came, cookieOf(poolName), s.net)
	}
	return resp
}

func (s *session) sendTo(poolName, route string, req *http.Request, body []byte) *http.Response {
	settings := s.listener.Proxy.HTTP
	var r request
	var affinity Cookie
	if p := s.pool(poolName); p != nil {
		affinity = cmp.Or(p.Affinity, Cookie{Name: p.StickyCookie})
		r.cookie = affinity.read(req, s.net.Now())
		if sent := versionOf(req); settings.MismatchStatus != 0 && !p.Version.carries(req) {
			why := fmt.Sprintf("%d: a %s request in %s cannot go on in %s", settings.MismatchStatus, req.Method, sent, p.Version)
			s.trace().chose(s.site, poolName, choice{})
			s.record(Hop{Cause: ProtocolMismatch, Subject: poolName, detail: why, format: "%t, which %s speaks"})
			return ownResponse(settings.MismatchStatus)
		}
	}
	mayRetry := settings.Retry && req.Method != http.MethodPost && len(body) == 0
	for try := 1; ; try++ {
		t := s.beginLeg(route, poolName, r)
		if t == nil {
			return ownResponse(cmp.Or(settings.NoTargetStatus, http.StatusServiceUnavailable))
		}
		began := s.net.Now()
		resp, end := s.exchange(t, req, body)
		if tries := t.pool.Tries; try < tries.Count && tries.cover(end, req.Method, resp.StatusCode) && !s.client.conn.PeerClosed() {
			s.record(Hop{format: "tries again"})
			r.avoid = append(r.avoid, t)
			continue
		}
		outOfTime := t.pool.ResponseTimeout > 0 && s.net.Now()-began >= s.net.scaled(t.pool.ResponseTimeout)
		if !mayRetry || t.pool.Tries.Count > 0 || outOfTime || resp.StatusCode < http.StatusBadGateway ||
			resp.StatusCode > http.StatusGatewayTimeout {
			affinity.write(resp, r.cookie, t.cookie(), s.net)
			return resp
		}
		s.record(Hop{Subject: strconv.Itoa(resp.StatusCode), format: "tries once more after a %s"})
		mayRetry, r.avoid = false, []*target{t}
	}
}

// An ending is how one try of a request went.
type ending uint8

const (
	answered ending = iota
	unsent
	broken
	slow
)

func (t Tries) cover(end ending, method string, status int) bool {
	if end != unsent && !t.AnyMethod && (method == http.MethodPost || method == http.MethodPatch) {
		return false
	}
	return end == unsent || end == broken && t.Broken || end == slow && t.Slow || end == answered && slices.Contains(t.Statuses, status)
}

func versionOf(req *http.Request) Version {
	switch {
	case req.ProtoMajor < 2:
		return HTTP1
	case h2.IsGRPC(req.Header):
		return GRPC
	}
	return HTTP2
}

// carries is for [HTTP.MismatchStatus].
func (v Version) carries(req *http.Request) bool {
	if v == HTTP1 {
		return versionOf(req) != GRPC
	}
	return versionOf(req) != HTTP1 && (v != GRPC || req.Method == http.MethodPost)
}

// exchange returns the target's whole response, or the proxy's own if there is none.
func (s *session) exchange(t *target, req *http.Request, body []byte) (*http.Response, ending) {
	settings, deadline := s.listener.Proxy.HTTP, loop.Never
	timeout := cmp.Or(t.pool.ResponseTimeout, s.listener.Proxy.Idle)
	if timeout > 0 {
		deadline = s.net.Now() + s.net.scaled(timeout)
	}
	s.setHeaders(req.Header, t.pool.RequestHeaders)
	u, err := s.connect(t)
	if err != nil {
		return settings.failure(err, false), unsent
	}
	resp, err := s.roundTrip(u, req, body, deadline)
	resend := t.pool.Reuse.Resend && req.Method == http.MethodGet && err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
	// HTTP/2 has no keep-alive race: a server says which requests it has not taken (RFC 9113, 8.7).
	if (resend || errors.Is(err, h2.ErrUnprocessed)) && u.reused {
		if u, err = s.open(t); err != nil {
			return settings.failure(err, false), unsent
		}
		resp, err = s.roundTrip(u, req, body, deadline)
	}
	if err != nil {
		if fault, ok := u.between.Fault(); ok {
			s.trace().add(fault)
		}
		if t.pool.ResponseTimeout == 0 && errors.Is(err, os.ErrDeadlineExceeded) {
			s.recordIdle()
		}
		s.recordFailure(t, err, timeout)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return settings.failure(err, u.reused), slow
		}
		return settings.failure(err, u.reused), broken
	}
	if code := resp.StatusCode; code >= 500 && code != http.StatusNotImplemented && code != http.StatusHTTPVersionNotSupported {
		t.failedPassively()
		if trace := s.trace(); trace != nil {
			trace.Ejected = t.pool.Passive
		}
	}
	s.setHeaders(resp.Header, t.pool.ResponseHeaders)
	return resp, answered
}

func (h *HTTP) failure(err error, reused bool) *http.Response {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return ownResponse(cmp.Or(h.TimeoutStatus, http.StatusGatewayTimeout))
	case reused && h.StaleStatus != 0:
		return ownResponse(h.StaleStatus)
	}
	return ownResponse(cmp.Or(h.BadTargetStatus, http.StatusBadGateway))
}

// roundTrip makes one request on a connection, and then keeps or closes that.
func (s *session) roundTrip(u *upstream, req *http.Request, body []byte, deadline time.Duration) (resp *http.Response, err error) {
	lease := u.target.lease(func(why Hop) {
		s.record(why)
		u.conn.Reset()
	})
	defer lease.release()
	upgrades := s.passesUpgrade(u, req)
	if u.http2 != nil {
		sent := *req
		sent.URL = &url.URL{Path: req.URL.Path, RawPath: req.URL.RawPath, RawQuery: req.URL.RawQuery}
		if u.target.pool.TLS {
			sent.URL.Scheme = "https"
		}
		resp, err = u.http2.roundTrip(&sent, body, s.trace(), deadline)
	} else {
		resp, err = u.roundTripHTTP1(*req, body, upgrades, deadline)
	}
	if limit := cmp.Or(u.target.pool.ResponseHead, s.listener.Proxy.HTTP.Limits.ResponseHead); err == nil && limit > 0 {
		if _, size := sizeOf(resp.Header); size > limit {
			err = errors.New("the response's headers are too long")
		}
	}
	switch {
	case err == nil && upgrades && resp.StatusCode == http.StatusSwitchingProtocols:
		s.upgraded = u
	case err != nil || resp.Close || len(u.early) > 0:
		u.conn.endpoint.Close()
	default:
		u.keep()
	}
	if err == nil && s.upgraded == nil {
		resp.Header.Del("Connection")
	}
	return resp, err
}

// passesUpgrade reports whether a request asks for a WebSocket that can be had.
func (s *session) passesUpgrade(u *upstream, req *http.Request) bool {
	switch {
	case req.ProtoMajor != 1 || !strings.EqualFold(req.Header.Get("Upgrade"), "websocket"):
		return false
	case s.listener.Proxy.HTTP.WebSockets == NoWebSockets || u.http2 != nil:
		s.record(Hop{Cause: ProtocolMismatch, format: "passes no WebSocket on, and sends the request without its Upgrade header"})
		return false
	}
	return true
}

func (u *upstream) roundTripHTTP1(req http.Request, body []byte, upgrades bool, deadline time.Duration) (*http.Response, error) {
	// Connection and Upgrade concern one hop only (RFC 9110, 7.6.1).
	if !upgrades {
		req.Header.Del("Connection")
		req.Header.Del("Upgrade")
	}
	req.Close, req.TransferEncoding, req.ContentLength, req.Body = false, nil, int64(len(body)), nil
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	u.conn.readBy, u.conn.writeBy = deadline, deadline
	defer func() { u.conn.writeBy = loop.Never }()
	if err := writeWhole(u.stream, req.Write); err != nil {
		return nil, err
	}
	r := borrowReader(u.stream)
	defer returnReader(r)
	resp, err := readWhole(r, &req)
	early, _ := r.Peek(r.Buffered())
	u.early = bytes.Clone(early)
	return resp, err
}

// readWhole returns the final response to a request, with its body in memory.
func readWhole(r *bufio.Reader, req *http.Request) (*http.Response, error) {
	resp, err := http.ReadResponse(r, req)
	for err == nil && resp.StatusCode < http.StatusOK && resp.StatusCode != http.StatusSwitchingProtocols {
		resp, err = http.ReadResponse(r, req)
	}
	if err != nil {
		return nil, err
	}
	content, err := readBody(resp.Body, resp.ContentLength)
	if err != nil {
		return nil, err
	}
	resp.Body, resp.TransferEncoding = io.NopCloser(bytes.NewReader(content)), nil
	if req.Method != http.MethodHead {
		resp.ContentLength = int64(len(content))
	}
	return resp, nil
}
