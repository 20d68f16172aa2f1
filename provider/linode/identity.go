package linode

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

// label returns the nth label for what is made for a Service. Upstream takes
// the digits from the clock; taking them from the UID makes runs repeatable,
// and lets an attempt that was cut short be found again.
func label(svc *corev1.Service, n int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%d", svc.Namespace, svc.Name, svc.UID, n))
	return fmt.Sprintf("ccm-%x", sum[:6])
}

// labelForNew passes over the labels of NodeBalancers that the Service preserved earlier: upstream never returns to one.
func (c *current) labelForNew(ctx context.Context, svc *corev1.Service) (*string, error) {
	if !settings.IsTrue(svc, settings.PreserveKey) {
		return new(label(svc, 0)), nil
	}
	for n := 0; ; n++ {
		if kept, err := c.balancerWhere(ctx, "label", label(svc, n)); kept == nil {
			return new(label(svc, n)), err
		}
	}
}

// namedID returns the ID in the nodebalancer-id annotation, or 0.
func namedID(svc *corev1.Service) int {
	id, err := strconv.Atoi(svc.Annotations[settings.BalancerIDKey])
	if err != nil {
		return 0
	}
	return id
}

func notFound(svc *corev1.Service) error {
	if id := namedID(svc); id != 0 {
		return fmt.Errorf("LoadBalancer (%d) not found for service (%s/%s)", id, svc.Namespace, svc.Name)
	}
	return fmt.Errorf("LoadBalancer not found for service (%s/%s)", svc.Namespace, svc.Name)
}

// find returns the NodeBalancer that the Service names, or else the one in its status, or nil.
func (c *current) find(ctx context.Context, svc *corev1.Service) (*linodego.NodeBalancer, error) {
	if id := namedID(svc); id != 0 {
		return c.findByID(ctx, id)
	}
	return c.findByStatus(ctx, svc)
}

// findEvenIfLeaving also finds the NodeBalancer of a Service that is going away
// without a status. The API server clears the status when the type changes;
// upstream has a second controller that keeps the old object for that case.
func (c *current) findEvenIfLeaving(ctx context.Context, svc *corev1.Service) (*linodego.NodeBalancer, error) {
	nb, err := c.find(ctx, svc)
	leaving := svc.Spec.Type != corev1.ServiceTypeLoadBalancer || svc.DeletionTimestamp != nil
	if nb != nil || err != nil || !leaving || namedID(svc) != 0 {
		return nb, err
	}
	if id := c.memory.of(svc).balancer; id != 0 {
		return c.findByID(ctx, id)
	}
	if !slices.Contains(svc.Finalizers, cleanupFinalizer) {
		return nil, nil // it never had one, or has given it up
	}
	return c.balancerWhere(ctx, "label", label(svc, 0))
}

const cleanupFinalizer = "service.kubernetes.io/load-balancer-cleanup"

func (c *current) findByID(ctx context.Context, id int) (*linodego.NodeBalancer, error) {
	nb, err := c.api.GetNodeBalancer(ctx, id)
	if linodego.IsNotFound(err) {
		return nil, nil
	}
	return nb, err
}

func (c *current) findByStatus(ctx context.Context, svc *corev1.Service) (*linodego.NodeBalancer, error) {
	// The caller's copy may predate the status that the last sync wrote.
	if latest, err := c.kube.CoreV1().Services(svc.Namespace).Get(ctx, svc.Name, metav1.GetOptions{}); err == nil && latest.UID == svc.UID {
		svc = latest
	}
	for _, ingress := range svc.Status.LoadBalancer.Ingress {
		if ip, err := netip.ParseAddr(ingress.IP); err == nil {
			if ip.Is6() {
				return c.balancerWhere(ctx, "ipv6", ip.String())
			}
			return c.balancerWhere(ctx, "ipv4", ip.String())
		}
		if ingress.Hostname != "" {
			all, err := c.api.ListNodeBalancers(ctx, nil)
			if i := slices.IndexFunc(all, func(nb linodego.NodeBalancer) bool { return text(nb.Hostname) == ingress.Hostname }); i >= 0 {
				return &all[i], nil
			}
			return nil, err
		}
	}
	return nil, nil
}

// memory is what the controller knows of Services until it restarts. The zero value is ready for use.
type memory struct {
	mu    sync.Mutex
	memos map[types.UID]memo
}

type memo struct {
	// balancer is the ID of the NodeBalancer that was last ensured.
	balancer int
	// refusals counts the calls that were refused after a firewall may have been made for them.
	refusals int
}

func (m *memory) of(svc *corev1.Service) memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.memos[svc.UID]
}

func (m *memory) edit(svc *corev1.Service, change func(*memo)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.memos == nil {
		m.memos = map[types.UID]memo{}
	}
	entry := m.memos[svc.UID]
	change(&entry)
	m.memos[svc.UID] = entry
}

func (m *memory) forget(svc *corev1.Service) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.memos, svc.UID)
}
