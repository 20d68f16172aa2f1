//go:build e2e

package kind

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/world/settle"
	"github.com/lbsim/lbsim/sim"
)

// TestNoPacketLeavesTheCluster listens on the host's end of Docker's network, the way by which a packet would leave.
func TestNoPacketLeavesTheCluster(t *testing.T) {
	name := os.Getenv("LBSIM_KIND_NAME")
	if name == "" {
		t.Fatal("run this with make e2e-kind, which makes the cluster")
	}
	c, err := start(t.Context(), options{
		name: name, nodes: 1, image: os.Getenv("LBSIM_KIND_IMAGE"), agent: os.Getenv("LBSIM_KIND_AGENT"),
	}, t.Output())
	must(t, err)
	defer func() { must(t, c.Close()) }()

	gateways, err := docker(t.Context(), "network", "inspect", "kind", "--format", "{{range .IPAM.Config}}{{.Gateway}} {{end}}")
	must(t, err)
	var gateway netip.Addr
	for field := range strings.FieldsSeq(gateways) {
		if a, err := netip.ParseAddr(field); err == nil && a.Is4() {
			gateway = a
		}
	}
	if !gateway.IsValid() {
		t.Fatalf("Docker's network has no IPv4 gateway: %q", gateways)
	}
	outside, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(gateway, 0)))
	must(t, err)
	defer outside.Close()
	listener := netip.AddrPortFrom(gateway, uint16(outside.LocalAddr().(*net.UDPAddr).Port))

	ctx, cancel := context.WithCancel(t.Context())
	began := time.Now()
	network := sim.NewNetwork(sim.Config{Clock: func() time.Duration { return time.Since(began) }})
	go network.Run(ctx)
	loan, err := c.lend(ctx, cluster.Want{Nodes: 1, Speed: 1, Fail: func(err error) { t.Error(err) }}, func() {})
	must(t, err)
	defer func() { cancel(); must(t, loan.Return()); network.Close() }()
	config := fleet.Config{Network: network, Activity: &settle.Activity{}, Pods: netip.MustParsePrefix("10.240.0.0/12")}
	loan.Equip(&config)

	address, far := netip.MustParseAddr("10.0.0.4"), netip.MustParseAddrPort("198.51.100.9:7")
	var model *sim.Node
	var pod, client *sim.Host
	network.Do(func() {
		model = network.AddNode(sim.NodeConfig{Name: "node-1", Address: address, Pods: podRange(1)})
		pod = model.AddPod("web-1", netip.MustParseAddr("10.240.1.250"))
		client, _ = network.AddHost("client", netip.MustParseAddr("10.0.200.5"), sim.InRegion)
		server, _ := network.AddHost("server", far.Addr(), sim.OnInternet)
		server.ListenUDP(far.Port(), func(d sim.Datagram) []byte { return d.Payload })
		network.Route(netip.PrefixFrom(gateway, 32), model)
	})
	must(t, config.Machines.Boot("node-1", address, model))
	exchange := func(from *sim.Host, to netip.AddrPort) error {
		result := make(chan error)
		network.Do(func() {
			network.Go(func() {
				_, err := from.DialUDP(to).Exchange([]byte("simulated"), 3*time.Second, nil)
				go func() { result <- err }()
			})
		})
		return <-result
	}

	if err := exchange(pod, far); err != nil {
		t.Errorf("the node's default route does not lead into the simulated network: %v", err)
	}
	for _, from := range []*sim.Host{pod, client} {
		if exchange(from, listener) == nil {
			t.Errorf("%s got an answer from Docker's network", from.Name())
		}
	}
	// The node's own datagram comes last, and shows that the listener would have heard the others.
	must(t, c.machines[0].run(ctx, fmt.Sprintf("printf real >/dev/udp/%s/%d", gateway, listener.Port())))
	must(t, outside.SetReadDeadline(time.Now().Add(30*time.Second)))
	buffer := make([]byte, 100)
	if n, err := outside.Read(buffer); err != nil || string(buffer[:n]) != "real" {
		t.Errorf("the host's first datagram is %q, error %v", buffer[:n], err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
