// Package h2 is HTTP/2 (RFC 9113) for whole messages, and gRPC's use of it. Unlike net/http it starts no goroutine
// and waits on no channel of its own, so it runs on a simulated connection as well as on a real one.
package h2

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Preface is what a client sends first, and ALPN the protocol's name in a TLS handshake.
const Preface, ALPN = http2.ClientPreface, "h2"

const (
	// RFC 9113, 6.5.2.
	initialWindow, frameSize, tableSize = 1<<16 - 1, 1 << 14, 4096
	// ourWindow never holds a peer back. MaxBody bounds what a message costs instead.
	ourWindow  = 1 << 30
	maxBody    = 17 << 20
	maxHeaders = 1 << 20
)

// The ways in which a request fails that are not the connection's own.
var (
	// ErrUnprocessed means that the server did nothing with it, so it can be sent again.
	ErrUnprocessed = errors.New("the server is closing the connection, and did not take the request")
	ErrStreamReset = errors.New("the stream was reset")
	ErrProtocol    = errors.New("the peer does not speak HTTP/2")
)

// Config is how a connection runs. Go is required, and After if Idle is set.
type Config struct {
	// Go starts a function that may block on the connection. After calls one later.
	Go    func(func())
	After func(time.Duration, func())
	// Idle, if not zero, ends a server's connection once it has had no stream for so long. OnIdle is told first, if set.
	Idle   time.Duration
	OnIdle func()
	// MaxStreams is how many a server takes at once. Zero is no limit.
	MaxStreams uint32
}

// A Conn is one end of a connection. It is safe for concurrent use.
type Conn struct {
	config Config
	wire   io.WriteCloser
	framer *http2.Framer
	// handle is nil on a client.
	handle Handler

	// mu is never held while anything blocks.
	mu      sync.Mutex
	encoder *hpack.Encoder
	block   bytes.Buffer
	outbox
	streams map[uint32]*stream
	// last is the newest stream. Spells counts the times that the connection has fallen idle.
	last   uint32
	spells int
	// window and streamWindow are what the peer takes, and unacknowledged is what it has sent since the last update.
	window, streamWindow, unacknowledged int
	peerStreams                          uint32
	// retiring ends the connection with its last stream.
	retiring bool
	err      error
}

type stream struct {
	id uint32
	// What has arrived.
	request  *http.Request
	response *http.Response
	received []byte
	ended    bool
	// What is left to send once sending is true.
	sending bool
	unsent  []byte
	trailer http.Header
	window  int
	// done is nil on a server.
	done func(*http.Response, error)
}

func newConn(in io.Reader, wire io.WriteCloser, config Config) *Conn {
	c := &Conn{
		config: config, wire: wire, streams: map[uint32]*stream{}, window: initialWindow,
		streamWindow: initialWindow, peerStreams: math.MaxUint32,
	}
	c.framer = http2.NewFramer(&c.outbox, in)
	c.framer.SetMaxReadFrameSize(frameSize)
	c.framer.ReadMetaHeaders, c.framer.MaxHeaderListSize = hpack.NewDecoder(tableSize, nil), maxHeaders
	c.encoder = hpack.NewEncoder(&c.block)
	return c
}

func (c *Conn) greet(settings ...http2.Setting) {
	_ = c.framer.WriteSettings(append(settings, http2.Setting{ID: http2.SettingInitialWindowSize, Val: ourWindow})...)
	_ = c.framer.WriteWindowUpdate(0, ourWindow-initialWindow)
}

// change runs f under the lock, and has what it wrote sent.
func (c *Conn) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	if !c.flushing && (len(c.chunks) > 0 || c.err != nil && !c.closed) {
		c.flushing = true
		c.config.Go(c.flush)
	}
}

// Retire takes no more streams, and closes the connection once those that it has are over.
func (c *Conn) Retire() { c.change(c.retire) }

func (c *Conn) retire() {
	if !c.retiring && c.err == nil && c.handle != nil {
		_ = c.framer.WriteGoAway(c.last, http2.ErrCodeNo, nil)
	}
	if c.retiring = true; len(c.streams) == 0 {
		c.fail(net.ErrClosed)
	}
}

func (c *Conn) inOrder() []*stream {
	return slices.SortedFunc(maps.Values(c.streams), func(a, b *stream) int { return int(a.id) - int(b.id) })
}

// fail ends every stream, and has the connection closed.
func (c *Conn) fail(err error) {
	if c.err != nil {
		return
	}
	c.err = err
	for _, s := range c.inOrder() {
		c.finish(s, err)
	}
}

// finish forgets a stream, and tells a client what became of it.
func (c *Conn) finish(s *stream, err error) {
	if c.streams[s.id] != s {
		return
	}
	delete(c.streams, s.id)
	if s.done != nil && err != nil {
		s.done(nil, err)
	} else if s.done != nil {
		s.response.Body, s.response.ContentLength = io.NopCloser(bytes.NewReader(s.received)), int64(len(s.received))
		s.done(s.response, nil)
	}
	if len(c.streams) == 0 {
		c.fallIdle()
	}
}

func (c *Conn) fallIdle() {
	c.spells++
	if c.retiring {
		c.fail(net.ErrClosed)
	}
	if spell := c.spells; c.config.Idle > 0 && c.err == nil {
		c.config.After(c.config.Idle, func() { c.change(func() { c.endIdle(spell) }) })
	}
}

func (c *Conn) endIdle(spell int) {
	if spell != c.spells || len(c.streams) > 0 || c.err != nil {
		return
	}
	if c.config.OnIdle != nil {
		c.config.OnIdle()
	}
	c.retire()
}

func (c *Conn) reset(s *stream, code http2.ErrCode, err error) {
	_ = c.framer.WriteRSTStream(s.id, code)
	c.finish(s, err)
}
