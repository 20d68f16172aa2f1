package kubeproxy

import (
	"bufio"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/fleet/kubeproxy"
	"github.com/lbsim/lbsim/sim"
)

const podPort = 8080

// A lab is the recording's topology, set up for one case.
type lab struct {
	topology
	recordedCase
	net   *sim.Network
	nodes map[string]*sim.Node
	hosts map[netip.Addr]*sim.Host
}

// run builds a lab and calls experiment in a process of its network.
func run(top topology, c recordedCase, seed uint64, experiment func(*lab) error) (err error) {
	l := &lab{
		topology:     top,
		recordedCase: c,
		net:          sim.NewNetwork(sim.Config{Seed: seed}),
		nodes:        map[string]*sim.Node{},
		hosts:        map[netip.Addr]*sim.Host{},
	}
	defer l.net.Close()
	finished := false
	l.net.Do(func() {
		l.net.Go(func() {
			if err = l.build(); err == nil {
				l.net.Sleep(2 * time.Second) // until the plan is in force
				err = experiment(l)
			}
			finished = true
		})
	})
	for !finished {
		l.net.Advance(time.Second)
	}
	return err
}

func (l *lab) limitsICMP() bool { return strings.Contains(l.NodeSetup, "kernel default icmp_ratemask") }

func (l *lab) build() error {
	for _, n := range l.Nodes {
		node := l.net.AddNode(sim.NodeConfig{Name: n.Name, Zone: n.Zone, Address: n.IP, Pods: n.PodCIDR, LimitICMP: l.limitsICMP()})
		node.SetKubeProxy(sim.KubeProxy{Hostname: n.Name, ClusterCIDR: l.PodCIDR})
		l.nodes[n.Name], l.hosts[n.IP] = node, node.Host()
	}
	for _, p := range l.Pods {
		l.hosts[p.IP] = l.nodes[p.Node].AddPod(p.Name, p.IP)
		introduce(l.hosts[p.IP])
	}
	l.net.Route(l.LoadBalancerIPs, l.nodes[l.EntryNode])
	l.net.Route(l.ServiceCIDR, l.nodes[l.EntryNode])
	l.program(l.Service, l.Endpoints)

	switch {
	case strings.Contains(l.NodeSetup, "LB IP is a local address"):
		l.makeLocal(l.Service.LoadBalancerIP)
	case l.NodeSetup != "" && !l.limitsICMP():
		return unknown("nodeSetup", l.NodeSetup)
	}
	if pod := find(`(\w+)'s address is removed`, l.Note); pod != nil {
		l.removePod(pod[1])
	}
	return l.configureProxy()
}

// introduce makes a pod answer each line or datagram with its name and its peer.
func introduce(pod *sim.Host) {
	pod.Listen(podPort, func(c *sim.Conn) {
		for lines := bufio.NewScanner(c); lines.Scan(); {
			_, _ = fmt.Fprintln(c, pod.Name(), c.Remote())
		}
	})
	pod.ListenUDP(podPort, func(d sim.Datagram) []byte { return fmt.Appendln(nil, pod.Name(), d.From) })
}

// program is one sync of every kube-proxy. A nil Service has been deleted.
func (l *lab) program(s *service, endpoints []endpoint) {
	var services []sim.Service
	if s != nil {
		if translated, ok := kubeproxy.Translate(s.objects(endpoints)); ok {
			services = append(services, translated)
		}
	}
	rules := sim.CompileServices(services)
	for _, node := range l.nodes {
		node.Program(rules)
	}
}

// makeLocal gives every node an address, as a cloud's guest agent does.
func (l *lab) makeLocal(address string) {
	pool := sim.Pool{Name: "nodes"}
	if a, err := netip.ParseAddr(address); err == nil {
		pool.LocalAddresses = []netip.Addr{a}
	}
	for _, n := range l.Nodes {
		pool.Targets = append(pool.Targets, sim.Target{Name: n.Name, Address: n.IP})
	}
	l.net.Reconfigure(func() sim.Plan { return sim.Plan{Pools: []sim.Pool{pool}} })
}

func (l *lab) removePod(name string) {
	for _, p := range l.Pods {
		if p.Name == name {
			l.nodes[p.Node].RemovePod(l.hosts[p.IP])
		}
	}
}

// configureProxy applies nodeState and proxyFlags to the entry node.
func (l *lab) configureProxy() error {
	proxy := sim.KubeProxy{
		Hostname: l.EntryNode, ClusterCIDR: l.PodCIDR, MasqueradeAll: strings.Contains(l.ProxyFlags, "with --masquerade-all"),
	}
	if strings.Contains(l.ProxyFlags, "without --cluster-cidr") {
		proxy.ClusterCIDR = netip.Prefix{}
	} else if l.ProxyFlags != "" && !proxy.MasqueradeAll {
		return unknown("proxyFlags", l.ProxyFlags)
	}

	// The Node as kube-proxy last saw it.
	var node corev1.Node
	state := l.NodeState
	override, taint, label := find(`--hostname-override=(\S+)`, state), find(`tainted ([^\s:]+)`, state), find(`^labelled (\S+)`, state)
	switch {
	case override != nil:
		proxy.Hostname, proxy.NodeMissing = override[1], strings.Contains(state, "no Node has that name")
	case taint != nil:
		node.Spec.Taints, node.Spec.Unschedulable = []corev1.Taint{{Key: taint[1]}}, strings.Contains(state, "unschedulable true")
	case label != nil:
		node.Labels = map[string]string{label[1]: ""}
	case strings.Contains(state, "deletionTimestamp"):
		node.DeletionTimestamp = &metav1.Time{}
	case strings.Contains(state, "Ready condition False"):
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
	case strings.Contains(state, "kube-proxy was killed"):
		proxy.Stopped = true
	case find(`^$|^as created|API server has been down|Node object was deleted`, state) == nil:
		return unknown("nodeState", state)
	}
	proxy.NodeDraining = kubeproxy.Draining(&node)
	l.nodes[l.EntryNode].SetKubeProxy(proxy)
	return nil
}

// source returns the host with an address, attaching an outside client if there is none.
func (l *lab) source(address netip.Addr) *sim.Host {
	switch {
	case address.IsLoopback():
		return l.nodes[l.EntryNode].Host()
	case !address.IsValid():
		address = l.OutsideClients[0]
	}
	if l.hosts[address] == nil {
		// The recording's gateway translates nothing, so its clients are on the private network.
		l.hosts[address], _ = l.net.AddHost("client", address, sim.InRegion)
	}
	return l.hosts[address]
}

func find(pattern, text string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(text)
}

func unknown(field, text string) error {
	return fmt.Errorf("the replay cannot set up the %s %q", field, text)
}
