package gce

import (
	"bytes"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
	"github.com/lbsim/lbsim/sim"
)

func forwardingRuleKind() *kind {
	return &kind{
		collection: "forwardingRules", title: "forwarding rule", homes: inGlobal | inRegion,
		methods: "insert delete patch", quota: "FORWARDING_RULES",
		verbs: map[string]verb{
			"setTarget": setter(func(r *compute.ForwardingRule, in *compute.TargetReference) { r.Target = in.Target }),
			"setLabels": setter(func(r *compute.ForwardingRule, in *compute.RegionSetLabelsRequest) { r.Labels = in.Labels }),
		},
		schema: schemaOf(admitForwardingRule, nil),
	}
}

func isInternal(scheme string) bool { return strings.HasPrefix(scheme, "INTERNAL") }
func isManaged(scheme string) bool  { return strings.HasSuffix(scheme, "_MANAGED") }

// needsProxySubnet reports whether a rule's proxies are Envoys in the VPC.
func needsProxySubnet(rule *object) bool {
	return rule.scope.isRegion() && isManaged(bodyOf[compute.ForwardingRule](rule).LoadBalancingScheme)
}

// scheme checks the load balancing scheme of a forwarding rule or backend
// service, and reports whether it is that of a proxy.
func (d *draft) scheme(scheme *string) (proxied bool) {
	if d.ref.scope == Global {
		d.oneOf("loadBalancingScheme", scheme, "EXTERNAL", "EXTERNAL_MANAGED")
		return true
	}
	d.oneOf("loadBalancingScheme", scheme, "EXTERNAL", "EXTERNAL_MANAGED", "INTERNAL", "INTERNAL_MANAGED")
	return isManaged(*scheme)
}

func admitForwardingRule(d *draft, r *compute.ForwardingRule) {
	proxied := d.scheme(&r.LoadBalancingScheme)
	internal := isInternal(r.LoadBalancingScheme)
	d.tier(&r.NetworkTier, internal)
	d.ipv4Only(r.IpVersion)
	d.require(internal || !r.AllowGlobalAccess, "allowGlobalAccess", true, "Global access is only supported for internal forwarding rules.")
	admitRulePorts(d, r, proxied)
	if proxied {
		admitProxyTarget(d, r)
	} else {
		admitPassThroughTarget(d, r)
	}
	if d.err != nil {
		return
	}
	if d.old != nil {
		admitRuleChange(d, r, bodyOf[compute.ForwardingRule](d.old))
		return
	}
	if !internal && d.c.internalOnly {
		d.fail(refuse(http.StatusPreconditionFailed, "conditionNotMet",
			"Constraint constraints/compute.restrictLoadBalancerCreationForTypes violated for %s. Forwarding Rule %s of type %s is not allowed.",
			projectPath, d.ref.path(), policyType(d.ref.scope, r.LoadBalancingScheme)))
	}
	// The address may be given as a link to a reserved one.
	if _, isLink := parseRef(r.IPAddress); isLink {
		if o := d.resolve("IPAddress", &r.IPAddress, "addresses"); o != nil {
			r.IPAddress = bodyOf[compute.Address](o).Address
		}
	}
	if internal {
		admitInternalRuleAddress(d, r)
	} else {
		admitExternalRuleAddress(d, r)
	}
}

// policyType is the organisation policy's name for an external load balancer.
func policyType(scope Scope, scheme string) string {
	switch {
	case scope == Global && isManaged(scheme):
		return "GLOBAL_EXTERNAL_MANAGED_HTTP_HTTPS"
	case scope == Global:
		return "EXTERNAL_HTTP_HTTPS"
	case isManaged(scheme):
		return "EXTERNAL_MANAGED_HTTP_HTTPS"
	}
	return "EXTERNAL_NETWORK_TCP_UDP"
}

func admitRulePorts(d *draft, r *compute.ForwardingRule, proxied bool) {
	r.IPProtocol = strings.ToUpper(r.IPProtocol)
	if proxied {
		d.oneOf("IPProtocol", &r.IPProtocol, "TCP")
	} else {
		d.oneOf("IPProtocol", &r.IPProtocol, "TCP", "UDP", "L3_DEFAULT")
	}
	listed, ranged := len(r.Ports) > 0, r.PortRange != ""
	d.require(!(listed && ranged || r.AllPorts && (listed || ranged)), "ports", r.Ports,
		"Only one of ports, portRange and allPorts can be specified.")
	d.require(len(r.Ports) <= 5, "ports", r.Ports, "Too many ports specified. Maximum is 5.")
	d.require(r.IPProtocol != "L3_DEFAULT" || r.AllPorts, "allPorts", r.AllPorts, "The protocol L3_DEFAULT requires allPorts.")
	for i, port := range r.Ports {
		p, ok := parsePorts(port)
		d.require(ok && p.From == p.To && p.From > 0, at("ports", i), port, "Must be a port from 1 to 65535.")
	}
	ports, ok := parsePorts(r.PortRange)
	if ranged && d.require(ok && ports.From > 0, "portRange", r.PortRange, "Must be a port or a range of ports from 1 to 65535.") {
		r.PortRange = strconv.Itoa(int(ports.From)) + "-" + strconv.Itoa(int(ports.To))
	}
	switch {
	case proxied:
		d.require(ranged && ports.From == ports.To, "portRange", r.PortRange,
			"A forwarding rule for a target proxy must have exactly one port in portRange.")
	case r.LoadBalancingScheme == "INTERNAL":
		d.require(listed || r.AllPorts, "ports", r.Ports, "An internal forwarding rule must specify ports or allPorts, and not portRange.")
	case r.Target != "":
		d.require(!listed, "ports", r.Ports, "A forwarding rule for a target pool must use portRange.")
	}
}

// parsePorts reads "80" or "80-443".
func parsePorts(s string) (sim.PortRange, bool) {
	first, last, isRange := strings.Cut(s, "-")
	if !isRange {
		last = first
	}
	from, errFrom := strconv.ParseUint(first, 10, 16)
	to, errTo := strconv.ParseUint(last, 10, 16)
	return sim.PortRange{From: uint16(from), To: uint16(to)}, errFrom == nil && errTo == nil && from <= to
}

func portRanges(ports []string) []sim.PortRange {
	var ranges []sim.PortRange
	for _, port := range ports {
		r, _ := parsePorts(port)
		ranges = append(ranges, r)
	}
	return ranges
}

func allPorts() sim.PortRange { return sim.PortRange{From: 1, To: 65535} }

func portsOf(r *compute.ForwardingRule) []sim.PortRange {
	switch {
	case r.PortRange != "":
		return portRanges([]string{r.PortRange})
	case len(r.Ports) > 0:
		return portRanges(r.Ports)
	}
	return []sim.PortRange{allPorts()}
}

func admitProxyTarget(d *draft, r *compute.ForwardingRule) {
	d.require(r.BackendService == "", "backendService", r.BackendService,
		"A forwarding rule of this load balancing scheme must have a target instead.")
	proxy := d.useBeside("target", &r.Target, "targetHttpProxies", "targetHttpsProxies")
	if proxy == nil {
		return
	}
	d.requireScheme("target", d.c.follow(stringField(proxy.body, "UrlMap")).uses, r.LoadBalancingScheme)
	if d.ref.scope.isRegion() {
		d.network(&r.Network)
		d.require(d.c.proxySubnet() != nil, "target", r.Target,
			"An active proxy-only subnetwork is required in the same region and VPC as the forwarding rule.")
	}
}

// requireScheme checks that backend services suit the forwarding rules in front of them.
func (d *draft) requireScheme(field string, services []ref, scheme string) {
	for _, r := range services {
		own := bodyOf[compute.BackendService](d.c.find(r)).LoadBalancingScheme
		d.require(own == scheme, field, r.link(), "The load balancing scheme of the backend service ("+
			own+") must match that of the forwarding rule ("+scheme+").")
	}
}

func admitPassThroughTarget(d *draft, r *compute.ForwardingRule) {
	if r.LoadBalancingScheme == "EXTERNAL" && r.BackendService == "" {
		d.useBeside("target", &r.Target, "targetPools")
		d.require(r.IPProtocol != "L3_DEFAULT", "IPProtocol", r.IPProtocol, "A target pool takes only TCP or UDP.")
		return
	}
	d.require(r.Target == "", "target", r.Target, "A forwarding rule of this kind must have a backend service and no target.")
	if o := d.useBeside("backendService", &r.BackendService, "backendServices"); o != nil {
		d.requireScheme("backendService", []ref{o.ref}, r.LoadBalancingScheme)
		protocol := bodyOf[compute.BackendService](o).Protocol
		d.require(protocol == r.IPProtocol || protocol == "UNSPECIFIED", "IPProtocol", r.IPProtocol,
			"The protocol must match that of the backend service ("+protocol+").")
	}
}

// admitRuleChange lets a rule change only its target, its labels and global access.
func admitRuleChange(d *draft, r, old *compute.ForwardingRule) {
	same := *r
	same.Target, same.Labels, same.AllowGlobalAccess = old.Target, old.Labels, old.AllowGlobalAccess
	d.require(bytes.Equal(encode(&same), encode(old)), "name", old.Name,
		"Only allowGlobalAccess, labels and target can be changed in a forwarding rule.")
	d.require(r.AllowGlobalAccess == old.AllowGlobalAccess || r.LoadBalancingScheme == "INTERNAL", "allowGlobalAccess", r.AllowGlobalAccess,
		"Global access cannot be changed for this load balancing scheme.")
	if isInternal(r.LoadBalancingScheme) {
		d.subnetwork(&r.Subnetwork, r.IPAddress)
	}
}

func admitExternalRuleAddress(d *draft, r *compute.ForwardingRule) {
	if r.IPAddress == "" {
		r.IPAddress = d.allocate(alloc.Public())
	} else if o := d.c.reservation(r.IPAddress); d.require(o != nil && o.scope == d.ref.scope, "IPAddress", r.IPAddress, notAllocated) {
		a := bodyOf[compute.Address](o)
		d.require(a.AddressType == "EXTERNAL", "IPAddress", r.IPAddress, notAllocated)
		d.require(a.NetworkTier == r.NetworkTier, "IPAddress", r.IPAddress,
			"The network tier of specified IP address is "+a.NetworkTier+
				", that is different from the network tier of the forwarding rule, "+r.NetworkTier+".")
		d.require(!d.c.conflicts(r), "IPAddress", r.IPAddress, "Specified IP address is in-use and would result in a conflict.")
	}
	if len(d.c.rulesAt(r.IPAddress)) == 0 {
		d.fail(d.c.checkQuota("IN_USE_ADDRESSES", d.ref.scope))
	}
}

func admitInternalRuleAddress(d *draft, r *compute.ForwardingRule) {
	d.network(&r.Network)
	subnet := d.subnetwork(&r.Subnetwork, r.IPAddress)
	if subnet == nil || !d.require(!isProxyOnly(bodyOf[compute.Subnetwork](subnet)), "subnetwork", r.Subnetwork,
		"The forwarding rule's subnetwork must have purpose=PRIVATE.") {
		return
	}
	d.internalAddress("IPAddress", &r.IPAddress, subnet)
	if len(d.c.rulesAt(r.IPAddress)) == 0 {
		return
	}
	reserved := d.c.reservation(r.IPAddress)
	if reserved == nil || bodyOf[compute.Address](reserved).Purpose != "SHARED_LOADBALANCER_VIP" || d.c.conflicts(r) {
		d.fail(addressInUse(r.IPAddress))
	}
}

// conflicts reports whether another rule has the same address and protocol, and one of the ports.
func (c *Cloud) conflicts(r *compute.ForwardingRule) bool {
	for _, o := range c.rulesAt(r.IPAddress) {
		other := bodyOf[compute.ForwardingRule](o)
		for _, a := range portsOf(other) {
			if other.IPProtocol == r.IPProtocol &&
				slices.ContainsFunc(portsOf(r), func(b sim.PortRange) bool { return a.From <= b.To && b.From <= a.To }) {
				return true
			}
		}
	}
	return false
}

// rulesAt returns the forwarding rules at an address, sorted.
func (c *Cloud) rulesAt(address string) []*object {
	var rules []*object
	for _, o := range c.objects["forwardingRules"] {
		if bodyOf[compute.ForwardingRule](o).IPAddress == address {
			rules = append(rules, o)
		}
	}
	slices.SortFunc(rules, byRef)
	return rules
}

// rulesReaching returns the forwarding rules that lead to a resource, sorted.
func (c *Cloud) rulesReaching(o *object) []*object {
	if o.collection == "forwardingRules" {
		return []*object{o}
	}
	var rules []*object
	for _, user := range c.usersOf(o) {
		rules = append(rules, c.rulesReaching(user)...)
	}
	slices.SortFunc(rules, byRef)
	return slices.Compact(rules)
}

func frontendOf(rule *object) netip.Addr {
	return netip.MustParseAddr(bodyOf[compute.ForwardingRule](rule).IPAddress)
}
