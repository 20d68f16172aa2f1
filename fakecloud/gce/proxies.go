package gce

import compute "google.golang.org/api/compute/v1"

const maxCertificates = 15

func httpProxyKind() *kind {
	return &kind{
		collection: "targetHttpProxies", title: "target HTTP proxy", homes: inGlobal | inRegion,
		methods: "insert delete patch", quota: "TARGET_HTTP_PROXIES",
		verbs: map[string]verb{
			"setUrlMap": setter(func(p *compute.TargetHttpProxy, in *compute.UrlMapReference) { p.UrlMap = in.UrlMap }),
		},
		schema: schemaOf(func(d *draft, p *compute.TargetHttpProxy) { d.proxy(&p.UrlMap, p.HttpKeepAliveTimeoutSec) }, nil),
	}
}

func httpsProxyKind() *kind {
	return &kind{
		collection: "targetHttpsProxies", title: "target HTTPS proxy", homes: inGlobal | inRegion,
		methods: "insert delete patch", quota: "TARGET_HTTPS_PROXIES",
		verbs: map[string]verb{
			"setUrlMap":    setter(func(p *compute.TargetHttpsProxy, in *compute.UrlMapReference) { p.UrlMap = in.UrlMap }),
			"setSslPolicy": setter(func(p *compute.TargetHttpsProxy, in *compute.SslPolicyReference) { p.SslPolicy = in.SslPolicy }),
			"setSslCertificates": setter(func(p *compute.TargetHttpsProxy, in *compute.TargetHttpsProxiesSetSslCertificatesRequest) {
				p.SslCertificates = in.SslCertificates
			}),
		},
		schema: schemaOf(admitHTTPSProxy, nil),
	}
}

// proxy checks what both kinds of target proxy have.
func (d *draft) proxy(urlMap *string, keepAlive int64) {
	d.between("httpKeepAliveTimeoutSec", &keepAlive, 610, 5, 1200)
	if m := d.useBeside("urlMap", urlMap, "urlMaps"); m != nil && d.old != nil {
		for _, rule := range d.c.rulesReaching(d.old) {
			d.requireScheme("urlMap", m.uses, bodyOf[compute.ForwardingRule](rule).LoadBalancingScheme)
		}
	}
}

func admitHTTPSProxy(d *draft, p *compute.TargetHttpsProxy) {
	d.proxy(&p.UrlMap, p.HttpKeepAliveTimeoutSec)
	d.require(len(p.SslCertificates) > 0 || p.CertificateMap != "", "sslCertificates", "", "At least 1 SSL certificate must be specified.")
	d.require(len(p.SslCertificates) <= maxCertificates, "sslCertificates", len(p.SslCertificates),
		"At most 15 SSL certificates can be specified.")
	for i := range p.SslCertificates {
		d.useBeside(at("sslCertificates", i), &p.SslCertificates[i], "sslCertificates")
	}
	d.require(p.CertificateMap == "" || d.ref.scope == Global, "certificateMap", p.CertificateMap,
		"Only a global proxy can have a certificate map.")
	d.useNamed("certificateMap", p.CertificateMap, "certificateMaps")
	d.useNamed("serverTlsPolicy", p.ServerTlsPolicy, "serverTlsPolicies")
	if p.SslPolicy != "" {
		d.useBeside("sslPolicy", &p.SslPolicy, "sslPolicies")
	}
}

func sslPolicyKind() *kind {
	return &kind{
		collection: "sslPolicies", title: "SSL policy", homes: inGlobal | inRegion, methods: "insert delete patch",
		schema: schemaOf(func(d *draft, p *compute.SslPolicy) {
			d.oneOf("profile", &p.Profile, "COMPATIBLE", "MODERN", "RESTRICTED", "CUSTOM", "FIPS_202205")
			d.oneOf("minTlsVersion", &p.MinTlsVersion, "TLS_1_0", "TLS_1_1", "TLS_1_2", "TLS_1_3")
		}, nil),
	}
}

func securityPolicyKind() *kind {
	return &kind{
		collection: "securityPolicies", title: "security policy", homes: inGlobal | inRegion, methods: "insert delete",
		schema: schemaOf(func(d *draft, p *compute.SecurityPolicy) {
			d.oneOf("type", &p.Type, "CLOUD_ARMOR", "CLOUD_ARMOR_EDGE", "CLOUD_ARMOR_NETWORK")
		}, nil),
	}
}
