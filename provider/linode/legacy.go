package linode

import (
	"context"
	"errors"
	"fmt"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

// legacy is v0.2.3. It finds a NodeBalancer by its label, and knows nothing of firewalls or UDP.
type legacy struct{ account }

const legacyThrottle = 20

func (legacy) GetLoadBalancerName(_ context.Context, _ string, svc *corev1.Service) string {
	return cloudprovider.DefaultLoadBalancerName(svc)
}

func (l legacy) find(ctx context.Context, svc *corev1.Service) (*linodego.NodeBalancer, error) {
	return l.balancerWhere(ctx, "label", cloudprovider.DefaultLoadBalancerName(svc))
}

func legacyStatus(nb *linodego.NodeBalancer) *corev1.LoadBalancerStatus {
	return &corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{IP: text(nb.IPv4), Hostname: text(nb.Hostname)}}}
}

func (l legacy) GetLoadBalancer(ctx context.Context, _ string, svc *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	ctx, cancel := l.bound(ctx)
	defer cancel()
	nb, err := l.find(ctx, svc)
	if nb == nil {
		return nil, false, err
	}
	return legacyStatus(nb), true, nil
}

func (l legacy) EnsureLoadBalancer(
	ctx context.Context, _ string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	ctx, cancel := l.bound(ctx)
	defer cancel()
	nb, err := l.find(ctx, svc)
	switch {
	case err != nil:
	case nb == nil:
		nb, err = l.create(ctx, svc, byName(nodes))
	default:
		err = l.update(ctx, svc, byName(nodes), nb)
	}
	if err != nil {
		return nil, err
	}
	return legacyStatus(nb), nil
}

func (l legacy) UpdateLoadBalancer(ctx context.Context, _ string, svc *corev1.Service, nodes []*corev1.Node) error {
	ctx, cancel := l.bound(ctx)
	defer cancel()
	nb, err := l.find(ctx, svc)
	if err != nil {
		return err
	}
	if nb == nil {
		return errors.New("loadbalancer not found")
	}
	return l.update(ctx, svc, byName(nodes), nb)
}

func (l legacy) EnsureLoadBalancerDeleted(ctx context.Context, _ string, svc *corev1.Service) error {
	ctx, cancel := l.bound(ctx)
	defer cancel()
	nb, err := l.find(ctx, svc)
	if nb == nil {
		return err
	}
	return l.api.DeleteNodeBalancer(ctx, nb.ID)
}

func (l legacy) create(ctx context.Context, svc *corev1.Service, nodes []*corev1.Node) (*linodego.NodeBalancer, error) {
	request := linodego.NodeBalancerCreateOptions{
		Label: new(cloudprovider.DefaultLoadBalancerName(svc)), Region: l.region, ClientConnThrottle: new(throttleOf(svc, legacyThrottle)),
	}
	for _, port := range svc.Spec.Ports {
		config, err := l.configFor(ctx, svc, port, "creating")
		if err != nil {
			return nil, err
		}
		options := config.GetCreateOptions()
		options.Nodes = legacyBackends(port, nodes)
		request.Configs = append(request.Configs, &options)
	}
	return l.api.CreateNodeBalancer(ctx, request)
}

func (l legacy) update(ctx context.Context, svc *corev1.Service, nodes []*corev1.Node, nb *linodego.NodeBalancer) error {
	if err := l.setThrottle(ctx, nb, throttleOf(svc, legacyThrottle)); err != nil {
		return err
	}
	configs, err := l.pruneConfigs(ctx, nb, svc)
	if err != nil {
		return err
	}
	for _, port := range svc.Spec.Ports {
		config, err := l.configFor(ctx, svc, port, "updating")
		if err != nil {
			return err
		}
		if configs[port.Port] == 0 {
			// The API drops these nodes, so the port has no backends until the next sync.
			options := config.GetCreateOptions()
			options.Nodes = legacyBackends(port, nodes)
			if _, err := l.api.CreateNodeBalancerConfig(ctx, nb.ID, options); err != nil {
				return err
			}
			continue
		}
		options := config.GetRebuildOptions()
		options.Nodes = withIDs(legacyBackends(port, nodes), nil)
		if _, err := l.api.RebuildNodeBalancerConfig(ctx, nb.ID, configs[port.Port], options); err != nil {
			return fmt.Errorf("%s: %w", "Error rebuilding NodeBalancer config", err)
		}
	}
	return nil
}

func (l legacy) configFor(
	ctx context.Context, svc *corev1.Service, port corev1.ServicePort, doing string,
) (linodego.NodeBalancerConfig, error) {
	config := linodego.NodeBalancerConfig{Port: int(port.Port), Protocol: linodego.ProtocolTCP}
	if port.Protocol == corev1.ProtocolUDP {
		return config, errors.New("Error " + doing + " NodeBalancer Config: ports with the UDP protocol are not supported")
	}
	if protocol, set := svc.Annotations[settings.ProtocolKey]; set {
		if !oneOf(protocol, "tcp", "http", "https") {
			return config, fmt.Errorf("invalid protocol: %q specified in annotation: %q", protocol, settings.ProtocolKey)
		}
		config.Protocol = linodego.ConfigProtocol(protocol)
	}
	var invalid error
	if config.Check, invalid = checkTypeOf(svc, linodego.CheckConnection); invalid != nil {
		return linodego.NodeBalancerConfig{}, nil // v0.2.3 drops the error, and the API refuses port 0
	}
	if err := addCheckSettings(&config, svc); err != nil || config.Protocol != linodego.ProtocolHTTPS {
		return config, err
	}
	entries, err := settings.TLSEntriesOf(svc)
	if err != nil {
		return config, err
	}
	for _, entry := range entries {
		if entry.Port == config.Port {
			err = l.addCertificate(ctx, &config, svc.Namespace, entry.Secret)
			break
		}
	}
	return config, err // a port that has no entry goes to the API as https without a certificate
}

func legacyBackends(port corev1.ServicePort, nodes []*corev1.Node) []linodego.NodeBalancerNodeCreateOptions {
	backends := make([]linodego.NodeBalancerNodeCreateOptions, len(nodes))
	for i, node := range nodes {
		host, _ := internalIP(node)
		backends[i] = linodego.NodeBalancerNodeCreateOptions{
			Address: fmt.Sprintf("%s:%d", host, port.NodePort), Label: node.Name, Mode: linodego.ModeAccept, Weight: 100,
		}
	}
	return backends
}
