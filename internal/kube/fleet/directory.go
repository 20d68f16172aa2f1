package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet/endpoints"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/labelindex"
	"github.com/lbsim/lbsim/sim"
)

// PodInfo describes a pod. What it points to must not be changed.
type PodInfo struct {
	// Name is what steps call the pod: Workload, a hyphen and a number. It is
	// the object's name too, unless that is a bare Pod.
	Name, Namespace string
	// Workload is the name of its workload, its group or the bare Pod itself.
	Workload string
	Object   *corev1.Pod
	// Node is "" until it is scheduled, and Address is not valid until it starts.
	Node    string
	Address netip.Addr
	// Host is nil unless it has started and has not gone.
	Host                     *sim.Host
	Ready, Terminating, Gone bool
	// Ownerless is true for a Pod that no workload is known to have made, here or in the cluster that it was dumped from.
	Ownerless bool
	// Why says what keeps it from being ready, as the end of "web-1 is not ready: …".
	Why string
	// Ports are those that it listens on, or did until it exited. AssumedPorts
	// are those among them that only Config.OpenTargetPorts opened.
	Ports, AssumedPorts []podspec.Port
	// Started and Listens are zero unless it is slow to start. Its ports are shut from the one to the other.
	Started, Listens time.Time
	// ToldToStop is when its deletion began, and Exited when its last container stopped serving.
	ToldToStop, Exited time.Time
	// Exits holds when each container that has stopped did so.
	Exits map[string]time.Time
	// Program names the container that runs a proxy, once it has started.
	Program string
	// Behaviour is nil until it has started, and must not be changed.
	Behaviour *echo.Behaviour
	// ReadyAt is when it last became Ready, also if it is so no longer.
	ReadyAt time.Time

	order int
}

// IsCalled reports whether a step's name means the pod or its workload.
func (p PodInfo) IsCalled(name string) bool {
	return names(name, key{Namespace: p.Namespace, Name: p.Workload}) || names(name, key{Namespace: p.Namespace, Name: p.Name})
}

// NodeInfo describes a node.
type NodeInfo struct {
	Name, Zone string
	// Gateway is its address in its pods' range.
	Address, Gateway netip.Addr
	Host             *sim.Host
	Failed, Deleted  bool
	// FailedAt is when it last failed, also if it has recovered.
	FailedAt time.Time
	// ProxyHostname is what its kube-proxy calls itself.
	ProxyHostname string
	ProxyFrozen   bool
	// ProxyThawed is when a frozen kube-proxy last caught up.
	ProxyThawed time.Time
}

// A Failure is a write that the API refuses and that a controller keeps trying.
type Failure struct {
	// Object reads kind/namespace/name.
	Object string
	Err    error
}

// The directory answers questions without waiting for the worker, so the
// network's own goroutine may ask them.
type directory struct {
	mu sync.Mutex
	// podInfo is by step name, and a bare Pod's own name too, then by namespace.
	podInfo map[string]map[string]*PodInfo
	podAt   map[netip.Addr]*PodInfo
	// byLabel holds step names.
	byLabel   labelindex.Objects[key]
	nodeNames []string
	nodeInfo  map[string]NodeInfo
	nodeAt    map[netip.Addr]string
	failures  map[string]error
}

func newDirectory() directory {
	return directory{
		podInfo:  map[string]map[string]*PodInfo{},
		podAt:    map[netip.Addr]*PodInfo{},
		nodeInfo: map[string]NodeInfo{},
		nodeAt:   map[netip.Addr]string{},
		failures: map[string]error{},
	}
}

// Pod finds a pod that has not gone, by "name" or "namespace/name".
func (d *directory) Pod(name string) (PodInfo, error) {
	namespace, bare := splitName(name)
	d.mu.Lock()
	var found []PodInfo
	gone := false
	for _, p := range d.podInfo[bare] {
		switch {
		case namespace != "" && namespace != p.Namespace:
		case p.Gone:
			gone = true
		default:
			found = append(found, *p)
		}
	}
	d.mu.Unlock()
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return PodInfo{}, ambiguous("pod", name, found, func(p PodInfo) string { return p.Namespace + "/" + p.Name })
	}
	var others []string
	for _, p := range d.Pods() {
		others = append(others, p.Name)
	}
	if gone {
		return PodInfo{}, fmt.Errorf("pod %q has gone%s", name, thereAre(others))
	}
	return PodInfo{}, fmt.Errorf("there is no pod %q%s", name, thereAre(others))
}

// Pods lists the pods that have not gone, in order of creation.
func (d *directory) Pods() []PodInfo {
	return d.PodsWhere(func(p *PodInfo) bool { return !p.Gone })
}

// AllPods lists the pods in order of creation, with those that have gone.
func (d *directory) AllPods() []PodInfo {
	return d.PodsWhere(func(*PodInfo) bool { return true })
}

// PodsWhere lists those of AllPods that pass a test, which must not call the fleet.
func (d *directory) PodsWhere(wanted func(*PodInfo) bool) []PodInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	var found []*PodInfo
	for name, namesakes := range d.podInfo {
		for _, p := range namesakes {
			if p.Name == name && wanted(p) {
				found = append(found, p)
			}
		}
	}
	return inOrder(found)
}

// SelectedBy lists those of AllPods that any of some Services selects.
func (d *directory) SelectedBy(services ...*corev1.Service) []PodInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	var found []*PodInfo
	for _, svc := range services {
		for k := range d.byLabel.Candidates(svc.Namespace, svc.Spec.Selector) {
			if p := d.podInfo[k.Name][k.Namespace]; p.Name == k.Name && endpoints.Selects(svc, p.Object) {
				found = append(found, p)
			}
		}
	}
	return inOrder(found)
}

// inOrder copies each pod once, in order of creation.
func inOrder(pods []*PodInfo) []PodInfo {
	slices.SortFunc(pods, func(a, b *PodInfo) int { return cmp.Compare(a.order, b.order) })
	all := make([]PodInfo, 0, len(pods))
	for _, p := range slices.Compact(pods) {
		all = append(all, *p)
	}
	return all
}

// PodAt returns the pod that has an address, or had it last. A pod on its node's network has none.
func (d *directory) PodAt(addr netip.Addr) (PodInfo, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.podAt[addr]; p != nil {
		return *p, true
	}
	return PodInfo{}, false
}

// Node finds a node. The machine of a deleted Node is still found.
func (d *directory) Node(name string) (NodeInfo, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, ok := d.nodeInfo[name]
	if !ok {
		return n, fmt.Errorf("there is no node %q%s", name, thereAre(d.nodeNames))
	}
	return n, nil
}

// Nodes lists the nodes in order of creation, deleted ones too.
func (d *directory) Nodes() []NodeInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := make([]NodeInfo, len(d.nodeNames))
	for i, name := range d.nodeNames {
		all[i] = d.nodeInfo[name]
	}
	return all
}

// IsNode reports whether an address is a node's or its pod gateway's.
func (d *directory) IsNode(addr netip.Addr) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.nodeAt[addr] != ""
}

// NameOf returns the name of the node or pod that has an address or had it last, or "".
func (d *directory) NameOf(addr netip.Addr) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.podAt[addr]; p != nil {
		return p.Name
	}
	return d.nodeAt[addr]
}

// Failures lists the writes that are failing, such as a workload's pod that is refused.
func (d *directory) Failures() (all []Failure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, object := range slices.Sorted(maps.Keys(d.failures)) {
		all = append(all, Failure{object, d.failures[object]})
	}
	return all
}

func (d *directory) setFailure(object string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures[object] = err; err == nil {
		delete(d.failures, object)
	}
}

func (d *directory) listPod(info PodInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range []string{info.Name, info.Object.Name} {
		if d.podInfo[name] == nil {
			d.podInfo[name] = map[string]*PodInfo{}
		}
		// Where two live pods could answer to a name, it means the one that steps call so.
		if other := d.podInfo[name][info.Namespace]; name == info.Name || other == nil || other.Gone || other.Name != name {
			d.podInfo[name][info.Namespace] = &info
		}
	}
	d.byLabel.Set(key{Namespace: info.Namespace, Name: info.Name}, info.Namespace, info.Object.Labels)
	if info.Address.IsValid() && !info.Object.Spec.HostNetwork {
		d.podAt[info.Address] = &info
	}
}

func (d *directory) listNode(info NodeInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.nodeInfo[info.Name]; !known {
		d.nodeNames = append(d.nodeNames, info.Name)
	}
	d.nodeInfo[info.Name] = info
	d.nodeAt[info.Address], d.nodeAt[info.Gateway] = info.Name, info.Name
}

// splitName gives no namespace for a bare name.
func splitName(name string) (namespace, bare string) {
	if namespace, bare, ok := strings.Cut(name, "/"); ok {
		return namespace, bare
	}
	return "", name
}

// names reports whether a step's "name" or "namespace/name" can mean an object.
func names(name string, object key) bool {
	namespace, bare := splitName(name)
	return bare == object.Name && (namespace == "" || namespace == object.Namespace)
}

func thereAre(names []string) string {
	const shown = 8
	switch {
	case len(names) == 0:
		return "; the cluster has none"
	case len(names) > shown:
		return fmt.Sprintf("; the cluster has %s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return "; the cluster has " + strings.Join(names, ", ")
}

func ambiguous[T any](kind, name string, found []T, describe func(T) string) error {
	var all []string
	for _, one := range found {
		all = append(all, describe(one))
	}
	slices.Sort(all)
	return fmt.Errorf("more than one %s is called %q: %s; write it as \"namespace/name\", or rename one", kind, name, strings.Join(all, ", "))
}
