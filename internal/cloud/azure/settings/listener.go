package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
)

// A Listener is a load-balancing rule and its probe, without the IDs of a particular balancer.
type Listener struct {
	Name                      string
	Protocol                  armnetwork.TransportProtocol
	FrontendPort, BackendPort int32
	FloatingIP, Reset         bool
	IdleMinutes               int32
	Distribution              armnetwork.LoadDistribution
	// Probe is zero if there is none.
	Probe Probe
}

type Probe struct {
	Name            string
	Protocol        armnetwork.ProbeProtocol
	Port            int32
	Path            string
	Interval, Count int32
}

const SharedProbeName = "cluster-service-shared-health-probe"

// Listeners follows getExpectedLBRules in upstream's azure_loadbalancer.go.
func (s Service) Listeners(sharedProbe bool) ([]Listener, error) {
	common, err := s.commonProbe(sharedProbe)
	if err != nil {
		return nil, err
	}
	base, err := s.baseListener()
	if err != nil {
		return nil, err
	}
	if s.allPorts() && len(s.Spec.Ports) > 0 {
		return []Listener{s.listenerForAllPorts(base, common)}, nil
	}
	var listeners []Listener
	for _, port := range s.Spec.Ports {
		if s.Flag(portKey(keyNoRule, port.Port)) {
			continue
		}
		l := base
		l.Name, l.FrontendPort, l.BackendPort = s.ruleName(port.Protocol, port.Port), port.Port, port.Port
		switch {
		case isTCP(port):
			l.Protocol = armnetwork.TransportProtocolTCP
		case port.Protocol == corev1.ProtocolUDP:
			l.Protocol, l.Reset = armnetwork.TransportProtocolUDP, false
		case !s.Flag(KeyInternal):
			return nil, errors.New("SCTP is only supported on standard loadbalancer in internal mode")
		default:
			l.Protocol, l.Reset = armnetwork.TransportProtocolAll, false
		}
		if s.Flag(KeyNoFloatingIP) {
			l.FloatingIP, l.BackendPort = false, port.NodePort
		}
		if !s.Flag(portKey(keyNoProbe, port.Port)) {
			if l.Probe, err = s.probeFor(port, l.Name, common); err != nil {
				return nil, err
			}
		}
		listeners = append(listeners, l)
	}
	return listeners, nil
}

func (s Service) baseListener() (Listener, error) {
	l := Listener{FloatingIP: true, Reset: !s.Flag(keyNoReset), Distribution: armnetwork.LoadDistributionDefault}
	if s.Spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		l.Distribution = armnetwork.LoadDistributionSourceIP
	}
	var err error
	if l.IdleMinutes, err = s.number(keyIdleTimeout, 4); err == nil && (l.IdleMinutes < 4 || l.IdleMinutes > 100) {
		err = fmt.Errorf("error parsing idle timeout key: %s, err: idle timeout value must be a whole number representing "+
			"minutes between 4 and 100, actual value: %d", keyIdleTimeout, l.IdleMinutes)
	}
	return l, err
}

// listenerForAllPorts takes the first probe that can be built, and as upstream passes over errors.
func (s Service) listenerForAllPorts(l Listener, common Probe) Listener {
	l.Name, l.Protocol, l.Probe = s.ruleName(s.Spec.Ports[0].Protocol, s.Spec.Ports[0].Port), armnetwork.TransportProtocolAll, common
	for _, port := range s.Spec.Ports {
		if l.Probe.Name == "" {
			l.Probe, _ = s.probeFor(port, l.Name, Probe{})
		}
	}
	return l
}

// commonProbe returns the probe that all of the Service's ports share, if there is one.
func (s Service) commonProbe(shared bool) (Probe, error) {
	kubeProxy := Probe{SharedProbeName, armnetwork.ProbeProtocolHTTP, 10256, "/healthz", 5, 2}
	switch {
	case !s.local() && shared:
		return kubeProxy, nil
	case !s.local() || s.Flag(keyPrivateLink) && s.Flag(keyLinkProxy):
		return Probe{}, nil
	}
	kubeProxy.Name, kubeProxy.Port = s.ruleName(corev1.ProtocolTCP, s.Spec.HealthCheckNodePort), s.Spec.HealthCheckNodePort
	return s.timed(kubeProxy, s.Spec.HealthCheckNodePort)
}

// probeFor follows upstream's azure_loadbalancer_healthprobe.go.
func (s Service) probeFor(port corev1.ServicePort, name string, common Probe) (Probe, error) {
	if !isTCP(port) || common.Name == SharedProbeName {
		return common, nil
	}
	p := Probe{Name: name, Port: port.NodePort}
	key := portKey(keyPortProbe+probePort, port.Port)
	if text, found := s.Lookup(key); found {
		var err error
		if p.Port, err = s.probePort(text); err != nil {
			return Probe{}, fmt.Errorf("failed to parse annotation %s: %w", key, err)
		}
	} else if common.Name != "" {
		return common, nil
	}

	protocol, found := s.Lookup(portKey(keyPortProbe+probeProtocol, port.Port))
	if !found && port.AppProtocol != nil {
		protocol = *port.AppProtocol
	} else if !found {
		protocol, _ = s.Lookup(keyProbe + probeProtocol)
	}
	if p.Protocol = protocolOfProbe(protocol); p.Protocol != armnetwork.ProbeProtocolTCP {
		if p.Path, found = s.Lookup(s.probeKey(probePath, port.Port)); !found {
			p.Path = "/"
		}
	}
	return s.timed(p, port.Port)
}

func protocolOfProbe(text string) armnetwork.ProbeProtocol {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "http":
		return armnetwork.ProbeProtocolHTTP
	case "https":
		return armnetwork.ProbeProtocolHTTPS
	}
	return armnetwork.ProbeProtocolTCP
}

func (s Service) probePort(text string) (int32, error) {
	number, err := strconv.Atoi(text)
	for _, p := range s.Spec.Ports {
		if err == nil && int(p.Port) == number || err != nil && strings.EqualFold(p.Name, text) {
			return p.NodePort, nil
		}
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("port %s not found in service", text)
	case number < 0 || number > 65535:
		return 0, fmt.Errorf("port %d is out of range", number)
	}
	return int32(number), nil
}

// probeKey returns the port's own key for a setting if that is set, or else the Service's.
func (s Service) probeKey(setting string, port int32) string {
	own := portKey(keyPortProbe+setting, port)
	if _, found := s.Annotations[own]; found {
		return own
	}
	return keyProbe + setting
}

// timed gives p the interval and the count that are set for a port.
func (s Service) timed(p Probe, port int32) (Probe, error) {
	// The least that is allowed is also the default.
	read := func(setting string, least int32) (int32, error) {
		key := s.probeKey(setting, port)
		n, err := s.number(key, least)
		if err == nil && n < least {
			err = fmt.Errorf("failed to parse annotation %s: the minimum value of %s is %d", key, setting, least)
		}
		return n, err
	}
	var err error
	if p.Count, err = read(probeCount, 2); err != nil {
		return Probe{}, err
	}
	if p.Interval, err = read(probeInterval, 5); err != nil {
		return Probe{}, err
	}
	if int64(p.Interval)*int64(p.Count) >= 120 {
		return Probe{}, errors.New("total probe should be less than 120, please adjust interval and number of probe accordingly")
	}
	return p, nil
}
