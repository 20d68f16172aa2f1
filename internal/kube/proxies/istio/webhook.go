package istio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// admit follows ValidateGateway and ValidateVirtualService in pkg/config/validation, for the fields that lbsim reads.
func admit(_ proxies.Instance, _ *proxies.Cluster, o metav1.Object) error {
	u, custom := o.(*unstructured.Unstructured)
	if !custom || u.GroupVersionKind().Group != group {
		return nil
	}
	var err error
	switch u.GetKind() {
	case gatewayKind:
		err = validate(u, gateway.validate)
	case virtualServiceKind:
		err = validate(u, virtualService.validate)
	case destinationRuleKind:
		err = validate(u, func(r destinationRule) error { return refuse(r.Host == "", "it has no host") })
	}
	if err != nil {
		return proxies.Refuse("validation.istio.io", "configuration is invalid: "+err.Error(), "correct that in the "+u.GetKind()+".", "spec")
	}
	return nil
}

func validate[T any](u *unstructured.Unstructured, rules func(T) error) error {
	spec, err := proxies.SpecOf[T](u)
	if err != nil {
		return err
	}
	return rules(spec)
}

func refuse(wrong bool, why string) error {
	if wrong {
		return errors.New(why)
	}
	return nil
}

func validHost(host string) error {
	name := strings.ToLower(strings.TrimSuffix(strings.TrimLeft(strings.TrimPrefix(host, "*"), ".-"), "."))
	return refuse(host != "*" && len(validation.IsDNS1123Subdomain(name)) > 0,
		fmt.Sprintf("%q is not a host's name; a * may only come first", host))
}

func (g gateway) validate() error {
	err, names := refuse(len(g.Servers) == 0, "a Gateway must have a server"), map[string]bool{}
	for _, s := range g.Servers {
		protocol, t := strings.ToUpper(s.Port.Protocol), cmp.Or(s.TLS, &serverTLS{})
		known := slices.Contains([]string{"HTTP", "HTTPS", "HTTP2", "GRPC", "GRPC-WEB", "TLS", "TCP", "MONGO", "REDIS", "MYSQL"}, protocol)
		secure := protocol == "HTTPS" || protocol == "TLS"
		err = cmp.Or(err,
			refuse(len(s.Hosts) == 0, "each server must have a host"),
			refuse(s.Port.Number < 1 || s.Port.Number > 65535, "each server must have a port.number from 1 to 65535"),
			refuse(s.Port.Name == "" || names[s.Port.Name], "each server must have a port.name of its own"),
			refuse(!known, fmt.Sprintf("the protocol %q is none of HTTP, HTTPS, HTTP2, GRPC, TLS and TCP", s.Port.Protocol)),
			refuse(secure && s.TLS == nil, "an HTTPS or TLS server must have tls"),
			refuse(!secure && s.mode() != plainHTTP && s.TLS != nil, "a TCP server cannot have tls"),
			refuse(s.mode() == plainHTTP && t.CredentialName+t.ServerCertificate != "", "a plain HTTP server cannot have a certificate"),
			refuse((t.Mode == "SIMPLE" || t.Mode == "MUTUAL") && t.CredentialName+t.ServerCertificate == "" && len(t.CredentialNames) == 0,
				t.Mode+" TLS needs credentialName or serverCertificate"),
		)
		for _, host := range s.Hosts {
			host = host[strings.Index(host, "/")+1:]
			err = cmp.Or(err, validHost(host),
				refuse(host != "*" && !strings.Contains(host, "."), fmt.Sprintf("the host %q is a short name", host)))
		}
		names[s.Port.Name] = true
	}
	return err
}

func (vs virtualService) validate() error {
	err := cmp.Or(
		refuse(len(vs.Hosts) == 0 && len(vs.Gateways) > 0, "a VirtualService with gateways must have a host"),
		refuse(len(vs.HTTP)+len(vs.TLS)+len(vs.TCP) == 0, "it must have an http, tls or tcp rule"),
		refuse(slices.Contains(vs.Hosts, "*") && (len(vs.Gateways) == 0 || slices.Contains(vs.Gateways, "mesh")),
			"the host * is not allowed for the mesh"),
	)
	for _, host := range vs.Hosts {
		err = cmp.Or(err, validHost(host))
	}
	for _, r := range vs.HTTP {
		err = cmp.Or(err, r.validate())
	}
	for _, r := range slices.Concat(vs.TLS, vs.TCP) {
		err = cmp.Or(err, refuse(len(r.Route) == 0, "a tls or tcp rule must have a route"), validDestinations(r.Route))
	}
	for _, r := range vs.TLS {
		err = cmp.Or(err, refuse(len(r.Match) == 0 || slices.ContainsFunc(r.Match, func(m byteMatch) bool { return len(m.SNIHosts) == 0 }),
			"a tls rule must match sniHosts"))
	}
	return err
}

func (r httpRoute) validate() error {
	actions := slices.DeleteFunc([]bool{len(r.Route) > 0, r.Redirect != nil, r.DirectResponse != nil, r.Delegate != nil},
		func(has bool) bool { return !has })
	_, notDuration := time.ParseDuration(cmp.Or(r.Timeout, "1s"))
	err := cmp.Or(
		refuse(len(actions) != 1, "an http rule must have exactly one of route, redirect, directResponse and delegate"),
		refuse(r.Redirect != nil && r.Rewrite != nil, "an http rule cannot have both redirect and rewrite"),
		refuse(r.Redirect != nil && r.Redirect.Code != 0 && r.Redirect.Code/100 != 3, "redirectCode must be from 300 to 399"),
		refuse(r.DirectResponse != nil && (r.DirectResponse.Status < 200 || r.DirectResponse.Status > 600),
			"directResponse.status must be from 200 to 600"),
		refuse(notDuration != nil, fmt.Sprintf("the timeout %q is not a duration such as 30s", r.Timeout)),
		validDestinations(r.Route),
	)
	for _, m := range r.Match {
		all := slices.Concat(slices.Collect(maps.Values(m.Headers)), slices.Collect(maps.Values(m.WithoutHeaders)),
			slices.Collect(maps.Values(m.QueryParams)))
		for _, s := range append(all, *cmp.Or(m.URI, &stringMatch{}), *cmp.Or(m.Authority, &stringMatch{}), *cmp.Or(m.Method, &stringMatch{})) {
			if s.Regex != nil {
				_, notRE2 := regexp.Compile(*s.Regex)
				err = cmp.Or(err, notRE2)
			}
		}
	}
	return err
}

func validDestinations(all []weighted) (err error) {
	total := 0
	for _, to := range all {
		total += to.Weight
		err = cmp.Or(err, refuse(to.Destination.Host == "", "a route must have a destination.host"), validHost(to.Destination.Host),
			refuse(to.Weight < 0, "a weight cannot be negative"))
	}
	return cmp.Or(err, refuse(len(all) > 1 && total == 0, "several destinations need weights"))
}
