package api

import (
	"context"

	compute "google.golang.org/api/compute/v1"
)

// A Scope is the kinds that exist both globally and in a region, in one of the two.
type Scope struct {
	Addresses       Collection[compute.Address]
	ForwardingRules Collection[compute.ForwardingRule]
	HTTPProxies     Collection[compute.TargetHttpProxy]
	HTTPSProxies    Collection[compute.TargetHttpsProxy]
	Certificates    Collection[compute.SslCertificate]
	URLMaps         Collection[compute.UrlMap]
	BackendServices Collection[compute.BackendService]
	HealthChecks    Collection[compute.HealthCheck]

	SetTarget                     func(ctx context.Context, rule string, to *compute.TargetReference) error
	SetHTTPURLMap, SetHTTPSURLMap func(ctx context.Context, proxy string, to *compute.UrlMapReference) error
	SetCertificates               func(ctx context.Context, proxy string, links []string) error
	SetSecurityPolicy             func(ctx context.Context, backendService string, to *compute.SecurityPolicyReference) error
	Health                        func(ctx context.Context, backendService, group string) (*compute.BackendServiceGroupHealth, error)
}

func certificates(p *compute.SslCertificateList) []*compute.SslCertificate     { return p.Items }
func forwardingRules(p *compute.ForwardingRuleList) []*compute.ForwardingRule  { return p.Items }
func httpProxies(p *compute.TargetHttpProxyList) []*compute.TargetHttpProxy    { return p.Items }
func httpsProxies(p *compute.TargetHttpsProxyList) []*compute.TargetHttpsProxy { return p.Items }
func urlMaps(p *compute.UrlMapList) []*compute.UrlMap                          { return p.Items }
func backendServices(p *compute.BackendServiceList) []*compute.BackendService  { return p.Items }
func healthChecks(p *compute.HealthCheckList) []*compute.HealthCheck           { return p.Items }

func globalScope(c *Client) Scope {
	g := c.Compute
	s := Scope{
		Addresses: global(c, "addresses", g.GlobalAddresses.Get, g.GlobalAddresses.Insert, g.GlobalAddresses.Delete),
		ForwardingRules: global(c, "forwardingRules", g.GlobalForwardingRules.Get,
			g.GlobalForwardingRules.Insert, g.GlobalForwardingRules.Delete),
		HTTPProxies:     global(c, "targetHttpProxies", g.TargetHttpProxies.Get, g.TargetHttpProxies.Insert, g.TargetHttpProxies.Delete),
		HTTPSProxies:    global(c, "targetHttpsProxies", g.TargetHttpsProxies.Get, g.TargetHttpsProxies.Insert, g.TargetHttpsProxies.Delete),
		Certificates:    global(c, "sslCertificates", g.SslCertificates.Get, g.SslCertificates.Insert, g.SslCertificates.Delete),
		URLMaps:         global(c, "urlMaps", g.UrlMaps.Get, g.UrlMaps.Insert, g.UrlMaps.Delete),
		BackendServices: global(c, "backendServices", g.BackendServices.Get, g.BackendServices.Insert, g.BackendServices.Delete),
		HealthChecks:    global(c, "healthChecks", g.HealthChecks.Get, g.HealthChecks.Insert, g.HealthChecks.Delete),

		SetTarget:      globalVerb(c, g.GlobalForwardingRules.SetTarget),
		SetHTTPURLMap:  globalVerb(c, g.TargetHttpProxies.SetUrlMap),
		SetHTTPSURLMap: globalVerb(c, g.TargetHttpsProxies.SetUrlMap),
		SetCertificates: func(ctx context.Context, proxy string, links []string) error {
			return Do(ctx, c, g.TargetHttpsProxies.SetSslCertificates(c.Project, proxy,
				&compute.TargetHttpsProxiesSetSslCertificatesRequest{SslCertificates: links}))
		},
		Health: func(ctx context.Context, name, group string) (*compute.BackendServiceGroupHealth, error) {
			return g.BackendServices.GetHealth(c.Project, name, &compute.ResourceGroupReference{Group: group}).Context(ctx).Do()
		},
	}
	s.HTTPSProxies.Update = globalVerb(c, g.TargetHttpsProxies.Patch)
	s.SetSecurityPolicy = globalVerb(c, g.BackendServices.SetSecurityPolicy)
	s.ForwardingRules.List = func(ctx context.Context, filter string) ([]*compute.ForwardingRule, error) {
		return list(ctx, g.GlobalForwardingRules.List(c.Project), filter, forwardingRules)
	}
	s.HTTPProxies.List = func(ctx context.Context, filter string) ([]*compute.TargetHttpProxy, error) {
		return list(ctx, g.TargetHttpProxies.List(c.Project), filter, httpProxies)
	}
	s.HTTPSProxies.List = func(ctx context.Context, filter string) ([]*compute.TargetHttpsProxy, error) {
		return list(ctx, g.TargetHttpsProxies.List(c.Project), filter, httpsProxies)
	}
	s.URLMaps.List = func(ctx context.Context, filter string) ([]*compute.UrlMap, error) {
		return list(ctx, g.UrlMaps.List(c.Project), filter, urlMaps)
	}
	s.BackendServices.List = func(ctx context.Context, filter string) ([]*compute.BackendService, error) {
		return list(ctx, g.BackendServices.List(c.Project), filter, backendServices)
	}
	s.URLMaps.Update = globalVerb(c, g.UrlMaps.Update)
	s.BackendServices.Update = globalVerb(c, g.BackendServices.Update)
	s.HealthChecks.Update = globalVerb(c, g.HealthChecks.Update)
	s.Certificates.List = func(ctx context.Context, filter string) ([]*compute.SslCertificate, error) {
		return list(ctx, g.SslCertificates.List(c.Project), filter, certificates)
	}
	s.HealthChecks.List = func(ctx context.Context, filter string) ([]*compute.HealthCheck, error) {
		return list(ctx, g.HealthChecks.List(c.Project), filter, healthChecks)
	}
	return s
}

func regionalScope(c *Client) Scope {
	g, r := c.Compute, c.Region
	s := Scope{
		Addresses:       located(c, "regions", r, "addresses", g.Addresses.Get, g.Addresses.Insert, g.Addresses.Delete),
		ForwardingRules: located(c, "regions", r, "forwardingRules", g.ForwardingRules.Get, g.ForwardingRules.Insert, g.ForwardingRules.Delete),
		HTTPProxies: located(c, "regions", r, "targetHttpProxies", g.RegionTargetHttpProxies.Get,
			g.RegionTargetHttpProxies.Insert, g.RegionTargetHttpProxies.Delete),
		HTTPSProxies: located(c, "regions", r, "targetHttpsProxies", g.RegionTargetHttpsProxies.Get,
			g.RegionTargetHttpsProxies.Insert, g.RegionTargetHttpsProxies.Delete),
		Certificates: located(c, "regions", r, "sslCertificates", g.RegionSslCertificates.Get,
			g.RegionSslCertificates.Insert, g.RegionSslCertificates.Delete),
		URLMaps: located(c, "regions", r, "urlMaps", g.RegionUrlMaps.Get, g.RegionUrlMaps.Insert, g.RegionUrlMaps.Delete),
		BackendServices: located(c, "regions", r, "backendServices", g.RegionBackendServices.Get,
			g.RegionBackendServices.Insert, g.RegionBackendServices.Delete),
		HealthChecks: located(c, "regions", r, "healthChecks", g.RegionHealthChecks.Get,
			g.RegionHealthChecks.Insert, g.RegionHealthChecks.Delete),

		SetTarget:      regionalVerb(c, g.ForwardingRules.SetTarget),
		SetHTTPURLMap:  regionalVerb(c, g.RegionTargetHttpProxies.SetUrlMap),
		SetHTTPSURLMap: regionalVerb(c, g.RegionTargetHttpsProxies.SetUrlMap),
		SetCertificates: func(ctx context.Context, proxy string, links []string) error {
			return Do(ctx, c, g.RegionTargetHttpsProxies.SetSslCertificates(c.Project, r, proxy,
				&compute.RegionTargetHttpsProxiesSetSslCertificatesRequest{SslCertificates: links}))
		},
		Health: func(ctx context.Context, name, group string) (*compute.BackendServiceGroupHealth, error) {
			return g.RegionBackendServices.GetHealth(c.Project, r, name, &compute.ResourceGroupReference{Group: group}).Context(ctx).Do()
		},
	}
	s.HTTPSProxies.Update = regionalVerb(c, g.RegionTargetHttpsProxies.Patch)
	s.SetSecurityPolicy = regionalVerb(c, g.RegionBackendServices.SetSecurityPolicy)
	s.ForwardingRules.List = func(ctx context.Context, filter string) ([]*compute.ForwardingRule, error) {
		return list(ctx, g.ForwardingRules.List(c.Project, r), filter, forwardingRules)
	}
	s.HTTPProxies.List = func(ctx context.Context, filter string) ([]*compute.TargetHttpProxy, error) {
		return list(ctx, g.RegionTargetHttpProxies.List(c.Project, r), filter, httpProxies)
	}
	s.HTTPSProxies.List = func(ctx context.Context, filter string) ([]*compute.TargetHttpsProxy, error) {
		return list(ctx, g.RegionTargetHttpsProxies.List(c.Project, r), filter, httpsProxies)
	}
	s.URLMaps.List = func(ctx context.Context, filter string) ([]*compute.UrlMap, error) {
		return list(ctx, g.RegionUrlMaps.List(c.Project, r), filter, urlMaps)
	}
	s.BackendServices.List = func(ctx context.Context, filter string) ([]*compute.BackendService, error) {
		return list(ctx, g.RegionBackendServices.List(c.Project, r), filter, backendServices)
	}
	s.URLMaps.Update = regionalVerb(c, g.RegionUrlMaps.Update)
	s.BackendServices.Update = regionalVerb(c, g.RegionBackendServices.Update)
	s.HealthChecks.Update = regionalVerb(c, g.RegionHealthChecks.Update)
	s.Addresses.List = func(ctx context.Context, filter string) ([]*compute.Address, error) {
		return list(ctx, g.Addresses.List(c.Project, r), filter, func(p *compute.AddressList) []*compute.Address { return p.Items })
	}
	s.Certificates.List = func(ctx context.Context, filter string) ([]*compute.SslCertificate, error) {
		return list(ctx, g.RegionSslCertificates.List(c.Project, r), filter, certificates)
	}
	s.HealthChecks.List = func(ctx context.Context, filter string) ([]*compute.HealthCheck, error) {
		return list(ctx, g.RegionHealthChecks.List(c.Project, r), filter, healthChecks)
	}
	return s
}

// TargetPools returns the region's target pools.
func (c *Client) TargetPools() Collection[compute.TargetPool] {
	g := c.Compute.TargetPools
	return located(c, "regions", c.Region, "targetPools", g.Get, g.Insert, g.Delete)
}

// LegacyChecks returns the legacy HTTP health checks, the only kind that target pools take.
func (c *Client) LegacyChecks() Collection[compute.HttpHealthCheck] {
	g := c.Compute.HttpHealthChecks
	checks := global(c, "httpHealthChecks", g.Get, g.Insert, g.Delete)
	checks.Update = globalVerb(c, g.Update)
	return checks
}

// NEGs returns the network endpoint groups of a zone.
func (c *Client) NEGs(zone string) Collection[compute.NetworkEndpointGroup] {
	g := c.Compute.NetworkEndpointGroups
	return located(c, "zones", zone, "networkEndpointGroups", g.Get, g.Insert, g.Delete)
}

// ProxyOnlyRange returns the range of the region's active proxy-only subnet, or "".
func (c *Client) ProxyOnlyRange(ctx context.Context) (string, error) {
	subnets, err := list(ctx, c.Compute.Subnetworks.List(c.Project, c.Region), "",
		func(p *compute.SubnetworkList) []*compute.Subnetwork { return p.Items })
	for _, s := range subnets {
		forProxies := s.Purpose == "REGIONAL_MANAGED_PROXY" || s.Purpose == "INTERNAL_HTTPS_LOAD_BALANCER"
		if forProxies && s.Role == "ACTIVE" && SameLink(s.Network, c.NetworkLink()) {
			return s.IpCidrRange, nil
		}
	}
	return "", err
}
