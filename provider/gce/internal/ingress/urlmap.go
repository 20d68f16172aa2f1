package ingress

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
)

// routes gives each host a matcher of its own, so a host that matches never falls back to the rules without one.
func (f *frontend) routes() *compute.UrlMap {
	m := &compute.UrlMap{Name: f.name(urlMap), DefaultService: f.BackendServices.Link(f.routing.fallback)}
	for _, host := range f.routing.hosts {
		matcher := &compute.PathMatcher{Name: "host" + settings.Hash(32, host.host), DefaultService: m.DefaultService}
		for _, p := range host.paths {
			matcher.PathRules = append(matcher.PathRules, &compute.PathRule{Paths: []string{p.pattern}, Service: f.BackendServices.Link(p.backend)})
		}
		m.HostRules = append(m.HostRules, &compute.HostRule{Hosts: []string{host.host}, PathMatcher: matcher.Name})
		m.PathMatchers = append(m.PathMatchers, matcher)
	}
	return m
}

func (f *frontend) redirects(config settings.FrontendConfig) *compute.UrlMap {
	return &compute.UrlMap{Name: f.name(redirectMap), DefaultUrlRedirect: &compute.HttpRedirectAction{
		HttpsRedirect: true, RedirectResponseCode: cmp.Or(config.RedirectToHTTPS.ResponseCodeName, "MOVED_PERMANENTLY_DEFAULT"),
	}}
}

func (f *frontend) ensureURLMap(ctx context.Context, status settings.Key, want *compute.UrlMap) error {
	f.status[status] = want.Name
	have, err := f.URLMaps.Find(ctx, want.Name)
	switch {
	case err != nil:
		return err
	case have == nil:
		return f.did(ctx, "UrlMap", want.Name, "created", f.URLMaps.Insert(ctx, want))
	case outline(have) != outline(want):
		want.Fingerprint = have.Fingerprint
		return f.did(ctx, "UrlMap", want.Name, "updated", f.URLMaps.Update(ctx, want.Name, want))
	}
	return nil
}

// outline writes the parts of a URL map that the controller sets, for comparison.
func outline(m *compute.UrlMap) string {
	var b strings.Builder
	fmt.Fprintln(&b, path.Base(m.DefaultService))
	if r := m.DefaultUrlRedirect; r != nil {
		fmt.Fprintln(&b, r.HttpsRedirect, r.RedirectResponseCode)
	}
	for _, rule := range m.HostRules {
		fmt.Fprintln(&b, rule.Hosts, rule.PathMatcher)
	}
	for _, matcher := range m.PathMatchers {
		fmt.Fprintln(&b, matcher.Name, path.Base(matcher.DefaultService))
		for _, rule := range matcher.PathRules {
			fmt.Fprintln(&b, rule.Paths, path.Base(rule.Service))
		}
	}
	return b.String()
}
