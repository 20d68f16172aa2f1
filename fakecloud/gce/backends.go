package gce

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/sim"
)

func backendServiceKind() *kind {
	return &kind{
		collection: "backendServices", title: "backend service", homes: inGlobal | inRegion,
		methods: "insert delete update patch", quota: "BACKEND_SERVICES", guarded: true,
		verbs: map[string]verb{
			"getHealth": query(backendHealth),
			"setSecurityPolicy": setter(func(s *compute.BackendService, in *compute.SecurityPolicyReference) {
				s.SecurityPolicy = in.SecurityPolicy
			}),
			"addSignedUrlKey": setter(func(s *compute.BackendService, in *compute.SignedUrlKey) { setSignedKey(s, in.KeyName, true) }),
			"deleteSignedUrlKey": {writes: true, run: func(c *Cloud, o *object, r *request) (any, *apiError) {
				s := *bodyOf[compute.BackendService](o)
				setSignedKey(&s, r.query.Get("keyName"), false)
				return nil, c.save(&draft{ref: o.ref, old: o}, &s)
			}},
		},
		schema: schemaOf(admitBackendService, nil),
	}
}

// setSignedKey keeps the names of Cloud CDN's keys, and never their values.
func setSignedKey(s *compute.BackendService, name string, present bool) {
	policy := *cmp.Or(s.CdnPolicy, &compute.BackendServiceCdnPolicy{})
	policy.SignedUrlKeyNames = slices.DeleteFunc(slices.Clone(policy.SignedUrlKeyNames), func(n string) bool { return n == name })
	if present {
		policy.SignedUrlKeyNames = append(policy.SignedUrlKeyNames, name)
	}
	s.CdnPolicy = &policy
}

func isProxied(service *object) bool {
	return service.scope == Global || isManaged(bodyOf[compute.BackendService](service).LoadBalancingScheme)
}

func admitBackendService(d *draft, s *compute.BackendService) {
	proxied := d.scheme(&s.LoadBalancingScheme)
	if d.old != nil {
		old := bodyOf[compute.BackendService](d.old)
		d.require(s.LoadBalancingScheme == old.LoadBalancingScheme, "loadBalancingScheme", s.LoadBalancingScheme,
			"The load balancing scheme cannot be changed.")
	}
	if d.raw != nil { // only setSecurityPolicy sets it
		s.SecurityPolicy = ""
		if d.old != nil {
			s.SecurityPolicy = bodyOf[compute.BackendService](d.old).SecurityPolicy
		}
	}
	if s.SecurityPolicy != "" {
		d.useBeside("securityPolicy", &s.SecurityPolicy, "securityPolicies")
	}
	d.between("timeoutSec", &s.TimeoutSec, 30, 1, math.MaxInt32)
	s.ConnectionDraining = cmp.Or(s.ConnectionDraining, &compute.ConnectionDraining{})
	d.between("connectionDraining.drainingTimeoutSec", &s.ConnectionDraining.DrainingTimeoutSec, 0, 0, 3600)
	if proxied {
		admitProxySettings(d, s)
	} else {
		d.oneOf("protocol", &s.Protocol, "TCP", "UDP", "UNSPECIFIED")
		d.oneOf("sessionAffinity", &s.SessionAffinity, "NONE", "CLIENT_IP", "CLIENT_IP_PROTO", "CLIENT_IP_PORT_PROTO",
			"CLIENT_IP_NO_DESTINATION")
	}
	admitServiceCheck(d, s, proxied)
	admitBackends(d, s, proxied)
}

func admitProxySettings(d *draft, s *compute.BackendService) {
	d.oneOf("protocol", &s.Protocol, "HTTP", "HTTPS", "HTTP2", "H2C")
	d.oneOf("sessionAffinity", &s.SessionAffinity, "NONE", "CLIENT_IP", "GENERATED_COOKIE",
		"HEADER_FIELD", "HTTP_COOKIE", "STRONG_COOKIE_AFFINITY")
	d.between("affinityCookieTtlSec", &s.AffinityCookieTtlSec, 0, 0, 14*24*3600)
	s.PortName = cmp.Or(s.PortName, "http")
	d.between("port", &s.Port, 80, 1, 65535)
	d.customHeaders("customRequestHeaders", s.CustomRequestHeaders)
	d.customHeaders("customResponseHeaders", s.CustomResponseHeaders)
	d.require(!s.EnableCDN || d.ref.scope == Global, "enableCDN", true, "Cloud CDN is only supported for global backend services.")
	if t := s.TlsSettings; t != nil {
		d.require(s.Protocol == "HTTPS" || s.Protocol == "HTTP2", "tlsSettings", s.Protocol, "TLS settings need the protocol HTTPS or HTTP2.")
		d.useNamed("tlsSettings.authenticationConfig", t.AuthenticationConfig, "backendAuthenticationConfigs")
	}
	if s.Iap != nil {
		d.require(!s.Iap.Enabled || !s.EnableCDN, "iap", "enabled", "IAP and Cloud CDN cannot both be enabled.")
		if secret := s.Iap.Oauth2ClientSecret; secret != "" {
			s.Iap.Oauth2ClientSecret, s.Iap.Oauth2ClientSecretSha256 = "", sha256Hex(secret)
		}
	}
}

func (d *draft) customHeaders(field string, headers []string) {
	for i, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		d.require(ok && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value), at(field, i), header,
			"Must be a header in the form 'name:value'.")
		name = strings.ToLower(name)
		d.require(!slices.Contains([]string{"x-user-ip", "cdn-loop", "authority"}, name) &&
			!slices.ContainsFunc([]string{"x-google", "x-goog-", "x-gfe", "x-amz-"}, func(prefix string) bool {
				return strings.HasPrefix(name, prefix)
			}),
			at(field, i), header, "The header name is reserved.")
		d.require(d.ref.scope == Global, field, header, "Custom headers are not supported by regional backend services.")
	}
}

func admitServiceCheck(d *draft, s *compute.BackendService, proxied bool) {
	d.require(len(s.HealthChecks) <= 1, "healthChecks", s.HealthChecks, "At most one health check can be specified.")
	d.require(len(s.HealthChecks) > 0 || len(s.Backends) == 0, "healthChecks", "",
		"A backend service with instance group or zonal NEG backends must have a health check.")
	for i := range s.HealthChecks {
		field, link := at("healthChecks", i), &s.HealthChecks[i]
		var check *object
		switch {
		case d.ref.scope == Global:
			check = d.useBeside(field, link, "healthChecks", "httpHealthChecks")
		case s.LoadBalancingScheme == "INTERNAL":
			check = d.use(field, link, "healthChecks")
		default:
			check = d.useBeside(field, link, "healthChecks")
		}
		if check != nil && !proxied {
			p, _ := probeOf(bodyOf[compute.HealthCheck](check))
			d.require(*p.port != 0, field, *link, "USE_SERVING_PORT is not supported for passthrough load balancers.")
		}
	}
}

func admitBackends(d *draft, s *compute.BackendService, proxied bool) {
	var given struct {
		Backends []struct{ CapacityScaler *json.RawMessage }
	}
	_ = json.Unmarshal(d.raw, &given) // it has been decoded once already
	seen := map[*object]bool{}
	for i, b := range s.Backends {
		field := at("backends", i)
		group := d.use(field+".group", &b.Group, "instanceGroups", "networkEndpointGroups")
		if group == nil || !d.require(!seen[group], field+".group", b.Group, "Duplicate groups in backends.") {
			return
		}
		seen[group] = true
		if proxied {
			if i < len(given.Backends) && given.Backends[i].CapacityScaler == nil {
				b.CapacityScaler = 1
			}
			b.ForceSendFields = []string{"CapacityScaler"}
			d.require(b.CapacityScaler >= 0 && b.CapacityScaler <= 1, field+".capacityScaler", b.CapacityScaler, "Must be between 0 and 1.")
			d.oneOf(field+".balancingMode", &b.BalancingMode, "UTILIZATION", "RATE")
			d.require(b.BalancingMode != "RATE" || b.MaxRate > 0 || b.MaxRatePerEndpoint > 0 ||
				b.MaxRatePerInstance > 0, field+".balancingMode", b.BalancingMode,
				"One of maxRate, maxRatePerInstance and maxRatePerEndpoint must be set for the RATE balancing mode.")
		} else {
			d.oneOf(field+".balancingMode", &b.BalancingMode, "CONNECTION")
		}
		if neg, ok := group.body.(*compute.NetworkEndpointGroup); ok {
			d.require(b.BalancingMode != "UTILIZATION", field+".balancingMode", b.BalancingMode,
				"The UTILIZATION balancing mode is not supported for network endpoint groups.")
			d.require((neg.NetworkEndpointType == "GCE_VM_IP_PORT") == proxied, field+".group", b.Group,
				"Network endpoint groups of type "+neg.NetworkEndpointType+" are not supported by this kind of load balancer.")
			continue
		}
		admitSharedGroup(d, field, b, group)
	}
	d.require(!slices.ContainsFunc(s.Backends, func(b *compute.Backend) bool {
		return strings.Contains(b.Group, "/instanceGroups/") != strings.Contains(s.Backends[0].Group, "/instanceGroups/")
	}), "backends", "", "Instance groups and network endpoint groups cannot be mixed in a backend service.")
}

// admitSharedGroup applies the limits on an instance group that several backend services use.
func admitSharedGroup(d *draft, field string, b *compute.Backend, group *object) {
	users := d.c.usersOf(group)
	if len(users) == 0 {
		d.fail(d.c.checkSoleGroup(group, group.sortedMembers()))
	}
	for _, user := range users {
		for _, other := range bodyOf[compute.BackendService](user).Backends {
			if user != d.old && other.Group == b.Group && (other.BalancingMode == "UTILIZATION") != (b.BalancingMode == "UTILIZATION") {
				d.require(false, field+".balancingMode", b.BalancingMode,
					"Backend service '"+user.path()+"' points to the same instance group but the backends have incompatible balancing_mode.")
			}
		}
	}
}

// backendHealth reports on the members of one group that have been probed.
func backendHealth(c *Cloud, o *object, _ *request, in *compute.ResourceGroupReference) (any, *apiError) {
	group := c.follow(in.Group)
	if group == nil || !slices.ContainsFunc(bodyOf[compute.BackendService](o).Backends,
		func(b *compute.Backend) bool { return b.Group == group.link() }) {
		return nil, invalid("resource.group", in.Group, "The group is not a backend of this backend service.")
	}
	reply := &compute.BackendServiceGroupHealth{Kind: "compute#backendServiceGroupHealth"}
	health, rules := c.health(o), c.rulesReaching(o)
	for _, m := range group.sortedMembers() {
		target := targetOf(o, group, m)
		state := health.of(target)
		if len(rules) == 0 || state == sim.Initial {
			continue
		}
		status := &compute.HealthStatus{
			Instance: ref{group.scope, "instances", m.instance}.link(), IpAddress: m.address, Port: int64(target.Port), HealthState: "UNHEALTHY",
		}
		if state == sim.Healthy {
			status.HealthState = "HEALTHY"
		}
		if !isProxied(o) {
			status.ForwardingRule, status.ForwardingRuleIp = rules[0].link(), frontendOf(rules[0]).String()
		}
		reply.HealthStatus = append(reply.HealthStatus, status)
	}
	return reply, nil
}
