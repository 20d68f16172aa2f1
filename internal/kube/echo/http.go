package echo

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim/h2"
)

// answer serves one HTTP request, and reports whether the connection stays open.
func (s *Server) answer(in *bufio.Reader, out io.Writer, from Request) bool {
	req, err := s.readRequest(in)
	if err != nil {
		if !connectionEnded(err) {
			s.badRequest(out, "malformed HTTP request")
		}
		return false
	}
	if from.HTTP = req; h2.IsGRPC(req.Header) {
		from.Mismatch = GRPCOverHTTP1
	}
	s.arrived(from)
	if req.Body != http.NoBody {
		if strings.EqualFold(req.Header.Get("Expect"), "100-continue") {
			_, _ = io.WriteString(out, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		if _, err := io.Copy(io.Discard, req.Body); err != nil {
			return false
		}
	}

	r := s.respond(from)
	key := req.Header["Sec-Websocket-Key"]
	if key != nil && key[0] != "" && r.status == http.StatusOK && strings.EqualFold(req.Header.Get("Upgrade"), "websocket") {
		s.serveWebSocket(in, out, key[0], from)
		return false
	}
	if req.Close {
		r.connection = "close"
	} else if !req.ProtoAtLeast(1, 1) {
		r.connection = "keep-alive"
	}
	return r.send(out, s.now()) == nil && !req.Close
}

func (s *Server) readRequest(in *bufio.Reader) (*http.Request, error) {
	req, message, known := s.Parsed.Recall(in)
	if known {
		return req, nil
	}
	req, err := http.ReadRequest(in)
	if err == nil && req.Body == http.NoBody && in.Buffered() == 0 && readers.HeadLength(message) == len(message) {
		s.Parsed.Keep(message, req)
	}
	return req, err
}

// DelayHeader asks for an answer that takes some time, such as "20s", on whichever path the request arrives.
const DelayHeader = "Lbsim-Delay"

// respond takes as long as the request's path does.
func (s *Server) respond(to Request) response {
	if to.Mismatch != 0 {
		return response{status: http.StatusUnsupportedMediaType, body: s.Name + " " + to.Mismatch.String() + "\n"}
	}
	a := s.Behaviour().Answer(to.HTTP.URL.Path)
	if asked := to.HTTP.Header[DelayHeader]; asked != nil {
		a.Delay, _ = time.ParseDuration(asked[0])
	}
	if a.Delay > 0 {
		s.sleep(s.scale(a.Delay))
	}
	r := response{status: a.Status, body: s.Name + "\n", head: to.HTTP.Method == http.MethodHead}
	if a.Body != nil {
		r.body = *a.Body
	}
	return r
}

func connectionEnded(err error) bool {
	var network *net.OpError
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) || errors.As(err, &network)
}

// refuse answers as nginx and Go's server do to a protocol that they do not speak.
func (s *Server) refuse(out io.Writer, m Mismatch) {
	s.mismatch(m)
	s.badRequest(out, s.Name+" "+m.String())
}

func (s *Server) badRequest(out io.Writer, why string) {
	r := response{status: http.StatusBadRequest, body: why + "\n", connection: "close"}
	_ = r.send(out, s.now())
}

type response struct {
	status     int
	body       string
	head       bool
	connection string
}

// hasContent follows RFC 9110, section 6.4.1.
func (r response) hasContent() bool {
	return r.status >= http.StatusOK && r.status != http.StatusNoContent && r.status != http.StatusNotModified
}

type date struct {
	second int64
	text   string
}

// latestDate is formatted once a second, as nginx's is.
var latestDate atomic.Pointer[date]

func dateOf(now time.Time) string {
	d := latestDate.Load()
	if d == nil || d.second != now.Unix() {
		d = &date{now.Unix(), now.UTC().Format(http.TimeFormat)}
		latestDate.Store(d)
	}
	return d.text
}

// send writes the whole response at once, so that it leaves in one segment.
func (r response) send(out io.Writer, now time.Time) error {
	return readers.Send(out, func(b *bytes.Buffer) {
		const longestHead = 200
		b.Grow(longestHead + len(r.body))
		b.Write(r.appendTo(b.AvailableBuffer(), now))
	})
}

func (r response) appendTo(b []byte, now time.Time) []byte {
	b = append(b, "HTTP/1.1 "...)
	b = strconv.AppendInt(b, int64(r.status), 10)
	b = append(append(b, ' '), http.StatusText(r.status)...)
	b = append(append(b, "\r\nDate: "...), dateOf(now)...)
	content := r.hasContent()
	if content {
		b = append(b, "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: "...)
		b = strconv.AppendInt(b, int64(len(r.body)), 10)
	}
	if r.connection != "" {
		b = append(append(b, "\r\nConnection: "...), r.connection...)
	}
	b = append(b, "\r\n\r\n"...)
	if content && !r.head {
		b = append(b, r.body...)
	}
	return b
}

func (s *Server) now() time.Time {
	if s.Now == nil {
		return time.Now()
	}
	return s.Now()
}

func (s *Server) scale(d time.Duration) time.Duration {
	if s.Scale == nil {
		return d
	}
	return s.Scale(d)
}

func (s *Server) sleep(d time.Duration) {
	if s.Sleep == nil {
		time.Sleep(d)
		return
	}
	s.Sleep(d)
}
