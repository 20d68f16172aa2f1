package apiserver

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/lbsim/lbsim/internal/kube/apiserver/internal/rules"
)

// The low end of each range is kept for those who ask for a number: see
// "Service ClusterIP allocation" and "Avoid Collisions Assigning Ports to
// NodePort Services" on kubernetes.io.
const (
	serviceRange = "10.96.0.0/16"
	apiServerIP  = "10.96.0.1"
	staticIPs    = 257

	firstNodePort, lastNodePort = 30000, 32767
	staticNodePorts             = 86
)

// allocator knows which cluster IPs and node ports the stored Services hold.
// Only the store changes it, so a refused write leaves nothing to give back.
type allocator struct {
	ips      map[netip.Addr]bool
	ports    map[int32]bool
	holdings map[key]holding
}

type holding struct {
	ip    netip.Addr
	ports []int32
	// changes counts how often the ports have changed, so that a port that is
	// given up and asked for again is a new one.
	changes int
}

func newAllocator() *allocator {
	return &allocator{
		ips:      map[netip.Addr]bool{netip.MustParseAddr(apiServerIP): true},
		ports:    map[int32]bool{},
		holdings: map[key]holding{},
	}
}

func (a *allocator) hold(service *corev1.Service) {
	k := keyOf(service)
	before := a.holdings[k]
	a.release(k)
	now := holding{ip: parseIP(service.Spec.ClusterIP), ports: rules.NodePorts(service), changes: before.changes}
	if port := service.Spec.HealthCheckNodePort; port != 0 {
		now.ports = append(now.ports, port)
	}
	if !slices.Equal(now.ports, before.ports) {
		now.changes++
	}
	a.ips[now.ip] = true
	for _, port := range now.ports {
		a.ports[port] = true
	}
	a.holdings[k] = now
}

func (a *allocator) release(k key) {
	delete(a.ips, a.holdings[k].ip)
	for _, port := range a.holdings[k].ports {
		delete(a.ports, port)
	}
	delete(a.holdings, k)
}

// parseIP is as lenient as the API, which takes leading zeros.
func parseIP(text string) netip.Addr {
	ip, _ := netip.AddrFromSlice(netutils.ParseIPSloppy(text))
	return ip.Unmap()
}

// claim is the allocation for one write of one Service.
type claim struct {
	server  *Server
	service *corev1.Service
	taken   map[int32]bool
}

// allocate completes a Service's addresses and ports; old is nil for a new one.
// It follows pkg/registry/core/service/storage in kubernetes/kubernetes, where
// allocation comes before validation.
func (s *Server) allocate(service, old *corev1.Service) error {
	c := claim{s, service, map[int32]bool{}}
	if errs := rules.SettleAddresses(service, old); len(errs) > 0 {
		return c.invalid(errs...)
	}
	if old == nil || old.Spec.Type == corev1.ServiceTypeExternalName {
		if err := c.clusterIP(); err != nil {
			return err
		}
	}
	var err error
	switch {
	case !rules.HasNodePorts(service):
	case old == nil:
		err = c.newNodePorts()
	default:
		err = c.changedNodePorts(old)
	}
	if err == nil && rules.HasHealthCheck(service) && (old == nil || !rules.HasHealthCheck(old)) {
		err = c.healthCheckPort()
	}
	return err
}

func (c claim) invalid(errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, c.service.Name, errs)
}

// draw picks one of n numbers by the Service's UID, or the next free one after it.
func (c claim) draw(purpose string, n int, free func(int) bool) (int, bool) {
	changes := c.server.services.holdings[keyOf(c.service)].changes
	sum := c.server.digest(string(c.service.UID), purpose, strconv.Itoa(changes))
	start := int(binary.BigEndian.Uint64(sum[:]) % uint64(n))
	for i := range n {
		if candidate := (start + i) % n; free(candidate) {
			return candidate, true
		}
	}
	return 0, false
}

func (c claim) clusterIP() error {
	spec := &c.service.Spec
	if spec.Type == corev1.ServiceTypeExternalName || spec.ClusterIP == corev1.ClusterIPNone {
		return nil
	}
	network, used := netip.MustParsePrefix(serviceRange), c.server.services.ips
	const size = 1 << 16
	nth := func(i int) netip.Addr {
		base := network.Addr().As4()
		return netip.AddrFrom4([4]byte{base[0], base[1], byte(i >> 8), byte(i)})
	}
	var refusal string
	switch ip := parseIP(spec.ClusterIP); {
	case spec.ClusterIP == "":
		i, ok := c.draw("clusterIP", size-staticIPs-1, func(i int) bool { return !used[nth(staticIPs+i)] })
		if !ok {
			return apierrors.NewInternalError(errors.New("failed to allocate a serviceIP: range is full"))
		}
		spec.ClusterIP = nth(staticIPs + i).String()
		spec.ClusterIPs = []string{spec.ClusterIP}
		return nil
	case !network.Contains(ip) || ip == nth(0) || ip == nth(size-1):
		refusal = "the provided network does not match the current range"
	case used[ip]:
		refusal = "provided IP is already allocated"
	default:
		return nil
	}
	return c.invalid(field.Invalid(field.NewPath("spec", "clusterIPs"), spec.ClusterIPs,
		fmt.Sprintf("failed to allocate IP %s: %s", spec.ClusterIP, refusal)))
}

func (c claim) free(port int32) bool { return !c.taken[port] && !c.server.services.ports[port] }

func (c claim) take(port int32) error {
	if port < firstNodePort || port > lastNodePort {
		return fmt.Errorf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, lastNodePort)
	}
	if !c.free(port) {
		return errors.New("provided port is already allocated")
	}
	c.taken[port] = true
	return nil
}

func (c claim) takeAny(purpose string) (int32, error) {
	const firstDynamic = firstNodePort + staticNodePorts
	for _, band := range [][2]int32{{firstDynamic, lastNodePort + 1}, {firstNodePort, firstDynamic}} {
		if i, ok := c.draw(purpose, int(band[1]-band[0]), func(i int) bool { return c.free(band[0] + int32(i)) }); ok {
			return band[0] + int32(i), c.take(band[0] + int32(i))
		}
	}
	return 0, apierrors.NewInternalError(errors.New("failed to allocate a nodePort: range is full"))
}

// nodePort gives the i'th port the number that it asks for, or any for zero.
func (c claim) nodePort(i int, wanted int32) (err error) {
	port := &c.service.Spec.Ports[i]
	if wanted == 0 {
		port.NodePort, err = c.takeAny(fmt.Sprintf("%s/%d", port.Protocol, port.Port))
		return err
	}
	port.NodePort = wanted
	if err := c.take(wanted); err != nil {
		return c.invalid(field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), wanted, err.Error()))
	}
	return nil
}

// newNodePorts lets entries with one port number, such as TCP and UDP 53, share
// a node port. Only a creation does this.
func (c claim) newNodePorts() error {
	ports := c.service.Spec.Ports
	asked, given := map[int32]int32{}, map[int32]int32{}
	for _, port := range slices.Backward(ports) {
		if port.NodePort != 0 {
			asked[port.Port] = port.NodePort
		}
	}
	for i, port := range ports {
		var err error
		switch shared := given[port.Port]; {
		case port.NodePort == 0 && !rules.AllocatesNodePorts(c.service):
		case shared == 0:
			err = c.nodePort(i, asked[port.Port])
			given[port.Port] = ports[i].NodePort
		case port.NodePort == 0 || port.NodePort == shared:
			ports[i].NodePort = shared
		default:
			err = c.nodePort(i, port.NodePort)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c claim) changedNodePorts(old *corev1.Service) error {
	for _, port := range rules.NodePorts(old) {
		c.taken[port] = true
	}
	seen := map[corev1.ServicePort]bool{}
	for i := range c.service.Spec.Ports {
		port := &c.service.Spec.Ports[i]
		if port.NodePort == 0 && !rules.AllocatesNodePorts(c.service) {
			continue
		}
		if !c.taken[port.NodePort] {
			if err := c.nodePort(i, port.NodePort); err != nil {
				return err
			}
		}
		use := corev1.ServicePort{Protocol: port.Protocol, NodePort: port.NodePort}
		if seen[use] {
			return failure(500, "", fmt.Sprintf("duplicate nodePort: {%s %d}", port.Protocol, port.NodePort))
		}
		seen[use] = true
	}
	return nil
}

func (c claim) healthCheckPort() (err error) {
	port := &c.service.Spec.HealthCheckNodePort
	if *port == 0 {
		*port, err = c.takeAny("healthCheckNodePort")
		return err
	}
	if err := c.take(*port); err != nil {
		return apierrors.NewInternalError(fmt.Errorf("failed to allocate requested HealthCheck NodePort %d: %w", *port, err))
	}
	return nil
}
