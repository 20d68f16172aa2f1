package podspec

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A Port is a port number with its protocol.
type Port struct {
	Protocol corev1.Protocol
	Number   uint16
}

// NewPort takes an empty protocol to be TCP.
func NewPort(protocol corev1.Protocol, number int32) Port {
	return Port{cmp.Or(protocol, corev1.ProtocolTCP), uint16(number)}
}

func (p Port) String() string { return fmt.Sprintf("%d/%s", p.Number, p.Protocol) }

// Compare orders ports by number, then protocol.
func (p Port) Compare(q Port) int {
	return cmp.Or(cmp.Compare(p.Number, q.Number), cmp.Compare(p.Protocol, q.Protocol))
}

// containers yields those that run for the pod's whole life, sidecars included.
func containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for i := range spec.Containers {
			if !yield(&spec.Containers[i]) {
				return
			}
		}
		for i := range spec.InitContainers {
			c := &spec.InitContainers[i]
			if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && !yield(c) {
				return
			}
		}
	}
}

// Declared returns the containerPorts.
func Declared(spec *corev1.PodSpec) (ports []Port) {
	for c := range containers(spec) {
		for _, p := range c.Ports {
			ports = append(ports, NewPort(p.Protocol, p.ContainerPort))
		}
	}
	return ports
}

// Server returns the container that serves a port, and whether the specification says so. Where
// no container declares or probes the port, it is the first that declares no ports, or else the first.
func Server(spec *corev1.PodSpec, port Port) (server *corev1.Container, stated bool) {
	for c := range containers(spec) {
		if slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return NewPort(p.Protocol, p.ContainerPort) == port }) {
			return c, true
		}
	}
	for c := range containers(spec) {
		for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
			if probe != nil && port.Protocol == corev1.ProtocolTCP && probePort(probe) == intstr.FromInt32(int32(port.Number)) {
				return c, true
			}
		}
	}
	portless := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return len(c.Ports) == 0 })
	return &spec.Containers[max(portless, 0)], len(spec.Containers) == 1
}

// Probed returns the ports that the pod's probes connect to.
func Probed(spec *corev1.PodSpec) (ports []Port) {
	for probe := range probes(spec) {
		if port, ok := resolve(spec, corev1.ProtocolTCP, probePort(probe)); ok {
			ports = append(ports, port)
		}
	}
	return ports
}

func probePort(probe *corev1.Probe) intstr.IntOrString {
	switch {
	case probe.HTTPGet != nil:
		return probe.HTTPGet.Port
	case probe.TCPSocket != nil:
		return probe.TCPSocket.Port
	case probe.GRPC != nil:
		return intstr.FromInt32(probe.GRPC.Port)
	}
	return intstr.IntOrString{}
}

// Target returns the pod's port for a Service's port. It reports false for a
// name that the pod does not declare with that protocol.
func Target(spec *corev1.PodSpec, port corev1.ServicePort) (Port, bool) {
	if port.TargetPort == (intstr.IntOrString{}) {
		return NewPort(port.Protocol, port.Port), true
	}
	return resolve(spec, port.Protocol, port.TargetPort)
}

func resolve(spec *corev1.PodSpec, protocol corev1.Protocol, target intstr.IntOrString) (Port, bool) {
	want := NewPort(protocol, target.IntVal)
	if target.Type == intstr.Int {
		return want, want.Number != 0
	}
	for c := range containers(spec) {
		for _, p := range c.Ports {
			if port := NewPort(p.Protocol, p.ContainerPort); p.Name == target.StrVal && port.Protocol == want.Protocol {
				return port, true
			}
		}
	}
	return Port{}, false
}

// A HostPort is a port of the node that leads to a port of a pod.
type HostPort struct {
	Port
	Container uint16
}

// HostPorts returns the ports that the pod takes on its node. On the host's
// network those are all that it declares.
func HostPorts(spec *corev1.PodSpec) (ports []HostPort) {
	for c := range containers(spec) {
		for _, p := range c.Ports {
			if spec.HostNetwork {
				p.HostPort = p.ContainerPort
			}
			if p.HostPort != 0 {
				ports = append(ports, HostPort{NewPort(p.Protocol, p.HostPort), uint16(p.ContainerPort)})
			}
		}
	}
	return ports
}
