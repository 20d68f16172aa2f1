package ingress

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// A part of a frontend, by the letters in its name.
type part string

const (
	urlMap      part = "um"
	redirectMap part = "rm"
	httpProxy   part = "tp"
	httpsProxy  part = "ts"
	httpRule    part = "fr"
	httpsRule   part = "fs"
	// heldAddress is reserved by the controller so that both ports get one address.
	heldAddress = httpRule
)

// A frontend is an Ingress's own resources in one scope, from the forwarding
// rules to the URL map. It follows pkg/loadbalancers in ingress-gce.
type frontend struct {
	*pass
	api.Scope
	internal bool
	id       string

	// address and status are the outcome of ensure.
	address string
	status  map[settings.Key]string
}

func (p *pass) frontend(internal bool) *frontend {
	cluster, ns, name := p.cloud.ClusterID, p.ing.Namespace, p.ing.Name
	id := settings.Hash(8, cluster) + "-" + settings.Fit(36, ns, name) + "-" + settings.Hash(8, cluster, ns, name)
	return &frontend{pass: p, Scope: p.scope(internal), internal: internal, id: id, status: map[settings.Key]string{}}
}

func (f *frontend) name(p part) string { return "k8s2-" + string(p) + "-" + f.id }

func (f *frontend) description() string {
	return fmt.Sprintf(`{"kubernetes.io/ingress-name": "%s/%s"}`, f.ing.Namespace, f.ing.Name)
}

// wishes is what an Ingress asks of its frontend, beside routes.
type wishes struct {
	http        bool
	certs       []certificate
	addressName string
	config      settings.FrontendConfig
}

func (f *frontend) wishes(ctx context.Context) (w wishes, err error) {
	if w.certs, err = f.wantedCertificates(ctx); err != nil {
		return w, err
	}
	if w.config, err = f.frontendConfig(ctx); err != nil {
		f.events.Warning(ctx, f.ing, "Sync", "Error: %v", err)
	}
	// Either key will do. The class alone decides where the name is looked up.
	global, regional := settings.GlobalAddress.On(f.ing), settings.RegionalAddress.On(f.ing)
	if global != "" && regional != "" {
		return w, errors.New("Error: both global-static-ip and regional-static-ip cannot be specified")
	}
	w.http, w.addressName = settings.ServesHTTP(f.ing), cmp.Or(global, regional)
	return w, nil
}

func (f *frontend) frontendConfig(ctx context.Context) (settings.FrontendConfig, error) {
	name := settings.FrontendConfigName.On(f.ing)
	if name == "" {
		return settings.FrontendConfig{}, nil
	}
	o, err := f.configs.follow(ctx, frontendConfigs(), f.ing.Namespace, name)
	if o == nil || err != nil {
		return settings.FrontendConfig{}, cmp.Or(err, errors.New("no FrontendConfig for Ingress exists."))
	}
	return settings.SpecOf[settings.FrontendConfig](o)
}

func (f *frontend) ensure(ctx context.Context) error {
	w, err := f.wishes(ctx)
	if err != nil {
		return err
	}
	if err = f.refuse(ctx, w); err == nil {
		err = f.build(ctx, w)
	}
	if err != nil {
		return fmt.Errorf("loadbalancer %s does not exist: %w", f.id, err)
	}
	return nil
}

// refuse returns why the controller will not even try.
func (f *frontend) refuse(ctx context.Context, w wishes) error {
	https := len(w.certs) > 0
	switch {
	case !w.http && !https:
		return errors.New("invalid configuration: both HTTP and HTTPS are disabled (kubernetes.io/ingress.allow-http is false " +
			"and there is no valid TLS configuration); your Ingress will not be able to serve any traffic")
	case f.internal && w.http && https && f.legacy:
		f.events.Warning(ctx, f.ing, "WillNotConfigureFrontend", "gce-internal Ingress class does not currently support both HTTP and HTTPS "+
			"served on the same IP (kubernetes.io/ingress.allow-http must be false when using HTTPS).")
		return errors.New("error invalid internal ingress https config")
	case f.internal && w.http && https && w.addressName == "":
		f.events.Warning(ctx, f.ing, "WillNotConfigureFrontend", "gce-internal Ingress class must be configured with a static-ip to use both "+
			"HTTP and HTTPS served on the same IP. Please configure a static-ip with Purpose=SHARED_LOADBALANCER_VIP and attach it to the "+
			"ingress with the kubernetes.io/ingress.regional-static-ip-name annotation.")
		return errors.New("error invalid internal ingress https config")
	case f.internal && w.config.RedirectToHTTPS.Enabled:
		return errors.New("ensureRedirectUrlMap() = error: cannot enable HTTPS Redirects with L7 ILB")
	}
	return nil
}

func (f *frontend) build(ctx context.Context, w wishes) error {
	if err := f.ensureURLMap(ctx, settings.StatusURLMap, f.routes()); err != nil {
		return err
	}
	at, err := f.findAddress(ctx, w.addressName)
	if err != nil {
		return err
	}
	if w.http {
		err = f.ensureHTTP(ctx, w.config, at)
	} else {
		err = f.deleteHTTP(ctx)
	}
	if err != nil {
		return err
	}
	if len(w.certs) == 0 {
		err = f.deleteHTTPS(ctx)
	} else if at, err = f.shareAddress(ctx, at); err == nil {
		err = f.ensureHTTPS(ctx, w, at)
	}
	if err != nil || w.addressName == "" {
		return err
	}
	return f.Addresses.Delete(ctx, f.name(heldAddress))
}

// deleteIfPresent goes by the URL map, which is made first and deleted last.
func (f *frontend) deleteIfPresent(ctx context.Context) error {
	if m, err := f.URLMaps.Find(ctx, f.name(urlMap)); m == nil {
		return err
	}
	if err := errors.Join(f.deleteHTTP(ctx), f.deleteHTTPS(ctx)); err != nil {
		return err
	}
	if err := f.Addresses.Delete(ctx, f.name(heldAddress)); err != nil {
		return err
	}
	return f.URLMaps.Delete(ctx, f.name(urlMap))
}

// publish writes the address and the status annotations. The address does not wait for any backend to be healthy.
func (f *frontend) publish(ctx context.Context) error {
	ingresses := f.env.Client.NetworkingV1().Ingresses(f.ing.Namespace)
	if shown := f.ing.Status.LoadBalancer.Ingress; len(shown) == 0 || shown[0].IP != f.address {
		status := networkingv1.IngressLoadBalancerStatus{Ingress: []networkingv1.IngressLoadBalancerIngress{{IP: f.address}}}
		if err := control.Patch(ctx, ingresses, f.ing, "status", map[string]any{"loadBalancer": status}); err != nil {
			return err
		}
		f.events.Normal(ctx, f.ing, "IPChanged", "IP is now %s", f.address)
	}
	health := map[string]string{}
	for _, b := range f.routing.backends {
		health[b.name] = f.health(ctx, b.name)
	}
	backends, err := json.Marshal(health)
	if err != nil {
		return err
	}
	annotations := map[string]string{string(settings.StatusBackends): string(backends)}
	for _, key := range []settings.Key{
		settings.StatusURLMap, settings.StatusRedirectMap, settings.StatusHTTPRule, settings.StatusHTTPProxy,
		settings.StatusHTTPSRule, settings.StatusHTTPSProxy, settings.StatusCerts, settings.StatusAddress,
	} {
		annotations[string(key)] = f.status[key]
	}
	return control.Annotate(ctx, ingresses, f.ing, annotations)
}

// did records a change to a resource, such as `UrlMap "name" created`.
func (f *frontend) did(ctx context.Context, kind, name, verb string, err error) error {
	if err == nil {
		f.events.Normal(ctx, f.ing, "Sync", "%s %q %s", kind, name, verb)
	}
	return err
}

func joinNames(certs []certificate) string {
	return strings.Join(api.Map(certs, func(c certificate) string { return c.name }), ",")
}
