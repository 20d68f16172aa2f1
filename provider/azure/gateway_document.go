package azure

import (
	"fmt"
	"maps"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
)

type gatewayProperties = armnetwork.ApplicationGatewayPropertiesFormat

// A document is a gateway as Azure has it, for writing a model in Azure's terms.
type document struct {
	id         string
	properties *gatewayProperties
}

// ref returns nil for the empty name.
func (d document) ref(kind, name string) *armnetwork.SubResource {
	if name == "" {
		return nil
	}
	return &armnetwork.SubResource{ID: new(d.id + "/" + kind + "/" + name)}
}

func (d document) frontend(private bool) *armnetwork.SubResource {
	for _, f := range d.properties.FrontendIPConfigurations {
		if (f.Properties.PublicIPAddress == nil) == private {
			return &armnetwork.SubResource{ID: f.ID}
		}
	}
	return nil
}

// replaceConfiguration leaves the gateway its place, its size and the certificates that it has.
func replaceConfiguration(p, wanted *gatewayProperties) {
	p.FrontendPorts, p.HTTPListeners, p.RedirectConfigurations = wanted.FrontendPorts, wanted.HTTPListeners, wanted.RedirectConfigurations
	p.RequestRoutingRules, p.URLPathMaps, p.Probes = wanted.RequestRoutingRules, wanted.URLPathMaps, wanted.Probes
	p.BackendAddressPools, p.BackendHTTPSettingsCollection = wanted.BackendAddressPools, wanted.BackendHTTPSettingsCollection
	for _, c := range wanted.SSLCertificates {
		same := func(old *armnetwork.ApplicationGatewaySSLCertificate) bool { return sameText(old.Name, *c.Name) }
		p.SSLCertificates = append(slices.DeleteFunc(p.SSLCertificates, same), c)
	}
}

func (d document) configuration(m agic.Model, bundles map[string]string) *gatewayProperties {
	p := &gatewayProperties{}
	for _, name := range slices.Sorted(maps.Keys(bundles)) {
		p.SSLCertificates = append(p.SSLCertificates, &armnetwork.ApplicationGatewaySSLCertificate{
			Name: &name, Properties: &armnetwork.ApplicationGatewaySSLCertificatePropertiesFormat{
				Data: new(bundles[name]), Password: new(bundlePassword),
			},
		})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Pools)) {
		pool := &armnetwork.ApplicationGatewayBackendAddressPoolPropertiesFormat{}
		for _, address := range m.Pools[name] {
			pool.BackendAddresses = append(pool.BackendAddresses, &armnetwork.ApplicationGatewayBackendAddress{IPAddress: &address})
		}
		p.BackendAddressPools = append(p.BackendAddressPools, &armnetwork.ApplicationGatewayBackendAddressPool{Name: &name, Properties: pool})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Probes)) {
		p.Probes = append(p.Probes, gatewayProbe(m.Probes[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		p.BackendHTTPSettingsCollection = append(p.BackendHTTPSettingsCollection, d.settings(m.Settings[name]))
	}
	for _, r := range m.Rules {
		d.addListener(p, r.Listener)
		d.addRule(p, r)
	}
	return p
}

func webProtocol(tls bool) *armnetwork.ApplicationGatewayProtocol {
	if tls {
		return new(armnetwork.ApplicationGatewayProtocolHTTPS)
	}
	return new(armnetwork.ApplicationGatewayProtocolHTTP)
}

func unlessZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func pointers(texts []string) (all []*string) {
	for _, text := range texts {
		all = append(all, &text)
	}
	return all
}

func gatewayProbe(p agic.Probe) *armnetwork.ApplicationGatewayProbe {
	return &armnetwork.ApplicationGatewayProbe{Name: &p.Name, Properties: &armnetwork.ApplicationGatewayProbePropertiesFormat{
		Protocol: webProtocol(p.TLS), Host: &p.Host, Path: &p.Path, Port: unlessZero(p.Port),
		Interval: &p.Interval, Timeout: &p.Timeout, UnhealthyThreshold: &p.Threshold,
		Match: &armnetwork.ApplicationGatewayProbeHealthResponseMatch{StatusCodes: pointers(p.Statuses)},
	}}
}

func (d document) settings(s agic.Settings) *armnetwork.ApplicationGatewayBackendHTTPSettings {
	p := &armnetwork.ApplicationGatewayBackendHTTPSettingsPropertiesFormat{
		Port: &s.Port, Protocol: webProtocol(s.TLS), RequestTimeout: &s.Timeout, HostName: unlessZero(s.Host), Path: unlessZero(s.Path),
		Probe: d.ref("probes", s.Probe), AffinityCookieName: unlessZero(s.Cookie),
		CookieBasedAffinity: new(armnetwork.ApplicationGatewayCookieBasedAffinityDisabled),
	}
	if s.Affinity {
		p.CookieBasedAffinity = new(armnetwork.ApplicationGatewayCookieBasedAffinityEnabled)
	}
	if s.Drain != nil {
		p.ConnectionDraining = &armnetwork.ApplicationGatewayConnectionDraining{Enabled: new(true), DrainTimeoutInSec: s.Drain}
	}
	for _, root := range s.Roots {
		p.TrustedRootCertificates = append(p.TrustedRootCertificates, d.ref("trustedRootCertificates", root))
	}
	return &armnetwork.ApplicationGatewayBackendHTTPSettings{Name: &s.Name, Properties: p}
}

func (d document) addListener(p *gatewayProperties, l agic.Listener) {
	port := fmt.Sprintf("fp-%d", l.FrontendPort)
	if !slices.ContainsFunc(p.FrontendPorts, func(f *armnetwork.ApplicationGatewayFrontendPort) bool { return *f.Name == port }) {
		p.FrontendPorts = append(p.FrontendPorts, &armnetwork.ApplicationGatewayFrontendPort{
			Name: &port, Properties: &armnetwork.ApplicationGatewayFrontendPortPropertiesFormat{Port: &l.FrontendPort},
		})
	}
	p.HTTPListeners = append(p.HTTPListeners, &armnetwork.ApplicationGatewayHTTPListener{
		Name: new(l.Name("fl")), Properties: &armnetwork.ApplicationGatewayHTTPListenerPropertiesFormat{
			FrontendIPConfiguration: d.frontend(l.Private()), FrontendPort: d.ref("frontendPorts", port), HostNames: pointers(l.Hosts()),
			Protocol: webProtocol(l.Certificate != ""), SSLCertificate: d.ref("sslCertificates", l.Certificate),
		},
	})
	if l.Redirects && l.Certificate != "" {
		p.RedirectConfigurations = append(p.RedirectConfigurations, &armnetwork.ApplicationGatewayRedirectConfiguration{
			Name: new(l.Name("sslr-fl")), Properties: &armnetwork.ApplicationGatewayRedirectConfigurationPropertiesFormat{
				RedirectType: new(armnetwork.ApplicationGatewayRedirectTypePermanent), TargetListener: d.ref("httpListeners", l.Name("fl")),
				IncludePath: new(true), IncludeQueryString: new(true),
			},
		})
	}
}

func (d document) target(t agic.Target) (pool, settings, redirect *armnetwork.SubResource) {
	if t.RedirectTo != nil {
		return nil, nil, d.ref("redirectConfigurations", t.RedirectTo.Name("sslr-fl"))
	}
	return d.ref("backendAddressPools", t.Pool), d.ref("backendHttpSettingsCollection", t.Settings), nil
}

func (d document) addRule(p *gatewayProperties, r *agic.Rule) {
	rule := &armnetwork.ApplicationGatewayRequestRoutingRulePropertiesFormat{
		Priority: &r.Priority, HTTPListener: d.ref("httpListeners", r.Name("fl")),
	}
	p.RequestRoutingRules = append(p.RequestRoutingRules,
		&armnetwork.ApplicationGatewayRequestRoutingRule{Name: new(r.Name("rr")), Properties: rule})
	if len(r.Paths) == 0 {
		rule.RuleType = new(armnetwork.ApplicationGatewayRequestRoutingRuleTypeBasic)
		rule.BackendAddressPool, rule.BackendHTTPSettings, rule.RedirectConfiguration = d.target(r.Default)
		return
	}
	rule.RuleType, rule.URLPathMap = new(armnetwork.ApplicationGatewayRequestRoutingRuleTypePathBasedRouting),
		d.ref("urlPathMaps", r.Name("url"))
	m := &armnetwork.ApplicationGatewayURLPathMapPropertiesFormat{}
	m.DefaultBackendAddressPool, m.DefaultBackendHTTPSettings, m.DefaultRedirectConfiguration = d.target(r.Default)
	for _, path := range r.Paths {
		to := &armnetwork.ApplicationGatewayPathRulePropertiesFormat{Paths: []*string{&path.Pattern}}
		to.BackendAddressPool, to.BackendHTTPSettings, to.RedirectConfiguration = d.target(path.Target)
		m.PathRules = append(m.PathRules, &armnetwork.ApplicationGatewayPathRule{Name: &path.Name, Properties: to})
	}
	p.URLPathMaps = append(p.URLPathMaps, &armnetwork.ApplicationGatewayURLPathMap{Name: new(r.Name("url")), Properties: m})
}
