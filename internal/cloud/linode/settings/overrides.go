package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"
)

// PortOverrides is the JSON in a port-N annotation.
type PortOverrides struct {
	TLSSecretName string `json:"tls-secret-name"`
	Protocol      string `json:"protocol"`
	ProxyProtocol string `json:"proxy-protocol"`
	Algorithm     string `json:"algorithm"`
	Stickiness    string `json:"stickiness"`
	UDPCheckPort  string `json:"udp-check-port"`
}

func OverridesOf(svc *corev1.Service, port corev1.ServicePort) (PortOverrides, error) {
	var own PortOverrides
	raw, set := svc.Annotations[portKey+strconv.Itoa(int(port.Port))]
	if !set {
		return own, nil
	}
	err := json.Unmarshal([]byte(raw), &own)
	return own, err
}

// Setting returns, in lower case, the port's own value, or that of the first annotation that is set, or the default.
func Setting(svc *corev1.Service, own, otherwise string, keys ...string) string {
	if own != "" {
		return strings.ToLower(own)
	}
	for _, key := range keys {
		if value, set := svc.Annotations[key]; set {
			return strings.ToLower(value)
		}
	}
	return strings.ToLower(otherwise)
}

func (own PortOverrides) ProtocolOf(svc *corev1.Service, port corev1.ServicePort) linodego.ConfigProtocol {
	return linodego.ConfigProtocol(Setting(svc, own.Protocol, string(cmp.Or(port.Protocol, corev1.ProtocolTCP)), defaultProtocolKey))
}

// A tlsEntry is one element of the JSON array in the tls annotation.
type tlsEntry struct {
	Secret string `json:"tls-secret-name"`
	Port   int    `json:"port"`
}

func TLSEntriesOf(svc *corev1.Service) ([]tlsEntry, error) {
	raw, set := svc.Annotations[tlsKey]
	if !set {
		return nil, fmt.Errorf("annotation %s must be specified", tlsKey)
	}
	var entries []tlsEntry
	err := json.Unmarshal([]byte(raw), &entries)
	return entries, err
}

// A Port is what a controller makes of one port of a Service.
type Port struct {
	Number int32
	// Protocol is in lower case, and may be one that the controller refuses.
	Protocol string
	// Secret is the TLS Secret that is named for the port. It is read only for https.
	Secret string
}

// Ports reads a Service's ports as today's controller does, or as the legacy one. It passes over JSON that is malformed.
func Ports(svc *corev1.Service, legacy bool) []Port {
	ports := make([]Port, len(svc.Spec.Ports))
	for i, port := range svc.Spec.Ports {
		own, _ := OverridesOf(svc, port)
		ports[i] = Port{port.Port, string(own.ProtocolOf(svc, port)), own.TLSSecretName}
		if legacy {
			ports[i] = Port{Number: port.Port, Protocol: Setting(svc, "", "tcp", ProtocolKey)}
			entries, _ := TLSEntriesOf(svc)
			if at := slices.IndexFunc(entries, func(e tlsEntry) bool { return e.Port == int(port.Port) }); at >= 0 {
				ports[i].Secret = entries[at].Secret
			}
		}
	}
	return ports
}
