package h2

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"
)

// This file follows gRPC's "gRPC over HTTP2" (doc/PROTOCOL-HTTP2.md).

// HealthPath is the method of gRPC's health checking protocol.
const HealthPath = "/grpc.health.v1.Health/Check"

// IsGRPC reports whether the headers are those of a gRPC call or of its answer. gRPC-Web is something else.
func IsGRPC(header http.Header) bool {
	types := header["Content-Type"]
	if len(types) == 0 {
		return false
	}
	rest, ok := strings.CutPrefix(types[0], "application/grpc")
	return ok && (rest == "" || rest[0] == '+' || rest[0] == ';')
}

// MakeGRPC turns a request into a call, and returns the body that carries a message.
func MakeGRPC(req *http.Request, message []byte) (body []byte) {
	req.Method = http.MethodPost
	req.Header.Set("Content-Type", "application/grpc")
	req.Header.Set("Te", "trailers")
	return Frame(message)
}

// Frame puts a message's length in front of it.
func Frame(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 1, 5+len(message)), uint32(len(message))), message...)
}

// Text returns the protocol buffer whose first field is a string.
func Text(text string) []byte {
	return append(binary.AppendUvarint([]byte{1<<3 | 2}, uint64(len(text))), text...)
}

// GRPCStatus returns the status of a call, and false if the response is not gRPC's.
func GRPCStatus(resp *http.Response) (int, bool) {
	code, err := strconv.Atoi(cmp.Or(resp.Trailer.Get("Grpc-Status"), resp.Header.Get("Grpc-Status")))
	return code, err == nil
}
