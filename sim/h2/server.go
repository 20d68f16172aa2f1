package h2

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"golang.org/x/net/http2"
)

// A Handler answers one request, whose body has been read. It may block. The response's body must not.
type Handler func(c *Conn, stream uint32, req *http.Request, body []byte) *http.Response

// Serve answers a connection's streams side by side until it ends, and closes it. In is the connection's input, from the Preface on.
func Serve(in io.Reader, wire io.WriteCloser, config Config, handle Handler) {
	var preface [len(Preface)]byte
	if _, err := io.ReadFull(in, preface[:]); err != nil || string(preface[:]) != Preface {
		_ = wire.Close()
		return
	}
	c := newConn(in, wire, config)
	c.handle = handle
	c.change(func() {
		if config.MaxStreams > 0 {
			c.greet(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: config.MaxStreams})
		} else {
			c.greet()
		}
		c.fallIdle()
	})
	c.read()
}

// accept returns nil for a stream that it refuses.
func (c *Conn) accept(f *http2.MetaHeadersFrame) *stream {
	if limit := c.config.MaxStreams; c.retiring || limit > 0 && len(c.streams) >= int(limit) {
		_ = c.framer.WriteRSTStream(f.StreamID, http2.ErrCodeRefusedStream)
		return nil
	}
	c.last = f.StreamID
	target, err := url.ParseRequestURI(f.PseudoValue("path"))
	if err != nil || f.PseudoValue("method") == "" || f.Truncated {
		_ = c.framer.WriteRSTStream(f.StreamID, http2.ErrCodeProtocol)
		return nil
	}
	header := headerOf(f)
	s := &stream{id: f.StreamID, window: c.streamWindow, request: &http.Request{
		Method: f.PseudoValue("method"), URL: target, RequestURI: f.PseudoValue("path"),
		Host:  cmp.Or(f.PseudoValue("authority"), header.Get("Host")),
		Proto: "HTTP/2.0", ProtoMajor: 2, Header: header, Body: http.NoBody,
	}}
	c.streams[s.id] = s
	return s
}

func (c *Conn) answer(s *stream) {
	resp := c.handle(c, s.id, s.request, s.received)
	var body []byte
	if resp.Body != nil {
		body, _ = io.ReadAll(resp.Body)
	}
	c.change(func() {
		if c.streams[s.id] == s {
			c.send(s, resp.Header, body, resp.Trailer, ":status", strconv.Itoa(resp.StatusCode))
		}
	})
}
