package readers

import (
	"bufio"
	"strings"
)

// A Memo holds what recent messages were parsed into, by their bytes, since a stream of requests sends the
// same few again and again. The values are shared, and must not be changed. A nil Memo holds nothing.
type Memo[T any] struct{ parsed map[string]T }

// Recall consumes what in has buffered if that is a message which was kept. Otherwise it returns a copy of it, for Keep.
func (m *Memo[T]) Recall(in *bufio.Reader) (value T, unknown string, ok bool) {
	if m == nil {
		return value, "", false
	}
	buffered, _ := in.Peek(in.Buffered())
	if value, ok = m.parsed[string(buffered)]; !ok {
		return value, string(buffered), false
	}
	_, _ = in.Discard(len(buffered)) // they are buffered
	return value, "", true
}

// Keep takes one whole message and nothing more.
func (m *Memo[T]) Keep(message string, value T) {
	const most = 256
	if m == nil {
		return
	}
	if m.parsed == nil || len(m.parsed) >= most {
		m.parsed = map[string]T{}
	}
	m.parsed[message] = value
}

// HeadLength returns that of an HTTP/1 message's start line and header, with the empty line, or -1 if they are not all there.
func HeadLength(message string) int {
	const end = "\r\n\r\n"
	i := strings.Index(message, end)
	if i < 0 {
		return -1
	}
	return i + len(end)
}
