package gateways

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

const (
	// A backend waits for the NEG controller for negPatience, and asks at each negPoll.
	negPatience, negPoll = 30 * time.Second, 311 * time.Millisecond
	// defaultRate is that of maxRatePerEndpoint.
	defaultRate = 100_000_000
)

// An owner is a backend service's description.
type owner struct {
	servicePort
	Digest string `json:"digest"`
}

func (b *balancer) ensureBackends(ctx context.Context, backends []backend) error {
	authentications := make([]string, len(backends))
	for i, to := range backends {
		err := b.expose(ctx, to.servicePort, true)
		if err == nil && to.tls != nil {
			authentications[i], err = b.ensureAuthentication(ctx, to.tls)
		}
		if err != nil {
			return err
		}
	}
	spare := &compute.BackendService{Name: b.spare(), LoadBalancingScheme: b.Scheme}
	if err := b.BackendServices.Ensure(ctx, spare.Name, spare, asItIs); err != nil {
		return err
	}
	return control.Together(ctx, len(backends), func(i int) error { return b.ensureBackend(ctx, backends[i], authentications[i]) })
}

func (c *Controller) service(ctx context.Context, p servicePort) (*corev1.Service, error) {
	return c.env.Client.CoreV1().Services(p.Namespace).Get(ctx, p.Service, metav1.GetOptions{})
}

// expose asks the NEG controller for a port's standalone NEGs, or no longer. Those that the user has named stay.
func (c *Controller) expose(ctx context.Context, p servicePort, wanted bool) error {
	svc, err := c.service(ctx, p)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	request, _ := settings.NEGsOf(svc) // the annotation is this controller's, so it replaces a bad one
	if own, exposed := request.ExposedPorts[p.Port]; exposed == wanted || own.Name != "" {
		return nil
	}
	type group struct {
		Name string `json:"name,omitempty"`
	}
	ports := map[int32]group{p.Port: {}}
	for number, other := range request.ExposedPorts {
		ports[number] = group(other)
	}
	if !wanted {
		delete(ports, p.Port)
	}
	value, _ := json.Marshal(struct {
		Ingress bool            `json:"ingress,omitempty"`
		Ports   map[int32]group `json:"exposed_ports,omitempty"`
	}{request.Ingress, ports})
	return control.Annotate(ctx, c.env.Client.CoreV1().Services(p.Namespace), svc, map[string]string{string(settings.NEG): string(value)})
}

// groupsOf returns the links of a port's NEGs, or reports false while the NEG controller is still to make some.
func (c *Controller) groupsOf(ctx context.Context, p servicePort) (links []string, made bool, err error) {
	svc, err := c.service(ctx, p)
	if err != nil {
		return nil, false, err
	}
	var status struct {
		Groups map[string]string `json:"network_endpoint_groups"`
	}
	_ = json.Unmarshal([]byte(settings.NEGStatus.On(svc)), &status) // it is empty at first
	name, zones := status.Groups[strconv.Itoa(int(p.Port))], c.zones()
	for i := 0; name != "" && i < len(zones); i++ {
		negs := c.cloud.NEGs(zones[i])
		if neg, err := negs.Find(ctx, name); neg == nil {
			return nil, false, err
		}
		links = append(links, negs.Link(name))
	}
	return links, name != "", nil
}

func (c *Controller) awaitGroups(ctx context.Context, p servicePort) ([]string, error) {
	for giveUp := time.Now().Add(negPatience); ; {
		if links, made, err := c.groupsOf(ctx, p); made || err != nil {
			return links, err
		} else if time.Now().After(giveUp) || !control.Sleep(ctx, negPoll) {
			return nil, fmt.Errorf("port %d of Service %s/%s has no network endpoint groups", p.Port, p.Namespace, p.Service)
		}
	}
}

func (b *balancer) ensureBackend(ctx context.Context, to backend, authentication string) error {
	check := *to.check
	check.Description = digest(to.check)
	err := b.HealthChecks.Ensure(ctx, to.name, &check, func(have *compute.HealthCheck) *compute.HealthCheck {
		if have.Description == check.Description {
			return nil
		}
		return &check
	})
	if err != nil {
		return err
	}
	groups, err := b.awaitGroups(ctx, to.servicePort)
	if err != nil {
		return err
	}
	want, attached := b.backendService(to, groups, authentication), ""
	err = b.BackendServices.Ensure(ctx, to.name, want, func(have *compute.BackendService) *compute.BackendService {
		if want.Fingerprint, attached = have.Fingerprint, have.SecurityPolicy; have.Description == want.Description {
			return nil
		}
		return want
	})
	armor := ""
	if name := to.policy.SecurityPolicy; name != "" {
		armor = b.cloud.Link(b.place, "securityPolicies", name)
	}
	if err != nil || api.SameLink(attached, armor) {
		return err
	}
	return b.SetSecurityPolicy(ctx, to.name, &compute.SecurityPolicyReference{SecurityPolicy: armor})
}

func (b *balancer) backendService(to backend, groups []string, authentication string) *compute.BackendService {
	policy := to.policy
	s := &compute.BackendService{
		Name: to.name, LoadBalancingScheme: b.Scheme, Protocol: to.protocol, HealthChecks: []string{b.HealthChecks.Link(to.name)},
		TimeoutSec:         ptr.Deref(policy.TimeoutSec, 30),
		ConnectionDraining: &compute.ConnectionDraining{DrainingTimeoutSec: policy.ConnectionDraining.DrainingTimeoutSec},
		SessionAffinity:    policy.SessionAffinity.Type, AffinityCookieTtlSec: policy.SessionAffinity.CookieTTLSec,
		Backends: api.Map(groups, func(group string) *compute.Backend {
			return &compute.Backend{Group: group, BalancingMode: "RATE",
				MaxRatePerEndpoint: float64(cmp.Or(policy.MaxRatePerEndpoint, defaultRate))}
		}),
	}
	if policy.IAP.Enabled {
		s.Iap = &compute.BackendServiceIAP{Enabled: true}
	}
	if to.tls != nil {
		s.TlsSettings = &compute.BackendServiceTlsSettings{Sni: to.tls.host, SubjectAltNames: to.tls.names, AuthenticationConfig: authentication}
	}
	description, _ := json.Marshal(owner{to.servicePort, digest(s)})
	s.Description = string(description)
	return s
}
