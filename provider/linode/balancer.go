package linode

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// current is today's controller (upstream's cloud/linode/loadbalancers.go).
type current struct {
	account
	memory memory
}

func (c *current) GetLoadBalancerName(_ context.Context, _ string, svc *corev1.Service) string {
	return label(svc, 0)
}

func (c *current) GetLoadBalancer(ctx context.Context, _ string, svc *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	nb, err := c.findEvenIfLeaving(ctx, svc)
	if nb == nil {
		return nil, false, err
	}
	return statusOf(svc, nb), true, nil
}

func (c *current) EnsureLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	nb, err := c.find(ctx, svc)
	switch {
	case err != nil:
	case nb != nil:
		err = c.update(ctx, cluster, svc, byName(nodes), nb)
	case svc.Annotations[settings.BalancerIDKey] != "":
		err = notFound(svc) // whoever names a NodeBalancer does not want another made
	default:
		nb, err = c.create(ctx, cluster, svc, byName(nodes))
	}
	if err != nil {
		return nil, err
	}
	if err := c.deleteReplaced(ctx, svc, nb); err != nil {
		return nil, err
	}
	c.memory.edit(svc, func(m *memo) { m.balancer = nb.ID })
	return statusOf(svc, nb), nil
}

func (c *current) UpdateLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) error {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	nb, err := c.find(ctx, svc)
	if err != nil {
		return err
	}
	if nb == nil {
		return notFound(svc)
	}
	if err := c.deleteReplaced(ctx, svc, nb); err != nil {
		return err
	}
	return c.update(ctx, cluster, svc, byName(nodes), nb)
}

func (c *current) EnsureLoadBalancerDeleted(ctx context.Context, _ string, svc *corev1.Service) error {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	nb, err := c.findEvenIfLeaving(ctx, svc)
	if err != nil {
		return err
	}
	namedOnly := namedID(svc) != 0 && len(svc.Status.LoadBalancer.Ingress) == 0 && c.memory.of(svc).balancer == 0
	if nb != nil && !namedOnly && !settings.IsTrue(svc, settings.PreserveKey) {
		if err := c.delete(ctx, svc, nb); err != nil {
			return err
		}
	}
	c.memory.forget(svc)
	return nil
}

func (c *current) delete(ctx context.Context, svc *corev1.Service, nb *linodego.NodeBalancer) error {
	if err := c.deleteOwnFirewall(ctx, svc, nb); err != nil {
		return err
	}
	if settings.Has(svc, settings.RetainAddressKey) && !settings.IsTrue(svc, settings.RetainAddressKey) {
		err := c.api.DeleteReservedIPAddress(ctx, text(nb.IPv4))
		releasedEarlier := linodego.IsNotFound(err) && svc.Annotations[settings.ReservedAddressKey] == text(nb.IPv4)
		if err != nil && !releasedEarlier {
			return err
		}
	}
	return c.api.DeleteNodeBalancer(ctx, nb.ID)
}

// deleteReplaced deletes the NodeBalancer in the status once an annotation names another.
func (c *current) deleteReplaced(ctx context.Context, svc *corev1.Service, nb *linodego.NodeBalancer) error {
	if !settings.Has(svc, settings.BalancerIDKey) || settings.IsTrue(svc, settings.PreserveKey) {
		return nil
	}
	previous, err := c.findByStatus(ctx, svc)
	if previous == nil || previous.ID == nb.ID {
		return err
	}
	return c.api.DeleteNodeBalancer(ctx, previous.ID)
}

func (c *current) create(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) (*linodego.NodeBalancer, error) {
	if len(nodes) == 0 {
		return nil, fmt.Errorf("no nodes available for nodebalancer: cluster %s, service %s/%s", cluster, svc.Namespace, svc.Name)
	}
	request := linodego.NodeBalancerCreateOptions{
		Region: c.region, ClientConnThrottle: new(throttleOf(svc, 0)), Tags: tagsOf(cluster, svc), Type: settings.PlanOf(svc, c.defaultType),
	}
	for _, port := range svc.Spec.Ports {
		config, err := c.configFor(ctx, svc, port)
		if err != nil {
			return nil, err
		}
		options := config.GetCreateOptions()
		if options.Nodes, err = backendsFor(svc, port, config.Protocol, nodes); err != nil {
			return nil, err
		}
		request.Configs = append(request.Configs, &options)
	}
	if err := checkFrontend(svc); err != nil {
		return nil, err
	}
	if address, set := svc.Annotations[settings.ReservedAddressKey]; set {
		request.IPv4 = &address
	}
	var err error
	if request.Label, err = c.labelForNew(ctx, svc); err != nil {
		return nil, err
	}
	if request.FirewallID, err = c.firewallForNew(ctx, cluster, svc); err != nil {
		return nil, err
	}

	nb, err := c.api.CreateNodeBalancer(ctx, request)
	if labelTaken(err) {
		return c.resume(ctx, cluster, svc, nodes, err)
	}
	if refused(err) {
		c.memory.edit(svc, func(m *memo) { m.refusals++ })
	}
	return nb, err
}

// resume takes over the NodeBalancer of an attempt that ended before its address reached the status.
func (c *current) resume(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node, refusal error,
) (*linodego.NodeBalancer, error) {
	nb, err := c.balancerWhere(ctx, "label", label(svc, 0))
	if err != nil {
		return nil, err
	}
	if nb == nil {
		return nil, refusal
	}
	return nb, c.update(ctx, cluster, svc, nodes, nb)
}

func (c *current) update(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node, nb *linodego.NodeBalancer) error {
	if len(nodes) == 0 {
		return fmt.Errorf("no nodes available for nodebalancer: service %s/%s", svc.Namespace, svc.Name)
	}
	if address, set := svc.Annotations[settings.ReservedAddressKey]; set && address != text(nb.IPv4) {
		c.warnOfFixedAddress(ctx, svc, nb, address)
	}
	if err := c.setThrottle(ctx, nb, throttleOf(svc, 0)); err != nil {
		return err
	}
	if tags := tagsOf(cluster, svc); !slices.Equal(tags, nb.Tags) {
		nb.Tags = tags
		if _, err := c.api.UpdateNodeBalancer(ctx, nb.ID, nb.GetUpdateOptions()); err != nil {
			return err
		}
	}
	if err := c.syncFirewall(ctx, cluster, svc, nb); err != nil {
		return err
	}
	configs, err := c.pruneConfigs(ctx, nb, svc)
	if err != nil {
		return err
	}
	for _, port := range svc.Spec.Ports {
		if err := c.rebuild(ctx, svc, port, nodes, nb.ID, configs[port.Port]); err != nil {
			return err
		}
	}
	return nil
}

// rebuild rewrites one port, whether or not anything has changed. A configID of 0 means that the port is new.
func (c *current) rebuild(
	ctx context.Context, svc *corev1.Service, port corev1.ServicePort, nodes []*corev1.Node, balancerID, configID int,
) error {
	config, err := c.configFor(ctx, svc, port)
	if err != nil {
		return err
	}
	backends, err := backendsFor(svc, port, config.Protocol, nodes)
	if err != nil {
		return fmt.Errorf("[port %d] error building NodeBalancer backend node configs: %w", port.Port, err)
	}
	ids := map[string]int{}
	if configID == 0 {
		made, err := c.api.CreateNodeBalancerConfig(ctx, balancerID, config.GetCreateOptions())
		if err != nil {
			return fmt.Errorf("[port %d] error creating NodeBalancer config: %w", port.Port, err)
		}
		configID = made.ID
	} else {
		// Upstream carries on if this fails: every backend is then made anew.
		existing, _ := c.api.ListNodeBalancerNodes(ctx, balancerID, configID, nil)
		for _, node := range existing {
			ids[node.Address] = node.ID
		}
	}
	options := config.GetRebuildOptions()
	options.Nodes = withIDs(backends, ids)
	if _, err := c.api.RebuildNodeBalancerConfig(ctx, balancerID, configID, options); err != nil {
		return fmt.Errorf("[port %d] error rebuilding NodeBalancer config: %w", port.Port, err)
	}
	return nil
}

func (c *current) warnOfFixedAddress(ctx context.Context, svc *corev1.Service, nb *linodego.NodeBalancer, wanted string) {
	control.ServiceEvents(c.kube, "linode-cloud-controller-manager").Warning(ctx, svc, "NodeBalancerIPChangeIgnored",
		"IPv4 annotation changed to %s, but NodeBalancer (%d) IP cannot be updated after creation. It will remain %s",
		wanted, nb.ID, text(nb.IPv4))
}

func statusOf(svc *corev1.Service, nb *linodego.NodeBalancer) *corev1.LoadBalancerStatus {
	ingress := []corev1.LoadBalancerIngress{{Hostname: text(nb.Hostname), IP: text(nb.IPv4)}}
	switch {
	case settings.IsTrue(svc, settings.HostnameOnlyKey):
		ingress[0].IP = ""
	case settings.IsTrue(svc, settings.IPv6IngressKey) && text(nb.IPv6) != "":
		ingress = append(ingress, corev1.LoadBalancerIngress{Hostname: text(nb.Hostname), IP: text(nb.IPv6)})
	}
	return &corev1.LoadBalancerStatus{Ingress: ingress}
}

func tagsOf(cluster string, svc *corev1.Service) []string {
	tags := []string{}
	if cluster != "" {
		tags = append(tags, cluster)
	}
	if list, set := svc.Annotations[settings.TagsKey]; set {
		tags = append(tags, strings.Split(list, ",")...)
	}
	return tags
}
