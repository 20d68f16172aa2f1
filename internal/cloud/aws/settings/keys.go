// Package settings is the table of AWS's Service annotations: which controller
// takes a Service, and which keys that controller reads.
package settings

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Key is the name of an annotation.
type Key string

// Prefix begins nearly every key.
const Prefix = "service.beta.kubernetes.io/aws-load-balancer-"

// The keys that a controller here acts on. The table says what each means.
const (
	Type               Key = Prefix + "type"
	TargetType         Key = Prefix + "nlb-target-type"
	Name               Key = Prefix + "name"
	Internal           Key = Prefix + "internal"
	Scheme             Key = Prefix + "scheme"
	Subnets            Key = Prefix + "subnets"
	EIPAllocations     Key = Prefix + "eip-allocations"
	PrivateAddresses   Key = Prefix + "private-ipv4-addresses"
	AddressType        Key = Prefix + "ip-address-type"
	NodeLabels         Key = Prefix + "target-node-labels"
	Tags               Key = Prefix + "additional-resource-tags"
	CrossZone          Key = Prefix + "cross-zone-load-balancing-enabled"
	IdleTimeout        Key = Prefix + "connection-idle-timeout"
	Draining           Key = Prefix + "connection-draining-enabled"
	DrainingTimeout    Key = Prefix + "connection-draining-timeout"
	ProxyProtocol      Key = Prefix + "proxy-protocol"
	ProxyProtocolPorts Key = Prefix + "proxy-protocol-per-target-group"
	Attributes         Key = Prefix + "attributes"
	GroupAttributes    Key = Prefix + "target-group-attributes"
	ListenerAttributes Key = Prefix + "listener-attributes"
	TCPUDP             Key = Prefix + "enable-tcp-udp-listener"

	Certificate     Key = Prefix + "ssl-cert"
	TLSPorts        Key = Prefix + "ssl-ports"
	TLSPolicy       Key = Prefix + "ssl-negotiation-policy"
	ALPN            Key = Prefix + "alpn-policy"
	BackendProtocol Key = Prefix + "backend-protocol"

	SourceRanges        Key = corev1.AnnotationLoadBalancerSourceRangesKey
	SecurityGroups      Key = Prefix + "security-groups"
	ExtraSecurityGroups Key = Prefix + "extra-security-groups"
	ManageNodeRules     Key = Prefix + "manage-backend-security-group-rules"
	NoSecurityGroups    Key = Prefix + "disable-nlb-sg"
	PrefixLists         Key = Prefix + "security-group-prefix-lists"
	PathMTU             Key = Prefix + "enable-icmp-for-path-mtu-discovery"

	CheckProtocol  Key = Prefix + "healthcheck-protocol"
	CheckPort      Key = Prefix + "healthcheck-port"
	CheckPath      Key = Prefix + "healthcheck-path"
	CheckInterval  Key = Prefix + "healthcheck-interval"
	CheckTimeout   Key = Prefix + "healthcheck-timeout"
	CheckHealthy   Key = Prefix + "healthcheck-healthy-threshold"
	CheckUnhealthy Key = Prefix + "healthcheck-unhealthy-threshold"
	CheckCodes     Key = Prefix + "healthcheck-success-codes"

	AccessLog         Key = Prefix + "access-log-enabled"
	AccessLogBucket   Key = Prefix + "access-log-s3-bucket-name"
	AccessLogPrefix   Key = Prefix + "access-log-s3-bucket-prefix"
	AccessLogInterval Key = Prefix + "access-log-emit-interval"
)

// Lookup returns the annotation's value, and whether the Service has it.
func (k Key) Lookup(svc *corev1.Service) (string, bool) {
	value, set := svc.Annotations[string(k)]
	return value, set
}

// In returns the annotation's value, or "".
func (k Key) In(svc *corev1.Service) string { return svc.Annotations[string(k)] }

// Pairs reads "a=1,b,c=3" as cloud-provider-aws does. A bare key has the value "", and a second "=" ends a value.
func (k Key) Pairs(svc *corev1.Service) map[string]string {
	m := map[string]string{}
	for _, item := range k.List(svc) {
		if parts := append(strings.Split(item, "="), ""); parts[0] != "" {
			m[parts[0]] = parts[1]
		}
	}
	return m
}

// StrictPairs reads "a=1,b=2" as the AWS Load Balancer Controller does, for which a bare key is malformed.
func (k Key) StrictPairs(svc *corev1.Service) (m map[string]string, wellFormed bool) {
	m, wellFormed = map[string]string{}, true
	for _, item := range k.List(svc) {
		name, value, ok := strings.Cut(item, "=")
		m[name], wellFormed = value, wellFormed && ok && name != ""
	}
	return m, wellFormed
}

// Or returns the annotation's value, even an empty one, or else fallback.
func (k Key) Or(svc *corev1.Service, fallback string) string {
	if value, set := k.Lookup(svc); set {
		return value
	}
	return fallback
}

// Set reports whether the Service has the annotation.
func (k Key) Set(svc *corev1.Service) bool {
	_, set := k.Lookup(svc)
	return set
}

// List returns the items of a comma-separated value, trimmed, without empty ones.
func (k Key) List(svc *corev1.Service) []string {
	var items []string
	for item := range strings.SplitSeq(k.In(svc), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Short is the key as operators say it, without its domain.
func (k Key) Short() string {
	_, name, _ := strings.Cut(string(k), "/")
	return name
}

// LBCName is the upstream project of the AWS Load Balancer Controller.
const LBCName = "aws-load-balancer-controller"
