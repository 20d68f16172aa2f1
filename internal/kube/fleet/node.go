package fleet

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/sim"
)

const (
	// nodeRangeBits is kube-controller-manager's default --node-cidr-mask-size.
	nodeRangeBits = 24
	// monitorGrace is its default --node-monitor-grace-period since Kubernetes 1.32.
	monitorGrace = 50 * time.Second
)

type node struct {
	name    string
	obj     *corev1.Node
	address netip.Addr
	// podRange starts with the network's address and the gateway's.
	podRange netip.Prefix
	// lastPod is the last byte of the pod address given out last.
	lastPod byte
	machine *sim.Node
	host    *sim.Host
	pods    []*pod

	// A failed node is lost once the control plane has noticed.
	failed, lost, deleted bool
	failedAt              time.Time
	unnoticed             hold
	// notice lasts from a spot machine's notice to its end.
	notice hold
	// evictingSince is when it got a NoExecute taint.
	evictingSince time.Time
	proxy         nodeProxy
}

func (n *node) zone() string        { return n.obj.Labels[corev1.LabelTopologyZone] }
func (n *node) gateway() netip.Addr { return n.podRange.Addr().Next() }

// PodRange returns the range for the pods of the n-th node, counting from 1.
func (f *Fleet) PodRange(n int) (netip.Prefix, error) {
	all := f.config.Pods.Masked()
	if room := 1<<(nodeRangeBits-all.Bits()) - 1; n < 1 || n > room {
		return netip.Prefix{}, fmt.Errorf("the pod range %v has room for %d nodes", all, room)
	}
	first := all.Addr().As4()
	binary.BigEndian.PutUint32(first[:], binary.BigEndian.Uint32(first[:])+uint32(n)<<(32-nodeRangeBits))
	return netip.PrefixFrom(netip.AddrFrom4(first), nodeRangeBits), nil
}

// AddNode starts a machine and registers its Node, Ready. Pods comes from PodRange.
func (f *Fleet) AddNode(name string, machine cloud.Machine, pods netip.Prefix, region string) error {
	return f.locked(func() error {
		if f.nodeByName[name] != nil {
			return fmt.Errorf("there is already a node %q", name)
		}
		n := &node{name: name, address: machine.Address, podRange: pods, lastPod: 1, proxy: nodeProxy{hostname: name}}
		obj := f.newNodeObject(name, machine, pods, region)
		if f.RealNodes() {
			if err := f.config.Machines.Describe(obj); err != nil {
				return err
			}
		}
		if err := f.register(n, obj); err != nil {
			return err
		}
		f.config.Network.Do(func() {
			n.machine = f.config.Network.AddNode(sim.NodeConfig{Name: name, Zone: machine.Zone, Address: n.address, Pods: pods, Masquerade: true})
			n.host = n.machine.Host()
			f.program(n)
			n.machine.SetPodFilter(f.podFilter())
		})
		if f.RealNodes() {
			if err := f.config.Machines.Boot(name, n.address, n.machine); err != nil {
				return err
			}
		}
		f.nodes, f.nodeByName[name] = append(f.nodes, n), n
		f.nodeChanged(n)
		f.event(name, "joins the cluster")
		f.inbox.wake()
		return nil
	})
}

func (f *Fleet) newNodeObject(name string, machine cloud.Machine, pods netip.Prefix, region string) *corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname:       name,
		corev1.LabelOSStable:       "linux",
		corev1.LabelArchStable:     "amd64",
		"beta.kubernetes.io/os":    "linux",
		"beta.kubernetes.io/arch":  "amd64",
		corev1.LabelTopologyRegion: region,
	}
	if machine.Zone != "" {
		labels[corev1.LabelTopologyZone] = machine.Zone
	}
	maps.Copy(labels, machine.Labels)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, Annotations: machine.Annotations},
		Spec: corev1.NodeSpec{
			ProviderID: machine.ProviderID, PodCIDR: pods.String(), PodCIDRs: []string{pods.String()}, Taints: machine.Taints,
		},
		Status: corev1.NodeStatus{
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: machine.Address.String()},
				{Type: corev1.NodeHostName, Address: name},
			},
			Conditions: f.nodeReady(corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"),
			NodeInfo:   corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: "amd64"},
		},
	}
}

func (f *Fleet) nodeReady(status corev1.ConditionStatus, reason, message string) []corev1.NodeCondition {
	now := metav1.NewTime(f.now)
	return []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: status, Reason: reason, Message: message, LastHeartbeatTime: now, LastTransitionTime: now},
	}
}

func (f *Fleet) register(n *node, obj *corev1.Node) error {
	obj, err := f.config.Client.CoreV1().Nodes().Create(f.ctx, obj, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("registering node %s: %w", n.name, err)
	}
	n.obj, f.wrote = obj, true
	// A real API server taints a new Node, and leaves it to a controller to see that it is Ready.
	notReady := func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }
	if !slices.ContainsFunc(obj.Spec.Taints, notReady) {
		return nil
	}
	return f.editNode(n, func(obj *corev1.Node) { obj.Spec.Taints = slices.DeleteFunc(obj.Spec.Taints, notReady) })
}

func (f *Fleet) editNode(n *node, edit func(*corev1.Node)) error {
	nodes := f.config.Client.CoreV1().Nodes()
	return update(f, &n.obj, nodes.Get, nodes.Update, edit)
}

func (f *Fleet) sawNode(obj *corev1.Node, gone bool) {
	n := f.nodeByName[obj.Name]
	if n == nil || n.obj.UID != obj.UID || !gone && !newer(obj, n.obj) {
		return
	}
	moved := obj.Labels[corev1.LabelTopologyZone] != n.zone()
	n.obj, n.deleted = obj, gone
	if gone {
		f.wait(&n.unnoticed, "")
		f.wait(&n.notice, "")
		f.event(n.name, "is deleted")
	}
	if moved {
		for _, p := range n.pods {
			f.touchServices(p.obj)
		}
	}
	f.nodeChanged(n)
}

// nodeChanged tells all that depends on a node to look at it again.
func (f *Fleet) nodeChanged(n *node) {
	if !slices.ContainsFunc(n.obj.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }) {
		n.evictingSince = time.Time{}
	} else if n.evictingSince.IsZero() {
		n.evictingSince = f.now
	}
	for _, p := range n.pods {
		f.stalePods.add(p)
	}
	f.retryUnplaced()
	for _, w := range f.workloads {
		if w.kind == daemonSet {
			f.staleWorkloads.add(w)
		}
	}
	f.configureProxy(n)
}

func (f *Fleet) publishNode(n *node) {
	f.listNode(NodeInfo{
		Name: n.name, Zone: n.zone(), Address: n.address, Gateway: n.gateway(), Host: n.host,
		Failed: n.failed, Deleted: n.deleted, ProxyHostname: n.proxy.hostname, ProxyFrozen: n.proxy.frozen,
		FailedAt: n.failedAt, ProxyThawed: n.proxy.thawed,
	})
}

// changeNode runs a step's change to a node that is in the cluster.
func (f *Fleet) changeNode(name string, do func(*node) error) error {
	return f.change(func() error {
		n, err := f.member(name)
		if err != nil {
			return err
		}
		defer f.nodeChanged(n)
		return do(n)
	})
}

func (f *Fleet) member(name string) (*node, error) {
	if _, err := f.Node(name); err != nil {
		return nil, err
	}
	if n := f.nodeByName[name]; !n.deleted {
		return n, nil
	}
	return nil, fmt.Errorf("node %q has been deleted", name)
}

// FailNode makes a node drop every packet. The control plane notices after the
// monitor's grace period, and evicts its pods when their tolerations run out.
func (f *Fleet) FailNode(name string) error {
	return f.changeNode(name, func(n *node) error {
		if !n.failed {
			n.failed, n.failedAt = true, f.now
			f.config.Network.Do(func() { n.machine.SetDown(true) })
			f.event(name, "fails")
			f.wait(&n.unnoticed, fmt.Sprintf("node %s has failed and is not yet marked NotReady", name))
			f.alarms.set("node/"+name, f.now.Add(f.scaled(monitorGrace)), func() { f.markLost(n) })
		}
		if f.RealNodes() {
			return f.config.Machines.Halt(name)
		}
		return nil
	})
}

// markLost does what the node lifecycle controller does about a silent node.
func (f *Fleet) markLost(n *node) {
	if n.deleted || !n.failed {
		return
	}
	nodes := f.config.Client.CoreV1().Nodes()
	err := update(f, &n.obj, nodes.Get, nodes.UpdateStatus, func(obj *corev1.Node) {
		obj.Status.Conditions = f.nodeReady(corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status.")
	})
	if err == nil {
		err = f.editNode(n, func(obj *corev1.Node) {
			taint(obj, corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)
			taint(obj, corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
		})
	}
	if f.attempt("node/"+n.name, err, func() { f.markLost(n) }); err != nil {
		return
	}
	n.lost = true
	f.wait(&n.unnoticed, "")
	f.event(n.name, "is marked NotReady")
	f.nodeChanged(n)
}

func taint(obj *corev1.Node, key string, effect corev1.TaintEffect) {
	t := corev1.Taint{Key: key, Effect: effect}
	if !slices.ContainsFunc(obj.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) }) {
		obj.Spec.Taints = append(obj.Spec.Taints, t)
	}
}

// DropProviderID has a Node register again without a provider ID, which cannot
// be cleared in place. It keeps its pods.
func (f *Fleet) DropProviderID(name string) error {
	return f.changeNode(name, func(n *node) error {
		if n.obj.Spec.ProviderID == "" {
			return nil
		}
		if len(n.obj.Finalizers) > 0 {
			return fmt.Errorf("node %q cannot register again while it has finalizers", name)
		}
		if err := f.config.Client.CoreV1().Nodes().Delete(f.ctx, name, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("deleting node %s: %w", name, err)
		}
		again := n.obj.DeepCopy()
		again.ObjectMeta = metav1.ObjectMeta{Name: name, Labels: again.Labels, Annotations: again.Annotations}
		again.Spec.ProviderID = ""
		if err := f.register(n, again); err != nil || !f.RealNodes() {
			return err
		}
		// A real kube-proxy may exit when its Node is deleted.
		return f.config.Machines.RestartProxy(name, n.proxy.hostname)
	})
}
