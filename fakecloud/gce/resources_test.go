package gce_test

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	compute "google.golang.org/api/compute/v1"
)

func TestExternalAddresses(t *testing.T) {
	run(t, func(r *rig) {
		r.targetPool()
		rule := func(name, address, ports string) call[*compute.Operation] {
			return r.ForwardingRules.Insert(project, region, externalRule(name, address, ports))
		}
		r.do(rule("a", "", "80-443"))
		ip := get(r, r.ForwardingRules.Get(project, region, "a")).IPAddress
		r.refuses(rule("b", ip, "8080"), "not allocated to the project")
		r.refuses(r.GlobalAddresses.Insert(project, &compute.Address{Name: "web", Address: ip}), "does not belong to the specified scope")
		r.faulty(r.Addresses.Insert(project, region, &compute.Address{Name: "web", Address: "198.18.0.9"}), "address")

		r.do(r.Addresses.Insert(project, region, &compute.Address{Name: "web", Address: ip}))
		r.refuses(r.Addresses.Insert(project, region, &compute.Address{Name: "again", Address: ip}), "already reserved")
		r.refuses(rule("b", ip, "100"), "would result in a conflict")
		r.do(rule("b", regional+"addresses/web", "8080"))
		listed := get(r, r.Addresses.List(project, region).Filter("address eq "+ip)).Items
		r.equal("status and users", []any{listed[0].Status, len(listed[0].Users)}, "[IN_USE 2]")

		r.do(r.Addresses.Delete(project, region, "web"))
		r.equal("address after release", get(r, r.ForwardingRules.Get(project, region, "b")).IPAddress, ip)
		r.do(r.ForwardingRules.Delete(project, region, "a"), rule("a", "", "80"))
		r.equal("an ephemeral address came back", get(r, r.ForwardingRules.Get(project, region, "a")).IPAddress == ip, false)

		r.do(r.GlobalAddresses.Insert(project, &compute.Address{Name: "wide"}),
			r.Addresses.Insert(project, region, &compute.Address{Name: "cheap", NetworkTier: "STANDARD"}))
		r.faulty(rule("c", global+"addresses/wide", "80"), "IPAddress")
		r.refuses(rule("c", regional+"addresses/cheap", "80"), "network tier")
		r.refuses(r.GlobalAddresses.Insert(project, &compute.Address{Name: "cheap", NetworkTier: "STANDARD"}), "400 badRequest")
	})
}

func TestInternalAddresses(t *testing.T) {
	run(t, func(r *rig) {
		r.internalService()
		rule := func(name, address, port string) call[*compute.Operation] {
			return r.ForwardingRules.Insert(project, region, internalRule(name, address, port))
		}
		reserve := func(name, address, purpose string) call[*compute.Operation] {
			return r.Addresses.Insert(project, region, &compute.Address{Name: name, AddressType: "INTERNAL", Address: address, Purpose: purpose})
		}
		const inUse = "409 IP_IN_USE_BY_ANOTHER_RESOURCE"
		r.refuses(rule("a", "10.9.0.9", "80"), "outside the subnetwork")
		r.refuses(rule("a", "10.0.0.1", "80"), "reserved by the subnetwork")
		r.refuses(rule("a", r.nodes[0].Host().Address().String(), "80"), inUse)
		r.do(rule("a", "10.0.9.9", "80"))
		r.refuses(rule("b", "10.0.9.9", "443"), inUse)
		r.do(reserve("shared", "10.0.9.9", "SHARED_LOADBALANCER_VIP"), rule("b", "10.0.9.9", "443"))
		r.refuses(rule("c", "10.0.9.9", "443"), inUse)
		r.refuses(reserve("again", "10.0.9.9", ""), inUse)

		r.do(r.Subnetworks.Insert(project, region, &compute.Subnetwork{Name: "tiny", IpCidrRange: "10.1.0.0/29"}))
		inTiny := func(name string) call[*compute.Operation] {
			return r.Addresses.Insert(project, region,
				&compute.Address{Name: name, AddressType: "INTERNAL", Subnetwork: regional + "subnetworks/tiny"})
		}
		r.do(inTiny("one"), inTiny("two"))
		r.refuses(inTiny("three"), "IP_SPACE_EXHAUSTED")
		r.refuses(r.Subnetworks.Delete(project, region, "tiny"), "being used by")
	})
}

func TestForwardingRules(t *testing.T) {
	run(t, func(r *rig) {
		r.targetPool()
		r.internalService()
		for field, change := range map[string]func(*compute.ForwardingRule){
			"ports":               func(f *compute.ForwardingRule) { f.Ports = strings.Fields("1 2 3 4 5 6") },
			"ports[0]":            func(f *compute.ForwardingRule) { f.Ports = []string{"70000"} },
			"IPProtocol":          func(f *compute.ForwardingRule) { f.IPProtocol = "UDP" },
			"target":              func(f *compute.ForwardingRule) { f.Target = regional + "targetPools/web" },
			"backendService":      func(f *compute.ForwardingRule) { f.LoadBalancingScheme = "EXTERNAL" },
			"loadBalancingScheme": func(f *compute.ForwardingRule) { f.LoadBalancingScheme = "PRIVATE" },
			"networkTier":         func(f *compute.ForwardingRule) { f.NetworkTier = "STANDARD" },
		} {
			rule := internalRule("bad", "", "80")
			change(rule)
			r.faulty(r.ForwardingRules.Insert(project, region, rule), field)
		}
		both := internalRule("bad", "", "80")
		both.AllPorts = true
		r.refuses(r.ForwardingRules.Insert(project, region, both), "Only one of ports, portRange and allPorts")
		r.faulty(r.ForwardingRules.Insert(project, region, externalRule("bad", "", "443-80")), "portRange")

		r.do(
			r.ForwardingRules.Insert(project, region, internalRule("web", "", "80")),
			r.ForwardingRules.Patch(project, region, "web", &compute.ForwardingRule{AllowGlobalAccess: true}),
			r.ForwardingRules.SetLabels(project, region, "web", &compute.RegionSetLabelsRequest{Labels: map[string]string{"team": "a"}}),
		)
		rule := get(r, r.ForwardingRules.Get(project, region, "web"))
		r.equal("changed rule", []any{rule.AllowGlobalAccess, rule.Labels}, "[true map[team:a]]")
		r.refuses(r.ForwardingRules.Patch(project, region, "web", &compute.ForwardingRule{Ports: []string{"81"}}), "can be changed")
	})
}

func TestProxyOnlySubnet(t *testing.T) {
	run(t, func(r *rig) {
		rule := r.internalProxy()
		insert := r.ForwardingRules.Insert(project, region, rule)
		r.faulty(insert, "target")
		subnet := func(name, cidr string) call[*compute.Operation] {
			return r.Subnetworks.Insert(project, region,
				&compute.Subnetwork{Name: name, IpCidrRange: cidr, Purpose: "REGIONAL_MANAGED_PROXY", Role: "ACTIVE"})
		}
		r.faulty(subnet("proxies", "10.129.0.0/27"), "ipCidrRange")
		r.refuses(subnet("proxies", "10.240.0.0/23"), "conflicts with existing subnetwork 'default'")
		r.do(subnet("proxies", "10.129.0.0/23"))
		r.faulty(subnet("more", "10.130.0.0/23"), "role")

		rule.Subnetwork = regional + "subnetworks/proxies"
		r.refuses(r.ForwardingRules.Insert(project, region, rule), "purpose=PRIVATE")
		rule.Subnetwork = ""
		r.do(r.ForwardingRules.Insert(project, region, rule))
		ip := netip.MustParseAddr(get(r, r.ForwardingRules.Get(project, region, "inner")).IPAddress)
		r.equal("in the node subnet", netip.MustParsePrefix("10.0.0.0/17").Contains(ip), true)
		r.refuses(r.Subnetworks.Delete(project, region, "proxies"), "being used by")
	})
}

func TestTargetPools(t *testing.T) {
	run(t, func(r *rig) {
		r.targetPool()
		r.refuses(r.HttpHealthChecks.Delete(project, "nodes"), "being used by")
		r.faulty(r.TargetPools.Insert(project, region, &compute.TargetPool{Name: "bad", Instances: []string{"node-1"}}), "instances[0]")
		r.cloud.RemoveInstance("node-2")
		r.equal("members", len(get(r, r.TargetPools.Get(project, region, "web")).Instances), 2)
		r.do(
			r.TargetPools.RemoveInstance(project, region, "web", &compute.TargetPoolsRemoveInstanceRequest{Instances: instances("node-2")}),
			r.TargetPools.RemoveHealthCheck(project, region, "web", &compute.TargetPoolsRemoveHealthCheckRequest{
				HealthChecks: []*compute.HealthCheckReference{{HealthCheck: global + "httpHealthChecks/nodes"}},
			}),
			r.HttpHealthChecks.Delete(project, "nodes"),
		)
		r.equal("members", len(get(r, r.TargetPools.Get(project, region, "web")).Instances), 1)
	})
}

func TestHealthChecks(t *testing.T) {
	run(t, func(r *rig) {
		for field, change := range map[string]func(*compute.HealthCheck){
			"timeoutSec":                  func(h *compute.HealthCheck) { h.TimeoutSec = 6 },
			"unhealthyThreshold":          func(h *compute.HealthCheck) { h.UnhealthyThreshold = 11 },
			"type":                        func(h *compute.HealthCheck) { h.Type = "HTTPS" },
			"httpHealthCheck.requestPath": func(h *compute.HealthCheck) { h.HttpHealthCheck.RequestPath = "healthz" },
			"httpHealthCheck.port":        func(h *compute.HealthCheck) { h.HttpHealthCheck.PortSpecification = "USE_SERVING_PORT" },
		} {
			check := httpCheck("bad", 80)
			change(check)
			r.faulty(r.HealthChecks.Insert(project, check), field)
		}
		r.do(r.HealthChecks.Insert(project, &compute.HealthCheck{Name: "tls", Type: "SSL", SslHealthCheck: &compute.SSLHealthCheck{}}))
		h := get(r, r.HealthChecks.Get(project, "tls"))
		r.equal("defaults", []int64{h.CheckIntervalSec, h.TimeoutSec, h.HealthyThreshold, h.UnhealthyThreshold, h.SslHealthCheck.Port},
			"[5 5 2 2 443]")
		r.do(r.HealthChecks.Update(project, "tls", httpCheck("tls", 81)))
		r.equal("type", get(r, r.HealthChecks.Get(project, "tls")).Type, "HTTP")
	})
}

func TestBackendServices(t *testing.T) {
	run(t, func(r *rig) {
		r.internalService()
		good, err := json.Marshal(r.podService(global, "web", 10))
		r.ok(err)
		for want, change := range map[string]func(*compute.BackendService){
			"must have a health check":   func(s *compute.BackendService) { s.HealthChecks = nil },
			"404 notFound":               func(s *compute.BackendService) { s.HealthChecks[0] += "-gone" },
			"Duplicate groups":           func(s *compute.BackendService) { s.Backends = append(s.Backends, s.Backends[0]) },
			"UTILIZATION balancing mode": func(s *compute.BackendService) { s.Backends[0].BalancingMode = "UTILIZATION" },
			"maxRatePerEndpoint must be": func(s *compute.BackendService) { s.Backends[0].MaxRatePerEndpoint = 0 },
			"incompatible balancing_mode": func(s *compute.BackendService) {
				s.Backends[0] = &compute.Backend{Group: zonal + "instanceGroups/nodes"}
			},
			"drainingTimeoutSec": func(s *compute.BackendService) {
				s.ConnectionDraining = &compute.ConnectionDraining{DrainingTimeoutSec: 3601}
			},
			"in the form 'name:value'":     func(s *compute.BackendService) { s.CustomRequestHeaders = []string{"A: b\r\nC: d"} },
			"The header name is reserved.": func(s *compute.BackendService) { s.CustomRequestHeaders = []string{"X-Goog-User: b"} },
			"IAP and Cloud CDN": func(s *compute.BackendService) {
				s.EnableCDN, s.Iap = true, &compute.BackendServiceIAP{Enabled: true}
			},
		} {
			var service compute.BackendService
			r.ok(json.Unmarshal(good, &service))
			change(&service)
			r.refuses(r.BackendServices.Insert(project, &service), want)
		}
		r.refuses(r.RegionBackendServices.Insert(project, region, &compute.BackendService{
			Name: "inner", LoadBalancingScheme: "INTERNAL_MANAGED", HealthChecks: []string{global + "healthChecks/web"},
		}), "must be in the same scope")
	})
}

func TestSettingsThatAreNotModelledAreReported(t *testing.T) {
	run(t, func(r *rig) {
		address := r.classicBalancer()
		armor := r.BackendServices.SetSecurityPolicy(project, "web",
			&compute.SecurityPolicyReference{SecurityPolicy: global + "securityPolicies/edge"})
		r.refuses(armor, "404 notFound")
		r.ok(r.cloud.AddSecurityPolicy("edge"))
		r.do(armor, r.BackendServices.Patch(project, "web",
			&compute.BackendService{Iap: &compute.BackendServiceIAP{Enabled: true, Oauth2ClientSecret: "secret"}}))
		r.equal("secret", get(r, r.BackendServices.Get(project, "web")).Iap.Oauth2ClientSecret, "")
		balancer, _ := r.cloud.Balancer(address)
		r.equal("not modelled", balancer.NotModelled,
			"[Identity-Aware Proxy of backend service web the Cloud Armor policy of backend service web]")
	})
}

func TestInstanceGroups(t *testing.T) {
	run(t, func(r *rig) {
		r.internalService()
		add := func(group, node string) call[*compute.Operation] {
			return r.InstanceGroups.AddInstances(project, zone, group, &compute.InstanceGroupsAddInstancesRequest{Instances: instances(node)})
		}
		r.refuses(add("nodes", "node-1"), "400 memberAlreadyExists")
		r.refuses(add("nodes", "node-9"), "404 notFound")
		r.do(r.InstanceGroups.Insert(project, zone, &compute.InstanceGroup{Name: "other"}), add("other", "node-1"))
		r.refuses(r.BackendServices.Insert(project, &compute.BackendService{
			Name: "web", HealthChecks: []string{global + "healthChecks/nodes"},
			Backends: []*compute.Backend{{Group: zonal + "instanceGroups/other"}},
		}), "at most one load-balanced instance group")

		ports := &compute.InstanceGroupsSetNamedPortsRequest{
			NamedPorts:  []*compute.NamedPort{{Name: "port30080", Port: 30080}},
			Fingerprint: get(r, r.InstanceGroups.Get(project, zone, "nodes")).Fingerprint,
		}
		r.do(r.InstanceGroups.SetNamedPorts(project, zone, "nodes", ports))
		r.refuses(r.InstanceGroups.SetNamedPorts(project, zone, "nodes", ports), "412 conditionNotMet")

		remove := r.InstanceGroups.RemoveInstances(project, zone, "nodes",
			&compute.InstanceGroupsRemoveInstancesRequest{Instances: instances("node-1")})
		r.do(remove)
		r.refuses(remove, "400 memberNotFound")
		members := get(r, r.InstanceGroups.ListInstances(project, zone, "nodes", &compute.InstanceGroupsListInstancesRequest{})).Items
		r.equal("members", []any{len(members), members[0].NamedPorts[0].Port}, "[1 30080]")
		r.cloud.RemoveInstance("node-2")
		r.equal("size", get(r, r.InstanceGroups.Get(project, zone, "nodes")).Size, 0)
	})
}

func TestEndpointGroups(t *testing.T) {
	run(t, func(r *rig) {
		r.podService(global, "web", 10)
		attach := func(group string, endpoints ...*compute.NetworkEndpoint) call[*compute.Operation] {
			return r.NetworkEndpointGroups.AttachNetworkEndpoints(project, zone, group,
				&compute.NetworkEndpointGroupsAttachEndpointsRequest{NetworkEndpoints: endpoints})
		}
		r.faulty(attach("web", podEndpoint(11)[0],
			&compute.NetworkEndpoint{Instance: "node-2", IpAddress: "10.240.1.12", Port: 80}), "ipAddress")
		r.faulty(attach("web", &compute.NetworkEndpoint{Instance: "node-1"}), "port")
		r.refuses(attach("web", &compute.NetworkEndpoint{Instance: "node-9", Port: 80}), "404 notFound")
		r.faulty(attach("web", slices.Repeat(podEndpoint(11), 501)...), "networkEndpoints")
		r.equal("size after refusals",
			get(r, r.NetworkEndpointGroups.AggregatedList(project)).Items["zones/"+zone].NetworkEndpointGroups[0].Size, 1)
		r.do(r.NetworkEndpointGroups.DetachNetworkEndpoints(project, zone, "web",
			&compute.NetworkEndpointGroupsDetachEndpointsRequest{NetworkEndpoints: podEndpoint(10)}))
		r.equal("size", get(r, r.NetworkEndpointGroups.Get(project, zone, "web")).Size, 0)

		r.do(r.NetworkEndpointGroups.Insert(project, zone, &compute.NetworkEndpointGroup{Name: "nodes", NetworkEndpointType: "GCE_VM_IP"}))
		r.faulty(attach("nodes", podEndpoint(10)...), "ipAddress")
		r.do(attach("nodes", &compute.NetworkEndpoint{Instance: "node-1"}))
	})
}

func TestURLMaps(t *testing.T) {
	run(t, func(r *rig) {
		r.classicBalancer()
		const service = global + "backendServices/web"
		urlMap := func(host string, paths ...string) call[*compute.Operation] {
			return r.UrlMaps.Insert(project, &compute.UrlMap{
				Name: "new", DefaultService: service, HostRules: []*compute.HostRule{{Hosts: strings.Fields(host), PathMatcher: "m"}},
				PathMatchers: []*compute.PathMatcher{
					{Name: "m", DefaultService: service, PathRules: []*compute.PathRule{{Paths: paths, Service: service}}},
				},
			})
		}
		for _, path := range []string{"a", "/a*", "/*/b", "/a?b", "/a#b"} {
			r.refuses(urlMap("*", path), "Invalid path pattern")
		}
		for _, host := range []string{"a.*.com", "*a.com", "a_b.com"} {
			r.refuses(urlMap(host, "/"), "Invalid host pattern")
		}
		r.refuses(urlMap("a.com a.com", "/"), "Duplicate host")
		r.refuses(urlMap("a.com", "/a", "/a"), "Duplicate path")
		r.refuses(r.UrlMaps.Insert(project, &compute.UrlMap{Name: "new"}), "400 required")
		r.refuses(r.RegionUrlMaps.Insert(project, region, &compute.UrlMap{Name: "new", DefaultService: service}), "same scope")
		r.do(urlMap("*.a.com", "/a", "/a/*"), r.TargetHttpProxies.SetUrlMap(project, "web",
			&compute.UrlMapReference{UrlMap: global + "urlMaps/new"}), r.UrlMaps.Delete(project, "web"))
	})
}

func TestCertificates(t *testing.T) {
	run(t, func(r *rig) {
		r.classicBalancer()
		good, other := r.certificate("web", "a.example"), r.certificate("web", "b.example")
		insert := func(certificate, key string) call[*compute.Operation] {
			return r.SslCertificates.Insert(project, &compute.SslCertificate{Name: "web", Certificate: certificate, PrivateKey: key})
		}
		r.refuses(insert("text", good.PrivateKey), "sslCertificateCouldNotParseCert")
		r.refuses(insert(good.Certificate, "text"), "sslCertificateCouldNotParseKey")
		r.refuses(insert(good.Certificate, other.PrivateKey), "do not match")
		r.do(insert(good.Certificate+good.PrivateKey, good.PrivateKey), r.RegionSslCertificates.Insert(project, region, other))
		listed, err := json.Marshal(get(r, r.SslCertificates.List(project)))
		r.ok(err)
		r.equal("the reply holds the key", strings.Contains(string(listed), "PRIVATE"), false)
		r.equal("names", get(r, r.SslCertificates.Get(project, "web")).SubjectAlternativeNames, "[a.example]")

		proxy := func(scope string, n int) call[*compute.Operation] {
			return r.TargetHttpsProxies.Insert(project, &compute.TargetHttpsProxy{
				Name: "web", UrlMap: global + "urlMaps/web", SslCertificates: slices.Repeat([]string{scope + "sslCertificates/web"}, n),
			})
		}
		r.faulty(proxy(global, 0), "sslCertificates")
		r.faulty(proxy(global, 16), "sslCertificates")
		r.refuses(proxy(regional, 1), "same scope")
		r.do(proxy(global, 1))
		r.refuses(r.SslCertificates.Delete(project, "web"), "being used by")
		r.refuses(r.TargetHttpsProxies.SetSslPolicy(project, "web", &compute.SslPolicyReference{SslPolicy: global + "sslPolicies/gone"}),
			"404 notFound")
		r.do(
			r.SslCertificates.Insert(project, r.certificate("next", "a.example")),
			r.TargetHttpsProxies.SetSslCertificates(project, "web",
				&compute.TargetHttpsProxiesSetSslCertificatesRequest{SslCertificates: []string{global + "sslCertificates/next"}}),
			r.SslCertificates.Delete(project, "web"),
		)
	})
}

func TestFirewalls(t *testing.T) {
	run(t, func(r *rig) {
		r.faulty(r.Firewalls.Insert(project, allow("bad", "80", "10.0.0.0/33")), "sourceRanges[0]")
		r.faulty(r.Firewalls.Insert(project, allow("bad", "80", "10.0.0.0/8", "2001:db8::/32")), "sourceRanges")
		r.faulty(r.Firewalls.Insert(project, allow("bad", "http")), "allowed[0].ports[0]")
		r.faulty(r.Firewalls.Insert(project, &compute.Firewall{Name: "bad"}), "allowed")
		first := allow("first", "80")
		first.ForceSendFields = []string{"Priority"}
		r.do(
			r.Firewalls.Insert(project, allow("web", "80")), r.Firewalls.Insert(project, first),
			r.Firewalls.Patch(project, "first", &compute.Firewall{SourceRanges: []string{"10.0.0.0/8"}}),
		)
		web, first := get(r, r.Firewalls.Get(project, "web")), get(r, r.Firewalls.Get(project, "first"))
		r.equal("defaults", []any{web.Priority, web.Direction, web.SourceRanges}, "[1000 INGRESS [0.0.0.0/0]]")
		r.equal("patched", []any{first.Priority, first.SourceRanges, len(first.Allowed)}, "[0 [10.0.0.0/8] 1]")
	})
}
