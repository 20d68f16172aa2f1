package sim_test

import (
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/lbsim/lbsim/sim"
)

func repeatBytes(c *sim.Conn) {
	buffer := make([]byte, 16)
	for {
		n, err := c.Read(buffer)
		if err != nil {
			return
		}
		_, _ = c.Write(buffer[:n])
	}
}

// Each packet crosses a balancer, a firewall, kube-proxy's rules and connection tracking.
func TestThePacketPathAllocatesLittle(t *testing.T) {
	r := newRig(t, 1, false, repeatBytes)
	guards := sim.Firewall{Name: "nodes", Guards: []netip.Prefix{cidr("10.0.0.0/24")}, Inbound: []sim.Rule{{Name: "all"}}}
	r.configure(sim.Listener{Protocol: sim.TCP, PassThrough: &sim.PassThrough{}}, sim.Pool{}, guards)
	message, answer := []byte("ping"), make([]byte, 4)
	dial := func() *sim.Conn {
		c, err := r.client.Dial(port80, time.Second, nil)
		if err != nil {
			t.Errorf("dial: %v", err)
		}
		return c
	}
	exchange := func(c *sim.Conn) {
		_, _ = c.Write(message)
		if _, err := io.ReadFull(c, answer); err != nil {
			t.Errorf("read: %v", err)
		}
	}
	const times = 1000
	each := func(work func()) float64 {
		return testing.AllocsPerRun(2, func() {
			r.run(func() {
				for range times {
					work()
				}
			})
		}) / times
	}

	var open *sim.Conn
	r.run(func() { open = dial() })
	if got := each(func() { exchange(open) }); got > 2.1 {
		t.Errorf("an exchange on an open connection allocates %.1f times; it needs only a copy of what each end writes", got)
	}
	const mostForAConnection = 13
	got := each(func() {
		c := dial()
		exchange(c)
		_ = c.Close()
	})
	if got > mostForAConnection {
		t.Errorf("a connection with one exchange allocates %.1f times, and may %d", got, mostForAConnection)
	}
}
