// Package settings reads a Service's annotations as linode-cloud-controller-manager does.
package settings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/linode/linodego"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

// Prefix begins the key of every annotation that the controller reads on a Service.
const Prefix = "service.beta.kubernetes.io/linode-loadbalancer-"

// The annotations of a Node that give a backend its address.
const (
	NodePrivateIP  = "node.k8s.linode.com/private-ip"
	NodePublicIPv6 = "node.k8s.linode.com/public-ipv6"
)

const (
	ThrottleKey             = Prefix + "throttle"
	ProtocolKey             = Prefix + "protocol"
	tlsKey                  = Prefix + "tls"
	defaultProtocolKey      = Prefix + "default-protocol"
	portKey                 = Prefix + "port-"
	DefaultProxyProtocolKey = Prefix + "default-proxy-protocol"
	ProxyProtocolKey        = Prefix + "proxy-protocol"
	DefaultAlgorithmKey     = Prefix + "default-algorithm"
	DefaultStickinessKey    = Prefix + "default-stickiness"
	CheckTypeKey            = Prefix + "check-type"
	CheckPathKey            = Prefix + "check-path"
	CheckBodyKey            = Prefix + "check-body"
	CheckIntervalKey        = Prefix + "check-interval"
	CheckTimeoutKey         = Prefix + "check-timeout"
	CheckAttemptsKey        = Prefix + "check-attempts"
	CheckPassiveKey         = Prefix + "check-passive"
	UDPCheckPortKey         = Prefix + "udp-check-port"
	FirewallIDKey           = Prefix + "firewall-id"
	FirewallACLKey          = Prefix + "firewall-acl"
	PreserveKey             = Prefix + "preserve"
	BalancerIDKey           = Prefix + "nodebalancer-id"
	planKey                 = Prefix + "nodebalancer-type"
	TagsKey                 = Prefix + "tags"
	ReservedAddressKey      = Prefix + "reserved-ipv4"
	RetainAddressKey        = Prefix + "retain-reserved-ipv4"
	HostnameOnlyKey         = Prefix + "hostname-only-ingress"
	IPv6IngressKey          = Prefix + "enable-ipv6-ingress"
	IPv6BackendsKey         = Prefix + "enable-ipv6-backends"
	FrontendVPCNameKey      = Prefix + "frontend-vpc-name"
	FrontendSubnetNameKey   = Prefix + "frontend-subnet-name"
	FrontendSubnetIDKey     = Prefix + "frontend-subnet-id"
	FrontendIPv4RangeKey    = Prefix + "frontend-ipv4-range"
	FrontendIPv6RangeKey    = Prefix + "frontend-ipv6-range"
)

// Annotations returns the table of the annotations that either controller knows.
func Annotations() []annotation.Row {
	both := []annotation.Row{
		{Key: ThrottleKey, Default: "0; legacy: 20", Unread: unlessNumber,
			Meaning: "New connections a second from one client address, clamped to 0-20. 0 is no limit."},
		{Key: ProtocolKey, Default: "tcp", Unread: unreadProtocol,
			Meaning: "Legacy only: tcp, http or https, for every port."},
		{Key: tlsKey, Unread: unreadTLS,
			Meaning: "Legacy only: a JSON array of objects with tls-secret-name and port."},
		{Key: CheckTypeKey, Default: "connection; UDP: none",
			Meaning: "none, connection, http (2xx or 3xx) or http_body. The check goes to the node port."},
		{Key: CheckPathKey, Default: "/", Unread: unlessCheck("http", "http_body"), Meaning: "The path of an HTTP check."},
		{Key: CheckBodyKey, Unread: unlessCheck("http_body"), Meaning: "The regular expression that an http_body check must find."},
		{Key: CheckIntervalKey, Default: "5", Meaning: "Seconds between checks: 2-3600, and more than the timeout."},
		{Key: CheckTimeoutKey, Default: "3", Meaning: "Seconds that a check may take: 1-30."},
		{Key: CheckAttemptsKey, Default: "2", Meaning: "Failed checks that take a node out: 1-30."},
		{Key: CheckPassiveKey, Default: "true", Unread: unreadPassive,
			Meaning: "Takes a node out when a connection to it fails, or it answers a 5xx other than 501 and 505."},
	}
	newer := []annotation.Row{
		{Key: defaultProtocolKey, Default: "the port's own", Meaning: "tcp, udp, http or https, for every port, UDP ones included."},
		{Key: portKey + "*",
			Meaning: "A JSON object of strings for one port: protocol, tls-secret-name, proxy-protocol, algorithm, stickiness, udp-check-port."},
		{Key: DefaultProxyProtocolKey, Default: "none", Meaning: "none, v1 or v2. Only tcp ports can have it."},
		{Key: ProxyProtocolKey, Default: "none", Unread: outrankedBy(DefaultProxyProtocolKey), Meaning: "The older name of default-proxy-protocol."},
		{Key: DefaultAlgorithmKey, Default: "roundrobin", Meaning: "roundrobin, leastconn, source (not UDP) or ring_hash (UDP)."},
		{Key: DefaultStickinessKey, Default: "table; UDP: session", Unread: unreadStickiness,
			Meaning: "Holds a client to a node. HTTP and HTTPS: table, http_cookie or none. UDP: session, source_ip or none."},
		{Key: UDPCheckPortKey, Default: "80", Unread: unreadUDPCheckPort, Meaning: "The TCP port of the nodes that a UDP port's check goes to."},
		{Key: FirewallIDKey, Meaning: "Attaches an existing Cloud Firewall."},
		{Key: FirewallACLKey, Unread: outrankedBy(FirewallIDKey),
			Meaning: "Makes a Cloud Firewall from JSON: allowList or denyList, holding the lists ipv4 and ipv6."},
		{Key: BalancerIDKey, Meaning: "Takes over an existing NodeBalancer, and deletes the previous one unless it is preserved."},
		{Key: PreserveKey, Default: "false", Unread: unlessBoolean(PreserveKey), Meaning: "Keeps the NodeBalancer when the Service goes."},
		{Key: planKey, Default: "common", Unread: unreadPlan, Meaning: "common, premium or premium_40gb. Read only at creation."},
		{Key: TagsKey, Effect: annotation.NoTraffic, Meaning: "Tags, separated by commas, after the cluster's name."},
		{Key: ReservedAddressKey, Meaning: "A reserved IPv4 address for the NodeBalancer. Read only at creation."},
		{Key: RetainAddressKey, Default: "true", Unread: misreadRetention, Meaning: "Anything but true ends the reservation when the Service goes."},
		{Key: HostnameOnlyKey, Default: "false", Unread: unlessBoolean(HostnameOnlyKey),
			Meaning: "Leaves the IP address out of the status, so that pods go through the NodeBalancer too."},
		{Key: IPv6IngressKey, Default: "false", Effect: annotation.Partly, Unread: unlessBoolean(IPv6IngressKey),
			Meaning: "Adds the IPv6 address to the status. lbsim sends no traffic to it."},
		{Key: IPv6BackendsKey, Default: "false", Effect: annotation.Partly, Unread: unlessBoolean(IPv6BackendsKey),
			Meaning: "Registers the nodes' public IPv6 addresses. lbsim reaches those nodes over IPv4."},
	}
	unmodelled := func(key, meaning string) {
		newer = append(newer, annotation.Row{Key: key, Meaning: meaning, Effect: annotation.NotModelled})
	}
	unmodelled(Prefix+"backend-vpc-name", "The VPC through which nodes are reached, if the controller runs with --vpc-names.")
	unmodelled(Prefix+"backend-subnet-name", "The subnet of that VPC, by name.")
	unmodelled(Prefix+"backend-subnet-id", "The subnet of that VPC, by ID.")
	unmodelled(Prefix+"backend-ipv4-range", "The range in that subnet that the NodeBalancer connects from.")
	unmodelled(FrontendVPCNameKey, "The VPC that holds a private frontend.")
	unmodelled(FrontendSubnetNameKey, "The subnet of a private frontend, by name.")
	unmodelled(FrontendSubnetIDKey, "The subnet of a private frontend, by ID.")
	unmodelled(FrontendIPv4RangeKey, "The IPv4 range of a private frontend.")
	unmodelled(FrontendIPv6RangeKey, "The IPv6 range of a private frontend.")
	for i := range newer {
		newer[i].Unread = unknownToLegacy(newer[i].Unread)
	}
	return append(both, newer...)
}

// Has reports whether any of the annotations is set, even to nothing.
func Has(o metav1.Object, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, set := o.GetAnnotations()[key]
		return set
	})
}

// IsTrue takes whatever is not a Boolean for false.
func IsTrue(o metav1.Object, key string) bool {
	value, _ := strconv.ParseBool(o.GetAnnotations()[key])
	return value
}

// PlanOf returns the type of a Service's NodeBalancer, given the controller's default.
func PlanOf(o metav1.Object, byDefault string) linodego.NodeBalancerPlanType {
	plan := linodego.NodeBalancerPlanType(strings.ToLower(o.GetAnnotations()[planKey]))
	if plan == linodego.NBTypeCommon || plan == linodego.NBTypePremium || plan == linodego.NBTypePremium40GB {
		return plan
	}
	return cmp.Or(linodego.NodeBalancerPlanType(byDefault), linodego.NBTypeCommon)
}
