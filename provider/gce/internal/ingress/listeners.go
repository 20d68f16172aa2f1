package ingress

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// A place is where forwarding rules listen. Its zero value lets the cloud choose.
type place struct{ ip, subnet string }

// findAddress returns the address that the Ingress names, or else the one that the controller holds for it.
func (f *frontend) findAddress(ctx context.Context, name string) (place, error) {
	address, err := f.Addresses.Find(ctx, cmp.Or(name, f.name(heldAddress)))
	if address != nil {
		if name == "" {
			f.status[settings.StatusAddress] = address.Name
		}
		return place{address.Address, address.Subnetwork}, nil
	}
	if name != "" && (err == nil || api.HasCode(err, http.StatusBadRequest)) {
		err = fmt.Errorf("the given static IP name %s doesn't translate to an existing static IP.", name)
	}
	return place{}, err
}

// shareAddress reserves the ephemeral address of port 80, so that port 443 can have it too.
func (f *frontend) shareAddress(ctx context.Context, at place) (place, error) {
	if at.ip != "" || f.address == "" {
		return at, nil
	}
	f.status[settings.StatusAddress] = f.name(heldAddress)
	return place{ip: f.address}, f.Addresses.Insert(ctx, &compute.Address{Name: f.name(heldAddress), Address: f.address})
}

func (f *frontend) ensureRule(ctx context.Context, name, ports, proxy string, at place) error {
	rule, err := f.ForwardingRules.Find(ctx, name)
	if err != nil {
		return err
	}
	if rule != nil && (at.ip != "" && rule.IPAddress != at.ip || rule.PortRange != ports) {
		if err := f.did(ctx, "ForwardingRule", name, "deleted", f.ForwardingRules.Delete(ctx, name)); err != nil {
			return err
		}
		rule = nil
	}
	switch {
	case rule == nil:
		rule = &compute.ForwardingRule{
			Name: name, Description: f.description(), IPAddress: at.ip, IPProtocol: "TCP", PortRange: ports, Target: proxy,
		}
		if f.internal {
			rule.LoadBalancingScheme, rule.Network = "INTERNAL_MANAGED", f.cloud.NetworkLink()
			rule.Subnetwork = cmp.Or(at.subnet, f.cloud.SubnetworkLink(f.cloud.Subnetwork))
		}
		rule, err = f.ForwardingRules.Create(ctx, name, rule)
		err = f.did(ctx, "ForwardingRule", name, "created", err)
	case !api.SameLink(rule.Target, proxy):
		err = f.SetTarget(ctx, name, &compute.TargetReference{Target: proxy})
	}
	if err == nil {
		f.address = cmp.Or(f.address, rule.IPAddress)
	}
	return err
}

func (f *frontend) ensureHTTP(ctx context.Context, config settings.FrontendConfig, at place) error {
	name, routes := f.name(httpProxy), f.URLMaps.Link(f.name(urlMap))
	if config.RedirectToHTTPS.Enabled {
		if err := f.ensureURLMap(ctx, settings.StatusRedirectMap, f.redirects(config)); err != nil {
			return fmt.Errorf("ensureRedirectUrlMap() = %w", err)
		}
		routes = f.URLMaps.Link(f.name(redirectMap))
	}
	proxy, err := f.HTTPProxies.Find(ctx, name)
	switch {
	case err != nil:
	case proxy == nil:
		err = f.did(ctx, "TargetProxy", name, "created",
			f.HTTPProxies.Insert(ctx, &compute.TargetHttpProxy{Name: name, Description: f.description(), UrlMap: routes}))
	case !api.SameLink(proxy.UrlMap, routes):
		err = f.did(ctx, "TargetProxy", name, "updated", f.SetHTTPURLMap(ctx, name, &compute.UrlMapReference{UrlMap: routes}))
	}
	if err == nil && !config.RedirectToHTTPS.Enabled {
		err = f.URLMaps.Delete(ctx, f.name(redirectMap))
	}
	if err != nil {
		return err
	}
	f.status[settings.StatusHTTPProxy], f.status[settings.StatusHTTPRule] = name, f.name(httpRule)
	return f.ensureRule(ctx, f.name(httpRule), "80-80", f.HTTPProxies.Link(name), at)
}

func (f *frontend) ensureHTTPS(ctx context.Context, w wishes, at place) error {
	certs := w.certs
	links, err := f.uploadCertificates(ctx, certs)
	if err != nil {
		return err
	}
	name, routes := f.name(httpsProxy), f.URLMaps.Link(f.name(urlMap))
	proxy, err := f.HTTPSProxies.Find(ctx, name)
	switch {
	case err != nil:
	case proxy == nil:
		err = f.did(ctx, "TargetProxy", name, "created",
			f.HTTPSProxies.Insert(ctx, &compute.TargetHttpsProxy{Name: name, Description: f.description(), UrlMap: routes, SslCertificates: links}))
	default:
		if !api.SameLink(proxy.UrlMap, routes) {
			err = f.did(ctx, "TargetProxy", name, "updated", f.SetHTTPSURLMap(ctx, name, &compute.UrlMapReference{UrlMap: routes}))
		}
		// A change of order alone goes unnoticed, although the first certificate is the default.
		if err == nil && !api.SameLinks(proxy.SslCertificates, links) {
			err = f.did(ctx, "TargetProxy", name, "certs updated", f.SetCertificates(ctx, name, links))
		}
	}
	if err == nil && w.config.SSLPolicy != nil && !f.internal {
		err = f.ensureSSLPolicy(ctx, name, f.policyLink("sslPolicies", *w.config.SSLPolicy))
	}
	if err != nil {
		return err
	}
	f.status[settings.StatusHTTPSProxy], f.status[settings.StatusHTTPSRule], f.status[settings.StatusCerts] = name,
		f.name(httpsRule), joinNames(certs)
	if err := f.ensureRule(ctx, f.name(httpsRule), "443-443", f.HTTPSProxies.Link(name), at); err != nil {
		return err
	}
	return f.deleteCertificatesBut(ctx, certs)
}

func (f *frontend) ensureSSLPolicy(ctx context.Context, name, policy string) error {
	proxy, err := f.HTTPSProxies.Get(ctx, name)
	if err != nil || api.SameLink(proxy.SslPolicy, policy) {
		return err
	}
	return api.Do(ctx, f.cloud, f.cloud.Compute.TargetHttpsProxies.SetSslPolicy(f.cloud.Project,
		name, &compute.SslPolicyReference{SslPolicy: policy}))
}

func (f *frontend) deleteHTTP(ctx context.Context) error {
	if err := f.ForwardingRules.Delete(ctx, f.name(httpRule)); err != nil {
		return err
	}
	if err := f.HTTPProxies.Delete(ctx, f.name(httpProxy)); err != nil {
		return err
	}
	return f.URLMaps.Delete(ctx, f.name(redirectMap))
}

func (f *frontend) deleteHTTPS(ctx context.Context) error {
	if err := f.ForwardingRules.Delete(ctx, f.name(httpsRule)); err != nil {
		return err
	}
	if err := f.HTTPSProxies.Delete(ctx, f.name(httpsProxy)); err != nil {
		return err
	}
	return f.deleteCertificatesBut(ctx, nil)
}
