package sim

import (
	"maps"
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// neighbourTimeout is how long Linux asks for an address on a link before it
// gives up: three solicitations, a second apart (arp(7)).
const neighbourTimeout = 3 * time.Second

// An origin is where a packet enters a node's kernel from.
type origin uint8

const (
	fromWire origin = iota
	fromPod
	fromNode
)

// NodeConfig describes a Kubernetes node.
type NodeConfig struct {
	Name, Zone string
	Address    netip.Addr
	// Pods is routed to the node. Its first address is the pods' gateway.
	Pods netip.Prefix
	// Masquerade gives pods the node's address when they call anything but a node or a pod, as network plugins do.
	Masquerade bool
	// LimitICMP applies Linux's rate limit to the errors that it sends, which makes most of a burst of refusals look like drops.
	LimitICMP bool
}

// A Node is a Linux machine with pods on a bridge, connection tracking and kube-proxy in iptables mode.
type Node struct {
	config  NodeConfig
	net     *Network
	nic     *nic
	host    *Host
	gateway netip.Addr
	hash    hash
	pods    addressMap[*Host]
	// departed names the pods that had each address, for the traces of packets that come too late.
	departed  map[netip.Addr]string
	conntrack flowTable[*tracked]
	hostPorts map[hostPort]*Endpoint
	// icmpRefilled is when each peer will have its whole allowance of errors again.
	icmpRefilled map[netip.Addr]time.Duration

	proxy    KubeProxy
	rules    *ServiceRules
	affinity map[affinityKey]affinity
	// filter is nil unless there are policies. Its generation moves on with each new one.
	filter           PodFilter
	filterGeneration uint32
	// relay is nil unless the node is real.
	relay *edge
}

// AddNode attaches a node with no pods, whose kube-proxy knows its name and no Service.
func (n *Network) AddNode(config NodeConfig) *Node {
	node := &Node{
		config:   config,
		net:      n,
		nic:      n.attach(config.Name, config.Address, InRegion),
		gateway:  config.Pods.Masked().Addr().Next(),
		hash:     n.hash(config.Name),
		departed: map[netip.Addr]string{},
		proxy:    KubeProxy{Hostname: config.Name},
		rules:    &ServiceRules{},
	}
	node.host = newHost(config.Name, config.Address, node.nic, fromNode)
	node.nic.node = node
	n.nics.put(node.gateway, node.nic)
	n.Route(config.Pods, node)
	n.Changed()
	return node
}

// Host is the node's own stack, which pods on the host's network share.
func (nd *Node) Host() *Host { return nd.host }

// SetDown makes the node drop every packet, or stop doing so.
func (nd *Node) SetDown(down bool) {
	nd.nic.down = down
	nd.net.changedAt(nd.host)
}

// AddPod gives the node a pod with no open port.
func (nd *Node) AddPod(name string, address netip.Addr) *Host {
	pod := newHost(name, address, nd.nic, fromPod)
	nd.pods.put(address, pod)
	nd.net.nics.put(address, nd.nic)
	nd.net.Changed()
	return pod
}

// RemovePod takes a pod's interface away. What is left of its connections ends without a packet.
func (nd *Node) RemovePod(pod *Host) {
	if nd.pods.get(pod.address) != pod {
		return
	}
	nd.pods.remove(pod.address, pod)
	nd.departed[pod.address] = pod.name
	maps.DeleteFunc(nd.hostPorts, func(_ hostPort, e *Endpoint) bool { return e.Address.Addr() == pod.address })
	// What the pod sent as it stopped is still let out.
	nd.net.After(localDelay, func() {
		pod.gone = true
		for _, c := range pod.sortedConns() {
			c.endpoint.Fail(ErrReset)
		}
	})
	if pod.proxy != nil {
		pod.proxy.Stop()
	}
	nd.net.changedAt(pod)
}

// owns reports whether a is one of the node's own addresses.
func (nd *Node) owns(a netip.Addr) bool {
	if a == nd.config.Address || a == nd.gateway || a.IsLoopback() {
		return true
	}
	return len(nd.net.local) > 0 && nd.net.local[localAddress{nd.config.Address, a}]
}

// receive is the kernel's way with a packet: translate it, then route it.
func (nd *Node) receive(p *packet) {
	n := nd.net
	if p.origin == fromWire {
		if p.lead && p.trace != nil && p.trace.Node == "" {
			p.trace.Node, p.trace.NodeSaw = nd.config.Name, p.dst
		}
		if p.src.Addr() == nd.config.Address && nd.relay == nil {
			// Linux takes a packet from its own address for a forgery (accept_local in ip-sysctl).
			n.drop(p, Hop{Where: nd.config.Name, Cause: Hairpin, format: "dropped: the source is the node's own address"})
			return
		}
	}
	if nd.relay != nil {
		nd.relay.inject(p)
	} else if nd.translate(p) {
		nd.forward(p)
	}
}

func (nd *Node) forward(p *packet) {
	dst := p.dst.Addr()
	switch pod := nd.pods.get(dst); {
	case pod != nil:
		pod.receive(p)
	case nd.owns(dst):
		nd.host.receive(p)
	case nd.config.Pods.Contains(dst) || len(nd.departed) > 0 && nd.departed[dst] != "":
		nd.noSuchPod(p)
	default:
		nd.nic.send(p)
	}
}

func (nd *Node) noSuchPod(p *packet) {
	hop := Hop{Where: nd.config.Name, Cause: NoSuchPod, format: "dropped: no pod has this address"}
	if name := nd.departed[p.dst.Addr()]; name != "" {
		hop.Subject, hop.format = name, "dropped: pod %s is gone"
	}
	nd.net.drop(p, hop)
	if !p.Flags.Has(tcp.RST) {
		nd.sendUnreachable(p, HostUnreachable, neighbourTimeout)
	}
}
