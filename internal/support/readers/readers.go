// Package readers lends buffered readers, so that a connection allocates none.
package readers

import (
	"bufio"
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
