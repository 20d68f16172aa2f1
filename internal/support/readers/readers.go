// Package readers makes reading cheap for a connection: it lends buffers, and remembers what messages were parsed into.
package readers

import (
	"bufio"
	"bytes"
	"io"
	"sync"
)

var idle = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// Borrow returns a reader of r.
func Borrow(r io.Reader) *bufio.Reader {
	in := idle.Get().(*bufio.Reader)
	in.Reset(r)
	return in
}

// Return takes a reader back, and discards what it has buffered.
func Return(in *bufio.Reader) {
	in.Reset(nil)
	idle.Put(in)
}

var buffers = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// Send writes a message in one write, from a buffer that it lends to compose.
func Send(w io.Writer, compose func(*bytes.Buffer)) error {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	compose(b)
	_, err := w.Write(b.Bytes())
	return err
}
