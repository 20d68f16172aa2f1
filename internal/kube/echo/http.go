package echo

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// answer serves one HTTP request, and reports whether the connection stays open.
func (s *Server) answer(in *bufio.Reader, out io.Writer, from Request) bool {
	req, err := http.ReadRequest(in)
	if err != nil {
		if !connectionEnded(err) {
			s.badRequest(out, "malformed HTTP request")
		}
		return false
	}
	from.HTTP = req
	s.arrived(from)
	if req.Body != http.NoBody {
		if strings.EqualFold(req.Header.Get("Expect"), "100-continue") {
			_, _ = io.WriteString(out, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		if _, err := io.Copy(io.Discard, req.Body); err != nil {
			return false
		}
	}

	a := s.Behaviour().Answer(req.URL.Path)
	if a.Delay > 0 {
		s.sleep(a.Delay)
	}
	r := response{status: a.Status, head: req.Method == http.MethodHead}
	if a.Body != nil {
		r.body = *a.Body
	} else {
		r.body = s.Name + "\n"
	}
	if req.Close {
		r.connection = "close"
	} else if !req.ProtoAtLeast(1, 1) {
		r.connection = "keep-alive"
	}
	_, err = out.Write(r.bytes(s.now()))
	return err == nil && !req.Close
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
	_, _ = out.Write(r.bytes(s.now()))
}

type response struct {
	status     int
	body       string
	head       bool
	connection string
}

// bytes renders the whole response, so that it leaves in one segment.
func (r response) bytes(now time.Time) []byte {
	b := make([]byte, 0, 160+len(r.body))
	b = append(b, "HTTP/1.1 "...)
	b = strconv.AppendInt(b, int64(r.status), 10)
	b = append(append(b, ' '), http.StatusText(r.status)...)
	b = now.UTC().AppendFormat(append(b, "\r\nDate: "...), http.TimeFormat)
	// RFC 9110, section 6.4.1: these statuses have no content.
	content := r.status >= http.StatusOK && r.status != http.StatusNoContent && r.status != http.StatusNotModified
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

func (s *Server) sleep(d time.Duration) {
	if s.Sleep == nil {
		time.Sleep(d)
		return
	}
	s.Sleep(d)
}
