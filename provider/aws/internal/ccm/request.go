package ccm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	corev1 "k8s.io/api/core/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// A request is a Service that passed the checks made before any API call.
type request struct {
	svc      *corev1.Service
	name     string
	internal bool
	sources  []string
	// A Classic balancer has listeners, an NLB has ports.
	listeners []elbtypes.Listener
	ports     []nlbPort
	instances []instance
}

// newRequest refuses in upstream's order, so that a Service with two faults gets the same event.
func newRequest(svc *corev1.Service) (*request, error) {
	if err := checkAnnotations(svc); err != nil {
		return nil, err
	}
	ports := svc.Spec.Ports
	switch {
	case svc.Spec.SessionAffinity != corev1.ServiceAffinityNone:
		return nil, fmt.Errorf("unsupported load balancer affinity: %v", svc.Spec.SessionAffinity)
	case len(ports) == 0:
		return nil, errors.New("requested load balancer with no ports")
	case slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Protocol != ports[0].Protocol }):
		return nil, errors.New("mixed protocol is not supported for LoadBalancer")
	}
	sources, err := servicehelpers.GetLoadBalancerSourceRanges(svc)
	if err != nil {
		return nil, err
	}
	if p := ports[0].Protocol; p != corev1.ProtocolTCP && (p != corev1.ProtocolUDP || !isNLB(svc)) {
		return nil, fmt.Errorf("Protocol %s not supported by LoadBalancer", p)
	}
	internal := settings.Internal.In(svc)
	r := &request{svc: svc, name: nameOf(svc), internal: internal != "" && internal != "false", sources: slices.Sorted(maps.Keys(sources))}
	for _, port := range ports {
		if err := r.addPort(port); err != nil {
			return nil, err
		}
	}
	if svc.Spec.LoadBalancerIP != "" {
		return nil, errors.New("LoadBalancerIP cannot be specified for AWS ELB")
	}
	return r, nil
}

func (r *request) addPort(port corev1.ServicePort) error {
	switch {
	case port.NodePort == 0:
		return nil // passed over without a word
	case isNLB(r.svc):
		p, err := newNLBPort(r.svc, port)
		r.ports = append(r.ports, p)
		return err
	}
	listener, err := classicListener(r.svc, port)
	r.listeners = append(r.listeners, listener)
	return err
}

// checkAnnotations follows aws_validations.go.
func checkAnnotations(svc *corev1.Service) error {
	if ingress := svc.Status.LoadBalancer.Ingress; len(ingress) > 0 {
		// The hostname is the only record of which kind was made.
		if wasClassic := strings.HasSuffix(ingress[0].Hostname, ".elb.amazonaws.com"); wasClassic == isNLB(svc) {
			wanted := "Classic Load Balancer"
			if isNLB(svc) {
				wanted = "NLB"
			}
			return fmt.Errorf("cannot update Load Balancer Type annotation %q after creation for %s", settings.Type, wanted)
		}
	}
	if isNLB(svc) && settings.ExtraSecurityGroups.Set(svc) {
		return fmt.Errorf("BYO extra security group annotation %q is not supported by NLB", settings.ExtraSecurityGroups)
	}
	if !isNLB(svc) && settings.GroupAttributes.Set(svc) {
		return errors.New("target group attributes annotation is only supported for NLB")
	}
	return api.Wrap("error validating target group attributes", checkGroupAttributes(svc))
}

func checkGroupAttributes(svc *corev1.Service) error {
	attributes := settings.GroupAttributes.Pairs(svc)
	udp := slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.Protocol == corev1.ProtocolUDP })
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		switch value := attributes[key]; {
		case value == "":
			return fmt.Errorf("attribute value is empty for %q", key)
		case key != api.PreserveClientIP && key != api.ProxyProtocol:
			return fmt.Errorf("the attribute %q is not supported by the controller or is invalid", key)
		case value != "true" && value != "false":
			return fmt.Errorf("invalid attribute value for %q: %s", key, value)
		case key == api.PreserveClientIP && value == "false" && udp:
			return errors.New("client IP preservation can't be disabled for UDP ports")
		}
	}
	return nil
}

// certificateFor returns the certificate with which a port ends TLS, or "". The
// list of ports is not trimmed, so "443, 8443" leaves 8443 plain.
func certificateFor(svc *corev1.Service, port corev1.ServicePort) string {
	list := settings.TLSPorts.In(svc)
	chosen := list == "" || list == "*" || slices.ContainsFunc(strings.Split(list, ","), func(item string) bool {
		if number, err := strconv.Atoi(item); err == nil {
			return number == int(port.Port)
		}
		return item == port.Name
	})
	if !chosen {
		return ""
	}
	return settings.Certificate.In(svc)
}

// A reader parses annotations and keeps the first error. An empty value is as good as none.
type reader struct {
	svc *corev1.Service
	err error
}

func (r *reader) check(key settings.Key, err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("error parsing service annotation: %s=%s", key, key.In(r.svc))
	}
}

func (r *reader) flag(key settings.Key) bool {
	value, err := strconv.ParseBool(cmp.Or(key.In(r.svc), "false"))
	r.check(key, err)
	return value
}

func (r *reader) number(key settings.Key) *int32 {
	if key.In(r.svc) == "" {
		return nil
	}
	value, err := strconv.ParseInt(key.In(r.svc), 10, 32)
	r.check(key, err)
	return new(int32(value))
}

// A cadence is the numbers of a health check.
type cadence struct{ interval, timeout, healthy, unhealthy int32 }

// override applies the Service's annotations, and returns the first that is no number.
func (c *cadence) override(svc *corev1.Service) (settings.Key, error) {
	for _, field := range []struct {
		key   settings.Key
		value *int32
	}{
		{settings.CheckInterval, &c.interval}, {settings.CheckTimeout, &c.timeout},
		{settings.CheckHealthy, &c.healthy}, {settings.CheckUnhealthy, &c.unhealthy},
	} {
		if text, set := field.key.Lookup(svc); set {
			value, err := strconv.ParseInt(text, 10, 0)
			if err != nil {
				return field.key, err
			}
			*field.value = int32(value)
		}
	}
	return "", nil
}
