package world

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// shortestWait leaves a client time, at any speed, to send a lost SYN twice more.
const shortestWait = 4 * time.Second

const errRealNodeClient = cloud.Unsupported("lbsim cannot send requests from a real node's own network stack")

// clients holds the hosts that send traffic, and what they have sent.
type clients struct {
	byHost    map[*sim.Host]*traffic.Client
	byAddress map[netip.Addr]*sim.Host

	// batches are all that have finished, and latest those that a step judges.
	batches, latest []Batch
	background      []*stream
	connection      *connection
	// exchange is the connection's latest use, unless a batch has followed it.
	exchange *Batch
}

// OutsideClient returns the client at an address in a place, or the place's usual one if address is not valid.
func (w *World) OutsideClient(place sim.Place, address netip.Addr) (*traffic.Client, error) {
	layout := w.Cloud.Layout()
	name, usual := "an internet client", netip.MustParseAddr("203.0.113.10") // RFC 5737
	switch place {
	case sim.InRegion:
		name, usual = "a VPC client", fifth(layout.Clients)
	case sim.OtherRegion:
		name, usual = "a VPC client in another region", fifth(layout.RemoteClients)
	}
	switch {
	case !address.IsValid():
		address = usual
	case !address.Is4() || !address.IsGlobalUnicast():
		return nil, fmt.Errorf("a client cannot be at %s: give an IPv4 unicast address, such as %s", address, usual)
	case place == sim.OnInternet && address.IsPrivate():
		return nil, fmt.Errorf("%s is a private address: write `a VPC client at`, or give a public one such as %s", address, usual)
	}
	host := w.clients.byAddress[address]
	if host == nil {
		var err error
		w.Network.Do(func() { host, err = w.Network.AddHost("client", address, place) })
		if err != nil {
			return nil, fmt.Errorf("a client cannot be there: %w", err)
		}
		if w.clients.byAddress == nil {
			w.clients.byAddress = map[netip.Addr]*sim.Host{}
		}
		w.clients.byAddress[address] = host
	}
	return w.clientOn(host, name, place, false), nil
}

func fifth(p netip.Prefix) netip.Addr { return p.Masked().Addr().Next().Next().Next().Next().Next() }

// PodClient returns a pod as a client.
func (w *World) PodClient(name string) (*traffic.Client, error) {
	pod, err := w.Fleet.Pod(name)
	if err != nil {
		return nil, err
	}
	if w.Fleet.RealNodes() && pod.Object.Spec.HostNetwork {
		return nil, errRealNodeClient
	}
	if pod.Host == nil {
		return nil, fmt.Errorf("pod %s is not running, so it cannot send anything", pod.Name)
	}
	return w.clientOn(pod.Host, "pod "+pod.Name, sim.InRegion, true), nil
}

// NodeClient returns a node as a client.
func (w *World) NodeClient(name string) (*traffic.Client, error) {
	node, err := w.Fleet.Node(name)
	if err != nil {
		return nil, err
	}
	if w.Fleet.RealNodes() {
		return nil, errRealNodeClient
	}
	return w.clientOn(node.Host, node.Name, sim.InRegion, true), nil
}

func (w *World) clientOn(host *sim.Host, name string, place sim.Place, inCluster bool) *traffic.Client {
	c := w.clients.byHost[host]
	if c == nil {
		c = traffic.NewClient(w.Network, host, w.Config.Seed)
		c.Name, c.Place, c.InCluster = name, place, inCluster
		c.Timeout = max(w.Scaled(c.Timeout), shortestWait)
		if w.clients.byHost == nil {
			w.clients.byHost = map[*sim.Host]*traffic.Client{}
		}
		w.clients.byHost[host] = c
	}
	return c
}
