package echo_test

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"testing"

	"github.com/lbsim/lbsim/internal/kube/echo"
)

// FuzzProxyHeader writes both versions as HAProxy's "The PROXY protocol" gives them, in sections 2.1 and 2.2.
func FuzzProxyHeader(f *testing.F) {
	f.Add(uint32(0xcb007107), uint16(4000), []byte("vpce-1"), uint16(9))
	f.Add(uint32(0), uint16(0), []byte{}, uint16(0))
	f.Fuzz(func(t *testing.T, ip uint32, port uint16, extra []byte, cut uint16) {
		const awsEndpointID = 0xea
		extra = extra[:min(len(extra), 1000)]
		client := netip.AddrPortFrom(netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, ip))), port)
		v2 := binary.BigEndian.AppendUint16([]byte(proxyV2[:14]), uint16(12+3+len(extra)))
		v2 = binary.BigEndian.AppendUint16(append(binary.BigEndian.AppendUint32(v2, ip), 192, 0, 2, 1), port)
		v2 = append(binary.BigEndian.AppendUint16(append(v2, 0, 80, awsEndpointID), uint16(len(extra))), extra...)
		for _, header := range []string{fmt.Sprintf("PROXY TCP4 %s 192.0.2.1 %d 80\r\n", client.Addr(), port), string(v2)} {
			var whole, part witness
			whole.send(echo.Behaviour{Proxy: true}, header+get)
			if len(whole.requests) != 1 || whole.requests[0].ProxySource != client {
				t.Errorf("%q gave %+v, want one request from %s", header, whole.requests, client)
			}
			short := header[:int(cut)%len(header)]
			if out := part.send(echo.Behaviour{Proxy: true}, short); out != "" || len(part.requests) > 0 {
				t.Errorf("%q was answered with %q", short, out)
			}
		}
	})
}
