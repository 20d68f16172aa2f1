package lbc

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// A serviceModel is the balancer that a Service asks for (upstream's pkg/service).
type serviceModel struct {
	*model
	svc     *corev1.Service
	sources []string
	// byAddress is for a balancer without security groups: the nodes' rules then name address ranges.
	byAddress bool
}

func (c *Controller) buildModel(ctx context.Context, svc *corev1.Service) (*serviceModel, error) {
	id, auto := stackID(provider.ObjectOf(serviceKind, svc)), settings.IsAuto(svc)
	m := &serviceModel{model: &model{id: id, auto: auto, kind: types.LoadBalancerTypeEnumNetwork}, svc: svc}
	err := c.findExisting(ctx, m.model)
	if err != nil {
		return nil, err
	}
	read := &reader{svc: svc, flags: c.flags.For(auto)}
	m.scheme = m.readScheme(read)
	if kind := settings.AddressType.Or(svc, "ipv4"); kind != "ipv4" && kind != "dualstack" {
		read.fail("unknown IPAddressType: %s", kind)
	}
	if read.err != nil {
		return nil, read.err
	}
	if settings.Subnets.Set(svc) {
		m.subnets, err = c.namedSubnets(ctx, settings.Subnets.List(svc))
	} else {
		m.subnets, err = c.usualSubnets(ctx, m.model)
	}
	if err != nil {
		return nil, err
	}
	m.attributes = read.balancerAttributes()
	m.sources = read.sources()
	if m.readSecurity(read, c.Cluster); read.err != nil {
		return nil, read.err
	}
	if err := c.findGroups(ctx, m.model); err != nil {
		return nil, err
	}
	m.tags = read.pairs(settings.Tags)
	m.mappings = m.readMappings(read)
	m.name = settings.Name.Or(svc, api.Name(svc.Namespace, svc.Name, c.Cluster, string(svc.UID), string(m.scheme)))
	if len(m.name) > 32 {
		read.fail("load balancer name cannot be longer than 32 characters")
	}
	m.listeners, m.groups = read.listeners(c.Cluster)
	if read.err != nil {
		return nil, read.err
	}
	for i := range m.listeners {
		m.listeners[i].tags, m.groups[i].tags = m.tags, m.tags
		if m.groups[i].networking, err = c.networkingByAddress(ctx, m, m.groups[i]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// readScheme keeps an existing balancer's scheme when no annotation names one.
func (m *serviceModel) readScheme(r *reader) types.LoadBalancerSchemeEnum {
	switch scheme := types.LoadBalancerSchemeEnum(settings.Scheme.In(r.svc)); {
	case settings.Scheme.Set(r.svc):
		if !slices.Contains(scheme.Values(), scheme) {
			r.fail("unknown scheme: %s", scheme)
		}
		return scheme
	case !settings.Internal.Set(r.svc) && m.existing != nil:
		return m.existing.resource.Scheme
	case r.flag(settings.Internal, r.flags.Scheme() == "internal"):
		return types.LoadBalancerSchemeEnumInternal
	}
	return types.LoadBalancerSchemeEnumInternetFacing
}

// balancerAttributes lets the older, single annotations win over the list.
func (r *reader) balancerAttributes() api.Attributes {
	attributes := r.pairs(settings.Attributes)
	const routing = "dns_record.client_routing_policy"
	policies := []string{"any_availability_zone", "partial_availability_zone_affinity", "availability_zone_affinity"}
	if policy, set := attributes[routing]; set && !slices.Contains(policies, policy) {
		r.fail("invalid %s set in annotation %s: got '%s' expected one of ['%s']",
			routing, settings.Attributes.Short(), policy, strings.Join(policies, "', '"))
	}
	if r.flag(settings.AccessLog, false) {
		logs := map[string]string{
			api.AccessLog: "true", api.AccessLogBucket: settings.AccessLogBucket.In(r.svc), api.AccessLogPrefix: settings.AccessLogPrefix.In(r.svc),
		}
		maps.DeleteFunc(logs, func(_, value string) bool { return value == "" })
		maps.Copy(attributes, logs)
	}
	if settings.CrossZone.Set(r.svc) {
		attributes[api.CrossZone] = strconv.FormatBool(r.flag(settings.CrossZone, false))
	}
	return attributes
}

// sources returns the IPv4 ranges of the clients to admit. It is nil if the Service names no range at all.
func (r *reader) sources() []string {
	listed := r.svc.Spec.LoadBalancerSourceRanges
	if len(listed) == 0 {
		listed = settings.SourceRanges.List(r.svc)
	}
	if len(listed) == 0 {
		return nil
	}
	sources := []string{}
	for _, cidr := range listed {
		switch prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr)); {
		case err != nil:
			r.fail("%w", err)
		case prefix.Addr().Is4():
			sources = append(sources, prefix.Masked().String())
		case settings.AddressType.In(r.svc) != "dualstack":
			r.fail("unsupported v6 cidr %s when lb is not dualstack", cidr)
		}
	}
	return sources
}

// readMappings pairs Elastic IPs with subnets by position, and private addresses by range.
func (m *serviceModel) readMappings(r *reader) []types.SubnetMapping {
	mappings := api.Map(m.subnets, func(s ec2types.Subnet) types.SubnetMapping { return types.SubnetMapping{SubnetId: s.SubnetId} })
	switch allocations := settings.EIPAllocations.List(r.svc); {
	case !settings.EIPAllocations.Set(r.svc):
	case m.internal():
		r.fail("EIP allocations can only be set for internet facing load balancers")
	case len(allocations) != len(mappings):
		r.fail("count of EIP allocations (%d) and subnets (%d) must match", len(allocations), len(mappings))
	default:
		for i := range mappings {
			mappings[i].AllocationId = &allocations[i]
		}
	}
	switch addresses := settings.PrivateAddresses.List(r.svc); {
	case !settings.PrivateAddresses.Set(r.svc):
	case !m.internal():
		r.fail("private IPv4 addresses can only be set for internal load balancers")
	case len(addresses) != len(mappings):
		r.fail("count of private IPv4 addresses (%d) and subnets (%d) must match", len(addresses), len(mappings))
	default:
		for i, subnet := range m.subnets {
			mappings[i].PrivateIPv4Address = r.addressIn(subnet, addresses)
		}
	}
	return mappings
}

func (r *reader) addressIn(subnet ec2types.Subnet, addresses []string) *string {
	cidr, _ := netip.ParsePrefix(aws.ToString(subnet.CidrBlock)) // an invalid prefix contains nothing
	var inside []string
	for _, text := range addresses {
		address, err := netip.ParseAddr(text)
		if err != nil {
			r.fail("private IPv4 addresses must be valid IP address: %s", text)
		}
		if cidr.Contains(address) {
			inside = append(inside, text)
		}
	}
	if len(inside) != 1 {
		r.fail("expect one private IPv4 address configured for subnet: %s", aws.ToString(subnet.SubnetId))
		return nil
	}
	return &inside[0]
}
