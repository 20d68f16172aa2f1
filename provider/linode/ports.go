package linode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

func oneOf[T ~string](value T, allowed ...T) bool { return slices.Contains(allowed, value) }

func (c *current) configFor(ctx context.Context, svc *corev1.Service, port corev1.ServicePort) (linodego.NodeBalancerConfig, error) {
	config := linodego.NodeBalancerConfig{Port: int(port.Port)}
	own, err := settings.OverridesOf(svc, port)
	if err != nil {
		return config, err
	}
	config.Protocol = own.ProtocolOf(svc, port)
	config.ProxyProtocol = linodego.ConfigProxyProtocol(
		settings.Setting(svc, own.ProxyProtocol, "none", settings.DefaultProxyProtocolKey, settings.ProxyProtocolKey))
	config.Algorithm = linodego.ConfigAlgorithm(settings.Setting(svc, own.Algorithm, "roundrobin", settings.DefaultAlgorithmKey))
	switch {
	case !oneOf(config.Protocol, "tcp", "udp", "http", "https"):
		err = fmt.Errorf("invalid protocol: %q specified", config.Protocol)
	case !oneOf(config.ProxyProtocol, "none", "v1", "v2"):
		err = fmt.Errorf("invalid NodeBalancer proxy protocol value '%s'", config.ProxyProtocol)
	case config.Protocol == linodego.ProtocolUDP:
		err = finishUDP(&config, svc, own)
	default:
		err = finishTCP(&config, svc, own)
	}
	if err != nil {
		return config, err
	}

	// The Service's protocol picks the default check, even where an annotation overrides it.
	usual := linodego.CheckConnection
	if port.Protocol == corev1.ProtocolUDP {
		usual = linodego.CheckNone
	}
	if config.Check, err = checkTypeOf(svc, usual); err != nil {
		return config, err
	}
	if err := addCheckSettings(&config, svc); err != nil || config.Protocol != linodego.ProtocolHTTPS {
		return config, err
	}
	if own.TLSSecretName == "" {
		return config, fmt.Errorf("TLS secret name for port %d is not specified", port.Port)
	}
	err = c.addCertificate(ctx, &config, svc.Namespace, own.TLSSecretName)
	return config, err
}

func finishTCP(config *linodego.NodeBalancerConfig, svc *corev1.Service, own settings.PortOverrides) error {
	if !oneOf(config.Algorithm, "roundrobin", "leastconn", "source") {
		return fmt.Errorf("invalid algorithm: %q specified for TCP/HTTP/HTTPS protocol", config.Algorithm)
	}
	if config.Protocol == linodego.ProtocolTCP {
		return nil // stickiness is never sent for tcp, although the API would take "table"
	}
	return addStickiness(config, svc, own, "table", "none", "http_cookie")
}

func finishUDP(config *linodego.NodeBalancerConfig, svc *corev1.Service, own settings.PortOverrides) error {
	switch {
	case config.ProxyProtocol != linodego.ProxyProtocolNone:
		return fmt.Errorf("proxy protocol [%s] is not supported for UDP", config.ProxyProtocol)
	case !oneOf(config.Algorithm, "roundrobin", "leastconn", "ring_hash"):
		return fmt.Errorf("invalid algorithm: %q specified for UDP protocol", config.Algorithm)
	case own.TLSSecretName != "":
		return errors.New("specifying TLS secret name is not supported for UDP")
	}
	var err error
	if config.UDPCheckPort, err = strconv.Atoi(settings.Setting(svc, own.UDPCheckPort, "80", settings.UDPCheckPortKey)); err != nil {
		return err
	}
	if config.UDPCheckPort < 1 || config.UDPCheckPort > 65535 {
		return fmt.Errorf("UDPCheckPort must be between 1 and 65535, got %d", config.UDPCheckPort)
	}
	return addStickiness(config, svc, own, "session", "none", "source_ip")
}

// addStickiness takes the first of the allowed values as the default.
func addStickiness(config *linodego.NodeBalancerConfig, svc *corev1.Service, own settings.PortOverrides, allowed ...string) error {
	stickiness := settings.Setting(svc, own.Stickiness, allowed[0], settings.DefaultStickinessKey)
	if !oneOf(stickiness, allowed...) {
		return fmt.Errorf("invalid stickiness: %q specified for %s protocol", stickiness, strings.ToUpper(string(config.Protocol)))
	}
	config.Stickiness = linodego.ConfigStickiness(stickiness)
	return nil
}

func checkTypeOf(svc *corev1.Service, otherwise linodego.ConfigCheck) (linodego.ConfigCheck, error) {
	check, set := svc.Annotations[settings.CheckTypeKey]
	if !set {
		return otherwise, nil
	}
	if !oneOf(check, "none", "connection", "http", "http_body") {
		return "", fmt.Errorf("invalid health check type: %q specified in annotation: %q", check, settings.CheckTypeKey)
	}
	return linodego.ConfigCheck(check), nil
}

// addCheckSettings fills in the rest of a config that has its protocol and its type of check.
func addCheckSettings(config *linodego.NodeBalancerConfig, svc *corev1.Service) error {
	if oneOf(config.Check, linodego.CheckHTTP, linodego.CheckHTTPBody) {
		config.CheckPath = cmp.Or(svc.Annotations[settings.CheckPathKey], "/")
	}
	if config.Check == linodego.CheckHTTPBody {
		if config.CheckBody = svc.Annotations[settings.CheckBodyKey]; config.CheckBody == "" {
			return fmt.Errorf("for health check type http_body need body regex annotation %s", settings.CheckBodyKey)
		}
	}
	var err error
	if config.CheckInterval, err = parsed(svc, settings.CheckIntervalKey, 5, strconv.Atoi); err != nil {
		return err
	}
	if config.CheckTimeout, err = parsed(svc, settings.CheckTimeoutKey, 3, strconv.Atoi); err != nil {
		return err
	}
	if config.CheckAttempts, err = parsed(svc, settings.CheckAttemptsKey, 2, strconv.Atoi); err != nil {
		return err
	}
	if config.Protocol != linodego.ProtocolUDP {
		config.CheckPassive, err = parsed(svc, settings.CheckPassiveKey, true, strconv.ParseBool)
	}
	return err
}

// parsed returns the parser's error bare, as upstream does: the event does not name the annotation.
func parsed[T any](svc *corev1.Service, key string, otherwise T, parse func(string) (T, error)) (T, error) {
	if value, set := svc.Annotations[key]; set {
		return parse(value)
	}
	return otherwise, nil
}

func backendsFor(
	svc *corev1.Service, port corev1.ServicePort, protocol linodego.ConfigProtocol, nodes []*corev1.Node,
) ([]linodego.NodeBalancerNodeCreateOptions, error) {
	backends := make([]linodego.NodeBalancerNodeCreateOptions, len(nodes))
	for i, node := range nodes {
		host, err := backendHost(svc, node)
		if err != nil {
			return nil, fmt.Errorf("failed to build NodeBalancer node config options for node %s: %w", node.Name, err)
		}
		name := node.Name
		if len(name) < 3 {
			name = "node-" + name
		}
		backends[i] = linodego.NodeBalancerNodeCreateOptions{
			Address: net.JoinHostPort(host, strconv.Itoa(int(port.NodePort))), Label: name[:min(len(name), 32)], Weight: 100,
		}
		if protocol != linodego.ProtocolUDP {
			backends[i].Mode = linodego.ModeAccept
		}
	}
	return backends, nil
}

func backendHost(svc *corev1.Service, node *corev1.Node) (string, error) {
	if settings.IsTrue(svc, settings.IPv6BackendsKey) {
		public, err := netip.ParsePrefix(node.Annotations[settings.NodePublicIPv6])
		if err != nil || !public.Addr().Is6() {
			return "", fmt.Errorf("service %s/%s requested IPv6 backends but node %s does not have a public IPv6 address",
				svc.Namespace, svc.Name, node.Name)
		}
		return public.Addr().String(), nil
	}
	if address, set := node.Annotations[settings.NodePrivateIP]; set {
		return address, nil
	}
	if address, found := internalIP(node); found {
		return address, nil
	}
	return "", fmt.Errorf("no internal IP found for node %s", node.Name)
}

// checkFrontend makes upstream's own checks of the frontend annotations. The VPC frontend itself is not modelled.
func checkFrontend(svc *corev1.Service) error {
	for _, r := range []struct{ family, key string }{{"IPv4", settings.FrontendIPv4RangeKey}, {"IPv6", settings.FrontendIPv6RangeKey}} {
		if cidr := svc.Annotations[r.key]; cidr != "" {
			if _, _, err := net.ParseCIDR(cidr); err != nil {
				return fmt.Errorf("invalid frontend %s range '%s': %w", r.family, cidr, err)
			}
		}
	}
	switch {
	case settings.Has(svc, settings.FrontendSubnetIDKey):
		if _, err := strconv.Atoi(svc.Annotations[settings.FrontendSubnetIDKey]); err != nil {
			return fmt.Errorf("invalid frontend subnet ID: %w", err)
		}
	case svc.Annotations[settings.FrontendVPCNameKey] != "" && svc.Annotations[settings.FrontendSubnetNameKey] != "":
	case settings.Has(svc, settings.FrontendVPCNameKey, settings.FrontendSubnetNameKey,
		settings.FrontendIPv4RangeKey, settings.FrontendIPv6RangeKey):
		return errors.New("frontend VPC configuration requires either subnet-id or both vpc-name and subnet-name annotations")
	}
	return nil
}
