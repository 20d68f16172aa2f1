package kind

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	discoveryv1 "k8s.io/client-go/applyconfigurations/discovery/v1"

	"github.com/lbsim/lbsim/internal/cluster/realapi"
)

// SyncProxies implements [fleet.Machines].
func (l *loan) SyncProxies() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stale = true; l.syncing || l.ctx.Err() != nil {
		return
	}
	l.syncing = true
	done := l.config.Activity.Begin("the real kube-proxy has not yet synced the latest change")
	l.working.Go(func() {
		defer done()
		for nodes, again := l.nextSync(); again; nodes, again = l.nextSync() {
			l.fail(l.passMarker(nodes))
			l.config.Network.Do(l.config.Network.Changed)
		}
	})
}

func (l *loan) nextSync() (nodes []*node, again bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.syncing, l.stale = l.stale && l.ctx.Err() == nil, false
	return slices.Clone(l.nodes), l.syncing
}

// passMarker renames the port of a Service of lbsim's own, and waits for its rule on each node.
// Watches keep their order, so kube-proxy has by then seen every earlier change to a Service or an EndpointSlice.
func (l *loan) passMarker(nodes []*node) error {
	const name, discard = "marker", 9
	l.generation++
	port, options := fmt.Sprintf("g%d", l.generation), metav1.ApplyOptions{FieldManager: "lbsim", Force: true}
	service := corev1.Service(name, realapi.Namespace).WithSpec(
		corev1.ServiceSpec().WithPorts(corev1.ServicePort().WithName(port).WithPort(discard)))
	if _, err := l.api.Client.CoreV1().Services(realapi.Namespace).Apply(l.ctx, service, options); err != nil {
		return err
	}
	slice := discoveryv1.EndpointSlice(name, realapi.Namespace).WithLabels(map[string]string{"kubernetes.io/service-name": name}).
		WithAddressType("IPv4").
		WithEndpoints(discoveryv1.Endpoint().WithAddresses("192.0.2.1")).WithPorts(discoveryv1.EndpointPort().WithName(port).WithPort(discard))
	if _, err := l.api.Client.DiscoveryV1().EndpointSlices(realapi.Namespace).Apply(l.ctx, slice, options); err != nil {
		return err
	}
	return each(nodes, func(_ int, n *node) error { return n.run(l.ctx, awaitRuleScript(realapi.Namespace+"/"+name+":"+port)) })
}
